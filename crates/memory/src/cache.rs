//! The translation cache, which takes a concrete access straight to the bytes. The interpreter and compiled code both
//! look into it.
//!
//! It holds raw pointers, because a walk down the persistent map for each access costs more than all the rest of a
//! concrete step. [`Space`](crate::Space) keeps them valid.

use crate::address::PAGE;
use crate::pages::Pages;
use crate::young::YoungLocals;
use crate::{Bytes, Object, shadow};
use std::ops::Range;

const SLOTS: usize = 1 << Cache::SLOT_BITS;
static ZERO_PAGE: [u8; PAGE as usize] = [0; PAGE as usize];

/// The shadow of a page whose bytes are all initialised. Nothing writes to it, since only set bits are ever cleared.
static NO_SHADOW: [u8; PAGE as usize / 8 + 2] = [0; _];

/// A run of plain bytes within one page of one object.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct CacheEntry {
    /// The guest's address of the first.
    pub start: u64,
    /// For each [kind](Self::kind) of access, 16 bits that say at how many addresses from `start` on it is allowed. There
    /// are none for a write unless nothing else shares the bytes.
    pub places: [u64; 2],
    /// An address of the guest's plus this is where the host keeps that byte.
    pub host: *mut u8,
    /// An eighth of an address plus this is the byte of the shadow with its bit. Objects are aligned to 16 bytes, so
    /// the rest of the division says which bit.
    pub shadow: *mut u8,
    has_shadow: bool,
}

impl CacheEntry {
    const EMPTY: Self =
        Self { start: 0, places: [0; 2], host: std::ptr::null_mut(), shadow: std::ptr::null_mut(), has_shadow: false };

    /// For an access of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub const fn kind(size: u64, to_write: bool) -> usize {
        size.ilog2() as usize + 4 * to_write as usize
    }

    /// For the bytes at these offsets of the object at `base`. The pointers are to the start of their page.
    #[inline(always)]
    fn new(base: u64, run: Range<u64>, (plain, bits): (*mut u8, Option<*mut u8>), to_write: bool) -> Self {
        let (page, length) = ((base + run.start / PAGE * PAGE) as usize, (run.end - run.start) as u16);
        // Worked out as one word, since a read of the entry would have to wait for four narrow writes.
        let places = |size: u16| u64::from(length.saturating_sub(size - 1)) << (16 * size.ilog2());
        let readable = places(1) | places(2) | places(4) | places(8);
        Self {
            start: base + run.start,
            places: [readable, if to_write { readable } else { 0 }],
            host: plain.wrapping_sub(page),
            shadow: bits.unwrap_or(NO_SHADOW.as_ptr().cast_mut()).wrapping_sub(page / 8),
            has_shadow: bits.is_some(),
        }
    }

    #[inline]
    pub(crate) fn readable(base: u64, run: Range<u64>, page: Option<&Bytes>) -> Self {
        let plain = page.map_or(ZERO_PAGE.as_ptr(), |page| page.plain.as_ptr()).cast_mut();
        let bits = page.map(|page| &page.shadow.bits[..]).filter(|bits| !bits.is_empty());
        Self::new(base, run, (plain, bits.map(|bits| bits.as_ptr().cast_mut())), false)
    }

    #[inline]
    pub(crate) fn writable(base: u64, run: Range<u64>, page: &mut Bytes) -> Self {
        let bits = Some(&mut page.shadow.bits).filter(|bits| !bits.is_empty()).map(|bits| bits.as_mut_ptr());
        Self::new(base, run, (page.plain.as_mut_ptr(), bits), true)
    }
}

/// Where the host keeps some bytes of the guest's, and which bit of the shadow is that of the first.
#[derive(Clone, Copy)]
pub(crate) struct Located {
    pub host: *mut u8,
    pub shadow: *mut u8,
    /// Below 8.
    pub bit: usize,
    pub has_shadow: bool,
    /// How many bytes from there on may be accessed.
    pub room: u64,
}

impl Located {
    /// The 16 bits of the shadow around the first byte's, and among them the mask for `N` bytes, at most 8.
    #[inline(always)]
    pub fn shadow_bits<const N: usize>(self) -> (*mut u16, u16) {
        (self.shadow.cast(), ((1 << N) - 1) << self.bit)
    }

    /// The shadow up to that of the last of `length` bytes, with its byte to spare.
    #[inline]
    pub fn bitmap(self, length: usize) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.shadow, shadow::bitmap_size(self.bit + length))
    }
}

/// What a thread of the host keeps for its [`Space`](crate::Space)s.
#[derive(Default)]
pub struct SpaceStorage {
    pub(crate) cache: Cache,
    pub(crate) young: YoungLocals,
}

pub struct Cache {
    entries: Box<[CacheEntry; SLOTS]>,
    /// The slots that were filled since the cache was last cleared.
    filled: Vec<u16>,
}

impl Default for Cache {
    fn default() -> Self {
        let Ok(entries) = vec![CacheEntry::EMPTY; SLOTS].try_into() else { unreachable!("the lengths are equal") };
        Self { entries, filled: Vec::new() }
    }
}

impl Cache {
    pub const SLOT_BITS: u32 = 14;
    /// That of Fibonacci hashing.
    pub const MULTIPLIER: u32 = 0x9e37_79b1;

    #[inline(always)]
    pub fn slot(address: u64) -> usize {
        (((address / PAGE) as u32).wrapping_mul(Self::MULTIPLIER) >> (32 - Self::SLOT_BITS)) as usize
    }

    /// Where the entries are. They never move.
    pub fn table(&self) -> *const u8 {
        self.entries.as_ptr().cast()
    }

    /// For an access of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub(crate) fn find(&self, address: u64, size: u64, to_write: bool) -> Option<Located> {
        let entry = &self.entries[Self::slot(address)];
        let offset = address.wrapping_sub(entry.start);
        let places = (entry.places[usize::from(to_write)] >> (16 * size.ilog2())) as u16;
        (offset < places.into()).then(|| Located {
            host: entry.host.wrapping_add(address as usize),
            shadow: entry.shadow.wrapping_add(address as usize / 8),
            bit: address as usize % 8,
            has_shadow: entry.has_shadow,
            room: u64::from(entry.places[0] as u16) - offset,
        })
    }

    #[inline(always)]
    fn empty(&mut self, slot: usize) {
        self.entries[slot].places = [0; 2];
    }

    pub(crate) fn clear(&mut self) {
        for slot in self.filled.drain(..) {
            let entry = &mut self.entries[usize::from(slot)];
            (entry.start, entry.places) = (0, [0; 2]);
        }
    }

    /// Forgets the pages of the object at `base` that hold any byte of `reach`.
    #[inline]
    pub(crate) fn forget(&mut self, base: u64, capacity: u64, reach: Range<u64>) {
        if capacity <= PAGE {
            self.empty(Self::slot(base));
            return self.empty(Self::slot(base + capacity.saturating_sub(1)));
        }
        let (start, end) = (reach.start / PAGE * PAGE, reach.end.next_multiple_of(PAGE).min(capacity));
        let pages = (base + start) / PAGE..(base + end).div_ceil(PAGE);
        if pages.end.saturating_sub(pages.start) > 64 {
            return self.clear();
        }
        pages.for_each(|page| self.empty(Self::slot(page * PAGE)));
    }

    /// A small object that is new, or has just come into scope, is about to be written.
    #[inline]
    pub(crate) fn expect(&mut self, object: &mut Object) {
        if object.is_plain(true)
            && object.zones.is_empty()
            && object.contents.log.is_empty()
            && let Pages::Small(bytes) = &mut object.contents.pages
            && bytes.cells.is_empty()
        {
            let (base, run) = (object.base, 0..object.size.min(bytes.len() as u64));
            self.put(base, CacheEntry::writable(base, run, bytes));
        }
    }

    #[inline]
    pub(crate) fn put(&mut self, address: u64, entry: CacheEntry) {
        let slot = Self::slot(address);
        if self.entries[slot].start == 0 {
            self.filled.push(slot as u16);
        }
        // Field by field, which leaves the padding alone.
        let old = &mut self.entries[slot];
        (old.start, old.places, old.host, old.shadow, old.has_shadow) =
            (entry.start, entry.places, entry.host, entry.shadow, entry.has_shadow);
    }
}
