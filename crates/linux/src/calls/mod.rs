//! The system calls of Linux on x86-64, by subject.
//!
//! A call runs again after a fork, so each asks all its questions, and makes all checks that may fail, before it
//! changes anything.

mod absent;
mod arguments;
mod copy;
mod epoll;
mod events;
mod failures;
mod fd;
mod fixed;
mod fs;
mod identity;
mod inotify;
mod io;
mod lookup;
mod mem;
mod messages;
mod metadata;
mod open;
mod peer;
mod pipe;
mod poll;
mod print;
mod process;
mod sharing;
mod size;
mod socket;
mod socket_options;
mod stat;
mod tasks;
mod terminal;
mod time;

pub use tasks::Tasks;

use crate::Output;
use crate::descriptors::{O_CREAT, O_TRUNC, O_WRONLY};
use crate::errno::{Errno, Result, unsupported};

use crate::state::System;
use anabranch_machine::{Machine, Value};
use linux_raw_sys::general::{AT_EMPTY_PATH, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW};
use syscalls::x86_64::Sysno;
use triomphe::Arc;

const AT_FDCWD: Value = Value::Concrete(-100i64 as u64);

pub struct Kernel<'k, 'm> {
    pub machine: &'k mut Machine<'m>,
    pub system: &'k mut Arc<System>,
    pub output: &'k mut Output,
}

impl Kernel<'_, '_> {
    fn system_mut(&mut self) -> &mut System {
        Arc::make_mut(self.system)
    }

    /// The call that a number names.
    fn call_of(&mut self, number: &Value) -> Result<Sysno> {
        let call = usize::try_from(self.long(number)?).ok().and_then(Sysno::new);
        call.map_or_else(|| unsupported("a system call that is newer than the engine, or that Linux lacks"), Ok)
    }

    fn serve(&mut self, call: Sysno, arguments: &[Value; 6]) -> Result<Value> {
        let [a, b, c, ..] = arguments;
        // glibc asks for the size of the stack as it starts, and gets the usual one.
        if call != Sysno::prlimit64
            || *b != Value::from(crate::attributes::RLIMIT_STACK as u64)
            || !self.machine.runs_executable()
        {
            fixed::part_behind(call).into_iter().for_each(|part| self.machine.rely_on(part));
        }
        // These few give back what may be symbolic.
        match call {
            Sysno::lseek => self.lseek(a, b, c),
            Sysno::umask => self.umask(a),
            Sysno::getpriority => self.get_priority(a, b),
            _ => self.system_call(call, arguments).map(Value::from),
        }
    }

    fn system_call(&mut self, call: Sysno, arguments: &[Value; 6]) -> Result<u64> {
        let [a, b, c, d, e, f] = arguments;
        let (cwd, none) = (&AT_FDCWD, &Value::ZERO);
        let buffer = |it: &Self| [(b.clone(), it.system.tasks.allowed_length(c))];
        let flag = |flag: u32| Value::from(u64::from(flag));
        match call {
            Sysno::read => self.read(a, &buffer(self), None),
            Sysno::write => self.write(a, &buffer(self), None),
            Sysno::open => self.open_at(cwd, a, b, c),
            Sysno::close => self.close(a),
            Sysno::stat => self.stat_at(cwd, a, b, none),
            Sysno::fstat => self.fstat(a, b),
            Sysno::lstat => self.stat_at(cwd, a, b, &flag(AT_SYMLINK_NOFOLLOW)),
            Sysno::poll => self.milliseconds(c).and_then(|timeout| self.poll(a, b, timeout)),
            Sysno::mmap => self.mmap(arguments),
            Sysno::mprotect => self.mprotect(a, b, c),
            Sysno::munmap => self.munmap(a, b),

            Sysno::ioctl => self.ioctl(a, b, c),
            Sysno::pread64 => self.read(a, &[(b.clone(), c.clone())], Some(d)),
            Sysno::pwrite64 => self.write(a, &[(b.clone(), c.clone())], Some(d)),
            Sysno::readv => self.vectors(b, c).and_then(|buffers| self.read(a, &buffers, None)),
            Sysno::writev => self.vectors(b, c).and_then(|buffers| self.write(a, &buffers, None)),
            Sysno::access => self.access_at(cwd, a, b, none),
            Sysno::pipe => self.pipe(a, none),
            Sysno::select => self.select_microseconds(a, [b, c, d], e),
            Sysno::msync => self.msync(a, b, c),
            Sysno::mlock | Sysno::munlock => self.mlock(a, b),
            Sysno::sync => Ok(0),
            Sysno::madvise => self.madvise(a, b, c),
            Sysno::dup => self.dup(a),
            Sysno::dup2 => self.dup_to(a, b, None),
            Sysno::nanosleep => self.duration(a).and_then(|duration| self.sleep_for(duration)).map(|()| 0),
            Sysno::sendfile => self.sendfile(a, b, c, d),
            Sysno::socket => self.socket(a, b, c),
            Sysno::connect => self.connect(a, b, c),
            Sysno::socketpair => self.socketpair(a, b, c, d),
            Sysno::bind => self.bind(a, b, c),
            Sysno::listen => self.listen(a, b),
            Sysno::accept => self.accept(a, b, c, none),
            Sysno::accept4 => self.accept(a, b, c, d),
            Sysno::shutdown => self.shutdown(a, b),
            Sysno::getsockname => self.getsockname(a, b, c),
            Sysno::getpeername => self.getpeername(a, b, c),
            Sysno::setsockopt => self.setsockopt(a, (b, c), d, e),
            Sysno::getsockopt => self.getsockopt(a, (b, c), d, e),
            Sysno::sendto => self.send_to(a, &buffer(self), d, (e, f)),
            Sysno::recvfrom => self.receive_from(a, &buffer(self), d, (e, f)).map(|it| it.0),
            Sysno::sendmsg => self.sendmsg(a, b, c),
            Sysno::recvmsg => self.recvmsg(a, b, c),
            Sysno::epoll_create => self.epoll_create(Some(a), none),
            Sysno::epoll_create1 => self.epoll_create(None, a),
            Sysno::epoll_ctl => self.epoll_ctl(a, b, c, d),
            Sysno::epoll_wait => self.epoll_wait(a, (b, c), d, none),
            Sysno::epoll_pwait => self.epoll_wait(a, (b, c), d, e),
            Sysno::eventfd => self.eventfd(a, none),
            Sysno::eventfd2 => self.eventfd(a, b),
            Sysno::timerfd_create => self.timerfd_create(a, b),
            Sysno::timerfd_settime => self.timerfd_settime(a, b, c, d),
            Sysno::timerfd_gettime => self.timerfd_gettime(a, b),
            Sysno::inotify_init => self.inotify_init(none),
            Sysno::inotify_init1 => self.inotify_init(a),
            Sysno::inotify_add_watch => self.inotify_add_watch(a, b, c),
            Sysno::inotify_rm_watch => self.inotify_rm_watch(a, b),
            Sysno::mremap => self.mremap(a, (b, c), d),
            Sysno::uname => self.uname(a),
            Sysno::fcntl => self.fcntl(a, b, c),
            Sysno::flock => self.flock(a, b),
            Sysno::fsync | Sysno::fdatasync => self.fsync(a),
            Sysno::truncate => self.truncate(a, b),
            Sysno::ftruncate => self.ftruncate(a, b),
            Sysno::getcwd => self.getcwd(a, b),
            Sysno::chdir => self.chdir(a),
            Sysno::fchdir => self.fchdir(a),
            Sysno::rename => self.rename_at((cwd, a), (cwd, b), none),
            Sysno::mkdir => self.mkdir_at(cwd, a, b),
            Sysno::rmdir => self.unlink_at(cwd, a, &flag(AT_REMOVEDIR)),
            Sysno::creat => self.open_at(cwd, a, &flag(O_CREAT | O_WRONLY | O_TRUNC), b),
            Sysno::link => self.link_at((cwd, a), (cwd, b), none),
            Sysno::unlink => self.unlink_at(cwd, a, none),
            Sysno::symlink => self.symlink_at(a, cwd, b),
            Sysno::readlink => self.readlink_at(cwd, a, b, c),
            Sysno::chmod => self.existing(cwd, a, 0).and_then(|inode| self.chmod(inode, b)),
            Sysno::fchmod => self.opened(a).and_then(|open| self.chmod(open.inode, b)),
            Sysno::chown => self.existing(cwd, a, 0).and_then(|inode| self.chown(inode, b, c)),
            Sysno::fchown => self.opened(a).and_then(|open| self.chown(open.inode, b, c)),
            Sysno::lchown => self.existing(cwd, a, AT_SYMLINK_NOFOLLOW).and_then(|inode| self.chown(inode, b, c)),
            Sysno::gettimeofday => self.gettimeofday(a),
            Sysno::getrlimit => self.prlimit(none, a, none, b),
            Sysno::sysinfo => self.sysinfo(a),
            Sysno::getuid | Sysno::getgid | Sysno::geteuid | Sysno::getegid => Ok(identity::USER),
            Sysno::setuid | Sysno::setgid => self.set_id(a),
            Sysno::setreuid | Sysno::setregid => self.own_ids(&[a, b]),
            Sysno::getgroups => self.getgroups(a),
            Sysno::setgroups
            | Sysno::pivot_root
            | Sysno::settimeofday
            | Sysno::mount
            | Sysno::umount2
            | Sysno::reboot
            | Sysno::sethostname
            | Sysno::setdomainname => Err(Errno::EPERM.into()),
            Sysno::setresuid | Sysno::setresgid => self.own_ids(&[a, b, c]),
            Sysno::getresuid | Sysno::getresgid => self.get_ids([a, b, c]),
            Sysno::mknod => self.mknod_at(cwd, a, b, c),
            Sysno::statfs => self.statfs(a, b),
            Sysno::fstatfs => self.fstatfs(a, b),
            Sysno::setpriority => self.set_priority(a, b, c),
            Sysno::setrlimit => self.prlimit(none, a, b, none),
            Sysno::chroot => self.chroot(a),
            Sysno::setxattr
            | Sysno::lsetxattr
            | Sysno::fsetxattr
            | Sysno::getxattr
            | Sysno::lgetxattr
            | Sysno::fgetxattr
            | Sysno::listxattr
            | Sysno::llistxattr
            | Sysno::flistxattr
            | Sysno::removexattr
            | Sysno::lremovexattr
            | Sysno::fremovexattr => self.extended_attributes((call.id() - Sysno::setxattr.id()) as u64, a),
            Sysno::sched_setaffinity => self.set_affinity(a, c),
            Sysno::sched_getaffinity => self.get_affinity(a, b, c),
            Sysno::getdents64 => self.getdents(a, b, c),
            Sysno::fadvise64 => self.fadvise(a, c, d),
            Sysno::clock_settime => self.clock_settime(a, b),
            Sysno::clock_gettime => self.clock_gettime(a, b),
            Sysno::clock_getres => self.clock_getres(a, b),
            Sysno::clock_nanosleep => self.clock_nanosleep(a, b, c),
            Sysno::openat => self.open_at(a, b, c, d),
            Sysno::mkdirat => self.mkdir_at(a, b, c),
            Sysno::mknodat => self.mknod_at(a, b, c, d),
            Sysno::fchownat => self.target(a, b, e).and_then(|inode| self.chown(inode, c, d)),
            Sysno::newfstatat => self.stat_at(a, b, c, d),
            Sysno::unlinkat => self.unlink_at(a, b, c),
            Sysno::renameat => self.rename_at((a, b), (c, d), none),
            Sysno::linkat => self.link_at((a, b), (c, d), e),
            Sysno::symlinkat => self.symlink_at(a, b, c),
            Sysno::readlinkat => self.readlink_at(a, b, c, d),
            Sysno::fchmodat => self.existing(a, b, 0).and_then(|inode| self.chmod(inode, c)),
            Sysno::faccessat => self.access_at(a, b, c, none),
            Sysno::pselect6 => self.pselect(a, [b, c, d], e, f),
            Sysno::ppoll => self.timeout(c, d).and_then(|timeout| self.poll(a, b, timeout)),
            Sysno::splice => self.splice((a, b), (c, d), e, f),
            Sysno::copy_file_range => self.copy_file_range((a, b), (c, d), e, f),
            Sysno::statx => self.statx(a, b, c, d, e),
            Sysno::utimensat => self.utimens_at(a, b, c, d),
            Sysno::fallocate => self.fallocate(a, b, c, d),
            Sysno::dup3 => self.dup_to(a, b, Some(c)),
            Sysno::pipe2 => self.pipe(a, b),
            Sysno::preadv => self.vectors(b, c).and_then(|buffers| self.read(a, &buffers, Some(d))),
            Sysno::pwritev => self.vectors(b, c).and_then(|buffers| self.write(a, &buffers, Some(d))),
            Sysno::prlimit64 => self.prlimit(a, b, c, d),
            Sysno::syncfs => self.opened(a).map(|_| 0),
            Sysno::renameat2 => self.rename_at((a, b), (c, d), e),
            Sysno::getrandom => self.getrandom(a, b, c),
            Sysno::memfd_create => self.memfd_create(a, b),
            Sysno::close_range => self.close_range(a, b, c),
            Sysno::faccessat2 => self.access_at(a, b, c, d),
            Sysno::fchmodat2 => self.target(a, b, d).and_then(|inode| self.chmod(inode, c)),
            _ => self.task_call(call, arguments),
        }
    }
}
