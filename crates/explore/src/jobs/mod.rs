//! A job is a few states as bytes. It holds what they do not share with the *base*, the states that the run starts from.
//! Other threads, the disk and a cluster all get their work in this form, so no two workers share any memory.

mod base;
mod states;

pub use base::Foundation;
pub use states::Choice;

use crate::Error;
use crate::envelope::Envelope;
use crate::saved::{Shelf, at};
use anabranch_pack::packed;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

/// The version changes with anything that is packed, and with what the engine makes of it.
pub const JOB: Envelope = Envelope { magic: b"anabranch job\n", version: 3 };

/// Each side of a run accounts for all inputs by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Main,
    Scouts,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Main, Self::Scouts];
}

/// An amount of work.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Load {
    pub states: usize,
    /// Whether a complete exploration cannot do without it.
    pub is_needed: bool,
}

impl Load {
    pub fn add(&mut self, more: Load) {
        self.states += more.states;
        self.is_needed |= more.is_needed;
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Label {
    pub side: Side,
    pub load: Load,
}

anabranch_pack::plain!(Label);

pub struct Job {
    pub label: Label,
    body: Body,
}

enum Body {
    Bytes(Vec<u8>),
    File(JobFile),
}

/// A job on its way to another machine.
pub struct Parcel {
    label: Label,
    bytes: Vec<u8>,
}

packed!(Parcel { label, bytes });

/// It is removed when it is dropped, unless the saved frontier names it.
pub struct JobFile {
    path: PathBuf,
    is_kept: AtomicBool,
}

pub fn damaged() -> Error {
    Error::Input("a saved state is damaged; `anabranch resume` will explore again, and keep the tests".into())
}

impl Job {
    pub fn new(label: Label, bytes: Vec<u8>) -> Self {
        Self { label, body: Body::Bytes(bytes) }
    }

    pub fn filed(label: Label, file: JobFile) -> Self {
        Self { label, body: Body::File(file) }
    }

    pub fn filed_on(&self, shelf: &Shelf) -> Result<Self, Error> {
        Ok(Self::filed(self.label, shelf.put(&self.bytes()?)?))
    }

    pub fn file(&self) -> Option<&JobFile> {
        if let Body::File(file) = &self.body { Some(file) } else { None }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        match &self.body {
            Body::Bytes(bytes) => Ok(bytes.into()),
            Body::File(file) => file.read().map(Cow::from),
        }
    }

    pub fn parcel(&self) -> Result<Parcel, Error> {
        Ok(Parcel { label: self.label, bytes: self.bytes()?.into_owned() })
    }
}

impl From<Parcel> for Job {
    fn from(Parcel { label, bytes }: Parcel) -> Self {
        Self::new(label, bytes)
    }
}

impl JobFile {
    pub fn write(path: PathBuf, body: &[u8]) -> io::Result<Self> {
        let file = Self { path, is_kept: false.into() };
        fs::write(&file.path, JOB.seal(body)).map_err(at("write", &file.path))?;
        Ok(file)
    }

    pub fn existing(path: PathBuf) -> Self {
        Self { path, is_kept: true.into() }
    }

    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let bytes = fs::read(&self.path).map_err(at("read", &self.path))?;
        JOB.open(&bytes).map(<[u8]>::to_vec).map_err(|_| damaged())
    }

    /// Makes sure that it outlasts a loss of power.
    pub fn flush(&self) -> io::Result<()> {
        match self.is_kept.load(Ordering::Relaxed) {
            true => Ok(()),
            false => File::open(&self.path).and_then(|file| file.sync_data()).map_err(at("write", &self.path)),
        }
    }

    pub fn keep(&self, keeps: bool) {
        self.is_kept.store(keeps, Ordering::Relaxed);
    }
}

impl Drop for JobFile {
    fn drop(&mut self) {
        if !*self.is_kept.get_mut() {
            drop(fs::remove_file(&self.path));
        }
    }
}
