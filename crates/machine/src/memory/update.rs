//! One logged write, whose offset or length is symbolic, and what it makes of a later read.

use super::bytes::width_of;
use super::contents::{Contents, Offset};
use crate::Value;
use crate::value::word;
use anabranch_expr::{BinaryOp, Expr, Width};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use triomphe::Arc;

#[derive(Clone)]
pub struct Update {
    offset: Offset,
    length: Offset,
    data: Data,
    /// The bytes that it may have written, less those written at known offsets since. Sorted and disjoint.
    live: SmallVec<[Range<u64>; 1]>,
    /// Whether any bytes were taken from `live`.
    was_cut: bool,
}

#[derive(Clone)]
pub enum Data {
    Value(Value),
    Fill(Expr),
    Copy { source: Arc<Contents>, from: Offset },
}

impl Update {
    pub fn new(offset: Offset, length: Offset, data: Data, reach: Range<u64>) -> Self {
        Self { offset, length, data, live: smallvec![reach], was_cut: false }
    }

    pub fn nesting(&self) -> u32 {
        match &self.data {
            Data::Copy { source, .. } => 1 + source.nesting(),
            _ => 0,
        }
    }

    fn overlapping(&self, range: &Range<u64>) -> Range<usize> {
        let first = self.live.partition_point(|part| part.end <= range.start);
        first..first + self.live[first..].partition_point(|part| part.start < range.end)
    }

    pub fn touches(&self, range: &Range<u64>) -> bool {
        !self.overlapping(range).is_empty()
    }

    /// Gives up the bytes of `range`, and tells whether any are left.
    pub fn cut(&mut self, range: &Range<u64>) -> bool {
        let indices = self.overlapping(range);
        if !indices.is_empty() && !range.is_empty() {
            let rests = [self.live[indices.start].start..range.start, range.end..self.live[indices.end - 1].end];
            self.live.drain(indices.clone());
            self.live.insert_many(indices.start, rests.into_iter().filter(|rest| !rest.is_empty()));
            self.was_cut = true;
        }
        !self.live.is_empty()
    }

    /// What a read of `size` bytes gives after this write, if it gave `older` before.
    pub fn apply(&self, at: &Offset, size: usize, older: Value) -> Value {
        if !self.touches(&at.reach(size as u64)) {
            return older;
        }
        if let Data::Value(value) = &self.data
            && self.lines_up(at, size as u64)
        {
            let same = self.narrow(&at.expr(), at).equals(&self.narrow(&self.offset.expr(), at));
            return Value::select(&same.and(&self.is_live(at)), value, &older, width_of(size));
        }
        let whole = older.expr(width_of(size));
        let mut changed = false;
        let bytes = (0..size as u32).map(|index| {
            let (at, old) = (at.plus(index.into()), whole.extract(8 * index, Width::W8));
            let distance = at.expr().sub(&self.offset.expr());
            let hit = distance.ult(&self.length.expr()).and(&self.is_live(&at));
            if hit.as_constant() == Some(0) {
                return old;
            }
            changed = true;
            Expr::ite(&hit, &self.byte(&distance, &at), &old)
        });
        match bytes.reduce(|low, high| Expr::concat(&high, &low)) {
            Some(whole) if changed => whole.into(),
            _ => older,
        }
    }

    /// The low bits that tell this write's offset and `at` apart.
    fn narrow(&self, expr: &Expr, at: &Offset) -> Expr {
        expr.extract(0, Width::new(at.bounds().1.max(self.offset.bounds().1).max(1).ilog2() + 1))
    }

    /// Whether a read of `size` bytes at `at` meets either all of this write or none of it.
    fn lines_up(&self, at: &Offset, size: u64) -> bool {
        let ((ours, phase), (theirs, their_phase)) = (self.offset.stride(), at.stride());
        let aligned = |position: u64| position % size == phase % size;
        let whole = |part: &Range<u64>| aligned(part.start) && aligned(part.end);
        self.length.bounds() == (size, size)
            && ours.is_multiple_of(size)
            && theirs.is_multiple_of(size)
            && aligned(their_phase)
            && (!self.was_cut || self.live.iter().all(whole))
    }

    /// Whether the byte at `at`, if this wrote it, has not been overwritten since.
    fn is_live(&self, at: &Offset) -> Expr {
        let parts = &self.live[self.overlapping(&at.reach(1))];
        if !self.was_cut {
            return Expr::bool(!parts.is_empty());
        }
        let at = at.expr();
        let inside = |part: &Range<u64>| at.sub(&word(part.start)).ult(&word(part.end - part.start));
        parts.iter().fold(Expr::bool(false), |any, part| any.or(&inside(part)))
    }

    /// The byte that was written `distance` bytes from the start, which is at `at`. Past the length it may be anything.
    fn byte(&self, distance: &Expr, at: &Offset) -> Expr {
        let longest = self.length.bounds().1;
        match &self.data {
            Data::Fill(byte) => byte.clone(),
            Data::Value(value) => {
                let width = width_of(longest as usize);
                let shift = distance.extract(0, Width::new(4)).zero_extend(width);
                let shift = Expr::binary(BinaryOp::Shl, &shift, &Expr::constant(width, 3));
                Expr::binary(BinaryOp::LShr, &value.expr(width), &shift).extract(0, Width::W8)
            }
            Data::Copy { source, from } => {
                let ((first, last), (earliest, latest)) = (at.bounds(), self.offset.bounds());
                let (nearest, farthest) = (first.saturating_sub(latest), last.saturating_sub(earliest));
                let Some(end) = source.capacity().checked_sub(1) else { return Expr::constant(Width::W8, 0) };
                let (low, high) = from.bounds();
                let high = (high + farthest.min(longest.saturating_sub(1))).min(end);
                source.read(&Offset::new(from.expr().add(distance), low + nearest, high), 1).expr(Width::W8)
            }
        }
    }
}
