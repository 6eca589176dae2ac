//! Which decision of which run concolic execution flips next.
//!
//! A run is known by a number, and has one entry for each queue that it has decisions in. The caller adds the next
//! entry when it has used one, so memory grows with the runs and not with their lengths.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// A branch site, chosen uniformly, and then its deepest decision.
    #[default]
    BySite,
    /// The deepest decision of all.
    Deepest,
    /// All decisions of one run from the first on, and the runs that covered most before the others.
    Generational,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flip {
    pub run: u32,
    /// The decision's place in the run.
    pub index: u32,
}

pub struct Flips {
    order: Order,
    /// None is empty.
    queues: Vec<(u64, BinaryHeap<(u64, Flip)>)>,
    places: FxHashMap<u64, usize>,
    rng: Rng,
}

impl Flips {
    pub fn new(order: Order, seed: u64) -> Self {
        Self { order, queues: Vec::new(), places: FxHashMap::default(), rng: Rng::with_seed(seed) }
    }

    /// Adds a run whose decisions from `first` on are open, and that has covered so many new edges. `sites` has the
    /// site of each decision. Returns how many entries it has.
    pub fn add_run(&mut self, run: u32, sites: &[u64], first: usize, new_edges: u64) -> usize {
        let open = (first..sites.len()).map(|index| (self.queue_of(sites[index]), index));
        let mut entries: Vec<_> = match self.order {
            Order::Generational => open.take(1).collect(),
            _ => open.collect::<FxHashMap<_, _>>().into_iter().collect(),
        };
        entries.sort_unstable();
        entries.iter().for_each(|&(queue, index)| self.push(queue, new_edges, Flip { run, index: index as u32 }));
        entries.len()
    }

    /// Adds the entry that follows one that was taken, and tells whether there is one.
    pub fn go_on(&mut self, taken: Flip, sites: &[u64], first: usize) -> bool {
        let (index, queue) = (taken.index as usize, self.queue_of(sites[taken.index as usize]));
        let next = match self.order {
            Order::Generational => Some(index + 1).filter(|&next| next < sites.len()),
            _ => (first..index).rfind(|&earlier| self.queue_of(sites[earlier]) == queue),
        };
        next.inspect(|&index| self.push(queue, u64::MAX, Flip { index: index as u32, ..taken })).is_some()
    }

    /// The next entry, after its queue and its score.
    pub fn take(&mut self) -> Option<(u64, u64, Flip)> {
        let place = (!self.queues.is_empty()).then(|| self.rng.usize(..self.queues.len()))?;
        let (queue, (score, flip)) = (self.queues[place].0, self.queues[place].1.pop()?);
        if self.queues[place].1.is_empty() {
            self.places.remove(&self.queues.swap_remove(place).0);
            self.places.extend(self.queues.get(place).map(|&(moved, _)| (moved, place)));
        }
        Some((queue, score, flip))
    }

    /// Each entry after its queue and its score, as [`Self::push`] takes them.
    pub fn entries(&self) -> impl Iterator<Item = (u64, u64, Flip)> {
        self.queues.iter().flat_map(|(queue, flips)| flips.iter().map(|&(score, flip)| (*queue, score, flip)))
    }

    pub fn retain(&mut self, keeps: impl Fn(Flip) -> bool) {
        self.queues.iter_mut().for_each(|(_, flips)| flips.retain(|&(_, flip)| keeps(flip)));
        self.queues.retain(|(_, flips)| !flips.is_empty());
        self.places = self.queues.iter().enumerate().map(|(place, &(queue, _))| (queue, place)).collect();
    }

    fn queue_of(&self, site: u64) -> u64 {
        if self.order == Order::BySite { site } else { 0 }
    }

    pub fn push(&mut self, queue: u64, score: u64, flip: Flip) {
        let place = *self.places.entry(queue).or_insert_with(|| {
            self.queues.push((queue, BinaryHeap::new()));
            self.queues.len() - 1
        });
        self.queues[place].1.push((if self.order == Order::Generational { score } else { flip.index.into() }, flip));
    }
}
