//! The front end for machine code. It finds the functions in ELF files, and adds them to a program as lifted IR.
//!
//! Nothing that it guesses needs to be right. A jump to an address that it has not found goes to the machine's interpreter.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod adapters;
mod dependencies;
mod executable;
mod frame;
mod function;
mod graph;
mod identify;
mod layout;
mod module;
mod objects;
mod places;
mod stubs;
mod tables;
mod thread_locals;
mod translation;
mod unwind;

pub use dependencies::{SYSTEM_LIBRARIES, libraries, search_path};
pub use executable::lift_executable;
pub use identify::{Form, foreign_format, form};
pub use layout::{Part, exports, imports, members};
pub use objects::link_objects;

use std::path::PathBuf;

/// Each is said as one sentence, with its fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is truncated or damaged; build it again", .0.display())]
    Damaged(PathBuf),
    #[error("{} is {what}; Anabranch runs only code for x86-64 Linux", path.display())]
    Foreign { path: PathBuf, what: String },
    #[error("{} needs {library}, which is not installed; install it, or link the program with -rpath", path.display())]
    MissingLibrary { path: PathBuf, library: String },
    #[error("{} cannot be linked with bitcode, since it has {what}; link it into a program, and run that", path.display())]
    Unlinkable { path: PathBuf, what: String },
    #[error("the program has more than {0} MiB of machine code and its data, which is more than the engine takes")]
    TooLarge(u64),
}

pub type Result<T> = std::result::Result<T, Error>;
