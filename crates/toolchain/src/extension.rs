//! Extensions of Python that `anabranch cc` builds, as the system's interpreter loads them.

use crate::cache::{self, CacheArea, Key};
use crate::error::{At, Result};
use crate::shared::{self, Part};
use crate::tools::{self, Tool};
use crate::{TextualIr, cxx, files, symbols};
use std::fs;
use std::path::{Path, PathBuf};

/// What becomes of the checks that were compiled into it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    /// It runs as if it were built without them.
    Ignored,
    /// AddressSanitizer is added, and its library must be loaded first.
    Reported,
}

pub fn is_extension(parts: &[Part]) -> bool {
    let mut names = parts.iter().filter(|it| it.is_own).flat_map(|it| symbols::of(&it.path).defined);
    names.any(|name| name.starts_with("PyInit_"))
}

/// Links it with the system's C library.
pub fn link_natively(parts: &[Part], checks: Checks, scratch: &Path, output: &Path) -> Result<()> {
    let (module, handlers) = (scratch.join("extension.bc"), scratch.join("handlers.c"));
    shared::merge(parts, &module)?;
    // The objects were compiled for a static program, in which every symbol is near.
    let ir = TextualIr::new(TextualIr::of_bitcode(&module)?.text().replace(" dso_local ", " ").as_bytes());
    let names = ir.text().lines().filter_map(|line| line.strip_prefix("declare void @__ubsan_")?.split('(').next());
    let stubs = names.filter(|_| checks == Checks::Ignored).map(|name| format!("void __ubsan_{name}(void) {{}}\n"));
    files::write(&handlers, stubs.collect::<String>())?;
    let mut clang = Tool::Clang.command()?;
    if checks == Checks::Reported {
        ir.assemble(&["-passes=forceattrs", "-force-attribute=sanitize_address"], &module)?;
        clang.arg("-fsanitize=address");
    } else {
        ir.assemble(&[], &module)?;
    }
    clang.args(["-w", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-Bsymbolic", "-lm"]);
    clang.arg(format!("--ld-path={}", Tool::Linker.path()?.display())).args([&module, &handlers]);
    if cxx::is_needed_by(ir.text().as_bytes()) {
        clang.args(cxx::system_libraries()?);
    }
    // The parts without bitcode.
    for part in parts {
        let file = anabranch_elf::Part { path: part.path.clone(), bytes: fs::read(&part.path).at(&part.path)? };
        for (index, member) in anabranch_elf::members(&file).iter().enumerate() {
            let object = part.path.with_extension(format!("{index}.o"));
            files::write(&object, &member.bytes)?;
            clang.arg(object);
        }
    }
    tools::run_on_input(clang.arg("-o").arg(output)).map(drop)
}

/// A build of the library that reports its bugs.
pub fn with_sanitizers(library: &Path) -> Result<PathBuf> {
    let key = Key::default().bytes(cache::sha256(&fs::read(library).at(library)?)).tool(Tool::Clang)?;
    let entry = CacheArea::REPLAYS.entry(key, |entry| {
        let scratch = tempfile::tempdir_in(entry).at(entry)?;
        let parts = shared::parts(library, scratch.path())?;
        link_natively(&parts, Checks::Reported, scratch.path(), &entry.join("extension.so"))
    })?;
    Ok(entry.join("extension.so"))
}

/// The library that must be loaded before such a build.
pub fn sanitizer_library() -> Result<PathBuf> {
    let builtins = crate::c_library::compiler_library()?;
    let name = builtins.file_name().unwrap_or_default().to_string_lossy().replace("builtins", "asan");
    let path = builtins.with_file_name(name).with_extension("so");
    path.canonicalize().map_err(|_| tools::llvm_is_missing("AddressSanitizer", "libclang-rt-22-dev"))
}
