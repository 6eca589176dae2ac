//! Rust: a program becomes one module of bitcode with std in it, which the engine runs and a replay compiles.

mod cargo;
mod edits;
mod harnesses;
mod libraries;
mod overlay;

pub use cargo::library;
pub use edits::fit_for_engine;

use crate::files;
use crate::{
    cache::{self, CacheArea, Key},
    error::{At, Error, Result},
    guest, makefile,
    tools::{self, LLVM_VERSION},
};
use anabranch_drivers::rust::{Crate, Harnesses, Plan};
use anabranch_drivers::{Harness, Wanted};
use harnesses::Added;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Changes whenever something else is built from the same inputs.
const RECIPE: &str = "3";

const TARGET: &str = "x86_64-unknown-linux-gnu";
const LEAST_MINOR_VERSION: u32 = 85;

/// Only a build that links puts std into the bitcode. The executable is not needed, so the linker does nothing.
const WHOLE_PROGRAM: [&str; 3] = ["-Clto=fat", "-Ccodegen-units=1", "-Clinker=true"];
const CHECKED: [&str; 3] = ["-Coverflow-checks=on", "-Cdebug-assertions=on", "-Cdebuginfo=1"];

/// Debug information shows code that is not the user's under this folder.
const LIBRARIES: &str = "/anabranch/rust";

/// The options of a run that are for Rust alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RustOptions {
    /// Of a single file.
    pub edition: Option<String>,
    /// Such as `--bin=NAME` and `--features=LIST`.
    pub cargo_flags: Vec<String>,
    /// The dependencies that count as code under test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cover: Vec<String>,
}

pub struct Compiled {
    pub bitcode: Vec<u8>,
    /// The user's files that it is made from.
    pub sources: Vec<PathBuf>,
    /// The name of a package's executable.
    pub name: Option<String>,
    pub warnings: Vec<u8>,
    /// If calls were added to the crate, what they are, and the C of a `main` that makes one of them.
    pub calls: Option<(Harness, String)>,
}

/// The rustc that the user gets in a folder, where a `rust-toolchain.toml` may choose it.
struct Rustc {
    sysroot: PathBuf,
    version: String,
    program: PathBuf,
}

/// How much is optimised.
#[derive(Clone, Copy)]
struct Level<'a>(&'a str);

impl<'a> Level<'a> {
    fn of(flags: &'a [String]) -> Self {
        Self(flags.iter().rev().find_map(|flag| flag.strip_prefix("-O")).unwrap_or("0"))
    }

    fn is_none(self) -> bool {
        self.0 == "0"
    }

    /// rustc says where locals end, and which values a type has, only when it optimises. So it is asked to, and LLVM's
    /// passes are left out.
    fn for_rustc(self) -> (&'a str, Option<&'static str>) {
        if self.is_none() { ("1", Some("-Cno-prepopulate-passes")) } else { (self.0, None) }
    }
}

/// `input` is a `.rs` file or a `Cargo.toml`, relative to `folder`. Of clang's `flags`, `-O` counts.
pub fn compile(
    folder: &Path,
    input: &Path,
    flags: &[String],
    options: &RustOptions,
    wanted: Wanted,
) -> Result<Compiled> {
    let level = Level::of(flags);
    let rustc = Rustc::find(folder)?;
    if input.extension().is_some_and(|extension| extension == "toml") {
        return cargo::compile(&rustc, &folder.join(input), level, options, wanted);
    }
    let (root, edition) = (folder.join(input), options.edition.as_deref().unwrap_or("2024"));
    let source = Crate::scan(&root).unwrap_or_default();
    if source.is_fuzz_target {
        return cargo::compile_fuzz_target(&rustc, &root, level, edition, options);
    } else if let Some(flag) = options.cargo_flags.first().cloned().or(options.cover.first().map(|_| "--cover".into()))
    {
        return Err(Error::Rust(format!("{flag} is for a Cargo package, and {} is a single file", input.display())));
    }
    let compile = |added: Option<&Added>| rustc.compile_file(folder, input, level, edition, added);
    match Some(&source)
        .filter(|it| it.is_read())
        .map(|it| Plan::new(it, wanted))
        .transpose()
        .map_err(Error::Harness)?
        .flatten()
    {
        Some(plan) => harnesses::build(&rustc, plan, [folder, &root], |added| compile(Some(added))),
        None if source.is_read() && !source.has_main && !source.mentions("main") => Err(Error::NoMain),
        None => compile(None),
    }
}

pub fn compiler() -> Result<PathBuf> {
    Rustc::find(Path::new(".")).map(|rustc| rustc.program)
}

fn on_path(name: &str) -> Result<PathBuf> {
    tools::on_path(name).ok_or_else(|| Error::MissingTool {
        name: name.to_owned(),
        hint: "install Rust with rustup, and put it on your PATH".into(),
    })
}

fn not_the_users(folder: &Path) -> String {
    format!("--remap-path-prefix={}={LIBRARIES}", folder.display())
}

impl Rustc {
    fn find(folder: &Path) -> Result<Self> {
        let ask = |program: &Path, flag| {
            let answer = tools::run_on_input(Command::new(program).current_dir(folder).arg(flag))?;
            Ok::<_, Error>(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
        };
        let proxy = on_path("rustc")?;
        tools::on_path("cc").ok_or_else(|| tools::not_installed("`cc`, which Rust links with,", "gcc"))?;
        let sysroot = PathBuf::from(ask(&proxy, "--print=sysroot")?);
        let program = Some(sysroot.join("bin/rustc")).filter(|path| path.is_file()).unwrap_or(proxy);
        let version = ask(&program, "-vV")?;
        let number = |label: &str| version.split_once(label)?.1.split('.').next()?.parse::<u32>().ok();
        if number("release: 1.") < Some(LEAST_MINOR_VERSION) || number("LLVM version: ") > Some(LLVM_VERSION) {
            let found = version.lines().next().unwrap_or_default();
            return Err(Error::Rust(format!(
                "{found} is older than 1.{LEAST_MINOR_VERSION}, or has a newer LLVM than {LLVM_VERSION}; run \
                 `rustup toolchain install 1.95` and set RUSTUP_TOOLCHAIN=1.95"
            )));
        }
        Ok(Self { sysroot, version, program })
    }

    /// For every crate of a program. With the `rust-src` component, std's files would show under the sysroot.
    fn flags(&self) -> Vec<String> {
        let fixed = ["--cfg=anabranch", "-Cforce-frame-pointers=yes", "-Cforce-unwind-tables=yes"];
        let scalar = ["-Cno-vectorize-loops", "-Cno-vectorize-slp"];
        fixed.into_iter().chain(scalar).map(String::from).chain([not_the_users(&self.sysroot)]).collect()
    }

    fn command(&self, folder: &Path) -> Command {
        let mut rustc = Command::new(&self.program);
        rustc.current_dir(folder).args(["--target", TARGET]).args(self.flags());
        rustc
    }

    fn key(&self) -> Key {
        guest::add_to_key(Key::default().bytes(RECIPE).bytes(&self.version).words(self.flags()), "rust")
    }

    /// A folder with the crates for harnesses, and the bitcode that only the engine gets.
    fn support(&self) -> Result<PathBuf> {
        CacheArea::RUST.entry(self.key(), |folder| {
            guest::extract("rust", folder)?;
            let build = |flags: &[&str]| {
                let mut rustc = self.command(folder);
                rustc.arg("--edition=2024").arg(not_the_users(folder));
                tools::run_step("building the runtime for Rust", rustc.args(flags)).map(drop)
            };
            build(&["--crate-type=rlib", "--crate-name=anabranch_harness", "-Cdebuginfo=1", "rust/harness.rs"])?;
            build(&["--crate-type=rlib", "--crate-name=anabranch_support", "-Cdebuginfo=1", "-O", "rust/support.rs"])?;
            build(&["--crate-type=proc-macro", "--extern=proc_macro", "rust/kani_macros.rs"])?;
            build(&[
                "--crate-type=rlib",
                "-Cdebuginfo=1",
                "-L.",
                "--extern=anabranch_support",
                "--extern=kani_macros",
                "rust/kani.rs",
            ])?;
            files::write(&folder.join(cargo::NO_FUZZER), "!<arch>\n")?;
            build(
                &[
                    &WHOLE_PROGRAM[..],
                    &["--crate-type=cdylib", "-O", "-Cpanic=abort", "--emit=llvm-bc,link", "rust/engine.rs"],
                ]
                .concat(),
            )
        })
    }

    fn compile_file(
        &self,
        folder: &Path,
        file: &Path,
        level: Level,
        edition: &str,
        added: Option<&Added>,
    ) -> Result<Compiled> {
        let harness = self.support()?.join("libanabranch_harness.rlib");
        let inside =
            |path: &Path| added.filter(|_| path.is_absolute()).map_or(path.to_owned(), |it| it.overlay.inside(path));
        let (folder, file) = (&inside(folder), &inside(file));
        let kind = if added.is_some_and(|it| it.kind == Harnesses::Tests) { "--test" } else { "--crate-type=bin" };
        let further: Vec<_> = added.iter().flat_map(|it| it.flags.iter().chain(&it.own_flags)).collect();
        let command = || {
            let mut rustc = self.command(folder);
            let (level, passes) = level.for_rustc();
            rustc.args(CHECKED).arg(format!("-Copt-level={level}")).args(passes).args(["--edition", edition]);
            // The file's name need not be a crate's.
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            rustc.arg("--crate-name").arg(stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
            rustc.args(&further).args([kind, "--extern"]).arg(format!("anabranch_harness={}", harness.display()));
            rustc
        };
        let rules = tools::run_on_input(command().args(["--emit=dep-info=-", "--"]).arg(file))?.stdout;
        let sources = sources(folder, &rules);
        let mut key = self.key().words([folder, file]).words([level.0, edition, kind]).words(&further).bytes(&rules);
        for source in &sources {
            key = key.bytes(cache::sha256(&fs::read(source).at(source)?));
        }
        let entry = CacheArea::RUST.entry(key, |entry| {
            let mut rustc = command();
            let scratch = tempfile::tempdir_in(entry).at(entry)?;
            // Only a build that links has the allocator's functions. They are among its temporary files.
            rustc.args(&WHOLE_PROGRAM[1..]).args(["-Csave-temps", "--out-dir"]).arg(scratch.path());
            files::write(&entry.join("warnings"), tools::run_on_input(rustc.arg("--").arg(file))?.stderr)?;
            libraries::link(self, scratch.path(), &entry.join("module.bc"))
        })?;
        let warnings = files::read_text(&entry.join("warnings"))?.into_bytes();
        Ok(Compiled {
            bitcode: fs::read(entry.join("module.bc")).at(&entry)?,
            sources,
            name: None,
            warnings,
            calls: None,
        })
    }
}

/// The files in the first of the rules for make that rustc or cargo writes.
fn sources(folder: &Path, rules: &[u8]) -> Vec<PathBuf> {
    let first = rules.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let files = memchr::memmem::find(first, b": ").map(|at| makefile::prerequisites(&[&first[at..], b"\n"].concat()));
    files.unwrap_or_default().iter().map(|file| folder.join(file)).filter(|path| path.is_file()).collect()
}
