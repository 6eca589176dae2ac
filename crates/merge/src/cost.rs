//! What it costs that a state stands for many paths, and when it should be split for that.
//!
//! A value that is concrete on each path is symbolic in their merger, and so is all that is computed from it. Each path
//! would have had to do only the concrete instructions, and the symbolic operations that are no such choices.

use anabranch_expr::Expr;
use anabranch_expr::choices::{self, Results};
use anabranch_pack::Pack;
use anabranch_solver::Budget;

/// The most conditions that a state is split on one by one, and the paths that this is taken to give.
const FEW_SELECTORS: usize = 4;
const FEW_PATHS: f64 = 4.0;
/// Concrete instructions in one unit of work, some of them compiled.
const INSTRUCTIONS_PER_WORK: f64 = 4.0;
/// What the parts of a split state take to get back to its place: at least, and for each instruction on the way.
const LEAST_REPLAY: u64 = 200_000; // Time at other values: not measured.
const REPLAY_PER_INSTRUCTION: u64 = 4; // Time at other values: not measured.

/// The work of a merged state since it was last cheaper than a few of its paths.
#[derive(Clone, Default, Pack)]
pub struct MergeCost {
    spent: u64,
    /// What one path would have taken meanwhile.
    of_one_path: u64,
    /// The loss at which a split is next considered.
    patience: Budget,
}

/// What one time slice has done.
pub struct SliceCost {
    pub work: u64,
    pub instructions: u64,
    pub results: Results,
}

/// How a state has become too expensive.
pub struct Loss {
    /// A condition that decides much of its symbolic work, if few do.
    pub selector: Option<Expr>,
    /// Whether even all its paths together would be cheaper.
    pub exceeds_all_paths: bool,
}

impl MergeCost {
    /// For a state of so many paths, which has executed so many instructions since its first fork. There is a loss once
    /// the state has wasted as much as a split would cost.
    pub fn add(&mut self, slice: &SliceCost, paths: f64, instructions: u64) -> Option<Loss> {
        let Results { choices, others } = slice.results;
        let own_share = if choices == 0 { 1.0 } else { others as f64 / (choices + others) as f64 };
        self.spent += slice.work;
        self.of_one_path += (slice.instructions as f64 / INSTRUCTIONS_PER_WORK + own_share * slice.work as f64) as u64;
        let waste = self.spent as f64 - paths.min(FEW_PATHS) * self.of_one_path as f64;
        if waste <= 0.0 {
            (self.spent, self.of_one_path) = (0, 0);
        }
        if waste < self.patience.amount(LEAST_REPLAY + REPLAY_PER_INSTRUCTION * instructions) as f64 {
            return None;
        }
        self.patience.raise();
        let apart = paths * (self.of_one_path as f64 + instructions as f64 / INSTRUCTIONS_PER_WORK);
        let selectors = choices::take_sample().and_then(|choice| choice.selectors(FEW_SELECTORS));
        Some(Loss { selector: selectors.into_iter().flatten().next(), exceeds_all_paths: self.spent as f64 > apart })
    }
}
