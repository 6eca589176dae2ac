//! How a portfolio divides its work between the primary executor, which merges, and the secondary one, which does not.

use anabranch_runtime::Step;

/// One executor gets this far ahead before the other runs.
const QUANTUM: f64 = 1e6; // Time at 1/4: 1.10 (worst 1.3); at 4x: 0.94 (worst 1.4); 6 runs.
/// The most work that the secondary executor can have done in advance.
const MOST_CREDIT: f64 = 1e7; // Time at other values: unknown, since no measured run reads it.
/// The secondary executor's work for each unit of the primary's: while it may be of use, and once it hardly is.
const HIGH_SHARE: f64 = 5.0; // Time at 1/4: 0.80 (worst 1.0); at 4x: 1.14 (worst 1.7); 6 runs.
const LOW_SHARE: f64 = 0.125; // Time at 1/4: 1.02 (worst 1.1); at 4x: 1.16 (worst 1.3); 3 runs.
/// Coverage has stalled when the work has grown by this factor since the last new edge. A smaller factor, like a smaller
/// share, speeds up proofs by taking time from the executor that finds most of a timed run's coverage.
const STALLED: u64 = 4; // Time at 1/4: 0.58 (worst 0.9); at 4x: 1.38 (worst 3.0); 6 runs.
/// The secondary executor will not finish first once one merged state stands for this many times its paths.
const OUTRUN: f64 = 100.0; // Time at 1/4: 0.96 (worst 1.0); at 4x: 0.93 (worst 1.1); 6 runs.

/// That count means little if one part in so many of the primary's work is in hard queries, since those keep growing.
const MOSTLY_SEARCHING: u64 = 4; // Time at other values: not measured.
/// A count this large means enough even so.
const BEYOND_DOUBT: f64 = 1e30;
/// Coverage counts only after this much work. A shorter run has all of it by its end.
const LONG_RUN: u64 = 100_000_000; // Time at other values: not measured.
/// What the secondary executor gets at its start, which is enough for a program with few paths.
const FIRST_TURN: f64 = 2e6; // Time at other values: not measured.

#[derive(Default)]
pub struct Shares {
    /// The work of the primary executor, and its part in hard queries.
    primary_work: u64,
    search_work: u64,
    /// The work that is due to the secondary executor.
    due: f64,
    /// The primary's work for which the secondary has had its share in advance.
    advance: u64,
    /// The secondary's work while this worker had no other, since it last reported.
    idle_work: u64,
    /// The paths that the secondary has ended.
    pub paths: u64,
}

impl Shares {
    /// When the secondary executor starts. It gets its share of a postponed query first.
    pub fn start(&mut self, step: &Step) {
        self.advance = step.postponed_work.unwrap_or(0);
        self.due = FIRST_TURN + HIGH_SHARE * self.advance as f64;
    }

    /// Returns whether the secondary executor runs next. `now` and `last_discovery` are amounts of work.
    pub fn after_primary(&mut self, step: &Step, now: u64, last_discovery: u64) -> bool {
        self.primary_work += step.work;
        self.search_work += step.search_work;
        let is_outrun = step.widest_state >= OUTRUN * (self.paths + 1) as f64;
        let is_in_doubt = MOSTLY_SEARCHING * self.search_work > self.primary_work && step.widest_state < BEYOND_DOUBT;
        let finds_coverage = now > LONG_RUN && now < STALLED * last_discovery;
        let share = match (is_outrun && !finds_coverage, is_in_doubt) {
            (true, false) => LOW_SHARE,
            (true, true) if now > 8 * LONG_RUN => 1.0,
            _ => HIGH_SHARE,
        };
        let postponed = step.postponed_work.unwrap_or(0);
        self.due += (step.work.saturating_sub(self.advance) + postponed) as f64 * share;
        self.advance = self.advance.saturating_sub(step.work) + postponed;
        self.due > QUANTUM
    }

    /// Returns whether the primary executor runs next.
    pub fn after_secondary(&mut self, step: &Step) -> bool {
        self.due -= step.work as f64;
        self.due < 0.0
    }

    /// For a step of the secondary executor while the primary one has no work on this worker.
    pub fn note_idle(&mut self, step: &Step) {
        self.idle_work += step.work;
    }

    /// What the secondary executor does on a worker that has nothing else counts towards its share on the others.
    pub fn balance(&mut self, shared_work: &mut u64, both_have_work: bool) {
        *shared_work += std::mem::take(&mut self.idle_work);
        if both_have_work && *shared_work > 0 {
            self.due = (self.due - std::mem::take(shared_work) as f64).max(-MOST_CREDIT);
        }
    }
}
