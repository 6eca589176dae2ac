//! Tests that need not wait for a merged state to end. A state that is about to merge, and has taken an edge that no
//! test has, is copied, and the copy runs to its end along one input. The state itself still answers for all its inputs.

use crate::context::WorkerContext;
use crate::execution::{ExecutionState, Runner, SLICE};
use crate::testgen::reached;
use anabranch_ir::EdgeId;
use anabranch_machine::ExecutionMode;
use anabranch_machine::brancher::Lazy;
use anabranch_runtime::{Error, Reasons};
use rustc_hash::FxHashSet;

/// The work that one copy may take.
const MOST_WORK: u64 = 1_000_000; // Time at 1/4: 1.00 (worst 1.3); at 4x: 0.95 (worst 1.1); 10 runs.
/// The work that all may take, beyond one part in so many of the rest.
const FREE_WORK: u64 = 500_000; // Time at other values: not measured.
const SHARE: u64 = 8; // Time at other values: not measured.

#[derive(Default)]
pub struct EagerTests {
    /// The edges that a copy was made for.
    tried: FxHashSet<EdgeId>,
    work: u64,
}

impl EagerTests {
    pub fn write(&mut self, context: &mut WorkerContext, original: &mut ExecutionState) -> Result<(), Error> {
        let state = &mut original.state;
        loop {
            let (work, coverage) = (context.runner.work(), &context.runner.engine.hooks.coverage);
            if state.path.is_pending() || self.work > FREE_WORK + (work - self.work) / SHARE {
                return Ok(());
            }
            let new = coverage.untested(&state.path.coverage).find(|(edge, _)| self.tried.insert(*edge));
            let Some((_, guard)) = new.cloned() else { return Ok(()) };
            let mut copy = ExecutionState::unwatched(state.fork(state.path.clone()), original.initial);
            copy.state.path.set_multiplicity(1.0);
            let run = |runner: &mut Runner| {
                guard.is_none_or(|it| runner.engine.solver_for(&mut copy.state.path).try_assume(&it)).then_some(())?;
                self.tried.extend(reached(&runner.engine.hooks.coverage, &copy.state.path));
                let end = runner.work() + MOST_WORK;
                runner.run_path(&mut copy, SLICE, &mut Reasons::default(), |runner, _, _| runner.work() < end)
            };
            let (outcome, _) = context.runner.in_mode(ExecutionMode::new(&Lazy), run);
            // The run that was to stop at its first bug reports no other.
            if let Some(outcome) =
                outcome.filter(|_| !(context.runtime.stops_on_bug() && context.runner.deadline.is_due()))
            {
                context.tests.write_early((&mut context.runner, &mut context.initial), &mut copy, outcome)?;
            }
            self.work += context.runner.work() - work;
        }
    }
}
