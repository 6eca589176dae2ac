//! Puts what an exploration finds into the results folder, and then tells a listener.

use crate::confirm::{Checked, Requests};

use anabranch_results::{BugEntry, Run, Summary, Test, Writer};
use anabranch_runtime::{Observer, Progress};
use std::{io, path::Path};

/// Hears of a run as it goes. Tests are on the disk before it hears of them.
pub(crate) trait Listener: Send {
    fn started(&mut self, _folder: &Path, _run: &Run) {}
    /// It hears of each bug once, and after the attempt to confirm it if there is one.
    fn bug(&mut self, _test: &Test, _entry: &BugEntry) {}
    /// No test can be repeated natively, for this reason.
    fn cannot_confirm(&mut self, _why: &str) {}
    fn progress(&mut self, _progress: &Progress) {}
    fn announce(&mut self, _text: &str) {}
    fn starts_again(&mut self, _why: &str) {}
}

impl Listener for () {}

pub(crate) struct Recorder<'a> {
    pub writer: Writer,
    pub listener: &'a mut dyn Listener,
    /// Turns a test as the engine made it, and the harness's result, into one as the user knows the program.
    pub present: &'a (dyn Fn(&Test, Option<&[u8]>) -> Test + Sync),
    /// Stands in for the engine's summary if that never comes.
    pub so_far: Summary,
    /// Until then, a folder that is resumed is as it was.
    pub has_begun: bool,
    /// There are none under `--confirm off`.
    pub requests: Option<Requests>,
    pub checked: Vec<Checked>,
    /// The tests from before a resume, whose bugs were told then.
    pub earlier_tests: u64,
    /// What an interpreter says that it calls. A second line has its larger bounds.
    pub call: Option<String>,
    /// Whether a test has inputs that the program made symbolic itself.
    pub has_harness: bool,
}

impl Recorder<'_> {
    pub fn hear(&mut self, checked: Checked) {
        if let Err(why) = &checked.verdict
            && self.checked.iter().all(|earlier| earlier.verdict.is_ok())
        {
            self.listener.cannot_confirm(why);
        }
        let is_news = checked.test.id > self.earlier_tests && checked.mismatch().is_none();
        if let Some(bug) = checked.test.outcome.bug().filter(|_| is_news) {
            let mut entry = BugEntry::new(bug, checked.test.id);
            if checked.verdict.is_ok() {
                checked.annotate(&mut entry);
            }
            self.listener.bug(&checked.test, &entry);
        }
        self.checked.push(checked);
    }
    fn begin(&mut self) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.writer.withdraw_summary();
        }
    }
}

impl Observer for Recorder<'_> {
    fn test(&mut self, test: &Test, result: Option<&[u8]>) -> io::Result<()> {
        self.begin();
        let test = &(self.present)(test, result);
        self.writer.test(test).map_err(io::Error::other)?;
        self.so_far.tests += 1;
        self.has_harness |= !test.inputs.is_empty();
        match (self.so_far.add_bug(test), &mut self.requests) {
            (Some(_), Some(requests)) => requests.ask(test.clone()),
            (Some(bug), None) => self.listener.bug(test, &BugEntry::new(bug, test.id)),
            (None, Some(requests)) if test.outcome.bug().is_none() => requests.sample.offer(test),
            (None, _) => {}
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(io::Error::other)
    }

    fn progress(&mut self, progress: &Progress) {
        self.begin();
        (self.so_far.paths, self.so_far.instructions) = (progress.paths, progress.instructions);
        self.listener.progress(progress);
        while let Some(checked) = self.requests.as_ref().and_then(|requests| requests.results.try_recv().ok()) {
            self.hear(checked);
        }
    }

    fn announce(&mut self, text: &str) {
        self.call = Some(text.to_owned());
        self.listener.announce(text.lines().next().unwrap_or_default());
    }

    fn has_larger_bound(&self) -> bool {
        self.call.as_ref().is_none_or(|call| call.lines().count() > 1)
    }

    fn starts_again(&mut self, why: &str) {
        self.listener.starts_again(why);
    }
}
