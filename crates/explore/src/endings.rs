//! What becomes of a path that has ended: a test, a bug, or a reason why the run is incomplete.

use crate::coverage::Lines;
use crate::gaps::{self, Gaps};
use crate::states::Live;
use crate::{Error, Observer, Options, stories};
use anabranch_ir::Pc;
use anabranch_kernel::{Layout, Stream};
use anabranch_machine::{self as machine, Engine, Gap, Outcome, Process, Reason};
use anabranch_results::{self as results, BugEntry, Input, Test};
use rustc_hash::FxHashSet;

pub struct Endings<'a> {
    options: &'a Options,
    pub observer: &'a mut dyn Observer,
    /// One for each launch.
    pub layouts: Vec<Layout>,
    pub lines: Lines,
    pub gaps: Gaps,
    pub paths: u64,
    pub tests: u64,
    pub bugs: Vec<BugEntry>,
    /// Where bugs were met, so that meeting one again costs little.
    met: FxHashSet<(machine::BugKind, Pc)>,
}

impl<'a> Endings<'a> {
    pub fn new(options: &'a Options, observer: &'a mut dyn Observer, lines: Lines) -> Self {
        let (layouts, gaps, bugs, met) = Default::default();
        Self { options, observer, layouts, lines, gaps, paths: 0, tests: 0, bugs, met }
    }

    pub fn leave_out(&mut self, engine: &Engine, process: &Process, gap: Gap) {
        let place =
            stories::whereabouts(engine.image_of(process).program, process).map(|place| format!(", at {place}"));
        self.gaps.add(gaps::name(gap.reason), Some(gap.detail + &place.unwrap_or_default()), 1);
    }

    pub fn conclude(&mut self, engine: &mut Engine, live: &mut Live, outcome: Outcome) -> Result<(), Error> {
        let state = &mut live.state;
        let wanted = self.options.all_tests || self.tests == 0 || engine.tally.untested(&state.path).next().is_some();
        self.paths +=
            u64::from(matches!(outcome, Outcome::Exit(_) | Outcome::Signal(_) | Outcome::Bug(_) | Outcome::Leaks(_)));
        if state.path.doomed && !matches!(outcome, Outcome::Bug(_)) {
            let detail = "the program went on after it had begun to report a bug".into();
            self.leave_out(engine, &state.process, Gap { reason: Reason::Concretization, detail });
        }
        match outcome {
            Outcome::Misuse(what) => return Err(Error::Input(what)),
            Outcome::Fault(what) => return Err(Error::Fault(what)),
            Outcome::Abandoned(gap) => self.leave_out(engine, &state.process, gap),
            Outcome::Discarded => {}
            Outcome::Exit(_) | Outcome::Signal(_) if !wanted => {}
            Outcome::Exit(status) => {
                engine.oracle(&mut state.path).settle(&[]);
                let status = status.eval(&state.path.model) as u8;
                self.write(engine, live, results::Outcome::Exit(status))?;
            }
            Outcome::Signal(signal) => {
                engine.oracle(&mut state.path).settle(&[]);
                self.write(engine, live, results::Outcome::Signal(signal))?;
            }
            Outcome::Bug(bug) if engine.settings.disabled.contains(&bug.kind) => {
                if !bug.kind.is_fatal() {
                    let detail = format!("a path met an unchecked {}", stories::kind(bug.kind));
                    self.leave_out(engine, &state.process, Gap { reason: Reason::UncheckedBug, detail });
                }
            }
            Outcome::Bug(bug) => self.report(engine, live, bug, self.options.all_tests)?,
            Outcome::Leaks(bugs) => {
                let mut always = self.options.all_tests;
                for bug in bugs {
                    self.report(engine, live, bug, std::mem::take(&mut always))?;
                }
            }
        }
        Ok(())
    }

    /// Writes a test for a bug that is new, or `always`.
    fn report(&mut self, engine: &mut Engine, live: &Live, bug: machine::Bug, always: bool) -> Result<(), Error> {
        let (process, image) = (&live.state.process, engine.image_of(&live.state.process));
        let user_pc = process.user_pc(image);
        if process.is_under_test() && !self.met.insert((bug.kind, bug.site.unwrap_or(user_pc))) && !always {
            return Ok(());
        }
        let bug = stories::tell(image.program, process, bug);
        let same = |known: &BugEntry| (known.kind, &known.file, known.line) == (bug.kind, &bug.file, bug.line);
        let is_new = !self.bugs.iter().any(same);
        if is_new {
            self.bugs.push(BugEntry::new(&bug, self.tests + 1));
        }
        if is_new || always {
            if process.is_under_test() {
                self.lines.add_until(image.program, user_pc);
            }
            self.write(engine, live, results::Outcome::Bug(bug))?;
        }
        Ok(())
    }

    fn write(&mut self, engine: &mut Engine, live: &Live, outcome: results::Outcome) -> Result<(), Error> {
        let (path, layout) = (&live.state.path, &self.layouts[live.launch as usize]);
        for point in engine.tally.untested(path).collect::<Vec<_>>() {
            engine.tally.mark_tested(point);
            self.lines.add_point(engine.image.program, point);
        }
        let inputs = path.inputs.oldest_first().map(|input| Input::new(&input.name, path.values(input.bytes.clone())));
        let until_nul = |bytes: Vec<u8>| bytes.into_iter().take_while(|&byte| byte != 0).collect();
        let printed = live.state.output.render(&path.model).filter(|(stream, _)| *stream == Stream::Stdout);
        self.tests += 1;
        let test = Test {
            id: self.tests,
            inputs: inputs.collect(),
            args: layout.arguments.iter().skip(1).map(|argument| until_nul(argument.eval(&path.model))).collect(),
            stdin: path.values(layout.stdin.clone()),
            files: layout.files.iter().map(|(name, bytes)| (name.clone(), path.values(bytes.clone()))).collect(),
            stdout: if outcome.bug().is_some() { Vec::new() } else { printed.flat_map(|(_, bytes)| bytes).collect() },
            outcome,
        };
        let result = path.result.as_ref().map(|bytes| bytes.eval(&path.model));
        Ok(self.observer.test(&test, result.as_deref())?)
    }
}
