//! The peers of `--sym-socket`. Each sends some symbolic bytes in pieces of any size, reads all that it is sent, and closes
//! its side.

use super::Kernel;
use super::socket::host_size;
use crate::errno::{Errno, Result};
use crate::files::InodeId;
use crate::sockets::{Address, Message, Socket};
use anabranch_machine::{Bytes, Fixed, Peer};
use linux_raw_sys::net::AF_UNIX;

/// The port of the first. A replay binds the same.
const FIRST_PORT: u32 = 20_000;

impl Kernel<'_, '_> {
    /// How much a new peer would send. The C library's own sockets, such as its resolver's, get none: another library has
    /// other ones.
    pub(super) fn peer_bytes(&self) -> Option<u32> {
        let is_the_programs = |call| matches!(call, "bind" | "connect" | "listen" | "syscall");
        self.machine.world().peer_bytes.filter(|_| self.machine.library_call().is_none_or(is_the_programs))
    }

    pub(super) fn new_peer(&mut self) -> Result<Option<usize>> {
        let Some(most) = self.peer_bytes() else {
            self.machine.rely_on(Fixed::Clients);
            return Ok(None);
        };
        let (_, bytes) = self.machine.hidden_bytes(most.into())?;
        self.machine.rely_on(Fixed::Peers);
        let peers = &mut self.machine.solver.path.history_mut().peers;
        peers.push(Peer { has_closed: bytes.is_empty(), bytes, pieces: Vec::new() });
        Ok(Some(peers.len() - 1))
    }

    fn address_of_peer(socket: &Socket, index: usize) -> Address {
        if socket.family == AF_UNIX {
            Address::Unnamed
        } else {
            Address::loopback(host_size(socket.family), FIRST_PORT + index as u32)
        }
    }

    /// The connection that waits as soon as a socket listens.
    pub(super) fn first_client(&mut self, listener: &Socket) -> Result<Option<InodeId>> {
        let Some(index) = self.new_peer()? else { return Ok(None) };
        let (local, remote) = (self.source(listener), Some(Self::address_of_peer(listener, index)));
        Ok(Some(self.add_socket(Socket { local, remote, peer: Some(index), ..listener.clone() })))
    }

    pub(super) fn peer_has_closed(&self, index: usize) -> bool {
        self.machine.solver.path.history.as_ref().and_then(|it| it.peers.get(index)).is_none_or(|peer| peer.has_closed)
    }

    /// Lets the next piece arrive, if the socket has none and its peer has more. A read of `wanted` bytes cannot tell a
    /// longer piece from two. With `may_be_late` it may find that none has arrived yet.
    pub(super) fn let_piece_arrive(
        &mut self,
        inode: InodeId,
        wanted: u64,
        (is_whole, may_be_late): (bool, bool),
    ) -> Result<()> {
        let socket = self.socket_at(inode).filter(|it| it.inbox.is_empty());
        let Some((socket, index)) =
            socket.and_then(|it| Some((it.clone(), it.peer.filter(|&it| !self.peer_has_closed(it))?)))
        else {
            return Ok(());
        };
        let peer = self.machine.solver.path.history_mut().peers[index].clone();
        let sent: u32 = peer.pieces.iter().sum();
        let left = peer.bytes.len() as u32 - sent;
        let most = if socket.is_stream { wanted.min(left.into()) as u32 } else { left };
        // Each is a size, and whether the peer closes after it.
        let mut ways = vec![(most, most == left)];
        ways.extend((u32::from(sent > 0)..most + u32::from(most < left)).rev().map(|size| (size, true)));
        let plain = ways.len();
        ways.extend((1..most).filter(|_| socket.is_stream && !is_whole).map(|size| (size, false)));
        ways.extend((may_be_late && socket.is_stream && peer.pieces.last() != Some(&0)).then_some((0, false)));
        let chosen = self.machine.choose(ways.len())?;
        if chosen >= plain {
            self.machine.deviate();
        }
        let (size, closes) = ways[chosen];
        let record = &mut self.machine.solver.path.history_mut().peers[index];
        record.pieces.extend((size > 0 || !closes).then_some(size));
        record.has_closed = closes;
        let numbers = peer.bytes.start + sent..peer.bytes.start + sent + size;
        let path = &self.machine.solver.path;
        let bytes = if path.follows_model() { path.values(numbers).into() } else { Bytes::inputs(numbers) };
        if size > 0 || !socket.is_stream {
            let from = socket.remote.clone().unwrap_or_else(|| Self::address_of_peer(&socket, index));
            self.change_socket(inode, |it| it.inbox.push_back(Message { bytes: bytes.into(), from }));
        }
        self.system_mut().announce(inode);
        if size == 0 && !closes { Err(Errno::EAGAIN.into()) } else { Ok(()) }
    }
}
