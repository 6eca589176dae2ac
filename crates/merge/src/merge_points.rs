//! The states that rest at each position, arranged so that one that arrives there finds a similar one at once.
//!
//! Each place has a decision tree, which starts as one leaf. When a hot variable keeps two states of a leaf apart, the
//! leaf is split by the value of that variable.

use crate::Position;
use crate::similarity::Similarity;
use anabranch_ir::Pc;
use anabranch_linux::State;
use anabranch_machine::{Engine, Obstacle, StateDiff, Value, ValueLocation};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::VecDeque;
use std::hash::BuildHasher;

/// How many states of a leaf a newcomer is compared with. Those of one leaf differ in shape.
const TRIES: usize = 8; // Time at 1/4: 0.98 (worst 1.1); at 4x: 1.00 (worst 1.2); 12 runs.
/// A place with this many states is crowded, and each doubling is one degree more.
const CROWD: usize = 16; // Time at 1/4: 0.90 (worst 1.0); at 4x: 1.08 (worst 3.0); 12 runs.

/// Names a node of a place's tree.
type Node = u64;

struct Place<Id> {
    population: usize,
    splits: FxHashMap<Node, ValueLocation>,
    /// Oldest first.
    leaves: FxHashMap<Node, VecDeque<Id>>,
}

pub struct MergePoints<Id: EntityRef> {
    places: FxHashMap<u64, Place<Id>>,
    slots: SecondaryMap<Id, Option<(u64, Node)>>,
    /// For each instruction, how crowded it has been there.
    crowding: FxHashMap<Pc, u32>,
}

impl<Id> Default for Place<Id> {
    fn default() -> Self {
        Self { population: 0, splits: FxHashMap::default(), leaves: FxHashMap::default() }
    }
}

impl<Id: EntityRef> Default for MergePoints<Id> {
    fn default() -> Self {
        Self { places: FxHashMap::default(), slots: SecondaryMap::new(), crowding: FxHashMap::default() }
    }
}

fn child(node: Node, state: &State, location: ValueLocation) -> Node {
    let value = state.process.value_at(location);
    FxBuildHasher.hash_one((node, value.as_ref().map(|it| (it.as_concrete(), Value::symbolic(it))))) | 1
}

impl<Id: EntityRef> MergePoints<Id> {
    /// Finds a resting state that `id` should merge with, or else lets it rest. Only states of one `family` meet.
    pub fn arrive<'s>(
        &mut self,
        id: Id,
        (family, position): (u32, &Position),
        states: impl Fn(Id) -> &'s State,
        (similarity, engine): (&mut Similarity, &Engine),
    ) -> Option<(Id, StateDiff)> {
        let state = states(id);
        let key = FxBuildHasher.hash_one((family, position, state.path.input_bytes()));
        let (place, mut node) = (self.places.entry(key).or_default(), 0);
        let crowding = self.crowding.get(&state.process.pc()).copied().unwrap_or(0);
        'descent: loop {
            let mut last = None;
            while let Some(&location) = place.splits.get(&node) {
                (node, last) = (child(node, state, location), Some(location));
            }
            let Some(leaf) = place.leaves.get(&node) else {
                last.into_iter().for_each(|location| similarity.note_hot(&state.process, location));
                break;
            };
            for &other in leaf.iter().rev().take(TRIES) {
                match similarity.compare(engine, states(other), state, crowding) {
                    Ok(diff) => return Some((other, diff)),
                    Err(Obstacle::Shape) => {}
                    Err(Obstacle::Refused(location))
                        if child(node, state, location) == child(node, states(other), location) => {}
                    Err(Obstacle::Refused(location)) => {
                        place.splits.insert(node, location);
                        for member in place.leaves.remove(&node).into_iter().flatten() {
                            let leaf = child(node, states(member), location);
                            place.leaves.entry(leaf).or_default().push_back(member);
                            self.slots[member] = Some((key, leaf));
                        }
                        node = child(node, state, location);
                        continue 'descent;
                    }
                }
            }
            break;
        }
        place.population += 1;
        place.leaves.entry(node).or_default().push_back(id);
        self.slots[id] = Some((key, node));
        None
    }

    /// If the place where `id` rests has become a degree more crowded, all its states leave it, to arrive again.
    pub fn regroup(&mut self, id: Id, pc: Pc) -> Vec<Id> {
        let Some((key, _)) = self.slots[id] else { return Vec::new() };
        let degree = self.crowding.get(&pc).copied().unwrap_or(0);
        if self.places.get(&key).is_none_or(|place| place.population < CROWD << degree.min(32)) {
            return Vec::new();
        }
        self.crowding.insert(pc, degree + 1);
        let members: Vec<Id> =
            self.places.remove(&key).into_iter().flat_map(|it| it.leaves.into_values().flatten()).collect();
        members.iter().for_each(|&member| self.slots[member] = None);
        members
    }

    /// Before a state runs, or ends.
    pub fn leave(&mut self, id: Id) {
        let Some((key, node)) = self.slots[id].take() else { return };
        let Some(place) = self.places.get_mut(&key) else { return };
        place.population -= 1;
        if place.population == 0 {
            self.places.remove(&key);
        } else if let Some(leaf) = place.leaves.get_mut(&node) {
            leaf.iter().position(|&member| member == id).and_then(|at| leaf.remove(at));
            if leaf.is_empty() {
                place.leaves.remove(&node);
            }
        }
    }
}
