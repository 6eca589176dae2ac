//! Which thread runs next.

use syscalls::x86_64::Sysno;

/// The kernel asks it whenever the running thread waits, ends or has used up its time slice. The thread that ran then
/// goes to the back of the queue.
pub trait Scheduler {
    /// The place in the queue of the thread that runs next. `queue` has the ids of all threads but the running one.
    fn choose(&self, queue: &mut dyn Iterator<Item = u64>) -> Option<usize>;

    /// The most instructions that a thread runs at once, while anything else could happen.
    fn time_slice(&self) -> u32;

    /// Whether another thread runs after this call, although the caller could go on.
    fn switches_after(&self, call: Sysno) -> bool;

    /// Whether no thread can go on, given that so many time slices in a row have ended in a call that waits.
    fn all_wait(&self, stalls: usize, threads: usize) -> bool;
}

/// One fair schedule. A run that could depend on the schedule is incomplete under it.
pub struct RoundRobin;

impl Scheduler for RoundRobin {
    fn choose(&self, queue: &mut dyn Iterator<Item = u64>) -> Option<usize> {
        queue.next().map(|_| 0)
    }

    fn time_slice(&self) -> u32 {
        100_000
    }

    /// These calls may be part of a busy wait.
    fn switches_after(&self, call: Sysno) -> bool {
        matches!(call, Sysno::poll | Sysno::select | Sysno::sched_yield | Sysno::wait4 | Sysno::kill)
    }

    /// Each thread must have tried twice, since its first attempt may have come after a store that another waits for.
    fn all_wait(&self, stalls: usize, threads: usize) -> bool {
        stalls > 2 * threads
    }
}
