//! Memory maps. A mapping of a file is a copy, which follows the file only if it is shared.

use super::Kernel;
use super::arguments::{excess, least, low, masked};
use super::io::transferable;
use crate::contents::PAGE;
use crate::errno::{Errno, Result, require, unsupported};
use crate::files::{Device, Kind};
use crate::mappings::Mapping;
use anabranch_expr::Width;
use anabranch_machine::{Bytes, Restriction, Value, word};
use linux_raw_sys::general::{MAP_ANONYMOUS, MAP_FIXED, MAP_PRIVATE, MAP_SHARED, MAP_STACK, PROT_EXEC, PROT_WRITE};
use std::ops::Range;

/// `MAP_32BIT`, `MAP_GROWSDOWN`, `MAP_LOCKED`, `MAP_HUGETLB`, `MAP_SYNC` and `MAP_FIXED_NOREPLACE`.
const UNMODELLED_FLAGS: u32 = 0x40 | 0x100 | 0x2000 | 0x40000 | 0x80000 | 0x100000;

impl Kernel<'_, '_> {
    /// A length in whole pages. Only their number causes a fork.
    fn whole_pages(&mut self, length: &Value) -> Result<u64> {
        let rounded = length.expr(Width::W64).add(&word(PAGE - 1));
        self.long(&rounded.and(&word(!(PAGE - 1))).into())
    }

    /// The pages that a call names.
    fn pages(&mut self, address: &Value, length: &Value) -> Result<Range<u64>> {
        let (address, length) = (self.long(address)?, self.whole_pages(length)?);
        require(address.is_multiple_of(PAGE), Errno::EINVAL)?;
        Ok(address..address.checked_add(length).ok_or(Errno::ENOMEM)?)
    }

    /// The mappings in these pages, which must have no hole.
    fn mapped(&self, pages: &Range<u64>, call: &str) -> Result<Vec<Mapping>> {
        let parts = self.system.attributes.mappings.within(pages);
        if parts.iter().map(|it| it.pages.end - it.pages.start).sum::<u64>() == pages.end - pages.start {
            return Ok(parts);
        }
        match self.machine.is_other_memory(pages.clone()) {
            true => unsupported(format!("{call} of memory that mmap did not give")),
            false => Err(Errno::ENOMEM.into()),
        }
    }

    fn protect(&mut self, mapping: &Mapping, protection: u32) {
        let Range { start, end } = mapping.pages;
        let restriction = match protection {
            0 if mapping.is_stack => Some(Restriction::Guard),
            0 => Some(Restriction::NoAccess),
            _ => (protection & PROT_WRITE == 0).then_some(Restriction::ReadOnly),
        };
        self.machine.restrict(start..end, restriction);
        if protection != 0 {
            self.machine.restrict(mapping.file_end.clamp(start, end)..end, Some(Restriction::PastFile));
        }
        self.machine.set_executable(start..end, protection & PROT_EXEC != 0);
    }

    pub(super) fn mmap(&mut self, arguments: &[Value; 6]) -> Result<u64> {
        let [address, length, protection, flags, fd, offset] = arguments;
        let flags =
            self.bits(flags, MAP_SHARED | MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS | MAP_STACK | UNMODELLED_FLAGS)?;
        let is_empty = self.is_below(length, 1)?;
        let (length, protection, offset) = (self.whole_pages(length)?, self.bits(protection, 7)?, self.long(offset)?);
        require(offset.is_multiple_of(PAGE), Errno::EINVAL)?;
        let open = if flags & MAP_ANONYMOUS == 0 { Some(self.opened(fd)?) } else { None };
        require(!is_empty && flags & (MAP_SHARED | MAP_PRIVATE) != 0, Errno::EINVAL)?;
        require(length > 0, Errno::ENOMEM)?;
        if flags & UNMODELLED_FLAGS != 0 {
            return unsupported("mmap with a flag for low, growing, locked or huge pages, or MAP_FIXED_NOREPLACE");
        }
        let (is_shared, is_stack) = (flags & MAP_SHARED != 0, flags & MAP_STACK != 0);
        let may_write = !is_shared || open.as_ref().is_none_or(|open| open.writes());
        let was_writable = is_shared && protection & PROT_WRITE != 0;
        let (mut bytes, mut file, mut backed, mut module) = (Bytes::default(), None, length, None);
        if let Some(open) = &open {
            require(open.reads() && (may_write || protection & PROT_WRITE == 0), Errno::EACCES)?;
            match self.system.files.get(open.inode).kind.clone() {
                Kind::File(contents) => {
                    if is_shared {
                        // It has no address yet.
                        let new = Mapping {
                            pages: offset..offset + length,
                            file: Some(open.inode),
                            is_shared,
                            is_stack,
                            may_write,
                            was_writable,
                            origin: 0,
                            file_end: 0,
                        };
                        self.check_sharing(&new, &contents.size)?;
                    }
                    backed = self.whole_pages(&least(&excess(&contents.size, &offset.into()), &length.into()))?;
                    let written = transferable(contents.extent().saturating_sub(offset).min(length))?;
                    (bytes, file) = (contents.read(offset..offset + written), Some(open.inode));
                    if offset == 0 && !is_shared {
                        module = Some(contents);
                    }
                }
                Kind::Device(Device::Zero) => {}
                _ => return Err(Errno::ENODEV.into()),
            }
        }
        let module = module.filter(|_| flags & MAP_FIXED == 0);
        let start = match flags & MAP_FIXED {
            _ if let Some(start) =
                module.and_then(|it| self.machine.map_module(length, it.extent(), || it.read(0..it.extent()))) =>
            {
                start
            }
            0 => self.machine.map(length)?.ok_or(Errno::ENOMEM)?,
            _ => self.reserved(address, length)?,
        };
        let pages = start..start + length;
        if flags & MAP_FIXED != 0 || !bytes.is_empty() {
            self.machine.fill_pages(pages.clone(), &bytes);
        }
        let mapping = Mapping {
            pages: pages.clone(),
            file,
            is_shared,
            is_stack,
            may_write,
            was_writable,
            origin: start.wrapping_sub(offset),
            file_end: start + backed,
        };
        self.protect(&mapping, protection);
        self.system_mut().attributes.mappings.replace(&pages, Some(mapping));
        Ok(start)
    }

    /// The address of a fixed mapping, which must lie within one that was made before.
    fn reserved(&mut self, address: &Value, length: u64) -> Result<u64> {
        let pages = self.pages(address, &length.into())?;
        match self.machine.mapping(pages.start) {
            Some(earlier) if pages.end <= earlier.end => Ok(pages.start),
            _ => unsupported("mmap at a fixed address that was not reserved"),
        }
    }

    pub(super) fn munmap(&mut self, address: &Value, length: &Value) -> Result<u64> {
        let pages = self.pages(address, length)?;
        require(!pages.is_empty(), Errno::EINVAL)?;
        if self.machine.is_other_memory(pages.clone()) {
            return unsupported("munmap of memory that mmap did not give");
        }
        if self.machine.mapping(pages.start).is_some_and(|whole| whole.end < pages.end) {
            self.leave_model("munmap past the end of a mapping, where Linux may have another");
        }
        self.write_back();
        for part in self.system.attributes.mappings.within(&pages) {
            self.machine.set_executable(part.pages.clone(), false);
            self.machine.restrict(part.pages, Some(Restriction::Unmapped));
        }
        self.system_mut().attributes.mappings.replace(&pages, None);
        Ok(0)
    }

    /// A mapping that grows always moves.
    pub(super) fn mremap(&mut self, address: &Value, (old, new): (&Value, &Value), flags: &Value) -> Result<u64> {
        const MREMAP_MAYMOVE: u32 = 1;
        let (pages, length, flags) = (self.pages(address, old)?, self.whole_pages(new)?, self.flags(flags, 7)?);
        require(length > 0, Errno::EINVAL)?;
        let parts = self.system.attributes.mappings.within(&pages);
        let [part] = &parts[..] else {
            return if parts.is_empty() {
                Err(Errno::EFAULT.into())
            } else {
                unsupported("mremap of several mappings")
            };
        };
        require(part.pages == pages, Errno::EFAULT)?;
        if let Some(excess) = (pages.end - pages.start).checked_sub(length).filter(|_| flags <= MREMAP_MAYMOVE) {
            return if excess == 0 { Ok(0) } else { self.munmap(&(pages.start + length).into(), &excess.into()) }
                .map(|_| pages.start);
        }
        if flags > MREMAP_MAYMOVE || part.file.is_some() || part.is_shared || self.machine.is_restricted(pages.clone())
        {
            return unsupported(
                "mremap to a fixed place, or growth of a mapping that is not private, anonymous and writable",
            );
        }
        if flags == 0 {
            self.leave_model("mremap in place, which succeeds where the next pages happen to be free");
            return Err(Errno::ENOMEM.into());
        }
        let start = self.machine.map(length)?.ok_or(Errno::ENOMEM)?;
        self.machine.move_pages(pages.clone(), start);
        self.munmap(&pages.start.into(), &(pages.end - pages.start).into())?;
        let moved = Mapping { pages: start..start + length, origin: start, file_end: start + length, ..*part };
        self.system_mut().attributes.mappings.replace(&(start..start + length), Some(moved));
        Ok(start)
    }

    pub(super) fn mprotect(&mut self, address: &Value, length: &Value, protection: &Value) -> Result<u64> {
        let (protection, pages) = (self.flags(protection, 7)?, self.pages(address, length)?);
        let parts = self.mapped(&pages, "mprotect")?;
        if protection & PROT_WRITE != 0 && self.machine.holds_lifted_code(&pages) {
            return unsupported("a program that makes its own code writable");
        }
        for part in parts.iter().filter(|_| protection & PROT_WRITE != 0) {
            require(part.may_write, Errno::EACCES)?;
            if part.is_shared && part.file.is_some() {
                self.check_sharing(&Mapping { was_writable: true, ..part.clone() }, &Value::ZERO)?;
            }
        }
        for part in parts.iter().filter(|it| it.is_shared && protection & PROT_WRITE != 0) {
            self.system_mut()
                .attributes
                .mappings
                .replace(&part.pages, Some(Mapping { was_writable: true, ..part.clone() }));
        }
        parts.iter().for_each(|part| self.protect(part, protection));
        Ok(0)
    }

    pub(super) fn madvise(&mut self, address: &Value, length: &Value, advice: &Value) -> Result<u64> {
        const MADV_DONTNEED: u32 = 4;
        /// The advice on the order of accesses, on huge pages, on core dumps and on paging out.
        const HINTS: [u32; 10] = [0, 1, 2, 3, 14, 15, 16, 17, 20, 21];
        let pages = self.pages(address, length)?;
        if self.among(advice, &HINTS)?.is_some() {
            return self.in_memory(&pages);
        }
        require(self.is_below(&low(advice), 26)?, Errno::EINVAL)?;
        if self.among(advice, &[MADV_DONTNEED])?.is_none() {
            return unsupported("madvise with advice that changes what pages hold");
        }
        let mut parts = self.mapped(&pages, "madvise")?;
        parts.retain(|part| !part.is_shared);
        if parts.iter().any(|part| part.file.is_some()) {
            return unsupported("MADV_DONTNEED on a private mapping of a file");
        }
        parts.into_iter().for_each(|part| self.machine.fill_pages(part.pages, &Bytes::default()));
        Ok(0)
    }

    /// Fails unless the pages hold memory of any kind.
    fn in_memory(&self, pages: &Range<u64>) -> Result<u64> {
        let is_other = !pages.is_empty() && self.machine.mapping(pages.start).is_none();
        if is_other && pages.start != 0 { Ok(0) } else { self.mapped(pages, "a use").map(|_| 0) }
    }

    /// Shared mappings are written back before each call.
    pub(super) fn msync(&mut self, address: &Value, length: &Value, flags: &Value) -> Result<u64> {
        const MS_ASYNC_AND_SYNC: u32 = 5;
        require(self.flags(flags, 7)? & MS_ASYNC_AND_SYNC != MS_ASYNC_AND_SYNC, Errno::EINVAL)?;
        self.pages(address, length).and_then(|pages| self.in_memory(&pages))
    }

    /// `mlock` and `munlock`. Nothing is ever paged out, so only the limit could show.
    pub(super) fn mlock(&mut self, address: &Value, length: &Value) -> Result<u64> {
        const RLIMIT_MEMLOCK: usize = 8;
        if !self.is_below(length, self.system.attributes.limit(RLIMIT_MEMLOCK).saturating_add(1))? {
            return unsupported("mlock of more than its limit, which differs between machines");
        }
        let start = self.long(address)? - self.long(&masked(address, PAGE as u32 - 1))?;
        self.pages(&start.into(), length).and_then(|pages| self.in_memory(&pages))
    }
}
