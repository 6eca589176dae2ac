//! The system calls of Linux on x86-64, by subject.
//!
//! A call runs again after a fork, so each asks all its questions, and makes all checks that may fail, before it
//! changes anything.

mod arguments;
mod fd;
mod fs;
mod io;
mod lookup;
mod mem;
mod process;
mod signal;
mod stat;
mod tasks;
mod time;

pub use signal::Signals;

use crate::Output;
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
                let number = self.long(&number)?;
                self.system_call(number, &arguments).map(Value::from)
            }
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
            8 => self.lseek(a, b, c),
            9 => self.mmap(b, c, d, e, f),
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
            // msync, madvise, sync
            26 | 28 | 162 => Ok(0),
            32 => self.dup(a),
            33 => self.dup_to(a, b, None),
            35 => self.sleep(a),
            63 => self.uname(a),
            72 => self.fcntl(a, b, c),
            74 | 75 => self.fsync(a),
            76 => self.truncate(a, b),
            77 => self.ftruncate(a, b),
            79 => self.getcwd(a, b),
            80 => self.chdir(a),
            81 => self.fchdir(a),
            82 => self.rename_at((cwd, a), (cwd, b), none),
            83 => self.mkdir_at(cwd, a, b),
            84 => self.unlink_at(cwd, a, &flag(AT_REMOVEDIR)),
            86 => self.link_at((cwd, a), (cwd, b), none),
            87 => self.unlink_at(cwd, a, none),
            88 => self.symlink_at(a, cwd, b),
            89 => self.readlink_at(cwd, a, b, c),
            90 => self.chmod_at(cwd, a, b),
            91 => self.fchmod(a, b),
            95 => self.umask(a),
            96 => self.gettimeofday(a),
            // getuid, getgid, geteuid, getegid
            102 | 104 | 107 | 108 => Ok(process::USER),
            217 => self.getdents(a, b, c),
            221 => self.fadvise(a),
            228 => self.clock_gettime(a, b),
            230 => self.sleep(c),
            257 => self.open_at(a, b, c, d),
            258 => self.mkdir_at(a, b, c),
            262 => self.stat_at(a, b, c, d),
            263 => self.unlink_at(a, b, c),
            264 => self.rename_at((a, b), (c, d), none),
            265 => self.link_at((a, b), (c, d), e),
            266 => self.symlink_at(a, b, c),
            267 => self.readlink_at(a, b, c, d),
            268 => self.chmod_at(a, b, c),
            269 => self.access_at(a, b, c, none),
            292 => self.dup_to(a, b, Some(c)),
            293 => self.pipe(a, b),
            316 => self.rename_at((a, b), (c, d), e),
            // Callers of copy_file_range and statx must cope with kernels that lack them.
            326 | 332 => Err(Errno::ENOSYS.into()),
            439 => self.access_at(a, b, c, d),
            _ => self.task_call(number, arguments),
        }
    }
}
