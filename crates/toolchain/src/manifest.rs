//! The list of the files in an entry of the cache, by which a damaged entry is known.

use crate::error::{At, Error, Result};
use crate::files;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

const NAME: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
struct Listed {
    path: PathBuf,
    size: u64,
    modified: (i64, i64),
    digest: String,
}

fn digest(path: &Path) -> io::Result<String> {
    fs::read(path).map(|bytes| hex::encode(Sha256::digest(bytes)))
}

/// Links are left out, since what they lead to is not the entry's.
fn list(entry: &Path, within: &Path, listed: &mut Vec<Listed>) -> io::Result<()> {
    for file in fs::read_dir(entry.join(within))? {
        let file = file?;
        let (path, about) = (within.join(file.file_name()), file.metadata()?);
        if about.is_dir() {
            list(entry, &path, listed)?;
        } else if about.is_file() {
            let modified = (about.mtime(), about.mtime_nsec());
            listed.push(Listed { path, size: about.len(), modified, digest: digest(&file.path())? });
        }
    }
    Ok(())
}

pub fn write(entry: &Path) -> Result<()> {
    let mut listed = Vec::new();
    list(entry, Path::new(""), &mut listed).at(entry)?;
    let text = serde_json::to_vec(&listed).map_err(|error| Error::fault("listing an entry of the cache", error))?;
    files::write(&entry.join(NAME), text)
}

/// A file is read only if its time has changed, as it does when a cache is copied. An earlier release wrote no manifest.
pub fn is_whole(entry: &Path) -> bool {
    let is_same = |it: &Listed| {
        let path = entry.join(&it.path);
        let Ok(about) = fs::metadata(&path) else { return false };
        about.len() == it.size
            && ((about.mtime(), about.mtime_nsec()) == it.modified || digest(&path).is_ok_and(|now| now == it.digest))
    };
    match fs::read(entry.join(NAME)) {
        Ok(text) => serde_json::from_slice::<Vec<Listed>>(&text).is_ok_and(|all| all.iter().all(is_same)),
        Err(_) => fs::read_dir(entry).is_ok_and(|mut files| files.next().is_some()),
    }
}
