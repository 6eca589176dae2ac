//! Symbolic execution as KLEE does it: each feasible side of each branch is a state of its own.

use super::frontier::Frontier;
use super::jobs;
use crate::context::WorkerContext;
use crate::execution::ExecutionState;
use anabranch_linux::Event;
use anabranch_machine::{ExecutionMode, Halt};
use anabranch_runtime::{
    Choice, Deliver, Error, Executor, ExecutorId, Label, Loads, Statistics, Step, drop_in_background,
};

pub struct UnmergedExecutor<'a> {
    frontier: Frontier<'a>,
}

impl<'a> UnmergedExecutor<'a> {
    pub fn new(context: &mut WorkerContext<'a>, id: ExecutorId) -> Self {
        Self { frontier: Frontier::new(context, id) }
    }
}

impl<'a> Executor<WorkerContext<'a>> for UnmergedExecutor<'a> {
    fn step(&mut self, context: &mut WorkerContext, instructions: u32) -> Result<Step, Error> {
        let frontier = &mut self.frontier;
        let slice = frontier.begin_slice(context, |_, searcher| searcher.select())?;
        context.runner.engine.mode = ExecutionMode::default();
        frontier.bound_queries(context, slice.id);
        let event = frontier.run(context, slice.id, instructions);
        let halt = frontier.charge(context, &slice);
        match event {
            Event::Forked(path) => {
                let other = frontier.states[slice.id].state.fork(path);
                frontier.fork(context, slice.id, other);
            }
            Event::Ended(outcome) => frontier.end(context, slice.id, outcome, &mut |_| ())?,
            Event::Paused if halt == Some(Halt::Postponed) => frontier.postpone(context, slice.id),
            Event::Paused | Event::NeedsInput => frontier.pause(context, slice.id),
        }
        frontier.end_slice(context, slice, &mut |_| ())
    }

    fn add_input(&mut self, context: &mut WorkerContext, state: ExecutionState) {
        self.frontier.add_root(context, state);
    }

    fn loads(&self) -> Loads {
        self.frontier.states.load().of(self.frontier.id)
    }

    fn export(
        &mut self,
        context: &mut WorkerContext,
        _: ExecutorId,
        choice: Choice,
        deliver: Deliver,
    ) -> Result<(), Error> {
        for units in jobs::choose(&self.frontier, choice, |_| None) {
            deliver(jobs::pack(&self.frontier, context, &units, &Vec::new()))?;
            if !matches!(choice, Choice::All(_)) {
                units.into_iter().flatten().for_each(|id| drop(self.frontier.remove(id)));
            }
        }
        Ok(())
    }

    fn import(&mut self, context: &mut WorkerContext, _: Label, bytes: &[u8]) -> Result<(), Error> {
        let (units, _) = jobs::unpack(&mut self.frontier, context, bytes)?;
        units.into_iter().flatten().for_each(|state| _ = self.frontier.adopt(context, state));
        Ok(())
    }

    fn report(&self, _: &WorkerContext, statistics: &mut Statistics) {
        statistics.reasons[self.frontier.id.index()].add_all(&self.frontier.reasons);
    }

    fn wind_up(&mut self, context: &mut WorkerContext) -> Result<(), Error> {
        self.frontier.wind_up(context)
    }

    fn discard(self: Box<Self>) {
        drop_in_background(self.frontier.states);
    }
}
