//! From the user's files to a `Program`: compile, link with the runtime, translate, and keep the result.

use crate::c_library::CLibrary;
use crate::cache::CacheArea;
use crate::error::{At, Error, Result};
use crate::files;
use crate::input::{Input, Kind};

use crate::rust::{self, RustOptions};
use crate::sources::Sources;
use crate::tools::{self, Tool};
use crate::units::{self, Target};
use crate::{embedded, exemptions, harness, machine_code};
use anabranch_drivers::{Calling, Description, Harness};
use anabranch_elf::Part;
use anabranch_ir::{Pc, Program};
use anabranch_results::BugKind;
use serde::{Deserialize, Serialize};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Changes whenever something else is built from the same inputs, as it is with another flag for the compiler.
const RECIPE: &str = "4";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// Sources, bitcode and at most one Rust file or package, or else one script or one program built by `anabranch cc`.
    pub inputs: Vec<PathBuf>,
    pub compiler_flags: Vec<String>,
    pub disabled_checks: Vec<BugKind>,
    /// Whether a misaligned access is a bug also where the processor allows it.
    pub checks_alignment: bool,
    /// The function to call instead of `main`, or instead of running a script.
    pub function: Option<String>,
    pub params: Vec<Description>,
    pub calling: Calling,
    pub rust: RustOptions,
}

#[derive(Debug)]
pub struct Prepared {
    pub program: Program,
    /// The program's `argv[0]`.
    pub name: String,
    pub sources: Sources,
    /// What the compiler warned of, as it printed it. Usually empty.
    pub warnings: String,
    /// Where the program is cached. What is kept there lasts as long as it does.
    pub folder: PathBuf,
}

impl Request {
    /// Its sources, before any file is read.
    pub fn sources(&self) -> Result<Sources> {
        let Request { inputs, compiler_flags, disabled_checks, checks_alignment, function, params, calling, rust } =
            self.clone();
        let folder = env::current_dir().at("the working folder")?;
        let (files, executable, libraries, harness) = Default::default();
        Ok(Sources {
            folder,
            inputs,
            compiler_flags,
            disabled_checks,
            checks_alignment,
            suppressed: Vec::new(),
            function,
            params,
            calling,
            rust,
            files,
            executable,
            libraries,
            harness,
        })
    }
}

pub fn prepare(request: &Request) -> Result<Prepared> {
    let (mut sources, inputs) = examine(request)?;
    let key = sources.key(&inputs)?.bytes(RECIPE).bytes(anabranch_ir::FORMAT.to_le_bytes()).tool(Tool::Translator)?;
    let entry = CacheArea::PROGRAMS.entry(key, |entry| {
        let scratch = tempfile::tempdir_in(entry).at(entry)?;
        let module = scratch.path().join("module.bc");
        let Built { harness, warnings, parts } = build_module(&sources, &inputs, scratch.path(), &module)?;
        files::write(&entry.join("warnings"), warnings)?;
        let stored = serde_json::to_vec(&harness).map_err(|error| Error::fault("storing the harness", error))?;
        files::write(&entry.join("harness"), stored)?;
        let mut translator = Tool::Translator.command()?;
        translator.arg(&module).arg(entry.join("ir")).args(sources.checks_alignment.then_some("--check-alignment"));
        match tools::run_step("translating the program", &mut translator) {
            Err(_) if inputs[0].kind == Kind::Program && !is_sound(&module)? => {
                Err(Error::Damaged(inputs[0].name.clone()))
            }
            result => result.and_then(|_| machine_code::add(&entry.join("ir"), &inputs[0], &parts, scratch.path())),
        }
    })?;
    let damaged = |error: &dyn ToString| Error::fault(format!("reading {}", entry.display()), error.to_string());
    let read = |name| fs::read(entry.join(name)).at(&entry);
    let mut program = Program::decode(&read("ir")?).map_err(|error| damaged(&error))?;
    sources.harness = serde_json::from_slice(&read("harness")?).map_err(|error| damaged(&error))?;
    let is_main = |function: &anabranch_ir::Function| function.body.is_some() && program.texts[function.name] == "main";
    if program.executable().is_none() && !program.functions.values().any(is_main) {
        return Err(Error::NoMain);
    }
    if inputs.iter().any(|input| input.kind == Kind::Rust) {
        disown_shims(&mut program);
    }
    for file in program
        .files
        .values_mut()
        .filter(|file| file.user && (Path::new(&file.name).is_relative() || file.folder.is_empty()))
    {
        // A name is shown as the user would type it here, wherever the compiler took it to be relative to.
        let path = Path::new(&file.folder).join(&file.name);
        file.name = path.strip_prefix(&sources.folder).unwrap_or(&path).to_string_lossy().into_owned();
        file.folder = sources.folder.to_string_lossy().into_owned();
    }
    let warnings = files::read_text(&entry.join("warnings"))?;
    Ok(Prepared { program, name: sources.name(), sources, warnings, folder: entry })
}

/// Whether the file is a program that `anabranch cc` has built.
pub fn is_built_program(path: &Path) -> bool {
    path.is_file() && fs::read(path).is_ok_and(|bytes| embedded::module(path, &bytes).is_ok())
}

/// Writes the bitcode that `prepare` would translate to `output`, and returns where it comes from.
pub fn link_module(request: &Request, output: &Path) -> Result<Sources> {
    let (sources, inputs) = examine(request)?;
    let scratch = tempfile::tempdir().at(env::temp_dir())?;
    build_module(&sources, &inputs, scratch.path(), output).map(|Built { harness, .. }| Sources { harness, ..sources })
}

/// The calls of a run's functions in C or C++, as its sources are now.
pub fn plan(sources: &Sources) -> Result<Option<anabranch_drivers::c::Plan>> {
    let (mut sources, scratch) = (sources.clone(), tempfile::tempdir().at(env::temp_dir())?);
    let (inputs, runtime) = (sources.read_inputs()?, CLibrary::get()?);
    let units = units::compile(&sources, &inputs, &ForEngine { sources: &sources, runtime: &runtime }, scratch.path())?;
    harness::check_fit(&units.harness, &sources).map(|()| units.plan)
}

fn examine(request: &Request) -> Result<(Sources, Vec<Input>)> {
    let mut sources = request.sources()?;
    sources.read_inputs().map(|inputs| (sources, inputs))
}

fn is_sound(module: &Path) -> Result<bool> {
    Ok(tools::output(Tool::Optimizer.command()?.arg("-disable-output").arg(module))?.status.success())
}

/// rustc adds functions without debug information, such as `main` and the allocator's. They are not the user's, and
/// nor are the entries that the macros for Kani write.
fn disown_shims(program: &mut Program) {
    for function in program.functions.values_mut().filter(|function| function.user) {
        let mut code = function.body.into_iter().flat_map(|body| body.start.as_u32()..body.end.as_u32());
        function.user = !program.texts[function.name].contains("__anabranch_entry")
            && code.any(|pc| program.code_locations[Pc::from_u32(pc)].is_some());
    }
}

/// The build that the engine runs.
pub struct ForEngine<'a> {
    pub sources: &'a Sources,
    pub runtime: &'a CLibrary,
}

impl Target for ForEngine<'_> {
    fn clang(&self, source: &Input) -> Result<Command> {
        source.clang_for_engine(self.runtime, &self.sources.compiler_flags, &self.sources.disabled_checks)
    }

    fn marks(&self, source: &Input) -> Result<Vec<String>> {
        let clang = || {
            self.clang(source).map(|mut clang| {
                clang.current_dir(&self.sources.folder).arg(&source.path);
                clang
            })
        };
        exemptions::marks(self.sources.files.keys(), clang)
    }

    fn passes(&self) -> Vec<String> {
        Vec::new()
    }

    fn harness_flags(&self) -> Vec<String> {
        vec!["-flto=full".into(), "-ffat-lto-objects".into()]
    }
}

/// What goes with a module.
#[derive(Default)]
pub struct Built {
    pub harness: Harness,
    /// The compiler's.
    pub warnings: String,
    /// The machine code that it is to be linked with.
    pub parts: Vec<Part>,
}

pub fn build_module(sources: &Sources, inputs: &[Input], scratch: &Path, module: &Path) -> Result<Built> {
    match inputs {
        [program @ Input { kind: Kind::Executable, .. }]
            if sources.wanted().has_calls() || !sources.params.is_empty() =>
        {
            let name = program.name.display();
            return Err(Error::Harness(format!(
                "{name} is a program without bitcode, so it runs as a whole; --function takes a symbol of a shared library or an object"
            )));
        }
        [Input { kind: Kind::Executable, .. }] => {
            return machine_code::build_runtime(module).map(|()| Built::default());
        }
        _ => {}
    }
    let mut parts =
        inputs.iter().filter(|it| it.kind == Kind::Program).flat_map(|it| embedded::parts(&it.bytes)).collect();
    if let [program @ Input { kind: Kind::Program, .. }] = inputs
        && !harness::may_be_needed(sources, inputs)
        && !crate::loadable::may_open(&program.bytes)
    {
        files::write(module, embedded::module(&program.name, &program.bytes)?)?;
        return Ok(Built { warnings: embedded::warning(&program.name, &program.bytes), parts, ..Built::default() });
    }
    let runtime = CLibrary::get()?;
    let target = ForEngine { sources, runtime: &runtime };
    let mut units = units::compile(sources, inputs, &target, scratch)?;
    if let Some(index) = inputs.iter().position(|input| input.kind == Kind::Rust) {
        units.files.push(rust::fit_for_engine(&sources.folder, &sources.compiler_flags, &units.files[index])?);
    }
    let names = inputs
        .iter()
        .zip(&units.files)
        .filter(|it| it.0.kind.is_machine_code())
        .map(|(input, file)| (file.clone(), input.name.clone()));
    let items = units.items(&target, scratch)?;
    let (items, more) = machine_code::separate(&runtime, &items, &names.collect(), scratch)?;
    Vec::extend(&mut parts, more);
    crate::link::module(&runtime, &items, module)?;
    Ok(Built { harness: units.harness, warnings: units.warnings, parts })
}
