//! The file system that all processes share: inodes and open files, copied on write. Names, contents, sizes, modes
//! and times may be symbolic.

use crate::Stream;
use crate::contents::Contents;
use crate::descriptors::{Open, OpenId};
use crate::merging::{ValueMerger, pairwise, shared};
use crate::sockets::Socket;
use crate::special::{Special, Terminal};
use anabranch_machine::{Bytes, Value};
use anabranch_pack::Pack;
use triomphe::Arc;

/// The second at which every program starts: the start of 2024.
pub const EPOCH: u64 = 1_704_067_200;
/// The inodes that are copied together when one of them changes.
const CHUNK: usize = 64;

/// A file's name, of a known length, as values of 8 bits.
pub type Name = Vec<Value>;

pub fn name(text: &[u8]) -> Name {
    text.iter().map(|&byte| u64::from(byte).into()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub struct InodeId(pub u32);

impl InodeId {
    pub const ROOT: Self = Self(0);
}

/// A moment or a duration.
#[derive(Clone, Pack)]
pub struct Time {
    pub seconds: Value,
    pub nanoseconds: Value,
}

impl Time {
    pub const fn new(seconds: u64, nanoseconds: u64) -> Self {
        Self { seconds: Value::Concrete(seconds), nanoseconds: Value::Concrete(nanoseconds) }
    }
}

/// The file system that an inode is on, with its device number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Volume {
    Root = 1,
    /// Each device is a read-only mount of its own.
    Devices = 2,
    /// Pipes and sockets.
    Nameless = 3,
    /// The read-only `/run`.
    Run = 4,
}

#[derive(Clone, Pack)]
pub struct Inode {
    pub kind: Kind,
    pub volume: Volume,
    /// `st_ino`.
    pub number: u64,
    /// The permission bits.
    pub mode: Value,
    /// The names that lead here, `.` and `..` among them.
    pub links: u32,
    /// Whether it may be given a name though it has none, as one made with `O_TMPFILE` may.
    pub awaits_name: bool,

    pub accessed: Time,
    pub modified: Time,
    pub changed: Time,
    /// The host's file or folder that it shows, until that is read.
    pub unread: Option<std::sync::Arc<std::path::Path>>,
}

impl Inode {
    pub fn is_read_only(&self) -> bool {
        matches!(self.volume, Volume::Devices | Volume::Run)
    }

    /// A folder that was removed has no link but its own `.`.
    pub fn is_removed(&self) -> bool {
        self.links == u32::from(matches!(self.kind, Kind::Directory(_)))
    }
}

#[derive(Clone, Pack)]
pub enum Kind {
    File(Contents),
    Directory(Directory),
    Symlink(Name),
    Device(Device),
    Pipe(Pipe),
    /// A pipe whose other end is the test's output.
    Output(Stream),
    Socket(Box<Socket>),
    Special(Special),
    Terminal(Box<Terminal>),
}

#[derive(Clone, PartialEq, Pack)]
pub struct Directory {
    pub parent: InodeId,
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// The number of entries ever made.
    pub made: u64,
}

#[derive(Clone, PartialEq, Pack)]
pub struct Entry {
    pub name: Name,
    pub inode: InodeId,
    /// Orders a listing, and keeps a reader's place in it while entries come and go.
    pub serial: u64,
}

/// Each is its `st_rdev`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Device {
    /// The only one that `mknod` makes without privileges.
    Whiteout = 0,
    Null = 0x103,
    Zero = 0x105,
    Full = 0x107,
    Random = 0x108,
    Urandom = 0x109,
    Tty = 0x500,
}

#[derive(Clone, Default, Pack)]
pub struct Pipe {
    pub data: Arc<Bytes>,
    /// How much of `data` was read.
    pub consumed: usize,
    /// Whether the host may still add to it.
    pub fed_by_host: bool,
    /// Of a FIFO's reading end and its writing end.
    pub opening: [Opening; 2],
    /// Whether a FIFO was opened only for reading so far, and so has not been hung up on.
    pub awaits_writer: bool,
    /// The writes that wait for room: who makes each, and how many of its bytes are in the pipe already.
    pub unfinished: Vec<(u64, usize)>,
}

/// How far a blocking `open` of a FIFO has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pack)]
pub enum Opening {
    #[default]
    None,
    Waiting,
    MergeHint,
}

impl Pipe {
    pub fn unread(&self) -> usize {
        self.data.len() - self.consumed
    }
}

impl Kind {
    pub fn directory(parent: InodeId) -> Self {
        Self::Directory(Directory { parent, entries: Vec::new(), made: 0 })
    }

    /// The type's bits of `st_mode`.
    pub fn format(&self) -> u32 {
        match self {
            Self::Pipe(_) | Self::Output(_) => 0o010000,
            Self::Device(_) | Self::Terminal(_) => 0o020000,
            Self::Special(_) => 0,
            Self::Directory(_) => 0o040000,
            Self::File(_) => 0o100000,
            Self::Symlink(_) => 0o120000,
            Self::Socket(_) => 0o140000,
        }
    }

    /// Whether it has no position.
    pub fn is_stream(&self) -> bool {
        matches!(self, Self::Pipe(_) | Self::Output(_) | Self::Socket(_) | Self::Special(_) | Self::Terminal(_))
    }
}

#[derive(Clone, Pack)]
pub struct Files {
    inodes: Arc<Vec<Arc<Vec<Arc<Inode>>>>>,
    opens: Arc<Vec<Open>>,
    /// The last inode number of the volumes that have names, and of the one that has none.
    numbers: [u64; 2],
    /// The second that changes are stamped with.
    pub now: Value,
    /// The pages that the program's writes have added.
    pub written_pages: u64,
    /// How many bytes the source of randomness has given.
    pub random_bytes: u64,
    /// What `/proc/self/exe` and `/proc/self/fd` lead to.
    pub program: InodeId,
    pub descriptor_folder: InodeId,
}

impl Default for Files {
    /// An empty root.
    fn default() -> Self {
        let (inodes, opens, numbers, written_pages, random_bytes) = Default::default();
        let (now, program, descriptor_folder) = (EPOCH.into(), InodeId::ROOT, InodeId::ROOT);
        let mut files = Self { inodes, opens, numbers, now, written_pages, random_bytes, program, descriptor_folder };
        let root = files.add(Volume::Root, Kind::directory(InodeId::ROOT), 0o755.into());
        files.get_mut(root).links = 2;
        files
    }
}

impl Files {
    pub fn merge_value(&self, other: &Files, merger: ValueMerger) -> Option<Files> {
        let fields = |it: &Files| (it.numbers, it.written_pages, it.random_bytes);
        (fields(self) == fields(other)).then_some(())?;
        let inode = |a: &Arc<Inode>, b: &Arc<Inode>| shared(a, b, |a, b| merger.inode(a, b));
        let chunk = |a: &Arc<Vec<_>>, b: &Arc<Vec<_>>| shared(a, b, |a, b| pairwise(a, b, inode));
        let open = |a: &Open, b: &Open| {
            let position = merger.position(&a.position, &b.position)?;
            ((a.inode, a.flags, a.lock) == (b.inode, b.flags, b.lock)).then_some(Open { position, ..*a })
        };
        Some(Files {
            inodes: shared(&self.inodes, &other.inodes, |a, b| pairwise(a, b, chunk))?,
            opens: shared(&self.opens, &other.opens, |a, b| pairwise(a, b, open))?,
            now: merger.word(&self.now, &other.now),
            ..*self
        })
    }

    pub fn get(&self, id: InodeId) -> &Inode {
        &self.inodes[id.0 as usize / CHUNK][id.0 as usize % CHUNK]
    }

    pub fn get_mut(&mut self, id: InodeId) -> &mut Inode {
        let chunk = Arc::make_mut(&mut Arc::make_mut(&mut self.inodes)[id.0 as usize / CHUNK]);
        Arc::make_mut(&mut chunk[id.0 as usize % CHUNK])
    }

    pub fn iter(&self) -> impl Iterator<Item = (InodeId, &Inode)> {
        (0..).map(InodeId).zip(self.inodes.iter().flat_map(|chunk| chunk.iter().map(|inode| &**inode)))
    }

    pub fn open(&self, id: OpenId) -> &Open {
        &self.opens[id.0 as usize]
    }

    /// Its id is that of an earlier one, or the next.
    pub fn set_open(&mut self, open: Open) {
        let opens = Arc::make_mut(&mut self.opens);
        match opens.get_mut(open.id.0 as usize) {
            Some(slot) => *slot = open,
            None => opens.push(open),
        }
    }

    pub fn directory(&self, id: InodeId) -> Option<&Directory> {
        match &self.get(id).kind {
            Kind::Directory(directory) => Some(directory),
            _ => None,
        }
    }

    pub fn stamp(&self) -> Time {
        Time { seconds: self.now.clone(), nanoseconds: Value::ZERO }
    }

    /// An inode whose status is about to change.
    pub fn change(&mut self, id: InodeId) -> &mut Inode {
        let now = self.stamp();
        let inode = self.get_mut(id);
        inode.changed = now;
        inode
    }

    /// An inode whose contents are about to change.
    pub fn modify(&mut self, id: InodeId) -> &mut Inode {
        let inode = self.change(id);
        inode.modified = inode.changed.clone();
        inode
    }

    /// An inode that has no name yet.
    pub fn add(&mut self, volume: Volume, kind: Kind, mode: Value) -> InodeId {
        let links = u32::from(matches!(kind, Kind::Directory(_)));
        let [accessed, modified, changed] = [(); 3].map(|()| self.stamp());
        let last = &mut self.numbers[usize::from(volume == Volume::Nameless)];
        *last += 1;
        let inode = Inode {
            kind,
            volume,
            number: *last,
            mode,
            links,
            awaits_name: false,

            accessed,
            modified,
            changed,
            unread: None,
        };
        let chunks = Arc::make_mut(&mut self.inodes);
        if chunks.last().is_none_or(|chunk| chunk.len() == CHUNK) {
            chunks.push(Arc::default());
        }
        let index = chunks.len() - 1;
        Arc::make_mut(&mut chunks[index]).push(Arc::new(inode));
        InodeId((index * CHUNK + chunks[index].len() - 1) as u32)
    }

    /// An inode inside `/run`, which takes no number from those of the root's volume.
    pub fn add_hidden(&mut self, kind: Kind, mode: u64) -> InodeId {
        let numbers = self.numbers;
        let id = self.add(Volume::Run, kind, mode.into());
        (self.get_mut(id).number, self.numbers) = (1 << 32 | u64::from(id.0), numbers);
        id
    }

    pub fn create(&mut self, parent: InodeId, name: Name, kind: Kind, mode: Value) -> InodeId {
        let inode = self.add(Volume::Root, kind, mode);
        self.link(parent, name, inode);
        inode
    }

    pub fn link(&mut self, parent: InodeId, name: Name, inode: InodeId) {
        if let Kind::Directory(directory) = &mut self.modify(parent).kind {
            directory.made += 1;
            directory.entries.push(Entry { name, inode, serial: directory.made });
        }
        let linked = self.change(inode);
        (linked.links, linked.awaits_name) = (linked.links + 1, false);
        if let Kind::Directory(directory) = &mut linked.kind {
            directory.parent = parent;
            self.get_mut(parent).links += 1;
        }
    }

    pub fn unlink(&mut self, parent: InodeId, serial: u64) {
        let Kind::Directory(directory) = &mut self.modify(parent).kind else { return };
        let Some(index) = directory.entries.iter().position(|entry| entry.serial == serial) else { return };
        let inode = directory.entries.remove(index).inode;
        self.change(inode).links -= 1;
        if self.directory(inode).is_some() {
            self.get_mut(parent).links -= 1;
        }
    }

    /// An absolute path that leads to an inode, if any does.
    pub fn path_of(&self, mut inode: InodeId) -> Option<Name> {
        let mut path = Name::new();
        while inode != InodeId::ROOT {
            let entry_in =
                |folder| Some((folder, self.directory(folder)?.entries.iter().find(|entry| entry.inode == inode)?));
            let (parent, entry) = match self.directory(inode) {
                Some(directory) => entry_in(directory.parent),
                None => self.iter().find_map(|(folder, _)| entry_in(folder)),
            }?;
            (path, inode) = ([name(b"/"), entry.name.clone(), path].concat(), parent);
        }
        Some(if path.is_empty() { name(b"/") } else { path })
    }
}
