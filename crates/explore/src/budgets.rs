//! When a run must stop before it is complete, and what is still done then.

use crate::Error;
use crate::explorer::{Explorer, SLICE};
use crate::jobs::Side;
use crate::states::Live;
use anabranch_kernel::Event;
use anabranch_machine::{Course, Outcome};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How long the states that a budget cut short may take to finish on their current inputs.
const GRACE: Duration = Duration::from_millis(500);
/// The time slices that one of them may take for that.
const GRACE_SLICES: u32 = 50;

pub struct Deadline {
    pub time: Option<Instant>,
    pub halt: Arc<AtomicBool>,
}

impl Deadline {
    pub fn is_due(&self) -> bool {
        self.halt.load(Ordering::Relaxed) || self.time.is_some_and(|time| Instant::now() >= time)
    }
}

impl Explorer<'_> {
    /// Ends a run that a budget has cut short. What this leaves out is still in the states themselves.
    pub(crate) fn wind_up(&mut self) -> Result<(), Error> {
        self.deadline = Deadline { time: Some(Instant::now() + GRACE), halt: Arc::default() };
        self.engine.solver.set_deadline(Some(Instant::now()));
        for side in [Side::Scouts, Side::Main] {
            if self.load(side).states > 0 {
                self.on_side(side, Self::finish_promising_states)?;
            }
        }
        Ok(())
    }

    /// Finishes, on their current inputs, the states that have covered something that no test has.
    fn finish_promising_states(&mut self) -> Result<(), Error> {
        self.engine.course = Course::default();
        for id in self.states.ids() {
            let Live { state, outcome, .. } = &self.states[id];
            let passage = self.engine.tally.untested(&state.path).next();
            let passage = passage.filter(|_| !state.path.is_pending() && outcome.is_none());
            let Some((_, guard)) = passage.cloned() else { continue };
            let mut live = self.states[id].copy();
            self.engine.oracle(&mut live.state.path).settle(guard.as_slice());
            for _ in 0..GRACE_SLICES {
                if self.deadline.is_due() {
                    return Ok(());
                }
                if let Event::Ended(outcome) = live.state.run(&mut self.engine, SLICE) {
                    // The run that was to stop at its first bug reports no other.
                    if !(self.options.stop_on_bug && matches!(*outcome, Outcome::Bug(_) | Outcome::Leaks(_))) {
                        self.conclude(&mut live, *outcome, false)?;
                    }
                    break;
                }
            }
        }
        Ok(())
    }
}
