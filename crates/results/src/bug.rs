//! A bug in the program under test: its kind, its place and its description.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

macro_rules! kinds {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum BugKind {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl BugKind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

kinds! {
    Assertion "assertion",
    Abort "abort",
    DivisionByZero "division-by-zero",
    SignedOverflow "signed-overflow",
    InvalidShift "invalid-shift",
    OutOfBounds "out-of-bounds",
    NullDereference "null-dereference",
    UseAfterFree "use-after-free",
    DoubleFree "double-free",
    InvalidFree "invalid-free",
    OverlappingCopy "overlapping-copy",
    ReadOnlyWrite "read-only-write",
    InvalidCall "invalid-call",
    Unreachable "unreachable",
    StackOverflow "stack-overflow",
    Panic "panic",
    Exception "exception",
    Hang "hang",
    Uninitialized "uninitialized",
    Leak "leak",
    MismatchedFree "mismatched-free",
    MisalignedAccess "misaligned-access",
    InvalidValue "invalid-value",
    DataRace "data-race",
}

anabranch_pack::plain!(BugKind);

impl BugKind {
    /// Whether a native process surely ends here, so that no behaviour lies beyond.
    pub fn is_fatal(self) -> bool {
        use BugKind::*;
        matches!(self, Assertion | Abort | DivisionByZero | NullDereference | ReadOnlyWrite | StackOverflow)
            || matches!(self, Panic | Exception | Hang | Leak | MisalignedAccess)
    }

    pub fn on_by_default(self) -> bool {
        self != Self::Leak
    }
}

impl fmt::Display for BugKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no kind of bug; the kinds are {kinds}", kinds = kind_names())]
pub struct UnknownKind(String);

fn kind_names() -> String {
    BugKind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
}

impl FromStr for BugKind {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<Self, UnknownKind> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name).ok_or_else(|| UnknownKind(name.to_owned()))
    }
}

/// A place in a call stack. Lines and columns count from 1, and 0 is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// Empty at file scope.
    pub function: String,
    /// `None` outside the user's own code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
    /// In machine code that has no source, the disassembly of the instruction. `line` is then its address in `file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
}

impl Frame {
    /// As `file:line`, or as `file+0x...` in machine code.
    pub fn place(&self) -> Option<String> {
        let (file, line) = (self.file.as_ref()?, self.line);
        Some(if self.instruction.is_some() { format!("{file}+{line:#x}") } else { format!("{file}:{line}") })
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.place(), self.function.as_str()) {
            (Some(place), "") => f.write_str(&place),
            (Some(place), function) => write!(f, "{function} at {place}"),
            (None, function) => f.write_str(function),
        }
    }
}

/// A further fact about a bug, such as "allocated here".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bug {
    pub kind: BugKind,
    /// With `line` and `column`, the innermost frame in the user's own code. Empty if there is no debug information.
    pub file: String,
    pub line: u32,
    #[serde(default)]
    pub column: u32,
    pub message: String,
    /// The name of a Python exception's class.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
    /// Innermost first, library frames too.
    #[serde(default)]
    pub stack: Vec<Frame>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Why a native run need not show it, even with sanitizers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden_because: Option<String>,
}

impl Bug {
    /// The faulty instruction, if the place is in machine code that has no source.
    pub fn instruction(&self) -> Option<&str> {
        self.stack.iter().find(|it| it.file.is_some())?.instruction.as_deref()
    }

    pub fn new(kind: BugKind, file: String, line: u32, message: String) -> Self {
        Self {
            kind,
            file,
            line,
            column: 0,
            message,
            exception: None,
            stack: Vec::new(),
            notes: Vec::new(),
            hidden_because: None,
        }
    }
}
