//! From a path to an inode. A symbolic path forks over its length and over the entries that it names. All the ways in
//! which it names none make one path, unless the call needs the new name.

use super::arguments::{low, masked, wide};
use super::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, Kernel};
use crate::errno::{Errno, Result, require};
use crate::files::{Entry, InodeId, Kind, Name, Volume, name};
use anabranch_expr::{Expr, Width};
use anabranch_machine::{Fixed, Value, word};

const MAX_NAME: usize = 255;
const MAX_PATH: usize = 4095;
const MAX_SYMLINKS: u32 = 40;

pub const READ: u32 = 4;
pub const WRITE: u32 = 2;
pub const SEARCH: u32 = 1;

/// Where a path leads.
pub struct Found {
    /// The folder that holds the last name, or would hold it.
    pub parent: InodeId,
    pub last: Last,
    pub inode: Option<InodeId>,
    /// Whether the path ends in a slash, and so must name a folder.
    pub slash: bool,
}

pub enum Last {
    /// A name, with its entry's serial number if there is one.
    Name(Name, Option<u64>),
    Dot,
    DotDot,
    Root,
}

/// What becomes of a symbolic link at the end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Links {
    Follow,
    /// Unless a slash comes after it.
    Stop,
    /// Even if one does: the call is about the entry.
    Entry,
}

#[derive(Clone, Copy)]
pub struct Search {
    pub links: Links,
    /// Whether a last name that is missing is an answer, and not `ENOENT`.
    pub creates: bool,
    /// Whether it matters that a real machine may have what is missing.
    pub notes_missing: bool,
}

impl Search {
    pub const NEW_ENTRY: Self = Self { links: Links::Entry, creates: true, notes_missing: true };
    pub const OLD_ENTRY: Self = Self { links: Links::Entry, creates: false, notes_missing: true };
    pub const PROGRAM: Self = Self { links: Links::Follow, creates: false, notes_missing: false };
}

fn is_slash(byte: &Value) -> Expr {
    byte.expr(Width::W8).equals(&Expr::constant(Width::W8, b'/'.into()))
}

fn all(conditions: impl Iterator<Item = Expr>) -> Expr {
    conditions.fold(Expr::bool(true), |all, condition| all.and(&condition))
}

impl Kernel<'_, '_> {
    /// Checks the owner's permission bits: the program owns every file, and has no capabilities.
    pub(super) fn permit(&mut self, inode: InodeId, wanted: u32) -> Result<()> {
        let inode = self.system.files.get(inode);
        require(wanted & WRITE == 0 || inode.volume != Volume::Run, Errno::EROFS)?;
        let granted = wide(&masked(&inode.mode, wanted << 6)).equals(&word((wanted << 6).into()));
        require(self.decide(&granted)?, Errno::EACCES)
    }

    pub(super) fn path(&mut self, pointer: &Value) -> Result<Name> {
        require(!self.is_null(pointer)?, Errno::EFAULT)?;
        let path = self.machine.read_string(pointer)?;
        require(path.len() <= MAX_PATH, Errno::ENAMETOOLONG)?;
        Ok(path)
    }

    pub(super) fn is_folder(&self, inode: InodeId) -> bool {
        self.system.files.directory(inode).is_some()
    }

    fn folder(&mut self, fd: &Value) -> Result<InodeId> {
        if self.decide(&wide(&low(fd)).equals(&wide(&low(&AT_FDCWD))))? {
            return Ok(self.system.attributes.working_folder);
        }
        Ok(self.handle(fd)?.inode)
    }

    /// Looks up a path relative to the folder `fd`.
    pub(super) fn find(&mut self, fd: &Value, path: &Value, search: Search) -> Result<Found> {
        let path = self.path(path)?;
        self.find_named(fd, &path, search)
    }

    pub(super) fn find_named(&mut self, fd: &Value, path: &[Value], search: Search) -> Result<Found> {
        let first = path.first().ok_or(Errno::ENOENT)?;
        self.machine.rely_on(Fixed::Files);
        let from = if self.decide(&is_slash(first))? { InodeId::ROOT } else { self.folder(fd)? };
        self.walk(from, path, search, &mut 0)
    }

    /// The inode of a path that must exist, with the flags of the `*at` calls.
    pub(super) fn existing(&mut self, fd: &Value, path: &Value, flags: u32) -> Result<InodeId> {
        let path = self.path(path)?;
        if flags & AT_EMPTY_PATH != 0 && path.is_empty() {
            return self.folder(fd);
        }
        let links = if flags & AT_SYMLINK_NOFOLLOW == 0 { Links::Follow } else { Links::Stop };
        let found = self.find_named(fd, &path, Search { links, creates: false, notes_missing: true })?;
        self.inode_of(&found)
    }

    /// The inode of the program that a path leads to from a folder.
    pub(super) fn inode_at(&mut self, folder: InodeId, path: &[Value]) -> Result<InodeId> {
        require(!path.is_empty(), Errno::ENOENT)?;
        let found = self.walk(folder, path, Search::PROGRAM, &mut 0)?;
        self.inode_of(&found)
    }

    pub(super) fn inode_of(&self, found: &Found) -> Result<InodeId> {
        let inode = found.inode.ok_or(Errno::ENOENT)?;
        require(!found.slash || self.is_folder(inode), Errno::ENOTDIR)?;
        Ok(inode)
    }

    fn walk(&mut self, from: InodeId, mut path: &[Value], search: Search, followed: &mut u32) -> Result<Found> {
        let start = if self.decide(&is_slash(&path[0]))? { InodeId::ROOT } else { from };
        let mut found = Found { parent: start, last: Last::Root, inode: Some(start), slash: false };
        let mut is_last = self.only_slashes(path)?;
        while !is_last {
            let parent = found.inode.filter(|&inode| self.is_folder(inode)).ok_or(Errno::ENOTDIR)?;
            self.permit(parent, SEARCH)?;
            while self.decide(&is_slash(&path[0]))? {
                path = &path[1..];
            }
            let Some((last, inode, length)) = self.enter(parent, path)? else {
                return self.missing(parent, path, search);
            };
            if self.system.files.get(inode).unread.is_some() {
                self.system_mut().files.read_in(inode);
            }
            path = &path[length..];
            is_last = self.only_slashes(path)?;
            let slash = !path.is_empty();
            found = Found { parent, last, inode: Some(inode), slash };
            let follows = !is_last || search.links == Links::Follow || search.links == Links::Stop && slash;
            if parent == self.system.files.descriptor_folder && matches!(found.last, Last::Name(..)) {
                found.inode = Some(if follows { inode } else { self.descriptor_link(inode) });
            } else if let (true, Kind::Symlink(target)) = (follows, &self.system.files.get(inode).kind) {
                *followed += 1;
                require(*followed <= MAX_SYMLINKS, Errno::ELOOP)?;
                let search = Search { links: Links::Follow, creates: search.creates && is_last, ..search };
                found = self.walk(parent, &target.clone(), search, followed)?;
                require(is_last || found.inode.is_some(), Errno::ENOENT)?;
                found.slash |= slash;
            }
        }
        Ok(found)
    }

    fn only_slashes(&mut self, path: &[Value]) -> Result<bool> {
        let is_other = |byte: &Value| byte.as_concrete().is_some_and(|byte| byte != u64::from(b'/'));
        Ok(!path.iter().any(is_other) && self.decide(&all(path.iter().map(is_slash)))?)
    }

    /// Whether the first name of a path is this one.
    fn starts_with(&mut self, path: &[Value], name: &[Value]) -> Result<bool> {
        let pairs = || path.iter().zip(name);
        let differ = |(a, b): (&Value, &Value)| a.as_concrete().zip(b.as_concrete()).is_some_and(|(a, b)| a != b);
        if path.len() < name.len() || pairs().any(differ) {
            return Ok(false);
        }
        let same = pairs().map(|(a, b)| a.expr(Width::W8).equals(&b.expr(Width::W8)));
        self.decide(&all(same.chain(path.get(name.len()).map(is_slash))))
    }

    /// Looks up the first name of a path, and tells its length.
    fn enter(&mut self, parent: InodeId, path: &[Value]) -> Result<Option<(Last, InodeId, usize)>> {
        let files = self.system.files.clone();
        let directory = files.directory(parent).ok_or(Errno::ENOTDIR)?;
        for (text, last, inode) in [(".", Last::Dot, parent), ("..", Last::DotDot, directory.parent)] {
            if self.starts_with(path, &name(text.as_bytes()))? {
                return Ok(Some((last, inode, text.len())));
            }
        }
        for entry in directory.entries.iter().chain(&self.descriptor_entries(parent)) {
            if self.starts_with(path, &entry.name)? {
                return Ok(Some((Last::Name(entry.name.clone(), Some(entry.serial)), entry.inode, entry.name.len())));
            }
        }
        Ok(None)
    }

    /// The end of a walk at a first name that its folder lacks.
    fn missing(&mut self, parent: InodeId, path: &[Value], search: Search) -> Result<Found> {
        let goes_on = |bytes: &[Value]| all(bytes.iter().map(|byte| is_slash(byte).not()));
        require(path.len() <= MAX_NAME || !self.decide(&goes_on(&path[..=MAX_NAME]))?, Errno::ENAMETOOLONG)?;
        // A read-only folder refuses a change before it looks for the entry.
        let is_refused = search.links == Links::Entry && self.system.files.get(parent).is_read_only();
        if search.notes_missing {
            self.note_missing(parent, path);
        }
        require(search.creates || is_refused, Errno::ENOENT)?;
        let is_last = all(path.windows(2).map(|pair| is_slash(&pair[0]).not().or(&is_slash(&pair[1]))));
        require(self.decide(&is_last)?, Errno::ENOENT)?;
        let mut length = path.len();
        while self.decide(&is_slash(&path[length - 1]))? {
            length -= 1;
        }
        Ok(Found { parent, last: Last::Name(path[..length].to_vec(), None), inode: None, slash: length < path.len() })
    }

    /// The entries of `/proc/self/fd`, which lead straight to the open files. Any other folder has none of them.
    pub(super) fn descriptor_entries(&self, folder: InodeId) -> Vec<Entry> {
        let files = &self.system.files;
        let descriptors = self.system.descriptors.iter().take_while(|_| folder == files.descriptor_folder);
        let entry = |(number, descriptor): (usize, crate::descriptors::Descriptor)| Entry {
            name: name(number.to_string().as_bytes()),
            inode: files.open(descriptor.open).inode,
            serial: (1 << 20) - number as u64,
        };
        descriptors.map(entry).collect()
    }

    /// An entry of `/proc/self/fd` as a symbolic link. Nothing refers to it, so making it again does no harm.
    fn descriptor_link(&mut self, id: InodeId) -> InodeId {
        let (files, inode) = (&self.system.files, self.system.files.get(id));
        let kind = if matches!(inode.kind, Kind::Socket { .. }) { "socket" } else { "pipe" };
        let target = match inode.volume {
            Volume::Nameless => name(format!("{kind}:[{}]", inode.number).as_bytes()),
            _ => files.path_of(id).unwrap_or_else(|| name(format!("/#{} (deleted)", inode.number).as_bytes())),
        };
        self.system_mut().files.add_hidden(Kind::Symlink(target), 0o700)
    }
}
