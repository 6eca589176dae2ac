//! Runs along one input, from a start to the end: for a seed, for concolic execution, and to confirm what a path
//! claims after some of its values were made concrete.

use crate::Error;
use crate::explorer::{Explorer, SLICE};
use crate::states::Live;
use anabranch_expr::Model;
use anabranch_kernel::{Event, State};
use anabranch_machine::{Course, Outcome, Trace};

impl Explorer<'_> {
    /// Runs a state without a fork. Returns what it decided, and how it ended unless a budget ran out first.
    pub(crate) fn run_through(&mut self, live: &mut Live, trace: Trace) -> (Trace, Option<Outcome>) {
        self.run_until_cut(live, trace, |_, _| false)
    }

    /// The same, but the run stops once `cuts` is true of its work and its number of decisions.
    pub(crate) fn run_until_cut(
        &mut self,
        live: &mut Live,
        trace: Trace,
        mut cuts: impl FnMut(u64, usize) -> bool,
    ) -> (Trace, Option<Outcome>) {
        let (work, instructions) = (self.work(), self.engine.tally.instructions);
        let outer = std::mem::replace(&mut self.engine.course, Course { trace: Some(trace), ..Course::default() });
        let outcome = loop {
            let before = self.engine.tally.instructions;
            let event = live.run(&mut self.engine, self.options, SLICE);
            live.instructions += self.engine.tally.instructions - before;
            self.turns += 1;
            self.endings.note_gaps(&mut self.engine, &live.state);
            match event {
                Event::Ended(outcome) => break Some(*outcome),
                _ if self.deadline.is_due() => break None,
                _ => {}
            }
            let symbolic_work = self.work() - work - (self.engine.tally.instructions - instructions);
            let decisions = self.engine.course.trace.as_ref().map_or(0, |trace| trace.decisions.len());
            if cuts(symbolic_work, decisions) {
                break None;
            }
        };
        let course = std::mem::replace(&mut self.engine.course, outer);
        (course.trace.unwrap_or_default(), outcome)
    }

    /// The same for an input that another run answers for, so that nothing is left out twice.
    pub(crate) fn run_again(&mut self, live: &mut Live, trace: Trace) -> (Trace, Option<Outcome>) {
        let gaps = std::mem::take(&mut self.endings.gaps);
        let run = self.run_through(live, trace);
        self.endings.gaps = gaps;
        self.endings.was_cut_short |= run.1.is_none();
        run
    }

    /// Writes the tests and reports the bugs of a state that has ended. Those of one that was concretized come from
    /// a concrete run on its input, so they are real.
    pub(crate) fn write_results(
        &mut self,
        state: &mut State,
        launch: u32,
        outcome: Outcome,
        always: bool,
    ) -> Result<(), Error> {
        if self.options.script.is_some() {
            return self.write_script_results(state, launch, outcome);
        }
        let is_bug = matches!(outcome, Outcome::Bug(_) | Outcome::Leaks(_));
        let is_exit = matches!(outcome, Outcome::Exit(_) | Outcome::Signal(_));
        if !(is_bug && state.path.was_concretized || is_exit && state.path.is_inexact) {
            return self.endings.write_tests(&mut self.engine, state, launch, outcome, always);
        }
        if is_exit && !always && self.endings.has_tests && self.engine.tally.untested(&state.path).next().is_none() {
            return Ok(());
        }
        self.engine.oracle(&mut state.path).settle(&[]);
        let real = self.run_concretely(launch, state.path.model.clone(), always)?;
        if real.is_some_and(|ends_at| ends_at != state.process.pc()) {
            self.divergences += 1;
            let model = self.random_model(launch, state.path.input_bytes());
            self.run_concretely(launch, model, false)?;
        }
        Ok(())
    }

    /// Returns where the run ended.
    fn run_concretely(&mut self, launch: u32, model: Model, always: bool) -> Result<Option<anabranch_ir::Pc>, Error> {
        let mut live = self.starts[launch as usize].copy();
        live.state.path.model = model;
        live.state.path.follow_model();
        let (_, Some(outcome)) = self.run_again(&mut live, Trace::default()) else { return Ok(None) };
        self.endings.write_tests(&mut self.engine, &mut live.state, launch, outcome, always)?;
        Ok(Some(live.state.process.pc()))
    }

    /// Random values for so many bytes, but for those that the start has fixed.
    pub(crate) fn random_model(&mut self, launch: u32, bytes: u32) -> Model {
        let path = &self.starts[launch as usize].state.path;
        let mut model = path.model.clone();
        (0..bytes).for_each(|input| model.set(input, path.condition.allowed(input).only().unwrap_or(self.rng.u8(..))));
        model
    }

    /// Gives each seed its test, before anything is explored.
    pub(crate) fn run_seeds(&mut self) -> Result<(), Error> {
        for launch in (0..self.starts.len()).take_while(|&launch| launch < self.options.corpus.seeds.len()) {
            let mut live = self.starts[launch].copy();
            if self.deadline.is_due() {
                break;
            }
            live.state.path.follow_model();
            if let (_, Some(outcome)) = self.run_again(&mut live, Trace::default()) {
                self.write_results(&mut live.state, launch as u32, outcome, false)?;
            }
        }
        Ok(())
    }
}
