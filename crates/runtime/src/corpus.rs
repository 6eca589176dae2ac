//! The tests, the bugs and the coverage of a run. Workers offer candidates, and the corpus alone decides which become
//! tests.

use crate::error::Error;
use crate::journal::{Entry, Journal};
use anabranch_results::{BugEntry, BugKind, Contribution, Contributor, Reach, Test};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::io;
use std::time::Instant;

/// Once the queue has so many bytes, only inputs with a test join it.
const MOST_QUEUED: usize = 16 << 20;

/// Hears of a run as it goes.
pub trait Observer: Send {
    /// `result` is what the harness gave to `__anabranch_result` on the test's input.
    fn test(&mut self, test: &Test, result: Option<&[u8]>) -> io::Result<()>;
    /// Makes sure that the tests so far outlast a loss of power.
    fn flush(&mut self) -> io::Result<()>;
    /// Called many times a second.
    fn progress(&mut self, progress: &Progress);
    /// What an interpreter says that it is testing.
    fn announce(&mut self, text: &str);
    /// A resumed run cannot use its checkpoint, for this reason.
    fn starts_again(&mut self, why: &str);
    /// Whether what was announced has a larger bound to go on to.
    fn has_larger_bound(&self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub paths: u64,
    pub states: usize,
    pub bugs: usize,
    pub tests: u64,
    pub instructions: u64,
    pub lines: u64,
    pub lines_total: u64,
    pub contributions: Vec<Contribution>,
}

/// A path that has ended, and may become a test.
#[derive(Default, Serialize, Deserialize)]
pub struct Candidate {
    pub entry: Entry,
    /// There is none if the path is of use only to the count of high-level paths, or has a test from before a resume.
    pub test: Option<Test>,
    /// What the harness gave to `__anabranch_result` on the test's input.
    pub result: Option<Vec<u8>>,
    /// Whether the test is wanted even if it shows nothing new.
    pub is_due: bool,
    pub by: Contributor,
    /// In a run with a fuzzer, what that needs beside the entry's input in order to run it.
    pub start: Option<Start>,
    /// Whether the input joins the queue even if it covers no new edge.
    pub is_new_to_fuzzer: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Start {
    /// The number of an initial state.
    pub initial: u32,
    /// The length of stdin, if it is not that state's own.
    pub stdin: Option<u32>,
}

/// An input that the fuzzers of all workers start from.
#[derive(Clone, Serialize, Deserialize)]
pub struct QueuedInput {
    pub start: Start,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    /// That of its [`Entry`].
    hash: u64,
    has_test: bool,
}

/// A set in the order of insertion, so that a worker can ask what is new.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<u64>", into = "Vec<u64>")]
pub struct OrderedSet {
    pub names: Vec<u64>,
    members: FxHashSet<u64>,
}

/// What the tests so far have covered and found.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CorpusIndex {
    pub tests: u64,
    pub bugs: Vec<BugEntry>,
    pub edges: OrderedSet,
    pub lines: OrderedSet,
    /// One for each of the lines.
    pub reaches: Vec<Reach>,
    /// The nodes of the high-level tree that are accounted for. Several may have one test.
    pub nodes: OrderedSet,
    pub high_level_paths: u64,
    pub queue: Vec<QueuedInput>,
    pub contributions: Vec<Contribution>,
}

pub(crate) enum Sink<'a> {
    Folder(&'a mut dyn Observer, Option<Journal>),
    /// For a worker of a cluster, whose candidates go on to the head's corpus.
    Head(Vec<Candidate>),
}

pub(crate) struct Corpus<'a> {
    pub index: CorpusIndex,
    pub sink: Sink<'a>,
    /// The inputs of the tests whose paths may end again: the seeds, and those from before a resume.
    pub earlier_inputs: FxHashSet<u64>,
    /// How long the run had explored before it was resumed.
    pub seconds_before: f64,
    /// The place in the queue of each input's hash, and the bytes of all.
    queued: FxHashMap<u64, usize>,
    queued_bytes: usize,
    started: Instant,
    /// After a failed write the files may end in half a line, and nothing must follow that.
    failure: Option<String>,
}

impl OrderedSet {
    fn has(&self, name: u64) -> bool {
        self.members.contains(&name)
    }

    fn add(&mut self, name: u64) -> bool {
        let is_new = self.members.insert(name);
        self.names.extend(is_new.then_some(name));
        is_new
    }
}

impl From<Vec<u64>> for OrderedSet {
    fn from(names: Vec<u64>) -> Self {
        Self { members: names.iter().copied().collect(), names }
    }
}

impl From<OrderedSet> for Vec<u64> {
    fn from(set: OrderedSet) -> Self {
        set.names
    }
}

impl CorpusIndex {
    pub(crate) fn add_lines(&mut self, test: u64, entry: &Entry) {
        let new = entry.lines.iter().filter(|&&line| self.lines.add(line));
        self.reaches.extend(new.map(|_| Reach { test, seconds: entry.seconds.unwrap_or(0.0) }));
    }

    pub(crate) fn add(&mut self, test: u64, entry: &Entry) {
        entry.edges.iter().for_each(|&edge| _ = self.edges.add(edge));
        self.add_lines(test, entry);
        self.high_level_paths += u64::from(entry.node.is_some_and(|node| self.nodes.add(node)));
    }
}

impl<'a> Corpus<'a> {
    pub fn new(index: CorpusIndex, sink: Sink<'a>) -> Self {
        let (earlier_inputs, seconds_before, failure) = Default::default();
        let queued = index.queue.iter().enumerate().map(|(at, it)| (it.hash, at)).collect();
        let queued_bytes = index.queue.iter().map(|it| it.bytes.len()).sum();
        Self { queued, queued_bytes, index, sink, earlier_inputs, seconds_before, started: Instant::now(), failure }
    }

    pub fn observer(&mut self) -> Option<&mut (dyn Observer + 'a)> {
        match &mut self.sink {
            Sink::Folder(observer, _) => Some(&mut **observer),
            Sink::Head(_) => None,
        }
    }

    /// Writes the candidate's test if it is wanted. Returns whether it has a new bug.
    pub fn offer(&mut self, mut candidate: Candidate) -> Result<bool, Error> {
        if let Some(failure) = &self.failure {
            return Err(Error::Output(io::Error::other(failure.clone())));
        }
        let (index, entry) = (&mut self.index, &candidate.entry);
        let bug = candidate.test.as_ref().and_then(|test| test.outcome.bug());
        let new_bug =
            bug.filter(|bug| !index.bugs.iter().any(|it| it.is(bug))).map(|it| BugEntry::new(it, index.tests + 1));
        let hash = candidate.start.map(|_| entry.input_hash());
        let has_test = hash.and_then(|hash| self.queued.get(&hash)).is_some_and(|&at| index.queue[at].has_test);
        let is_repeat = entry.node.is_some_and(|node| index.nodes.has(node))
            || has_test
            || !self.earlier_inputs.is_empty() && self.earlier_inputs.contains(&entry.input_hash());
        // Each test of a hang would take a replay seconds.
        let is_due = candidate.is_due && !(entry.node.is_some() && bug.is_some_and(|it| it.kind == BugKind::Hang));
        let shows_more = index.tests == 0 || entry.edges.iter().any(|&edge| !index.edges.has(edge));
        let is_wanted = new_bug.is_some() || !is_repeat && (is_due || shows_more);
        if candidate.test.take_if(|_| !is_wanted).is_some() && !is_repeat {
            candidate.entry.lines.clear();
        }
        let seconds = || (self.seconds_before + self.started.elapsed().as_secs_f64()) as f32;
        candidate.entry.seconds = (!candidate.entry.lines.is_empty()).then(seconds);
        let entry = &candidate.entry;
        if let Some(test) = &mut candidate.test {
            test.id = index.tests + 1;
            if let Sink::Folder(observer, journal) = &mut self.sink {
                let noted = journal.as_mut().map_or(Ok(()), |journal| journal.append(entry));
                let written = noted.and_then(|()| observer.test(test, candidate.result.as_deref()));
                written.inspect_err(|error| self.failure = Some(error.to_string()))?;
            }
            index.tests += 1;
            self.earlier_inputs.extend((candidate.by == Contributor::Seeds).then(|| entry.input_hash()));
        }
        let (lines, tests) = (index.lines.names.len(), u64::from(candidate.test.is_some()));
        index.add(index.tests, entry);
        if tests > 0 {
            let (lines, bugs) = ((index.lines.names.len() - lines) as u64, new_bug.is_some().into());
            Contribution { tests, lines, bugs, ..Contribution::of(candidate.by) }.add_to(&mut index.contributions);
        }
        let has_room = self.queued_bytes < MOST_QUEUED;
        if let Some((start, hash)) = candidate.start.zip(hash)
            && (tests > 0 && shows_more || candidate.is_new_to_fuzzer && has_room)
        {
            let at = *self.queued.entry(hash).or_insert_with(|| {
                self.queued_bytes += entry.input.len();
                index.queue.push(QueuedInput { start, bytes: entry.input.clone(), hash, has_test: false });
                index.queue.len() - 1
            });
            index.queue[at].has_test |= tests > 0;
        }
        if let Sink::Head(candidates) = &mut self.sink {
            candidates.push(candidate);
        }
        Ok(new_bug.map(|bug| index.bugs.push(bug)).is_some())
    }

    /// Makes sure that the tests so far outlast a loss of power.
    pub fn flush(&mut self) -> io::Result<()> {
        let Sink::Folder(observer, journal) = &mut self.sink else { return Ok(()) };
        journal.iter().try_for_each(Journal::flush)?;
        observer.flush()
    }
}
