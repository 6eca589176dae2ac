//! What becomes of a script's path: one test for each high-level path, with the outcome that the interpreter reports.

use super::hangs;
use crate::endings::Endings;
use crate::explorer::Explorer;
use crate::{Error, stories};
use anabranch_kernel::State;
use anabranch_machine::script::{Ending, Script};
use anabranch_machine::{self as machine, Engine, Gap, Outcome, Reason, Trace};
use anabranch_results::{self as results, Bug, BugKind, Suppressed, Suppression};
use std::path::{Path, PathBuf};

/// The most frames of a traceback that are kept, beside the one of the bug.
const MAX_FRAMES: usize = 64;
const SIGABRT: u8 = 6;

/// How places in a script are told.
pub struct Places {
    /// What file names are shown relative to.
    folder: PathBuf,
}

impl Places {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn shown(&self, file: &str) -> String {
        Path::new(file).strip_prefix(&self.folder).map_or(file.to_owned(), |it| it.to_string_lossy().into_owned())
    }

    /// The last line under test that a state has passed, as `file:line`.
    pub fn whereabouts(&self, script: &Script, state: &State) -> Option<String> {
        let (file, line) = script.line(state.path.track.line?);
        Some(format!("{}:{line}", self.shown(file)))
    }

    /// Puts a bug at its innermost frame under test. Any other frame keeps its place in its name.
    fn locate(&self, script: &Script, bug: &mut Bug) {
        for frame in &mut bug.stack {
            match frame.file.take() {
                Some(file) if script.is_under_test(&file) => frame.file = Some(self.shown(&file)),
                Some(file) => {
                    let parts: Vec<_> = file.rsplitn(3, '/').take(2).collect();
                    let name = parts.into_iter().rev().collect::<Vec<_>>().join("/");
                    frame.function = format!("{} ({name}:{})", frame.function, std::mem::take(&mut frame.line));
                }
                None => {}
            }
        }
        let own = bug.stack.iter().position(|frame| frame.file.is_some());
        if let Some(own) = own {
            (bug.file, bug.line) = (bug.stack[own].file.clone().unwrap_or_default(), bug.stack[own].line);
            bug.stack.drain(own.min(MAX_FRAMES / 2)..own);
        }
        bug.stack.truncate(MAX_FRAMES);
    }
}

impl Endings<'_> {
    pub(super) fn write_script_test(
        &mut self,
        engine: &mut Engine,
        state: &State,
        launch: u32,
        outcome: results::Outcome,
    ) -> Result<(), Error> {
        self.has_raised = outcome.bug().is_some();
        let mut finding = self.finding(engine, &state.path, &state.output, launch, outcome);
        (finding.entry.node, finding.is_due) = (Some(state.path.track.node), self.crew.options.all_tests);
        self.enter(engine, finding)
    }
}

impl Explorer<'_> {
    /// What the machine takes for a bug of the interpreter's is no bug of the script's, and need not show natively.
    pub(crate) fn excuse_interpreter(&self, outcome: Outcome) -> Outcome {
        match outcome {
            Outcome::Bug(bug) if bug.kind == machine::BugKind::Abort => Outcome::Signal(SIGABRT),
            Outcome::Bug(bug) if bug.kind != machine::BugKind::Hang => {
                Outcome::Abandoned(Gap::new(Reason::Unsupported, format!("inside the interpreter, {}", bug.message)))
            }
            outcome => outcome,
        }
    }

    pub(crate) fn write_script_results(
        &mut self,
        state: &mut State,
        launch: u32,
        outcome: Outcome,
    ) -> Result<(), Error> {
        let outcome = self.excuse_interpreter(outcome);
        if let Some(message) = hangs::is_proved(&outcome) {
            let bug = self.hang_of(state, message);
            let bug = bug.unwrap_or_else(|| Bug::new(BugKind::Hang, String::new(), 0, message.to_owned()));
            return self.endings.write_script_test(&mut self.engine, state, launch, results::Outcome::Bug(bug));
        }
        if !matches!(outcome, Outcome::Exit(_) | Outcome::Signal(_)) {
            return self.endings.write_tests(&mut self.engine, state, launch, outcome, false);
        }
        let track = state.path.track;
        if track.ending == Some(Ending::Repeat) || self.engine.tally.script.finished.contains(&track.node) {
            return Ok(());
        }
        self.engine.oracle(&mut state.path).settle(&[]);
        if track.is_inexact || state.path.was_concretized {
            let mut live = self.starts[launch as usize].copy();
            live.state.path.model = state.path.model.clone();
            live.state.path.follow_model();
            if let (_, Some(outcome)) = self.run_again(&mut live, Trace::default()) {
                (live.state.path.track.is_inexact, live.state.path.was_concretized) = (false, false);
                self.write_script_results(&mut live.state, launch, outcome)?;
                self.engine.tally.script.finished.insert(track.node);
            }
        } else {
            let outcome = self.reported_outcome(state, outcome)?;
            if outcome.bug().is_some() && state.path.has_left_model {
                return Ok(());
            }
            let outcome = self.unless_suppressed(outcome);
            self.endings.write_script_test(&mut self.engine, state, launch, outcome)?;
        }
        Ok(())
    }

    /// An exception that is suppressed ends the script as an allowed one does.
    fn unless_suppressed(&mut self, outcome: results::Outcome) -> results::Outcome {
        let results::Outcome::Bug(bug) = outcome else { return outcome };
        let function = bug.stack.iter().find(|frame| frame.file.is_some()).map_or("", |frame| &frame.function);
        let names = |it: machine::Suppression| it.names(function, Some((Path::new(&bug.file), bug.line)));
        let covers = |it: &&Suppression| it.kind == bug.kind && stories::suppression(it).is_some_and(names);
        let Some(by) = self.options.suppressions.iter().find(covers).cloned() else {
            return results::Outcome::Bug(bug);
        };
        self.endings.suppressed.insert(Suppressed { by, file: bug.file, line: bug.line });
        results::Outcome::Raise { exception: bug.exception, message: bug.message }
    }

    /// A script can also end its process without a report.
    fn reported_outcome(&self, state: &State, outcome: Outcome) -> Result<results::Outcome, Error> {
        let (path, Some(places)) = (&state.path, &self.endings.script) else { return Ok(results::Outcome::Exit(0)) };
        let Some(report) = path.result.as_ref().map(|bytes| bytes.eval(&path.model)) else {
            return Ok(match outcome {
                Outcome::Signal(signal) => results::Outcome::Signal(signal),
                Outcome::Exit(status) => results::Outcome::Exit(status.eval(&path.model) as u8),
                _ => results::Outcome::Exit(0),
            });
        };
        let unreadable = |error| Error::Fault(format!("the interpreter's report cannot be read: {error}"));
        Ok(match serde_json::from_str(&String::from_utf8_lossy(&report)).map_err(unreadable)? {
            results::Outcome::Bug(bug) if self.options.disabled.contains(&bug.kind) => {
                results::Outcome::Raise { exception: bug.exception, message: bug.message }
            }
            results::Outcome::Bug(mut bug) => {
                places.locate(&self.engine.tally.script, &mut bug);
                results::Outcome::Bug(bug)
            }
            outcome => outcome,
        })
    }
}
