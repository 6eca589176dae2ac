//! The helper runs under bubblewrap: no network, no capabilities, its own process ids, and of the host only libraries, read-only.

use anabranch_elf::SYSTEM_LIBRARIES;
use anabranch_toolchain::tools::{self, Tool};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SEARCH_PATH: &str = "LD_LIBRARY_PATH";

/// A file, and each library that it needs.
fn with_libraries(path: &Path) -> Vec<PathBuf> {
    let needed = fs::read(path).ok().and_then(|bytes| anabranch_elf::libraries(path, &bytes, |_| true).ok());
    needed.into_iter().flatten().map(|it| it.0).chain([path.to_owned()]).collect()
}

pub fn command(helper: &Path, libraries: &[PathBuf]) -> Result<Command, String> {
    let mut bwrap = Tool::Sandbox.command().map_err(|error| error.to_string())?;
    bwrap.env_clear().args(["--unshare-all", "--unshare-user", "--new-session", "--die-with-parent"]);
    bwrap.args(["--cap-drop", "ALL"]).args(tools::throwaway_root());
    bwrap.args(["--dev", "/dev", "--dir", "/tmp", "--chdir", "/tmp"]);
    let folders = env::var_os(SEARCH_PATH).unwrap_or_default();
    bwrap.env(SEARCH_PATH, &folders);
    let files = libraries.iter().map(PathBuf::as_path).chain([helper]).flat_map(with_libraries);
    let mut shown = Vec::<PathBuf>::new();
    for path in SYSTEM_LIBRARIES.map(PathBuf::from).into_iter().chain(env::split_paths(&folders)).chain(files) {
        if path.is_absolute() && !shown.iter().any(|it| path.starts_with(it)) {
            bwrap.arg("--ro-bind-try").args([&path, &path]);
            shown.push(path);
        }
    }
    bwrap.arg("--").arg(helper).args(libraries);
    Ok(bwrap)
}
