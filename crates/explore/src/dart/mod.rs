//! Concolic execution. A whole run follows one input and notes its decisions. One query turns a decision the other
//! way, which gives the input of the next run. Between runs there are inputs, and no states.

mod runs;
mod stored;

pub use stored::{Derived, derive};

use crate::explorer::{Explorer, SLICE};
use crate::states::Live;
use crate::{Error, stories};
use anabranch_expr::{Expr, Model};
use anabranch_kernel::Event;
use anabranch_machine::{Concretization, Decision, Path, Trace};
use anabranch_search::{Flip, Flips, Order};
use anabranch_solver::Answer;
use runs::{Recording, Run, Runs, digest};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;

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
    /// Each start, after as much of its beginning as depends on no input.
    origins: Vec<Live>,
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
    /// Returns the budget that stopped the run, if one did, and how many runs have open decisions.
    pub(crate) fn run_dart(&mut self, order: Order, ticked: &AtomicBool) -> Result<Option<(&'static str, u64)>, Error> {
        let flips = Flips::new(order, self.options.seed);
        let mut dart =
            Dart { flips, runs: Runs::default(), hard: Vec::new(), sequels: VecDeque::new(), origins: Vec::new() };
        self.run_seeds()?;
        for launch in 0..self.starts.len() {
            let origin = self.start_up(launch);
            let mut run = Run::first(launch as u32, origin.state.path.model.clone(), origin.is_spare);
            run.allowance = if self.options.record_trace.is_some() { u64::MAX } else { run.allowance };
            dart.origins.push(origin);
            if !self.execute(&mut dart, run, None)? || self.budget_spent().is_some() {
                return Ok(self.budget_spent().map(|reason| (reason, dart.runs.open() as u64 + 1)));
            }
            if self.options.record_trace.is_some() {
                return Ok(Some(("recorded", dart.runs.open() as u64)));
            }
        }
        let mut last_sequel = self.work();
        while dart.runs.has_needed() || dart.sequels.iter().any(|run| !run.is_spare) {
            let open = dart.runs.open() + dart.sequels.len();
            if let Some(reason) = self.check_budgets(ticked, open) {
                return Ok(Some((reason, open as u64)));
            }
            let is_due = |run: &Run| (self.work() - last_sequel) / SEQUEL_SHARE > run.allowance;
            let fresh = if dart.sequels.front().is_some_and(is_due) { None } else { dart.flips.take() };
            let is_whole = match fresh {
                Some(flip) => self.flip(&mut dart, flip, true)?,
                None if let Some(run) = dart.sequels.pop_front() => {
                    let is_whole = self.follow_further(&mut dart, run)?;
                    last_sequel = self.work();
                    is_whole
                }
                None if let Some(flip) = dart.hard.pop() => self.flip(&mut dart, flip, false)?,
                None => break,
            };
            if !is_whole {
                return Ok(self.budget_spent().map(|reason| (reason, open as u64)));
            }
        }
        Ok(None)
    }

    /// Runs whole time slices of a start, for as long as they do not depend on its input.
    fn start_up(&mut self, launch: usize) -> Live {
        let mut origin = self.starts[launch].copy();
        while self.deadline.reason().is_none() && origin.instructions < self.options.instruction_limit() / 2 {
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
        let mut live = dart.origins[run.launch as usize].copy();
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
        let mut concrete = dart.origins[run.launch as usize].copy();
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
        self.conclude(&mut live, outcome)?;
        if let Some(prediction) = prediction {
            if !prediction.is_met_by(&recording.decisions) {
                self.lose(prediction.flipped, "divergence", "a run did not take the path that it was solved for");
                self.divergences += 1;
                let is_unsound = self.options.concretization == Concretization::Unsound;
                if !is_unsound || self.divergences > MOST_RESTARTS {
                    return Ok(true);
                }
                let restart = Run::first(run.launch, self.random_model(run.launch, bytes), run.is_spare);
                return self.execute(dart, restart, None);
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
            self.conclude(&mut live, outcome)?;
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

    /// Returns false if a budget has cut it short.
    fn flip(&mut self, dart: &mut Dart, flip: Flip, is_first_try: bool) -> Result<bool, Error> {
        let Some(recording) = self.recall(dart, flip.run) else {
            if self.deadline.reason().is_none() {
                self.endings.gaps.add("divergence", Some("a run did not repeat itself".into()), 1);
                dart.runs.release(flip.run);
            }
            return Ok(self.deadline.reason().is_none());
        };
        let (run, index) = (dart.runs[flip.run].clone(), flip.index as usize);
        if is_first_try && dart.flips.go_on(flip, &recording.sites, run.first_open) {
            dart.runs[flip.run].entries += 1;
        }
        let (before, flipped) = (&recording.decisions[..index], &recording.decisions[index]);
        let mut path = Path::default();
        (path.condition, path.model) = (recording.condition.prefix(flipped.constraints), run.model.clone());
        let question = run.excluded.newest_first().fold(flipped.taken.not(), |all, next: &Expr| all.and(next));
        match self.solve(&mut path, &question, is_first_try) {
            Answer::Sat(_) if run.values_tried(index) >= MOST_VALUES => {
                self.lose(flipped, "concretization", &format!("a value has more than {MOST_VALUES} possibilities"));
            }
            Answer::Sat(model) => {
                if !self.execute(dart, run.child(model, index, flipped), Some(Prediction { before, flipped }))? {
                    return Ok(false);
                }
            }
            Answer::Unsat => {}
            Answer::Unknown if self.deadline.reason().is_some() => return Ok(false),
            Answer::Unknown if is_first_try => {
                dart.hard.push(flip);
                return Ok(true);
            }
            Answer::Unknown => self.lose(flipped, "solver-timeout", "the solver gave up on one side of a branch"),
            Answer::Failure(what) => return Err(Error::Input(what)),
            Answer::Fault(what) => return Err(Error::Fault(what)),
        }
        dart.runs.release(flip.run);
        Ok(true)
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
