//! The tests, the bugs and the coverage of a run. Workers offer what they find, and this alone decides what is written.

use crate::saved::{Entry, Journal};
use crate::{Error, Observer};
use anabranch_results::{BugEntry, BugKind, Reach, Test};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// A path that has ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Finding {
    pub entry: Entry,
    /// There is none if the path is of use only to the count of high-level paths, or has a test from before a resume.
    pub test: Option<Test>,
    /// What the harness gave to `__anabranch_result` on the test's input.
    pub result: Option<Vec<u8>>,
    /// Whether the test is wanted even if it shows nothing new.
    pub is_due: bool,
}

/// A set in the order of its making, so that a worker can ask what is new.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<u64>", into = "Vec<u64>")]
pub struct Roll {
    pub names: Vec<u64>,
    members: FxHashSet<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Known {
    pub tests: u64,
    pub bugs: Vec<BugEntry>,
    pub points: Roll,
    pub lines: Roll,
    /// One for each of the lines.
    pub reaches: Vec<Reach>,
    /// The nodes of the high-level tree that are accounted for. Several may have one test.
    pub nodes: Roll,
    pub high_level_paths: u64,
}

pub enum Sink<'a> {
    Folder(&'a mut dyn Observer, Option<Journal>),
    /// For a worker of a cluster, whose findings go to the head's ledger.
    Head(Vec<Finding>),
}

pub struct Ledger<'a> {
    pub known: Known,
    pub sink: Sink<'a>,
    /// The inputs of the tests from before a resume whose paths may end again.
    pub earlier_inputs: FxHashSet<u64>,
    /// How long the run had explored before it was resumed.
    pub seconds_before: f64,
    started: Instant,
    /// After a failed write the files may end in half a line, and nothing must follow that.
    failure: Option<String>,
}

impl Roll {
    pub fn has(&self, name: u64) -> bool {
        self.members.contains(&name)
    }

    pub fn add(&mut self, name: u64) -> bool {
        let is_new = self.members.insert(name);
        self.names.extend(is_new.then_some(name));
        is_new
    }

    pub fn add_all(&mut self, names: &[u64]) {
        names.iter().for_each(|&name| _ = self.add(name));
    }
}

impl From<Vec<u64>> for Roll {
    fn from(names: Vec<u64>) -> Self {
        Self { members: names.iter().copied().collect(), names }
    }
}

impl From<Roll> for Vec<u64> {
    fn from(roll: Roll) -> Self {
        roll.names
    }
}

impl Known {
    pub fn add_lines(&mut self, test: u64, entry: &Entry) {
        let new = entry.lines.iter().filter(|&&line| self.lines.add(line));
        self.reaches.extend(new.map(|_| Reach { test, seconds: entry.seconds.unwrap_or(0.0) }));
    }

    pub fn add(&mut self, test: u64, entry: &Entry) {
        self.points.add_all(&entry.points);
        self.add_lines(test, entry);
        self.high_level_paths += u64::from(entry.node.is_some_and(|node| self.nodes.add(node)));
    }
}

impl<'a> Ledger<'a> {
    pub fn new(known: Known, sink: Sink<'a>) -> Self {
        Self {
            known,
            sink,
            earlier_inputs: FxHashSet::default(),
            seconds_before: 0.0,
            started: Instant::now(),
            failure: None,
        }
    }

    pub fn observer(&mut self) -> Option<&mut (dyn Observer + 'a)> {
        match &mut self.sink {
            Sink::Folder(observer, _) => Some(&mut **observer),
            Sink::Head(_) => None,
        }
    }

    /// Returns whether it is a new bug.
    pub fn enter(&mut self, mut finding: Finding) -> Result<bool, Error> {
        if let Some(failure) = &self.failure {
            return Err(Error::Output(std::io::Error::other(failure.clone())));
        }
        let (known, entry) = (&mut self.known, &finding.entry);
        let bug = finding.test.as_ref().and_then(|test| test.outcome.bug());
        let new_bug =
            bug.filter(|bug| !known.bugs.iter().any(|it| it.is(bug))).map(|it| BugEntry::new(it, known.tests + 1));
        let is_repeat = entry.node.is_some_and(|node| known.nodes.has(node))
            || !self.earlier_inputs.is_empty() && self.earlier_inputs.contains(&entry.input_name());
        // Each test of a hang would take a replay seconds.
        let is_due = finding.is_due && !(entry.node.is_some() && bug.is_some_and(|it| it.kind == BugKind::Hang));
        let shows_more = known.tests == 0 || entry.points.iter().any(|&point| !known.points.has(point));
        let is_wanted = new_bug.is_some() || !is_repeat && (is_due || shows_more);
        if finding.test.take_if(|_| !is_wanted).is_some() && !is_repeat {
            finding.entry.lines.clear();
        }
        let seconds = || (self.seconds_before + self.started.elapsed().as_secs_f64()) as f32;
        finding.entry.seconds = (!finding.entry.lines.is_empty()).then(seconds);
        let entry = &finding.entry;
        if let Some(test) = &mut finding.test {
            test.id = known.tests + 1;
            if let Sink::Folder(observer, journal) = &mut self.sink {
                let noted = journal.as_mut().map_or(Ok(()), |journal| journal.append(entry));
                let written = noted.and_then(|()| observer.test(test, finding.result.as_deref()));
                written.inspect_err(|error| self.failure = Some(error.to_string()))?;
            }
            known.tests += 1;
        }
        known.add(known.tests, entry);
        if let Sink::Head(findings) = &mut self.sink {
            findings.push(finding);
        }
        Ok(new_bug.map(|bug| known.bugs.push(bug)).is_some())
    }

    /// Makes sure that the tests so far outlast a loss of power.
    pub fn flush(&mut self) -> std::io::Result<()> {
        let Sink::Folder(observer, journal) = &mut self.sink else { return Ok(()) };
        journal.iter().try_for_each(Journal::flush)?;
        observer.flush()
    }
}
