//! What stops a run before it is complete, and what is still done then.

use crate::explorer::{Explorer, SLICE};
use crate::{Error, Progress};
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
    pub interrupt: Arc<AtomicBool>,
}

impl Deadline {
    /// Why the run must stop, if it must.
    pub fn reason(&self) -> Option<&'static str> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Some("interrupted");
        }
        self.time.is_some_and(|time| Instant::now() >= time).then_some("max-time")
    }
}

impl Explorer<'_> {
    fn has_its_bug(&self) -> bool {
        self.options.stop_on_bug && !self.endings.bugs.is_empty()
    }

    pub(crate) fn budget_spent(&self) -> Option<&'static str> {
        if self.has_its_bug() { Some("stop-on-bug") } else { self.deadline.reason() }
    }

    /// The same, but it looks at the clock only after a tick, and then reports progress.
    pub(crate) fn check_budgets(&mut self, ticked: &AtomicBool, waiting: usize) -> Option<&'static str> {
        if !self.has_its_bug() && !ticked.load(Ordering::Relaxed) {
            return None;
        }
        ticked.store(false, Ordering::Relaxed);
        let (endings, coverage) = (&self.endings, self.endings.coverage(&self.engine));
        let progress = Progress {
            paths: endings.paths,
            states: waiting,
            bugs: endings.bugs.len(),
            tests: endings.tests,
            instructions: self.engine.tally.instructions,
            lines: coverage.lines,
            lines_total: coverage.lines_total,
        };
        self.endings.observer.progress(&progress);
        self.budget_spent()
    }

    /// Ends a run that a budget has cut short.
    pub(crate) fn wind_up(&mut self, reason: &str) -> Result<(), Error> {
        let end = Instant::now() + GRACE;
        self.deadline.time = Some(end);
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
        for id in self.states.ids() {
            let path = &self.states[id].state.path;
            let passage = self.engine.tally.untested(path).next().filter(|_| !path.is_pending());
            let Some((_, guard)) = passage.cloned() else { continue };
            let mut live = self.states[id].copy();
            self.engine.oracle(&mut live.state.path).settle(guard.as_slice());
            for _ in 0..GRACE_SLICES {
                if Instant::now() >= end {
                    return Ok(());
                }
                if let Event::Ended(outcome) = live.state.run(&mut self.engine, SLICE) {
                    // The run that was to stop at its first bug reports no other.
                    if !(self.options.stop_on_bug && matches!(*outcome, Outcome::Bug(_) | Outcome::Leaks(_))) {
                        self.conclude(&mut live, *outcome)?;
                    }
                    break;
                }
            }
        }
        Ok(())
    }
}
