//! An object's contents, read and written at symbolic offsets as well as known ones.
//!
//! A write at a symbolic offset, or of a symbolic length, is only logged. A read applies the log to what the pages
//! hold, so its cost follows the number of such writes and not the size of the object.

use crate::Value;
use crate::address::PAGE;
use crate::bytes::{Bytes, width_of};
use crate::pages::{Blank, Pages};
use crate::update::{Data, Update};
use crate::word;
use anabranch_expr::{Expr, Width};
use anabranch_pack::Pack;
use std::ops::{Range, RangeInclusive};
use triomphe::Arc;

/// The longest copy that is spelled out value by value when its offsets or its length are symbolic.
const SPELLED_OUT: u64 = 256;
/// An offset that is a choice among so many constants is taken one constant at a time.
const FEW: u8 = 32; // Time at 1/4: 0.97 (worst 1.1); at 4x: 1.00 (worst 1.3); 10 runs.

/// A 64-bit offset or length, with bounds that hold on the path.
#[derive(Clone, PartialEq, Pack)]
pub enum Offset {
    Known(u64),
    Within { expr: Expr, low: u64, high: u64 },
}

impl Offset {
    /// The expression, which the path keeps within `low..=high`.
    pub fn new(expr: Expr, low: u64, high: u64) -> Self {
        let (least, greatest) = expr.range();
        let (low, high) = (low.max(least as u64).min(high), high.min(greatest as u64));
        if low >= high { Self::Known(low) } else { Self::Within { expr, low, high } }
    }

    pub fn at_most(self, most: u64) -> Self {
        match self {
            Self::Within { expr, low, high } if high > most => Self::new(expr, low, most),
            _ => self,
        }
    }

    pub fn bounds(&self) -> (u64, u64) {
        match *self {
            Self::Known(value) => (value, value),
            Self::Within { low, high, .. } => (low, high),
        }
    }

    pub fn expr(&self) -> Expr {
        match self {
            Self::Known(value) => word(*value),
            Self::Within { expr, .. } => expr.clone(),
        }
    }

    /// The few values that the offset has, if it is a choice among constants, as merging makes them.
    fn choices(&self) -> Option<Vec<u64>> {
        let Self::Within { expr, low, high } = self else { return None };
        let (mut pending, mut values) =
            (vec![Some(expr).filter(|it| (2..=FEW).contains(&it.constant_leaves()))?], Vec::new());
        while let Some(expr) = pending.pop() {
            pending.extend(expr.as_ite().into_iter().flat_map(|(_, a, b)| [a, b]));
            values.extend(expr.as_constant().map(|value| value as u64).filter(|value| (low..=high).contains(&value)));
        }
        values.sort_unstable();
        values.dedup();
        Some(values)
    }

    pub fn plus(&self, step: u64) -> Self {
        match self {
            Self::Known(value) => Self::Known(value + step),
            Self::Within { expr, low, high } => {
                Self::Within { expr: expr.add(&word(step)), low: low + step, high: high + step }
            }
        }
    }

    /// The bytes that an access of `size` bytes may touch.
    pub fn reach(&self, size: u64) -> Range<u64> {
        let (low, high) = self.bounds();
        low..high + size
    }

    /// A power of two, at most a page, and what the offset is known to be modulo it.
    pub fn stride(&self) -> (u64, u64) {
        match self {
            Self::Known(value) => (PAGE, value % PAGE),
            Self::Within { expr, .. } => {
                let stride = 1 << (expr.known_zeros() | expr.known_ones()).trailing_ones().min(PAGE.ilog2());
                (stride, expr.known_ones() as u64 % stride)
            }
        }
    }
}

#[derive(Clone, Pack)]
pub struct Contents {
    pub(crate) pages: Pages,
    /// Oldest first.
    pub(crate) log: Vec<Update>,
    /// The most bytes that the object can have.
    pub(crate) capacity: u64,
    /// Whether it holds many variables, as the stack of machine code does. A log would slow down every access to them, so a
    /// short write is applied to the pages at once.
    pub is_segment: bool,
}

impl Contents {
    #[inline]
    pub fn new(capacity: u64, blank: Blank) -> Self {
        Self { pages: Pages::new(capacity, blank), log: Vec::new(), capacity, is_segment: false }
    }

    #[inline]
    pub fn reset(&mut self, blank: Blank) {
        self.log.clear();
        match (&mut self.pages, blank) {
            (Pages::Small(bytes), Blank::Uninit(_)) if bytes.cells.is_empty() => {
                bytes.renew(bytes.len(), Blank::Uninit(bytes.shadow.name))
            }
            (Pages::Small(bytes), Blank::Uninit(_)) => bytes.forget(0..bytes.len()),
            _ => self.pages = Pages::new(self.capacity, blank),
        }
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// Whether a read of `size` bytes at this offset has more than `most` runs of equal values to choose from.
    pub fn has_more_choices(&self, offset: &Offset, size: usize, most: usize) -> bool {
        let (low, high) = offset.bounds();
        (high - low) / offset.stride().0 >= most as u64
            && offset.choices().is_none()
            && self.runs(offset, size, most + 1).len() > most
    }

    /// A condition under which these contents equal others. Logs are not compared.
    pub fn equals(&self, other: &Contents) -> Expr {
        if self.log.is_empty() && other.log.is_empty() { self.pages.equals(&other.pages) } else { Expr::bool(false) }
    }

    /// The parts that may not be blank.
    pub fn written(&self) -> Vec<Range<u64>> {
        let mut parts = self.pages.written(0..self.capacity);
        parts.extend(self.log.iter().flat_map(Update::live));
        parts
    }

    pub fn has_log(&self) -> bool {
        !self.log.is_empty()
    }

    /// How deeply logged copies are nested. A read's cost can double with each level.
    pub fn nesting(&self) -> u32 {
        self.log.iter().map(Update::nesting).max().unwrap_or(0)
    }

    pub fn read(&self, offset: &Offset, size: usize) -> Value {
        let paged = match offset {
            Offset::Known(offset) => self.pages.read(*offset, size),
            Offset::Within { expr, low, high } if (2..=FEW).contains(&expr.constant_leaves()) => {
                self.read_choice(expr, &(*low..=*high), size).unwrap_or_else(|| Value::constant(width_of(size), 0))
            }
            Offset::Within { .. } => self.read_table(offset, size),
        };
        self.log.iter().fold(paged, |older, update| update.apply(offset, size, older))
    }

    /// The same choice among what its constants lead to. Those outside the bounds cannot be chosen.
    fn read_choice(&self, offset: &Expr, bounds: &RangeInclusive<u64>, size: usize) -> Option<Value> {
        let Some((condition, a, b)) = offset.as_ite() else {
            return Some(offset.as_constant()? as u64)
                .filter(|at| bounds.contains(at))
                .map(|at| self.pages.read(at, size));
        };
        match (self.read_choice(a, bounds, size), self.read_choice(b, bounds, size)) {
            (Some(a), Some(b)) => Some(Value::select(condition, &a, &b, width_of(size))),
            (a, b) => a.or(b),
        }
    }

    /// A balanced ite over the values that the offset may pick, with runs of equal ones folded.
    fn read_table(&self, offset: &Offset, size: usize) -> Value {
        let index = offset.expr().extract(0, Width::new(offset.bounds().1.ilog2() + 1));
        match &self.runs(offset, size, usize::MAX)[..] {
            [] => Value::constant(width_of(size), 0),
            runs => choose(&index, runs, width_of(size)),
        }
    }

    /// Where each of the first `most` runs of equal values starts, among the places that the offset may pick.
    fn runs(&self, offset: &Offset, size: usize, most: usize) -> Vec<(u64, Value)> {
        let ((low, high), (stride, phase)) = (offset.bounds(), offset.stride());
        let align_up = |at: u64| at + phase.wrapping_sub(at) % stride;
        let mut written = self.pages.written(offset.reach(size as u64)).into_iter().peekable();
        let (mut runs, mut at): (Vec<(u64, Value)>, u64) = (Vec::new(), align_up(low));
        while at <= high && runs.len() < most {
            let value = self.pages.read_entry(at, size);
            if runs.last().is_none_or(|(_, last)| *last != value) {
                runs.push((at, value));
            }
            while written.next_if(|part| part.end <= at).is_some() {}
            let alike_until = match written.peek() {
                Some(part) if part.start <= at => self.pages.repeats_until(at, stride),
                Some(part) => part.start,
                None => break,
            };
            at = align_up((at + 1).max((alike_until + 1).saturating_sub(size as u64)));
        }
        runs
    }

    pub fn write(&mut self, offset: &Offset, size: usize, value: Value) {
        match *offset {
            Offset::Known(offset) => {
                self.overwrite(offset..offset + size as u64);
                self.pages.write(offset, size, value);
            }
            Offset::Within { ref expr, .. } if let Some(choices) = offset.choices() => {
                for (place, hit) in choices.into_iter().map(|at| (Offset::Known(at), expr.equals(&word(at)))) {
                    self.write(&place, size, Value::select(&hit, &value, &self.read(&place, size), width_of(size)));
                }
            }
            Offset::Within { .. } => self.record(offset, &Offset::Known(size as u64), Data::Value(value)),
        }
    }

    pub fn slice(&self, offset: &Offset, length: u64) -> Bytes {
        if let Offset::Known(start) = *offset
            && !self.log.iter().any(|update| update.touches(&(start..start + length)))
        {
            return self.pages.slice(start..start + length);
        }
        let mut bytes = Bytes::zeros(length as usize);
        for (at, size) in words(offset, length) {
            bytes.write(at as usize, size, self.read(&offset.plus(at), size));
        }
        bytes
    }

    pub fn splice(&mut self, offset: &Offset, bytes: &Bytes) {
        let length = bytes.len() as u64;
        match *offset {
            Offset::Known(start) => {
                self.overwrite(start..start + length);
                self.pages.splice(start, bytes);
            }
            Offset::Within { .. } if length <= SPELLED_OUT => {
                for (at, size) in words(offset, length) {
                    self.write(&offset.plus(at), size, bytes.read(at as usize, size));
                }
            }
            Offset::Within { .. } => {
                let mut source = Contents::new(length, Blank::Zeros);
                source.pages.splice(0, bytes);
                self.record(
                    offset,
                    &Offset::Known(length),
                    Data::Copy { source: Arc::new(source), from: Offset::Known(0) },
                );
            }
        }
    }

    pub fn fill(&mut self, offset: &Offset, length: &Offset, byte: &Value) {
        match (offset, length) {
            (Offset::Known(0), &Offset::Known(length))
                if length == self.capacity && length > PAGE && *byte == Value::ZERO =>
            {
                *self = Self { is_segment: self.is_segment, ..Self::new(length, Blank::Zeros) };
            }
            (&Offset::Known(start), &Offset::Known(length)) => {
                self.overwrite(start..start + length);
                self.pages.fill(start..start + length, byte);
            }
            _ => self.record(offset, length, Data::Fill(byte.expr(Width::W8))),
        }
    }

    /// What a copy from `from` needs of these contents.
    pub fn extract(&self, from: &Offset, length: &Offset) -> Source {
        let longest = length.bounds().1;
        match (from, length) {
            (Offset::Known(_), Offset::Known(..=PAGE)) | (_, Offset::Known(..=SPELLED_OUT)) => {
                Source::Bytes(self.slice(from, longest))
            }
            (&Offset::Known(start), _) if longest <= SPELLED_OUT => {
                Source::Bytes(self.slice(from, longest.min(self.capacity - start)))
            }
            _ => Source::Snapshot(Arc::new(self.clone()), from.clone()),
        }
    }

    pub fn copy(&mut self, to: &Offset, length: &Offset, source: Source) {
        match (source, to, length) {
            (Source::Bytes(bytes), _, Offset::Known(_)) => self.splice(to, &bytes),
            (Source::Bytes(bytes), &Offset::Known(start), _) => {
                let length = length.expr();
                for at in 0..(bytes.len() as u64).min(self.capacity - start) {
                    let place = Offset::Known(start + at);
                    let (new, old) = (bytes.read(at as usize, 1), self.read(&place, 1));
                    self.write(&place, 1, Value::select(&word(at).ult(&length), &new, &old, Width::W8));
                }
            }
            (Source::Bytes(bytes), _, _) => {
                let mut source = Contents::new(bytes.len() as u64, Blank::Zeros);
                source.pages.splice(0, &bytes);
                self.record(to, length, Data::Copy { source: Arc::new(source), from: Offset::Known(0) });
            }
            (Source::Snapshot(source, Offset::Known(from)), &Offset::Known(start), &Offset::Known(length))
                if source.log.is_empty() =>
            {
                self.overwrite(start..start + length);
                match source.pages.blank() {
                    Blank::Zeros => self.pages.fill(start..start + length, &Value::ZERO),
                    Blank::Uninit(_) => self.pages.forget(start..start + length),
                }
                for part in source.pages.written(from..from + length) {
                    self.pages.splice(start + (part.start - from), &source.pages.slice(part));
                }
            }
            (Source::Snapshot(source, from), _, _) => self.record(to, length, Data::Copy { source, from }),
        }
    }

    fn record(&mut self, offset: &Offset, length: &Offset, data: Data) {
        let reach = offset.reach(length.bounds().1);
        let reach = reach.start..reach.end.min(self.capacity);
        self.log.push(Update::new(offset.clone(), length.clone(), data, reach.clone()));
        if self.is_segment && reach.end - reach.start <= PAGE {
            let (size, step) = match *length {
                Offset::Known(size @ (2 | 4 | 8))
                    if offset.stride().0 >= size && reach.start % offset.stride().0 == offset.stride().1 =>
                {
                    (size, offset.stride().0)
                }
                _ => (1, 1),
            };
            let places = (reach.start..=reach.end.saturating_sub(size)).step_by(step as usize).map(Offset::Known);
            let values: Vec<_> = places.map(|place| (self.read(&place, size as usize), place)).collect();
            self.log.pop();
            values.into_iter().for_each(|(value, place)| self.write(&place, size as usize, value));
        }
    }

    /// Takes bytes that are about to get a known place in the pages away from the log.
    fn overwrite(&mut self, range: Range<u64>) {
        self.log.retain_mut(|update| update.cut(&range));
    }
}

/// The bytes that a copy takes, apart from their object, which may be the one that they go to.
pub enum Source {
    Bytes(Bytes),
    Snapshot(Arc<Contents>, Offset),
}

fn choose(index: &Expr, runs: &[(u64, Value)], width: Width) -> Value {
    if let [(_, only)] = runs {
        return only.clone();
    }
    let (below, above) = runs.split_at(runs.len() / 2);
    let is_below = index.ult(&Expr::constant(index.width(), above[0].0.into()));
    Value::select(&is_below, &choose(index, below, width), &choose(index, above, width), width)
}

/// Cuts `length` bytes at `offset` into aligned words, as wide as can be so that pointers stay whole.
fn words(offset: &Offset, length: u64) -> impl Iterator<Item = (u64, usize)> {
    let (stride, phase) = offset.stride();
    let size_at = move |at: u64| {
        let fits = |size: &u64| *size <= stride && (phase + at).is_multiple_of(*size) && at + size <= length;
        [8, 4, 2, 1].into_iter().find(fits).map(|size| (at, size as usize))
    };
    std::iter::successors(size_at(0), move |&(at, size)| size_at(at + size as u64))
}

#[cfg(test)]
mod tests;
