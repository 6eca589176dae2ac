//! The programs that the toolchain drives: where they are, and how to run them.

use crate::error::{At, Error, Result};
use std::{
    env,
    num::NonZero,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Clang,
    Linker,
    Archiver,
    ObjectCopier,
    Optimizer,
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

pub(crate) fn not_installed(name: &str, package: &str) -> Error {
    Error::MissingTool { name: name.to_owned(), cure: format!("run `sudo apt-get install {package}`") }
}

pub(crate) fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// It lies beside the running program. Cargo puts tests and examples one folder further down.
pub fn own_program(name: &str) -> Result<PathBuf> {
    let program = env::current_exe().at("the running program")?;
    let beside = program.ancestors().skip(1).take(2).map(|folder| folder.join(name)).find(|path| path.is_file());
    beside.or_else(|| on_path(name)).ok_or_else(|| Error::MissingTool {
        name: name.to_owned(),
        cure: "it is built with `anabranch`, and belongs in the same folder or on PATH".to_owned(),
    })
}

/// Runs a command to its end, whatever its exit status.
pub(crate) fn output(command: &mut Command) -> Result<Output> {
    command.stdin(Stdio::null()).output().at(command.get_program())
}

pub(crate) fn messages(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
    if text.is_empty() && !output.status.success() { output.status.to_string() } else { text }
}

/// Runs a step of our own, whose failure is our fault.
pub(crate) fn run_step(step: &str, command: &mut Command) -> Result<Output> {
    let output = output(command)?;
    if output.status.success() { Ok(output) } else { Err(Error::fault(step, messages(&output))) }
}

/// Runs a compiler or a linker on the user's code, which it may refuse.
pub(crate) fn run_on_input(command: &mut Command) -> Result<Output> {
    let output = output(command)?;
    if output.status.success() { Ok(output) } else { Err(Error::Rejected(messages(&output))) }
}

/// Maps `work` over `items` on all cores. It stops at an error, and returns that of the earliest item.
pub(crate) fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            let result = work(item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            done.push((index, result));
        }
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(items.len());
    let mut done = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let mut done = worker();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}
