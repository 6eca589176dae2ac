//! Reading and writing files, with errors that name them.

use crate::error::{At, Result};
use std::fs;
use std::path::{Path, PathBuf};

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).at(path)
}

pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        if path.is_dir() { files.extend(files_under(&path)?) } else { files.push(path) }
    }
    files.sort();
    Ok(files)
}

pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    files_under(from)?
        .iter()
        .try_for_each(|file| write(&to.join(file.strip_prefix(from).unwrap_or(file)), fs::read(file).at(file)?))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents)).at(path)
}

/// The way from an absolute folder to an absolute path.
pub fn way(from: &Path, to: &Path) -> std::path::PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    [std::path::Component::CurDir].into_iter().chain(up).chain(to.components().skip(shared)).collect()
}
