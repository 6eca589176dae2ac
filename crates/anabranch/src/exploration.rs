//! The library's API: a builder for one run, and its verdict.

use crate::{Error, config::Config, suite::Suite};
use anabranch_explore::Argument;
use anabranch_results::BugEntry;
use std::{path::PathBuf, time::Duration};

/// One run of the engine. Each method is named after the option of `anabranch run` that it stands for.
#[must_use]
pub struct Exploration(Config);

/// The verdict of a run. The tests are in its results folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub folder: PathBuf,
    /// Whether every input within the symbolic bounds was accounted for.
    pub complete: bool,
    /// The states that ran to an end.
    pub paths: u64,
    /// What the verdict is about: the bounds of the input, and each fixed part of the environment that the run used.
    pub bounds: Vec<String>,
    pub bugs: Vec<Bug>,
}

/// A bug in the program under test, at the innermost frame in the user's own code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bug {
    /// Such as `out-of-bounds`.
    pub kind: String,
    pub file: String,
    pub line: u32,
    pub message: String,
    /// The id of the test that repeats it.
    pub test: u64,
    /// Whether that test has repeated natively.
    pub confirmed: bool,
}

impl Exploration {
    /// Explores the program made of these sources and bitcode files, a Cargo package, or one built by `anabranch cc`.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self(Config::new(inputs.into_iter().map(Into::into).collect()))
    }

    /// The results folder, which must be new or empty. The default is a new `anabranch-out/N`.
    pub fn output(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.output = Some(folder.into());
        self
    }

    /// Adds a flag for the compiler, such as `-DNDEBUG` or `-Iinclude`.
    pub fn compiler_flag(mut self, flag: impl Into<String>) -> Self {
        self.0.request.compiler_flags.push(flag.into());
        self
    }

    /// Adds a concrete argument.
    pub fn argument(mut self, argument: impl Into<Vec<u8>>) -> Self {
        self.0.options.arguments.push(Argument::Concrete(argument.into()));
        self
    }

    /// Adds from `min` to `max` arguments of up to `length` symbolic bytes each.
    pub fn symbolic_arguments(mut self, min: usize, max: usize, length: usize) -> Self {
        self.0.options.arguments.push(Argument::Symbolic { min, max, length });
        self
    }

    /// Puts `size` symbolic bytes on stdin.
    pub fn symbolic_stdin(mut self, size: usize) -> Self {
        self.0.options.stdin = size;
        self
    }

    /// Puts files `A`, `B`, ... of `size` symbolic bytes into the program's working folder.
    pub fn symbolic_files(mut self, count: usize, size: usize) -> Self {
        self.0.options.files = (count, size);
        self
    }

    /// Stops after this much exploration. Without it, a program with endless paths runs for ever.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.0.limits.max_time = Some(time);
        self
    }

    /// The number of threads that explore. The default is one for each core.
    pub fn jobs(mut self, count: usize) -> Self {
        self.0.limits.jobs = Some(count);
        self
    }

    /// Keeps the whole process within about this many bytes. The default is half of what the machine has.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.0.limits.max_memory = Some(bytes);
        self
    }

    /// Whether the bugs and a sample of the tests are repeated natively, in the sandbox. They are by default.
    pub fn confirm(mut self, confirms: bool) -> Self {
        self.0.limits.confirm = Some(confirms);
        self
    }

    /// Compiles the program, explores it and writes the results folder.
    pub fn run(self) -> Result<Report, Error> {
        let (folder, summary) = Suite::prepare(self.0)?.explore(&mut (), None)?;
        let bug = |BugEntry { kind, file, line, message, test, confirmed, .. }| Bug {
            kind: kind.to_string(),
            file,
            line,
            message,
            test,
            confirmed,
        };
        let bugs = summary.bugs.into_iter().map(bug).collect();
        Ok(Report { folder, complete: summary.complete, paths: summary.paths, bounds: summary.bounds, bugs })
    }
}
