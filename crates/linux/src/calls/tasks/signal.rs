//! How a process takes signals. One is delivered when a call returns or waits, when a handler returns, and before a
//! thread's next operation.

use super::pending::{Signal, bit};
use super::table::{ProcessEntry, Task};
use crate::calls::Kernel;
use crate::calls::arguments::{low, pack};
use crate::errno::{Errno, Failure, Result, require, unsupported};
use anabranch_machine::{Bug, BugKind, Interruption, Stop, Value};
use anabranch_pack::Pack;

const SIGABRT: u8 = linux_raw_sys::general::SIGABRT as u8;
const SIGKILL: u8 = linux_raw_sys::general::SIGKILL as u8;
pub const SIGPIPE: u8 = linux_raw_sys::general::SIGPIPE as u8;
pub const SIGALRM: u8 = linux_raw_sys::general::SIGALRM as u8;
pub const SIGCHLD: u8 = linux_raw_sys::general::SIGCHLD as u8;
const SIGSTOP: u8 = linux_raw_sys::general::SIGSTOP as u8;
const LAST: u64 = 64;
/// SIGCHLD, SIGCONT, SIGURG and SIGWINCH.
const HARMLESS: [u8; 4] = [SIGCHLD, 18, 23, 28];
const STOPPING: std::ops::RangeInclusive<u8> = SIGSTOP..=22;
const UNBLOCKABLE: u64 = bit(SIGKILL) | bit(SIGSTOP);

const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;
const SA_NOCLDWAIT: u64 = linux_raw_sys::general::SA_NOCLDWAIT as u64;
const SA_RESTART: u64 = linux_raw_sys::general::SA_RESTART as u64;
const SA_NODEFER: u64 = linux_raw_sys::general::SA_NODEFER as u64;
const SA_RESETHAND: u64 = linux_raw_sys::general::SA_RESETHAND as u64;

/// The kernel's `struct sigaction`.
#[derive(Clone, Copy, Default, PartialEq, Pack)]
pub struct Action {
    handler: u64,
    flags: u64,
    restorer: u64,
    mask: u64,
}
impl Action {
    pub fn ignores(&self) -> bool {
        self.handler == IGNORE
    }

    pub fn has_handler(&self) -> bool {
        self.handler > IGNORE
    }

    /// For SIGCHLD: whether a child that has ended stays until it is waited for.
    pub fn keeps_zombies(&self) -> bool {
        !self.ignores() && self.flags & SA_NOCLDWAIT == 0
    }
}

fn lowest(signals: u64) -> Option<u8> {
    (signals != 0).then(|| signals.trailing_zeros() as u8 + 1)
}

impl ProcessEntry {
    pub fn action(&self, signal: u8) -> Action {
        self.actions.iter().find(|(number, _)| *number == signal).map_or(Action::default(), |&(_, action)| action)
    }

    pub fn has_timer_with_handler(&self) -> bool {
        let mut signals = self.timers.iter().filter(|timer| timer.due.is_some()).filter_map(|it| it.signal.as_ref());
        signals.any(|signal| self.action(signal.number).has_handler())
    }

    pub fn discards(&self, signal: u8) -> bool {
        self.action(signal).ignores() || self.action(signal).handler == DEFAULT && HARMLESS.contains(&signal)
    }

    pub fn dies_of(&self, signal: u8) -> bool {
        self.action(signal).handler == DEFAULT && !HARMLESS.contains(&signal) && !STOPPING.contains(&signal)
    }
}

impl Kernel<'_, '_> {
    pub(super) fn signal(&mut self, number: &Value) -> Result<u8> {
        Ok(self.below(&low(number), LAST + 1)?.ok_or(Errno::EINVAL)? as u8)
    }

    /// The words of a structure, or `None` for null.
    fn optional<const N: usize>(&mut self, pointer: &Value) -> Result<Option<[u64; N]>> {
        if self.is_null(pointer)? {
            return Ok(None);
        }
        let mut words = [0; N];
        for (index, word) in (0..).zip(&mut words) {
            let field = self.field(pointer, index)?;
            *word = self.long(&field)?;
        }
        Ok(Some(words))
    }

    fn set_action(&mut self, signal: u8, action: Action) {
        let actions = &mut self.tasks_mut().process.actions;
        actions.retain(|(number, _)| *number != signal);
        actions.extend((action != Action::default()).then_some((signal, action)));
        let handled = actions.iter().filter(|(_, action)| action.has_handler());
        let caught = handled.fold(0, |set, &(number, _)| set | bit(number));
        self.machine.catch_signals(caught);
    }

    pub(super) fn sigaction(&mut self, number: &Value, new: &Value, old: &Value) -> Result<u64> {
        let (signal, new) = (self.signal(number)?, self.optional(new)?);
        require(signal != 0 && (new.is_none() || bit(signal) & UNBLOCKABLE == 0), Errno::EINVAL)?;
        if !self.is_null(old)? {
            let Action { handler, flags, restorer, mask } = self.system.tasks.process.action(signal);
            self.put(old, &pack(&[handler, flags, restorer, mask]))?;
        }
        if let Some([handler, flags, restorer, mask]) = new {
            self.set_action(signal, Action { handler, flags, restorer, mask: mask & !UNBLOCKABLE });
            let tasks = self.tasks_mut();
            if tasks.process.discards(signal) {
                let id = tasks.process.id;
                tasks.process.pending.discard(signal);
                tasks.threads_mut().filter(|task| task.process == id).for_each(|task| task.pending.discard(signal));
            }
            self.note_timers();
        }
        Ok(0)
    }

    pub(super) fn sigprocmask(&mut self, how: &Value, new: &Value, old: &Value) -> Result<u64> {
        let before = self.machine.signal_mask();
        let after = match self.optional(new)? {
            None => before,
            Some([set]) => [before | set, before & !set, set][self.below(&low(how), 3)?.ok_or(Errno::EINVAL)? as usize],
        };
        if !self.is_null(old)? {
            self.put(old, &pack(&[before]))?;
        }
        self.machine.set_signal_mask(after & !UNBLOCKABLE);
        Ok(0)
    }

    /// The stack is only remembered, since a handler's frames are not in the guest's memory.
    pub(super) fn sigaltstack(&mut self, new: &Value, old: &Value) -> Result<u64> {
        const SS_DISABLE: u32 = 2;
        const MINSIGSTKSZ: u64 = 2048;
        let before = self.system.tasks.task.signal_stack;
        if before.is_some() && self.machine.is_interrupted() {
            return unsupported("sigaltstack in a signal handler");
        }
        let mut after = before;
        if !self.is_null(new)? {
            let flags = self.field(new, 1)?;
            after = None;
            if self.among(&flags, &[0, 1, SS_DISABLE])?.ok_or(Errno::EINVAL)? != SS_DISABLE {
                let (start, size) = (self.field(new, 0)?, self.field(new, 2)?);
                require(!self.is_below(&size, MINSIGSTKSZ)?, Errno::ENOMEM)?;
                after = Some((self.long(&start)?, self.long(&size)?));
            }
        }
        if !self.is_null(old)? {
            self.put(old, &pack(&before.map_or([0, SS_DISABLE.into(), 0], |(start, size)| [start, 0, size])))?;
        }
        if after != before {
            self.tasks_mut().task.signal_stack = after;
        }
        Ok(0)
    }

    fn pending(&self) -> u64 {
        self.system.tasks.task.pending.set() | self.system.tasks.process.pending.set()
    }

    pub(super) fn sigpending(&mut self, set: &Value) -> Result<u64> {
        self.put(set, &pack(&[self.pending() & self.machine.signal_mask()]))
    }

    /// `sigsuspend`, or without a mask `pause`.
    pub(super) fn suspend(&mut self, mask: Option<&Value>) -> Result<u64> {
        if let Some(mask) = mask.filter(|_| self.system.tasks.task.wait.mask.is_none()) {
            let [mask] = self.optional(mask)?.ok_or(Errno::EFAULT)?;
            self.tasks_mut().task.wait.mask = Some(self.machine.signal_mask());
            self.machine.set_signal_mask(mask & !UNBLOCKABLE);
        }
        Err(Failure::WouldBlock)
    }

    pub(super) fn sigtimedwait(&mut self, set: &Value, information: &Value, timeout: &Value) -> Result<u64> {
        let [set] = self.optional(set)?.ok_or(Errno::EFAULT)?;
        if let Some(signal) = lowest(self.pending() & set & !UNBLOCKABLE).and_then(|number| self.first(number)) {
            if !self.is_null(information)? {
                self.put(information, &signal.information())?;
            }
            self.take(signal.number);
            return Ok(signal.number.into());
        }
        if self.system.tasks.task.wait.until.is_none() && !self.is_null(timeout)? {
            self.tasks_mut().task.wait.until = Some(self.moment(timeout, None)?);
        }
        require(self.system.tasks.task.wait.until.is_none_or(|until| self.system.elapsed < until), Errno::EAGAIN)?;
        Err(Failure::WouldBlock)
    }

    fn first(&self, number: u8) -> Option<Signal> {
        let tasks = &self.system.tasks;
        tasks.task.pending.first(number).or(tasks.process.pending.first(number)).cloned()
    }

    fn take(&mut self, number: u8) {
        let tasks = self.tasks_mut();
        tasks.task.pending.take(number).or_else(|| tasks.process.pending.take(number));
    }

    /// The threads that have a signal to act on, in a fixed order.
    pub(super) fn receivers_of_signals(&self) -> Vec<u64> {
        let tasks = &self.system.tasks;
        let masks = std::iter::once(self.machine.signal_mask())
            .chain(tasks.queue.iter().map(|(_, thread)| thread.signal_mask()));
        let receives = |(task, mask): &(&Task, u64)| {
            tasks.process_by_id(task.process).is_some_and(|process| {
                let signals = (task.pending.set() | process.pending.set()) & !mask;
                signals != 0 && (1..=LAST as u8).any(|number| signals & bit(number) != 0 && !process.discards(number))
            })
        };
        let mut ids: Vec<u64> = tasks.threads().zip(masks).filter(receives).map(|(task, _)| task.id).collect();
        ids.sort_unstable();
        ids
    }

    /// A handler may run between any two instructions once its timer is set.
    pub(super) fn note_timers(&mut self) {
        let (now, tasks) = (self.system.elapsed, self.tasks_mut());
        if tasks.queue.is_empty() {
            tasks.scheduling.calm = now;
        }
        if tasks.process.has_timer_with_handler() {
            self.watch();
        }
    }

    /// The next signal that the running thread acts on.
    fn next_signal(&mut self) -> Option<(Signal, Action)> {
        loop {
            let number = lowest(self.pending() & !self.machine.signal_mask())?;
            let process = &self.system.tasks.process;
            if !process.discards(number) {
                return Some((self.first(number)?, process.action(number)));
            }
            self.take(number);
        }
    }

    /// If a handler is about to run: whether it lets the call that it interrupts go on.
    pub(super) fn next_handler_restarts(&mut self) -> Option<bool> {
        let (_, action) = self.next_signal().filter(|(_, action)| action.has_handler())?;
        Some(action.flags & SA_RESTART != 0)
    }

    /// Acts on one signal, and tells whether there was any.
    pub(super) fn deliver_signal(&mut self) -> Result<bool> {
        let Some((signal, action)) = self.next_signal() else { return Ok(false) };
        if !action.has_handler() {
            return match signal.number {
                number if STOPPING.contains(&number) => unsupported("a signal that stops the process"),
                SIGABRT => {
                    self.machine.unrecovered_fault().map_or(Ok(()), Err)?;
                    self.machine.solver.fix_input(&[]);
                    Err(Stop::from(Bug::new(BugKind::Abort, "the program raises SIGABRT")).into())
                }
                number => self.die(number).map(|_| true),
            };
        }
        self.call_handler(&signal, action, None)?;
        self.take(signal.number);
        Ok(true)
    }

    /// A fault whose signal is blocked ends the process, whatever handler that has.
    pub(super) fn deliver_fault(&mut self, signal: Signal, bug: Bug) -> Result<()> {
        let action = self.system.tasks.process.action(signal.number);
        if !action.has_handler() || self.machine.signal_mask() & bit(signal.number) != 0 {
            self.machine.solver.fix_input(&[]);
            return Err(Stop::from(bug).into());
        }
        self.call_handler(&signal, action, Some(bug))
    }

    fn call_handler(&mut self, signal: &Signal, action: Action, fault: Option<Bug>) -> Result<()> {
        let (number, mask) = (signal.number, self.machine.signal_mask());
        let during = mask | action.mask | if action.flags & SA_NODEFER == 0 { bit(number) } else { 0 };
        let masks = (during, self.system.tasks.task.wait.mask.unwrap_or(mask));
        let information = signal.information();
        self.machine.interrupt(Interruption { handler: action.handler, signal: number, information, masks, fault })?;
        self.tasks_mut().task.wait.mask = None;
        self.machine.note_effect();
        if action.flags & SA_RESETHAND != 0 {
            self.set_action(number, Action::default());
        }
        Ok(())
    }
}
