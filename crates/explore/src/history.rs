//! What a report shows of the exploration itself: what each line has cost, and the first forks and merges.

use crate::explorer::Explorer;
use crate::stories;
use anabranch_machine::Locus;
use anabranch_results as results;
use anabranch_search::StateId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

/// The twigs of a whole run.
const MOST_TWIGS: usize = 4000;
/// The summary names this many lines for their forks, and as many for the solver.
const MOST_HOT_SPOTS: usize = 5;

/// Any worker may count into a twig. Only the one that made it knows its origin.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Twig {
    origin: Option<Origin>,
    paths: u64,
    bugs: u64,
    merges: u64,
    merged_into: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Origin {
    /// It is 0 for a root.
    parent: u64,
    from: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    spots: Vec<results::Spot>,
    twigs: BTreeMap<u64, Twig>,
}

/// One worker's twigs. Their names start with a number that no other worker has.
pub struct Twigs {
    last: u64,
    all: FxHashMap<u64, Twig>,
}

impl Default for Twigs {
    fn default() -> Self {
        Self { last: u64::from(fastrand::u32(..)) << 20, all: FxHashMap::default() }
    }
}

impl Twigs {
    pub fn sprout(&mut self, parent: u64, from: &str) -> u64 {
        self.last += 1;
        self.all.insert(self.last, Twig { origin: Some(Origin { parent, from: from.to_owned() }), ..Twig::default() });
        self.last
    }

    pub fn note_end(&mut self, twig: u64, is_bug: bool) {
        let twig = self.all.entry(twig).or_default();
        (twig.paths, twig.bugs) = (twig.paths + 1, twig.bugs + u64::from(is_bug));
    }

    pub fn note_merge(&mut self, twig: u64, into: u64) {
        let twig = self.all.entry(twig).or_default();
        (twig.merges, twig.merged_into) = (twig.merges + 1, into);
    }
}

impl History {
    /// How many more twigs the run may have.
    pub fn room(&self) -> usize {
        MOST_TWIGS.saturating_sub(self.twigs.len())
    }

    pub fn add(&mut self, other: History) {
        self.spots.extend(other.spots);
        self.spots.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        self.spots.dedup_by(|more, sum| {
            let is_same = (&more.file, more.line) == (&sum.file, sum.line);
            if is_same {
                (sum.forks, sum.solver_seconds) = (sum.forks + more.forks, sum.solver_seconds + more.solver_seconds);
            }
            is_same
        });
        for (name, more) in other.twigs {
            let sum = self.twigs.entry(name).or_default();
            (sum.paths, sum.bugs, sum.merges) =
                (sum.paths + more.paths, sum.bugs + more.bugs, sum.merges + more.merges);
            (sum.origin, sum.merged_into) = (sum.origin.take().or(more.origin), sum.merged_into.max(more.merged_into));
        }
    }

    pub fn spots(&self) -> Vec<results::Spot> {
        self.spots.clone()
    }

    /// Those with the most forks, and then those others that cost the solver most.
    pub fn hot_spots(&self) -> Vec<results::Spot> {
        let mut spots = self.spots();
        spots.sort_by_key(|spot| std::cmp::Reverse(spot.forks));
        let first = MOST_HOT_SPOTS.min(spots.len());
        spots[first..].sort_by(|a, b| b.solver_seconds.total_cmp(&a.solver_seconds));
        spots.truncate(2 * MOST_HOT_SPOTS);
        spots
    }

    pub fn tree(&self) -> Vec<results::Twig> {
        let mut children: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
        for (&name, twig) in &self.twigs {
            twig.origin.iter().for_each(|origin| children.entry(origin.parent).or_default().push(name));
        }
        let (mut order, mut next) = (children.remove(&0).unwrap_or_default(), 0);
        while let Some(name) = order.get(next) {
            order.extend(children.remove(name).unwrap_or_default());
            next += 1;
        }
        let places: FxHashMap<u64, usize> = order.iter().copied().zip(0..).collect();
        let twig = |name: &u64| {
            let Twig { origin, paths, bugs, merges, merged_into } = self.twigs[name].clone();
            let [parent, merged_into] = [origin.as_ref()?.parent, merged_into].map(|name| places.get(&name).copied());
            Some(results::Twig { parent, from: origin?.from, paths, bugs, merges, merged_into })
        };
        order.iter().filter_map(twig).collect()
    }
}

impl Explorer<'_> {
    fn line_of(&self, locus: Locus) -> Option<(String, u32)> {
        match (locus, &self.endings.script) {
            (Locus::Script(line), Some(places)) => {
                let (file, line) = self.engine.tally.script.line(line);
                Some((places.shown(file), line))
            }
            (Locus::Code(pc), None) => stories::place_at(self.engine.image.program, pc),
            _ => None,
        }
    }

    pub(crate) fn record_fork(&mut self, locus: Locus, sides: [StateId; 2]) {
        self.engine.tally.costs.entry(locus).or_default().forks += 1;
        if self.crew.twigs.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(2)).is_ok() {
            let from = self.line_of(locus).map(|(file, line)| format!("{file}:{line}")).unwrap_or_default();
            for id in sides {
                self.states[id].twig = self.twigs.sprout(self.states[id].twig, &from);
            }
        }
    }

    pub(crate) fn history(&self) -> History {
        let spots = self.engine.tally.costs.iter().filter_map(|(&locus, cost)| {
            let (file, line) = self.line_of(locus)?;
            Some(results::Spot { file, line, forks: cost.forks, solver_seconds: cost.solver_seconds })
        });
        let twigs = self.twigs.all.iter().map(|(&name, twig)| (name, twig.clone()));
        History { spots: spots.collect(), twigs: twigs.collect() }
    }
}
