//! The running process's view of its memory, with a cache that takes a concrete access straight to the bytes.
//!
//! The cache holds raw pointers, because a walk down the persistent map for each access costs more than all the rest
//! of a concrete step. A `Space` borrows the memory exclusively and starts with an empty cache, so the pointers stay
//! valid as long as each method here forgets the entries for the bytes that it may move, free or share.
#![allow(unsafe_code)]

use super::contents::Source;
use super::pages::Pages;
use super::{Contents, Grave, Memory, Object, Offset};
use crate::address::{PAGE, Region, Window};
use anabranch_ir::Pc;
use std::ops::Range;
use triomphe::Arc;

const SLOTS: usize = 16384;
static ZERO_PAGE: [u8; PAGE as usize] = [0; PAGE as usize];

/// `length` plain bytes at the guest's address `start`, within one page of one object, which `host` points to.
#[derive(Clone, Copy)]
struct Entry {
    start: u64,
    length: u64,
    /// `length` if nothing else shares the bytes and the guest may write them, else 0.
    writable: u64,
    host: *mut u8,
}

impl Entry {
    const EMPTY: Self = Self { start: 0, length: 0, writable: 0, host: std::ptr::null_mut() };
}

pub struct Cache {
    entries: Box<[Entry; SLOTS]>,
    /// The slots that were filled since the cache was last cleared.
    filled: Vec<u16>,
}

impl Cache {
    pub fn new() -> Self {
        let Ok(entries) = vec![Entry::EMPTY; SLOTS].try_into() else { unreachable!("the lengths are equal") };
        Self { entries, filled: Vec::new() }
    }

    #[inline(always)]
    fn slot(address: u64) -> usize {
        ((address / PAGE) ^ u64::from(Window::of(address).0)) as usize % SLOTS
    }

    fn clear(&mut self) {
        for slot in self.filled.drain(..) {
            self.entries[usize::from(slot)] = Entry::EMPTY;
        }
    }

    /// Forgets the pages of the object at `base` that hold any byte of `reach`.
    #[inline]
    fn forget(&mut self, base: u64, capacity: u64, reach: Range<u64>) {
        if capacity <= PAGE {
            self.entries[Self::slot(base)] = Entry::EMPTY;
            self.entries[Self::slot(base + capacity.saturating_sub(1))] = Entry::EMPTY;
            return;
        }
        let (start, end) = (reach.start / PAGE * PAGE, reach.end.next_multiple_of(PAGE).min(capacity));
        let pages = (base + start) / PAGE..(base + end).div_ceil(PAGE);
        if pages.end.saturating_sub(pages.start) > 64 {
            return self.clear();
        }
        for page in pages {
            self.entries[Self::slot(page * PAGE)] = Entry::EMPTY;
        }
    }

    /// A small object that is new, or has just come into scope, is about to be written.
    #[inline]
    fn expect(&mut self, object: &mut Object) {
        if let Pages::Small(bytes) = &object.contents.pages
            && bytes.cells.is_empty()
            && object.is_plain(true)
            && object.contents.log.is_empty()
        {
            let (start, length) = (object.base, object.size.min(bytes.len() as u64));
            let host = object.contents.pages.page_mut(0).plain.as_mut_ptr();
            self.put(start, Entry { start, length, writable: length, host });
        }
    }

    #[inline]
    fn put(&mut self, address: u64, entry: Entry) {
        if self.filled.len() >= 4 * SLOTS {
            self.clear();
        }
        let slot = Self::slot(address);
        if std::mem::replace(&mut self.entries[slot], entry).host.is_null() {
            self.filled.push(slot as u16);
        }
    }
}

/// The page of an access that is sure to be legal, and the offsets of the plain bytes around it in that page.
#[inline(always)]
fn plain_run(object: &Object, address: u64, size: u64, to_write: bool) -> Option<(u32, Range<u64>)> {
    let offset = address.wrapping_sub(object.base);
    if offset >= object.size || !object.is_plain(to_write) || !object.contents.log.is_empty() {
        return None;
    }
    let (number, within) = ((offset / PAGE) as u32, offset % PAGE);
    let run = object.contents.pages.page(number).map_or(0..PAGE as usize, |page| page.plain_run(within as usize));
    let (start, end) = (offset - within + run.start as u64, object.size.min(offset - within + run.end as u64));
    (offset < end && size <= end - offset).then_some((number, start..end))
}

pub struct Space<'a> {
    memory: &'a mut Memory,
    cache: &'a mut Cache,
    /// Whether every access must take the general path.
    is_watched: bool,
}

impl std::ops::Deref for Space<'_> {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        self.memory
    }
}

impl<'a> Space<'a> {
    pub fn new(memory: &'a mut Memory, cache: &'a mut Cache, is_watched: bool) -> Self {
        cache.clear();
        Self { memory, cache, is_watched }
    }

    /// Where the host keeps these `size` bytes, if they are plain and the access is sure to be legal.
    #[inline(always)]
    fn locate<const WRITE: bool>(&mut self, address: u64, size: u64) -> Option<*mut u8> {
        loop {
            let entry = &self.cache.entries[Cache::slot(address)];
            let (offset, length) =
                (address.wrapping_sub(entry.start), if WRITE { entry.writable } else { entry.length });
            if offset < length && size <= length - offset {
                return Some(entry.host.wrapping_add(offset as usize));
            }
            std::hint::cold_path();
            self.fill::<WRITE>(address, size)?;
        }
    }

    /// Makes an entry that holds all these bytes, if they are plain.
    #[inline(never)]
    fn fill<const WRITE: bool>(&mut self, address: u64, size: u64) -> Option<()> {
        let window = Some(Window::of(address)).filter(|_| !self.is_watched)?;
        let (run, host) = if WRITE {
            let object = self.memory.region_mut(window).get_mut(window.0)?;
            let (number, run) = plain_run(object, address, size, true)?;
            let page = u64::from(number) * PAGE;
            self.cache.forget(object.base, object.contents.capacity(), page..page + 1);
            let object = Arc::make_mut(object);
            let bytes = object.contents.pages.page_mut(number).plain.as_mut_ptr();
            (object.base + run.start..object.base + run.end, bytes.wrapping_add((run.start % PAGE) as usize))
        } else {
            let object = self.memory.object(window)?;
            let (number, run) = plain_run(object, address, size, false)?;
            let bytes = object.contents.pages.page(number).map_or(ZERO_PAGE.as_ptr(), |page| page.plain.as_ptr());
            (object.base + run.start..object.base + run.end, bytes.wrapping_add((run.start % PAGE) as usize).cast_mut())
        };
        let length = run.end - run.start;
        self.cache.put(address, Entry { start: run.start, length, writable: if WRITE { length } else { 0 }, host });
        Some(())
    }

    /// A concrete load of `N` bytes, or `None` if the general path must do it.
    #[inline(always)]
    pub fn load<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        let host = self.locate::<false>(address, N as u64)?;
        // SAFETY: the cache's entries point to live bytes, and `locate` checked that N of them are there.
        Some(unsafe { host.cast::<[u8; N]>().read() })
    }

    #[inline(always)]
    pub fn store<const N: usize>(&mut self, address: u64, bytes: [u8; N]) -> Option<()> {
        let host = self.locate::<true>(address, N as u64)?;
        // SAFETY: as in `load`, and a writable entry's bytes belong to this memory alone.
        unsafe { host.cast::<[u8; N]>().write(bytes) };
        Some(())
    }

    pub fn copy_plain(&mut self, to: u64, from: u64, length: u64) -> Option<()> {
        // The target comes first: making it writable may move the source, but finding the source moves nothing.
        let target = self.locate::<true>(to, length)?;
        let source = self.locate::<false>(from, length)?;
        // SAFETY: as in `load` and `store`, for `length` bytes each.
        unsafe { std::ptr::copy(source, target, length as usize) };
        Some(())
    }

    pub fn fill_plain(&mut self, to: u64, byte: u8, length: u64) -> Option<()> {
        let target = self.locate::<true>(to, length)?;
        // SAFETY: as in `store`, for `length` bytes.
        unsafe { target.write_bytes(byte, length as usize) };
        Some(())
    }

    /// A private copy of the object. The caller may change its fields, and of its contents only the bytes of `reach`.
    pub fn object_mut(&mut self, window: Window, reach: Range<u64>) -> Option<&mut Object> {
        let object = self.memory.region_mut(window).get_mut(window.0)?;
        self.cache.forget(object.base, object.contents.capacity(), reach);
        Some(Arc::make_mut(object))
    }

    /// The object, to change what may be done with any of its bytes.
    pub fn whole_object_mut(&mut self, window: Window) -> Option<&mut Object> {
        self.object_mut(window, 0..crate::address::MAX_OBJECT)
    }

    pub fn set_scope(&mut self, window: Window, open: bool) {
        let object = self.memory.region_mut(window).get_mut(window.0);
        if let Some(object) = object.filter(|it| it.in_scope != open || !it.scope_has_begun) {
            self.cache.forget(object.base, object.contents.capacity(), 0..object.contents.capacity());
            let object = Arc::make_mut(object);
            (object.in_scope, object.scope_has_begun) = (open, true);
            if !self.is_watched {
                self.cache.expect(object);
            }
        }
    }

    /// Changes at most `length` bytes at `offset`.
    pub fn change(&mut self, window: Window, offset: &Offset, length: u64, change: impl FnOnce(&mut Contents)) {
        if let Some(object) = self.object_mut(window, offset.reach(length)) {
            change(&mut object.contents);
        }
    }

    /// The bytes that a copy takes from an object.
    pub fn extract(&mut self, window: Window, from: &Offset, length: &Offset) -> Option<Source> {
        let source = self.memory.object(window)?.contents.extract(from, length);
        if let Source::Snapshot(..) = source {
            // The snapshot shares pages that the cache may take to be private.
            self.cache.clear();
        }
        Some(source)
    }

    /// A copy of the memory, which shares all its objects.
    pub fn share(&mut self) -> Memory {
        self.cache.clear();
        self.memory.clone()
    }

    pub fn swap(&mut self, other: &mut Memory) {
        self.cache.clear();
        std::mem::swap(self.memory, other);
    }

    /// A window that `context` has not had before.
    pub fn new_window(&mut self, region: Region, context: u32) -> Window {
        let key = self.memory.next_key(context);
        self.memory.free_window(region, key)
    }

    /// Adds an object, in a window that must be free.
    pub fn insert(&mut self, object: Object) {
        if let Some(object) = Arc::get_mut(self.memory.insert(object)).filter(|_| !self.is_watched) {
            self.cache.expect(object);
        }
    }

    /// Ends an object. If `remember` says where it ended, a later use of it is explained.
    pub fn remove(&mut self, window: Window, remember: impl FnOnce(&Object) -> Option<Pc>) {
        let Some(object) = self.memory.region_mut(window).remove(window.0) else { return };
        self.cache.forget(object.base, object.contents.capacity(), 0..object.contents.capacity());
        if let Some(ended) = remember(&object) {
            self.memory.bury(Grave { base: object.base, origin: object.origin, ended });
        }
    }
}
