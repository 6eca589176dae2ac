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
            Self::Sandbox => return on_path("bwrap").ok_or_else(|| not_installed("bwrap", "bubblewrap")),
            Self::Translator => return own_program("anabranch-llvm"),
        };
        let found = match env::var_os("ANABRANCH_LLVM") {
            Some(prefix) => Some(Path::new(&prefix).join("bin").join(name)).filter(|path| path.is_file()),
            None => on_path(&format!("{name}-22"))
                .or_else(|| Some(Path::new("/usr/lib/llvm-22/bin").join(name)).filter(|path| path.is_file())),
        };
        found.ok_or_else(|| not_installed(&format!("{name} 22"), package))
    }

    pub fn command(self) -> Result<Command> {
        Ok(Command::new(self.path()?))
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
