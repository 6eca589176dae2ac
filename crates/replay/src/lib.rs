//! Repeats tests on a native build, in a sandbox, and says whether the build does what each test claims.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod build;
mod excuses;
mod forcing;
mod loader;
mod origin;
mod plan;
mod replayer;
mod report;
mod sandbox;
mod scripts;
mod transcript;
mod verdict;

pub use origin::Origin;
pub use replayer::Replayer;
pub use verdict::Verdict;
