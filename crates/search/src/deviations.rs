//! Puts the plainer paths first: those with fewer preemptions, failing calls and the like.
//!
//! A state that has just deviated is held back from the inner searcher. It is let in when that has no other, and now and then
//! before. Among those with as many deviations, one from a place where few have deviated comes first.

use crate::{Place, ScriptEdge, Searcher, StateId, TimeSlice};
use anabranch_ir::{EdgeId, Pc};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One state is let in for so many selections.
const SELECTIONS_PER_ADMISSION: u32 = 64;
/// Past so many that are held back, those with the most deviations come first, which have the fewest descendants.
const MOST_HELD: usize = 20_000;

/// The deviations, the logarithm of how often its place has had one, and the newest first.
type Rank = (u32, u32, Reverse<u64>);

pub struct FewDeviationsFirst<'p> {
    inner: Box<dyn Searcher + 'p>,
    held: BTreeMap<Rank, (StateId, Place)>,
    ranks: SecondaryMap<StateId, Option<Rank>>,
    /// The deviations that each state was let in with.
    admitted: SecondaryMap<StateId, u32>,
    uses: FxHashMap<(Pc, u32), u32>,
    serial: u64,
    selections: u32,
}

impl<'p> FewDeviationsFirst<'p> {
    pub fn new(inner: Box<dyn Searcher + 'p>) -> Self {
        let (held, ranks, admitted, uses, serial, selections) = Default::default();
        Self { inner, held, ranks, admitted, uses, serial, selections }
    }

    /// An executor that merges may run a state that was not selected.
    fn admit(&mut self, state: StateId) {
        if let Some((_, place)) = self.ranks[state].take().and_then(|rank| self.held.remove(&rank)) {
            self.inner.add(state, None, place);
        }
    }
}

impl Searcher for FewDeviationsFirst<'_> {
    fn add(&mut self, state: StateId, parent: Option<StateId>, place: Place) {
        parent.into_iter().for_each(|parent| self.admit(parent));
        self.admitted[state] = parent.map_or(place.deviations, |parent| self.admitted[parent]);
        self.inner.add(state, parent, place);
    }

    fn update(&mut self, state: StateId, place: Place) {
        self.admit(state);
        if place.deviations <= self.admitted[state] {
            return self.inner.update(state, place);
        }
        let uses = self.uses.entry((place.user_pc, place.context)).or_default();
        (*uses, self.admitted[state], self.serial) = (*uses + 1, place.deviations, self.serial + 1);
        if (*uses, place.deviations) == (1, 1) {
            return self.inner.update(state, place);
        }
        let rank = (place.deviations, uses.ilog2(), Reverse(self.serial));
        self.inner.remove(state);
        self.ranks[state] = Some(rank);
        self.held.insert(rank, (state, place));
    }

    fn remove(&mut self, state: StateId) {
        if self.ranks[state].take().and_then(|rank| self.held.remove(&rank)).is_none() {
            self.inner.remove(state);
        }
    }

    fn select(&mut self) -> Option<StateId> {
        self.selections += u32::from(!self.held.is_empty());
        if self.selections < SELECTIONS_PER_ADMISSION
            && let Some(state) = self.inner.select()
        {
            return Some(state);
        }
        self.selections = 0;
        let next = if self.held.len() > MOST_HELD { self.held.last_key_value() } else { self.held.first_key_value() };
        next.map(|(_, &(state, _))| state).into_iter().for_each(|state| self.admit(state));
        self.inner.select()
    }

    fn covered(&mut self, edge: EdgeId) {
        self.inner.covered(edge);
    }

    fn follows_edges(&self) -> bool {
        self.inner.follows_edges()
    }

    fn charge(&mut self, state: StateId, slice: &TimeSlice) {
        self.admit(state);
        self.inner.charge(state, slice);
    }

    fn merged(&mut self, state: StateId, into: StateId) {
        [state, into].into_iter().for_each(|it| self.admit(it));
        self.inner.merged(state, into);
    }

    fn stepped(&mut self, edge: ScriptEdge) {
        self.inner.stepped(edge);
    }
}
