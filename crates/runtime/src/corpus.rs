//! The tests, the bugs and the coverage of a run. Workers offer candidates, and the corpus alone decides which become
//! tests.

use crate::error::Error;
use crate::journal::{Entry, Journal};
use anabranch_results::{BugEntry, BugKind, Reach, Test};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::io;
use std::time::Instant;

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
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub paths: u64,
    pub states: usize,
    pub bugs: usize,
    pub tests: u64,
    pub instructions: u64,
    pub lines: u64,
    pub lines_total: u64,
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
}

pub(crate) enum Sink<'a> {
    Folder(&'a mut dyn Observer, Option<Journal>),
    /// For a worker of a cluster, whose candidates go on to the head's corpus.
    Head(Vec<Candidate>),
}

pub(crate) struct Corpus<'a> {
    pub index: CorpusIndex,
    pub sink: Sink<'a>,
    /// The inputs of the tests from before a resume whose paths may end again.
    pub earlier_inputs: FxHashSet<u64>,
    /// How long the run had explored before it was resumed.
    pub seconds_before: f64,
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
        Self { index, sink, earlier_inputs, seconds_before, started: Instant::now(), failure }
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
        let is_repeat = entry.node.is_some_and(|node| index.nodes.has(node))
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
        }
        index.add(index.tests, entry);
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
