//! Finds paths that never end. Each time a path's effort has doubled it is watched for a while, one straight run of code
//! at a time. If it comes back to the state in which the watch began, it can only go round again.

use anabranch_ir::Pc;
use anabranch_kernel::{Event, State};
use anabranch_machine::{Bug, BugKind, Engine, Halt, Outcome, Stop};
use anabranch_pack::{Damaged, Pack, Packer, Unpacker};
use std::sync::Arc;

/// The effort, in instructions, of a path that is first watched.
const FIRST_WATCH: u64 = 100_000;
/// A watch lasts one step for this much effort, which keeps its cost to a few per cent.
const EFFORT_PER_STEP: u64 = 4096;
const LEAST_STEPS: u64 = 256;
/// What a fork counts as.
const FORK_EFFORT: u64 = 1000;
/// The most steps in one turn, and the most work on expressions.
const STEPS_PER_TURN: u32 = 2000;
const WORK_PER_TURN: u64 = 2_000_000;

#[derive(Clone, Default)]
pub struct Watch {
    effort: u64,
    /// The effort at which the last watch began.
    began: u64,
    steps_left: u64,
    earlier: Option<Arc<State>>,
    /// Whether the state has taken a step since it was last compared with `earlier`.
    has_moved: bool,
    /// The first place in the outermost function that was passed since `earlier`: the head of the loop.
    head: Option<(u32, Pc)>,
}

/// A watch that is under way is not packed. It begins again.
impl Pack for Watch {
    fn pack(&self, packer: &mut Packer) {
        packer.put(&(self.effort, self.began, self.steps_left));
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        let (effort, began, steps_left) = unpacker.take()?;
        Ok(Self { effort, began, steps_left, ..Self::default() })
    }
}

fn place(state: &State) -> (u32, Pc) {
    (state.process.depth(), state.process.pc())
}

impl Watch {
    pub fn first_after(effort: u64) -> Self {
        Self { began: effort / 2, ..Self::default() }
    }

    /// Runs a state for one turn.
    pub fn run(&mut self, state: &mut State, engine: &mut Engine, instructions: u32) -> Event {
        if self.steps_left > 0 {
            return self.observe(state, engine, instructions);
        }
        let before = engine.tally.instructions;
        let event = state.run(engine, instructions);
        self.effort += match event {
            Event::Paused if engine.course.halt.is_none() => instructions.into(),
            Event::Paused => engine.tally.instructions - before,
            _ => engine.tally.instructions - before + FORK_EFFORT,
        };
        if self.effort >= FIRST_WATCH.max(2 * self.began) && !engine.settings.disabled.contains(&BugKind::Hang) {
            (self.began, self.steps_left) = (self.effort, LEAST_STEPS + self.effort / EFFORT_PER_STEP);
            (self.earlier, self.head) = (None, None);
        }
        event
    }

    /// Notes that the state has gone on without this watch.
    pub fn note_progress(&mut self) {
        self.has_moved = true;
    }

    /// After two states have merged. The watch goes on only if all inputs have come through its earlier state.
    pub fn absorb(&mut self, other: &Watch) {
        if self.earlier.as_ref().map(Arc::as_ptr) != other.earlier.as_ref().map(Arc::as_ptr) {
            (self.earlier, self.head) = (None, None);
        }
        self.head = self.head.into_iter().chain(other.head).min().filter(|_| self.earlier.is_some());
        (self.effort, self.began) = (self.effort.max(other.effort), self.began.max(other.began));
        self.steps_left = self.steps_left.max(other.steps_left);
        self.has_moved &= other.has_moved;
    }

    fn observe(&mut self, state: &mut State, engine: &mut Engine, instructions: u32) -> Event {
        let (calls, work) = (engine.solver.statistics().solver_calls, anabranch_expr::effort());
        for _ in 0..STEPS_PER_TURN.min(instructions) {
            if !state.is_alone() {
                // Short slices would change the schedule.
                self.steps_left = 0;
            } else if self.earlier.is_none() {
                (self.earlier, self.has_moved) = (Some(Arc::new(state.fork(state.path.clone()))), false);
            } else if let Some(event) = self.compare(state, engine) {
                return event;
            }
            if self.steps_left == 0 {
                self.earlier = None;
                break;
            }
            let gaps = engine.gaps.len();
            match (state.run(engine, 1), engine.course.halt) {
                // A pause of the solver's making is no step.
                (Event::Paused, None | Some(Halt::Arrived(_) | Halt::Entered)) if engine.gaps.len() == gaps => {
                    self.has_moved = true;
                }
                (event, _) => return event,
            }
            let is_dear =
                engine.solver.statistics().solver_calls > calls + 16 || anabranch_expr::effort() > work + WORK_PER_TURN;
            if engine.course.halt.is_some() || is_dear {
                break;
            }
        }
        Event::Paused
    }

    /// Counts the step that the state has taken, if it has, and ends the path if that has led back to `earlier`.
    fn compare(&mut self, state: &mut State, engine: &mut Engine) -> Option<Event> {
        let earlier = self.earlier.as_ref().filter(|_| self.has_moved)?;
        (self.steps_left, self.has_moved) = (self.steps_left - 1, false);
        self.head = Some(self.head.map_or(place(state), |head| head.min(place(state))));
        let repeats = state.repeats(earlier, engine.image_of(&state.process));
        let mut oracle = engine.oracle(&mut state.path);
        if !oracle.holds(&repeats) {
            return None;
        }
        // After a fork this state has only inputs that repeat, and comes back here once more.
        let decided = oracle.need_model().and_then(|()| oracle.decide(&repeats));
        match (decided, oracle.sibling.take()) {
            (Err(Stop::End(outcome)), _) => Some(Event::Ended(outcome)),
            (Err(_), others) => {
                self.steps_left += LEAST_STEPS + self.effort / EFFORT_PER_STEP;
                Some(others.map_or(Event::Paused, Event::Forked))
            }
            (Ok(repeats), _) => repeats.then(|| self.hang(state, engine)),
        }
    }

    /// Goes round once more to the loop's head, so that all paths name the same place.
    fn hang(&self, state: &mut State, engine: &mut Engine) -> Event {
        engine.oracle(&mut state.path).settle(&[]);
        for _ in 0..2 * (LEAST_STEPS + self.effort / EFFORT_PER_STEP) {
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
