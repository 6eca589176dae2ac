//! The programs that the toolchain drives: where they are, and how to run them.

use crate::error::{At, Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::LazyLock,
};

pub const LLVM_VERSION: u32 = 22;

/// The packages of conda-forge that have all that Anabranch needs.
const CONDA_PACKAGES: &str =
    "clangxx=22 llvmdev=22 lld=22 compiler-rt=22 llvm-tools=22 libcxx=19 gxx libffi bubblewrap xz";

/// The installation that is named, or else the one that Anabranch was built with, or else the system's.
static LLVM_PREFIX: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let of_path = || Some(on_path("clang-22")?.canonicalize().ok()?.ancestors().nth(2)?.to_owned());
    let usual = option_env!("LLVM_SYS_221_PREFIX").into_iter().chain(["/usr/lib/llvm-22"]).map(PathBuf::from);
    let found = || usual.into_iter().find(|prefix| prefix.join("bin/clang").is_file()).or_else(of_path);
    env::var_os("ANABRANCH_LLVM").map(PathBuf::from).or_else(found)
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Clang,
    Linker,
    Archiver,
    ObjectCopier,
    Optimizer,
    BitcodeLinker,
    Symbolizer,
    Sandbox,
    /// `anabranch-llvm`, which turns a module into a `Program`.
    Translator,
}

impl Tool {
    pub fn path(self) -> Result<PathBuf> {
        let (name, package) = match self {
            Self::Clang => ("clang", "clang-22"),
            Self::Linker => ("ld.lld", "lld-22"),
            Self::Archiver => ("llvm-ar", "llvm-22"),
            Self::ObjectCopier => ("llvm-objcopy", "llvm-22"),
            Self::Optimizer => ("opt", "llvm-22"),
            Self::BitcodeLinker => ("llvm-link", "llvm-22"),
            Self::Symbolizer => ("llvm-symbolizer", "llvm-22"),
            Self::Sandbox => {
                return on_path("bwrap")
                    .or_else(|| beside_llvm("bwrap"))
                    .ok_or_else(|| not_installed("bwrap", "bubblewrap"));
            }
            Self::Translator => return own_program("anabranch-llvm"),
        };
        let found = LLVM_PREFIX.as_ref().map(|prefix| prefix.join("bin").join(name)).filter(|path| path.is_file());
        found.ok_or_else(|| llvm_is_missing(&format!("{name} 22"), package))
    }

    pub fn command(self) -> Result<Command> {
        let mut command = Command::new(self.path()?);
        if let Some(prefix) = LLVM_PREFIX.as_ref().filter(|it| self == Self::Translator && !it.starts_with("/usr")) {
            command.env("LD_LIBRARY_PATH", prefix.join("lib"));
        }
        Ok(command)
    }
}

/// The flags of bubblewrap for a root folder in memory. Before its version 0.7 the size cannot be chosen, and is half of all memory.
pub fn throwaway_root() -> &'static [&'static str] {
    const FLAGS: [&str; 4] = ["--size", "268435456", "--tmpfs", "/"];
    static TAKES_SIZE: LazyLock<bool> = LazyLock::new(|| {
        let help = Tool::Sandbox.command().and_then(|mut bwrap| output(bwrap.arg("--help")));
        help.is_ok_and(|it| String::from_utf8_lossy(&it.stdout).contains(FLAGS[0]))
    });
    if *TAKES_SIZE { &FLAGS } else { &FLAGS[2..] }
}

pub fn not_installed(name: &str, package: &str) -> Error {
    Error::MissingTool { name: name.to_owned(), hint: format!("run `sudo apt-get install {package}`") }
}

pub fn llvm_is_missing(name: &str, package: &str) -> Error {
    let hint = format!(
        "run `sudo apt-get install {package}`, or `conda create -p FOLDER -c conda-forge {CONDA_PACKAGES}` and set ANABRANCH_LLVM to that folder"
    );
    Error::MissingTool { name: name.to_owned(), hint }
}

/// A program that was installed together with LLVM, as in an environment of conda.
pub fn beside_llvm(name: &str) -> Option<PathBuf> {
    Some(LLVM_PREFIX.as_ref()?.join("bin").join(name)).filter(|path| path.is_file())
}

/// What clang answers to a flag such as `-print-target-triple`.
pub fn ask_clang(flags: &[&str]) -> Result<String> {
    let answer = run_step("asking clang", Tool::Clang.command()?.args(flags))?;
    Ok(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
}

/// The triple of the compiler's target, which names the system's vendor too.
pub fn target() -> Result<String> {
    ask_clang(&["-print-target-triple"])
}

/// A library of the system's, of clang's own, or of the installation that clang belongs to.
pub fn library_file(name: &str) -> Result<Option<PathBuf>> {
    let places = [PathBuf::from(ask_clang(&[&format!("-print-file-name={name}")])?)];
    let mut places = places.into_iter().chain(LLVM_PREFIX.iter().map(|prefix| prefix.join("lib").join(name)));
    Ok(places.find(|path| path.is_absolute() && path.is_file()))
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// One of our helper programs. It lies beside the running program, or else in `ANABRANCH_HELPERS` or on `PATH`.
pub fn own_program(name: &str) -> Result<PathBuf> {
    let folders = [
        env::current_exe().at("the running program")?.parent().map(Path::to_owned),
        env::var_os("ANABRANCH_HELPERS").map(PathBuf::from),
    ];
    let beside = folders.into_iter().flatten().map(|folder| folder.join(name)).find(|path| path.is_file());
    beside.or_else(|| on_path(name)).ok_or_else(|| Error::MissingTool {
        name: name.to_owned(),
        hint: "it is built with `anabranch`, and belongs in the same folder or on PATH".to_owned(),
    })
}

/// Runs a command to its end, whatever its exit status.
pub fn output(command: &mut Command) -> Result<Output> {
    command.stdin(Stdio::null()).output().at(command.get_program())
}

pub fn messages(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
    if text.is_empty() && !output.status.success() { output.status.to_string() } else { text }
}

/// Runs a step of our own, whose failure is our fault.
pub fn run_step(step: &str, command: &mut Command) -> Result<Output> {
    let output = output(command)?;
    if output.status.success() { Ok(output) } else { Err(Error::fault(step, messages(&output))) }
}

/// Runs a compiler or a linker on the user's code, which it may refuse.
pub fn run_on_input(command: &mut Command) -> Result<Output> {
    let output = output(command)?;
    if output.status.success() { Ok(output) } else { Err(Error::Rejected(messages(&output))) }
}

/// Maps `work` over `items` on all cores. An error is that of the earliest item, so that a message is always the same.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    if let [item] = items {
        return Ok(vec![work(item)?]);
    }
    // In a shared pool, a thread that holds a lock of the cache could take up work that needs the same lock.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(items.len().clamp(1, cores())).build();
    let pool = pool.map_err(|error| Error::fault("starting threads", error))?;
    let results: Vec<_> = pool.install(|| items.par_iter().with_max_len(1).map(&work).collect());
    results.into_iter().collect()
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn archive(path: &Path, objects: &[PathBuf]) -> Result<()> {
    run_step("building the runtime", Tool::Archiver.command()?.arg("qcsD").arg(path).args(objects)).map(drop)
}

pub fn progress_bar(message: impl Into<String>, files: usize) -> ProgressBar {
    let message = message.into();
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(files as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    if bar.is_hidden() {
        eprintln!("{message}");
    }
    bar.with_message(message)
}
