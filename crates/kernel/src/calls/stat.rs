//! What is known about files: their status, their permissions, and the listing of folders.

use super::arguments::{low, pack};
use super::time::EPOCH;
use super::{AT_EMPTY_PATH, AT_SYMLINK_NOFOLLOW, Kernel, process};
use crate::errno::{Errno, Result, require};
use crate::files::{InodeId, Kind, name};
use anabranch_machine::{Bytes, Value};

const BLOCK: u64 = 4096;
/// What tmpfs counts for each entry in the size of a folder.
const ENTRY_SIZE: u64 = 20;

fn inode_number(inode: InodeId) -> u64 {
    u64::from(inode.0) + 1
}

impl Kernel<'_, '_> {
    pub(super) fn stat_at(&mut self, folder: &Value, path: &Value, status: &Value, flags: &Value) -> Result<u64> {
        let flags = self.bits(flags, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)?;
        let inode = self.existing(folder, path, flags)?;
        self.put(status, &self.status(inode))
    }

    pub(super) fn fstat(&mut self, fd: &Value, status: &Value) -> Result<u64> {
        let inode = self.descriptor(fd)?.1.open.inode;
        self.put(status, &self.status(inode))
    }

    /// A `struct stat`.
    fn status(&self, id: InodeId) -> Bytes {
        let inode = self.system.files.get(id);
        let (device, special, size, blocks) = match &inode.kind {
            Kind::File(data) => (1, 0, data.len() as u64, (data.len() as u64).div_ceil(BLOCK) * (BLOCK / 512)),
            Kind::Directory(directory) => (1, 0, ENTRY_SIZE * (2 + directory.entries.len() as u64), 0),
            Kind::Symlink(target) => (1, 0, target.len() as u64, 0),
            Kind::Device(device) => (2, 1 << 8 | *device as u64, 0, 0),
            Kind::Pipe(_) | Kind::Output(_) => (3, 0, 0, 0),
        };
        let links = if device == 3 { 1 } else { inode.links.into() };
        let (mode, user) = (u64::from(inode.kind.format() | inode.mode), process::USER);
        let fields = [device, inode_number(id), links, mode | user << 32, user, special, size, BLOCK, blocks];
        pack(&[fields, [EPOCH, 0, EPOCH, 0, EPOCH, 0, 0, 0, 0]].concat())
    }

    pub(super) fn access_at(&mut self, folder: &Value, path: &Value, mode: &Value, flags: &Value) -> Result<u64> {
        let wanted = self.below(&low(mode), 8)?.ok_or(Errno::EINVAL)?;
        let flags = self.bits(flags, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)?;
        let inode = self.existing(folder, path, flags)?;
        self.permit(inode, wanted as u32).map(|()| 0)
    }

    pub(super) fn chmod_at(&mut self, folder: &Value, path: &Value, mode: &Value) -> Result<u64> {
        let inode = self.existing(folder, path, 0)?;
        self.set_mode(inode, mode)
    }

    pub(super) fn fchmod(&mut self, fd: &Value, mode: &Value) -> Result<u64> {
        let inode = self.descriptor(fd)?.1.open.inode;
        self.set_mode(inode, mode)
    }

    fn set_mode(&mut self, inode: InodeId, mode: &Value) -> Result<u64> {
        require(!self.system.files.get(inode).frozen, Errno::EROFS)?;
        self.system_mut().files.get_mut(inode).mode = self.bits(mode, 0o7777)?;
        Ok(0)
    }

    pub(super) fn umask(&mut self, mask: &Value) -> Result<u64> {
        let mask = self.bits(mask, 0o777)?;
        Ok(std::mem::replace(&mut self.system_mut().umask, mask).into())
    }

    /// Lists `.`, `..`, and then the newest entry first, as tmpfs does. A position counts down from the top.
    pub(super) fn getdents(&mut self, fd: &Value, buffer: &Value, size: &Value) -> Result<u64> {
        const HEADER: usize = 19;
        let (_, descriptor) = self.descriptor(fd)?;
        let (room, folder) = (self.int(size)? as usize, descriptor.open.inode);
        require(descriptor.open.reads(), Errno::EBADF)?;
        let files = &self.system.files;
        let directory = files.directory(folder).ok_or(Errno::ENOTDIR)?;
        let dots = [(1, name(b"."), folder), (2, name(b".."), directory.parent)];
        let named = directory
            .entries
            .iter()
            .rev()
            .map(|entry| (u64::from(u32::MAX) - entry.serial, entry.name.clone(), entry.inode));
        let (mut listing, mut position) = (Bytes::default(), descriptor.open.position);
        for (after, name, inode) in
            dots.into_iter().chain(named).filter(|&(after, ..)| after > descriptor.open.position)
        {
            let (start, length) = (listing.len(), (HEADER + name.len() + 1).next_multiple_of(8));
            if start + length > room {
                require(start > 0, Errno::EINVAL)?;
                break;
            }
            let kind = u64::from(files.get(inode).kind.format() >> 12);
            listing.append(&pack(&[inode_number(inode), after, length as u64 | kind << 16]).slice(0..HEADER));
            listing.append(&name.into_iter().collect());
            listing.resize(start + length);
            position = after;
        }
        self.put(buffer, &listing)?;
        self.move_to(descriptor, position);
        Ok(listing.len() as u64)
    }
}
