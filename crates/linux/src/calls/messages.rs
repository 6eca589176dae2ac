//! Sending and receiving on sockets.

use super::Kernel;
use super::arguments::{masked, pack};
use super::poll::{ERR, HUP, IN, OUT, RDHUP, WRBAND, when};
use super::tasks::SIGPIPE;
use crate::descriptors::{O_NONBLOCK, Open};
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{InodeId, Time};
use crate::sockets::{Address, Message, Phase, Socket};
use anabranch_machine::{Bytes, Value};
use linux_raw_sys::net::{
    AF_UNIX, MSG_CMSG_CLOEXEC, MSG_DONTWAIT, MSG_MORE, MSG_NOSIGNAL, MSG_PEEK, MSG_TRUNC, MSG_WAITALL,
};

/// So many unread bytes fit on every machine, and so many messages of the smallest size.
pub const BUFFER: usize = 128 << 10;
const MOST_DATAGRAMS: usize = 10;
const LARGEST_DATAGRAM: usize = 65_507;

impl Kernel<'_, '_> {
    /// Whether nothing more will come to a stream.
    fn is_at_end(&self, socket: &Socket) -> bool {
        socket.reads_no_more
            || socket.is_stream
                && match (&socket.phase, socket.peer) {
                    (Phase::Connected(other), _) => {
                        !self.is_alive(*other) || self.socket_at(*other).is_some_and(|it| it.writes_no_more)
                    }
                    (_, Some(index)) => self.peer_has_closed(index),
                    _ => false,
                }
    }

    /// Whether the other end was closed before it had read all.
    fn is_reset(&self, socket: &Socket) -> bool {
        let is_dropped =
            |other: InodeId| !self.is_alive(other) && self.socket_at(other).is_some_and(|it| !it.inbox.is_empty());
        socket.is_stream && !socket.was_reset && matches!(socket.phase, Phase::Connected(other) if is_dropped(other))
    }

    pub(super) fn socket_events(&self, socket: &Socket) -> u32 {
        let (is_at_end, has_peer) =
            (self.is_at_end(socket), socket.peer.is_some_and(|index| !self.peer_has_closed(index)));
        let is_gone = matches!(socket.phase, Phase::Connected(other) if socket.family == AF_UNIX && socket.is_stream && !self.is_alive(other));
        let is_broken = socket.error != 0 || self.is_reset(socket);
        match &socket.phase {
            Phase::Listening { queue, .. } => when(!queue.is_empty(), IN) | when(socket.reads_no_more, HUP),
            Phase::Unconnected if socket.is_stream && socket.remote.is_none() => {
                OUT | WRBAND | HUP | when(is_broken, ERR | IN)
            }
            _ => {
                OUT | when(socket.family == AF_UNIX || !socket.is_stream, WRBAND)
                    | when(!socket.inbox.is_empty() || is_at_end || has_peer, IN)
                    | when(is_at_end, RDHUP)
                    | when(is_gone || is_broken || socket.was_reset || is_at_end && socket.writes_no_more, HUP)
                    | when(is_broken, ERR)
            }
        }
    }

    /// For a call that has found nothing.
    pub(super) fn wait_for_socket<T>(&mut self, open: &Open, does_not_wait: bool, timeout: Option<Time>) -> Result<T> {
        require(open.flags & O_NONBLOCK == 0 && !does_not_wait, Errno::EAGAIN)?;
        if self.is_server(open.inode) {
            self.system_mut().tasks.await_client();
        }
        self.wait_for(timeout).and(Err(Errno::EAGAIN.into()))
    }

    /// Returns what the call does, and whether a datagram was cut.
    pub(super) fn receive_from(
        &mut self,
        fd: &Value,
        buffers: &[(Value, Value)],
        flags: &Value,
        source: (&Value, &Value),
    ) -> Result<(u64, bool)> {
        let known = MSG_PEEK | MSG_DONTWAIT | MSG_WAITALL | MSG_TRUNC | MSG_NOSIGNAL | MSG_CMSG_CLOEXEC;
        if !self.is_below(&masked(flags, !known), 1)? {
            return unsupported("receiving urgent data or errors");
        }
        let (flags, (open, socket)) = (self.bits(flags, known)?, self.socket_of(fd)?);
        if socket.is_stream && socket.remote.is_none() {
            return Err(if socket.family == AF_UNIX { Errno::EINVAL } else { Errno::ENOTCONN }.into());
        }
        let wanted =
            buffers.iter().fold(0u64, |sum, (_, length)| sum.saturating_add(length.as_concrete().unwrap_or(u64::MAX)));
        let does_not_wait = flags & MSG_DONTWAIT != 0 || open.flags & O_NONBLOCK != 0;
        let is_whole = flags & MSG_WAITALL != 0 && socket.is_stream && !does_not_wait;
        if wanted == 0 && socket.is_stream {
            return Ok((0, false));
        }
        self.let_piece_arrive(open.inode, wanted, (is_whole, does_not_wait))?;
        let (_, mut socket) = self.socket_of(fd)?;
        if socket.inbox.is_empty() && self.is_reset(&socket) {
            self.change_socket(open.inode, |it| it.was_reset = true);
            return Err(Errno::ECONNRESET.into());
        }
        let is_short =
            socket.inbox.is_empty() || is_whole && socket.peer.is_none() && (socket.unread() as u64) < wanted;
        if is_short && !self.is_at_end(&socket) {
            return self.wait_for_socket(&open, does_not_wait, socket.timeout_for_reads());
        }
        let Some(Message { bytes, from }) = socket.inbox.pop_front() else { return Ok((0, false)) };
        let (lengths, total) = self.portions(buffers, &(bytes.len() as u64).into())?;
        if socket.is_stream || from == Address::Unnamed {
            if !self.is_null(source.0)? {
                self.put(source.1, &Bytes::zeros(4))?;
            }
        } else {
            self.put_address(socket.family, &from, source)?;
        }
        self.scatter(buffers, lengths, &bytes)?;
        let is_cut = !socket.is_stream && total < bytes.len() as u64;
        if socket.is_stream && total < bytes.len() as u64 {
            socket.inbox.push_front(Message { bytes: bytes.slice(total as usize..bytes.len()).into(), from });
        }
        if flags & MSG_PEEK == 0 {
            self.set_socket(open.inode, socket);
        }
        Ok((if is_cut && flags & MSG_TRUNC != 0 { bytes.len() as u64 } else { total }, is_cut))
    }

    pub(super) fn send_to(
        &mut self,
        fd: &Value,
        buffers: &[(Value, Value)],
        flags: &Value,
        (address, length): (&Value, &Value),
    ) -> Result<u64> {
        if !self.is_below(&masked(flags, !(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE)), 1)? {
            return unsupported("sending urgent data, or with a flag for routing");
        }
        let (is_quiet, (open, socket)) = (self.bits(flags, MSG_NOSIGNAL)? != 0, self.socket_of(fd)?);
        let destination = match socket.is_stream || self.is_null(address)? {
            true => None,
            false => Some(self.destination(socket.family, address, length)?),
        };
        if destination == Some(None) {
            self.leave_model("a datagram to another machine");
            return Err(Errno::ENETUNREACH.into());
        }
        let bytes = self.gather(buffers)?;
        self.send_bytes(open.inode, bytes, destination.flatten(), is_quiet)
    }

    pub(super) fn send_bytes(
        &mut self,
        inode: InodeId,
        bytes: Bytes,
        destination: Option<Address>,
        is_quiet: bool,
    ) -> Result<u64> {
        let (Some(socket), total) = (self.socket_at(inode).cloned(), bytes.len() as u64) else {
            return Err(Errno::ENOTSOCK.into());
        };
        let is_local = socket.family == AF_UNIX;
        let is_gone = matches!(socket.phase, Phase::Connected(other) if !self.is_alive(other) || is_local && self.socket_at(other).is_some_and(|it| it.reads_no_more));
        if !is_local && self.is_reset(&socket) {
            self.change_socket(inode, |it| it.was_reset = true);
            return Err(Errno::ECONNRESET.into());
        }
        if socket.writes_no_more
            || socket.is_stream && (socket.was_reset || is_gone && is_local || socket.remote.is_none() && !is_local)
        {
            return if is_quiet { Ok(()) } else { self.raise(SIGPIPE) }.and(Err(Errno::EPIPE.into()));
        }
        require(socket.is_stream || bytes.len() <= LARGEST_DATAGRAM || is_local, Errno::EMSGSIZE)?;
        let receiver = match (&socket.phase, destination.as_ref().or(socket.remote.as_ref())) {
            (_, None) => return Err(if is_local { Errno::ENOTCONN } else { Errno::EDESTADDRREQ }.into()),
            (&Phase::Connected(other), _) if destination.is_none() => Some(other).filter(|_| !is_gone),
            (_, Some(address)) => self.receiver(&socket, address).filter(|_| !socket.is_stream),
        };
        let from = self.source(&socket);
        let Some((receiver, mut other)) = receiver.and_then(|it| Some((it, self.socket_at(it)?.clone()))) else {
            require(!is_local || socket.peer.is_some(), Errno::ECONNREFUSED)?;
            if socket.peer.is_none() && !socket.is_stream {
                self.leave_model("a datagram to a server that the program is not");
            }
            self.change_socket(inode, |it| it.was_reset |= is_gone);
            return Ok(total);
        };
        if other.unread() + bytes.len() > BUFFER || other.inbox.len() >= MOST_DATAGRAMS {
            return unsupported("a socket's buffer may be full, at a size that differs between machines");
        }
        match other.inbox.back_mut().filter(|_| socket.is_stream) {
            Some(last) => triomphe::Arc::make_mut(&mut last.bytes).append(&bytes),
            None if socket.is_stream && total == 0 => {}
            None => other.inbox.push_back(Message { bytes: bytes.into(), from: from.clone() }),
        }
        self.set_socket(receiver, other);
        if socket.local == Address::Unnamed {
            self.change_socket(inode, |it| it.local = from);
        }
        self.system_mut().announce(receiver);
        Ok(total)
    }

    /// The buffers of a `struct msghdr`.
    fn buffers_of(&mut self, header: &Value) -> Result<Vec<(Value, Value)>> {
        let (vectors, count) = (self.field(header, 2)?, self.field(header, 3)?);
        self.vectors(&vectors, &count)
    }

    pub(super) fn sendmsg(&mut self, fd: &Value, header: &Value, flags: &Value) -> Result<u64> {
        let (address, length, control) = (self.field(header, 0)?, self.field(header, 1)?, self.field(header, 5)?);
        if !self.is_below(&super::arguments::low(&control), 1)? {
            return unsupported("sendmsg with a control message");
        }
        let buffers = self.buffers_of(header)?;
        self.send_to(fd, &buffers, flags, (&address, &length))
    }

    pub(super) fn recvmsg(&mut self, fd: &Value, header: &Value, flags: &Value) -> Result<u64> {
        let (address, buffers) = (self.field(header, 0)?, self.buffers_of(header)?);
        self.machine.check_write(header, 52)?;
        let (total, is_cut) = self.receive_from(fd, &buffers, flags, (&address, &header.offset(&8.into())))?;
        self.put(&header.offset(&40.into()), &pack(&[0, when(is_cut, MSG_TRUNC).into()]).slice(0..12)).map(|_| total)
    }
}
