//! Calls on descriptors themselves: closing, duplicating, flags, locks and controls.

use super::Kernel;
use super::arguments::{excess, least, low, masked};
use crate::attributes::RLIMIT_NOFILE;
use crate::descriptors::*;
use crate::errno::{Errno, Failure, Result, require, unsupported};
use crate::files::{Device, Kind};
use anabranch_expr::Width;
use anabranch_ir::Bits;
use anabranch_machine::Value;

impl Kernel<'_, '_> {
    pub(super) fn close(&mut self, fd: &Value) -> Result<u64> {
        let (number, _) = self.descriptor(fd)?;
        self.system_mut().descriptors.set(number, None);
        Ok(0)
    }

    pub(super) fn close_range(&mut self, first: &Value, last: &Value, flags: &Value) -> Result<u64> {
        const CLOSE_RANGE_CLOEXEC: u32 = 4;
        let marks = self.flags(flags, CLOSE_RANGE_CLOEXEC)? != 0;
        require(self.is_below(&excess(&low(first), &low(last)), 1)?, Errno::EINVAL)?;
        let (descriptors, end) = (self.system.descriptors.clone(), (self.system.descriptors.end() as u64).into());
        let range = self.long(&least(&low(first), &end))?..=self.long(&least(&low(last), &end))?;
        for (number, descriptor) in descriptors.iter().filter(|(number, _)| range.contains(&(*number as u64))) {
            self.system_mut()
                .descriptors
                .set(number, marks.then_some(Descriptor { close_on_exec: true, ..descriptor }));
        }
        Ok(0)
    }

    fn duplicate(&mut self, descriptor: Descriptor, number: usize, close_on_exec: bool) -> Result<u64> {
        self.system_mut().descriptors.set(number, Some(Descriptor { close_on_exec, ..descriptor }));
        Ok(number as u64)
    }

    pub(super) fn dup(&mut self, fd: &Value) -> Result<u64> {
        let (_, descriptor) = self.descriptor(fd)?;
        self.duplicate(descriptor, self.system.lowest_free(0)?, false)
    }

    /// A number that a new descriptor may have.
    fn allowed_number(&mut self, number: &Value, errno: Errno) -> Result<usize> {
        Ok(self.below(&low(number), self.system.attributes.limit(RLIMIT_NOFILE))?.ok_or(errno)? as usize)
    }

    /// `dup3` if there are flags, and else `dup2`.
    pub(super) fn dup_to(&mut self, fd: &Value, to: &Value, flags: Option<&Value>) -> Result<u64> {
        let close_on_exec = self.flags(flags.unwrap_or(&Value::ZERO), O_CLOEXEC)? != 0;
        let ((number, descriptor), to) = (self.descriptor(fd)?, self.allowed_number(to, Errno::EBADF)?);
        require(to != number || flags.is_none(), Errno::EINVAL)?;
        self.duplicate(descriptor, to, if to == number { descriptor.close_on_exec } else { close_on_exec })
    }

    pub(super) fn fcntl(&mut self, fd: &Value, command: &Value, argument: &Value) -> Result<u64> {
        const F_DUPFD: u32 = 0;
        const F_GETFD: u32 = 1;
        const F_SETFD: u32 = 2;
        const F_GETFL: u32 = 3;
        const F_SETFL: u32 = 4;
        const F_GETLK: u32 = 5;
        const F_SETLKW: u32 = 7;
        const F_DUPFD_CLOEXEC: u32 = 1030;
        const F_GETPIPE_SZ: u32 = 1032;
        let (number, descriptor) = self.descriptor(fd)?;
        match self.int(command)? {
            command @ (F_DUPFD | F_DUPFD_CLOEXEC) => {
                let from = self.allowed_number(argument, Errno::EINVAL)?;
                self.duplicate(descriptor, self.system.lowest_free(from)?, command != F_DUPFD)
            }
            F_GETFD => Ok(descriptor.close_on_exec.into()),
            F_SETFD => {
                let close_on_exec = self.bits(argument, 1)? != 0;
                self.duplicate(descriptor, number, close_on_exec).map(|_| 0)
            }
            F_GETFL => Ok(self.handle(fd)?.flags.into()),
            F_SETFL => {
                let (open, changeable) = (self.opened(fd)?, O_APPEND | O_NONBLOCK | O_DIRECT | O_NOATIME);
                if self.bits(argument, O_ASYNC)? != 0 {
                    return unsupported("O_ASYNC");
                }
                let flags = open.flags & !changeable | self.bits(argument, changeable)?;
                let may_be_direct =
                    matches!(self.system.files.get(open.inode).kind, Kind::File(_) | Kind::Pipe(_) | Kind::Output(_));
                require(flags & O_DIRECT == 0 || may_be_direct, Errno::EINVAL)?;
                self.system_mut().files.set_open(Open { flags, ..open });
                Ok(0)
            }
            command @ F_GETLK..=F_SETLKW => self.record_lock(fd, argument, command == F_GETLK),
            F_GETPIPE_SZ => {
                let inode = self.opened(fd)?.inode;
                let is_pipe = matches!(self.system.files.get(inode).kind, Kind::Pipe(_) | Kind::Output(_));
                require(is_pipe, Errno::EBADF).map(|()| super::pipe::CAPACITY as u64)
            }
            command => unsupported(match command {
                8..=11 | 15 | 16 => "fcntl for signals on input and output",
                36..=38 => "fcntl for the locks of an open file",
                1024..=1026 => "fcntl for leases and notices",
                1031 => "fcntl with F_SETPIPE_SZ",
                1033 | 1034 => "fcntl for seals",
                _ => "fcntl with an unknown command",
            }),
        }
    }

    /// A process never waits for its own record locks, so one that is alone need not keep them.
    fn record_lock(&mut self, fd: &Value, lock: &Value, asks: bool) -> Result<u64> {
        const F_RDLCK: u32 = 0;
        const F_WRLCK: u32 = 1;
        const F_UNLCK: u32 = 2;
        let open = self.opened(fd)?;
        require(!self.is_null(lock)?, Errno::EFAULT)?;
        let kind = self.machine.load(lock, Bits(16))?.resize(Width::new(16), Width::W64);
        let kind = self.among(&kind, &[F_RDLCK, F_WRLCK, F_UNLCK])?.ok_or(Errno::EINVAL)?;
        if self.system.descriptor_tables().nth(1).is_some() {
            return unsupported("a record lock while there are several processes");
        }
        if asks {
            require(kind != F_UNLCK, Errno::EINVAL)?;
            return self.put(lock, &vec![F_UNLCK as u8, 0].into());
        }
        require(kind == F_UNLCK || if kind == F_RDLCK { open.reads() } else { open.writes() }, Errno::EBADF).map(|()| 0)
    }

    pub(super) fn flock(&mut self, fd: &Value, operation: &Value) -> Result<u64> {
        const LOCK_NB: u32 = 4;
        let operation = self.flags(operation, 15)?;
        let lock = match operation & !LOCK_NB {
            1 => Some(Lock::Shared),
            2 => Some(Lock::Exclusive),
            8 => None,
            _ => return Err(Errno::EINVAL.into()),
        };
        let open = self.opened(fd)?;
        let others = self.system.opens().filter(|other| other.inode == open.inode && other.id != open.id);
        let conflicts =
            { others }.any(|other| other.lock.zip(lock).is_some_and(|locks| locks != (Lock::Shared, Lock::Shared)));
        // The old lock goes even if the new one cannot be had.
        self.system_mut().files.set_open(Open { lock: lock.filter(|_| !conflicts), ..open });
        if conflicts { require(operation & LOCK_NB == 0, Errno::EAGAIN).and(Err(Failure::WouldBlock)) } else { Ok(0) }
    }

    pub(super) fn ioctl(&mut self, fd: &Value, asked: &Value, argument: &Value) -> Result<u64> {
        /// The upper bits of the requests that only a terminal knows.
        const TERMINALS: u32 = 0x5400;
        const FIONREAD: u32 = 0x541b;
        const FIONBIO: u32 = 0x5421;
        const FIONCLEX: u32 = 0x5450;
        const FIOCLEX: u32 = 0x5451;
        const FICLONE: u32 = 0x4004_9409;
        let ((number, descriptor), open) = (self.descriptor(fd)?, self.opened(fd)?);
        let request = self.among(asked, &[FIONREAD, FIONBIO, FIONCLEX, FIOCLEX, FICLONE])?;
        self.note_kind_asked(open.inode);
        let is_for_terminals = request.is_none() && self.among(&masked(asked, !0xff), &[TERMINALS])?.is_some();
        let unread = match (request, self.system.files.get(open.inode).kind.clone()) {
            (Some(request @ (FIONCLEX | FIOCLEX)), _) => {
                return self.duplicate(descriptor, number, request == FIOCLEX).map(|_| 0);
            }
            (Some(FIONBIO), _) => {
                require(!self.is_null(argument)?, Errno::EFAULT)?;
                let wanted = self.machine.load(argument, Bits(32))?.resize(Width::W32, Width::W64);
                let flags = open.flags & !O_NONBLOCK | if self.is_below(&wanted, 1)? { 0 } else { O_NONBLOCK };
                self.system_mut().files.set_open(Open { flags, ..open });
                return Ok(0);
            }
            (Some(FICLONE), Kind::File(_)) => return Err(Errno::EOPNOTSUPP.into()),
            (Some(FIONREAD), Kind::File(contents)) => excess(&contents.size, &open.position),
            (Some(FIONREAD), Kind::Pipe(pipe)) => (pipe.unread() as u64).into(),
            (Some(FIONREAD), Kind::Output(_)) => Value::ZERO,
            (Some(FIONREAD), Kind::Socket(socket)) if !socket.has_scripted_peer() => {
                (socket.inbox.front().map_or(0, |message| message.bytes.len()) as u64).into()
            }
            (None | Some(FIONREAD), Kind::Terminal(_)) => return self.control_terminal(open.inode, asked, argument),
            (Some(FIONREAD), Kind::Socket(_) | Kind::Special(_)) => {
                return unsupported("FIONREAD on a peer's connection or on inotify");
            }
            (None, Kind::File(_) | Kind::Directory(_) | Kind::Socket { .. }) if !is_for_terminals => {
                return unsupported("an ioctl that is particular to files or sockets");
            }
            (Some(FICLONE), _) | (_, Kind::Device(Device::Random | Device::Urandom)) => {
                return Err(Errno::EINVAL.into());
            }

            _ => return Err(Errno::ENOTTY.into()),
        };
        self.put(argument, &super::arguments::pack_values(&[unread]).slice(0..4))
    }

    pub(super) fn fsync(&mut self, fd: &Value) -> Result<u64> {
        let inode = self.opened(fd)?.inode;
        require(matches!(self.system.files.get(inode).kind, Kind::File(_) | Kind::Directory(_)), Errno::EINVAL)?;
        Ok(0)
    }

    pub(super) fn fadvise(&mut self, fd: &Value, length: &Value, advice: &Value) -> Result<u64> {
        let inode = self.opened(fd)?.inode;
        require(!matches!(self.system.files.get(inode).kind, Kind::Pipe(_) | Kind::Output(_)), Errno::ESPIPE)?;
        self.not_negative(length)?;
        require(self.is_below(&low(advice), 6)?, Errno::EINVAL).map(|()| 0)
    }
}
