//! One line of JSON for each test, written just before it: what a resumed run must know of that test.

use crate::error::at;
use crate::header::stable_hash;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// A hash of the layout of the symbolic input.
    pub shape: u64,
    /// The value of each symbolic byte.
    #[serde(with = "hex")]
    pub input: Vec<u8>,
    /// The names of the edges that its worker knew of no test for.
    #[serde(rename = "points", skip_serializing_if = "Vec::is_empty")]
    pub edges: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<u64>,
    /// When it was written, if it has lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f32>,
    /// The high-level path, if it is a script's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<u64>,
}

/// The `shape` and the `input` of an [`Entry`].
pub type EarlierTest = (u64, Vec<u8>);

impl Entry {
    pub(crate) fn input_hash(&self) -> u64 {
        stable_hash(self.shape.to_le_bytes().into_iter().chain(self.input.iter().copied()))
    }
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// Visits the entries of the first `tests` tests, and cuts off the rest. Those that are missing stay so.
    pub fn open(path: &Path, tests: u64, mut visit: impl FnMut(u64, Entry)) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let (mut reader, mut line, mut length, mut count) = (BufReader::new(&file), Vec::new(), 0, 0);
        while count < tests && reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            serde_json::from_slice(&line).into_iter().for_each(|entry| visit(count, entry));
            (length, count) = (length + line.len() as u64, count + 1);
            line.clear();
        }
        file.set_len(length)?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(&b"\n".repeat((tests - count) as usize))?;
        Ok(Self { path: path.to_owned(), file })
    }

    pub fn append(&mut self, entry: &Entry) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        self.file.write_all(&line).map_err(at("write", &self.path))
    }

    pub fn flush(&self) -> io::Result<()> {
        self.file.sync_data().map_err(at("write", &self.path))
    }
}
