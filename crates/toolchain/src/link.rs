//! Links objects with the runtime: into one module for the engine, or into a native program.

use crate::{
    error::{At, Result},
    runtime::Runtime,
    symbols,
    tools::{self, Tool},
};
use std::{
    ffi::{OsStr, OsString},
    io::Write,
    path::{Path, PathBuf},
};

const ENGINE_ENTRY: &str = "_start_c";

/// One piece of a linker's command line, whose order matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    File(PathBuf),
    Flag(OsString),
}

impl AsRef<OsStr> for Item {
    fn as_ref(&self) -> &OsStr {
        match self {
            Self::File(path) => path.as_os_str(),
            Self::Flag(flag) => flag,
        }
    }
}

/// Links without optimising. All functions of the objects stay, since they count for coverage. Of the archives, only
/// what is reachable does. A symbol that nothing defines stays a declaration.
pub(crate) fn module(runtime: &Runtime, items: &[Item], output: &Path) -> Result<()> {
    let mut linker = Tool::Linker.command()?;
    linker.args(["-m", "elf_x86_64", "--fat-lto-objects", "--lto-emit-llvm", "--lto-O0", "-e", ENGINE_ENTRY]);
    linker.args(["-pie", "-Bstatic", "--export-dynamic", "--exclude-libs=ALL", "--threads=1"]);
    let mut roots = tempfile::NamedTempFile::new().at(std::env::temp_dir())?;
    // lld keeps all of libm, in case an intrinsic needs it. The objects' machine code tells which parts are needed.
    let files = items.iter().filter_map(|item| if let Item::File(path) = item { Some(path) } else { None });
    if let Some(names) = files.map(|path| symbols::mentioned(path)).collect::<Option<Vec<_>>>() {
        write!(roots, "{ENGINE_ENTRY}\n{}", names.concat().join("\n")).at(roots.path())?;
        linker.args(["--lto-newpm-passes=internalize,globaldce", "-mllvm"]);
        linker.arg(format!("-internalize-public-api-file={}", roots.path().display()));
    } else {
        linker.arg("--lto-newpm-passes=globaldce");
    }
    tools::run_on_input(linker.args(items).arg(runtime.engine_library()).arg("-o").arg(output)).map(drop)
}

/// Links a static program, and returns the linker's warnings.
pub(crate) fn executable(runtime: &Runtime, items: &[Item], output: &Path) -> Result<String> {
    let mut linker = Tool::Linker.command()?;
    linker.args(["-m", "elf_x86_64", "-static", "--lto-O0", "--lto-CGO0", "--threads=1", "-z", "noexecstack"]);
    linker.args(items).arg(runtime.native_library()).arg(runtime.compiler_library());
    tools::run_on_input(linker.arg("-o").arg(output)).map(|output| tools::messages(&output))
}
