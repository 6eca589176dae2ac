//! The headers and libraries that are installed on this machine. The compiler is asked where they are.

use crate::cache::{CacheArea, Key};
use crate::error::{At, Error, Result};
use crate::tools::{self, Tool};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io::Read, sync::OnceLock};

/// Each of glibc's headers says this near its start, but for those that only include another.
const GLIBC_MARK: &[u8] = b"GNU C Library";
/// These are not marked so, and belong to the C or C++ library all the same.
const RUNTIME_FOLDERS: [&str; 5] = ["bits", "c++", "gnu", "rpc", "sys"];

/// The system's folders of headers, in the order in which clang searches them.
fn header_folders() -> Result<&'static [PathBuf]> {
    static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();
    if let Some(folders) = FOLDERS.get() {
        return Ok(folders);
    }
    let entry = CacheArea::RUNTIMES.entry(Key::default().bytes("header folders").tool(Tool::Clang)?, |entry| {
        let mut clang = Tool::Clang.command()?;
        let answer = tools::run_step("asking clang", clang.args(["-nobuiltininc", "-v", "-E", "-xc", "/dev/null"]))?;
        fs::write(entry.join("answer"), answer.stderr).at(entry)
    })?;
    let answer = crate::files::read_text(&entry.join("answer"))?;
    let listed =
        answer.lines().skip_while(|it| !it.starts_with("#include <")).skip(1).map_while(|it| it.strip_prefix(' '));
    Ok(FOLDERS.get_or_init(|| listed.map(PathBuf::from).collect()))
}

/// `package` is the one of Debian's that has it.
pub fn header(name: &str, package: &str) -> Result<PathBuf> {
    let found = header_folders()?.iter().map(|folder| folder.join(name)).find(|path| path.exists());
    found.ok_or_else(|| tools::not_installed(&format!("the header {name}"), package))
}

fn is_glibcs(header: &Path) -> bool {
    let mut start = Vec::new();
    fs::File::open(header).and_then(|file| file.take(1024).read_to_end(&mut start)).is_ok()
        && memchr::memmem::find(&start, GLIBC_MARK).is_some()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path())
}

/// A folder of links to the headers of installed libraries. It lacks glibc's, which would not fit our own C library.
pub fn library_headers() -> Result<PathBuf> {
    let folders = header_folders()?;
    let times =
        folders.iter().filter_map(|it| fs::metadata(it).ok()).map(|it| format!("{}.{}", it.mtime(), it.mtime_nsec()));
    let entry =
        CacheArea::RUNTIMES.entry(Key::default().bytes("libraries' headers").words(folders).words(times), |entry| {
            let links = entry.join("include");
            fs::create_dir(&links).at(&links)?;
            for path in folders.iter().flat_map(|folder| entries(folder)) {
                let (name, is_searched) = (path.file_name().unwrap_or_default(), folders.contains(&path));
                let is_runtimes = RUNTIME_FOLDERS.iter().any(|it| name == *it)
                    || is_glibcs(&path)
                    || entries(&path).any(|it| is_glibcs(&it));
                // Debian's headers reach those of one processor by their folder, as in <x86_64-linux-gnu/python3.13/pyconfig.h>.
                if (is_searched || !is_runtimes) && links.join(name).symlink_metadata().is_err() {
                    symlink(&path, links.join(name)).at(&links)?;
                }
            }
            Ok(())
        })?;
    Ok(entry.join("include"))
}

/// Whether `-l` names a part of the C library, the C++ library or the compiler's.
pub fn is_built_in(library: &str) -> bool {
    "c m rt pthread crypt util xnet resolv dl atomic gcc gcc_s gcc_eh stdc++ stdc++fs supc++ c++ c++abi unwind"
        .split(' ')
        .any(|it| it == library)
}

/// The file that `-l` names, in one of these folders or else where the system has it.
pub fn library(name: &str, folders: &[PathBuf]) -> Result<PathBuf> {
    let files = ["so", "a"].map(|extension| format!("lib{name}.{extension}"));
    let mut places: Vec<_> = folders.iter().flat_map(|folder| files.iter().map(|file| folder.join(file))).collect();
    for file in &files {
        places.extend(tools::library_file(file)?.and_then(|path| path.canonicalize().ok()));
    }
    let missing = || Error::Harness(format!("-l{name}: there is no {}; name its folder with -L", files.join(" or ")));
    places.into_iter().find(|path| path.is_file()).ok_or_else(missing)
}
