//! An interpreter's start-up, which runs once for all paths.

use crate::execution::{ExecutionState, HangDetector, Runner};
use crate::initial::InitialStates;
use anabranch_linux::Event;
use anabranch_machine::Outcome;
use anabranch_runtime::{Error, Reasons};

/// The start-up runs in slices of each of these sizes in turn, up to the last slice before the input matters.
const SLICES: [u32; 3] = [4_000_000, 100_000, 2_000];
/// A start-up that is longer than this is left to the exploration, which can tell whether it hangs.
const LONGEST_START_UP: u64 = 2_000_000_000;
/// The work of a script's path before it is first watched for a state that repeats.
const FIRST_WATCH: u64 = 4_000_000; // Time at 1/4: 0.98 (worst 1.0); at 4x: 0.98 (worst 1.0); 2 runs.

/// Moves each initial state on to where it makes its first input, or where its stdin begins to matter. Those of one shape share that work.
pub fn warm_up(runner: &mut Runner, initial: &mut InitialStates, reasons: &mut Reasons) -> Result<(), Error> {
    let (InitialStates { states, layouts, .. }, mut warm) = (initial, Vec::<ExecutionState>::new());
    let shape =
        |state: &ExecutionState| (&layouts[state.initial as usize].stdin, &layouts[state.initial as usize].files);
    for cold in states {
        let mut start = cold.copy();
        // A seed has bytes of its own, and may have fixed some.
        let (condition, model) = (std::mem::take(&mut start.state.path.condition), start.state.path.model.clone());
        let known = warm.iter().position(|it| shape(it) == shape(cold)).unwrap_or(warm.len());
        if known == warm.len() {
            run_start_up(runner, &mut start, reasons)?;
            warm.push(start);
        }
        (cold.state, cold.hangs) = (warm[known].copy().state, HangDetector::first_after(FIRST_WATCH));
        (cold.state.path.condition, cold.state.path.model) = (condition, model);
    }
    Ok(())
}

fn run_start_up(runner: &mut Runner, state: &mut ExecutionState, reasons: &mut Reasons) -> Result<(), Error> {
    runner.engine.mode.stops_at_input = true;
    let mut has_halted = false;
    for slice in SLICES {
        // Finer slices have at most twice the length of a coarse one to cover.
        let (most, mut misuse) = (if slice == SLICES[0] { u32::MAX } else { SLICES[0] / slice * 2 }, None);
        let mut slices = 0..most;
        runner.skip_start_up(state, slice, |runner, next, event| {
            if let Event::Ended(outcome) = event
                && let Outcome::Misuse(what) = &**outcome
            {
                misuse = Some(Error::Input(what.clone()));
            }
            let path = &next.state.path;
            let is_exact = matches!(event, Event::Paused) && !path.coverage.hlpc.is_inexact && !path.follows_model();
            // The slice that halts before the first input counts, and the next one halts at once.
            let has_moved = runner.engine.mode.halt.is_none() || !std::mem::replace(&mut has_halted, true);
            let keeps = is_exact && has_moved && next.instructions <= LONGEST_START_UP && slices.next().is_some();
            if keeps {
                runner.take_reasons(Some(&next.state), reasons);
            }
            keeps
        });
        misuse.map_or(Ok(()), Err)?;
    }
    runner.engine.mode = Default::default();
    Ok(())
}
