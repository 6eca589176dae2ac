//! Positions in regular files, and all that changes their sizes. Both stay symbolic until bytes are moved.

use super::arguments::{excess, least, low, sum, wide};
use super::io::too_large;
use super::lookup::WRITE;
use super::metadata::without_privileges;
use super::{AT_FDCWD, Kernel};
use crate::attributes::RLIMIT_FSIZE;
use crate::contents::{Contents, PAGE};
use crate::descriptors::Open;
use crate::errno::{Errno, Result, require};
use crate::files::{InodeId, Kind};
use anabranch_machine::{Bytes, Value};

/// The most that one path writes to files, beyond what they held at the start.
const MAX_WRITTEN: u64 = 64 << 20;
const SIGXFSZ: u8 = linux_raw_sys::general::SIGXFSZ as u8;

fn greatest(a: &Value, b: &Value) -> Value {
    sum(a, &excess(b, a))
}

impl Kernel<'_, '_> {
    pub(super) fn move_to(&mut self, open: Open, position: Value) {
        self.system_mut().files.set_open(Open { position, ..open });
    }

    pub(super) fn lseek(&mut self, fd: &Value, offset: &Value, whence: &Value) -> Result<Value> {
        const SEEK_SET: u64 = 0;
        const SEEK_CUR: u64 = 1;
        const SEEK_END: u64 = 2;
        const SEEK_HOLE: u64 = 4;
        let open = self.opened(fd)?;
        let whence = self.below(&low(whence), SEEK_HOLE + 1)?.ok_or(Errno::EINVAL)?;
        let position = match (self.system.files.get(open.inode).kind.clone(), whence) {
            (Kind::Device(_), _) => return Ok(Value::ZERO),
            (kind, _) if kind.is_stream() => {
                self.note_kind_asked(open.inode);
                return Err(Errno::ESPIPE.into());
            }
            (_, SEEK_SET) => self.not_negative(offset)?,
            (_, SEEK_CUR) => self.not_negative(&sum(offset, &open.position))?,
            (Kind::File(contents), SEEK_END) => self.not_negative(&sum(offset, &contents.size))?,
            (Kind::File(contents), _) => {
                require(self.decide(&wide(offset).ult(&wide(&contents.size)))?, Errno::ENXIO)?;
                let at = self.below(offset, contents.extent().next_multiple_of(PAGE))?;
                match whence {
                    SEEK_HOLE => at.map_or(offset.clone(), |at| least(&contents.next_hole(at).into(), &contents.size)),
                    _ => at.and_then(|at| contents.next_data(at)).ok_or(Errno::ENXIO)?.into(),
                }
            }
            _ => return Err(Errno::EINVAL.into()),
        };
        self.move_to(open, position.clone());
        Ok(position)
    }

    /// Changes a regular file, and keeps the count of pages.
    pub(super) fn change_contents(&mut self, id: InodeId, change: impl FnOnce(&mut Contents)) {
        let size = |it: &Self| {
            if let Kind::File(contents) = &it.system.files.get(id).kind {
                contents.size.as_concrete().map(|size| size.div_ceil(PAGE))
            } else {
                None
            }
        };
        let pages_before = size(self);
        let files = self.files_mut();
        let inode = files.modify(id);
        if let Kind::File(contents) = &mut inode.kind {
            let before = contents.pages();
            change(contents);
            let after = contents.pages();
            inode.mode = without_privileges(&inode.mode);
            files.written_pages = (files.written_pages + after).saturating_sub(before);
        }
        let is_resized = pages_before.is_none() || size(self) != pages_before;
        if self.system.mappings_of(id).any(|mapping| !mapping.is_shared || is_resized) {
            self.leave_model("a change to a file that has a private mapping, or to the size of one that is mapped");
        }
    }

    fn has_room(&self, length: u64) -> Result<()> {
        if length > MAX_WRITTEN.saturating_sub(self.system.files.written_pages * PAGE) {
            return Err(too_large("new data in files", MAX_WRITTEN).into());
        }
        Ok(())
    }

    /// Fails unless a file may grow to a size.
    fn within_limit(&mut self, size: &Value) -> Result<()> {
        if !self.is_below(size, self.system.attributes.limit(RLIMIT_FSIZE).saturating_add(1))? {
            self.raise(SIGXFSZ)?;
            return Err(Errno::EFBIG.into());
        }
        Ok(())
    }

    /// Writes at least one byte, and tells how many.
    pub(super) fn write_file(&mut self, inode: InodeId, start: u64, mut bytes: Bytes) -> Result<u64> {
        self.within_limit(&(start + 1).into())?;
        let length = (bytes.len() as u64).min(self.system.attributes.limit(RLIMIT_FSIZE) - start);
        self.has_room(length)?;
        bytes.resize(length as usize);
        self.change_contents(inode, |contents| {
            contents.write(start, &bytes);
            contents.size = greatest(&contents.size, &(start + length).into());
        });
        Ok(length)
    }

    pub(super) fn truncate(&mut self, path: &Value, size: &Value) -> Result<u64> {
        self.not_negative(size)?;
        let inode = self.existing(&AT_FDCWD, path, 0)?;
        require(!self.is_folder(inode), Errno::EISDIR)?;
        require(matches!(self.system.files.get(inode).kind, Kind::File(_)), Errno::EINVAL)?;
        self.permit(inode, WRITE)?;
        self.resize(inode, size)
    }

    pub(super) fn ftruncate(&mut self, fd: &Value, size: &Value) -> Result<u64> {
        self.not_negative(size)?;
        let open = self.opened(fd)?;
        require(open.writes(), Errno::EINVAL)?;
        self.resize(open.inode, size)
    }

    /// Only a size that cuts data off makes a path of its own.
    pub(super) fn resize(&mut self, inode: InodeId, size: &Value) -> Result<u64> {
        let Kind::File(contents) = &self.system.files.get(inode).kind else { return Err(Errno::EINVAL.into()) };
        let (extent, old_size) = (contents.extent(), contents.size.clone());
        let cut = self.below(size, extent)?;
        let is_limited = self.system.attributes.limit(RLIMIT_FSIZE) < 1 << 63;
        if is_limited && self.decide(&wide(&old_size).ult(&wide(size)))? {
            self.within_limit(size)?;
        }
        self.change_contents(inode, |contents| {
            cut.into_iter().for_each(|cut| contents.punch(cut..u64::MAX));
            contents.size = cut.map_or(size.clone(), Value::from);
        });
        Ok(0)
    }

    pub(super) fn fallocate(&mut self, fd: &Value, mode: &Value, offset: &Value, length: &Value) -> Result<u64> {
        const KEEP_SIZE: u32 = 1;
        const PUNCH_HOLE: u32 = 2 | KEEP_SIZE;
        let open = self.opened(fd)?;
        let end = sum(&self.not_negative(offset)?, &self.not_negative(length)?);
        require(!self.is_below(length, 1)?, Errno::EINVAL)?;
        let mode = self.among(mode, &[0, KEEP_SIZE, PUNCH_HOLE])?.ok_or(Errno::EOPNOTSUPP)?;
        require(open.writes(), Errno::EBADF)?;
        match self.system.files.get(open.inode).kind {
            Kind::File(_) => {}
            Kind::Pipe(_) | Kind::Output(_) => return Err(Errno::ESPIPE.into()),
            _ => return Err(Errno::ENODEV.into()),
        }
        require(self.is_below(&end, 1 << 63)?, Errno::EFBIG)?;
        let range = self.long(offset)?..self.long(&end)?;
        if mode == PUNCH_HOLE {
            self.change_contents(open.inode, |contents| contents.punch(range));
            return Ok(0);
        }
        self.within_limit(&end)?;
        self.has_room(range.end - range.start)?;
        self.change_contents(open.inode, |contents| {
            contents.size = greatest(&contents.size, &if mode == 0 { range.end } else { 0 }.into());
            contents.reserve(range);
        });
        Ok(0)
    }
}
