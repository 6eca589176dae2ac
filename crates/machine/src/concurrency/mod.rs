//! What a machine keeps while several threads, processes or signal handlers may use its memory. The kernel chooses which
//! runs, and changes them only at an [`Operation`]. That is enough because all else is checked to be free of data races.
//!
//! While there is one thread none of this exists, and nothing is watched.

mod atomics;
mod callers;
mod data_race;
mod operation;
mod shadow;
mod spin;
mod store_buffer;
mod synchronization;
mod vector_clock;

pub(crate) use callers::Role;
pub use operation::{Action, Operation, Step};
pub use spin::Observations;
pub use synchronization::Key;

use crate::{Machine, Thread};
use anabranch_ir::{AtomicAccess, MemoryOrder, Pc};
use anabranch_memory::address::Window;
use anabranch_pack::Pack;
use shadow::{Location, Shadow};
use std::collections::BTreeMap;
use triomphe::Arc;
use vector_clock::VectorClock;

anabranch_pack::plain!(Atomic);

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Atomic {
    access: AtomicAccess,
    order: MemoryOrder,
    address: u64,
    /// Whether the program's verdict is about it, as it is not about those of a language's runtime.
    is_counted: bool,
    /// Whether it is how a lock is taken or let go.
    is_lock: bool,
}

/// One thread's part.
#[derive(Clone, Default, Pack)]
pub(crate) struct Participant {
    number: u32,
    /// Its process's memory.
    space: u32,
    clock: VectorClock,
    /// The clock at its last release fence, and what its next acquire fence will add.
    fenced: VectorClock,
    unfenced: VectorClock,
    buffer: store_buffer::ThreadView,
    /// The locks that it holds, each with where it took it.
    held: Vec<(u64, Pc)>,
    /// How many of the C library's own locks it holds, and how many locks of streams.
    library_locks: u32,
    stream_locks: u32,
    atomic: Option<Atomic>,
    /// How many handlers were running when the first came that could have come at any instruction.
    asynchronous_from: Option<usize>,
    iterations: spin::Iterations,
}

/// The part of all threads and processes.
#[derive(Clone, Default, Pack)]
pub(crate) struct Sharing {
    /// By the number of a process's memory. What processes share is in that of 0.
    shadows: BTreeMap<u32, Shadow>,
    /// The mappings that processes share.
    common: Vec<u32>,
    /// The kernel's objects.
    locations: BTreeMap<u32, Arc<Location>>,
    /// All that the threads which have ended have done.
    finished: VectorClock,
}

impl Thread {
    /// Where it has taken a lock that it holds.
    pub fn holds(&self, lock: u64) -> Option<Pc> {
        self.participant.as_ref()?.held.iter().find(|it| it.0 == lock).map(|it| it.1)
    }
}

impl Machine<'_> {
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.thread.participant.is_some()
    }

    fn participant(&mut self) -> &mut Participant {
        self.thread.participant.get_or_insert_default()
    }

    fn sharing(&mut self) -> &mut Sharing {
        Arc::make_mut(self.sharing.get_or_insert_default())
    }

    /// Whether the program's threads can be checked. An interpreter is trusted, and an earlier release's C library
    /// does not tell of its locks.
    pub fn can_watch(&self) -> bool {
        !self.settings.is_interpreter && self.image.has_marked_libc
    }

    /// From now on each access of the running thread is checked. It is the only thread.
    pub fn start_watching(&mut self, number: u32) {
        if !self.is_watching() && self.can_watch() {
            let clock = VectorClock::default().with(number, 1);
            *self.participant() = Participant { number, space: number, clock, ..Participant::default() };
            self.space.set_watched(true);
            self.tier = None;
        }
    }

    /// For the only thread that is left. It stops if all that the others have done happens before its next step.
    pub fn stop_watching(&mut self) -> bool {
        let (Some(participant), Some(sharing)) = (&self.thread.participant, &self.sharing) else {
            return self.forget_threads();
        };
        sharing.finished.is_within(&participant.clock) && participant.library_locks == 0 && self.forget_threads()
    }

    fn forget_threads(&mut self) -> bool {
        (self.thread.participant, *self.sharing) = (None, None);
        self.space.set_watched(crate::Hooks::watches_memory(self.hooks));
        true
    }

    /// Makes all that the running thread has done happen before a new one's start.
    pub fn order_child(&mut self, child: &mut Thread, number: u32, has_own_memory: bool) {
        child.is_spared = false;
        let Some(parent) = &mut self.thread.participant else { return };
        parent.buffer.drain();
        let (clock, buffer) = (parent.clock.clone().with(number, 1), parent.buffer.clone());
        let mut own = Participant { number, space: parent.space, clock, buffer, ..Participant::default() };
        if has_own_memory {
            (own.space, own.held) = (number, parent.held.clone());
            (own.library_locks, own.stream_locks) = (parent.library_locks, parent.stream_locks);
        }
        parent.clock.tick(parent.number);
        child.participant = Some(Box::new(own));
    }

    /// For the running thread, which ends. Whoever joins it or waits for its process comes after it.
    pub fn order_end(&mut self, key: Key) {
        if let Some(clock) = self.thread.participant.as_ref().map(|it| it.clock.clone()) {
            self.sharing().finished.join(&clock);
            self.release_to(key);
        }
    }

    /// Says that other processes may have the mapping at this address too.
    pub fn share_mapping(&mut self, address: u64) {
        let window = Window::of(address).0;
        if self.is_watching() && !self.is_shared_mapping(address) {
            self.sharing().common.push(window);
        }
    }

    pub fn is_shared_mapping(&self, address: u64) -> bool {
        self.sharing.as_ref().is_some_and(|it| it.common.contains(&Window::of(address).0))
    }

    /// The number of the memory that an address is in, which is the same for all that share it.
    pub fn space_of(&self, address: u64) -> u32 {
        self.thread.participant.as_ref().filter(|_| !self.is_shared_mapping(address)).map_or(0, |it| it.space)
    }

    /// After `execve`.
    pub(crate) fn forget_memory(&mut self) {
        if let Some(participant) = &mut self.thread.participant {
            let Participant { number, space, clock, buffer, .. } = std::mem::take(&mut **participant);
            **participant = Participant { number, space, clock, buffer, ..Participant::default() };
            self.sharing().shadows.remove(&space);
        }
    }

    /// The handler that is about to run could as well have come between any two instructions.
    pub fn expect_asynchronous_handler(&mut self) {
        let running = self.thread.handlers.len();
        if let Some(participant) = &mut self.thread.participant {
            participant.asynchronous_from = Some(participant.asynchronous_from.map_or(running, |it| it.min(running)));
        }
    }

    /// Whether the running thread is in the middle of something that no other may see.
    pub fn is_in_critical_region(&self) -> bool {
        self.thread.participant.as_ref().is_some_and(|it| it.atomic.is_some() || it.library_locks + it.stream_locks > 0)
            || self.is_in_thread_library()
    }
}
