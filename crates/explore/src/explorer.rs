//! The loop itself, and its budgets.

use crate::coverage::Lines;
use crate::endings::Endings;
use crate::hangs::Watch;
use crate::states::{Live, States};
use crate::{Error, Observer, Options, Progress, launches, programs, stories};
use anabranch_ir::Program;
use anabranch_kernel::Event;
use anabranch_machine::{Engine, Gap, Outcome, Reason};
use anabranch_results::{Counter, Seconds, Summary};
use anabranch_search::{Searcher, StateId, searcher};
use anabranch_solver::{Config, Solver};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// The instructions that a state may run before another gets a turn.
const SLICE: u32 = 100_000;
/// The instructions that one path may execute.
const MAX_INSTRUCTIONS: u64 = 10_000_000_000;
/// The SAT solver's budget for one query.
const CONFLICTS: u64 = 1_000_000;
/// How often the clock is looked at.
const TICK: Duration = Duration::from_millis(20);
/// How long the states that a budget cut short may take to finish on their current inputs.
const GRACE: Duration = Duration::from_millis(500);
/// The time slices that one of them may take for that.
const GRACE_SLICES: u32 = 50;

struct Explorer<'a> {
    options: &'a Options,
    engine: Engine<'a>,
    states: States,
    searcher: Box<dyn Searcher + 'a>,
    endings: Endings<'a>,
    deadline: Option<Instant>,
}

/// Explores a program until every path has ended or a budget is used up.
pub fn explore(program: &Program, options: &Options, observer: &mut dyn Observer) -> Result<Summary, Error> {
    let started = Instant::now();
    let images = programs::images(program, options);
    let deadline = options.max_time.and_then(|time| started.checked_add(time));
    let solver = Solver::new(Config {
        conflict_limit: Some(options.max_conflicts.unwrap_or(CONFLICTS)),
        deadline,
        interrupt: Some(options.interrupt.clone()),
        dump_queries: options.dump_queries.clone(),
        external: options.external_solver.clone(),
    });
    let settings = stories::settings(options, true);
    let mut explorer = Explorer {
        options,
        engine: Engine::new(&images, settings, solver),
        states: States::default(),
        searcher: searcher(&options.search, program, options.seed),
        endings: Endings::new(options, observer, Lines::new(program)),
        deadline,
    };
    explorer.launch()?;

    // A second thread keeps the time, since a turn can be shorter than a look at the clock.
    let ticked = &AtomicBool::new(true);
    let (running, ended) = mpsc::channel::<()>();
    let cut_short = std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                ticked.store(true, Ordering::Relaxed);
            }
        });
        let _running = running;
        explorer.run(ticked)
    })?;
    if let Some(reason) = cut_short {
        explorer.endings.gaps.add(reason, None, explorer.states.len() as u64);
        explorer.finish_promising_states()?;
    }
    Ok(explorer.summary(started))
}

impl Explorer<'_> {
    fn launch(&mut self) -> Result<(), Error> {
        for (launch, line) in (0..).zip(launches::launches(self.options)?) {
            let (state, layout) = programs::start(self.engine.image, self.options, &line)?;
            self.endings.layouts.push(layout);
            let live =
                Live { state, launch, depth: 0, steps_since_new_coverage: 0, instructions: 0, watch: Watch::default() };
            let place = live.place(self.engine.image);
            self.searcher.add(self.states.add(live), None, place);
        }
        Ok(())
    }

    /// Returns the budget that stopped the run, if one did.
    fn run(&mut self, ticked: &AtomicBool) -> Result<Option<&'static str>, Error> {
        while let Some(id) = self.searcher.select() {
            if self.options.stop_on_bug && !self.endings.bugs.is_empty() {
                return Ok(Some("stop-on-bug"));
            }
            if ticked.load(Ordering::Relaxed) {
                ticked.store(false, Ordering::Relaxed);
                if let Some(reason) = self.exhausted() {
                    return Ok(Some(reason));
                }
                self.report_progress();
            }
            self.turn(id)?;
        }
        Ok(None)
    }

    fn exhausted(&self) -> Option<&'static str> {
        if self.options.interrupt.load(Ordering::Relaxed) {
            return Some("interrupted");
        }
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline).then_some("max-time")
    }

    /// Runs one state until its next event.
    fn turn(&mut self, id: StateId) -> Result<(), Error> {
        let image = self.engine.image;
        let live =
            self.states.get_mut(id).ok_or_else(|| Error::Fault("the search chose a state that has ended".into()))?;
        let before = self.engine.tally.instructions;
        let limit = self.options.max_instructions.unwrap_or(MAX_INSTRUCTIONS);
        let event = match limit.checked_sub(live.instructions) {
            Some(left @ 1..) => live.watch.run(&mut live.state, &mut self.engine, left.min(SLICE.into()) as u32),
            _ => {
                let detail = format!("a path executes more than {limit} instructions");
                Event::Ended(Box::new(Outcome::Abandoned(Gap { reason: Reason::PathLength, detail })))
            }
        };
        let executed = self.engine.tally.instructions - before;
        live.steps_since_new_coverage += executed;
        live.instructions += executed;
        for point in self.engine.tally.discovered.drain(..) {
            live.steps_since_new_coverage = 0;
            self.searcher.covered(point);
        }
        if !self.engine.gaps.is_empty() {
            self.note_gaps(id);
        }
        let Some(live) = self.states.get_mut(id) else { return Ok(()) };
        match event {
            Event::Forked(path) => {
                live.depth += 1;
                let place = live.place(image);
                let child = Live { state: live.state.fork(path), watch: live.watch.clone(), ..*live };
                self.searcher.add(self.states.add(child), Some(id), place);
                self.searcher.update(id, place);
            }
            Event::Paused | Event::NeedsInput => self.searcher.update(id, live.place(image)),
            Event::Ended(outcome) => {
                self.endings.conclude(&mut self.engine, live, *outcome)?;
                self.searcher.remove(id);
                self.states.remove(id);
            }
        }
        Ok(())
    }

    fn note_gaps(&mut self, id: StateId) {
        let exhausted = self.exhausted();
        for gap in std::mem::take(&mut self.engine.gaps) {
            match (exhausted, self.states.get_mut(id)) {
                (Some(budget), _) if gap.reason == Reason::SolverTimeout => self.endings.gaps.add(budget, None, 1),
                (_, Some(live)) => self.endings.leave_out(&self.engine, &live.state.process, gap),
                (_, None) => self.endings.gaps.add(crate::gaps::name(gap.reason), Some(gap.detail), 1),
            }
        }
    }

    /// Finishes, on their current inputs, the states that have covered something that no test has.
    fn finish_promising_states(&mut self) -> Result<(), Error> {
        let end = Instant::now() + GRACE;
        self.engine.solver.set_deadline(Some(Instant::now()));
        for live in self.states.iter_mut() {
            if self.engine.tally.untested(&live.state.path).next().is_none() {
                continue;
            }
            self.engine.oracle(&mut live.state.path).settle(&[]);
            for _ in 0..GRACE_SLICES {
                if Instant::now() >= end {
                    return Ok(());
                }
                if let Event::Ended(outcome) = live.state.run(&mut self.engine, SLICE) {
                    // The run that was to stop at its first bug reports no other.
                    if !(self.options.stop_on_bug && matches!(*outcome, Outcome::Bug(_) | Outcome::Leaks(_))) {
                        self.endings.conclude(&mut self.engine, live, *outcome)?;
                    }
                    break;
                }
            }
        }
        Ok(())
    }

    fn report_progress(&mut self) {
        let (endings, coverage) = (&self.endings, self.endings.lines.coverage());
        let progress = Progress {
            paths: endings.paths,
            states: self.states.len(),
            bugs: endings.bugs.len(),
            tests: endings.tests,
            instructions: self.engine.tally.instructions,
            lines: coverage.lines,
            lines_total: coverage.lines_total,
        };
        self.endings.observer.progress(&progress);
    }

    fn summary(self, started: Instant) -> Summary {
        let (endings, statistics) = (self.endings, self.engine.solver.statistics().clone());
        let stages = statistics.stages().into_iter().map(|(name, count)| Counter { name: name.to_owned(), count });
        // Millions of states or clauses take seconds to free, which a budget does not have.
        if self.states.len() > 0 {
            let remains = (self.states, self.engine.solver);
            std::thread::spawn(move || drop(remains));
        }
        Summary {
            complete: endings.gaps.entries.is_empty(),
            incomplete_because: endings.gaps.entries,
            paths: endings.paths,
            paths_estimate: endings.paths as f64,
            high_level_paths: None,
            merges: 0,
            instructions: self.engine.tally.instructions,
            queries: statistics.queries,
            solver_calls: statistics.solver_calls,
            solver_stages: stages.collect(),
            seconds: Seconds { prepare: 0.0, explore: started.elapsed().as_secs_f64(), solver: statistics.seconds },
            coverage: endings.lines.coverage(),
            tests: endings.tests,
            bugs: endings.bugs,
        }
    }
}
