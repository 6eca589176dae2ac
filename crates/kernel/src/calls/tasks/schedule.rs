//! What happens each time the machine stops: its request is served, signals are delivered, and the turn may pass.

use super::table::Wait;
use crate::calls::Kernel;
use crate::errno::{Errno, Failure, Result};
use anabranch_machine::{Bug, BugKind, Request, Stop};

/// The most instructions of a time slice, and the nanoseconds that they take, while there is more than one task.
pub const TURN: u32 = 100_000;
const SLICE: u64 = 100_000;
/// sched_yield, and the polls that may be part of a busy wait.
const YIELDING: [u64; 5] = [7, 23, 24, 61, 62];
const SLEEPING: [u64; 2] = [35, 230];
/// The calls that `SA_RESTART` does not restart: poll, select, pause, the sleeps, and the waits for signals.
const NEVER_RESTARTED: [u64; 9] = [7, 23, 34, 35, 128, 130, 230, 270, 271];

impl Kernel<'_, '_> {
    /// Succeeds if the machine can go on.
    pub fn attend(&mut self, stop: Stop) -> Result<()> {
        match self.machine.request() {
            Some(Request::Resume) => self.deliver_signal().map(drop),
            Some(request) => self.attempt(request),
            None if matches!(stop, Stop::Pause) && self.machine.slice_is_over() && !self.system.tasks.is_alone() => {
                self.pass_time(self.system.elapsed.saturating_add(SLICE));
                self.note_progress();
                self.deliver_signal()?;
                self.pass_turn();
                Ok(())
            }
            None => Err(stop.into()),
        }
    }

    fn attempt(&mut self, request: Request) -> Result<()> {
        let (number, served) = match &request {
            Request::SystemCall { number, arguments } => match number.as_concrete() {
                Some(number) if SLEEPING.contains(&number) && !self.system.tasks.is_alone() => {
                    (number, self.sleep_among_others(number == 230, arguments).map(Into::into))
                }
                number => (number.unwrap_or(u64::MAX), self.serve(request)),
            },
            _ => (u64::MAX, self.serve(request)),
        };
        match served {
            Ok(result) => self.machine.answer(result),
            Err(Failure::Error(errno)) => self.machine.answer((errno as u64).wrapping_neg().into()),
            Err(Failure::WouldBlock) => return self.wait_in(number),
            Err(Failure::Replaced) => return Ok(()),
            Err(failure) => return Err(failure),
        }
        self.end_wait();
        self.deliver_signal()?;
        if YIELDING.contains(&number) {
            self.pass_turn();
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

    /// The call cannot finish yet. It is made again on the thread's next turn, unless a signal interrupts it.
    fn wait_in(&mut self, number: u64) -> Result<()> {
        if let Some(restarts) = self.next_handler_restarts() {
            if !restarts || NEVER_RESTARTED.contains(&number) {
                self.machine.answer((Errno::EINTR as u64).wrapping_neg().into());
            }
            self.deliver_signal()?;
            self.end_wait();
            return Ok(());
        }
        if self.deliver_signal()? {
            return Ok(());
        }
        let tasks = self.tasks_mut();
        tasks.stalls += 1;
        // Each thread has tried twice, since its first attempt may have come after a store that another waits for.
        if tasks.stalls > 2 * (tasks.queue.len() + 1) {
            tasks.stalls = 0;
            let Some(moment) = self.next_moment() else {
                self.machine.oracle.settle(&[]);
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
        self.pass_turn();
        Ok(())
    }

    /// Lets the next thread run. The one that ran goes to the back of the queue, and its process may come to rest.
    pub(super) fn pass_turn(&mut self) {
        if self.system.tasks.queue.is_empty() {
            return;
        }
        let system = triomphe::Arc::make_mut(self.system);
        let Some((mut task, mut thread)) = system.tasks.queue.pop_front() else { return };
        self.machine.swap_thread(&mut thread);
        std::mem::swap(&mut system.tasks.task, &mut task);
        system.tasks.queue.push_back((task, thread));

        let process = system.tasks.task.process;
        if let Some(index) = system.tasks.resting.iter().position(|resting| resting.member.id == process) {
            let mut resting = system.tasks.resting.remove(index);
            self.machine.swap_memory(&mut resting.memory);
            std::mem::swap(&mut system.tasks.process, &mut resting.member);
            resting.own.swap(system);
            system.tasks.resting.push(resting);
        }
    }
}
