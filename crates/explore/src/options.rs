//! What a caller gives to an exploration, and what it hears back.

use anabranch_ir::Program;
use anabranch_machine::Concretization;
use anabranch_results::{BugKind, Suppression, Test};
use anabranch_search::{Order, Strategy};
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, atomic::AtomicBool};
use std::{io, path::PathBuf, time::Duration};

/// The workers of a cluster get those that matter after the start-up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// The program's `argv[0]`.
    pub name: String,
    #[serde(skip)]
    pub arguments: Vec<Argument>,
    /// Each is `NAME=VALUE`.
    #[serde(skip)]
    pub environment: Vec<Vec<u8>>,
    /// The number of symbolic bytes on standard input.
    pub stdin: usize,
    /// The number of symbolic files, and the size of each.
    pub files: (usize, usize),
    /// These take turns. None means the default search.
    pub search: Vec<Strategy>,
    pub merging: Merging,
    /// The order of concolic execution, if that is the mode.
    pub dart: Option<Order>,
    /// A new file for the trace of the first concolic run, which is then the only one.
    #[serde(skip)]
    pub record_trace: Option<PathBuf>,
    #[serde(skip)]
    pub corpus: Corpus,
    pub concretization: Concretization,
    /// The depth at which an expression is made concrete, if not the default.
    pub max_depth: Option<u32>,
    /// The program that makes native calls, and the libraries that it loads.
    #[serde(skip)]
    pub native: Option<(PathBuf, Vec<PathBuf>)>,
    /// The folder in which the program is cached, where analyses of it can be too.
    #[serde(skip)]
    pub cache: Option<PathBuf>,
    /// A test for each path, and not only for those that cover something new.
    pub all_tests: bool,
    pub max_time: Option<Duration>,
    pub stop_on_bug: bool,
    /// The number of threads that explore.
    pub jobs: usize,
    /// The resident bytes beyond which states go to the disk.
    pub max_memory: Option<u64>,
    /// Whether the run can be resumed, and how often its frontier is saved if not as the engine sees fit.
    pub saves: bool,
    pub save_every: Option<Duration>,
    pub disabled: Vec<BugKind>,
    pub suppressions: Vec<Suppression>,
    /// Whether `abort` rules inputs out, as it does in a task of SV-COMP.
    pub abort_assumes: bool,
    /// Files and folders of the host that the program sees.
    #[serde(skip)]
    pub mounts: Vec<PathBuf>,
    /// The programs among the mounts, which the program under test may execute.
    #[serde(skip)]
    pub programs: Vec<(PathBuf, Arc<Program>)>,
    /// The instructions that one path may execute, if not the default.
    pub max_instructions: Option<u64>,
    pub seed: u64,
    /// The SAT solver's budget for one query, if not the default.
    pub max_conflicts: Option<u64>,
    pub dump_queries: Option<PathBuf>,
    pub external_solver: Option<Vec<String>>,
    /// If the program is an interpreter.
    pub script: Option<Script>,
    /// Set from outside to stop the run.
    #[serde(skip)]
    pub interrupt: Arc<AtomicBool>,
}

impl Options {
    pub(crate) fn instruction_limit(&self) -> u64 {
        self.max_instructions.unwrap_or(10_000_000_000)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script {
    /// What the names of its files are shown relative to.
    pub folder: PathBuf,
    /// The host's folders that the interpreter reads, by their absolute paths.
    pub views: Vec<PathBuf>,
}

/// Inputs to start from.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    pub seeds: Vec<Seed>,
    /// The bytes of each seed's `source` that stay concrete.
    pub kept: Vec<Range<usize>>,
    pub source: Source,
}

/// What it lacks is as the options declare it.
#[derive(Clone, Debug, Default)]
pub struct Seed {
    /// All but `argv[0]`.
    pub args: Option<Vec<Vec<u8>>>,
    pub stdin: Option<Vec<u8>>,
    pub files: BTreeMap<String, Vec<u8>>,
    /// The bytes that the harness makes symbolic, in order.
    pub inputs: Vec<u8>,
    /// How many of those only choose a length.
    pub preamble: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    Stdin,
    /// The first symbolic file.
    File,
    Harness,
}

/// Each part that is `None` is left to `how`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Merging {
    pub how: Merge,
    pub qce: Option<bool>,
    pub veritesting: Option<bool>,
    pub summaries: Option<bool>,
    pub scouts: Option<bool>,
    /// The bound, for bounded model checking.
    pub unwind: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Merge {
    #[default]
    Auto,
    None,
    Static,
    Dynamic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Concrete(Vec<u8>),
    /// From `min` to `max` arguments of up to `length` bytes each.
    Symbolic {
        min: usize,
        max: usize,
        length: usize,
    },
}

pub trait Observer: Send {
    /// `result` is what the harness gave to `__anabranch_result` on the test's input.
    fn test(&mut self, test: &Test, result: Option<&[u8]>) -> io::Result<()>;
    /// Makes sure that the tests so far outlast a loss of power.
    fn flush(&mut self) -> io::Result<()>;
    /// Called many times a second.
    fn progress(&mut self, progress: &Progress);
    /// What an interpreter says that it is testing.
    fn announce(&mut self, text: &str);
    /// A resumed run cannot use its saved states, for this reason.
    fn starts_again(&mut self, why: &str);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub paths: u64,
    pub states: usize,
    pub bugs: usize,
    pub tests: u64,
    pub instructions: u64,
    pub lines: u64,
    pub lines_total: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Output(#[from] io::Error),
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Fault(String),
}

impl Error {
    pub fn panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::Fault(format!("panic: {}", text.unwrap_or("no message")))
    }
}
