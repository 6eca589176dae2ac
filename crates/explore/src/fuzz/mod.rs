//! A coverage-guided fuzzer that runs in the engine. It has all the machine's checks, needs no sandbox, and serves every
//! kind of input. It proves nothing, and leaves no input out of a proof.
//!
//! Its feedback and its mutations are those of AFL and libFuzzer, and it replaces operands of comparisons as Redqueen
//! does. What it reports is always a whole concrete run.

mod campaign;
mod executor;
mod feedback;
mod fields;
mod literals;
mod mutator;
mod queue;
mod replacements;
mod snapshots;
mod text;

pub use campaign::{Campaign, Parent};
pub use executor::Fuzzer;
pub use snapshots::Input;
