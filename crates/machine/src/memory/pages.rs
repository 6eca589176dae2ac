//! An object's bytes at known offsets. A large object is paged, and a page that was never written is all zeros.

use super::bytes::Bytes;
use super::trie::Trie;
use crate::Value;
use crate::address::PAGE;
use anabranch_expr::Expr;
use anabranch_pack::packed;
use std::ops::Range;
use triomphe::Arc;

#[derive(Clone)]
pub enum Pages {
    Small(Bytes),
    Large(Trie<Arc<Bytes>>),
}

packed!(
    enum Pages {
        Small(a),
        Large(a),
    }
);

/// The parts of `range` that lie in each page: the page's number, and the range within it.
fn pieces(range: Range<u64>) -> impl Iterator<Item = (u32, Range<usize>)> {
    let numbers = if range.is_empty() { 0..0 } else { range.start / PAGE..range.end.div_ceil(PAGE) };
    numbers.map(move |number| {
        let first = number * PAGE;
        (number as u32, range.start.saturating_sub(first) as usize..(range.end - first).min(PAGE) as usize)
    })
}

impl Pages {
    pub fn new(capacity: u64) -> Self {
        if capacity <= PAGE { Self::Small(Bytes::zeros(capacity as usize)) } else { Self::Large(Trie::Empty) }
    }

    pub fn page(&self, number: u32) -> Option<&Bytes> {
        match self {
            Self::Small(bytes) => Some(bytes),
            Self::Large(pages) => pages.get(number).map(|page| &**page),
        }
    }

    pub fn page_mut(&mut self, number: u32) -> &mut Bytes {
        match self {
            Self::Small(bytes) => bytes,
            Self::Large(pages) => {
                Arc::make_mut(pages.get_or_insert_with(number, || Arc::new(Bytes::zeros(PAGE as usize))))
            }
        }
    }

    /// The parts of `range` that may hold something other than zeros, in order.
    pub fn written(&self, range: Range<u64>) -> Vec<Range<u64>> {
        match self {
            Self::Large(pages) if range.end - range.start > PAGE => {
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
        let plain = &page.plain[within..page.plain_run(within).end];
        let repeated = plain.iter().zip(plain.iter().skip(period as usize)).take_while(|(a, b)| a == b).count();
        offset + plain.len().min(repeated + period as usize) as u64
    }

    pub fn read(&self, offset: u64, size: usize) -> Value {
        let within = (offset % PAGE) as usize;
        if within + size > PAGE as usize {
            return self.slice(offset..offset + size as u64).read(0, size);
        }
        match self.page((offset / PAGE) as u32) {
            Some(page) => page.read(within, size),
            None => Value::constant(super::width_of(size), 0),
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
            None => Bytes::zeros(within.len()),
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

    /// Makes every page a copy of `page`, which is as long as the object or a page.
    pub fn tile(&mut self, capacity: u64, page: Bytes) {
        match self {
            Self::Small(bytes) => *bytes = page,
            Self::Large(pages) => {
                let page = Arc::new(page);
                for number in 0..capacity.div_ceil(PAGE) {
                    pages.get_or_insert_with(number as u32, || page.clone());
                }
            }
        }
    }

    pub fn equals(&self, other: &Pages) -> Expr {
        match (self, other) {
            (Self::Small(ours), Self::Small(theirs)) => ours.equals(theirs),
            (Self::Large(ours), Self::Large(theirs)) => ours.equals(theirs, &|a, b| a.equals(b)),
            _ => Expr::bool(false),
        }
    }

    pub fn fill(&mut self, range: Range<u64>, byte: &Value) {
        let parts = if *byte == Value::ZERO { self.written(range) } else { vec![range] };
        let mut whole_page = None;
        for (number, within) in parts.into_iter().flat_map(pieces) {
            match self {
                // Whole pages share one copy, so that filling a huge object takes little memory.
                Self::Large(pages) if within.len() == PAGE as usize => {
                    let page = whole_page.get_or_insert_with(|| {
                        let mut page = Bytes::zeros(PAGE as usize);
                        page.fill(within, byte);
                        Arc::new(page)
                    });
                    pages.get_or_insert_with(number, || page.clone()).clone_from(page);
                }
                _ => self.page_mut(number).fill(within, byte),
            }
        }
    }
}
