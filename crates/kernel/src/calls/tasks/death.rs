//! The end of threads and processes, and waiting for it. The path ends with the first process.

use super::signal::SIGCHLD;
use super::table::{Member, Zombie};
use crate::calls::Kernel;
use crate::calls::process::{PARENT, PID};
use crate::errno::{Errno, Failure, Result, require};
use anabranch_expr::{Expr, Width};
use anabranch_ir::Bits;
use anabranch_machine::{Bytes, Outcome, Stop, Thread, Value};

const WNOHANG: u32 = 1;
pub const RUSAGE_SIZE: usize = 144;

impl Kernel<'_, '_> {
    /// The other threads of the running process.
    fn siblings(&self) -> impl Iterator<Item = &Thread> {
        let tasks = &self.system.tasks;
        tasks.queue.iter().filter(|(task, _)| task.process == tasks.process.id).map(|(_, thread)| thread)
    }

    pub(super) fn exit(&mut self, status: &Value) -> Result<u64> {
        let status = status.resize(Width::W64, Width::W8);
        if self.system.tasks.process.id != PID {
            let status = Expr::concat(&status.expr(Width::W8), &Expr::constant(Width::W8, 0)).zero_extend(Width::W32);
            return self.end_process(status.into());
        }
        let leaks = self.machine.leaks(&self.siblings().cloned().collect::<Vec<_>>())?;
        Err(Stop::from(if leaks.is_empty() { Outcome::Exit(status) } else { Outcome::Leaks(leaks) }).into())
    }

    pub(super) fn exit_thread(&mut self, status: &Value) -> Result<u64> {
        if self.siblings().next().is_none() {
            return self.exit(status);
        }
        let word = self.system.tasks.task.clear_on_exit;
        if word != 0 {
            self.machine.store(&word.into(), Bits(32), Value::ZERO)?;
            self.wake(word, u32::MAX);
        }
        self.pass_turn();
        let tasks = self.tasks_mut();
        tasks.queue.pop_back();
        tasks.stalls = 0;
        Err(Failure::Replaced)
    }

    /// Ends the running process by a signal.
    pub(super) fn die(&mut self, signal: u8) -> Result<u64> {
        if self.system.tasks.process.id == PID {
            return Err(Stop::from(Outcome::Signal(signal)).into());
        }
        self.end_process(u64::from(signal).into())
    }

    /// Ends the running process, which is not the first.
    fn end_process(&mut self, status: Value) -> Result<u64> {
        let id = self.system.tasks.process.id;
        self.tasks_mut().queue.retain(|(task, _)| task.process != id);
        self.pass_turn();
        self.tasks_mut().queue.pop_back();
        self.bury(id, status);
        Err(Failure::Replaced)
    }

    /// Ends a resting process.
    pub(super) fn bury(&mut self, id: u64, status: Value) {
        let tasks = self.tasks_mut();
        let Some(index) = tasks.resting.iter().position(|resting| resting.member.id == id) else { return };
        let member = tasks.resting.remove(index).member;
        tasks.stalls = 0;
        tasks.queue.retain(|(task, _)| task.process != id);
        tasks.zombies.retain(|zombie| zombie.member.parent != id);
        tasks.members_mut().filter(|child| child.parent == id).for_each(|child| child.parent = PARENT);
        let parent = member.parent;
        if tasks.member(parent).is_some_and(|parent| !parent.action(SIGCHLD).ignores()) {
            tasks.zombies.push(Zombie { member, status });
            self.send(parent, SIGCHLD);
        }
    }

    pub(super) fn wait(&mut self, which: &Value, status: &Value, options: &Value, usage: &Value) -> Result<u64> {
        let (which, options) = (i64::from(self.int(which)? as i32), self.bits(options, WNOHANG)?);
        let tasks = &self.system.tasks;
        let matches = |child: &Member| {
            child.parent == tasks.process.id
                && match which {
                    -1 => true,
                    0 => child.group == tasks.process.group,
                    1.. => child.id == which as u64,
                    _ => child.group == which.unsigned_abs(),
                }
        };
        let Some(index) = tasks.zombies.iter().position(|zombie| matches(&zombie.member)) else {
            require(tasks.members().any(matches), Errno::ECHILD)?;
            return if options == 0 { Err(Failure::WouldBlock) } else { Ok(0) };
        };
        let zombie = tasks.zombies[index].clone();
        if !self.is_null(usage)? {
            self.put(usage, &Bytes::zeros(RUSAGE_SIZE))?;
        }
        if !self.is_null(status)? {
            self.machine.store(status, Bits(32), zombie.status)?;
        }
        self.tasks_mut().zombies.remove(index);
        Ok(zombie.member.id)
    }
}
