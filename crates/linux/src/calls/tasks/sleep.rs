//! Sleeping while other tasks run. When all wait, the clock leaps to the next moment that matters.

use crate::calls::Kernel;
use crate::calls::arguments::{pack, wide};
use crate::calls::time::SECOND;
use crate::errno::{Errno, Failure, Result};
use crate::files::Time;
use anabranch_machine::Value;

impl Kernel<'_, '_> {
    /// A pair of seconds and fractions, from the `index`th word of a structure, in nanoseconds.
    pub(in crate::calls) fn nanoseconds(&mut self, time: &Value, index: u64, unit: u64) -> Result<u64> {
        let (seconds, fractions) = (self.field(time, index)?, self.field(time, index + 1)?);
        let (seconds, fractions) =
            (self.not_negative(&seconds)?, self.below(&fractions, SECOND / unit)?.ok_or(Errno::EINVAL)?);
        Ok(self.long(&seconds)?.saturating_mul(SECOND).saturating_add(fractions * unit))
    }

    /// The value of `elapsed` that a `timespec` means. It is relative, unless `clock` says whether it is of real time.
    pub(in crate::calls) fn moment(&mut self, time: &Value, clock: Option<bool>) -> Result<u64> {
        let origin = if clock == Some(true) { self.epoch()? } else { Value::ZERO };
        let (seconds, fractions) = (self.field(time, 0)?, self.field(time, 1)?);
        let (seconds, fractions) =
            (self.not_negative(&seconds)?, self.below(&fractions, SECOND)?.ok_or(Errno::EINVAL)?);
        if self.decide(&wide(&seconds).ult(&wide(&origin)))? {
            return Ok(0);
        }
        let duration =
            self.long(&wide(&seconds).sub(&wide(&origin)).into())?.saturating_mul(SECOND).saturating_add(fractions);
        Ok(if clock.is_none() { self.system.elapsed.saturating_add(duration) } else { duration })
    }

    pub(super) fn next_timer(&self) -> Option<u64> {
        let timers =
            self.system.tasks.processes().flat_map(|process| &process.timers).filter(|timer| timer.signal.is_some());
        timers.filter_map(|timer| timer.due).chain(self.system.next_timer_file()).min()
    }

    pub(super) fn next_moment(&self) -> Option<u64> {
        self.system.tasks.threads().filter_map(|task| task.wait.until).chain(self.next_timer()).min()
    }

    pub(super) fn pass_time(&mut self, until: u64) {
        let has_expired = self.next_timer().is_some_and(|due| due <= until);
        let system = self.system_mut();
        system.elapsed = system.elapsed.max(until);
        let (now, mut rung) = (system.elapsed, Vec::new());
        for process in system.tasks.processes_mut() {
            for timer in process.timers.iter_mut().filter(|timer| timer.due.is_some_and(|due| due <= now)) {
                timer.due = (timer.interval > 0).then(|| now.saturating_add(timer.interval));
                rung.extend(timer.signal.clone().map(|signal| (process.id, signal)));
            }
        }
        if !rung.is_empty() {
            self.stop_forcing();
        }
        rung.into_iter().for_each(|(id, signal)| self.send(id, signal));
        if has_expired {
            self.note_change(super::intent::Target::Everything);
            self.wake_all();
        }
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
