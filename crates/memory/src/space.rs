//! The running process's view of its memory, with a cache that takes a concrete access straight to the bytes.
//!
//! The cache holds raw pointers, because a walk down the persistent map for each access costs more than all the rest
//! of a concrete step. A `Space` borrows the memory exclusively and starts with an empty cache, so the pointers stay
//! valid as long as each method here forgets the entries for the bytes that it may move, free or share.
#![allow(unsafe_code)]

use crate::address::{PAGE, Region, SizeClass, Window};
use crate::contents::Source;
use crate::pages::{Blank, Pages};
use crate::shadow;
use crate::{Bytes, Contents, FreedObject, Memory, Object, Offset};
use anabranch_ir::Pc;
use std::ops::Range;
use triomphe::Arc;

const SLOTS: usize = 16384;
static ZERO_PAGE: [u8; PAGE as usize] = [0; PAGE as usize];

/// The shadow of a page whose bytes are all initialised. Nothing writes to it, since only set bits are ever cleared.
static NO_SHADOW: [u8; PAGE as usize / 8 + 2] = [0; _];

/// `length` plain bytes at the guest's address `start`, within one page of one object, which `host` points to.
#[derive(Clone, Copy)]
struct Entry {
    start: u64,
    length: u16,
    /// `length` if nothing else shares the bytes and the guest may write them, else 0.
    writable: u16,
    /// Which bit of the page's shadow is that of the first byte.
    first: u16,
    host: *mut u8,
    shadow: *mut u8,
}

impl Entry {
    const EMPTY: Self =
        Self { start: 0, length: 0, writable: 0, first: 0, host: std::ptr::null_mut(), shadow: std::ptr::null_mut() };

    /// For the bytes at these offsets of the object at `base`, which lie in `page`.
    #[inline]
    fn readable(base: u64, run: Range<u64>, page: Option<&Bytes>) -> Self {
        let (first, plain) = (run.start % PAGE, page.map_or(ZERO_PAGE.as_ptr(), |page| page.plain.as_ptr()));
        let shadow = page.map(|page| &page.shadow.bits[..]).filter(|bits| !bits.is_empty()).unwrap_or(&NO_SHADOW);
        Self {
            start: base + run.start,
            length: (run.end - run.start) as u16,
            writable: 0,
            first: first as u16,
            host: plain.wrapping_add(first as usize).cast_mut(),
            shadow: shadow.as_ptr().cast_mut(),
        }
    }

    #[inline]
    fn writable(base: u64, run: Range<u64>, page: &mut Bytes) -> Self {
        let entry = Self::readable(base, run, Some(page));
        let shadow = if page.shadow.bits.is_empty() { entry.shadow } else { page.shadow.bits.as_mut_ptr() };
        Self { writable: entry.length, host: page.plain.as_mut_ptr().wrapping_add(entry.first.into()), shadow, ..entry }
    }
}

/// Where the host keeps some bytes of the guest's, and which bit of which shadow is that of the first.
#[derive(Clone, Copy)]
struct Located {
    host: *mut u8,
    shadow: *mut u8,
    bit: usize,
}

impl Located {
    /// The 16 bits of the shadow around the first byte's, and among them the mask for `N` bytes, at most 8.
    #[inline(always)]
    fn shadow_bits<const N: usize>(self) -> (*mut u16, u16) {
        (self.shadow.wrapping_add(self.bit / 8).cast(), ((1 << N) - 1) << (self.bit % 8))
    }

    /// The shadow up to that of the last of `length` bytes, with its byte to spare.
    #[inline]
    fn bitmap(self, length: usize) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.shadow, shadow::bitmap_size(self.bit + length))
    }

    fn has_shadow(self) -> bool {
        !std::ptr::eq(self.shadow, NO_SHADOW.as_ptr())
    }
}

pub struct Cache {
    entries: Box<[Entry; SLOTS]>,
    /// The slots that were filled since the cache was last cleared.
    filled: Vec<u16>,
}

impl Default for Cache {
    fn default() -> Self {
        let Ok(entries) = vec![Entry::EMPTY; SLOTS].try_into() else { unreachable!("the lengths are equal") };
        Self { entries, filled: Vec::new() }
    }
}

impl Cache {
    #[inline(always)]
    fn slot(address: u64) -> usize {
        ((address >> 12) ^ (address >> 16) ^ (address >> 26) ^ (address >> 34)) as usize % SLOTS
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
            && object.zones.is_empty()
            && object.contents.log.is_empty()
        {
            let (base, run) = (object.base, 0..object.size.min(bytes.len() as u64));
            self.put(base, Entry::writable(base, run, object.contents.pages.page_mut(0)));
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
    let run = match object.contents.pages.page(number) {
        Some(page) => page.plain_run(within as usize),
        None if to_write || object.contents.pages.blank() == Blank::Zeros => 0..PAGE as usize,
        None => return None,
    };
    let mut run = offset - within + run.start as u64..object.size.min(offset - within + run.end as u64);
    if !object.zones.is_empty() {
        run = object.zones.allowed_around(offset, run, to_write);
    }
    (offset < run.end && size <= run.end - offset).then_some((number, run))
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
    fn locate<const WRITE: bool>(&mut self, address: u64, size: u64) -> Option<Located> {
        loop {
            let entry = &self.cache.entries[Cache::slot(address)];
            let offset = address.wrapping_sub(entry.start);
            let length = u64::from(if WRITE { entry.writable } else { entry.length });
            if offset < length && size <= length - offset {
                let (host, bit) =
                    (entry.host.wrapping_add(offset as usize), usize::from(entry.first) + offset as usize);
                return Some(Located { host, shadow: entry.shadow, bit });
            }
            std::hint::cold_path();
            self.fill::<WRITE>(address, size)?;
        }
    }

    /// Makes an entry that holds all these bytes, if they are plain.
    #[inline(never)]
    fn fill<const WRITE: bool>(&mut self, address: u64, size: u64) -> Option<()> {
        let window = Some(Window::of(address)).filter(|_| !self.is_watched)?;
        let entry = if WRITE {
            let object = self.memory.region_mut(window).get_mut(window.0)?;
            let (number, run) = plain_run(object, address, size, true)?;
            let page = u64::from(number) * PAGE;
            self.cache.forget(object.base, object.contents.capacity(), page..page + 1);
            let object = Arc::make_mut(object);
            Entry::writable(object.base, run, object.contents.pages.page_mut(number))
        } else {
            let object = self.memory.object(window)?;
            let (number, run) = plain_run(object, address, size, false)?;
            Entry::readable(object.base, run, object.contents.pages.page(number))
        };
        self.cache.put(address, entry);
        Some(())
    }

    /// A concrete load of `N` bytes, at most 8, or `None` if the general path must do it.
    #[inline(always)]
    pub fn load<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        let at = self.locate::<false>(address, N as u64)?;
        let (bits, mask) = at.shadow_bits::<N>();
        // SAFETY: the cache's entries point to live bytes, and `locate` checked that N of them are there. Their shadow
        // has a byte to spare.
        unsafe { (bits.read_unaligned() & mask == 0).then(|| at.host.cast::<[u8; N]>().read()) }
    }

    #[inline(always)]
    pub fn store<const N: usize>(&mut self, address: u64, bytes: [u8; N]) -> Option<()> {
        let at = self.locate::<true>(address, N as u64)?;
        let (bits, mask) = at.shadow_bits::<N>();
        // SAFETY: as in `load`. A writable entry's bytes belong to this memory alone, and so does a shadow with a set bit.
        unsafe {
            at.host.cast::<[u8; N]>().write(bytes);
            let old = bits.read_unaligned();
            if old & mask != 0 {
                bits.write_unaligned(old & !mask);
            }
        }
        Some(())
    }

    pub fn copy_plain(&mut self, to: u64, from: u64, length: u64) -> Option<()> {
        // The target comes first: making it writable may move the source, but finding the source moves nothing.
        let target = self.locate::<true>(to, length)?;
        let (source, length) = (self.locate::<false>(from, length)?, length as usize);
        // SAFETY: as in `load` and `store`, for `length` bytes each. Only a target's own shadow is borrowed mutably, and
        // the source's is then another or a copy.
        unsafe {
            if !shadow::any(&*source.bitmap(length), source.bit..source.bit + length) {
                if target.has_shadow() {
                    shadow::set(&mut *target.bitmap(length), target.bit..target.bit + length, false);
                }
            } else if !target.has_shadow() {
                return None;
            } else if source.shadow == target.shadow {
                let copy = (*source.bitmap(length)).to_vec();
                shadow::copy(&mut *target.bitmap(length), target.bit, &copy, source.bit, length);
            } else {
                shadow::copy(&mut *target.bitmap(length), target.bit, &*source.bitmap(length), source.bit, length);
            }
            std::ptr::copy(source.host, target.host, length);
        }
        Some(())
    }

    pub fn fill_plain(&mut self, to: u64, byte: u8, length: u64) -> Option<()> {
        let (target, length) = (self.locate::<true>(to, length)?, length as usize);
        // SAFETY: as in `store`, for `length` bytes.
        unsafe {
            target.host.write_bytes(byte, length);
            if target.has_shadow() {
                shadow::set(&mut *target.bitmap(length), target.bit..target.bit + length, false);
            }
        }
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

    /// A variable that comes into scope again holds `blank`, if there is one.
    pub fn set_scope(&mut self, window: Window, open: bool, blank: Option<Blank>) {
        let object = self.memory.region_mut(window).get_mut(window.0);
        if let Some(object) = object.filter(|it| it.in_scope != open || !it.scope_has_begun) {
            self.cache.forget(object.base, object.contents.capacity(), 0..object.contents.capacity());
            let object = Arc::make_mut(object);
            if let Some(blank) = blank.filter(|_| open && object.scope_has_begun) {
                object.contents.reset(blank);
            }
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
    #[inline]
    pub fn new_window(&mut self, region: Region, class: SizeClass, context: u32) -> Option<Window> {
        let key = self.memory.next_key(context);
        self.memory.free_window(region, class, key)
    }

    pub fn catch_signals(&mut self, signals: u64) {
        self.memory.caught_signals = signals;
    }

    pub fn allow_generated_code(&mut self) {
        self.memory.has_generated_code = true;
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
            self.memory.remember_freed(FreedObject { base: object.base, origin: object.origin, ended });
        }
    }
}
