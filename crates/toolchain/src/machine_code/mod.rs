//! Machine code on its way to the front end for it: a whole program, objects beside bitcode, and inline assembly.

mod caller;
mod snippets;

pub use caller::caller;

use crate::c_library::CLibrary;
use crate::cache::CacheArea;
use crate::error::{At, Error, Result};
use crate::input::{Input, Kind};
use crate::link::{self, Item};
use crate::tools::{self, Tool};
use crate::{files, flags};
use anabranch_elf::{Form, Part};
use anabranch_ir::Program;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Our own C library takes the place of these for a shared library that is linked with bitcode.
const GLIBC: [&str; 7] = ["libc.so", "libm.so", "libpthread.so", "libdl.so", "librt.so", "libgcc_s.so", "ld-linux"];

/// What `__tls_get_addr` does for the words that the front end has linked.
const THREAD_LOCAL_ADDRESS: &str =
    r#"(long *words) { long own; __asm__("mov %%fs:0, %0" : "=r"(own)); return own + words[0] + words[1]; }"#;

fn is_shared(part: &Part) -> bool {
    anabranch_elf::form(&part.path, &part.bytes).is_ok_and(|it| it == Form::SharedLibrary)
}

fn needed_by(part: &Part, is_whole: bool) -> Result<Vec<Part>> {
    let is_wanted = |name: &str| is_whole || !GLIBC.iter().any(|it| name.starts_with(it));
    Ok(anabranch_elf::libraries(&part.path, &part.bytes, is_wanted)?
        .into_iter()
        .map(|(path, bytes)| Part { path, bytes })
        .collect())
}

/// The shared libraries that an input needs, which decide what it does as much as it does itself.
pub fn libraries(input: &Input) -> Result<Vec<Part>> {
    let part = || Ok::<_, Error>(Part { path: input.path.canonicalize().at(&input.name)?, bytes: input.bytes.clone() });
    match input.kind {
        Kind::Executable => needed_by(&part()?, true),
        Kind::Object if is_shared(&part()?) => needed_by(&part()?, false),
        _ => Ok(Vec::new()),
    }
}

/// Compiles C of ours that counts as library code.
fn compile(runtime: &CLibrary, text: &str, source: &Path) -> Result<PathBuf> {
    let (mut clang, object) = (Tool::Clang.command()?, source.with_extension("o"));
    files::write(source, text)?;
    clang.args(flags::TARGET_FLAGS).args(flags::LIBRARY_MARK).args(flags::NO_SYSTEM_HEADERS).args([
        "-c",
        "-w",
        "-O1",
        "-fno-builtin",
        "-flto=full",
        "-ffat-lto-objects",
    ]);
    clang.args(runtime.header_folders().iter().flat_map(|folder| [Path::new("-isystem"), folder]));
    tools::run_step("compiling the runtime of machine code", clang.arg(source).arg("-o").arg(&object)).map(|_| object)
}

/// The module that loads a whole program, and serves it.
pub fn build_runtime(module: &Path) -> Result<()> {
    let text = [include_str!("process.c"), include_str!("replacements.c"), include_str!("loader.c")].concat();
    let entry = CacheArea::RUNTIMES.entry(CLibrary::key()?.bytes(&text), |entry| {
        let runtime = CLibrary::get()?;
        link::module(
            &runtime,
            &[Item::File(compile(&runtime, &text, &entry.join("runtime.c"))?)],
            &entry.join("module"),
        )
    })?;
    fs::copy(entry.join("module"), module).map(drop).at(module)
}

/// The items of a module that has all which those without bitcode need of it, and those. `names` has what a file is called,
/// if not by its path.
pub fn separate(
    runtime: &CLibrary,
    items: &[Item],
    names: &BTreeMap<PathBuf, PathBuf>,
    scratch: &Path,
) -> Result<(Vec<Item>, Vec<Part>)> {
    let (mut parts, mut kept) = (Vec::<Part>::new(), Vec::new());
    for item in items {
        let Item::File(path) = item else {
            kept.push(item.clone());
            continue;
        };
        let file = Part { path: names.get(path).unwrap_or(path).clone(), bytes: fs::read(path).at(path)? };
        parts.extend(anabranch_elf::members(&file));
        if !is_shared(&file) {
            kept.push(item.clone());
            continue;
        }
        for needed in needed_by(&Part { path: path.canonicalize().at(path)?, ..file }, false)? {
            parts.extend(Some(needed).filter(|needed| parts.iter().all(|it| it.bytes != needed.bytes)));
        }
    }
    if !parts.is_empty() {
        let imports = anabranch_elf::imports(&parts);
        let declare = |(index, name): (usize, &String)| match name.as_str() {
            "__tls_get_addr" => format!("static long s{index}{THREAD_LOCAL_ADDRESS}\n"),
            _ => format!("long s{index}(long, long, long, long, long, long) __asm__({name:?});\n"),
        };
        let table: String = (0..imports.len()).map(|index| format!("s{index}, ")).collect();
        let text = format!(
            "{}void *const __anabranch_imports[] = {{{table}0}};\nvoid __anabranch_construct(const void *);\n\
             __attribute__((constructor)) static void construct(void) {{ __anabranch_construct(__anabranch_imports); }}\n",
            imports.iter().enumerate().map(declare).collect::<String>()
        );
        kept.push(Item::File(compile(runtime, &text, &scratch.join("imports.c"))?));
    }
    Ok((kept, parts))
}

/// Adds the machine code, if there is any, to the translated program at `path`. `first` is the first input.
pub fn add(path: &Path, first: &Input, parts: &[Part], scratch: &Path) -> Result<()> {
    let (step, compiled) = ("lifting the machine code", snippets::compile(&path.with_extension("snippets"), scratch)?);
    if first.kind != Kind::Executable && parts.is_empty() && compiled.is_none() {
        return Ok(());
    }
    let program = Program::decode(&fs::read(path).at(path)?).map_err(|error| Error::fault(step, error))?;
    let program = if first.kind == Kind::Executable {
        let whole_path = first.path.canonicalize().at(&first.name)?;
        anabranch_elf::lift_executable(program, &first.name.to_string_lossy(), &whole_path, &first.bytes)?
    } else {
        let snippets::Compiled { object, refused } = compiled.unwrap_or_default();
        let all: Vec<_> =
            parts.iter().cloned().chain(object.map(|bytes| Part { path: PathBuf::new(), bytes })).collect();
        anabranch_elf::link_objects(program, &all, &anabranch_elf::imports(parts), &refused)?
    };
    program.validate().map_err(|error| Error::fault(step, error))?;
    files::write(path, program.encode().map_err(|error| Error::fault(step, error))?)
}
