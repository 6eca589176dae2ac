//! The verdict and the figures of a whole run.

use crate::{Bug, BugKind, Reason, Spot, Suppressed, Test};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// True only if every input within the symbolic bounds was accounted for.
    pub complete: bool,
    pub incomplete_because: Vec<Incomplete>,
    /// What the verdict is about: the bounds of the input, and each fixed part of the environment that the run used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bounds: Vec<String>,
    /// Whether the run has stopped with work left, which `anabranch resume` takes up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resumable: bool,
    /// States that ran to an end.
    pub paths: u64,
    /// An upper estimate of the paths that those states stand for after merging.
    pub paths_estimate: f64,
    pub high_level_paths: Option<u64>,
    pub merges: u64,
    /// What the kinds of merging did, such as `regions` and `summaries-used`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merging: Vec<Counter>,
    /// The variables that kept states apart, the most often first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hot_variables: Vec<HotVariable>,
    /// The lines that forked most, and those that cost the solver most.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hot_spots: Vec<Spot>,
    /// The bound, if this was bounded model checking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unwind: Option<u32>,
    /// How often the inferred bounds were doubled for the verdict.
    #[serde(skip)]
    pub doublings: u32,
    /// What each executor has added to the results, if the fuzzer has run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub executors: Vec<Contribution>,
    /// Runs that took another path than they were solved for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergences: Option<u64>,
    /// Executed instructions of the LLVM module.
    pub instructions: u64,
    /// Those of them that ran as code of the JIT, and how often that has compiled a function.
    pub compiled_instructions: u64,
    pub compilations: u64,
    /// Questions asked.
    pub queries: u64,
    /// Questions that reached the SAT or SMT solver.
    pub solver_calls: u64,
    /// What each stage of the solver answered, in the order of the stages.
    pub solver_stages: Vec<Counter>,
    pub seconds: Seconds,
    #[serde(skip_serializing_if = "Jobs::are_none")]
    pub jobs: Jobs,
    pub coverage: Coverage,
    /// The lines of `tests.jsonl`.
    pub tests: u64,
    pub bugs: Vec<BugEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suppressed: Vec<Suppressed>,
    /// The tests of bugs that a native run would show and does not. They are not among `bugs`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refuted: Vec<u64>,
    /// How many tests the run has repeated natively with the outcome that they claim.
    #[serde(skip_serializing_if = "is_zero")]
    pub confirmed_tests: u64,
    /// In a run of several functions, each of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionVerdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FunctionVerdict {
    pub name: String,
    /// Why it could not be called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    pub complete: bool,
    pub incomplete_because: Vec<Incomplete>,
    pub bounds: Vec<String>,
    pub tests: u64,
    /// The ids of the tests of the bugs that it has.
    pub bugs: Vec<u64>,
    pub seconds: f64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Where a test's input comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contributor {
    Seeds,
    #[default]
    Symbolic,
    Concolic,
    Fuzzer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contribution {
    pub name: Contributor,
    /// On all threads together.
    pub seconds: f64,
    /// The inputs that the fuzzer has run, or that the concolic executor has traced.
    pub runs: u64,
    pub tests: u64,
    /// The lines that its tests were the first to cover.
    pub lines: u64,
    pub bugs: u64,
}

impl Contribution {
    pub fn of(name: Contributor) -> Self {
        Self { name, ..Self::default() }
    }

    /// Adds it to the entry of its name in a sorted list.
    pub fn add_to(self, all: &mut Vec<Self>) {
        let at = all.binary_search_by_key(&self.name, |it| it.name).unwrap_or_else(|at| {
            all.insert(at, Self::of(self.name));
            at
        });
        let sum = &mut all[at];
        (sum.seconds, sum.runs, sum.tests) = (sum.seconds + self.seconds, sum.runs + self.runs, sum.tests + self.tests);
        (sum.lines, sum.bugs) = (sum.lines + self.lines, sum.bugs + self.bugs);
    }
}

impl fmt::Display for Contributor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Seeds => "seeds",
            Self::Symbolic => "symbolic",
            Self::Concolic => "concolic",
            Self::Fuzzer => "fuzzer",
        })
    }
}

/// One reason why inputs were left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Incomplete {
    pub reason: Reason,
    /// How many states it cut short or narrowed.
    pub states: u64,
    /// What and where, as a phrase for the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    pub name: String,
    pub count: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HotVariable {
    pub name: String,
    /// The function that it belongs to, unless it is a global.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// How often it kept a state from merging.
    pub states: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seconds {
    /// Compiling, linking and translating.
    pub prepare: f64,
    pub explore: f64,
    /// What the solver took, on all threads together.
    pub solver: f64,
}

/// The jobs that workers have taken from each other, from the disk or from a cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Jobs {
    pub count: u64,
    pub states: u64,
    pub bytes: u64,
    /// What it took to pack, ship and unpack them.
    pub seconds: f64,
}

impl Jobs {
    pub fn are_none(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, more: Self) {
        self.count += more.count;
        self.states += more.states;
        self.bytes += more.bytes;
        self.seconds += more.seconds;
    }
}

/// Lines of the user's own code that the written tests reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub lines: u64,
    pub lines_total: u64,
    /// Whether these count basic blocks, as they do in a binary without debug information.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts_blocks: bool,
}

impl Coverage {
    /// What is counted.
    pub fn unit(self) -> &'static str {
        if self.counts_blocks { "block" } else { "line" }
    }

    /// As `file:line`, or as `file+0x...` where addresses stand for lines.
    pub fn place(self, file: &str, line: u32) -> String {
        if self.counts_blocks { format!("{file}+{line:#x}") } else { format!("{file}:{line}") }
    }
}

/// A bug in brief. Its test has the rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BugEntry {
    pub kind: BugKind,
    pub file: String,
    pub line: u32,
    pub message: String,
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
    pub test: u64,
    /// Whether its test has repeated natively.
    #[serde(default)]
    pub confirmed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfirmed_because: Option<String>,
}

impl fmt::Display for Incomplete {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}

impl Summary {
    /// Why a run is incomplete. One without a summary has not ended.
    pub fn shortfalls(summary: Option<&Self>) -> Vec<String> {
        match summary {
            Some(summary) if summary.complete => Vec::new(),
            Some(summary) if summary.incomplete_because.is_empty() => vec!["the summary gives no reason".to_owned()],
            Some(summary) => summary.incomplete_because.iter().map(Incomplete::to_string).collect(),
            None => vec!["the run is still going on, or was killed".to_owned()],
        }
    }

    /// The same as a sentence, if it is.
    pub fn shortfall(summary: Option<&Self>) -> Option<String> {
        let reasons = Some(Self::shortfalls(summary)).filter(|all| !all.is_empty())?;
        Some(format!("Incomplete: {}", reasons.join(". ")))
    }

    /// Enters the bug of `test`, and returns it, if it has one of a kind and place that is not yet known.
    pub fn add_bug<'t>(&mut self, test: &'t Test) -> Option<&'t Bug> {
        let bug = test.outcome.bug()?;
        if self.bugs.iter().any(|known| known.is(bug)) {
            return None;
        }
        self.bugs.push(BugEntry::new(bug, test.id));
        Some(bug)
    }
}

impl BugEntry {
    pub fn new(bug: &Bug, test: u64) -> Self {
        let Bug { kind, file, line, message, exception, .. } = bug.clone();
        Self { kind, file, line, message, exception, test, confirmed: false, unconfirmed_because: None }
    }

    /// Exceptions of two classes are two bugs, also on one line.
    pub fn is(&self, bug: &Bug) -> bool {
        (self.kind, self.line, &self.file, &self.exception) == (bug.kind, bug.line, &bug.file, &bug.exception)
    }
}
