//! The loop itself, and its budgets.

use crate::coverage::Lines;
use crate::endings::Endings;
use crate::merging::{Merger, Scouts};
use crate::states::{Live, States};
use crate::{Error, Observer, Options, Progress, launches, programs, stories};
use anabranch_ir::Program;
use anabranch_kernel::Event;
use anabranch_machine::{Course, Engine, Outcome};
use anabranch_results::{Counter, Seconds, Summary};
use anabranch_search::{Searcher, searcher};
use anabranch_solver::{Config, Solver};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// The instructions that a state may run before another gets a turn.
pub(crate) const SLICE: u32 = 100_000;
/// The SAT solver's budget for one query.
const CONFLICTS: u64 = 1_000_000;
/// How often the clock is looked at.
const TICK: Duration = Duration::from_millis(20);
/// How long the states that a budget cut short may take to finish on their current inputs.
const GRACE: Duration = Duration::from_millis(500);
/// The time slices that one of them may take for that.
const GRACE_SLICES: u32 = 50;

pub(crate) struct Explorer<'a> {
    pub options: &'a Options,
    pub engine: Engine<'a>,
    pub states: States,
    pub searcher: Box<dyn Searcher + 'a>,
    pub merger: Merger,
    pub scouts: Scouts<'a>,
    pub endings: Endings<'a>,
    /// The turns that states have had.
    pub turns: u64,
    /// What this thread had done with expressions before the run.
    pub effort_before: u64,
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
    let mut engine = Engine::new(&images, stories::settings(options, true), solver);
    let mut explorer = Explorer {
        options,
        merger: Merger::new(options, &mut engine),
        engine,
        scouts: Scouts::default(),
        turns: 0,
        effort_before: anabranch_expr::effort(),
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
        explorer.wind_up(reason)?;
    }
    Ok(explorer.summary(started))
}

impl Explorer<'_> {
    fn launch(&mut self) -> Result<(), Error> {
        for (launch, line) in (0..).zip(launches::launches(self.options)?) {
            let (state, layout) = programs::start(self.engine.image, self.options, &line)?;
            self.endings.layouts.push(layout);
            let mut live = Live::new(state, launch);
            self.merger.origins.push(live.copy());
            let place = live.place(self.engine.image);
            self.searcher.add(self.states.add(live), None, place);
        }
        Ok(())
    }

    /// Returns the budget that stopped the run, if one did.
    fn run(&mut self, ticked: &AtomicBool) -> Result<Option<&'static str>, Error> {
        while let Some(id) = self.choose() {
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

    pub fn exhausted(&self) -> Option<&'static str> {
        if self.options.interrupt.load(Ordering::Relaxed) {
            return Some("interrupted");
        }
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline).then_some("max-time")
    }

    /// Ends a run that a budget has cut short.
    fn wind_up(&mut self, reason: &str) -> Result<(), Error> {
        let end = Instant::now() + GRACE;
        if self.scouts.resting.is_some() {
            if !self.scouts.are_running {
                self.change_sides();
            }
            self.finish_promising_states(end)?;
            self.change_sides();
        }
        self.endings.gaps.add(reason, None, self.states.len() as u64);
        if let Some(scouts) = &self.scouts.resting {
            self.endings.gaps.include(scouts.gaps.clone());
        }
        self.finish_promising_states(end)
    }

    /// Finishes, on their current inputs, the states that have covered something that no test has.
    fn finish_promising_states(&mut self, end: Instant) -> Result<(), Error> {
        self.engine.solver.set_deadline(Some(Instant::now()));
        self.engine.course = Course::default();
        for live in self.states.iter_mut().filter(|live| !live.state.path.is_pending()) {
            let Some((_, guard)) = self.engine.tally.untested(&live.state.path).next().cloned() else { continue };
            self.engine.oracle(&mut live.state.path).settle(guard.as_slice());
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
        let merger = self.merging_side();
        let (merges, merging, unwind) = (merger.merges(), merger.counters(self.scouts.paths), merger.unwind());
        let (hot_variables, instructions) = (merger.hot_variables(&self.engine), self.engine.tally.instructions);
        let (endings, statistics) = (self.endings, self.engine.solver.statistics().clone());
        let stages = statistics.stages().into_iter().map(|(name, count)| Counter { name: name.to_owned(), count });
        // Millions of states or clauses take seconds to free, which a budget does not have.
        if self.states.len() > 0 || merges > 0 {
            let remains = (self.states, self.scouts.resting.map(|side| (side.states, side.solver)), self.engine.solver);
            std::thread::spawn(move || drop(remains));
        }
        Summary {
            complete: endings.gaps.entries.is_empty(),
            incomplete_because: endings.gaps.entries,
            paths: endings.paths,
            paths_estimate: endings.paths_estimate,
            high_level_paths: None,
            merges,
            merging,
            hot_variables,
            unwind,
            instructions,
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
