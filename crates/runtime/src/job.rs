//! A job is some of an executor's work, as bytes. Other threads, the disk and a cluster all get their work in this
//! form, so no two workers share any memory. A job leaves out what it shares with the *base snapshot*, which holds the
//! initial states.

use crate::error::{Error, at};
use crate::header::FileHeader;
use anabranch_pack::Pack;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// The version changes with anything that is packed, and with what the engine makes of it.
pub const JOB: FileHeader = FileHeader { magic: b"anabranch job\n", version: 5 };

/// The most executors that one run has.
pub const EXECUTORS: usize = 3;

/// Names one of a run's executors, on all workers alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "usize", into = "usize")]
pub struct ExecutorId(usize);

impl ExecutorId {
    /// The one that a run starts with.
    pub const PRIMARY: Self = Self(0);
    pub const SECONDARY: Self = Self(1);
    /// One that only adds to the corpus. Its work never ends, and it has no states.
    pub const FUZZER: Self = Self(2);
    pub const ALL: [Self; EXECUTORS] = [Self::PRIMARY, Self::SECONDARY, Self::FUZZER];
    /// Each accounts for all inputs by itself, so the run is over as soon as one of them has no work left.
    pub const EXHAUSTIVE: [Self; 2] = [Self::PRIMARY, Self::SECONDARY];

    pub fn index(self) -> usize {
        self.0
    }

    /// All of them, in an order that changes with `round`, so that none always comes last.
    pub(crate) fn rotated(round: u64) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().cycle().skip(round as usize % EXECUTORS).take(EXECUTORS)
    }
}

impl TryFrom<usize> for ExecutorId {
    type Error = &'static str;

    fn try_from(index: usize) -> Result<Self, Self::Error> {
        Self::ALL.get(index).copied().ok_or("no such executor")
    }
}

impl From<ExecutorId> for usize {
    fn from(id: ExecutorId) -> usize {
        id.0
    }
}

/// An amount of work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Load {
    pub states: usize,
    /// Whether a complete exploration cannot do without it.
    pub is_needed: bool,
}

/// One for each executor.
pub type Loads = [Load; EXECUTORS];

impl Load {
    pub fn add(&mut self, more: Load) {
        self.states += more.states;
        self.is_needed |= more.is_needed;
    }

    /// The loads if one executor has this one, and the others have nothing.
    pub fn of(self, executor: ExecutorId) -> Loads {
        ExecutorId::ALL.map(|id| if id == executor { self } else { Load::default() })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Label {
    pub executor: ExecutorId,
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
#[derive(Pack)]
pub(crate) struct ShippedJob {
    label: Label,
    bytes: Vec<u8>,
}

/// It is removed when it is dropped, unless a checkpoint names it.
pub(crate) struct JobFile {
    path: PathBuf,
    is_kept: AtomicBool,
}

/// The folder for the jobs of checkpoints, and for those that memory has no room for.
pub(crate) struct SpillDirectory {
    pub path: PathBuf,
    next: AtomicU64,
}

impl Job {
    pub fn new(label: Label, bytes: Vec<u8>) -> Self {
        Self { label, body: Body::Bytes(bytes) }
    }

    pub(crate) fn in_file(label: Label, file: JobFile) -> Self {
        Self { label, body: Body::File(file) }
    }

    pub(crate) fn spilled_to(&self, directory: &SpillDirectory) -> Result<Self, Error> {
        Ok(Self::in_file(self.label, directory.put(&self.bytes()?)?))
    }

    pub(crate) fn file(&self) -> Option<&JobFile> {
        if let Body::File(file) = &self.body { Some(file) } else { None }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        match &self.body {
            Body::Bytes(bytes) => Ok(bytes.into()),
            Body::File(file) => file.read().map(Cow::from),
        }
    }

    pub(crate) fn ship(&self) -> Result<ShippedJob, Error> {
        Ok(ShippedJob { label: self.label, bytes: self.bytes()?.into_owned() })
    }
}

impl From<ShippedJob> for Job {
    fn from(ShippedJob { label, bytes }: ShippedJob) -> Self {
        Self::new(label, bytes)
    }
}

impl JobFile {
    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let bytes = fs::read(&self.path).map_err(at("read", &self.path))?;
        JOB.open(&bytes).map(<[u8]>::to_vec).map_err(|_| Error::damaged_job())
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

impl SpillDirectory {
    pub fn new(path: PathBuf) -> Self {
        Self { path, next: AtomicU64::new(1) }
    }

    pub fn put(&self, body: &[u8]) -> io::Result<JobFile> {
        fs::create_dir_all(&self.path).map_err(at("create", &self.path))?;
        let path = self.path.join(format!("{}.job", self.next.fetch_add(1, Ordering::Relaxed)));
        let file = JobFile { path, is_kept: false.into() };
        fs::write(&file.path, JOB.seal(body)).map_err(at("write", &file.path))?;
        Ok(file)
    }

    /// A file that an earlier run has left.
    pub fn existing(&self, name: &str) -> Option<JobFile> {
        let number: u64 = name.strip_suffix(".job")?.parse().ok()?;
        self.next.fetch_max(number.checked_add(1)?, Ordering::Relaxed);
        Some(self.path.join(name)).filter(|path| path.is_file()).map(|path| JobFile { path, is_kept: true.into() })
    }
}
