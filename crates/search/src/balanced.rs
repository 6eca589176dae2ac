//! The default search. It alternates between two kinds of time slice:
//!
//! - An *exploring* time slice chooses by coverage or by random path. That finds new code, and leaves many states alive.
//! - A *finishing* time slice goes on with a depth-first search of one subtree. That ends paths, and leaves few.
//!
//! A state that has covered something new first runs on to its end, since only that gives a test.
//!
//! Exploring starts with four time slices in five. Its share falls with the square of the states that wait, so their number
//! grows only slowly, and it falls while nothing new is covered. New coverage restores it for a while. States that run
//! on and on without forking are set aside, because one of their time slices costs as much as very many forks.

use crate::{
    Place, Searcher, StateId, TimeSlice, coverage::Coverage, ordered::List, random_path::RandomPath,
    work_share::WorkShare,
};
use anabranch_ir::{EdgeId, Pc, Program};
use cranelift_entity::{EntityRef, SecondaryMap};
use fastrand::Rng;

/// Exploring time slices come in runs this long, so that the solver's caches stay warm.
const RUN: usize = 16; // Time at 1/4: 0.98 (worst 1.4); at 4x: 0.95 (worst 1.2); 11 runs.
/// With this many states waiting, finishing has one more time slice for each of exploring.
const CROWD: usize = 8192; // Time at 1/4: 0.99 (worst 1.2); at 4x: 1.00 (worst 1.2); 11 runs.
/// One exploring time slice in this many chooses by random path, with at most that share of the work.
const RANDOM_PATH_PERIOD: usize = 4; // Time at 1/4: 1.08 (worst 2.5); at 4x: 1.02 (worst 1.4); 11 runs.
/// Finishing gains a time slice in each round for each this many times that the time slices have grown since the last new edge.
const STALL: u64 = 2; // Time at 1/4: 0.99 (worst 1.2); at 4x: 1.00 (worst 1.2); 11 runs.
/// The time slices that count as taken before the first, and the most that finishing gains so.
const EARLY_SLICES: u64 = 256; // Time at 1/4: 1.00 (worst 1.1); at 4x: 0.97 (worst 1.1); 11 runs.
const MOST_FOR_STALLING: u64 = 8 * RUN as u64;
/// A time slice counts as one more for each so much work.
const WORK_PER_SLICE: u64 = 10_000; // Time at 1/4: 0.96 (worst 1.2); at 4x: 1.00 (worst 1.2); 11 runs.
/// The time slices for which a state that has covered something new is followed.
const PURSUIT: usize = 128; // Time at 1/4: 1.01 (worst 1.2); at 4x: 1.01 (worst 1.2); 11 runs.
/// Rounds with the first shares that new coverage earns.
const REWARD: u32 = 16; // Time at 1/4: 0.99 (worst 1.3); at 4x: 1.05 (worst 1.4); 11 runs.
/// Finishing moves to another subtree after this many time slices for each live state.
const SLICES_PER_STATE: usize = 8; // Time at 1/4: 0.94 (worst 1.2); at 4x: 0.98 (worst 1.5); 8 runs.
/// Time slices in a row after which a state is set aside.
const PATIENCE: u8 = 8; // Time at 1/4: 0.98 (worst 1.1); at 4x: 1.02 (worst 1.5); 11 runs.
/// The states that are set aside share one time slice in this many, while there are others.
const ASIDE_PERIOD: u64 = 256; // Time at 1/4: 0.99 (worst 1.1); at 4x: 1.00 (worst 1.3); 11 runs.

#[derive(Clone, Copy)]
struct Record {
    pc: Pc,
    slices: u8,
    /// Whether it was the new side of its last fork.
    is_child: bool,
}

pub struct Balanced<'p> {
    program: &'p Program,
    coverage: Coverage<'p>,
    paths: RandomPath,
    by_path: WorkShare,
    /// The subtree that is being finished. Its states are in `coverage` and `paths` too.
    stack: List,
    /// These states are in none of the above.
    aside: List,
    records: SecondaryMap<StateId, Record>,
    /// The states in `coverage` and `paths`.
    active: usize,
    /// The state that has forked since it was selected.
    forked: Option<StateId>,
    /// The state that has last covered something new, and the time slices that it has left.
    pursued: Option<(StateId, usize)>,
    is_finishing: bool,
    slice: u64,
    /// The time slice of the last new edge of the user's code.
    last_discovery: u64,
    exploring_left: usize,
    finishing_left: usize,
    subtree_left: usize,
    reward_left: u32,
}

impl<'p> Balanced<'p> {
    pub fn new(program: &'p Program, mut rng: Rng) -> Self {
        Self {
            program,
            coverage: Coverage::new(program, rng.fork()),
            paths: RandomPath::new(rng),
            by_path: WorkShare::one_in(RANDOM_PATH_PERIOD as u64),
            stack: List::default(),
            aside: List::default(),
            records: SecondaryMap::with_default(Record { pc: Pc::new(0), slices: 0, is_child: false }),
            active: 0,
            forked: None,
            pursued: None,
            is_finishing: false,
            slice: 0,
            last_discovery: 0,
            exploring_left: 0,
            finishing_left: 0,
            subtree_left: 0,
            reward_left: 0,
        }
    }

    fn activate(&mut self, state: StateId, parent: Option<StateId>, place: Place) {
        self.coverage.add(state, parent, place);
        self.paths.add(state, parent, place);
        self.active += 1;
    }

    fn deactivate(&mut self, state: StateId) {
        self.coverage.remove(state);
        self.paths.remove(state);
        self.stack.remove(state);
        self.pursued.take_if(|&mut (pursued, _)| pursued == state);
        self.active -= 1;
    }

    /// The child goes first, unless the state below is a parent that waits at the same fork. A loop's exits would
    /// otherwise pile up on the stack, one for each iteration.
    fn order_sides(&mut self, parent: StateId) {
        let below = self.stack.before(parent).map(|below| self.records[below]);
        if below.is_some_and(|below| !below.is_child && below.pc == self.records[parent].pc) {
            self.stack.push(parent);
        }
    }

    fn finish(&mut self) -> Option<StateId> {
        if self.subtree_left == 0 || self.stack.len() == 0 {
            self.stack.clear();
            self.stack.push(self.coverage.select()?);
            self.subtree_left = SLICES_PER_STATE * (self.active + RUN);
        }
        self.subtree_left -= 1;
        self.stack.newest()
    }
}

impl Searcher for Balanced<'_> {
    fn add(&mut self, state: StateId, parent: Option<StateId>, place: Place) {
        self.records[state] = Record { pc: place.pc, slices: 0, is_child: true };
        if let Some(parent) = parent {
            if self.aside.remove(parent) {
                // The update that follows gives it its own place.
                self.activate(parent, None, place);
            }
            if self.stack.contains(parent) {
                self.stack.push(state);
            }
        }
        self.forked = parent;
        self.activate(state, parent, place);
    }

    fn update(&mut self, state: StateId, place: Place) {
        let forked = self.forked.take() == Some(state);
        let slices = if forked { 0 } else { self.records[state].slices.saturating_add(1) };
        self.records[state] = Record { pc: place.pc, slices, is_child: false };
        if slices >= PATIENCE {
            if !self.aside.contains(state) {
                self.deactivate(state);
            }
            return self.aside.push(state);
        }
        self.coverage.update(state, place);
        if forked {
            self.order_sides(state);
        }
    }

    fn remove(&mut self, state: StateId) {
        self.forked = None;
        if !self.aside.remove(state) {
            self.deactivate(state);
        }
    }

    fn select(&mut self) -> Option<StateId> {
        self.slice += 1;
        if self.active == 0 || (self.slice.is_multiple_of(ASIDE_PERIOD) && self.aside.len() > 0) {
            return self.aside.oldest();
        }
        self.is_finishing = false;
        if let Some((state, left @ 1..)) = self.pursued {
            self.pursued = Some((state, left - 1));
            return Some(state);
        }
        if self.exploring_left + self.finishing_left == 0 {
            let waiting = if self.reward_left > 0 { 0 } else { self.active - self.stack.len() };
            self.reward_left = self.reward_left.saturating_sub(1);
            let stalling = (self.slice / (self.last_discovery + EARLY_SLICES) / STALL).min(MOST_FOR_STALLING) as usize;
            (self.exploring_left, self.finishing_left) =
                (RUN, RUN / 4 + stalling + RUN * waiting * waiting / CROWD.pow(2));
        }
        if self.exploring_left == 0 {
            (self.finishing_left, self.is_finishing) = (self.finishing_left - 1, true);
            return self.finish();
        }
        self.exploring_left -= 1;
        if self.by_path.grants(self.exploring_left.is_multiple_of(RANDOM_PATH_PERIOD)) {
            self.paths.select()
        } else {
            self.coverage.select()
        }
    }

    fn follows_edges(&self) -> bool {
        true
    }

    fn charge(&mut self, state: StateId, slice: &TimeSlice) {
        if self.aside.contains(state) {
            return;
        }
        self.coverage.charge(state, slice);
        self.by_path.charge(slice.work);
        let further = (slice.work / WORK_PER_SLICE) as usize;
        if self.is_finishing {
            self.finishing_left = self.finishing_left.saturating_sub(further);
            self.subtree_left = self.subtree_left.saturating_sub(further);
        }
        self.pursued = match self.pursued {
            _ if slice.has_discovered => Some((state, PURSUIT)),
            pursued => pursued.map(|(state, left)| (state, left.saturating_sub(further / 8))),
        };
    }

    fn covered(&mut self, edge: EdgeId) {
        self.coverage.covered(edge);
        if self.program.edges[edge].user {
            (self.reward_left, self.last_discovery) = (REWARD, self.slice);
            self.finishing_left = self.finishing_left.min(RUN);
        }
    }
}
