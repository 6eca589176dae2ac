//! The tests of a script: one for each high-level path, with the outcome that the interpreter reports.

use super::compiled::CompiledProgram;
use super::subject::{Subject, Tools, Written};
use super::warm_up::warm_up;
use super::writer::{self, Request};
use crate::execution::{ExecutionState, Runner, ScriptLocator};
use crate::options::Options;
use anabranch_coverage::script::{Ending, ScriptGraph};
use anabranch_linux::State;
use anabranch_machine::{Incompleteness, Outcome};
use anabranch_results::quote::is_printable;
use anabranch_results::{self as results, Bug, BugKind, Frame, Reason, Suppressed};
use anabranch_runtime::{Error, Reasons, Statistics};
use std::collections::BTreeSet;
use std::path::Path;

/// The conflicts that a query may take at first.
const FIRST_QUERY_BUDGET: u64 = 500; // Time at 1/4: 0.96 (worst 1.0); at 4x: 1.09 (worst 1.3); 2 runs.
/// The instructions for which a path that hangs is followed, to find its loop.
const WATCHED: u64 = 3_000_000;
/// The most frames of a traceback that are kept, beside the one of the bug.
const MAX_FRAMES: usize = 64;
/// What stands in for a control character, and for how many groups of those that is tried.
const SUBSTITUTES: [u8; 2] = *b"~a";
const PRINTABLE_TRIES: usize = 3;
const SIGABRT: u8 = 6;

pub struct InterpretedScript<'a> {
    options: &'a Options,
    locator: ScriptLocator,
    suppressed: BTreeSet<Suppressed>,
    extensions: CompiledProgram,
}

impl Subject for InterpretedScript<'_> {
    fn prepare(&self, tools: &mut Tools, reasons: &mut Reasons) -> Result<(), Error> {
        warm_up(tools.runner, tools.initial, reasons)?;
        let announcement = tools.runner.engine.hooks.coverage.script.announcement.take();
        announcement.inspect(|text| tools.writer.runtime.announce(text));
        Ok(())
    }

    /// What the machine takes for a bug of the interpreter's is no bug of the script's, and need not show natively. One
    /// under a call of the user's own extension is that of compiled code.
    fn interpret(&self, runner: &Runner, state: &State, outcome: Outcome) -> Outcome {
        let functions = &runner.engine.image_of(&state.process).program.functions;
        match outcome {
            Outcome::Bug(_) if state.process.backtrace().any(|(function, _)| functions[function].user) => outcome,
            Outcome::Bug(bug) if bug.kind == BugKind::Abort => Outcome::Signal(SIGABRT),
            Outcome::Bug(bug) if bug.kind != BugKind::Hang => {
                let detail = format!("inside the interpreter, {}", bug.message);
                Outcome::Abandoned(Incompleteness::new(Reason::Unsupported, detail))
            }
            outcome => outcome,
        }
    }

    fn write_tests(
        &mut self,
        tools: &mut Tools,
        state: &mut State,
        outcome: Outcome,
        request: Request,
    ) -> Result<Written, Error> {
        let outcome = match self.interpret(tools.runner, state, outcome) {
            Outcome::Bug(bug) if bug.kind != BugKind::Hang => {
                return self.extensions.write_tests(tools, state, Outcome::Bug(bug), request);
            }
            Outcome::Bug(hang) => {
                let bug = self.locate_hang(tools.runner, state, &hang.message);
                let bug = bug.unwrap_or_else(|| Bug::new(BugKind::Hang, String::new(), 0, hang.message));
                return self.write(tools, state, results::Outcome::Bug(bug), request);
            }
            Outcome::Misuse(what) => return Err(Error::Input(what)),
            Outcome::Fault(what) => return Err(Error::Fault(what)),
            outcome @ (Outcome::Exit(_) | Outcome::Signal(_) | Outcome::Idle) => outcome,
            _ => return Ok(Written::default()),
        };
        let (engine, hlpc) = (&mut tools.runner.engine, state.path.coverage.hlpc);
        if hlpc.ending == Some(Ending::Repeat) || engine.hooks.coverage.script.finished.contains(&hlpc.node) {
            return Ok(Written::default());
        }
        engine.solver_for(&mut state.path).fix_input(&[]);
        if hlpc.is_inexact || state.path.was_concretized {
            let Some((mut real, outcome)) = tools.run_input(request.initial, state.path.model.clone()) else {
                return Ok(Written::CUT_SHORT);
            };
            (real.path.coverage.hlpc.is_inexact, real.path.was_concretized) = (false, false);
            let written = self.write_tests(tools, &mut real, outcome, request)?;
            tools.runner.engine.hooks.coverage.script.finished.insert(hlpc.node);
            return Ok(written);
        }
        if let Some((printable, outcome)) = self.printable(tools, state, request) {
            return self.write_reported(tools, &printable, outcome, request);
        }
        self.write_reported(tools, state, outcome, request)
    }

    /// The path hangs if it runs out of time on the system interpreter too.
    fn confirm_hang(&mut self, tools: &mut Tools, state: &mut ExecutionState) -> Result<Option<String>, Error> {
        let (ExecutionState { mut state, initial, .. }, message) =
            (state.copy(), "this loop does not end, here or on the system interpreter");
        let Some(bug) = self.locate_hang(tools.runner, &mut state, message) else { return Ok(None) };
        let detail = format!("a path runs very long in a loop that can hang, at {}:{}", bug.file, bug.line);
        if !tools.writer.is_known(&bug) {
            let test = writer::test(
                tools.runner.engine.image.program,
                &tools.initial.layouts[initial as usize],
                &state.path,
                &state.output,
                results::Outcome::Bug(bug),
            );
            if !tools.writer.runtime.times_out(&test) {
                return Ok(None);
            }
            self.write(tools, &state, test.outcome, Request::new(initial))?;
        }
        Ok(Some(detail))
    }

    fn first_query_budget(&self, _: usize) -> Option<u64> {
        Some(FIRST_QUERY_BUDGET)
    }

    fn report(&self, statistics: &mut Statistics) {
        statistics.suppressed.extend(self.suppressed.iter().cloned());
    }
}

impl<'a> InterpretedScript<'a> {
    pub fn new(options: &'a Options, folder: &Path) -> Self {
        Self {
            options,
            locator: ScriptLocator { folder: folder.to_owned() },
            suppressed: BTreeSet::new(),
            extensions: CompiledProgram::default(),
        }
    }

    fn write_reported(
        &mut self,
        tools: &mut Tools,
        state: &State,
        outcome: Outcome,
        request: Request,
    ) -> Result<Written, Error> {
        match self.reported_outcome(&tools.runner.engine.hooks.coverage.script, state, outcome)? {
            results::Outcome::Bug(_) if state.path.has_left_model => Ok(Written::default()),
            outcome => {
                let outcome = self.unless_suppressed(outcome);
                self.write(tools, state, outcome, request)
            }
        }
    }

    /// A run of the same high-level path with printable letters in place of others, if there is one. A fuzzer's input
    /// has no path condition under which the solver could prefer them.
    fn printable(&self, tools: &mut Tools, state: &State, request: Request) -> Option<(State, Outcome)> {
        let (path, texts) = (&state.path, &self.options.script.as_ref()?.texts);
        let mut others = Vec::new();
        for input in path.harness_inputs() {
            let kind = input.name.split(['(', '=', ':']).next();
            let Some(&(_, width)) = texts.iter().find(|(name, _)| Some(&**name) == kind) else { continue };
            let value = path.value_of(input);
            let Some((spare, room)) = value.split_first_chunk() else { continue };
            let letters = room.chunks(width).rev().skip(u32::from_le_bytes(*spare) as usize).rev();
            let is_control =
                |(_, letter): &(u32, &[u8])| !is_printable(letter[0] & 127) && letter[1..].iter().all(|&it| it == 0);
            others.extend((input.bytes.start + 4..).step_by(width).zip(letters).filter(is_control).map(|(at, _)| at));
        }
        let (mut best, mut model, mut groups) = (None, path.model.clone(), vec![&others[..]]);
        for _ in 0..PRINTABLE_TRIES {
            let Some(group) = groups.pop().filter(|it| !it.is_empty()) else { break };
            let is_same = |(other, _): &(State, Outcome)| other.path.coverage.hlpc.node == path.coverage.hlpc.node;
            let found = SUBSTITUTES.into_iter().find_map(|letter| {
                let mut changed = model.clone();
                group.iter().for_each(|&at| changed.set(at, letter));
                Some((tools.run_input(request.initial, changed.clone()).filter(is_same)?, changed))
            });
            match found {
                Some((run, changed)) => (best, model) = (Some(run), changed),
                None if group.len() > 1 => groups.extend(group.chunks(group.len().div_ceil(2))),
                None => {}
            }
        }
        best
    }

    fn write(
        &self,
        tools: &mut Tools,
        state: &State,
        outcome: results::Outcome,
        request: Request,
    ) -> Result<Written, Error> {
        let (engine, has_bug) = (&mut tools.runner.engine, outcome.bug().is_some());
        let request = Request { always: self.options.all_tests, ..request };
        let mut candidate =
            tools.writer.candidate(engine, tools.initial, (&state.path, &state.output), outcome, request);
        candidate.entry.node = Some(state.path.coverage.hlpc.node);
        tools.writer.offer(engine, candidate).map(|()| Written { is_cut_short: false, has_bug })
    }

    /// A script can also end its process without a report.
    fn reported_outcome(
        &self,
        graph: &ScriptGraph,
        state: &State,
        outcome: Outcome,
    ) -> Result<results::Outcome, Error> {
        let path = &state.path;
        let Some(report) = path.result.as_ref().map(|bytes| bytes.eval(&path.model)) else {
            return Ok(match outcome {
                Outcome::Signal(signal) => results::Outcome::Signal(signal),
                Outcome::Idle => results::Outcome::Idle,
                Outcome::Exit(status) => results::Outcome::Exit(status.eval(&path.model) as u8),
                _ => results::Outcome::Exit(0),
            });
        };
        let unreadable = |error| Error::Fault(format!("the interpreter's report cannot be read: {error}"));
        Ok(match serde_json::from_str(&String::from_utf8_lossy(&report)).map_err(unreadable)? {
            results::Outcome::Bug(bug) if self.options.disabled.contains(&bug.kind) => {
                results::Outcome::Raise { exception: bug.exception, message: bug.message }
            }
            results::Outcome::Bug(bug) => results::Outcome::Bug(self.locate(graph, bug)),
            outcome => outcome,
        })
    }

    /// An exception that is suppressed ends the script as an allowed one does.
    fn unless_suppressed(&mut self, outcome: results::Outcome) -> results::Outcome {
        let results::Outcome::Bug(bug) = outcome else { return outcome };
        let function = bug.stack.iter().find(|frame| frame.file.is_some()).map_or("", |frame| &frame.function);
        let line = Some((Path::new(&bug.file), bug.line));
        let Some(by) = self.options.suppressions.iter().find(|it| it.kind == bug.kind && it.names(function, line))
        else {
            return results::Outcome::Bug(bug);
        };
        self.suppressed.insert(Suppressed { by: by.clone(), file: bug.file, line: bug.line });
        results::Outcome::Raise { exception: bug.exception, message: bug.message }
    }

    /// Puts a bug at its innermost frame under test. Any other frame keeps its place in its name.
    fn locate(&self, graph: &ScriptGraph, mut bug: Bug) -> Bug {
        for frame in &mut bug.stack {
            match frame.file.take() {
                Some(file) if graph.is_under_test(&file) => frame.file = Some(self.locator.shown(&file)),
                Some(file) => {
                    let parts: Vec<_> = file.rsplitn(3, '/').take(2).collect();
                    let name = parts.into_iter().rev().collect::<Vec<_>>().join("/");
                    frame.function = format!("{} ({name}:{})", frame.function, std::mem::take(&mut frame.line));
                }
                None => {}
            }
        }
        if let Some(own) = bug.stack.iter().position(|frame| frame.file.is_some()) {
            (bug.file, bug.line) = (bug.stack[own].file.clone().unwrap_or_default(), bug.stack[own].line);
            bug.stack.drain(own.min(MAX_FRAMES / 2)..own);
        }
        bug.stack.truncate(MAX_FRAMES);
        bug
    }

    /// The hang that a state has if it never ends: at the first line of the outermost frame that it keeps passing. The
    /// state has only one input afterwards.
    fn locate_hang(&self, runner: &mut Runner, state: &mut State, message: &str) -> Option<Bug> {
        runner.engine.solver_for(&mut state.path).fix_input(&[]);
        let (end, graph) = (runner.instructions() + WATCHED, &mut runner.engine.hooks.coverage.script);
        let steps = graph.steps;
        graph.outermost = None;
        let mut ahead = ExecutionState::unwatched(state.fork(state.path.clone()), 0);
        let goes_on = runner.run_aside(&mut ahead, |it| it.instructions() < end && !it.deadline.is_due()).is_none();
        let graph = &runner.engine.hooks.coverage.script;
        let line = graph.outermost.map(|(.., line)| line).or(state.path.coverage.hlpc.line);
        let (file, line) = graph.line(line.filter(|_| goes_on && graph.steps > steps)?);
        let file = self.locator.shown(file);
        let stack = vec![Frame { file: Some(file.clone()), line, ..Frame::default() }];
        Some(Bug { stack, ..Bug::new(BugKind::Hang, file, line, message.to_owned()) })
    }
}
