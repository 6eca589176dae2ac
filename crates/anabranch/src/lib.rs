//! Anabranch runs a program on symbolic input and hands back real inputs: one for each bug, and a test suite that
//! covers the code.
//!
//! [`Exploration`] does what the command `anabranch run` does, without printing. It needs the same installation:
//! clang 22, and the program `anabranch-llvm` on `PATH` or beside the running executable.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! let report = anabranch::Exploration::new(["parser.c", "main.c"])
//!     .symbolic_stdin(8)
//!     .max_time(Duration::from_secs(30))
//!     .run()?;
//! for bug in &report.bugs {
//!     println!("{}:{}: {}", bug.file, bug.line, bug.message);
//! }
//! # Ok::<(), anabranch::Error>(())
//! ```

mod bounds;
mod cli;
mod config;
mod confirm;
mod corpus;
mod dictionary;
mod error;
mod exploration;
mod ray;

mod render;

mod session;
mod suite;

pub use error::Error;
pub use exploration::{Bug, Exploration, Report};

/// The entry of this package's own executable. It is no part of the API.
#[doc(hidden)]
pub use cli::main as command_line;
