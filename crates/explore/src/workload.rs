//! A target as the runtime's workload. This is where a run's executors are chosen.

use crate::concolic::{ConcolicExecutor, DirectedConcolic};
use crate::context::WorkerContext;
use crate::execution::{ExecutionState, SLICE, lines, locator};
use crate::fuzz::{Campaign, Fuzzer};
use crate::growth::{self, Round};
use crate::options::{Fuzzing, Options, Resources, Target};
use crate::portfolio::{Aim, HybridPortfolio, Member, Portfolio, PortfolioContext};
use crate::symbolic::{MOST_HOT_VARIABLES, MergedExecutor, UnmergedExecutor};
use anabranch_ir::Program;
use anabranch_machine::Image;
use anabranch_merge::Policy;
use anabranch_results::{Coverage, Details, SourceFile, Summary};
use anabranch_runtime::{
    self as runtime, Cluster, Error, ExecutorId, Finished, Host, Limits, Runtime, Started, Workload,
};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

struct Exploration<'a> {
    target: Target<'a>,
    images: Vec<Image<'a>>,
    /// If a smaller bound was proved before, the work that this one may take without covering anything new.
    patience: Option<u64>,
}

impl<'a> Exploration<'a> {
    fn new(target: Target<'a>) -> Self {
        Self { target, images: target.images(), patience: None }
    }
}

/// The executor that the options ask for.
fn executor<'w>(context: &mut WorkerContext<'w>, patience: Option<u64>) -> Member<'w, WorkerContext<'w>> {
    let (Target { options, resources, .. }, campaign) = (context.target, Rc::new(RefCell::new(Campaign::default())));
    let mut members = match options.fuzzing {
        Fuzzing::Off if patience.is_none() => return exhaustive(context),
        Fuzzing::Off => vec![exhaustive(context)],
        Fuzzing::Alone => return Box::new(Fuzzer::new(context, ExecutorId::PRIMARY, campaign)),
        Fuzzing::Beside => {
            vec![exhaustive(context), Box::new(Fuzzer::new(context, ExecutorId::FUZZER, campaign.clone()))]
        }
    };
    // A script's branches are no edges of the program, so a trace would not show which decisions are worth negating.
    if options.script.is_none() {
        members.push(Box::new(DirectedConcolic::new(campaign)));
    }
    let is_timed = context.runtime.deadline().time.is_some();
    let aim = match patience {
        Some(patience) => Aim::Growth(patience),
        None if resources.requires_complete => Aim::Proof,
        None if is_timed && options.script.is_some() => Aim::Script,
        None if is_timed && (resources.most_doublings > 0 || options.frees_stdin) => Aim::Open,
        None => Aim::Bounded,
    };
    Box::new(HybridPortfolio::new(members, aim))
}

/// The one that accounts for all inputs.
fn exhaustive<'w>(context: &mut WorkerContext<'w>) -> Member<'w, WorkerContext<'w>> {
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
    fn claim(&mut self, executor: ExecutorId) -> Option<Vec<ExecutionState>> {
        let origins = self.origins.iter_mut().filter(|origin| !origin.is_spare);
        self.runtime.claim(executor).then(|| origins.map(|origin| origin.copy().unseeded()).collect())
    }

    fn covered_edges(&self) -> usize {
        self.tests.covered_edges()
    }

    fn has_input(&self) -> bool {
        self.has_input
    }

    fn bound_lone_queries(&mut self, bounds: bool) {
        self.bounds_lone_queries = bounds;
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
        let mut executor = executor(&mut context, self.patience);
        if let Some(base) = base {
            context.adopt_base(base)?;
            return Ok((context, executor));
        }
        context.start_program()?;
        // A concolic run has one input, so there each seed starts its own.
        let inputs = if self.target.options.concolic.is_some() {
            context.copy_initial_states()
        } else {
            context.initial.roots()
        };
        inputs.into_iter().for_each(|state| executor.add_input(&mut context, state));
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
    let Host { observer, times_out, folder, so_far, cluster, earlier } = host;
    let may_grow = cluster.is_none() && (target.options.script.is_some() || !target.resources.requires_complete);
    let cluster = cluster.map(|cluster| cluster as &mut dyn Cluster);
    let host = Host { observer: &mut *observer, times_out, folder: folder.clone(), so_far, cluster, earlier };
    let first = runtime::run(&Exploration::new(target), limits, host)?;
    let may_grow = may_grow && observer.has_larger_bound();
    let is_resumable = limits.saves && !first.is_exhausted;
    let explore_more = |Round { target, limits, patience, earlier }: Round| {
        let (folder, so_far, earlier) = (folder.clone(), Summary::default(), Some(earlier));
        let host = Host { observer: &mut *observer, times_out, folder, so_far, cluster: None, earlier };
        runtime::run(&Exploration { patience: Some(patience), ..Exploration::new(target) }, &limits, host)
    };
    let (finished, doublings) = if may_grow { growth::grow(target, limits, first, explore_more)? } else { (first, 0) };
    let files = covered_files(target, &finished);
    let (Finished { mut reasons, mut statistics, corpus, .. }, options) = (finished, target.options);
    if options.fuzzing == Fuzzing::Alone {
        reasons.entries.iter_mut().for_each(|reason| reason.states = 0);
    }
    let executors = &mut statistics.figures.executors;
    if !executors.is_empty() {
        corpus.contributions.iter().for_each(|it| it.add_to(executors));
    }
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
        doublings,
        coverage: Coverage {
            lines: corpus.lines.names.len() as u64,
            lines_total,
            counts_blocks: lines::are_blocks(target.program),
        },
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
        job.run(&Exploration::new(target))
    })
}
