//! A uniform choice among states.

use crate::{Place, Searcher, StateId};
use anabranch_ir::EdgeId;
use cranelift_entity::SecondaryMap;
use fastrand::Rng;

pub struct RandomState {
    states: Vec<StateId>,
    positions: SecondaryMap<StateId, u32>,
    rng: Rng,
}

impl RandomState {
    pub fn new(rng: Rng) -> Self {
        Self { states: Vec::new(), positions: SecondaryMap::new(), rng }
    }
}

impl Searcher for RandomState {
    fn add(&mut self, state: StateId, _: Option<StateId>, _: Place) {
        self.positions[state] = self.states.len() as u32;
        self.states.push(state);
    }

    fn update(&mut self, _: StateId, _: Place) {}

    fn remove(&mut self, state: StateId) {
        let position = self.positions[state];
        self.states.swap_remove(position as usize);
        if let Some(&moved) = self.states.get(position as usize) {
            self.positions[moved] = position;
        }
    }

    fn select(&mut self) -> Option<StateId> {
        self.rng.choice(&self.states).copied()
    }

    fn covered(&mut self, _: EdgeId) {}
}
