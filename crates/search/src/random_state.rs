//! A uniform choice among states.

use crate::{Place, Searcher, StateId};
use anabranch_ir::PointId;
use cranelift_entity::SecondaryMap;
use fastrand::Rng;

/// A set of states that can be sampled.
#[derive(Default)]
pub struct Pool {
    states: Vec<StateId>,
    positions: SecondaryMap<StateId, Option<u32>>,
}

impl Pool {
    pub fn insert(&mut self, state: StateId) {
        if self.positions[state].is_none() {
            self.positions[state] = Some(self.states.len() as u32);
            self.states.push(state);
        }
    }

    pub fn remove(&mut self, state: StateId) {
        if let Some(position) = self.positions[state].take() {
            self.states.swap_remove(position as usize);
            if let Some(&moved) = self.states.get(position as usize) {
                self.positions[moved] = Some(position);
            }
        }
    }

    pub fn sample(&self, rng: &mut Rng) -> Option<StateId> {
        rng.choice(&self.states).copied()
    }
}

pub struct RandomState {
    pool: Pool,
    rng: Rng,
}

impl RandomState {
    pub fn new(rng: Rng) -> Self {
        Self { pool: Pool::default(), rng }
    }
}

impl Searcher for RandomState {
    fn add(&mut self, state: StateId, _: Option<StateId>, _: Place) {
        self.pool.insert(state);
    }

    fn update(&mut self, _: StateId, _: Place) {}

    fn remove(&mut self, state: StateId) {
        self.pool.remove(state);
    }

    fn select(&mut self) -> Option<StateId> {
        self.pool.sample(&mut self.rng)
    }

    fn covered(&mut self, _: PointId) {}
}
