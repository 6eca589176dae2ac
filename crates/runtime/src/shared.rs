//! All that the threads of a run share.

use crate::checkpoint::{Checkpointer, Snapshot};
use crate::corpus::{Candidate, Corpus};
use crate::error::Error;
use crate::job::SpillDirectory;
use crate::journal::EarlierTest;
use crate::limits::{Deadline, Limits};
use crate::pool::{End, JobPool};
use anabranch_results::{Reason, Test};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub struct Shared<'a> {
    pub limits: &'a Limits,
    pub deadline: Deadline,
    pub directory: &'a SpillDirectory,
    pub earlier_tests: Vec<EarlierTest>,
    pub times_out: &'a (dyn Fn(&Test) -> bool + Sync),
    pub leftovers: Leftovers,
    /// How many more nodes the execution tree may have.
    pub tree_room: AtomicUsize,
    pub base: OnceLock<Vec<u8>>,
    corpus: Mutex<Corpus<'a>>,
    pool: Mutex<JobPool>,
    changed: Condvar,
    /// Each worker reports to the pool after its first step in which this has changed.
    epoch: AtomicU64,
}

/// What becomes of the work that is left when a run stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    Dropped,
    Saved,
    /// To the head of a cluster, in so many jobs at least.
    Returned(usize),
}

impl<'a> Shared<'a> {
    pub fn new(limits: &'a Limits, directory: &'a SpillDirectory, corpus: Corpus<'a>, pool: JobPool) -> Self {
        let time = limits.max_time.and_then(|time| Instant::now().checked_add(time));
        Self {
            limits,
            deadline: Deadline { time, ..Deadline::default() },
            directory,
            earlier_tests: Vec::new(),
            times_out: &|_| false,
            leftovers: if limits.saves { Leftovers::Saved } else { Leftovers::Dropped },
            tree_room: pool.inherited.tree.room().into(),
            base: OnceLock::new(),
            corpus: corpus.into(),
            pool: pool.into(),
            changed: Condvar::new(),
            epoch: AtomicU64::new(0),
        }
    }

    /// A panic ends the run anyway, so nobody relies on what it has left half done.
    pub fn pool(&self) -> MutexGuard<'_, JobPool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn corpus(&self) -> MutexGuard<'_, Corpus<'a>> {
        self.corpus.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait<'p>(&self, pool: MutexGuard<'p, JobPool>, time: Duration) -> MutexGuard<'p, JobPool> {
        self.changed.wait_timeout(pool, time).unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Relaxed)
    }

    /// Tells the workers that are busy to look at the pool.
    pub fn notify_busy(&self) {
        self.epoch.fetch_add(1, Ordering::Relaxed);
    }

    /// The same, and wakes those that wait.
    pub fn notify_all(&self) {
        self.notify_busy();
        self.changed.notify_all();
    }

    /// Ends the run, and cuts each query short.
    pub fn end(&self, end: End) {
        self.end_after_steps(end);
        self.deadline.halt.store(true, Ordering::Relaxed);
    }

    /// Ends the run once the steps under way are done. The first end counts, but a failure counts in any case.
    pub fn end_after_steps(&self, end: End) {
        let known = &mut self.pool().end;
        if known.is_none() || matches!(end, End::Failed(_)) && !matches!(known, Some(End::Failed(_))) {
            *known = Some(end);
        }
        self.notify_all();
    }

    pub fn offer(&self, candidate: Candidate) -> Result<(), Error> {
        let is_new_bug = self.corpus().offer(candidate)?;
        if is_new_bug && self.limits.stop_on_bug {
            self.end(End::Stopped(Reason::StopOnBug));
        }
        Ok(())
    }

    pub fn base(&self) -> Option<&[u8]> {
        self.base.get().map(Vec::as_slice)
    }

    pub fn save(&self, checkpointer: &mut Checkpointer, snapshot: Snapshot) -> Result<(), Error> {
        let Some(base) = self.base() else { return Ok(()) };
        let mut corpus = self.corpus();
        corpus.flush()?;
        let index = corpus.index.clone();
        drop(corpus);
        checkpointer.save(base, snapshot, index)
    }
}
