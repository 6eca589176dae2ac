//! How a system call fails: with an error for the program, or with a stop of the machine.

use anabranch_machine::Stop;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::upper_case_acronyms, reason = "these are the manual's names")]
pub enum Errno {
    EPERM = 1,
    ENOENT = 2,
    ESRCH = 3,
    EINTR = 4,
    ENXIO = 6,
    EBADF = 9,
    ECHILD = 10,
    EAGAIN = 11,
    ENOMEM = 12,
    EACCES = 13,
    EFAULT = 14,
    EBUSY = 16,
    EEXIST = 17,
    EXDEV = 18,
    ENODEV = 19,
    ENOTDIR = 20,
    EISDIR = 21,
    EINVAL = 22,
    EMFILE = 24,
    ENOTTY = 25,
    EFBIG = 27,
    ENOSPC = 28,
    ESPIPE = 29,
    EROFS = 30,
    EPIPE = 32,
    ERANGE = 34,
    ENAMETOOLONG = 36,

    ENOTEMPTY = 39,
    ELOOP = 40,
    ENOTSOCK = 88,
    EPROTONOSUPPORT = 93,
    EOPNOTSUPP = 95,
    EAFNOSUPPORT = 97,
    ENETUNREACH = 101,
    ENOTCONN = 107,
    ETIMEDOUT = 110,
    ECONNREFUSED = 111,
}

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
