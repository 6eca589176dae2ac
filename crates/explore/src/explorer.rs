//! One worker: its engine, its states and its search.

use crate::budgets::Deadline;
use crate::crew::{Crew, Duties};
use crate::dart::Dart;
use crate::endings::Endings;
use crate::history::Twigs;
use crate::jobs::Foundation;
use crate::merging::{Merger, Scouts};
use crate::states::{Live, States};
use crate::{Error, Options, programs, seeds};
use anabranch_machine::{Engine, Image};
use anabranch_search::{Searcher, StateId, searcher};
use anabranch_solver::{Config, Solver};
use fastrand::Rng;
use std::time::Instant;

/// The instructions that a state may run before another gets a turn.
pub(crate) const SLICE: u32 = 100_000;
/// The SAT solver's budget for one query.
const CONFLICTS: u64 = 1_000_000;

pub(crate) struct Explorer<'a> {
    pub options: &'a Options,
    pub crew: &'a Crew<'a>,
    pub duties: Duties,
    pub engine: Engine<'a>,
    pub states: States,
    pub searcher: Box<dyn Searcher + 'a>,
    pub merger: Merger,
    pub scouts: Scouts<'a>,
    /// Under `--mode dart` it has all the work, and there are no states.
    pub dart: Option<Dart>,
    pub endings: Endings<'a>,
    /// The turns that states have had.
    pub turns: u64,
    pub deadline: Deadline,
    /// Each launch before its first instruction, or after an interpreter's start-up.
    pub starts: Vec<Live>,
    pub foundation: Foundation,
    /// The states that follow the inputs of the corpus, the next last. Some have ended.
    seeded: Vec<StateId>,
    seeds_work: u64,
    pub twigs: Twigs,
    pub divergences: u64,
    pub seed: u64,
    pub rng: Rng,
}

impl<'a> Explorer<'a> {
    /// Without a base it starts the program, and has all the work.
    pub fn new(crew: &'a Crew<'a>, images: &'a [Image<'a>], seat: usize, base: Option<&[u8]>) -> Result<Self, Error> {
        let (options, program, start) = (crew.options, images[0].program, Instant::now());
        let solver = Solver::new(Config {
            conflict_limit: Some(options.max_conflicts.unwrap_or(CONFLICTS)),
            deadline: crew.deadline,
            interrupt: Some(crew.halt_flag()),
            dump_queries: options.dump_queries.clone(),
            external: options.external_solver.clone(),
        });
        let mut engine = programs::engine(images, options, true, solver)?;
        let seed = options.seed ^ (seat as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let searcher = searcher(&options.search, program, seed);
        engine.tally.passed = (searcher.follows_points() && options.dart.is_none()).then(Vec::new);
        let mut explorer = Explorer {
            options,
            crew,
            duties: Duties::new(seat),
            merger: Merger::new(options, &mut engine),
            engine,
            scouts: Scouts::default(),
            dart: options.dart.map(|order| Dart::new(order, seed)),
            turns: 0,
            states: States::default(),
            searcher,
            endings: Endings::new(crew),
            deadline: Deadline { time: crew.deadline, halt: crew.halt_flag() },
            starts: Vec::new(),
            foundation: Foundation::default(),
            seeded: Vec::new(),
            seeds_work: 0,
            twigs: Twigs::default(),
            divergences: 0,
            seed,
            rng: Rng::with_seed(seed),
        };
        match base {
            Some(base) => {
                explorer.adopt_base(base)?;
                explorer.duties.jobs.seconds += start.elapsed().as_secs_f64();
            }
            None => explorer.start()?,
        }
        explorer.merger.origins = explorer.starts.iter_mut().map(Live::copy).collect();
        Ok(explorer)
    }

    fn start(&mut self) -> Result<(), Error> {
        for (launch, start) in (0..).zip(seeds::starts(self.engine.image, self.options)?) {
            self.endings.layouts.push(start.layout);
            self.starts.push(Live {
                is_seeded: start.is_seeded,
                is_spare: start.is_spare,
                ..Live::new(start.state, launch)
            });
        }
        if self.options.script.is_some() {
            self.warm_up()?;
        }
        self.run_seeds()?;
        for launch in 0..self.starts.len() {
            let live = self.starts[launch].copy();
            match &mut self.dart {
                Some(dart) => dart.begin(&live),
                None => {
                    let twig = self.twigs.sprout(0, "start");
                    self.admit(Live { twig, ..live });
                }
            }
        }
        self.seeded.reverse();
        self.duties.is_alone = true;
        Ok(())
    }

    /// Adds a state that has no parent here.
    pub fn admit(&mut self, live: Live) -> StateId {
        let (place, is_seeded) = (live.place(self.engine.image), live.is_seeded && !self.scouts.are_running);
        let id = self.states.add(live);
        self.searcher.add(id, None, place);
        self.seeded.extend(is_seeded.then_some(id));
        id
    }

    /// One turn of a state, or one concolic run. The running side must have work.
    pub fn step(&mut self) -> Result<(), Error> {
        if self.dart.is_some() {
            return self.step_dart();
        }
        let (seeded, work) = (self.seeded_state(), self.work());
        let id = seeded.or_else(|| self.choose()).ok_or_else(|| Error::Fault("the search has lost a state".into()))?;
        self.turn(id)?;
        self.seeds_work += if seeded.is_some() { self.work() - work } else { 0 };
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

    /// Millions of states or clauses take seconds to free, which a budget does not have.
    pub fn discard(self) {
        let scouts = self.scouts.resting.map(|side| (side.states, side.solver));
        let remains = (self.states, self.starts, self.merger.origins, scouts, self.engine.solver);
        drop(std::thread::Builder::new().spawn(move || drop(remains)));
    }
}
