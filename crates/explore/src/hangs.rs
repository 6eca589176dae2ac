//! Finds paths that never end. Each time a path's effort has doubled it is watched for a while, one straight run of code
//! at a time. If it comes back to the state in which the watch began, it can only go round again.

use anabranch_ir::Pc;
use anabranch_kernel::{Event, State};
use anabranch_machine::{Bug, BugKind, Engine, Outcome, Stop};
use std::sync::Arc;

/// The effort, in instructions, of a path that is first watched.
const FIRST_WATCH: u64 = 100_000;
/// A watch lasts one step for this much effort, which keeps its cost to a few per cent.
const EFFORT_PER_STEP: u64 = 4096;
const LEAST_STEPS: u64 = 256;
/// What a fork counts as.
const FORK_EFFORT: u64 = 1000;
/// The most steps in one turn.
const STEPS_PER_TURN: u32 = 2000;

#[derive(Clone, Default)]
pub struct Watch {
    effort: u64,
    /// The effort at which the last watch began.
    began: u64,
    steps_left: u64,
    earlier: Option<Arc<State>>,
    /// The first place in the outermost function that was passed since `earlier`: the head of the loop.
    head: Option<(u32, Pc)>,
}

fn place(state: &State) -> (u32, Pc) {
    (state.process.depth(), state.process.pc())
}

impl Watch {
    /// Runs a state for one turn.
    pub fn run(&mut self, state: &mut State, engine: &mut Engine, instructions: u32) -> Event {
        if self.steps_left > 0 {
            return self.observe(state, engine, instructions);
        }
        let before = engine.tally.instructions;
        let event = state.run(engine, instructions);
        self.effort += match event {
            Event::Paused => instructions.into(),
            _ => engine.tally.instructions - before + FORK_EFFORT,
        };
        if self.effort >= FIRST_WATCH.max(2 * self.began) && !engine.settings.disabled.contains(&BugKind::Hang) {
            (self.began, self.steps_left) = (self.effort, LEAST_STEPS + self.effort / EFFORT_PER_STEP);
            (self.earlier, self.head) = (None, None);
        }
        event
    }

    fn observe(&mut self, state: &mut State, engine: &mut Engine, instructions: u32) -> Event {
        let calls = engine.solver.statistics().solver_calls;
        for _ in 0..STEPS_PER_TURN.min(instructions) {
            if !state.is_alone() {
                // Short slices would change the schedule.
                (self.steps_left, self.earlier) = (0, None);
                break;
            }
            let gaps = engine.gaps.len();
            match state.run(engine, 1) {
                // A pause of the solver's making is no step.
                Event::Paused if engine.gaps.len() == gaps => self.steps_left -= 1,
                event => return event,
            }
            self.head = Some(self.head.map_or(place(state), |head| head.min(place(state))));
            let Some(earlier) = &self.earlier else {
                self.earlier = Some(Arc::new(state.fork(state.path.clone())));
                continue;
            };
            let repeats = state.repeats(earlier, engine.image_of(&state.process));
            let mut oracle = engine.oracle(&mut state.path);
            if oracle.holds(&repeats) {
                // After a fork this state has only inputs that repeat, and comes back here once more.
                let decided = oracle.decide(&repeats);
                return match (decided, oracle.sibling.take()) {
                    (Err(Stop::Fork), Some(others)) => {
                        self.steps_left += LEAST_STEPS + self.effort / EFFORT_PER_STEP;
                        Event::Forked(others)
                    }
                    (Err(Stop::End(outcome)), _) => Event::Ended(outcome),
                    _ => self.hang(state, engine),
                };
            }
            if self.steps_left == 0 {
                self.earlier = None;
                break;
            }
            if engine.solver.statistics().solver_calls > calls + 16 {
                break;
            }
        }
        Event::Paused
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
