//! A regular file's bytes. Only pages that were written take memory, and the size may be symbolic.

use crate::merging::{ValueMerger, shared};
use anabranch_machine::{Bytes, Value};
use anabranch_pack::Pack;
use std::collections::BTreeMap;
use std::ops::Range;
use triomphe::Arc;

pub const PAGE: u64 = 4096;

#[derive(Clone, Pack)]
pub struct Contents {
    /// No written byte lies past it.
    pub size: Value,
    /// By their numbers. A page that is short or missing goes on with zeros, and an empty one is only reserved.
    pages: Arc<BTreeMap<u64, Arc<Bytes>>>,
}

impl Default for Contents {
    fn default() -> Self {
        Self { size: Value::ZERO, pages: Arc::default() }
    }
}

impl From<Bytes> for Contents {
    fn from(bytes: Bytes) -> Self {
        let mut contents = Self { size: (bytes.len() as u64).into(), ..Self::default() };
        contents.write(0, &bytes);
        contents
    }
}

/// The numbers of the pages that a range touches.
fn numbers(range: &Range<u64>) -> Range<u64> {
    if range.is_empty() { 0..0 } else { range.start / PAGE..range.end.div_ceil(PAGE) }
}

/// The part of a range that lies in the first `length` bytes of a page, relative to the page.
fn within(range: &Range<u64>, number: u64, length: usize) -> Range<usize> {
    let clip = |at: u64| at.saturating_sub(number * PAGE).min(length as u64) as usize;
    clip(range.start)..clip(range.end)
}

impl Contents {
    /// The same pages must be in use, since a program can see the holes between them.
    pub fn merge_value(&self, other: &Contents, merger: ValueMerger) -> Option<Contents> {
        let pages = shared(&self.pages, &other.pages, |ours, theirs| {
            let pairs = ours.keys().eq(theirs.keys()).then(|| ours.iter().zip(theirs.values()))?;
            pairs.map(|((&number, a), b)| Some((number, merger.bytes(a, b)?))).collect()
        });
        Some(Contents { size: merger.position(&self.size, &other.size)?, pages: pages? })
    }

    pub fn pages(&self) -> u64 {
        self.pages.len() as u64
    }

    /// The end of the last byte that was written or reserved.
    pub fn extent(&self) -> u64 {
        self.pages.last_key_value().map_or(0, |(number, page)| number * PAGE + page.len().max(1) as u64)
    }

    pub fn read(&self, range: Range<u64>) -> Bytes {
        let mut bytes = Bytes::zeros((range.end - range.start) as usize);
        for (&number, page) in self.pages.range(numbers(&range)) {
            let part = within(&range, number, page.len());
            if !part.is_empty() {
                bytes.splice((number * PAGE + part.start as u64 - range.start) as usize, &page.slice(part));
            }
        }
        bytes
    }

    /// Leaves the size to the caller, as the other changes do.
    pub fn write(&mut self, start: u64, bytes: &Bytes) {
        let range = start..start + bytes.len() as u64;
        for number in numbers(&range) {
            let part = within(&range, number, PAGE as usize);
            let from = (number * PAGE + part.start as u64 - start) as usize;
            let page = Arc::make_mut(Arc::make_mut(&mut self.pages).entry(number).or_default());
            page.resize(page.len().max(part.end));
            page.splice(part.start, &bytes.slice(from..from + part.len()));
        }
    }

    pub fn reserve(&mut self, range: Range<u64>) {
        let (pages, empty) = (Arc::make_mut(&mut self.pages), Arc::<Bytes>::default());
        for number in numbers(&range) {
            pages.entry(number).or_insert_with(|| empty.clone());
        }
    }

    /// Makes a range read as zeros, and frees the pages that lie wholly in it.
    pub fn punch(&mut self, range: Range<u64>) {
        Arc::make_mut(&mut self.pages).retain(|&number, page| {
            let (part, is_whole) = (within(&range, number, page.len()), within(&range, number, PAGE as usize).len());
            if is_whole == PAGE as usize {
                return false;
            }
            if !part.is_empty() && part.end == page.len() {
                Arc::make_mut(page).resize(part.start);
            } else if !part.is_empty() {
                Arc::make_mut(page).fill(part, &Value::ZERO);
            }
            true
        });
    }

    /// The first offset from `at` on that lies in a written page.
    pub fn next_data(&self, at: u64) -> Option<u64> {
        self.pages.range(at / PAGE..).find(|(_, page)| !page.is_empty()).map(|(number, _)| at.max(number * PAGE))
    }

    /// The first offset from `at` on that does not. It may lie past the size.
    pub fn next_hole(&self, at: u64) -> u64 {
        let is_written = |number: &u64| self.pages.get(number).is_some_and(|page| !page.is_empty());
        at.max((at / PAGE + (at / PAGE..).take_while(is_written).count() as u64) * PAGE)
    }
}
