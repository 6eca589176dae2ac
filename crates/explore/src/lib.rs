//! The exploration loop: it runs states in the searcher's order, within the budgets, and turns their ends into tests.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod coverage;
mod endings;
mod execute;
mod explorer;
mod gaps;
mod hangs;
mod launches;
mod merging;
mod options;
mod programs;
mod states;
mod stories;
mod turns;

pub use anabranch_search::Strategy;
pub use execute::{Ending, execute};
pub use explorer::explore;
pub use options::{Argument, Error, Merge, Merging, Observer, Options, Progress};
