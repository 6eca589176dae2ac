//! State merging in the loop: which states run together, where each must stop, and what happens when two meet.

mod policy;
mod prospects;
mod scouts;
mod unwinding;
mod witnesses;

pub use scouts::Scouts;
pub use unwinding::Turns;

use crate::explorer::Explorer;
use crate::states::Live;
use crate::{Error, Options};
use anabranch_ir::graph::Rank;
use anabranch_kernel::State;
use anabranch_machine::{Demand, Demands, Engine, Manner};
use anabranch_merge::{Judge, Meetings, Position, Summaries, veritest};
use anabranch_results::{Counter, HotVariable};
use anabranch_search::{CohortId, Cohorts, StateId, Trails};
use policy::Policy;
use prospects::Prospects;
use witnesses::Witnesses;

/// The turns that a cohort has before the search chooses again.
const BURST: u32 = 32;
/// After so many turns of a loop without a fork, a state no longer waits for others at the loop's end.
const IDLE_TURNS: u8 = 4;
/// The conflicts that a merged state's query may take at first. Each time that is too few, it grows fourfold.
const FIRST_ALLOWANCE: u64 = 1_670;
/// The instructions for which a state that was taken apart stays so, beyond twice those that it had executed.
const LEAST_APART: u64 = 10_000;
/// The summary names this many hot variables.
pub const MOST_HOT: usize = 16;

#[derive(Default)]
pub struct Merger {
    policy: Policy,
    pub judge: Judge,
    meetings: Meetings<StateId>,
    cohorts: Cohorts<Position>,
    trails: Trails,
    pub summaries: Summaries,
    /// The machine's demand for summaries, while a state runs that may use none.
    demand: Option<Demands>,
    witnesses: Witnesses,
    prospects: Prospects,
    /// Each launch as it was before it first forked.
    pub origins: Vec<Live>,
    /// The cohort of the state that is running.
    running: Option<CohortId>,
    /// A state of the cohort that goes on, and the turns that it has left.
    burst: Option<(StateId, u32)>,
    /// A state that is behind another on a similar path.
    behind: Option<StateId>,
    /// The most paths that a state has stood for.
    most_paths: f64,
    cohort_turns: u64,
    merges: u64,
    regions: u64,
    forwarded: u64,
    rewinds: u64,
}

impl Merger {
    pub fn new(options: &Options, engine: &mut Engine) -> Self {
        let policy = Policy::new(options);
        engine.course.allowance = policy.backs_off.then_some(FIRST_ALLOWANCE);
        engine.course.demand = policy.summarises.then(Default::default);
        let judge =
            if policy.gathers { Judge::for_interpreter() } else { Judge::new(policy.estimates, options.cache.clone()) };
        Self { judge, policy, ..Self::off() }
    }

    fn off() -> Self {
        Self::default()
    }

    pub fn is_on(&self) -> bool {
        self.policy.is_on()
    }

    pub fn merges(&self) -> u64 {
        self.merges + self.summaries.merges
    }

    pub fn cohort_of(&self, id: StateId) -> Option<CohortId> {
        self.cohorts.of(id)
    }

    pub fn are_together(&self, a: StateId, b: StateId) -> bool {
        self.cohort_of(a).is_some() && self.cohort_of(a) == self.cohort_of(b)
    }

    pub fn unwind(&self) -> Option<u32> {
        self.policy.unwind
    }

    pub fn counters(&self, scouted: u64) -> Vec<Counter> {
        let all = [
            ("regions", self.regions),
            ("summaries-made", self.summaries.made),
            ("summaries-used", self.summaries.used),
            ("forwarded", self.forwarded),
            ("scouted-paths", scouted),
            ("back-offs", self.rewinds),
        ];
        all.into_iter()
            .filter(|&(_, count)| count > 0)
            .map(|(name, count)| Counter { name: name.into(), count })
            .collect()
    }

    pub fn hot_variables(&self, engine: &Engine) -> Vec<HotVariable> {
        let hottest = self.judge.hot_variables(engine.image).into_iter().take(MOST_HOT);
        hottest.map(|it| HotVariable { name: it.name, function: it.function, states: it.states }).collect()
    }
}

impl Explorer<'_> {
    /// The search's choice, or the state of its cohort that is furthest behind.
    pub(crate) fn choose(&mut self) -> Option<StateId> {
        let merger = &mut self.merger;
        let behind = merger.behind.take().filter(|&id| self.states.get(id).is_some());
        merger.forwarded += u64::from(behind.is_some());
        let (chosen, turns) = match (merger.burst.take(), behind) {
            (_, Some(behind)) => (behind, BURST),
            (Some((member, turns @ 1..)), _) if self.states.get(member).is_some() => (member, turns - 1),
            _ => (self.searcher.select()?, BURST),
        };
        let cohort = merger.cohorts.of(chosen);
        let has_gathered = |&cohort: &CohortId| merger.cohorts.earliest(cohort).is_some_and(|(_, it)| it.is_deferred());
        if let Some(cohort) = cohort.filter(|_| merger.policy.gathers).filter(has_gathered) {
            merger.cohorts.dissolve(cohort);
        }
        let earliest = merger.cohorts.of(chosen).and_then(|cohort| merger.cohorts.earliest(cohort));
        merger.burst = earliest.map(|(id, _)| (id, turns));
        Some(earliest.map_or(chosen, |(id, _)| id))
    }

    /// Sets the machine's course for a state's turn.
    pub(crate) fn steer(&mut self, id: StateId) {
        let (merger, course) = (&mut self.merger, &mut self.engine.course);
        let Some(live) = self.states.get_mut(id).filter(|_| merger.policy.is_on()) else { return };
        let may_merge = live.may_merge();
        let guesses = merger.policy.unwind.is_some() || merger.policy.veritests && may_merge;
        course.manner = if guesses { Manner::Guessing } else { Manner::Asking };
        if may_merge != course.demand.is_some() {
            std::mem::swap(&mut course.demand, &mut merger.demand);
        }
        merger.meetings.leave(id);
        let member = merger.cohorts.remove(id);
        merger.running = member.as_ref().map(|&(cohort, _)| cohort);
        course.gathers = merger.policy.gathers && member.is_some();
        course.barrier = member.and_then(|(cohort, waited_at)| {
            let here = Position::of(&live.state.process, self.engine.image, None)?;
            let is_at_loop_end = here != waited_at;
            live.idle_turns = if is_at_loop_end { live.idle_turns.saturating_add(1) } else { live.idle_turns };
            // Those that wait where it has arrived are too different, and will be so for a while.
            let next = match live.has_arrived && (!is_at_loop_end || live.idle_turns > IDLE_TURNS) {
                true => merger.cohorts.after(cohort, waited_at),
                false => merger.cohorts.earliest(cohort).map(|(_, position)| position),
            };
            next.filter(|next| !next.is_deferred()).map(|next| here.barrier_before(next))
        });
        if merger.policy.unwind.is_some() {
            course.barrier = unwinding::barrier(&live.state, self.engine.image, course.barrier);
        }
    }

    /// After a turn that took this much work.
    pub(crate) fn settle_cohort(&mut self, work: u64) {
        let merger = &mut self.merger;
        (self.engine.course.barrier, self.engine.course.gathers) = (None, false);
        let turns = merger.burst.take().map_or(BURST, |(_, turns)| turns);
        let Some(cohort) = merger.running.take() else { return };
        merger.cohort_turns += 1;
        merger.cohorts.age(cohort, work);
        let size = merger.cohorts.len(cohort);
        if size < 2 || merger.policy.cohorts.is_none_or(|bounds| size > bounds.size) {
            return merger.cohorts.dissolve(cohort);
        }
        merger.burst = merger.cohorts.earliest(cohort).map(|(id, _)| (id, turns));
    }

    /// Lets a launch start again from its first fork, if it must, and not from its beginning.
    pub(crate) fn note_origin(&mut self, id: StateId, other: &State) {
        let live = &mut self.states[id];
        if live.depth == 0 && live.apart_until == 0 && !live.state.path.is_merged() && self.merger.policy.is_on() {
            let state = live.state.fork(live.state.path.before_fork(&other.path));
            self.merger.origins[live.launch as usize] = live.with(state);
        }
    }

    /// Before the sides of a fork rest: they start a cohort, unless they are in one.
    pub(crate) fn note_fork(&mut self, parent: StateId, child: StateId) {
        let merger = &mut self.merger;
        let Some(live) = self.states.get_mut(parent).filter(|_| merger.policy.is_on()) else { return };
        let function = live.state.process.function();
        if let Some(demand) = self.engine.course.demand.as_mut().filter(|it| it[function] != Demand::Never) {
            demand[function] = Demand::Always;
        }
        if merger.policy.gathers && !merger.prospects.is_promising(function) {
            merger.running.take().into_iter().for_each(|cohort| merger.cohorts.dissolve(cohort));
        } else if merger.running.is_none() && live.may_merge() {
            merger.running = merger.policy.cohorts.map(|bounds| merger.cohorts.found(bounds.patience));
        }
        if merger.policy.forwards {
            merger.trails.fork(parent, child);
        }
    }

    /// Makes a cohort of states that were one elsewhere.
    pub(crate) fn unite(&mut self, ids: &[StateId]) {
        if let Some(bounds) = self.merger.policy.cohorts.filter(|_| ids.len() > 1) {
            self.merger.running = Some(self.merger.cohorts.found(bounds.patience));
            ids.iter().for_each(|&id| self.rest(id));
            self.settle_cohort(0);
        }
    }

    /// Lets a state wait in the middle of something. It must move before it can merge.
    pub(crate) fn rest(&mut self, id: StateId) {
        let (Some(cohort), Some(live)) = (self.merger.running, self.states.get_mut(id)) else { return };
        live.has_arrived = false;
        if let Some(position) = Position::of(&live.state.process, self.engine.image, None) {
            self.merger.cohorts.add(cohort, id, position);
        }
    }

    /// Lets a state that has come to a new place merge with one that rests there, or else wait.
    pub(crate) fn arrive(&mut self, id: StateId, rank: Option<Rank>) -> Result<(), Error> {
        self.wait(id, rank, false)
    }

    /// The same at the end of a script's instruction, where it waits until all its cohort has come.
    pub(crate) fn gather(&mut self, id: StateId) -> Result<(), Error> {
        self.wait(id, None, true)
    }

    fn wait(&mut self, id: StateId, rank: Option<Rank>, is_last: bool) -> Result<(), Error> {
        if !self.count_turns(id, rank)? {
            return Ok(());
        }
        let (merger, image) = (&mut self.merger, self.engine.image);
        let (Some(cohort), Some(live)) = (merger.running, self.states.get_mut(id)) else { return Ok(()) };
        let Some(mut position) = Position::of(&live.state.process, image, rank) else { return Ok(()) };
        if is_last || merger.policy.unwind.is_some() && unwinding::is_failing(&live.state, image) {
            position = position.deferred();
        }
        live.has_arrived = true;
        let pc = live.state.process.pc();
        if self.meet(id, &position)? {
            return Ok(());
        }
        let merger = &mut self.merger;
        if let Some(live) = self.states.get(id).filter(|_| merger.policy.forwards)
            && merger.trails.stop(id, merger.judge.key(image, &live.state.process, &position) ^ u64::from(live.launch))
        {
            merger.behind = Some(id);
        }
        merger.cohorts.add(cohort, id, position.clone());
        merger.meetings.stir(id, pc).into_iter().try_for_each(|member| self.meet(member, &position).map(drop))
    }

    /// Returns whether the state has become part of another.
    fn meet(&mut self, id: StateId, position: &Position) -> Result<bool, Error> {
        let (merger, states) = (&mut self.merger, &self.states);
        let place = (states[id].launch ^ states[id].state.path.track.node as u32, position);
        let found = merger.meetings.arrive(id, place, |id| &states[id].state, (&mut merger.judge, &self.engine));
        let Some((partner, contrast)) = found else { return Ok(false) };
        if !self.merger.policy.gathers {
            self.send_witnesses(id)?;
            self.send_witnesses(partner)?;
        }
        self.searcher.merged(id, partner);
        let Some(live) = self.retire(id) else { return Ok(true) };
        let partner = &mut self.states[partner];
        [partner.forked_in, live.forked_in].into_iter().flatten().for_each(|it| self.merger.prospects.note_merge(it));
        partner.state.absorb(&live.state, contrast, &mut self.engine);
        partner.absorb(&live);
        self.twigs.note_merge(live.twig, partner.twig);
        self.merger.merges += 1;
        self.merger.most_paths = self.merger.most_paths.max(partner.state.path.multiplicity());
        Ok(true)
    }

    /// Takes a state out of everything.
    pub(crate) fn retire(&mut self, id: StateId) -> Option<Box<Live>> {
        let merger = &mut self.merger;
        if merger.policy.is_on() {
            merger.meetings.leave(id);
            merger.trails.remove(id);
            if let Some((cohort, _)) = merger.cohorts.remove(id)
                && merger.running != Some(cohort)
                && merger.cohorts.len(cohort) < 2
            {
                merger.cohorts.dissolve(cohort);
            }
        }
        self.searcher.remove(id);
        self.states.remove(id)
    }

    /// Runs both sides of a branch through the region that starts there, and resumes a state for each feasible exit.
    pub(crate) fn veritest(&mut self, id: StateId, other: State) -> Result<(), Error> {
        let live = &mut self.states[id];
        live.depth += 1;
        let own = live.state.fork(live.state.path.clone());
        let (exits, merges) = veritest(&mut self.engine, &mut self.merger.judge, [own, other]);
        self.merger.regions += 1;
        self.merger.merges += merges;
        live.watch.note_progress();
        let mut ids = vec![id];
        for (index, state) in exits.into_iter().enumerate() {
            match index {
                0 => self.states[id].state = state,
                _ => ids.push(self.branch_off(id, state)),
            }
        }
        for id in ids {
            if self.confirm(id)? {
                self.arrive(id, None)?;
            }
        }
        Ok(())
    }

    /// Takes a merged state apart: its inputs start again, and stay unmerged until they are well past this place.
    pub(crate) fn rewind(&mut self, id: StateId) {
        let live = &mut self.states[id];
        let mut again = self.merger.origins[live.launch as usize].copy();
        let (path, own) = (&mut again.state.path, &live.state.path);
        (path.condition, path.model) = (own.condition.clone(), own.model.clone());
        let apart_until = 2 * live.instructions.max(live.apart_until) + LEAST_APART;
        *live = Live { depth: live.depth, twig: live.twig, apart_until, is_seeded: false, ..again };
        self.merger.rewinds += 1;
    }
}
