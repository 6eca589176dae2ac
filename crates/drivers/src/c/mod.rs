//! Calls of C and C++ functions with arguments of any shape.
//!
//! `plan` chooses the calls, `shaper` gives each argument a [`shape::Shape`], and `program` writes the harness with
//! `make` for the arguments and `show` for what the call leaves behind.

mod declare;
mod erasure;
mod export;
mod flat_values;
mod lifecycle;
mod make;
mod members;
pub mod notation;
mod plan;
mod program;
mod shape;
mod shaper;
mod show;
mod spelling;
mod words;

pub use export::Export;
pub use plan::Plan;
pub use program::{PRELUDE, Program, dispatcher};
