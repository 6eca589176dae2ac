//! What a caller asks an exploration to do.

use anabranch_ir::Program;
use anabranch_machine::{Compilation, Concretization, Growth, Image, World};
use anabranch_merge::Merging;
use anabranch_results::{BugKind, Suppression};
use anabranch_runtime::Reasons;
use anabranch_search::{Order, Strategy};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

/// A program, and how it is explored.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub resources: &'a Resources,
}

/// Results folders store these, so a field that is added needs a default, and one that is renamed needs an alias.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The program's `argv[0]`.
    pub name: String,
    pub arguments: Vec<Argument>,
    /// Each is `NAME=VALUE`.
    pub environment: Vec<Vec<u8>>,
    /// The number of symbolic bytes on standard input.
    pub stdin: usize,
    /// The number of symbolic files, and the size of each.
    pub files: (usize, usize),
    /// The variables of the environment that are inputs, each with its greatest length.
    pub variables: Vec<(String, usize)>,
    pub world: World,
    /// Files and folders of the host that the program sees.
    pub mounts: Vec<PathBuf>,
    /// The bytes of each seed that stay concrete.
    pub kept: Vec<Range<usize>>,
    /// These are interleaved. None means the default search.
    pub search: Vec<Strategy>,
    pub merging: Merging,
    /// The order of concolic execution, if that is the only executor.
    pub concolic: Option<Order>,
    /// A new file for the trace of the first concolic run, which is then the only one.
    #[serde(skip)]
    pub record_trace: Option<PathBuf>,
    pub fuzzing: Fuzzing,
    /// Words for the fuzzer's mutations.
    pub dictionary: Vec<Vec<u8>>,
    /// Whether the fuzzer may change the length of stdin, since only seeds have given it one.
    pub frees_stdin: bool,
    pub compilation: Compilation,
    pub growth: Growth,
    /// Which of a generated harness's functions it calls.
    pub entry: u32,
    pub concretization: Concretization,
    /// The depth at which an expression is made concrete, if not the default.
    pub max_depth: Option<u32>,
    /// A test for each path, and not only for those that cover something new.
    pub all_tests: bool,
    pub disabled: Vec<BugKind>,
    pub suppressions: Vec<Suppression>,
    /// Whether `abort` rules inputs out, as it does in a task of SV-COMP.
    pub abort_assumes: bool,
    /// The instructions that one path may execute, if not the default.
    pub max_instructions: Option<u64>,
    pub seed: u64,
    /// The SAT solver's budget for one query, if not the default.
    pub max_conflicts: Option<u64>,
    pub dump_queries: Option<OsString>,
    pub external_solver: Option<Vec<String>>,
    /// If the program is an interpreter.
    pub script: Option<Script>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fuzzing {
    #[default]
    Off,
    /// With a concolic executor, beside symbolic execution.
    Beside,
    Alone,
}

/// What was loaded or built for a run on this machine.
#[derive(Default)]
pub struct Resources {
    /// The programs among the mounts, which the program under test may execute.
    pub programs: Vec<(PathBuf, Program)>,
    /// Inputs to start from.
    pub seeds: Vec<Seed>,
    /// The part of a seed that [`Options::kept`] is about.
    pub source: Source,
    /// The program that makes native calls, and the libraries that it loads.
    pub native: Option<(PathBuf, Vec<PathBuf>)>,
    /// The folder in which the program is cached, where analyses of it can be too.
    pub cache: Option<PathBuf>,
    /// How often the inferred bounds can be doubled before they stop growing.
    pub most_doublings: u32,
    /// Whether the user wants a verdict, and not coverage.
    pub requires_complete: bool,
    /// An interpreter's base snapshot from just before it asks which function to call, with what its start has left out.
    /// It is kept if several explorations are to start there.
    pub start_up: Option<OnceLock<(Vec<u8>, Reasons)>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Script {
    /// What the names of its files are shown relative to.
    pub folder: PathBuf,
    /// The host's folders that the interpreter reads, by their absolute paths.
    pub views: Vec<PathBuf>,
    /// The kinds of input that are texts, each with the bytes of a character.
    pub texts: Vec<(String, usize)>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    Concrete(Vec<u8>),
    /// From `min` to `max` arguments of up to `length` bytes each.
    Symbolic {
        min: usize,
        max: usize,
        length: usize,
    },
}

impl<'a> Target<'a> {
    /// The program under test, and then those that it may execute.
    pub(crate) fn programs(self) -> impl Iterator<Item = &'a Program> {
        std::iter::once(self.program).chain(self.resources.programs.iter().map(|(_, other)| other))
    }

    pub(crate) fn images(self) -> Vec<Image<'a>> {
        self.programs().map(Image::new).collect()
    }
}
