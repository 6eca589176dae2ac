//! The seam between compiled programs and scripts. The executors are the same for both.

use super::writer::{Request, TestWriter};
use crate::execution::{ExecutionState, Runner};
use crate::initial::InitialStates;
use anabranch_expr::Model;
use anabranch_linux::State;
use anabranch_machine::Outcome;
use anabranch_runtime::{Error, Reasons, Statistics};

/// What is under test: the program that the engine runs, or a script that this program interprets.
pub trait Subject {
    /// Comes before anything is explored, on the worker that starts the program.
    fn prepare(&self, _tools: &mut Tools, _reasons: &mut Reasons) -> Result<(), Error> {
        Ok(())
    }

    /// What an outcome of the machine means for the subject.
    fn interpret(&self, _runner: &Runner, _state: &State, outcome: Outcome) -> Outcome {
        outcome
    }

    /// Writes the tests of a state that has ended. The state is used up.
    fn write_tests(
        &mut self,
        tools: &mut Tools,
        state: &mut State,
        outcome: Outcome,
        request: Request,
    ) -> Result<Written, Error>;

    /// For a state that has run long without a fork. If it is shown to hang, this writes its test, and returns a phrase
    /// for the inputs that are given up with it.
    fn confirm_hang(&mut self, _tools: &mut Tools, _state: &mut ExecutionState) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// The conflicts that a query may take at first, when so many states wait. `None` means no bound.
    fn first_query_budget(&self, states: usize) -> Option<u64>;

    fn report(&self, statistics: &mut Statistics);
}

/// What a subject works with.
pub struct Tools<'t, 'a> {
    pub runner: &'t mut Runner<'a>,
    pub initial: &'t mut InitialStates,
    pub writer: &'t mut TestWriter<'a>,
    pub rng: &'t mut fastrand::Rng,
}

/// What has come of writing the tests of one state.
#[derive(Clone, Copy, Default)]
pub struct Written {
    /// Whether the end of the run has kept it from getting all its tests.
    pub is_cut_short: bool,
    pub has_bug: bool,
}

impl Written {
    pub const CUT_SHORT: Self = Self { is_cut_short: true, has_bug: false };
}

impl Tools<'_, '_> {
    /// Runs one input from the start. Returns `None` if the run's deadline comes first.
    pub fn run_input(&mut self, initial: u32, model: Model) -> Option<(State, Outcome)> {
        let mut state = self.initial.with_input(initial, model);
        let outcome = self.runner.run_aside(&mut state, |runner| !runner.deadline.is_due())?;
        Some((state.state, outcome))
    }
}
