//! The results folder: what a run found, as plain data, and how it is written and read.
//!
//! | File | Holds | Written |
//! |---|---|---|
//! | `run.json` | [`Run`] | before exploration starts |
//! | `tests.jsonl` | one [`Test`] a line | as tests are found |
//! | `summary.json` | [`Summary`] | at the end |
//! | `details.json` | [`Details`] | at the end |
//! | `saved` | the states that are left, in the runtime's formats | while there are any |
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod bug;
mod bytes;
mod details;
mod error;
pub mod export;
pub mod hooks;
mod input;
pub mod ktest;
pub mod quote;
mod reader;
mod reason;
mod relocation;
mod report;
mod run;
mod summary;
mod suppression;
mod test;
mod world;
mod writer;

pub use bug::{Bug, BugKind, Frame, Note, UnknownKind};
pub use details::{Details, Line, Reach, SourceFile, Spot, TreeNode};
pub use error::Error;
pub use input::{Composite, Form, Input, Passing, Value};
pub use reader::Reader;
pub use reason::Reason;
pub use report::report;
pub use run::Run;
pub use summary::{
    BugEntry, Contribution, Contributor, Counter, Coverage, FunctionVerdict, HotVariable, Incomplete, Jobs, Seconds,
    Summary,
};
pub use suppression::{Suppressed, Suppression};
pub use test::{Dependence, Outcome, Stimulus, Test};
pub use world::{Failure, Peer, Sequel, Step, Transfer, World};
pub use writer::Writer;

/// The version of the folder's format. New fields do not change it; a change of meaning does.
pub const FORMAT: u32 = 1;

const DETAILS_FILE: &str = "details.json";
const RUN_FILE: &str = "run.json";
const SAVED_FOLDER: &str = "saved";
const TESTS_FILE: &str = "tests.jsonl";
const SUMMARY_FILE: &str = "summary.json";
