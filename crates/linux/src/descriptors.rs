//! A process's file descriptors, and the open files that they share with those of other processes.

use crate::errno::{Errno, Result};
use crate::files::InodeId;
use crate::state::System;
use anabranch_machine::Value;
use anabranch_pack::Pack;
pub use linux_raw_sys::general::{
    O_ACCMODE, O_APPEND, O_CLOEXEC, O_CREAT, O_DIRECT, O_DIRECTORY, O_EXCL, O_LARGEFILE, O_NOATIME, O_NOCTTY,
    O_NOFOLLOW, O_NONBLOCK, O_PATH, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY,
};
use triomphe::Arc;

pub const O_ASYNC: u32 = 0o20000;
pub const O_TMPFILE: u32 = 0o20000000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub struct OpenId(pub u32);

/// An open file description.
#[derive(Clone, Pack)]
pub struct Open {
    pub id: OpenId,
    pub inode: InodeId,
    pub flags: u32,
    pub position: Value,
    pub lock: Option<Lock>,
}

/// A lock taken with `flock`.
#[derive(Clone, Copy, PartialEq, Eq, Pack)]
pub enum Lock {
    Shared,
    Exclusive,
}

impl Open {
    pub fn reads(&self) -> bool {
        self.flags & (O_WRONLY | O_PATH) == 0
    }

    pub fn writes(&self) -> bool {
        matches!(self.flags & (O_ACCMODE | O_PATH), O_WRONLY | O_RDWR)
    }
}

#[derive(Clone, Copy, PartialEq, Pack)]
pub struct Descriptor {
    pub open: OpenId,
    pub close_on_exec: bool,
}

#[derive(Clone, Default, PartialEq, Pack)]
pub struct Descriptors {
    table: Arc<Vec<Option<Descriptor>>>,
}

impl Descriptors {
    /// One past the highest descriptor that may be open.
    pub fn end(&self) -> usize {
        self.table.len()
    }

    pub fn get(&self, number: usize) -> Result<Descriptor> {
        self.table.get(number).copied().flatten().ok_or(Errno::EBADF.into())
    }

    /// Each with its number.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Descriptor)> {
        self.table.iter().enumerate().filter_map(|(number, descriptor)| Some((number, (*descriptor)?)))
    }

    pub fn set(&mut self, number: usize, descriptor: Option<Descriptor>) {
        let table = Arc::make_mut(&mut self.table);
        table.resize(table.len().max(number + 1), None);
        table[number] = descriptor;
    }

    pub fn close_on_exec(&mut self) {
        for slot in Arc::make_mut(&mut self.table) {
            slot.take_if(|descriptor| descriptor.close_on_exec);
        }
    }
}

impl System {
    /// The descriptors of every process.
    pub fn descriptor_tables(&self) -> impl Iterator<Item = &Descriptors> {
        std::iter::once(&self.descriptors).chain(self.tasks.descriptor_tables())
    }

    /// The open file of every descriptor. One that no descriptor leads to is closed.
    pub fn opens(&self) -> impl Iterator<Item = &Open> {
        self.descriptor_tables().flat_map(Descriptors::iter).map(|(_, descriptor)| self.files.open(descriptor.open))
    }

    pub fn lowest_free(&self, from: usize) -> Result<usize> {
        let end = self.attributes.limit(crate::attributes::RLIMIT_NOFILE) as usize;
        (from..end).find(|&number| self.descriptors.get(number).is_err()).ok_or(Errno::EMFILE.into())
    }

    /// Opens an inode at a free descriptor.
    pub fn open(&mut self, number: usize, inode: InodeId, flags: u32) {
        let mut taken: Vec<u32> = self.opens().map(|open| open.id.0).collect();
        taken.sort_unstable();
        let id = OpenId(taken.into_iter().fold(0, |free, id| free + u32::from(id == free)));
        let kept = flags & !(O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC);
        self.files.set_open(Open { id, inode, flags: kept, position: Value::ZERO, lock: None });
        self.descriptors.set(number, Some(Descriptor { open: id, close_on_exec: flags & O_CLOEXEC != 0 }));
    }
}
