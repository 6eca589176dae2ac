//! Test generation: what becomes of a state that has ended. It counts as a path and gets tests, or it becomes a reason
//! why the run is incomplete.

mod compiled;
mod driver;
mod earlier;
pub mod environment;
mod script;
mod subject;
mod warm_up;
mod world;
mod writer;

pub use subject::Written;
pub use warm_up::warm_up;
pub use writer::{Request, reached};

use crate::execution::{ExecutionState, Runner};
use crate::initial::InitialStates;
use crate::options::{Fuzzing, Options};
use anabranch_linux::State;
use anabranch_machine::{Incompleteness, Outcome, Path};
use anabranch_results::{BugKind, Contributor, Reason};
use anabranch_runtime::{Candidate, Error, Reasons, Runtime, Statistics};
use earlier::EarlierTests;
use subject::{Subject, Tools};
use writer::TestWriter;

const NEAR_OVERFLOW: &str = "the stack is so deep that the compiler decides whether it overflows";

pub struct TestGenerator<'a> {
    options: &'a Options,
    subject: Box<dyn Subject + 'a>,
    writer: TestWriter<'a>,
    earlier: EarlierTests,
    pub rng: fastrand::Rng,
    /// The states that have run to an end, and an upper estimate of the paths that they stand for.
    pub paths: u64,
    paths_estimate: f64,
    /// Whether a path has ended that no assumption rules out.
    has_real_path: bool,
}

/// The other parts of a worker that test generation needs, since it may run an input again.
pub type Machinery<'m, 'a> = (&'m mut Runner<'a>, &'m mut InitialStates);

fn is_path(outcome: &Outcome) -> bool {
    matches!(
        outcome,
        Outcome::Exit(_)
            | Outcome::Signal(_)
            | Outcome::Idle
            | Outcome::Bug(_)
            | Outcome::Leaks(_)
            | Outcome::SilentExit
    )
}

/// Records the inputs that a state leaves out by ending as it does.
fn note_reasons(runner: &Runner, state: &State, outcome: &Outcome, reasons: &mut Reasons) {
    let bug = if let Outcome::Bug(bug) = outcome { Some(bug) } else { None };
    let has_overflowed = bug.is_some_and(|bug| bug.kind == BugKind::StackOverflow);
    if state.path.may_overflow_stack && !has_overflowed && !matches!(outcome, Outcome::Discarded) {
        reasons.add(Reason::Unsupported, Some(NEAR_OVERFLOW.to_owned()), 1);
    }
    if state.path.doomed && bug.is_none() && !matches!(outcome, Outcome::Discarded) {
        let detail = "the program went on after it had begun to report a bug";
        runner.leave_out(Some(state), Incompleteness::new(Reason::Concretization, detail), reasons);
    }
    let (settings, process) = (&runner.engine.settings, &state.process);
    let is_suppressed = |bug| settings.suppression_of(bug, runner.engine.image_of(process), process).is_some();
    match outcome {
        Outcome::Abandoned(why) => runner.leave_out(Some(state), why.clone(), reasons),
        Outcome::Bug(bug) if !bug.kind.is_fatal() && (settings.disabled.contains(&bug.kind) || is_suppressed(bug)) => {
            let detail = format!("a path met an unchecked {}", bug.kind);
            runner.leave_out(Some(state), Incompleteness::new(Reason::UncheckedBug, detail), reasons);
        }
        _ => {}
    }
}

impl<'a> TestGenerator<'a> {
    pub fn new(options: &'a Options, runtime: &'a dyn Runtime, seed: u64) -> Self {
        let subject: Box<dyn Subject> = match &options.script {
            Some(script) => Box::new(script::InterpretedScript::new(options, &script.folder)),
            None => Box::new(compiled::CompiledProgram::default()),
        };
        let (writer, earlier) =
            (TestWriter::new(runtime, options.fuzzing != Fuzzing::Off), EarlierTests::new(runtime.earlier_tests()));
        let rng = fastrand::Rng::with_seed(seed);
        Self { options, subject, writer, earlier, rng, paths: 0, paths_estimate: 0.0, has_real_path: false }
    }

    fn tools<'t>(&'t mut self, (runner, initial): Machinery<'t, 'a>) -> (&'t mut (dyn Subject + 'a), Tools<'t, 'a>) {
        (&mut *self.subject, Tools { runner, initial, writer: &mut self.writer, rng: &mut self.rng })
    }

    /// Gets the initial states ready, and gives each seed its test.
    pub fn prepare(&mut self, machinery: Machinery<'_, 'a>, reasons: &mut Reasons) -> Result<(), Error> {
        let (subject, mut tools) = self.tools(machinery);
        subject.prepare(&mut tools, reasons)?;
        tools.writer.contributor = Contributor::Seeds;
        for number in 0..tools.initial.states.iter().take_while(|state| state.is_seeded).count() {
            if tools.runner.deadline.is_due() {
                break;
            }
            let model = tools.initial.states[number].state.path.model.clone();
            if let Some((mut state, outcome)) = tools.run_input(number as u32, model) {
                subject.write_tests(&mut tools, &mut state, outcome, Request::new(number as u32))?;
            }
        }
        tools.writer.contributor = Contributor::Symbolic;
        Ok(())
    }

    /// Counts a state that has ended, and writes its tests. If the end of the run cuts that short, it does not count.
    /// `is_whole` says that its path condition has all the decisions of its path.
    pub fn conclude(
        &mut self,
        (runner, initial): Machinery<'_, 'a>,
        state: &mut ExecutionState,
        (outcome, is_whole): (Outcome, bool),
        reasons: &mut Reasons,
    ) -> Result<Written, Error> {
        let outcome = driver::interpret(runner.engine.image.program, &state.state, outcome);
        let (outcome, mut request) =
            (self.subject.interpret(runner, &state.state, outcome), Request::new(state.initial));
        let path = &mut state.state.path;
        let earlier =
            is_whole.then(|| self.earlier.find(|| initial.shape(request.initial, None), &path.condition)).flatten();
        request.always = self.options.all_tests && earlier.is_none();
        if let Some(model) = earlier.filter(|_| !path.is_merged()) {
            (path.model, request.has_earlier_test) = (model, true);
            path.follow_model();
        }
        let (is_path, multiplicity) = (is_path(&outcome), path.multiplicity());
        let is_assumption =
            self.options.abort_assumes && matches!(&outcome, Outcome::Bug(it) if it.kind == BugKind::Abort);
        self.has_real_path |= is_path && !is_assumption;
        note_reasons(runner, &state.state, &outcome, reasons);
        let (subject, mut tools) = self.tools((runner, initial));
        let written = subject.write_tests(&mut tools, &mut state.state, outcome, request)?;
        if is_path && !written.is_cut_short {
            (self.paths, self.paths_estimate) = (self.paths + 1, self.paths_estimate + multiplicity);
        }
        Ok(written)
    }

    /// Writes tests for a copy of a state. It counts as no path, since the state itself goes on.
    pub fn write_early(
        &mut self,
        machinery: Machinery<'_, 'a>,
        copy: &mut ExecutionState,
        outcome: Outcome,
    ) -> Result<(), Error> {
        let (subject, mut tools) = self.tools(machinery);
        subject.write_tests(&mut tools, &mut copy.state, outcome, Request::new(copy.initial)).map(drop)
    }

    /// Writes the test of a run of one input, which is the first to cover these outcomes of conditions. It counts as no
    /// path, since the executor that proves has that input too.
    pub fn write_concrete(
        &mut self,
        machinery: Machinery<'_, 'a>,
        state: &mut State,
        outcome: Outcome,
        (request, conditions): (Request, Vec<u64>),
    ) -> Result<(), Error> {
        let (subject, mut tools) = self.tools(machinery);
        tools.writer.conditions = conditions;
        let written = subject.write_tests(&mut tools, state, outcome, request);
        tools.writer.conditions.clear();
        written.map(drop)
    }

    /// Offers an input to the fuzzers of all workers.
    pub fn share(&self, initial: &InitialStates, path: &Path, request: Request) -> Result<(), Error> {
        self.writer
            .runtime
            .offer(Candidate { is_new_to_fuzzer: true, ..self.writer.bare_candidate(initial, path, request) })
    }

    /// Says who finds the next tests.
    pub fn credit(&mut self, contributor: Contributor) {
        self.writer.contributor = contributor;
    }

    /// How many edges the corpus had when this worker last looked.
    pub fn covered_edges(&self) -> usize {
        self.writer.edges_seen
    }

    /// Follows each time slice of a state that goes on. Returns whether the state is shown to hang, and so has ended.
    pub fn check_for_hang(
        &mut self,
        machinery: Machinery<'_, 'a>,
        state: &mut ExecutionState,
        work: u64,
        reasons: &mut Reasons,
    ) -> Result<bool, Error> {
        if state.outcome.is_some()
            || !state.hangs.suspects_after(work)
            || self.options.disabled.contains(&BugKind::Hang)
        {
            return Ok(false);
        }
        let (subject, mut tools) = self.tools(machinery);
        let Some(detail) = subject.confirm_hang(&mut tools, state)? else { return Ok(false) };
        // Its other inputs may end.
        reasons.add(Reason::MaxInstructions, Some(detail), 1);
        self.paths += 1;
        Ok(true)
    }

    pub fn first_query_budget(&self, states: usize) -> Option<u64> {
        self.subject.first_query_budget(states)
    }

    pub fn synchronize(&mut self, runner: &mut Runner) {
        self.writer.synchronize(&mut runner.engine.hooks.coverage);
    }

    pub fn report(&self, statistics: &mut Statistics) {
        (statistics.figures.paths, statistics.figures.paths_estimate) = (self.paths, self.paths_estimate);
        statistics.has_real_path = self.has_real_path;
        self.subject.report(statistics);
    }
}
