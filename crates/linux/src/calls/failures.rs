//! System calls that fail on request, each with one error that Linux can give for it at any time.
//!
//! A read or a write that has failed goes on failing until its descriptor is closed, as on a full or a broken disk. It is named
//! by the bytes that have gone before it, since two C libraries cut the same bytes into different calls.

use super::Kernel;
use super::tasks::is_own_call;
use crate::errno::{Errno, Result};
use crate::files::Kind;
use anabranch_machine::Value;
use anabranch_results::hooks::FALLIBLE_CALLS;
use anabranch_results::{Failure, Transfer};
use syscalls::x86_64::Sysno;

fn error_of(call: Sysno) -> Option<Errno> {
    use Sysno::*;
    Some(match call {
        open | openat | creat | pipe | pipe2 | dup | socket | socketpair | accept | accept4 | memfd_create => {
            Errno::EMFILE
        }
        epoll_create | epoll_create1 | eventfd | eventfd2 | timerfd_create | inotify_init | inotify_init1 => {
            Errno::EMFILE
        }
        mkdir | mkdirat | mknod | mknodat | link | linkat | symlink | symlinkat | rename | renameat | renameat2
        | fallocate => Errno::ENOSPC,
        close | fsync | fdatasync | syncfs | truncate | ftruncate | unlink | unlinkat | rmdir | readlink
        | readlinkat => Errno::EIO,
        chmod | fchmod | fchmodat | chown | fchown | lchown | fchownat | utimensat | chdir | fchdir | getdents64 => {
            Errno::EIO
        }
        statfs | access | pread64 | pwrite64 => Errno::EIO,
        stat | lstat | fstat | newfstatat | statx | mmap | epoll_ctl | poll | select => Errno::ENOMEM,
        fork | clone => Errno::EAGAIN,
        getcwd => Errno::ENOENT,
        bind => Errno::EADDRINUSE,
        connect => Errno::ETIMEDOUT,
        epoll_wait | epoll_pwait => Errno::EINTR,
        _ => return None,
    })
}

/// For a call that moves bytes at a descriptor's position, whether it is a write.
fn direction(call: Sysno) -> Option<bool> {
    use Sysno::*;
    let is_write = matches!(call, write | writev | sendto | sendmsg);
    (is_write || matches!(call, read | readv | recvfrom | recvmsg)).then_some(is_write)
}

fn failing(errno: Errno) -> Failure {
    Failure { errno: errno.into_raw(), error: errno.name().unwrap_or_default().to_owned(), ..Failure::default() }
}

impl Kernel<'_, '_> {
    pub(super) fn counts_transfers(&self) -> bool {
        self.machine.may_fail() || self.machine.solver.path.history.as_ref().is_some_and(|it| !it.broken.is_empty())
    }

    /// Fails if the call is to fail.
    pub(super) fn inject_failure(&mut self, call: Sysno, [fd, data, length, ..]: &[Value; 6]) -> Result<()> {
        // Our C library flushes a stream with a call that writes nothing, where another makes no call.
        if call == Sysno::writev
            && self.counts_transfers()
            && self.vectors(data, length)?.iter().all(|part| part.1 == Value::ZERO)
        {
            return Ok(());
        }
        if let Some(is_write) = direction(call) {
            let is_plain = matches!(call, Sysno::read | Sysno::write | Sysno::recvfrom | Sysno::sendto);
            return self.fail_transfer(call, (fd, is_write), length.as_concrete().filter(|_| is_plain));
        }
        let is_interrupted = matches!(call, Sysno::wait4 | Sysno::waitid | Sysno::nanosleep | Sysno::flock)
            && self.machine.catches_signals();
        let Some(errno) = error_of(call).or(is_interrupted.then_some(Errno::EINTR)).filter(|_| self.machine.may_fail())
        else {
            return self.forget_breakage(call, fd);
        };
        let Some(function) = self.machine.library_call() else { return Ok(()) };
        let is_counted = is_own_call(function, call)
            || FALLIBLE_CALLS.contains(&function)
            || call == Sysno::clone && function == "pthread_create";
        // The C library's other calls on the way make that function fail in the same way, or do not show.
        let is_own = is_counted || matches!(call, Sysno::getdents64 | Sysno::clone | Sysno::pipe2);
        if call == Sysno::close {
            self.int(fd)?;
        }
        let has_failed = is_own && self.machine.choose_failure(function, is_counted, &[failing(errno)])?.is_some();
        self.forget_breakage(call, fd)?;
        if has_failed && call == Sysno::close {
            // The descriptor is gone all the same.
            self.close(fd)?;
        }
        if has_failed { Err(errno.into()) } else { Ok(()) }
    }

    fn forget_breakage(&mut self, call: Sysno, fd: &Value) -> Result<()> {
        if call == Sysno::close && self.counts_transfers() {
            let descriptor = self.int(fd)?;
            self.machine.solver.path.history_mut().broken.retain(|it, _| it.0 != descriptor);
        }
        Ok(())
    }

    pub(super) fn fail_transfer(
        &mut self,
        call: Sysno,
        (fd, is_write): (&Value, bool),
        length: Option<u64>,
    ) -> Result<()> {
        if !self.counts_transfers() {
            return Ok(());
        }
        let (descriptor, open) = (self.descriptor(fd)?.0 as u32, self.opened(fd)?);
        let history = self.machine.solver.path.history_mut();
        if let Some(&errno) = history.broken.get(&(descriptor, is_write)) {
            return Err(Errno::new(errno as i32).into());
        }
        let offset = history.offsets.get(&(descriptor, is_write)).copied().unwrap_or(0);
        let kind = &self.system.files.get(open.inode).kind;
        let (errno, available) = match kind {
            _ if !self.machine.may_fail() || !if is_write { open.writes() } else { open.reads() } => return Ok(()),
            Kind::Socket(_) => (Errno::ECONNRESET, u64::MAX),
            Kind::File(_) | Kind::Pipe(_) | Kind::Output(_) if is_write => (Errno::ENOSPC, u64::MAX),
            Kind::File(contents) => {
                (Errno::EIO, super::arguments::excess(&contents.size, &open.position).as_concrete().unwrap_or(0))
            }
            Kind::Pipe(pipe) => (Errno::EIO, pipe.unread() as u64),
            _ => return Ok(()),
        };
        let function = self.machine.library_call();
        let transfer = |length| Some(Transfer { descriptor, is_write, offset, length });
        let mut ways = vec![Failure { transfer: transfer(0), ..failing(errno) }];
        // The streams of the C library go on after these by themselves.
        if function.is_some_and(|function| is_own_call(function, call)) {
            ways.extend(kind.is_stream().then(|| Failure { transfer: transfer(0), ..failing(Errno::EINTR) }));
            let is_whole = matches!(kind, Kind::Socket(it) if !it.is_stream || !is_write && it.has_scripted_peer());
            let most = length.filter(|_| !is_whole).unwrap_or(0).min(available).saturating_sub(1);
            let lengths = (most > 0).then_some(1).into_iter().chain((most > 1).then_some(most));
            ways.extend(lengths.map(|length| Failure { transfer: transfer(length), ..Failure::default() }));
        }
        let Some(failure) = self.machine.choose_failure(function.unwrap_or(call.name()), false, &ways)? else {
            return Ok(());
        };
        match (failure.errno, failure.transfer) {
            (0, Some(transfer)) => self.system_mut().tasks.shorten(transfer.length),
            (number, _) if number == errno.into_raw() => {
                self.machine.solver.path.history_mut().broken.insert((descriptor, is_write), number as u32);
            }
            _ => {}
        }
        if failure.errno == 0 { Ok(()) } else { Err(Errno::new(failure.errno).into()) }
    }

    /// The end of a file counts as one byte, so that a read after it has a place of its own.
    pub(super) fn count_transfer(&mut self, call: Sysno, fd: &Value, result: &Value) {
        if let Some(is_write) = direction(call).filter(|_| self.machine.may_fail()) {
            let [descriptor, moved] = [fd, result].map(|value| self.machine.solver.example(value));
            let offsets = &mut self.machine.solver.path.history_mut().offsets;
            *offsets.entry((descriptor as u32, is_write)).or_default() += moved.max((!is_write).into());
        }
    }
}
