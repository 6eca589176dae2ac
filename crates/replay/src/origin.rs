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
    /// If the run's functions are programs of their own, as the targets of cargo-fuzz are, each with its name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<(String, Sources)>,
}

impl Origin {
    /// Those of the program that a test is for.
    pub fn sources_of(&self, test: &anabranch_results::Test) -> &Sources {
        self.programs.iter().find(|(name, _)| test.function.as_ref() == Some(name)).map_or(&self.sources, |it| &it.1)
    }

    /// What makes the program that is prepared now another than this one, as a phrase.
    pub fn difference(&self, now: &Self) -> Option<String> {
        let is_moved =
            || (self.script != now.script).then(|| "the script's modules are now searched elsewhere".to_owned());
        self.sources.difference(&now.sources).or_else(is_moved)
    }
}
