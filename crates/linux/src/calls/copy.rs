//! The calls that copy from one descriptor to another, without a buffer of the program's.

use super::Kernel;
use super::arguments::{excess, least, pack};
use super::io::transferable;
use super::pipe::CAPACITY;
use crate::descriptors::{O_APPEND, Open};
use crate::errno::{Errno, Failure, Result, require, unsupported};
use crate::files::Kind;
use anabranch_machine::Value;

/// One end of a copy.
struct Side {
    open: Open,
    start: Value,
    /// Where the program keeps the offset, if the file's position is not used.
    offset: Option<Value>,
}

impl Kernel<'_, '_> {
    fn side(&mut self, (fd, offset): (&Value, &Value)) -> Result<Side> {
        let offset = (!self.is_null(offset)?).then(|| offset.clone());
        let explicit = offset.as_ref().map(|offset| self.field(offset, 0)).transpose()?;
        let (open, start) = self.transfer(fd, explicit.as_ref())?;
        offset.iter().try_for_each(|offset| self.machine.check_write(offset, 8))?;
        Ok(Side { open, start, offset })
    }

    fn sides(&mut self, from: (&Value, &Value), to: (&Value, &Value)) -> Result<(Side, Side)> {
        let (source, target) = (self.side(from)?, self.side(to)?);
        require(source.open.reads() && target.open.writes(), Errno::EBADF).map(|()| (source, target))
    }

    fn kind_of(&self, side: &Side) -> Kind {
        self.system.files.get(side.open.inode).kind.clone()
    }

    /// The source is a regular file or a pipe.
    fn copy(&mut self, source: Side, target: Side, count: &Value) -> Result<u64> {
        let kind = self.kind_of(&source);
        let mut available = match &kind {
            Kind::File(contents) => excess(&contents.size, &source.start),
            _ => self.readable_in_pipe(&source.open)?.into(),
        };
        if let Kind::Pipe(pipe) = self.kind_of(&target) {
            let room = CAPACITY.saturating_sub(pipe.unread()) as u64;
            available = if room == 0 { return Err(Failure::WouldBlock) } else { least(&available, &room.into()) };
        }
        let length = transferable(self.long(&least(count, &available))?)?;
        if length == 0 {
            return Ok(0);
        }
        let (start, place) = (self.long(&source.start)?, self.long(&target.start)?);
        let bytes = match &kind {
            Kind::File(contents) => contents.read(start..start + length),
            Kind::Pipe(pipe) => pipe.data.slice(pipe.consumed..pipe.consumed + length as usize),
            _ => return Err(Errno::EINVAL.into()),
        };
        let sent = self.deliver(target.open, &place.into(), bytes, target.offset.is_none())?;
        target.offset.iter().try_for_each(|offset| self.put(offset, &pack(&[place + sent])).map(drop))?;
        match (source.offset, kind) {
            (Some(offset), _) => drop(self.put(&offset, &pack(&[start + sent]))?),
            (None, Kind::File(_)) => self.move_to(source.open, (start + sent).into()),
            (None, _) => drop(self.take_from_pipe(source.open.inode, sent as usize)),
        }
        Ok(sent)
    }

    pub(super) fn sendfile(&mut self, to: &Value, from: &Value, offset: &Value, count: &Value) -> Result<u64> {
        let (source, target) = self.sides((from, offset), (to, &Value::ZERO))?;
        if matches!(self.kind_of(&source), Kind::Device(_)) {
            return unsupported("sendfile from a device");
        }
        require(matches!(self.kind_of(&source), Kind::File(_)) && target.open.flags & O_APPEND == 0, Errno::EINVAL)?;
        self.copy(source, target, count)
    }

    pub(super) fn copy_file_range(
        &mut self,
        from: (&Value, &Value),
        to: (&Value, &Value),
        count: &Value,
        flags: &Value,
    ) -> Result<u64> {
        let inodes = [self.opened(from.0)?.inode, self.opened(to.0)?.inode];
        self.flags(flags, 0)?;
        require(!inodes.iter().any(|&inode| self.is_folder(inode)), Errno::EISDIR)?;
        let [ours, theirs] = inodes.map(|inode| self.system.files.get(inode));
        require([ours, theirs].iter().all(|it| matches!(it.kind, Kind::File(_))), Errno::EINVAL)?;
        let is_one_volume = ours.volume == theirs.volume;
        let (source, target) = self.sides(from, to)?;
        require(target.open.flags & O_APPEND == 0, Errno::EBADF)?;
        require(is_one_volume, Errno::EXDEV)?;
        if inodes[0] == inodes[1] {
            return unsupported("copy_file_range within one file");
        }
        self.copy(source, target, count)
    }

    pub(super) fn splice(
        &mut self,
        from: (&Value, &Value),
        to: (&Value, &Value),
        count: &Value,
        flags: &Value,
    ) -> Result<u64> {
        const SPLICE_F_NONBLOCK: u32 = 2;
        if self.is_below(count, 1)? {
            return Ok(0);
        }
        let waits = self.flags(flags, 15)? & SPLICE_F_NONBLOCK == 0;
        let (source, target) = self.sides(from, to)?;
        let kinds = [self.kind_of(&source), self.kind_of(&target)];
        let has_pipe = kinds.iter().any(|kind| matches!(kind, Kind::Pipe(_) | Kind::Output(_)));
        require(has_pipe && source.open.inode != target.open.inode, Errno::EINVAL)?;
        require(kinds[1].is_stream() || target.open.flags & O_APPEND == 0, Errno::EINVAL)?;
        if !matches!(kinds, [Kind::File(_) | Kind::Pipe(_), Kind::File(_) | Kind::Pipe(_) | Kind::Output(_)]) {
            return unsupported("splice with a device or a socket");
        }
        match self.copy(source, target, count) {
            Err(Failure::WouldBlock) if !waits => Err(Errno::EAGAIN.into()),
            result => result,
        }
    }
}
