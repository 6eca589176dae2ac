//! The system calls of Linux on x86-64, by subject.
//!
//! A call runs again after a fork, so each asks all its questions, and makes all checks that may fail, before it
//! changes anything.

mod arguments;
mod fd;
mod fs;
mod identity;
mod io;
mod lookup;
mod mem;
mod metadata;
mod open;
mod pipe;
mod poll;
mod process;
mod size;
mod socket;
mod stat;
mod tasks;
mod time;

pub use tasks::{TURN, Tasks};

use crate::Output;
use crate::descriptors::{O_CREAT, O_TRUNC, O_WRONLY};
use crate::errno::{Errno, Result};
use crate::state::System;
use anabranch_machine::{Machine, Request, Value};
use triomphe::Arc;

const AT_FDCWD: Value = Value::Concrete(-100i64 as u64);
const AT_SYMLINK_NOFOLLOW: u32 = 0x100;
const AT_REMOVEDIR: u32 = 0x200;
const AT_SYMLINK_FOLLOW: u32 = 0x400;
const AT_EMPTY_PATH: u32 = 0x1000;

pub struct Kernel<'k, 'm> {
    pub machine: &'k mut Machine<'m>,
    pub system: &'k mut Arc<System>,
    pub output: &'k mut Output,
}

impl Kernel<'_, '_> {
    fn system_mut(&mut self) -> &mut System {
        Arc::make_mut(self.system)
    }

    pub fn serve(&mut self, request: Request) -> Result<Value> {
        match request {
            Request::SystemCall { number, arguments } => {
                let [a, b, c, ..] = &arguments;
                // These few give back what may be symbolic.
                match self.long(&number)? {
                    8 => self.lseek(a, b, c),
                    95 => Ok(self.umask(a)),
                    140 => self.get_priority(a, b),
                    number => self.system_call(number, &arguments).map(Value::from),
                }
            }
            Request::Resume => Ok(Value::ZERO),
            Request::Print { descriptor, format, number, length } => self.print(&descriptor, format, number, length),
        }
    }

    fn system_call(&mut self, number: u64, arguments: &[Value; 6]) -> Result<u64> {
        let [a, b, c, d, e, f] = arguments;
        let (cwd, none) = (&AT_FDCWD, &Value::ZERO);
        let flag = |flag: u32| Value::from(u64::from(flag));
        match number {
            0 => self.read(a, &[(b.clone(), c.clone())], None),
            1 => self.write(a, &[(b.clone(), c.clone())], None),
            2 => self.open_at(cwd, a, b, c),
            3 => self.close(a),
            4 => self.stat_at(cwd, a, b, none),
            5 => self.fstat(a, b),
            6 => self.stat_at(cwd, a, b, &flag(AT_SYMLINK_NOFOLLOW)),
            7 => self.poll_milliseconds(a, b, c),
            9 => self.mmap(arguments),
            10 => self.mprotect(a, b, c),
            11 => self.munmap(a, b),
            // The engine is the allocator, so there is no break to move.
            12 => Ok(0),
            16 => self.ioctl(a, b, c),
            17 => self.read(a, &[(b.clone(), c.clone())], Some(d)),
            18 => self.write(a, &[(b.clone(), c.clone())], Some(d)),
            19 => self.vectors(b, c).and_then(|buffers| self.read(a, &buffers, None)),
            20 => self.vectors(b, c).and_then(|buffers| self.write(a, &buffers, None)),
            21 => self.access_at(cwd, a, b, none),
            22 => self.pipe(a, none),
            23 => self.select_microseconds(a, [b, c, d], e),
            // msync, mlock, munlock, sync
            26 | 149 | 150 | 162 => Ok(0),
            28 => self.madvise(c),
            32 => self.dup(a),
            33 => self.dup_to(a, b, None),
            35 => self.duration(a).and_then(|duration| self.sleep_for(duration)).map(|()| 0),
            40 => self.sendfile(a, b, c, d),
            41 => self.socket(a, b, c),
            42 => self.connect(a, b, c),
            43..=52 | 54 | 55 | 288 => self.socket_call(number, a),
            63 => self.uname(a),
            72 => self.fcntl(a, b, c),
            73 => self.flock(a, b),
            74 | 75 => self.fsync(a),
            76 => self.truncate(a, b),
            77 => self.ftruncate(a, b),
            79 => self.getcwd(a, b),
            80 => self.chdir(a),
            81 => self.fchdir(a),
            82 => self.rename_at((cwd, a), (cwd, b), none),
            83 => self.mkdir_at(cwd, a, b),
            84 => self.unlink_at(cwd, a, &flag(AT_REMOVEDIR)),
            85 => self.open_at(cwd, a, &flag(O_CREAT | O_WRONLY | O_TRUNC), b),
            86 => self.link_at((cwd, a), (cwd, b), none),
            87 => self.unlink_at(cwd, a, none),
            88 => self.symlink_at(a, cwd, b),
            89 => self.readlink_at(cwd, a, b, c),
            90 => self.existing(cwd, a, 0).and_then(|inode| self.chmod(inode, b)),
            91 => self.opened(a).and_then(|open| self.chmod(open.inode, b)),
            92 => self.existing(cwd, a, 0).and_then(|inode| self.chown(inode, b, c)),
            93 => self.opened(a).and_then(|open| self.chown(open.inode, b, c)),
            94 => self.existing(cwd, a, AT_SYMLINK_NOFOLLOW).and_then(|inode| self.chown(inode, b, c)),
            96 => self.gettimeofday(a),
            97 => self.prlimit(none, a, none, b),
            99 => self.sysinfo(a),
            // getuid, getgid, geteuid, getegid
            102 | 104 | 107 | 108 => Ok(identity::USER),
            105 | 106 => self.set_id(a),
            // setreuid, setregid
            113 | 114 => self.own_ids(&[a, b]),
            115 => self.getgroups(a),
            // setgroups, pivot_root, settimeofday, mount, umount2, reboot, sethostname, setdomainname
            116 | 155 | 164..=166 | 169..=171 => Err(Errno::EPERM.into()),
            // setresuid, setresgid
            117 | 119 => self.own_ids(&[a, b, c]),
            118 | 120 => self.get_ids([a, b, c]),
            133 => self.mknod_at(cwd, a, b, c),
            137 => self.statfs(a, b),
            138 => self.fstatfs(a, b),
            141 => self.set_priority(a, b, c),
            160 => self.prlimit(none, a, b, none),
            161 => self.chroot(a),
            188..=199 => self.extended_attributes(number - 188, a),
            203 => self.set_affinity(a, c),
            204 => self.get_affinity(a, b, c),
            217 => self.getdents(a, b, c),
            221 => self.fadvise(a, c, d),
            227 => self.clock_settime(a, b),
            228 => self.clock_gettime(a, b),
            229 => self.clock_getres(a, b),
            230 => self.clock_nanosleep(a, b, c),
            257 => self.open_at(a, b, c, d),
            258 => self.mkdir_at(a, b, c),
            259 => self.mknod_at(a, b, c, d),
            260 => self.target(a, b, e).and_then(|inode| self.chown(inode, c, d)),
            262 => self.stat_at(a, b, c, d),
            263 => self.unlink_at(a, b, c),
            264 => self.rename_at((a, b), (c, d), none),
            265 => self.link_at((a, b), (c, d), e),
            266 => self.symlink_at(a, b, c),
            267 => self.readlink_at(a, b, c, d),
            268 => self.existing(a, b, 0).and_then(|inode| self.chmod(inode, c)),
            269 => self.access_at(a, b, c, none),
            270 => self.pselect(a, [b, c, d], e, f),
            271 => self.timeout(c, d).and_then(|timeout| self.poll(a, b, timeout)),
            // Callers of splice, copy_file_range and statx must cope with kernels that lack them.
            275 | 326 | 332 => Err(Errno::ENOSYS.into()),
            280 => self.utimens_at(a, b, c, d),
            285 => self.fallocate(a, b, c, d),
            292 => self.dup_to(a, b, Some(c)),
            293 => self.pipe(a, b),
            295 => self.vectors(b, c).and_then(|buffers| self.read(a, &buffers, Some(d))),
            296 => self.vectors(b, c).and_then(|buffers| self.write(a, &buffers, Some(d))),
            302 => self.prlimit(a, b, c, d),
            // syncfs
            306 => self.opened(a).map(|_| 0),
            316 => self.rename_at((a, b), (c, d), e),
            318 => self.getrandom(a, b, c),
            319 => self.memfd_create(a, b),
            436 => self.close_range(a, b, c),
            439 => self.access_at(a, b, c, d),
            452 => self.target(a, b, d).and_then(|inode| self.chmod(inode, c)),
            _ => self.task_call(number, arguments),
        }
    }
}
