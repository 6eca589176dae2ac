//! The states from which single inputs are run: each initial state, moved on to where it first asks for input.

use crate::context::WorkerContext;
use crate::execution::{ExecutionState, Runner};
use anabranch_expr::Model;
use anabranch_linux::Event;
use anabranch_machine::{Bytes, ExecutionMode, Halt};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The instructions of one step of a program's start-up.
const START_UP_SLICE: u32 = 1_000_000;

/// One value for each symbolic byte of an initial state.
#[derive(Clone)]
pub struct Input {
    pub initial: u32,
    /// The length of stdin, where that is not fixed.
    pub stdin: Option<u32>,
    pub model: Model,
}

struct Snapshot {
    state: ExecutionState,
    is_ready: bool,
    /// Whether its stdin is still to be supplied.
    lacks_stdin: bool,
    /// Whether it has symbolic arguments or files, and has not executed anything.
    is_at_start: bool,
    /// The bytes that the user wants kept.
    kept: Vec<(u32, u8)>,
}

#[derive(Default)]
pub struct Snapshots(FxHashMap<u32, Snapshot>);

impl Snapshot {
    fn new(context: &mut WorkerContext, initial: u32) -> Self {
        let mut state = ExecutionState::unwatched(context.initial.copy(initial).state, initial);
        let (layout, condition) = (&context.initial.layouts[initial as usize], &state.state.path.condition);
        let fixed = condition.iter().filter_map(|it| it.single_input());
        let kept = fixed.filter_map(|input| Some((input, condition.allowed(input).only()?))).collect();
        // A program can read these at any time without asking.
        let has_input =
            !layout.symbolic_arguments.is_empty() || !layout.variables.is_empty() || !layout.files.is_empty();
        let (lacks_stdin, is_script) = (state.state.withhold_stdin(), context.target.options.script.is_some());
        Self { state, is_ready: has_input || !lacks_stdin, lacks_stdin, is_at_start: has_input && !is_script, kept }
    }

    fn advance(&mut self, runner: &mut Runner) {
        let (mut next, mode) = (self.state.copy(), ExecutionMode { stops_at_input: true, ..Default::default() });
        let (event, mode) = runner.in_mode(mode, |it| next.state.run(&mut it.engine, START_UP_SLICE));
        self.is_ready = !matches!(event, Event::Paused) || mode.halt == Some(Halt::Input);
        if matches!(event, Event::Paused | Event::NeedsInput) {
            self.state = next;
        }
    }
}

impl Snapshots {
    /// Runs some of the start-up, unless that is over. Returns whether it is.
    pub fn prepare(&mut self, context: &mut WorkerContext, initial: u32) -> bool {
        let snapshot = self.0.entry(initial).or_insert_with(|| Snapshot::new(context, initial));
        if !snapshot.is_ready {
            snapshot.advance(&mut context.runner);
        }
        snapshot.is_ready
    }

    fn start(
        &mut self,
        context: &mut WorkerContext,
        input: &Input,
        bytes: fn(&Model, Range<u32>) -> Bytes,
    ) -> (ExecutionState, bool) {
        let snapshot = self.0.entry(input.initial).or_insert_with(|| Snapshot::new(context, input.initial));
        let (mut copy, stdin) = (snapshot.state.copy(), &context.initial.layouts[input.initial as usize].stdin);
        let (path, stdin) =
            (&mut copy.state.path, input.stdin.map_or(stdin.clone(), |it| stdin.start..stdin.start + it));
        path.model = input.model.clone();
        snapshot.kept.iter().for_each(|&(input, value)| path.model.set(input, value));
        if input.stdin.is_some() {
            path.set_input_bytes(stdin.end);
        }
        if snapshot.lacks_stdin {
            let bytes = bytes(&path.model, stdin);
            copy.state.supply_stdin(bytes);
        }
        (copy, snapshot.is_at_start)
    }

    /// A state in which the input's bytes are symbolic, with the input as its model.
    pub fn start_symbolic(&mut self, context: &mut WorkerContext, input: &Input) -> ExecutionState {
        self.start(context, input, |_, numbers| Bytes::inputs(numbers)).0
    }

    /// A state that has only this input, and as few symbolic bytes as can be.
    pub fn start_concrete(&mut self, context: &mut WorkerContext, input: &Input) -> ExecutionState {
        let (mut state, is_at_start) = self.start(context, input, |model, numbers| model.bytes(numbers).into());
        state.state.path.follow_model();
        if is_at_start {
            let (image, layout) = (context.runner.engine.image, &context.initial.layouts[input.initial as usize]);
            state.state.concretize_start(image, layout, &context.target.options.environment);
        }
        state
    }
}
