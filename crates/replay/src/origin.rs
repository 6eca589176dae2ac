//! What a run's program was made from. A results folder keeps it, so that the program can be built again.

use anabranch_interpreters::Script;
use anabranch_toolchain::Sources;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    #[serde(flatten)]
    pub sources: Sources,
    /// If the program is an interpreter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<Script>,
}

impl Origin {
    /// What makes the program that is prepared now another than this one, as a phrase.
    pub fn difference(&self, now: &Self) -> Option<String> {
        let is_moved =
            || (self.script != now.script).then(|| "the script's modules are now searched elsewhere".to_owned());
        self.sources.difference(&now.sources).or_else(is_moved)
    }
}
