//! The commands and their options. The comments here are the text of `--help`.

use super::values;
use anabranch_drivers::Description;
use anabranch_explore::{Compilation, Concretization, Merge};
use anabranch_results::{BugKind, Suppression};
use anabranch_search::Strategy;
use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::Range;
use std::{ffi::OsString, path::PathBuf, time::Duration};

const EXAMPLES: &str = "\
Examples:
  anabranch run parser.c --function parse       Test one function
  anabranch run tool.c --sym-args 0 2 4         Test a whole program
  anabranch report anabranch-out/1              See the results on one page
  anabranch replay anabranch-out/1              Repeat each test natively";

const RUN_EXAMPLES: &str = "\
Examples:
  anabranch run harness.c library.c -Iinclude   A harness marks the inputs, with <anabranch.h> or <klee/klee.h>
  anabranch run parser.c --function parse       The function's parameters are the inputs
  anabranch run tool.c --sym-stdin 8 -- -v      Eight bytes on stdin are, and -v is a concrete argument
  anabranch run codec.py --function decode --param bytes:6 --allow ValueError --max-time 1m

KLEE's common options are accepted in its spelling. Without an INPUT, the targets of anabranch.toml are run: all, or those named
with --target.

Exit status: 0 no bug found, 1 a bug found, 2 wrong usage or input, 3 a fault of the engine, 4 incomplete under \
--require-complete.";

const EXPORT_EXAMPLES: &str = "\
Examples:
  anabranch export anabranch-out/1 --format lcov -o coverage.info
  anabranch export anabranch-out/1 --format corpus -o seeds";

/// Runs a program on symbolic input, and hands back an input for each bug and tests that cover the code
#[derive(Parser)]
#[command(name = "anabranch", version, args_override_self = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Explore a program's paths, report its bugs and write tests
    #[command(after_help = RUN_EXAMPLES)]
    Run(Box<Run>),
    /// Go on with a run that was stopped or killed. Its --max-time and --stop-on-bug no longer hold
    Resume {
        /// A results folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        limits: LimitArguments,
    },
    /// Run a program once in the engine, with its own stdin, stdout, stderr and exit status
    Exec(Box<Program>),
    /// Show the bugs and the summary of a run, or one test
    Show {
        /// A results folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The test to show
        id: Option<u64>,
        /// Show where the time went, and what each stage of the solver answered
        #[arg(long, conflicts_with = "id")]
        stats: bool,
    },
    /// Repeat tests on a native build in a sandbox; exit 1 if any disagrees
    Replay {
        /// A results folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The test to repeat [default: all]
        id: Option<u64>,
        /// Run this build of the program, instead of making one
        #[arg(long, value_name = "PATH")]
        binary: Option<PathBuf>,
        /// Keep in this folder the counts that a --binary built for gcov or llvm-cov writes
        #[arg(long, value_name = "FOLDER", requires = "binary")]
        counts: Option<PathBuf>,
    },
    /// Write a run's bugs, coverage and tests as one web page
    Report {
        /// A results folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// A new file [default: DIR/report.html]
        #[arg(short, value_name = "PATH")]
        output: Option<PathBuf>,
    },
    /// Write a run's tests, bugs or coverage for another tool
    #[command(after_help = EXPORT_EXAMPLES)]
    Export {
        /// A results folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// What to write
        #[arg(long, value_name = "F", value_parser = super::export::formats())]
        format: Format,
        /// A new file, or a new or empty folder
        #[arg(short, value_name = "PATH")]
        output: PathBuf,
        /// What a suite of Test-Comp is to cover: all branches, or a call of reach_error [default: branches]
        #[arg(long, value_name = "branches|error", value_parser = values::specification)]
        specification: Option<anabranch_results::export::Specification>,
    },
    /// Make new inputs from the trace of a concolic run, one for each decision that can go another way
    Derive {
        /// A file that `run --mode dart --record-trace` wrote
        trace: PathBuf,
        /// A new or empty folder for the inputs
        #[arg(short, value_name = "DIR")]
        output: PathBuf,
        /// Give up on a decision after N conflicts of the SAT solver
        #[arg(long, value_name = "N", default_value_t = 100_000)]
        max_conflicts: u64,
    },
    /// A C compiler for existing builds: ./configure CC="anabranch cc" && make
    Cc {
        /// The arguments of a C compiler
        #[arg(value_name = "ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    /// The same for C++: ./configure CXX="anabranch c++" && make
    #[command(name = "c++")]
    Cxx {
        /// The arguments of a C++ compiler
        #[arg(value_name = "ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    /// Say what is installed, what is missing, and the command that fixes it
    Doctor,
    /// Print the completions for a shell
    Completions {
        /// For bash: source <(anabranch completions bash)
        shell: Shell,
    },
    /// Write the manual pages into a folder
    Man {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Fetch a pinned upstream tarball into the cache, and print its path
    #[command(hide = true)]
    Source { name: String },
    /// Run one job of a cluster
    #[command(hide = true)]
    Work { set_up_length: usize },
}

/// What `run` and `exec` share.
#[derive(Args)]
pub struct Program {
    /// .c, .cpp, .s, .bc and .ll files, objects and libraries, a compile_commands.json, a .rs file or a Cargo package, one script, or one executable
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The program's arguments. They come before any symbolic ones
    #[arg(value_name = "ARGS", last = true)]
    pub arguments: Vec<OsString>,
    /// Set a variable in the program's environment, which is otherwise empty
    #[arg(long, value_name = "NAME=VALUE")]
    pub env: Vec<OsString>,
    /// Show a file or folder of this machine to the program, whose writes never reach it
    #[arg(long, value_name = "PATH")]
    pub mount: Vec<PathBuf>,
    /// Call the functions that the program lacks in this shared library. Its code runs natively, in the sandbox
    #[arg(long, value_name = "LIB")]
    pub native: Vec<PathBuf>,

    /// Compile hot functions to machine code. With `always` each function is compiled before it first runs, which
    /// tests the JIT
    #[arg(long, value_name = "on|off|always", value_parser = values::jit, default_value = "on")]
    pub jit: Compilation,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR", help_heading = "Compiler")]
    pub include: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Compiler")]
    pub define: Vec<String>,
    /// Optimise, which can remove or move bugs
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s", "z", "g"], help_heading = "Compiler")]
    pub optimise: Option<String>,
    /// The language standard; also spelled -std=NAME
    #[arg(long, value_name = "NAME", help_heading = "Compiler")]
    pub std: Option<String>,
    /// Link this library. Those that are parts of the C and C++ libraries are always there
    #[arg(short = 'l', value_name = "NAME", help_heading = "Compiler")]
    pub link: Vec<String>,
    /// Search this folder for libraries
    #[arg(short = 'L', value_name = "DIR", help_heading = "Compiler")]
    pub library_folders: Vec<PathBuf>,
    /// Any other flag for clang. -include, -isystem, -U, -f..., -m..., -W... and the like can be given as they are
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, help_heading = "Compiler")]
    pub cflag: Vec<String>,

    /// The edition of a single .rs file [default: 2024]
    #[arg(long, value_name = "YEAR", help_heading = "Rust")]
    pub edition: Option<String>,
    /// This executable of the Cargo package
    #[arg(long, value_name = "NAME", help_heading = "Rust")]
    pub bin: Option<String>,
    /// This example of the Cargo package
    #[arg(long, value_name = "NAME", conflicts_with = "bin", help_heading = "Rust")]
    pub example: Option<String>,
    /// Turn on these features of the Cargo package
    #[arg(long, value_name = "LIST", help_heading = "Rust")]
    pub features: Vec<String>,

    /// The changes to the interpreter that favour symbolic execution [default: on]
    #[arg(long, value_name = "on|off", value_parser = values::switch, help_heading = "Scripts")]
    pub interpreter_opts: Option<bool>,

    /// Also look for these: leak, or alignment for the misaligned accesses that do not fault. It wins over --no-check
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::check, help_heading = "Checks")]
    pub check: Vec<Check>,
    /// Do not report these kinds of bug, such as signed-overflow,invalid-shift
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Checks")]
    pub no_check: Vec<BugKind>,
    /// Accept this kind of bug in a function, in a file or at FILE:LINE, and go on as the processor would
    #[arg(long, value_name = "KIND:PLACE", help_heading = "Checks")]
    pub suppress: Vec<Suppression>,
}

/// What `run` and `resume` share: the options that may differ when a run is resumed.
#[derive(Args, Clone)]
pub struct LimitArguments {
    /// Exit with status 4 if the run finds no bug and is incomplete
    #[arg(long)]
    pub require_complete: bool,
    /// Show where the time went, and what each stage of the solver answered
    #[arg(long)]
    pub stats: bool,
    /// Print only the bugs, the verdict and errors
    #[arg(long, short)]
    pub quiet: bool,

    /// Repeat the bugs and a sample of the tests natively, in a sandbox, before the verdict [default: on]
    #[arg(long, value_name = "on|off", value_parser = values::switch, help_heading = "Checks")]
    pub confirm: Option<bool>,
    /// Stop after this much exploration, such as 30s, 5m or 1h. 0 is no limit
    #[arg(long, value_name = "TIME", value_parser = values::time_limit, help_heading = "Budgets")]
    pub max_time: Option<Duration>,
    /// Stop at the first new bug
    #[arg(long, help_heading = "Budgets")]
    pub stop_on_bug: bool,
    /// Keep to about this much memory, such as 500M or 8G, by putting states on the disk [default: half of all]
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = "Budgets")]
    pub max_memory: Option<u64>,
    /// The number of threads, or of slots for --cluster local [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Budgets")]
    pub jobs: Option<NonZeroUsize>,
    /// Explore on this Ray cluster. `local` starts a private one on this machine
    #[arg(long, value_name = "ADDRESS", help_heading = "Budgets")]
    pub cluster: Option<String>,
    /// How often the states are saved, so that a crash loses little [default: 30s, or less often if that is expensive]
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = "Budgets")]
    pub save_every: Option<Duration>,
}

#[derive(Args)]
pub struct Run {
    /// The results folder, new or empty [default: a new anabranch-out/N]
    #[arg(short, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Keep the tests that cover something new, or one for each path. Each bug always has one [default: new, but all
    /// for a script]
    #[arg(long, value_name = "WHICH")]
    pub tests: Option<Tests>,
    /// Do not save the states that are left. The run then stops sooner, and cannot be resumed
    #[arg(long, conflicts_with = "save_every")]
    pub no_save: bool,
    #[command(flatten)]
    pub limits: LimitArguments,

    /// Call this function on symbolic arguments, instead of running the whole program
    #[arg(long, value_name = "NAME", help_heading = "Symbolic input")]
    pub function: Option<String>,
    /// Test each public function, in one run with one results folder
    #[arg(long, conflicts_with_all = ["function", "param", "api", "corpus", "record_trace"], help_heading = "Symbolic input")]
    pub all_functions: bool,
    /// Make an object with one of the functions whose names match, call others of them on it, and destroy it
    #[arg(long, value_name = "GLOB", conflicts_with_all = ["function", "param"], help_heading = "Symbolic input")]
    pub api: Vec<String>,
    /// The most calls on an object [default: 3 for --api, and 2 before the function under test]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=64), help_heading = "Symbolic input")]
    pub calls: Option<u8>,
    /// Make the objects of a type with this function [default: each public one that returns or initialises one]
    #[arg(long, value_name = "NAME", help_heading = "Symbolic input")]
    pub constructor: Vec<String>,
    /// How deep linked structures and nested containers go [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=16), help_heading = "Symbolic input")]
    pub depth: Option<u8>,
    /// One for each parameter: int, bool, float, bytes:N, str:N, unicode:N, buffer:N, length, object, null or auto, and
    /// for a script also list[T]:N, set[T]:N, dict[K, V]:N, tuple[A, B], {NAME: T}, A|B and none [default: auto]
    #[arg(long, value_name = "TYPE", help_heading = "Symbolic input")]
    pub param: Vec<Description>,
    /// Add an argument of up to N symbolic bytes
    #[arg(long, value_name = "N", help_heading = "Symbolic input")]
    pub sym_arg: Vec<usize>,
    /// Add MIN to MAX arguments of up to N symbolic bytes each
    #[arg(long, num_args = 3, value_names = ["MIN", "MAX", "N"], help_heading = "Symbolic input")]
    pub sym_args: Vec<usize>,
    /// Put N symbolic bytes on stdin
    #[arg(long, value_name = "N", help_heading = "Symbolic input")]
    pub sym_stdin: Option<usize>,
    /// Put COUNT files A, B, ... of N symbolic bytes into the working folder
    #[arg(long, num_args = 2, value_names = ["COUNT", "N"], action = clap::ArgAction::Set)]
    #[arg(help_heading = "Symbolic input")]
    pub sym_files: Vec<usize>,
    /// Make a variable of the environment an input: it is unset, or has up to N symbolic bytes
    #[arg(long, num_args = 2, value_names = ["NAME", "N"], help_heading = "Symbolic input")]
    pub sym_env: Vec<String>,
    /// Give each connection a peer that sends up to N symbolic bytes, in pieces, and each listener one client
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=65_000), help_heading = "Symbolic input")]
    pub sym_socket: Option<u32>,
    /// Start the clock at any second from 1970 to 2105
    #[arg(long, help_heading = "Symbolic input")]
    pub sym_clock: bool,
    /// Make random bytes inputs
    #[arg(long, help_heading = "Symbolic input")]
    pub sym_random: bool,
    /// Let up to N allocations or system calls fail on a path
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true, help_heading = "Symbolic input")]
    #[arg(value_parser = clap::value_parser!(u32).range(..=64))]
    pub max_fail: u32,
    /// Explore only the schedules of threads with up to N preemptions. A run that this cuts is incomplete
    #[arg(long, value_name = "N", help_heading = "Symbolic input")]
    pub preemptions: Option<u32>,
    /// Start from these inputs: a file or a folder of raw files and .ktest files, or the results of an earlier run
    #[arg(long, value_name = "PATH", help_heading = "Symbolic input")]
    pub corpus: Vec<PathBuf>,
    /// Keep these bytes of each input of the corpus as they are, such as 0-15,40,100-
    #[arg(long, value_name = "RANGES", value_delimiter = ',', value_parser = values::range, requires = "corpus")]
    #[arg(help_heading = "Symbolic input")]
    pub keep_concrete: Vec<Range<usize>>,

    /// An exception class that is no bug, with its subclasses. For Lua, a pattern of the message
    #[arg(long, value_name = "NAME", help_heading = "Scripts")]
    pub allow: Vec<String>,
    /// Count this module or package as code under test, beside the script and its neighbours
    #[arg(long, value_name = "MODULE", help_heading = "Scripts")]
    pub cover: Vec<String>,

    /// Give up on a path after N instructions. 0 is no limit
    #[arg(long, value_name = "N", help_heading = "Search")]
    pub max_instructions: Option<u64>,
    /// dfs, bfs, random-state, random-path, coverage, cupa or cupa-coverage; repeat it to interleave. Under dart: dfs
    /// or generational [default: a balanced mix, and for a script both kinds of cupa]
    #[arg(long, value_name = "NAME", value_parser = values::strategy, help_heading = "Search")]
    pub search: Vec<Search>,
    /// The seed of the search's random choices
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Search")]
    pub seed: u64,
    /// One executor alone: exe forks as it goes, dart runs whole paths and flips their branches, bmc merges everything,
    /// and fuzz mutates inputs [default: all executors, or exe with --search, --merge or --tests all]
    #[arg(long, value_name = "MODE", value_parser = values::mode, help_heading = "Search")]
    pub mode: Option<Mode>,
    /// Words for the fuzzer, in the format of AFL and libFuzzer
    #[arg(long, value_name = "FILE", help_heading = "Search")]
    pub dict: Vec<PathBuf>,
    /// Under dart, write the trace of the first run to this new file, and stop. See `anabranch derive`
    #[arg(long, value_name = "FILE", help_heading = "Search")]
    pub record_trace: Option<PathBuf>,

    /// auto, none, static or dynamic. With none, each feasible branch forks [default: auto]
    #[arg(long, value_name = "HOW", value_parser = values::merge, help_heading = "Merging")]
    pub merge: Option<Merge>,
    /// Keep apart the states whose differences would add many queries [default: on, but off under none and bmc]
    #[arg(long, value_name = "on|off", value_parser = values::switch, help_heading = "Merging")]
    pub qce: Option<bool>,
    /// Run the acyclic region after a branch in one pass, without the solver [default: off]
    #[arg(long, value_name = "on|off", value_parser = values::switch, help_heading = "Merging")]
    pub veritesting: Option<bool>,
    /// Summarise functions, and use a summary in place of a call [default: on under auto]
    #[arg(long, value_name = "on|off", value_parser = values::switch, help_heading = "Merging")]
    pub summaries: Option<bool>,
    /// Run an unmerged executor beside the merged one, for coverage [default: on under auto and dynamic]
    #[arg(long, value_name = "on|off", value_parser = values::switch, help_heading = "Merging")]
    pub scouts: Option<bool>,
    /// Under bmc, how often the head of one of your loops or a recursive function is reached at most [default: 32]
    #[arg(long, value_name = "N", help_heading = "Merging")]
    pub unwind: Option<NonZeroU32>,

    /// Give up on a query after N conflicts of the SAT solver
    #[arg(long, value_name = "N", help_heading = "Solver")]
    pub max_conflicts: Option<u64>,
    /// Where values must be made concrete: sound keeps the path exact, unsound does not, and never drops it
    #[arg(long, value_name = "HOW", value_parser = values::concretize, default_value = "sound", help_heading = "Solver")]
    pub concretize: Concretization,
    /// Make an expression concrete once it is N operations deep [default: 100000, and 4 more for each byte of
    /// symbolic stdin and files]
    #[arg(long, value_name = "N", help_heading = "Solver")]
    pub max_expression_depth: Option<NonZeroU32>,
    /// Pass each query that is given up, as an SMT-LIB file, to this command, such as z3
    #[arg(long, value_name = "CMD", help_heading = "Solver")]
    pub external_solver: Option<String>,
    /// Write the queries that reach the SAT solver into this folder, as SMT-LIB
    #[arg(long, value_name = "DIR", help_heading = "Solver")]
    pub dump_queries: Option<PathBuf>,

    #[command(flatten)]
    pub program: Program,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Tests {
    New,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A folder of KLEE's .ktest files
    Ktest,
    /// A folder of raw inputs, for a fuzzer
    Corpus,
    /// A test suite of Test-Comp, as a folder or a .zip file
    Testcomp,
    /// A file of tests in C or C++, for the code's own compiler
    C,
    /// A file of `#[test]` functions for Rust
    Rust,
    /// A file of tests for a script, in the format that its language has
    #[value(skip)]
    Script(&'static str),
    /// The coverage, for genhtml and editors
    Lcov,
    /// The bugs, for code scanning
    Sarif,
    /// The tests and the verdict as XML, for CI servers
    Junit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Exe,
    Dart,
    Bmc,
    Fuzz,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    States(Strategy),
    Generational,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Kind(BugKind),
    Alignment,
}
