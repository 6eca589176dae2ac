//! The live states, by the ids that a searcher knows them by.

use crate::Options;
use crate::hangs::Watch;
use crate::merging::Turns;
use crate::scripts::Suspicion;
use anabranch_ir::{FuncId, Pc};
use anabranch_kernel::{Event, State};
use anabranch_machine::script::Track;
use anabranch_machine::{Engine, Gap, Image, Outcome, Reason};
use anabranch_pack::packed;
use anabranch_search::{Place, ScriptPlace, StateId};
use std::ops::{Index, IndexMut};

/// A state with what the explorer remembers of it.
pub struct Live {
    pub state: State,
    /// Which launch it comes from.
    pub launch: u32,
    pub depth: u32,
    /// Its place in the tree of forks.
    pub twig: u64,
    pub steps_since_new_coverage: u64,
    pub instructions: u64,
    pub watch: Watch,
    pub suspicion: Suspicion,
    /// How often a query of its path was too hard for its allowance.
    pub postponements: u32,
    /// Where it last forked, if the program is an interpreter.
    pub forked_in: Option<FuncId>,
    /// It merges with no other until it has executed this many instructions.
    pub apart_until: u64,
    /// Whether it rests where it halted for others, and not in the middle of something.
    pub has_arrived: bool,
    /// Whether it stands at the entry of a function that may have a summary.
    pub has_entered: bool,
    /// How often it has waited at the end of a loop since it last forked.
    pub idle_turns: u8,
    pub turns: Turns,
    /// Whether its model is an input of the corpus.
    pub is_seeded: bool,
    /// Whether the states of another launch have all its inputs.
    pub is_spare: bool,
    /// How it has ended, if the run stopped before its tests were written.
    pub outcome: Option<Box<Outcome>>,
}

packed!(Live {
    state,
    launch,
    depth,
    twig,
    steps_since_new_coverage,
    instructions,
    watch,
    suspicion,
    postponements,
    forked_in,
    apart_until,
    has_arrived,
    has_entered,
    idle_turns,
    turns,
    is_seeded,
    is_spare,
    outcome,
});

impl Live {
    pub fn new(state: State, launch: u32) -> Self {
        let (depth, steps_since_new_coverage, instructions, watch, suspicion, apart_until) = Default::default();
        let (has_arrived, has_entered, idle_turns, turns, is_seeded, is_spare) = Default::default();
        Self {
            state,
            launch,
            depth,
            twig: 0,
            steps_since_new_coverage,
            instructions,
            watch,
            suspicion,
            postponements: 0,
            forked_in: None,
            apart_until,
            has_arrived,
            has_entered,
            idle_turns,
            turns,
            is_seeded,
            is_spare,
            outcome: None,
        }
    }

    /// Counts a fork, whose other side is `state`.
    pub fn branch_off(&mut self, state: State) -> Self {
        (self.depth, self.idle_turns) = (self.depth + 1, 0);
        (self.suspicion.work, self.postponements) = (0, 0);
        self.forked_in = (state.path.track.instruction > 0).then(|| state.process.function());
        Self { is_seeded: false, ..self.with(state) }
    }

    pub fn with(&self, state: State) -> Self {
        Self { state, watch: self.watch.clone(), turns: self.turns.clone(), outcome: None, ..*self }
    }

    pub fn copy(&mut self) -> Self {
        let state = self.state.fork(self.state.path.clone());
        self.with(state)
    }

    /// After the two states have merged.
    pub fn absorb(&mut self, other: &Live) {
        self.depth = self.depth.min(other.depth);
        self.steps_since_new_coverage = self.steps_since_new_coverage.min(other.steps_since_new_coverage);
        self.instructions = self.instructions.max(other.instructions);
        self.watch.absorb(&other.watch);
        self.turns.absorb(&other.turns);
    }

    /// Runs for a time slice, unless the path has executed all that it may.
    pub fn run(&mut self, engine: &mut Engine, options: &Options, slice: u32) -> Event {
        let limit = options.instruction_limit();
        let Some(left @ 1..) = limit.checked_sub(self.instructions) else {
            let detail = format!("a path executes more than {limit} instructions");
            return Event::Ended(Box::new(Outcome::Abandoned(Gap::new(Reason::PathLength, detail))));
        };
        self.watch.run(&mut self.state, engine, left.min(slice.into()) as u32)
    }

    pub fn may_merge(&self) -> bool {
        let State { process, path, .. } = &self.state;
        !self.is_seeded
            && self.instructions >= self.apart_until
            && process.is_under_test()
            && self.state.is_alone()
            && !path.follows_model()
    }

    pub fn place(&self, image: &Image) -> Place {
        let (process, anywhere) = (&self.state.process, Pc::from_u32(0));
        let (pc, user_pc) =
            if process.is_under_test() { (process.pc(), process.user_pc(image)) } else { (anywhere, anywhere) };
        let Track { node, instruction, .. } = self.state.path.track;
        let script = (instruction > 0).then_some(ScriptPlace { node, instruction });
        Place { pc, user_pc, context: process.context(), function: process.function(), depth: self.depth, script }
    }
}

#[derive(Default)]
pub struct States {
    slots: Vec<Option<Box<Live>>>,
    free: Vec<StateId>,
    spare: usize,
}

impl States {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Whether any is left that a complete exploration cannot do without.
    pub fn has_needed(&self) -> bool {
        self.len() > self.spare
    }

    pub fn add(&mut self, live: Live) -> StateId {
        self.spare += usize::from(live.is_spare);
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            StateId(self.slots.len() as u32 - 1)
        });
        self.slots[id.0 as usize] = Some(Box::new(live));
        id
    }

    pub fn get(&self, id: StateId) -> Option<&Live> {
        self.slots.get(id.0 as usize)?.as_deref()
    }

    pub fn get_mut(&mut self, id: StateId) -> Option<&mut Live> {
        self.slots.get_mut(id.0 as usize)?.as_deref_mut()
    }

    pub fn remove(&mut self, id: StateId) -> Option<Box<Live>> {
        let live = self.slots.get_mut(id.0 as usize)?.take()?;
        self.free.push(id);
        self.spare -= usize::from(live.is_spare);
        Some(live)
    }

    pub fn ids(&self) -> Vec<StateId> {
        (0..).map(StateId).zip(&self.slots).filter(|(_, slot)| slot.is_some()).map(|(id, _)| id).collect()
    }
}

/// For a state that is known to be live.
impl Index<StateId> for States {
    type Output = Live;

    fn index(&self, id: StateId) -> &Live {
        self.get(id).expect("the state is live")
    }
}

impl IndexMut<StateId> for States {
    fn index_mut(&mut self, id: StateId) -> &mut Live {
        self.get_mut(id).expect("the state is live")
    }
}
