//! Concolic execution. A whole run follows one input and notes its decisions. One query turns a decision the other
//! way, which gives the input of the next run. Between runs there are inputs, and no states.

mod jobs;
mod runs;
mod stored;

pub use stored::{Derived, TRACE, derive, derive_from};

use crate::crew::End;
use crate::explorer::{Explorer, SLICE};
use crate::states::Live;
use crate::{Error, stories};
use anabranch_expr::{Expr, Model};
use anabranch_kernel::Event;
use anabranch_machine::{Concretization, Decision, Locus, Path, Trace};
use anabranch_search::{Flip, Flips, Order};
use anabranch_solver::Answer;
use runs::{Recording, Run, Runs, digest};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

/// The conflicts that a flip may take while there are others. One that needs more waits until there are none.
const FIRST_TRY: u64 = 2_000;
/// The most values that one operand is tried with.
const MOST_VALUES: u32 = 1024;
/// The random inputs that a run starts again from, after so many divergences.
const MOST_RESTARTS: u64 = 64;
/// Flips get this many times the work of the runs that are followed further.
const SEQUEL_SHARE: u64 = 4;
/// The most instructions that all runs of a start share.
const LONGEST_START_UP: u64 = 200_000_000;

pub(crate) struct Dart {
    flips: Flips,
    runs: Runs,
    /// The flips that were too hard at the first try.
    hard: Vec<Flip>,
    /// The runs that were too long to follow symbolically at once, oldest first.
    sequels: VecDeque<Run>,
    /// The runs that no flip has led to, and that are still to be made.
    fresh: VecDeque<Run>,
    /// The work when a run was last followed further.
    last_sequel: Option<u64>,
    /// Each start that was used, after as much of its beginning as depends on no input.
    origins: FxHashMap<u32, Live>,
}

impl Dart {
    pub fn new(order: Order, seed: u64) -> Self {
        let (runs, hard, sequels, fresh, last_sequel, origins) = Default::default();
        Self { flips: Flips::new(order, seed), runs, hard, sequels, fresh, last_sequel, origins }
    }

    pub fn begin(&mut self, start: &Live) {
        self.fresh.push_back(Run::first(start.launch, start.state.path.model.clone(), start.is_spare));
    }
}

/// What a new run is expected to do: to decide as its parent did, and then otherwise.
struct Prediction<'a> {
    before: &'a [Decision],
    flipped: &'a Decision,
}

impl Prediction<'_> {
    fn is_met_by(&self, decisions: &[Decision]) -> bool {
        let turns = |side: bool| {
            decisions.get(self.before.len()).is_some_and(|it| (it.site, it.side) == (self.flipped.site, Some(!side)))
        };
        decisions.get(..self.before.len()).is_some_and(|same| digest(same) == digest(self.before))
            && self.flipped.side.is_none_or(turns)
    }
}

impl Explorer<'_> {
    /// Makes one run or asks one query. What the end of the run cuts short goes back to where it came from.
    pub(crate) fn step_dart(&mut self) -> Result<(), Error> {
        let Some(mut dart) = self.dart.take() else { return Ok(()) };
        let result = self.advance_dart(&mut dart);
        self.dart = Some(dart);
        result
    }

    fn advance_dart(&mut self, dart: &mut Dart) -> Result<(), Error> {
        if let Some(mut run) = dart.fresh.pop_front() {
            let records = self.options.record_trace.is_some();
            run.allowance = if records { u64::MAX } else { run.allowance };
            if !self.execute(dart, run.clone(), None)? {
                dart.fresh.push_front(run);
            } else if records {
                self.crew.end(End::Stopped("recorded"));
            }
            return Ok(());
        }
        let since_sequel = self.work() - *dart.last_sequel.get_or_insert(self.work());
        let is_sequel_due = dart.sequels.front().is_some_and(|run| since_sequel / SEQUEL_SHARE > run.allowance);
        if let Some((queue, score, flip)) = (!is_sequel_due).then(|| dart.flips.take()).flatten() {
            match self.recall(dart, flip.run) {
                None if self.deadline.is_due() => dart.flips.push(queue, score, flip),
                recording => self.flip(dart, flip, recording, true)?,
            }
        } else if let Some(run) = dart.sequels.pop_front() {
            if !self.follow_further(dart, run.clone())? {
                dart.sequels.push_front(run);
            }
            dart.last_sequel = Some(self.work());
        } else if let Some(flip) = dart.hard.pop() {
            match self.recall(dart, flip.run) {
                None if self.deadline.is_due() => dart.hard.push(flip),
                recording => self.flip(dart, flip, recording, false)?,
            }
        }
        Ok(())
    }

    fn origin(&mut self, dart: &mut Dart, launch: u32) -> Live {
        dart.origins.entry(launch).or_insert_with(|| self.start_up(launch as usize)).copy()
    }

    /// Runs whole time slices of a start, for as long as they do not depend on its input.
    fn start_up(&mut self, launch: usize) -> Live {
        let mut origin = self.starts[launch].copy();
        while !self.deadline.is_due() && origin.instructions < self.options.instruction_limit() / 2 {
            let (mut next, before) = (origin.copy(), self.engine.tally.instructions);
            self.engine.course.trace = Some(Trace::default());
            let event = next.state.run(&mut self.engine, SLICE);
            let (path, has_gaps) = (&next.state.path, !std::mem::take(&mut self.engine.gaps).is_empty());
            if !matches!(event, Event::Paused) || has_gaps || path.condition.len() != origin.state.path.condition.len()
            {
                break;
            }
            next.instructions += self.engine.tally.instructions - before;
            origin = next;
            // A loop without end is for a whole run to find.
            if origin.instructions > LONGEST_START_UP {
                break;
            }
        }
        self.engine.course.trace = None;
        origin
    }

    fn record(&mut self, dart: &mut Dart, run: &mut Run) -> (Live, Recording, Option<anabranch_machine::Outcome>) {
        let mut live = self.origin(dart, run.launch);
        live.state.path.model = run.model.clone();
        let (known, mut horizon) = (run.horizon, None);
        let (mut trace, outcome) =
            self.run_until_cut(&mut live, Trace::new(run.excluded.clone()), |work, decisions| {
                let is_due =
                    known.map_or(work > run.allowance && decisions > run.first_open, |known| decisions >= known);
                horizon = is_due.then_some(decisions);
                is_due
            });
        run.horizon = known.or(horizon);
        trace.decisions.truncate(run.horizon.unwrap_or(usize::MAX));
        let recording = Recording::new(trace.decisions, live.state.path.condition.clone());
        if horizon.is_none() {
            return (live, recording, outcome);
        }
        // Going on from the cut would evaluate the dear expressions at each use.
        let mut concrete = self.origin(dart, run.launch);
        concrete.state.path.model = live.state.path.model;
        concrete.state.path.follow_model();
        let (_, outcome) = self.run_through(&mut concrete, Trace::default());
        (concrete, recording, outcome)
    }

    /// Makes a new run, and opens its decisions. Returns false if a budget has cut it short.
    fn execute(&mut self, dart: &mut Dart, mut run: Run, prediction: Option<Prediction>) -> Result<bool, Error> {
        let (mut live, recording, outcome) = self.record(dart, &mut run);
        let Some(outcome) = outcome else { return Ok(false) };
        // An assumption may have changed the input.
        run.model = live.state.path.model.clone();
        if let Some(file) = &self.options.record_trace {
            stored::write(
                file,
                &recording,
                &live.state.path,
                &self.endings.layouts[run.launch as usize],
                self.options,
            )?;
        }
        let bytes = live.state.path.input_bytes();
        if !self.conclude(&mut live, outcome, run.horizon.is_none())? {
            return Ok(false);
        }
        if let Some(prediction) = prediction {
            if !prediction.is_met_by(&recording.decisions) {
                self.lose(prediction.flipped, "divergence", "a run did not take the path that it was solved for");
                self.divergences += 1;
                let is_unsound = self.options.concretization == Concretization::Unsound;
                if is_unsound && self.divergences <= MOST_RESTARTS {
                    dart.fresh.push_front(Run::first(run.launch, self.random_model(run.launch, bytes), run.is_spare));
                }
                return Ok(true);
            }
            run.settle_bound(prediction.flipped, &recording.decisions);
        }
        self.open_decisions(dart, run, recording);
        Ok(true)
    }

    fn open_decisions(&mut self, dart: &mut Dart, mut run: Run, recording: Recording) {
        let new_points = std::mem::take(&mut self.engine.tally.discovered).len() as u64;
        dart.sequels.extend(run.sequel());
        run.entries = dart.flips.add_run(dart.runs.next_id(), &recording.sites, run.first_open, new_points);
        dart.runs.add(run, recording);
    }

    /// Opens the next decisions of a run that has had its test. Returns false if a budget has cut it short.
    fn follow_further(&mut self, dart: &mut Dart, mut run: Run) -> Result<bool, Error> {
        let (mut live, recording, outcome) = self.record(dart, &mut run);
        let Some(outcome) = outcome else { return Ok(false) };
        let path = &live.state.path;
        // An assumption beyond the last horizon may have changed the input.
        if (0..path.input_bytes()).any(|input| path.model.byte(input) != run.model.byte(input)) {
            run.model = path.model.clone();
            if !self.conclude(&mut live, outcome, run.horizon.is_none())? {
                return Ok(false);
            }
        }
        self.open_decisions(dart, run, recording);
        Ok(true)
    }

    /// The decisions of a run. They are found again by running it, if they are no longer at hand.
    fn recall(&mut self, dart: &mut Dart, id: u32) -> Option<Rc<Recording>> {
        dart.runs.recording(id).or_else(|| {
            let (mut run, gaps) = (dart.runs[id].clone(), self.endings.gaps.clone());
            // A run that had no horizon gets none now.
            run.allowance = u64::MAX;
            let (_, recording, outcome) = self.record(dart, &mut run);
            self.endings.gaps = gaps;
            (outcome.is_some() && digest(&recording.decisions) == run.digest).then(|| dart.runs.remember(id, recording))
        })
    }

    fn flip(
        &mut self,
        dart: &mut Dart,
        flip: Flip,
        recording: Option<Rc<Recording>>,
        is_first_try: bool,
    ) -> Result<(), Error> {
        let Some(recording) = recording.filter(|it| (flip.index as usize) < it.decisions.len()) else {
            self.endings.gaps.add("divergence", Some("a run did not repeat itself".into()), 1);
            dart.runs.release(flip.run);
            return Ok(());
        };
        let (run, index) = (dart.runs[flip.run].clone(), flip.index as usize);
        if is_first_try && dart.flips.go_on(flip, &recording.sites, run.first_open) {
            dart.runs[flip.run].entries += 1;
        }
        let (before, flipped) = (&recording.decisions[..index], &recording.decisions[index]);
        let mut path = Path::default();
        (path.condition, path.model) = (recording.condition.prefix(flipped.constraints), run.model.clone());
        let question = run.excluded.newest_first().fold(flipped.taken.not(), |all, next: &Expr| all.and(next));
        let seconds = self.engine.solver.statistics().seconds;
        let answer = self.solve(&mut path, &question, is_first_try);
        let cost = self.engine.tally.costs.entry(Locus::Code(flipped.site.1)).or_default();
        cost.solver_seconds += self.engine.solver.statistics().seconds - seconds;
        cost.forks += u64::from(matches!(answer, Answer::Sat(_)));
        match answer {
            Answer::Sat(_) if run.values_tried(index) >= MOST_VALUES => {
                self.lose(flipped, "concretization", &format!("a value has more than {MOST_VALUES} possibilities"));
            }
            Answer::Sat(model) => {
                if !self.execute(dart, run.child(model, index, flipped), Some(Prediction { before, flipped }))? {
                    dart.hard.push(flip);
                    return Ok(());
                }
            }
            Answer::Unsat => {}
            Answer::Unknown if is_first_try || self.deadline.is_due() => {
                dart.hard.push(flip);
                return Ok(());
            }
            Answer::Unknown => self.lose(flipped, "solver-timeout", "the solver gave up on one side of a branch"),
            Answer::Failure(what) => return Err(Error::Input(what)),
            Answer::Fault(what) => return Err(Error::Fault(what)),
        }
        dart.runs.release(flip.run);
        Ok(())
    }

    /// Fixing inputs loses nothing here: the new run has the exact condition again.
    fn solve(&mut self, path: &mut Path, question: &Expr, is_first_try: bool) -> Answer {
        let limit = self.engine.solver.conflict_limit();
        if is_first_try {
            self.engine.solver.set_conflict_limit(Some(limit.map_or(FIRST_TRY, |limit| limit.min(FIRST_TRY))));
        }
        let answer = match self.engine.solver.solve(&path.condition, &path.model, question) {
            Answer::Unknown => {
                let around = self.engine.oracle(path).solve_around(question);
                around.map_or(Answer::Unknown, |(model, _): (Model, _)| Answer::Sat(model))
            }
            answer => answer,
        };
        self.engine.solver.set_conflict_limit(limit);
        answer
    }

    fn lose(&mut self, decision: &Decision, reason: &str, what: &str) {
        let place = stories::line_at(self.engine.image.program, decision.site.1).map(|place| format!(", at {place}"));
        self.endings.gaps.add(reason, Some(format!("{what}{}", place.unwrap_or_default())), 1);
    }
}
