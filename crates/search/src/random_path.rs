//! A random walk down the tree of forks.
//!
//! A fork leaves the tree when either side is done, so every fork in it has two live sides. The expected length of a
//! walk is then its entropy, which is at most log2 of the number of states.

use crate::{Place, Searcher, StateId};
use anabranch_ir::EdgeId;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq)]
struct ForkId(u32);
entity_impl!(ForkId);

#[derive(Clone, Copy)]
enum Node {
    Leaf(StateId),
    Fork(ForkId),
}

/// Where a node hangs: on one side of a fork, or as the root.
type Slot = Option<(ForkId, bool)>;

#[derive(Clone, Copy)]
struct Fork {
    slot: Slot,
    sides: [Node; 2],
}

pub struct RandomPath {
    root: Option<Node>,
    forks: PrimaryMap<ForkId, Fork>,
    free: Vec<ForkId>,
    leaves: SecondaryMap<StateId, Slot>,
    rng: Rng,
}

impl RandomPath {
    pub fn new(rng: Rng) -> Self {
        Self { root: None, forks: PrimaryMap::new(), free: Vec::new(), leaves: SecondaryMap::new(), rng }
    }

    fn hang(&mut self, node: Node, slot: Slot) {
        match slot {
            Some((fork, side)) => self.forks[fork].sides[usize::from(side)] = node,
            None => self.root = Some(node),
        }
        match node {
            Node::Leaf(state) => self.leaves[state] = slot,
            Node::Fork(fork) => self.forks[fork].slot = slot,
        }
    }
}

impl Searcher for RandomPath {
    fn add(&mut self, state: StateId, parent: Option<StateId>, _: Place) {
        // A state without a parent goes beside a random leaf: at the root it would halve every other state's chance.
        let Some(sibling) = parent.or_else(|| self.select()) else {
            return self.hang(Node::Leaf(state), None);
        };
        let new = Fork { slot: self.leaves[sibling], sides: [Node::Leaf(sibling), Node::Leaf(state)] };
        let fork = self.free.pop().unwrap_or_else(|| self.forks.push(new));
        self.hang(Node::Fork(fork), new.slot);
        self.hang(new.sides[0], Some((fork, false)));
        self.hang(new.sides[1], Some((fork, true)));
    }

    fn update(&mut self, _: StateId, _: Place) {}

    fn remove(&mut self, state: StateId) {
        match self.leaves[state] {
            Some((fork, side)) => {
                let Fork { slot, sides } = self.forks[fork];
                self.hang(sides[usize::from(!side)], slot);
                self.free.push(fork);
            }
            None => self.root = None,
        }
    }

    fn select(&mut self) -> Option<StateId> {
        let mut node = self.root?;
        loop {
            match node {
                Node::Leaf(state) => return Some(state),
                Node::Fork(fork) => node = self.forks[fork].sides[usize::from(self.rng.bool())],
            }
        }
    }

    fn covered(&mut self, _: EdgeId) {}
}
