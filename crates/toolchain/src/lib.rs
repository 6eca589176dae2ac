//! Everything that runs a compiler: from the user's files to a `Program`, `anabranch cc`, and native replay.
//! `guest/` holds the C that is linked into programs. Nothing here knows about exploration.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod cache;
mod cc;
mod checks;
mod compile;
#[allow(dead_code)]
mod cxx;
mod embedded;
mod error;
mod guest;
mod input;
mod libcxx;
mod link;
mod musl;
mod origin;
mod prepare;
mod replay;
mod runtime;
mod symbols;
mod tools;
mod upstream;

pub use cache::cache_folder;
pub use cc::{cc, cxx};
pub use error::Error;
pub use origin::Origin;
pub use prepare::{Prepared, Request, link_module, prepare};
pub use replay::{Replayer, Verdict};
pub use upstream::fetch_source;
