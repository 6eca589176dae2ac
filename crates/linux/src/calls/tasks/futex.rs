//! Futexes, on which the C library builds its locks, conditions and joins.

use crate::calls::Kernel;
use crate::calls::arguments::low;
use crate::errno::{Errno, Failure, Result, require, unsupported};
use anabranch_expr::Width;
use anabranch_ir::Bits;
use anabranch_machine::Value;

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
            WAKE | WAKE_BITSET => self.int(value).map(|count| self.wake(address, count)),
            // A waiter must expect to be woken for no reason, so waking all will do.
            REQUEUE | CMP_REQUEUE => Ok(self.wake(address, u32::MAX)),
            kind @ (WAIT | WAIT_BITSET) => {
                let wait = self.system.tasks.task.wait;
                if wait.futex.is_some() {
                    require(
                        wait.woken || wait.until.is_none_or(|until| self.system.elapsed < until),
                        Errno::ETIMEDOUT,
                    )?;
                    return if wait.woken { Ok(0) } else { Err(Failure::WouldBlock) };
                }
                let found = self.machine.load(word, Bits(32))?.expr(Width::W32).zero_extend(Width::W64);
                require(self.machine.solver.decide(&found.equals(&low(value).expr(Width::W64)))?, Errno::EAGAIN)?;
                let clock = (kind == WAIT_BITSET).then_some(operation & REALTIME != 0);
                let until = if self.is_null(timeout)? { None } else { Some(self.moment(timeout, clock)?) };
                let wait = &mut self.tasks_mut().task.wait;
                (wait.futex, wait.until) = (Some(address), until);
                Err(Failure::WouldBlock)
            }
            _ => unsupported("a futex that inherits priorities, or that changes another"),
        }
    }

    pub(super) fn wake(&mut self, address: u64, most: u32) -> u64 {
        if self.system.tasks.queue.is_empty() {
            return 0;
        }
        let tasks = self.tasks_mut();
        let process = tasks.process.id;
        let waiters = tasks
            .threads_mut()
            .filter(|task| task.process == process && task.wait.futex == Some(address) && !task.wait.woken);
        waiters.take(most as usize).map(|task| task.wait.woken = true).count() as u64
    }
}
