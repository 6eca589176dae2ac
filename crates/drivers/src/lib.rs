//! Calls that are generated from a function's types: what each parameter gets, the C of a harness that makes the call,
//! and how its tests are spelled. It runs no compiler.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod call;
mod harness;
mod notation;
mod parameters;
mod source;
pub mod types;
mod values;

pub use call::{CALLEE, Call, FUZZ_SET_UP, FUZZ_TARGET};
pub use harness::Harness;
pub use parameters::Param;
pub use source::TEMPLATES;
pub use values::encode_length;
