//! Looks through the folders that a script's modules lie in.

use std::collections::VecDeque;
use std::fs::{self, DirEntry};
use std::path::PathBuf;

/// A script may lie in a home folder, which is not worth a whole search.
const MOST_ENTRIES: usize = 200_000;

/// The files and links in some folders, the nearest first. It goes into the folders whose names `enters` accepts.
pub fn entries(folders: impl IntoIterator<Item = PathBuf>, enters: impl Fn(&str) -> bool) -> Vec<DirEntry> {
    let (mut waiting, mut found, mut count): (VecDeque<_>, _, _) = (folders.into_iter().collect(), Vec::new(), 0);
    while let Some(folder) = waiting.pop_front().filter(|_| count < MOST_ENTRIES) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            count += 1;
            if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                found.push(entry);
            } else if enters(&entry.file_name().to_string_lossy()) {
                waiting.push_back(entry.path());
            }
        }
    }
    found
}

/// Each place outside the folders that one of their links leads to or through.
pub fn link_targets(folders: &[PathBuf]) -> Vec<PathBuf> {
    let follow = |link: &PathBuf| {
        let target = link.parent()?.join(fs::read_link(link).ok()?);
        Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
    };
    let links = entries(folders.to_vec(), |name| name != ".git" && name != "__pycache__").into_iter();
    let links = links.filter(|it| it.file_type().is_ok_and(|it| it.is_symlink())).map(|it| it.path());
    let first_outside = |link: PathBuf| {
        let mut steps = std::iter::successors(Some(link), follow).skip(1);
        steps.find(|path| !folders.iter().any(|folder| path.starts_with(folder)))
    };
    let mut targets: Vec<_> = links.filter(|it| it.exists()).filter_map(first_outside).collect();
    targets.sort();
    targets.dedup_by(|inner, outer| inner.starts_with(outer));
    targets
}
