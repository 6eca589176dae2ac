//! The state of a socket. The only network is the loopback interface.

use crate::files::{InodeId, Name};
use anabranch_machine::Bytes;
use anabranch_pack::Pack;
use std::collections::{BTreeMap, VecDeque};
use triomphe::Arc;

#[derive(Clone, Default, PartialEq, Pack)]
pub enum Address {
    #[default]
    Unnamed,
    /// The bytes of the host's address, which are 4 or 16.
    Internet { host: Vec<u8>, port: u32 },
    /// A name in the file system has its inode. An abstract one starts with a NUL.
    Local { name: Name, inode: Option<InodeId> },
}

#[derive(Clone, Default, PartialEq, Pack)]
pub enum Phase {
    #[default]
    Unconnected,
    /// With the connections that wait to be accepted.
    Listening {
        queue: VecDeque<InodeId>,
        backlog: u32,
    },
    Connected(InodeId),
}

#[derive(Clone, Pack)]
pub struct Message {
    pub bytes: Arc<Bytes>,
    pub from: Address,
}

impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        self.from == other.from && self.bytes.is_plainly(&other.bytes)
    }
}

/// One of no family is a socket's name in the file system.
#[derive(Clone, Default, PartialEq, Pack)]
pub struct Socket {
    pub family: u32,
    pub is_stream: bool,
    pub local: Address,
    pub remote: Option<Address>,
    pub phase: Phase,
    /// Which of the test's peers is at its other end.
    pub peer: Option<usize>,
    pub inbox: VecDeque<Message>,
    pub reads_no_more: bool,
    pub writes_no_more: bool,
    /// Whether it has sent to a closed end, which has answered with a reset.
    pub was_reset: bool,
    /// What `SO_ERROR` gives.
    pub error: u32,
    /// By level and name.
    pub options: BTreeMap<(u32, u32), Vec<u8>>,
}

impl Address {
    pub fn port(&self) -> Option<u32> {
        if let Self::Internet { port, .. } = self { Some(*port) } else { None }
    }

    pub fn is_any(&self) -> bool {
        matches!(self, Self::Internet { host, .. } if host.iter().all(|&byte| byte == 0))
    }

    /// The loopback interface's own address in the family that has addresses of this size.
    pub fn loopback(size: usize, port: u32) -> Self {
        Self::Internet { host: if size == 4 { vec![127, 0, 0, 1] } else { [[0; 15].as_slice(), &[1]].concat() }, port }
    }

    /// Whether a socket that is bound to this gets what is sent to `other`.
    pub fn receives(&self, other: &Address) -> bool {
        match (self, other) {
            (Self::Internet { host, port }, Self::Internet { host: theirs, port: their_port }) => {
                port == their_port && host.len() == theirs.len() && (self.is_any() || host == theirs)
            }
            (Self::Local { inode: Some(ours), .. }, Self::Local { inode, .. }) => Some(*ours) == *inode,
            (Self::Local { .. }, _) => self == other,
            _ => false,
        }
    }
}

impl Socket {
    /// What both ends of its connection have in common.
    pub fn connection(&self, own: InodeId) -> Option<InodeId> {
        match self.phase {
            Phase::Connected(other) => Some(InodeId(own.0.min(other.0))),
            _ => self.peer.map(|_| own),
        }
    }

    pub fn has_scripted_peer(&self) -> bool {
        self.peer.is_some()
    }

    pub fn unread(&self) -> usize {
        self.inbox.iter().map(|message| message.bytes.len()).sum()
    }
}
