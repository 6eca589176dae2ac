//! Larger bounds after the first. Where the user gave none and time is left, the lengths are doubled for as long as
//! that covers new code. The verdict is about the largest bound that was proved.

use crate::options::{Options, Target};
use anabranch_machine::Growth;
use anabranch_runtime::{Error, Finished, Limits};
use std::time::Duration;

/// A larger bound may take so many times as long without new coverage as all the bounds before it that have had some.
const PATIENCE: f64 = 8.0;
/// A script's wide values are tried after every proof, and can seldom be proved themselves.
const PATIENCE_FOR_SCRIPTS: f64 = 2.0;
const WORK_PER_SECOND: f64 = 1e8;

/// One exploration with a larger bound.
pub struct Round<'a> {
    pub target: Target<'a>,
    pub limits: Limits,
    /// The work that it may take without covering anything new.
    pub patience: u64,
    /// The corpus and the figures so far.
    pub earlier: Finished,
}

/// Returns the results of all rounds with the verdict of the last that was proved, and its number of doublings.
pub fn grow(
    target: Target,
    limits: &Limits,
    mut finished: Finished,
    mut explore: impl FnMut(Round) -> Result<Finished, Error>,
) -> Result<(Finished, u32), Error> {
    let (mut proved, mut has_gained, mut is_exhausted) = (0, true, finished.is_exhausted);
    let earlier_seconds = finished.seconds_before;
    for doublings in 1..=target.resources.most_doublings {
        let seconds = finished.statistics.figures.seconds.explore;
        let left = limits.max_time.and_then(|all| all.checked_sub(Duration::from_secs_f64(seconds - earlier_seconds)));
        // A script's larger bound has the large integers and the letters beyond ASCII, which every run should try.
        let has_time = left.is_some() || limits.max_time.is_none() && target.options.script.is_some();
        if !is_exhausted || !has_gained || !has_time {
            break;
        }
        let (options, edges) = (
            Options { growth: Growth::Doublings(doublings), ..target.options.clone() },
            finished.corpus.edges.names.len(),
        );
        let (figures, verdict) = (&mut finished.statistics.figures, finished.reasons.clone());
        let paths = (std::mem::take(&mut figures.paths), std::mem::take(&mut figures.paths_estimate));
        let tree = std::mem::take(&mut finished.statistics.tree);
        finished = explore(Round {
            target: Target { options: &options, ..target },
            limits: Limits { max_time: left, saves: false, ..limits.clone() },
            patience: (if target.options.script.is_some() { PATIENCE_FOR_SCRIPTS } else { PATIENCE }
                * WORK_PER_SECOND
                * seconds) as u64,
            earlier: finished,
        })?;
        (is_exhausted, has_gained) = (finished.is_exhausted, finished.corpus.edges.names.len() > edges);
        if finished.reasons.entries.is_empty() {
            proved = doublings;
        } else {
            let figures = &mut finished.statistics.figures;
            ((figures.paths, figures.paths_estimate), finished.reasons, finished.statistics.tree) =
                (paths, verdict, tree);
        }
    }
    Ok((finished, proved))
}
