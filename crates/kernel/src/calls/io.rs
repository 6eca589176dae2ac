//! Reading, writing and seeking.

use super::Kernel;
use super::signal::SIGPIPE;
use crate::descriptors::{Descriptor, O_APPEND, O_NONBLOCK, Open};
use crate::errno::{Errno, Failure, Result, require};
use crate::files::{Device, InodeId, Kind};
use crate::output::Piece;
use anabranch_expr::{Expr, Width};
use anabranch_machine::{Bytes, NumberFormat, Reason, Stop, Value, word};
use triomphe::Arc;

/// The largest file that a state holds, and the most that one call moves.
const MAX_FILE: u64 = 64 << 20;
const PIPE_CAPACITY: usize = 64 << 10;

fn fits_in_file(size: u64) -> Result<usize> {
    if size > MAX_FILE {
        return Err(Stop::abandon(
            Reason::ObjectSize,
            format!("a file or a transfer of more than {} MiB", MAX_FILE >> 20),
        )
        .into());
    }
    Ok(size as usize)
}

impl Kernel<'_, '_> {
    /// Where a transfer starts: at an explicit offset, or at the open file's position.
    fn start(&mut self, open: &Open, offset: Option<&Value>) -> Result<u64> {
        let Some(offset) = offset else { return Ok(open.position) };
        let offset = self.not_negative(offset)?;
        require(!matches!(self.system.files.get(open.inode).kind, Kind::Pipe(_) | Kind::Output(_)), Errno::ESPIPE)?;
        Ok(offset)
    }

    fn has_end(&self, pipe: InodeId, is_end: impl Fn(&Open) -> bool) -> bool {
        self.system.descriptors.opens().any(|open| open.inode == pipe && is_end(open))
    }

    pub(super) fn read(&mut self, fd: &Value, buffers: &[(Value, Value)], offset: Option<&Value>) -> Result<u64> {
        let (_, descriptor @ Descriptor { open, .. }) = self.descriptor(fd)?;
        require(open.reads(), Errno::EBADF)?;
        let start = self.start(&open, offset)?;
        let available = match &self.system.files.get(open.inode).kind {
            Kind::File(data) => (data.len() as u64).saturating_sub(start),
            Kind::Directory(_) => return Err(Errno::EISDIR.into()),
            Kind::Device(Device::Zero | Device::Full) => MAX_FILE,
            Kind::Pipe(pipe) if pipe.consumed < pipe.data.len() => (pipe.data.len() - pipe.consumed) as u64,
            Kind::Pipe(_) if buffers.iter().all(|(_, length)| *length == Value::ZERO) => 0,
            Kind::Pipe(pipe) if pipe.fed_by_host => return Err(Failure::NeedsInput),
            Kind::Pipe(_) if self.has_end(open.inode, Open::writes) => {
                require(open.flags & O_NONBLOCK == 0, Errno::EAGAIN)?;
                return Err(Failure::WouldBlock);
            }
            _ => 0,
        };
        let (mut total, mut parts) = (0, Vec::with_capacity(buffers.len()));
        for (buffer, length) in buffers {
            let length = self.below(length, available - total)?.unwrap_or(available - total);
            require(length == 0 || !self.is_null(buffer)?, Errno::EFAULT)?;
            self.machine.check_write(buffer, length)?;
            parts.push((buffer, total as usize..(total + length) as usize));
            total += length;
        }

        for (buffer, part) in parts.into_iter().filter(|(_, part)| !part.is_empty()) {
            let bytes = match &self.system.files.get(open.inode).kind {
                Kind::File(data) => data.slice(start as usize + part.start..start as usize + part.end),
                Kind::Pipe(pipe) => pipe.data.slice(pipe.consumed + part.start..pipe.consumed + part.end),
                _ => Bytes::zeros(part.len()),
            };
            self.machine.write_bytes(buffer, &bytes)?;
        }
        match self.system.files.get(open.inode).kind {
            Kind::File(_) if offset.is_none() && total > 0 => self.move_to(descriptor, start + total),
            Kind::Pipe(_) if total > 0 => {
                if let Kind::Pipe(pipe) = &mut self.system_mut().files.get_mut(open.inode).kind {
                    pipe.consumed += total as usize;
                }
            }
            _ => {}
        }
        Ok(total)
    }

    pub(super) fn write(&mut self, fd: &Value, buffers: &[(Value, Value)], offset: Option<&Value>) -> Result<u64> {
        let (_, descriptor @ Descriptor { open, .. }) = self.descriptor(fd)?;
        require(open.writes(), Errno::EBADF)?;
        let start = self.start(&open, offset)?;
        let mut bytes = Bytes::default();
        for (buffer, length) in buffers.iter().filter(|(_, length)| *length != Value::ZERO) {
            require(!self.is_null(buffer)? || self.is_null(length)?, Errno::EFAULT)?;
            self.machine.check_read(buffer, length)?;
            let length = self.long(length)?;
            fits_in_file(bytes.len() as u64 + length)?;
            let part = self.machine.read_bytes(buffer, length)?;
            if bytes.is_empty() { bytes = part } else { bytes.append(&part) }
        }

        let total = bytes.len() as u64;
        match &self.system.files.get(open.inode).kind {
            Kind::Device(Device::Full) => return Err(Errno::ENOSPC.into()),
            _ if total == 0 => {}
            Kind::Output(stream) => self.output.push(*stream, Piece::Bytes(bytes)),
            Kind::File(data) => {
                let start = if open.flags & O_APPEND == 0 { start } else { data.len() as u64 };
                let size = fits_in_file(start + total)?.max(data.len());
                if let Kind::File(data) = &mut self.system_mut().files.get_mut(open.inode).kind {
                    data.resize(size);
                    data.splice(start as usize, &bytes);
                }
                if offset.is_none() {
                    self.move_to(descriptor, start + total);
                }
            }
            Kind::Pipe(_) if !self.has_end(open.inode, Open::reads) => {
                self.raise(SIGPIPE)?;
                return Err(Errno::EPIPE.into());
            }
            Kind::Pipe(pipe) if pipe.data.len() - pipe.consumed + bytes.len() > PIPE_CAPACITY => {
                return Err(Failure::WouldBlock);
            }
            Kind::Pipe(pipe) => {
                let mut data = pipe.data.slice(pipe.consumed..pipe.data.len());
                data.append(&bytes);
                if let Kind::Pipe(pipe) = &mut self.system_mut().files.get_mut(open.inode).kind {
                    (pipe.data, pipe.consumed) = (Arc::new(data), 0);
                }
            }
            _ => {}
        }
        Ok(total)
    }

    /// Logs a symbolic number if the descriptor leads to the test's output. Otherwise the C library must format it.
    pub(super) fn print(&mut self, fd: &Value, format: NumberFormat, number: Expr, length: Value) -> Result<Value> {
        let (_, Descriptor { open, .. }) = self.descriptor(fd)?;
        let Kind::Output(stream) = self.system.files.get(open.inode).kind else { return Err(Errno::EINVAL.into()) };
        self.output.push(stream, Piece::Number(format, number));
        Ok(length)
    }

    pub(super) fn move_to(&mut self, descriptor: Descriptor, position: u64) {
        self.system_mut().descriptors.change(descriptor, |open| open.position = position);
    }

    pub(super) fn lseek(&mut self, fd: &Value, offset: &Value, whence: &Value) -> Result<u64> {
        const SEEK_CUR: u64 = 1;
        const SEEK_END: u64 = 2;
        const SEEK_DATA: u64 = 3;
        const SEEK_HOLE: u64 = 4;
        let (_, descriptor) = self.descriptor(fd)?;
        let whence = self.below(&super::arguments::low(whence), SEEK_HOLE + 1)?.ok_or(Errno::EINVAL)?;
        let size = match &self.system.files.get(descriptor.open.inode).kind {
            Kind::File(data) => data.len() as u64,
            Kind::Pipe(_) | Kind::Output(_) => return Err(Errno::ESPIPE.into()),
            Kind::Device(_) => return Ok(0),
            Kind::Directory(_) | Kind::Symlink(_) => 0,
        };
        let from = |base: u64| Value::from(offset.expr(Width::W64).add(&word(base)));
        let position = match whence {
            SEEK_CUR => self.not_negative(&from(descriptor.open.position))?,
            SEEK_END => self.not_negative(&from(size))?,
            SEEK_DATA => self.below(offset, size)?.ok_or(Errno::ENXIO)?,
            SEEK_HOLE => self.below(offset, size)?.map(|_| size).ok_or(Errno::ENXIO)?,
            _ => self.not_negative(offset)?,
        };
        self.move_to(descriptor, position);
        Ok(position)
    }

    pub(super) fn ftruncate(&mut self, fd: &Value, size: &Value) -> Result<u64> {
        let (_, Descriptor { open, .. }) = self.descriptor(fd)?;
        require(open.writes(), Errno::EINVAL)?;
        self.resize(open.inode, size)
    }

    pub(super) fn resize(&mut self, inode: InodeId, size: &Value) -> Result<u64> {
        let size = fits_in_file(self.not_negative(size)?)?;
        match &mut self.system_mut().files.get_mut(inode).kind {
            Kind::File(data) => data.resize(size),
            _ => return Err(Errno::EINVAL.into()),
        }
        Ok(0)
    }
}
