//! Where in the source a run has been: the coverage of each line, its cost, and the first forks and merges.

use crate::Run;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub files: Vec<SourceFile>,
    /// Every line that has forked or cost the solver time.
    pub spots: Vec<Spot>,
    /// A parent comes before its children.
    pub tree: Vec<TreeNode>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceFile {
    /// As a bug names it.
    pub name: String,
    pub path: PathBuf,
    /// Those that have code, in order.
    pub lines: Vec<Line>,
    /// The first line with code of each function, in order. A script has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<(u32, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub line: u32,
    #[serde(flatten)]
    pub reached: Option<Reach>,
}

/// The first test that covers a line, and when it was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub test: u64,
    pub seconds: f32,
}

/// What a line of the user's has cost, with the library code that it calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spot {
    pub file: String,
    pub line: u32,
    pub forks: u64,
    pub solver_seconds: f64,
}

/// The life of a state between two forks. Once the tree is full, a node stands for all that follows it too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeNode {
    /// Its place in the tree's list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    /// The `file:line` of the fork that it starts at, if that is the user's. For a root, `start` or `scouts`.
    pub from: String,
    pub paths: u64,
    /// Those of its paths that end at a bug.
    pub bugs: u64,
    /// Its states that became part of another, and the node of the last such other.
    pub merges: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<usize>,
}

impl Details {
    /// Where the file is that a bug names so.
    pub fn locate(&self, name: &str, run: &Run) -> PathBuf {
        let known = self.files.iter().find(|file| file.name == name);
        known.map_or_else(|| Path::new(&run.folder).join(name), |file| file.path.clone())
    }

    /// Adds a file without its lines, unless it is there.
    pub(crate) fn mention(&mut self, name: &str, run: &Run) {
        if self.files.iter().all(|file| file.name != name) {
            self.files.push(SourceFile {
                name: name.to_owned(),
                path: self.locate(name, run),
                ..SourceFile::default()
            });
        }
    }
}
