//! The clock. It is part of the state: it starts at a fixed or a symbolic second, and moves when it is read and during a sleep.

use super::Kernel;
use super::arguments::{excess, least, low, pack, pack_values, sum, wide};
use crate::errno::{Errno, Failure, Result, require};
use crate::files::{EPOCH, Files, Time};
use anabranch_expr::{BinaryOp, Expr, Width};
use anabranch_machine::{Bytes, Outcome, Stop, Value, word};

pub const SECOND: u64 = 1_000_000_000;
/// The nanoseconds that a reading takes, so that a loop that waits for the clock ends.
const TICK: u64 = 1_000_000;
/// A longer sleep moves the clock by this many seconds.
const LONGEST_SLEEP: u64 = 1 << 32;
const END_OF_2105: u64 = 4_291_747_200;
const REAL_TIME_CLOCKS: [u64; 4] = [0, 5, 8, 11];

fn apply(op: BinaryOp, value: &Value, constant: u64) -> Value {
    Expr::binary(op, &wide(value), &word(constant)).into()
}

pub fn quotient(value: &Value, divisor: u64) -> Value {
    apply(BinaryOp::UDiv, value, divisor)
}

pub fn remainder(value: &Value, divisor: u64) -> Value {
    apply(BinaryOp::URem, value, divisor)
}

pub fn times(value: &Value, factor: u64) -> Value {
    apply(BinaryOp::Mul, value, factor)
}

impl Kernel<'_, '_> {
    /// The time since the start, `later` nanoseconds from now.
    fn since_start(&self, later: u64) -> Time {
        let (elapsed, slept) = (self.system.elapsed.saturating_add(later), &self.system.symbolic_sleep);
        let nanoseconds = sum(&slept.nanoseconds, &(elapsed % SECOND).into());
        let seconds = sum(&sum(&slept.seconds, &(elapsed / SECOND).into()), &quotient(&nanoseconds, SECOND));
        Time { seconds, nanoseconds: remainder(&nanoseconds, SECOND) }
    }

    /// Files are stamped with whole seconds.
    pub(super) fn current_second(&self) -> Value {
        sum(&self.since_start(0).seconds, &self.known_epoch())
    }

    fn known_epoch(&self) -> Value {
        let Some(first) = self.machine.solver.path.history.as_ref().and_then(|it| it.clock) else {
            return EPOCH.into();
        };
        self.machine.solver.simplify(&Bytes::inputs(first..first + 4).read(0, 4).resize(Width::W32, Width::W64))
    }

    /// The second at which the real-time clock starts. It becomes an input when it is first needed.
    pub(super) fn epoch(&mut self) -> Result<Value> {
        if self.machine.world().has_symbolic_clock {
            if self.machine.solver.path.history.as_ref().is_none_or(|it| it.clock.is_none()) {
                let first = self.machine.hidden_bytes(4)?.1.start;
                self.machine.solver.path.history_mut().clock = Some(first);
            }
            if !self.is_below(&self.known_epoch(), END_OF_2105)? {
                return Err(Stop::from(Outcome::Discarded).into());
            }
        }
        Ok(self.known_epoch())
    }

    /// The files, for a change that is stamped with the time.
    pub(super) fn files_mut(&mut self) -> &mut Files {
        let now = self.current_second();
        let files = &mut self.system_mut().files;
        files.now = now;
        files
    }

    /// The second at which a clock starts.
    fn origin(&mut self, clock: &Value) -> Result<Value> {
        let clock = self.below(&low(clock), 12)?.filter(|&clock| clock != 10).ok_or(Errno::EINVAL)?;
        if REAL_TIME_CLOCKS.contains(&clock) { self.epoch() } else { Ok(Value::ZERO) }
    }

    fn read_clock(&mut self, time: &Value, origin: &Value, unit: u64) -> Result<u64> {
        let now = self.since_start(TICK);
        self.put(time, &pack_values(&[sum(&now.seconds, origin), quotient(&now.nanoseconds, unit)]))?;
        self.system_mut().elapsed = self.system.elapsed.saturating_add(TICK);
        Ok(0)
    }

    pub(super) fn clock_gettime(&mut self, clock: &Value, time: &Value) -> Result<u64> {
        let origin = self.origin(clock)?;
        self.read_clock(time, &origin, 1)
    }

    pub(super) fn clock_getres(&mut self, clock: &Value, resolution: &Value) -> Result<u64> {
        self.origin(clock)?;
        if self.is_null(resolution)? { Ok(0) } else { self.put(resolution, &pack(&[0, 1])) }
    }

    pub(super) fn clock_settime(&mut self, clock: &Value, time: &Value) -> Result<u64> {
        /// Linux keeps 30 years of uptime clear of the end of its 64 bits of nanoseconds.
        const LATEST: u64 = i64::MAX as u64 / SECOND - 30 * 365 * 24 * 3600;
        self.among(clock, &[0])?.ok_or(Errno::EINVAL)?;
        let time = self.duration(time)?;
        require(self.is_below(&time.seconds, LATEST)?, Errno::EINVAL).and(Err(Errno::EPERM.into()))
    }

    pub(super) fn gettimeofday(&mut self, time: &Value) -> Result<u64> {
        if self.is_null(time)? { Ok(0) } else { self.epoch().and_then(|epoch| self.read_clock(time, &epoch, 1000)) }
    }

    /// A valid `timespec`.
    pub(super) fn duration(&mut self, pointer: &Value) -> Result<Time> {
        let (seconds, nanoseconds) = (self.field(pointer, 0)?, self.field(pointer, 1)?);
        let is_valid = wide(&seconds).ult(&word(1 << 63)).and(&wide(&nanoseconds).ult(&word(SECOND)));
        require(self.decide(&is_valid)?, Errno::EINVAL).map(|()| Time { seconds, nanoseconds })
    }

    pub(super) fn clock_nanosleep(&mut self, clock: &Value, flags: &Value, time: &Value) -> Result<u64> {
        const TIMER_ABSTIME: u32 = 1;
        let (origin, mut duration) = (self.origin(clock)?, self.duration(time)?);
        if self.bits(flags, TIMER_ABSTIME)? != 0 {
            let total = |time: &Time| sum(&times(&time.seconds, SECOND), &time.nanoseconds);
            duration.seconds = least(&duration.seconds, &sum(&origin, &LONGEST_SLEEP.into()));
            let left = excess(&total(&duration), &sum(&total(&self.since_start(0)), &times(&origin, SECOND)));
            duration = Time { seconds: quotient(&left, SECOND), nanoseconds: remainder(&left, SECOND) };
        }
        self.sleep_for(duration).map(|()| 0)
    }

    /// A symbolic duration moves the clock without a fork.
    pub(super) fn sleep_for(&mut self, duration: Time) -> Result<()> {
        let (seconds, system) = (least(&duration.seconds, &LONGEST_SLEEP.into()), self.system_mut());
        if let (Some(seconds), Some(nanoseconds)) = (seconds.as_concrete(), duration.nanoseconds.as_concrete()) {
            system.elapsed = system.elapsed.saturating_add(seconds * SECOND + nanoseconds);
        } else {
            let slept = &mut system.symbolic_sleep;
            slept.seconds = sum(&slept.seconds, &seconds);
            slept.nanoseconds = sum(&slept.nanoseconds, &duration.nanoseconds);
        }
        Ok(())
    }

    /// Waits for something that only another thread or process can bring about. It returns once the time is up.
    pub(super) fn wait_for(&mut self, timeout: Option<Time>) -> Result<()> {
        let timeout = timeout.ok_or(Failure::WouldBlock)?;
        if self.system.tasks.is_alone() && self.system.next_timer_file().is_none() && !self.system.tasks.awaits_client()
        {
            self.sleep_for(timeout)
        } else {
            self.wait_among_others(&timeout)
        }
    }
}
