//! Which calls answer from a part of the environment that is no input.

use anabranch_machine::Fixed;
use syscalls::x86_64::Sysno;

/// The files, the standard streams and randomness are noted where a call turns out to use them.
pub fn part_behind(call: Sysno) -> Option<Fixed> {
    use Sysno::*;
    Some(match call {
        read | write | readv | writev | pread64 | pwrite64 | preadv | pwritev | sendfile | splice => Fixed::Calls,
        copy_file_range | open | openat | pipe | pipe2 | socket | fork | vfork => Fixed::Calls,
        mmap => Fixed::Allocations,
        clock_gettime | gettimeofday | getrusage | times | getitimer | timer_gettime => Fixed::Clock,
        nanosleep | clock_nanosleep | alarm | setitimer | timer_settime => Fixed::Clock,
        getuid | geteuid | getgid | getegid | getresuid | getresgid | getgroups | getpid | getppid => Fixed::Machine,
        uname | sysinfo | sched_getaffinity | getrlimit | prlimit64 | statfs | fstatfs => Fixed::Machine,
        _ => return None,
    })
}
