//! Calls on names: linking, renaming and removing them, and the working folder.

use super::arguments::low;
use super::lookup::{Last, SEARCH, Search, WRITE};
use super::{AT_EMPTY_PATH, AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, Kernel};
use crate::errno::{Errno, Result, require};
use crate::files::{InodeId, Kind, Volume};
use anabranch_machine::{Bytes, Value};
use linux_raw_sys::general::{RENAME_EXCHANGE, RENAME_NOREPLACE};

impl Kernel<'_, '_> {
    pub(super) fn readlink_at(&mut self, folder: &Value, path: &Value, buffer: &Value, size: &Value) -> Result<u64> {
        let size = low(size);
        require(!self.is_below(&size, 1)? && self.is_below(&size, 1 << 31)?, Errno::EINVAL)?;
        let inode = self.existing(folder, path, AT_SYMLINK_NOFOLLOW)?;
        let Kind::Symlink(target) = self.system.files.get(inode).kind.clone() else { return Err(Errno::EINVAL.into()) };
        let length = self.below(&size, target.len() as u64)?.unwrap_or(target.len() as u64);
        self.put(buffer, &target.into_iter().take(length as usize).collect::<Bytes>()).map(|_| length)
    }

    pub(super) fn link_at(&mut self, old: (&Value, &Value), new: (&Value, &Value), flags: &Value) -> Result<u64> {
        let flags = self.flags(flags, AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)?;
        let follow = if flags & AT_SYMLINK_FOLLOW == 0 { AT_SYMLINK_NOFOLLOW } else { 0 };
        let id = self.existing(old.0, old.1, follow | flags & AT_EMPTY_PATH)?;
        let found = self.find(new.0, new.1, Search::NEW_ENTRY)?;
        let (parent, name) = self.vacant(found, false)?;
        let inode = self.system.files.get(id);
        require(inode.volume == Volume::Root, Errno::EXDEV)?;
        require(!self.is_folder(id), Errno::EPERM)?;
        require(inode.links > 0 || inode.awaits_name, Errno::ENOENT)?;
        self.files_mut().link(parent, name, id);
        Ok(0)
    }

    fn is_mount_point(&self, inode: InodeId) -> bool {
        self.system.files.get(inode).volume != Volume::Root
    }

    /// Checks that an entry may go, where a folder is expected or where one is not.
    fn removable(&mut self, parent: InodeId, inode: InodeId, as_folder: bool) -> Result<()> {
        self.permit(parent, WRITE | SEARCH)?;
        require(self.is_folder(inode) == as_folder, if as_folder { Errno::ENOTDIR } else { Errno::EISDIR })?;
        require(!self.is_mount_point(inode), Errno::EBUSY)?;
        require(self.system.files.directory(inode).is_none_or(|it| it.entries.is_empty()), Errno::ENOTEMPTY)
    }

    /// Takes an entry away, and frees the pages of a file that nothing leads to any more.
    fn remove(&mut self, parent: InodeId, serial: u64, inode: InodeId) {
        self.files_mut().unlink(parent, serial);
        if self.system.files.get(inode).links == 0
            && self.system.opens().all(|open| open.inode != inode)
            && self.system.mappings_of(inode).next().is_none()
        {
            self.change_contents(inode, |contents| *contents = Default::default());
        }
    }

    pub(super) fn unlink_at(&mut self, folder: &Value, path: &Value, flags: &Value) -> Result<u64> {
        let as_folder = self.flags(flags, AT_REMOVEDIR)? != 0;
        let found = self.find(folder, path, Search::OLD_ENTRY)?;
        let serial = match found.last {
            Last::Name(_, serial) => serial,
            _ if !as_folder => return Err(Errno::EISDIR.into()),
            Last::Dot => return Err(Errno::EINVAL.into()),
            Last::DotDot => return Err(Errno::ENOTEMPTY.into()),
            Last::Root => return Err(Errno::EBUSY.into()),
        };
        require(!self.system.files.get(found.parent).is_read_only(), Errno::EROFS)?;
        let inode = self.inode_of(&found)?;
        self.removable(found.parent, inode, as_folder)?;
        self.remove(found.parent, serial.ok_or(Errno::ENOENT)?, inode);
        Ok(0)
    }

    /// Whether `inode` is a folder or one of those above it.
    fn encloses(&self, inode: InodeId, folder: InodeId) -> bool {
        let up = |&folder: &InodeId| {
            self.system.files.directory(folder).map(|it| it.parent).filter(|_| folder != InodeId::ROOT)
        };
        std::iter::successors(Some(folder), up).any(|above| above == inode)
    }

    pub(super) fn rename_at(&mut self, old: (&Value, &Value), new: (&Value, &Value), flags: &Value) -> Result<u64> {
        let flags = self.among(flags, &[0, RENAME_NOREPLACE, RENAME_EXCHANGE])?.ok_or(Errno::EINVAL)?;
        // Both folders are looked up before either entry is.
        let (from, to) = (self.find(old.0, old.1, Search::NEW_ENTRY)?, self.find(new.0, new.1, Search::NEW_ENTRY)?);
        require(self.is_mount_point(from.parent) == self.is_mount_point(to.parent), Errno::EXDEV)?;
        let Last::Name(old_name, serial) = &from.last else { return Err(Errno::EBUSY.into()) };
        let Last::Name(name, replaced) = &to.last else {
            return Err(if flags == RENAME_NOREPLACE { Errno::EEXIST } else { Errno::EBUSY }.into());
        };
        require(!self.is_mount_point(from.parent), Errno::EROFS)?;
        let (serial, inode) = serial.zip(from.inode).ok_or(Errno::ENOENT)?;
        require(flags != RENAME_NOREPLACE || to.inode.is_none(), Errno::EEXIST)?;
        let exchanged = if flags == RENAME_EXCHANGE { Some(self.inode_of(&to)?) } else { None };
        require(!self.encloses(inode, to.parent), Errno::EINVAL)?;
        let is_above = to.inode.is_some_and(|other| self.encloses(other, from.parent));
        require(!is_above, if exchanged.is_some() { Errno::EINVAL } else { Errno::ENOTEMPTY })?;
        require(self.is_folder(inode) || !from.slash && (!to.slash || exchanged.is_some()), Errno::ENOTDIR)?;
        if to.inode == Some(inode) {
            return Ok(0);
        }
        self.permit(from.parent, WRITE | SEARCH)?;
        require(!self.system.files.get(to.parent).is_removed(), Errno::ENOENT)?;
        self.permit(to.parent, WRITE | SEARCH)?;
        let overwritten = to.inode.filter(|_| exchanged.is_none());
        if let Some(other) = overwritten {
            let errno = if self.is_folder(inode) { Errno::ENOTDIR } else { Errno::EISDIR };
            require(self.is_folder(other) == self.is_folder(inode), errno)?;
        }
        for moved in [Some(inode), exchanged].into_iter().flatten() {
            // A folder's `..` changes.
            if self.is_folder(moved) && from.parent != to.parent {
                require(!self.is_mount_point(moved), Errno::EBUSY)?;
                self.permit(moved, WRITE)?;
            }
            require(!self.is_mount_point(moved), Errno::EBUSY)?;
        }
        if let Some((other, replaced)) = overwritten.zip(*replaced) {
            self.removable(to.parent, other, self.is_folder(other))?;
            self.remove(to.parent, replaced, other);
        }
        let files = self.files_mut();
        files.unlink(from.parent, serial);
        if let Some((other, replaced)) = exchanged.zip(*replaced) {
            files.unlink(to.parent, replaced);
            files.link(from.parent, old_name.clone(), other);
        }
        files.link(to.parent, name.clone(), inode);
        Ok(0)
    }

    pub(super) fn chdir(&mut self, path: &Value) -> Result<u64> {
        let inode = self.existing(&AT_FDCWD, path, 0)?;
        self.work_in(inode)
    }

    pub(super) fn fchdir(&mut self, fd: &Value) -> Result<u64> {
        let inode = self.handle(fd)?.inode;
        self.work_in(inode)
    }

    fn enterable(&mut self, folder: InodeId) -> Result<()> {
        require(self.is_folder(folder), Errno::ENOTDIR)?;
        self.permit(folder, SEARCH)
    }

    fn work_in(&mut self, folder: InodeId) -> Result<u64> {
        self.enterable(folder)?;
        self.system_mut().attributes.working_folder = folder;
        Ok(0)
    }

    pub(super) fn chroot(&mut self, path: &Value) -> Result<u64> {
        let inode = self.existing(&AT_FDCWD, path, 0)?;
        self.enterable(inode).and(Err(Errno::EPERM.into()))
    }

    pub(super) fn getcwd(&mut self, buffer: &Value, size: &Value) -> Result<u64> {
        let mut path = self.system.files.path_of(self.system.attributes.working_folder).ok_or(Errno::ENOENT)?;
        path.push(Value::ZERO);
        let length = path.len() as u64;
        require(!self.is_below(size, length)?, Errno::ERANGE)?;
        self.put(buffer, &path.into_iter().collect()).map(|_| length)
    }
}
