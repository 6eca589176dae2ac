//! std and our own crates as one cached module of bitcode. A single file is linked with the parts that it needs, which takes
//! a tenth of the time of rustc's own link-time optimisation.

use super::{Rustc, TARGET};
use crate::cache::CacheArea;
use crate::error::{At, Error, Result};
use crate::files;
use crate::textual_ir::TextualIr;
use crate::tools::{self, Tool};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use std::fs;
use std::path::{Path, PathBuf};

/// The crates of the sysroot that no program has in its bitcode.
const LEFT_OUT: [&str; 6] = ["panic_abort", "compiler_builtins", "profiler_builtins", "test", "getopts", "proc_macro"];

fn files_in(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).at(folder)?.flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    paths.sort();
    Ok(paths)
}

fn link_all(modules: &[PathBuf], flags: &[&str], output: &Path) -> Result<()> {
    let mut linker = Tool::BitcodeLinker.command()?;
    linker.args(["--disable-verify", "--suppress-warnings"]).args(flags).args(modules).arg("-o").arg(output);
    tools::run_step("linking Rust's libraries", &mut linker).map(drop)
}

/// The bitcode that the objects of a library carry.
fn modules_of(library: &Path) -> Result<Vec<Vec<u8>>> {
    let bytes = fs::read(library).at(library)?;
    let archive =
        ArchiveFile::parse(&*bytes).map_err(|error| Error::fault(format!("reading {}", library.display()), error))?;
    let objects = archive.members().filter_map(|member| object::File::parse(member.ok()?.data(&*bytes).ok()?).ok());
    Ok(objects.filter_map(|object| Some(object.section_by_name(".llvmbc")?.data().ok()?.to_vec())).collect())
}

fn module(rustc: &Rustc) -> Result<PathBuf> {
    let entry = CacheArea::RUST.entry(rustc.key().bytes("libraries"), |entry| {
        let (scratch, output) = (tempfile::tempdir_in(entry).at(entry)?, entry.join("libraries.bc"));
        let mut libraries = files_in(&rustc.sysroot.join("lib/rustlib").join(TARGET).join("lib"), ".rlib")?;
        libraries.retain(|path| !LEFT_OUT.iter().any(|name| path.to_string_lossy().contains(&format!("/lib{name}-"))));
        libraries.extend(files_in(&rustc.support()?, ".rlib")?);
        let modules = libraries.iter().map(|library| modules_of(library)).collect::<Result<Vec<_>>>()?.concat();
        for (index, module) in modules.iter().enumerate() {
            files::write(&scratch.path().join(format!("{index}.bc")), module)?;
        }
        link_all(&files_in(scratch.path(), ".bc")?, &[], &output)?;
        // A panic's hook prints no backtrace in a replay, and the code for that is most of std.
        let mut ir = TextualIr::of_bitcode(&output)?;
        let is_printer =
            |name: &&str| name.contains("DisplayBacktrace") && name.contains("3fmt") && !name.contains("closure");
        for name in ir.functions().filter(is_printer).map(str::to_owned).collect::<Vec<_>>() {
            ir.replace(&name, &format!("define i1 @{name}(ptr %this, ptr %formatter) {{\nret i1 false\n}}"));
        }
        ir.assemble(&["-passes=strip-nonlinetable-debuginfo"], &output)
    })?;
    Ok(entry.join("libraries.bc"))
}

/// `temporaries` is the folder in which rustc has built a program and kept its files.
pub(super) fn link(rustc: &Rustc, temporaries: &Path, output: &Path) -> Result<()> {
    let own = temporaries.join("own.bc");
    link_all(&files_in(temporaries, ".rcgu.bc")?, &[], &own)?;
    link_all(&[own, module(rustc)?], &["--only-needed", "--internalize"], output)
}
