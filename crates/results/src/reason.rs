//! Every reason why a run can be incomplete.

use anabranch_pack::Pack;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Pack)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    MaxTime,
    Interrupted,
    StopOnBug,
    /// `--record-trace` stops after one concolic run.
    Recorded,
    /// The program does something that the model lacks.
    Unsupported,
    SolverTimeout,
    Concretization,
    /// An object is larger than the engine can hold.
    ObjectSize,
    /// Some schedules of threads, processes or signals were left out.
    ThreadSchedules,
    /// The program went through the elements of a collection in one order, where its language leaves that open.
    Order,
    /// A path executed more instructions than it may.
    MaxInstructions,
    /// A loop or a recursion goes on past the bound of bounded model checking.
    Unwind,
    /// A function of a native library was called.
    NativeCall,
    /// A kind of bug is turned off, and there is no telling what the program does after it.
    UncheckedBug,
    /// A concolic run took another path than it was solved for.
    Divergence,
    /// No input meets the assumptions.
    Vacuous,
    /// A native run disagrees with a test.
    ModelMismatch,
    EngineFault,
    /// The run ended with an error that is not the engine's, such as a full disk.
    Error,

    /// A job of a cluster was killed each time that it ran.
    MaxMemory,
    /// A later release has written a reason that this one does not know.
    #[serde(other)]
    Unknown,
}

impl Reason {
    /// Its name in `summary.json`.
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
    }
}

/// A phrase for the user. A reason whose detail says enough is shown by its name.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MaxTime => "the time ran out; --max-time sets it",
            Self::MaxMemory => {
                "a job was killed again and again, as it is for lack of memory; resume with a lower --max-memory"
            }
            Self::Interrupted => "the run was interrupted",
            Self::StopOnBug => "the run stopped at its first bug",
            Self::SolverTimeout => "a query was too hard; see --max-conflicts and --external-solver",
            Self::Recorded => "one run was recorded; `anabranch derive` makes new inputs from its trace",
            Self::Vacuous => "no input meets the assumptions, so nothing is proved",
            Self::ModelMismatch => "a native run disagrees with the engine",
            Self::Unwind => "the bound was not enough",
            other => return f.write_str(&other.name()),
        })
    }
}
