//! Calls that name files: opening, making, linking, renaming and removing them, and the working folder.

use super::lookup::{Found, Last, READ, SEARCH, WRITE};
use super::{AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, Kernel};
use crate::descriptors::*;
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{InodeId, Kind, Name, name};
use anabranch_machine::{Bytes, Value};

const RENAME_NOREPLACE: u32 = 1;

impl Kernel<'_, '_> {
    fn is_folder(&self, inode: InodeId) -> bool {
        self.system.files.directory(inode).is_some()
    }

    /// The name for a new entry, after the checks that it may be made.
    fn vacant(&self, found: Found, for_folder: bool) -> Result<(InodeId, Name)> {
        let Last::Name(name, None) = found.last else { return Err(Errno::EEXIST.into()) };
        // A folder that was removed has no link but its own `.`, and takes no entries.
        require((for_folder || !found.slash) && self.system.files.get(found.parent).links > 1, Errno::ENOENT)?;
        self.permit(found.parent, WRITE | SEARCH)?;
        Ok((found.parent, name))
    }

    pub(super) fn open_at(&mut self, folder: &Value, path: &Value, flags: &Value, mode: &Value) -> Result<u64> {
        let flags = self.int(flags)? | O_LARGEFILE;
        if flags & O_TMPFILE != 0 {
            return unsupported("open with O_TMPFILE");
        }
        let number = self.system.descriptors.lowest_free(0)?;
        let (creates, exclusive) = (flags & O_CREAT != 0, flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL);
        let found = self.find(folder, path, flags & O_NOFOLLOW == 0 && !exclusive)?;
        require(!(creates && found.slash && matches!(found.last, Last::Name(..))), Errno::EISDIR)?;
        let inode = if exclusive || creates && found.inode.is_none() {
            let mode = self.bits(mode, 0o7777 & !self.system.umask)?;
            let (parent, name) = self.vacant(found, false)?;
            self.system_mut().files.create(parent, name, Kind::File(Bytes::default()), mode)
        } else {
            let inode = self.inode_of(&found)?;
            require(flags & O_DIRECTORY == 0 || self.is_folder(inode), Errno::ENOTDIR)?;
            if flags & O_PATH == 0 {
                self.open_existing(inode, flags)?;
            }
            inode
        };
        self.system_mut().descriptors.open(number, inode, flags);
        Ok(number as u64)
    }

    fn open_existing(&mut self, inode: InodeId, flags: u32) -> Result<()> {
        let (reads, writes) = (flags & O_ACCMODE != O_WRONLY, flags & (O_ACCMODE | O_TRUNC) != 0);
        require(!matches!(self.system.files.get(inode).kind, Kind::Symlink(_)), Errno::ELOOP)?;
        require(!self.is_folder(inode) || !writes && flags & O_CREAT == 0, Errno::EISDIR)?;
        self.permit(inode, if reads { READ } else { 0 } | if writes { WRITE } else { 0 })?;
        if flags & O_TRUNC != 0 && matches!(self.system.files.get(inode).kind, Kind::File(_)) {
            self.resize(inode, &Value::ZERO)?;
        }
        Ok(())
    }

    pub(super) fn truncate(&mut self, path: &Value, size: &Value) -> Result<u64> {
        let inode = self.existing(&AT_FDCWD, path, 0)?;
        require(!self.is_folder(inode), Errno::EISDIR)?;
        self.permit(inode, WRITE)?;
        self.resize(inode, size)
    }

    pub(super) fn mkdir_at(&mut self, folder: &Value, path: &Value, mode: &Value) -> Result<u64> {
        let found = self.find(folder, path, false)?;
        let (parent, name) = self.vacant(found, true)?;
        let mode = self.bits(mode, 0o1777 & !self.system.umask)?;
        self.system_mut().files.create(parent, name, Kind::directory(parent), mode);
        Ok(0)
    }

    pub(super) fn symlink_at(&mut self, target: &Value, folder: &Value, path: &Value) -> Result<u64> {
        let target = self.path(target)?;
        require(!target.is_empty(), Errno::ENOENT)?;
        let found = self.find(folder, path, false)?;
        let (parent, name) = self.vacant(found, false)?;
        self.system_mut().files.create(parent, name, Kind::Symlink(target), 0o777);
        Ok(0)
    }

    pub(super) fn readlink_at(&mut self, folder: &Value, path: &Value, buffer: &Value, size: &Value) -> Result<u64> {
        let size = self.int(size)?;
        require(size as i32 > 0, Errno::EINVAL)?;
        let inode = self.existing(folder, path, AT_SYMLINK_NOFOLLOW)?;
        let Kind::Symlink(target) = &self.system.files.get(inode).kind else { return Err(Errno::EINVAL.into()) };
        let bytes: Bytes = target.iter().take(size as usize).cloned().collect();
        self.put(buffer, &bytes).map(|_| bytes.len() as u64)
    }

    pub(super) fn link_at(&mut self, old: (&Value, &Value), new: (&Value, &Value), flags: &Value) -> Result<u64> {
        let follow = self.bits(flags, AT_SYMLINK_FOLLOW)? != 0;
        let inode = self.existing(old.0, old.1, if follow { 0 } else { AT_SYMLINK_NOFOLLOW })?;
        let found = self.find(new.0, new.1, false)?;
        let (parent, name) = self.vacant(found, false)?;
        require(!matches!(self.system.files.get(inode).kind, Kind::Device(_)), Errno::EXDEV)?;
        require(!self.is_folder(inode), Errno::EPERM)?;
        self.system_mut().files.link(parent, name, inode);
        Ok(0)
    }

    /// Checks that an entry may go, where a folder is expected or where one is not.
    fn removable(&self, parent: InodeId, inode: InodeId, as_folder: bool) -> Result<()> {
        self.permit(parent, WRITE | SEARCH)?;
        match self.system.files.directory(inode) {
            Some(_) if !as_folder => Err(Errno::EISDIR.into()),
            Some(directory) => require(directory.entries.is_empty(), Errno::ENOTEMPTY),
            None if as_folder => Err(Errno::ENOTDIR.into()),
            None => require(!matches!(self.system.files.get(inode).kind, Kind::Device(_)), Errno::EBUSY),
        }
    }

    pub(super) fn unlink_at(&mut self, folder: &Value, path: &Value, flags: &Value) -> Result<u64> {
        let as_folder = self.bits(flags, AT_REMOVEDIR)? != 0;
        let found = self.find(folder, path, false)?;
        let serial = match found.last {
            Last::Name(_, serial) => serial,
            _ if !as_folder => return Err(Errno::EISDIR.into()),
            Last::Dot => return Err(Errno::EINVAL.into()),
            Last::DotDot => return Err(Errno::ENOTEMPTY.into()),
            Last::Root => return Err(Errno::EBUSY.into()),
        };
        require(!self.system.files.get(found.parent).frozen, Errno::EROFS)?;
        self.removable(found.parent, self.inode_of(&found)?, as_folder)?;
        self.system_mut().files.unlink(found.parent, serial.ok_or(Errno::ENOENT)?);
        Ok(0)
    }

    /// A folder and those above it, up to the root.
    fn ancestry(&self, folder: InodeId) -> impl Iterator<Item = InodeId> {
        let up = |&folder: &InodeId| {
            self.system.files.directory(folder).map(|it| it.parent).filter(|_| folder != InodeId::ROOT)
        };
        std::iter::successors(Some(folder), up)
    }

    pub(super) fn rename_at(&mut self, old: (&Value, &Value), new: (&Value, &Value), flags: &Value) -> Result<u64> {
        let flags = self.int(flags)?;
        require(flags & !RENAME_NOREPLACE == 0, Errno::EINVAL)?;
        let (from, to) = (self.find(old.0, old.1, false)?, self.find(new.0, new.1, false)?);
        let is_frozen = |found: &Found| self.system.files.get(found.parent).frozen;
        require(is_frozen(&from) == is_frozen(&to), Errno::EXDEV)?;
        let Last::Name(_, serial) = from.last else { return Err(Errno::EBUSY.into()) };
        let Last::Name(name, replaced) = &to.last else {
            return Err(if flags == 0 { Errno::EBUSY } else { Errno::EEXIST }.into());
        };
        require(!is_frozen(&from), Errno::EROFS)?;
        let (serial, inode) = (serial.ok_or(Errno::ENOENT)?, self.inode_of(&from)?);
        require(flags == 0 || to.inode.is_none(), Errno::EEXIST)?;
        require(!to.slash || self.is_folder(inode), Errno::ENOTDIR)?;
        require(self.ancestry(to.parent).all(|above| above != inode), Errno::EINVAL)?;
        require(self.ancestry(from.parent).all(|above| Some(above) != to.inode), Errno::ENOTEMPTY)?;
        if to.inode == Some(inode) {
            return Ok(0);
        }
        self.permit(from.parent, WRITE | SEARCH)?;
        match to.inode {
            Some(other) => self.removable(to.parent, other, self.is_folder(inode))?,
            None => self.permit(to.parent, WRITE | SEARCH)?,
        }
        let files = &mut self.system_mut().files;
        replaced.iter().for_each(|&replaced| files.unlink(to.parent, replaced));
        files.unlink(from.parent, serial);
        files.link(to.parent, name.clone(), inode);
        Ok(0)
    }

    pub(super) fn chdir(&mut self, path: &Value) -> Result<u64> {
        let inode = self.existing(&AT_FDCWD, path, 0)?;
        self.work_in(inode)
    }

    pub(super) fn fchdir(&mut self, fd: &Value) -> Result<u64> {
        let inode = self.descriptor(fd)?.1.open.inode;
        self.work_in(inode)
    }

    fn work_in(&mut self, folder: InodeId) -> Result<u64> {
        require(self.is_folder(folder), Errno::ENOTDIR)?;
        self.permit(folder, SEARCH)?;
        self.system_mut().working_folder = folder;
        Ok(0)
    }

    pub(super) fn getcwd(&mut self, buffer: &Value, size: &Value) -> Result<u64> {
        let mut path = Name::new();
        let folders: Vec<InodeId> = self.ancestry(self.system.working_folder).collect();
        for pair in folders.windows(2).rev() {
            let entries = self.system.files.directory(pair[1]).map(|parent| parent.entries.iter());
            let entry = entries.into_iter().flatten().find(|entry| entry.inode == pair[0]).ok_or(Errno::ENOENT)?;
            path.extend(name(b"/").into_iter().chain(entry.name.iter().cloned()));
        }
        path.extend(name(if path.is_empty() { b"/\0" } else { b"\0" }));
        let length = path.len() as u64;
        require(self.below(size, length)?.is_none(), Errno::ERANGE)?;
        self.put(buffer, &path.into_iter().collect()).map(|_| length)
    }
}
