//! What happens each time the machine stops: its request is served, signals are delivered, and another thread may run.

use super::exit::outcome;
use super::pending::Signal;
use super::table::Wait;
use crate::calls::Kernel;
use crate::errno::{Errno, Failure, Result, returned};
use anabranch_machine::{Bug, BugKind, Request, Stop, Value};
use syscalls::x86_64::Sysno;

/// The nanoseconds that a time slice takes.
const SLICE: u64 = 100_000;

/// Whether `SA_RESTART` applies to a call.
fn is_restarted(call: Sysno) -> bool {
    use Sysno::*;
    !matches!(
        call,
        poll | ppoll | select | pselect6 | nanosleep | clock_nanosleep | pause | rt_sigtimedwait | rt_sigsuspend
    )
}

impl Kernel<'_, '_> {
    /// Succeeds if the machine can go on.
    pub fn attend(&mut self, stop: Stop) -> Result<()> {
        match self.machine.request() {
            Some(Request::Resume) => self.deliver_signal().map(drop),
            Some(Request::Fault { signal, code, address, bug }) => {
                self.deliver_fault(Signal::new(signal, code as i32, address), *bug)
            }
            Some(Request::SystemCall { number, arguments }) => self.attempt(&number, &arguments),
            Some(Request::Clone(arguments)) => {
                let served = self.start_task(&arguments).map(Value::from);
                self.finish(Sysno::clone, served)
            }
            Some(Request::Print(arguments)) => {
                let served = self.print_number(&arguments);
                self.finish(Sysno::write, served)
            }
            None if matches!(stop, Stop::Pause) && self.machine.slice_is_over() && !self.system.tasks.is_alone() => {
                self.pass_time(self.system.elapsed.saturating_add(SLICE));
                self.note_progress();
                self.deliver_signal()?;
                self.switch_thread();
                Ok(())
            }
            None => Err(stop.into()),
        }
    }

    fn attempt(&mut self, number: &Value, arguments: &[Value; 6]) -> Result<()> {
        let call = self.call_of(number)?;
        self.note_call(call);
        let served = match call {
            Sysno::nanosleep | Sysno::clock_nanosleep if !self.system.tasks.is_alone() => {
                self.sleep_among_others(call == Sysno::clock_nanosleep, arguments).map(Value::from)
            }
            _ => self.serve(call, arguments),
        };
        self.finish(call, served)
    }

    fn finish(&mut self, call: Sysno, served: Result<Value>) -> Result<()> {
        match served {
            Ok(result) => self.machine.answer(result),
            Err(Failure::Error(errno)) => self.machine.answer(returned(errno)),
            Err(Failure::WouldBlock) => return self.wait_in(call),
            Err(Failure::Replaced) => return Ok(()),
            Err(failure) => return Err(failure),
        }
        self.end_wait();
        self.deliver_signal()?;
        if self.scheduler.switches_after(call) {
            self.switch_thread();
        }
        Ok(())
    }

    fn note_progress(&mut self) {
        if self.system.tasks.stalls != 0 {
            self.tasks_mut().stalls = 0;
        }
    }

    fn end_wait(&mut self) {
        self.note_progress();
        if self.system.tasks.task.wait != Wait::default() {
            self.tasks_mut().task.wait = Wait::default();
        }
    }

    /// The call cannot finish yet. It is made again on the thread's next time slice, unless a signal interrupts it.
    fn wait_in(&mut self, call: Sysno) -> Result<()> {
        if let Some(restarts) = self.next_handler_restarts() {
            if !restarts || !is_restarted(call) {
                self.machine.answer(returned(Errno::EINTR));
            }
            self.deliver_signal()?;
            self.end_wait();
            return Ok(());
        }
        if self.deliver_signal()? {
            return Ok(());
        }
        let (scheduler, tasks) = (self.scheduler, self.tasks_mut());
        tasks.stalls += 1;
        if scheduler.all_wait(tasks.stalls, tasks.queue.len() + 1) {
            tasks.stalls = 0;
            let Some(moment) = self.next_moment() else {
                // A daemon may well wait for ever.
                if let Some(status) = &self.system.tasks.ending {
                    return Err(Stop::from(outcome(status)).into());
                }
                self.machine.solver.fix_input(&[]);
                let message = if self.system.tasks.queue.is_empty() {
                    "nothing can end this wait"
                } else {
                    "all threads wait for ever"
                };
                return Err(Stop::from(Bug::new(BugKind::Hang, message)).into());
            };
            self.pass_time(moment);
            return Ok(());
        }
        self.switch_thread();
        Ok(())
    }

    /// Lets the next thread run. The one that ran goes to the back of the queue, and its process may be suspended.
    pub(super) fn switch_thread(&mut self) {
        if self.system.tasks.queue.is_empty() {
            return;
        }
        let system = triomphe::Arc::make_mut(self.system);
        let next = self.scheduler.choose(&mut system.tasks.queue.iter().map(|(task, _)| task.id));
        let Some((mut task, mut thread)) = next.and_then(|at| system.tasks.queue.remove(at)) else { return };
        self.machine.swap_thread(&mut thread);
        std::mem::swap(&mut system.tasks.task, &mut task);
        system.tasks.queue.push_back((task, thread));

        let process = system.tasks.task.process;
        if let Some(index) = system.tasks.suspended.iter().position(|suspended| suspended.process.id == process) {
            let mut suspended = system.tasks.suspended.remove(index);
            self.machine.swap_memory(&mut suspended.memory);
            std::mem::swap(&mut system.tasks.process, &mut suspended.process);
            suspended.own.swap(system);
            system.tasks.suspended.push(suspended);
        }
    }
}
