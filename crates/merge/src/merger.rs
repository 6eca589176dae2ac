//! The decisions of merging, in the order in which an executor asks for them: which state runs, where it must halt,
//! and what becomes of it when it forks or arrives somewhere.

use crate::cost::{Loss, SliceCost};
use crate::groups::{GroupId, MergeGroups};
use crate::history::MergeHistory;
use crate::hot::HotVariable;
use crate::merge_points::MergePoints;
use crate::policy::Policy;
use crate::position::Position;
use crate::profitability::Profitability;
use crate::record::MergeRecord;
use crate::similarity::Similarity;
use crate::summary::Summaries;
use crate::unwinding::{self, Unwinding};
use anabranch_ir::graph::Rank;
use anabranch_linux::{Event, State};
use anabranch_machine::brancher::{Forking, Lazy};
use anabranch_machine::{Demand, Demands, Engine, ExecutionMode, Halt, Image, StateDiff};
use anabranch_memory::address::scramble;
use anabranch_search::StateId;
use anabranch_solver::Budget;
use cranelift_entity::SecondaryMap;
use std::path::PathBuf;

/// The time slices that a merge group has before the searcher chooses again.
const BURST: u32 = 32; // Time at 1/4: 0.98 (worst 1.1); at 4x: 1.03 (worst 1.5); 12 runs.
/// After so many iterations of a loop without a fork, a state no longer waits for others at the loop's end.
const IDLE_ITERATIONS: u8 = 4; // Time at 1/4: 1.00 (worst 1.1); at 4x: 0.99 (worst 1.0); 6 runs.
/// The conflicts that a merged state's query may take at first.
const FIRST_QUERY_BUDGET: u64 = 1_670; // Time at 1/4: 1.00 (worst 1.1); at 4x: 1.03 (worst 1.3); 7 runs.
/// The instructions for which a state that was unmerged stays so, beyond twice those that it had executed.
const LEAST_APART: u64 = 10_000; // Time at other values: unknown, since no measured run reads it.

#[derive(Default)]
pub struct Merger {
    pub policy: Policy,
    pub records: SecondaryMap<StateId, MergeRecord>,
    similarity: Similarity,
    merge_points: MergePoints<StateId>,
    groups: MergeGroups<Position>,
    history: MergeHistory,
    profitability: Profitability,
    summaries: Summaries,
    /// The functions at which the machine halts for a summary. The execution mode has them during a time slice.
    demand: Option<Demands>,
    /// One for all states, since a merged state stands for many that would each have their own.
    query_budget: Budget,
    next: NextToRun,
    counts: Counts,
}

#[derive(Default)]
struct NextToRun {
    /// The group of the state that is running.
    group: Option<GroupId>,
    /// A state of the group that goes on, and the time slices that the group has left.
    burst: Option<(StateId, u32)>,
    /// A state that is behind another on a similar path.
    behind: Option<StateId>,
}

#[derive(Default)]
struct Counts {
    merges: u64,
    regions: u64,
    forwarded: u64,
    back_offs: u64,
    group_slices: u64,
    widest_state: f64,
}

impl Merger {
    /// `cache` is the folder in which the program is cached.
    pub fn new(policy: Policy, cache: Option<PathBuf>) -> Self {
        let similarity = if policy.is_for_interpreter {
            Similarity::for_interpreter()
        } else {
            Similarity::new(policy.estimates, cache)
        };
        Self { similarity, demand: policy.summarises.then(Demands::default), policy, ..Self::default() }
    }

    /// Whether a state that has executed so many instructions may merge with others, or use a summary.
    pub fn may_merge(&self, id: StateId, state: &State, instructions: u64) -> bool {
        instructions >= self.records[id].apart_until
            && state.process.is_under_test()
            && state.is_alone()
            && !state.path.follows_model()
    }

    /// The searcher's choice, or the state of its group that is furthest behind.
    pub fn choose(
        &mut self,
        is_live: impl Fn(StateId) -> bool,
        select: impl FnOnce() -> Option<StateId>,
    ) -> Option<StateId> {
        let behind = self.next.behind.take().filter(|&id| is_live(id));
        self.counts.forwarded += u64::from(behind.is_some());
        let (chosen, slices) = match (self.next.burst.take(), behind) {
            (_, Some(behind)) => (behind, BURST),
            (Some((member, slices @ 1..)), _) if is_live(member) => (member, slices - 1),
            _ => (select()?, BURST),
        };
        let all_have_arrived = |&group: &GroupId| self.groups.earliest(group).is_some_and(|(_, it)| it.is_deferred());
        if let Some(group) = self.groups.of(chosen).filter(|_| self.policy.is_for_interpreter).filter(all_have_arrived)
        {
            self.groups.dissolve(group);
        }
        let earliest = self.groups.of(chosen).and_then(|group| self.groups.earliest(group));
        self.next.burst = earliest.map(|(id, _)| (id, slices));
        Some(earliest.map_or(chosen, |(id, _)| id))
    }

    /// The mode for a state's time slice. [`Self::end_slice`] must get it back.
    pub fn begin_slice(&mut self, id: StateId, state: &State, may_merge: bool, image: &Image) -> ExecutionMode {
        let is_lazy = self.policy.unwind.is_some() || self.policy.veritests && may_merge;
        let mut mode = if is_lazy { ExecutionMode::new(&Lazy) } else { ExecutionMode::new(&Forking) };
        mode.demand = self.demand.take_if(|_| may_merge);
        mode.may_merge = may_merge && self.policy.groups.is_some() && !self.policy.is_for_interpreter;
        mode.query_budget = self.policy.backs_off.then(|| self.query_budget.amount(FIRST_QUERY_BUDGET));
        self.merge_points.leave(id);
        let (member, record) = (self.groups.remove(id), &mut self.records[id]);
        self.next.group = member.as_ref().map(|&(group, _)| group);
        mode.stops_at_script_steps = self.policy.is_for_interpreter && member.is_some();
        mode.barrier = member.and_then(|(group, waited_at)| {
            let here = Position::of(&state.process, image, None)?;
            let is_at_loop_end = here != waited_at;
            record.idle_iterations = record.idle_iterations.saturating_add(is_at_loop_end.into());
            // Those that wait where it has arrived are too different, and will be so for a while.
            let next = match record.has_arrived && (!is_at_loop_end || record.idle_iterations > IDLE_ITERATIONS) {
                true => self.groups.after(group, waited_at),
                false => self.groups.earliest(group).map(|(_, position)| position),
            };
            next.filter(|next| !next.is_deferred()).map(|next| here.barrier_before(next))
        });
        if self.policy.unwind.is_some() {
            mode.barrier = unwinding::barrier(state, image, mode.barrier);
        }
        mode
    }

    /// After a time slice that took this much work.
    pub fn end_slice(&mut self, mode: ExecutionMode, work: u64) {
        self.demand = self.demand.take().or(mode.demand);
        let slices = self.next.burst.take().map_or(BURST, |(_, slices)| slices);
        let Some(group) = self.next.group.take() else { return };
        self.counts.group_slices += 1;
        self.groups.age(group, work);
        let size = self.groups.len(group);
        if size < 2 || self.policy.groups.is_none_or(|bounds| size > bounds.size) {
            return self.groups.dissolve(group);
        }
        self.next.burst = self.groups.earliest(group).map(|(id, _)| (id, slices));
    }

    /// After a query was postponed. Returns the conflicts that it may take next time.
    pub fn raise_query_budget(&mut self) -> u64 {
        self.query_budget.raise();
        self.query_budget.amount(FIRST_QUERY_BUDGET)
    }

    /// Whether the state's last time slice ended before [`Self::enter_function`] was done with it.
    pub fn is_entering(&self, id: StateId) -> bool {
        self.records[id].has_entered
    }

    /// For a state that has just entered a function. Makes it return by a summary, if there is one.
    pub fn enter_function(&mut self, id: StateId, state: &mut State, engine: &mut Engine) -> Event {
        let event = self.summaries.enter(state, engine, &mut self.similarity);
        self.records[id].has_entered = event.is_some();
        engine.mode.halt = match event {
            Some(_) => engine.mode.halt.filter(|halt| matches!(halt, Halt::NeedsUnmerging | Halt::Postponed)),
            None => Some(Halt::Entered),
        };
        event.unwrap_or(Event::Paused)
    }

    /// Runs both sides of a branch through the region that starts there. Returns a state for each exit.
    pub fn veritest(&mut self, sides: [State; 2], engine: &mut Engine) -> Vec<State> {
        let (exits, merges) = crate::region::veritest(engine, &mut self.similarity, sides);
        self.counts.regions += 1;
        self.counts.merges += merges;
        exits
    }

    /// The two sides of a fork start a merge group, unless they are in one.
    pub fn note_fork(&mut self, ids: [StateId; 2], states: [&State; 2], may_merge: bool, mode: &mut ExecutionMode) {
        let ([parent, child], function) = (ids, states[0].process.function());
        let record = &mut self.records[parent];
        record.idle_iterations = 0;
        record.forked_in = (states[1].path.coverage.hlpc.instruction > 0).then(|| states[1].process.function());
        self.records[child] = record.clone();
        if let Some(demand) = mode.demand.as_mut().filter(|demand| demand[function] != Demand::Never) {
            demand[function] = Demand::Always;
        }
        if self.policy.is_for_interpreter && !self.profitability.is_promising(function) {
            self.next.group.take().into_iter().for_each(|group| self.groups.dissolve(group));
        } else if self.next.group.is_none() && may_merge {
            self.next.group = self.policy.groups.map(|bounds| self.groups.create(bounds.patience));
        }
        if self.policy.forwards {
            self.history.fork(parent, child);
        }
    }

    /// Makes a merge group of states that were one on another worker.
    pub fn adopt_group<'s>(&mut self, members: impl ExactSizeIterator<Item = (StateId, &'s State)>, image: &Image) {
        if let Some(bounds) = self.policy.groups.filter(|_| members.len() > 1) {
            self.next.group = Some(self.groups.create(bounds.patience));
            members.for_each(|(id, state)| self.pause(id, state, image));
            self.end_slice(ExecutionMode::default(), 0);
        }
    }

    /// Lets a state wait in the middle of something. It must move before it can merge.
    pub fn pause(&mut self, id: StateId, state: &State, image: &Image) {
        let Some(group) = self.next.group else { return };
        self.records[id].has_arrived = false;
        if let Some(position) = Position::of(&state.process, image, None) {
            self.groups.add(group, id, position);
        }
    }

    /// Comes before [`Self::arrive`], for the bound of bounded model checking.
    pub fn check_unwinding(&mut self, id: StateId, state: &State, image: &Image, rank: Option<Rank>) -> Unwinding {
        let bound = self.policy.unwind.filter(|_| state.process.is_under_test());
        bound.map_or(Unwinding::default(), |bound| self.records[id].loops.check(bound, &state.process, image, rank))
    }

    /// The position of a state that has halted for others, if it may meet any there.
    pub fn arrive(&mut self, id: StateId, state: &State, image: &Image, halt: Halt) -> Option<Position> {
        self.next.group?;
        let position = Position::of(&state.process, image, halt.rank())?;
        self.records[id].has_arrived = true;
        // At the end of a script's instruction, a state waits until all its group has come.
        let waits_for_all =
            halt == Halt::ScriptStep || self.policy.unwind.is_some() && unwinding::is_failing(state, image);
        Some(if waits_for_all { position.deferred() } else { position })
    }

    /// A waiting state that this one should merge into, with what differs between them. Only states of one `family`
    /// meet. If there is none, the state is noted at its merge point.
    pub fn find_partner<'s>(
        &mut self,
        id: StateId,
        (family, position): (u32, &Position),
        states: impl Fn(StateId) -> &'s State,
        engine: &Engine,
    ) -> Option<(StateId, StateDiff)> {
        let family = family ^ self.records[id].family ^ states(id).path.coverage.hlpc.node as u32;
        self.merge_points.arrive(id, (family, position), states, (&mut self.similarity, engine))
    }

    /// After `id` has become a part of `partner`, which is now `merged`.
    pub fn note_merge(&mut self, id: StateId, partner: StateId, merged: &State) {
        let (gone, record) = (std::mem::take(&mut self.records[id]), &mut self.records[partner]);
        [record.forked_in, gone.forked_in].into_iter().flatten().for_each(|it| self.profitability.note_merge(it));
        record.loops.merge_from(&gone.loops);
        self.counts.merges += 1;
        self.counts.widest_state = self.counts.widest_state.max(merged.path.multiplicity());
        self.remove(id);
    }

    /// Lets a state wait that has found no partner. If that crowds its merge point, the states there are returned, and
    /// each should look for a partner again.
    pub fn wait(
        &mut self,
        id: StateId,
        state: &State,
        (family, position): (u32, &Position),
        image: &Image,
    ) -> Vec<StateId> {
        if self.policy.forwards
            && self.history.stop(id, self.similarity.key(image, &state.process, position) ^ u64::from(family))
        {
            self.next.behind = Some(id);
        }
        self.next.group.into_iter().for_each(|group| self.groups.add(group, id, position.clone()));
        self.merge_points.regroup(id, state.process.pc())
    }

    /// A merged state starts again from `origin`, and stays unmerged until it is well past where it was.
    pub fn note_unmerge(&mut self, id: StateId, instructions: u64, origin: MergeRecord) {
        let apart_until = 2 * instructions.max(self.records[id].apart_until) + LEAST_APART;
        self.records[id] = MergeRecord { apart_until, family: self.records[id].family, ..origin };
        self.counts.back_offs += 1;
    }

    /// The two parts of a merged state start again from `origin`. The first has that state's id.
    pub fn note_split(&mut self, ids: [StateId; 2], origin: &MergeRecord) {
        let family = self.records[ids[0]].family;
        for (side, id) in (1..).zip(ids) {
            self.history.remove(id);
            self.records[id] = MergeRecord { family: scramble(u64::from(family) << 2 | side), ..origin.clone() };
        }
        self.counts.back_offs += 1;
    }

    /// Counts a time slice of a state that has executed so many instructions since its first fork.
    pub fn charge(&mut self, id: StateId, state: &State, slice: &SliceCost, instructions: u64) -> Option<Loss> {
        let path = Some(&state.path).filter(|path| self.policy.backs_off && path.is_merged() && !path.is_pending())?;
        self.records[id].cost.add(slice, path.multiplicity(), instructions)
    }

    /// Forgets a state that has ended or left.
    pub fn remove(&mut self, id: StateId) {
        self.records[id] = MergeRecord::default();
        self.merge_points.leave(id);
        self.history.remove(id);
        if let Some((group, _)) = self.groups.remove(id)
            && self.next.group != Some(group)
            && self.groups.len(group) < 2
        {
            self.groups.dissolve(group);
        }
    }

    pub fn group_of(&self, id: StateId) -> Option<GroupId> {
        self.groups.of(id)
    }

    pub fn merges(&self) -> u64 {
        self.counts.merges + self.summaries.merges
    }

    /// The time slices that were spent in merge groups, and the most paths that one state has stood for.
    pub fn progress(&self) -> (u64, f64) {
        (self.counts.group_slices, self.counts.widest_state)
    }

    /// By their names in the summary.
    pub fn counters(&self) -> [(&'static str, u64); 5] {
        [
            ("regions", self.counts.regions),
            ("summaries-made", self.summaries.made),
            ("summaries-used", self.summaries.used),
            ("forwarded", self.counts.forwarded),
            ("back-offs", self.counts.back_offs),
        ]
    }

    /// Those that kept the most states apart come first.
    pub fn hot_variables(&self, image: &Image) -> Vec<HotVariable> {
        self.similarity.hot_variables(image)
    }
}
