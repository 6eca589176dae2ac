//! Whether x86-64's store buffers could show. The engine runs threads with sequential consistency, where a processor lets
//! a load pass an earlier store that is not sequentially consistent.
//!
//! The method is that of Sober (Burckhardt and Musuvathi, 2008). Beside the order of all atomic operations it keeps the order
//! that the hardware enforces. A store that is before an access in the first and not in the second may still be in its buffer.

use super::vector_clock::VectorClock;
use anabranch_pack::Pack;

#[derive(Clone, Default, Pack)]
pub struct ThreadView {
    sequential: VectorClock,
    /// What surely comes before its next load, and before its next store.
    loads: VectorClock,
    stores: VectorClock,
}

/// Both orders, up to some accesses of a location.
#[derive(Clone, Default, Pack)]
struct Orders {
    sequential: VectorClock,
    enforced: VectorClock,
}

#[derive(Clone, Default, Pack)]
pub struct LocationView {
    reads: Orders,
    writes: Orders,
    /// The thread and the time of the last store, if that went into a buffer.
    buffered: Option<(u32, u32)>,
}

impl ThreadView {
    pub fn drain(&mut self) {
        self.loads.join(&self.stores);
    }

    fn may_miss(&self, location: &LocationView, thread: u32, enforced: &VectorClock) -> bool {
        let is_open =
            |(writer, time)| writer != thread && self.sequential.get(writer) >= time && enforced.get(writer) < time;
        location.buffered.is_some_and(is_open)
    }

    /// Each access returns whether the hardware could put it before the location's last store.
    pub fn load(&mut self, thread: u32, location: &mut LocationView) -> bool {
        let may_miss = self.may_miss(location, thread, &self.loads);
        self.sequential.join(&location.writes.sequential);
        self.sequential.tick(thread);
        // A thread reads its own store from its buffer.
        if location.buffered.is_none_or(|(writer, _)| writer != thread) {
            self.loads.join(&location.writes.enforced);
        }
        location.reads.sequential.join(&self.sequential);
        location.reads.enforced.join(&self.loads);
        may_miss
    }

    pub fn store(&mut self, thread: u32, location: &mut LocationView) -> bool {
        self.stores.join(&self.loads);
        let may_miss = self.may_miss(location, thread, &self.stores);
        for earlier in [&location.reads, &location.writes] {
            self.sequential.join(&earlier.sequential);
            self.stores.join(&earlier.enforced);
        }
        self.sequential.tick(thread);
        let time = self.sequential.get(thread);
        self.stores.set(thread, time);
        location.writes = Orders { sequential: self.sequential.clone(), enforced: self.stores.clone() };
        location.buffered = Some((thread, time));
        may_miss
    }

    /// A locked instruction.
    pub fn update(&mut self, thread: u32, location: &mut LocationView) -> bool {
        let may_miss = self.store(thread, location);
        self.drain();
        location.buffered = None;
        may_miss
    }
}
