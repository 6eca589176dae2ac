//! Concolic execution that serves coverage, as in QSYM. It traces the fuzzer's inputs, and negates only the decisions
//! whose other side no test covers, and the checks for bugs.
//!
//! It gives up exactness wherever that is quicker. Addresses are pinned, deep expressions become concrete, and a query
//! may change only the bytes of the condition that it negates. That is safe, since each answer is just an input to run.

use super::targets::{Target, Targets};
use crate::context::WorkerContext;
use crate::execution::{ExecutionState, Runner, SLICE};
use crate::fuzz::{Campaign, Input, Parent};
use anabranch_expr::{Expr, Model};
use anabranch_machine::{Decision, ExecutionMode, Question, Trace};
use anabranch_results::{Contribution, Contributor};
use anabranch_runtime::{Choice, Deliver, Error, Executor, ExecutorId, Label, Loads, Reasons, Statistics, Step};
use anabranch_solver::{Answer, PathCondition, WORK_PER_CONFLICT};
use std::cell::RefCell;
use std::rc::Rc;

/// An expression of this depth becomes concrete. A checksum gets there soon, and a field of the input never does.
const DEEPEST: u32 = 48;
/// A trace ends after this much work, which is about half a second's.
const LONGEST_TRACE: u64 = 30_000_000;
const MOST_CONFLICTS: u64 = 300;
/// A query keeps so many of the earlier decisions about its bytes, the latest first.
const MOST_RELATED: usize = 128;
/// An input that is shorter than this is traced with so many more bytes, since its length is pinned.
const SHORT: usize = 48;

pub struct DirectedConcolic {
    campaign: Rc<RefCell<Campaign>>,
    targets: Targets,
    /// The entries of the queue that are still to be traced, and how many were seen. Those with new edges come first.
    waiting: [Vec<usize>; 2],
    seen: usize,
    current: Option<Traced>,
    traces: u64,
}

struct Traced {
    entry: usize,
    input: Input,
    decisions: Vec<Decision>,
    /// Those that are still to be tried.
    targets: Vec<Target>,
}

/// The decisions of a state's model, for as far as so much work goes.
pub(super) fn trace_pinned(runner: &mut Runner, state: &mut ExecutionState, most_work: u64) -> Vec<Decision> {
    let (end, depth) =
        (runner.work().saturating_add(most_work), std::mem::replace(&mut runner.engine.settings.max_depth, DEEPEST));
    let goes_on = |it: &mut Runner, _: &mut _, _: &_| it.work() < end && !it.deadline.is_due();
    let run = |it: &mut Runner| it.run_path(state, SLICE, &mut Reasons::default(), goes_on);
    let trace = runner.in_mode(ExecutionMode::pinning(Trace::default()), run).1.trace;
    runner.engine.settings.max_depth = depth;
    trace.unwrap_or_default().decisions
}

fn solve(runner: &mut Runner, path: &PathCondition, model: &Model, question: &Expr) -> Option<Model> {
    let solver = &mut runner.engine.solver;
    let limit = solver.conflict_limit();
    solver.set_conflict_limit(Some(MOST_CONFLICTS));
    solver.set_work_limit(Some(MOST_CONFLICTS * WORK_PER_CONFLICT));
    let answer = solver.solve(path, model, question);
    solver.set_conflict_limit(limit);
    solver.set_work_limit(None);
    if let Answer::Sat(model) = answer { Some(model) } else { None }
}

impl Traced {
    /// The earlier decisions about the question's bytes, with all other bytes at their values. Each comes with whether
    /// it is only a pinned value or an assumption.
    fn related(&self, target: &Target) -> Vec<(Expr, bool)> {
        let own = target.question.inputs();
        let overlaps = |it: &&Decision| {
            it.taken.input_span().is_some_and(|(first, last)| {
                own.get(own.partition_point(|&it| it < first)).is_some_and(|&it| it <= last)
            })
        };
        let fix = |input| own.binary_search(&input).is_err().then(|| self.input.model.byte(input));
        let earlier = self.decisions[..target.decision].iter().rev().filter(overlaps).take(MOST_RELATED);
        earlier.map(|it| (it.taken.substitute(fix), matches!(it.question, Question::Constraint))).collect()
    }
}

impl DirectedConcolic {
    pub fn new(campaign: Rc<RefCell<Campaign>>) -> Self {
        let (targets, waiting, seen, current, traces) = Default::default();
        Self { campaign, targets, waiting, seen, current, traces }
    }

    fn trace_next(&mut self, context: &mut WorkerContext, campaign: &mut Campaign) -> Option<Traced> {
        for (index, entry) in campaign.queue.entries.iter().enumerate().skip(self.seen) {
            self.waiting[usize::from(!entry.has_new_edge)].push(index);
        }
        self.seen = campaign.queue.entries.len();
        let waiting = self.waiting.iter_mut().find(|it| !it.is_empty())?;
        // The first ones are the seeds, and the last ones have just got somewhere new.
        let entry = if self.traces.is_multiple_of(2) { waiting.remove(0) } else { waiting.pop()? };
        let fields = &campaign.queue.entries[entry].fields;
        let input = fields.extended(SHORT).filter(|_| fields.len() < SHORT).as_ref().unwrap_or(fields).encode();
        let (mut state, runner) = (campaign.snapshots.start_symbolic(context, &input), &mut context.runner);
        let decisions = trace_pinned(runner, &mut state, LONGEST_TRACE);

        self.traces += 1;
        let targets = self.targets.choose(&decisions, &runner.engine);
        Some(Traced { entry, input: Input { model: state.state.path.model, ..input }, decisions, targets })
    }

    /// Asks for the condition alone, then with the branches before it, and then with all that was pinned too.
    fn flip(
        context: &mut WorkerContext,
        campaign: &mut Campaign,
        traced: &Traced,
        target: &Target,
    ) -> Result<(), Error> {
        let (mut path, mut related, mut last) = (PathCondition::default(), Vec::new(), None);
        for round in 0..3 {
            if round == 1 {
                related = traced.related(target);
            }
            let more: Vec<_> =
                related.iter().filter(|(_, is_pinned)| *is_pinned == (round == 2)).map(|it| &it.0).collect();
            more.iter().for_each(|&it| path.push(it.clone()));
            if target.is_reached(&context.runner.engine) {
                break;
            } else if last.as_ref().is_some_and(|model| more.iter().all(|it| it.eval(model) != 0)) {
                continue;
            }
            let Some(model) = solve(&mut context.runner, &path, &traced.input.model, &target.question) else { break };
            let input = Input { model: last.insert(model).clone(), ..traced.input };
            campaign.try_input(context, &input, Parent::Entry(traced.entry, usize::MAX))?;
        }
        Ok(())
    }
}

/// It has no jobs. It works wherever a fuzzer does, and a step that finds nothing to do takes no work.
impl Executor<WorkerContext<'_>> for DirectedConcolic {
    fn step(&mut self, context: &mut WorkerContext, _: u32) -> Result<Step, Error> {
        let (before, campaign) = (context.runner.work(), self.campaign.clone());
        context.use_solver_cache_of(ExecutorId::FUZZER);
        context.attribute_to(Contributor::Concolic, |context| {
            match self.current.as_mut().and_then(|traced| Some((traced.targets.pop()?, traced))) {
                Some((target, traced)) => {
                    context.runner.other_work += traced.decisions.len() as u64 / 2 + 100;
                    Self::flip(context, &mut campaign.borrow_mut(), traced, &target)?;
                }
                None => self.current = self.trace_next(context, &mut campaign.borrow_mut()),
            }
            Ok(Step { work: context.runner.work() - before, ..Step::default() })
        })
    }

    fn add_input(&mut self, _: &mut WorkerContext, _: ExecutionState) {}

    fn loads(&self) -> Loads {
        Loads::default()
    }

    fn export(&mut self, _: &mut WorkerContext, _: ExecutorId, _: Choice, _: Deliver) -> Result<(), Error> {
        Ok(())
    }

    fn import(&mut self, _: &mut WorkerContext, _: Label, _: &[u8]) -> Result<(), Error> {
        Err(Error::damaged_job())
    }

    fn report(&self, _: &WorkerContext, statistics: &mut Statistics) {
        Contribution { runs: self.traces, ..Contribution::of(Contributor::Concolic) }
            .add_to(&mut statistics.figures.executors);
    }
}
