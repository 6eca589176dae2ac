//! Why a machine stops, and how a path ends. A guest's bug, a limit of ours and a fault of ours are kept apart.

use crate::Value;
use anabranch_ir::{LocationId, Pc};
use anabranch_pack::Pack;
use anabranch_results::{BugKind, Reason};

/// Why the running instruction did not finish. It has changed nothing, and runs again if the path goes on.
#[derive(Debug)]
pub enum Stop {
    /// Both answers to a question are feasible. The path took one, and the path's solver holds the other.
    Fork,
    /// The time slice is used up.
    Pause,
    /// The program asks something of the kernel: see [`Machine::request`](crate::Machine::request).
    Request,
    End(Box<Outcome>),
}

#[derive(Clone, Debug, Pack)]
pub enum Outcome {
    /// The status has 8 bits.
    Exit(Value),
    Signal(u8),
    /// The program waits for a client that will never come.
    Idle,
    Bug(Bug),
    /// The program exits, and these blocks are lost.
    Leaks(Vec<Bug>),
    /// The harness ruled these inputs out.
    Discarded,
    /// The harness ends the path, and wants no test of it.
    SilentExit,
    /// The engine cannot go on with these inputs.
    Abandoned(Incompleteness),
    /// Something that the user set up does not work, such as an external solver.
    Misuse(String),
    /// The engine is wrong.
    Fault(String),
}

impl From<Outcome> for Stop {
    #[cold]
    fn from(outcome: Outcome) -> Self {
        Self::End(Box::new(outcome))
    }
}

impl Stop {
    pub fn abandon(reason: Reason, detail: impl Into<String>) -> Self {
        Outcome::Abandoned(Incompleteness::new(reason, detail)).into()
    }

    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::abandon(Reason::Unsupported, what)
    }
}

/// Inputs that were left out, which makes a run incomplete.
#[derive(Clone, Debug, Pack)]
pub struct Incompleteness {
    pub reason: Reason,
    pub detail: String,
    /// Where the user's code stood, if the process has gone on since.
    pub site: Option<Pc>,
}

impl Incompleteness {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), site: None }
    }
}

/// A bug of the guest, at the instruction where its process stands. The message holds for the path's model.
#[derive(Clone, Debug, Pack)]
pub struct Bug {
    pub kind: BugKind,
    pub message: String,
    pub notes: Vec<Note>,
    /// The line and column that a compiler's check gave, which are more exact than the instruction's.
    pub position: Option<(u32, u32)>,
    /// The place to blame, if it is not where the process stands.
    pub site: Option<Pc>,
    /// Why a native run need not show it, even with sanitizers.
    pub hidden_because: Option<String>,
}

impl Bug {
    pub fn new(kind: BugKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), notes: Vec::new(), position: None, site: None, hidden_because: None }
    }

    pub fn hidden(self, because: &str) -> Self {
        Self { hidden_because: Some(because.to_owned()), ..self }
    }

    pub fn note(mut self, message: impl Into<String>, site: Option<Site>) -> Self {
        self.notes.extend(site.map(|site| Note { message: message.into(), site }));
        self
    }
}

impl From<Bug> for Stop {
    fn from(bug: Bug) -> Self {
        Outcome::Bug(bug).into()
    }
}

#[derive(Clone, Debug, Pack)]
pub struct Note {
    pub message: String,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, Pack)]
pub enum Site {
    Code(Pc),
    Declaration(LocationId),
}
