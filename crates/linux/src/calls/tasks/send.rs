//! Sending signals.

use super::pending::{SI_TKILL, SI_USER, Signal, bit};
use super::table::ProcessEntry;
use crate::calls::Kernel;
use crate::calls::arguments::low;
use crate::calls::process::{PARENT, PID};
use crate::errno::{Errno, Result, require, unsupported};
use anabranch_expr::Width;
use anabranch_machine::{Value, word};

/// The C library keeps this signal for `pthread_cancel`. It has nothing to do but to end a wait.
const SIGCANCEL: u8 = 33;

impl Kernel<'_, '_> {
    pub(super) fn kill(&mut self, target: &Value, number: &Value) -> Result<u64> {
        // All ids that name nothing make one path.
        let end = self.system.tasks.next_id;
        let shifted = low(&target.expr(Width::W64).add(&word(end)).into());
        let target = self.below(&shifted, 2 * end)?.ok_or(Errno::ESRCH)? as i64 - end as i64;
        let tasks = &self.system.tasks;
        let is_target = |process: &&ProcessEntry| match target {
            1.. => process.id == target as u64,
            0 => process.group == tasks.process.group,
            -1 => process.id != tasks.process.id,
            _ => process.group == target.unsigned_abs(),
        };
        let known = tasks.processes().chain(tasks.zombies.iter().map(|it| &it.process));
        let (ids, sender): (Vec<u64>, _) = (known.filter(is_target).map(|it| it.id).collect(), tasks.process.id);
        // The sandbox's first process exists, and takes no signals.
        require(!ids.is_empty() || target == PARENT as i64, Errno::ESRCH)?;
        let signal = self.signal(number)?;
        for id in ids.into_iter().filter(|_| signal != 0) {
            self.send(id, Signal::from_process(signal, SI_USER, sender));
        }
        Ok(0)
    }

    pub(super) fn kill_thread(&mut self, id: &Value, number: &Value) -> Result<u64> {
        let id = self.below(&low(id), self.system.tasks.next_id)?.ok_or(Errno::ESRCH)?;
        require(self.system.tasks.threads().any(|task| task.id == id), Errno::ESRCH)?;
        let signal = Signal::from_process(self.signal(number)?, SI_TKILL, self.system.tasks.process.id);
        if let Some(task) = self.tasks_mut().threads_mut().find(|task| task.id == id && signal.number != 0) {
            if signal.number == SIGCANCEL { task.is_cancelled = true } else { task.pending.add(signal) }
        }
        Ok(0)
    }

    /// `rt_sigqueueinfo`.
    pub(super) fn queue_signal(&mut self, target: &Value, number: &Value, information: &Value) -> Result<u64> {
        let (id, number) = (self.system.tasks.process.id, self.signal(number)?);
        if self.among(target, &[id as u32])?.is_none() {
            return unsupported("sigqueue to another process");
        }
        let (code, source, value) =
            (self.field(information, 1)?, self.field(information, 2)?, self.field(information, 3)?);
        let signal = Signal { number, code: self.int(&code)?, source: self.long(&source)?, value };
        if number != 0 {
            self.send(id, signal);
        }
        Ok(0)
    }

    /// Sends a signal to the running thread. It is delivered when the call returns.
    pub(in crate::calls) fn raise(&mut self, number: u8) -> Result<()> {
        let tasks = self.tasks_mut();
        tasks.task.pending.add(Signal::from_process(number, SI_USER, tasks.process.id));
        Ok(())
    }

    pub(super) fn send(&mut self, id: u64, signal: Signal) {
        let (mask, number) = (self.machine.signal_mask(), signal.number);
        let tasks = self.tasks_mut();
        let is_running = tasks.process.id == id;
        let others = tasks.queue.iter().filter(|(task, _)| task.process == id).map(|(_, thread)| thread.signal_mask());
        let is_blocked = others.chain(is_running.then_some(mask)).all(|mask| mask & bit(number) != 0);
        let Some(process) = tasks.processes_mut().find(|process| process.id == id) else { return };
        if process.dies_of(number) && !is_blocked && !is_running && id != PID {
            self.stop_forcing();
            return self.remember_freed(id, u64::from(number).into());
        }
        if is_blocked || !process.discards(number) {
            process.pending.add(signal);
        }
    }
}
