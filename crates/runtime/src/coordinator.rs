//! The thread that starts the workers. Until they have left it keeps the time, watches the memory, shows the progress
//! and writes checkpoints.

use crate::checkpoint::{Checkpointer, Snapshot};
use crate::corpus::Progress;
use crate::error::Error;
use crate::job::ExecutorId;
use crate::memory::{Gauge, TICK, resident_memory};
use crate::pool::End;
use crate::shared::Shared;
use crate::statistics::Statistics;
use crate::worker::{FinalReport, Handle};
use anabranch_results::Reason;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

/// Unless the user names an interval, a checkpoint is written so often, and in at most one part in so many of the time.
const SAVE_INTERVAL: Duration = Duration::from_secs(30);
const SAVING_COST: u32 = 50;
/// What one thread takes to save the states that fill a GiB, and how long after its time a run may end.
const SAVING_PER_GIB: Duration = Duration::from_millis(2200);
const LATENESS: Duration = Duration::from_millis(500);
/// Only what a thread uses of its stack is resident.
const STACK: usize = 64 << 20;

pub struct Coordinator<'s, 'a, 'c> {
    pub shared: &'s Shared<'a>,
    pub checkpointer: Option<&'s mut Checkpointer<'c>>,
    /// After this the workers finish their steps, and stop.
    pub time_slice: Option<Duration>,
    pub lines_total: u64,
}

pub struct Ended {
    pub end: End,
    pub snapshot: Snapshot,
    pub statistics: Statistics,
}

/// Ends the run if `work` fails or panics.
fn guard<T>(shared: &Shared, work: impl FnOnce() -> Result<T, Error>) -> Option<T> {
    let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::panic(&*payload)));
    result.map_err(|error| shared.end(End::Failed(error))).ok()
}

impl Coordinator<'_, '_, '_> {
    /// Calls `work` on a thread for each worker of the pool, and sums up their reports.
    pub fn run(mut self, work: impl Fn(&Handle) -> Result<FinalReport, Error> + Sync) -> Ended {
        let (shared, started, work) = (self.shared, Instant::now(), &work);
        let count = shared.pool().workers.len();
        let reports: Vec<FinalReport> = thread::scope(|scope| {
            let spawn = |id| {
                let body = move || guard(shared, || work(&Handle::new(shared, id)));
                let spawned = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, body);
                let refusal = |error| Error::Input(format!("cannot start thread {}: {error}; lower --jobs", id + 1));
                spawned.map_err(|error| shared.end(End::Failed(refusal(error)))).ok()
            };
            let workers: Vec<_> = (0..count).map_while(spawn).collect();
            guard(shared, || self.watch(started, || workers.iter().all(|worker| worker.is_finished())));
            workers.into_iter().filter_map(|worker| worker.join().ok()?).collect()
        });
        let mut pool = shared.pool();
        pool.begin_checkpoint(reports.iter().map(|report| report.snapshot.tests).min().unwrap_or(0));
        let mut snapshot = pool.checkpoint.take().map(|checkpoint| checkpoint.snapshot).unwrap_or_default();
        let mut statistics = snapshot.statistics.clone();
        for report in reports {
            snapshot.add(report.snapshot);
            statistics.add(report.statistics);
        }
        let seconds = pool.inherited.figures.seconds.explore + started.elapsed().as_secs_f64();
        (snapshot.statistics.figures.seconds.explore, statistics.figures.seconds.explore) = (seconds, seconds);
        Ended { end: pool.end.take().unwrap_or(End::Exhausted), snapshot, statistics }
    }

    fn watch(&mut self, started: Instant, have_left: impl Fn() -> bool) -> Result<(), Error> {
        let (shared, limits) = (self.shared, self.shared.limits);
        let mut gauge = limits.max_memory.map(Gauge::new);
        let (mut last_save, mut interval) = (started, limits.save_every.unwrap_or(SAVE_INTERVAL));
        let (mut next_tick, mut slice_end) = (started, None);
        loop {
            let mut pool = shared.pool();
            while pool.end.is_none() && Instant::now() < next_tick {
                pool = shared.wait(pool, next_tick - Instant::now());
            }
            // A worker that finishes its step first must still hear of the deadline.
            let is_over = pool.end.is_some();
            drop(pool);
            if is_over && (shared.deadline.halt.load(Ordering::Relaxed) || have_left()) {
                return Ok(());
            } else if is_over {
                thread::sleep(TICK / 10);
            }
            let now = Instant::now();
            next_tick = now + TICK;
            if limits.interrupt.load(Ordering::Relaxed) {
                shared.end(End::Stopped(Reason::Interrupted));
            } else if shared.deadline.time.is_some_and(|deadline| now + self.time_for_saving(now - started) >= deadline)
            {
                shared.end(End::Stopped(Reason::MaxTime));
            } else if slice_end.is_some_and(|end| now >= end) {
                shared.end_after_steps(End::TimeSliceOver);
            }
            let has_begun = || shared.pool().workers[0].instructions > 0;
            if let Some(slice) = self.time_slice.filter(|_| slice_end.is_none() && has_begun()) {
                // A job runs for at least as long as it took to load.
                slice_end = Some(now + slice.max(now - started));
            }
            if let Some(pressure) = gauge.as_mut().map(Gauge::read) {
                shared.pool().memory = pressure;
            }
            self.show_progress();
            if now >= last_save + interval && self.advance_checkpoint(started)? {
                let cost = (last_save + interval).elapsed();
                (last_save, interval) =
                    (Instant::now(), limits.save_every.unwrap_or(SAVE_INTERVAL.max(SAVING_COST * cost)));
            }
            shared.notify_busy();
        }
    }

    /// How long before its deadline the run must stop, so as to have saved its states by then.
    fn time_for_saving(&self, elapsed: Duration) -> Duration {
        if self.checkpointer.is_none() {
            return Duration::ZERO;
        }
        let share = resident_memory() as f64 / f64::from(1 << 30) / self.shared.pool().workers.len() as f64;
        SAVING_PER_GIB.mul_f64(share).saturating_sub(LATENESS).min(elapsed / 4)
    }

    /// Begins a checkpoint, or writes the pending one if it is whole. Returns whether it has written one.
    fn advance_checkpoint(&mut self, started: Instant) -> Result<bool, Error> {
        let (shared, Some(checkpointer)) = (self.shared, &mut self.checkpointer) else { return Ok(false) };
        let tests = shared.corpus().index.tests;
        let mut pool = shared.pool();
        if pool.checkpoint.is_none() {
            pool.begin_checkpoint(tests);
            shared.notify_all();
        }
        let Some(checkpoint) = pool.checkpoint.take_if(|it| !it.is_owed.contains(&true)) else { return Ok(false) };
        drop(pool);
        let mut snapshot = checkpoint.snapshot;
        snapshot.statistics.figures.seconds.explore += started.elapsed().as_secs_f64();
        shared.save(checkpointer, snapshot).map(|()| true)
    }

    fn show_progress(&self) {
        let pool = self.shared.pool();
        let (workers, before) = (&pool.workers, &pool.inherited.figures);
        let progress = Progress {
            paths: before.paths + workers.iter().map(|worker| worker.paths).sum::<u64>(),
            instructions: before.instructions + workers.iter().map(|worker| worker.instructions).sum::<u64>(),
            states: ExecutorId::EXHAUSTIVE.into_iter().map(|id| pool.load(id).states).sum(),
            lines_total: workers.iter().map(|worker| worker.lines_total).fold(self.lines_total, u64::max),
            ..Progress::default()
        };
        drop(pool);
        let mut corpus = self.shared.corpus();
        let (tests, bugs, lines) = (corpus.index.tests, corpus.index.bugs.len(), corpus.index.lines.names.len() as u64);
        let progress = Progress { tests, bugs, lines, contributions: corpus.index.contributions.clone(), ..progress };
        corpus.observer().into_iter().for_each(|it| it.progress(&progress));
    }
}
