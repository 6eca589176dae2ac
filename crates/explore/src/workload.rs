//! A target as the runtime's workload. This is where a run's executors are chosen.

use crate::concolic::ConcolicExecutor;
use crate::context::WorkerContext;
use crate::execution::{ExecutionState, SLICE, lines, locator};
use crate::options::{Options, Resources, Target};
use crate::portfolio::{Portfolio, PortfolioContext};
use crate::symbolic::{MOST_HOT_VARIABLES, MergedExecutor, UnmergedExecutor};
use anabranch_ir::Program;
use anabranch_machine::Image;
use anabranch_merge::Policy;
use anabranch_results::{Coverage, Details, SourceFile, Summary};
use anabranch_runtime::{
    self as runtime, Error, Executor, ExecutorId, Finished, Host, Limits, Runtime, Started, Workload,
};
use rustc_hash::FxHashMap;

struct Exploration<'a> {
    target: Target<'a>,
    images: Vec<Image<'a>>,
}

/// The executor that the options ask for.
fn executor<'w>(context: &mut WorkerContext<'w>) -> Box<dyn Executor<WorkerContext<'w>> + 'w> {
    let options = context.target.options;
    if let Some(order) = options.concolic {
        return Box::new(ConcolicExecutor::new(context, order));
    }
    let policy =
        if options.script.is_some() { Policy::for_interpreter } else { Policy::for_compiled }(&options.merging);
    if !policy.is_on() {
        return Box::new(UnmergedExecutor::new(context, ExecutorId::PRIMARY));
    }
    // A test for each path would be one for each path of either executor.
    let (has_portfolio, merged) = (policy.wants_portfolio && !options.all_tests, MergedExecutor::new(context, policy));
    match has_portfolio {
        true => Box::new(Portfolio::new(
            Box::new(merged),
            |it| Box::new(UnmergedExecutor::new(it, ExecutorId::SECONDARY)),
            SLICE,
        )),
        false => Box::new(merged),
    }
}

impl PortfolioContext for WorkerContext<'_> {
    fn work_at_last_discovery(&self) -> u64 {
        self.discoveries.work_at_last
    }

    /// The primary executor follows the seeds.
    fn claim_secondary(&mut self) -> Option<Vec<ExecutionState>> {
        let unseeded = |origin: &mut ExecutionState| ExecutionState { is_seeded: false, ..origin.copy() };
        self.runtime.claim(ExecutorId::SECONDARY).then(|| self.origins.iter_mut().map(unseeded).collect())
    }
}

impl Workload for Exploration<'_> {
    type Context<'w>
        = WorkerContext<'w>
    where
        Self: 'w;

    fn start<'w>(
        &'w self,
        runtime: &'w dyn Runtime,
        base: Option<&[u8]>,
    ) -> Result<Started<'w, WorkerContext<'w>>, Error> {
        let mut context = WorkerContext::new(self.target, &self.images, runtime)?;
        let mut executor = executor(&mut context);
        match base {
            Some(base) => context.adopt_base(base)?,
            None => context.start_program()?.into_iter().for_each(|state| executor.add_input(&mut context, state)),
        }
        Ok((context, executor))
    }

    fn identity(&self) -> String {
        let digests = self.target.programs().map(|it| runtime::header::digest(&it.encode().unwrap_or_default()));
        digests.collect::<Vec<_>>().join(" ")
    }

    /// A remote worker starts from the base snapshot, so it needs none of the resources but the programs.
    fn encode(&self) -> Result<Vec<u8>, Error> {
        let fault = |error: &dyn ToString| Error::Fault(error.to_string());
        let options = serde_json::to_vec(self.target.options).map_err(|error| fault(&error))?;
        let programs = self.target.programs().map(Program::encode).collect::<Result<Vec<_>, _>>();
        Ok(anabranch_pack::to_bytes(&(options, programs.map_err(|error| fault(&error))?)))
    }

    fn lines_total(&self) -> u64 {
        lines::lines_total(self.target.program)
    }
}

/// Explores a program until every path has ended or a limit is reached.
pub fn explore(target: Target, limits: &Limits, host: Host) -> Result<(Summary, Details), Error> {
    let finished = runtime::run(&Exploration { target, images: target.images() }, limits, host)?;
    let files = covered_files(target, &finished);
    let (Finished { reasons, is_resumable, statistics, corpus }, options) = (finished, target.options);
    let lines_total = files.iter().map(|file| file.lines.len() as u64).sum();
    let mut summary = Summary {
        complete: reasons.entries.is_empty(),
        incomplete_because: reasons.entries,
        resumable: is_resumable,
        hot_spots: statistics.hot_spots(),
        bounds: statistics.bounds.into_iter().map(|(_, bound)| bound).collect(),
        suppressed: statistics.suppressed.into_iter().collect(),
        high_level_paths: options.script.as_ref().map(|_| corpus.high_level_paths),
        unwind: options.merging.unwind,
        coverage: Coverage { lines: corpus.lines.names.len() as u64, lines_total },
        tests: corpus.tests,
        bugs: corpus.bugs,
        ..statistics.figures
    };
    summary.hot_variables.truncate(MOST_HOT_VARIABLES);
    Ok((summary, Details { files, spots: statistics.spots, tree: statistics.tree.to_list() }))
}

/// Every line under test, with the first test that covers it.
fn covered_files(target: Target, finished: &Finished) -> Vec<SourceFile> {
    let reaches: FxHashMap<_, _> = finished.corpus.lines.names.iter().zip(&finished.corpus.reaches).collect();
    let cover = |(name, mut file): (String, SourceFile)| {
        file.lines.iter_mut().for_each(|it| it.reached = reaches.get(&lines::line_name(&name, it.line)).map(|&&it| it));
        file
    };
    locator(target.options).files(target.program, &finished.statistics).into_iter().map(cover).collect()
}

/// Runs one job of a cluster, and returns the reply for its head.
pub fn work(set_up: &[u8], request: &[u8], max_memory: Option<u64>) -> Vec<u8> {
    runtime::serve(set_up, request, max_memory, |workload, job| {
        let damaged = || Error::Input("a message of the cluster is damaged".into());
        let (options, programs): (Vec<u8>, Vec<Vec<u8>>) =
            anabranch_pack::from_bytes(workload).map_err(|_| damaged())?;
        let options: Options = serde_json::from_slice(&options).map_err(|_| damaged())?;
        if let Some(absent) = options.script.iter().flat_map(|it| &it.views).find(|folder| !folder.is_dir()) {
            let need = "each machine needs a script's modules at the same paths";
            return Err(Error::Input(format!("a machine of the cluster lacks {}; {need}", absent.display())));
        }
        let mut programs =
            programs.iter().map(|bytes| Program::decode(bytes).map_err(|it| Error::Input(it.to_string())));
        let program = programs.next().ok_or_else(damaged)??;
        let programs = programs.map(|other| Ok((Default::default(), other?))).collect::<Result<_, Error>>()?;
        let target =
            Target { program: &program, options: &options, resources: &Resources { programs, ..Default::default() } };
        job.run(&Exploration { target, images: target.images() })
    })
}
