//! A test: the inputs of one whole run of the program, and what it does on them.

use crate::{Bug, Input, Value, World, bytes};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::{collections::BTreeMap, fmt};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// From 1, in the order of `tests.jsonl`.
    pub id: u64,
    /// Which function it calls, in a run of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// In the order in which the program made them.
    pub inputs: Vec<Input>,
    /// The values that a generated harness has drawn in order to build composite inputs. A replay hands them out again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Value>,
    /// All arguments but `argv[0]`, the concrete ones too.
    #[serde(default, with = "bytes::list", skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Vec<u8>>,
    #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub stdin: Vec<u8>,
    /// The files in the working folder when the program starts.
    #[serde(default, with = "bytes::map", skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Vec<u8>>,
    /// A bug's test makes no claim about it.
    #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub stdout: Vec<u8>,
    #[serde(flatten)]
    pub world: World,
    pub outcome: Outcome,
    /// What the function under test has returned, and what its pointers and references lead to afterwards.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<Input>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Dependence>,
}

/// What a test's outcome may depend on beside its inputs, and a native run has to match or cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dependence {
    Clock,
    Randomness,
    Machine,
    /// The order of threads, of processes, or of the elements of a set.
    Order,
    /// The path goes on past a bug that is suppressed.
    Suppression,
    /// The path meets something that the engine lacks.
    Unmodelled,
    /// The program can tell that standard output is buffered.
    Buffering,
    /// A call fails on the path that a native run cannot make fail.
    Failure,
    /// The program opens a pseudo-terminal.
    Terminals,
    /// It runs `/bin/sh`.
    Shell,
}

/// What a run of the program is given: a test without its claims.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stimulus {
    pub inputs: Vec<Input>,
    pub args: Vec<Vec<u8>>,
    pub stdin: Vec<u8>,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl From<Test> for Stimulus {
    fn from(Test { inputs, args, stdin, files, .. }: Test) -> Self {
        Self { inputs, args, stdin, files }
    }
}

impl Stimulus {
    /// The bytes, if they all come from one place: stdin, a file, or the harness. Arguments do not count.
    pub fn raw(&self) -> Option<Vec<u8>> {
        let is_number = |input: &Input| !matches!(input.value, Value::Bytes(_) | Value::Str(_));
        // A fuzz target's test has the length after the bytes.
        let inputs = match &self.inputs[..] {
            [bytes, length]
                if length.value == Value::Int { negative: false, magnitude: bytes.bytes().len() as u128 } =>
            {
                &self.inputs[..1]
            }
            all => all,
        };
        let harness = (!inputs.is_empty()).then(|| inputs.iter().flat_map(Input::bytes).copied().collect());
        let stdin = Some(self.stdin.clone()).filter(|bytes| !bytes.is_empty());
        let mut parts = self.files.values().cloned().chain(harness).chain(stdin);
        parts.next().filter(|_| parts.next().is_none() && !inputs.iter().any(is_number))
    }
}

/// How a run of the program ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Exit(u8),
    /// Death by a signal that is no bug: one that the program sent to itself, or that of a check that is turned off.
    Signal(u8),
    /// The program is a server, and waits for a client that will never come.
    Idle,
    /// The function under test returns this, in the notation of its language.
    Return(String),
    /// A script's exception that is allowed, with the name of its class if it has one.
    Raise {
        exception: Option<String>,
        message: String,
    },
    Bug(Bug),
}

impl Default for Outcome {
    fn default() -> Self {
        Self::Exit(0)
    }
}

impl Outcome {
    pub fn bug(&self) -> Option<&Bug> {
        match self {
            Self::Bug(bug) => Some(bug),
            Self::Exit(_) | Self::Signal(_) | Self::Idle | Self::Return(_) | Self::Raise { .. } => None,
        }
    }
}

/// What a test says that the program does.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Exit(code) => format!("exits with status {code}"),
            Self::Signal(signal) => format!("is killed by signal {signal}"),
            Self::Idle => "waits for another client".to_owned(),
            Self::Return(repr) if repr == "void" || repr.is_empty() => "returns".to_owned(),
            Self::Return(repr) => format!("returns {repr}"),
            Self::Raise { message, .. } => format!("raises the allowed `{message}`"),
            Self::Bug(bug) if bug.file.is_empty() => format!("has a bug[{}]", bug.kind),
            Self::Bug(bug) if bug.instruction().is_some() => {
                format!("has a bug[{}] at {}+{:#x}", bug.kind, bug.file, bug.line)
            }
            Self::Bug(bug) => format!("has a bug[{}] at {}:{}", bug.kind, bug.file, bug.line),
        };
        f.write_str(&text.replace(char::is_control, "?"))
    }
}

/// An outcome is stored flat, with `bug` beside the fields of either an [`Ending`] or a [`Bug`].
#[derive(Serialize, Deserialize)]
struct Stored<T> {
    bug: bool,
    #[serde(flatten)]
    detail: T,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Ending {
    Exit {
        code: u8,
    },
    Signal {
        signal: u8,
    },
    Idle,
    Return {
        repr: String,
    },
    Exception {
        #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
        exception: Option<String>,
        #[serde(default)]
        message: String,
    },
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Exit(code) => Stored { bug: false, detail: Ending::Exit { code } }.serialize(serializer),
            Self::Signal(signal) => Stored { bug: false, detail: Ending::Signal { signal } }.serialize(serializer),
            Self::Idle => Stored { bug: false, detail: Ending::Idle }.serialize(serializer),
            Self::Return(ref repr) => {
                Stored { bug: false, detail: Ending::Return { repr: repr.clone() } }.serialize(serializer)
            }
            Self::Raise { ref exception, ref message } => {
                let detail = Ending::Exception { exception: exception.clone(), message: message.clone() };
                Stored { bug: false, detail }.serialize(serializer)
            }
            Self::Bug(ref detail) => Stored { bug: true, detail }.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Outcome {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { bug, detail } = Stored::<serde_json::Value>::deserialize(deserializer)?;
        if bug {
            return Bug::deserialize(detail).map(Self::Bug).map_err(D::Error::custom);
        }
        Ok(match Ending::deserialize(detail).map_err(D::Error::custom)? {
            Ending::Exit { code } => Self::Exit(code),
            Ending::Signal { signal } => Self::Signal(signal),
            Ending::Idle => Self::Idle,
            Ending::Return { repr } => Self::Return(repr),
            Ending::Exception { exception, message } => Self::Raise { exception, message },
        })
    }
}
