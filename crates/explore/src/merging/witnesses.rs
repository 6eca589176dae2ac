//! Tests that need not wait for a merged state to end. A state that is about to merge, and has passed code that no
//! test has, is copied, and the copy runs to its end along one input. The state itself still answers for all its inputs.

use crate::Error;
use crate::explorer::{Explorer, SLICE};
use anabranch_ir::PointId;
use anabranch_kernel::{Event, State};
use anabranch_machine::{Course, Manner};
use anabranch_search::StateId;
use rustc_hash::FxHashSet;

/// The work that one witness may take.
const MOST_WORK: u64 = 1_000_000;
/// The work that all may take, beyond half of the rest.
const ALLOWANCE: u64 = 4_000_000;

#[derive(Default)]
pub struct Witnesses {
    /// The points that one was sent for.
    tried: FxHashSet<PointId>,
    work: u64,
}

impl Explorer<'_> {
    pub(super) fn send_witnesses(&mut self, id: StateId) -> Result<(), Error> {
        loop {
            let (work, witnesses, live) = (self.work(), &mut self.merger.witnesses, &mut self.states[id]);
            if live.state.path.is_pending() || witnesses.work > ALLOWANCE + (work - witnesses.work) / 2 {
                return Ok(());
            }
            let new = self.engine.tally.untested(&live.state.path).find(|(point, _)| witnesses.tried.insert(*point));
            let Some((_, guard)) = new.cloned() else { return Ok(()) };
            let (mut state, launch) = (live.state.fork(live.state.path.clone()), live.launch);
            state.path.set_multiplicity(1.0);
            let course =
                std::mem::replace(&mut self.engine.course, Course { manner: Manner::Guessing, ..Course::default() });
            if guard.is_none_or(|guard| self.engine.oracle(&mut state.path).grant(&guard)) {
                self.merger.witnesses.tried.extend(self.endings.reached(&self.engine, &state.path));
                self.follow(state, launch)?;
            }
            self.engine.course = course;
            self.merger.witnesses.work += self.work() - work;
        }
    }

    /// At each fork it keeps the side that its model takes.
    fn follow(&mut self, mut state: State, launch: u32) -> Result<(), Error> {
        let (end, gaps) = (self.work() + MOST_WORK, self.engine.gaps.len());
        while self.work() < end {
            self.turns += 1;
            if let Event::Ended(outcome) = state.run(&mut self.engine, SLICE) {
                // The run that was to stop at its first bug reports no other.
                if !(self.options.stop_on_bug && self.deadline.is_due()) {
                    self.write_results(&mut state, launch, *outcome, false)?;
                }
                break;
            }
        }
        self.engine.gaps.truncate(gaps);
        Ok(())
    }
}
