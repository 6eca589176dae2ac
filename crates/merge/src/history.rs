//! The history of dynamic state merging. A state that stands where another has lately been, with the same hot
//! values, is behind it on a similar path, and should run until it catches up or departs.

use anabranch_search::StateId;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// How many of its last stops a state remembers.
const LENGTH: usize = 8;

/// The newest key comes first, and 0 is none.
type Stops = [u64; LENGTH];

#[derive(Default)]
pub struct MergeHistory {
    stops: SecondaryMap<StateId, Stops>,
    /// How often each key is among a state's stops.
    counts: FxHashMap<u64, u32>,
}

impl MergeHistory {
    /// Notes that a state has stopped at a place with this key, and tells whether it is behind another.
    pub fn stop(&mut self, state: StateId, key: u64) -> bool {
        let (key, own_stops) = (key.max(1), &mut self.stops[state]);
        own_stops.rotate_right(1);
        let oldest = std::mem::replace(&mut own_stops[0], key);
        let own = own_stops.iter().filter(|&&it| it == key).count() as u32;
        self.forget(oldest);
        let count = self.counts.entry(key).or_default();
        *count += 1;
        *count > own
    }

    pub fn fork(&mut self, parent: StateId, child: StateId) {
        self.stops[child] = self.stops[parent];
        self.stops[child].into_iter().filter(|&key| key != 0).for_each(|key| *self.counts.entry(key).or_default() += 1);
    }

    pub fn remove(&mut self, state: StateId) {
        std::mem::take(&mut self.stops[state]).into_iter().for_each(|key| self.forget(key));
    }

    fn forget(&mut self, key: u64) {
        if key != 0
            && let Entry::Occupied(mut count) = self.counts.entry(key)
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}
