//! Python and Lua. The program that the engine runs is the interpreter, and the script is one of the files that it
//! reads. `guest/` holds our changes to the interpreters, and the drivers that run inside them.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod build;
mod command;
mod export;
mod inputs;
mod language;
mod literals;
mod lua;
mod prepare;
mod python;
mod script;
mod system;

pub use command::InterpreterCommand;
pub use language::{Language, LanguageId};
pub use prepare::prepare;
pub use script::{Script, ScriptOptions};
pub use system::SystemRun;

/// A new language is one more entry here.
pub const LANGUAGES: [&dyn Language; 2] = [&python::Python, &lua::Lua];
pub use inputs::{TEXTS, observed};
