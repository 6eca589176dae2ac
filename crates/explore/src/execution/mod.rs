//! Runs states on one worker's engine. Nothing here chooses a state, or writes a test.

pub mod diagnostics;
mod hangs;
pub mod lines;
mod locator;
mod runner;
mod seeds;
mod state;

pub use hangs::HangDetector;
pub use locator::{Locator, ScriptLocator, locator};
pub use runner::{Runner, SLICE};
pub use seeds::OtherSeeds;
pub use state::ExecutionState;
