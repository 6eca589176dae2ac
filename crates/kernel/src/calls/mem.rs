//! Memory maps. Each is one object, so it can be shortened, but not cut in two.

use super::Kernel;
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Device, Kind};
use anabranch_expr::Width;
use anabranch_machine::{Bytes, Protection, Value, word};
use std::ops::Range;

const PAGE: u64 = 4096;
const PROT_WRITE: u32 = 2;
const MAP_SHARED: u32 = 0x1;
const MAP_PRIVATE: u32 = 0x2;
const MAP_FIXED: u32 = 0x10;
const MAP_ANONYMOUS: u32 = 0x20;

impl Kernel<'_, '_> {
    fn protection(&mut self, bits: &Value) -> Result<Protection> {
        Ok(match self.bits(bits, 7)? {
            0 => Protection::None,
            bits if bits & PROT_WRITE != 0 => Protection::ReadWrite,
            _ => Protection::Read,
        })
    }

    /// A length in whole pages. Only their number causes a fork.
    fn whole_pages(&mut self, length: &Value) -> Result<u64> {
        let rounded = length.expr(Width::W64).add(&word(PAGE - 1));
        self.long(&rounded.and(&word(!(PAGE - 1))).into())
    }

    pub(super) fn mmap(
        &mut self,
        length: &Value,
        protection: &Value,
        flags: &Value,
        fd: &Value,
        offset: &Value,
    ) -> Result<u64> {
        let flags = self.bits(flags, MAP_SHARED | MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS)?;
        let (length, protection, offset) =
            (self.whole_pages(length)?, self.protection(protection)?, self.long(offset)?);
        require(length > 0 && offset.is_multiple_of(PAGE) && flags & (MAP_SHARED | MAP_PRIVATE) != 0, Errno::EINVAL)?;
        if flags & MAP_FIXED != 0 {
            return unsupported("mmap at a fixed address");
        }
        let mut bytes = Bytes::default();
        if flags & MAP_ANONYMOUS == 0 {
            let open = self.descriptor(fd)?.1.open;
            let writes_through = flags & MAP_SHARED != 0 && protection == Protection::ReadWrite;
            require(open.reads() && (open.writes() || !writes_through), Errno::EACCES)?;
            match &self.system.files.get(open.inode).kind {
                Kind::File(_) if writes_through => return unsupported("a shared, writable mapping of a file"),
                Kind::File(data) => {
                    let [start, end] =
                        [offset, offset.saturating_add(length)].map(|at| at.min(data.len() as u64) as usize);
                    bytes = data.slice(start..end);
                }
                Kind::Device(Device::Zero) => {}
                _ => return Err(Errno::ENODEV.into()),
            }
        }
        self.machine.map(length, &bytes, protection)?.ok_or(Errno::ENOMEM.into())
    }

    /// The pages that a call names, and the mapping that they start in.
    fn pages(&mut self, address: &Value, length: &Value) -> Result<(Range<u64>, Option<Range<u64>>)> {
        let (address, length) = (self.long(address)?, self.whole_pages(length)?);
        require(address.is_multiple_of(PAGE), Errno::EINVAL)?;
        let mapping = self.machine.mapping(address).filter(|mapping| mapping.contains(&address));
        Ok((address..address.saturating_add(length), mapping))
    }

    pub(super) fn munmap(&mut self, address: &Value, length: &Value) -> Result<u64> {
        match self.pages(address, length)? {
            (pages, _) if pages.is_empty() => return Err(Errno::EINVAL.into()),
            (pages, Some(mapping)) if pages.end < mapping.end => {
                return unsupported("munmap of the start or the middle of a mapping");
            }
            (pages, Some(_)) => self.machine.unmap_from(pages.start),
            (_, None) => {}
        }
        Ok(0)
    }

    pub(super) fn mprotect(&mut self, address: &Value, length: &Value, protection: &Value) -> Result<u64> {
        let protection = self.protection(protection)?;
        match self.pages(address, length)? {
            (pages, _) if pages.is_empty() => {}
            (pages, Some(mapping)) if pages == mapping => self.machine.protect(pages.start, protection),
            _ => return unsupported("mprotect of anything but a whole mapping"),
        }
        Ok(0)
    }
}
