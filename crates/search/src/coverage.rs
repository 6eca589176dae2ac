//! Search toward uncovered code.
//!
//! Each state lives in a *class*, named by the rarest edge that its path has passed, such as the `case` of one option.
//! Within its class it stands at a *site* of the user's code. The choice goes to a class and a site that have had little
//! work, and lie near uncovered code. So each way through a program gets its share of the time, and a loop that forks
//! without end, or asks expensive questions, gets no more than that.

use crate::{Place, Searcher, StateId, TimeSlice, distance::Distances, work_share::WorkShare};
use anabranch_ir::{EdgeId, Pc, Program};
use cranelift_entity::{EntityRef, SecondaryMap};
use fastrand::Rng;
use rustc_hash::FxHashMap;

/// Distances are stale for at most one choice per this many nodes, which bounds the amortized cost of refreshing.
const NODES_PER_CHOICE: usize = 128; // Time at 1/4: 0.96 (worst 1.2); at 4x: 0.94 (worst 1.1); 11 runs.
/// A choice is the best of so many sites in each of so many classes, and in the classes of the last choice and move.
const CLASSES_DRAWN: usize = 4; // Time at 1/4: 0.97 (worst 1.2); at 4x: 1.12 (worst 2.8); 11 runs.
const SITES_DRAWN: usize = 3; // Time at 1/4: 1.05 (worst 1.2); at 4x: 1.17 (worst 2.7); 11 runs.
/// One choice in this many is the first that is drawn, so that no state starves. Those get at most one part in so
/// many of the work.
const BLIND_ODDS: u32 = 64; // Time at 1/4: 1.00 (worst 1.3); at 4x: 0.99 (worst 1.1); 11 runs.
const BLIND_PARTS: u64 = 16; // Time at 1/4: 1.01 (worst 1.3); at 4x: 0.98 (worst 1.1); 11 runs.
/// The work that a class or a site counts as having had at first.
const FIRST_WORK: f32 = 20_000.0;

/// Never zero, since the code that a state needs may be reached by a route that the graph lacks.
fn nearness(distance: Option<u32>) -> f32 {
    distance.map_or(2.0, |distance| 8.0 + 2048.0 / (distance as f32 + 16.0))
}

/// That of edge `n` is `n + 1`, and states start in 0.
type ClassId = u32;

type SiteId = u32;

/// An instruction in one context of calls, which may lie in a library.
struct Site {
    /// The instruction of the user's that it belongs to.
    user_pc: Pc,
    work: u64,
}

#[derive(Default)]
struct Class {
    /// The work of its own states.
    work: u64,
    /// That, and the work of all other time slices that have passed its edge.
    traffic: u64,
    groups: Vec<u32>,
    /// Its position among the classes that have states.
    slot: u32,
}

/// The states of one class at one site.
struct Group {
    class: ClassId,
    site: SiteId,
    /// Its position among its class's groups.
    slot: u32,
    /// A binary heap with the deepest state first.
    states: Vec<(u32, StateId)>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    group: u32,
    /// In that group's heap.
    position: u32,
    /// Where it will sit from its next update on.
    class: ClassId,
}

pub struct Coverage<'p> {
    distances: Distances<'p>,
    stale: bool,
    choices_since_refresh: usize,
    classes: Vec<Class>,
    inhabited: Vec<ClassId>,
    groups: Vec<Group>,
    free: Vec<u32>,
    group_at: FxHashMap<(ClassId, SiteId), u32>,
    sites: Vec<Site>,
    site_at: FxHashMap<(Pc, Pc, u32), SiteId>,
    /// That of all the sites of each `user_pc`.
    user_work: SecondaryMap<Pc, u64>,
    slots: SecondaryMap<StateId, Slot>,
    /// The class of the last choice, and the last that a state has moved to.
    recent: [ClassId; 2],
    blind: WorkShare,
    rng: Rng,
}

impl<'p> Coverage<'p> {
    pub fn new(program: &'p Program, rng: Rng) -> Self {
        Self {
            distances: Distances::new(program),
            stale: false,
            choices_since_refresh: 0,
            classes: vec![Class::default()],
            inhabited: Vec::new(),
            groups: Vec::new(),
            free: Vec::new(),
            group_at: FxHashMap::default(),
            sites: Vec::new(),
            site_at: FxHashMap::default(),
            user_work: SecondaryMap::new(),
            slots: SecondaryMap::new(),
            recent: [0; 2],
            blind: WorkShare::one_in(BLIND_PARTS),
            rng,
        }
    }

    /// Moves the entry at `position` of a group's heap to where it belongs.
    fn sift(&mut self, group: u32, mut position: usize) {
        let heap = &mut self.groups[group as usize].states;
        let entry = heap[position];
        loop {
            let children = 2 * position + 1..heap.len().min(2 * position + 3);
            let next = match children.max_by_key(|&child| heap[child].0) {
                _ if position > 0 && heap[(position - 1) / 2].0 < entry.0 => (position - 1) / 2,
                Some(child) if heap[child].0 > entry.0 => child,
                _ => break,
            };
            heap.swap(position, next);
            self.slots[heap[position].1].position = position as u32;
            position = next;
        }
        self.slots[entry.1].position = position as u32;
    }

    fn slot(&mut self, state: StateId, class: ClassId, place: Place) {
        let site = *self.site_at.entry((place.user_pc, place.pc, place.context)).or_insert_with(|| {
            self.sites.push(Site { user_pc: place.user_pc, work: 0 });
            self.sites.len() as SiteId - 1
        });
        let group = *self.group_at.entry((class, site)).or_insert_with(|| {
            let (id, home) = (self.free.pop().unwrap_or(self.groups.len() as u32), &mut self.classes[class as usize]);
            if home.groups.is_empty() {
                home.slot = self.inhabited.len() as u32;
                self.inhabited.push(class);
            }
            let group = Group { class, site, slot: home.groups.len() as u32, states: Vec::new() };
            match self.groups.get_mut(id as usize) {
                Some(old) => *old = Group { states: std::mem::take(&mut old.states), ..group },
                None => self.groups.push(group),
            }
            home.groups.push(id);
            id
        });
        self.slots[state] = Slot { group, position: 0, class };
        let states = &mut self.groups[group as usize].states;
        let position = states.len();
        states.push((place.depth, state));
        self.sift(group, position);
    }

    fn dissolve(&mut self, group: u32) {
        let Group { class, site, slot, .. } = self.groups[group as usize];
        self.group_at.remove(&(class, site));
        self.free.push(group);
        let home = &mut self.classes[class as usize];
        home.groups.swap_remove(slot as usize);
        if let Some(&moved) = home.groups.get(slot as usize) {
            self.groups[moved as usize].slot = slot;
        } else if home.groups.is_empty() {
            let slot = home.slot;
            self.inhabited.swap_remove(slot as usize);
            if let Some(&moved) = self.inhabited.get(slot as usize) {
                self.classes[moved as usize].slot = slot;
            }
        }
    }

    /// The least is chosen.
    fn score(&self, group: u32) -> f32 {
        let Group { class, site, .. } = self.groups[group as usize];
        let Site { user_pc, work } = self.sites[site as usize];
        let [of_class, of_user, of_site] =
            [self.classes[class as usize].work, self.user_work[user_pc], work].map(|it| it as f32 + FIRST_WORK);
        of_class * (of_user * of_site).sqrt() / nearness(self.distances.from(user_pc))
    }
}

impl Searcher for Coverage<'_> {
    fn add(&mut self, state: StateId, parent: Option<StateId>, place: Place) {
        self.slot(state, parent.map_or(0, |parent| self.slots[parent].class), place);
    }

    fn update(&mut self, state: StateId, place: Place) {
        self.remove(state);
        self.slot(state, self.slots[state].class, place);
    }

    fn remove(&mut self, state: StateId) {
        let Slot { group, position, .. } = self.slots[state];
        let states = &mut self.groups[group as usize].states;
        states.swap_remove(position as usize);
        if states.is_empty() {
            self.dissolve(group);
        } else if (position as usize) < states.len() {
            self.sift(group, position as usize);
        }
    }

    fn select(&mut self) -> Option<StateId> {
        self.choices_since_refresh += 1;
        if self.stale && self.choices_since_refresh * NODES_PER_CHOICE >= self.distances.size() {
            (self.stale, self.choices_since_refresh) = (false, 0);
            self.distances.refresh();
        }
        let (is_blind, mut best) = (self.blind.grants(self.rng.u32(..BLIND_ODDS) == 0), None);
        for draw in 0..if is_blind { 1 } else { CLASSES_DRAWN + self.recent.len() } {
            let class = match draw.checked_sub(CLASSES_DRAWN) {
                Some(at) => self.recent[at],
                None => *self.rng.choice(&self.inhabited)?,
            };
            for _ in 0..if is_blind { 1 } else { SITES_DRAWN } {
                let Some(&group) = self.rng.choice(&self.classes[class as usize].groups) else { break };
                let score = self.score(group);
                best = best.filter(|&(least, _)| least <= score).or(Some((score, group)));
            }
        }
        let Group { class, ref states, .. } = self.groups[best?.1 as usize];
        self.recent[0] = class;
        // The deepest state is the furthest through a loop, which coverage does not reward. The random one is fair.
        Some(states[if self.rng.bool() { 0 } else { self.rng.usize(..states.len()) }].1)
    }

    fn covered(&mut self, edge: EdgeId) {
        self.stale |= self.distances.cover(edge);
    }

    fn follows_edges(&self) -> bool {
        true
    }

    fn charge(&mut self, state: StateId, slice: &TimeSlice) {
        self.blind.charge(slice.work);
        let slot = &mut self.slots[state];
        let (site, own) = (self.groups[slot.group as usize].site, &mut self.classes[slot.class as usize]);
        (own.work, own.traffic) = (own.work + slice.work, own.traffic + slice.work);
        let site = &mut self.sites[site as usize];
        site.work += slice.work;
        self.user_work[site.user_pc] += slice.work;
        if slice.has_discovered {
            own.work /= 2;
            site.work /= 2;
            self.user_work[site.user_pc] /= 2;
        }
        let mut least = own.traffic;
        for class in slice.edges.iter().map(|edge| edge.index() + 1) {
            if class >= self.classes.len() {
                self.classes.resize_with(class + 1, Class::default);
            }
            let traffic = &mut self.classes[class].traffic;
            if *traffic < least {
                (least, slot.class, self.recent[1]) = (*traffic, class as ClassId, class as ClassId);
            }
            *traffic += slice.work;
        }
    }
}
