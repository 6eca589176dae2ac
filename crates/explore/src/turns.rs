//! One turn of one state: it runs until its next event, which may add states or end it.

use crate::Error;
use crate::explorer::{Explorer, SLICE};
use crate::states::Live;
use anabranch_kernel::{Event, State};
use anabranch_machine::script::Ending;
use anabranch_machine::{Halt, Locus, Outcome, Stop};
use anabranch_search::{StateId, Turn};

/// What a turn costs beside its instructions and its queries.
const WORK_PER_TURN: u64 = 250;
const WORK_PER_MERGE: u64 = 2_000;
/// The time slice of a state that has no other to give way to. Each slice starts with a cold cache.
const LONE_SLICE: u32 = 16 * SLICE;
/// The conflicts that a query may take at first, for a script and for a compiled program.
const FIRST_ALLOWANCES: [u64; 2] = [500, 2_000];
/// What the search is told that a script's path has cost beside its work, if it has shown nothing new.
const WORK_PER_REPEAT: u64 = 4_000_000;

impl Explorer<'_> {
    /// The effort so far, in units of about ten nanoseconds. Unlike the time, it is the same on every run.
    pub(crate) fn work(&self) -> u64 {
        let symbolic = anabranch_expr::effort() + self.engine.solver.statistics().work;
        self.engine.tally.instructions + symbolic + WORK_PER_TURN * self.turns + WORK_PER_MERGE * self.merges()
    }

    fn merges(&self) -> u64 {
        self.merging_side().merges()
    }

    pub(crate) fn turn(&mut self, id: StateId) -> Result<(), Error> {
        self.states.get(id).ok_or_else(|| Error::Fault("the search chose a state that has ended".into()))?;
        let (work, instructions) = (self.work(), self.engine.tally.instructions);
        let paths = self.endings.paths;
        self.turns += 1;
        self.steer(id);
        let is_rationed = self.options.script.is_some() || !self.merger.is_on();
        if is_rationed {
            self.ration(id);
        }
        self.engine.tally.passed.iter_mut().for_each(Vec::clear);
        let event = self.advance(id);
        let halt = self.engine.course.halt.take();
        let (live, executed) = (&mut self.states[id], self.engine.tally.instructions - instructions);
        live.instructions += executed;
        let is_fresh = !self.engine.tally.discovered.is_empty();
        live.steps_since_new_coverage = if is_fresh { 0 } else { live.steps_since_new_coverage + executed };
        let points = &self.engine.image.program.points;
        let has_discovered = self.engine.tally.discovered.iter().any(|&point| points[point].user);
        self.note_discoveries();
        if !self.engine.gaps.is_empty() {
            self.endings.note_gaps(&mut self.engine, &self.states[id].state);
        }
        self.note_edges();
        let is_postponed = halt == Some(Halt::Postponed) && !self.deadline.is_due();
        self.states[id].postponements += u32::from(is_postponed);
        let is_repeat = self.states[id].state.path.track.ending == Some(Ending::Repeat);
        let cost = self.work() - work + if is_repeat { WORK_PER_REPEAT } else { 0 };
        let points = self.engine.tally.passed.as_deref().unwrap_or_default();
        self.searcher.charge(id, &Turn { work: cost, points, has_discovered });
        self.attend(id, event, halt)?;
        self.note_discoveries();
        if self.options.script.is_some() {
            self.try_for_hang(id, self.work() - work)?;
        }
        let work = self.work() - work;
        self.settle_cohort(work);
        self.share_time(work, self.endings.paths - paths, is_postponed && !is_rationed);
        Ok(())
    }

    /// One hard query must not hold up all the other states, so it gets more time with each turn of its own state.
    fn ration(&mut self, id: StateId) {
        let is_compiled = self.options.script.is_none();
        let allowance = FIRST_ALLOWANCES[usize::from(is_compiled)] << (2 * self.states[id].postponements).min(32);
        let has_others = !is_compiled || self.states.len() > 1;
        (self.engine.course.allowance, self.engine.course.postpones) = (has_others.then_some(allowance), has_others);
    }

    /// Tells the search of the points that were passed for the first time, here or by another worker's test.
    pub(crate) fn note_discoveries(&mut self) {
        while let Some(point) = self.engine.tally.discovered.pop() {
            self.searcher.covered(point);
            self.tell_scouts(point);
        }
    }

    fn advance(&mut self, id: StateId) -> Event {
        let is_lone = self.states.len() == 1 && self.scouts.resting.is_none();
        let (live, engine) = (&mut self.states[id], &mut self.engine);
        if let Some(outcome) = live.outcome.take() {
            return Event::Ended(outcome);
        }
        if !std::mem::take(&mut live.has_entered) {
            let is_long = is_lone && live.instructions >= LONE_SLICE.into();
            let event = live.run(engine, self.options, if is_long { LONE_SLICE } else { SLICE });
            if !(matches!(event, Event::Paused) && engine.course.halt == Some(Halt::Entered) && live.may_merge()) {
                return event;
            }
        }
        let event = self.merger.summaries.enter(&mut live.state, engine, &mut self.merger.judge);
        live.has_entered = event.is_some();
        engine.course.halt = if event.is_some() {
            engine.course.halt.filter(|it| matches!(it, Halt::Overburdened | Halt::Postponed))
        } else {
            Some(Halt::Entered)
        };
        event.unwrap_or(Event::Paused)
    }

    fn attend(&mut self, id: StateId, event: Event, halt: Option<Halt>) -> Result<(), Error> {
        match (event, halt) {
            (Event::Forked(path), _) => {
                let other = self.states[id].state.fork(path);
                self.note_origin(id, &other);
                if other.path.is_pending() && self.merger.unwind().is_none() {
                    return self.veritest(id, other);
                }
                let child = self.branch_off(id, other);
                self.rest(id);
                self.rest(child);
            }
            (Event::Ended(outcome), _) => {
                if self.confirm(id)? {
                    self.end(id, *outcome)?;
                } else if let Some(live) = self.states.get_mut(id) {
                    live.outcome = Some(outcome);
                }
            }
            (_, Some(Halt::Arrived(rank))) => self.arrive(id, Some(rank))?,
            (_, Some(Halt::Entered | Halt::Met)) => self.arrive(id, None)?,
            (_, Some(Halt::Gathered)) => self.gather(id)?,
            (_, Some(Halt::Overburdened)) => self.rewind(id),
            _ => {
                self.searcher.update(id, self.states[id].place(self.engine.image));
                self.rest(id);
            }
        }
        Ok(())
    }

    /// Adds the other side of a fork.
    pub(crate) fn branch_off(&mut self, parent: StateId, state: State) -> StateId {
        let child = self.states[parent].branch_off(state);
        let place = child.place(self.engine.image);
        let locus = Locus::of(&child.state.path, place.user_pc);
        let child = self.states.add(child);
        self.searcher.add(child, Some(parent), place);
        self.searcher.update(parent, place);
        self.note_fork(parent, child);
        self.record_fork(locus, [parent, child]);
        child
    }

    /// Returns whether a state is feasible. A pending one that is not has ended, unless the run has stopped.
    pub(crate) fn confirm(&mut self, id: StateId) -> Result<bool, Error> {
        match self.engine.oracle(&mut self.states[id].state.path).need_model() {
            Err(Stop::End(outcome)) => self.end(id, *outcome).map(|()| false),
            confirmed => Ok(confirmed.is_ok()),
        }
    }

    fn end(&mut self, id: StateId, outcome: Outcome) -> Result<(), Error> {
        let Some(mut live) = self.retire(id) else { return Ok(()) };
        let path = &live.state.path;
        // Only these need a query or another run for their tests.
        let may_be_cut = path.is_merged() || path.was_concretized || path.is_inexact || path.track.is_inexact;
        let spare = may_be_cut.then(|| Live { outcome: Some(outcome.clone().into()), ..live.copy() });
        let paths = self.endings.paths;
        let is_bug = self.options.script.is_none() && matches!(outcome, Outcome::Bug(_) | Outcome::Leaks(_));
        if !self.conclude(&mut live, outcome, true)? {
            spare.into_iter().for_each(|live| _ = self.admit(live));
        } else if self.endings.paths > paths {
            self.twigs.note_end(live.twig, is_bug || std::mem::take(&mut self.endings.has_raised));
        }
        Ok(())
    }

    /// Counts a path that has ended, and writes what it has to show. Returns false, and counts nothing, if the end of
    /// the run has cut that short. `is_whole` says that its condition has all its decisions.
    pub(crate) fn conclude(&mut self, live: &mut Live, outcome: Outcome, is_whole: bool) -> Result<bool, Error> {
        let outcome = if self.options.script.is_some() { self.excuse_interpreter(outcome) } else { outcome };
        let (endings, path) = (&mut self.endings, &mut live.state.path);
        let counts = (endings.paths, endings.paths_estimate);
        let earlier = is_whole.then(|| endings.earlier_test(path, live.launch)).flatten();
        let always = self.options.all_tests && earlier.is_none();
        if let Some(model) = earlier.filter(|_| !path.is_merged()) {
            (path.model, endings.has_earlier_test) = (model, true);
            path.follow_model();
        }
        endings.count(&self.engine, &live.state, &outcome);
        endings.was_cut_short = false;
        self.write_results(&mut live.state, live.launch, outcome, always)?;
        self.endings.has_earlier_test = false;
        if self.endings.was_cut_short {
            (self.endings.paths, self.endings.paths_estimate) = counts;
        }
        Ok(!self.endings.was_cut_short)
    }
}
