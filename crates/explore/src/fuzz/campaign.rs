//! Runs single inputs, keeps those that are new, and writes their tests. The fuzzer and the directed concolic executor
//! of one worker share this.

use super::feedback::{Feedback, counter_of};
use super::fields::Fields;
use super::queue::{Entry, Queue};
use super::snapshots::{Input, Snapshots};
use crate::context::WorkerContext;
use crate::execution::{ExecutionState, HangDetector, Runner};
use crate::testgen::Request;
use anabranch_ir::Pc;
use anabranch_linux::Event;
use anabranch_machine::{BugKind, Comparisons, ExecutionMode, Outcome};
use anabranch_runtime::{Error, Reasons};
use rustc_hash::FxHashSet;

/// Each slice starts with a cold cache, and no other state waits.
const SLICE: u32 = 4_000_000;
/// What a run costs beside its instructions: the copy of a snapshot, the first touch of each object, and the counters.
const WORK_PER_RUN: u64 = 600;
/// A mutant may take so much work, and so many times its parent's. One that takes more is rarely worth it.
const LEAST_PATIENCE: u64 = 300_000;
const PATIENCE: u64 = 8;
/// The work for an input that is no mutant, and for a second look at a slow one.
const LONG_RUN: u64 = 50_000_000;
/// Second looks at slow inputs take one part in so many of all work.
const SLOW_SHARE: u64 = 32;

#[derive(Default)]
pub struct Campaign {
    pub snapshots: Snapshots,
    pub(super) feedback: Feedback,
    pub queue: Queue,
    /// Where bugs were met, so that meeting one again costs nothing.
    bugs: FxHashSet<(BugKind, Pc, Pc)>,
    work: u64,
    work_on_slow: u64,
}

/// What an input was made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parent {
    /// It is from the corpus, or a seed.
    None,
    /// This entry of the queue, and the input has so many bytes.
    Entry(usize, usize),
}

fn run(runner: &mut Runner, state: &mut ExecutionState, most_work: u64) -> Option<Outcome> {
    let end = runner.work() + most_work;
    let goes_on = |it: &mut Runner, _: &mut _, event: &Event| {
        !matches!(event, Event::Ended(_)) && it.work() < end && !it.deadline.is_due()
    };
    let slice = u64::from(SLICE).min(2 * most_work) as u32;
    runner.in_mode(ExecutionMode::default(), |it| it.run_path(state, slice, &mut Reasons::default(), goes_on)).0
}

impl Campaign {
    /// Runs an input with hit counters. If it shows something new, it joins the queue and the corpus.
    pub fn try_input(&mut self, context: &mut WorkerContext, input: &Input, parent: Parent) -> Result<(), Error> {
        let (before, mut state) = (context.runner.work(), self.snapshots.start_concrete(context, input));
        let most_work = match parent {
            Parent::Entry(index, _) => LEAST_PATIENCE + PATIENCE * self.queue.entries[index].work,
            Parent::None => LONG_RUN,
        };
        let (runner, program) = (&mut context.runner, context.target.program);
        runner.engine.hooks.coverage.begin_counting(program);
        runner.engine.hooks.lengths.clear();
        let outcome = run(runner, &mut state, most_work);
        runner.other_work += WORK_PER_RUN;
        let work = runner.work() - before;
        self.work += work;
        if let Parent::Entry(index, _) = parent {
            let entry = &mut self.queue.entries[index];
            (entry.mutants, entry.work_on_mutants) = (entry.mutants + 1, entry.work_on_mutants + work);
        }

        let hits =
            runner.engine.hooks.coverage.hits_mut().ok_or_else(|| Error::Fault("a run has no counters".into()))?;
        let has_ended = matches!(outcome, Some(Outcome::Exit(_) | Outcome::Signal(_) | Outcome::Idle));
        let replaced = match parent {
            Parent::Entry(index, length) => Some(index).filter(|&index| {
                let entry = &self.queue.entries[index];
                has_ended && length < entry.fields.len() && entry.is_matched_by(hits.counts())
            }),
            Parent::None => None,
        };
        // What a run without a test has passed must still be new to the next.
        let novelty = if has_ended { self.feedback.take(hits.counts()) } else { Default::default() };
        if !has_ended {
            hits.counts().fill(0);
        }
        let conditions: Vec<_> = novelty.counters.iter().filter_map(|&it| hits.name_of_condition(it)).collect();
        runner.engine.hooks.coverage.end_counting();

        let is_new = !novelty.features.is_empty();
        if is_new || replaced.is_some() || self.queue.entries.is_empty() {
            let (layout, path) = (context.initial.layout(input.initial, input.stdin), &state.state.path);
            let fields =
                Fields::of_run(input, (&layout, path, &context.runner.engine.hooks.lengths), context.target.options);
            let is_kept_apart = if fields.has_text() { !novelty.counters.is_empty() } else { is_new };
            match replaced.filter(|_| !is_kept_apart).map(|index| &mut self.queue.entries[index]) {
                Some(entry) => (entry.fields, entry.work) = (fields, work),
                None => {
                    let (mut features, has_new_edge) = (novelty.features, !novelty.counters.is_empty());
                    if has_new_edge && fields.has_text() {
                        features.retain(|&it| novelty.counters.contains(&counter_of(it)));
                    }
                    self.queue.add(Entry {
                        fields,
                        features,
                        has_new_edge,
                        work,
                        mutants: 0,
                        work_on_mutants: 0,
                        replacements: None,
                    });
                }
            }
        }
        let request = Request { stdin: input.stdin, ..Request::new(input.initial) };
        match outcome {
            _ if !novelty.counters.is_empty() => self.write_test(context, input, conditions)?,
            Some(Outcome::Bug(bug)) if self.is_new_bug(context, &state, bug.kind, bug.site) => {
                self.write_test(context, input, Vec::new())?
            }
            Some(Outcome::Leaks(bugs))
                if bugs.iter().filter(|it| self.is_new_bug(context, &state, it.kind, it.site)).count() > 0 =>
            {
                self.write_test(context, input, Vec::new())?;
            }
            Some(Outcome::Misuse(what)) => return Err(Error::Input(what)),
            Some(Outcome::Fault(what)) => return Err(Error::Fault(what)),
            None if SLOW_SHARE * self.work_on_slow < self.work && !context.runner.deadline.is_due() => {
                let before = context.runner.work();
                self.write_test(context, input, Vec::new())?;
                self.work_on_slow += context.runner.work() - before;
            }
            _ => {}
        }
        if is_new { context.tests.share(&context.initial, &state.state.path, request) } else { Ok(()) }
    }

    fn is_new_bug(&mut self, context: &WorkerContext, state: &ExecutionState, kind: BugKind, site: Option<Pc>) -> bool {
        let (process, path) = (&state.state.process, &state.state.path);
        let user_pc = process.user_pc(context.runner.engine.image_of(process));
        !path.has_left_model && self.bugs.insert((kind, site.unwrap_or(process.pc()), user_pc))
    }

    /// Runs the input again as any path runs, so that its edges are recorded and a hang is found.
    fn write_test(&mut self, context: &mut WorkerContext, input: &Input, conditions: Vec<u64>) -> Result<(), Error> {
        let mut state =
            ExecutionState { hangs: HangDetector::default(), ..self.snapshots.start_concrete(context, input) };
        let Some(outcome) = run(&mut context.runner, &mut state, LONG_RUN) else { return Ok(()) };
        let path = &state.state.path;
        // An input may stand only for the valid values of its type, and a concrete value does not show where it is from.
        if matches!(&outcome, Outcome::Bug(bug) if bug.kind == BugKind::InvalidValue)
            && path.inputs.newest_first().any(|it| it.has_restricted_values)
        {
            return Ok(());
        }
        let request = Request { stdin: input.stdin, ..Request::new(input.initial) };
        context.tests.write_concrete(
            (&mut context.runner, &mut context.initial),
            &mut state.state,
            outcome,
            (request, conditions),
        )
    }

    /// Runs an entry of the queue in the interpreter, which logs what it compares.
    pub(super) fn log_comparisons(&mut self, context: &mut WorkerContext, index: usize) -> Comparisons {
        let entry = &self.queue.entries[index];
        let (mut state, runner) = (self.snapshots.start_concrete(context, &entry.fields.encode()), &mut context.runner);
        runner.engine.hooks.comparisons = Some(Comparisons::default());
        runner.engine.hooks.coverage.begin_counting(context.target.program);
        run(runner, &mut state, 10 * LEAST_PATIENCE);
        runner.engine.hooks.coverage.hits_mut().into_iter().for_each(|hits| hits.counts().fill(0));
        runner.engine.hooks.coverage.end_counting();
        runner.engine.hooks.comparisons.take().unwrap_or_default()
    }
}
