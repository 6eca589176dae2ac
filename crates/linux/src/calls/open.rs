//! Opening files, and making them.

use super::Kernel;
use super::arguments::{masked, wide};
use super::lookup::{Found, Last, Links, READ, SEARCH, Search, WRITE};
use crate::descriptors::*;
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Device, InodeId, Kind, Name, Pipe, Volume};
use anabranch_machine::{Value, word};
use linux_raw_sys::general::S_ISGID;

const PATH_FLAGS: u32 = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
const KNOWN_FLAGS: u32 =
    PATH_FLAGS | O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECT | O_NOATIME;

impl Kernel<'_, '_> {
    /// The name for a new entry, after the checks that it may be made.
    pub(super) fn vacant(&mut self, found: Found, for_folder: bool) -> Result<(InodeId, Name)> {
        let Last::Name(name, None) = found.last else { return Err(Errno::EEXIST.into()) };
        require((for_folder || !found.slash) && !self.system.files.get(found.parent).is_removed(), Errno::ENOENT)?;
        self.permit(found.parent, WRITE | SEARCH)?;
        Ok((found.parent, name))
    }

    /// The bits of a new file's mode that are `allowed` and that the umask leaves.
    pub(super) fn creation_mode(&mut self, mode: &Value, allowed: u32) -> Result<Value> {
        self.kept(&wide(&masked(mode, allowed)).and(&wide(&self.system.attributes.umask).not()).into())
    }

    pub(super) fn open_at(&mut self, folder: &Value, path: &Value, flags: &Value, mode: &Value) -> Result<u64> {
        let flags = match self.bits(flags, O_PATH)? {
            0 => self.bits(flags, KNOWN_FLAGS | O_TMPFILE)? | O_LARGEFILE,
            _ => self.bits(flags, PATH_FLAGS)?,
        };
        let (creates, exclusive) = (flags & O_CREAT != 0, flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL);
        require(!creates || flags & O_DIRECTORY == 0, Errno::EINVAL)?;
        require(flags & O_TMPFILE == 0 || flags & O_DIRECTORY != 0 && flags & O_ACCMODE != 0, Errno::EINVAL)?;
        let number = self.system.lowest_free(0)?;
        let links = if flags & O_NOFOLLOW == 0 && !exclusive { Links::Follow } else { Links::Stop };
        let links = if creates && links == Links::Stop { Links::Entry } else { links };
        let path = self.path(path)?;
        if let Some(inode) = self.open_terminal(&path)? {
            self.system_mut().open(number, inode, flags);
            return Ok(number as u64);
        }
        let found = self.find_named(folder, &path, Search { links, creates, notes_missing: true })?;
        require(!(creates && found.slash && matches!(found.last, Last::Name(..))), Errno::EISDIR)?;
        let mode = if flags & (O_CREAT | O_TMPFILE) == 0 { &Value::ZERO } else { mode };
        let (empty, mode) = (Kind::File(Default::default()), self.creation_mode(mode, 0o7777)?);
        let mut inode;
        if exclusive || creates && found.inode.is_none() {
            let (parent, name) = self.vacant(found, false)?;
            inode = self.files_mut().create(parent, name, empty, mode);
        } else {
            inode = self.inode_of(&found)?;
            require(flags & O_DIRECTORY == 0 || self.is_folder(inode), Errno::ENOTDIR)?;
            if flags & O_TMPFILE != 0 {
                self.permit(inode, WRITE | SEARCH)?;
                inode = self.files_mut().add(Volume::Root, empty, mode);
                self.files_mut().get_mut(inode).awaits_name = flags & O_EXCL == 0;
            } else if flags & O_PATH == 0 {
                self.open_existing(inode, flags)?;
            }
        }
        self.system_mut().open(number, inode, flags);
        Ok(number as u64)
    }

    fn open_existing(&mut self, inode: InodeId, flags: u32) -> Result<()> {
        let (reads, writes) = (flags & O_ACCMODE != O_WRONLY, flags & (O_ACCMODE | O_TRUNC) != 0);
        match self.system.files.get(inode).kind {
            Kind::Symlink(_) => return Err(Errno::ELOOP.into()),
            Kind::Directory(_) => require(!writes && flags & O_CREAT == 0, Errno::EISDIR)?,
            Kind::Device(Device::Whiteout) => return Err(Errno::EACCES.into()),
            _ => {}
        }
        self.permit(inode, if reads { READ } else { 0 } | if writes { WRITE } else { 0 })?;
        match self.system.files.get(inode).kind {
            // The process has no controlling terminal.
            Kind::Socket(_) | Kind::Special(_) | Kind::Device(Device::Tty) => Err(Errno::ENXIO.into()),
            Kind::File(_) if inode == self.system.files.program && (writes || !self.machine.runs_executable()) => {
                unsupported("opening the program's own file")
            }
            Kind::File(_) if flags & O_TRUNC != 0 => self.resize(inode, &Value::ZERO).map(drop),
            Kind::File(_) => Ok(()),
            _ if flags & O_DIRECT != 0 => Err(Errno::EINVAL.into()),
            Kind::Pipe(_) => self.open_pipe(inode, flags),
            _ => Ok(()),
        }
    }

    pub(super) fn memfd_create(&mut self, label: &Value, flags: &Value) -> Result<u64> {
        const MFD_CLOEXEC: u32 = 1;
        const MFD_ALLOW_SEALING: u32 = 2;
        let flags = self.flags(flags, MFD_CLOEXEC | MFD_ALLOW_SEALING)?;
        require(self.path(label)?.len() <= 249, Errno::EINVAL)?;
        let number = self.system.lowest_free(0)?;
        let inode = self.files_mut().add_hidden(Kind::File(Default::default()), 0o777);
        self.files_mut().get_mut(inode).volume = Volume::Nameless;
        let on_exec = if flags & MFD_CLOEXEC == 0 { 0 } else { O_CLOEXEC };
        self.system_mut().open(number, inode, O_RDWR | O_LARGEFILE | on_exec);
        Ok(number as u64)
    }

    pub(super) fn mkdir_at(&mut self, folder: &Value, path: &Value, mode: &Value) -> Result<u64> {
        let found = self.find(folder, path, Search::NEW_ENTRY)?;
        let (parent, name) = self.vacant(found, true)?;
        let inherited = masked(&self.system.files.get(parent).mode, S_ISGID);
        let mode = wide(&self.creation_mode(mode, 0o1777)?).or(&wide(&inherited));
        self.files_mut().create(parent, name, Kind::directory(parent), mode.into());
        Ok(0)
    }

    pub(super) fn mknod_at(&mut self, folder: &Value, path: &Value, mode: &Value, device: &Value) -> Result<u64> {
        const FORMATS: [u32; 7] = [0, 0o010000, 0o020000, 0o040000, 0o060000, 0o100000, 0o140000];
        let kind = match self.among(&masked(mode, 0o170000), &FORMATS)?.ok_or(Errno::EINVAL)? {
            0 | 0o100000 => Some(Kind::File(Default::default())),
            0o010000 => Some(Kind::Pipe(Pipe::default())),
            0o140000 => Some(Kind::Socket(Box::default())),
            0o020000 if self.among(device, &[0])?.is_some() => Some(Kind::Device(Device::Whiteout)),
            0o040000 => return Err(Errno::EPERM.into()),
            _ => None,
        };
        let found = self.find(folder, path, Search::NEW_ENTRY)?;
        let ((parent, name), mode) = (self.vacant(found, false)?, self.creation_mode(mode, 0o7777)?);
        let kind = kind.ok_or(Errno::EPERM)?;
        self.files_mut().create(parent, name, kind, mode);
        Ok(0)
    }

    pub(super) fn symlink_at(&mut self, target: &Value, folder: &Value, path: &Value) -> Result<u64> {
        let target = self.path(target)?;
        require(!target.is_empty(), Errno::ENOENT)?;
        let found = self.find(folder, path, Search::NEW_ENTRY)?;
        let (parent, name) = self.vacant(found, false)?;
        self.files_mut().create(parent, name, Kind::Symlink(target), word(0o777).into());
        Ok(0)
    }
}
