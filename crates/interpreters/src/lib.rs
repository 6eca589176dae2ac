//! The languages of scripts. The program that the engine runs is the interpreter, and the script is one of the files that it
//! reads. `guest/` holds our changes to the interpreters, and the drivers that run inside them.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod build;
mod command;
mod export;
mod inputs;
mod javascript;
mod language;
mod literals;
mod lua;
mod prepare;
mod python;
mod script;
mod system;
mod walk;

pub use command::InterpreterCommand;
pub use language::{Language, LanguageId};
pub use prepare::prepare;
pub use script::{Script, ScriptOptions};
pub use system::SystemRun;

pub use inputs::{TEXTS, observed};

/// A new language is one more entry here.
pub const LANGUAGES: [&dyn Language; 4] =
    [&python::PYTHON_3_11, &python::PYTHON_3_13, &lua::Lua, &javascript::JavaScript];
