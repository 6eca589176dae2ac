//! Signals that a process sends to itself.

use super::arguments::{low, pack};
use super::{Kernel, process};
use crate::errno::{Errno, Result, require, unsupported};
use anabranch_machine::{Bug, BugKind, Outcome, Stop, Value};

const SIGABRT: u8 = 6;
const SIGKILL: u8 = 9;
pub const SIGPIPE: u8 = 13;
const SIGSTOP: u8 = 19;
const LAST: u64 = 64;
/// SIGCHLD, SIGCONT, SIGURG and SIGWINCH.
const HARMLESS: [u8; 4] = [17, 18, 23, 28];
const STOPPING: std::ops::RangeInclusive<u8> = SIGSTOP..=22;
const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;

/// The handler, flags, restorer and mask of the kernel's `struct sigaction`.
type Action = [u64; 4];

#[derive(Clone, Default)]
pub struct Signals {
    actions: Vec<(u8, Action)>,
    blocked: u64,
    pending: u64,
}

fn bit(signal: u8) -> u64 {
    1 << (signal - 1)
}

impl Signals {
    fn action(&self, signal: u8) -> Action {
        self.actions.iter().find(|(number, _)| *number == signal).map_or([DEFAULT; 4], |&(_, action)| action)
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
        require(signal != 0 && (new.is_none() || ![SIGKILL, SIGSTOP].contains(&signal)), Errno::EINVAL)?;
        if !self.is_null(old)? {
            self.put(old, &pack(&self.system.signals.action(signal)))?;
        }
        if let Some(action) = new {
            let actions = &mut self.system_mut().signals.actions;
            actions.retain(|(number, _)| *number != signal);
            actions.push((signal, action));
        }
        Ok(0)
    }

    pub(super) fn sigprocmask(&mut self, how: &Value, new: &Value, old: &Value) -> Result<u64> {
        let before = self.system.signals.blocked;
        let after = match self.optional(new)? {
            None => before,
            Some([set]) => [before | set, before & !set, set][self.below(&low(how), 3)?.ok_or(Errno::EINVAL)? as usize],
        } & !(bit(SIGKILL) | bit(SIGSTOP));
        if !self.is_null(old)? {
            self.put(old, &pack(&[before]))?;
        }
        let signals = &mut self.system_mut().signals;
        let released = signals.pending & !after;
        (signals.blocked, signals.pending) = (after, signals.pending & after);
        (1..=LAST as u8).filter(|&signal| released & bit(signal) != 0).try_for_each(|signal| self.raise(signal))?;
        Ok(0)
    }

    pub(super) fn kill(&mut self, pid: &Value, number: &Value) -> Result<u64> {
        // 0 is the process's own group, and the sandbox's first process takes no signals.
        let (pid, signal) = (self.below(&low(pid), process::PID + 1)?.ok_or(Errno::ESRCH)?, self.signal(number)?);
        if signal != 0 && pid != process::PARENT {
            self.raise(signal)?;
        }
        Ok(0)
    }

    pub(super) fn raise(&mut self, signal: u8) -> Result<()> {
        if self.system.signals.blocked & bit(signal) != 0 {
            self.system_mut().signals.pending |= bit(signal);
            return Ok(());
        }
        match self.system.signals.action(signal)[0] {
            IGNORE => Ok(()),
            DEFAULT if HARMLESS.contains(&signal) => Ok(()),
            DEFAULT if STOPPING.contains(&signal) => unsupported("a signal that stops the process"),
            DEFAULT if signal == SIGABRT => {
                Err(Stop::from(Bug::new(BugKind::Abort, "the program raises SIGABRT")).into())
            }
            DEFAULT => Err(Stop::from(Outcome::Signal(signal)).into()),
            _ => unsupported("a signal that has a handler"),
        }
    }
}
