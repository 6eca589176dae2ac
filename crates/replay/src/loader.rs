//! What of the host a dynamic program needs in order to start.

use anabranch_elf::{SYSTEM_LIBRARIES, search_path};
use std::path::{Path, PathBuf};

/// The loader and the folders that it searches, or `None` for a static program. A script gets the system's programs.
/// No folder that would hide one of `own` is among them.
pub(crate) fn libraries(program: &Path, bytes: &[u8], own: &[&str]) -> Option<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = SYSTEM_LIBRARIES.map(PathBuf::from).into();
    if anabranch_elf::form(program, bytes).is_err() {
        paths.extend(["/usr/bin", "/bin"].map(PathBuf::from));
        return Some(paths);
    }
    for path in Some(search_path(program, bytes)).filter(|it| !it.is_empty())? {
        let hides = own.iter().any(|own| Path::new(own).starts_with(&path));
        if !paths.iter().any(|shown| path.starts_with(shown)) && !hides {
            paths.push(path);
        }
    }
    Some(paths)
}
