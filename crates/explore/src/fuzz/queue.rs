//! The inputs that the fuzzer mutates, and which of them comes next. An input gets more turns if few runs have had its
//! features, and if it is quick to run.

use super::feedback::{Feature, Feedback, counter_of, has_all};
use super::fields::Fields;
use super::replacements::Replacement;

/// The weights are worked out again after so many turns.
const TURNS_PER_WEIGHING: u32 = 128;
/// How much more an input weighs that was the first to take an edge, and not just to take one so often.
const EDGE_BONUS: f64 = 4.0;
/// At 1, all inputs of one rarity would get the same time. Above it the quick ones get more.
const THRIFT: f64 = 1.25;
/// The features of an input that are looked at for its weight.
const MOST_WEIGHED: usize = 32;

pub struct Entry {
    pub fields: Fields,
    /// Those that it was the first to have. For a text with new edges, only those of the edges.
    pub features: Vec<Feature>,
    pub has_new_edge: bool,
    /// What one run of it takes.
    pub work: u64,
    /// How many mutants it has had, and the work of those.
    pub mutants: u64,
    pub work_on_mutants: u64,
    /// There are none before its comparisons have been logged.
    pub replacements: Option<Vec<Replacement>>,
}

impl Entry {
    /// Whether a run with these counts could take its place. A text is slow to run, so it need only take the same new edges.
    pub fn is_matched_by(&self, counts: &[u8]) -> bool {
        let takes = |&feature: &Feature| counts.get(counter_of(feature)).is_some_and(|&count| count > 0);
        if self.has_new_edge && self.fields.has_text() {
            self.features.iter().all(takes)
        } else {
            has_all(counts, &self.features)
        }
    }
}

#[derive(Default)]
pub struct Queue {
    pub entries: Vec<Entry>,
    /// Those that have had no turn yet.
    fresh: Vec<usize>,
    /// The sum of the weights up to each entry.
    sums: Vec<f64>,
    turns: u32,
}

impl Queue {
    pub fn add(&mut self, entry: Entry) {
        self.fresh.extend(entry.has_new_edge.then_some(self.entries.len()));
        self.entries.push(entry);
    }

    fn weigh(&mut self, feedback: &Feedback) {
        let weight = |entry: &Entry| {
            let rarest = entry.features.iter().take(MOST_WEIGHED).map(|&it| feedback.frequency(it)).min().unwrap_or(0);
            let bonus = if entry.has_new_edge { EDGE_BONUS } else { 1.0 };
            let cost = (entry.work + entry.work_on_mutants) as f64 / (entry.mutants + 1) as f64;
            bonus / (f64::from(rarest) + entry.mutants as f64 / 4.0 + 64.0).sqrt() / cost.powf(THRIFT)
        };
        self.sums.clear();
        self.sums.extend(self.entries.iter().scan(0.0, |sum, entry| {
            *sum += weight(entry);
            Some(*sum)
        }));
    }

    /// The queue must not be empty.
    pub fn choose(&mut self, feedback: &Feedback, rng: &mut fastrand::Rng) -> usize {
        self.turns += 1;
        if self.turns >= TURNS_PER_WEIGHING || self.entries.len() > self.sums.len() / 8 * 9 {
            self.turns = 0;
            self.weigh(feedback);
        }
        self.fresh.pop().unwrap_or_else(|| {
            let point = rng.f64() * self.sums.last().copied().unwrap_or(0.0);
            self.sums.partition_point(|&sum| sum < point).min(self.entries.len() - 1)
        })
    }
}
