//! Processes, threads and signals. One task runs at a time, under one deterministic schedule: it runs until it waits,
//! yields or uses up its time slice, and then goes to the back of the queue.

mod birth;
mod death;
mod futex;
mod schedule;
mod signal;
mod table;
mod timer;

pub use schedule::TURN;
pub use signal::SIGPIPE;
pub use table::Tasks;

use super::Kernel;
use super::arguments::low;
use crate::errno::{Errno, Result, require, unsupported};
use anabranch_machine::{Bytes, START_TASK, Value};

const NANOSECONDS_PER_TICK: u64 = 10_000_000;
const PR_SET_PDEATHSIG: u32 = 1;
const PR_SET_DUMPABLE: u32 = 4;
const PR_SET_NAME: u32 = 15;

impl Kernel<'_, '_> {
    fn tasks_mut(&mut self) -> &mut Tasks {
        &mut self.system_mut().tasks
    }

    pub(super) fn task_call(&mut self, number: u64, arguments: &[Value; 6]) -> Result<u64> {
        let [a, b, c, d, e, f] = arguments;
        match number {
            13 => self.sigaction(a, b, c),
            14 => self.sigprocmask(a, b, c),
            // sched_yield
            24 => Ok(0),
            34 => self.suspend(None),
            36 => self.getitimer(a, b),
            37 => self.alarm(a),
            38 => self.setitimer(a, b, c),
            39 => Ok(self.system.tasks.process.id),
            57 | 58 => self.fork(),
            59 => self.execve(a, b, c),
            60 => self.exit_thread(a),
            61 => self.wait(a, b, c, d),
            62 => self.kill(a, b),
            // getrusage and times: the program takes no processor time.
            98 => self.put(b, &Bytes::zeros(death::RUSAGE_SIZE)),
            100 if self.is_null(a)? => Ok(self.system.elapsed / NANOSECONDS_PER_TICK),
            100 => self.put(a, &Bytes::zeros(32)).map(|_| self.system.elapsed / NANOSECONDS_PER_TICK),
            109 => self.setpgid(a, b),
            110 => Ok(self.system.tasks.process.parent),
            111 => Ok(self.system.tasks.process.group),
            112 => self.setsid(),
            121 => self.member(a).map(|id| self.system.tasks.member(id).map_or(0, |member| member.group)),
            124 => self.member(a).map(|id| self.system.tasks.member(id).map_or(0, |member| member.session)),
            127 => self.sigpending(a),
            128 => self.sigtimedwait(a, b, c),
            130 => self.suspend(Some(a)),
            // A handler needs no stack of the guest's, so sigaltstack finds none and keeps none.
            131 if self.is_null(b)? => Ok(0),
            131 => self.put(b, &super::arguments::pack(&[0, 2, 0])),
            157 => match self.int(a)? {
                PR_SET_PDEATHSIG | PR_SET_DUMPABLE | PR_SET_NAME => Ok(0),
                option => unsupported(format!("prctl option {option}")),
            },
            186 => Ok(self.system.tasks.task.id),
            200 => self.kill_thread(a, b),
            202 => self.futex(a, b, c, d),
            218 => self.set_tid_address(a),
            // Without timer_create, programs fall back on alarm and setitimer. The others are for speed or robustness.
            222 | 273 | 274 | 324 => Err(Errno::ENOSYS.into()),
            231 => self.exit(a),
            234 => self.kill_thread(b, c),
            START_TASK => self.start_task((a, c), b, (d, f), e),
            _ => unsupported(format!("system call {number}")),
        }
    }

    /// The id of a live process, where 0 is the caller.
    fn member(&mut self, id: &Value) -> Result<u64> {
        match self.below(&low(id), self.system.tasks.next_id)? {
            Some(0) => Ok(self.system.tasks.process.id),
            id => id.filter(|&id| self.system.tasks.member(id).is_some()).ok_or(Errno::ESRCH.into()),
        }
    }

    fn setpgid(&mut self, id: &Value, group: &Value) -> Result<u64> {
        let id = self.member(id)?;
        let group = self.below(&low(group), self.system.tasks.next_id)?.ok_or(Errno::EPERM)?;
        let group = if group == 0 { id } else { group };
        require(group == id || self.system.tasks.members().any(|member| member.group == group), Errno::EPERM)?;
        self.tasks_mut().members_mut().filter(|member| member.id == id).for_each(|member| member.group = group);
        Ok(0)
    }

    fn setsid(&mut self) -> Result<u64> {
        let process = &mut self.tasks_mut().process;
        require(process.group != process.id, Errno::EPERM)?;
        (process.group, process.session) = (process.id, process.id);
        Ok(process.id)
    }
}
