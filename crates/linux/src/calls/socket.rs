//! Sockets on a machine that has no network and no servers: they can be made, and nothing answers them.

use super::arguments::{low, masked};
use super::lookup::WRITE;
use super::tasks::SIGPIPE;
use super::{AT_FDCWD, Kernel};
use crate::descriptors::{O_CLOEXEC, O_NONBLOCK, O_RDWR, Open};
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Kind, Volume};
use anabranch_expr::Width;
use anabranch_ir::Bits;
use anabranch_machine::Value;
use linux_raw_sys::net::{AF_INET, AF_UNIX, SOCK_DGRAM, SOCK_STREAM};
use syscalls::x86_64::Sysno;

const LOOPBACK: u32 = 127;

impl Kernel<'_, '_> {
    pub(super) fn socket(&mut self, family: &Value, kind: &Value, protocol: &Value) -> Result<u64> {
        const IPPROTO_TCP: u32 = 6;
        const IPPROTO_UDP: u32 = 17;
        let flags = self.flags(&masked(kind, !15), O_CLOEXEC | O_NONBLOCK)?;
        let Some(family) = self.among(family, &[AF_UNIX, AF_INET])? else {
            self.leave_model("a socket of another family than AF_UNIX and AF_INET");
            return Err(Errno::EAFNOSUPPORT.into());
        };
        let Some(kind) = self.among(&masked(kind, 15), &[SOCK_STREAM, SOCK_DGRAM])? else {
            return unsupported("a socket for neither streams nor datagrams");
        };
        let is_stream = kind == SOCK_STREAM;
        let usual = if family == AF_UNIX { AF_UNIX } else { [IPPROTO_UDP, IPPROTO_TCP][usize::from(is_stream)] };
        self.among(protocol, &[0, usual])?.ok_or(Errno::EPROTONOSUPPORT)?;
        let number = self.system.lowest_free(0)?;
        let inode = self.files_mut().add(Volume::Nameless, Kind::Socket { family, is_stream }, 0o777.into());
        self.system_mut().open(number, inode, O_RDWR | flags);
        Ok(number as u64)
    }

    /// Its family, and whether it is for a stream.
    pub(super) fn socket_of(&self, open: &Open) -> Result<(u32, bool)> {
        match self.system.files.get(open.inode).kind {
            Kind::Socket { family, is_stream } => Ok((family, is_stream)),
            _ => Err(Errno::ENOTSOCK.into()),
        }
    }

    fn part_of_address(&mut self, address: &Value, offset: u64, bits: u8) -> Result<Value> {
        let part = self.machine.load(&address.offset(&offset.into()), Bits(bits))?;
        Ok(part.resize(Width::new(bits.into()), Width::W64))
    }

    pub(super) fn connect(&mut self, fd: &Value, address: &Value, length: &Value) -> Result<u64> {
        let open = self.opened(fd)?;
        let (family, is_stream) = self.socket_of(&open)?;
        require(!self.is_null(address)?, Errno::EFAULT)?;
        require(!self.is_below(&low(length), if family == AF_UNIX { 3 } else { 16 })?, Errno::EINVAL)?;
        let named = self.part_of_address(address, 0, 16)?;
        self.among(&named, &[family])?.ok_or(if family == AF_UNIX { Errno::EINVAL } else { Errno::EAFNOSUPPORT })?;
        let first = self.part_of_address(address, if family == AF_UNIX { 2 } else { 4 }, 8)?;
        if family == AF_INET {
            self.leave_model("a connection over the network");
            self.among(&first, &[0, LOOPBACK])?.ok_or(Errno::ENETUNREACH)?;
            if !is_stream || open.flags & O_NONBLOCK != 0 {
                return unsupported("a connection to this machine that does not fail at once");
            }
        } else if !self.is_below(&first, 1)? {
            let inode = self.existing(&AT_FDCWD, &address.offset(&2.into()), 0)?;
            self.permit(inode, WRITE)?;
        }
        Err(Errno::ECONNREFUSED.into())
    }

    /// How a read or a write fails.
    pub(super) fn unconnected(&mut self, open: &Open, writes: bool) -> Result<u64> {
        Err(match (self.socket_of(open)?, writes) {
            ((AF_UNIX, _), true) | ((AF_INET, true), false) => Errno::ENOTCONN,
            ((AF_UNIX, true), false) => Errno::EINVAL,
            ((_, true), true) => self.raise(SIGPIPE).map(|()| Errno::EPIPE)?,
            _ => return unsupported("sending or receiving datagrams"),
        }
        .into())
    }

    /// Any other call on a socket. Programs ask `getpeername` to learn whether a descriptor is one.
    pub(super) fn socket_call(&mut self, call: Sysno, fd: &Value) -> Result<u64> {
        let open = self.opened(fd)?;
        self.socket_of(&open)?;
        require(call != Sysno::getpeername, Errno::ENOTCONN)?;
        unsupported(format!("the system call `{call}`"))
    }
}
