//! Signals that were sent and not yet taken, each with what its `siginfo_t` says.

use crate::calls::arguments::pack;
use crate::calls::identity::USER;
use anabranch_machine::{Bytes, Value};
use anabranch_pack::Pack;

pub const SI_USER: i32 = linux_raw_sys::general::SI_USER as i32;
pub const SI_TIMER: i32 = -2;
pub const SI_TKILL: i32 = -6;
pub const SI_KERNEL: i32 = linux_raw_sys::general::SI_KERNEL as i32;
/// From this one on, each signal that is sent is queued.
const FIRST_REAL_TIME: u8 = 32;
const SIGINFO_SIZE: usize = 128;

pub const fn bit(signal: u8) -> u64 {
    1 << (signal - 1)
}

#[derive(Clone, PartialEq, Pack)]
pub struct Signal {
    pub number: u8,
    pub code: u32,
    /// The sender's ids, the address of a fault, or a timer's id and its overruns.
    pub source: u64,
    /// The sender's value, or a child's status.
    pub value: Value,
}
impl Signal {
    pub fn new(number: u8, code: i32, source: u64) -> Self {
        Self { number, code: code as u32, source, value: Value::ZERO }
    }

    pub fn from_process(number: u8, code: i32, id: u64) -> Self {
        Self::new(number, code, id | USER << 32)
    }

    /// Its `siginfo_t`.
    pub fn information(&self) -> Bytes {
        let mut bytes = pack(&[self.number.into(), self.code.into(), self.source]);
        bytes.resize(SIGINFO_SIZE);
        bytes.write(24, 8, self.value.clone());
        bytes
    }
}

/// In the order of their arrival.
#[derive(Clone, Default, PartialEq, Pack)]
pub struct Pending(Vec<Signal>);
impl Pending {
    pub fn set(&self) -> u64 {
        self.0.iter().fold(0, |set, signal| set | bit(signal.number))
    }

    /// A signal that is pending already is lost, unless it is a real-time one. A timer has one at most.
    pub fn add(&mut self, signal: Signal) {
        let is_timer = signal.code == SI_TIMER as u32;
        let is_from_it = |it: &&mut Signal| it.code == signal.code && it.source as u32 == signal.source as u32;
        if let Some(earlier) = self.0.iter_mut().filter(|_| is_timer).find(is_from_it) {
            earlier.source = earlier.source.saturating_add(1 << 32);
        } else if signal.number >= FIRST_REAL_TIME || is_timer || self.set() & bit(signal.number) == 0 {
            self.0.push(signal);
        }
    }

    pub fn first(&self, number: u8) -> Option<&Signal> {
        self.0.iter().find(|signal| signal.number == number)
    }

    pub fn take(&mut self, number: u8) -> Option<Signal> {
        self.0.iter().position(|signal| signal.number == number).map(|index| self.0.remove(index))
    }

    pub fn discard(&mut self, number: u8) {
        self.0.retain(|signal| signal.number != number);
    }
}
