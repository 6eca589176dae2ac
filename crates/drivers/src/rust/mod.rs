//! Calls of a crate's functions and tests. The code for each is included in the module that has the function, so it
//! sees what that sees, and the compiler finds out by traits how each argument is made.

mod calls;
mod export;
mod generics;
mod items;
mod makers;
pub mod notation;
mod plan;
mod scan;

pub use export::{Subject, export};
pub use plan::{Additions, Harnesses, Piece, Plan};
pub use scan::Crate;
