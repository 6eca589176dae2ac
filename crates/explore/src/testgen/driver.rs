//! What a generated harness means for the end of a path, and for its test.

use super::environment;
use super::subject::Tools;
use anabranch_expr::Model;
use anabranch_ir::Program;
use anabranch_linux::State;
use anabranch_machine::{ExecutionMode, Incompleteness, Outcome, Site};
use anabranch_results::Reason;
use anabranch_runtime::{Candidate, Reasons};

/// The inputs between which a harness prepares an object, and the function whose blocks stand for what it cannot make.
const PREPARING: &str = "\x1f<\x1f";
const PREPARED: &str = "\x1f>\x1f";
const UNKNOWN: &str = "__anabranch_unknown";
/// The instructions that a run may take for its report, beyond those of its path.
const MOST_TO_REPORT: u64 = 200_000_000;

/// A call that fails while it prepares an argument makes no object, and so says nothing about the function under test.
pub fn interpret(program: &Program, state: &State, outcome: Outcome) -> Outcome {
    let Outcome::Bug(bug) = &outcome else { return outcome };
    let count = |mark: &str| state.path.inputs.oldest_first().filter(|input| input.name == mark).count();
    let is_unknown = |site| match site {
        Site::Code(pc) => {
            program.function_at(pc).is_some_and(|it| program.texts[program.functions[it].name] == UNKNOWN)
        }
        _ => false,
    };
    if bug.notes.iter().any(|note| is_unknown(note.site)) {
        let detail = "the function reads through a member whose target cannot be made from its type";
        Outcome::Abandoned(Incompleteness::new(Reason::Unsupported, detail))
    } else if count(PREPARING) > count(PREPARED) {
        Outcome::Discarded
    } else {
        outcome
    }
}

/// Runs the input of a call that has returned once more, for the harness's report. No other run makes that report,
/// since a walk through symbolic results would fork.
pub fn observe(tools: &mut Tools, initial: u32, model: Model, candidate: &mut Candidate) {
    let Some(test) = candidate.test.as_mut().filter(|_| candidate.result.is_some()) else { return };
    let (mut state, mut end) = (tools.initial.with_input(initial, model), u64::MAX);
    tools.runner.in_mode(ExecutionMode { observes: true, ..ExecutionMode::default() }, |runner| {
        runner.run_path(&mut state, crate::execution::SLICE, &mut Reasons::default(), |runner, state, _| {
            if state.path.result.is_some() {
                end = end.min(runner.instructions() + MOST_TO_REPORT);
            }
            runner.instructions() < end
        })
    });
    let path = &state.state.path;
    candidate.result = Some(path.result.as_ref().map(|bytes| bytes.eval(&path.model)).unwrap_or_default());
    test.depends_on = environment::dependences(path.fixed);
}
