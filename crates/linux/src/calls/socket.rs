//! Making sockets, naming them and connecting them.

use super::arguments::{low, masked, pack};
use super::lookup::WRITE;
use super::{AT_FDCWD, Kernel};
use crate::descriptors::{O_CLOEXEC, O_NONBLOCK, O_RDWR, Open};
use crate::errno::{Errno, Failure, Result, require, unsupported};
use crate::files::{InodeId, Kind, Volume};
use crate::sockets::{Address, Phase, Socket};
use anabranch_expr::Width;
use anabranch_ir::Bits;
use anabranch_machine::{Bytes, Fixed, Value};
use linux_raw_sys::net::{AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM, SOCK_STREAM};

const FIRST_EPHEMERAL_PORT: u32 = 50_000;
const FIRST_UNPRIVILEGED_PORT: u32 = 1024;
const LONGEST_LOCAL_ADDRESS: u64 = 110;

pub fn host_size(family: u32) -> usize {
    if family == AF_INET { 4 } else { 16 }
}

/// A `struct sockaddr`.
fn encoded(family: u32, address: &Address) -> Bytes {
    let mut bytes = (family as u16).to_le_bytes().to_vec();
    match address {
        Address::Unnamed if family == AF_UNIX => {}
        Address::Unnamed => bytes.resize(if family == AF_INET { 16 } else { 28 }, 0),
        Address::Internet { host, port } => {
            bytes.extend((*port as u16).to_be_bytes());
            bytes.extend(if family == AF_INET {
                [host, &[0; 8][..]].concat()
            } else {
                [&[0; 4][..], host, &[0; 4]].concat()
            });
        }
        Address::Local { name, inode } => {
            let terminator = inode.map(|_| Value::ZERO);
            return bytes
                .into_iter()
                .map(|byte| u64::from(byte).into())
                .chain(name.iter().cloned())
                .chain(terminator)
                .collect();
        }
    }
    bytes.into()
}

impl Kernel<'_, '_> {
    /// A new socket, and the flags of its descriptor.
    fn new_socket(&mut self, family: &Value, kind: &Value, protocol: &Value) -> Result<(Socket, u32)> {
        const IPPROTO_TCP: u32 = 6;
        const IPPROTO_UDP: u32 = 17;
        let flags = self.flags(&masked(kind, !15), O_CLOEXEC | O_NONBLOCK)?;
        let Some(family) = self.among(family, &[AF_UNIX, AF_INET, AF_INET6])? else {
            self.leave_model("a socket of another family than AF_UNIX, AF_INET and AF_INET6");
            return Err(Errno::EAFNOSUPPORT.into());
        };
        let Some(kind) = self.among(&masked(kind, 15), &[SOCK_STREAM, SOCK_DGRAM])? else {
            return unsupported("a socket for neither streams nor datagrams");
        };
        let is_stream = kind == SOCK_STREAM;
        let usual = if family == AF_UNIX { AF_UNIX } else { [IPPROTO_UDP, IPPROTO_TCP][usize::from(is_stream)] };
        self.among(protocol, &[0, usual])?.ok_or(Errno::EPROTONOSUPPORT)?;
        Ok((Socket { family, is_stream, ..Socket::default() }, flags))
    }

    pub(super) fn add_socket(&mut self, socket: Socket) -> InodeId {
        self.files_mut().add(Volume::Nameless, Kind::Socket(socket.into()), 0o777.into())
    }

    pub(super) fn set_socket(&mut self, inode: InodeId, socket: Socket) {
        self.system_mut().files.get_mut(inode).kind = Kind::Socket(socket.into());
    }

    pub(super) fn socket_at(&self, inode: InodeId) -> Option<&Socket> {
        if let Kind::Socket(socket) = &self.system.files.get(inode).kind { Some(socket) } else { None }
    }

    pub(super) fn change_socket(&mut self, inode: InodeId, change: impl FnOnce(&mut Socket)) {
        if let Kind::Socket(socket) = &mut self.system_mut().files.get_mut(inode).kind {
            change(socket);
        }
    }

    /// The open file of a descriptor, and a copy of its socket.
    pub(super) fn socket_of(&mut self, fd: &Value) -> Result<(Open, Socket)> {
        let open = self.opened(fd)?;
        let socket = self.socket_at(open.inode).ok_or(Errno::ENOTSOCK)?.clone();
        Ok((open, socket))
    }

    /// Those that any process has open.
    fn sockets(&self) -> impl Iterator<Item = (InodeId, &Socket)> {
        self.system.opens().filter_map(|open| Some((open.inode, self.socket_at(open.inode)?)))
    }

    /// One that waits to be accepted is alive as long as its listener is.
    pub(super) fn is_alive(&self, inode: InodeId) -> bool {
        self.sockets().any(|(own, it)| {
            own == inode || matches!(&it.phase, Phase::Listening { queue, .. } if queue.contains(&inode))
        })
    }

    /// Whether something from outside could come to a socket at any time.
    pub(super) fn is_server(&self, inode: InodeId) -> bool {
        self.socket_at(inode).is_some_and(|it| match it.phase {
            Phase::Listening { .. } => true,
            Phase::Unconnected => !it.is_stream && it.local != Address::Unnamed,
            Phase::Connected(_) => false,
        })
    }

    pub(super) fn socket(&mut self, family: &Value, kind: &Value, protocol: &Value) -> Result<u64> {
        let ((socket, flags), number) = (self.new_socket(family, kind, protocol)?, self.system.lowest_free(0)?);
        let inode = self.add_socket(socket);
        self.system_mut().open(number, inode, O_RDWR | flags);
        Ok(number as u64)
    }

    pub(super) fn socketpair(&mut self, family: &Value, kind: &Value, protocol: &Value, ends: &Value) -> Result<u64> {
        let (socket, flags) = self.new_socket(family, kind, protocol)?;
        require(socket.family == AF_UNIX, Errno::EOPNOTSUPP)?;
        let first = self.system.lowest_free(0)?;
        let second = self.system.lowest_free(first + 1)?;
        self.put(ends, &pack(&[first as u64 | (second as u64) << 32]))?;
        let socket = Socket { remote: Some(Address::Unnamed), ..socket };
        let inodes = [(); 2].map(|()| self.add_socket(socket.clone()));
        for (number, own, other) in [(first, inodes[0], inodes[1]), (second, inodes[1], inodes[0])] {
            self.change_socket(own, |it| it.phase = Phase::Connected(other));
            self.system_mut().open(number, own, O_RDWR | flags);
        }
        Ok(0)
    }

    fn byte_of(&mut self, address: &Value, offset: u64) -> Result<Value> {
        let byte = self.machine.load(&address.offset(&offset.into()), Bits(8))?;
        self.kept(&byte)
    }

    fn concrete_bytes(&mut self, address: &Value, offsets: std::ops::Range<u64>) -> Result<Vec<u8>> {
        offsets
            .map(|offset| {
                self.byte_of(address, offset)
                    .and_then(|it| self.long(&it.resize(Width::W8, Width::W64)))
                    .map(|it| it as u8)
            })
            .collect()
    }

    /// An address that the program gives. A name in the file system has no inode yet.
    pub(super) fn address(&mut self, family: u32, address: &Value, length: &Value) -> Result<Address> {
        require(!self.is_null(address)?, Errno::EFAULT)?;
        let least = if family == AF_UNIX {
            3
        } else if family == AF_INET {
            16
        } else {
            24
        };
        require(!self.is_below(&low(length), least)?, Errno::EINVAL)?;
        let is_its_family = self.concrete_bytes(address, 0..2)? == (family as u16).to_le_bytes();
        require(is_its_family, if family == AF_UNIX { Errno::EINVAL } else { Errno::EAFNOSUPPORT })?;
        if family != AF_UNIX {
            let (port, host) = (
                self.concrete_bytes(address, 2..4)?,
                self.concrete_bytes(address, if family == AF_INET { 4..8 } else { 8..24 })?,
            );
            return Ok(Address::Internet { host, port: u16::from_be_bytes([port[0], port[1]]).into() });
        }
        let (length, mut name) =
            (self.below(&low(length), LONGEST_LOCAL_ADDRESS + 1)?.ok_or(Errno::EINVAL)?, Vec::new());
        for offset in 2..length {
            let byte = self.concrete_bytes(address, offset..offset + 1)?[0];
            if byte == 0 && name.first().is_some_and(|first| *first != Value::ZERO) {
                break;
            }
            name.push(u64::from(byte).into());
        }
        Ok(Address::Local { name, inode: None })
    }

    /// The same for one that something is sent to. `None` is a host that this machine is not.
    pub(super) fn destination(&mut self, family: u32, address: &Value, length: &Value) -> Result<Option<Address>> {
        Ok(match self.address(family, address, length)? {
            Address::Local { name, .. } if name[0] != Value::ZERO => {
                let found = self.find_named(&AT_FDCWD, &name, super::lookup::Search::PROGRAM)?;
                let inode = self.inode_of(&found)?;
                self.permit(inode, WRITE)?;
                Some(Address::Local { name, inode: Some(inode) })
            }
            address if address.is_any() => Some(Address::loopback(host_size(family), address.port().unwrap_or(0))),
            address => Some(address).filter(is_of_this_machine),
        })
    }

    /// Checks a place for an address and its length, which may be null.
    pub(super) fn room_for_address(
        &mut self,
        family: u32,
        address: &Address,
        (place, length): (&Value, &Value),
    ) -> Result<Option<Bytes>> {
        if self.is_null(place)? {
            return Ok(None);
        }
        require(!self.is_null(length)?, Errno::EFAULT)?;
        let (room, bytes) =
            (self.machine.load(length, Bits(32))?.resize(Width::W32, Width::W64), encoded(family, address));
        require(self.is_below(&room, 1 << 31)?, Errno::EINVAL)?;
        let room = self.below(&room, bytes.len() as u64)?.unwrap_or(bytes.len() as u64);
        self.machine.check_write(place, room)?;
        self.machine.check_write(length, 4)?;
        Ok(Some(bytes.slice(0..room as usize)))
    }

    pub(super) fn put_address(
        &mut self,
        family: u32,
        address: &Address,
        (place, length): (&Value, &Value),
    ) -> Result<u64> {
        let Some(bytes) = self.room_for_address(family, address, (place, length))? else { return Ok(0) };
        if address.port().is_some_and(|port| port >= FIRST_EPHEMERAL_PORT) {
            self.machine.rely_on(Fixed::Machine);
        }
        self.put(place, &bytes)?;
        self.put(length, &pack(&[encoded(family, address).len() as u64]).slice(0..4))
    }

    pub(super) fn receiver(&self, socket: &Socket, address: &Address) -> Option<InodeId> {
        let takes = |it: &Socket| {
            it.is_stream == socket.is_stream && matches!(it.phase, Phase::Listening { .. }) == socket.is_stream
        };
        self.sockets().find(|(_, it)| takes(it) && it.local.receives(address)).map(|it| it.0)
    }

    fn free_port(&self) -> u32 {
        (FIRST_EPHEMERAL_PORT..).find(|&port| self.sockets().all(|(_, it)| it.local.port() != Some(port))).unwrap_or(0)
    }

    /// Its own address as others see it. An Internet socket that has no port gets one.
    pub(super) fn source(&self, socket: &Socket) -> Address {
        match &socket.local {
            Address::Unnamed if socket.family != AF_UNIX => {
                Address::loopback(host_size(socket.family), self.free_port())
            }
            any if any.is_any() => Address::loopback(host_size(socket.family), any.port().unwrap_or(0)),
            other => other.clone(),
        }
    }

    pub(super) fn bind(&mut self, fd: &Value, pointer: &Value, length: &Value) -> Result<u64> {
        let (open, mut socket) = self.socket_of(fd)?;
        let mut address = self.address(socket.family, pointer, length)?;
        require(socket.local == Address::Unnamed, Errno::EINVAL)?;
        self.machine.close_last_input()?;
        if address.port().is_some_and(|port| (1..FIRST_UNPRIVILEGED_PORT).contains(&port)) {
            self.leave_model("a port below 1024, which needs privileges; give the program another port");
            return Err(Errno::EACCES.into());
        }
        if !address.is_any() && !is_of_this_machine(&address) {
            self.leave_model("an address that is not the loopback interface's");
            return Err(Errno::EADDRNOTAVAIL.into());
        }
        let meets = |other: &Socket| {
            let is_dual = |a: &Socket, b: &Socket, any: &Address| {
                a.family == AF_INET6 && b.family == AF_INET && any.is_any() && !a.is_only_v6()
            };
            let is_same_port = address.port().is_some() && other.local.port() == address.port();
            other.local.receives(&address)
                || address.receives(&other.local)
                || is_same_port && (is_dual(&socket, other, &address) || is_dual(other, &socket, &other.local))
        };
        let excuses = |other: &Socket| {
            socket.reuses_address() && other.reuses_address() && !matches!(other.phase, Phase::Listening { .. })
        };
        let is_in_file_system = matches!(&address, Address::Local { name, .. } if name[0] != Value::ZERO);
        require(
            is_in_file_system
                || !self.sockets().any(|(_, it)| it.is_stream == socket.is_stream && meets(it) && !excuses(it)),
            Errno::EADDRINUSE,
        )?;
        match &mut address {
            Address::Internet { port: port @ 0, .. } => *port = self.free_port(),
            Address::Local { name, inode } if is_in_file_system => {
                let found = self.find_named(&AT_FDCWD, name, super::lookup::Search::NEW_ENTRY)?;
                require(found.inode.is_none(), Errno::EADDRINUSE)?;
                let ((parent, name), mode) = (self.vacant(found, false)?, self.creation_mode(&0o777.into(), 0o777)?);
                *inode = Some(self.files_mut().create(parent, name, Kind::Socket(Box::default()), mode));
            }
            _ => {}
        }
        socket.local = address;
        if !socket.is_stream && socket.family != AF_UNIX {
            socket.peer = self.new_peer()?;
        }
        self.set_socket(open.inode, socket);
        Ok(0)
    }

    pub(super) fn listen(&mut self, fd: &Value, backlog: &Value) -> Result<u64> {
        const SOMAXCONN: u64 = 4096;
        let (open, mut socket) = self.socket_of(fd)?;
        let backlog = self.below(&low(backlog), SOMAXCONN)?.unwrap_or(SOMAXCONN) as u32;
        require(socket.is_stream, Errno::EOPNOTSUPP)?;
        require(
            socket.remote.is_none() && (socket.family != AF_UNIX || socket.local != Address::Unnamed),
            Errno::EINVAL,
        )?;
        if socket.local == Address::Unnamed {
            socket.local = Address::Internet { host: vec![0; host_size(socket.family)], port: self.free_port() };
        }
        let queue = match std::mem::take(&mut socket.phase) {
            Phase::Listening { queue, .. } => queue,
            _ => self.first_client(&socket)?.into_iter().collect(),
        };
        self.set_socket(open.inode, Socket { phase: Phase::Listening { queue, backlog }, ..socket });
        Ok(0)
    }

    pub(super) fn accept(&mut self, fd: &Value, address: &Value, length: &Value, flags: &Value) -> Result<u64> {
        let (flags, (open, mut socket)) = (self.flags(flags, O_CLOEXEC | O_NONBLOCK)?, self.socket_of(fd)?);
        require(socket.is_stream, Errno::EOPNOTSUPP)?;
        require(!socket.reads_no_more, Errno::EINVAL)?;
        let timeout = socket.timeout_for_reads();
        let Phase::Listening { queue, .. } = &mut socket.phase else { return Err(Errno::EINVAL.into()) };
        let Some(inode) = queue.pop_front() else { return self.wait_for_socket(&open, false, timeout) };
        let (number, remote) = (self.system.lowest_free(0)?, self.socket_at(inode).and_then(|it| it.remote.clone()));
        self.put_address(socket.family, &remote.unwrap_or_default(), (address, length))?;
        self.set_socket(open.inode, socket);
        self.system_mut().open(number, inode, O_RDWR | flags);
        Ok(number as u64)
    }

    pub(super) fn connect(&mut self, fd: &Value, address: &Value, length: &Value) -> Result<u64> {
        let (open, mut socket) = self.socket_of(fd)?;
        let (named, has_peers) = (self.address(socket.family, address, length)?, self.peer_bytes().is_some());
        let destination = self.destination(socket.family, address, length)?;
        require(!socket.is_stream || socket.remote.is_none() && socket.phase == Phase::Unconnected, Errno::EISCONN)?;
        let (receiver, local) = (destination.as_ref().and_then(|it| self.receiver(&socket, it)), self.source(&socket));
        let is_slow = socket.is_stream && socket.family != AF_UNIX && open.flags & O_NONBLOCK != 0;
        match (receiver, destination) {
            (Some(listener), Some(remote)) if socket.is_stream => {
                let Some(Socket { phase: Phase::Listening { queue, backlog }, options, .. }) = self.socket_at(listener)
                else {
                    return Err(Errno::ECONNREFUSED.into());
                };
                if queue.len() > *backlog as usize {
                    return if open.flags & O_NONBLOCK == 0 {
                        Err(Failure::WouldBlock)
                    } else {
                        unsupported("a connection that waits for room in a backlog")
                    };
                }
                let (phase, options) = (Phase::Connected(open.inode), options.clone());
                let other = self.add_socket(Socket {
                    local: remote.clone(),
                    remote: Some(local.clone()),
                    phase,
                    options,
                    ..socket.clone()
                });
                self.change_socket(listener, |it| {
                    if let Phase::Listening { queue, .. } = &mut it.phase {
                        queue.push_back(other)
                    }
                });
                self.system_mut().announce(listener);
                (socket.phase, socket.remote) = (Phase::Connected(other), Some(remote));
            }
            (Some(_), remote) => socket.remote = remote,
            _ if socket.family == AF_UNIX => return Err(Errno::ECONNREFUSED.into()),
            _ if has_peers => {
                socket.peer = if socket.peer.is_some() { socket.peer } else { self.new_peer()? };
                socket.remote = Some(named);
            }
            // Nothing is sent yet.
            (None, remote @ Some(_)) if !socket.is_stream => socket.remote = remote,
            (None, remote) => {
                self.leave_model("a connection to a server that the program is not; --sym-socket makes one");
                require(remote.is_some(), Errno::ENETUNREACH)?;
                require(!socket.is_stream || is_slow, Errno::ECONNREFUSED)?;
                (socket.error, socket.remote) =
                    if is_slow { (Errno::ECONNREFUSED.into_raw() as u32, None) } else { (0, remote) };
            }
        }
        self.set_socket(open.inode, Socket { local, ..socket });
        self.system_mut().announce(open.inode);
        require(!is_slow, Errno::EINPROGRESS).map(|()| 0)
    }

    pub(super) fn shutdown(&mut self, fd: &Value, how: &Value) -> Result<u64> {
        let ((open, mut socket), how) = (self.socket_of(fd)?, self.below(&low(how), 3)?.ok_or(Errno::EINVAL)?);
        let is_listening = matches!(socket.phase, Phase::Listening { .. });
        require(
            socket.remote.is_some() && !socket.was_reset || is_listening || socket.family == AF_UNIX,
            Errno::ENOTCONN,
        )?;
        socket.reads_no_more |= how != 1;
        socket.writes_no_more |= how != 0;
        if let Phase::Connected(other) = socket.phase {
            self.system_mut().announce(other);
        }
        self.set_socket(open.inode, socket);
        Ok(0)
    }

    pub(super) fn getsockname(&mut self, fd: &Value, address: &Value, length: &Value) -> Result<u64> {
        let (_, socket) = self.socket_of(fd)?;
        self.put_address(socket.family, &socket.local, (address, length))
    }

    pub(super) fn getpeername(&mut self, fd: &Value, address: &Value, length: &Value) -> Result<u64> {
        let (_, socket) = self.socket_of(fd)?;
        self.put_address(socket.family, &socket.remote.ok_or(Errno::ENOTCONN)?, (address, length))
    }
}

fn is_of_this_machine(address: &Address) -> bool {
    match address {
        Address::Internet { host, port } => {
            host.len() == 4 && host[0] == 127 || *address == Address::loopback(16, *port)
        }
        _ => true,
    }
}
