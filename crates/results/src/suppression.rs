//! Bugs that the user accepts.

use crate::BugKind;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// What `--suppress KIND:PLACE` says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Suppression {
    pub kind: BugKind,
    /// A function, a file, or `FILE:LINE`.
    pub place: String,
}

/// A place at which a suppression has kept a bug from being reported.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Suppressed {
    #[serde(flatten)]
    pub by: Suppression,
    pub file: String,
    pub line: u32,
}

impl FromStr for Suppression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = "give a kind and a function, a file or a line, such as out-of-bounds:hash or leak:main.c:12";
        let (kind, place) = text.split_once(':').filter(|(_, place)| !place.is_empty()).ok_or(form)?;
        Ok(Self { kind: kind.parse::<BugKind>().map_err(|error| error.to_string())?, place: place.to_owned() })
    }
}

impl fmt::Display for Suppression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.place)
    }
}
