//! Futexes, on which Rust and C++ build some of their locks. Conditions and barriers wait in the same queues.

use crate::calls::Kernel;
use crate::calls::arguments::low;
use crate::errno::{Errno, Failure, Result, require, unsupported};
use anabranch_expr::Width;

use anabranch_machine::{Reason, Value};

const WAIT: u32 = 0;
const WAKE: u32 = 1;
const REQUEUE: u32 = 3;
const CMP_REQUEUE: u32 = 4;
const WAIT_BITSET: u32 = 9;
const WAKE_BITSET: u32 = 10;
const PRIVATE: u32 = 128;
const REALTIME: u32 = 256;

impl Kernel<'_, '_> {
    pub(super) fn futex(&mut self, word: &Value, operation: &Value, value: &Value, timeout: &Value) -> Result<u64> {
        let (address, operation) = (self.long(word)?, self.int(operation)?);
        match operation & !(PRIVATE | REALTIME) {
            WAKE | WAKE_BITSET => self.int(value).and_then(|count| self.wake(address, count)),
            // A waiter must expect to be woken for no reason, so waking all will do.
            REQUEUE | CMP_REQUEUE => self.wake(address, u32::MAX),
            kind @ (WAIT | WAIT_BITSET) => {
                let wait = self.system.tasks.task.wait;
                if wait.futex.is_some() {
                    if wait.woken || self.system.tasks.task.is_woken_spuriously() {
                        return Ok(0);
                    }
                    require(wait.until.is_none_or(|until| self.system.elapsed < until), Errno::ETIMEDOUT)?;
                    return Err(Failure::WouldBlock);
                }
                let found = self.machine.load_atomically(word)?.expr(Width::W32).zero_extend(Width::W64);
                require(self.machine.solver.decide(&found.equals(&low(value).expr(Width::W64)))?, Errno::EAGAIN)?;
                let clock = (kind == WAIT_BITSET).then_some(operation & REALTIME != 0);
                let until = if self.is_null(timeout)? { None } else { Some(self.moment(timeout, clock)?) };
                let (futex, is_inner) = (Some((self.space_of(address), address)), self.machine.is_inside_lock());
                let wait = &mut self.tasks_mut().task.wait;
                (wait.futex, wait.until, wait.may_end_spuriously) = (futex, until, !is_inner);
                Err(Failure::WouldBlock)
            }
            _ => unsupported("a futex that inherits priorities, or that changes another"),
        }
    }

    /// Where one of several is woken, the path forks over which.
    pub(super) fn wake(&mut self, address: u64, most: u32) -> Result<u64> {
        let futex = Some((self.space_of(address), address));
        let waiters = self.system.tasks.threads().filter(|task| task.wait.futex == futex && !task.wait.woken);
        let mut ids: Vec<u64> = waiters.map(|task| task.id).collect();
        ids.sort_unstable();
        if most == 1 && ids.len() > 1 {
            let first = self.choose(ids.len())?;
            ids.swap(0, first);
        } else if most > 1 && ids.len() > most as usize {
            self.machine
                .solver
                .leave_out(Reason::ThreadSchedules, "a futex woke some of its waiters, and others were not tried");
        }
        ids.truncate(most as usize);
        if !ids.is_empty() {
            self.tasks_mut()
                .threads_mut()
                .filter(|task| ids.contains(&task.id))
                .for_each(|task| task.wait.woken = true);
        }
        Ok(ids.len() as u64)
    }
}
