//! For each thread, the time of the latest of its events that is known.

use anabranch_pack::Pack;
use smallvec::SmallVec;

#[derive(Clone, Default, PartialEq, Pack)]
pub struct VectorClock(SmallVec<[u32; 6]>);

impl VectorClock {
    pub fn get(&self, thread: u32) -> u32 {
        self.0.get(thread as usize).copied().unwrap_or(0)
    }

    pub fn set(&mut self, thread: u32, time: u32) {
        self.0.resize(self.0.len().max(thread as usize + 1), 0);
        self.0[thread as usize] = time;
    }

    pub fn with(mut self, thread: u32, time: u32) -> Self {
        self.set(thread, time);
        self
    }

    pub fn tick(&mut self, thread: u32) {
        self.set(thread, self.get(thread).saturating_add(1));
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }

    pub fn is_within(&self, other: &Self) -> bool {
        (0..).zip(&self.0).all(|(thread, &time)| time <= other.get(thread))
    }
}
