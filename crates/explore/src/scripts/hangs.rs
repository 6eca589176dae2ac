//! A script that loops seldom comes back to the very same state, since its objects get new addresses. So a path that
//! runs long without a fork is tried on the stock interpreter, and hangs if it runs out of time there too.

use crate::Error;
use crate::explorer::Explorer;
use anabranch_kernel::{Event, State};
use anabranch_machine::{Gap, Outcome, Reason};
use anabranch_pack::packed;
use anabranch_results::{self as results, Bug, BugKind, Frame};
use anabranch_search::StateId;

/// The work without a fork after which a path is first suspected. Each time that is wrong, it grows eightfold.
const LONG: u64 = 30_000_000;
/// The instructions for which a path is watched, to find its loop.
const WATCHED: u32 = 3_000_000;
/// A start-up that is longer than this is left to the exploration, which can tell whether it hangs.
const LONGEST_START_UP: u64 = 2_000_000_000;

#[derive(Clone, Copy, Default)]
pub struct Suspicion {
    /// Since the path's last fork.
    pub work: u64,
    acquittals: u32,
}

packed!(Suspicion { work, acquittals });

pub fn is_long_start_up(instructions: u64) -> bool {
    instructions > LONGEST_START_UP
}

impl Explorer<'_> {
    /// The hang that a state has if it never ends: at the first line of the outermost frame that it keeps passing.
    /// The state is used up.
    pub(crate) fn hang_of(&mut self, state: &mut State, message: &str) -> Option<Bug> {
        self.engine.oracle(&mut state.path).settle(&[]);
        let course = std::mem::take(&mut self.engine.course);
        let (tally, mut ahead) = (&mut self.engine.tally, state.fork(state.path.clone()));
        let (steps, end, gaps) = (tally.script.steps, tally.instructions + u64::from(WATCHED), self.engine.gaps.len());
        tally.script.outermost = None;
        let mut goes_on = true;
        while goes_on && self.engine.tally.instructions < end && !self.deadline.is_due() {
            goes_on = matches!(ahead.run(&mut self.engine, WATCHED / 8), Event::Paused);
        }
        self.engine.course = course;
        self.engine.gaps.truncate(gaps);
        let script = &self.engine.tally.script;
        let line = script.outermost.map(|(.., line)| line).or(state.path.track.line);
        let (file, line) = script.line(line.filter(|_| goes_on && script.steps > steps)?);
        let file = self.endings.script.as_ref()?.shown(file);
        let stack = vec![Frame { file: Some(file.clone()), line, ..Frame::default() }];
        Some(Bug { stack, ..Bug::new(BugKind::Hang, file, line, message.to_owned()) })
    }

    /// After a turn that took `work`: ends a state that has run long, if it hangs.
    pub(crate) fn try_for_hang(&mut self, id: StateId, work: u64) -> Result<(), Error> {
        let is_checked = !self.options.disabled.contains(&BugKind::Hang);
        let Some(live) = self.states.get_mut(id).filter(|live| is_checked && live.outcome.is_none()) else {
            return Ok(());
        };
        live.suspicion.work += work;
        if live.suspicion.work < LONG << (3 * live.suspicion.acquittals).min(30) {
            return Ok(());
        }
        live.suspicion.acquittals += 1;
        let mut live = live.copy();
        let Some(bug) = self.hang_of(&mut live.state, "this loop does not end, here or on the stock interpreter")
        else {
            return Ok(());
        };
        let detail = format!("a path runs very long in a loop that can hang, at {}:{}", bug.file, bug.line);
        if !self.endings.bugs.iter().any(|known| known.is(&bug)) {
            let State { path, output, .. } = &live.state;
            let test = self.endings.test(path, output, live.launch, results::Outcome::Bug(bug.clone()));
            if !(self.crew.times_out)(&test) {
                return Ok(());
            }
            self.endings.write_script_test(&mut self.engine, &live.state, live.launch, results::Outcome::Bug(bug))?;
        }
        // Its other inputs may end.
        self.retire(id);
        self.endings.paths += 1;
        let gap = Gap::new(Reason::PathLength, detail);
        self.endings.gaps.add(crate::gaps::name(gap.reason), Some(gap.detail), 1);
        Ok(())
    }
}

/// Whether the machine has shown that a state repeats.
pub fn is_proved(outcome: &Outcome) -> Option<&str> {
    match outcome {
        Outcome::Bug(bug) if bug.kind == anabranch_machine::BugKind::Hang => Some(&bug.message),
        _ => None,
    }
}
