//! What the executors of one worker share.

mod jobs;

pub use jobs::BaseSnapshot;

use crate::execution::{ExecutionState, Runner, diagnostics};
use crate::initial::InitialStates;
use crate::options::{Fuzzing, Target};
use crate::testgen::warm_up;
use crate::testgen::{TestGenerator, Written, environment};
use anabranch_ir::EdgeId;
use anabranch_machine::{Image, Outcome};
use anabranch_results::{Contribution, Contributor, Counter, Spot, Suppressed};
use anabranch_runtime::{
    Context, Deadline, EXECUTORS, Error, ExecutionTree, ExecutorId, Reasons, Runtime, Statistics, drop_in_background,
};
use anabranch_solver::Memory;
use jobs::JobCodec;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// How long the states that a limit has cut short may take to finish on their current inputs.
const WIND_UP: Duration = Duration::from_millis(500);

pub struct WorkerContext<'a> {
    pub target: Target<'a>,
    pub runtime: &'a dyn Runtime,
    /// The seed of this worker's random choices.
    pub seed: u64,
    pub runner: Runner<'a>,
    pub initial: InitialStates,
    /// Each initial state as it was just before its first fork. An executor can start again from there.
    pub origins: Vec<ExecutionState>,
    pub tests: TestGenerator<'a>,
    pub tree: ExecutionTree,
    pub discoveries: Discoveries,
    /// Whether any state has had symbolic bytes.
    pub has_input: bool,
    /// Whether a hard query is postponed even if its executor has nothing else to do.
    pub bounds_lone_queries: bool,
    /// When the worker began, and what the fuzzer and the concolic executor have taken since.
    began: Instant,
    seconds: Vec<Contribution>,
    /// What was left out before any executor began.
    start_up_reasons: Reasons,
    codec: Option<JobCodec>,
    /// The executor whose caches the solver has, and those of the others. Their queries have little in common.
    solver_caches: (ExecutorId, [Box<Memory>; EXECUTORS]),
}

/// The edges that were taken for the first time, here or by another worker's test.
#[derive(Default)]
pub struct Discoveries {
    /// Each searcher reads on from where it was.
    pub edges: Vec<EdgeId>,
    /// The work at the last one in the user's code.
    pub work_at_last: u64,
}

impl<'a> WorkerContext<'a> {
    /// It has no initial states before [`Self::start_program`] or [`Self::adopt_base`].
    pub fn new(target: Target<'a>, images: &'a [Image<'a>], runtime: &'a dyn Runtime) -> Result<Self, Error> {
        let seed = target.options.seed ^ (runtime.worker() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Ok(Self {
            target,
            runtime,
            seed,
            runner: Runner::new(target, images, runtime.deadline())?,
            initial: InitialStates::default(),
            origins: Vec::new(),
            tests: TestGenerator::new(target.options, runtime, seed),
            tree: ExecutionTree::for_worker(),
            discoveries: Discoveries::default(),
            has_input: false,
            bounds_lone_queries: false,
            began: Instant::now(),
            seconds: Vec::new(),
            start_up_reasons: Reasons::default(),
            codec: None,
            solver_caches: (ExecutorId::PRIMARY, Default::default()),
        })
    }

    pub fn start_program(&mut self) -> Result<(), Error> {
        let kept = self.target.resources.start_up.as_ref();
        if let Some((base, reasons)) = kept.and_then(OnceLock::get) {
            let adopted = JobCodec::from_base(base, &mut self.runner.engine.hooks.coverage);
            (self.initial, self.start_up_reasons) = (adopted.map_err(|_| Error::damaged_job())?.1, reasons.clone());
        } else {
            self.initial = InitialStates::new(self.target, self.runner.engine.image)?;
            if let Some(kept) = kept {
                let entry = self.runner.engine.settings.entry.take();
                warm_up(&mut self.runner, &mut self.initial, &mut self.start_up_reasons)?;
                self.runner.engine.settings.entry = entry;
                let (_, base) = JobCodec::new(&self.runner.engine.hooks.coverage, &self.initial);
                kept.get_or_init(|| (base, self.start_up_reasons.clone()));
            }
        }
        self.tests.prepare((&mut self.runner, &mut self.initial), &mut self.start_up_reasons)?;
        self.origins = self.copy_initial_states();
        Ok(())
    }

    pub fn adopt_base(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let adopted = JobCodec::from_base(bytes, &mut self.runner.engine.hooks.coverage);
        let (codec, initial) = adopted.map_err(|_| Error::damaged_job())?;
        (self.codec, self.initial) = (Some(codec), initial);
        self.origins = self.copy_initial_states();
        Ok(())
    }

    pub fn copy_initial_states(&mut self) -> Vec<ExecutionState> {
        self.initial.states.iter_mut().map(ExecutionState::copy).collect()
    }

    /// The first call publishes the base snapshot, unless the worker has come from one.
    pub fn codec(&mut self) -> &JobCodec {
        self.codec.get_or_insert_with(|| {
            let (codec, base) = JobCodec::new(&self.runner.engine.hooks.coverage, &self.initial);
            self.runtime.publish_base(base);
            codec
        })
    }

    /// See [`TestGenerator::conclude`].
    pub fn conclude(
        &mut self,
        state: &mut ExecutionState,
        ending: (Outcome, bool),
        reasons: &mut Reasons,
    ) -> Result<Written, Error> {
        self.tests.conclude((&mut self.runner, &mut self.initial), state, ending, reasons)
    }

    /// Credits the tests and the time of some work to an executor that is not symbolic.
    pub fn attribute_to<T>(&mut self, name: Contributor, work: impl FnOnce(&mut Self) -> T) -> T {
        let began = Instant::now();
        self.tests.credit(name);
        let result = work(self);
        self.tests.credit(Contributor::Symbolic);
        Contribution { seconds: began.elapsed().as_secs_f64(), ..Contribution::of(name) }.add_to(&mut self.seconds);
        result
    }

    pub fn use_solver_cache_of(&mut self, executor: ExecutorId) {
        let ((active, caches), memory) = (&mut self.solver_caches, &mut self.runner.engine.solver.memory);
        if *active != executor {
            std::mem::swap(memory, &mut caches[active.index()]);
            std::mem::swap(memory, &mut caches[executor.index()]);
            *active = executor;
        }
    }

    /// Moves the new edges from the coverage map to [`Self::discoveries`].
    pub fn collect_discoveries(&mut self) {
        while let Some(edge) = self.runner.engine.hooks.coverage.discovered.pop() {
            self.discoveries.edges.push(edge);
            if self.runner.engine.image.program.edges[edge].user {
                self.discoveries.work_at_last = self.runner.work();
            }
        }
    }
}

impl Context for WorkerContext<'_> {
    type Input = ExecutionState;

    fn work(&self) -> u64 {
        self.runner.work()
    }

    fn progress(&self) -> (u64, u64, u64) {
        (self.tests.paths, self.runner.instructions(), self.runner.engine.hooks.coverage.script.line_count() as u64)
    }

    fn synchronize(&mut self) {
        self.tests.synchronize(&mut self.runner);
        self.collect_discoveries();
    }

    fn publish_base(&mut self) {
        self.codec();
    }

    fn statistics(&self) -> Statistics {
        let (engine, mut statistics) = (&self.runner.engine, Statistics::default());
        let (figures, solver) = (&mut statistics.figures, engine.solver.statistics());
        (figures.instructions, figures.queries) = (self.runner.instructions(), solver.queries);
        (figures.compiled_instructions, figures.compilations) =
            (engine.counters.compiled_instructions, engine.counters.compiled_functions);
        (figures.solver_calls, figures.seconds.solver) = (solver.solver_calls, solver.seconds);
        figures
            .solver_stages
            .extend(solver.stages().into_iter().map(|(name, count)| Counter { name: name.into(), count }));
        if !self.seconds.is_empty() {
            let seconds = self.began.elapsed().as_secs_f64() - self.seconds.iter().map(|it| it.seconds).sum::<f64>();
            figures.executors.clone_from(&self.seconds);
            if self.target.options.fuzzing == Fuzzing::Beside {
                Contribution { seconds, ..Contribution::of(Contributor::Symbolic) }.add_to(&mut figures.executors);
            }
        }
        statistics.reasons[ExecutorId::PRIMARY.index()] = self.start_up_reasons.clone();
        let files = engine.hooks.coverage.script.files();
        statistics.files.extend(files.map(|(file, lines)| (file.to_owned(), lines.collect())));
        statistics.spots.extend(engine.counters.costs.iter().filter_map(|(&site, cost)| {
            let (file, line) = self.runner.locator.line_of(engine, site)?;
            Some(Spot { file, line, forks: cost.forks, solver_seconds: cost.solver_seconds })
        }));
        statistics.suppressed.extend(engine.counters.suppressed.iter().map(|&(index, pc)| {
            let (file, line) = diagnostics::place_at(engine.image.program, pc).unwrap_or_default();
            Suppressed { by: self.target.options.suppressions[index].clone(), file, line }
        }));
        statistics.bounds.extend(environment::bounds(engine.counters.fixed, engine.settings.world));
        statistics.tree = self.tree.clone();
        self.tests.report(&mut statistics);
        statistics
    }

    fn begin_wind_up(&mut self) {
        self.runner.deadline = Deadline { time: Some(Instant::now() + WIND_UP), ..Deadline::default() };
        self.runner.engine.solver.set_deadline(Some(Instant::now()));
    }

    fn discard(self) {
        drop_in_background((self.initial, self.origins, self.runner.engine.solver, self.solver_caches));
    }
}
