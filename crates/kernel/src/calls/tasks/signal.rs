//! Signals. One is delivered when a call returns or waits, when a handler returns, and when a time slice ends.

use super::table::Member;
use crate::calls::Kernel;
use crate::calls::arguments::{low, pack};
use crate::calls::process::{PARENT, PID};
use crate::errno::{Errno, Failure, Result, require, unsupported};
use anabranch_expr::Width;
use anabranch_machine::{Bug, BugKind, Bytes, Stop, Value, word};
use anabranch_pack::packed;

const SIGABRT: u8 = 6;
const SIGKILL: u8 = 9;
pub const SIGPIPE: u8 = 13;
pub const SIGALRM: u8 = 14;
pub const SIGCHLD: u8 = 17;
const SIGSTOP: u8 = 19;
const LAST: u64 = 64;
/// SIGCHLD, SIGCONT, SIGURG and SIGWINCH.
const HARMLESS: [u8; 4] = [SIGCHLD, 18, 23, 28];
const STOPPING: std::ops::RangeInclusive<u8> = SIGSTOP..=22;
const UNBLOCKABLE: u64 = bit(SIGKILL) | bit(SIGSTOP);

const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;
const SA_RESTART: u64 = 0x1000_0000;
const SA_NODEFER: u64 = 0x4000_0000;
const SA_RESETHAND: u64 = 0x8000_0000;
const SIGINFO_WORDS: usize = 16;

/// The kernel's `struct sigaction`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Action {
    handler: u64,
    flags: u64,
    restorer: u64,
    mask: u64,
}

packed!(Action { handler, flags, restorer, mask });

impl Action {
    pub fn ignores(&self) -> bool {
        self.handler == IGNORE
    }
}

const fn bit(signal: u8) -> u64 {
    1 << (signal - 1)
}

fn lowest(signals: u64) -> Option<u8> {
    (signals != 0).then(|| signals.trailing_zeros() as u8 + 1)
}

impl Member {
    pub fn action(&self, signal: u8) -> Action {
        self.actions.iter().find(|(number, _)| *number == signal).map_or(Action::default(), |&(_, action)| action)
    }

    fn discards(&self, signal: u8) -> bool {
        self.action(signal).ignores() || self.action(signal).handler == DEFAULT && HARMLESS.contains(&signal)
    }
}

impl Kernel<'_, '_> {
    fn signal(&mut self, number: &Value) -> Result<u8> {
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

    pub(super) fn sigaction(&mut self, number: &Value, new: &Value, old: &Value) -> Result<u64> {
        let (signal, new) = (self.signal(number)?, self.optional(new)?);
        require(signal != 0 && (new.is_none() || bit(signal) & UNBLOCKABLE == 0), Errno::EINVAL)?;
        if !self.is_null(old)? {
            let Action { handler, flags, restorer, mask } = self.system.tasks.process.action(signal);
            self.put(old, &pack(&[handler, flags, restorer, mask]))?;
        }
        if let Some([handler, flags, restorer, mask]) = new {
            let actions = &mut self.tasks_mut().process.actions;
            actions.retain(|(number, _)| *number != signal);
            actions.push((signal, Action { handler, flags, restorer, mask }));
        }
        Ok(0)
    }

    /// The running thread's mask. A handler that has ended, by a return or by `siglongjmp`, gives back the one it found.
    fn blocked(&mut self) -> u64 {
        let masks = &self.system.tasks.task.saved_masks;
        if !masks.is_empty()
            && let running = self.machine.interruptions()
            && let Some(&mask) = masks.get(running)
        {
            let task = &mut self.tasks_mut().task;
            task.saved_masks.truncate(running);
            task.blocked = mask;
        }
        self.system.tasks.task.blocked
    }

    pub(super) fn sigprocmask(&mut self, how: &Value, new: &Value, old: &Value) -> Result<u64> {
        let before = self.blocked();
        let after = match self.optional(new)? {
            None => before,
            Some([set]) => [before | set, before & !set, set][self.below(&low(how), 3)?.ok_or(Errno::EINVAL)? as usize],
        };
        if !self.is_null(old)? {
            self.put(old, &pack(&[before]))?;
        }
        self.tasks_mut().task.blocked = after & !UNBLOCKABLE;
        Ok(0)
    }

    fn pending(&self) -> u64 {
        self.system.tasks.task.pending | self.system.tasks.process.pending
    }

    pub(super) fn sigpending(&mut self, set: &Value) -> Result<u64> {
        self.put(set, &pack(&[self.pending()]))
    }

    /// `sigsuspend`, or without a mask `pause`.
    pub(super) fn suspend(&mut self, mask: Option<&Value>) -> Result<u64> {
        if let Some(mask) = mask.filter(|_| self.system.tasks.task.wait.mask.is_none()) {
            let ([mask], before) = (self.optional(mask)?.ok_or(Errno::EFAULT)?, self.blocked());
            let task = &mut self.tasks_mut().task;
            (task.wait.mask, task.blocked) = (Some(before), mask & !UNBLOCKABLE);
        }
        Err(Failure::WouldBlock)
    }

    pub(super) fn sigtimedwait(&mut self, set: &Value, information: &Value, timeout: &Value) -> Result<u64> {
        let [set] = self.optional(set)?.ok_or(Errno::EFAULT)?;
        if let Some(signal) = lowest(self.pending() & set) {
            if !self.is_null(information)? {
                self.put(information, &self.information(signal))?;
            }
            self.take(signal);
            return Ok(signal.into());
        }
        if self.system.tasks.task.wait.until.is_none() && !self.is_null(timeout)? {
            self.tasks_mut().task.wait.until = Some(self.moment(timeout, None)?);
        }
        require(self.system.tasks.task.wait.until.is_none_or(|until| self.system.elapsed < until), Errno::EAGAIN)?;
        Err(Failure::WouldBlock)
    }

    pub(super) fn kill(&mut self, target: &Value, number: &Value) -> Result<u64> {
        // All ids that name nothing make one path.
        let end = self.system.tasks.next_id;
        let shifted = low(&target.expr(Width::W64).add(&word(end)).into());
        let target = self.below(&shifted, 2 * end)?.ok_or(Errno::ESRCH)? as i64 - end as i64;
        let tasks = &self.system.tasks;
        let is_target = |member: &&Member| match target {
            1.. => member.id == target as u64,
            0 => member.group == tasks.process.group,
            -1 => member.id != tasks.process.id,
            _ => member.group == target.unsigned_abs(),
        };
        let ids: Vec<u64> = tasks
            .members()
            .chain(tasks.zombies.iter().map(|it| &it.member))
            .filter(is_target)
            .map(|it| it.id)
            .collect();
        // The sandbox's first process exists, and takes no signals.
        require(!ids.is_empty() || target == PARENT as i64, Errno::ESRCH)?;
        let signal = self.signal(number)?;
        ids.into_iter().filter(|_| signal != 0).for_each(|id| self.send(id, signal));
        Ok(0)
    }

    pub(super) fn kill_thread(&mut self, id: &Value, number: &Value) -> Result<u64> {
        let id = self.below(&low(id), self.system.tasks.next_id)?.ok_or(Errno::ESRCH)?;
        require(self.system.tasks.threads().any(|task| task.id == id), Errno::ESRCH)?;
        let signal = self.signal(number)?;
        self.tasks_mut()
            .threads_mut()
            .filter(|task| task.id == id && signal != 0)
            .for_each(|task| task.pending |= bit(signal));
        Ok(0)
    }

    /// Sends a signal to the running thread. It is delivered when the call returns.
    pub(in crate::calls) fn raise(&mut self, signal: u8) -> Result<()> {
        self.tasks_mut().task.pending |= bit(signal);
        Ok(())
    }

    pub(super) fn send(&mut self, id: u64, signal: u8) {
        let tasks = self.tasks_mut();
        let is_blocked = tasks.threads().filter(|task| task.process == id).all(|task| task.blocked & bit(signal) != 0);
        let is_running = tasks.process.id == id;
        let Some(member) = tasks.members_mut().find(|member| member.id == id) else { return };
        let kills =
            member.action(signal).handler == DEFAULT && !HARMLESS.contains(&signal) && !STOPPING.contains(&signal);
        if kills && !is_blocked && !is_running && id != PID {
            return self.bury(id, u64::from(signal).into());
        }
        if is_blocked || !member.discards(signal) {
            member.pending |= bit(signal);
        }
    }

    /// A `siginfo_t` that names the process itself as the sender.
    fn information(&self, signal: u8) -> Bytes {
        let mut words = [0; SIGINFO_WORDS];
        (words[0], words[2]) = (signal.into(), self.system.tasks.process.id);
        pack(&words)
    }

    fn take(&mut self, signal: u8) {
        let tasks = self.tasks_mut();
        let pending =
            if tasks.task.pending & bit(signal) != 0 { &mut tasks.task.pending } else { &mut tasks.process.pending };
        *pending &= !bit(signal);
    }

    /// The next signal that the running thread acts on.
    fn next_signal(&mut self) -> Option<(u8, Action)> {
        while self.pending() != 0 {
            let signal = lowest(self.pending() & !self.blocked())?;
            let process = &self.system.tasks.process;
            if !process.discards(signal) {
                return Some((signal, process.action(signal)));
            }
            self.take(signal);
        }
        None
    }

    /// If a handler is about to run: whether it lets the call that it interrupts go on.
    pub(super) fn next_handler_restarts(&mut self) -> Option<bool> {
        self.next_signal()
            .filter(|(_, action)| action.handler != DEFAULT)
            .map(|(_, action)| action.flags & SA_RESTART != 0)
    }

    /// Acts on one signal, and tells whether there was any.
    pub(super) fn deliver_signal(&mut self) -> Result<bool> {
        let Some((signal, action)) = self.next_signal() else { return Ok(false) };
        if action.handler == DEFAULT {
            return match signal {
                _ if STOPPING.contains(&signal) => unsupported("a signal that stops the process"),
                SIGABRT => {
                    self.machine.oracle.settle(&[]);
                    Err(Stop::from(Bug::new(BugKind::Abort, "the program raises SIGABRT")).into())
                }
                _ => self.die(signal).map(|_| true),
            };
        }
        self.machine.interrupt(action.handler, signal, self.information(signal))?;
        self.take(signal);
        let tasks = self.tasks_mut();
        tasks.task.saved_masks.push(tasks.task.wait.mask.take().unwrap_or(tasks.task.blocked));
        tasks.task.blocked |= action.mask & !UNBLOCKABLE | if action.flags & SA_NODEFER == 0 { bit(signal) } else { 0 };
        if action.flags & SA_RESETHAND != 0 {
            tasks.process.actions.retain(|(number, _)| *number != signal);
        }
        Ok(true)
    }
}
