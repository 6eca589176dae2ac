//! Symbolic execution with state merging. The [`Merger`] makes each decision, and this executor carries it out on its
//! states.

use super::eager_tests::EagerTests;
use super::frontier::{Frontier, Slice};
use super::jobs;
use crate::context::WorkerContext;
use crate::execution::ExecutionState;
use anabranch_expr::Expr;
use anabranch_expr::choices::{self, Results};
use anabranch_linux::{Event, State};
use anabranch_machine::{Halt, Incompleteness};
use anabranch_memory::uninit;
use anabranch_merge::{MergeRecord, Merger, Policy, Position, SliceCost};
use anabranch_results::{Counter, HotVariable, Reason};
use anabranch_runtime::{
    Choice, Deliver, Error, Executor, ExecutorId, Label, Loads, Statistics, Step, drop_in_background,
};
use anabranch_search::StateId;
use anabranch_solver::WORK_PER_CONFLICT;
use rustc_hash::FxHashMap;

/// The time slices in merge groups that show an executor to be busy with merging.
const LEAST_GROUP_SLICES: u64 = 64; // Time at 1/4: 0.98 (worst 1.3); at 4x: 0.98 (worst 1.2); 12 runs.

/// The summary names this many hot variables.
pub const MOST_HOT_VARIABLES: usize = 16;

pub struct MergedExecutor<'a> {
    frontier: Frontier<'a>,
    merger: Merger,
    eager_tests: EagerTests,
    /// The merge record of each of the worker's origins, by the number of its initial state.
    origin_records: FxHashMap<u32, MergeRecord>,
}

impl<'a> MergedExecutor<'a> {
    pub fn new(context: &mut WorkerContext<'a>, policy: Policy) -> Self {
        let merger = Merger::new(policy, context.target.resources.cache.clone());
        let (eager_tests, origin_records) = Default::default();
        Self { frontier: Frontier::new(context, ExecutorId::PRIMARY), merger, eager_tests, origin_records }
    }

    fn may_merge(&self, id: StateId) -> bool {
        let state = &self.frontier.states[id];
        !state.is_seeded && self.merger.may_merge(id, &state.state, state.instructions)
    }

    /// Runs a state until its next event. A call that has a summary takes no time slice of its own.
    fn advance(&mut self, context: &mut WorkerContext, id: StateId, instructions: u32) -> Event {
        if self.frontier.states[id].outcome.is_some() || !self.merger.is_entering(id) {
            let event = self.frontier.run(context, id, instructions);
            let has_entered = matches!(event, Event::Paused) && context.runner.engine.mode.halt == Some(Halt::Entered);
            if !(has_entered && self.may_merge(id)) {
                return event;
            }
        }
        let event = self.merger.enter_function(id, &mut self.frontier.states[id].state, &mut context.runner.engine);
        context.runner.merges = self.merger.merges();
        event
    }

    fn handle(
        &mut self,
        context: &mut WorkerContext,
        id: StateId,
        event: Event,
        halt: Option<Halt>,
    ) -> Result<(), Error> {
        match (event, halt) {
            (Event::Forked(path), _) => {
                let other = self.frontier.states[id].state.fork(path);
                self.note_origin(context, id, &other);
                if other.path.is_pending() && self.merger.policy.unwind.is_none() {
                    return self.veritest(context, id, other);
                }
                for side in [id, self.fork(context, id, other)] {
                    self.merger.pause(side, &self.frontier.states[side].state, context.runner.engine.image);
                }
            }
            (Event::Ended(outcome), _) => self.frontier.end(context, id, outcome, &mut |id| self.merger.remove(id))?,
            (_, Some(halt @ (Halt::Arrived(_) | Halt::Entered | Halt::MergeHint | Halt::ScriptStep))) => {
                self.arrive(context, id, halt)?;
            }
            (_, Some(Halt::NeedsUnmerging)) => self.unmerge(context, id),
            (_, Some(Halt::Postponed)) if context.runner.engine.mode.postpones => self.frontier.postpone(context, id),
            _ => {
                self.frontier.pause(context, id);
                self.merger.pause(id, &self.frontier.states[id].state, context.runner.engine.image);
            }
        }
        Ok(())
    }

    fn fork(&mut self, context: &mut WorkerContext, parent: StateId, other: State) -> StateId {
        let ids = [parent, self.frontier.fork(context, parent, other)];
        let (states, may_merge) = (ids.map(|id| &self.frontier.states[id].state), self.may_merge(parent));
        self.merger.note_fork(ids, states, may_merge, &mut context.runner.engine.mode);
        ids[1]
    }

    /// Lets the inputs of an initial state start again from its first fork, if they must, and not from its beginning.
    fn note_origin(&mut self, context: &mut WorkerContext, id: StateId, other: &State) {
        let (first, record) = (&mut self.frontier.states[id], &self.merger.records[id]);
        if first.depth == 0 && !record.was_unmerged() && !first.state.path.is_merged() {
            let before = first.state.fork(first.state.path.before_fork(&other.path));
            context.origins[first.initial as usize] = first.with(before);
            self.origin_records.insert(first.initial, record.clone());
        }
    }

    fn is_feasible(&mut self, context: &mut WorkerContext, id: StateId) -> Result<bool, Error> {
        self.frontier.is_feasible(context, id, &mut |id| self.merger.remove(id))
    }

    /// Runs both sides of a branch through the region that starts there, and goes on with each feasible exit.
    fn veritest(&mut self, context: &mut WorkerContext, id: StateId, other: State) -> Result<(), Error> {
        let first = &mut self.frontier.states[id];
        first.depth += 1;
        first.hangs.note_progress();
        let own = first.state.fork(first.state.path.clone());
        let mut exits = self.merger.veritest([own, other], &mut context.runner.engine).into_iter();
        context.runner.merges = self.merger.merges();
        exits.next().into_iter().for_each(|exit| first.state = exit);
        let others: Vec<_> = exits.map(|exit| self.fork(context, id, exit)).collect();
        for id in std::iter::once(id).chain(others) {
            if self.is_feasible(context, id)? {
                self.arrive(context, id, Halt::MergeHint)?;
            }
        }
        Ok(())
    }

    /// Lets a state that has halted for others merge with one that waits at the same place, or else wait there.
    fn arrive(&mut self, context: &mut WorkerContext, id: StateId, halt: Halt) -> Result<(), Error> {
        let image = context.runner.engine.image;
        if !self.is_within_bound(context, id, halt)? {
            return Ok(());
        }
        let Some(position) = self.merger.arrive(id, &self.frontier.states[id].state, image, halt) else {
            return Ok(());
        };
        if !self.try_merge(context, id, &position)? {
            let waiting = &self.frontier.states[id];
            for member in self.merger.wait(id, &waiting.state, (waiting.initial, &position), image) {
                self.try_merge(context, member, &position)?;
            }
        }
        Ok(())
    }

    /// Under bounded model checking, ends a state that has gone past the bound. Returns whether the state goes on.
    fn is_within_bound(&mut self, context: &mut WorkerContext, id: StateId, halt: Halt) -> Result<bool, Error> {
        let (state, image) = (&self.frontier.states[id].state, context.runner.engine.image);
        let unwinding = self.merger.check_unwinding(id, state, image, halt.rank());
        if unwinding.asks && !self.is_feasible(context, id)? {
            return Ok(false);
        }
        let Some((what, bound)) = unwinding.is_cut.zip(self.merger.policy.unwind) else { return Ok(true) };
        let Frontier { states, reasons, .. } = &mut self.frontier;
        self.eager_tests.write(context, &mut states[id])?;
        let why = Incompleteness::new(Reason::Unwind, format!("{what} goes on past --unwind {bound}"));
        context.runner.leave_out(Some(&states[id].state), why, reasons);
        self.remove(id);
        Ok(false)
    }

    /// This is where two states merge. Returns whether the state has become a part of another.
    fn try_merge(&mut self, context: &mut WorkerContext, id: StateId, position: &Position) -> Result<bool, Error> {
        let (states, engine) = (&self.frontier.states, &context.runner.engine);
        let found = self.merger.find_partner(id, (states[id].initial, position), |id| &states[id].state, engine);
        let Some((partner, diff)) = found else { return Ok(false) };
        if !self.merger.policy.is_for_interpreter {
            self.eager_tests.write(context, &mut self.frontier.states[id])?;
            self.eager_tests.write(context, &mut self.frontier.states[partner])?;
        }
        self.frontier.searcher.merged(id, partner);
        let Some(gone) = self.frontier.remove(id) else { return Ok(true) };
        let merged = &mut self.frontier.states[partner];
        merged.state.merge_from(&gone.state, diff, &mut context.runner.engine);
        merged.merge_from(&gone);
        context.tree.note_merge(gone.tree_node, merged.tree_node);
        self.merger.note_merge(id, partner, &merged.state);
        context.runner.merges = self.merger.merges();
        Ok(true)
    }

    /// A state's inputs as they were at their first fork.
    fn at_origin(&mut self, context: &mut WorkerContext, id: StateId) -> (ExecutionState, MergeRecord) {
        let merged = &self.frontier.states[id];
        let mut again = context.origins[merged.initial as usize].copy();
        let (path, own) = (&mut again.state.path, &merged.state.path);
        (path.condition, path.model) = (own.condition.clone(), own.model.clone());
        let record = self.origin_records.get(&merged.initial).cloned().unwrap_or_default();
        (ExecutionState { depth: merged.depth, tree_node: merged.tree_node, ..again.unseeded() }, record)
    }

    /// Runs the inputs of a merged state again without merging, which gives exactly the unmerged states.
    fn unmerge(&mut self, context: &mut WorkerContext, id: StateId) {
        let (again, record) = self.at_origin(context, id);
        self.merger.note_unmerge(id, self.frontier.states[id].instructions, record);
        self.frontier.states[id] = again;
    }

    /// Runs the inputs on each side of a condition again, as two states that never merge with each other. All that the
    /// condition has selected is then concrete, and the rest merges as before. Returns whether both sides have inputs.
    fn split(&mut self, context: &mut WorkerContext, id: StateId, selector: &Expr) -> bool {
        let ((mut again, record), selector) = (self.at_origin(context, id), uninit::as_zeros(selector));
        let (mut other, engine) = (again.state.path.clone(), &mut context.runner.engine);
        if !engine.solver_for(&mut other).try_assume(&selector)
            || !engine.solver_for(&mut again.state.path).try_assume(&selector.not())
        {
            return false;
        }
        let other = again.state.fork(other);
        self.frontier.states[id] = again;
        let ids = [id, self.frontier.fork(context, id, other)];
        self.merger.note_split(ids, &record);
        true
    }

    /// Counts the time slice of a merged state that goes on. Returns whether the state has been split for its cost.
    fn split_if_expensive(&mut self, context: &mut WorkerContext, slice: &Slice, before: Results) -> bool {
        let (id, runner, now) = (slice.id, &mut context.runner, choices::results());
        let state = &mut self.frontier.states[id];
        let cost = SliceCost {
            work: runner.work() - slice.work,
            instructions: runner.instructions() - slice.instructions,
            results: Results { choices: now.choices - before.choices, others: now.others - before.others },
        };
        let since_fork = state.instructions.saturating_sub(context.origins[state.initial as usize].instructions);
        let Some(loss) = self.merger.charge(id, &state.state, &cost, since_fork) else { return false };
        let unmerges = loss.exceeds_all_paths && runner.engine.solver_for(&mut state.state.path).can_be_unmerged();
        loss.selector.is_some_and(|selector| self.split(context, id, &selector))
            || unmerges && {
                self.unmerge(context, id);
                true
            }
    }

    fn remove(&mut self, id: StateId) {
        self.merger.remove(id);
        self.frontier.remove(id);
    }
}

impl<'a> Executor<WorkerContext<'a>> for MergedExecutor<'a> {
    fn step(&mut self, context: &mut WorkerContext, instructions: u32) -> Result<Step, Error> {
        let slice = self.frontier.begin_slice(context, |states, searcher| {
            self.merger.choose(|id| states.get(id).is_some(), || searcher.select())
        })?;
        let (id, may_merge, engine) = (slice.id, self.may_merge(slice.id), &mut context.runner.engine);
        engine.mode = self.merger.begin_slice(id, &self.frontier.states[id].state, may_merge, engine.image);
        // A merged state waits with its whole group, while the portfolio's other executor goes on. Any other waits alone.
        let has_own_budget = self.merger.policy.is_for_interpreter
            || !self.frontier.states[id].state.path.is_merged() && self.merger.policy.unwind.is_none();
        if has_own_budget {
            self.frontier.bound_queries(context, id);
        }
        let (results, searched) = (choices::results(), context.runner.engine.solver.statistics().search_work);
        let event = self.advance(context, id, instructions);
        let halt = self.frontier.charge(context, &slice);
        if !(matches!(event, Event::Paused) && self.split_if_expensive(context, &slice, results)) {
            self.handle(context, id, event, halt)?;
        }
        let step = self.frontier.end_slice(context, slice, &mut |id| self.merger.remove(id))?;
        self.merger.end_slice(std::mem::take(&mut context.runner.engine.mode), step.work);
        let is_postponed = halt == Some(Halt::Postponed) && !has_own_budget;
        let postponed_work = is_postponed.then(|| self.merger.raise_query_budget().min(1 << 32) * WORK_PER_CONFLICT);
        let (group_slices, widest_state) = self.merger.progress();
        let search_work = context.runner.engine.solver.statistics().search_work - searched;
        Ok(Step { postponed_work, search_work, is_merging: group_slices > LEAST_GROUP_SLICES, widest_state, ..step })
    }

    fn add_input(&mut self, context: &mut WorkerContext, state: ExecutionState) {
        self.frontier.add_root(context, state);
    }

    fn loads(&self) -> Loads {
        self.frontier.states.load().of(self.frontier.id)
    }

    fn export(
        &mut self,
        context: &mut WorkerContext,
        _: ExecutorId,
        choice: Choice,
        deliver: Deliver,
    ) -> Result<(), Error> {
        for units in jobs::choose(&self.frontier, choice, |id| self.merger.group_of(id)) {
            let records = units.iter().flatten().map(|&id| self.merger.records[id].clone()).collect();
            deliver(jobs::pack(&self.frontier, context, &units, &records))?;
            if !matches!(choice, Choice::All(_)) {
                units.into_iter().flatten().for_each(|id| self.remove(id));
            }
        }
        Ok(())
    }

    fn import(&mut self, context: &mut WorkerContext, _: Label, bytes: &[u8]) -> Result<(), Error> {
        let (units, records) = jobs::unpack(&mut self.frontier, context, bytes)?;
        let mut records = records.into_iter();
        for unit in units {
            let ids: Vec<_> = unit.into_iter().map(|state| self.frontier.adopt(context, state)).collect();
            ids.iter().zip(&mut records).for_each(|(&id, record)| self.merger.records[id] = record);
            let members = ids.iter().map(|&id| (id, &self.frontier.states[id].state));
            self.merger.adopt_group(members, context.runner.engine.image);
        }
        Ok(())
    }

    fn report(&self, context: &WorkerContext, statistics: &mut Statistics) {
        statistics.reasons[self.frontier.id.index()].add_all(&self.frontier.reasons);
        let (figures, counters) = (&mut statistics.figures, self.merger.counters().into_iter());
        figures.merges = self.merger.merges();
        figures
            .merging
            .extend(counters.filter(|it| it.1 > 0).map(|(name, count)| Counter { name: name.into(), count }));
        let hottest = self.merger.hot_variables(context.runner.engine.image).into_iter().take(MOST_HOT_VARIABLES);
        figures.hot_variables.extend(hottest.map(|it| HotVariable {
            name: it.name,
            function: it.function,
            states: it.states,
        }));
    }

    fn wind_up(&mut self, context: &mut WorkerContext) -> Result<(), Error> {
        self.frontier.wind_up(context)
    }

    fn discard(self: Box<Self>) {
        drop_in_background(self.frontier.states);
    }
}
