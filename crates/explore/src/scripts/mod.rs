//! What is different when the program is an interpreter: its start-up runs once, and tests, bugs and coverage are the
//! script's.

mod hangs;
mod outcomes;

pub use hangs::Suspicion;
pub use outcomes::Places;

use crate::Error;
use crate::explorer::Explorer;
use crate::hangs::Watch;
use crate::states::Live;
use anabranch_kernel::Event;
use anabranch_machine::Outcome;
use anabranch_search::ScriptEdge;

/// The start-up runs in slices of each of these sizes in turn, up to the last slice before the input matters.
const SLICES: [u32; 3] = [4_000_000, 100_000, 2_000];
/// The instructions of a script's path before it is first watched for a state that repeats.
const FIRST_WATCH: u64 = 4_000_000;

impl Explorer<'_> {
    /// Moves each start on to where its input begins to matter. Starts of one shape share that work.
    pub(crate) fn warm_up(&mut self) -> Result<(), Error> {
        let mut warm: Vec<Live> = Vec::new();
        for launch in 0..self.starts.len() {
            let mut start = self.starts[launch].copy();
            // A seed has bytes of its own, and may have fixed some.
            let (condition, model) = (std::mem::take(&mut start.state.path.condition), start.state.path.model.clone());
            let shape = |launch: usize| (&self.endings.layouts[launch].stdin, &self.endings.layouts[launch].files);
            let known = warm.iter().position(|it| shape(it.launch as usize) == shape(launch));
            if known.is_none() {
                warm.push(self.run_start_up(start)?);
            }
            let last = warm.len() - 1;
            let mut state = warm[known.unwrap_or(last)].copy().state;
            (state.path.condition, state.path.model) = (condition, model);
            self.starts[launch].state = state;
            self.starts[launch].watch = Watch::first_after(FIRST_WATCH);
        }
        if let Some(text) = self.engine.tally.script.announcement.take() {
            self.crew.ledger().observer().into_iter().for_each(|observer| observer.announce(&text));
        }
        Ok(())
    }

    fn run_start_up(&mut self, mut live: Live) -> Result<Live, Error> {
        for slice in SLICES {
            let mut finer = SLICES[0] / slice * 2;
            while !self.deadline.is_due() && (slice == SLICES[0] || finer > 0) {
                let mut next = live.copy();
                let before = self.engine.tally.instructions;
                let event = next.state.run(&mut self.engine, slice);
                let path = &next.state.path;
                match event {
                    Event::Ended(ref outcome) if let Outcome::Misuse(what) = &**outcome => {
                        return Err(Error::Input(what.clone()));
                    }
                    Event::Paused if path.condition.is_empty() && !path.track.is_inexact && !path.follows_model() => {}
                    _ => break,
                }
                self.endings.note_gaps(&mut self.engine, &next.state);
                next.instructions += self.engine.tally.instructions - before;
                if hangs::is_long_start_up(next.instructions) {
                    return Ok(next);
                }
                (live, finer) = (next, finer.saturating_sub(1));
            }
            self.engine.gaps.clear();
        }
        Ok(live)
    }

    /// Tells the search of the high-level edges that were first taken in the last turn.
    pub(crate) fn note_edges(&mut self) {
        for edge in self.engine.tally.script.new_edges.drain(..) {
            let anabranch_machine::script::Edge { from, to, opcode, is_under_test } = edge;
            self.searcher.stepped(ScriptEdge { from, to, opcode, is_under_test });
        }
    }
}
