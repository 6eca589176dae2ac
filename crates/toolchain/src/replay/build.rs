//! The native builds that tests are repeated on.

use crate::{
    Origin,
    cache::{Key, Shelf},
    compile, embedded,
    error::{At, Result},
    guest,
    input::{Input, Kind},
    link::{self, Item},
    runtime::{self, Runtime},
    tools::{self, Tool},
};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Changes whenever something else is built from the same inputs.
const RECIPE: &str = "2";

const MARK_FOR_ASAN: &str = "-force-attribute=sanitize_address";

/// What all replays need, built against the system's libc: the launcher, and the harness with its headers.
pub(super) struct Support {
    folder: PathBuf,
}

impl Support {
    pub fn get() -> Result<Self> {
        let key = guest::add_to_key(Key::default().bytes(RECIPE), "").tool(Tool::Clang)?;
        let folder = Shelf::REPLAYS.entry(key, |folder| {
            guest::extract("", folder)?;
            let mut launcher = Tool::Clang.command()?;
            tools::run_step(
                "building the launcher",
                launcher.current_dir(folder).args(["harness/launch.c", "-static", "-olaunch"]),
            )?;
            let mut harness = Tool::Clang.command()?;
            harness.current_dir(folder).args(["-c", "-iquote.", "-Iinclude"]).args(Self::harness_sources());
            tools::run_step("building the harness", &mut harness).map(drop)
        })?;
        Ok(Self { folder })
    }

    pub fn launcher(&self) -> PathBuf {
        self.folder.join("launch")
    }

    fn harness_sources() -> Vec<PathBuf> {
        ["api", "harness/inputs.c", "harness/system.c"].map(runtime::sources).concat()
    }

    fn harness_objects(&self) -> Vec<PathBuf> {
        let object = |source: &PathBuf| self.folder.join(source.file_name().unwrap_or_default()).with_extension("o");
        Self::harness_sources().iter().map(object).collect()
    }
}

/// The program, with the checks that the run had on. `check_memory` adds AddressSanitizer.
pub(super) fn program(origin: &Origin, inputs: &[Input], support: &Support, check_memory: bool) -> Result<PathBuf> {
    let key = origin.key()?.bytes(RECIPE).bytes([u8::from(check_memory)]);
    let entry = Shelf::REPLAYS.entry(key, |entry| {
        let (scratch, output) = (tempfile::tempdir_in(entry).at(entry)?, entry.join("program"));
        match inputs {
            [built @ Input { kind: Kind::Program, .. }] if check_memory => sanitize(built, scratch.path(), &output),
            [built @ Input { kind: Kind::Program, .. }] => fs::copy(&built.path, &output).map(drop).at(&built.name),
            _ => from_sources(origin, inputs, support, check_memory, scratch.path(), &output),
        }
    })?;
    Ok(entry.join("program"))
}

fn from_sources(
    origin: &Origin,
    inputs: &[Input],
    support: &Support,
    check_memory: bool,
    scratch: &Path,
    output: &Path,
) -> Result<()> {
    let mut clang = compile::clang(&origin.compiler_flags, &origin.disabled_checks)?;
    clang.current_dir(&origin.folder).args(["-w", "-fno-sanitize-recover=all", "-no-pie"]);
    if check_memory {
        clang.arg("-fsanitize=address");
    }
    clang.arg("-isystem").arg(support.folder.join("include"));
    // As in the engine, a missing function matters only to the run that calls it.
    clang.args(["-fuse-ld=lld", "-Wl,--unresolved-symbols=ignore-all", "-Wl,--threads=1"]);
    clang.arg(format!("--ld-path={}", Tool::Linker.path()?.display()));
    clang.args(["-lm", "-o"]).arg(output).args(support.harness_objects()).arg("--");
    for (index, input) in inputs.iter().enumerate() {
        if input.kind == Kind::C {
            clang.arg(&input.name);
        } else {
            let bitcode = scratch.join(format!("{index}.bc"));
            input.upgrade(&["-passes=forceattrs", MARK_FOR_ASAN], &bitcode)?;
            clang.arg(bitcode);
        }
    }
    tools::run_on_input(&mut clang).map(drop)
}

/// The very module that was explored, musl and all, through LLVM's AddressSanitizer pass.
fn sanitize(built: &Input, scratch: &Path, output: &Path) -> Result<()> {
    let (plain, checked) = (scratch.join("plain.bc"), scratch.join("checked.bc"));
    guest::write(&plain, embedded::module(&built.name, &built.bytes)?)?;
    let mut opt = Tool::Optimizer.command()?;
    opt.args(["-passes=forceattrs,asan<use-after-scope>", MARK_FOR_ASAN, "-asan-globals-live-support=0"]);
    // Checks as calls are far less code to generate, and a replay is short.
    opt.arg("-asan-instrumentation-with-call-threshold=0");
    tools::run_step("adding AddressSanitizer", opt.arg(&plain).arg("-o").arg(&checked))?;

    let runtime = Runtime::get()?;
    let flag = |flag: &str| Item::Flag(flag.into());
    let sanitizer = Item::File(runtime.sanitizer_library());
    let items = [Item::File(checked), flag("--whole-archive"), sanitizer, flag("--no-whole-archive")];
    link::executable(&runtime, &items, output).map(drop)
}
