//! The exploration loop: it runs states in the searcher's order, within the budgets, and turns their ends into tests.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod account;
mod budgets;
mod cluster;
mod coverage;
mod crew;
mod dart;
mod endings;
mod envelope;
mod execute;
mod explorer;
mod fixed;
pub mod fuzzing;
mod gaps;
mod hangs;
mod history;
mod jobs;
mod launches;
mod ledger;
mod merging;
mod options;
mod programs;
mod run;
mod saved;
mod scripts;
mod seeds;
mod states;
mod stories;
mod turns;
mod whole_runs;

pub use anabranch_machine::Concretization;
pub use anabranch_search::{Order, Strategy};
pub use cluster::{Cluster, work};
pub use crew::available_memory;
pub use dart::{Derived, derive};
pub use execute::{Ending, execute};
pub use options::{Argument, Corpus, Error, Merge, Merging, Observer, Options, Progress, Script, Seed, Source};
pub use run::{Host, explore};
