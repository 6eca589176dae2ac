//! Runs one input from the start, and records its decisions.

use super::directed::trace_pinned;
use super::runs::{Recording, Run};
use crate::context::WorkerContext;
use crate::execution::{ExecutionState, Runner, SLICE};
use anabranch_linux::Event;
use anabranch_machine::{Decision, ExecutionMode, Outcome, Trace};
use anabranch_runtime::Reasons;
use rustc_hash::FxHashMap;

/// The most instructions that all runs of an initial state share. A loop without end is for a whole run to find.
const LONGEST_START_UP: u64 = 200_000_000;

#[derive(Default)]
pub struct Recorder {
    /// Each initial state that was used, after as much of its beginning as depends on no input.
    warm_states: FxHashMap<u32, ExecutionState>,
}

pub struct Recorded {
    pub state: ExecutionState,
    pub recording: Recording,
    pub outcome: Outcome,
}

impl Recorder {
    fn start(&mut self, context: &mut WorkerContext, initial: u32) -> ExecutionState {
        let warm_up = || {
            let (mut state, most) =
                (context.initial.copy(initial), LONGEST_START_UP.min(context.runner.instruction_limit / 2));
            let keeps = |runner: &mut Runner, next: &ExecutionState, event: &Event| {
                matches!(event, Event::Paused) && runner.engine.reasons.is_empty() && next.instructions <= most
            };
            context
                .runner
                .in_mode(ExecutionMode::tracing(Trace::default()), |it| it.skip_start_up(&mut state, SLICE, keeps));
            state
        };
        self.warm_states.entry(initial).or_insert_with(warm_up).copy()
    }

    /// All the decisions of a run that is too expensive to follow exactly, with its addresses and deep terms pinned.
    pub fn record_pinned(&mut self, context: &mut WorkerContext, run: &Run) -> Vec<Decision> {
        let mut state = self.start(context, run.initial);
        state.state.path.model = run.model.clone();
        trace_pinned(&mut context.runner, &mut state, u64::MAX)
    }

    /// When a run's expressions have taken more than `most_work`, the rest of it executes concretely, and the run gets
    /// a horizon. The decisions before that can still be negated. Returns `None` if the deadline comes first.
    pub fn record(
        &mut self,
        context: &mut WorkerContext,
        run: &mut Run,
        most_work: u64,
        reasons: &mut Reasons,
    ) -> Option<Recorded> {
        let mut state = self.start(context, run.initial);
        state.state.path.model = run.model.clone();

        let (start, mut horizon) = (context.runner.symbolic_work(), None);
        let (outcome, mode) =
            context.runner.in_mode(ExecutionMode::tracing(Trace::new(run.excluded.clone())), |runner| {
                runner.run_path(&mut state, SLICE, reasons, |runner, _, event| {
                    if matches!(event, Event::Ended(_)) || runner.deadline.is_due() {
                        return false;
                    }
                    let decisions = runner.engine.mode.trace.as_ref().map_or(0, |trace| trace.decisions.len());
                    let is_too_long = runner.symbolic_work() - start > most_work && decisions > run.first_open;
                    horizon = run.horizon.map_or(is_too_long, |known| decisions >= known).then_some(decisions);
                    horizon.is_none()
                })
            });
        run.horizon = run.horizon.or(horizon);
        let mut decisions = mode.trace.unwrap_or_default().decisions;
        decisions.truncate(run.horizon.unwrap_or(usize::MAX));
        let recording = Recording::new(decisions, state.state.path.condition.clone());
        if horizon.is_none() {
            return Some(Recorded { state, recording, outcome: outcome? });
        }
        // Going on from the horizon would evaluate the large expressions at each use.
        let mut concrete = self.start(context, run.initial);
        concrete.state.path.model = state.state.path.model;
        concrete.state.path.follow_model();
        let run = |it: &mut Runner| it.run_path(&mut concrete, SLICE, reasons, |it, _, _| !it.deadline.is_due());
        let outcome = context.runner.in_mode(ExecutionMode::default(), run).0?;
        Some(Recorded { state: concrete, recording, outcome })
    }
}
