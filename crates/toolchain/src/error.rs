//! What can go wrong, each said as one sentence with its cause and its fix.

use std::{
    io,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no input file is given")]
    NoInput,
    #[error("{} does not exist", .0.display())]
    Missing(PathBuf),
    #[error("{} is empty", .0.display())]
    Empty(PathBuf),
    #[error("{} is not a .c, .cpp, .rs, .s, .bc or .ll file, a script, a Cargo package, or a program, library or object for x86-64 Linux", .0.display())]
    UnknownInput(PathBuf),
    #[error("{} is a script for `{interpreter}`", path.display())]
    OtherScript { path: PathBuf, interpreter: String },
    #[error(transparent)]
    MachineCode(#[from] anabranch_elf::Error),
    #[error("{} is truncated or damaged; build it again", .0.display())]
    Damaged(PathBuf),
    #[error("{} was made by a newer LLVM than 22; compile it with clang 22 or older", .0.display())]
    TooNew(PathBuf),
    #[error("{} is compiled for {target}; compile it for x86-64 Linux", path.display())]
    OtherTarget { path: PathBuf, target: String },
    #[error("{} holds no bitcode; build it with `anabranch cc` as the compiler", .0.display())]
    NoModule(PathBuf),
    #[error("{} was built by another version of `anabranch cc`; build it again", .0.display())]
    OtherVersion(PathBuf),
    #[error("{} is a whole program, so it must come first, and only libraries that it opens may follow", .0.display())]
    NotAlone(PathBuf),
    #[error(
        "the program has no `main` function; name the file that has it too, or test its functions with --function or --all-functions"
    )]
    NoMain,
    /// Why no harness can be written, and the fix.
    #[error("{0}")]
    Harness(String),
    /// Why the Rust input cannot be built, and the fix.
    #[error("{0}")]
    Rust(String),
    /// Each of them is a program of its own.
    #[error("the package has several fuzz targets; choose one with --function: {}", .0.join(", "))]
    SeveralTargets(Vec<String>),
    /// The compiler or the linker refused the user's code. This holds what it printed.
    #[error("{0}")]
    Rejected(String),
    #[error("{name} is not installed; {hint}")]
    MissingTool { name: String, hint: String },
    #[error("`{name}` is no known source; the sources are {known}")]
    UnknownSource { name: String, known: String },
    #[error("cannot fetch {url} ({reasons}); download it and save it as {}", path.display())]
    Fetch { url: String, reasons: String, path: PathBuf },
    #[error("there is no folder for the cache; set HOME, XDG_CACHE_HOME or ANABRANCH_CACHE")]
    NoCache,
    #[error(
        "replay runs only in a sandbox, and bubblewrap cannot make one here: {0}. It needs user namespaces. On Ubuntu, allow them with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` or an AppArmor profile for bwrap. Elsewhere see `sysctl user.max_user_namespaces`, or your container's settings"
    )]
    Sandbox(String),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    /// A step that should work on any input did not.
    #[error("{step} failed: {output}")]
    Fault { step: String, output: String },
}

impl Error {
    /// Whether Anabranch is to blame, and not the input or the machine's set-up.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Fault { .. })
    }

    pub fn fault(step: impl Into<String>, output: impl ToString) -> Self {
        Self::Fault { step: step.into(), output: output.to_string() }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Names the file that an I/O error is about.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.as_ref().to_owned(), source })
    }
}
