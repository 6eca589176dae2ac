//! An object's bytes at known offsets. A large object is paged, and a page that was never written takes no room.

use crate::Value;
use crate::address::PAGE;
use crate::bytes::Bytes;
use anabranch_expr::Expr;
use anabranch_pack::Pack;
use anabranch_persistent::Trie;
use std::ops::Range;
use triomphe::Arc;

#[derive(Clone, Pack)]
pub enum Pages {
    Small(Bytes),
    Large(Trie<Arc<Bytes>>, Blank),
}

/// What an object holds before it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Blank {
    Zeros,
    /// With the name of the first byte.
    Uninit(u32),
}

impl Blank {
    /// So many bytes from `offset` on.
    #[inline]
    pub(crate) fn bytes(self, offset: u64, length: usize) -> Bytes {
        match self {
            Self::Zeros => Bytes::zeros(length),
            Self::Uninit(name) => Bytes::uninit(length, name.wrapping_add(offset as u32)),
        }
    }
}

/// The parts of `range` that lie in each page: the page's number, and the range within it.
fn pieces(range: Range<u64>) -> impl Iterator<Item = (u32, Range<usize>)> {
    let numbers = if range.is_empty() { 0..0 } else { range.start / PAGE..range.end.div_ceil(PAGE) };
    numbers.map(move |number| {
        let first = number * PAGE;
        (number as u32, range.start.saturating_sub(first) as usize..(range.end - first).min(PAGE) as usize)
    })
}

impl Pages {
    #[inline]
    pub fn new(capacity: u64, blank: Blank) -> Self {
        if capacity <= PAGE { Self::Small(blank.bytes(0, capacity as usize)) } else { Self::Large(Trie::Empty, blank) }
    }

    /// What the pages hold that [`Self::page`] does not find.
    pub fn blank(&self) -> Blank {
        match self {
            Self::Small(_) => Blank::Zeros,
            Self::Large(_, blank) => *blank,
        }
    }

    pub fn page(&self, number: u32) -> Option<&Bytes> {
        match self {
            Self::Small(bytes) => Some(bytes),
            Self::Large(pages, _) => pages.get(number).map(|page| &**page),
        }
    }

    pub fn page_mut(&mut self, number: u32) -> &mut Bytes {
        match self {
            Self::Small(bytes) => bytes,
            Self::Large(pages, blank) => Arc::make_mut(
                pages.get_or_insert_with(number, || Arc::new(blank.bytes(u64::from(number) * PAGE, PAGE as usize))),
            ),
        }
    }

    /// The parts of `range` that may not be blank, in order.
    pub fn written(&self, range: Range<u64>) -> Vec<Range<u64>> {
        match self {
            Self::Large(pages, _) if range.end - range.start > PAGE => {
                let starts = pages.keys().into_iter().map(|number| u64::from(number) * PAGE);
                let parts = starts.map(|start| start.max(range.start)..(start + PAGE).min(range.end));
                parts.filter(|part| !part.is_empty()).collect()
            }
            _ => vec![range],
        }
    }

    /// How far from `offset` the bytes are plain and repeat with this period, within one page.
    pub fn repeats_until(&self, offset: u64, period: u64) -> u64 {
        let within = (offset % PAGE) as usize;
        let Some(page) = self.page((offset / PAGE) as u32) else { return offset };
        let plain = &page.plain[within..page.shadow.run_end(within, page.plain_run(within).end)];
        let repeated = plain.iter().zip(plain.iter().skip(period as usize)).take_while(|(a, b)| a == b).count();
        offset + plain.len().min(repeated + period as usize) as u64
    }

    pub fn read(&self, offset: u64, size: usize) -> Value {
        self.with_bytes(offset, size, |bytes, at| bytes.read(at, size))
    }

    /// As [`Self::read`], but uninitialised bytes read alike at all offsets, so that a table of them is one entry.
    pub fn read_entry(&self, offset: u64, size: usize) -> Value {
        let name = match self {
            Self::Small(bytes) => bytes.shadow.name,
            Self::Large(_, Blank::Uninit(name)) => *name,
            Self::Large(_, Blank::Zeros) => 0,
        };
        self.with_bytes(offset, size, |bytes, at| bytes.read_named(at, size, name))
    }

    #[inline]
    fn with_bytes(&self, offset: u64, size: usize, read: impl FnOnce(&Bytes, usize) -> Value) -> Value {
        let within = (offset % PAGE) as usize;
        match self.page((offset / PAGE) as u32) {
            Some(page) if within + size <= PAGE as usize => read(page, within),
            _ => read(&self.slice(offset..offset + size as u64), 0),
        }
    }

    pub fn write(&mut self, offset: u64, size: usize, value: Value) {
        let within = (offset % PAGE) as usize;
        if within + size > PAGE as usize {
            let mut bytes = Bytes::zeros(size);
            bytes.write(0, size, value);
            return self.splice(offset, &bytes);
        }
        self.page_mut((offset / PAGE) as u32).write(within, size, value);
    }

    pub fn slice(&self, range: Range<u64>) -> Bytes {
        let parts = pieces(range).map(|(number, within)| match self.page(number) {
            Some(page) => page.slice(within),
            None => self.blank().bytes(u64::from(number) * PAGE + within.start as u64, within.len()),
        });
        let joined = parts.reduce(|mut whole, part| {
            whole.append(&part);
            whole
        });
        joined.unwrap_or_default()
    }

    pub fn splice(&mut self, offset: u64, bytes: &Bytes) {
        let mut done = 0;
        for (number, within) in pieces(offset..offset + bytes.len() as u64) {
            if within.len() == bytes.len() {
                return self.page_mut(number).splice(within.start, bytes);
            }
            self.page_mut(number).splice(within.start, &bytes.slice(done..done + within.len()));
            done += within.len();
        }
    }

    /// Makes the bytes of `range` uninitialised.
    pub fn forget(&mut self, range: Range<u64>) {
        let parts = if self.blank() == Blank::Zeros { vec![range] } else { self.written(range) };
        self.change(parts, Bytes::forget);
    }

    pub fn equals(&self, other: &Pages) -> Expr {
        match (self, other) {
            (Self::Small(ours), Self::Small(theirs)) => ours.equals(theirs),
            (Self::Large(ours, _), Self::Large(theirs, _)) => crate::objects::all_equal(ours, theirs, Bytes::equals),
            _ => Expr::bool(false),
        }
    }

    pub fn fill(&mut self, range: Range<u64>, byte: &Value) {
        let is_blank = *byte == Value::ZERO && self.blank() == Blank::Zeros;
        let parts = if is_blank { self.written(range) } else { vec![range] };
        self.change(parts, |page, within| page.fill(within, byte));
    }

    /// Overwrites each part with something that does not depend on where it is.
    fn change(&mut self, parts: Vec<Range<u64>>, overwrite: impl Fn(&mut Bytes, Range<usize>)) {
        let mut whole_page = None;
        for (number, within) in parts.into_iter().flat_map(pieces) {
            match self {
                // Whole pages share one copy, so that filling a huge object takes little memory.
                Self::Large(pages, _) if within.len() == PAGE as usize => {
                    let page = whole_page.get_or_insert_with(|| {
                        let mut page = Bytes::zeros(PAGE as usize);
                        overwrite(&mut page, within);
                        Arc::new(page)
                    });
                    pages.get_or_insert_with(number, || page.clone()).clone_from(page);
                }
                _ => overwrite(self.page_mut(number), within),
            }
        }
    }
}
