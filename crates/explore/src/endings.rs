//! What becomes of a path that has ended: a test, a bug, or a reason why the run is incomplete.

use crate::crew::Crew;
use crate::gaps::{self, Gaps};
use crate::ledger::Finding;
use crate::saved::{Entry, Sieve};
use crate::scripts::Places;
use crate::{Error, coverage, envelope, fixed, stories};
use anabranch_expr::{Evaluator, Model};
use anabranch_ir::{Pc, PointId};
use anabranch_kernel::{Layout, Output, State, Stream};
use anabranch_machine::{self as machine, Engine, Gap, Outcome, Path, Reason, Tally};
use anabranch_results::{self as results, BugEntry, Input, Suppressed, Test};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const NEAR_OVERFLOW: &str = "the stack is so deep that the compiler decides whether it overflows";

pub struct Endings<'a> {
    pub crew: &'a Crew<'a>,
    /// One for each launch.
    pub layouts: Vec<Layout>,
    /// If the program is an interpreter.
    pub script: Option<Places>,
    pub gaps: Gaps,
    pub paths: u64,
    /// Whether a path has ended that no assumption rules out.
    pub has_real_path: bool,
    /// The suppressions of a script's bugs. The tally has those of any other program.
    pub suppressed: BTreeSet<Suppressed>,
    pub paths_estimate: f64,
    /// What the ledger had when this worker last heard from it, and how many of its points and nodes.
    pub has_tests: bool,
    pub bugs: Vec<BugEntry>,
    heard: (usize, usize),
    /// Whether the path that is ending has a test from before a resume.
    pub has_earlier_test: bool,
    /// Whether the end of the run has kept it from getting all its tests.
    pub was_cut_short: bool,
    /// Whether the last test of a script was a bug's.
    pub has_raised: bool,
    sieve: Sieve,
    /// Where bugs were met, so that meeting one again costs little.
    met: FxHashSet<(machine::BugKind, Pc)>,
}

fn is_accepted(engine: &Engine, state: &State, bug: &machine::Bug) -> bool {
    let (settings, process) = (&engine.settings, &state.process);
    settings.disabled.contains(&bug.kind) || settings.suppression_of(bug, engine.image_of(process), process).is_some()
}

impl<'a> Endings<'a> {
    pub fn new(crew: &'a Crew<'a>) -> Self {
        let (layouts, gaps, paths, paths_estimate, has_tests, bugs, heard, sieve, met) = Default::default();
        let script = crew.options.script.as_ref().map(|script| Places::new(script.folder.clone()));
        let (has_earlier_test, was_cut_short) = (false, false);
        Self {
            crew,
            layouts,
            script,
            gaps,
            paths,
            paths_estimate,
            has_tests,
            bugs,
            heard,
            has_earlier_test,
            was_cut_short,
            has_raised: false,
            has_real_path: false,
            suppressed: BTreeSet::new(),
            sieve,
            met,
        }
    }

    /// Learns what the tests of all workers have covered and found.
    pub fn hear_news(&mut self, tally: &mut Tally) {
        let known = &self.crew.ledger().known;
        let (points, nodes) = std::mem::replace(&mut self.heard, (known.points.names.len(), known.nodes.names.len()));
        known.points.names[points..].iter().for_each(|&point| tally.mark_named(point));
        tally.script.finished.extend(&known.nodes.names[nodes..]);
        self.bugs.extend_from_slice(&known.bugs[self.bugs.len()..]);
        self.has_tests = known.tests > 0;
    }

    /// Names the layout of a launch, which is all that an input needs to mean the same.
    fn shape(&self, launch: u32) -> u64 {
        let layout = &self.layouts[launch as usize];
        let ranges = layout.symbolic_arguments.iter().chain([&layout.stdin]).chain(layout.files.iter().map(|it| &it.1));
        let numbers = ranges.map(|range| range.end).chain([layout.arguments.len() as u32]);
        envelope::name(numbers.flat_map(u32::to_le_bytes))
    }

    /// The input of a test from before a resume that takes this path.
    pub fn earlier_test(&mut self, path: &Path, launch: u32) -> Option<Model> {
        let earlier = Some(&self.crew.earlier).filter(|it| !it.inputs.is_empty())?;
        let shape = self.shape(launch);
        self.sieve.find(earlier, shape, &path.condition).cloned()
    }

    pub fn leave_out(&mut self, engine: &Engine, state: &State, gap: Gap) {
        let process = &state.process;
        let place = match gap.site {
            _ if let Some(places) = &self.script => places.whereabouts(&engine.tally.script, state),
            Some(site) => stories::line_at(engine.image.program, site),
            None => stories::whereabouts(engine.image_of(process).program, process),
        };
        let place = place.map(|place| format!(", at {place}"));
        self.gaps.add(gaps::name(gap.reason), Some(gap.detail + &place.unwrap_or_default()), 1);
    }

    /// Takes the gaps that the last steps have left.
    pub fn note_gaps(&mut self, engine: &mut Engine, state: &State) {
        std::mem::take(&mut engine.gaps).into_iter().for_each(|gap| self.leave_out(engine, state, gap));
    }

    /// Counts a state that has ended: as a path, or as inputs that were left out.
    pub fn count(&mut self, engine: &Engine, state: &State, outcome: &Outcome) {
        let kind = if let Outcome::Bug(bug) = outcome { Some(bug.kind) } else { None };
        if state.path.may_overflow_stack
            && kind != Some(machine::BugKind::StackOverflow)
            && !matches!(outcome, Outcome::Discarded)
        {
            self.gaps.add(gaps::name(Reason::Unsupported), Some(NEAR_OVERFLOW.to_owned()), 1);
        }
        if matches!(
            outcome,
            Outcome::Exit(_) | Outcome::Signal(_) | Outcome::Bug(_) | Outcome::Leaks(_) | Outcome::SilentExit
        ) {
            self.has_real_path |= !(self.crew.options.abort_assumes && kind == Some(machine::BugKind::Abort));
            self.paths += 1;
            self.paths_estimate += state.path.multiplicity();
        }
        if state.path.doomed && !matches!(outcome, Outcome::Bug(_)) {
            let detail = "the program went on after it had begun to report a bug";
            self.leave_out(engine, state, Gap::new(Reason::Concretization, detail));
        }
        match outcome {
            Outcome::Abandoned(gap) => self.leave_out(engine, state, gap.clone()),
            Outcome::Bug(bug) if !bug.kind.is_fatal() && is_accepted(engine, state, bug) => {
                let detail = format!("a path met an unchecked {}", stories::kind(bug.kind));
                self.leave_out(engine, state, Gap::new(Reason::UncheckedBug, detail));
            }
            _ => {}
        }
    }

    /// Writes the tests that show something new, and at least one if `always`.
    pub fn write_tests(
        &mut self,
        engine: &mut Engine,
        state: &mut State,
        launch: u32,
        outcome: Outcome,
        mut always: bool,
    ) -> Result<(), Error> {
        match outcome {
            Outcome::Misuse(what) => Err(Error::Input(what)),
            Outcome::Fault(what) => Err(Error::Fault(what)),
            Outcome::Abandoned(_) | Outcome::Discarded | Outcome::SilentExit => Ok(()),
            Outcome::Exit(status) => {
                self.cover(engine, state, launch, always, |model| results::Outcome::Exit(status.eval(model) as u8))
            }
            Outcome::Signal(signal) => self.cover(engine, state, launch, always, |_| results::Outcome::Signal(signal)),

            Outcome::Bug(bug) => self.report(engine, state, launch, bug, always),
            Outcome::Leaks(bugs) => bugs
                .into_iter()
                .try_for_each(|bug| self.report(engine, state, launch, bug, std::mem::take(&mut always))),
        }
    }

    /// Writes tests until every point that the state has passed is tested. A merged state may need several.
    fn cover(
        &mut self,
        engine: &mut Engine,
        state: &mut State,
        launch: u32,
        always: bool,
        outcome: impl Fn(&Model) -> results::Outcome,
    ) -> Result<(), Error> {
        let (mut is_due, mut next) = (always || !self.has_tests, PointId::from_u32(0));
        loop {
            let passage = engine.tally.untested(&state.path).find(|(point, _)| *point >= next).cloned();
            if passage.is_none() && !is_due {
                return Ok(());
            }
            let mut path = state.path.clone();
            let mut oracle = engine.oracle(&mut path);
            if let Some((point, guard)) = passage {
                next = point.next();
                if guard.is_some_and(|guard| !oracle.grant(&guard)) {
                    self.was_cut_short |= engine.solver.is_stopped();
                    continue;
                }
            }
            oracle.settle(&[]);
            let finding = self.finding(engine, &path, &state.output, launch, outcome(&path.model));
            self.enter(engine, Finding { is_due: always && is_due, ..finding })?;
            is_due = false;
        }
    }

    /// The points that no test has, and that the path passes on its model.
    pub fn reached(&self, engine: &Engine, path: &Path) -> Vec<PointId> {
        let mut evaluator = Evaluator::new(&path.model);
        let passed =
            engine.tally.untested(path).filter(|(_, guard)| guard.as_ref().is_none_or(|it| evaluator.holds(it)));
        passed.map(|&(point, _)| point).collect()
    }

    /// Writes a test for a bug that is new, or `always`.
    fn report(
        &mut self,
        engine: &mut Engine,
        state: &State,
        launch: u32,
        bug: machine::Bug,
        always: bool,
    ) -> Result<(), Error> {
        let (process, image) = (&state.process, engine.image_of(&state.process));
        let user_pc = process.user_pc(image);
        if let Some(index) = engine.settings.suppression_of(&bug, image, process) {
            engine.tally.suppressed.insert((index, bug.site.unwrap_or(user_pc)));
            return Ok(());
        }
        // What follows a call that failed only for the engine's sake says nothing about the program.
        if engine.settings.disabled.contains(&bug.kind) || state.path.has_left_model {
            return Ok(());
        }
        if process.is_under_test() && !self.met.insert((bug.kind, bug.site.unwrap_or(user_pc))) && !always {
            return Ok(());
        }
        let bug = stories::tell(image.program, process, bug);
        if !always && self.bugs.iter().any(|known| known.is(&bug)) {
            return Ok(());
        }
        let mut finding = self.finding(engine, &state.path, &state.output, launch, results::Outcome::Bug(bug));
        let lines = process.is_under_test().then(|| coverage::lines_until(image.program, user_pc)).flatten();
        finding.entry.lines.extend(coverage::names(image.program, lines.unwrap_or_default()));
        self.enter(engine, Finding { is_due: always, ..finding })
    }

    pub fn finding(
        &self,
        engine: &Engine,
        path: &Path,
        output: &Output,
        launch: u32,
        outcome: results::Outcome,
    ) -> Finding {
        let (program, script) = (engine.image.program, &engine.tally.script);
        let mut entry =
            Entry { shape: self.shape(launch), input: path.values(0..path.input_bytes()), ..Entry::default() };
        for point in self.reached(engine, path) {
            entry.points.push(engine.tally.name_of(point));
            match script.line_of(point).map(|line| script.line(line)) {
                Some((file, line)) => entry.lines.push(coverage::line_name(file, line)),
                None => entry.lines.extend(coverage::names(program, &program.points[point].lines)),
            }
        }
        let is_known = |bug: &results::Bug| self.bugs.iter().any(|known| known.is(bug));
        let needs_test = !self.has_earlier_test || outcome.bug().is_some_and(|bug| !is_known(bug));
        let test = needs_test.then(|| self.test(path, output, launch, outcome));
        Finding { entry, test, result: path.result.as_ref().map(|bytes| bytes.eval(&path.model)), is_due: false }
    }

    pub fn enter(&mut self, engine: &mut Engine, finding: Finding) -> Result<(), Error> {
        self.crew.enter(finding)?;
        self.hear_news(&mut engine.tally);
        Ok(())
    }

    /// A test on the path's model. The ledger gives it its id.
    pub fn test(&self, path: &Path, output: &Output, launch: u32, outcome: results::Outcome) -> Test {
        let layout = &self.layouts[launch as usize];
        let inputs = path.inputs.oldest_first().map(|input| Input::new(&input.name, path.values(input.bytes.clone())));
        let until_nul = |bytes: Vec<u8>| bytes.into_iter().take_while(|&byte| byte != 0).collect();
        let printed = output.render(&path.model).filter(|(stream, _)| *stream == Stream::Stdout);
        Test {
            id: 0,
            inputs: inputs.collect(),
            args: layout.arguments.iter().skip(1).map(|argument| until_nul(argument.eval(&path.model))).collect(),
            stdin: path.values(layout.stdin.clone()),
            files: layout.files.iter().map(|(name, bytes)| (name.clone(), path.values(bytes.clone()))).collect(),
            stdout: if outcome.bug().is_some() { Vec::new() } else { printed.flat_map(|(_, bytes)| bytes).collect() },
            outcome,
            depends_on: fixed::dependences(path.fixed),
        }
    }
}
