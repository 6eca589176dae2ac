//! Processes, threads and signals. One task runs at a time, up to its next operation that another could tell.

mod awaits;
mod choice;
mod classify;
mod clone;
mod deadlock;
mod exit;
mod futex;
mod intent;
mod pending;
mod record;
mod schedule;
mod send;
mod signal;
mod sleep;
mod table;
mod timer;

pub use classify::is_own_call;
pub use signal::SIGPIPE;
pub use table::Tasks;

use super::Kernel;
use super::arguments::{low, pack};
use crate::errno::{Errno, Result, require, unsupported};
use anabranch_machine::{Bytes, Value};
use linux_raw_sys::prctl::{PR_SET_DUMPABLE, PR_SET_NAME, PR_SET_PDEATHSIG};
use syscalls::x86_64::Sysno;

const NANOSECONDS_PER_TICK: u64 = 10_000_000;

impl Kernel<'_, '_> {
    fn tasks_mut(&mut self) -> &mut Tasks {
        &mut self.system_mut().tasks
    }

    pub(super) fn task_call(&mut self, call: Sysno, arguments: &[Value; 6]) -> Result<u64> {
        let [a, b, c, d, ..] = arguments;
        match call {
            Sysno::rt_sigaction => self.sigaction(a, b, c),
            Sysno::rt_sigprocmask => self.sigprocmask(a, b, c),
            Sysno::sched_yield => Ok(0),
            Sysno::pause => self.suspend(None),
            Sysno::getitimer => self.getitimer(a, b),
            Sysno::alarm => self.alarm(a),
            Sysno::setitimer => self.setitimer(a, b, c),
            Sysno::getpid => Ok(self.system.tasks.process.id),
            Sysno::fork | Sysno::vfork => self.fork(),
            Sysno::execve => self.execve(a, b, c),
            Sysno::exit => self.exit_thread(a),
            Sysno::wait4 => self.wait(a, b, c, d),
            Sysno::waitid => self.waitid(arguments),
            Sysno::kill => self.kill(a, b),
            // getrusage and times: the program takes no processor time.
            Sysno::getrusage => self.put(b, &Bytes::zeros(exit::RUSAGE_SIZE)),
            Sysno::times if self.is_null(a)? => Ok(self.system.elapsed / NANOSECONDS_PER_TICK),
            Sysno::times => self.put(a, &Bytes::zeros(32)).map(|_| self.system.elapsed / NANOSECONDS_PER_TICK),
            Sysno::setpgid => self.setpgid(a, b),
            Sysno::getppid => Ok(self.system.tasks.process.parent),
            Sysno::getpgrp => Ok(self.system.tasks.process.group),
            Sysno::setsid => self.setsid(),
            Sysno::getpgid => {
                self.live_process(a).map(|id| self.system.tasks.process_by_id(id).map_or(0, |process| process.group))
            }
            Sysno::getsid => {
                self.live_process(a).map(|id| self.system.tasks.process_by_id(id).map_or(0, |process| process.session))
            }
            Sysno::rt_sigpending => self.sigpending(a),
            Sysno::rt_sigtimedwait => self.sigtimedwait(a, b, c),
            Sysno::rt_sigsuspend => self.suspend(Some(a)),
            Sysno::rt_sigqueueinfo => self.queue_signal(a, b, c),
            Sysno::sigaltstack => self.sigaltstack(a, b),
            Sysno::prctl => self.prctl(a, b),
            Sysno::gettid => Ok(self.system.tasks.task.id),
            Sysno::tkill => self.kill_thread(a, b),
            Sysno::futex => self.futex(a, b, c, d),
            Sysno::set_tid_address => self.set_tid_address(a),
            Sysno::timer_create => self.timer_create(a, b, c),
            Sysno::timer_settime => self.timer_settime(a, b, c, d),
            Sysno::timer_gettime => self.timer_gettime(a, b),
            Sysno::timer_getoverrun => self.timer_getoverrun(a),
            Sysno::timer_delete => self.timer_delete(a),
            // The C library asks for these when it sets up threads. One processor needs no barrier, and the library
            // itself walks the list of robust locks when a thread ends.
            Sysno::set_robust_list | Sysno::membarrier => Ok(0),
            Sysno::get_robust_list => self.put(b, &Bytes::zeros(8)).and_then(|_| self.put(c, &pack(&[24]))),
            Sysno::exit_group => self.exit(a),
            Sysno::tgkill => self.kill_thread(b, c),
            _ => unsupported(format!("the system call `{call}`")),
        }
    }

    fn prctl(&mut self, option: &Value, value: &Value) -> Result<u64> {
        match self.among(option, &[PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_NAME])? {
            Some(PR_SET_PDEATHSIG) => self.tasks_mut().process.orphan_signal = self.signal(value)?,
            Some(PR_SET_DUMPABLE) => require(self.is_below(value, 2)?, Errno::EINVAL)?,
            // Only calls that are unsupported could read the name back.
            Some(_) => require(!self.is_null(value)?, Errno::EFAULT)?,
            None => return unsupported("prctl, but for PR_SET_PDEATHSIG, PR_SET_DUMPABLE and PR_SET_NAME"),
        }
        Ok(0)
    }

    /// The id of a live process, where 0 is the caller.
    fn live_process(&mut self, id: &Value) -> Result<u64> {
        match self.below(&low(id), self.system.tasks.next_id)? {
            Some(0) => Ok(self.system.tasks.process.id),
            id => id.filter(|&id| self.system.tasks.process_by_id(id).is_some()).ok_or(Errno::ESRCH.into()),
        }
    }

    fn setpgid(&mut self, id: &Value, group: &Value) -> Result<u64> {
        let id = self.live_process(id)?;
        let group = self.below(&low(group), self.system.tasks.next_id)?.ok_or(Errno::EPERM)?;
        let group = if group == 0 { id } else { group };
        require(group == id || self.system.tasks.processes().any(|process| process.group == group), Errno::EPERM)?;
        self.tasks_mut().processes_mut().filter(|process| process.id == id).for_each(|process| process.group = group);
        Ok(0)
    }

    fn setsid(&mut self) -> Result<u64> {
        let process = &mut self.tasks_mut().process;
        require(process.group != process.id, Errno::EPERM)?;
        (process.group, process.session) = (process.id, process.id);
        Ok(process.id)
    }
}
