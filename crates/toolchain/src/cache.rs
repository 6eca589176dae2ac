//! The per-user cache: folders that are keyed by their inputs, built under a lock, and appear whole or not at all.

use crate::{
    error::{At, Error, Result},
    manifest,
    tools::Tool,
};
use sha2::{Digest, Sha256};
use std::{
    env,
    ffi::OsStr,
    fs::{self, File},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// An entry that was used this recently may still be in use, so it is never evicted.
const GRACE: Duration = Duration::from_secs(60 * 60);
/// Eviction looks at every entry, so their number is bounded too.
const MOST_ENTRIES: u64 = 1000;
const MIB: u64 = 1 << 20;

/// A digest of everything that an entry is made from.
#[derive(Clone, Default)]
pub struct Key(Sha256);

impl Key {
    pub fn bytes(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.update((bytes.as_ref().len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub fn words(self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        words.into_iter().fold(self, |key, word| key.bytes(word.as_ref().as_bytes())).bytes([0])
    }

    /// A tool is known by its file's size and time, since asking for its version costs more than a cache hit.
    pub fn tool(self, tool: Tool) -> Result<Self> {
        let path = tool.path()?;
        let file = fs::metadata(&path).at(&path)?;
        Ok(self.bytes(format!("{} {} {}", file.len(), file.mtime(), file.mtime_nsec())))
    }

    fn name(self) -> String {
        hex::encode(&self.0.finalize()[..12])
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The cache's folder. All of it can be deleted whenever Anabranch is not running.
pub fn cache_folder() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = variable("ANABRANCH_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("anabranch")))
        .or_else(|| Some(env::home_dir()?.join(".cache/anabranch")))
        .ok_or(Error::NoCache)?;
    std::path::absolute(&folder).at(&folder)
}

/// A part of the cache with entries of one kind, and a bound on their size.
#[derive(Clone, Copy)]
pub struct CacheArea {
    name: &'static str,
    capacity: u64,
}

impl CacheArea {
    pub const SOURCES: Self = Self { name: "sources", capacity: u64::MAX };
    pub const MUSL: Self = Self { name: "musl", capacity: 100 * MIB };
    pub const LIBCXX: Self = Self { name: "libcxx", capacity: 100 * MIB };
    pub const INTERPRETER_OBJECTS: Self = Self { name: "interpreter-objects", capacity: 600 * MIB };
    pub const INTERPRETERS: Self = Self { name: "interpreters", capacity: 300 * MIB };
    pub const STOCK_INTERPRETERS: Self = Self { name: "stock-interpreters", capacity: 600 * MIB };
    pub const RUNTIMES: Self = Self { name: "runtimes", capacity: 100 * MIB };
    pub const PROGRAMS: Self = Self { name: "programs", capacity: 500 * MIB };
    pub const RUST: Self = Self { name: "rust", capacity: 2000 * MIB };
    pub const REPLAYS: Self = Self { name: "replays", capacity: 500 * MIB };

    pub fn folder(self) -> Result<PathBuf> {
        let folder = cache_folder()?.join(self.name);
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(folder)
    }

    /// The entry for `key`. If there is none or it is damaged, `build` fills an empty folder, which then moves into place.
    pub fn entry(self, key: Key, build: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        entry_in(&self.folder()?, self.capacity, key, build)
    }
}

/// Waits until no other process or thread holds `path`. The lock ends with the file, or with the process.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::create(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}

fn entry_in(area: &Path, capacity: u64, key: Key, build: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let name = key.name();
    let entry = area.join(&name);
    if let Ok(folder) = File::open(&entry)
        && manifest::is_whole(&entry)
    {
        // The time only orders evictions, so a cache that is read-only still serves.
        folder.set_modified(SystemTime::now()).ok();
        return Ok(entry);
    }
    // Keys share 256 locks, so that lock files neither pile up nor need deleting while they are waited for.
    let _lock = lock(&area.join(format!("{}.lock", &name[..2])))?;
    if !manifest::is_whole(&entry) {
        let draft = tempfile::Builder::new().prefix("draft-").tempdir_in(area).at(area)?;
        build(draft.path())?;
        manifest::write(draft.path())?;
        discard(area, &entry);
        fs::rename(draft.path(), &entry).at(&entry)?;
        evict(area, capacity);
    }
    Ok(entry)
}

/// It moves first, so that nobody finds half of it.
fn discard(area: &Path, entry: &Path) {
    if let Ok(bin) = tempfile::Builder::new().prefix("draft-").tempdir_in(area) {
        fs::rename(entry, bin.path().join("entry")).ok();
    }
}

fn size(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(file) if file.is_dir() => fs::read_dir(path).into_iter().flatten().flatten().map(|e| size(&e.path())).sum(),
        Ok(file) => file.len(),
        Err(_) => 0,
    }
}

/// Deletes the least recently used entries beyond `capacity`, and the drafts of builds that were killed.
fn evict(area: &Path, capacity: u64) {
    let age = |entry: fs::DirEntry| {
        let folder = entry.metadata().ok().filter(fs::Metadata::is_dir)?;
        Some((folder.modified().ok()?.elapsed().unwrap_or_default(), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(area).into_iter().flatten().flatten().filter_map(age).collect();
    if entries.iter().all(|&(age, _)| age < GRACE) {
        return;
    }
    entries.sort();
    let mut total = 0;
    for (age, path) in entries {
        total += size(&path).max(capacity / MOST_ENTRIES);
        let draft = path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"draft-"));
        if age >= GRACE && (draft || total > capacity) {
            discard(area, &path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU32, Ordering};

    #[test]
    fn a_damaged_entry_is_built_again() {
        let area = tempfile::tempdir().unwrap();
        let get = || entry_in(area.path(), MIB, Key::default(), fill).unwrap();
        let write = |name: &str, bytes: &[u8]| {
            fs::write(get().join(name), bytes).unwrap();
        };
        for damage in [&[0; 99][..], &[1; 100]] {
            let file = get().join("file");
            write("file", damage);
            File::open(&file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            assert_eq!(fs::read(get().join("file")).unwrap(), [0; 100]);
        }
        fs::remove_file(get().join("file")).unwrap();
        assert!(get().join("file").exists());
        write("manifest.json", b"[{");
        assert!(manifest::is_whole(&get()));
    }

    fn fill(folder: &Path) -> Result<()> {
        fs::write(folder.join("file"), [0; 100]).at(folder)
    }

    #[test]
    fn an_entry_is_built_once_however_many_ask() {
        let area = tempfile::tempdir().unwrap();
        let builds = AtomicU32::new(0);
        let ask = || {
            let build = |folder: &Path| {
                builds.fetch_add(1, Ordering::Relaxed);
                fill(folder)
            };
            assert!(entry_in(area.path(), MIB, Key::default(), build).unwrap().join("file").exists());
        };
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(ask))));
        assert_eq!(builds.into_inner(), 1);
    }

    #[test]
    fn a_failed_build_leaves_no_entry() {
        let area = tempfile::tempdir().unwrap();
        let failing = |folder: &Path| fill(folder).and(Err(Error::NoMain));
        assert!(entry_in(area.path(), MIB, Key::default(), failing).is_err());
        assert_eq!(size(area.path()), 0);
    }

    #[test]
    fn the_least_recently_used_entry_is_evicted() {
        let area = tempfile::tempdir().unwrap();
        let entry = |name: &str| entry_in(area.path(), 250, Key::default().bytes(name), fill).unwrap();
        let (used, idle) = (entry("used"), entry("idle"));
        File::open(&used).unwrap().set_modified(SystemTime::now() - GRACE * 3).unwrap();
        File::open(&idle).unwrap().set_modified(SystemTime::now() - GRACE * 2).unwrap();
        entry("used");
        let new = entry("new");
        assert_eq!([used.exists(), idle.exists(), new.exists()], [true, false, true]);
    }

    #[test]
    fn keys_tell_where_one_part_ends() {
        assert_ne!(Key::default().bytes("ab").bytes("c").name(), Key::default().bytes("a").bytes("bc").name());
    }
}
