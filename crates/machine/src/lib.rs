//! A process and its next step, with the checks for bugs.
//!
//! A [`Machine`] runs one [`Process`] along one [`Path`] until it forks, makes a system call or ends. Instructions are
//! restartable: each asks all its questions before it changes anything, so both sides of a fork simply run it again.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod address;
mod builtins;
mod concretization;
mod course;
mod fixed;
mod flow;
mod foreign;
mod image;
mod leaks;
mod list;
mod machine;
mod mappings;
mod memory;
mod merging;
mod oracle;
mod outcome;
mod path;
mod process;
mod repeats;
pub mod script;
mod signals;
mod stack;
mod step;
mod suppression;
mod tally;
mod threads;
mod trace;
mod untested;
mod unwritten;
mod value;

pub use builtins::NumberFormat;
pub use concretization::Concretization;
pub use course::{Barrier, Course, Demand, Demands, Halt, Manner};
pub use fixed::{Fixed, FixedSet};
pub use foreign::{Foreign, ForeignCall, ForeignReturn};
pub use image::Image;
pub use list::List;
pub use machine::{Engine, Machine, Request, Settings};
pub use memory::{Bytes, Memory, Origin, Restriction};
pub use merging::{Contrast, Difference, FrameView, Obstacle, Spot};
pub use oracle::Oracle;
pub use outcome::{Bug, BugKind, Gap, Note, Outcome, Reason, Site, Stop};
pub use path::{Input, Path};
pub use process::{Process, Thread};
pub use signals::Interruption;
pub use suppression::Suppression;
pub use tally::{Cost, Locus, Tally};
pub use trace::{Decision, Trace};
pub use untested::{Passage, Untested};
pub use value::{Value, word};
