//! The options of sockets. Most only tune a real network, and are just remembered.

use super::Kernel;
use super::arguments::{low, pack};
use super::time::SECOND;
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::Time;
use crate::sockets::{Phase, Socket};
use anabranch_expr::Width;
use anabranch_ir::Bits;
use anabranch_machine::{Fixed, Value};
use linux_raw_sys::net::*;

const TCP: u32 = 6;
const IP: u32 = 0;
const IPV6: u32 = 41;
const RECEIVE_TIMEOUT: (u32, u32) = (SOL_SOCKET, SO_RCVTIMEO_OLD);
/// Each with the size of its value.
const REMEMBERED: [((u32, u32), u64); 20] = [
    ((SOL_SOCKET, SO_REUSEADDR), 4),
    ((SOL_SOCKET, SO_REUSEPORT), 4),
    ((SOL_SOCKET, SO_KEEPALIVE), 4),
    ((SOL_SOCKET, SO_BROADCAST), 4),
    ((SOL_SOCKET, SO_SNDBUF), 4),
    ((SOL_SOCKET, SO_RCVBUF), 4),
    ((SOL_SOCKET, SO_LINGER), 8),
    ((SOL_SOCKET, SO_PRIORITY), 4),
    (RECEIVE_TIMEOUT, 16),
    ((SOL_SOCKET, SO_SNDTIMEO_OLD), 16),
    ((TCP, TCP_NODELAY), 4),
    ((TCP, TCP_CORK), 4),
    ((TCP, TCP_KEEPIDLE), 4),
    ((TCP, TCP_KEEPINTVL), 4),
    ((TCP, TCP_KEEPCNT), 4),
    ((TCP, TCP_DEFER_ACCEPT), 4),
    ((TCP, TCP_QUICKACK), 4),
    ((IP, IP_TOS), 4),
    ((IP, IP_TTL), 4),
    ((IPV6, IPV6_V6ONLY), 4),
];

impl Socket {
    fn has(&self, option: (u32, u32)) -> bool {
        self.options.get(&option).is_some_and(|value| value.iter().any(|&byte| byte != 0))
    }

    pub(super) fn reuses_address(&self) -> bool {
        self.has((SOL_SOCKET, SO_REUSEADDR))
    }

    pub(super) fn is_only_v6(&self) -> bool {
        self.has((IPV6, IPV6_V6ONLY))
    }

    pub(super) fn timeout_for_reads(&self) -> Option<Time> {
        let (words, _) = self.options.get(&RECEIVE_TIMEOUT).filter(|_| self.has(RECEIVE_TIMEOUT))?.as_chunks();
        Some(Time::new(u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1]).saturating_mul(1000).min(SECOND - 1)))
    }
}

impl Kernel<'_, '_> {
    /// An option that is remembered, with its size.
    fn option(&self, socket: &Socket, option: (u32, u32)) -> Result<u64> {
        let Some(&(_, size)) = REMEMBERED.iter().find(|it| it.0 == option) else {
            return unsupported(format!("the socket option {} of level {}", option.1, option.0));
        };
        require(socket.family != AF_UNIX || option.0 == SOL_SOCKET, Errno::EOPNOTSUPP)?;
        require(
            (option.0 != TCP || socket.is_stream) && (option.0 != IPV6 || socket.family == AF_INET6),
            Errno::ENOPROTOOPT,
        )
        .map(|()| size)
    }

    pub(super) fn setsockopt(
        &mut self,
        fd: &Value,
        (level, name): (&Value, &Value),
        value: &Value,
        length: &Value,
    ) -> Result<u64> {
        let ((open, socket), option) = (self.socket_of(fd)?, (self.int(level)?, self.int(name)?));
        let size = self.option(&socket, option)?;
        require(!self.is_below(&low(length), size)?, Errno::EINVAL)?;
        require(!self.is_null(value)?, Errno::EFAULT)?;
        let mut bytes = Vec::new();
        for offset in (0..size).step_by(4) {
            let word = self.machine.load(&value.offset(&offset.into()), Bits(32))?.resize(Width::W32, Width::W64);
            bytes.extend(self.int(&word)?.to_le_bytes());
        }
        self.change_socket(open.inode, |it| drop(it.options.insert(option, bytes)));
        Ok(0)
    }

    pub(super) fn getsockopt(
        &mut self,
        fd: &Value,
        (level, name): (&Value, &Value),
        value: &Value,
        length: &Value,
    ) -> Result<u64> {
        let ((open, socket), option) = (self.socket_of(fd)?, (self.int(level)?, self.int(name)?));
        let number = |number: u32| number.to_le_bytes().to_vec();
        let bytes = match option {
            (SOL_SOCKET, SO_ERROR) => number(socket.error),
            (SOL_SOCKET, SO_TYPE) => number(if socket.is_stream { SOCK_STREAM } else { SOCK_DGRAM }),
            (SOL_SOCKET, SO_DOMAIN) => number(socket.family),
            (SOL_SOCKET, SO_PROTOCOL) => number(if socket.family == AF_UNIX {
                0
            } else if socket.is_stream {
                TCP
            } else {
                17
            }),
            (SOL_SOCKET, SO_ACCEPTCONN) => number(matches!(socket.phase, Phase::Listening { .. }).into()),
            (SOL_SOCKET, SO_SNDBUF | SO_RCVBUF) | (IP, IP_TTL) => {
                self.machine.rely_on(Fixed::Machine);
                number(if option.0 == IP { 64 } else { super::messages::BUFFER as u32 })
            }
            _ => {
                let size = self.option(&socket, option)?;
                socket.options.get(&option).cloned().unwrap_or_else(|| vec![0; size as usize])
            }
        };
        require(!self.is_null(length)?, Errno::EFAULT)?;
        let room = self.machine.load(length, Bits(32))?.resize(Width::W32, Width::W64);
        let size = self.below(&room, bytes.len() as u64)?.unwrap_or(bytes.len() as u64);
        self.machine.check_write(length, 4)?;
        self.put(value, &bytes[..size as usize].to_vec().into())?;
        if option == (SOL_SOCKET, SO_ERROR) {
            self.change_socket(open.inode, |it| it.error = 0);
        }
        self.put(length, &pack(&[size]).slice(0..4))
    }
}
