//! What a test needs beside its bytes in order to repeat: its schedule, its failures, its peers, the time and chance.

use crate::bytes;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct World {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub schedule: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    /// In the order in which the program listens or connects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sockets: Vec<Peer>,
    /// The second since 1970 at which the clock starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<u32>,
    /// What the sources of randomness give.
    #[serde(with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub random: Vec<u8>,
    /// The symbolic variables that are set.
    #[serde(with = "bytes::map", skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, Vec<u8>>,
}

/// What one thread does next. Threads and processes are numbered together, from 1 and in the order of their creation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub thread: u32,
    /// For a reader, such as "locks `queue`".
    pub action: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    pub line: u32,
    /// How many of the thread's scheduling points a native run passes in this step.
    pub points: u32,
    /// What the call returns, where a native run must be told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<i64>,
    /// The nanoseconds since the start, after a wait that has moved the clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elapsed: Option<u64>,
    /// The thread that it creates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creates: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub then: Option<Sequel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sequel {
    /// The thread is the only one, and has no scheduling points until it creates another.
    Alone,
    /// A native run cannot be held to the rest.
    Unforced,
}

anabranch_pack::plain!(Sequel, Failure);

/// An allocation or a system call that fails, or that moves fewer bytes than it could.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// The function of the C library that the program has called.
    pub call: String,
    /// Which call of that function it is, from 1. It is 0 for a read or a write, and if the calls cannot be counted.
    pub number: u32,
    /// For a read or a write: its descriptor, and how many bytes have gone that way on it before.
    pub transfer: Option<Transfer>,
    /// The error's number, or 0 for a short read or write.
    pub errno: i32,
    pub error: String,
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    pub descriptor: u32,
    pub is_write: bool,
    pub offset: u64,
    /// What a short one moves.
    pub length: u64,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, number, error, file, line, .. } = self;
        match self.transfer {
            Some(Transfer { descriptor, offset, length, .. }) if self.errno == 0 => {
                write!(f, "{call} moves only {length} of its bytes, from byte {offset} of descriptor {descriptor}")
            }
            Some(Transfer { descriptor, offset, .. }) => {
                write!(f, "{call} fails with {error}, at byte {offset} of descriptor {descriptor}")
            }
            None if *number > 0 => write!(f, "call {number} of {call} fails with {error}"),
            None => write!(f, "{call} fails with {error}"),
        }?;
        if file.is_empty() { Ok(()) } else { write!(f, ", at {file}:{line}") }
    }
}

/// The other end of a connection. It sends its bytes, and then closes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Peer {
    #[serde(with = "hex")]
    pub hex: Vec<u8>,
    /// How many bytes each read of the program's finds, where 0 is one that finds none yet.
    pub pieces: Vec<u32>,
}

impl World {
    /// Whether a native run needs the hooks that force it.
    pub fn needs_hooks(&self) -> bool {
        !(self.schedule.is_empty() && self.failures.is_empty() && self.sockets.is_empty() && self.random.is_empty())
            || self.clock.is_some()
    }
}
