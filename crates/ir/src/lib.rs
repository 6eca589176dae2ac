//! The program as plain data: a compact register IR, with its debug information.
//!
//! Every register holds one scalar of 1 to 128 bits. Floats and addresses are their bit patterns, and a front end
//! spreads vectors and aggregates over several registers.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

pub mod build;
mod debug;
mod display;
mod encoding;
mod flow;
pub mod graph;
mod ids;
mod inst;
mod machine_code;
pub mod names;
mod program;
mod validate;

pub use debug::*;
pub use encoding::*;
pub use ids::*;
pub use inst::*;
pub use machine_code::*;
pub use program::*;
pub use validate::*;
