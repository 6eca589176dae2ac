//! Everything that the user decides about a run. The command line and the library each fill in a [`Config`], a results
//! folder stores it, and `resume` reads it back.

mod validate;

use anabranch_explore::{Argument, Fuzzing, Options};
use anabranch_interpreters::{LanguageId, ScriptOptions};
use anabranch_results::BugKind;
use anabranch_runtime::Limits;
use anabranch_toolchain::Request;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// Results folders store this, so a field that is added needs a default, and one that is renamed needs an alias.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    /// Its checks are set from `options`.
    pub request: Request,
    pub script: ScriptOptions,
    pub options: Options,
    pub limits: RunLimits,
    /// Whether `abort` is a bug also in a program that uses it to assume.
    pub checks_abort: bool,
    pub corpus: Vec<OsString>,
    pub libraries: Vec<PathBuf>,
    /// Whether the run saves its states, so that it can be resumed.
    pub saves: bool,
    /// The results folder, unless it is to be a new numbered one.
    #[serde(skip)]
    pub output: Option<PathBuf>,
}

/// The options that may differ when a run is resumed. One that is `None` has its default.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunLimits {
    pub require_complete: bool,
    /// Whether the run repeats its bugs and some of its tests natively.
    pub confirm: Option<bool>,
    pub max_memory: Option<u64>,
    pub jobs: Option<usize>,
    pub save_every: Option<Duration>,
    /// A resumed run does not inherit these.
    #[serde(skip)]
    pub max_time: Option<Duration>,
    #[serde(skip)]
    pub stop_on_bug: bool,
    /// The address of a Ray cluster.
    #[serde(skip)]
    pub cluster: Option<String>,
}

pub(crate) fn default_jobs() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub(crate) fn default_memory() -> Option<u64> {
    anabranch_runtime::available_memory().map(|bytes| bytes / 2)
}

/// The least and the greatest number of a group of symbolic arguments, and their length.
pub(crate) fn group(argument: &Argument) -> Option<[usize; 3]> {
    match *argument {
        Argument::Symbolic { min, max, length } => Some([min, max, length]),
        Argument::Concrete(_) => None,
    }
}

impl Config {
    pub fn new(inputs: Vec<PathBuf>) -> Self {
        // A package of Python stands for its first module.
        let inputs =
            inputs.into_iter().map(|it| Some(it.join("__init__.py")).filter(|it| it.is_file()).unwrap_or(it)).collect();
        let mut config = Self { request: Request { inputs, ..Request::default() }, ..Self::default() };
        config.options.disabled = BugKind::ALL.iter().copied().filter(|kind| !kind.on_by_default()).collect();
        config.options.fuzzing = Fuzzing::Beside;
        config.options.all_tests = config.script_input().is_some();
        config
    }

    pub fn script_input(&self) -> Option<&PathBuf> {
        self.request.inputs.iter().find(|input| LanguageId::is_script(input))
    }

    /// The limits on this machine.
    pub fn runtime_limits(&self) -> Limits {
        let RunLimits { max_time, stop_on_bug, jobs, max_memory, save_every, .. } = self.limits;
        let (jobs, max_memory) = (jobs.unwrap_or_else(default_jobs), max_memory.or_else(default_memory));
        Limits { max_time, stop_on_bug, jobs, max_memory, saves: self.saves, save_every, ..Limits::default() }
    }
}

impl RunLimits {
    /// With what it leaves open taken from the run's first limits.
    pub fn after(self, first: &Self) -> Self {
        Self {
            require_complete: self.require_complete || first.require_complete,
            confirm: self.confirm.or(first.confirm),
            max_memory: self.max_memory.or(first.max_memory),
            jobs: self.jobs.or(first.jobs),
            save_every: self.save_every.or(first.save_every),
            ..self
        }
    }
}
