//! From the user's files to a `Program`: compile, link with the runtime, translate, and keep the result.

use crate::{
    Harness, Language, Launch, Origin, Param, RustOptions, Script, ScriptOptions,
    cache::{self, Shelf},
    compile, cxx, embedded,
    error::{At, Error, Result},
    exemptions, guest, harness,
    input::{Input, Kind},
    link::{self, Item},
    musl,
    runtime::Runtime,
    rust,
    scripts::Interpreter,
    tools::{self, Tool},
    units::{self, Target},
};
use anabranch_ir::{Pc, Program};
use anabranch_results::BugKind;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Changes whenever something else is built from the same inputs, as it is with another flag for the compiler.
const RECIPE: &str = "3";

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Sources, bitcode and at most one Rust file or package, or else one script or one program built by `anabranch cc`.
    pub inputs: Vec<PathBuf>,
    pub compiler_flags: Vec<String>,
    pub disabled_checks: Vec<BugKind>,
    /// Whether a misaligned access is a bug also where the processor allows it.
    pub checks_alignment: bool,
    /// The function to call instead of `main`, or instead of running a script.
    pub function: Option<String>,
    pub params: Vec<Param>,
    pub rust: RustOptions,
    pub script: ScriptOptions,
}

#[derive(Debug)]
pub struct Prepared {
    pub program: Program,
    /// The program's `argv[0]`.
    pub name: String,
    pub origin: Origin,
    /// What the compiler warned of, as it printed it. Usually empty.
    pub warnings: String,
    /// Where the program is cached. What is kept there lasts as long as it does.
    pub folder: PathBuf,
    /// If the program is an interpreter.
    pub launch: Option<Launch>,
}

pub fn prepare(request: &Request) -> Result<Prepared> {
    if let Some(script) = request.inputs.iter().find(|input| Language::of(input).is_some()) {
        return prepare_script(request, script);
    }
    if request.script != ScriptOptions::default() {
        return Err(Error::Harness("--allow, --cover and --interpreter-opts need a Python or Lua script".into()));
    }
    let (mut origin, inputs) = examine(request)?;
    let key = origin.key(&inputs)?.bytes(RECIPE).bytes(anabranch_ir::FORMAT.to_le_bytes()).tool(Tool::Translator)?;
    let entry = Shelf::PROGRAMS.entry(key, |entry| {
        let scratch = tempfile::tempdir_in(entry).at(entry)?;
        let module = scratch.path().join("module.bc");
        let (harness, warnings) = build_module(&origin, &inputs, scratch.path(), &module)?;
        guest::write(&entry.join("warnings"), warnings)?;
        let stored = serde_json::to_vec(&harness).map_err(|error| Error::fault("storing the harness", error))?;
        guest::write(&entry.join("harness"), stored)?;
        let mut translator = Tool::Translator.command()?;
        translator.arg(&module).arg(entry.join("ir")).args(origin.checks_alignment.then_some("--check-alignment"));
        match tools::run_step("translating the program", &mut translator) {
            Err(_) if inputs[0].kind == Kind::Program && !is_sound(&module)? => {
                Err(Error::Damaged(inputs[0].name.clone()))
            }
            result => result.map(drop),
        }
    })?;
    let damaged = |error: &dyn ToString| Error::fault(format!("reading {}", entry.display()), error.to_string());
    let read = |name| fs::read(entry.join(name)).at(&entry);
    let mut program = Program::decode(&read("ir")?).map_err(|error| damaged(&error))?;
    origin.harness = serde_json::from_slice(&read("harness")?).map_err(|error| damaged(&error))?;
    if !program.functions.values().any(|function| function.body.is_some() && program.texts[function.name] == "main") {
        return Err(Error::NoMain);
    }
    if inputs.iter().any(|input| input.kind == Kind::Rust) {
        disown_shims(&mut program);
    }
    for file in program.files.values_mut().filter(|file| file.user && Path::new(&file.name).is_relative()) {
        // A name is shown as the user would type it here, wherever the compiler took it to be relative to.
        let path = Path::new(&file.folder).join(&file.name);
        file.name = path.strip_prefix(&origin.folder).unwrap_or(&path).to_string_lossy().into_owned();
        file.folder = origin.folder.to_string_lossy().into_owned();
    }
    let warnings = musl::read_text(&entry.join("warnings"))?;
    Ok(Prepared { program, name: origin.name(), origin, warnings, folder: entry, launch: None })
}

fn prepare_script(request: &Request, input: &Path) -> Result<Prepared> {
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
    let script = Script::new(input, request.function.clone(), request.params.clone(), request.script.allow.clone())?;
    let files = [(script.file().to_owned(), cache::sha256(&fs::read(input).at(input)?))].into();
    let interpreter = Interpreter::get(script.language)?;
    let (launch, folder) = (script.launch(&interpreter, &request.script)?, interpreter.translated()?);
    let program = Program::decode(&fs::read(folder.join("ir")).at(&folder)?);
    let program = program.map_err(|error| Error::fault(format!("reading {}", folder.display()), error))?;
    let origin = Origin { files, script: Some(script), ..blank_origin(request)? };
    Ok(Prepared { program, name: origin.name(), origin, warnings: String::new(), folder, launch: Some(launch) })
}

/// Whether the file is a program that `anabranch cc` has built.
pub fn is_built_program(path: &Path) -> bool {
    path.is_file() && fs::read(path).is_ok_and(|bytes| embedded::module(path, &bytes).is_ok())
}

/// Writes the bitcode that `prepare` would translate to `output`, and returns where it comes from.
pub fn link_module(request: &Request, output: &Path) -> Result<Origin> {
    let (origin, inputs) = examine(request)?;
    let scratch = tempfile::tempdir().at(env::temp_dir())?;
    build_module(&origin, &inputs, scratch.path(), output).map(|(harness, _)| Origin { harness, ..origin })
}

fn examine(request: &Request) -> Result<(Origin, Vec<Input>)> {
    let mut origin = blank_origin(request)?;
    origin.read_inputs().map(|inputs| (origin, inputs))
}

fn blank_origin(request: &Request) -> Result<Origin> {
    let Request { inputs, compiler_flags, disabled_checks, checks_alignment, function, params, rust, .. } =
        request.clone();
    let folder = env::current_dir().at("the working folder")?;
    let (files, executable, libraries, harness, script) = Default::default();
    Ok(Origin {
        folder,
        inputs,
        compiler_flags,
        disabled_checks,
        checks_alignment,
        suppressed: Vec::new(),
        function,
        params,
        rust,
        files,
        executable,
        libraries,
        harness,
        script,
    })
}

fn is_sound(module: &Path) -> Result<bool> {
    Ok(tools::output(Tool::Optimizer.command()?.arg("-disable-output").arg(module))?.status.success())
}

/// rustc adds functions without debug information, such as `main` and the allocator's. They are not the user's.
fn disown_shims(program: &mut Program) {
    for function in program.functions.values_mut().filter(|function| function.user) {
        let mut code = function.body.into_iter().flat_map(|body| body.start.as_u32()..body.end.as_u32());
        function.user = code.any(|pc| program.code_locations[Pc::from_u32(pc)].is_some());
    }
}

/// The build that the engine runs.
pub(crate) struct ForEngine<'a> {
    pub origin: &'a Origin,
    pub runtime: &'a Runtime,
}

impl Target for ForEngine<'_> {
    fn clang(&self, source: &Input) -> Result<Command> {
        let clang = if source.kind == Kind::Cxx { cxx::clang_for_engine } else { compile::clang_for_engine };
        clang(self.runtime, &self.origin.compiler_flags, &self.origin.disabled_checks)
    }

    fn marks(&self, source: &Input) -> Result<Vec<String>> {
        let clang = || {
            self.clang(source).map(|mut clang| {
                clang.current_dir(&self.origin.folder).arg(&source.path);
                clang
            })
        };
        exemptions::marks(self.origin.files.keys(), clang)
    }

    fn passes(&self) -> Vec<String> {
        Vec::new()
    }

    fn harness_flags(&self) -> Vec<String> {
        vec!["-flto=full".into(), "-ffat-lto-objects".into()]
    }
}

/// Returns the harness, and the compiler's warnings.
pub(crate) fn build_module(
    origin: &Origin,
    inputs: &[Input],
    scratch: &Path,
    module: &Path,
) -> Result<(Harness, String)> {
    if let [program @ Input { kind: Kind::Program, .. }] = inputs
        && !harness::may_be_needed(origin, inputs)
    {
        guest::write(module, embedded::module(&program.name, &program.bytes)?)?;
        return Ok((Harness::default(), embedded::warning(&program.name, &program.bytes)));
    }
    let runtime = Runtime::get()?;
    let mut units = units::compile(origin, inputs, &ForEngine { origin, runtime: &runtime }, scratch)?;
    if let Some(index) = inputs.iter().position(|input| input.kind == Kind::Rust) {
        units.files.push(rust::fit_for_engine(origin, &units.files[index])?);
    }
    link::module(&runtime, &units.files.into_iter().map(Item::File).collect::<Vec<_>>(), module)?;
    Ok((units.harness, units.warnings))
}
