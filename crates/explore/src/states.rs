//! The live states, by the ids that a searcher knows them by.

use crate::hangs::Watch;
use anabranch_ir::Pc;
use anabranch_kernel::State;
use anabranch_machine::Image;
use anabranch_search::{Place, StateId};

/// A state with what the explorer remembers of it.
pub struct Live {
    pub state: State,
    /// Which launch it comes from.
    pub launch: u32,
    pub depth: u32,
    pub steps_since_new_coverage: u64,
    pub instructions: u64,
    pub watch: Watch,
}

impl Live {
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
