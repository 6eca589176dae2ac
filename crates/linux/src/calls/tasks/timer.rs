//! Timers: the one of `alarm` and `setitimer`, and those of `timer_create`.

use super::pending::{SI_KERNEL, SI_TIMER, Signal};
use super::signal::SIGALRM;
use crate::calls::Kernel;
use crate::calls::arguments::{low, pack, wide};
use crate::calls::time::SECOND;
use crate::errno::{Errno, Result, require, unsupported};

use anabranch_expr::Width;
use anabranch_machine::Value;
use anabranch_pack::Pack;

const MICROSECOND: u64 = 1000;
const PROCESSOR_TIME: &str = "a timer of processor time";

#[derive(Clone, PartialEq, Pack)]
pub struct Timer {
    /// That of `alarm` has none.
    id: Option<u32>,
    is_of_real_time: bool,
    pub signal: Option<Signal>,
    /// The value of `elapsed` at which it expires, if it is set.
    pub due: Option<u64>,
    pub interval: u64,
}
impl Timer {
    pub fn outlasts_exec(&self) -> bool {
        self.id.is_none()
    }
}

impl Kernel<'_, '_> {
    fn timer(&self, id: Option<u32>) -> Option<&Timer> {
        self.system.tasks.process.timers.iter().find(|timer| timer.id == id)
    }

    /// The interval of a timer, and the time until it expires.
    fn setting(&self, id: Option<u32>) -> [u64; 2] {
        let left = |timer: &Timer| timer.due.map_or(0, |due| due.saturating_sub(self.system.elapsed).max(1));
        self.timer(id).map_or([0, 0], |timer| [timer.interval, left(timer)])
    }

    fn tell_setting(&mut self, id: Option<u32>, place: &Value, unit: u64) -> Result<u64> {
        let fields = self.setting(id).map(|time| [time / SECOND, time % SECOND / unit]);
        if self.is_null(place)? { Ok(0) } else { self.put(place, &pack(fields.as_flattened())) }
    }

    fn set_alarm(&mut self, after: u64, interval: u64) {
        let (due, signal) = (Some(self.system.elapsed.saturating_add(after)), Some(Signal::new(SIGALRM, SI_KERNEL, 0)));
        let timers = &mut self.tasks_mut().process.timers;
        timers.retain(|timer| timer.id.is_some());
        timers.extend((after > 0).then_some(Timer { id: None, is_of_real_time: false, signal, due, interval }));
        self.note_timers();
    }

    pub(super) fn alarm(&mut self, seconds: &Value) -> Result<u64> {
        let (seconds, [_, left]) = (self.int(seconds)?, self.setting(None));
        self.set_alarm(u64::from(seconds) * SECOND, 0);
        Ok(left.div_ceil(SECOND))
    }

    pub(super) fn getitimer(&mut self, which: &Value, timer: &Value) -> Result<u64> {
        if self.below(&low(which), 3)?.ok_or(Errno::EINVAL)? != 0 {
            return unsupported(PROCESSOR_TIME);
        }
        self.tell_setting(None, timer, MICROSECOND)
    }

    pub(super) fn setitimer(&mut self, which: &Value, new: &Value, old: &Value) -> Result<u64> {
        let (interval, after) = (self.nanoseconds(new, 0, MICROSECOND)?, self.nanoseconds(new, 2, MICROSECOND)?);
        self.getitimer(which, old)?;
        self.set_alarm(after, interval);
        Ok(0)
    }

    pub(super) fn timer_create(&mut self, clock: &Value, event: &Value, place: &Value) -> Result<u64> {
        const SIGEV_SIGNAL: u32 = 0;
        const SIGEV_NONE: u32 = 1;
        // These are CLOCK_REALTIME, CLOCK_MONOTONIC and CLOCK_BOOTTIME.
        let Some(clock) = self.among(clock, &[0, 1, 7])? else { return unsupported(PROCESSOR_TIME) };
        let id = self.system.tasks.process.timers_made;
        let mut signal = Some(Signal { value: u64::from(id).into(), ..Signal::new(SIGALRM, SI_TIMER, id.into()) });
        if !self.is_null(event)? {
            let (value, rest) = (self.field(event, 0)?, self.field(event, 1)?);
            let notification = wide(&rest).extract(32, Width::W32).zero_extend(Width::W64).into();
            signal = match self.among(&notification, &[SIGEV_SIGNAL, SIGEV_NONE])? {
                Some(SIGEV_NONE) => None,
                Some(_) => Some(Signal { value, ..Signal::new(self.signal(&rest)?, SI_TIMER, id.into()) }),
                None => return unsupported("a timer that notifies a thread"),
            };
        }
        require(signal.as_ref().is_none_or(|signal| signal.number != 0), Errno::EINVAL)?;
        self.put(place, &pack(&[id.into()]).slice(0..4))?;
        let process = &mut self.tasks_mut().process;
        process.timers.push(Timer { id: Some(id), is_of_real_time: clock == 0, signal, due: None, interval: 0 });
        process.timers_made += 1;
        Ok(0)
    }

    fn timer_named(&mut self, id: &Value) -> Result<Timer> {
        let id = self.below(&low(id), self.system.tasks.process.timers_made.into())?.ok_or(Errno::EINVAL)?;
        Ok(self.timer(Some(id as u32)).ok_or(Errno::EINVAL)?.clone())
    }

    pub(super) fn timer_settime(&mut self, id: &Value, flags: &Value, new: &Value, old: &Value) -> Result<u64> {
        const TIMER_ABSTIME: u32 = 1;
        let (timer, is_absolute) = (self.timer_named(id)?, self.bits(flags, TIMER_ABSTIME)? != 0);
        let (interval, time) = (self.nanoseconds(new, 0, 1)?, self.nanoseconds(new, 2, 1)?);
        self.tell_setting(timer.id, old, 1)?;
        let (now, clock) = (self.system.elapsed, is_absolute.then_some(timer.is_of_real_time));
        let due = (time > 0).then(|| self.moment(&new.offset(&16.into()), clock)).transpose()?;
        for it in self.tasks_mut().process.timers.iter_mut().filter(|it| it.id == timer.id) {
            (it.due, it.interval) = (due, interval);
        }
        self.note_timers();
        self.pass_time(now);
        Ok(0)
    }

    pub(super) fn timer_gettime(&mut self, id: &Value, place: &Value) -> Result<u64> {
        let timer = self.timer_named(id)?;
        require(!self.is_null(place)?, Errno::EFAULT)?;
        self.tell_setting(timer.id, place, 1)
    }

    /// Only a timer with an interval can expire again before its signal is taken.
    pub(super) fn timer_getoverrun(&mut self, id: &Value) -> Result<u64> {
        if self.timer_named(id)?.interval == 0 { Ok(0) } else { unsupported("the overruns of a timer") }
    }

    pub(super) fn timer_delete(&mut self, id: &Value) -> Result<u64> {
        let timer = self.timer_named(id)?;
        self.tasks_mut().process.timers.retain(|it| it.id != timer.id);
        Ok(0)
    }
}
