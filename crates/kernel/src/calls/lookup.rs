//! From a path to an inode. A symbolic path forks over where its slashes are and which entries it names.

use super::arguments::low;
use super::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, Kernel};
use crate::errno::{Errno, Result, require};
use crate::files::{InodeId, Kind, Name, name};
use anabranch_expr::{Expr, Width};
use anabranch_machine::Value;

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

impl Kernel<'_, '_> {
    /// Checks the owner's permission bits: the program owns every file, and has no capabilities.
    pub(super) fn permit(&self, inode: InodeId, wanted: u32) -> Result<()> {
        let inode = self.system.files.get(inode);
        require(wanted & WRITE == 0 || !inode.frozen, Errno::EROFS)?;
        require(inode.mode >> 6 & wanted == wanted, Errno::EACCES)
    }

    pub(super) fn path(&mut self, pointer: &Value) -> Result<Name> {
        require(!self.is_null(pointer)?, Errno::EFAULT)?;
        let path = self.machine.read_string(pointer)?;
        require(path.len() <= MAX_PATH, Errno::ENAMETOOLONG)?;
        Ok(path)
    }

    fn same(&mut self, a: &[Value], b: &[Value]) -> Result<bool> {
        let bytes = a.iter().zip(b).map(|(a, b)| a.expr(Width::W8).equals(&b.expr(Width::W8)));
        Ok(a.len() == b.len()
            && self.machine.oracle.decide(&bytes.fold(Expr::bool(true), |all, byte| all.and(&byte)))?)
    }

    fn folder(&mut self, fd: &Value) -> Result<InodeId> {
        if low(fd) == low(&AT_FDCWD) {
            return Ok(self.system.working_folder);
        }
        Ok(self.descriptor(fd)?.1.open.inode)
    }

    /// Looks up a path relative to the folder `fd`. A symbolic link at its end is followed only if `follow` says so.
    pub(super) fn find(&mut self, fd: &Value, path: &Value, follow: bool) -> Result<Found> {
        let path = self.path(path)?;
        require(!path.is_empty(), Errno::ENOENT)?;
        let from = if self.same(&path[..1], &name(b"/"))? { InodeId::ROOT } else { self.folder(fd)? };
        self.walk(from, &path, follow, &mut 0)
    }

    /// The inode of a path that must exist, with the flags of the `*at` calls.
    pub(super) fn existing(&mut self, fd: &Value, path: &Value, flags: u32) -> Result<InodeId> {
        let text = self.path(path)?;
        if flags & AT_EMPTY_PATH != 0 && text.is_empty() {
            return self.folder(fd);
        }
        let slash = !text.is_empty() && self.same(&text[text.len() - 1..], &name(b"/"))?;
        let found = self.find(fd, path, flags & AT_SYMLINK_NOFOLLOW == 0 || slash)?;
        self.inode_of(&found)
    }

    pub(super) fn inode_of(&self, found: &Found) -> Result<InodeId> {
        let inode = found.inode.ok_or(Errno::ENOENT)?;
        require(!found.slash || self.system.files.directory(inode).is_some(), Errno::ENOTDIR)?;
        Ok(inode)
    }

    fn walk(&mut self, from: InodeId, path: &[Value], follow: bool, followed: &mut u32) -> Result<Found> {
        let mut names = vec![Name::new()];
        for byte in path {
            match self.same(std::slice::from_ref(byte), &name(b"/"))? {
                true => names.push(Name::new()),
                false => names.last_mut().into_iter().for_each(|name| name.push(byte.clone())),
            }
        }
        let (absolute, slash) = (names.first().is_some_and(Vec::is_empty), names.last().is_some_and(Vec::is_empty));
        names.retain(|name| !name.is_empty());

        let start = if absolute { InodeId::ROOT } else { from };
        let mut found = Found { parent: start, last: Last::Root, inode: Some(start), slash: false };
        let count = names.len();
        for (index, name) in names.into_iter().enumerate() {
            found = self.enter(self.inode_of(&found)?, name)?;
            if let Some(Kind::Symlink(target)) = found.inode.map(|inode| &self.system.files.get(inode).kind)
                && (follow || index + 1 < count)
            {
                *followed += 1;
                require(*followed <= MAX_SYMLINKS, Errno::ELOOP)?;
                found = self.walk(found.parent, &target.clone(), true, followed)?;
            }
        }
        found.slash |= slash;
        Ok(found)
    }

    /// Looks up one name.
    fn enter(&mut self, parent: InodeId, wanted: Name) -> Result<Found> {
        let files = self.system.files.clone();
        let directory = files.directory(parent).ok_or(Errno::ENOTDIR)?;
        self.permit(parent, SEARCH)?;
        require(wanted.len() <= MAX_NAME, Errno::ENAMETOOLONG)?;
        let found = |last, inode| Ok(Found { parent, last, inode, slash: false });
        if self.same(&wanted, &name(b"."))? {
            return found(Last::Dot, Some(parent));
        }
        if self.same(&wanted, &name(b".."))? {
            return found(Last::DotDot, Some(directory.parent));
        }
        for entry in &directory.entries {
            if self.same(&wanted, &entry.name)? {
                return found(Last::Name(wanted, Some(entry.serial)), Some(entry.inode));
            }
        }
        found(Last::Name(wanted, None), None)
    }
}
