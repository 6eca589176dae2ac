//! The running process's view of its memory, through the translation cache.
//!
//! A `Space` borrows the memory exclusively and starts with an empty cache, so the cache's pointers stay valid as long
//! as each method here forgets the entries for the bytes that it may move, free or share.
#![allow(unsafe_code)]

use crate::address::{PAGE, Region, SizeClass, Window};
use crate::cache::{Cache, CacheEntry, Located, SpaceStorage};
use crate::contents::Source;
use crate::pages::Blank;
use crate::shadow;
use crate::young::YoungLocals;
use crate::{Contents, FreedObject, Memory, Object, Offset, Origin};
use anabranch_ir::Pc;
use std::ops::Range;
use triomphe::Arc;

/// A longer copy or fill takes the general path, which shares whole pages.
const LONGEST_PLAIN: u64 = 16 * PAGE;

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

/// Changes nothing if the source has uninitialised bytes and the target no shadow.
///
/// # Safety
///
/// Both must come from the cache and have room for `length` bytes, and the target must be writable.
unsafe fn copy(target: Located, source: Located, length: usize) -> Option<()> {
    // SAFETY: the caller's promise. Only the target's shadow is borrowed mutably, and the source's is then apart from it
    // or a copy.
    unsafe {
        if !source.has_shadow || !shadow::any(&*source.bitmap(length), source.bit..source.bit + length) {
            if target.has_shadow {
                shadow::set(&mut *target.bitmap(length), target.bit..target.bit + length, false);
            }
        } else if !target.has_shadow {
            return None;
        } else if source.shadow.addr().abs_diff(target.shadow.addr()) <= shadow::bitmap_size(length + 8) {
            let copy = (*source.bitmap(length)).to_vec();
            shadow::copy(&mut *target.bitmap(length), target.bit, &copy, source.bit, length);
        } else {
            shadow::copy(&mut *target.bitmap(length), target.bit, &*source.bitmap(length), source.bit, length);
        }
        std::ptr::copy(source.host, target.host, length);
    }
    Some(())
}

pub struct Space<'a> {
    memory: &'a mut Memory,
    cache: &'a mut Cache,
    /// There are none except while compiled code runs.
    young: &'a mut YoungLocals,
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
    pub fn new(memory: &'a mut Memory, SpaceStorage { cache, young }: &'a mut SpaceStorage, is_watched: bool) -> Self {
        cache.clear();
        Self { memory, cache, young, is_watched }
    }

    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.is_watched
    }

    pub fn set_watched(&mut self, is_watched: bool) {
        self.cache.clear();
        self.is_watched = is_watched;
    }

    /// The same as the memory's own method, which does not see young locals.
    #[inline]
    pub fn object(&self, window: Window) -> Option<&Object> {
        self.young.get(window).or_else(|| self.memory.object(window))
    }

    /// Adds a local of at most a page, in a window that is free in the memory. Until [`Self::settle`], it may only be
    /// loaded from, stored to, looked at, and have its scope and its life ended.
    #[inline]
    pub fn insert_young(
        &mut self,
        window: Window,
        (base, size): (u64, u64),
        origin: Origin,
        blank: Blank,
    ) -> Option<()> {
        self.young.has_room_for(window).then(|| self.cache.expect(self.young.push(window, base, size, origin, blank)))
    }

    /// Moves the young locals into the memory.
    #[inline]
    pub fn settle(&mut self) {
        if self.young.is_empty() {
            return;
        }
        for object in self.young.take() {
            self.cache.forget(object.base, object.size, 0..object.size);
            self.cache.expect(Arc::make_mut(self.memory.insert(object.clone())));
        }
    }

    /// Where the host keeps these 1, 2, 4 or 8 bytes, if they are plain and the access is sure to be legal.
    #[inline(always)]
    fn locate<const WRITE: bool>(&mut self, address: u64, size: u64) -> Option<Located> {
        loop {
            if let Some(located) = self.cache.find(address, size, WRITE) {
                return Some(located);
            }
            std::hint::cold_path();
            self.fill::<WRITE>(address, size)?;
        }
    }

    pub fn cache(&self) -> &Cache {
        self.cache
    }

    /// Makes an entry that holds all these bytes, if they are plain.
    #[inline(never)]
    pub fn fill<const WRITE: bool>(&mut self, address: u64, size: u64) -> Option<()> {
        let window = Some(Window::of(address)).filter(|_| !self.is_watched)?;
        let entry = if let Some(object) = self.young.get_mut(window) {
            let (_, run) = plain_run(object, address, size, WRITE)?;
            CacheEntry::writable(object.base, run, object.contents.pages.page_mut(0))
        } else if WRITE {
            let object = self.memory.region_mut(window).get_mut(window.0)?;
            let (number, run) = plain_run(object, address, size, true)?;
            let page = u64::from(number) * PAGE;
            self.cache.forget(object.base, object.contents.capacity(), page..page + 1);
            let object = Arc::make_mut(object);
            CacheEntry::writable(object.base, run, object.contents.pages.page_mut(number))
        } else {
            let object = self.memory.object(window)?;
            let (number, run) = plain_run(object, address, size, false)?;
            CacheEntry::readable(object.base, run, object.contents.pages.page(number))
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

    /// If it fails, it may have done a part of the copy, which the general path then does again.
    pub fn copy_plain(&mut self, mut to: u64, mut from: u64, mut length: u64) -> Option<()> {
        let may_repeat = to.abs_diff(from) >= length && length <= LONGEST_PLAIN;
        while length > 0 {
            // The target comes first: making it writable may move the source, but finding the source moves nothing.
            let (target, source) = (self.locate::<true>(to, 1)?, self.locate::<false>(from, 1)?);
            let part = Some(length.min(target.room).min(source.room)).filter(|&part| part == length || may_repeat)?;
            // SAFETY: both have room for so many bytes, and the target is writable.
            unsafe { copy(target, source, part as usize) }?;
            (to, from, length) = (to + part, from + part, length - part);
        }
        Some(())
    }

    /// As a copy, it may fail when it has done a part.
    pub fn fill_plain(&mut self, mut to: u64, byte: u8, mut length: u64) -> Option<()> {
        while length > 0 {
            let target = self.locate::<true>(to, 1).filter(|_| length <= LONGEST_PLAIN)?;
            let part = length.min(target.room) as usize;
            // SAFETY: as in `store`, for `part` bytes.
            unsafe {
                target.host.write_bytes(byte, part);
                if target.has_shadow {
                    shadow::set(&mut *target.bitmap(part), target.bit..target.bit + part, false);
                }
            }
            (to, length) = (to + part as u64, length - part as u64);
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
    #[inline]
    pub fn set_scope(&mut self, window: Window, open: bool, blank: Option<Blank>) {
        let changes = |it: &Object| it.in_scope != open || !it.scope_has_begun;
        let object = match self.young.get_mut(window) {
            Some(object) => Some(object).filter(|it| changes(it)),
            None => self.memory.region_mut(window).get_mut(window.0).filter(|it| changes(it)).map(Arc::make_mut),
        };
        if let Some(object) = object {
            self.cache.forget(object.base, object.contents.capacity(), 0..object.contents.capacity());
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
        let key = self.memory.next_key(context, class);
        self.memory.free_window(region, class, key)
    }

    pub fn catch_signals(&mut self, signals: u64) {
        self.memory.caught_signals = signals;
    }

    pub fn set_executable(&mut self, pages: Range<u64>, is_executable: bool) {
        let old = &self.memory.executable;
        if is_executable || old.iter().any(|it| it.start < pages.end && pages.start < it.end) {
            let rests = old.iter().flat_map(|it| [it.start..it.end.min(pages.start), it.start.max(pages.end)..it.end]);
            let all = rests.chain(is_executable.then(|| pages.clone())).filter(|it| !it.is_empty());
            self.memory.executable = Arc::new(all.collect());
        }
    }

    /// Adds an object, in a window that must be free.
    pub fn insert(&mut self, object: Object) {
        if let Some(object) = Arc::get_mut(self.memory.insert(object)).filter(|_| !self.is_watched) {
            self.cache.expect(object);
        }
    }

    /// Ends an object. If `remember` says where it ended, a later use of it is explained.
    pub fn remove(&mut self, window: Window, remember: impl FnOnce(&Object) -> Option<Pc>) {
        let settled;
        let object = match self.young.pop(window) {
            Some(object) => object,
            None => {
                settled = self.memory.region_mut(window).remove(window.0);
                let Some(object) = &settled else { return };
                &**object
            }
        };
        self.cache.forget(object.base, object.contents.capacity(), 0..object.contents.capacity());
        if let Some(ended) = remember(object) {
            self.memory.remember_freed(FreedObject { base: object.base, origin: object.origin, ended });
        }
    }
}
