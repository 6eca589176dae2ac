//! Alarms, and sleeping while other tasks run. When all wait, the clock leaps to the next moment that matters.

use super::signal::SIGALRM;
use crate::calls::Kernel;
use crate::calls::arguments::{low, pack};
use crate::calls::time::SECOND;
use crate::errno::{Errno, Failure, Result, unsupported};
use crate::files::{EPOCH, Time};
use anabranch_machine::Value;

const MICROSECOND: u64 = 1000;

impl Kernel<'_, '_> {
    /// A pair of seconds and fractions, from the `index`th word of a structure, in nanoseconds.
    fn nanoseconds(&mut self, time: &Value, index: u64, unit: u64) -> Result<u64> {
        let (seconds, fractions) = (self.field(time, index)?, self.field(time, index + 1)?);
        let (seconds, fractions) =
            (self.not_negative(&seconds)?, self.below(&fractions, SECOND / unit)?.ok_or(Errno::EINVAL)?);
        Ok(self.long(&seconds)?.saturating_mul(SECOND).saturating_add(fractions * unit))
    }

    /// The value of `elapsed` that a `timespec` means. It is relative, unless `clock` says whether it is of real time.
    pub(super) fn moment(&mut self, time: &Value, clock: Option<bool>) -> Result<u64> {
        let duration = self.nanoseconds(time, 0, 1)?;
        Ok(match clock {
            None => self.system.elapsed.saturating_add(duration),
            Some(real_time) => duration.saturating_sub(if real_time { EPOCH * SECOND } else { 0 }),
        })
    }

    pub(super) fn next_moment(&self) -> Option<u64> {
        let tasks = &self.system.tasks;
        let alarms = tasks.members().filter_map(|member| member.alarm.map(|(due, _)| due));
        tasks.threads().filter_map(|task| task.wait.until).chain(alarms).min()
    }

    pub(super) fn pass_time(&mut self, until: u64) {
        let system = self.system_mut();
        system.elapsed = system.elapsed.max(until);
        let (now, mut rung) = (system.elapsed, Vec::new());
        for member in system.tasks.members_mut() {
            if let Some((_, interval)) = member.alarm.take_if(|(due, _)| *due <= now) {
                member.alarm = (interval > 0).then(|| (now.saturating_add(interval), interval));
                rung.push(member.id);
            }
        }
        rung.into_iter().for_each(|id| self.send(id, SIGALRM));
    }

    /// `nanosleep`, or with `on_clock` `clock_nanosleep`.
    pub(super) fn sleep_among_others(&mut self, on_clock: bool, arguments: &[Value; 6]) -> Result<u64> {
        const ABSOLUTE: u32 = 1;
        let [time, remaining] = if on_clock { [&arguments[2], &arguments[3]] } else { [&arguments[0], &arguments[1]] };
        let absolute = on_clock && self.bits(&arguments[1], ABSOLUTE)? != 0;
        let until = match self.system.tasks.task.wait.until {
            Some(until) => until,
            None if absolute => self.int(&arguments[0]).and_then(|clock| self.moment(time, Some(clock == 0)))?,
            None => self.moment(time, None)?,
        };
        let Some(left @ 1..) = until.checked_sub(self.system.elapsed) else { return Ok(0) };
        if self.next_handler_restarts().is_some() && !absolute && !self.is_null(remaining)? {
            self.put(remaining, &pack(&[left / SECOND, left % SECOND]))?;
        }
        self.tasks_mut().task.wait.until = Some(until);
        Err(Failure::WouldBlock)
    }

    /// Lets other tasks run until a timeout that began with the call's first attempt has passed.
    pub(in crate::calls) fn wait_among_others(&mut self, timeout: &Time) -> Result<()> {
        let until = match self.system.tasks.task.wait.until {
            Some(until) => until,
            None => {
                let (seconds, nanoseconds) = (self.long(&timeout.seconds)?, self.long(&timeout.nanoseconds)?);
                self.system.elapsed.saturating_add(seconds.saturating_mul(SECOND)).saturating_add(nanoseconds)
            }
        };
        if until <= self.system.elapsed {
            return Ok(());
        }
        self.tasks_mut().task.wait.until = Some(until);
        Err(Failure::WouldBlock)
    }

    /// The time until the alarm, and its interval.
    fn alarm_left(&self) -> (u64, u64) {
        self.system
            .tasks
            .process
            .alarm
            .map_or((0, 0), |(due, interval)| (due.saturating_sub(self.system.elapsed).max(1), interval))
    }

    fn set_alarm(&mut self, after: u64, interval: u64) {
        self.tasks_mut().process.alarm = (after > 0).then(|| (self.system.elapsed.saturating_add(after), interval));
    }

    pub(super) fn alarm(&mut self, seconds: &Value) -> Result<u64> {
        let (seconds, (left, _)) = (self.int(seconds)?, self.alarm_left());
        self.set_alarm(u64::from(seconds) * SECOND, 0);
        Ok(left.div_ceil(SECOND))
    }

    pub(super) fn getitimer(&mut self, which: &Value, timer: &Value) -> Result<u64> {
        if self.below(&low(which), 3)?.ok_or(Errno::EINVAL)? != 0 {
            return unsupported("a timer of processor time");
        }
        let (left, interval) = self.alarm_left();
        let fields = [interval, left].map(|time| [time / SECOND, time % SECOND / MICROSECOND]);
        if self.is_null(timer)? { Ok(0) } else { self.put(timer, &pack(fields.as_flattened())) }
    }

    pub(super) fn setitimer(&mut self, which: &Value, new: &Value, old: &Value) -> Result<u64> {
        let (interval, after) = (self.nanoseconds(new, 0, MICROSECOND)?, self.nanoseconds(new, 2, MICROSECOND)?);
        self.getitimer(which, old)?;
        self.set_alarm(after, interval);
        Ok(0)
    }
}
