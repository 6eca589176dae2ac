//! Internal to Anabranch: finds inputs that satisfy constraints.
//!
//! A query passes through stages, cheapest first. `docs/internals/solver.md` describes them.

mod blast;
mod budget;
mod cache;
mod config;
mod diagram;
mod external;
mod guess;
mod join;
mod obstacles;
mod path;
mod query;
mod repair;
mod sat;
mod simulation;
mod smtlib;
mod stages;
mod statistics;

pub use budget::Budget;
pub use config::Config;
pub use join::Joined;
pub use path::PathCondition;
pub use sat::WORK_PER_CONFLICT;
pub use stages::{Answer, Memory, Solver};
pub use statistics::Statistics;
