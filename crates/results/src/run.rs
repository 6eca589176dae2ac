//! How a run was started: what `show` and `replay` need beside its tests.

use crate::{BugKind, bytes};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// The version of Anabranch that made the run.
    pub version: String,
    /// The command line, for people to read.
    pub command: Vec<String>,
    /// The working folder, which the paths of source files are relative to.
    pub folder: String,
    /// The program's `argv[0]`.
    pub name: String,
    /// The program's environment, as `NAME=VALUE`.
    #[serde(with = "bytes::list")]
    pub environment: Vec<Vec<u8>>,
    /// The host's files and folders that the program saw, as the user named them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<PathBuf>,
    /// For each concrete argument `None`, and for each group of symbolic ones its least and greatest number and their
    /// length.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Option<[usize; 3]>>,
    /// The kinds of bug that were not looked for.
    pub disabled: Vec<BugKind>,
    /// The configuration that `resume` reads back, if the run saves its states.
    #[serde(skip_serializing_if = "serde_json::Value::is_null")]
    pub config: serde_json::Value,
    /// What the first release stored in place of `config`: the exact words of the command line.
    #[serde(with = "bytes::list", skip_serializing_if = "Vec::is_empty")]
    pub resume: Vec<Vec<u8>>,
    /// What the toolchain needs to build the program natively.
    pub origin: serde_json::Value,
}

impl Run {
    /// As the user named them.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &str> {
        self.origin["inputs"].as_array().into_iter().flatten().filter_map(|it| it.as_str())
    }

    pub fn saves_states(&self) -> bool {
        !self.config.is_null() || !self.resume.is_empty()
    }
}
