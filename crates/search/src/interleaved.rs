//! Several searchers that all know every state, and choose in turn.

use crate::{Place, ScriptEdge, Searcher, StateId, TimeSlice};
use anabranch_ir::EdgeId;

pub struct Interleaved<'p> {
    searchers: Vec<Box<dyn Searcher + 'p>>,
    slice: usize,
}

impl<'p> Interleaved<'p> {
    pub fn new(searchers: impl Iterator<Item = Box<dyn Searcher + 'p>>) -> Self {
        Self { searchers: searchers.collect(), slice: 0 }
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
        let slice = self.slice;
        self.slice = if slice + 1 == self.searchers.len() { 0 } else { slice + 1 };
        self.searchers[slice].select()
    }

    fn covered(&mut self, edge: EdgeId) {
        self.searchers.iter_mut().for_each(|searcher| searcher.covered(edge));
    }

    fn follows_edges(&self) -> bool {
        self.searchers.iter().any(|searcher| searcher.follows_edges())
    }

    /// The work is on the account of the searcher whose choice it was, and of those that keep one for each edge.
    fn charge(&mut self, state: StateId, slice: &TimeSlice) {
        let last = self.slice.checked_sub(1).unwrap_or(self.searchers.len() - 1);
        let payers = self.searchers.iter_mut().enumerate().filter(|(at, it)| *at == last || it.follows_edges());
        payers.for_each(|(_, searcher)| searcher.charge(state, slice));
    }

    fn merged(&mut self, state: StateId, into: StateId) {
        self.searchers.iter_mut().for_each(|searcher| searcher.merged(state, into));
    }

    fn stepped(&mut self, step: ScriptEdge) {
        self.searchers.iter_mut().for_each(|searcher| searcher.stepped(step));
    }
}
