//! The executors, the portfolio that shares out time between them, and test generation.
//!
//! Each module uses only those above it:
//!
//! | Module | Its job |
//! |---|---|
//! | `options` | What the caller asks for |
//! | `execution` | Runs one state for a time slice, or along one path |
//! | `initial` | The states that exploration starts from |
//! | `testgen` | From a state that has ended to tests |
//! | `context` | What the executors of one worker share |
//! | `symbolic`, `fuzz`, `concolic`, `portfolio` | The executors |
//! | `growth` | Larger bounds after the first |
//! | `workload`, `exec` | A whole run, and one concrete execution |
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod concolic;
mod context;
mod exec;
mod execution;
mod fuzz;
pub mod fuzzing;
mod growth;
mod initial;
mod options;
mod portfolio;
mod symbolic;
mod testgen;
mod workload;

pub use anabranch_machine::{Compilation, Concretization, Growth, World};
pub use anabranch_merge::{Merge, Merging};
pub use anabranch_search::{Order, Strategy};
pub use concolic::{Derived, derive};
pub use exec::{Ending, execute};
pub use options::{Argument, Fuzzing, Options, Resources, Script, Seed, Source, Target};
pub use workload::{explore, work};
