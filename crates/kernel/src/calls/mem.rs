//! Memory maps. Each is one object with one protection, so it can be shortened, but not cut in two. A call that would
//! cut one leaves all of it accessible, and the run says that it checked less than Linux would.

use super::Kernel;
use crate::contents::PAGE;
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Device, Kind};
use anabranch_expr::Width;
use anabranch_machine::{Bytes, Protection, Reason, Value, word};
use std::ops::Range;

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

    pub(super) fn mmap(&mut self, arguments: &[Value; 6]) -> Result<u64> {
        let [address, length, protection, flags, fd, offset] = arguments;
        let flags = self.bits(flags, MAP_SHARED | MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS)?;
        let (length, protection, offset) =
            (self.whole_pages(length)?, self.protection(protection)?, self.long(offset)?);
        require(offset.is_multiple_of(PAGE), Errno::EINVAL)?;
        let open = if flags & MAP_ANONYMOUS == 0 { Some(self.opened(fd)?) } else { None };
        require(length > 0 && flags & (MAP_SHARED | MAP_PRIVATE) != 0, Errno::EINVAL)?;
        let mut bytes = Bytes::default();
        if let Some(open) = &open {
            let writes_through = flags & MAP_SHARED != 0 && protection == Protection::ReadWrite;
            require(open.reads() && (open.writes() || !writes_through), Errno::EACCES)?;
            match &self.system.files.get(open.inode).kind {
                Kind::File(_) if writes_through => return unsupported("a shared, writable mapping of a file"),
                Kind::File(contents) => {
                    let length = contents.extent().saturating_sub(offset).min(length);
                    bytes = contents.read(offset..offset + super::io::transferable(length)?);
                }
                Kind::Device(Device::Zero) => {}
                _ => return Err(Errno::ENODEV.into()),
            }
        }
        // Each mapping is a copy, so whatever would have to show through one is noticed when it happens.
        match open.filter(|open| matches!(self.system.files.get(open.inode).kind, Kind::File(_))) {
            _ if flags & MAP_SHARED == 0 => {}
            Some(open) => self.system_mut().files.get_mut(open.inode).is_mapped = true,
            None => self.system_mut().attributes.shares_memory = true,
        }
        if flags & MAP_FIXED == 0 {
            return self.machine.map(length, &bytes, protection)?.ok_or(Errno::ENOMEM.into());
        }
        let (pages, Some(mapping)) = self.pages(address, &length.into())? else {
            return unsupported("mmap at a fixed address that was not reserved");
        };
        if pages.end > mapping.end {
            return unsupported("mmap at a fixed address across the end of a mapping");
        }
        bytes.resize(super::io::transferable(length)? as usize);
        self.machine.protect(pages.start, Protection::ReadWrite);
        self.machine.write_bytes(&pages.start.into(), &bytes)?;
        self.protect(&pages, &mapping, protection);
        Ok(pages.start)
    }

    fn protect(&mut self, pages: &Range<u64>, mapping: &Range<u64>, protection: Protection) {
        if pages == mapping {
            return self.machine.protect(pages.start, protection);
        }
        self.machine.protect(pages.start, Protection::ReadWrite);
        self.machine.oracle.leave_out(Reason::Unsupported, "the protection of a part of a mapping is not checked");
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
                let detail = "accesses to the unmapped start or middle of a mapping are not checked";
                self.machine.oracle.leave_out(Reason::Unsupported, detail);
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
            (pages, Some(mapping)) if pages.end <= mapping.end => self.protect(&pages, &mapping, protection),
            _ => return unsupported("mprotect of memory that is not within one mapping"),
        }
        Ok(0)
    }

    /// `MADV_DONTNEED` empties an anonymous mapping and restores a file's. Other advice changes nothing that shows.
    pub(super) fn madvise(&mut self, advice: &Value) -> Result<u64> {
        const MADV_DONTNEED: u32 = 4;
        if self.among(advice, &[MADV_DONTNEED])?.is_some() {
            self.machine.oracle.leave_out(Reason::Unsupported, "MADV_DONTNEED leaves the pages as they were");
        }
        Ok(0)
    }
}
