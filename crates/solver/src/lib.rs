//! Internal to Anabranch: finds inputs that satisfy constraints.
//!
//! A query passes through stages, cheapest first. `docs/internals/solver.md` describes them.

mod batch;
mod blast;
mod budget;
mod cache;
mod cases;
mod config;
mod diagram;
mod encoding;
mod external;
mod guess;
mod integers;
mod intervals;
mod join;
mod obstacles;
mod path;
mod query;
mod repair;
mod sat;
mod search;
mod shape;
mod simulation;
mod smtlib;
mod stages;
mod statistics;
mod sweep;
#[cfg(test)]
mod tests;
mod words;

pub use budget::Budget;
pub use config::Config;
pub use encoding::WORK_PER_CONFLICT;
pub use join::Joined;
pub use path::PathCondition;
pub use stages::{Answer, Memory, Solver};
pub use statistics::Statistics;
