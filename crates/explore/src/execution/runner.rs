//! One worker's engine, with the count of its work.

use super::{ExecutionState, Locator, locator};
use crate::options::Target;
use anabranch_linux::{Event, State};
use anabranch_machine::{Counters, Engine, ExecutionMode, Image, Incompleteness, Outcome, Settings};
use anabranch_native::Libraries;
use anabranch_results::{BugKind, Reason};
use anabranch_runtime::{Deadline, Error, Reasons};
use anabranch_solver::{Config, Solver};

/// The instructions of a time slice.
pub const SLICE: u32 = 100_000; // Time at 1/4: 1.03 (worst 1.7); at 4x: 1.01 (worst 1.4); 15 runs.
/// What a time slice and a merge cost beside their instructions and their queries.
const WORK_PER_SLICE: u64 = 250; // Time at 1/4: 1.01 (worst 1.3); at 4x: 1.11 (worst 1.7); 15 runs.
const WORK_PER_MERGE: u64 = 2_000; // Time at 1/4: 0.92 (worst 1.1); at 4x: 1.22 (worst 3.6); 15 runs.

/// What a step on the general path costs beside its expressions.
const WORK_PER_GENERAL_STEP: u64 = 15;
/// So many instructions of compiled code take as long as one of the interpreter's.
const COMPILED_PER_WORK: u64 = 8;
/// The defaults of `--max-conflicts`, `--max-instructions` and `--max-expression-depth`. An expression of that depth
/// takes tens of megabytes, and no solver would get through it.
const MAX_CONFLICTS: u64 = 1_000_000;
const MAX_INSTRUCTIONS: u64 = 10_000_000_000;
const MAX_DEPTH: u32 = 100_000;
/// A loop over a large stdin or file adds a few operations to a value for each byte, so the default grows with those.
const DEPTH_PER_BYTE: u32 = 4;

pub struct Runner<'a> {
    pub engine: Engine<'a>,
    pub locator: Box<dyn Locator>,
    pub deadline: Deadline,
    /// The instructions that one path may execute.
    pub instruction_limit: u64,
    pub slices: u64,
    pub merges: u64,
    /// What executors have counted for themselves.
    pub other_work: u64,
}

impl<'a> Runner<'a> {
    pub fn new(target: Target, images: &'a [Image<'a>], deadline: Deadline) -> Result<Self, Error> {
        let options = target.options;
        let solver = Solver::new(Config {
            conflict_limit: Some(options.max_conflicts.unwrap_or(MAX_CONFLICTS)),
            deadline: deadline.time,
            interrupt: Some(deadline.halt.clone()),
            dump_queries: options.dump_queries.clone().map(Into::into),
            external: options.external_solver.clone(),
        });
        let is_interpreter = options.script.is_some();
        let checks =
            |kind| !is_interpreter && target.program.executable().is_none() && !options.disabled.contains(&kind);
        let settings = Settings {
            disabled: options.disabled.clone(),
            suppressions: if is_interpreter { Vec::new() } else { options.suppressions.clone() },
            checks_leaks: checks(BugKind::Leak),
            tracks_uninit: checks(BugKind::Uninitialized),
            unbuffered: true,
            concretization: options.concretization,
            max_depth: options
                .max_depth
                .unwrap_or(MAX_DEPTH + DEPTH_PER_BYTE * (options.stdin + options.files.0 * options.files.1) as u32),
            is_interpreter,
            compilation: options.compilation,
            growth: options.growth,
            entry: Some(options.entry),
            world: options.world,
            lettered: options
                .script
                .iter()
                .filter(|_| target.resources.seeds.is_empty())
                .flat_map(|it| it.texts.clone())
                .collect(),
        };
        let mut engine = Engine::new(images, settings, solver);
        if let Some((helper, paths)) = target.resources.native.clone() {
            let libraries = Libraries::load(helper, paths).map_err(|why| Error::Input(format!("--native: {why}")))?;
            engine.foreign = Some(Box::new(libraries));
        }
        let instruction_limit = options.max_instructions.unwrap_or(MAX_INSTRUCTIONS);
        Ok(Self { engine, locator: locator(options), deadline, instruction_limit, slices: 0, merges: 0, other_work: 0 })
    }

    /// The one measure of work, in units of about ten nanoseconds: instructions, expressions built, and the solver's
    /// gates and conflicts. Unlike the time, it is the same on every run.
    pub fn work(&self) -> u64 {
        let Counters { instructions, compiled_instructions: compiled, compiling_work, .. } = self.engine.counters;
        instructions - compiled + compiled / COMPILED_PER_WORK + compiling_work + self.other_work + self.symbolic_work()
    }

    /// The part of the work that is not for concrete instructions.
    pub fn symbolic_work(&self) -> u64 {
        let solving = anabranch_expr::work() + self.engine.solver.statistics().work;
        solving
            + WORK_PER_GENERAL_STEP * self.engine.counters.general_steps
            + WORK_PER_SLICE * self.slices
            + WORK_PER_MERGE * self.merges
    }

    pub fn instructions(&self) -> u64 {
        self.engine.counters.instructions
    }

    /// Runs a state in the engine's mode until its next event, unless its path has executed all that it may.
    pub fn run_slice(&mut self, state: &mut ExecutionState, instructions: u32) -> Event {
        let Some(left @ 1..) = self.instruction_limit.checked_sub(state.instructions) else {
            let detail = format!("a path executes more than {} instructions", self.instruction_limit);
            return Event::Ended(Box::new(Outcome::Abandoned(Incompleteness::new(Reason::MaxInstructions, detail))));
        };
        state.hangs.run(&mut state.state, &mut self.engine, left.min(instructions.into()) as u32)
    }

    /// Does something in another mode, and returns that mode as it is afterwards.
    pub fn in_mode<T>(&mut self, mode: ExecutionMode, work: impl FnOnce(&mut Self) -> T) -> (T, ExecutionMode) {
        let outer = (std::mem::replace(&mut self.engine.mode, mode), std::mem::take(&mut self.engine.reasons));
        let result = work(self);
        self.engine.reasons = outer.1;
        (result, std::mem::replace(&mut self.engine.mode, outer.0))
    }

    /// Runs a state along the path of its model, in slices of so many instructions, and drops the other side of any
    /// fork. This is the one way to run an input. `goes_on` is asked after each slice. Returns how the path has ended,
    /// if it has.
    pub fn run_path(
        &mut self,
        state: &mut ExecutionState,
        instructions: u32,
        reasons: &mut Reasons,
        mut goes_on: impl FnMut(&mut Self, &mut State, &Event) -> bool,
    ) -> Option<Outcome> {
        loop {
            let before = self.instructions();
            let event = self.run_slice(state, instructions);
            state.instructions += self.instructions() - before;
            self.slices += 1;
            self.take_reasons(Some(&state.state), reasons);
            match (goes_on(self, &mut state.state, &event), event) {
                (_, Event::Ended(outcome)) => return Some(*outcome),
                (false, _) => return None,
                (true, _) => {}
            }
        }
    }

    /// The same in the default mode, for an input that an executor answers for by itself. So nothing counts as left out.
    pub fn run_aside(&mut self, state: &mut ExecutionState, mut goes_on: impl FnMut(&Self) -> bool) -> Option<Outcome> {
        let run = |runner: &mut Self| runner.run_path(state, SLICE, &mut Reasons::default(), |it, _, _| goes_on(it));
        self.in_mode(ExecutionMode::default(), run).0
    }

    /// Moves a state on by whole slices, for as long as it stays independent of its input and `keeps` accepts the
    /// state after the slice.
    pub fn skip_start_up(
        &mut self,
        state: &mut ExecutionState,
        instructions: u32,
        mut keeps: impl FnMut(&mut Self, &ExecutionState, &Event) -> bool,
    ) {
        while !self.deadline.is_due() {
            let (mut next, before) = (state.copy(), self.instructions());
            let event = next.state.run(&mut self.engine, instructions);
            next.instructions += self.instructions() - before;
            let is_independent = next.state.path.condition.len() == state.state.path.condition.len();
            if matches!(event, Event::Paused) && !is_independent || !keeps(self, &next, &event) {
                break;
            }
            *state = next;
        }
        self.engine.reasons.clear();
    }

    /// Records that a state leaves inputs out.
    pub fn leave_out(&self, state: Option<&State>, why: Incompleteness, reasons: &mut Reasons) {
        let place = self.locator.whereabouts(&self.engine, state, why.site).map(|place| format!(", at {place}"));
        reasons.add(why.reason, Some(why.detail + &place.unwrap_or_default()), 1);
    }

    /// Takes the reasons for incompleteness that the machine has met.
    pub fn take_reasons(&mut self, state: Option<&State>, reasons: &mut Reasons) {
        if !self.engine.reasons.is_empty() {
            std::mem::take(&mut self.engine.reasons).into_iter().for_each(|why| self.leave_out(state, why, reasons));
        }
    }
}
