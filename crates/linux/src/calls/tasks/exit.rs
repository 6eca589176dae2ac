//! The end of threads and processes, and waiting for it. The path ends with the last process, and as the first
//! one did.

use super::pending::{SI_USER, Signal};
use super::signal::SIGCHLD;
use super::table::{ProcessEntry, Tasks, Zombie};
use crate::calls::Kernel;
use crate::calls::process::{PARENT, PID};
use crate::errno::{Errno, Failure, Result, require};
use anabranch_expr::{Expr, Width};
use anabranch_ir::Bits;
use anabranch_machine::{Bytes, Key, Outcome, Stop, Thread, Value};
use linux_raw_sys::general::{P_ALL, P_PGID, P_PID, WEXITED, WNOHANG, WNOWAIT};

pub const RUSAGE_SIZE: usize = 144;
/// `waitid` writes a `siginfo_t` only up to its `si_status`.
const CHILD_INFORMATION_SIZE: usize = 28;

/// The signal that a status of `wait` names. One that is symbolic is that of an exit.
fn signal_in(status: &Value) -> Option<u8> {
    status.as_concrete().map(|status| status as u8).filter(|&signal| signal != 0)
}

fn exit_code(status: &Value) -> Value {
    status.expr(Width::W32).extract(8, Width::W8).into()
}

pub(super) fn outcome(status: &Value) -> Outcome {
    signal_in(status).map_or_else(|| Outcome::Exit(exit_code(status)), Outcome::Signal)
}

/// What tells a parent that its child has ended.
fn notice(child: u64, status: &Value) -> Signal {
    const CLD_EXITED: i32 = 1;
    const CLD_KILLED: i32 = 2;
    let (code, value) = match signal_in(status) {
        Some(signal) => (CLD_KILLED, u64::from(signal).into()),
        None => (CLD_EXITED, exit_code(status).resize(Width::W8, Width::W64)),
    };
    Signal { value, ..Signal::from_process(SIGCHLD, code, child) }
}

impl Tasks {
    /// Whether a process has any child that the first argument of `wait4` means, and where those are that have ended.
    fn children(&self, parent: u64, which: i64) -> (bool, Vec<usize>) {
        let group = self.process_by_id(parent).map_or(0, |it| it.group);
        let matches = |child: &ProcessEntry| {
            child.parent == parent
                && match which {
                    -1 => true,
                    0 => child.group == group,
                    1.. => child.id == which as u64,
                    _ => child.group == which.unsigned_abs(),
                }
        };
        let ended: Vec<_> = (0..self.zombies.len()).filter(|&index| matches(&self.zombies[index].process)).collect();
        (!ended.is_empty() || self.processes().any(matches), ended)
    }

    pub(super) fn would_wait_for(&self, parent: u64, which: i64) -> bool {
        let (has_children, ended) = self.children(parent, which);
        has_children && ended.is_empty()
    }
}

impl Kernel<'_, '_> {
    /// The other threads of the running process.
    fn siblings(&self) -> impl Iterator<Item = &Thread> {
        let tasks = &self.system.tasks;
        tasks.queue.iter().filter(|(task, _)| task.process == tasks.process.id).map(|(_, thread)| thread)
    }

    pub(super) fn exit(&mut self, status: &Value) -> Result<u64> {
        self.machine.unrecovered_fault().map_or(Ok(()), Err)?;
        let status = self.machine.solver.initialized_value(&status.resize(Width::W64, Width::W8), "the exit status")?;
        if self.system.tasks.process.id == PID {
            let leaks = self.machine.leaks(&self.siblings().cloned().collect::<Vec<_>>())?;
            if !leaks.is_empty() {
                return Err(Stop::from(Outcome::Leaks(leaks)).into());
            }
        }
        self.end_process(
            Expr::concat(&status.expr(Width::W8), &Expr::constant(Width::W8, 0)).zero_extend(Width::W32).into(),
        )
    }

    pub(super) fn exit_thread(&mut self, status: &Value) -> Result<u64> {
        if self.siblings().next().is_none() {
            return self.exit(status);
        }
        let word = self.system.tasks.task.clear_on_exit;
        if word != 0 {
            self.machine.store(&word.into(), Bits(32), Value::ZERO)?;
            self.wake(word, u32::MAX)?;
        }
        self.machine.order_end(Key::Memory(self.machine.thread_pointer()));
        self.leave_machine();
        Err(Failure::Replaced)
    }

    /// Drops the running thread. Another takes its place in the machine until one is chosen.
    fn leave_machine(&mut self) {
        let (id, other) = (self.system.tasks.task.id, self.system.tasks.queue.front().map(|(task, _)| task.id));
        other.into_iter().for_each(|other| self.switch_to(other));
        let tasks = self.tasks_mut();
        tasks.queue.retain(|(task, _)| task.id != id);
        tasks.scheduling.must_choose = true;
    }

    /// Ends the running process by a signal.
    pub(super) fn die(&mut self, signal: u8) -> Result<u64> {
        self.machine.unrecovered_fault().map_or(Ok(()), Err)?;
        self.end_process(u64::from(signal).into())
    }

    /// Ends the running process.
    fn end_process(&mut self, status: Value) -> Result<u64> {
        let id = self.system.tasks.process.id;

        if self.system.tasks.suspended.is_empty() {
            return Err(Stop::from(outcome(self.system.tasks.ending.as_ref().unwrap_or(&status))).into());
        }
        if id == PID {
            self.tasks_mut().ending = Some(status.clone());
        }
        self.tasks_mut().queue.retain(|(task, _)| task.process != id);
        if signal_in(&status).is_some() {
            self.stop_forcing();
        }
        self.machine.order_end(super::schedule::KERNEL);
        self.leave_machine();
        self.remember_freed(id, status);
        Err(Failure::Replaced)
    }

    /// Ends a resting process.
    pub(super) fn remember_freed(&mut self, id: u64, status: Value) {
        let tasks = self.tasks_mut();
        let Some(index) = tasks.suspended.iter().position(|suspended| suspended.process.id == id) else { return };
        let process = tasks.suspended.remove(index).process;

        tasks.queue.retain(|(task, _)| task.process != id);
        tasks.zombies.retain(|zombie| zombie.process.parent != id);
        let mut signalled = Vec::new();
        for child in tasks.processes_mut().filter(|child| child.parent == id) {
            child.parent = PARENT;
            signalled.extend(
                (child.orphan_signal != 0).then(|| (child.id, Signal::from_process(child.orphan_signal, SI_USER, id))),
            );
        }
        if let Some(action) = tasks.process_by_id(process.parent).map(|parent| parent.action(SIGCHLD)) {
            signalled.extend((!action.ignores()).then(|| (process.parent, notice(id, &status))));
            tasks.zombies.extend(action.keeps_zombies().then_some(Zombie { process, status }));
        }
        signalled.into_iter().for_each(|(id, signal)| self.send(id, signal));
        self.note_change(super::intent::Target::Everything);
    }

    /// Where the oldest such child is that has ended, which is the one that Linux takes.
    fn ended_child(&self, which: i64, options: u32) -> Result<Option<usize>> {
        let tasks = &self.system.tasks;
        let (has_children, ended) = tasks.children(tasks.process.id, which);
        require(has_children, Errno::ECHILD)?;
        if ended.is_empty() && options & WNOHANG == 0 {
            return Err(Failure::WouldBlock);
        }
        Ok(ended.into_iter().min_by_key(|&index| tasks.zombies[index].process.id))
    }

    pub(super) fn wait(&mut self, which: &Value, status: &Value, options: &Value, usage: &Value) -> Result<u64> {
        let (which, options) = (i64::from(self.int(which)? as i32), self.bits(options, WNOHANG)?);
        let Some(index) = self.ended_child(which, options)? else { return Ok(0) };
        let zombie = self.system.tasks.zombies[index].clone();
        if !self.is_null(usage)? {
            self.put(usage, &Bytes::zeros(RUSAGE_SIZE))?;
        }
        if !self.is_null(status)? {
            self.machine.store(status, Bits(32), zombie.status)?;
        }
        self.tasks_mut().zombies.remove(index);

        Ok(zombie.process.id)
    }

    /// The first two arguments of `waitid` as the first of `wait4`, if they are valid.
    pub(super) fn awaited(&mut self, kind: &Value, id: &Value) -> Result<Option<i64>> {
        let kind = self.int(kind)?;
        if kind == P_ALL {
            return Ok(Some(-1));
        }
        Ok(match (kind, i64::from(self.int(id)? as i32)) {
            (P_PID, id @ 1..) => Some(id),
            // No child is in the group of `init`, which `wait4` cannot name.
            (P_PGID, 1) => Some(i64::MAX),
            (P_PGID, id @ 0..) => Some(-id),
            _ => None,
        })
    }

    pub(super) fn waitid(&mut self, [kind, id, information, options, usage, _]: &[Value; 6]) -> Result<u64> {
        let options = self.bits(options, WNOHANG | WEXITED | WNOWAIT)?;
        let which = self.awaited(kind, id)?.filter(|_| options & WEXITED != 0).ok_or(Errno::EINVAL)?;
        let index = self.ended_child(which, options)?;
        let zombie = index.map(|index| &self.system.tasks.zombies[index]);
        let mut bytes = zombie.map_or(Signal::new(0, 0, 0), |it| notice(it.process.id, &it.status)).information();
        bytes.resize(CHILD_INFORMATION_SIZE);
        if index.is_some() && !self.is_null(usage)? {
            self.put(usage, &Bytes::zeros(RUSAGE_SIZE))?;
        }
        if !self.is_null(information)? {
            self.put(information, &bytes)?;
        }
        if let Some(index) = index.filter(|_| options & WNOWAIT == 0) {
            self.tasks_mut().zombies.remove(index);
        }
        Ok(0)
    }
}
