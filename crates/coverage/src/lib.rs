//! Which edges paths and tests have covered. For a compiled program they are edges of its control-flow graph. For a
//! script they are edges of the high-level graph, which grows as the interpreter reports its instructions.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod hits;
mod map;
pub mod script;
mod untested;

pub use hits::{HitCounters, is_comparison};
pub use map::{CoverageMap, Mark, PathCoverage};
pub use untested::{GuardedEdge, Untested};
