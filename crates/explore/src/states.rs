//! The live states, by the ids that a searcher knows them by.

use crate::hangs::Watch;
use crate::merging::Turns;
use anabranch_ir::Pc;
use anabranch_kernel::State;
use anabranch_machine::Image;
use anabranch_search::{Place, StateId};
use std::ops::{Index, IndexMut};

/// A state with what the explorer remembers of it.
pub struct Live {
    pub state: State,
    /// Which launch it comes from.
    pub launch: u32,
    pub depth: u32,
    pub steps_since_new_coverage: u64,
    pub instructions: u64,
    pub watch: Watch,
    /// It merges with no other until it has executed this many instructions.
    pub apart_until: u64,
    /// Whether it rests where it halted for others, and not in the middle of something.
    pub has_arrived: bool,
    /// Whether it stands at the entry of a function that may have a summary.
    pub has_entered: bool,
    /// How often it has waited at the end of a loop since it last forked.
    pub idle_turns: u8,
    pub turns: Turns,
}

impl Live {
    pub fn new(state: State, launch: u32) -> Self {
        let (depth, steps_since_new_coverage, instructions, watch, apart_until) = Default::default();
        let (has_arrived, has_entered, idle_turns, turns) = Default::default();
        Self {
            state,
            launch,
            depth,
            steps_since_new_coverage,
            instructions,
            watch,
            apart_until,
            has_arrived,
            has_entered,
            idle_turns,
            turns,
        }
    }

    /// Counts a fork, whose other side is `state`.
    pub fn branch_off(&mut self, state: State) -> Self {
        (self.depth, self.idle_turns) = (self.depth + 1, 0);
        self.with(state)
    }

    pub fn with(&self, state: State) -> Self {
        Self { state, watch: self.watch.clone(), turns: self.turns.clone(), ..*self }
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

    pub fn may_merge(&self) -> bool {
        let State { process, path, .. } = &self.state;
        self.instructions >= self.apart_until
            && process.is_under_test()
            && self.state.is_alone()
            && !path.follows_model()
    }

    pub fn place(&self, image: &Image) -> Place {
        let (process, anywhere) = (&self.state.process, Pc::from_u32(0));
        let (pc, user_pc) =
            if process.is_under_test() { (process.pc(), process.user_pc(image)) } else { (anywhere, anywhere) };
        Place { pc, user_pc, depth: self.depth, steps_since_new_coverage: self.steps_since_new_coverage }
    }
}

#[derive(Default)]
pub struct States {
    slots: Vec<Option<Box<Live>>>,
    free: Vec<StateId>,
}

impl States {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn add(&mut self, live: Live) -> StateId {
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
        Some(live)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Live> {
        self.slots.iter_mut().filter_map(|slot| slot.as_deref_mut())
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
