//! Which functions a run calls, and how far their arguments go.

use serde::{Deserialize, Serialize};

const DEPTH: usize = 3;
/// The calls of a sequence under `--api`, and those that prepare an object for a function.
const CALLS: usize = 3;
const PREPARING_CALLS: usize = 2;

/// The options of a run beside `--function` and `--param`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calling {
    pub all_functions: bool,
    pub api: Vec<String>,
    pub constructors: Vec<String>,
    pub calls: Option<usize>,
    pub depth: Option<usize>,
}

impl Calling {
    pub fn depth(&self) -> usize {
        self.depth.unwrap_or(DEPTH)
    }

    pub fn calls(&self) -> usize {
        self.calls.unwrap_or(if self.api.is_empty() { PREPARING_CALLS } else { CALLS })
    }
}

/// All that the user has said of the calls.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub function: Option<&'a str>,
    pub params: &'a [crate::Description],
    pub calling: &'a Calling,
}

impl Wanted<'_> {
    /// Whether the user has asked for calls in place of the program's own `main`.
    pub fn has_calls(self) -> bool {
        self.function.is_some() || self.calling.all_functions || !self.calling.api.is_empty()
    }
}

/// Whether `short` is `name`, with or without the classes, modules or namespaces before it.
pub fn names(short: &str, name: &str) -> bool {
    name.strip_suffix(short.trim_start_matches("::")).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}
