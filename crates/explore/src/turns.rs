//! One turn of one state: it runs until its next event, which may add states or end it.

use crate::Error;
use crate::explorer::Explorer;
use crate::states::Live;
use anabranch_kernel::{Event, State};
use anabranch_machine::script::Ending;
use anabranch_machine::{Halt, Outcome, Stop};
use anabranch_search::StateId;

/// What a turn costs beside its instructions and its queries.
const WORK_PER_TURN: u64 = 250;
const WORK_PER_MERGE: u64 = 2_000;
/// What the search is told that a script's path has cost beside its work, if it has shown nothing new.
const WORK_PER_REPEAT: u64 = 4_000_000;

impl Explorer<'_> {
    /// The effort so far, in units of about ten nanoseconds. Unlike the time, it is the same on every run.
    pub(crate) fn work(&self) -> u64 {
        let symbolic = anabranch_expr::effort() - self.effort_before + self.engine.solver.statistics().work;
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
        if self.options.script.is_some() {
            self.ration(id);
        }
        let event = self.advance(id);
        let halt = self.engine.course.halt.take();
        let (live, executed) = (&mut self.states[id], self.engine.tally.instructions - instructions);
        live.steps_since_new_coverage += executed;
        live.instructions += executed;
        while let Some(point) = self.engine.tally.discovered.pop() {
            self.states[id].steps_since_new_coverage = 0;
            self.searcher.covered(point);
            self.tell_scouts(point);
        }
        if !self.engine.gaps.is_empty() {
            self.endings.note_gaps(&mut self.engine, &self.states[id].state, self.deadline.reason());
        }
        self.note_edges();
        let is_postponed = halt == Some(Halt::Postponed);
        self.states[id].postponements += u32::from(is_postponed);
        let is_repeat = self.states[id].state.path.track.ending == Some(Ending::Repeat);
        self.searcher.charge(id, self.work() - work + if is_repeat { WORK_PER_REPEAT } else { 0 });
        self.attend(id, event, halt)?;
        if self.options.script.is_some() {
            self.try_for_hang(id, self.work() - work)?;
        }
        let work = self.work() - work;
        self.settle_cohort(work);
        self.share_time(work, self.endings.paths - paths, is_postponed && self.options.script.is_none());
        Ok(())
    }

    fn advance(&mut self, id: StateId) -> Event {
        let (live, engine) = (&mut self.states[id], &mut self.engine);
        if !std::mem::take(&mut live.has_entered) {
            let event = live.run(engine, self.options);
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
                }
            }
            (_, Some(Halt::Arrived(rank))) => self.arrive(id, Some(rank))?,
            (_, Some(Halt::Entered | Halt::Met)) => self.arrive(id, None)?,
            (_, Some(Halt::Gathered)) => self.gather(id)?,
            (_, Some(Halt::Overburdened)) if self.deadline.reason().is_none() => self.rewind(id),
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
        let child = self.states.add(child);
        self.searcher.add(child, Some(parent), place);
        self.searcher.update(parent, place);
        self.note_fork(parent, child);
        child
    }

    /// Returns whether a state is feasible. A pending one that is not has ended.
    pub(crate) fn confirm(&mut self, id: StateId) -> Result<bool, Error> {
        match self.engine.oracle(&mut self.states[id].state.path).need_model() {
            Err(Stop::End(outcome)) => self.end(id, *outcome).map(|()| false),
            _ => Ok(true),
        }
    }

    fn end(&mut self, id: StateId, outcome: Outcome) -> Result<(), Error> {
        self.retire(id).map_or(Ok(()), |mut live| self.conclude(&mut live, outcome))
    }

    /// Counts a path that has ended, and writes what it has to show.
    pub(crate) fn conclude(&mut self, live: &mut Live, outcome: Outcome) -> Result<(), Error> {
        let outcome = if self.options.script.is_some() { self.excuse_interpreter(outcome) } else { outcome };
        self.endings.count(&self.engine, &live.state, &outcome);
        self.write_results(&mut live.state, live.launch, outcome, self.options.all_tests)
    }
}
