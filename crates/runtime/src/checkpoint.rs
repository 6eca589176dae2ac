//! The folder `saved` of a run's results, which holds all that `resume` needs.
//!
//! The frontier is replaced in one step, and names only files that are whole. So a crash leaves the last one usable.

use crate::corpus::CorpusIndex;
use crate::error::{Error, at};
use crate::header::digest;
use crate::job::{EXECUTORS, JOB, Job, JobFile, Label, SpillDirectory};
use crate::journal::{Entry, Journal};
use crate::statistics::Statistics;
use anabranch_results::Summary;
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

const FORMAT: u32 = 1;
const FRONTIER: &str = "frontier.json";
const JOURNAL: &str = "journal.jsonl";

/// What every format of the frontier has.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// Names the engine and the workload. The rest of the frontier is read only by the same.
    build: String,
    /// The SHA-256 of each of a script's files under test.
    sources: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Frontier {
    header: Header,
    base: String,
    jobs: Vec<(String, Label)>,
    started: [bool; EXECUTORS],
    statistics: Statistics,
    corpus: CorpusIndex,
    /// The tests whose paths may still be among the jobs, by their places in the journal. The last range is open.
    earlier: Vec<Range<u64>>,
}

/// A run at one moment: the work that is done, and all that is left.
#[derive(Default)]
pub struct Snapshot {
    pub jobs: Vec<Arc<Job>>,
    /// Whether each executor was started on all inputs.
    pub started: [bool; EXECUTORS],
    pub statistics: Statistics,
    /// The paths of so many tests have surely ended.
    pub tests: u64,
}

/// What a run starts from.
#[derive(Default)]
pub struct ResumePoint {
    /// Without a base snapshot, it starts from the beginning.
    pub base: Option<Vec<u8>>,
    pub snapshot: Snapshot,
    pub corpus: CorpusIndex,
    pub earlier: Vec<Entry>,
    /// Why it starts from the beginning although a frontier was saved.
    pub notice: Option<&'static str>,
}

pub struct Checkpointer<'a> {
    directory: &'a SpillDirectory,
    /// It is expensive, and a run that ends soon never needs it.
    identity: &'a dyn Fn() -> String,
    build: OnceCell<String>,
    sources: BTreeMap<String, String>,
    earlier: Vec<Range<u64>>,
    base: Option<JobFile>,
    /// Those that the frontier on the disk names.
    jobs: Vec<Arc<Job>>,
}

impl Snapshot {
    /// Adds a worker's part.
    pub fn add(&mut self, part: Snapshot) {
        self.jobs.extend(part.jobs);
        self.started.iter_mut().zip(part.started).for_each(|(all, own)| *all |= own);
        self.statistics.add(part.statistics);
    }
}

impl<'a> Checkpointer<'a> {
    pub fn new(directory: &'a SpillDirectory, identity: &'a dyn Fn() -> String) -> Self {
        let (build, sources, earlier, base, jobs) = Default::default();
        Self { directory, identity, build, sources, earlier, base, jobs }
    }

    fn build(&self) -> &str {
        self.build.get_or_init(|| format!("{} {} {}", env!("CARGO_PKG_VERSION"), JOB.version, (self.identity)()))
    }

    /// Opens the folder for a run that has written `results` so far.
    pub fn open(&mut self, results: &Summary) -> Result<(ResumePoint, Journal), Error> {
        let folder = &self.directory.path;
        fs::create_dir_all(folder).map_err(at("create", folder))?;
        let mut resumed = match fs::read(folder.join(FRONTIER)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => ResumePoint::default(),
            bytes => self.read(&bytes.map_err(at("read", &folder.join(FRONTIER)))?, results.tests)?,
        };
        if resumed.base.is_none() {
            self.earlier = std::iter::once(0..u64::MAX).collect();
            drop(fs::remove_file(folder.join(FRONTIER)));
        }
        self.earlier.iter_mut().for_each(|range| range.end = range.end.min(results.tests));
        self.remove_stray_jobs();
        let visit = |number, entry: Entry| {
            match resumed.base {
                Some(_) if number >= resumed.corpus.tests => resumed.corpus.add(number + 1, &entry),
                // Edges and nodes may be another build's. They are learned again as the tests' paths end.
                _ => resumed.corpus.add_lines(number + 1, &entry),
            }
            resumed.earlier.extend(Some(entry).filter(|_| self.earlier.iter().any(|range| range.contains(&number))));
        };
        let path = folder.join(JOURNAL);
        let journal = Journal::open(&path, results.tests, visit).map_err(at("write", &path))?;
        (resumed.corpus.tests, resumed.corpus.bugs) = (results.tests, results.bugs.clone());
        Ok((resumed, journal))
    }

    fn read(&mut self, bytes: &[u8], tests: u64) -> Result<ResumePoint, Error> {
        #[derive(Deserialize)]
        struct AnyFrontier {
            header: Header,
        }
        let again = |notice| Ok(ResumePoint { notice: Some(notice), ..ResumePoint::default() });
        let damaged = || again("the saved states are damaged");
        let Ok(AnyFrontier { header }) = serde_json::from_slice(bytes) else { return damaged() };
        if header.format > FORMAT {
            return Err(Error::Input("the run was saved by a newer Anabranch; resume it with that one".into()));
        }
        if let Some((file, _)) = header.sources.iter().find(|&(file, digest)| source_digest(file) != *digest) {
            let hint = "restore it, or start a new run";
            return Err(Error::Input(format!("{file} has changed since the run began; {hint}")));
        }
        if header.build != self.build() {
            return again("the states were saved by another version of Anabranch or of the compiler");
        }
        let Ok(frontier) = serde_json::from_slice::<Frontier>(bytes) else { return damaged() };
        let job =
            |(name, label): &(String, Label)| Some(Arc::new(Job::in_file(*label, self.directory.existing(name)?)));
        let jobs: Option<Vec<_>> = frontier.jobs.iter().map(job).collect();
        let (Some(jobs), Some(file)) = (jobs, self.directory.existing(&frontier.base)) else { return damaged() };
        let is_whole = frontier.corpus.tests <= tests && jobs.iter().all(|job| job.bytes().is_ok());
        let Some(base) = file.read().ok().filter(|_| is_whole) else { return damaged() };
        (self.sources, self.earlier, self.base, self.jobs) =
            (header.sources, frontier.earlier, Some(file), jobs.clone());
        let snapshot = Snapshot { jobs, started: frontier.started, statistics: frontier.statistics, tests };
        Ok(ResumePoint { base: Some(base), snapshot, corpus: frontier.corpus, ..ResumePoint::default() })
    }

    /// Removes the jobs that a crash has left, and that the frontier does not name.
    fn remove_stray_jobs(&self) {
        let files = self.jobs.iter().filter_map(|job| job.file()).chain(&self.base);
        let named: rustc_hash::FxHashSet<_> = files.map(JobFile::name).collect();
        for entry in fs::read_dir(&self.directory.path).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(|name| name.ends_with(".job") && !named.contains(name)) {
                drop(fs::remove_file(entry.path()));
            }
        }
    }

    /// The tests of `corpus` must be on the disk.
    pub fn save(&mut self, base: &[u8], snapshot: Snapshot, corpus: CorpusIndex) -> Result<(), Error> {
        let Snapshot { jobs, started, statistics, tests } = snapshot;
        let spill =
            |job: Arc<Job>| if job.file().is_some() { Ok(job) } else { job.spilled_to(self.directory).map(Arc::new) };
        let jobs: Vec<_> = jobs.into_iter().map(spill).collect::<Result<_, Error>>()?;
        let base = match self.base.take() {
            Some(file) => file,
            None => self.directory.put(base)?,
        };
        for file in statistics.files.keys() {
            self.sources.entry(file.clone()).or_insert_with(|| source_digest(file));
        }
        let files = || jobs.iter().filter_map(|job| Some((job.file()?, job.label)));
        let frontier = Frontier {
            header: Header { format: FORMAT, build: self.build().to_owned(), sources: self.sources.clone() },
            base: base.name().to_owned(),
            jobs: files().map(|(file, label)| (file.name().to_owned(), label)).collect(),
            started,
            statistics,
            corpus,
            earlier: self.earlier.iter().cloned().chain(std::iter::once(tests..u64::MAX)).collect(),
        };
        files().map(|(file, _)| file).chain([&base]).try_for_each(JobFile::flush)?;
        let (folder, text) = (&self.directory.path, serde_json::to_vec(&frontier).map_err(io::Error::from)?);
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
    fs::read(file).map(|bytes| digest(&bytes)).unwrap_or_default()
}
