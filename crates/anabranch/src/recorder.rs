//! Puts what an exploration finds into the results folder, and then tells a listener.

use crate::session::Session;
use anabranch_explore::{Observer, Progress};
use anabranch_results::{Bug, Run, Summary, Test, Writer};
use std::{io, path::Path};

/// Hears of a run as it goes. Tests are on the disk before it hears of them.
pub(crate) trait Listener: Send {
    fn started(&mut self, _folder: &Path, _run: &Run) {}
    /// `new_bug` is the test's bug, unless an earlier test had the same.
    fn test(&mut self, _test: &Test, _new_bug: Option<&Bug>) {}
    fn progress(&mut self, _progress: &Progress) {}
    fn announce(&mut self, _text: &str) {}
    fn starts_again(&mut self, _why: &str) {}
}

impl Listener for () {}

pub(crate) struct Recorder<'a> {
    pub writer: Writer,
    pub listener: &'a mut dyn Listener,
    pub session: &'a Session,
    /// Stands in for the engine's summary if that never comes.
    pub so_far: Summary,
    /// Until then, a folder that is resumed is as it was.
    pub has_begun: bool,
}

impl Recorder<'_> {
    fn begin(&mut self) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.writer.withdraw_summary();
        }
    }
}

impl Observer for Recorder<'_> {
    fn test(&mut self, test: &Test, result: Option<&[u8]>) -> io::Result<()> {
        self.begin();
        let test = &self.session.present(test, result);
        self.writer.test(test).map_err(io::Error::other)?;
        self.so_far.tests += 1;
        self.listener.test(test, self.so_far.add_bug(test));
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(io::Error::other)
    }

    fn progress(&mut self, progress: &Progress) {
        self.begin();
        (self.so_far.paths, self.so_far.instructions) = (progress.paths, progress.instructions);
        self.listener.progress(progress);
    }

    fn announce(&mut self, text: &str) {
        self.listener.announce(text);
    }

    fn starts_again(&mut self, why: &str) {
        self.listener.starts_again(why);
    }
}
