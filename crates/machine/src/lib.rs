//! A process and its next step, with the checks for bugs.
//!
//! A [`Machine`] runs one [`Process`] along one [`Path`] until it forks, makes a system call or ends. Instructions are
//! restartable: each asks all its questions before it changes anything, so both sides of a fork simply run it again.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

pub mod brancher;
mod builtins;
mod comparisons;
mod compiled;
mod concretization;
mod concurrency;
mod counters;
mod failures;
mod fixed;
mod float_environment;
mod flow;
mod foreign;
mod history;
mod hooks;
mod image;
mod initialization;
mod leaks;
mod machine;
mod machine_code;
mod mappings;
mod merging;
mod mode;
mod outcome;
mod path;
mod path_solver;
mod process;
mod repeats;
mod signals;
mod stack;
mod step;
mod suppression;
mod threads;
mod trace;

pub use anabranch_memory::{Bytes, Memory, Origin, Restriction, Value, word};
pub use anabranch_results::{BugKind, Reason};
pub use builtins::{Growth, Length};
pub use comparisons::Comparisons;
pub use compiled::Compilation;
pub use concretization::Concretization;
pub use concurrency::{Action, Key, Observations, Operation, Step};
pub use counters::{Cost, Counters, SourceSite};
pub use fixed::{Fixed, FixedSet};
pub use foreign::{Foreign, ForeignCall, ForeignReturn};
pub use history::{History, Peer};
pub use hooks::{Footprint, Hooks, Instrumentation};
pub use image::Image;
pub use machine::{Engine, Machine, Request, Settings, World};
pub use merging::{Difference, FrameView, Obstacle, StateDiff, ValueLocation};
pub use mode::{Barrier, Demand, Demands, ExecutionMode, Halt};
pub use outcome::{Bug, Incompleteness, Note, Outcome, Site, Stop};
pub use path::{Input, Path};
pub use path_solver::PathSolver;
pub use process::{Process, Thread};
pub use signals::Interruption;
pub use step::{leads_to, name_of};
pub use trace::{Decision, Question, Trace};
