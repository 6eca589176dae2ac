//! What ties code to its source: files, locations, and the points that coverage counts.

use crate::{FileId, LocationId, TextId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// The path as the compiler was given it.
    pub name: String,
    /// The folder that `name` is relative to.
    pub folder: String,
    /// False for the headers and sources of system libraries.
    pub user: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    /// From 1, or 0 if it is unknown.
    pub column: u32,
    /// The source's name for the function around it. Empty at file scope.
    pub function: TextId,
    /// The call that this code was inlined at.
    pub inlined_at: Option<LocationId>,
}

/// One way out of a straight run of code, which ends at a call or at the end of its block. To pass a point is to have
/// executed the whole run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Point {
    /// How many instructions of the front end's module the run has.
    pub instructions: u32,
    /// Whether it counts as coverage of the user's code. The failing side of a compiler's check does not.
    pub user: bool,
    /// The user's lines that the run has code on, in the order of the code.
    pub lines: Vec<(FileId, u32)>,
}
