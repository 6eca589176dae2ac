//! The thread that starts the workers, and looks after them until they have left.

use super::memory::Gauge;
use super::{Crew, End};
use crate::account::Account;
use crate::cluster::{self, Cluster};
use crate::explorer::Explorer;
use crate::jobs::Side;
use crate::saved::{Saver, Snapshot};
use crate::{Error, Progress};
use anabranch_machine::Image;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

/// How often the clock and the memory are looked at.
pub const TICK: Duration = Duration::from_millis(10);
/// Unless the user names an interval, the frontier is saved so often, and in at most this share of the time.
const SAVE_INTERVAL: Duration = Duration::from_secs(30);
const SAVING_COST: u32 = 50;
/// Only what a thread uses of its stack is resident.
const STACK: usize = 64 << 20;

/// What the foreman has to do.
pub struct Shift<'s, 'a> {
    pub images: &'a [Image<'a>],
    pub saver: Option<&'s mut Saver<'a>>,
    /// If there is one, it does the work, and the first worker only starts the program.
    pub cluster: Option<&'s mut dyn Cluster>,
    /// After this the workers end their turns, and stop.
    pub slice: Option<Duration>,
    pub lines_total: u64,
}

/// What a worker hands in at the end.
#[derive(Default)]
pub struct Leaving {
    pub part: Snapshot,
    /// It includes the paths that were finished on one input after the snapshot.
    pub account: Account,
}

pub struct Ended {
    pub end: End,
    pub snapshot: Snapshot,
    pub account: Account,
}

impl<'a> Crew<'a> {
    pub fn work(&'a self, mut shift: Shift<'_, 'a>) -> Ended {
        let (started, images, mut cluster) = (Instant::now(), shift.images, shift.cluster.take());
        let seats = self.pool().seats.len();
        let parts: Vec<Leaving> = thread::scope(|scope| {
            let spawn = |seat| {
                let cluster = cluster.take();
                let work = move || self.guard(|| self.take_seat(images, seat, cluster));
                let spawned = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
                let refusal = |error| Error::Input(format!("cannot start thread {}: {error}; lower --jobs", seat + 1));
                spawned.map_err(|error| self.end(End::Failed(refusal(error)))).ok()
            };
            let workers: Vec<_> = (0..seats).map_while(spawn).collect();
            self.guard(|| self.oversee(&mut shift, started, || workers.iter().all(|worker| worker.is_finished())));
            workers.into_iter().filter_map(|worker| worker.join().ok()?).collect()
        });
        let mut pool = self.pool();
        pool.begin_round(parts.iter().map(|it| it.part.tests).min().unwrap_or(0));
        let mut snapshot = pool.round.take().map(|round| round.snapshot).unwrap_or_default();
        let mut account = snapshot.account.clone();
        for leaving in parts {
            snapshot.add(leaving.part);
            account.add(leaving.account);
        }
        let seconds = pool.inherited.figures.seconds.explore + started.elapsed().as_secs_f64();
        (snapshot.account.figures.seconds.explore, account.figures.seconds.explore) = (seconds, seconds);
        Ended { end: pool.end.take().unwrap_or(End::Exhausted), snapshot, account }
    }

    /// Ends the run if `work` fails or panics.
    fn guard<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Option<T> {
        let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::panic(&*payload)));
        result.map_err(|error| self.end(End::Failed(error))).ok()
    }

    fn take_seat(
        &'a self,
        images: &'a [Image<'a>],
        seat: usize,
        cluster: Option<&mut dyn Cluster>,
    ) -> Result<Leaving, Error> {
        let base = if seat == 0 { self.base() } else { self.await_work() };
        if seat > 0 && base.is_none() {
            return Ok(Leaving { part: Snapshot { tests: u64::MAX, ..Snapshot::default() }, ..Leaving::default() });
        }
        let mut explorer = Explorer::new(self, images, seat, base)?;
        match cluster {
            Some(cluster) => cluster::lead(explorer, cluster),
            None => explorer.serve().and_then(|()| explorer.leave()),
        }
    }

    fn oversee(&self, shift: &mut Shift<'_, 'a>, started: Instant, have_left: impl Fn() -> bool) -> Result<(), Error> {
        let options = self.options;
        let mut gauge = options.max_memory.map(Gauge::new);
        let (mut last_save, mut interval) = (started, options.save_every.unwrap_or(SAVE_INTERVAL));
        let (mut next_tick, mut slice_end) = (started, None);
        loop {
            let mut pool = self.pool();
            while pool.end.is_none() && Instant::now() < next_tick {
                pool = self.wait(pool, next_tick - Instant::now());
            }
            // A worker that finishes its turn first must still hear of the deadline.
            let is_over = pool.end.is_some();
            drop(pool);
            if is_over && (self.halt.load(Ordering::Relaxed) || have_left()) {
                return Ok(());
            } else if is_over {
                thread::sleep(TICK / 10);
            }
            let now = Instant::now();
            next_tick = now + TICK;
            if options.interrupt.load(Ordering::Relaxed) {
                self.end(End::Stopped("interrupted"));
            } else if self.deadline.is_some_and(|deadline| now >= deadline) {
                self.end(End::Stopped("max-time"));
            } else if slice_end.is_some_and(|end| now >= end) {
                self.end_after_turns(End::Stopped("slice"));
            }
            if let Some(slice) = shift.slice.filter(|_| slice_end.is_none() && self.pool().seats[0].instructions > 0) {
                // A job runs for at least as long as it took to load.
                slice_end = Some(now + slice.max(now - started));
            }
            if let Some(pressure) = gauge.as_mut().map(Gauge::read) {
                self.pool().memory = pressure;
            }
            self.show_progress(shift.lines_total);
            if let Some(saver) = shift.saver.as_mut().filter(|_| now >= last_save + interval)
                && self.go_on_saving(saver, started)?
            {
                let cost = (last_save + interval).elapsed();
                (last_save, interval) =
                    (Instant::now(), options.save_every.unwrap_or(SAVE_INTERVAL.max(SAVING_COST * cost)));
            }
            self.bell.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Begins a round, or saves the one that is under way if it is whole. Returns whether it has saved.
    fn go_on_saving(&self, saver: &mut Saver, started: Instant) -> Result<bool, Error> {
        let tests = self.ledger().known.tests;
        let mut pool = self.pool();
        if pool.round.is_none() {
            pool.begin_round(tests);
            self.ring();
        }
        let Some(round) = pool.round.take_if(|round| !round.is_owed.contains(&true)) else { return Ok(false) };
        drop(pool);
        let mut snapshot = round.snapshot;
        snapshot.account.figures.seconds.explore += started.elapsed().as_secs_f64();
        self.save(saver, snapshot).map(|()| true)
    }

    pub fn save(&self, saver: &mut Saver, snapshot: Snapshot) -> Result<(), Error> {
        let Some(base) = self.base() else { return Ok(()) };
        let mut ledger = self.ledger();
        ledger.flush()?;
        let known = ledger.known.clone();
        drop(ledger);
        saver.save(base, snapshot, known)
    }

    fn show_progress(&self, lines_total: u64) {
        let pool = self.pool();
        let (seats, before) = (&pool.seats, &pool.inherited.figures);
        let progress = Progress {
            paths: before.paths + seats.iter().map(|seat| seat.paths).sum::<u64>(),
            instructions: before.instructions + seats.iter().map(|seat| seat.instructions).sum::<u64>(),
            states: Side::BOTH.into_iter().map(|side| pool.load(side).states).sum(),
            lines_total: seats.iter().map(|seat| seat.script_lines).fold(lines_total, u64::max),
            ..Progress::default()
        };
        drop(pool);
        let mut ledger = self.ledger();
        let (tests, bugs, lines) = (ledger.known.tests, ledger.known.bugs.len(), ledger.known.lines.names.len() as u64);
        ledger.observer().into_iter().for_each(|it| it.progress(&Progress { tests, bugs, lines, ..progress }));
    }
}
