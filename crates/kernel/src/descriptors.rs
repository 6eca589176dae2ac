//! File descriptors, and the open files that they share.

use crate::errno::{Errno, Result};
use crate::files::InodeId;
use triomphe::Arc;

pub const O_WRONLY: u32 = 0o1;
pub const O_RDWR: u32 = 0o2;
pub const O_ACCMODE: u32 = 0o3;
pub const O_CREAT: u32 = 0o100;
pub const O_EXCL: u32 = 0o200;
pub const O_NOCTTY: u32 = 0o400;
pub const O_TRUNC: u32 = 0o1000;
pub const O_APPEND: u32 = 0o2000;
pub const O_NONBLOCK: u32 = 0o4000;
pub const O_LARGEFILE: u32 = 0o100000;
pub const O_DIRECTORY: u32 = 0o200000;
pub const O_NOFOLLOW: u32 = 0o400000;
pub const O_CLOEXEC: u32 = 0o2000000;
pub const O_PATH: u32 = 0o10000000;
pub const O_TMPFILE: u32 = 0o20000000;

/// Linux's usual limit on the descriptors of a process.
pub const MAX_DESCRIPTORS: usize = 1024;

/// An open file description.
#[derive(Clone, Copy)]
pub struct Open {
    pub inode: InodeId,
    pub flags: u32,
    pub position: u64,
}

impl Open {
    pub fn reads(&self) -> bool {
        self.flags & (O_WRONLY | O_PATH) == 0
    }

    pub fn writes(&self) -> bool {
        matches!(self.flags & (O_ACCMODE | O_PATH), O_WRONLY | O_RDWR)
    }
}

#[derive(Clone, Copy)]
pub struct Descriptor {
    /// Equal for descriptors that share an open file. Each holds a copy of it, and the copies change together.
    description: u32,
    pub open: Open,
    pub close_on_exec: bool,
}

#[derive(Clone, Default)]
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

    pub fn opens(&self) -> impl Iterator<Item = &Open> {
        self.table.iter().flatten().map(|descriptor| &descriptor.open)
    }

    pub fn lowest_free(&self, from: usize) -> Result<usize> {
        (from..MAX_DESCRIPTORS).find(|&number| self.get(number).is_err()).ok_or(Errno::EMFILE.into())
    }

    pub fn set(&mut self, number: usize, descriptor: Option<Descriptor>) {
        let table = Arc::make_mut(&mut self.table);
        table.resize(table.len().max(number + 1), None);
        table[number] = descriptor;
    }

    /// Opens an inode at a free descriptor.
    pub fn open(&mut self, number: usize, inode: InodeId, flags: u32) {
        let description = self.table.iter().flatten().map(|other| other.description + 1).max().unwrap_or(0);
        let open = Open { inode, flags: flags & !(O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC), position: 0 };
        self.set(number, Some(Descriptor { description, open, close_on_exec: flags & O_CLOEXEC != 0 }));
    }

    /// Changes the open file of a descriptor, for all that share it.
    pub fn change(&mut self, of: Descriptor, change: impl Fn(&mut Open)) {
        let sharers = Arc::make_mut(&mut self.table).iter_mut().flatten().filter(|it| it.description == of.description);
        sharers.for_each(|sharer| change(&mut sharer.open));
    }
}
