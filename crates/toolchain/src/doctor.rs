//! What the toolchain needs of the machine, and whether that is there and works.

use crate::error::{At, Error, Result};

use crate::tools::{self, Tool};
use crate::{c_library, cache::cache_folder, cxx, installed, rust};
use std::fs;
use std::path::PathBuf;

pub struct Prerequisite {
    pub name: &'static str,
    /// What does not work without it, unless that is everything.
    pub only_for: Option<&'static str>,
    /// Where it is, or an error with the fix.
    pub found: Result<PathBuf>,
}

pub fn prerequisites() -> Vec<Prerequisite> {
    let need = |name, only_for, found| Prerequisite { name, only_for, found };
    let program = |name, package| {
        tools::on_path(name).or_else(|| tools::beside_llvm(name)).ok_or_else(|| tools::not_installed(name, package))
    };

    vec![
        need("clang", None, Tool::Clang.path()),
        need("clang's runtime", None, c_library::compiler_library()),
        need("lld", None, Tool::Linker.path()),
        need(
            "LLVM's tools",
            None,
            [Tool::Archiver, Tool::ObjectCopier, Tool::Symbolizer, Tool::BitcodeLinker]
                .into_iter()
                .try_for_each(|it| it.path().map(drop))
                .and(Tool::Optimizer.path()),
        ),
        need("anabranch-llvm", None, translator()),
        need("Linux's headers", None, installed::header("linux/types.h", "linux-libc-dev")),
        need("tar", None, program("tar", "tar")),
        need("the cache", None, cache()),
        need(
            "a downloader",
            Some("a first run"),
            program("apt-get", "curl").or(program("wget", "curl")).or(program("curl", "curl")),
        ),
        need("xz", Some("C++ and scripts"), program("xz", "xz-utils")),
        need("bubblewrap", Some("replay"), sandbox()),
        need("glibc's headers", Some("replay"), installed::header("stdio.h", "libc6-dev")),
        need("libc++", Some("replay of C++"), cxx::system_libraries().map(|mut all| all.swap_remove(0))),
        need("Rust", Some("Rust"), rust::compiler()),
        need("anabranch-native", Some("--native"), tools::own_program("anabranch-native")),
    ]
}

/// It says how it is used, unless the loader cannot find LLVM's library.
fn translator() -> Result<PathBuf> {
    let path = Tool::Translator.path()?;
    let starts = tools::messages(&tools::output(&mut Tool::Translator.command()?)?).starts_with("usage:");
    if starts { Ok(path) } else { Err(tools::llvm_is_missing("the library of LLVM 22", "libllvm22")) }
}

fn cache() -> Result<PathBuf> {
    let folder = cache_folder()?;
    let probe = fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).at(&folder);
    let hint = |error| Error::Rejected(format!("{error}; set ANABRANCH_CACHE to a folder that you can write"));
    probe.map(|_| folder).map_err(hint)
}

fn sandbox() -> Result<PathBuf> {
    let mut bwrap = Tool::Sandbox.command()?;
    let ended = tools::output(bwrap.args(["--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "/bin/true"]))?;
    if ended.status.success() { Tool::Sandbox.path() } else { Err(Error::Sandbox(tools::messages(&ended))) }
}
