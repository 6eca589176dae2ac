//! Finds paths that never end.
//!
//! Each time a path's work has doubled it is watched for a while, one straight run of code at a time. If it comes back
//! to the state in which the watch began, it can only go round again, and that proves the hang. A loop that keeps new
//! blocks never comes back to the very same state. So a path that runs long without a fork also becomes a *suspect*, which
//! only a native run can confirm.

use anabranch_ir::Pc;
use anabranch_linux::{Event, State};
use anabranch_machine::{Bug, BugKind, Engine, Halt, Outcome, Stop};
use anabranch_pack::{Damaged, Pack, Packer, Unpacker};
use anabranch_solver::Budget;
use std::sync::Arc;

/// The work of a path that is first watched.
const FIRST_WATCH: u64 = 100_000; // Time at 1/4: 0.99 (worst 1.3); at 4x: 0.95 (worst 1.1); 15 runs.
/// A watch lasts one step for this much work, which keeps its cost to a few per cent.
const WORK_PER_STEP: u64 = 4096; // Time at 1/4: 1.06 (worst 1.3); at 4x: 1.01 (worst 1.1); 5 runs.
const LEAST_STEPS: u64 = 256; // Time at 1/4: 1.02 (worst 1.3); at 4x: 0.96 (worst 1.1); 5 runs.
/// What a fork counts as.
const WORK_PER_FORK: u64 = 1000; // Time at 1/4: 1.04 (worst 1.2); at 4x: 1.06 (worst 1.3); 15 runs.
/// The most steps in one time slice, and the most work on expressions.
const STEPS_PER_SLICE: u32 = 2000; // Time at 1/4: 0.99 (worst 1.1); at 4x: 1.01 (worst 1.1); 5 runs.
const WORK_PER_SLICE: u64 = 2_000_000; // Time at 1/4: 0.93 (worst 1.2); at 4x: 1.00 (worst 1.3); 4 runs.
/// The work without a fork after which a path is first a suspect. It is about a third of a second.
const FIRST_SUSPICION: u64 = 30_000_000; // Time at 1/4: 1.00 (worst 1.3); at 4x: 0.97 (worst 1.2); 13 runs.

#[derive(Clone, Default)]
pub struct HangDetector {
    work: u64,
    /// The work at which the last watch began.
    began: u64,
    steps_left: u64,
    earlier: Option<Arc<State>>,
    /// Whether the state has taken a step since it was last compared with `earlier`.
    has_moved: bool,
    /// The first place in the outermost function that was passed since `earlier`: the head of the loop.
    head: Option<(u32, Pc)>,
    work_since_fork: u64,
    patience: Budget,
}

/// A watch that is under way is not packed. It begins again.
impl Pack for HangDetector {
    fn pack(&self, packer: &mut Packer) {
        packer.put(&((self.work, self.began, self.steps_left), (self.work_since_fork, self.patience)));
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        let ((work, began, steps_left), (work_since_fork, patience)) = unpacker.take()?;
        Ok(Self { work, began, steps_left, work_since_fork, patience, ..Self::default() })
    }
}

fn place(state: &State) -> (u32, Pc) {
    (state.process.depth(), state.process.pc())
}

impl HangDetector {
    pub fn first_after(work: u64) -> Self {
        Self { began: work / 2, ..Self::default() }
    }

    /// Runs a state for one time slice.
    pub fn run(&mut self, state: &mut State, engine: &mut Engine, instructions: u32) -> Event {
        if self.steps_left > 0 {
            return self.watch(state, engine, instructions);
        }
        let before = engine.counters.instructions;
        let event = state.run(engine, instructions);
        self.work += match event {
            Event::Paused if engine.mode.halt.is_none() => instructions.into(),
            Event::Paused => engine.counters.instructions - before,
            _ => engine.counters.instructions - before + WORK_PER_FORK,
        };
        if self.work >= FIRST_WATCH.max(2 * self.began) && !engine.settings.disabled.contains(&BugKind::Hang) {
            (self.began, self.steps_left) = (self.work, self.steps_of_a_watch());
            (self.earlier, self.head) = (None, None);
        }
        event
    }

    fn steps_of_a_watch(&self) -> u64 {
        LEAST_STEPS + self.work / WORK_PER_STEP
    }

    /// Counts the work of a time slice, and tells whether that makes the path a suspect.
    pub fn suspects_after(&mut self, work: u64) -> bool {
        self.work_since_fork += work;
        let is_suspect = self.work_since_fork >= self.patience.amount(FIRST_SUSPICION);
        if is_suspect {
            self.patience.raise();
        }
        is_suspect
    }

    pub fn note_fork(&mut self) {
        self.work_since_fork = 0;
    }

    /// Notes that the state has gone on without this detector.
    pub fn note_progress(&mut self) {
        self.has_moved = true;
    }

    /// After two states have merged. A watch goes on only if all inputs have come through its earlier state.
    pub fn merge_from(&mut self, other: &Self) {
        if self.earlier.as_ref().map(Arc::as_ptr) != other.earlier.as_ref().map(Arc::as_ptr) {
            (self.earlier, self.head) = (None, None);
        }
        self.head = self.head.into_iter().chain(other.head).min().filter(|_| self.earlier.is_some());
        (self.work, self.began) = (self.work.max(other.work), self.began.max(other.began));
        self.steps_left = self.steps_left.max(other.steps_left);
        self.has_moved &= other.has_moved;
    }

    fn watch(&mut self, state: &mut State, engine: &mut Engine, instructions: u32) -> Event {
        let (calls, work) = (engine.solver.statistics().solver_calls, anabranch_expr::work());
        for _ in 0..STEPS_PER_SLICE.min(instructions) {
            if !state.is_alone() {
                // Short slices would change the schedule.
                self.steps_left = 0;
            } else if self.earlier.is_none() {
                self.remember(state);
            } else if let Some(event) = self.compare(state, engine) {
                return event;
            }
            if self.steps_left == 0 {
                self.earlier = None;
                break;
            }
            let reasons = engine.reasons.len();
            match (state.run(engine, 1), engine.mode.halt) {
                // A pause of the solver's making is no step.
                (Event::Paused, None | Some(Halt::Arrived(_) | Halt::Entered)) if engine.reasons.len() == reasons => {
                    self.has_moved = true;
                }
                (event, _) => return event,
            }
            let is_expensive =
                engine.solver.statistics().solver_calls > calls + 16 || anabranch_expr::work() > work + WORK_PER_SLICE;
            if engine.mode.halt.is_some() || is_expensive {
                break;
            }
        }
        Event::Paused
    }

    fn remember(&mut self, state: &mut State) {
        (self.earlier, self.has_moved) = (Some(Arc::new(state.fork(state.path.clone()))), false);
    }

    /// Counts the step that the state has taken, if it has, and ends the path if that has led back to `earlier`.
    fn compare(&mut self, state: &mut State, engine: &mut Engine) -> Option<Event> {
        let earlier = self.earlier.as_ref().filter(|_| self.has_moved)?;
        (self.steps_left, self.has_moved) = (self.steps_left - 1, false);
        let has_looped_in_caller = self.head == Some(place(state)) && state.process.depth() < earlier.process.depth();
        self.head = Some(self.head.map_or(place(state), |head| head.min(place(state))));
        let repeats = state.repeats(earlier, engine.image_of(&state.process));
        let mut solver = engine.solver_for(&mut state.path);
        if !solver.holds(&repeats) {
            if has_looped_in_caller {
                // Each call may have a block of its own, at a new address. Here that has been freed.
                self.remember(state);
            }
            return None;
        }
        // After a fork this state has only inputs that repeat, and comes back here once more.
        let decided = solver.need_model().and_then(|()| solver.decide(&repeats));
        match (decided, solver.sibling.take()) {
            (Err(Stop::End(outcome)), _) => Some(Event::Ended(outcome)),
            (Err(_), others) => {
                self.steps_left += self.steps_of_a_watch();
                Some(others.map_or(Event::Paused, Event::Forked))
            }
            (Ok(repeats), _) => repeats.then(|| self.hang(state, engine)),
        }
    }

    /// Goes round once more to the loop's head, so that all paths name the same place.
    fn hang(&self, state: &mut State, engine: &mut Engine) -> Event {
        engine.solver_for(&mut state.path).fix_input(&[]);
        for _ in 0..2 * self.steps_of_a_watch() {
            if Some(place(state)) == self.head {
                break;
            }
            if let ended @ Event::Ended(_) = state.run(engine, 1) {
                return ended;
            }
        }
        Event::Ended(Box::new(Outcome::Bug(Bug::new(BugKind::Hang, "this loop comes back to the same state for ever"))))
    }
}
