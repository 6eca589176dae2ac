//! Files that the user asks for. Each appears whole or not at all, also when the disk is full.

use crate::Error;
use anabranch_results::Writer;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::NamedTempFile;

/// Each with its name.
pub type Files = Vec<(String, Vec<u8>)>;

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::AlreadyExists => Error::input(format!("{} exists; name a new file", path.display())),
        _ => Error::input(format!("cannot write {}: {error}", path.display())),
    }
}

fn home_of(path: &Path) -> &Path {
    path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(home_of(path))?;
    file.as_file_mut().write_all(bytes).map(|()| file)
}

/// Writes a new file. `make` gets the absolute path of the folder that it will be in.
pub fn write_file<T: AsRef<[u8]>>(path: &Path, make: impl FnOnce(&Path) -> Result<T, Error>) -> Result<(), Error> {
    let home = home_of(path);
    let bytes = make(&fs::create_dir_all(home).and_then(|()| home.canonicalize()).map_err(cannot_write(path))?)?;
    draft(path, bytes.as_ref()).and_then(|it| Ok(it.persist_noclobber(path)?)).map(drop).map_err(cannot_write(path))
}

/// A link at `path` is replaced, and not followed.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    draft(path, bytes).and_then(|it| Ok(it.persist(path)?)).map(drop).map_err(cannot_write(path))
}

pub fn write_folder(folder: &Path, files: Files) -> Result<(), Error> {
    Writer::check_free(folder)
        .map_err(|_| Error::input(format!("{} is in use; name a new or empty folder", folder.display())))?;
    fs::create_dir_all(folder).map_err(cannot_write(folder))?;
    let written = files.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes));
    if written.is_err() {
        files.iter().for_each(|(name, _)| drop(fs::remove_file(folder.join(name))));
    }
    written.map_err(cannot_write(folder))
}
