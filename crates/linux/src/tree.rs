//! The files that a program starts with: a small fixed tree, and copies of the host's files that the user mounts.
//!
//! The replay sandbox makes the same files in the same order, so listings and inode numbers agree.

use crate::files::{Device, Entry, Files, InodeId, Kind, Volume, name};
use anabranch_ir::Executable;
use anabranch_machine::Bytes;
use std::io::{self, Read};
use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

const WORKING_FOLDER: &str = "/tmp/work";
const MAX_MOUNTED_BYTES: u64 = 128 << 20;
const MAX_MOUNTED_FILES: usize = 20_000;

const DEVICES: [(&str, Device); 6] = [
    ("null", Device::Null),
    ("zero", Device::Zero),
    ("full", Device::Full),
    ("random", Device::Random),
    ("urandom", Device::Urandom),
    ("tty", Device::Tty),
];

const FOLDERS: [&str; 5] = ["/dev/shm", "/etc", "/proc/self", "/tmp", WORKING_FOLDER];

const SYMLINKS: [(&str, &str); 6] = [
    ("/proc/self/fd", "/run/anabranch/proc/self/fd"),
    ("/proc/self/exe", "/run/anabranch/program"),
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

const TEXTS: [(&str, &str); 4] = [
    ("/etc/passwd", "root:x:0:0:root:/:/bin/sh\nuser:x:1000:1000:user:/tmp/work:/bin/sh\n"),
    ("/etc/group", "root:x:0:\nuser:x:1000:\n"),
    ("/etc/hosts", "127.0.0.1 localhost anabranch\n::1 localhost\n"),
    ("/etc/mtab", "tmpfs / tmpfs rw 0 0\n"),
];

/// It is made once, and all initial states share it.
#[derive(Clone)]
pub struct Tree {
    pub(crate) files: Files,
    pub(crate) working_folder: InodeId,
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").finish_non_exhaustive()
    }
}

impl Default for Tree {
    fn default() -> Self {
        let mut tree = Self { files: Files::default(), working_folder: InodeId::ROOT };
        for (text, device) in DEVICES {
            let inode = tree.place(&Path::new("/dev").join(text), Kind::Device(device), 0o666);
            tree.files.get_mut(inode).volume = Volume::Devices;
        }
        tree.make_run();
        for path in FOLDERS {
            tree.working_folder = tree.folder(Path::new(path));
        }
        for (path, target) in SYMLINKS {
            tree.place(Path::new(path), Kind::Symlink(name(target.as_bytes())), 0o777);
        }
        for (path, text) in TEXTS {
            tree.place(Path::new(path), Kind::File(Bytes::from(text.as_bytes().to_vec()).into()), 0o644);
        }
        tree
    }
}

/// What mounts may still take.
struct Room {
    bytes: u64,
    files: usize,
}

impl Tree {
    /// The fixed tree with a copy of each of the host's paths. An error is a message for the user.
    pub fn with_mounts(mounts: &[PathBuf]) -> Result<Self, String> {
        let (mut tree, mut room) = (Self::default(), Room { bytes: MAX_MOUNTED_BYTES, files: MAX_MOUNTED_FILES });
        for mount in mounts {
            let place = mount_point(mount);
            if place.parent().is_none() || ["/dev", "/proc", "/run"].iter().any(|own| place.starts_with(own)) {
                let mount = mount.display();
                return Err(format!("cannot mount {mount}: /, /dev, /proc and /run are the engine's; mount a copy"));
            }
            tree.copy(mount, &place, fs::metadata(mount), &mut room)?;
        }
        Ok(tree)
    }

    /// Shows a folder of the host at its own absolute path.
    pub fn add_view(&mut self, path: &Path) {
        let folder = self.folder(path);
        self.files.get_mut(folder).unread = Some(path.into());
        self.files.read_in(folder);
    }

    /// Puts a program of machine code at its own path, with what its loader and its libraries look at.
    pub fn add_executable(&mut self, executable: &Executable) {
        for view in executable.views.iter().map(Path::new) {
            match fs::read(view) {
                Ok(bytes) => _ = self.place(view, Kind::File(Bytes::from(bytes).into()), 0o444),
                Err(_) if view.is_dir() => self.add_view(view),
                Err(_) => {}
            }
        }
        let (path, bytes) = (&executable.path, Bytes::from(executable.bytes.clone()));
        self.files.program = self.place(Path::new(path), Kind::File(bytes.into()), 0o755);
        self.place(Path::new("/proc/self/exe"), Kind::Symlink(name(path.as_bytes())), 0o777);
        self.place(Path::new("/proc/filesystems"), Kind::File(Bytes::from(b"nodev\ttmpfs\n".to_vec()).into()), 0o444);
    }

    /// Puts a file into the working folder.
    pub(crate) fn add_input(&mut self, text: &str, bytes: Bytes) {
        self.place(&Path::new(WORKING_FOLDER).join(text), Kind::File(bytes.into()), 0o644);
    }

    fn copy(
        &mut self,
        from: &Path,
        to: &Path,
        status: io::Result<fs::Metadata>,
        room: &mut Room,
    ) -> Result<(), String> {
        let failed = |error: io::Error| format!("cannot mount {}: {error}", from.display());
        let too_much = || {
            let limit = format!("{} MiB or {MAX_MOUNTED_FILES} files", MAX_MOUNTED_BYTES >> 20);
            format!("the mounts hold more than {limit}, at {}; mount only what the program reads", from.display())
        };
        let status = status.map_err(failed)?;
        room.files = room.files.checked_sub(1).ok_or_else(too_much)?;
        if status.is_dir() {
            self.folder(to);
            let names = fs::read_dir(from).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
            let mut names: Vec<_> = names.map_err(failed)?;
            names.sort();
            for text in names {
                let inner = from.join(&text);
                self.copy(&inner, &to.join(text), fs::symlink_metadata(&inner), room)?;
            }
        } else if status.is_symlink() {
            let target = fs::read_link(from).map_err(failed)?;
            self.place(to, Kind::Symlink(name(target.as_os_str().as_bytes())), 0o777);
        } else if status.is_file() {
            let mut bytes = Vec::new();
            fs::File::open(from).and_then(|file| file.take(room.bytes + 1).read_to_end(&mut bytes)).map_err(failed)?;
            room.bytes = room.bytes.checked_sub(bytes.len() as u64).ok_or_else(too_much)?;
            self.place(to, Kind::File(Bytes::from(bytes).into()), status.permissions().mode() & 0o777 | 0o400);
        }
        Ok(())
    }

    /// The folder at a path, which is made if it is missing, as are those above it.
    fn folder(&mut self, path: &Path) -> InodeId {
        let (Some(above), Some(text)) = (path.parent(), path.file_name()) else { return InodeId::ROOT };
        let parent = self.folder(above);
        match self.entry(parent, text.as_bytes()).map(|entry| entry.inode) {
            Some(inode) if self.files.directory(inode).is_some() => inode,
            _ => self.place(path, Kind::directory(parent), 0o755),
        }
    }

    /// Makes a file, in place of any that has its path.
    fn place(&mut self, path: &Path, kind: Kind, mode: u32) -> InodeId {
        let (parent, text) = (self.folder(path.parent().unwrap_or(path)), path.file_name().unwrap_or_default());
        if let Some(serial) = self.entry(parent, text.as_bytes()).map(|entry| entry.serial) {
            self.files.unlink(parent, serial);
        }
        self.files.create(parent, name(text.as_bytes()), kind, u64::from(mode).into())
    }

    fn entry(&self, folder: InodeId, text: &[u8]) -> Option<&Entry> {
        let wanted = name(text);
        self.files.directory(folder)?.entries.iter().rev().find(|entry| entry.name == wanted)
    }

    /// The sandbox keeps its own things in `/run`, which cannot be listed. Only what links lead to is here.
    fn make_run(&mut self) {
        let run = self.place(Path::new("/run"), Kind::directory(InodeId::ROOT), 0o111);
        let files = &mut self.files;
        files.get_mut(run).volume = Volume::Run;
        let mut hide = |parent, text: &str, kind, mode| {
            let inode = files.add_hidden(kind, mode);
            files.link(parent, name(text.as_bytes()), inode);
            inode
        };
        let own = hide(run, "anabranch", Kind::directory(run), 0o111);
        let program = hide(own, "program", Kind::File(Default::default()), 0o755);
        let processes = hide(own, "proc", Kind::directory(own), 0o555);
        hide(processes, "self", Kind::Symlink(name(b"2")), 0o777);
        let process = hide(processes, "2", Kind::directory(processes), 0o555);
        let descriptors = hide(process, "fd", Kind::directory(process), 0o500);
        (self.files.program, self.files.descriptor_folder) = (program, descriptors);
    }
}

/// Where the program sees a path of the host.
fn mount_point(mount: &Path) -> PathBuf {
    let mut place = PathBuf::from(WORKING_FOLDER);
    for component in mount.components() {
        match component {
            Component::ParentDir => drop(place.pop()),
            Component::CurDir => {}
            _ => place.push(component),
        }
    }
    place
}
