//! Symbolic execution: a state forks at each branch that can go both ways, and a searcher chooses which state runs next.

mod eager_tests;
mod frontier;
mod jobs;
mod merged;
mod postponed;
mod states;
mod unmerged;

pub use merged::{MOST_HOT_VARIABLES, MergedExecutor};
pub use unmerged::UnmergedExecutor;
