//! The file system: a table of inodes, copied on write. Names and contents may be symbolic.
//!
//! It looks like the replay sandbox: a read-only root with `/dev`, and the working folder `/tmp/work`.

use crate::Stream;
use anabranch_machine::{Bytes, Value};
use triomphe::Arc;

/// A file's name, of a known length, as values of 8 bits.
pub type Name = Vec<Value>;

pub fn name(text: &[u8]) -> Name {
    text.iter().map(|&byte| u64::from(byte).into()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InodeId(pub u32);

impl InodeId {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone)]
pub struct Inode {
    pub kind: Kind,
    /// The permission bits.
    pub mode: u32,
    /// The names that lead here, `.` and `..` among them.
    pub links: u32,
    /// Whether it is on a read-only mount.
    pub frozen: bool,
}

#[derive(Clone)]
pub enum Kind {
    File(Bytes),
    Directory(Directory),
    Symlink(Name),
    Device(Device),
    Pipe(Pipe),
    /// A pipe whose other end is the test's output.
    Output(Stream),
}

#[derive(Clone)]
pub struct Directory {
    pub parent: InodeId,
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// The number of entries ever made.
    pub made: u64,
}

#[derive(Clone)]
pub struct Entry {
    pub name: Name,
    pub inode: InodeId,
    /// Orders a listing, and keeps a reader's place in it while entries come and go.
    pub serial: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Null = 3,
    Zero = 5,
    Full = 7,
}

#[derive(Clone, Default)]
pub struct Pipe {
    pub data: Arc<Bytes>,
    /// How much of `data` was read.
    pub consumed: usize,
    /// Whether the host may still add to it.
    pub fed_by_host: bool,
}

impl Kind {
    pub fn directory(parent: InodeId) -> Self {
        Self::Directory(Directory { parent, entries: Vec::new(), made: 0 })
    }

    /// The type's bits of `st_mode`.
    pub fn format(&self) -> u32 {
        match self {
            Self::Pipe(_) | Self::Output(_) => 0o010000,
            Self::Device(_) => 0o020000,
            Self::Directory(_) => 0o040000,
            Self::File(_) => 0o100000,
            Self::Symlink(_) => 0o120000,
        }
    }
}

#[derive(Clone)]
pub struct Files {
    inodes: Arc<Vec<Arc<Inode>>>,
}

impl Files {
    /// The sandbox's tree, and its working folder.
    pub fn new() -> (Self, InodeId) {
        let root = Inode { kind: Kind::directory(InodeId::ROOT), mode: 0o755, links: 2, frozen: false };
        let mut files = Self { inodes: Arc::new(vec![Arc::new(root)]) };
        let dev = files.create(InodeId::ROOT, name(b"dev"), Kind::directory(InodeId::ROOT), 0o755);
        for (text, device) in [(b"null", Device::Null), (b"zero", Device::Zero), (b"full", Device::Full)] {
            files.create(dev, name(text), Kind::Device(device), 0o666);
        }
        let tmp = files.create(InodeId::ROOT, name(b"tmp"), Kind::directory(InodeId::ROOT), 0o755);
        let work = files.create(tmp, name(b"work"), Kind::directory(tmp), 0o755);
        files.get_mut(InodeId::ROOT).frozen = true;
        (files, work)
    }

    pub fn get(&self, id: InodeId) -> &Inode {
        &self.inodes[id.0 as usize]
    }

    pub fn get_mut(&mut self, id: InodeId) -> &mut Inode {
        Arc::make_mut(&mut Arc::make_mut(&mut self.inodes)[id.0 as usize])
    }

    pub fn directory(&self, id: InodeId) -> Option<&Directory> {
        match &self.get(id).kind {
            Kind::Directory(directory) => Some(directory),
            _ => None,
        }
    }

    /// An inode that has no name yet.
    pub fn add(&mut self, kind: Kind, mode: u32) -> InodeId {
        let links = u32::from(matches!(kind, Kind::Directory(_)));
        Arc::make_mut(&mut self.inodes).push(Arc::new(Inode { kind, mode, links, frozen: false }));
        InodeId(self.inodes.len() as u32 - 1)
    }

    pub fn create(&mut self, parent: InodeId, name: Name, kind: Kind, mode: u32) -> InodeId {
        let inode = self.add(kind, mode);
        self.link(parent, name, inode);
        inode
    }

    pub fn link(&mut self, parent: InodeId, name: Name, inode: InodeId) {
        if let Kind::Directory(directory) = &mut self.get_mut(parent).kind {
            directory.made += 1;
            directory.entries.push(Entry { name, inode, serial: directory.made });
        }
        let linked = self.get_mut(inode);
        linked.links += 1;
        if let Kind::Directory(directory) = &mut linked.kind {
            directory.parent = parent;
            self.get_mut(parent).links += 1;
        }
    }

    pub fn unlink(&mut self, parent: InodeId, serial: u64) {
        let Kind::Directory(directory) = &mut self.get_mut(parent).kind else { return };
        let Some(index) = directory.entries.iter().position(|entry| entry.serial == serial) else { return };
        let inode = directory.entries.remove(index).inode;
        self.get_mut(inode).links -= 1;
        if self.directory(inode).is_some() {
            self.get_mut(parent).links -= 1;
        }
    }
}
