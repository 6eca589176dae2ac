//! The order that locks, joins and the kernel's objects put between threads.

use super::shadow::Location;
use super::{Action, Operation, Participant};
use crate::Machine;
use anabranch_memory::address::Window;
use triomphe::Arc;

#[derive(Clone, Copy)]
pub enum Key {
    Memory(u64),
    Kernel(u32),
}

impl Participant {
    pub(super) fn note_lock(&mut self, &Operation { action, address, site, .. }: &Operation) {
        match (action, self.held.iter().rposition(|it| it.0 == address)) {
            (Action::Lock | Action::ReadLock, _) => self.held.push((address, site)),
            (Action::Unlock | Action::ReadUnlock, Some(at)) => _ = self.held.remove(at),
            _ => {}
        }
    }
}

impl Machine<'_> {
    /// Does nothing while no memory is watched.
    pub(super) fn at_location<T>(
        &mut self,
        key: Key,
        work: impl FnOnce(&mut Participant, &mut Location) -> T,
    ) -> Option<T> {
        self.thread.participant.as_ref()?;
        let location = match key {
            Key::Kernel(number) => {
                let sharing = Arc::make_mut(self.sharing.get_or_insert_default());
                sharing.locations.entry(number).or_default()
            }
            Key::Memory(address) => {
                let (window, space) = (Window::of(address), self.space_of(address));
                let offset = address.wrapping_sub(self.space.object(window)?.base) as u32;
                let shadow = Arc::make_mut(self.sharing.get_or_insert_default()).shadows.entry(space).or_default();
                Arc::make_mut(shadow.get_or_insert_with(window.0, Arc::default))
                    .locations
                    .get_or_insert_with(offset, Arc::default)
            }
        };
        Some(work(self.thread.participant.as_mut()?, Arc::make_mut(location)))
    }

    pub fn acquire_from(&mut self, key: Key) {
        self.at_location(key, |thread, location| {
            thread.clock.join(&location.released);
            thread.buffer.update(thread.number, &mut location.buffer);
        });
    }

    pub fn release_to(&mut self, key: Key) {
        self.at_location(key, |thread, location| {
            location.released.join(&thread.clock);
            thread.clock.tick(thread.number);
            thread.buffer.update(thread.number, &mut location.buffer);
        });
    }

    /// What follows from an operation of the thread library's that has succeeded.
    pub fn synchronize(&mut self, operation: &Operation) {
        use Action::*;
        let (Operation { action, address, .. }, true) = (*operation, self.is_watching()) else { return };
        // Readers leave their clocks beside that of the writers, and only a writer takes both.
        let (own, readers) = (Key::Memory(address), Key::Memory(address + 1));
        match action {
            Lock => [own, readers].into_iter().for_each(|key| self.acquire_from(key)),
            ReadLock | Take | Leave | Once | Join => self.acquire_from(own),
            Unlock | Post | Arrive | FinishOnce => self.release_to(own),
            ReadUnlock => self.release_to(readers),
            _ => {}
        }
        let thread = self.participant();
        thread.note_lock(operation);
        match action {
            LibraryLock => thread.library_locks += 1,
            LibraryUnlock => thread.library_locks = thread.library_locks.saturating_sub(1),
            StreamLock | OutputLock => thread.stream_locks += 1,
            StreamUnlock => thread.stream_locks = thread.stream_locks.saturating_sub(1),
            _ => {}
        }
        if action == StreamLock {
            self.check_stream(own);
        }
    }

    /// The lock of a stream is no scheduling point, so its users must be in order for another reason.
    fn check_stream(&mut self, key: Key) {
        let is_ordered = self.at_location(key, |thread, location| {
            let is_ordered = location.released.is_within(&thread.clock);
            location.released = Default::default();
            location.released.set(thread.number, thread.clock.get(thread.number));
            is_ordered
        });
        if is_ordered == Some(false) {
            self.solver.leave_out(
                crate::Reason::ThreadSchedules,
                "threads used a `FILE` in one order, with no lock of their own",
            );
        }
    }
}
