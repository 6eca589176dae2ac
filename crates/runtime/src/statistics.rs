//! What one worker has done, or several together.

use crate::job::EXECUTORS;
use crate::reasons::Reasons;
use crate::tree::ExecutionTree;
use anabranch_results::{Spot, Summary, Suppressed};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The summary names this many lines for their forks, and as many for the solver.
const MOST_HOT_SPOTS: usize = 5;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Statistics {
    /// Its counts alone. Tests, bugs and coverage belong to the corpus.
    pub figures: Summary,
    /// What each executor has left out.
    pub reasons: [Reasons; EXECUTORS],
    /// The files under test that are known only at run time, as a script's are, each with its lines.
    pub files: BTreeMap<String, BTreeSet<u32>>,
    /// What each line has cost.
    pub spots: Vec<Spot>,
    pub tree: ExecutionTree,
    /// Whether a path has ended that no assumption rules out.
    pub has_real_path: bool,
    /// The fixed parts of the environment that were used, each with its place in the verdict.
    pub bounds: BTreeSet<(usize, String)>,
    pub suppressed: BTreeSet<Suppressed>,
}

/// Adds each of `more` to the entry that is the same as it, or else as a new one.
fn add_each<T>(all: &mut Vec<T>, more: Vec<T>, same: impl Fn(&T, &T) -> bool, add: impl Fn(&mut T, T)) {
    for item in more {
        match all.iter_mut().find(|known| same(known, &item)) {
            Some(known) => add(known, item),
            None => all.push(item),
        }
    }
}

impl Statistics {
    pub(crate) fn add(&mut self, other: Statistics) {
        self.add_figures(other.figures);
        self.add_spots(other.spots);
        self.reasons.iter_mut().zip(&other.reasons).for_each(|(reasons, more)| reasons.add_all(more));
        for (file, lines) in other.files {
            self.files.entry(file).or_default().extend(lines);
        }
        self.tree.add(other.tree);
        self.has_real_path |= other.has_real_path;
        self.bounds.extend(other.bounds);
        self.suppressed.extend(other.suppressed);
    }

    fn add_figures(&mut self, more: Summary) {
        let sum = &mut self.figures;
        sum.paths += more.paths;
        sum.paths_estimate += more.paths_estimate;
        sum.merges += more.merges;
        sum.instructions += more.instructions;
        sum.compiled_instructions += more.compiled_instructions;
        sum.compilations += more.compilations;
        more.executors.into_iter().for_each(|it| it.add_to(&mut sum.executors));
        sum.queries += more.queries;
        sum.solver_calls += more.solver_calls;
        sum.jobs.add(more.jobs);
        sum.seconds.solver += more.seconds.solver;
        sum.divergences = sum.divergences.into_iter().chain(more.divergences).reduce(|a, b| a + b);
        for (all, more) in [(&mut sum.merging, more.merging), (&mut sum.solver_stages, more.solver_stages)] {
            add_each(all, more, |a, b| a.name == b.name, |a, b| a.count += b.count);
        }
        let hot = &mut sum.hot_variables;
        add_each(
            hot,
            more.hot_variables,
            |a, b| (&a.name, &a.function) == (&b.name, &b.function),
            |a, b| a.states += b.states,
        );
        hot.sort_by_key(|it| std::cmp::Reverse(it.states));
    }

    fn add_spots(&mut self, more: Vec<Spot>) {
        self.spots.extend(more);
        self.spots.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        self.spots.dedup_by(|more, sum| {
            let is_same = (&more.file, more.line) == (&sum.file, sum.line);
            if is_same {
                (sum.forks, sum.solver_seconds) = (sum.forks + more.forks, sum.solver_seconds + more.solver_seconds);
            }
            is_same
        });
    }

    /// The lines with the most forks, and then those others that cost the solver most.
    pub fn hot_spots(&self) -> Vec<Spot> {
        let mut spots = self.spots.clone();
        spots.sort_by_key(|spot| std::cmp::Reverse(spot.forks));
        let first = MOST_HOT_SPOTS.min(spots.len());
        spots[first..].sort_by(|a, b| b.solver_seconds.total_cmp(&a.solver_seconds));
        spots.truncate(2 * MOST_HOT_SPOTS);
        spots
    }

    pub(crate) fn lines_in_files(&self) -> u64 {
        self.files.values().map(|lines| lines.len() as u64).sum()
    }
}
