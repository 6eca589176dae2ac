//! The ids of the first process, which are those of a program in the replay sandbox.

pub const PID: u64 = 2;
pub const PARENT: u64 = 1;
