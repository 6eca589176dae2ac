//! Several searchers that all know every state, and choose in turn.

use crate::{Place, ScriptEdge, Searcher, StateId, Turn};
use anabranch_ir::PointId;

pub struct Interleaved<'p> {
    searchers: Vec<Box<dyn Searcher + 'p>>,
    turn: usize,
}

impl<'p> Interleaved<'p> {
    pub fn new(searchers: impl Iterator<Item = Box<dyn Searcher + 'p>>) -> Self {
        Self { searchers: searchers.collect(), turn: 0 }
    }
}

impl Searcher for Interleaved<'_> {
    fn add(&mut self, state: StateId, parent: Option<StateId>, place: Place) {
        self.searchers.iter_mut().for_each(|searcher| searcher.add(state, parent, place));
    }

    fn update(&mut self, state: StateId, place: Place) {
        self.searchers.iter_mut().for_each(|searcher| searcher.update(state, place));
    }

    fn remove(&mut self, state: StateId) {
        self.searchers.iter_mut().for_each(|searcher| searcher.remove(state));
    }

    fn select(&mut self) -> Option<StateId> {
        let turn = self.turn;
        self.turn = if turn + 1 == self.searchers.len() { 0 } else { turn + 1 };
        self.searchers[turn].select()
    }

    fn covered(&mut self, point: PointId) {
        self.searchers.iter_mut().for_each(|searcher| searcher.covered(point));
    }

    fn follows_points(&self) -> bool {
        self.searchers.iter().any(|searcher| searcher.follows_points())
    }

    /// The work is on the account of the searcher whose choice it was, and of those that keep one for each point.
    fn charge(&mut self, state: StateId, turn: &Turn) {
        let last = self.turn.checked_sub(1).unwrap_or(self.searchers.len() - 1);
        let payers = self.searchers.iter_mut().enumerate().filter(|(at, it)| *at == last || it.follows_points());
        payers.for_each(|(_, searcher)| searcher.charge(state, turn));
    }

    fn merged(&mut self, state: StateId, into: StateId) {
        self.searchers.iter_mut().for_each(|searcher| searcher.merged(state, into));
    }

    fn stepped(&mut self, edge: ScriptEdge) {
        self.searchers.iter_mut().for_each(|searcher| searcher.stepped(edge));
    }
}
