//! Reading and writing.

use super::Kernel;
use super::arguments::{excess, least, sum};
use crate::descriptors::{O_APPEND, Open};
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Device, Kind};
use crate::output::Piece;

use anabranch_machine::{Bytes, Fixed, Reason, Stop, Value};

/// The most that one call moves.
const MAX_TRANSFER: u64 = 64 << 20;
/// The most that one path prints.
const MAX_OUTPUT: usize = 4 << 20;

pub fn too_large(what: &str, limit: u64) -> Stop {
    Stop::abandon(Reason::ObjectSize, format!("{what} of more than {} MiB", limit >> 20))
}

pub fn transferable(length: u64) -> Result<u64> {
    if length > MAX_TRANSFER { Err(too_large("a read or a write", MAX_TRANSFER).into()) } else { Ok(length) }
}

/// A byte of the one stream that all sources of randomness give: SplitMix64 of a counter.
fn random_byte(index: u64) -> u8 {
    let mut bits = (index / 8 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits ^ bits >> 31) >> (8 * (index % 8))) as u8
}

impl Kernel<'_, '_> {
    /// The open file of a transfer and where that starts: at an explicit offset, or at the position.
    pub(super) fn transfer(&mut self, fd: &Value, offset: Option<&Value>) -> Result<(Open, Value)> {
        let offset = offset.map(|offset| self.not_negative(offset)).transpose()?;
        let open = self.opened(fd)?;
        require(offset.is_none() || !self.system.files.get(open.inode).kind.is_stream(), Errno::ESPIPE)?;
        let start = offset.unwrap_or_else(|| open.position.clone());
        Ok((open, start))
    }

    fn random(&mut self, length: u64) -> Result<Bytes> {
        if self.machine.world().has_symbolic_randomness {
            let (bytes, numbers) = self.machine.hidden_bytes(length)?;
            self.machine.solver.path.history_mut().random.push(numbers);
            return Ok(bytes);
        }
        self.machine.rely_on(Fixed::Randomness);
        let given = &mut self.system_mut().files.random_bytes;
        *given += length;
        Ok((*given - length..*given).map(random_byte).collect::<Vec<u8>>().into())
    }

    /// How much of the `available` bytes goes into each buffer, after the checks that it may.
    pub(super) fn portions(&mut self, buffers: &[(Value, Value)], available: &Value) -> Result<(Vec<u64>, u64)> {
        let (mut lengths, mut total) = (Vec::with_capacity(buffers.len()), 0);
        for (buffer, length) in buffers {
            let length = least(length, &excess(available, &total.into()));
            let length = self.below(&length, MAX_TRANSFER + 1)?.unwrap_or(MAX_TRANSFER + 1);
            require(length == 0 || !self.is_null(buffer)?, Errno::EFAULT)?;
            self.machine.check_write(buffer, length)?;
            lengths.push(length);
            total = transferable(total + length)?;
        }
        Ok((lengths, total))
    }

    pub(super) fn read(&mut self, fd: &Value, buffers: &[(Value, Value)], offset: Option<&Value>) -> Result<u64> {
        let (open, start) = self.transfer(fd, offset)?;
        require(open.reads(), Errno::EBADF)?;
        let available = match &self.system.files.get(open.inode).kind {
            Kind::File(contents) => excess(&contents.size, &start),
            Kind::Directory(_) => return Err(Errno::EISDIR.into()),
            Kind::Device(Device::Null) => Value::ZERO,
            Kind::Device(_) => u64::MAX.into(),
            Kind::Pipe(_) if buffers.iter().all(|(_, length)| *length == Value::ZERO) => Value::ZERO,
            Kind::Pipe(_) => self.readable_in_pipe(&open)?.into(),
            Kind::Socket(_) => {
                return self.receive_from(fd, buffers, &Value::ZERO, (&Value::ZERO, &Value::ZERO)).map(|it| it.0);
            }
            Kind::Special(special) => return self.read_special(&open, special.clone(), buffers),
            Kind::Terminal(_) => return self.read_terminal(&open, buffers),
            Kind::Output(_) | Kind::Symlink(_) => return unsupported("reading the program's own output"),
        };
        let (lengths, total) = self.portions(buffers, &available)?;
        if total == 0 {
            return Ok(0);
        }
        let start = self.long(&start)?;

        let bytes = match &self.system.files.get(open.inode).kind {
            Kind::File(contents) => {
                let bytes = contents.read(start..start + total);
                if offset.is_none() {
                    self.move_to(open, (start + total).into());
                }
                bytes
            }
            Kind::Pipe(_) => self.take_from_pipe(open.inode, total as usize),
            Kind::Device(Device::Random | Device::Urandom) => self.random(total)?,
            _ => Bytes::zeros(total as usize),
        };
        self.scatter(buffers, lengths, &bytes).map(|()| total)
    }

    /// Fills the buffers with the lengths that [`Self::portions`] has given.
    pub(super) fn scatter(&mut self, buffers: &[(Value, Value)], lengths: Vec<u64>, bytes: &Bytes) -> Result<()> {
        let mut done = 0;
        for ((buffer, _), length) in buffers.iter().zip(lengths).filter(|&(_, length)| length > 0) {
            self.machine.write_bytes(buffer, &bytes.slice(done..done + length as usize))?;
            done += length as usize;
        }
        Ok(())
    }

    pub(super) fn getrandom(&mut self, buffer: &Value, length: &Value, flags: &Value) -> Result<u64> {
        const GRND_RANDOM_AND_INSECURE: u32 = 6;
        require(self.flags(flags, 7)? & GRND_RANDOM_AND_INSECURE != GRND_RANDOM_AND_INSECURE, Errno::EINVAL)?;
        let (_, total) = self.portions(&[(buffer.clone(), length.clone())], &u64::MAX.into())?;
        let bytes = self.random(total)?;
        self.machine.write_bytes(buffer, &bytes)?;
        Ok(total)
    }

    pub(super) fn write(&mut self, fd: &Value, buffers: &[(Value, Value)], offset: Option<&Value>) -> Result<u64> {
        let (open, start) = self.transfer(fd, offset)?;
        require(open.writes(), Errno::EBADF)?;
        let bytes = self.gather(buffers)?;
        self.deliver(open, &start, bytes, offset.is_none())
    }

    pub(super) fn gather(&mut self, buffers: &[(Value, Value)]) -> Result<Bytes> {
        let mut bytes = Bytes::default();
        for (buffer, length) in buffers.iter().filter(|(_, length)| *length != Value::ZERO) {
            require(!self.is_null(buffer)? || self.is_null(length)?, Errno::EFAULT)?;
            self.machine.check_read(buffer, length)?;
            let length = self.below(length, MAX_TRANSFER + 1)?.unwrap_or(MAX_TRANSFER + 1);
            transferable(bytes.len() as u64 + length)?;
            let part = self.machine.read_bytes(buffer, length)?;
            if bytes.is_empty() { bytes = part } else { bytes.append(&part) }
        }
        Ok(bytes)
    }

    pub(super) fn deliver(&mut self, open: Open, start: &Value, bytes: Bytes, moves: bool) -> Result<u64> {
        let total = bytes.len() as u64;
        match &self.system.files.get(open.inode).kind {
            Kind::Device(Device::Full) => return Err(Errno::ENOSPC.into()),
            Kind::Socket(_) => return self.send_bytes(open.inode, bytes, None, false),
            Kind::Special(special) => return self.write_special(&open, special.clone(), &bytes),
            Kind::Terminal(_) => return self.write_terminal(open.inode, &bytes),
            _ if total == 0 => {}
            Kind::Output(_) if !self.system.interactive && self.output.len() + bytes.len() > MAX_OUTPUT => {
                return Err(too_large("output", MAX_OUTPUT as u64).into());
            }
            Kind::Output(stream) => self.output.push(*stream, Piece::Bytes(bytes), self.system.interactive),
            Kind::File(contents) => {
                let start = if open.flags & O_APPEND == 0 { start } else { &contents.size }.clone();
                require(self.is_below(&sum(&start, &total.into()), 1 << 63)?, Errno::EINVAL)?;
                let start = self.long(&start)?;
                let written = self.write_file(open.inode, start, bytes)?;
                if moves {
                    self.move_to(open, (start + written).into());
                }
                return Ok(written);
            }
            Kind::Pipe(_) => return self.write_pipe(&open, &bytes),
            _ => {}
        }
        Ok(total)
    }
}
