//! Translates a linked LLVM module to the register IR.
//!
//! LLVM ends the process when it dislikes its input, so the translator runs as a program of its own.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod api;
mod declarations;
mod escape;
mod initializer;
mod lower;
mod promote;
mod shape;
mod source;
mod stack_marks;
mod unit;

use anabranch_ir::{Program, Snippet};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// What cannot be translated, in words that can follow "unsupported: ". It costs only the paths that reach it.
#[derive(Clone, Debug)]
struct Unsupported(String);

type Supported<T> = Result<T, Unsupported>;

fn unsupported<T>(what: impl Into<String>) -> Supported<T> {
    Err(Unsupported(what.into()))
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Whether each access in the user's code must have its type's alignment, and not only those that would fault.
    pub checks_alignment: bool,
}

const BAD_INPUT: u8 = 2;
const OUR_FAULT: u8 = 3;

/// The whole of the `anabranch-llvm` program.
pub fn main() -> ExitCode {
    let mut arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let options =
        Options { checks_alignment: arguments.pop_if(|last| last.as_os_str() == "--check-alignment").is_some() };
    let (input, output) = match &arguments[..] {
        [flag, name, input] if flag.as_os_str() == "--declarations" => {
            return print_declarations(&name.to_string_lossy(), input);
        }
        [flag, input] if flag.as_os_str() == "--print" => (input, None),
        [input, output] => (input, Some(output)),
        _ => {
            return fail(
                BAD_INPUT,
                "usage: anabranch-llvm INPUT OUTPUT [--check-alignment], or --print INPUT, or --declarations FUNCTION INPUT",
            );
        }
    };
    let (program, snippets) = match load(input).map(|module| unit::translate(module, options)) {
        Ok(translated) => translated,
        Err(message) => return fail(BAD_INPUT, &message),
    };
    if let Err(error) = program.validate() {
        return fail(OUR_FAULT, &format!("Anabranch made a fault in translating {}: {error}", input.display()));
    }
    let written = match output {
        Some(path) => write(path, &program, &snippets),
        None => std::io::stdout().write_all(program.to_string().as_bytes()),
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            let place = output.map_or("the program".into(), |path| path.display().to_string());
            fail(BAD_INPUT, &format!("cannot write {place}: {error}"))
        }
        _ => ExitCode::SUCCESS,
    }
}

/// The snippets go beside the program, if it has any.
fn write(path: &Path, program: &Program, snippets: &[Snippet]) -> std::io::Result<()> {
    if !snippets.is_empty() {
        std::fs::write(path.with_extension("snippets"), serde_json::to_vec(snippets)?)?;
    }
    std::fs::write(path, program.encode().map_err(std::io::Error::other)?)
}

/// Translates bitcode or textual IR, or says in a sentence why not. On input that LLVM itself gives up on, the
/// process prints such a sentence and exits.
pub fn translate(input: &Path, options: Options) -> Result<Program, String> {
    load(input).map(|module| unit::translate(module, options).0)
}

/// Prints the user's functions and their types as JSON. The named one is among them even without debug information.
fn print_declarations(function: &str, input: &Path) -> ExitCode {
    let all = load(input).map(|module| declarations::declarations(module, function));
    match all.and_then(|it| {
        serde_json::to_writer(std::io::BufWriter::new(std::io::stdout()), &it).map_err(|error| error.to_string())
    }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => fail(BAD_INPUT, &message),
    }
}

fn load(input: &Path) -> Result<api::Module, String> {
    let name = input.display().to_string();
    let bytes = std::fs::read(input).map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.is_empty() {
        return Err(format!("{name} is empty: compile it again"));
    }
    let module = api::Module::parse(&name, &bytes)?;
    let triple = module.triple();
    if !(triple.is_empty() || triple.starts_with("x86_64-")) || triple.contains("windows") || !module.is_lp64() {
        let target = if triple.is_empty() { "another machine" } else { &triple };
        return Err(format!(
            "{name} is built for {target}, and Anabranch runs only x86-64 code: compile it with --target=x86_64-linux-gnu"
        ));
    }
    Ok(module)
}

fn fail(status: u8, message: &str) -> ExitCode {
    eprintln!("{message}");
    ExitCode::from(status)
}
