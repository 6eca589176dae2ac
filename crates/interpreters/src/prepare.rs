//! From a script to the program that runs it.

use crate::build::Interpreter;
use crate::{InterpreterCommand, Script, ScriptOptions};
use anabranch_ir::Program;
use anabranch_toolchain::error::{At, Error, Result};
use anabranch_toolchain::{Prepared, Request, RustOptions, cache};
use std::fs;
use std::path::Path;

/// `input` is the script among the request's inputs.
pub fn prepare(
    request: &Request,
    input: &Path,
    options: &ScriptOptions,
) -> Result<(Prepared, Script, InterpreterCommand)> {
    let name = input.display();
    if request.inputs.len() > 1 {
        return Err(Error::Harness(format!("{name} is a script, so it must be the only input; it imports the rest")));
    }
    if !request.compiler_flags.is_empty() || request.rust != RustOptions::default() {
        return Err(Error::Harness(format!("{name} is a script, which no compiler's option applies to")));
    }
    if !input.is_file() {
        return Err(if input.exists() { Error::UnknownInput } else { Error::Missing }(input.to_owned()));
    }
    let mut sources = request.sources()?;
    let script = Script::new(input, sources.wanted(), options.allow.clone())?;
    sources.files.insert(script.file.clone(), cache::sha256(&fs::read(input).at(input)?));
    // A missing one is named before the long build.
    script.language.standard_library()?;
    let interpreter = Interpreter::get(script.language)?;
    let (language, command) = (script.language, InterpreterCommand::new(&script, interpreter.driver(), options)?);
    let extensions = language.built_extensions(&script);
    for path in &extensions {
        sources.files.insert(path.clone(), cache::sha256(&fs::read(path).at(path)?));
    }
    let needs_optional =
        language.needs_optional(&[vec![script.file.clone(), script.root.clone()], command.covered.clone()].concat());
    let folder = interpreter.translated(&extensions, needs_optional)?;
    let program = Program::decode(&fs::read(folder.join("ir")).at(&folder)?);
    let program = program.map_err(|error| Error::fault(format!("reading {}", folder.display()), error))?;
    Ok((Prepared { program, name: sources.name(), sources, warnings: language.note(), folder }, script, command))
}
