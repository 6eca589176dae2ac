//! Folders of the host that a program sees at their own paths, read-only. They hold an interpreter's libraries, which
//! can be far larger than what a script uses, so each file is read when a path first leads to it.

use crate::files::{Files, InodeId, Kind, Time, name};
use anabranch_machine::Bytes;
use std::fs;
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::Path;

/// A larger file cannot be opened.
const LARGEST: u64 = 128 << 20;
/// No view adds anything to these.
const OWN: [&str; 5] = ["/dev", "/etc", "/proc", "/run", "/tmp/work"];

impl Files {
    /// Gives an inode what the host has at its path, if that is still due.
    pub(crate) fn read_in(&mut self, id: InodeId) {
        let Some(path) = self.get_mut(id).unread.take() else { return };
        let status = fs::metadata(&path);
        if self.directory(id).is_some() {
            self.list(id, &path);
        } else {
            match status.as_ref().ok().filter(|it| it.len() <= LARGEST).and_then(|_| fs::read(&path).ok()) {
                Some(bytes) => self.get_mut(id).kind = Kind::File(Bytes::from(bytes).into()),
                None => self.get_mut(id).mode = 0.into(),
            }
        }
        // Python compares this with what its compiled files recall.
        self.get_mut(id).modified = Time::new(status.map_or(0, |it| it.mtime().max(0) as u64), 0);
    }

    /// Links are followed, since what they lead to need not be in any view.
    fn list(&mut self, folder: InodeId, path: &Path) {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        let kinds = entries.filter_map(|entry| {
            let kind = entry.file_type().ok()?;
            Some((
                entry.file_name(),
                if kind.is_symlink() { fs::metadata(entry.path()).ok()?.file_type() } else { kind },
            ))
        });
        let mut kinds: Vec<_> = kinds.filter(|(_, kind)| kind.is_dir() || kind.is_file()).collect();
        kinds.sort_by(|a, b| a.0.cmp(&b.0));
        let known = self.directory(folder).map_or(Vec::new(), |it| it.entries.clone());
        for (text, kind) in kinds {
            let (inner, text) = (path.join(&text), name(text.as_bytes()));
            let inode = match known.iter().find(|entry| entry.name == text) {
                _ if OWN.iter().any(|own| inner == Path::new(own)) => continue,
                Some(entry) if kind.is_dir() && self.directory(entry.inode).is_some() => entry.inode,
                Some(_) => continue,
                None if kind.is_dir() => self.create(folder, text, Kind::directory(folder), 0o555.into()),
                None => self.create(folder, text, Kind::File(Default::default()), 0o444.into()),
            };
            self.get_mut(inode).unread = Some(inner.into());
        }
    }
}
