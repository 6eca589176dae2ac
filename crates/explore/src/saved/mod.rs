//! The folder `saved` of a run's results: all that `resume` needs, and the jobs for which memory has no room.
//!
//! The frontier is replaced in one step, and names only files that are whole. So a crash leaves the last one usable.

mod earlier;
mod journal;

pub use earlier::{EarlierTests, Sieve};
pub use journal::{Entry, Journal};

use crate::account::Account;
use crate::jobs::{self, Job, JobFile, Label};
use crate::ledger::Known;
use crate::{Error, Options, envelope};
use anabranch_ir::Program;
use anabranch_results::Summary;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

const FORMAT: u32 = 1;
const FRONTIER: &str = "frontier.json";
const JOURNAL: &str = "journal.jsonl";

/// What every format of the frontier has.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// Names the engine and the translated program. The states mean nothing to any other.
    build: String,
    /// The SHA-256 of each of a script's files under test.
    sources: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Frontier {
    header: Header,
    base: String,
    jobs: Vec<(String, Label)>,
    has_scouts: bool,
    account: Account,
    known: Known,
    /// The tests whose paths may still be among the jobs, by their places in the journal. The last range is open.
    earlier: Vec<Range<u64>>,
}

/// A run at one moment: the work that is done, and all that is left.
#[derive(Default)]
pub struct Snapshot {
    pub jobs: Vec<Arc<Job>>,
    pub has_scouts: bool,
    pub account: Account,
    /// The paths of so many tests have surely ended.
    pub tests: u64,
}

/// What a run starts from.
#[derive(Default)]
pub struct Outset {
    /// Without a base, it starts from the beginning.
    pub base: Option<Vec<u8>>,
    pub snapshot: Snapshot,
    pub known: Known,
    pub earlier: Vec<Entry>,
    /// Why it starts from the beginning although a frontier was saved.
    pub notice: Option<&'static str>,
}

/// A folder for jobs.
pub struct Shelf {
    folder: PathBuf,
    next: AtomicU64,
}

pub struct Saver<'a> {
    shelf: &'a Shelf,
    programs: Vec<&'a Program>,
    build: OnceLock<String>,
    sources: BTreeMap<String, String>,
    earlier: Vec<Range<u64>>,
    base: Option<JobFile>,
    /// Those that the frontier on the disk names.
    jobs: Vec<Arc<Job>>,
}

pub fn at(doing: &str, path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {doing} {}: {error}", path.display()))
}

impl Snapshot {
    /// Adds a worker's part.
    pub fn add(&mut self, part: Snapshot) {
        self.jobs.extend(part.jobs);
        self.has_scouts |= part.has_scouts;
        self.account.add(part.account);
    }
}

impl Shelf {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, next: AtomicU64::new(1) }
    }

    pub fn put(&self, body: &[u8]) -> io::Result<JobFile> {
        fs::create_dir_all(&self.folder).map_err(at("create", &self.folder))?;
        JobFile::write(self.folder.join(format!("{}.job", self.next.fetch_add(1, Ordering::Relaxed))), body)
    }

    /// A file that an earlier run has left.
    fn take(&self, name: &str) -> Option<JobFile> {
        let number: u64 = name.strip_suffix(".job")?.parse().ok()?;
        self.next.fetch_max(number.checked_add(1)?, Ordering::Relaxed);
        Some(self.folder.join(name)).filter(|path| path.is_file()).map(JobFile::existing)
    }
}

impl<'a> Saver<'a> {
    pub fn new(shelf: &'a Shelf, program: &'a Program, options: &'a Options) -> Self {
        let programs = std::iter::once(program).chain(options.programs.iter().map(|(_, it)| &**it)).collect();
        let (build, sources, earlier, base, jobs) = Default::default();
        Self { shelf, programs, build, sources, earlier, base, jobs }
    }

    fn build(&self) -> &str {
        self.build.get_or_init(|| {
            let digests = self.programs.iter().map(|program| envelope::digest(&program.encode().unwrap_or_default()));
            format!("{} {} {}", env!("CARGO_PKG_VERSION"), jobs::JOB.version, digests.collect::<Vec<_>>().join(" "))
        })
    }

    /// Opens the folder for a run that has written `results` so far.
    pub fn open(&mut self, results: &Summary) -> Result<(Outset, Journal), Error> {
        let folder = &self.shelf.folder;
        fs::create_dir_all(folder).map_err(at("create", folder))?;
        let mut outset = match fs::read(folder.join(FRONTIER)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Outset::default(),
            bytes => self.read(&bytes.map_err(at("read", &folder.join(FRONTIER)))?, results.tests)?,
        };
        if outset.base.is_none() {
            self.earlier = std::iter::once(0..u64::MAX).collect();
            drop(fs::remove_file(folder.join(FRONTIER)));
        }
        self.earlier.iter_mut().for_each(|range| range.end = range.end.min(results.tests));
        self.sweep();
        let visit = |number, entry: Entry| {
            match outset.base {
                Some(_) if number >= outset.known.tests => outset.known.add(number + 1, &entry),
                // Points and nodes may be another build's. They are learned again as the tests' paths end.
                _ => outset.known.add_lines(number + 1, &entry),
            }
            outset.earlier.extend(Some(entry).filter(|_| self.earlier.iter().any(|range| range.contains(&number))));
        };
        let path = folder.join(JOURNAL);
        let journal = Journal::open(&path, results.tests, visit).map_err(at("write", &path))?;
        (outset.known.tests, outset.known.bugs) = (results.tests, results.bugs.clone());
        Ok((outset, journal))
    }

    fn read(&mut self, bytes: &[u8], tests: u64) -> Result<Outset, Error> {
        #[derive(Deserialize)]
        struct AnyFrontier {
            header: Header,
        }

        let again = |notice| Ok(Outset { notice: Some(notice), ..Outset::default() });
        let damaged = || again("the saved states are damaged");
        let Ok(AnyFrontier { header }) = serde_json::from_slice(bytes) else { return damaged() };
        if header.format > FORMAT {
            return Err(Error::Input("the run was saved by a newer Anabranch; resume it with that one".into()));
        }
        if let Some((file, _)) = header.sources.iter().find(|&(file, digest)| source_digest(file) != *digest) {
            return Err(Error::Input(format!(
                "{file} has changed since the run began; restore it, or start a new run"
            )));
        }
        if header.build != self.build() {
            return again("the states were saved by another version of Anabranch or of the compiler");
        }
        let Ok(frontier) = serde_json::from_slice::<Frontier>(bytes) else { return damaged() };
        let jobs = frontier.jobs.iter().map(|(name, label)| Some(Arc::new(Job::filed(*label, self.shelf.take(name)?))));
        let (Some(jobs), Some(file)) = (jobs.collect::<Option<Vec<_>>>(), self.shelf.take(&frontier.base)) else {
            return damaged();
        };
        let is_whole = frontier.known.tests <= tests && jobs.iter().all(|job| job.bytes().is_ok());
        let Some(base) = file.read().ok().filter(|_| is_whole) else { return damaged() };
        (self.sources, self.earlier, self.base, self.jobs) =
            (header.sources, frontier.earlier, Some(file), jobs.clone());
        let snapshot = Snapshot { jobs, has_scouts: frontier.has_scouts, account: frontier.account, tests };
        Ok(Outset { base: Some(base), snapshot, known: frontier.known, ..Outset::default() })
    }

    /// Removes the jobs that a crash has left, and that the frontier does not name.
    fn sweep(&self) {
        let files = self.jobs.iter().filter_map(|job| job.file()).chain(&self.base);
        let named: rustc_hash::FxHashSet<_> = files.map(JobFile::name).collect();
        for entry in fs::read_dir(&self.shelf.folder).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(|name| name.ends_with(".job") && !named.contains(name)) {
                drop(fs::remove_file(entry.path()));
            }
        }
    }

    /// The tests of `known` must be on the disk.
    pub fn save(&mut self, base: &[u8], snapshot: Snapshot, known: Known) -> Result<(), Error> {
        let Snapshot { jobs, has_scouts, account, tests } = snapshot;
        let filed = |job: Arc<Job>| if job.file().is_some() { Ok(job) } else { job.filed_on(self.shelf).map(Arc::new) };
        let jobs: Vec<_> = jobs.into_iter().map(filed).collect::<Result<_, Error>>()?;
        let base = match self.base.take() {
            Some(file) => file,
            None => self.shelf.put(base)?,
        };
        for file in account.files.keys() {
            self.sources.entry(file.clone()).or_insert_with(|| source_digest(file));
        }
        let files = || jobs.iter().filter_map(|job| Some((job.file()?, job.label)));
        let frontier = Frontier {
            header: Header { format: FORMAT, build: self.build().to_owned(), sources: self.sources.clone() },
            base: base.name().to_owned(),
            jobs: files().map(|(file, label)| (file.name().to_owned(), label)).collect(),
            has_scouts,
            account,
            known,
            earlier: self.earlier.iter().cloned().chain(std::iter::once(tests..u64::MAX)).collect(),
        };
        files().map(|(file, _)| file).chain([&base]).try_for_each(JobFile::flush)?;
        let (folder, text) = (&self.shelf.folder, serde_json::to_vec(&frontier).map_err(io::Error::from)?);
        let (draft, path) = (folder.join(format!("{FRONTIER}.new")), folder.join(FRONTIER));
        let written = File::create(&draft).and_then(|mut file| file.write_all(&text).and_then(|()| file.sync_data()));
        written.and_then(|()| fs::rename(&draft, &path)).map_err(at("write", &path))?;
        // Not every file system can do this.
        drop(File::open(folder).and_then(|folder| folder.sync_all()));

        self.jobs.iter().filter_map(|job| job.file()).for_each(|file| file.keep(false));
        files().map(|(file, _)| file).chain([&base]).for_each(|file| file.keep(true));
        (self.base, self.jobs) = (Some(base), jobs);
        Ok(())
    }
}

fn source_digest(file: &str) -> String {
    fs::read(file).map(|bytes| envelope::digest(&bytes)).unwrap_or_default()
}
