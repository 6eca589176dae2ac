//! A view of the file system in which some files of a crate have other contents, so that the user's own stay as they are.
//!
//! The folders on the way to such a file are real, and all else in them is a link to the original. Relative paths, as to
//! a workspace or to another package, therefore lead where they did.

use crate::error::{At, Result};
use crate::files;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

pub struct Overlay(pub PathBuf);

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        if part == Component::ParentDir {
            _ = plain.pop()
        } else {
            plain.push(part)
        }
        plain
    })
}

impl Overlay {
    /// Where an absolute path is in the view.
    pub fn inside(&self, path: &Path) -> PathBuf {
        self.0.join(without_dots(path).strip_prefix("/").unwrap_or(path))
    }

    pub fn outside(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.0).map_or_else(|_| path.to_owned(), |rest| Path::new("/").join(rest))
    }

    /// With it, debug information and messages have the user's paths.
    pub fn flag(&self) -> String {
        format!("--remap-path-prefix={}=/", self.0.display())
    }

    /// `folder` is real too. A file that is the same as before is not written, so that cargo does not build it again.
    pub fn lay_out(&self, folder: &Path, contents: &BTreeMap<PathBuf, String>) -> Result<()> {
        let contents: BTreeMap<_, _> = contents.iter().map(|(path, text)| (without_dots(path), text)).collect();
        let real: BTreeSet<_> =
            contents.keys().filter_map(|it| it.parent()).chain([folder]).flat_map(Path::ancestors).collect();
        let is_own = |path: &Path| real.contains(path) || contents.contains_key(path);
        for &folder in &real {
            let inside = self.inside(folder);
            fs::create_dir_all(&inside).at(&inside)?;
            for entry in fs::read_dir(&inside).at(&inside)?.flatten() {
                let (path, original) = (entry.path(), folder.join(entry.file_name()));
                // Cargo writes a lock file here for a package that has none.
                let is_stale = if path.is_symlink() {
                    is_own(&original) || !path.exists()
                } else {
                    !is_own(&original) && original.exists()
                };
                if is_stale {
                    fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).at(&path)?;
                }
            }
            for original in
                fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).filter(|it| !is_own(it))
            {
                // It may be there already.
                drop(symlink(&original, self.inside(&original)));
            }
        }
        contents.iter().try_for_each(|(path, text)| write_if_changed(&self.inside(path), text))
    }
}

pub fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) { Ok(()) } else { files::write(path, text) }
}
