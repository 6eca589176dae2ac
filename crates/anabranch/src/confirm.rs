//! The check on the model: a run repeats its bugs, and a sample of its other tests, on a native build in the sandbox.

use anabranch_replay::{Replayer, Verdict};
use anabranch_results::{BugEntry, BugKind, Incomplete, Reason, Summary, Test};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, OnceLock, PoisonError};

/// The most ordinary tests that a run repeats.
const SAMPLE: usize = 8;
const INTERRUPTED: &str = "the run was interrupted";

/// Tests that are spread evenly over all that were offered.
#[derive(Default)]
pub(crate) struct Sample {
    tests: Vec<Test>,
    offered: u64,
    /// The logarithm of the distance between two that are kept.
    thinning: u32,
}

impl Sample {
    pub fn offer(&mut self, test: &Test) {
        if self.tests.len() == SAMPLE && self.offered.trailing_zeros() >= self.thinning {
            self.tests = std::mem::take(&mut self.tests).into_iter().step_by(2).collect();
            self.thinning += 1;
        }
        self.tests.extend((self.offered.trailing_zeros() >= self.thinning).then(|| test.clone()));
        self.offered += 1;
    }
}

/// What came of a test.
pub(crate) struct Checked {
    pub test: Test,
    /// An error says why no test at all can be repeated here.
    pub verdict: Result<Verdict, String>,
}

impl Checked {
    /// Whether the engine is shown to be wrong, and in what way. A program that fails in another way than its test
    /// claims still has a bug.
    pub fn mismatch(&self) -> Option<&str> {
        // LeakSanitizer takes any stale word for a pointer, and so may miss a leak.
        let is_leak = self.test.outcome.bug().is_some_and(|bug| bug.kind == BugKind::Leak);
        match &self.verdict {
            Ok(Verdict::Disagrees(account)) if !is_leak => Some(account),
            _ => None,
        }
    }

    pub fn annotate(&self, bug: &mut BugEntry) {
        bug.unconfirmed_because = match &self.verdict {
            Ok(Verdict::Agrees) => None,
            Ok(Verdict::Disagrees(why) | Verdict::FailsOtherwise(why) | Verdict::Unchecked(why)) | Err(why) => {
                Some(why.clone())
            }
        };
        bug.confirmed = bug.unconfirmed_because.is_none();
    }

    pub fn enter(&self, summary: &mut Summary) {
        let id = self.test.id;
        summary.confirmed_tests += u64::from(self.verdict == Ok(Verdict::Agrees));
        summary.bugs.iter_mut().filter(|bug| bug.test == id).for_each(|bug| self.annotate(bug));
        if let Some(account) = self.mismatch() {
            let detail = Some(format!("on test {id}, {account}"));
            summary.incomplete_because.push(Incomplete { reason: Reason::ModelMismatch, states: 0, detail });
            summary.complete = false;
            summary.refuted.extend(summary.bugs.extract_if(.., |bug| bug.test == id).map(|_| id));
        }
    }
}

/// The tests that wait to be repeated. Any number of threads can serve it.
pub(crate) struct Queue<'a> {
    build: &'a (dyn Fn() -> Result<Replayer, String> + Sync),
    replayer: OnceLock<Result<Replayer, String>>,
    tests: Mutex<Receiver<(Test, Sender<Checked>)>>,
    interrupt: &'a AtomicBool,
}

/// The exploration's end of a queue.
pub(crate) struct Requests {
    tests: Sender<(Test, Sender<Checked>)>,
    /// Each request has a copy, so `results` ends with the answer to the last.
    reply: Sender<Checked>,
    pub results: Receiver<Checked>,
    pub sample: Sample,
}

impl<'a> Queue<'a> {
    pub fn new(
        build: &'a (dyn Fn() -> Result<Replayer, String> + Sync),
        interrupt: &'a AtomicBool,
    ) -> (Self, Requests) {
        let ((offer, tests), (reply, results)) = (mpsc::channel(), mpsc::channel());
        let queue = Self { build, replayer: OnceLock::new(), tests: tests.into(), interrupt };
        (queue, Requests { tests: offer, reply, results, sample: Sample::default() })
    }

    /// Makes the native build, and repeats tests until no more can come.
    pub fn serve(&self) {
        let replayer = self.replayer.get_or_init(self.build);
        let next = || self.tests.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        for (test, reply) in std::iter::from_fn(next) {
            let is_interrupted = || self.interrupt.load(Ordering::Relaxed);
            let replay = |replayer: &Replayer| replayer.replay(&test).map_err(|error| first_line(&error));
            let verdict = (!is_interrupted()).then(|| replayer.as_ref().map_err(String::clone).and_then(replay));
            // Ctrl-C also reaches the compiler and the sandbox.
            let verdict = verdict.filter(|_| !is_interrupted()).unwrap_or_else(|| Err(INTERRUPTED.to_owned()));
            if reply.send(Checked { test, verdict }).is_err() {
                return;
            }
        }
    }
}

pub(crate) fn first_line(error: &dyn ToString) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

impl Requests {
    pub fn ask(&self, test: Test) {
        // The queue outlives its requests.
        drop(self.tests.send((test, self.reply.clone())));
    }

    /// Asks for the sample, after which no more tests come.
    pub fn close(mut self) -> Receiver<Checked> {
        std::mem::take(&mut self.sample.tests).into_iter().for_each(|test| self.ask(test));
        self.results
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_small_and_even() {
        let ids = |count: u64| {
            let mut sample = Sample::default();
            for id in 0..count {
                sample.offer(&Test { id, ..Test::default() });
            }
            sample.tests.iter().map(|test| test.id).collect::<Vec<_>>()
        };
        assert_eq!(ids(8), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(ids(9), [0, 2, 4, 6, 8]);
        assert_eq!(ids(1000), [0, 128, 256, 384, 512, 640, 768, 896]);
    }
}
