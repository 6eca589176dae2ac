//! The live states of one executor, by the ids that its searcher knows them by.

use crate::execution::ExecutionState;
use anabranch_runtime::Load;
use anabranch_search::StateId;
use std::ops::{Index, IndexMut};

#[derive(Default)]
pub struct States {
    slots: Vec<Option<Box<ExecutionState>>>,
    free: Vec<StateId>,
    spare: usize,
}

impl States {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn load(&self) -> Load {
        Load { states: self.len(), is_needed: self.len() > self.spare }
    }

    pub fn add(&mut self, state: ExecutionState) -> StateId {
        self.spare += usize::from(state.is_spare);
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            StateId(self.slots.len() as u32 - 1)
        });
        self.slots[id.0 as usize] = Some(Box::new(state));
        id
    }

    pub fn get(&self, id: StateId) -> Option<&ExecutionState> {
        self.slots.get(id.0 as usize)?.as_deref()
    }

    pub fn get_mut(&mut self, id: StateId) -> Option<&mut ExecutionState> {
        self.slots.get_mut(id.0 as usize)?.as_deref_mut()
    }

    pub fn remove(&mut self, id: StateId) -> Option<Box<ExecutionState>> {
        let state = self.slots.get_mut(id.0 as usize)?.take()?;
        self.free.push(id);
        self.spare -= usize::from(state.is_spare);
        Some(state)
    }

    pub fn ids(&self) -> Vec<StateId> {
        (0..).map(StateId).zip(&self.slots).filter(|(_, slot)| slot.is_some()).map(|(id, _)| id).collect()
    }
}

/// For a state that is known to be live.
impl Index<StateId> for States {
    type Output = ExecutionState;

    fn index(&self, id: StateId) -> &ExecutionState {
        self.get(id).expect("the state is live")
    }
}

impl IndexMut<StateId> for States {
    fn index_mut(&mut self, id: StateId) -> &mut ExecutionState {
        self.get_mut(id).expect("the state is live")
    }
}
