//! Pipes and FIFOs.
//!
//! A call that waits runs again later. Where Linux would have done part of it by then, the pipe remembers that part.

use super::Kernel;
use super::arguments::pack;
use super::tasks::SIGPIPE;
use crate::descriptors::{O_ACCMODE, O_CLOEXEC, O_NONBLOCK, O_RDWR, O_WRONLY, Open};
use crate::errno::{Errno, Failure, Result, require};
use crate::files::{InodeId, Kind, Opening, Pipe, Volume};
use anabranch_machine::{Bytes, Value};
use triomphe::Arc;

pub const CAPACITY: usize = 64 << 10;
/// A write of at most this many bytes is never split.
pub const PIPE_BUF: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Reading,
    Writing,
}

impl Kernel<'_, '_> {
    fn pipe_of(&self, inode: InodeId) -> Pipe {
        match &self.system.files.get(inode).kind {
            Kind::Pipe(pipe) => pipe.clone(),
            _ => Pipe::default(),
        }
    }

    fn set_pipe(&mut self, inode: InodeId, pipe: Pipe) {
        self.system_mut().files.get_mut(inode).kind = Kind::Pipe(pipe);
    }

    /// Whether any process has an end of a pipe open, or waits in `open` for it.
    pub(super) fn has_end(&self, inode: InodeId, end: End) -> bool {
        let is_end = if end == End::Reading { Open::reads } else { Open::writes };
        self.pipe_of(inode).opening[end as usize] != Opening::None
            || self.system.opens().any(|open| open.inode == inode && is_end(open))
    }

    pub(super) fn pipe(&mut self, ends: &Value, flags: &Value) -> Result<u64> {
        let flags = self.flags(flags, O_CLOEXEC | O_NONBLOCK)?;
        let reader = self.system.lowest_free(0)?;
        let writer = self.system.lowest_free(reader + 1)?;
        self.put(ends, &pack(&[reader as u64 | (writer as u64) << 32]))?;
        let pipe = self.files_mut().add(Volume::Nameless, Kind::Pipe(Pipe::default()), 0o600.into());
        self.system_mut().open(reader, pipe, flags);
        self.system_mut().open(writer, pipe, flags | O_WRONLY);
        Ok(0)
    }

    /// Waits, as `open` of a FIFO does, until its other end is open too.
    pub(super) fn open_pipe(&mut self, inode: InodeId, flags: u32) -> Result<()> {
        require(flags & O_ACCMODE != O_ACCMODE, Errno::EINVAL)?;
        if self.system.files.get(inode).volume == Volume::Nameless {
            return Ok(());
        }
        let (own, other) =
            if flags & O_WRONLY == 0 { (End::Reading, End::Writing) } else { (End::Writing, End::Reading) };
        let (has_partner, is_both) = (self.has_end(inode, other), flags & O_ACCMODE == O_RDWR);
        let mut pipe = if has_partner || self.has_end(inode, own) { self.pipe_of(inode) } else { Pipe::default() };
        let is_met = has_partner || is_both || pipe.opening[own as usize] == Opening::MergeHint;
        if !is_met && flags & O_NONBLOCK == 0 {
            pipe.opening[own as usize] = Opening::Waiting;
            if self.pipe_of(inode).opening[own as usize] != Opening::Waiting {
                self.system_mut().tasks.note_progress();
            }
            self.set_pipe(inode, pipe);
            return Err(Failure::WouldBlock);
        }
        require(is_met || own == End::Reading, Errno::ENXIO)?;
        for (end, opening) in [End::Reading, End::Writing].into_iter().zip(&mut pipe.opening) {
            *opening = match *opening {
                Opening::Waiting if end == other || is_both => Opening::MergeHint,
                _ if end == own && !is_both => Opening::None,
                unchanged => unchanged,
            };
        }
        pipe.awaits_writer = !is_met;
        self.set_pipe(inode, pipe);
        Ok(())
    }

    /// How many bytes a read may take. None means the end of the file.
    pub(super) fn readable_in_pipe(&self, open: &Open) -> Result<u64> {
        let pipe = self.pipe_of(open.inode);
        match pipe.unread() {
            0 if pipe.fed_by_host => Err(Failure::NeedsInput),
            0 if self.has_end(open.inode, End::Writing) => {
                require(open.flags & O_NONBLOCK == 0, Errno::EAGAIN).and(Err(Failure::WouldBlock))
            }
            unread => Ok(unread as u64),
        }
    }

    pub(super) fn take_from_pipe(&mut self, inode: InodeId, length: usize) -> Bytes {
        let mut pipe = self.pipe_of(inode);
        if pipe.unread() + PIPE_BUF > CAPACITY {
            self.system_mut().announce(inode);
        }
        pipe.consumed += length;
        let bytes = pipe.data.slice(pipe.consumed - length..pipe.consumed);
        self.set_pipe(inode, pipe);
        bytes
    }

    pub(super) fn write_pipe(&mut self, open: &Open, bytes: &Bytes) -> Result<u64> {
        let (mut pipe, writer) = (self.pipe_of(open.inode), self.system.tasks.running().1);
        let earlier = pipe.unfinished.extract_if(.., |(whose, _)| *whose == writer).last();
        let sent = earlier.map_or(0, |(_, sent)| sent.min(bytes.len()));
        if !self.has_end(open.inode, End::Reading) {
            self.raise(SIGPIPE)?;
            self.set_pipe(open.inode, pipe);
            return require(sent > 0, Errno::EPIPE).map(|()| sent as u64);
        }
        let room = CAPACITY.saturating_sub(pipe.unread());
        let end = if bytes.len() <= PIPE_BUF && bytes.len() > room { 0 } else { bytes.len().min(sent + room) };
        let waits = end < bytes.len() && open.flags & O_NONBLOCK == 0;
        if end <= sent && end < bytes.len() {
            return require(waits, Errno::EAGAIN).and(Err(Failure::WouldBlock));
        }
        let mut data = pipe.data.slice(pipe.consumed..pipe.data.len());
        data.append(&bytes.slice(sent..end));
        (pipe.data, pipe.consumed) = (Arc::new(data), 0);
        pipe.unfinished.extend(waits.then_some((writer, end)));
        self.set_pipe(open.inode, pipe);
        self.system_mut().announce(open.inode);
        if waits {
            self.system_mut().tasks.note_progress();
            Err(Failure::WouldBlock)
        } else {
            Ok(end as u64)
        }
    }
}
