//! Bugs that the user accepts.

use crate::BugKind;
use serde::{Deserialize, Serialize};
use std::{fmt, path::Path, str::FromStr};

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

impl Suppression {
    /// A function may be named without its scopes, and a file without its folders.
    pub fn names(&self, function: &str, line: Option<(&Path, u32)>) -> bool {
        let is_file = |name: &str, file: &Path| file.ends_with(name.strip_prefix("./").unwrap_or(name));
        let is_line = |(file, line): (&Path, u32)| {
            is_file(&self.place, file)
                || self
                    .place
                    .rsplit_once(':')
                    .is_some_and(|(name, number)| number.parse() == Ok(line) && is_file(name, file))
        };
        let scopes = function.strip_suffix(&self.place);
        scopes.is_some_and(|it| it.is_empty() || it.ends_with("::") || it.ends_with('.')) || line.is_some_and(is_line)
    }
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
