//! The clock. It is part of the state: it starts at a fixed moment, and moves when it is read and during a sleep.

use super::Kernel;
use super::arguments::{low, pack};
use crate::errno::{Errno, Result};
use anabranch_machine::Value;

/// The second at which every program starts: the start of 2024.
pub const EPOCH: u64 = 1_704_067_200;
const SECOND: u64 = 1_000_000_000;
/// The nanoseconds that a reading takes, so that a loop that waits for the clock ends.
const TICK: u64 = 1_000_000;

impl Kernel<'_, '_> {
    fn read_clock(&mut self, time: &Value, start: u64, unit: u64) -> Result<u64> {
        let elapsed = self.system.elapsed.saturating_add(TICK);
        self.put(time, &pack(&[start + elapsed / SECOND, elapsed % SECOND / unit]))?;
        self.system_mut().elapsed = elapsed;
        Ok(0)
    }

    pub(super) fn clock_gettime(&mut self, clock: &Value, time: &Value) -> Result<u64> {
        const REAL_TIME_CLOCKS: [u64; 4] = [0, 5, 8, 11];
        let clock = self.below(&low(clock), 12)?.ok_or(Errno::EINVAL)?;
        self.read_clock(time, if REAL_TIME_CLOCKS.contains(&clock) { EPOCH } else { 0 }, 1)
    }

    pub(super) fn gettimeofday(&mut self, time: &Value) -> Result<u64> {
        if self.is_null(time)? { Ok(0) } else { self.read_clock(time, EPOCH, 1000) }
    }

    pub(super) fn sleep(&mut self, duration: &Value) -> Result<u64> {
        let (seconds, nanoseconds) = (self.field(duration, 0)?, self.field(duration, 1)?);
        let (seconds, nanoseconds) =
            (self.not_negative(&seconds)?, self.below(&nanoseconds, SECOND)?.ok_or(Errno::EINVAL)?);
        let system = self.system_mut();
        system.elapsed = system.elapsed.saturating_add(seconds.saturating_mul(SECOND)).saturating_add(nanoseconds);
        Ok(0)
    }
}
