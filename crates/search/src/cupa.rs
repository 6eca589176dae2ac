//! Class-uniform path analysis. Waiting states sit in a tree with one level for each classifier, and a choice is a
//! random descent. A place that forks a lot fills one class, and gains no probability by it. The chosen state runs to
//! the end of its path. Classes whose states turn out expensive are chosen less often, so that each gets about the same time.

use crate::frontier::Frontier;
use crate::{Place, ScriptEdge, Searcher, StateId, TimeSlice};
use anabranch_ir::{EdgeId, Pc};
use cranelift_entity::SecondaryMap;
use fastrand::Rng;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::rc::Rc;

/// A chosen state gives way after this much work.
const QUANTUM: u64 = 8_000_000; // Time at 1/4: 1.03 (worst 1.3); at 4x: 0.88 (worst 0.9); 2 runs.
/// A class whose choices take no more work than this has its full weight.
const CHEAP: f32 = 200_000.0;
/// The share of the latest choice in a class's average work.
const RECENT: f32 = 0.25;
/// What each later fork at the same place leaves of a state's weight.
const DECAY: f32 = 0.75;
/// The draws among the members of a class, after which the last one stands whatever its weight.
const MOST_DRAWS: u32 = 256; // Time at 1/4: 1.13 (worst 1.1); at 4x: 0.87 (worst 0.9); 2 runs.

/// One level of the hierarchy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Classifier {
    /// The node of the high-level tree.
    Node,
    /// The function of the interpreter in which the state was forked, and the instruction.
    Function,
    Site,
    /// The high-level instruction, weighted by its nearness to a branch of which only one side is known.
    Instruction,
}

impl Classifier {
    fn class(self, place: &Place) -> u64 {
        match self {
            Self::Node => place.script.map_or(place.user_pc.as_u32().into(), |it| it.node),
            Self::Function => place.function.as_u32().into(),
            Self::Site => place.pc.as_u32().into(),
            Self::Instruction => place.script.map_or(place.user_pc.as_u32(), |it| it.instruction).into(),
        }
    }
}

#[derive(Default)]
struct Class {
    parent: u32,
    key: u64,
    /// Its position among its parent's members.
    slot: u32,
    /// Classes, or at the last level states.
    members: Vec<u32>,
}

#[derive(Clone)]
struct Slot {
    class: u32,
    slot: u32,
    place: Place,
    /// The forks in a row at its site, and how many of them there were with its own.
    streak: Option<(Rc<Cell<u32>>, u32)>,
}

pub struct Cupa {
    levels: &'static [Classifier],
    /// The first is the root.
    classes: Vec<Class>,
    free: Vec<u32>,
    children: FxHashMap<(u32, u64), u32>,
    slots: SecondaryMap<StateId, Option<Slot>>,
    /// With where it was when it was chosen, and the work since then.
    chosen: Option<(StateId, Place, u64)>,
    /// The average work of a choice. That of a node goes with its last state, since nodes have no bound.
    costs: FxHashMap<(Classifier, u64), f32>,
    /// The state that forked last, where, and how often in a row.
    streak: Option<(StateId, Pc, Rc<Cell<u32>>)>,
    /// Only where the aim is coverage.
    frontier: Option<Frontier>,
    rng: Rng,
}

impl Cupa {
    pub fn new(levels: &'static [Classifier], rng: Rng) -> Self {
        let (free, children, slots, chosen, costs, streak) = Default::default();
        let frontier = levels.contains(&Classifier::Instruction).then(Frontier::default);
        Self { levels, classes: vec![Class::default()], free, children, slots, chosen, costs, streak, frontier, rng }
    }

    fn slot(&mut self, state: StateId, place: Place, streak: Option<(Rc<Cell<u32>>, u32)>) {
        let mut class = 0;
        for level in self.levels {
            let (parent, key) = (class, level.class(&place));
            class = *self.children.entry((parent, key)).or_insert_with(|| {
                let id = self.free.pop().unwrap_or(self.classes.len() as u32);
                self.classes.resize_with(self.classes.len().max(id as usize + 1), Class::default);
                let members = &mut self.classes[parent as usize].members;
                members.push(id);
                let slot = members.len() as u32 - 1;
                self.classes[id as usize] = Class { parent, key, slot, members: Vec::new() };
                id
            });
        }
        let members = &mut self.classes[class as usize].members;
        self.slots[state] = Some(Slot { class, slot: members.len() as u32, place, streak });
        members.push(state.0);
    }

    fn vacate(&mut self, state: StateId) {
        let Some(Slot { mut class, slot, .. }) = self.slots[state].take() else { return };
        if let Some(moved) = self.take_member(class, slot).and_then(|moved| self.slots[StateId(moved)].as_mut()) {
            moved.slot = slot;
        }
        while class != 0 && self.classes[class as usize].members.is_empty() {
            let Class { parent, key, slot, .. } = self.classes[class as usize];
            self.children.remove(&(parent, key));
            if parent == 0 {
                self.costs.remove(&(Classifier::Node, key));
            }
            self.free.push(class);
            if let Some(moved) = self.take_member(parent, slot) {
                self.classes[moved as usize].slot = slot;
            }
            class = parent;
        }
    }

    /// Returns the member that has moved into the slot.
    fn take_member(&mut self, class: u32, slot: u32) -> Option<u32> {
        let members = &mut self.classes[class as usize].members;
        members.swap_remove(slot as usize);
        members.get(slot as usize).copied()
    }

    fn cost(&self, level: Classifier, key: u64) -> f32 {
        self.costs.get(&(level, key)).map_or(1.0, |cost| (CHEAP / cost).min(1.0))
    }

    /// From 0 to 1. `level` is `None` for a state.
    fn weight(&self, level: Option<Classifier>, member: u32) -> f32 {
        let key = || self.classes[member as usize].key;
        match (level, &self.frontier) {
            (Some(level @ Classifier::Instruction), Some(frontier)) => {
                self.cost(level, key()) / f32::from(frontier.distance(key() as u32))
            }
            (Some(level), _) => self.cost(level, key()),
            (None, Some(_)) => {
                let streak = self.slots[StateId(member)].as_ref().and_then(|slot| slot.streak.as_ref());
                streak.map_or(1.0, |(forks, own)| DECAY.powi((forks.get() - own) as i32))
            }
            (None, None) => 1.0,
        }
    }

    /// Ends the present choice.
    fn settle(&mut self) {
        let Some((_, place, work)) = self.chosen.take() else { return };
        let has_node = self.children.contains_key(&(0, Classifier::Node.class(&place)));
        for &level in self.levels.iter().filter(|&&level| level != Classifier::Node || has_node) {
            let cost = self.costs.entry((level, level.class(&place))).or_insert(work as f32);
            *cost += RECENT * (work as f32 - *cost);
        }
    }

    fn descend(&mut self) -> Option<StateId> {
        self.frontier.iter_mut().for_each(Frontier::refresh);
        let mut at = 0;
        for level in self.levels.iter().copied().map(Some).chain([None]) {
            let class = at as usize;
            for _ in 0..MOST_DRAWS {
                at = *self.rng.choice(&self.classes[class].members)?;
                if self.rng.f32() < self.weight(level, at) {
                    break;
                }
            }
        }
        Some(StateId(at))
    }
}

impl Searcher for Cupa {
    fn add(&mut self, state: StateId, parent: Option<StateId>, place: Place) {
        let streak = parent.map(|parent| {
            self.streak.take_if(|(forker, site, _)| (*forker, *site) != (parent, place.pc));
            let (.., forks) = self.streak.get_or_insert_with(|| (parent, place.pc, Rc::default()));
            forks.set(forks.get() + 1);
            (forks.clone(), forks.get())
        });
        self.slot(state, place, streak);
    }

    /// A state that waits keeps the site of its fork, though its merge group may take it to the instruction's end.
    fn update(&mut self, state: StateId, place: Place) {
        let node = |place: &Place| Classifier::Node.class(place);
        let is_chosen = self.chosen.is_some_and(|(chosen, ..)| chosen == state);
        if self.slots[state].as_ref().is_some_and(|slot| is_chosen || node(&slot.place) != node(&place)) {
            self.vacate(state);
            self.slot(state, place, None);
        }
    }

    fn remove(&mut self, state: StateId) {
        if self.chosen.is_some_and(|(chosen, ..)| chosen == state) {
            self.settle();
        }
        self.vacate(state);
    }

    fn select(&mut self) -> Option<StateId> {
        if let Some((state, _, work)) = self.chosen
            && work < QUANTUM
        {
            return Some(state);
        }
        self.settle();
        let state = self.descend()?;
        self.chosen = Some((state, self.slots[state].as_ref()?.place, 0));
        Some(state)
    }

    fn charge(&mut self, _: StateId, &TimeSlice { work, .. }: &TimeSlice) {
        self.chosen.iter_mut().for_each(|(.., total)| *total += work);
    }

    fn covered(&mut self, _: EdgeId) {}

    fn merged(&mut self, state: StateId, into: StateId) {
        self.chosen.iter_mut().filter(|(chosen, ..)| *chosen == state).for_each(|(chosen, ..)| *chosen = into);
    }

    fn stepped(&mut self, step: ScriptEdge) {
        self.frontier.iter_mut().for_each(|frontier| frontier.add(step));
    }
}
