//! One logged write, whose offset or length is symbolic, and what it makes of a later read.

use crate::Value;
use crate::bytes::width_of;
use crate::contents::{Contents, Offset};
use crate::word;
use anabranch_expr::{Expr, Width};
use anabranch_pack::Pack;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use triomphe::Arc;

#[derive(Clone, PartialEq, Pack)]
pub struct Update {
    offset: Offset,
    length: Offset,
    data: Data,
    /// The bytes that it may have written, less those written at known offsets since. Sorted and disjoint.
    live: SmallVec<[Range<u64>; 1]>,
    /// Whether any bytes were taken from `live`.
    was_cut: bool,
    /// The condition under which a merged state has made this write, if not all its inputs have.
    guard: Option<Expr>,
}

#[derive(Clone, Pack)]
pub enum Data {
    Value(Value),
    Fill(Expr),
    Copy { source: Arc<Contents>, from: Offset },
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(a), Self::Value(b)) => a == b,
            (Self::Fill(a), Self::Fill(b)) => a == b,
            (Self::Copy { source, from }, Self::Copy { source: other, from: start }) => {
                Arc::ptr_eq(source, other) && from == start
            }
            _ => false,
        }
    }
}

impl Update {
    pub fn new(offset: Offset, length: Offset, data: Data, reach: Range<u64>) -> Self {
        Self { offset, length, data, live: smallvec![reach], was_cut: false, guard: None }
    }

    /// The same write, made only where `condition` holds.
    pub fn only_if(&self, condition: &Expr) -> Self {
        Self {
            guard: Some(self.guard.as_ref().map_or(condition.clone(), |guard| guard.and(condition))),
            ..self.clone()
        }
    }

    /// Whether both write a value to the same place.
    pub fn has_place_of(&self, other: &Self) -> bool {
        matches!((&self.data, &other.data), (Data::Value(_), Data::Value(_)))
            && (&self.offset, &self.length, &self.live, self.was_cut)
                == (&other.offset, &other.length, &other.live, other.was_cut)
    }

    /// For a write to the same place, which a merged state makes where `selector` does not hold.
    pub fn merge_from(&mut self, other: &Self, selector: &Expr) {
        if let (Data::Value(ours), Data::Value(theirs)) = (&mut self.data, &other.data) {
            *ours = Value::select(selector, ours, theirs, width_of(self.length.bounds().1 as usize));
        }
        let [ours, theirs] = [&self.guard, &other.guard].map(|guard| guard.clone().unwrap_or(Expr::bool(true)));
        self.guard = Some(Expr::ite(selector, &ours, &theirs)).filter(|guard| guard.as_constant() != Some(1));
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

    pub fn live(&self) -> impl Iterator<Item = Range<u64>> {
        self.live.iter().cloned()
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
        let grain =
            [16, 8, 4, 2].into_iter().find(|&grain| self.lines_up(at, size as u64, grain)).unwrap_or(1) as usize;
        if grain == size {
            return self.apply_to_grain(at, grain, older);
        }
        let (whole, width) = (older.expr(width_of(size)), width_of(grain));
        let grains = (0..size).step_by(grain).map(|start| {
            self.apply_to_grain(&at.plus(start as u64), grain, whole.extract(8 * start as u32, width).into())
                .expr(width)
        });
        // A pointer that the write cannot have met keeps its object.
        grains.reduce(|low, high| Expr::concat(&high, &low)).filter(|new| *new != whole).map_or(older, Value::from)
    }

    /// Whether each `grain` bytes of a read meet either only bytes of this write or none of them.
    fn lines_up(&self, at: &Offset, size: u64, grain: u64) -> bool {
        let phase = self.offset.stride().1;
        let has_phase =
            |number: &Offset, phase: u64| number.stride().0 >= grain && number.stride().1 % grain == phase % grain;
        let whole = |part: &Range<u64>| [part.start, part.end].iter().all(|end| end % grain == phase % grain);
        size.is_multiple_of(grain)
            && has_phase(&self.length, 0)
            && has_phase(&self.offset, phase)
            && has_phase(at, phase)
            && (!self.was_cut || self.live.iter().all(whole))
    }

    fn apply_to_grain(&self, at: &Offset, grain: usize, older: Value) -> Value {
        let (live, width, longest) = (self.is_live(at), width_of(grain), self.length.bounds().1);
        let live = self.guard.as_ref().map_or(live.clone(), |guard| guard.and(&live));
        let distance = || at.expr().sub(&self.offset.expr());
        let hit = || distance().ult(&self.length.expr()).and(&live);
        match &self.data {
            _ if live.as_constant() == Some(0) => older,
            Data::Value(value) => (0..longest).step_by(grain).fold(older, |older, start| {
                let part = match grain as u64 == longest {
                    true => value.clone(),
                    false => value.expr(width_of(longest as usize)).extract(8 * start as u32, width).into(),
                };
                Value::select(&same(at, &self.offset.plus(start)).and(&live), &part, &older, width)
            }),
            Data::Fill(byte) => {
                let filled = (1..grain).fold(byte.clone(), |low, _| Expr::concat(byte, &low));
                Value::select(&hit(), &filled.into(), &older, width)
            }
            Data::Copy { source, from } => {
                let ((first, last), (earliest, latest)) = (at.bounds(), self.offset.bounds());
                let (nearest, farthest) = (first.saturating_sub(latest), last.saturating_sub(earliest));
                let Some(end) = source.capacity().checked_sub(grain as u64) else { return older };
                // These bounds hold where the read hits, and elsewhere its value does not matter.
                let (low, high) = from.bounds();
                let high = (high + farthest.min(longest.saturating_sub(grain as u64))).min(end);
                let copied = source.read(&Offset::new(from.expr().add(&distance()), low + nearest, high), grain);
                Value::select(&hit(), &copied, &older, width)
            }
        }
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
}

/// The condition that two offsets are equal, on just the bits that can differ.
fn same(a: &Offset, b: &Offset) -> Expr {
    let width = Width::new(a.bounds().1.max(b.bounds().1).max(1).ilog2() + 1);
    a.expr().extract(0, width).equals(&b.expr().extract(0, width))
}
