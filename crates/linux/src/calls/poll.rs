//! Waiting for descriptors: `poll`, `select` and their variants.

use super::Kernel;
use super::arguments::{low, masked, pack, wide};
use super::pipe::{CAPACITY, End, PIPE_BUF};
use super::time::{SECOND, quotient, remainder, times};
use crate::attributes::RLIMIT_NOFILE;
use crate::descriptors::Open;
use crate::errno::{Errno, Failure, Result, require, unsupported};
use crate::files::{Kind, Time};
use anabranch_expr::Width;
use anabranch_machine::{Bytes, Value, word};

/// `POLLIN` with `POLLRDNORM`, and `POLLOUT` with `POLLWRNORM`.
pub const IN: u32 = 0x41;
pub const OUT: u32 = 0x104;
const PRI: u32 = 0x2;
pub const ERR: u32 = 0x8;
pub const HUP: u32 = 0x10;
const NVAL: u32 = 0x20;
pub const WRBAND: u32 = 0x200;

pub const RDHUP: u32 = 0x2000;

pub fn when(condition: bool, events: u32) -> u32 {
    if condition { events } else { 0 }
}

impl Kernel<'_, '_> {
    /// Whether a read or an `accept` would find nothing, and would wait without a timeout.
    pub(super) fn would_wait_to_read(&self, open: &Open) -> bool {
        let may_wait = match &self.system.files.get(open.inode).kind {
            Kind::Pipe(pipe) => !pipe.fed_by_host && !pipe.awaits_writer,
            Kind::Socket(socket) => socket.timeout_for_reads().is_none(),
            _ => false,
        };
        may_wait && self.events(open) & (IN | HUP | ERR) == 0
    }

    pub(super) fn events(&self, open: &Open) -> u32 {
        match &self.system.files.get(open.inode).kind {
            Kind::Pipe(pipe) => {
                let is_hung_up = !pipe.fed_by_host && !pipe.awaits_writer && !self.has_end(open.inode, End::Writing);
                let writing = when(pipe.unread() + PIPE_BUF <= CAPACITY, OUT)
                    | when(!self.has_end(open.inode, End::Reading), ERR);
                when(open.reads(), when(pipe.unread() > 0, IN) | when(is_hung_up, HUP)) | when(open.writes(), writing)
            }
            Kind::Output(_) => OUT,
            Kind::Socket(socket) => self.socket_events(socket),
            Kind::Special(special) => self.special_events(special),
            Kind::Terminal(terminal) => self.terminal_events(open.inode, terminal),
            _ => IN | OUT,
        }
    }

    /// What a call does when none of the `watched` is ready.
    pub(super) fn idle(&mut self, watched: &[Open], timeout: Option<Time>) -> Result<()> {
        let is_immediate =
            timeout.as_ref().is_some_and(|it| it.seconds == Value::ZERO && it.nanoseconds == Value::ZERO);
        if !is_immediate && watched.iter().any(|open| self.is_server(open.inode)) {
            self.system_mut().tasks.await_client();
        }
        let is_fed = |open: &Open| matches!(&self.system.files.get(open.inode).kind, Kind::Pipe(it) if it.fed_by_host);
        if watched.iter().any(is_fed) { Err(Failure::NeedsInput) } else { self.wait_for(timeout) }
    }

    /// A negative number of them is no timeout.
    pub(super) fn milliseconds(&mut self, timeout: &Value) -> Result<Option<Time>> {
        let timeout = low(timeout);
        let nanoseconds = times(&remainder(&timeout, 1000), SECOND / 1000);
        let duration = Time { seconds: quotient(&timeout, 1000), nanoseconds };
        Ok(self.is_below(&timeout, 1 << 31)?.then_some(duration))
    }

    /// The timeout of `ppoll` or `pselect6`, which also take a mask of signals.
    pub(super) fn timeout(&mut self, duration: &Value, mask: &Value) -> Result<Option<Time>> {
        if !self.is_null(mask)? {
            return unsupported("a wait for descriptors under another mask of signals");
        }
        if self.is_null(duration)? { Ok(None) } else { self.duration(duration).map(Some) }
    }

    pub(super) fn poll(&mut self, entries: &Value, count: &Value, timeout: Option<Time>) -> Result<u64> {
        let count = self.below(&low(count), self.system.attributes.limit(RLIMIT_NOFILE) + 1)?.ok_or(Errno::EINVAL)?;
        let (mut answers, mut watched) = (Vec::new(), Vec::new());
        for index in 0..count {
            let entry = self.field(entries, index)?;
            let wanted = Value::from(wide(&entry).extract(32, Width::W32).zero_extend(Width::W64));
            answers.push(match self.is_below(&low(&entry), 1 << 31)?.then(|| self.opened(&entry)) {
                None => 0,
                Some(Err(Failure::Error(_))) => NVAL,
                Some(open) => {
                    let open = open?;
                    let events = self.events(&open);
                    watched.push(open);
                    self.bits(&wanted, events & (IN | OUT | WRBAND | RDHUP))? | events & (ERR | HUP)
                }
            });
        }
        self.machine.check_write(entries, 8 * count)?;
        let ready = answers.iter().filter(|&&answer| answer != 0).count() as u64;
        if ready == 0 {
            self.idle(&watched, timeout)?;
        }
        for (index, answer) in (0..).zip(answers) {
            self.put(&entries.offset(&(8 * index + 6u64).into()), &pack(&[answer.into()]).slice(0..2))?;
        }
        Ok(ready)
    }

    pub(super) fn select_microseconds(&mut self, count: &Value, sets: [&Value; 3], timeout: &Value) -> Result<u64> {
        if self.is_null(timeout)? {
            return self.select(count, sets, None);
        }
        let (seconds, microseconds) = (self.field(timeout, 0)?, self.field(timeout, 1)?);
        let (seconds, microseconds) = (self.not_negative(&seconds)?, self.not_negative(&microseconds)?);
        let seconds = super::arguments::sum(&seconds, &quotient(&microseconds, 1_000_000));
        self.machine.check_write(timeout, 16)?;
        let nanoseconds = times(&remainder(&microseconds, 1_000_000), 1000);
        match self.select(count, sets, Some(Time { seconds, nanoseconds }))? {
            0 => self.put(timeout, &pack(&[0, 0])),
            ready => Ok(ready),
        }
    }

    pub(super) fn pselect(&mut self, count: &Value, sets: [&Value; 3], timeout: &Value, mask: &Value) -> Result<u64> {
        let mask = if self.is_null(mask)? { Value::ZERO } else { self.field(mask, 0)? };
        let timeout = self.timeout(timeout, &mask)?;
        self.select(count, sets, timeout)
    }

    fn select(&mut self, count: &Value, sets: [&Value; 3], timeout: Option<Time>) -> Result<u64> {
        require(self.is_below(&masked(count, 1 << 31), 1)?, Errno::EINVAL)?;
        let end = self.system.descriptors.end().next_multiple_of(64) as u64;
        let count = self.below(&low(count), end)?.unwrap_or(end);
        let (mut answers, mut watched, mut ready) = (Vec::new(), Vec::new(), 0);
        for (set, events) in sets.into_iter().zip([IN | HUP | ERR, OUT | ERR, PRI]) {
            if self.is_null(set)? {
                continue;
            }
            let mut words = vec![0; count.div_ceil(64) as usize];
            for number in 0..count {
                let bit = wide(&self.field(set, number / 64)?).and(&word(1 << (number % 64)));
                if !self.is_below(&bit.into(), 1)? {
                    let open = self.opened(&number.into())?;
                    let is_ready = u64::from(self.events(&open) & events != 0);
                    words[number as usize / 64] |= is_ready << (number % 64);
                    ready += is_ready;
                    watched.push(open);
                }
            }
            self.machine.check_write(set, 8 * words.len() as u64)?;
            answers.push((set, pack(&words)));
        }
        if ready == 0 {
            self.idle(&watched, timeout)?;
        }
        answers.iter().try_for_each(|(set, bytes): &(_, Bytes)| self.put(set, bytes).map(drop))?;
        Ok(ready)
    }
}
