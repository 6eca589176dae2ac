//! Calls on descriptors themselves: closing, duplicating, flags and pipes.

use super::Kernel;
use super::arguments::{low, pack};
use crate::descriptors::{Descriptor, MAX_DESCRIPTORS, O_APPEND, O_CLOEXEC, O_NONBLOCK, O_WRONLY};
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Kind, Pipe};
use anabranch_machine::Value;

impl Kernel<'_, '_> {
    pub(super) fn close(&mut self, fd: &Value) -> Result<u64> {
        let (number, _) = self.descriptor(fd)?;
        self.system_mut().descriptors.set(number, None);
        Ok(0)
    }

    fn duplicate(&mut self, mut descriptor: Descriptor, number: usize, close_on_exec: bool) -> Result<u64> {
        descriptor.close_on_exec = close_on_exec;
        self.system_mut().descriptors.set(number, Some(descriptor));
        Ok(number as u64)
    }

    pub(super) fn dup(&mut self, fd: &Value) -> Result<u64> {
        let (_, descriptor) = self.descriptor(fd)?;
        self.duplicate(descriptor, self.system.descriptors.lowest_free(0)?, false)
    }

    /// `dup3` if there are flags, and else `dup2`.
    pub(super) fn dup_to(&mut self, fd: &Value, to: &Value, flags: Option<&Value>) -> Result<u64> {
        let (number, descriptor) = self.descriptor(fd)?;
        let to = self.below(&low(to), MAX_DESCRIPTORS as u64)?.ok_or(Errno::EBADF)? as usize;
        let close_on_exec = self.bits(flags.unwrap_or(&Value::ZERO), O_CLOEXEC)? != 0;
        require(to != number || flags.is_none(), Errno::EINVAL)?;
        self.duplicate(descriptor, to, if to == number { descriptor.close_on_exec } else { close_on_exec })
    }

    pub(super) fn fcntl(&mut self, fd: &Value, command: &Value, argument: &Value) -> Result<u64> {
        const F_DUPFD: u32 = 0;
        const F_GETFD: u32 = 1;
        const F_SETFD: u32 = 2;
        const F_GETFL: u32 = 3;
        const F_SETFL: u32 = 4;
        const F_SETLK: u32 = 6;
        const F_SETLKW: u32 = 7;
        const F_DUPFD_CLOEXEC: u32 = 1030;
        let (number, descriptor) = self.descriptor(fd)?;
        match self.int(command)? {
            command @ (F_DUPFD | F_DUPFD_CLOEXEC) => {
                let from = self.below(&low(argument), MAX_DESCRIPTORS as u64)?.ok_or(Errno::EINVAL)?;
                self.duplicate(descriptor, self.system.descriptors.lowest_free(from as usize)?, command != F_DUPFD)
            }
            F_GETFD => Ok(descriptor.close_on_exec.into()),
            F_SETFD => {
                let close_on_exec = self.bits(argument, 1)? != 0;
                self.duplicate(descriptor, number, close_on_exec).map(|_| 0)
            }
            F_GETFL => Ok(descriptor.open.flags.into()),
            F_SETFL => {
                let changeable = O_APPEND | O_NONBLOCK;
                let flags = self.bits(argument, changeable)?;
                self.system_mut().descriptors.change(descriptor, |open| open.flags = open.flags & !changeable | flags);
                Ok(0)
            }
            // A process never waits for its own locks.
            F_SETLK | F_SETLKW => Ok(0),
            command => unsupported(format!("fcntl command {command}")),
        }
    }

    pub(super) fn ioctl(&mut self, fd: &Value, request: &Value, argument: &Value) -> Result<u64> {
        const FIONREAD: u32 = 0x541b;
        let (_, Descriptor { open, .. }) = self.descriptor(fd)?;
        let request = self.int(request)?;
        let waiting = match &self.system.files.get(open.inode).kind {
            Kind::File(data) if request == FIONREAD => (data.len() as u64).saturating_sub(open.position),
            Kind::Pipe(pipe) if request == FIONREAD => (pipe.data.len() - pipe.consumed) as u64,
            // No descriptor is a terminal.
            _ => return Err(Errno::ENOTTY.into()),
        };
        self.put(argument, &(waiting as u32).to_le_bytes().to_vec().into())
    }

    pub(super) fn pipe(&mut self, ends: &Value, flags: &Value) -> Result<u64> {
        let flags = self.bits(flags, O_CLOEXEC | O_NONBLOCK)?;
        let reader = self.system.descriptors.lowest_free(0)?;
        let writer = self.system.descriptors.lowest_free(reader + 1)?;
        self.put(ends, &pack(&[reader as u64 | (writer as u64) << 32]))?;
        let system = self.system_mut();
        let pipe = system.files.add(Kind::Pipe(Pipe::default()), 0o600);
        system.descriptors.open(reader, pipe, flags);
        system.descriptors.open(writer, pipe, flags | O_WRONLY);
        Ok(0)
    }

    fn is_pipe(&mut self, fd: &Value) -> Result<bool> {
        let (_, Descriptor { open, .. }) = self.descriptor(fd)?;
        Ok(matches!(self.system.files.get(open.inode).kind, Kind::Pipe(_) | Kind::Output(_)))
    }

    pub(super) fn fsync(&mut self, fd: &Value) -> Result<u64> {
        require(!self.is_pipe(fd)?, Errno::EINVAL).map(|()| 0)
    }

    pub(super) fn fadvise(&mut self, fd: &Value) -> Result<u64> {
        require(!self.is_pipe(fd)?, Errno::ESPIPE).map(|()| 0)
    }
}
