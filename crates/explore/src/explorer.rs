//! The loop itself.

use crate::budgets::Deadline;
use crate::coverage::Lines;
use crate::endings::Endings;
use crate::merging::{Merger, Scouts};
use crate::states::{Live, States};
use crate::{Error, Observer, Options, programs, seeds};
use anabranch_ir::Program;
use anabranch_machine::Engine;
use anabranch_results::{Counter, Seconds, Summary};
use anabranch_search::{Searcher, StateId, searcher};
use anabranch_solver::{Config, Solver};
use fastrand::Rng;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// The instructions that a state may run before another gets a turn.
pub(crate) const SLICE: u32 = 100_000;
/// The SAT solver's budget for one query.
const CONFLICTS: u64 = 1_000_000;
/// How often the clock is looked at.
const TICK: Duration = Duration::from_millis(20);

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
    pub deadline: Deadline,
    /// Each launch before its first instruction.
    pub starts: Vec<Live>,
    /// The states that follow the inputs of the corpus, the next last. Some have ended.
    seeded: Vec<StateId>,
    seeds_work: u64,
    pub divergences: u64,
    pub rng: Rng,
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
    let mut engine = programs::engine(&images, options, true, solver)?;
    let mut explorer = Explorer {
        options,
        merger: Merger::new(options, &mut engine),
        engine,
        scouts: Scouts::default(),
        turns: 0,
        effort_before: anabranch_expr::effort(),
        states: States::default(),
        searcher: searcher(&options.search, program, options.seed),
        endings: Endings::new(observer, Lines::new(program), options),
        deadline: Deadline { time: deadline, interrupt: options.interrupt.clone() },
        starts: Vec::new(),
        seeded: Vec::new(),
        seeds_work: 0,
        divergences: 0,
        rng: Rng::with_seed(options.seed),
    };
    explorer.start()?;
    if options.script.is_some() {
        explorer.warm_up()?;
    }

    // A second thread keeps the time, since a turn can be shorter than a look at the clock.
    let ticked = &AtomicBool::new(true);
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                ticked.store(true, Ordering::Relaxed);
            }
        });
        let _running = running;
        explorer.run(ticked)
    })?;
    Ok(explorer.summary(started))
}

impl Explorer<'_> {
    fn start(&mut self) -> Result<(), Error> {
        for (launch, start) in (0..).zip(seeds::starts(self.engine.image, self.options)?) {
            self.endings.layouts.push(start.layout);
            self.starts.push(Live {
                is_seeded: start.is_seeded,
                is_spare: start.is_spare,
                ..Live::new(start.state, launch)
            });
        }
        Ok(())
    }

    fn run(&mut self, ticked: &AtomicBool) -> Result<(), Error> {
        if let Some(order) = self.options.dart {
            if let Some((reason, open)) = self.run_dart(order, ticked)? {
                self.endings.gaps.add(reason, None, open);
            }
            return Ok(());
        }
        self.run_seeds()?;
        for start in &mut self.starts {
            self.merger.origins.push(start.copy());
            let id = self.states.add(start.copy());
            self.searcher.add(id, None, start.place(self.engine.image));
            self.seeded.extend(start.is_seeded.then_some(id));
        }
        self.seeded.reverse();
        while self.states.has_needed() {
            let (seeded, work) = (self.seeded_state(), self.work());
            let Some(id) = seeded.or_else(|| self.choose()) else { break };
            if let Some(reason) = self.check_budgets(ticked, self.states.len()) {
                return self.wind_up(reason);
            }
            self.turn(id)?;
            self.seeds_work += if seeded.is_some() { self.work() - work } else { 0 };
        }
        Ok(())
    }

    /// A state that follows an input of the corpus has a third of the work, until it has ended.
    fn seeded_state(&mut self) -> Option<StateId> {
        if self.seeded.is_empty() || self.scouts.are_running || 3 * self.seeds_work > self.work() {
            return None;
        }
        while self.seeded.pop_if(|&mut id| self.states.get(id).is_none_or(|live| !live.is_seeded)).is_some() {}
        self.seeded.last().copied()
    }

    fn summary(self, started: Instant) -> Summary {
        let merger = self.merging_side();
        let (merges, merging, unwind) = (merger.merges(), merger.counters(self.scouts.paths), merger.unwind());
        let (hot_variables, instructions) = (merger.hot_variables(&self.engine), self.engine.tally.instructions);
        let coverage = self.endings.coverage(&self.engine);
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
            high_level_paths: endings.script.as_ref().map(|ledger| ledger.high_level_paths),
            merges,
            merging,
            hot_variables,
            unwind,
            divergences: Some(self.divergences).filter(|&count| count > 0),
            instructions,
            queries: statistics.queries,
            solver_calls: statistics.solver_calls,
            solver_stages: stages.collect(),
            seconds: Seconds { prepare: 0.0, explore: started.elapsed().as_secs_f64(), solver: statistics.seconds },
            coverage,
            tests: endings.tests,
            bugs: endings.bugs,
        }
    }
}
