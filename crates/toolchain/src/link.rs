//! Links objects with the runtime: into one module for the engine, or into a native program.

use crate::{
    c_library::CLibrary,
    cxx,
    error::{At, Result},
    linker_flags, symbols,
    textual_ir::TextualIr,
    tools::{self, Tool},
};
use anabranch_drivers::FUZZ_TARGET;
use std::{fs, io::Write, path::Path};

pub use linker_flags::Item;

const ENGINE_ENTRY: &str = "_start_c";

/// Links without optimising. All functions of the objects stay, since they count for coverage. Of the archives, only
/// what is reachable does. A symbol that nothing defines stays a declaration. A fuzz target without a `main` gets no libraries yet,
/// since a run links it again with a harness.
pub fn module(runtime: &CLibrary, items: &[Item], output: &Path) -> Result<()> {
    link_module(Some(runtime), items, output)
}

/// The same without the runtime, for a program that a run links again with the libraries that it opens.
pub fn module_without_runtime(items: &[Item], output: &Path) -> Result<()> {
    link_module(None, items, output)
}

fn link_module(runtime: Option<&CLibrary>, items: &[Item], output: &Path) -> Result<()> {
    let redirections = linker_flags::redirections(items)?;
    let mut linker = Tool::Linker.command()?;
    linker.args(["-m", "elf_x86_64", "--fat-lto-objects", "--lto-emit-llvm", "--lto-O0", "-e", ENGINE_ENTRY]);
    linker.args(["-pie", "-Bstatic", "--export-dynamic", "--exclude-libs=ALL", "--threads=1"]);
    let mut roots = tempfile::NamedTempFile::new().at(std::env::temp_dir())?;
    // lld keeps all of libm, in case an intrinsic needs it. The objects' machine code tells which parts are needed.
    let mentioned = files(items).map(symbols::mentioned).collect::<Option<Vec<_>>>();
    let has = |name: &str| mentioned.iter().flatten().flatten().any(|it| it == name);
    let lacks_main = has(FUZZ_TARGET) && !has("main");
    if let Some(mut names) = mentioned {
        names.push(redirections.values().cloned().collect());
        write!(roots, "{ENGINE_ENTRY}\n{}", names.concat().join("\n")).at(roots.path())?;
        linker.args(["--lto-newpm-passes=internalize,globaldce", "-mllvm"]);
        linker.arg(format!("-internalize-public-api-file={}", roots.path().display()));
    } else {
        linker.arg("--lto-newpm-passes=globaldce");
    }
    linker.args(items).arg("--no-whole-archive");
    if let Some(runtime) = runtime.filter(|_| !lacks_main) {
        linker.args(cxx_libraries(items)?.iter().flat_map(cxx::Libraries::for_engine)).arg(runtime.engine_library());
    }
    tools::run_on_input(linker.arg("-o").arg(output))?;
    if !redirections.is_empty() {
        let mut ir = TextualIr::of_bitcode(output)?;
        ir.redirect(&redirections);
        ir.assemble(&[], output)?;
    }
    Ok(())
}

/// Whether one of the files calls `dlopen`.
pub fn opens_libraries(items: &[Item]) -> bool {
    files(items).any(|path| symbols::mentioned(path).is_some_and(|names| names.iter().any(|it| it == "dlopen")))
}

/// Links a static program, and returns the linker's warnings.
pub fn executable(runtime: &CLibrary, items: &[Item], output: &Path) -> Result<String> {
    let mut linker = Tool::Linker.command()?;
    linker.args(["-m", "elf_x86_64", "-static", "--lto-O0", "--lto-CGO0", "--threads=1", "-z", "noexecstack"]);
    linker
        .arg("--eh-frame-hdr")
        .args(items)
        .arg("--no-whole-archive")
        .args(cxx_libraries(items)?.iter().flat_map(cxx::Libraries::native));
    linker.arg(runtime.native_library()).arg(runtime.compiler_library());
    tools::run_on_input(linker.arg("-o").arg(output)).map(|output| tools::messages(&output))
}

fn files(items: &[Item]) -> impl Iterator<Item = &Path> {
    items.iter().filter_map(Item::file)
}

/// They take long to build, so a program without C++ does not ask for them.
fn cxx_libraries(items: &[Item]) -> Result<Option<cxx::Libraries>> {
    let needed = files(items).any(|path| fs::read(path).is_ok_and(|bytes| cxx::is_needed_by(&bytes)));
    needed.then(cxx::Libraries::get).transpose()
}
