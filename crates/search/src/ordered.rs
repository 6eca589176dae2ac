//! Depth-first and breadth-first search, over a list from which any state can be taken in constant time.

use crate::{Place, Searcher, StateId};
use anabranch_ir::EdgeId;
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

#[derive(Clone, Copy, Default)]
struct Link {
    listed: bool,
    older: PackedOption<StateId>,
    newer: PackedOption<StateId>,
}

#[derive(Default)]
pub struct List {
    links: SecondaryMap<StateId, Link>,
    oldest: Option<StateId>,
    newest: Option<StateId>,
    len: usize,
}

impl List {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn contains(&self, state: StateId) -> bool {
        self.links[state].listed
    }

    pub fn oldest(&self) -> Option<StateId> {
        self.oldest
    }

    pub fn newest(&self) -> Option<StateId> {
        self.newest
    }

    pub fn before(&self, state: StateId) -> Option<StateId> {
        self.links[state].older.expand()
    }

    /// Makes `state` the newest, whether or not it was listed.
    pub fn push(&mut self, state: StateId) {
        self.remove(state);
        self.links[state] = Link { listed: true, older: self.newest.into(), newer: None.into() };
        match self.newest.replace(state) {
            Some(older) => self.links[older].newer = state.into(),
            None => self.oldest = Some(state),
        }
        self.len += 1;
    }

    /// Makes `state` the oldest, whether or not it was listed.
    fn push_oldest(&mut self, state: StateId) {
        self.remove(state);
        self.links[state] = Link { listed: true, older: None.into(), newer: self.oldest.into() };
        match self.oldest.replace(state) {
            Some(newer) => self.links[newer].older = state.into(),
            None => self.newest = Some(state),
        }
        self.len += 1;
    }

    /// Whether `state` was listed.
    pub fn remove(&mut self, state: StateId) -> bool {
        let Link { listed, older, newer } = std::mem::take(&mut self.links[state]);
        if listed {
            match older.expand() {
                Some(older) => self.links[older].newer = newer,
                None => self.oldest = newer.expand(),
            }
            match newer.expand() {
                Some(newer) => self.links[newer].older = older,
                None => self.newest = older.expand(),
            }
            self.len -= 1;
        }
        listed
    }

    pub fn clear(&mut self) {
        while let Some(state) = self.newest {
            self.remove(state);
        }
    }
}

#[derive(Default)]
pub struct Dfs {
    list: List,
    /// The updates since a state last came or went.
    slices: u32,
}

/// The time slices in a row after which depth-first search lets the other states go first.
const PATIENCE: u32 = 256;

impl Searcher for Dfs {
    fn add(&mut self, state: StateId, _: Option<StateId>, _: Place) {
        self.slices = 0;
        self.list.push(state);
    }

    fn update(&mut self, state: StateId, _: Place) {
        self.slices += 1;
        if self.slices == PATIENCE {
            self.slices = 0;
            self.list.push_oldest(state);
        }
    }

    fn remove(&mut self, state: StateId) {
        self.slices = 0;
        self.list.remove(state);
    }

    fn select(&mut self) -> Option<StateId> {
        self.list.newest()
    }

    fn covered(&mut self, _: EdgeId) {}
}

#[derive(Default)]
pub struct Bfs(List);

impl Searcher for Bfs {
    fn add(&mut self, state: StateId, _: Option<StateId>, _: Place) {
        self.0.push(state);
    }

    fn update(&mut self, state: StateId, _: Place) {
        self.0.push(state);
    }

    fn remove(&mut self, state: StateId) {
        self.0.remove(state);
    }

    fn select(&mut self) -> Option<StateId> {
        self.0.oldest()
    }

    fn covered(&mut self, _: EdgeId) {}
}
