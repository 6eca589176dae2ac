//! Everything that runs a compiler for the engine: from the user's files to a `Program`, `anabranch cc`, and the cache.
//! `guest/` holds the C that is linked into programs. Nothing here knows about exploration.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

pub mod c_library;
pub mod cache;
mod cc;
pub mod checks;
pub mod compile;
pub mod cxx;
mod database;
mod doctor;
mod embedded;
pub mod error;
mod exemptions;
pub mod extension;
pub mod files;
pub mod flags;
pub mod guest;
mod harness;
pub mod input;
pub mod installed;
mod libcxx;
mod libm;
pub mod link;
mod linker_flags;
pub mod loadable;
mod machine_code;
mod makefile;
mod manifest;
pub mod musl;
pub mod prepare;
mod rust;
pub mod shared;
pub mod shell;
mod sources;
pub mod standalone;
mod symbols;
mod textual_ir;
pub use textual_ir::TextualIr;
pub mod tools;
pub mod units;
pub mod upstream;

pub use cache::cache_folder;
pub use cc::{cc, cxx};
pub use doctor::{Prerequisite, prerequisites};
pub use error::Error;
pub use harness::check_fit;
pub use prepare::{Prepared, Request, is_built_program, link_module, prepare};
pub use rust::{RustOptions, library as rust_library};
pub use sources::Sources;
pub use tools::own_program;
pub use upstream::fetch_source;
