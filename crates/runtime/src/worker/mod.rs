//! One worker. It steps its executor, and between two steps it reports, and takes, donates, spills or saves work.

mod handle;

pub use handle::Handle;

use crate::checkpoint::Snapshot;
use crate::error::Error;
use crate::executor::{Choice, Context, Executor, Workload};
use crate::job::{ExecutorId, Job, Loads};
use crate::memory::{Level, TICK};
use crate::pool::{End, JobPool, WorkerStatus};
use crate::shared::Leftovers;
use crate::statistics::Statistics;
use anabranch_results::Jobs;
use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

/// The work that the first worker does alone, so that a small run is the same with any number of threads.
const ALONE: u64 = 2_000_000;
/// After a donation, a worker explores for this many times as long as that took. So donations cost a ninth at most.
const DONATION_COST: u32 = 8;
/// No worker is asked to keep fewer states in memory.
const LEAST_ROOM: usize = 32;

pub struct Worker<'w, 'a, C: Context> {
    handle: &'w Handle<'w, 'a>,
    context: C,
    executor: Box<dyn Executor<C> + 'w>,
    /// The run's epoch when it last reported.
    epoch: u64,
    steps: u64,
    /// It donates nothing before it has done this much work, or before this time.
    donates_after: (u64, Instant),
    /// The most states that it keeps in memory, and the alarms that this answers.
    room: (usize, u64),
    jobs: Jobs,
}

/// What a worker hands in at the end.
#[derive(Default)]
pub struct FinalReport {
    pub snapshot: Snapshot,
    /// It includes the paths that were finished on one input after the snapshot.
    pub statistics: Statistics,
}

enum Task {
    Explore,
    Leave,
    Save,
    Take(Arc<Job>),
    Donate(ExecutorId),
    Spill,
}

fn states_in(loads: Loads) -> usize {
    loads.iter().map(|load| load.states).sum()
}

/// The whole life of a worker that explores on this machine.
pub fn work<W: Workload>(workload: &W, handle: &Handle) -> Result<FinalReport, Error> {
    let shared = handle.shared;
    if handle.id > 0 {
        let mut pool = shared.pool();
        while pool.end.is_none() && pool.jobs().next().is_none() {
            pool = shared.wait(pool, Duration::MAX);
        }
        if pool.end.is_some() {
            return Ok(FinalReport {
                snapshot: Snapshot { tests: u64::MAX, ..Snapshot::default() },
                ..Default::default()
            });
        }
    }
    let mut worker = start(workload, handle)?;
    worker.serve()?;
    worker.leave()
}

pub fn start<'w, 'a, W: Workload>(
    workload: &'w W,
    handle: &'w Handle<'w, 'a>,
) -> Result<Worker<'w, 'a, W::Context<'w>>, Error> {
    let (base, began) = (handle.shared.base(), Instant::now());
    let (context, executor) = workload.start(handle, base)?;
    let (alone, seconds) = if base.is_some() { (0, began.elapsed().as_secs_f64()) } else { (ALONE, 0.0) };
    let jobs = Jobs { seconds, ..Jobs::default() };
    Ok(Worker {
        handle,
        context,
        executor,
        epoch: 0,
        steps: 0,
        donates_after: (alone, began),
        room: (usize::MAX, 0),
        jobs,
    })
}

impl<'w, C: Context> Worker<'w, '_, C> {
    /// Runs until the run ends.
    fn serve(&mut self) -> Result<(), Error> {
        while self.attend_to_pool()? {
            self.context.synchronize();
            let mut before = self.executor.loads();
            loop {
                self.steps += 1;
                if let Some(reason) = self.executor.step(&mut self.context, u32::MAX)?.stop {
                    self.handle.shared.end(End::Stopped(reason));
                }
                let loads = self.executor.loads();
                let mut changes = std::mem::replace(&mut before, loads).into_iter().zip(loads);
                let has_run_out =
                    changes.any(|(was, is)| was.states > 0 && is.states == 0 || was.is_needed && !is.is_needed);
                if has_run_out || states_in(loads) > self.room.0 || self.handle.shared.epoch() != self.epoch {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns whether there is work to explore.
    fn attend_to_pool(&mut self) -> Result<bool, Error> {
        loop {
            let (task, start) = (self.next_task(), Instant::now());
            match task {
                Task::Explore => return Ok(true),
                Task::Leave => return Ok(false),
                Task::Save => {
                    let part = self.snapshot(Leftovers::Saved)?;
                    self.handle.shared.pool().add_to_checkpoint(self.handle.id, part);
                    continue;
                }
                Task::Take(job) => {
                    let bytes = job.bytes()?;
                    let (states, size) = (job.label.load.states as u64, bytes.len() as u64);
                    self.jobs.add(Jobs { count: 1, states, bytes: size, seconds: 0.0 });
                    self.executor.import(&mut self.context, job.label, &bytes)?;
                }
                Task::Donate(executor) => {
                    self.give_up(executor, Choice::Share)?;
                    self.donates_after.1 =
                        Instant::now() + DONATION_COST * start.elapsed() + Duration::from_micros(200);
                }
                Task::Spill => {
                    let loads = self.executor.loads();
                    let states = |id: ExecutorId| loads[id.index()].states;
                    let largest =
                        ExecutorId::EXHAUSTIVE.into_iter().max_by_key(|&id| states(id)).unwrap_or(ExecutorId::PRIMARY);
                    let surplus = states_in(loads) - self.room.0 / 8 * 7;
                    self.give_up(largest, Choice::Surplus(surplus.min(states(largest) - 1)))?;
                }
            }
            self.jobs.seconds += start.elapsed().as_secs_f64();
        }
    }

    fn report(&mut self) -> MutexGuard<'w, JobPool> {
        let (shared, loads) = (self.handle.shared, self.executor.loads());
        let (paths, instructions, lines_total) = self.context.progress();
        self.epoch = shared.epoch();
        let mut pool = shared.pool();
        let status = WorkerStatus { has_begun: true, loads, paths, instructions, lines_total };
        let before = std::mem::replace(&mut pool.workers[self.handle.id], status).loads;
        self.executor.balance(&mut pool.shared_work);
        if pool.workers.len() > 1 && before.iter().zip(loads).any(|(was, is)| was.states > 0 && is.states == 0) {
            shared.notify_all();
        }
        pool
    }

    fn next_task(&mut self) -> Task {
        let mut pool = self.report();
        let (shared, loads) = (self.handle.shared, pool.workers[self.handle.id].loads);
        let (states, (room, alarms)) = (states_in(loads), &mut self.room);
        if std::mem::replace(alarms, pool.memory.alarms) != pool.memory.alarms {
            *room = (states.min(*room) / 8 * 7).max(LEAST_ROOM);
        } else if pool.memory.level < Level::High {
            *room = usize::MAX;
        }
        loop {
            if pool.end.is_some() {
                return Task::Leave;
            } else if pool.exhausted().is_some() {
                drop(pool);
                shared.end(End::Exhausted);
                return Task::Leave;
            } else if pool.is_owed_by(self.handle.id) {
                return Task::Save;
            } else if let Some(job) = ExecutorId::ALL.into_iter().find_map(|id| self.find_job(&mut pool, id, loads)) {
                return Task::Take(job);
            } else if states > 0 {
                break;
            }
            pool = shared.wait(pool, Duration::MAX);
        }
        let may_donate = self.context.work() >= self.donates_after.0 && Instant::now() >= self.donates_after.1;
        // An executor whose work cannot be divided must not keep that of another from being so.
        match ExecutorId::rotated(self.steps).find(|&id| loads[id.index()].states > 1 && pool.is_short_of(id)) {
            _ if states > self.room.0 => Task::Spill,
            Some(executor) if may_donate => Task::Donate(executor),
            _ => Task::Explore,
        }
    }

    /// A worker takes a job for an executor that has no work. One on the disk also comes back when there is room, so
    /// that the search can choose from all states.
    fn find_job(&mut self, pool: &mut JobPool, executor: ExecutorId, loads: Loads) -> Option<Arc<Job>> {
        let now = Instant::now();
        let has_room = pool.memory.level == Level::Low && now >= self.donates_after.1 && !pool.is_short_of(executor);
        let wants = |job: &Job| loads[executor.index()].states == 0 || has_room && job.file().is_some();
        let job = pool.take_if(self.handle.id, executor, wants)?;
        if job.file().is_some() {
            // The coordinator must see the memory that it takes before the next one comes.
            self.donates_after.1 = now + 2 * TICK;
        }
        Some(job)
    }

    fn give_up(&mut self, executor: ExecutorId, choice: Choice) -> Result<(), Error> {
        let (shared, id) = (self.handle.shared, self.handle.id);
        self.executor.export(&mut self.context, executor, choice, &mut |job| {
            let job = if choice == Choice::Share { job } else { job.spilled_to(shared.directory)? };
            shared.pool().give(id, job);
            shared.notify_all();
            Ok(())
        })
    }

    fn statistics(&self) -> Statistics {
        let mut statistics = self.context.statistics();
        self.executor.report(&self.context, &mut statistics);
        statistics.figures.jobs = self.jobs;
        statistics
    }

    /// This worker's part of the run.
    fn snapshot(&mut self, leftovers: Leftovers) -> Result<Snapshot, Error> {
        let (directory, loads, mut jobs) = (self.handle.shared.directory, self.executor.loads(), Vec::new());
        let mut deliver = |job: Job| {
            jobs.push(Arc::new(if leftovers == Leftovers::Saved { job.spilled_to(directory)? } else { job }));
            Ok(())
        };
        for executor in ExecutorId::ALL.into_iter().filter(|id| loads[id.index()].states > 0) {
            let pieces = match leftovers {
                Leftovers::Dropped => break,
                Leftovers::Saved => 1,
                Leftovers::Returned(pieces) => pieces,
            };
            self.executor.export(&mut self.context, executor, Choice::All(pieces), &mut deliver)?;
        }
        Ok(Snapshot { jobs, started: self.handle.started.get(), statistics: self.statistics(), tests: 0 })
    }

    /// Gives all its work away, in so many jobs at least.
    pub fn hand_over(mut self, pieces: usize) -> Result<Snapshot, Error> {
        self.context.publish_base();
        let snapshot = self.snapshot(Leftovers::Returned(pieces))?;
        self.discard();
        Ok(snapshot)
    }

    /// After the run has ended.
    fn leave(mut self) -> Result<FinalReport, Error> {
        let (shared, pool) = (self.handle.shared, self.report());
        let is_cut_short = matches!(pool.end, Some(End::Stopped(_))) && pool.exhausted().is_none();
        drop(pool);
        let (is_remote, start) = (matches!(shared.leftovers, Leftovers::Returned(_)), Instant::now());
        let snapshot = self.snapshot(if is_cut_short || is_remote { shared.leftovers } else { Leftovers::Dropped })?;
        self.jobs.seconds += if is_remote { start.elapsed().as_secs_f64() } else { 0.0 };
        let tests = shared.corpus().index.tests;
        if is_cut_short && !is_remote {
            self.context.begin_wind_up();
            self.executor.wind_up(&mut self.context)?;
        }
        let statistics = self.statistics();
        self.discard();
        Ok(FinalReport { snapshot: Snapshot { tests, ..snapshot }, statistics })
    }

    fn discard(self) {
        self.executor.discard();
        self.context.discard();
    }
}
