//! The threads of a run. Each worker has an engine, a solver and a search of its own, and states pass between them as
//! jobs. A foreman keeps the time, watches the memory and saves the frontier.

mod duties;
mod foreman;
mod memory;
mod pool;

pub use duties::Duties;
pub use foreman::{Ended, Leaving, Shift};
pub use memory::available_memory;
pub use pool::{End, Pool, Seat};

use crate::ledger::{Finding, Ledger};
use crate::saved::{EarlierTests, Shelf};
use crate::{Error, Options};
use anabranch_results::Test;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub struct Crew<'a> {
    pub options: &'a Options,
    pub deadline: Option<Instant>,
    pub shelf: &'a Shelf,
    pub earlier: EarlierTests,
    /// Whether a test runs out of time natively.
    pub times_out: &'a (dyn Fn(&Test) -> bool + Sync),
    pub parting: Parting,
    /// How many more the tree of forks may have.
    pub twigs: AtomicUsize,
    ledger: Mutex<Ledger<'a>>,
    pool: Mutex<Pool>,
    changed: Condvar,
    /// Each worker reports to the pool after its first turn in which this has changed.
    bell: AtomicU64,
    /// Cuts every query short.
    halt: Arc<AtomicBool>,
    base: OnceLock<Vec<u8>>,
}

/// What becomes of the states that are left when a run stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parting {
    Dropped,
    Saved,
    /// To the head of a cluster, in so many jobs at least.
    Returned(usize),
}

impl<'a> Crew<'a> {
    pub fn new(options: &'a Options, shelf: &'a Shelf, ledger: Ledger<'a>, pool: Pool) -> Self {
        let (earlier, changed, bell, halt, base) = Default::default();
        Self {
            options,
            deadline: options.max_time.and_then(|time| Instant::now().checked_add(time)),
            shelf,
            earlier,
            times_out: &|_| false,
            parting: Parting::Dropped,
            twigs: pool.inherited.history.room().into(),
            ledger: ledger.into(),
            pool: pool.into(),
            changed,
            bell,
            halt,
            base,
        }
    }

    /// A panic ends the run anyway, so nobody relies on what it has left half done.
    pub fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger<'a>> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'p>(&self, pool: MutexGuard<'p, Pool>, time: Duration) -> MutexGuard<'p, Pool> {
        self.changed.wait_timeout(pool, time).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Tells the workers that are busy, and those that wait, to look at the pool.
    pub fn ring(&self) {
        self.bell.fetch_add(1, Ordering::Relaxed);
        self.changed.notify_all();
    }

    pub fn halt_flag(&self) -> Arc<AtomicBool> {
        self.halt.clone()
    }

    /// The first end counts, but for a failure, which counts in any case.
    pub fn end(&self, end: End) {
        self.end_after_turns(end);
        self.halt.store(true, Ordering::Relaxed);
    }

    /// The same, but the queries under way are finished.
    fn end_after_turns(&self, end: End) {
        let known = &mut self.pool().end;
        if known.is_none() || matches!(end, End::Failed(_)) && !matches!(known, Some(End::Failed(_))) {
            *known = Some(end);
        }
        self.ring();
    }

    pub fn enter(&self, finding: Finding) -> Result<(), Error> {
        let is_new_bug = self.ledger().enter(finding)?;
        if is_new_bug && self.options.stop_on_bug {
            self.end(End::Stopped("stop-on-bug"));
        }
        Ok(())
    }

    pub fn base(&self) -> Option<&[u8]> {
        self.base.get().map(Vec::as_slice)
    }

    pub fn publish_base(&self, bytes: Vec<u8>) {
        self.base.get_or_init(|| bytes);
    }

    /// Whether the caller may send the scouts, which happens once in a run.
    pub fn claim_scouts(&self, seat: usize) -> bool {
        let mut pool = self.pool();
        let may = std::mem::take(&mut pool.may_scout);
        if may {
            pool.is_open[1] = true;
            pool.seats[seat].loads[1] = crate::jobs::Load { states: 1, is_needed: true };
        }
        may
    }

    /// Waits until there is a job for a worker that has not begun, and returns the base. `None` if the run ends first.
    fn await_work(&self) -> Option<&[u8]> {
        let mut pool = self.pool();
        while pool.end.is_none() && pool.jobs().next().is_none() {
            pool = self.wait(pool, Duration::MAX);
        }
        self.base().filter(|_| pool.end.is_none())
    }
}
