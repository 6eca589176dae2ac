//! The exploration loop: it runs states in the searcher's order, within the budgets, and turns their ends into tests.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod budgets;
mod coverage;
mod dart;
mod endings;
mod execute;
mod explorer;
mod gaps;
mod hangs;
mod launches;
mod merging;
mod options;
mod programs;
mod scripts;
mod seeds;
mod states;
mod stories;
mod turns;
mod whole_runs;

pub use anabranch_machine::Concretization;
pub use anabranch_search::{Order, Strategy};
pub use dart::{Derived, derive};
pub use execute::{Ending, execute};
pub use explorer::explore;
pub use options::{Argument, Corpus, Error, Merge, Merging, Observer, Options, Progress, Script, Seed, Source};
