//! `inotify`. Its events are worked out after each call, from how the watched files have changed.

use super::events::would_block;
use super::{AT_FDCWD, AT_SYMLINK_NOFOLLOW, Kernel};
use crate::descriptors::{O_CLOEXEC, O_NONBLOCK, Open};
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Entry, InodeId, Kind, Name};
use crate::special::{Inotify, Notice, Special};
use crate::state::System;
use anabranch_machine::{Bytes, Value};
use linux_raw_sys::general::*;
use syscalls::x86_64::Sysno;

const HEADER: usize = 16;

impl Notice {
    /// A `struct inotify_event`.
    fn encoded(&self) -> Bytes {
        let room = if self.name.is_empty() { 0 } else { (self.name.len() + 1).next_multiple_of(HEADER) };
        let mut bytes: Bytes = [self.watch, self.mask, self.cookie, room as u32].map(u32::to_le_bytes).concat().into();
        bytes.append(&self.name.iter().cloned().collect());
        bytes.resize(HEADER + room);
        bytes
    }
}

/// What a call has done to a file's contents, its status and its open files.
fn events_of(inode: InodeId, (before, after): (&System, &System), call: Sysno, read: Option<InodeId>) -> Vec<u32> {
    let has = |system: &System, it: &Open| system.opens().any(|open| (open.id, open.inode) == (it.id, it.inode));
    let is_changed =
        before.files.iter().nth(inode.0 as usize).is_some_and(|(_, it)| !std::ptr::eq(it, after.files.get(inode)));
    let is_file = matches!(after.files.get(inode).kind, Kind::File(_));
    let change = {
        use Sysno::*;
        match call {
            chmod | fchmod | fchmodat | chown | fchown | lchown | fchownat | utimensat => Some(IN_ATTRIB),
            write | writev | pwrite64 | pwritev | truncate | ftruncate | fallocate => is_file.then_some(IN_MODIFY),
            open | openat | creat | sendfile | copy_file_range => is_file.then_some(IN_MODIFY),
            _ => None,
        }
    };
    let opened = after.opens().find(|it| it.inode == inode && !has(before, it)).map(|_| IN_OPEN);
    let closed = before.opens().find(|it| it.inode == inode && !has(after, it));
    let closed = closed.map(|it| if it.writes() { IN_CLOSE_WRITE } else { IN_CLOSE_NOWRITE });
    let kind = if after.files.directory(inode).is_some() { IN_ISDIR } else { 0 };
    [change.filter(|_| is_changed), opened, (read == Some(inode)).then_some(IN_ACCESS), closed]
        .into_iter()
        .flatten()
        .map(|it| it | kind)
        .collect()
}

impl Kernel<'_, '_> {
    pub(super) fn inotify_init(&mut self, flags: &Value) -> Result<u64> {
        let flags = self.flags(flags, O_CLOEXEC | O_NONBLOCK)?;
        self.open_special(Special::Inotify(Inotify::default()), flags)
    }

    fn inotify_of(&mut self, fd: &Value) -> Result<(InodeId, Inotify)> {
        let inode = self.opened(fd)?.inode;
        let Some(Special::Inotify(inotify)) = self.system.special(inode) else { return Err(Errno::EINVAL.into()) };
        Ok((inode, inotify.clone()))
    }

    pub(super) fn inotify_add_watch(&mut self, fd: &Value, path: &Value, mask: &Value) -> Result<u64> {
        let ((own, mut inotify), mask) = (self.inotify_of(fd)?, self.int(mask)?);
        if mask & (IN_ONESHOT | IN_MASK_CREATE) != 0 {
            return unsupported("inotify with IN_ONESHOT or IN_MASK_CREATE");
        }
        require(mask != 0, Errno::EINVAL)?;
        let inode = self.existing(&AT_FDCWD, path, if mask & IN_DONT_FOLLOW == 0 { 0 } else { AT_SYMLINK_NOFOLLOW })?;
        require(mask & IN_ONLYDIR == 0 || self.is_folder(inode), Errno::ENOTDIR)?;
        self.permit(inode, super::lookup::READ)?;
        let earlier = inotify.watches.extract_if(.., |it| it.1 == inode).next();
        inotify.made += u32::from(earlier.is_none());
        let (number, kept) =
            earlier.map_or((inotify.made, 0), |it| (it.0, if mask & IN_MASK_ADD == 0 { 0 } else { it.2 }));
        inotify.watches.push((number, inode, mask & IN_ALL_EVENTS | kept));
        self.set_special(own, Special::Inotify(inotify));
        Ok(number.into())
    }

    pub(super) fn inotify_rm_watch(&mut self, fd: &Value, watch: &Value) -> Result<u64> {
        let ((own, mut inotify), watch) = (self.inotify_of(fd)?, self.int(watch)?);
        inotify.watches.extract_if(.., |it| it.0 == watch).next().ok_or(Errno::EINVAL)?;
        inotify.queue.push_back(Notice { watch, mask: IN_IGNORED, cookie: 0, name: Name::new() });
        self.set_special(own, Special::Inotify(inotify));
        Ok(0)
    }

    pub(super) fn read_notices(
        &mut self,
        open: &Open,
        mut inotify: Inotify,
        buffers: &[(Value, Value)],
    ) -> Result<u64> {
        if inotify.queue.is_empty() {
            return would_block(open);
        }
        let all = inotify.queue.iter().map(|it| it.encoded().len() as u64).sum::<u64>();
        let (room, mut bytes) = (self.portions(buffers, &all.into())?.1 as usize, Bytes::default());
        while let Some(notice) = inotify.queue.pop_front_if(|it| bytes.len() + it.encoded().len() <= room) {
            bytes.append(&notice.encoded());
        }
        require(!bytes.is_empty(), Errno::EINVAL)?;
        let (lengths, total) = self.portions(buffers, &(bytes.len() as u64).into())?;
        self.scatter(buffers, lengths, &bytes)?;
        self.set_special(open.inode, Special::Inotify(inotify));
        Ok(total)
    }

    pub(super) fn has_inotify(&self) -> bool {
        self.system.watchers.iter().any(|&it| matches!(self.system.special(it), Some(Special::Inotify(_))))
    }

    /// Follows a call that has succeeded. `fd` is its first argument.
    pub(super) fn report_to_watchers(&mut self, before: &System, (call, result): (Sysno, &Value), fd: &Value) {
        let is_read = matches!(call, Sysno::read | Sysno::readv | Sysno::pread64 | Sysno::preadv | Sysno::getdents64)
            && *result != Value::ZERO;
        let descriptor = self.system.descriptors.get(self.machine.solver.example(fd) as usize).ok().filter(|_| is_read);
        let read = descriptor.map(|it| self.system.files.open(it.open).inode);
        for own in self.system.watchers.clone() {
            let Some(Special::Inotify(mut inotify)) = self.system.special(own).cloned() else { continue };
            let (mut notices, length) = (Vec::new(), inotify.queue.len());
            for &(watch, inode, wanted) in &inotify.watches {
                let events = self.events_at(inode, before, call, read).into_iter();
                notices.extend(events.filter(|it| it.0 & (wanted | IN_IGNORED) != 0).map(|(mask, name)| Notice {
                    watch,
                    mask,
                    cookie: 0,
                    name,
                }));
            }
            // A file leaves one folder before it arrives in another.
            notices.sort_by_key(|it| (it.mask & IN_MOVED_FROM == 0, it.mask & IN_MOVED_TO == 0));
            inotify.renames += u32::from(notices.iter().any(|it| it.mask & IN_MOVE != 0));
            for mut notice in notices {
                notice.cookie = if notice.mask & IN_MOVE == 0 { 0 } else { inotify.renames };
                inotify.watches.retain(|it| notice.mask != IN_IGNORED || it.0 != notice.watch);
                inotify.queue.extend(Some(notice).filter(|it| inotify.queue.back() != Some(it)));
            }
            if inotify.queue.len() > length {
                self.set_special(own, Special::Inotify(inotify));
                self.system_mut().announce(own);
            }
        }
    }

    /// The events for a watch on one inode, each with the name of the entry that it is about.
    fn events_at(&self, inode: InodeId, before: &System, call: Sysno, read: Option<InodeId>) -> Vec<(u32, Name)> {
        let (after, is_rename) = (&**self.system, matches!(call, Sysno::rename | Sysno::renameat | Sysno::renameat2));
        let entries = |system: &System| system.files.directory(inode).map_or(Vec::new(), |it| it.entries.clone());
        let (old, new) = (entries(before), entries(after));
        let about =
            |entry: &Entry, mask| (mask | if self.is_folder(entry.inode) { IN_ISDIR } else { 0 }, entry.name.clone());
        // An entry that a rename replaces has no event of its own.
        let gone =
            old.iter().filter(|it| !(new.contains(it) || is_rename && new.iter().any(|now| now.name == it.name)));
        let mut events: Vec<_> = gone.map(|it| about(it, if is_rename { IN_MOVED_FROM } else { IN_DELETE })).collect();
        events.extend(
            new.iter()
                .filter(|it| !old.contains(it))
                .map(|it| about(it, if is_rename { IN_MOVED_TO } else { IN_CREATE })),
        );
        for (inode, name) in new.iter().map(|it| (it.inode, it.name.clone())).chain([(inode, Name::new())]) {
            events.extend(events_of(inode, (before, after), call, read).into_iter().map(|mask| (mask, name.clone())));
        }
        let (was, is) = (before.files.get(inode), after.files.get(inode));
        let has_moved = is_rename && !is.is_removed() && before.files.path_of(inode) != after.files.path_of(inode);
        let has_ended = is.is_removed() && !after.is_open(inode);
        let own = [
            (was.links != is.links && !self.is_folder(inode), IN_ATTRIB),
            (has_moved, IN_MOVE_SELF),
            (has_ended, IN_DELETE_SELF),
            (has_ended, IN_IGNORED),
        ];
        events.extend(own.into_iter().filter(|it| it.0).map(|it| (it.1, Name::new())));
        events
    }
}
