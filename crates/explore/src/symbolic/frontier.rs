//! The states that an executor has still to run, with its searcher, and the parts of a time slice that do not depend on
//! merging.

use super::postponed::Postponed;
use super::states::States;
use crate::context::WorkerContext;
use crate::execution::{ExecutionState, SLICE};
use crate::options::Fuzzing;
use anabranch_coverage::script::{self, Ending};
use anabranch_linux::{Event, State};
use anabranch_machine::{Halt, Outcome, SourceSite, Stop};
use anabranch_runtime::{Error, ExecutorId, Reasons, Step};
use anabranch_search::{ScriptEdge, Searcher, StateId, TimeSlice, searcher};
use anabranch_solver::WORK_PER_CONFLICT;
use std::collections::VecDeque;

/// The time slice of a state that has no other to give way to. Each slice starts with a cold cache, so those of a
/// long path grow to 16 times this.
const LONE_SLICE: u32 = 1_600_000; // Time at 1/4: 0.96 (worst 1.2); at 4x: 0.95 (worst 1.1); 13 runs.
/// What the searcher is told that a script's path has cost beside its work, if it has shown nothing new.
const WORK_PER_REPEAT: u64 = 4_000_000; // Time at 1/4: 1.03 (worst 1.1); at 4x: 0.92 (worst 1.0); 2 runs.
/// The conflicts that a query may take at first if only a fuzzer waits, and that has lately found nothing.
const LONE_QUERY_BUDGET: u64 = 200_000;
/// The states that follow seeds have one part in so many of the work, until they have ended.
const SEED_SHARE: u64 = 3;
/// The time slices that a state may take to finish when the run winds up.
const WIND_UP_SLICES: u32 = 50;

pub struct Frontier<'a> {
    pub id: ExecutorId,
    pub states: States,
    pub searcher: Box<dyn Searcher + 'a>,
    pub reasons: Reasons,
    /// The searcher does not have these meanwhile.
    postponed: Postponed,
    /// The states that follow seeds, the next first. Some have ended.
    seeded: VecDeque<StateId>,
    work_on_seeds: u64,
    /// How many of the worker's discoveries the searcher has been told.
    discoveries_told: usize,
}

/// A time slice under way, with the worker's counts at its start.
pub struct Slice {
    pub id: StateId,
    is_for_seed: bool,
    pub work: u64,
    pub instructions: u64,
    paths: u64,
}

/// Told of a state just before it leaves the frontier.
pub type OnRemove<'r> = &'r mut dyn FnMut(StateId);

impl<'a> Frontier<'a> {
    pub fn new(context: &mut WorkerContext<'a>, id: ExecutorId) -> Self {
        let searcher = searcher(&context.target.options.search, context.target.program, context.seed);
        context.runner.engine.hooks.coverage.passed = searcher.follows_edges().then(Vec::new);
        let (states, reasons, postponed, seeded, work_on_seeds, discoveries_told) = Default::default();
        Self { id, states, searcher, reasons, postponed, seeded, work_on_seeds, discoveries_told }
    }

    /// Adds a state as a root of the execution tree.
    pub fn add_root(&mut self, context: &mut WorkerContext, state: ExecutionState) {
        let tree_node = context.tree.add_root(if self.id == ExecutorId::PRIMARY { "start" } else { "scouts" });
        let is_seeded = state.is_seeded;
        let id = self.insert(context, ExecutionState { tree_node, ..state });
        self.seeded.extend(is_seeded.then_some(id));
    }

    /// Adds a state that comes from another worker, or from earlier.
    pub fn adopt(&mut self, context: &WorkerContext, state: ExecutionState) -> StateId {
        let (is_seeded, id) = (state.is_seeded, self.insert(context, state));
        if is_seeded {
            self.seeded.push_front(id);
        }
        id
    }

    fn insert(&mut self, context: &WorkerContext, state: ExecutionState) -> StateId {
        self.tell_discoveries(context);
        let (place, id) = (state.place(context.runner.engine.image), self.states.add(state));
        self.searcher.add(id, None, place);
        id
    }

    pub fn remove(&mut self, id: StateId) -> Option<Box<ExecutionState>> {
        if !self.postponed.remove(id) {
            self.searcher.remove(id);
        }
        self.states.remove(id)
    }

    fn tell_discoveries(&mut self, context: &WorkerContext) {
        let all = &context.discoveries.edges;
        all[std::mem::replace(&mut self.discoveries_told, all.len())..]
            .iter()
            .for_each(|&edge| self.searcher.covered(edge));
    }

    /// Tells the searcher how a script's graph has grown.
    pub fn tell_script_edges(&mut self, context: &mut WorkerContext) {
        for edge in context.runner.engine.hooks.coverage.script.new_edges.drain(..) {
            let script::ScriptEdge { from, to, opcode, is_under_test } = edge;
            self.searcher.stepped(ScriptEdge { from, to, opcode, is_under_test });
        }
    }

    /// Picks the state that runs: a postponed one or one that follows a seed if their shares allow, and otherwise what
    /// `choose` says.
    pub fn begin_slice(
        &mut self,
        context: &mut WorkerContext,
        choose: impl FnOnce(&States, &mut dyn Searcher) -> Option<StateId>,
    ) -> Result<Slice, Error> {
        context.use_solver_cache_of(self.id);
        self.tell_discoveries(context);
        let (runner, states) = (&mut context.runner, &self.states);
        while self.seeded.pop_front_if(|&mut id| states.get(id).is_none_or(|state| !state.is_seeded)).is_some() {}
        let postponed = self.postponed.due(runner.work(), states.len() > self.postponed.len());
        let is_due = |&id: &StateId| {
            postponed.is_none() && !self.postponed.has(id) && SEED_SHARE * self.work_on_seeds <= runner.work()
        };
        let seeded = self.seeded.front().copied().filter(is_due);
        let id =
            postponed.or(seeded).or_else(|| choose(states, &mut *self.searcher)).filter(|&id| states.get(id).is_some());
        let id = id.ok_or_else(|| Error::Fault("the search has lost a state".into()))?;
        if self.postponed.remove(id) {
            self.searcher.add(id, None, states[id].place(runner.engine.image));
        }
        let (work, instructions, paths) = (runner.work(), runner.instructions(), context.tests.paths);
        runner.slices += 1;
        runner.engine.hooks.coverage.passed.iter_mut().for_each(Vec::clear);
        Ok(Slice { id, is_for_seed: seeded.is_some(), work, instructions, paths })
    }

    /// One hard query must not hold up the other states, so it is postponed, and gets more with each try.
    pub fn bound_queries(&self, context: &mut WorkerContext, id: StateId) {
        let waiting = self.states.len() + usize::from(context.bounds_lone_queries);
        let has_fuzzer = context.target.options.fuzzing != Fuzzing::Off && !context.target.resources.requires_complete;
        let first = context.tests.first_query_budget(waiting).or(has_fuzzer.then_some(LONE_QUERY_BUDGET));
        let mode = &mut context.runner.engine.mode;
        mode.query_budget = first.map(|first| self.states[id].query_budget.amount(first));
        mode.postpones = first.is_some();
    }

    /// Takes the place of [`Self::pause`] for a state whose query has run out of the budget that the mode has.
    pub fn postpone(&mut self, context: &WorkerContext, id: StateId) {
        let next_try = context.runner.engine.mode.query_budget.unwrap_or(0).saturating_mul(4 * WORK_PER_CONFLICT);
        self.searcher.remove(id);
        self.postponed.add(id, next_try, context.runner.work());
    }

    /// Runs a state until its next event, for at most so many instructions.
    pub fn run(&mut self, context: &mut WorkerContext, id: StateId, instructions: u32) -> Event {
        let (is_lone, state) =
            (self.states.len() == 1 && !self.states[id].state.path.is_merged(), &mut self.states[id]);
        if let Some(outcome) = state.outcome.take() {
            return Event::Ended(outcome);
        }
        let long = (state.instructions / 16).clamp(LONE_SLICE.into(), (16 * LONE_SLICE).into()) as u32;
        let slice = if is_lone && state.instructions >= LONE_SLICE.into() { long } else { SLICE };
        context.runner.run_slice(state, slice.min(instructions))
    }

    /// Follows the run of a state, before anything becomes of it. Returns why the machine has halted.
    pub fn charge(&mut self, context: &mut WorkerContext, slice: &Slice) -> Option<Halt> {
        let (state, runner) = (&mut self.states[slice.id], &mut context.runner);
        let (executed, halt) = (runner.instructions() - slice.instructions, runner.engine.mode.halt.take());
        let (discovered, edges) = (&runner.engine.hooks.coverage.discovered, &runner.engine.image.program.edges);
        state.instructions += executed;
        context.has_input |= state.state.path.input_bytes() > 0;
        state.instructions_since_new_coverage =
            if discovered.is_empty() { state.instructions_since_new_coverage + executed } else { 0 };
        let has_discovered = discovered.iter().any(|&edge| edges[edge].user);
        runner.take_reasons(Some(&state.state), &mut self.reasons);
        // A query that the end of the run has cut short was not too hard.
        let halt = halt.filter(|&halt| halt != Halt::Postponed || !runner.deadline.is_due());
        if halt == Some(Halt::Postponed) {
            state.query_budget.raise();
        }
        let is_repeat = state.state.path.coverage.hlpc.ending == Some(Ending::Repeat);
        let work = runner.work() - slice.work + if is_repeat { WORK_PER_REPEAT } else { 0 };
        context.collect_discoveries();
        self.tell_discoveries(context);
        self.tell_script_edges(context);
        let edges = context.runner.engine.hooks.coverage.passed.as_deref().unwrap_or_default();
        self.searcher.charge(slice.id, &TimeSlice { work, edges, has_discovered });
        halt
    }

    /// Follows all that has become of the state.
    pub fn end_slice(&mut self, context: &mut WorkerContext, slice: Slice, on_remove: OnRemove) -> Result<Step, Error> {
        context.collect_discoveries();
        self.tell_discoveries(context);
        let WorkerContext { runner, initial, tests, .. } = context;
        runner.take_reasons(self.states.get(slice.id).map(|it| &it.state), &mut self.reasons);
        if let (work, Some(state)) = (runner.work() - slice.work, self.states.get_mut(slice.id))
            && tests.check_for_hang((runner, initial), state, work, &mut self.reasons)?
        {
            on_remove(slice.id);
            self.remove(slice.id);
        }
        let work = runner.work() - slice.work;
        self.work_on_seeds += if slice.is_for_seed { work } else { 0 };
        Ok(Step { work, paths: tests.paths - slice.paths, ..Step::default() })
    }

    /// Tells the searcher where a state has got to.
    pub fn pause(&mut self, context: &WorkerContext, id: StateId) {
        self.searcher.update(id, self.states[id].place(context.runner.engine.image));
    }

    /// Adds the other side of a fork.
    pub fn fork(&mut self, context: &mut WorkerContext, parent: StateId, other: State) -> StateId {
        let (child, engine) = (self.states[parent].fork(other), &mut context.runner.engine);
        let place = child.place(engine.image);
        let (site, child) = (SourceSite::of(&child.state.path, place.user_pc), self.states.add(child));
        self.seeded.extend(self.states[child].is_seeded.then_some(child));
        self.searcher.add(child, Some(parent), place);
        self.searcher.update(parent, place);
        engine.counters.costs.entry(site).or_default().forks += 1;
        if context.runtime.reserve_tree_nodes(2) {
            let from = context.runner.locator.line_of(engine, site).map(|(file, line)| format!("{file}:{line}"));
            for id in [parent, child] {
                let node = &mut self.states[id].tree_node;
                *node = context.tree.add_child(*node, from.as_deref().unwrap_or_default());
            }
        }
        child
    }

    /// Returns whether a state is feasible. A pending one that is not has ended, unless the run has stopped.
    pub fn is_feasible(
        &mut self,
        context: &mut WorkerContext,
        id: StateId,
        on_remove: OnRemove,
    ) -> Result<bool, Error> {
        match context.runner.engine.solver_for(&mut self.states[id].state.path).need_model_now() {
            Err(Stop::End(outcome)) => self.conclude(context, id, *outcome, on_remove).map(|()| false),
            confirmed => Ok(confirmed.is_ok()),
        }
    }

    /// For a state whose path has ended. It stays only if the run stops before it has its tests.
    pub fn end(
        &mut self,
        context: &mut WorkerContext,
        id: StateId,
        outcome: Box<Outcome>,
        on_remove: OnRemove,
    ) -> Result<(), Error> {
        if self.is_feasible(context, id, on_remove)? {
            return self.conclude(context, id, *outcome, on_remove);
        }
        if let Some(state) = self.states.get_mut(id) {
            state.outcome = Some(outcome);
        }
        Ok(())
    }

    fn conclude(
        &mut self,
        context: &mut WorkerContext,
        id: StateId,
        outcome: Outcome,
        on_remove: OnRemove,
    ) -> Result<(), Error> {
        on_remove(id);
        let Some(mut state) = self.remove(id) else { return Ok(()) };
        let (path, paths) = (&state.state.path, context.tests.paths);
        // Only these need a query or another run for their tests.
        let may_be_cut = path.is_merged() || path.was_concretized || path.is_inexact || path.coverage.hlpc.is_inexact;
        let copy = may_be_cut.then(|| ExecutionState { outcome: Some(outcome.clone().into()), ..state.copy() });
        let written = context.conclude(&mut state, (outcome, true), &mut self.reasons)?;
        if let Some(copy) = copy.filter(|_| written.is_cut_short) {
            self.adopt(context, copy);
        } else if context.tests.paths > paths {
            context.tree.note_end(state.tree_node, written.has_bug);
        }
        Ok(())
    }

    /// Finishes, on their current inputs, copies of the states that have covered something that no test has.
    pub fn wind_up(&mut self, context: &mut WorkerContext) -> Result<(), Error> {
        context.use_solver_cache_of(self.id);
        context.runner.engine.mode = Default::default();
        for id in self.states.ids() {
            let (ExecutionState { state, outcome, initial, .. }, runner) = (&mut self.states[id], &mut context.runner);
            let untested = runner.engine.hooks.coverage.untested(&state.path.coverage).next();
            let Some((_, guard)) = untested.filter(|_| !state.path.is_pending() && outcome.is_none()).cloned() else {
                continue;
            };
            if runner.deadline.is_due() {
                break;
            }
            let (mut copy, mut slices) =
                (ExecutionState::unwatched(state.fork(state.path.clone()), *initial), 1..WIND_UP_SLICES);
            runner.engine.solver_for(&mut copy.state.path).fix_input(guard.as_slice());
            match runner.run_aside(&mut copy, |runner| slices.next().is_some() && !runner.deadline.is_due()) {
                // The run that was to stop at its first bug reports no other.
                Some(Outcome::Bug(_) | Outcome::Leaks(_)) if context.runtime.stops_on_bug() => {}
                Some(outcome) => _ = context.conclude(&mut copy, (outcome, false), &mut self.reasons)?,
                None => {}
            }
        }
        Ok(())
    }
}
