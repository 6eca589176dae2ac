//! The C files under `guest/`, which the binary carries.

use crate::{cache::Key, error::Result};
use include_dir::{Dir, DirEntry, File, include_dir};
use std::path::Path;

static GUEST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");

/// The files at or under `prefix`, in a fixed order.
pub fn files(prefix: &str) -> Vec<&'static File<'static>> {
    files_in(&GUEST, prefix)
}

pub fn files_in(root: &'static Dir<'static>, prefix: &str) -> Vec<&'static File<'static>> {
    let (mut files, mut entries) = (Vec::new(), root.entries().iter().collect::<Vec<_>>());
    while let Some(entry) = entries.pop() {
        match entry {
            DirEntry::Dir(folder) => entries.extend(folder.entries()),
            DirEntry::File(file) if file.path().starts_with(prefix) => files.push(file),
            DirEntry::File(_) => {}
        }
    }
    files.sort_by_key(|file| file.path());
    files
}

pub fn add_to_key(key: Key, prefix: &str) -> Key {
    files(prefix).into_iter().fold(key, |key, file| key.words([file.path()]).bytes(file.contents()))
}

/// Writes the files under `prefix` into `folder`, with their whole paths.
pub fn extract(prefix: &str, folder: &Path) -> Result<()> {
    files(prefix).into_iter().try_for_each(|file| crate::files::write(&folder.join(file.path()), file.contents()))
}

/// The files to compile at or under `prefix` in `guest/`.
pub fn sources(prefix: &str) -> Vec<std::path::PathBuf> {
    let paths = files(prefix).into_iter().map(|file| file.path().to_owned());
    paths.filter(|path| path.extension().is_some_and(|extension| extension != "h")).collect()
}
