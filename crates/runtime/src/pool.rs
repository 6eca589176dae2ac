//! What the workers of a run know of each other: who has work, who wants some, and the jobs between them.

use crate::checkpoint::Snapshot;
use crate::error::Error;
use crate::job::{EXECUTORS, ExecutorId, Job, Load, Loads};
use crate::memory::Pressure;
use crate::statistics::Statistics;
use anabranch_results::Reason;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
pub struct JobPool {
    pub workers: Vec<WorkerStatus>,
    queues: [Queue; EXECUTORS],
    /// Whether each executor is under way on this machine.
    pub started: [bool; EXECUTORS],
    /// Whether a worker may start each.
    pub may_start: [bool; EXECUTORS],
    /// Whether states that are not needed count as work, as they do for one job of a cluster.
    pub keeps_spare: bool,
    /// For [`Executor::balance`](crate::Executor::balance).
    pub shared_work: u64,
    /// What was done before this run was resumed.
    pub inherited: Statistics,
    pub checkpoint: Option<PendingCheckpoint>,
    pub end: Option<End>,
    pub memory: Pressure,
}

/// The jobs of one executor. Those in memory come first.
#[derive(Default)]
struct Queue {
    jobs: VecDeque<Arc<Job>>,
    states: usize,
    needed_jobs: usize,
}

/// What a worker last reported.
#[derive(Clone, Default)]
pub struct WorkerStatus {
    /// It may not have been needed yet.
    pub has_begun: bool,
    pub loads: Loads,
    pub paths: u64,
    pub instructions: u64,
    pub lines_total: u64,
}

/// No worker waits for a checkpoint: each adds its own part before it next takes a job.
pub struct PendingCheckpoint {
    pub snapshot: Snapshot,
    pub is_owed: Vec<bool>,
}

pub enum End {
    /// An executor has no work left.
    Exhausted,
    Stopped(Reason),
    /// A job of a cluster has run for as long as the head allows.
    TimeSliceOver,
    Failed(Error),
}

impl JobPool {
    pub fn push(&mut self, job: Arc<Job>) {
        let queue = &mut self.queues[job.label.executor.index()];
        queue.states += job.label.load.states;
        queue.needed_jobs += usize::from(job.label.load.is_needed);
        if job.file().is_some() { queue.jobs.push_back(job) } else { queue.jobs.push_front(job) }
    }

    /// For work that a worker gives up. If it still owes its part of a checkpoint, that part will lack the work.
    pub fn give(&mut self, worker: usize, job: Job) {
        let job = Arc::new(job);
        if let Some(checkpoint) = self.checkpoint.as_mut().filter(|it| it.is_owed[worker]) {
            checkpoint.snapshot.jobs.push(job.clone());
        }
        self.push(job);
    }

    /// The worker answers for the job from now on.
    pub fn take_if(
        &mut self,
        worker: usize,
        executor: ExecutorId,
        wants: impl FnOnce(&Job) -> bool,
    ) -> Option<Arc<Job>> {
        let queue = &mut self.queues[executor.index()];
        let job = queue.jobs.pop_front_if(|job| wants(job))?;
        queue.states -= job.label.load.states;
        queue.needed_jobs -= usize::from(job.label.load.is_needed);
        self.workers[worker].loads[executor.index()].add(job.label.load);
        Some(job)
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Arc<Job>> {
        self.queues.iter().flat_map(|queue| &queue.jobs)
    }

    pub fn load(&self, executor: ExecutorId) -> Load {
        let queue = &self.queues[executor.index()];
        let mut load = Load { states: queue.states, is_needed: queue.needed_jobs > 0 };
        self.workers.iter().for_each(|worker| load.add(worker.loads[executor.index()]));
        load
    }

    /// Whether more workers lack work for this executor than there are jobs.
    pub fn is_short_of(&self, executor: ExecutorId) -> bool {
        let idle = self.workers.iter().filter(|worker| worker.loads[executor.index()].states == 0);
        idle.count() > self.queues[executor.index()].jobs.len()
    }

    /// An executor that has accounted for all inputs.
    pub fn exhausted(&self) -> Option<ExecutorId> {
        let is_done = |load: Load| if self.keeps_spare { load.states == 0 } else { !load.is_needed };
        ExecutorId::EXHAUSTIVE.into_iter().find(|&id| self.started[id.index()] && is_done(self.load(id)))
    }

    pub fn is_owed_by(&self, worker: usize) -> bool {
        self.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.is_owed[worker])
    }

    /// The paths of `tests` tests have ended.
    pub fn begin_checkpoint(&mut self, tests: u64) {
        let (jobs, statistics) = (self.jobs().cloned().collect(), self.inherited.clone());
        let snapshot = Snapshot { jobs, started: self.started, statistics, tests };
        let is_owed = self.workers.iter().map(|worker| worker.has_begun).collect();
        self.checkpoint = Some(PendingCheckpoint { snapshot, is_owed });
    }

    pub fn add_to_checkpoint(&mut self, worker: usize, part: Snapshot) {
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.snapshot.add(part);
            checkpoint.is_owed[worker] = false;
        }
    }
}
