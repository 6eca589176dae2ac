//! What becomes of a path that has ended: a test, a bug, or a reason why the run is incomplete.

use crate::coverage::Lines;
use crate::gaps::{self, Gaps};
use crate::scripts::Ledger;
use crate::{Error, Observer, Options, stories};
use anabranch_expr::{Evaluator, Model};
use anabranch_ir::{Pc, PointId};
use anabranch_kernel::{Layout, Output, State, Stream};
use anabranch_machine::{self as machine, Engine, Gap, Outcome, Path, Reason};
use anabranch_results::{self as results, BugEntry, Input, Test};
use rustc_hash::FxHashSet;

pub struct Endings<'a> {
    pub observer: &'a mut dyn Observer,
    /// One for each launch.
    pub layouts: Vec<Layout>,
    pub lines: Lines,
    /// If the program is an interpreter.
    pub script: Option<Ledger>,
    pub gaps: Gaps,
    pub paths: u64,
    pub paths_estimate: f64,
    pub tests: u64,
    pub bugs: Vec<BugEntry>,
    /// Where bugs were met, so that meeting one again costs little.
    met: FxHashSet<(machine::BugKind, Pc)>,
}

impl<'a> Endings<'a> {
    pub fn new(observer: &'a mut dyn Observer, lines: Lines, options: &Options) -> Self {
        let (layouts, gaps, bugs, met) = Default::default();
        let script = options.script.as_ref().map(|script| Ledger::new(script.folder.clone(), options.all_tests));
        Self { observer, layouts, lines, script, gaps, paths: 0, paths_estimate: 0.0, tests: 0, bugs, met }
    }

    pub fn coverage(&self, engine: &Engine) -> results::Coverage {
        let Some(ledger) = &self.script else { return self.lines.coverage() };
        results::Coverage { lines: ledger.reached.len() as u64, lines_total: engine.tally.script.line_count() as u64 }
    }

    pub fn leave_out(&mut self, engine: &Engine, state: &State, gap: Gap) {
        let process = &state.process;
        let place = match gap.site {
            _ if let Some(ledger) = &self.script => ledger.whereabouts(&engine.tally.script, state),
            Some(site) => stories::line_at(engine.image.program, site),
            None => stories::whereabouts(engine.image_of(process).program, process),
        };
        let place = place.map(|place| format!(", at {place}"));
        self.gaps.add(gaps::name(gap.reason), Some(gap.detail + &place.unwrap_or_default()), 1);
    }

    /// Takes the gaps that the last steps have left. A query that `budget` has cut short is no time-out of its own.
    pub fn note_gaps(&mut self, engine: &mut Engine, state: &State, budget: Option<&str>) {
        for gap in std::mem::take(&mut engine.gaps) {
            match budget {
                Some(budget) if gap.reason == Reason::SolverTimeout => self.gaps.add(budget, None, 1),
                _ => self.leave_out(engine, state, gap),
            }
        }
    }

    /// Counts a state that has ended: as a path, or as inputs that were left out.
    pub fn count(&mut self, engine: &Engine, state: &State, outcome: &Outcome) {
        if matches!(outcome, Outcome::Exit(_) | Outcome::Signal(_) | Outcome::Bug(_) | Outcome::Leaks(_)) {
            self.paths += 1;
            self.paths_estimate += state.path.multiplicity();
        }
        if state.path.doomed && !matches!(outcome, Outcome::Bug(_)) {
            let detail = "the program went on after it had begun to report a bug";
            self.leave_out(engine, state, Gap::new(Reason::Concretization, detail));
        }
        match outcome {
            Outcome::Abandoned(gap) => self.leave_out(engine, state, gap.clone()),
            Outcome::Bug(bug) if engine.settings.disabled.contains(&bug.kind) && !bug.kind.is_fatal() => {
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
            Outcome::Abandoned(_) | Outcome::Discarded => Ok(()),
            Outcome::Exit(status) => {
                self.cover(engine, state, launch, always, |model| results::Outcome::Exit(status.eval(model) as u8))
            }
            Outcome::Signal(signal) => self.cover(engine, state, launch, always, |_| results::Outcome::Signal(signal)),
            Outcome::Bug(bug) if engine.settings.disabled.contains(&bug.kind) => Ok(()),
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
        let (mut is_due, mut next) = (always || self.tests == 0, PointId::from_u32(0));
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
                    continue;
                }
            }
            oracle.settle(&[]);
            self.write(engine, &path, &state.output, launch, outcome(&path.model))?;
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
        if process.is_under_test() && !self.met.insert((bug.kind, bug.site.unwrap_or(user_pc))) && !always {
            return Ok(());
        }
        let bug = stories::tell(image.program, process, bug);
        let is_new = !self.bugs.iter().any(|known| known.is(&bug));
        if is_new {
            self.bugs.push(BugEntry::new(&bug, self.tests + 1));
        }
        if is_new || always {
            if process.is_under_test() {
                self.lines.add_until(image.program, user_pc);
            }
            self.write(engine, &state.path, &state.output, launch, results::Outcome::Bug(bug))?;
        }
        Ok(())
    }

    pub fn write(
        &mut self,
        engine: &mut Engine,
        path: &Path,
        output: &Output,
        launch: u32,
        outcome: results::Outcome,
    ) -> Result<(), Error> {
        for point in self.reached(engine, path) {
            engine.tally.mark_tested(point);
            match &mut self.script {
                Some(ledger) => ledger.reached.extend(engine.tally.script.line_of(point)),
                None => self.lines.add_point(engine.image.program, point),
            }
        }
        let test = self.test(path, output, launch, outcome);
        self.tests += 1;
        let result = path.result.as_ref().map(|bytes| bytes.eval(&path.model));
        Ok(self.observer.test(&test, result.as_deref())?)
    }

    /// The next test, on the path's model.
    pub fn test(&self, path: &Path, output: &Output, launch: u32, outcome: results::Outcome) -> Test {
        let layout = &self.layouts[launch as usize];
        let inputs = path.inputs.oldest_first().map(|input| Input::new(&input.name, path.values(input.bytes.clone())));
        let until_nul = |bytes: Vec<u8>| bytes.into_iter().take_while(|&byte| byte != 0).collect();
        let printed = output.render(&path.model).filter(|(stream, _)| *stream == Stream::Stdout);
        Test {
            id: self.tests + 1,
            inputs: inputs.collect(),
            args: layout.arguments.iter().skip(1).map(|argument| until_nul(argument.eval(&path.model))).collect(),
            stdin: path.values(layout.stdin.clone()),
            files: layout.files.iter().map(|(name, bytes)| (name.clone(), path.values(bytes.clone()))).collect(),
            stdout: if outcome.bug().is_some() { Vec::new() } else { printed.flat_map(|(_, bytes)| bytes).collect() },
            outcome,
        }
    }
}
