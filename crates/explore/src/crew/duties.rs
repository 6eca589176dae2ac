//! What a worker does between two turns, when the bell has rung: it reports, and takes, gives or saves work.

use super::pool::{Level, Pressure};
use super::{End, Leaving, Parting, Pool, Seat};
use crate::Error;
use crate::explorer::Explorer;
use crate::jobs::{Choice, Job, Load, Side};
use crate::saved::Snapshot;
use anabranch_results::Jobs;
use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

/// The work that the first worker does alone, so that a small run is the same with any number of threads.
const ALONE: u64 = 2_000_000;
/// A worker runs for this many times as long as it took to give work away, before it does so again.
const GIVING_COST: u32 = 8;
/// No worker is asked to keep fewer states in memory.
const LEAST_ROOM: usize = 32;

pub struct Duties {
    pub seat: usize,
    /// The bell, when it last reported.
    heard: u64,
    /// Whether the running side had needed states then.
    pub was_needed: bool,
    pub is_alone: bool,
    pub jobs: Jobs,
    next_gift: Instant,
    /// The most states that it keeps in memory.
    room: usize,
    alarms: u64,
}

enum Duty {
    Run,
    Leave,
    Save,
    Take(Arc<Job>),
    Give(Side),
    Spill,
}

impl Duties {
    pub fn new(seat: usize) -> Self {
        Self {
            seat,
            heard: 0,
            was_needed: false,
            is_alone: false,
            jobs: Jobs::default(),
            next_gift: Instant::now(),
            room: usize::MAX,
            alarms: 0,
        }
    }

    fn feel(&mut self, pressure: Pressure, states: usize) {
        if std::mem::replace(&mut self.alarms, pressure.alarms) != pressure.alarms {
            self.room = (self.room.min(states) / 8 * 7).max(LEAST_ROOM);
        } else if pressure.level < Level::High {
            self.room = usize::MAX;
        }
    }
}

impl<'a> Explorer<'a> {
    /// Runs until the run ends.
    pub(crate) fn serve(&mut self) -> Result<(), Error> {
        while self.attend_to_duties()? {
            loop {
                self.step()?;
                let (load, duties) = (self.load(self.side()), &self.duties);
                let has_news = load.states == 0 || duties.was_needed && !load.is_needed || load.states > duties.room;
                if has_news || self.crew.bell.load(Ordering::Relaxed) != duties.heard {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns whether there is work to run.
    fn attend_to_duties(&mut self) -> Result<bool, Error> {
        loop {
            let (duty, start) = (self.next_duty(), Instant::now());
            match duty {
                Duty::Run => break,
                Duty::Leave => return Ok(false),
                Duty::Save => {
                    let part = self.snapshot(Parting::Saved)?;
                    self.crew.pool().add_to_round(self.duties.seat, part);
                    continue;
                }
                Duty::Take(job) => self.import(&job)?,
                Duty::Give(side) => {
                    self.give_up(side, Choice::Share)?;
                    self.duties.next_gift = Instant::now() + GIVING_COST * start.elapsed() + Duration::from_micros(200);
                }
                Duty::Spill => {
                    let [main, scouts] = Side::BOTH.map(|side| self.load(side).states);
                    let surplus = main + scouts - self.duties.room / 8 * 7;
                    let side = if main > scouts { Side::Main } else { Side::Scouts };
                    self.give_up(side, Choice::Surplus(surplus.min(main.max(scouts) - 1)))?;
                }
            }
            self.duties.jobs.seconds += start.elapsed().as_secs_f64();
        }
        self.endings.hear_news(&mut self.engine.tally);
        self.note_discoveries();
        if self.load(self.side()).states == 0 {
            self.change_sides();
        }
        self.duties.was_needed = self.load(self.side()).is_needed;
        Ok(true)
    }

    fn report(&mut self) -> MutexGuard<'a, Pool> {
        let (loads, tally) = (Side::BOTH.map(|side| self.load(side)), &self.engine.tally);
        let (instructions, script_lines) = (tally.instructions, tally.script.line_count() as u64);
        self.duties.heard = self.crew.bell.load(Ordering::Relaxed);
        let mut pool = self.crew.pool();
        let seat = Seat { is_taken: true, loads, paths: self.endings.paths, instructions, script_lines };
        let before = std::mem::replace(&mut pool.seats[self.duties.seat], seat).loads;
        self.scouts.settle(&mut pool.scouted, loads);
        if pool.seats.len() > 1 && before.iter().zip(loads).any(|(before, now)| before.states > 0 && now.states == 0) {
            self.crew.ring();
        }
        pool
    }

    fn next_duty(&mut self) -> Duty {
        let mut pool = self.report();
        let (seat, loads) = (self.duties.seat, pool.seats[self.duties.seat].loads);
        let states = loads[0].states + loads[1].states;
        self.duties.feel(pool.memory, states);
        loop {
            if pool.end.is_some() {
                return Duty::Leave;
            } else if pool.exhausted_side().is_some() {
                drop(pool);
                self.crew.end(End::Exhausted);
                return Duty::Leave;
            } else if pool.is_owed_by(seat) {
                return Duty::Save;
            } else if let Some(job) = Side::BOTH.into_iter().find_map(|side| self.find_job(&mut pool, side, loads)) {
                return Duty::Take(job);
            } else if states > 0 {
                break;
            }
            pool = self.crew.wait(pool, Duration::MAX);
        }
        let has_spare_work = |&side: &Side| loads[side as usize].states > 1 && pool.is_short_of(side);
        let may_give = !(self.duties.is_alone && self.work() < ALONE) && Instant::now() >= self.duties.next_gift;
        // A side that cannot be divided must not keep the other from being so.
        let first = self.turns as usize % 2;
        match [Side::BOTH[first], Side::BOTH[1 - first]].into_iter().find(has_spare_work) {
            _ if states > self.duties.room => Duty::Spill,
            Some(side) if may_give => Duty::Give(side),
            _ => Duty::Run,
        }
    }

    /// A worker takes a job for a side that it has no states of. One on the disk also comes back when there is room, so
    /// that the search can choose from all states.
    fn find_job(&mut self, pool: &mut Pool, side: Side, loads: [Load; 2]) -> Option<Arc<Job>> {
        let (duties, now) = (&mut self.duties, Instant::now());
        let has_room = pool.memory.level == Level::Low && now >= duties.next_gift && !pool.is_short_of(side);
        let job = pool
            .take_if(duties.seat, side, |job| loads[side as usize].states == 0 || has_room && job.file().is_some())?;
        if job.file().is_some() {
            // The foreman must see what it takes before the next one comes.
            duties.next_gift = now + 2 * super::foreman::TICK;
        }
        Some(job)
    }

    fn give_up(&mut self, side: Side, choice: Choice) -> Result<(), Error> {
        let (crew, seat) = (self.crew, self.duties.seat);
        self.export(side, choice, &mut |job| {
            let job = if let Choice::Share = choice { job } else { job.filed_on(crew.shelf)? };
            crew.pool().give(seat, job);
            crew.ring();
            Ok(())
        })
    }

    /// This worker's part of the run.
    pub(crate) fn snapshot(&mut self, parting: Parting) -> Result<Snapshot, Error> {
        let (shelf, mut jobs) = (self.crew.shelf, Vec::new());
        let mut deliver = |job: Job| {
            jobs.push(Arc::new(if parting == Parting::Saved { job.filed_on(shelf)? } else { job }));
            Ok(())
        };
        for side in Side::BOTH {
            match parting {
                Parting::Dropped => {}
                Parting::Saved => self.export(side, Choice::All(1), &mut deliver)?,
                Parting::Returned(pieces) => self.export(side, Choice::All(pieces), &mut deliver)?,
            }
        }
        Ok(Snapshot { jobs, has_scouts: self.scouts.were_sent, account: self.account(), tests: 0 })
    }

    /// After the run has ended.
    pub(crate) fn leave(mut self) -> Result<Leaving, Error> {
        let (crew, pool) = (self.crew, self.report());
        let is_cut_short = matches!(pool.end, Some(End::Stopped(_))) && pool.exhausted_side().is_none();
        drop(pool);
        let is_on_cluster = matches!(crew.parting, Parting::Returned(_));
        let start = Instant::now();
        let part = self.snapshot(if is_cut_short || is_on_cluster { crew.parting } else { Parting::Dropped })?;
        self.duties.jobs.seconds += if is_on_cluster { start.elapsed().as_secs_f64() } else { 0.0 };
        let tests = crew.ledger().known.tests;
        if is_cut_short && !is_on_cluster {
            self.wind_up()?;
        }
        let account = self.account();
        self.discard();
        Ok(Leaving { part: Snapshot { tests, ..part }, account })
    }
}
