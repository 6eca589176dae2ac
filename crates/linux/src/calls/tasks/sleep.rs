//! Sleeping while other tasks run. When all wait, the clock leaps to the next moment that matters.

use crate::calls::Kernel;
use crate::calls::arguments::pack;
use crate::calls::time::SECOND;
use crate::errno::{Errno, Failure, Result};
use crate::files::{EPOCH, Time};
use anabranch_machine::Value;

impl Kernel<'_, '_> {
    /// A pair of seconds and fractions, from the `index`th word of a structure, in nanoseconds.
    pub(super) fn nanoseconds(&mut self, time: &Value, index: u64, unit: u64) -> Result<u64> {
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
        let timers = tasks.processes().flat_map(|process| &process.timers).filter(|timer| timer.signal.is_some());
        let alarms = timers.filter_map(|timer| timer.due);
        tasks.threads().filter_map(|task| task.wait.until).chain(alarms).min()
    }

    pub(super) fn pass_time(&mut self, until: u64) {
        let system = self.system_mut();
        system.elapsed = system.elapsed.max(until);
        let (now, mut rung) = (system.elapsed, Vec::new());
        for process in system.tasks.processes_mut() {
            for timer in process.timers.iter_mut().filter(|timer| timer.due.is_some_and(|due| due <= now)) {
                timer.due = (timer.interval > 0).then(|| now.saturating_add(timer.interval));
                rung.extend(timer.signal.clone().map(|signal| (process.id, signal)));
            }
        }
        rung.into_iter().for_each(|(id, signal)| self.send(id, signal));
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
}
