//! How a system call fails: with an error for the program, or with a stop of the machine.

use anabranch_machine::{Stop, Value};
pub use syscalls::Errno;

pub enum Failure {
    Error(Errno),
    Stop(Stop),
    /// The call would block until the host gives more standard input.
    NeedsInput,
    /// The call changed nothing, and waits for another thread or process to act.
    WouldBlock,
    /// The calling thread is gone, and another runs in its place.
    Replaced,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Error(errno)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// Fails with `errno` unless `condition` holds.
pub fn require(condition: bool, errno: Errno) -> Result<()> {
    if condition { Ok(()) } else { Err(errno.into()) }
}

pub fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Stop::unsupported(what).into())
}

/// What a call that fails leaves in its result register.
pub fn returned(errno: Errno) -> Value {
    (-i64::from(errno.into_raw()) as u64).into()
}
