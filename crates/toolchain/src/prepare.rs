//! From the user's files to a `Program`: compile, link with the runtime, translate, and keep the result.

use crate::{
    Origin,
    cache::Shelf,
    compile, embedded,
    error::{At, Error, Result},
    guest,
    input::{Input, Kind},
    link::{self, Item},
    musl,
    runtime::Runtime,
    tools::{self, Tool},
};
use anabranch_ir::Program;
use anabranch_results::BugKind;
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// Changes whenever something else is built from the same inputs, as it is with another flag for the compiler.
const RECIPE: &str = "1";

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `.c`, `.bc` and `.ll` files, or one program built by `anabranch cc`.
    pub inputs: Vec<PathBuf>,
    pub compiler_flags: Vec<String>,
    pub disabled_checks: Vec<BugKind>,
}

#[derive(Debug)]
pub struct Prepared {
    pub program: Program,
    /// The program's `argv[0]`.
    pub name: String,
    pub origin: Origin,
    /// What the compiler warned of, as it printed it. Usually empty.
    pub warnings: String,
}

pub fn prepare(request: &Request) -> Result<Prepared> {
    let (origin, inputs) = examine(request)?;
    let key = origin.key()?.bytes(RECIPE).bytes(anabranch_ir::FORMAT.to_le_bytes()).tool(Tool::Translator)?;
    let entry = Shelf::PROGRAMS.entry(key, |entry| {
        let scratch = tempfile::tempdir_in(entry).at(entry)?;
        let module = scratch.path().join("module.bc");
        guest::write(&entry.join("warnings"), build_module(&origin, &inputs, scratch.path(), &module)?)?;
        match tools::run_step("translating the program", Tool::Translator.command()?.arg(&module).arg(entry.join("ir")))
        {
            Err(_) if inputs[0].kind == Kind::Program && !is_sound(&module)? => {
                Err(Error::Damaged(inputs[0].name.clone()))
            }
            result => result.map(drop),
        }
    })?;
    let mut program = Program::decode(&fs::read(entry.join("ir")).at(&entry)?)
        .map_err(|error| Error::fault(format!("reading {}", entry.display()), error))?;
    if !program.functions.values().any(|function| function.body.is_some() && program.texts[function.name] == "main") {
        return Err(Error::NoMain);
    }
    for file in program.files.values_mut().filter(|file| file.user && Path::new(&file.name).is_relative()) {
        // A name is shown as the user would type it here, wherever the compiler took it to be relative to.
        let path = Path::new(&file.folder).join(&file.name);
        file.name = path.strip_prefix(&origin.folder).unwrap_or(&path).to_string_lossy().into_owned();
        file.folder = origin.folder.to_string_lossy().into_owned();
    }
    Ok(Prepared { program, name: origin.name(), origin, warnings: musl::read_text(&entry.join("warnings"))? })
}

/// Writes the bitcode that `prepare` would translate to `output`, and returns where it comes from.
pub fn link_module(request: &Request, output: &Path) -> Result<Origin> {
    let (origin, inputs) = examine(request)?;
    let scratch = tempfile::tempdir().at(env::temp_dir())?;
    build_module(&origin, &inputs, scratch.path(), output).map(|_| origin)
}

fn examine(request: &Request) -> Result<(Origin, Vec<Input>)> {
    let mut origin = Origin {
        folder: env::current_dir().at("the working folder")?,
        inputs: request.inputs.clone(),
        compiler_flags: request.compiler_flags.clone(),
        disabled_checks: request.disabled_checks.clone(),
        files: Default::default(),
    };
    let inputs = Input::read_all(&origin.folder, &origin.inputs)?;
    origin.record_files(&inputs)?;
    Ok((origin, inputs))
}

fn is_sound(module: &Path) -> Result<bool> {
    Ok(tools::output(Tool::Optimizer.command()?.arg("-disable-output").arg(module))?.status.success())
}

/// Returns the compiler's warnings.
fn build_module(origin: &Origin, inputs: &[Input], scratch: &Path, module: &Path) -> Result<String> {
    if let [program @ Input { kind: Kind::Program, .. }] = inputs {
        return guest::write(module, embedded::module(&program.name, &program.bytes)?).map(|()| String::new());
    }
    let runtime = Runtime::get()?;
    let compiled = tools::in_parallel(&inputs.iter().enumerate().collect::<Vec<_>>(), |&(index, input)| {
        // The linker's messages show the object's name.
        let object = scratch.join(format!("{index}-{}.o", input.name.file_name().unwrap_or_default().display()));
        let warnings = if input.kind == Kind::C {
            let mut clang = compile::clang_for_engine(&runtime, &origin.compiler_flags, &origin.disabled_checks)?;
            tools::run_on_input(clang.args(["-c", "-o"]).arg(&object).arg("--").arg(&input.name))?.stderr
        } else {
            input.upgrade(&[], &object)?;
            Vec::new()
        };
        Ok((Item::File(object), warnings))
    })?;
    let (objects, warnings): (Vec<_>, Vec<_>) = compiled.into_iter().unzip();
    link::module(&runtime, &objects, module)?;
    Ok(String::from_utf8_lossy(&warnings.concat()).trim_end().to_owned())
}
