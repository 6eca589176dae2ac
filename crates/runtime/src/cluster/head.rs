//! The head of a cluster. To the pool it is one worker, whose work is the jobs that are out.

use super::messages::{Json, Reply, Request, SetUp, Terms, open, seal};
use super::{Answer, Cluster};
use crate::checkpoint::Snapshot;
use crate::corpus::{Candidate, CorpusIndex};
use crate::error::Error;
use crate::executor::Workload;
use crate::job::{EXECUTORS, ExecutorId, Job, Loads};
use crate::pool::{End, JobPool, WorkerStatus};
use crate::shared::Shared;
use crate::statistics::Statistics;
use crate::worker::{self, FinalReport, Handle};
use anabranch_results::Reason;
use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, atomic::Ordering};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(20);
/// How long a job runs while slots are free, so that it is soon divided, and while none is.
const SHORT_SLICE: Duration = Duration::from_millis(250);
const LONG_SLICE: Duration = Duration::from_secs(10);
/// The most jobs that the rest of one is divided into.
const MOST_PIECES: usize = 16;
/// How often a job may be killed. It gets less time each time, so that it is divided before it grows as large again.
const MOST_KILLS: u32 = 4;
/// How long the head waits for the jobs that the deadline has stopped.
const GRACE: Duration = Duration::from_secs(3);

struct Submitted {
    job: Arc<Job>,
    may_start: [bool; EXECUTORS],
    sent: Instant,
    kills: u32,
}

struct Head<'h, 'a> {
    shared: &'h Shared<'a>,
    cluster: &'h mut dyn Cluster,
    out: BTreeMap<u64, Submitted>,
    /// The jobs that were killed each time. The run ends without them, and can be resumed with them.
    too_large: Vec<Arc<Job>>,
    sent: u64,
    statistics: Statistics,
    started: [bool; EXECUTORS],
    /// How long the next job may run. It doubles while all slots are busy.
    time_slice: Duration,
}

/// Starts the program, and lets the cluster explore it.
pub(crate) fn lead(workload: &impl Workload, handle: &Handle, cluster: &mut dyn Cluster) -> Result<FinalReport, Error> {
    let shared = handle.shared;
    let Snapshot { jobs, statistics, started, .. } =
        worker::start(workload, handle)?.hand_over(cluster.slots().max(1))?;
    let set_up = SetUp {
        limits: Json(shared.limits.clone()),
        workload: workload.encode()?,
        base: shared.base().unwrap_or_default().to_vec(),
        earlier_tests: shared.earlier_tests.clone(),
    };
    cluster.set_up(&seal(&set_up)).map_err(io::Error::other)?;
    for job in jobs {
        shared.pool().give(0, job.spilled_to(shared.directory)?);
    }
    let mut head = Head {
        shared,
        cluster,
        out: BTreeMap::new(),
        too_large: Vec::new(),
        sent: 0,
        statistics,
        started,
        time_slice: SHORT_SLICE,
    };
    while head.hand_out()? {
        head.collect()?;
    }
    let is_late = matches!(shared.pool().end, Some(End::Stopped(Reason::MaxTime)));
    let end = Instant::now() + GRACE;
    while is_late && !head.out.is_empty() && Instant::now() < end {
        head.collect()?;
    }
    head.report(&mut shared.pool());
    let tests = shared.corpus().index.tests;
    Ok(FinalReport { snapshot: Snapshot { tests, ..head.snapshot() }, statistics: head.statistics })
}

impl Head<'_, '_> {
    fn jobs(&self) -> impl Iterator<Item = &Arc<Job>> {
        self.out.values().map(|submitted| &submitted.job).chain(&self.too_large)
    }

    fn snapshot(&self) -> Snapshot {
        let jobs = self.jobs().cloned().collect();
        Snapshot { jobs, started: self.started, statistics: self.statistics.clone(), tests: 0 }
    }

    fn report(&self, pool: &mut JobPool) {
        let (mut loads, figures) = (Loads::default(), &self.statistics.figures);
        self.jobs().for_each(|job| loads[job.label.executor.index()].add(job.label.load));
        let (paths, instructions, lines_total) =
            (figures.paths, figures.instructions, self.statistics.lines_in_files());
        pool.workers[0] = WorkerStatus { has_begun: true, loads, paths, instructions, lines_total };
        pool.started.iter_mut().zip(self.started).for_each(|(all, own)| *all |= own);
    }

    /// Fills the free slots. Returns whether the run goes on.
    fn hand_out(&mut self) -> Result<bool, Error> {
        let shared = self.shared;
        loop {
            let (slots, mut pool) = (self.cluster.slots().max(1), shared.pool());
            self.report(&mut pool);
            if pool.end.is_some() || pool.exhausted().is_some() {
                drop(pool);
                shared.end(End::Exhausted);
                return Ok(false);
            }
            let is_left =
                |id| pool.jobs().chain(self.out.values().map(|it| &it.job)).any(|job| job.label.executor == id);
            if !self.too_large.is_empty() && !ExecutorId::EXHAUSTIVE.into_iter().any(is_left) {
                drop(pool);
                shared.end(End::Stopped(Reason::MaxMemory));
                return Ok(false);
            }
            if pool.is_owed_by(0) {
                pool.add_to_checkpoint(0, self.snapshot());
            }
            let Some(job) =
                ExecutorId::rotated(self.sent).find_map(|id| pool.take_if(0, id, |_| self.out.len() < slots))
            else {
                return Ok(true);
            };
            let free = slots.saturating_sub(self.out.len() + pool.jobs().count() + 1);
            let is_primary = job.label.executor == ExecutorId::PRIMARY;
            let may_start = if is_primary { std::mem::take(&mut pool.may_start) } else { Default::default() };
            drop(pool);
            self.time_slice = if free > 0 { SHORT_SLICE } else { self.time_slice };
            let (time_slice, pieces) = (self.time_slice, (2 * (free + 1)).min(MOST_PIECES));
            self.time_slice = time_slice.mul_f64(2f64.powf(1.0 / slots as f64)).min(LONG_SLICE);
            self.submit(Submitted { job, may_start, sent: Instant::now(), kills: 0 }, time_slice, pieces)?;
        }
    }

    fn submit(&mut self, submitted: Submitted, time_slice: Duration, pieces: usize) -> Result<(), Error> {
        let (shared, slots) = (self.shared, self.cluster.slots().max(1));
        let terms = Terms {
            corpus: CorpusIndex { reaches: Vec::new(), ..shared.corpus().index.clone() },
            tree_room: self.statistics.tree.room().min(shared.tree_room.load(Ordering::Relaxed)) / slots,
            time_slice,
            max_time: shared.deadline.time.map(|deadline| deadline.saturating_duration_since(Instant::now())),
            pieces,
            may_start: submitted.may_start,
        };
        let request: Request = (Json(terms), submitted.job.ship()?);
        self.sent += 1;
        self.out.insert(self.sent, submitted);
        Ok(self.cluster.submit(self.sent, &seal(&request)).map_err(io::Error::other)?)
    }

    fn try_again(&mut self, killed: Submitted) -> Result<(), Error> {
        let kills = killed.kills + 1;
        self.time_slice = SHORT_SLICE;
        if kills == MOST_KILLS {
            self.too_large.push(killed.job);
            return Ok(());
        }
        self.submit(
            Submitted { kills, sent: Instant::now(), ..killed },
            SHORT_SLICE / 4u32.pow(killed.kills),
            MOST_PIECES,
        )
    }

    /// Takes one report, if one comes soon.
    fn collect(&mut self) -> Result<(), Error> {
        let shared = self.shared;
        let Some((id, answer)) = self.cluster.wait(TICK).map_err(io::Error::other)? else { return Ok(()) };
        let Some(submitted @ Submitted { may_start, sent, .. }) = self.out.remove(&id) else { return Ok(()) };
        let Answer::Report(bytes) = answer else { return self.try_again(submitted) };
        let (Json(results), rest): Reply = open(&bytes)?;
        let results =
            results.map_err(|(is_fault, what)| if is_fault { Error::Fault(what) } else { Error::Input(what) })?;
        results.candidates.into_iter().try_for_each(|candidate| shared.offer(candidate))?;
        for test in results.suspects {
            let is_new = test.outcome.bug().is_some_and(|bug| !shared.corpus().index.bugs.iter().any(|it| it.is(bug)));
            if is_new && (shared.times_out)(&test) {
                shared.offer(Candidate { test: Some(test), ..Candidate::default() })?;
            }
        }
        for job in rest {
            let job = Job::from(job).spilled_to(shared.directory)?;
            shared.pool().give(0, job);
        }
        let shipping = sent.elapsed().as_secs_f64() - results.statistics.figures.seconds.explore;
        self.statistics.figures.jobs.seconds += shipping.max(0.0);
        self.statistics.add(results.statistics);
        for (index, started) in results.started.into_iter().enumerate() {
            self.started[index] |= started;
            shared.pool().may_start[index] |= may_start[index] && !started;
        }
        Ok(())
    }
}
