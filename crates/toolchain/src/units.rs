//! From the user's inputs to files that a linker takes, with the harness that they need. The engine's build and a
//! replay's differ only in their [`Target`].

use crate::files;
use crate::{
    embedded,
    error::{Error, Result},
    flags, harness,
    input::{Input, Kind},
    link::Item,
    loadable,
    sources::Sources,
    symbols,
    textual_ir::TextualIr,
    tools::{self, Tool},
};
use anabranch_drivers::Harness;
use std::{
    path::{Path, PathBuf},
    process::Command,
};

pub trait Target: Sync {
    /// The compiler for a C or C++ input, with all flags but those for its files.
    fn clang(&self, source: &Input) -> Result<Command>;
    /// Further flags for the compilation of a source.
    fn marks(&self, _source: &Input) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
    /// The flags of `opt` for each input that is bitcode.
    fn passes(&self) -> Vec<String>;
    /// What it changes in each module before any pass has run.
    fn edit(&self) -> Option<fn(&mut TextualIr)> {
        None
    }
    /// Further flags for a harness that we write.
    fn harness_flags(&self) -> Vec<String>;
}

pub struct Units {
    /// Objects and bitcode, in the order of the inputs. The harness comes last.
    pub files: Vec<PathBuf>,
    pub harness: Harness,
    pub plan: Option<anabranch_drivers::c::Plan>,
    /// What the compilers warned of.
    pub warnings: String,
}

impl Units {
    /// What a linker is given for them.
    pub fn items(&self, target: &dyn Target, scratch: &Path) -> Result<Vec<Item>> {
        loadable::items(&self.files, target.passes(), scratch)
    }
}

struct Compiler<'a> {
    target: &'a dyn Target,
    folder: &'a Path,
    scratch: &'a Path,
}

/// An input on its way. Most need no edit, and never have textual IR.
struct Unit<'a> {
    input: &'a Input,
    /// The start of the names of its files in the scratch folder.
    stem: PathBuf,
    warnings: Vec<u8>,
}

pub fn compile(sources: &Sources, inputs: &[Input], target: &dyn Target, scratch: &Path) -> Result<Units> {
    let compiler = Compiler { target, folder: &sources.folder, scratch };
    // The linker's messages show these names.
    let stem = |index, input: &Input| format!("{index}-{}", input.name.file_name().unwrap_or_default().display());
    let unit =
        |(index, input)| Unit { input, stem: scratch.join(stem(index, input)), warnings: input.warnings.clone() };
    let mut units: Vec<_> = inputs.iter().enumerate().map(unit).collect();

    let (harness, main) = inputs.iter().find_map(|input| input.calls.clone()).unzip();
    let (mut modules, mut fitted) =
        (Vec::new(), harness::Fitted { harness: harness.unwrap_or_default(), main, ..Default::default() });
    let may_need_harness = harness::may_be_needed(sources, inputs);
    if may_need_harness || target.edit().is_some() {
        let listed = tools::in_parallel(&units, |unit| compiler.list(unit, &[], None))?;
        for (unit, (ir, warnings)) in units.iter_mut().zip(listed) {
            unit.warnings.extend(warnings);
            modules.push(ir);
        }
    }
    if may_need_harness {
        let whole = |index: usize| {
            compiler.list(&units[index], &["-femit-all-decls", "-fstandalone-debug"], None).ok().map(|it| it.0)
        };
        fitted = harness::choose(sources, inputs, &mut modules, whole)?;
        for (&index, addition) in &fitted.additions {
            let aliases = modules[index]
                .text()
                .lines()
                .filter(|line| line.starts_with(&format!("@{}", anabranch_drivers::CALLEE)));
            let aliases = aliases.collect::<Vec<_>>().join("\n");
            modules[index] = compiler.list(&units[index], &[], Some(addition)).map_err(not_callable)?.0;
            modules[index].append(&aliases);
        }
        modules.iter_mut().for_each(|ir| harness::edit(sources, &fitted.harness, ir));
    }

    if let Some(edit) = target.edit() {
        modules.iter_mut().for_each(edit);
    }

    let indices: Vec<_> = (0..units.len()).collect();
    let built = tools::in_parallel(&indices, |&index| compiler.finish(&units[index], modules.get(index)))?;
    let (mut files, warnings): (Vec<_>, Vec<_>) = built.into_iter().unzip();
    let harness::Fitted { harness, main, plan, .. } = fitted;
    set_programs_aside(inputs, &mut files, main.is_some())?;
    files.extend(main.map(|source| compiler.harness(&source)).transpose()?);
    Ok(Units { files, harness, plan, warnings: String::from_utf8_lossy(&warnings.concat()).trim_end().to_owned() })
}

/// A compilation database may list several programs. The file with the entry of each becomes an archive, which is linked only if
/// something needs it.
fn set_programs_aside(inputs: &[Input], files: &mut [PathBuf], has_harness: bool) -> Result<()> {
    if inputs.iter().all(|it| !it.is_listed) {
        return Ok(());
    }
    let is_entry = |name: &String| ["main", harness::OWN_MAIN, anabranch_drivers::FUZZ_TARGET].contains(&name.as_str());
    let has_entry = |file: &Path| symbols::defined_functions(file).is_ok_and(|names| names.iter().any(is_entry));
    let entries: Vec<_> = (0..inputs.len()).filter(|&it| has_entry(&files[it])).collect();
    if entries.len() < 2 {
        return Ok(());
    }
    if !has_harness && entries.iter().all(|&it| inputs[it].is_listed) {
        let names: Vec<_> = entries.iter().map(|&it| inputs[it].name.to_string_lossy()).collect();
        return Err(Error::Harness(format!(
            "the build has several programs; also name one of these files: {}",
            names.join(", ")
        )));
    }
    for index in entries.into_iter().filter(|&it| inputs[it].is_listed) {
        let archive = files[index].with_extension("a");
        tools::archive(&archive, &[std::mem::replace(&mut files[index], archive.clone())])?;
    }
    Ok(())
}

/// The source compiles by itself, so the error is in what was added to it.
fn not_callable(error: Error) -> Error {
    let Error::Rejected(messages) = error else { return error };
    let first = messages.lines().find_map(|line| Some(line.split_once("error: ")?.1)).unwrap_or_default();
    Error::Harness(format!(
        "the generated calls do not compile ({first}); name one function with --function, or write a harness"
    ))
}

impl Unit<'_> {
    fn file(&self, extension: &str) -> PathBuf {
        self.stem.with_added_extension(extension)
    }

    /// An input that is no source, as bitcode of our LLVM.
    fn bitcode(&self, passes: &[String]) -> Result<PathBuf> {
        let (input, bitcode) = (self.input, self.file("bc"));
        match input.kind {
            Kind::Program => files::write(&bitcode, embedded::module(&input.name, &input.bytes)?)?,
            Kind::Rust => files::write(&bitcode, &input.bytes)?,
            _ => return input.upgrade(passes, &bitcode).map(|()| bitcode),
        }
        if !passes.is_empty() {
            let mut opt = Tool::Optimizer.command()?;
            tools::run_step("marking functions", opt.args(passes).arg(&bitcode).arg("-o").arg(&bitcode))?;
        }
        Ok(bitcode)
    }
}

impl Compiler<'_> {
    fn clang(&self, source: &Input) -> Result<Command> {
        let mut clang = self.target.clang(source)?;
        clang.current_dir(self.folder).args(self.target.marks(source)?);
        Ok(clang)
    }

    /// A source is listed before any pass has run, so that each runs once, after the edits. `addition` is
    /// compiled as if it stood at the end of a source in C++.
    fn list(&self, unit: &Unit, flags: &[&str], addition: Option<&String>) -> Result<(TextualIr, Vec<u8>)> {
        if unit.input.kind.is_machine_code() {
            return Ok((TextualIr::new(b""), Vec::new()));
        }
        if !unit.input.kind.is_source() {
            return Ok((TextualIr::of_bitcode(&unit.bitcode(&[])?)?, Vec::new()));
        }
        let mut clang = self.clang(unit.input)?;
        clang.args(flags).args(["-fno-lto", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o-"]);
        let mut main = unit.input.name.clone();
        if let Some(addition) = addition {
            clang.arg("-include").arg(std::mem::replace(&mut main, unit.file("cpp")));
            files::write(&main, addition)?;
        }
        let output = tools::run_on_input(clang.arg("--").arg(main))?;
        Ok((TextualIr::new(&output.stdout), output.stderr))
    }

    fn finish(&self, unit: &Unit, ir: Option<&TextualIr>) -> Result<(PathBuf, Vec<u8>)> {
        let (text, mut warnings) = (unit.file("ll"), unit.warnings.clone());
        ir.map(|ir| ir.write(&text)).transpose()?;
        let file = if unit.input.kind.is_source() {
            let (mut clang, object) = (self.clang(unit.input)?, unit.file("o"));
            clang.args(["-c", "-o"]).arg(&object).arg("--").arg(ir.map_or(&unit.input.name, |_| &text));
            warnings.extend(tools::run_on_input(&mut clang)?.stderr);
            object
        } else if unit.input.kind == Kind::MachineAssembly {
            let (mut clang, object) = (self.target.clang(unit.input)?, unit.file("o"));
            tools::run_on_input(
                clang.current_dir(self.folder).args(["-c", "-g0", "-o"]).arg(&object).arg("--").arg(&unit.input.name),
            )?;
            object
        } else if unit.input.kind == Kind::Object {
            unit.input.path.clone()
        } else if ir.is_some() {
            let (mut opt, bitcode) = (Tool::Optimizer.command()?, unit.file("bc"));
            tools::run_step("editing the program", opt.args(self.target.passes()).arg(text).arg("-o").arg(&bitcode))?;
            bitcode
        } else {
            unit.bitcode(&self.target.passes())?
        };
        Ok((file, warnings))
    }

    /// It has no debug information and counts as library code, so it shows in no stack and in no coverage.
    fn harness(&self, source: &str) -> Result<PathBuf> {
        let (file, object) = (self.scratch.join("harness.c"), self.scratch.join("harness.o"));
        files::write(&file, source)?;
        let mut clang = Tool::Clang.command()?;
        clang.args(flags::TARGET_FLAGS).args(self.target.harness_flags()).args(["-w", "-fno-omit-frame-pointer"]);
        clang.args(flags::LIBRARY_MARK).arg("-c");
        tools::run_step("compiling the harness", clang.arg(file).arg("-o").arg(&object)).map(|_| object)
    }
}
