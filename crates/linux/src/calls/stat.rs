//! What is known about files and file systems, and the listing of folders.

use super::arguments::{low, pack, pack_values, wide};
use super::identity::USER;
use super::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, Kernel};
use crate::contents::PAGE;
use crate::descriptors::Open;
use crate::errno::{Errno, Result, require};
use crate::files::{Entry, Inode, InodeId, Kind, Volume, name};
use anabranch_machine::{Bytes, Fixed, Value, word};

/// What tmpfs counts for each entry in the size of a folder.
const ENTRY_SIZE: u64 = 20;
/// The pages and the inodes that a file system is said to have.
const CAPACITY: u64 = 1 << 16;

/// The pages that tmpfs would use.
fn pages(inode: &Inode) -> u64 {
    match &inode.kind {
        Kind::File(contents) => contents.pages(),
        Kind::Symlink(target) => u64::from(target.len() >= 128),
        _ => 0,
    }
}

impl Kernel<'_, '_> {
    fn inode_to_describe(&mut self, folder: &Value, path: &Value, flags: &Value) -> Result<InodeId> {
        const AT_NO_AUTOMOUNT_AND_SYNC: u32 = 0x6800;
        let flags = self.flags(flags, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT_AND_SYNC)?;
        self.existing(folder, path, flags).inspect(|&inode| self.note_kind_asked(inode))
    }

    /// For a call whose answer depends on what kind of file an inode is.
    pub(super) fn note_kind_asked(&mut self, inode: InodeId) {
        if inode == self.system.stdin || matches!(self.system.files.get(inode).kind, Kind::Output(_)) {
            self.machine.rely_on(Fixed::Streams);
        }
    }

    pub(super) fn stat_at(&mut self, folder: &Value, path: &Value, status: &Value, flags: &Value) -> Result<u64> {
        let inode = self.inode_to_describe(folder, path, flags)?;
        self.put(status, &self.status(inode))
    }

    pub(super) fn fstat(&mut self, fd: &Value, status: &Value) -> Result<u64> {
        let inode = self.handle(fd)?.inode;
        self.note_kind_asked(inode);
        self.put(status, &self.status(inode))
    }

    pub(super) fn statx(
        &mut self,
        folder: &Value,
        path: &Value,
        flags: &Value,
        mask: &Value,
        out: &Value,
    ) -> Result<u64> {
        const STATX_BASIC_STATS: u64 = 0x7ff;
        /// Where each field is in a `struct stat` and in a `struct statx`, and its size there.
        const FIELDS: [(usize, usize, usize); 15] = [
            (56, 4, 4),
            (16, 16, 4),
            (28, 20, 4),
            (32, 24, 4),
            (24, 28, 2),
            (8, 32, 8),
            (48, 40, 8),
            (64, 48, 8),
            (72, 64, 12),
            (104, 96, 12),
            (88, 112, 12),
            (41, 128, 1),
            (40, 132, 1),
            (1, 136, 1),
            (0, 140, 1),
        ];
        require(self.is_below(&low(mask), 1 << 31)?, Errno::EINVAL)?;
        let inode = self.inode_to_describe(folder, path, flags)?;
        let (status, mut extended) = (self.status(inode), pack(&[STATX_BASIC_STATS]));
        extended.resize(256);
        FIELDS.iter().for_each(|&(from, to, size)| extended.splice(to, &status.slice(from..from + size)));
        self.put(out, &extended)
    }

    /// A `struct stat`.
    fn status(&self, id: InodeId) -> Bytes {
        let inode = self.system.files.get(id);
        let (special, size) = match &inode.kind {
            Kind::File(contents) => (0, contents.size.clone()),
            Kind::Directory(directory) => (0, (ENTRY_SIZE * (2 + directory.entries.len() as u64)).into()),
            Kind::Symlink(target) => (0, (target.len() as u64).into()),
            Kind::Device(device) => (*device as u64, Value::ZERO),
            _ => (0, Value::ZERO),
        };
        let links = match inode.volume {
            Volume::Nameless if inode.kind.is_stream() => 1,
            _ if inode.is_removed() => 0,
            _ => inode.links.into(),
        };
        let mut status = pack(&[inode.volume as u64, inode.number, links, USER << 32, USER, special, 0, PAGE]);
        let mode: Value = wide(&inode.mode).or(&word(inode.kind.format().into())).into();
        status.write(24, 4, mode.resize(anabranch_expr::Width::W64, anabranch_expr::Width::W32));
        status.write(48, 8, size);
        status.append(&pack(&[pages(inode) * (PAGE / 512)]));
        for time in [&inode.accessed, &inode.modified, &inode.changed] {
            status.append(&pack_values(&[time.seconds.clone(), time.nanoseconds.clone()]));
        }
        status.resize(144);
        status
    }

    pub(super) fn statfs(&mut self, path: &Value, status: &Value) -> Result<u64> {
        let inode = self.existing(&AT_FDCWD, path, 0)?;
        self.put(status, &self.volume_status(inode))
    }

    pub(super) fn fstatfs(&mut self, fd: &Value, status: &Value) -> Result<u64> {
        let inode = self.handle(fd)?.inode;
        self.put(status, &self.volume_status(inode))
    }

    /// A `struct statfs`. Only the root's volume has any room.
    fn volume_status(&self, id: InodeId) -> Bytes {
        const TMPFS: u64 = 0x0102_1994;
        const PIPEFS: u64 = 0x5049_5045;
        const ST_VALID: u64 = 0x20;
        const ST_RDONLY: u64 = 1;
        const ST_NOSUID_NODEV_NOATIME: u64 = 0x406;
        let (files, volume) = (&self.system.files, self.system.files.get(id).volume);
        let (kind, total, flags) = match volume {
            Volume::Root => (TMPFS, CAPACITY, ST_NOSUID_NODEV_NOATIME),
            Volume::Nameless => (PIPEFS, 0, 0),
            Volume::Devices | Volume::Run => (TMPFS, 0, ST_RDONLY),
        };
        let is_live = |id, inode: &Inode| !inode.is_removed() || self.system.opens().any(|open| open.inode == id);
        let live = files.iter().filter(|&(id, inode)| inode.volume == volume && is_live(id, inode));
        let free = total.saturating_sub(live.map(|(_, inode)| pages(inode)).sum());
        pack(&[kind, PAGE, total, free, free, total, total, volume as u64, 255, PAGE, ST_VALID | flags, 0, 0, 0, 0])
    }

    pub(super) fn access_at(&mut self, folder: &Value, path: &Value, mode: &Value, flags: &Value) -> Result<u64> {
        const AT_EACCESS: u32 = 0x200;
        let wanted = self.below(&low(mode), 8)?.ok_or(Errno::EINVAL)?;
        let flags = self.flags(flags, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_EACCESS)?;
        let inode = self.existing(folder, path, flags)?;
        self.permit(inode, wanted as u32).map(|()| 0)
    }

    /// Lists `.`, `..`, and then the newest entry first, as tmpfs does. A position counts down from the top.
    pub(super) fn getdents(&mut self, fd: &Value, buffer: &Value, size: &Value) -> Result<u64> {
        const HEADER: usize = 19;
        let open = self.opened(fd)?;
        let (room, start, folder) = (self.int(size)? as usize, self.long(&open.position)?, open.inode);
        let (files, descriptors) = (&self.system.files, self.descriptor_entries(folder));
        let directory = files.directory(folder).ok_or(Errno::ENOTDIR)?;
        require(!files.get(folder).is_removed(), Errno::ENOENT)?;
        let dots = [(1, name(b"."), folder), (2, name(b".."), directory.parent)];
        let place = |entry: &Entry| (i32::MAX as u64 - entry.serial, entry.name.clone(), entry.inode);
        let named = directory.entries.iter().rev().chain(&descriptors).map(place);
        let (mut listing, mut position) = (Bytes::default(), start);
        for (after, name, id) in dots.into_iter().chain(named).filter(|&(after, ..)| after > start) {
            let (start, length) = (listing.len(), (HEADER + name.len() + 1).next_multiple_of(8));
            if start + length > room {
                require(start > 0, Errno::EINVAL)?;
                break;
            }
            let inode = files.get(id);
            let format = match inode.volume {
                _ if after > 2 && !descriptors.is_empty() => 0o120000,
                // A listing shows the file that a device is mounted on.
                Volume::Devices => 0o100000,
                _ => u64::from(inode.kind.format()),
            };
            listing.append(&pack(&[inode.number, after, length as u64 | format >> 12 << 16]).slice(0..HEADER));
            listing.append(&name.into_iter().collect());
            listing.resize(start + length);
            position = after;
        }
        self.put(buffer, &listing)?;
        self.system_mut().files.set_open(Open { position: position.into(), ..open });
        Ok(listing.len() as u64)
    }

    /// The calls on extended attributes, which come in threes: on a path, on a link itself, and on a descriptor. No
    /// file system has any.
    pub(super) fn extended_attributes(&mut self, index: u64, file: &Value) -> Result<u64> {
        const LIST: u64 = 2;
        match index % 3 {
            0 => self.existing(&AT_FDCWD, file, 0)?,
            1 => self.existing(&AT_FDCWD, file, AT_SYMLINK_NOFOLLOW)?,
            _ => self.opened(file)?.inode,
        };
        require(index / 3 == LIST, Errno::EOPNOTSUPP).map(|()| 0)
    }
}
