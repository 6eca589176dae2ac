//! Calls that are generated from a function's types: what each parameter gets, the source of a harness that makes the
//! call, and how its tests are spelled and exported. It runs no compiler.
//!
//! | Module | Its job |
//! |---|---|
//! | `flat` | Calls of C whose arguments are numbers, plain structures and runs of them. Their bounds can grow |
//! | `c` | All other calls of C and C++, with arguments of any shape |
//! | `rust` | The functions and tests of a crate |
//! | `nodes` | The one form in which the harnesses of all languages tell the shape of a value |
//!
//! This crate is internal to Anabranch, and its API may change in any release.

pub mod c;
pub mod declarations;
mod description;
mod flat;
mod harness;
pub mod nodes;
mod observed;
mod presentation;
pub mod rust;
mod selection;

pub use description::{Description, Param};
pub use flat::{CALLEE, Call, FUZZ_SET_UP, FUZZ_TARGET, encode_length};
pub use harness::{Entry, Harness, Notation, Refusal};
pub use selection::{Calling, Wanted};

/// The fixed parts of a harness, for the key of a cached build.
pub const TEMPLATES: [&str; 3] = [flat::PRELUDE, flat::FUZZ_RULES, c::PRELUDE];
