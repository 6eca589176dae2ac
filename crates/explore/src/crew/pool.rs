//! What the workers of a run know of each other: who has work, who wants some, and the jobs between them.

use crate::Error;
use crate::account::Account;
use crate::jobs::{Job, Load, Side};
use crate::saved::Snapshot;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
pub struct Pool {
    pub seats: Vec<Seat>,
    /// For each side. Those in memory come first.
    jobs: [VecDeque<Arc<Job>>; 2],
    /// The states in those jobs, and how many of the jobs are needed.
    waiting: [(usize, usize); 2],
    /// Whether each side is under way here.
    pub is_open: [bool; 2],
    pub may_scout: bool,
    /// Whether spare states count as work, as they do for one job of a cluster.
    pub keeps_spare: bool,
    /// The work that scouts have done on threads that had nothing else.
    pub scouted: u64,
    /// What was done before this run was resumed.
    pub inherited: Account,
    pub round: Option<Round>,
    pub end: Option<End>,
    pub memory: Pressure,
}

/// What a worker last reported.
#[derive(Clone, Default)]
pub struct Seat {
    /// Whether it has begun. It may not have been needed yet.
    pub is_taken: bool,
    pub loads: [Load; 2],
    pub paths: u64,
    pub instructions: u64,
    pub script_lines: u64,
}

/// A snapshot in the making. No worker waits for it: each adds its own part before it next takes a job.
pub struct Round {
    pub snapshot: Snapshot,
    pub is_owed: Vec<bool>,
}

pub enum End {
    /// A side has no work left.
    Exhausted,
    Stopped(&'static str),
    Failed(Error),
}

#[derive(Clone, Copy, Default)]
pub struct Pressure {
    /// How often the process has grown while it was close to its limit.
    pub alarms: u64,
    pub level: Level,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// There is room for the jobs on the disk.
    #[default]
    Low,
    Medium,
    High,
}

impl Pool {
    pub fn push(&mut self, job: Arc<Job>) {
        let side = job.label.side as usize;
        self.waiting[side].0 += job.label.load.states;
        self.waiting[side].1 += usize::from(job.label.load.is_needed);
        if job.file().is_some() { self.jobs[side].push_back(job) } else { self.jobs[side].push_front(job) }
    }

    /// For work that a worker gives up. If it still owes its part of a snapshot, that part will lack the work.
    pub fn give(&mut self, seat: usize, job: Job) {
        let job = Arc::new(job);
        if let Some(round) = self.round.as_mut().filter(|round| round.is_owed[seat]) {
            round.snapshot.jobs.push(job.clone());
        }
        self.push(job);
    }

    /// The seat answers for the job from now on.
    pub fn take_if(&mut self, seat: usize, side: Side, wants: impl FnOnce(&Job) -> bool) -> Option<Arc<Job>> {
        let job = self.jobs[side as usize].pop_front_if(|job| wants(job))?;
        let (waiting, load) = (&mut self.waiting[side as usize], &mut self.seats[seat].loads[side as usize]);
        *waiting = (waiting.0 - job.label.load.states, waiting.1 - usize::from(job.label.load.is_needed));
        load.add(job.label.load);
        Some(job)
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Arc<Job>> {
        self.jobs.iter().flatten()
    }

    pub fn load(&self, side: Side) -> Load {
        let (states, needed) = self.waiting[side as usize];
        let mut load = Load { states, is_needed: needed > 0 };
        self.seats.iter().for_each(|seat| load.add(seat.loads[side as usize]));
        load
    }

    /// Whether more workers lack work of this side than there are jobs.
    pub fn is_short_of(&self, side: Side) -> bool {
        self.seats.iter().filter(|seat| seat.loads[side as usize].states == 0).count() > self.jobs[side as usize].len()
    }

    /// A side that has accounted for all its inputs.
    pub fn exhausted_side(&self) -> Option<Side> {
        let is_done = |load: Load| if self.keeps_spare { load.states == 0 } else { !load.is_needed };
        Side::BOTH.into_iter().find(|&side| self.is_open[side as usize] && is_done(self.load(side)))
    }

    pub fn is_owed_by(&self, seat: usize) -> bool {
        self.round.as_ref().is_some_and(|round| round.is_owed[seat])
    }

    /// The paths of `tests` tests have ended.
    pub fn begin_round(&mut self, tests: u64) {
        let (jobs, account) = (self.jobs().cloned().collect(), self.inherited.clone());
        let snapshot = Snapshot { jobs, has_scouts: self.is_open[Side::Scouts as usize], account, tests };
        self.round = Some(Round { snapshot, is_owed: self.seats.iter().map(|seat| seat.is_taken).collect() });
    }

    pub fn add_to_round(&mut self, seat: usize, part: Snapshot) {
        if let Some(round) = &mut self.round {
            round.snapshot.add(part);
            round.is_owed[seat] = false;
        }
    }
}
