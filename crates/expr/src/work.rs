//! A count of what this thread has done with expressions. Unlike a time, it is the same on every run.

use std::cell::Cell;

thread_local! {
    static WORK: Cell<u64> = const { Cell::new(0) };
}

/// In units of about ten nanoseconds.
pub fn work() -> u64 {
    WORK.get()
}

#[inline]
pub(crate) fn spend(units: u64) {
    WORK.set(WORK.get() + units);
}
