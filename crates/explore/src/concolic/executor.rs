//! One step of concolic execution makes one run, or asks one query and runs its answer. What the end of the run cuts
//! short goes back into the worklist.

use super::recorder::{Recorded, Recorder};
use super::runs::{Recording, Run, digest};
use super::trace;
use super::trace::Conditions;
use super::worklist::{Item, Worklist};
use crate::context::WorkerContext;
use crate::execution::{ExecutionState, diagnostics};
use anabranch_expr::Expr;
use anabranch_machine::{Concretization, Decision, Engine, Path, SourceSite};
use anabranch_results::Reason;
use anabranch_runtime::{Choice, Deliver, Error, Executor, ExecutorId, Label, Load, Loads, Reasons, Statistics, Step};
use anabranch_search::{Flip, Order};
use anabranch_solver::Answer;
use std::rc::Rc;

/// The conflicts that a flip may take while there are others. One that needs more waits until there are none.
const FIRST_TRY: u64 = 2_000; // Time at 1/4: 0.94 (worst 1.0); at 4x: 0.97 (worst 1.0); 2 runs.
/// The symbolic work of a run before its first horizon. It is about a tenth of a second.
const FIRST_RUN_BUDGET: u64 = 10_000_000; // Time at 1/4: 0.86 (worst 0.9); at 4x: 0.97 (worst 1.0); 2 runs.
/// The symbolic work after which a run for `--record-trace` is recorded with pinning instead.
const EXACT_TRACE: u64 = 3_000_000;
/// Flips get this many times the work of the runs that are followed beyond a horizon.
const FLIP_SHARE: u64 = 4; // Time at other values: unknown, since no measured run reads it.
/// The most values that one operand is tried with.
const MOST_VALUES: u32 = 1024;
/// Each of the first so many divergences starts a run on a random input.
const MOST_RESTARTS: u64 = 64; // Time at other values: unknown, since no measured run reads it.
/// The most items in a job.
const LARGEST_JOB: usize = 4096;

pub struct ConcolicExecutor {
    worklist: Worklist,
    recorder: Recorder,
    reasons: Reasons,
    divergences: u64,
    /// The work when a run was last followed beyond its horizon.
    last_continuation: Option<u64>,
}

/// What a new run is expected to do: to decide as its parent did, and then otherwise.
struct Prediction<'a> {
    before: &'a [Decision],
    flipped: &'a Decision,
}

impl Prediction<'_> {
    fn is_met_by(&self, decisions: &[Decision]) -> bool {
        let is_negated = |side: bool| {
            decisions.get(self.before.len()).is_some_and(|it| (it.site, it.side) == (self.flipped.site, Some(!side)))
        };
        decisions.get(..self.before.len()).is_some_and(|same| digest(same) == digest(self.before))
            && self.flipped.side.is_none_or(is_negated)
    }
}

/// Fixing inputs loses nothing here, since the new run has the exact condition again.
fn solve(engine: &mut Engine, path: &mut Path, question: &Expr, is_first_try: bool) -> Answer {
    let limit = engine.solver.conflict_limit();
    if is_first_try {
        engine.solver.set_conflict_limit(Some(limit.map_or(FIRST_TRY, |limit| limit.min(FIRST_TRY))));
    }
    let answer = match engine.solver.solve(&path.condition, &path.model, question) {
        Answer::Unknown => {
            engine.solver_for(path).solve_around(question).map_or(Answer::Unknown, |it| Answer::Sat(it.0))
        }
        answer => answer,
    };
    engine.solver.set_conflict_limit(limit);
    answer
}

impl ConcolicExecutor {
    pub fn new(context: &WorkerContext, order: Order) -> Self {
        let (recorder, reasons, divergences, last_continuation) = Default::default();
        Self { worklist: Worklist::new(order, context.seed), recorder, reasons, divergences, last_continuation }
    }

    /// Returns a reason to stop the whole run, if there is one.
    fn advance(&mut self, context: &mut WorkerContext) -> Result<Option<Reason>, Error> {
        if let Some(run) = self.worklist.fresh.pop_front() {
            if self.execute(context, run.clone(), None)? {
                return Ok(context.target.options.record_trace.as_ref().map(|_| Reason::Recorded));
            }
            self.worklist.fresh.push_front(run);
            return Ok(None);
        }
        let waited = context.runner.work() - *self.last_continuation.get_or_insert(context.runner.work());
        let is_due = |run: &Run| waited / FLIP_SHARE > run.budget.amount(FIRST_RUN_BUDGET);
        let continues = self.worklist.continuations.front().is_some_and(is_due);
        if let Some((queue, score, flip)) = (!continues).then(|| self.worklist.flips.take()).flatten() {
            match self.recall(context, flip.run) {
                None if context.runner.deadline.is_due() => self.worklist.flips.push(queue, score, flip),
                recording => self.flip(context, flip, recording, true)?,
            }
        } else if let Some(run) = self.worklist.continuations.pop_front() {
            if !self.continue_run(context, run.clone())? {
                self.worklist.continuations.push_front(run);
            }
            self.last_continuation = Some(context.runner.work());
        } else if let Some(flip) = self.worklist.hard.pop() {
            match self.recall(context, flip.run) {
                None if context.runner.deadline.is_due() => self.worklist.hard.push(flip),
                recording => self.flip(context, flip, recording, false)?,
            }
        }
        Ok(None)
    }

    /// Makes a new run, and opens its decisions. Returns false if the end of the run has cut it short.
    fn execute(
        &mut self,
        context: &mut WorkerContext,
        mut run: Run,
        prediction: Option<Prediction>,
    ) -> Result<bool, Error> {
        let options = context.target.options;
        let most_work = if options.record_trace.is_some() { EXACT_TRACE } else { run.budget.amount(FIRST_RUN_BUDGET) };
        let recorded = self.recorder.record(context, &mut run, most_work, &mut self.reasons);
        let Some(Recorded { mut state, recording, outcome }) = recorded else { return Ok(false) };
        let path = &state.state.path;
        // An assumption may have changed the input.
        let bytes = path.input_bytes();
        run.model = path.model.clone();
        if let Some(file) = &options.record_trace {
            let conditions = match run.horizon {
                None => Conditions::exact(&recording),
                Some(_) => Conditions::pinned(&self.recorder.record_pinned(context, &run)),
            };
            trace::write(file, &options.name, conditions, path, &context.initial.layouts[run.initial as usize])?;
        }
        if context.conclude(&mut state, (outcome, run.horizon.is_none()), &mut self.reasons)?.is_cut_short {
            return Ok(false);
        }
        if let Some(prediction) = prediction {
            if !prediction.is_met_by(&recording.decisions) {
                self.lose(
                    context,
                    prediction.flipped,
                    Reason::Divergence,
                    "a run did not take the path that it was solved for",
                );
                self.divergences += 1;
                if options.concretization == Concretization::Unsound && self.divergences <= MOST_RESTARTS {
                    let model = context.initial.random_model(run.initial, bytes, &mut context.tests.rng);
                    self.worklist.fresh.push_front(Run::first(run.initial, model, run.is_spare));
                }
                return Ok(true);
            }
            run.advance_bound(prediction.flipped, &recording.decisions);
        }
        self.open_decisions(context, run, recording);
        Ok(true)
    }

    /// Opens the next decisions of a run that has had its test. Returns false if the end of the run has cut it short.
    fn continue_run(&mut self, context: &mut WorkerContext, mut run: Run) -> Result<bool, Error> {
        let most_work = run.budget.amount(FIRST_RUN_BUDGET);
        let recorded = self.recorder.record(context, &mut run, most_work, &mut self.reasons);
        let Some(Recorded { mut state, recording, outcome }) = recorded else { return Ok(false) };
        let path = &state.state.path;
        // An assumption beyond the last horizon may have changed the input.
        if (0..path.input_bytes()).any(|input| path.model.byte(input) != run.model.byte(input)) {
            run.model = path.model.clone();
            if context.conclude(&mut state, (outcome, run.horizon.is_none()), &mut self.reasons)?.is_cut_short {
                return Ok(false);
            }
        }
        self.open_decisions(context, run, recording);
        Ok(true)
    }

    fn open_decisions(&mut self, context: &mut WorkerContext, mut run: Run, recording: Recording) {
        let new_edges = std::mem::take(&mut context.runner.engine.hooks.coverage.discovered).len() as u64;
        let Worklist { flips, runs, continuations, .. } = &mut self.worklist;
        continuations.extend(run.continuation());
        run.entries = flips.add_run(runs.next_id(), &recording.sites, run.first_open, new_edges);
        runs.add(run, recording);
    }

    /// The decisions of a run. They are found again by running it, if they are no longer in memory.
    fn recall(&mut self, context: &mut WorkerContext, id: u32) -> Option<Rc<Recording>> {
        let runs = &mut self.worklist.runs;
        runs.recording(id).or_else(|| {
            // A run that had no horizon gets none now.
            let recorded = self.recorder.record(context, &mut runs[id].clone(), u64::MAX, &mut Reasons::default())?;
            (digest(&recorded.recording.decisions) == runs[id].digest).then(|| runs.remember(id, recorded.recording))
        })
    }

    /// Negates one decision of a run.
    fn flip(
        &mut self,
        context: &mut WorkerContext,
        flip: Flip,
        recording: Option<Rc<Recording>>,
        is_first_try: bool,
    ) -> Result<(), Error> {
        let Some(recording) = recording.filter(|it| (flip.index as usize) < it.decisions.len()) else {
            self.reasons.add(Reason::Divergence, Some("a run did not repeat itself".into()), 1);
            self.worklist.runs.release(flip.run);
            return Ok(());
        };
        let (run, index) = (self.worklist.runs[flip.run].clone(), flip.index as usize);
        if is_first_try && self.worklist.flips.go_on(flip, &recording.sites, run.first_open) {
            self.worklist.runs[flip.run].entries += 1;
        }
        let (before, flipped, mut path) = (&recording.decisions[..index], &recording.decisions[index], Path::default());
        (path.condition, path.model) = (recording.condition.prefix(flipped.constraints), run.model.clone());
        let question = run.excluded.newest_first().fold(flipped.taken.not(), |all, next: &Expr| all.and(next));
        let engine = &mut context.runner.engine;
        let (seconds, answer) = (engine.solver.statistics().seconds, solve(engine, &mut path, &question, is_first_try));
        let cost = engine.counters.costs.entry(SourceSite::Code(flipped.site.1)).or_default();
        cost.solver_seconds += engine.solver.statistics().seconds - seconds;
        cost.forks += u64::from(matches!(answer, Answer::Sat(_)));
        let is_done = match answer {
            Answer::Sat(_) if run.values_tried(index) >= MOST_VALUES => {
                let what = format!("a value has more than {MOST_VALUES} possibilities");
                self.lose(context, flipped, Reason::Concretization, &what);
                true
            }
            Answer::Sat(model) => {
                self.execute(context, run.child(model, index, flipped), Some(Prediction { before, flipped }))?
            }
            Answer::Unsat => true,
            Answer::Unknown if is_first_try || context.runner.deadline.is_due() => false,
            Answer::Unknown => {
                self.lose(context, flipped, Reason::SolverTimeout, "the solver gave up on one side of a branch");
                true
            }
            Answer::Failure(what) => return Err(Error::Input(what)),
            Answer::Fault(what) => return Err(Error::Fault(what)),
        };
        if is_done {
            self.worklist.runs.release(flip.run)
        } else {
            self.worklist.hard.push(flip)
        }
        Ok(())
    }

    /// Gives up the other side of a decision.
    fn lose(&mut self, context: &WorkerContext, decision: &Decision, reason: Reason, what: &str) {
        let place = diagnostics::line_at(context.target.program, decision.site.1).map(|place| format!(", at {place}"));
        self.reasons.add(reason, Some(format!("{what}{}", place.unwrap_or_default())), 1);
    }
}

impl Executor<WorkerContext<'_>> for ConcolicExecutor {
    fn step(&mut self, context: &mut WorkerContext, _: u32) -> Result<Step, Error> {
        let (work, paths) = (context.runner.work(), context.tests.paths);
        let stop = self.advance(context)?;
        Ok(Step { work: context.runner.work() - work, paths: context.tests.paths - paths, stop, ..Step::default() })
    }

    fn add_input(&mut self, _: &mut WorkerContext, input: ExecutionState) {
        self.worklist.add(Item::Fresh(Run::first(input.initial, input.state.path.model, input.is_spare)));
    }

    fn loads(&self) -> Loads {
        self.worklist.load().of(ExecutorId::PRIMARY)
    }

    fn export(
        &mut self,
        context: &mut WorkerContext,
        executor: ExecutorId,
        choice: Choice,
        deliver: Deliver,
    ) -> Result<(), Error> {
        let (items, pieces) = (self.worklist.take(choice), if let Choice::All(pieces) = choice { pieces } else { 1 });
        for items in items.chunks(items.len().div_ceil(pieces).clamp(1, LARGEST_JOB)).map(<[_]>::to_vec) {
            let load = Load { states: items.len(), is_needed: items.iter().any(|item| !item.run().is_spare) };
            deliver(context.codec().pack(Label { executor, load }, |packer| packer.put(&items)))?;
        }
        Ok(())
    }

    fn import(&mut self, context: &mut WorkerContext, _: Label, bytes: &[u8]) -> Result<(), Error> {
        for item in context.codec().unpack::<Vec<Item>>(bytes)? {
            context.initial.states.get(item.run().initial as usize).ok_or_else(Error::damaged_job)?;
            self.worklist.add(item);
        }
        Ok(())
    }

    fn report(&self, _: &WorkerContext, statistics: &mut Statistics) {
        statistics.reasons[ExecutorId::PRIMARY.index()].add_all(&self.reasons);
        let divergences = self.divergences + statistics.figures.divergences.unwrap_or(0);
        statistics.figures.divergences = Some(divergences).filter(|&count| count > 0);
    }
}
