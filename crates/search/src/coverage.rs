//! Search toward uncovered code.
//!
//! It chooses first a site in the user's code, by its distance from uncovered code, and then one of the states that
//! stand there. A loop that forks without end therefore gets the share of its sites, however many states it makes.

use crate::{Place, Searcher, StateId, distance::Distances, random_state::Pool, weights::Weights};
use anabranch_ir::{Pc, PointId, Program};
use cranelift_entity::SecondaryMap;
use fastrand::Rng;

/// A state counts as fresh for this many instructions after it covered something.
const FRESH_STEPS: u64 = 1000;
/// One choice in this many is among the fresh states.
const FRESH_ODDS: u32 = 4;
/// Distances are stale for at most one choice per this many nodes, which bounds the amortized cost of refreshing.
const NODES_PER_CHOICE: usize = 128;

/// Never zero, since the code that a state needs may be reached by a route that the graph lacks.
fn weight(distance: Option<u32>) -> u32 {
    distance.map_or(2, |distance| 8 + 2048 / distance.saturating_add(16))
}

struct Site {
    pc: Pc,
    /// A binary heap with the deepest state first.
    states: Vec<(u32, StateId)>,
}

/// A state's site, and its position in that site's heap.
#[derive(Clone, Copy, Default)]
struct Seat {
    site: u32,
    position: u32,
}

pub struct Coverage<'p> {
    distances: Distances<'p>,
    stale: bool,
    choices_since_refresh: usize,
    sites: Vec<Site>,
    site_at: SecondaryMap<Pc, Option<u32>>,
    /// For each site. Zero while it has no state.
    weights: Weights,
    seats: SecondaryMap<StateId, Seat>,
    fresh: Pool,
    rng: Rng,
}

impl<'p> Coverage<'p> {
    pub fn new(program: &'p Program, rng: Rng) -> Self {
        Self {
            distances: Distances::new(program),
            stale: false,
            choices_since_refresh: 0,
            sites: Vec::new(),
            site_at: SecondaryMap::new(),
            weights: Weights::new(),
            seats: SecondaryMap::new(),
            fresh: Pool::default(),
            rng,
        }
    }

    fn weigh(&mut self, site: usize) {
        let Site { pc, ref states } = self.sites[site];
        self.weights.set(site, if states.is_empty() { 0 } else { weight(self.distances.from(pc)) });
    }

    /// Moves the entry at `position` of a site's heap to where it belongs.
    fn sift(&mut self, site: u32, mut position: usize) {
        let heap = &mut self.sites[site as usize].states;
        let entry = heap[position];
        loop {
            let children = 2 * position + 1..heap.len().min(2 * position + 3);
            let next = match children.max_by_key(|&child| heap[child].0) {
                _ if position > 0 && heap[(position - 1) / 2].0 < entry.0 => (position - 1) / 2,
                Some(child) if heap[child].0 > entry.0 => child,
                _ => break,
            };
            heap.swap(position, next);
            self.seats[heap[position].1].position = position as u32;
            position = next;
        }
        self.seats[entry.1] = Seat { site, position: position as u32 };
    }
}

impl Searcher for Coverage<'_> {
    fn add(&mut self, state: StateId, _: Option<StateId>, place: Place) {
        let site = *self.site_at[place.user_pc].get_or_insert_with(|| {
            self.sites.push(Site { pc: place.user_pc, states: Vec::new() });
            self.sites.len() as u32 - 1
        });
        let states = &mut self.sites[site as usize].states;
        let position = states.len();
        states.push((place.depth, state));
        self.sift(site, position);
        if position == 0 {
            self.weigh(site as usize);
        }
        if place.steps_since_new_coverage < FRESH_STEPS {
            self.fresh.insert(state);
        }
    }

    fn update(&mut self, state: StateId, place: Place) {
        self.remove(state);
        self.add(state, None, place);
    }

    fn remove(&mut self, state: StateId) {
        let Seat { site, position } = self.seats[state];
        let states = &mut self.sites[site as usize].states;
        states.swap_remove(position as usize);
        if states.is_empty() {
            self.weigh(site as usize);
        } else if (position as usize) < states.len() {
            self.sift(site, position as usize);
        }
        self.fresh.remove(state);
    }

    fn select(&mut self) -> Option<StateId> {
        self.choices_since_refresh += 1;
        if self.stale && self.choices_since_refresh * NODES_PER_CHOICE >= self.distances.size() {
            (self.stale, self.choices_since_refresh) = (false, 0);
            self.distances.refresh();
            (0..self.sites.len()).for_each(|site| self.weigh(site));
        }
        if self.rng.u32(..FRESH_ODDS) == 0
            && let Some(state) = self.fresh.sample(&mut self.rng)
        {
            return Some(state);
        }
        // The deepest state is the furthest through a loop, which coverage does not reward. The random one is fair.
        let states = &self.sites[self.weights.sample(&mut self.rng)?].states;
        Some(states[if self.rng.bool() { 0 } else { self.rng.usize(..states.len()) }].1)
    }

    fn covered(&mut self, point: PointId) {
        self.stale |= self.distances.cover(point);
    }
}
