//! What other threads and processes can tell of each system call.

use super::intent::{Intent, Readiness, Target};
use crate::calls::Kernel;
use crate::descriptors::O_NONBLOCK;
use crate::errno::{Failure, Result};
use crate::files::{InodeId, Kind, Volume};
use crate::special::Special;
use anabranch_machine::{Action, Operation, Value};
use anabranch_results::hooks::SYSTEM_CALLS;
use linux_raw_sys::general::{WEXITED, WNOWAIT};
use syscalls::x86_64::Sysno;

/// Whether a loop that makes only such calls is still a spin loop.
pub fn is_idle(call: Sysno) -> bool {
    use Sysno::*;
    matches!(call, getpid | gettid | getuid | geteuid | getgid | getegid | sched_yield | nanosleep | clock_nanosleep)
}

/// Whether no other task can tell when a call was made, and none can change its answer.
pub fn is_private(call: Sysno) -> bool {
    use Sysno::*;
    matches!(
        call,
        munmap | mremap | mprotect | madvise | getpid | gettid | getuid | geteuid | getgid | getegid | getgroups
    ) || matches!(call, sigaltstack | set_tid_address | set_robust_list | get_robust_list | membarrier | prctl | uname)
        || matches!(
            call,
            clock_gettime | clock_getres | gettimeofday | getrusage | times | getrandom | sched_getaffinity
        )
}

/// Whether it only asks.
pub fn is_question(call: Sysno) -> bool {
    use Sysno::*;
    matches!(call, poll | ppoll | select | pselect6 | stat | lstat | fstat | newfstatat | statx | access | faccessat)
        || matches!(call, getppid | getcwd | readlink | getsockname | getpeername | pause | rt_sigpending | getrlimit)
}

pub fn is_sleep(call: Sysno) -> bool {
    matches!(call, Sysno::nanosleep | Sysno::clock_nanosleep)
}

/// Whether a call is the one that a function of the C library is for.
pub fn is_own_call(function: &str, call: Sysno) -> bool {
    let is_it = |name: &str| {
        name == call.name()
            || matches!(
                (name, call),
                ("accept4", Sysno::accept)
                    | ("clock_nanosleep" | "nanosleep", Sysno::nanosleep | Sysno::clock_nanosleep)
            )
    };
    SYSTEM_CALLS.iter().any(|&(name, own)| name == function && is_it(own))
}

impl Kernel<'_, '_> {
    pub(super) fn memory_target(&self, start: u64, size: u8, writes: bool) -> Target {
        Target::Memory { space: self.space_of(start), start, size, writes }
    }

    /// Processes whose memory is not watched are told apart all the same.
    pub(super) fn space_of(&self, address: u64) -> u32 {
        if self.machine.is_watching() { self.machine.space_of(address) } else { self.system.tasks.process.id as u32 }
    }

    fn target_of(&self, inode: InodeId) -> Target {
        let file = self.system.files.get(inode);
        match &file.kind {
            Kind::Output(_) | Kind::Device(_) => Target::Nothing,
            Kind::Socket(it) => it.connection(inode).map_or(Target::Kernel { writes: true }, Target::Stream),
            Kind::Terminal(it) => Target::Stream(it.master),
            // Any call may add to what an inotify has.
            Kind::Special(Special::Inotify(_)) => Target::Kernel { writes: true },
            kind if kind.is_stream() && file.volume == Volume::Nameless => Target::Stream(inode),
            _ => Target::File(inode),
        }
    }

    /// `None` for a call that takes no part in scheduling.
    pub(super) fn intent_of(&mut self, call: Sysno, arguments: &[Value; 6]) -> Result<Option<Intent>> {
        use Sysno::*;
        let [a, b, c, d, ..] = arguments;
        let (function, has_siblings) = (self.machine.library_call(), self.system.tasks.has_siblings());
        let is_hooked = function.is_some_and(|function| is_own_call(function, call));
        let mut operation =
            Operation { is_hooked, ..Operation::new(Action::Call(call.id() as u32), self.machine.user_pc()) };
        let mut readiness = None;
        let target = match call {
            _ if is_private(call) => return Ok(None),
            mmap if self.bits(d, linux_raw_sys::general::MAP_ANONYMOUS)? != 0 => return Ok(None),
            // The C library blocks signals for a moment in many places.
            rt_sigaction | rt_sigprocmask => match function.is_some_and(|it| it.contains("sig")) {
                true => Target::Process,
                false => return Ok(None),
            },
            sched_yield | nanosleep | clock_nanosleep | exit => Target::Nothing,
            fork | vfork | clone => {
                let hooks: &[&str] = if call == clone { &["pthread_create", "thrd_create"] } else { &["fork"] };
                operation.is_hooked = function.is_some_and(|it| hooks.contains(&it));
                if has_siblings && (call != clone || !operation.is_hooked) {
                    Target::Everything
                } else {
                    Target::Nothing
                }
            }
            exit_group => {
                operation.is_hooked = true;
                Target::Exit
            }
            tkill | tgkill if self.long(if call == tkill { a } else { b })? == self.system.tasks.task.id => {
                return Ok(None);
            }
            execve if !has_siblings => Target::Kernel { writes: true },
            kill | tkill | tgkill | rt_sigqueueinfo | execve => Target::Everything,
            getppid | pause | rt_sigsuspend | rt_sigpending | alarm | setitimer if !has_siblings => Target::Process,
            stat | lstat | newfstatat | statx | access | faccessat | readlink => Target::Names { writes: false },
            mkdir | rmdir | unlink | unlinkat | rename | link | symlink | chmod => Target::Names { writes: true },
            dup2 | dup3 if !has_siblings => match self.opened(b) {
                Err(Failure::Error(_)) => Target::Nothing,
                replaced => self.target_of(replaced?.inode),
            },
            futex => {
                operation.address = self.long(a)?;
                operation.is_point = !self.machine.is_inside_lock();
                return Ok(Some(Intent::new(operation, self.memory_target(operation.address, 4, true))));
            }
            wait4 => {
                let (which, waits) = (i64::from(self.int(a)? as i32), self.int(c)? == 0);
                readiness = waits.then_some(Readiness::Child(which));
                if has_siblings { Target::Kernel { writes: true } } else { Target::Process }
            }
            waitid => {
                let (which, waits) = (self.awaited(a, b)?, self.int(d)? & !WNOWAIT == WEXITED);
                readiness = which.filter(|_| waits).map(Readiness::Child);
                if has_siblings { Target::Kernel { writes: true } } else { Target::Process }
            }
            dup | fcntl | pipe | pipe2 | socket | socketpair | chdir | getcwd | umask if !has_siblings => {
                Target::Nothing
            }
            read | readv | write | writev | pread64 | pwrite64 | lseek | ioctl | recvfrom | recvmsg | sendto
            | sendmsg | close | fstat | accept | accept4 => match self.opened(a) {
                Err(Failure::Error(_)) => Target::Kernel { writes: false },
                file => {
                    let file = file?;
                    let is_read = matches!(call, accept | accept4)
                        || matches!(call, read | readv | recvfrom) && *c != Value::ZERO;
                    let waits = file.flags & O_NONBLOCK == 0 && (call != recvfrom || *d == Value::ZERO);
                    readiness = (is_read && waits && file.reads()).then(|| Readiness::Readable(file.clone()));
                    let changes_table = matches!(call, close | accept | accept4) && has_siblings;
                    if changes_table { Target::Kernel { writes: true } } else { self.target_of(file.inode) }
                }
            },
            _ => Target::Kernel { writes: !is_question(call) },
        };
        operation.is_point = target != Target::Nothing;
        // A handler's signal does one thing before a call and another in it, so such a call must be attempted.
        readiness = readiness.filter(|_| !self.machine.catches_signals());
        Ok(Some(Intent { readiness, ..Intent::new(operation, target) }))
    }
}
