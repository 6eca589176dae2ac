//! Everything that runs a compiler: from the user's files to a `Program`, `anabranch cc`, and native replay.
//! `guest/` holds the C that is linked into programs, and `interpreters/` our changes to Python and Lua.
//! Nothing here knows about exploration.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod cache;
mod cc;
mod checks;
mod compile;
mod cxx;
mod doctor;
mod embedded;
mod error;
mod exemptions;
mod guest;
mod harness;
mod input;
mod libcxx;
mod libm;
mod link;
mod linker_flags;
mod listing;
mod musl;
mod origin;
mod prepare;
mod replay;
mod runtime;
mod rust;
mod scripts;
mod symbols;
mod tools;
mod units;
mod upstream;

pub use cache::cache_folder;
pub use cc::{cc, cxx};
pub use doctor::{Need, needs};
pub use error::Error;
pub use harness::{Harness, Param};
pub use origin::Origin;
pub use prepare::{Prepared, Request, is_built_program, link_module, prepare};
pub use replay::{Replayer, Verdict};
pub use rust::RustOptions;
pub use scripts::{Language, Launch, Script, ScriptOptions};
pub use tools::own_program;
pub use upstream::fetch_source;
