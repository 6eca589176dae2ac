//! The shared libraries that a file needs, found as the loader would find them.

use crate::identify::{self, dynamic_texts, loader};
use crate::{Error, Result};
use object::elf;
use std::fs;
use std::path::{Path, PathBuf};

/// What of the host every dynamic program sees, in the engine and in the sandbox.
pub const SYSTEM_LIBRARIES: [&str; 6] =
    ["/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/etc/ld.so.cache"];
const DEFAULT_FOLDERS: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];

/// The loader of a dynamic program, and then the folders that the file itself names for its libraries.
pub fn search_path(path: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    let Ok(file) = identify::parse(path, bytes) else { return Vec::new() };
    let origin = path.parent().unwrap_or(path).to_string_lossy();
    let lists = [elf::DT_RPATH, elf::DT_RUNPATH].into_iter().flat_map(|tag| dynamic_texts(&file, tag));
    let lists: Vec<_> = lists.map(|list| list.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin)).collect();
    let folders = lists.iter().flat_map(|list| list.split(':')).map(PathBuf::from);
    loader(&file).map(PathBuf::from).into_iter().chain(folders).filter(|it| it.is_absolute()).collect()
}

fn configured_folders() -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir("/etc/ld.so.conf.d").into_iter().flatten().flatten().map(|it| it.path()).collect();
    files.sort();
    let texts: Vec<_> = files.iter().filter_map(|it| fs::read_to_string(it).ok()).collect();
    texts
        .iter()
        .flat_map(|it| it.lines())
        .filter(|it| it.starts_with('/'))
        .chain(DEFAULT_FOLDERS)
        .map(PathBuf::from)
        .collect()
}

/// The loader and each library, with its bytes. Those that `is_wanted` refuses by their name are left out, with all that only they need.
pub fn libraries(path: &Path, bytes: &[u8], is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let (mut found, mut folders) = (vec![(path.to_owned(), bytes.to_vec())], Vec::new());
    let (system, mut names, mut next) = (configured_folders(), Vec::new(), 0);
    while let Some((path, bytes)) = found.get(next).cloned() {
        let file = identify::parse(&path, &bytes)?;
        folders.extend(search_path(&path, &bytes));
        for library in loader(&file).into_iter().chain(dynamic_texts(&file, elf::DT_NEEDED)) {
            let name = library.rsplit('/').next().unwrap_or_default().to_owned();
            if names.contains(&name) || !is_wanted(&name) {
                continue;
            }
            let places = folders.iter().chain(&system).map(|folder| folder.join(&library));
            let read = |place: PathBuf| {
                Some(fs::read(&place).ok()?).filter(|it| identify::parse(&place, it).is_ok()).map(|it| (place, it))
            };
            found.push({ places }.find_map(read).ok_or_else(|| Error::MissingLibrary { path: path.clone(), library })?);
            names.push(name);
        }
        next += 1;
    }
    Ok(found.split_off(1))
}
