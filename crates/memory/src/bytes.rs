//! Plain bytes, with a sparse overlay for those that are symbolic. Pages, files and output are all made of them.

use crate::shadow::{self, Shadow};
use crate::{Blank, Value, uninit};
use anabranch_expr::{Expr, Model, Op, Width};
use anabranch_pack::Pack;
use std::ops::Range;

/// Fewer input bytes than this have a cell each, which is quicker to read.
const SHORTEST_RUN: usize = 256;

#[derive(Clone, Debug, Default, Pack)]
pub struct Bytes {
    /// What lies under a cell means nothing.
    pub(crate) plain: Vec<u8>,
    /// Sorted and disjoint.
    pub(crate) cells: Vec<Cell>,
    /// An uninitialised byte is a plain zero, under no cell.
    pub(crate) shadow: Shadow,
}

/// A value that was stored whole, so that loading it whole gives it back with its object. A cell may also be a *run* of
/// consecutive input bytes. It then has only the first as its value, so a large input costs what is read of it.
#[derive(Clone, Debug, PartialEq, Pack)]
pub(crate) struct Cell {
    pub start: usize,
    size: usize,
    pub value: Value,
}

/// The width of `size` bytes, at most 16.
pub fn width_of(size: usize) -> Width {
    Width::new(8 * size as u32)
}

impl Cell {
    pub fn end(&self) -> usize {
        self.start + self.size
    }

    /// The numbers of its input bytes, if it is a run.
    #[inline]
    pub fn run(&self) -> Option<Range<u32>> {
        match self.value.symbolic().filter(|_| self.size > 1)?.op() {
            Op::Input(first) => Some(first..first + self.size as u32),
            _ => None,
        }
    }

    /// For one of at most 16 bytes.
    fn into_value(self) -> Value {
        let joined = |inputs: Range<u32>| inputs.map(Expr::input).reduce(|low, next| Expr::concat(&next, &low));
        self.run().and_then(joined).map_or(self.value, Value::from)
    }

    /// The part that lies in `range`, which must overlap it.
    fn clip(&self, range: &Range<usize>) -> Cell {
        let (start, end) = (self.start.max(range.start), self.end().min(range.end));
        if end - start == self.size {
            return self.clone();
        }
        let skipped = (start - self.start) as u32;
        let part = match self.run() {
            Some(inputs) => Expr::input(inputs.start + skipped),
            None => self.value.expr(width_of(self.size)).extract(8 * skipped, width_of(end - start)),
        };
        Cell { start, size: end - start, value: part.into() }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(plain: Vec<u8>) -> Self {
        Self { plain, ..Self::default() }
    }
}

/// From values of 8 bits.
impl FromIterator<Value> for Bytes {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut bytes = Self::default();
        for value in values {
            bytes.plain.push(0);
            bytes.write(bytes.len() - 1, 1, value);
        }
        bytes
    }
}

impl Bytes {
    pub fn zeros(length: usize) -> Self {
        vec![0; length].into()
    }

    /// The symbolic bytes with these numbers.
    pub fn inputs(numbers: Range<u32>) -> Self {
        if numbers.len() < SHORTEST_RUN {
            return numbers.map(|number| Expr::input(number).into()).collect();
        }
        let cells = vec![Cell { start: 0, size: numbers.len(), value: Expr::input(numbers.start).into() }];
        Self { cells, ..Self::zeros(numbers.len()) }
    }

    pub(crate) fn uninit(length: usize, name: u32) -> Self {
        Self { plain: vec![0; length], cells: Vec::new(), shadow: Shadow::full(length, name) }
    }

    /// As new bytes would be, in the storage of these, which have no cells.
    #[inline]
    pub(crate) fn renew(&mut self, length: usize, blank: Blank) {
        self.plain.clear();
        self.plain.resize(length, 0);
        match blank {
            Blank::Zeros => self.shadow = Shadow::default(),
            Blank::Uninit(name) => self.shadow.renew(length, name),
        }
    }

    pub fn len(&self) -> usize {
        self.plain.len()
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty()
    }

    /// Cuts the bytes short, or adds zeros.
    pub fn resize(&mut self, length: usize) {
        self.uncover(length.min(self.len())..self.len());
        self.shadow.resize(self.len(), length);
        self.plain.resize(length, 0);
    }

    pub fn append(&mut self, other: &Bytes) {
        let end = self.len();
        self.resize(end + other.len());
        self.splice(end, other);
    }

    /// The little-endian value of `size` bytes, at most 16.
    pub fn read(&self, start: usize, size: usize) -> Value {
        self.read_named(start, size, self.shadow.name.wrapping_add(start as u32))
    }

    /// The same, where the first byte has this name if it is uninitialised.
    pub(crate) fn read_named(&self, start: usize, size: usize, name: u32) -> Value {
        let range = start..start + size;
        let cells = &self.cells[self.overlapping(&range)];
        match cells {
            [] if !self.shadow.has_any(range.clone()) => return self.read_plain(range),
            [cell] if cell.start <= start && range.end <= cell.end() => return cell.clip(&range).into_value(),
            _ => {}
        }
        let (mut whole, mut at, mut cells): (Option<Expr>, _, _) = (None, start, cells.iter().peekable());
        while at < range.end {
            let (value, end) = match cells.next_if(|cell| cell.start <= at) {
                Some(cell) => (cell.clip(&range).into_value(), cell.end().min(range.end)),
                None => {
                    let end = self.shadow.run_end(at, cells.peek().map_or(range.end, |cell| cell.start));
                    let uninit = || uninit::bytes(name.wrapping_add((at - start) as u32), end - at).into();
                    (if self.shadow.has(at) { uninit() } else { self.read_plain(at..end) }, end)
                }
            };
            let part = value.expr(width_of(end - at));
            whole = Some(whole.map_or_else(|| part.clone(), |low| Expr::concat(&part, &low)));
            at = end;
        }
        whole.map_or(Value::ZERO, Value::from)
    }

    fn read_plain(&self, range: Range<usize>) -> Value {
        let value = self.plain[range.clone()].iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte));
        Value::constant(width_of(range.len()), value)
    }

    pub fn write(&mut self, start: usize, size: usize, value: Value) {
        let index = self.uncover(start..start + size);
        match (&value, value.as_constant()) {
            (Value::Symbolic(expr), None) if !uninit::has_input(expr) => self.write_uninit(start, size, expr, index),
            (Value::Derived(_), _) | (_, None) => self.cells.insert(index, Cell { start, size, value }),
            (_, Some(bits)) => self.plain[start..start + size].copy_from_slice(&bits.to_le_bytes()[..size]),
        }
    }

    /// Stores a value that only uninitialised bytes keep from being known. Just a byte that is initialised in part, as
    /// by a bit-field, needs a cell, and `index` is where those belong.
    fn write_uninit(&mut self, start: usize, size: usize, value: &Expr, mut index: usize) {
        let (known, mask) = uninit::known_bits(value);
        for (at, (known, mask)) in (start..start + size).zip(known.to_le_bytes().into_iter().zip(mask.to_le_bytes())) {
            self.plain[at] = known & !mask;
            if mask == u8::MAX {
                shadow::set(self.shadow.bitmap(self.plain.len()), at..at + 1, true);
            } else if mask != 0 {
                let [known, mask] = [known & !mask, mask].map(|bits| Expr::constant(Width::W8, bits.into()));
                let byte = uninit::bytes(self.shadow.name.wrapping_add(at as u32), 1).and(&mask).or(&known);
                self.cells.insert(index, Cell { start: at, size: 1, value: byte.into() });
                index += 1;
            }
        }
    }

    /// Makes the bytes of `range` uninitialised.
    pub(crate) fn forget(&mut self, range: Range<usize>) {
        self.fill(range.clone(), &Value::ZERO);
        shadow::set(self.shadow.bitmap(self.plain.len()), range, true);
    }

    pub fn fill(&mut self, range: Range<usize>, byte: &Value) {
        let index = self.uncover(range.clone());
        match byte.as_concrete() {
            Some(byte) => self.plain[range].fill(byte as u8),
            None => {
                drop(self.cells.splice(index..index, range.map(|start| Cell { start, size: 1, value: byte.clone() })))
            }
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Bytes {
        let mut slice = Bytes::from(self.plain[range.clone()].to_vec());
        if self.shadow.has_any(range.clone()) {
            shadow::copy(slice.shadow.bitmap(range.len()), 0, &self.shadow.bits, range.start, range.len());
            slice.shadow.name = self.shadow.name.wrapping_add(range.start as u32);
        }
        for cell in self.cells[self.overlapping(&range)].iter().map(|cell| cell.clip(&range)) {
            match cell.run() {
                Some(_) => slice.cells.push(Cell { start: cell.start - range.start, ..cell }),
                None => slice.write(cell.start - range.start, cell.size, cell.value),
            }
        }
        slice
    }

    /// Overwrites the bytes from `start` on.
    pub fn splice(&mut self, start: usize, other: &Bytes) {
        let range = start..start + other.len();
        let index = self.uncover(range.clone());
        self.plain[range].copy_from_slice(&other.plain);
        if other.shadow.has_any(0..other.len()) {
            shadow::copy(self.shadow.bitmap(self.plain.len()), start, &other.shadow.bits, 0, other.len());
        }
        let moved = other.cells.iter().map(|cell| Cell { start: start + cell.start, ..cell.clone() });
        self.cells.splice(index..index, moved);
    }

    pub fn eval(&self, model: &Model) -> Vec<u8> {
        let mut bytes = self.plain.clone();
        for cell in &self.cells {
            let place = &mut bytes[cell.start..cell.end()];
            match cell.run() {
                Some(inputs) => place.copy_from_slice(&model.bytes(inputs)),
                None => place.copy_from_slice(&cell.value.eval(model).to_le_bytes()[..cell.size]),
            }
        }
        bytes
    }

    pub fn symbolic_values(&self) -> impl Iterator<Item = Value> {
        self.cells.iter().flat_map(|cell| {
            let rest = cell.run().unwrap_or_default().skip(1).map(|number| Expr::input(number).into());
            std::iter::once(cell.value.clone()).chain(rest)
        })
    }

    /// Whether both have the same initialised bytes on every input, as far as that shows without any work.
    pub fn is_plainly(&self, other: &Bytes) -> bool {
        let is_initialized = |it: &Bytes| it.doubtful_values().next().is_none();
        self.plain == other.plain && self.cells == other.cells && is_initialized(self) && is_initialized(other)
    }

    /// The values that may be uninitialised, with one byte standing for all that surely are.
    pub fn doubtful_values(&self) -> impl Iterator<Item = Value> {
        let surely = self.shadow.has_any(0..self.len()).then(|| uninit::bytes(0, 1).into());
        surely
            .into_iter()
            .chain(self.cells.iter().map(|cell| &cell.value).filter(|value| value.mentions_uninit()).cloned())
    }

    /// The condition that these bytes equal others.
    pub fn equals(&self, other: &Bytes) -> Expr {
        let (mut all, mut at) = (Expr::bool(self.len() == other.len()), 0);
        while at < self.len() && all.as_constant() != Some(0) {
            let end = self.plain_run(at).end.min(other.plain_run(at).end);
            let size = if end > at { end - at } else { (self.len() - at).min(8) };
            all = all.and(&match end > at {
                true => Expr::bool(self.plain[at..end] == other.plain[at..end]),
                false => self.read(at, size).equals(&other.read(at, size)),
            });
            at += size;
        }
        all
    }

    /// The longest run of plain bytes around `at`, which is empty if that byte is symbolic.
    pub(crate) fn plain_run(&self, at: usize) -> Range<usize> {
        let next = self.cells.partition_point(|cell| cell.end() <= at);
        let end = self.cells.get(next).map_or(self.len(), |cell| cell.start);
        let start = next.checked_sub(1).map_or(0, |previous| self.cells[previous].end());
        if at < end { start..end } else { at..at }
    }

    fn overlapping(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.cells.partition_point(|cell| cell.end() <= range.start);
        if range.is_empty() {
            return first..first;
        }
        first..first + self.cells[first..].partition_point(|cell| cell.start < range.end)
    }

    /// Removes the overlay and the shadow from `range`, and returns where cells for it belong.
    fn uncover(&mut self, range: Range<usize>) -> usize {
        self.shadow.clear(range.clone());
        let indices = self.overlapping(&range);
        let covered = &self.cells[indices.clone()];
        let (Some(first), Some(last)) = (covered.first(), covered.last()) else { return indices.start };
        let before = (first.start < range.start).then(|| first.clip(&(0..range.start)));
        let after = (last.end() > range.end).then(|| last.clip(&(range.end..usize::MAX)));
        let index = indices.start + usize::from(before.is_some());
        self.cells.splice(indices, before.into_iter().chain(after));
        index
    }
}
