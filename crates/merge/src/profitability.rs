//! Whether states that fork in a function of an interpreter tend to meet again. If they do not, taking both sides to
//! the end of the script's instruction is work that the search never asked for.

use anabranch_ir::FuncId;
use rustc_hash::FxHashMap;

/// The forks that a function is trusted with at first, and for each merge.
const AT_FIRST: u64 = 64; // Time at 1/4: 1.02 (worst 1.2); at 4x: 0.95 (worst 1.0); 2 runs.
const PER_MERGE: u64 = 8; // Time at 1/4: 0.94 (worst 1.0); at 4x: 0.93 (worst 1.0); 2 runs.
/// One in so many forks is tried in any case.
const RETRY: u64 = 64; // Time at 1/4: 0.93 (worst 1.0); at 4x: 0.92 (worst 0.9); 2 runs.

#[derive(Default)]
pub struct Profitability(FxHashMap<FuncId, Record>);

#[derive(Default)]
struct Record {
    forks: u64,
    tried: u64,
    merges: u64,
}

impl Profitability {
    /// Counts a fork, and tells whether its sides should wait for each other.
    pub fn is_promising(&mut self, function: FuncId) -> bool {
        let record = self.0.entry(function).or_default();
        record.forks += 1;
        let is_promising = record.tried < AT_FIRST + PER_MERGE * record.merges + record.forks / RETRY;
        record.tried += u64::from(is_promising);
        is_promising
    }

    pub fn note_merge(&mut self, function: FuncId) {
        self.0.entry(function).or_default().merges += 1;
    }
}
