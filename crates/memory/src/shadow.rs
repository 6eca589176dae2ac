//! Which bytes of a page are uninitialised: one bit for each. They become expressions only when they are read.

use anabranch_pack::Pack;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Debug, Default, Pack)]
pub struct Shadow {
    /// Empty if all bytes have always been initialised. Otherwise a byte to spare lets the fast path read 16 bits anywhere.
    pub(crate) bits: SmallVec<[u8; 16]>,
    /// Names the uninitialised bytes, so that those of two objects are not taken to be equal.
    pub(crate) name: u32,
}

pub fn bitmap_size(length: usize) -> usize {
    length / 8 + 2
}

/// The bytes of a bitmap that a range of bits touches, each with the mask of those bits.
#[inline]
fn parts(range: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    let indices = if range.is_empty() { 0..0 } else { range.start / 8..range.end.div_ceil(8) };
    indices.map(move |index| {
        let (from, to) = (range.start.saturating_sub(8 * index), (range.end - 8 * index).min(8));
        (index, ((1u16 << to) - (1 << from)) as u8)
    })
}

/// The same as the two bytes at the ends of the range, and the whole bytes between them.
#[inline]
fn split(range: Range<usize>) -> ([(usize, u8); 2], Range<usize>) {
    let (first, last) = (range.start / 8, range.end.max(range.start) / 8);
    let (from_start, below_end) = (u8::MAX << (range.start % 8), !(u8::MAX << (range.end.max(range.start) % 8)));
    match first == last {
        true => ([(first, from_start & below_end); 2], first..first),
        false => ([(first, from_start), (last, below_end)], first + 1..last),
    }
}

#[inline]
pub fn get(bits: &[u8], at: usize) -> bool {
    bits[at / 8] >> (at % 8) & 1 != 0
}

#[inline]
pub fn any(bits: &[u8], range: Range<usize>) -> bool {
    let (ends, middle) = split(range);
    ends.into_iter().any(|(index, mask)| bits[index] & mask != 0)
        || bits[middle].iter().fold(0, |all, it| all | it) != 0
}

#[inline]
pub fn set(bits: &mut [u8], range: Range<usize>, value: bool) {
    let (ends, middle) = split(range);
    ends.into_iter()
        .for_each(|(index, mask)| bits[index] = if value { bits[index] | mask } else { bits[index] & !mask });
    if !middle.is_empty() {
        bits[middle].fill(if value { u8::MAX } else { 0 });
    }
}

/// Copies `length` bits between two bitmaps that have a byte to spare.
pub fn copy(to: &mut [u8], start: usize, from: &[u8], origin: usize, length: usize) {
    for done in (0..length).step_by(8) {
        let (source, target, mask) = (origin + done, start + done, (1u16 << (length - done).min(8)) - 1);
        let part = u16::from_le_bytes([from[source / 8], from[source / 8 + 1]]) >> (source % 8) & mask;
        let pair = &mut to[target / 8..][..2];
        let old = u16::from_le_bytes([pair[0], pair[1]]);
        pair.copy_from_slice(&(old & !(mask << (target % 8)) | part << (target % 8)).to_le_bytes());
    }
}

impl Shadow {
    /// For so many bytes, none of which is initialised. The bits past them mean nothing.
    #[inline]
    pub fn full(length: usize, name: u32) -> Self {
        let mut shadow = Self::default();
        shadow.renew(length, name);
        shadow
    }

    /// The same in the storage of this one.
    #[inline]
    pub fn renew(&mut self, length: usize, name: u32) {
        self.name = name;
        match bitmap_size(length) {
            size @ ..=16 => self.bits = SmallVec::from_buf_and_len([u8::MAX; 16], size),
            size if size == self.bits.len() => self.bits.fill(u8::MAX),
            size => self.bits = SmallVec::from_vec(vec![u8::MAX; size]),
        }
    }

    #[inline]
    pub fn has(&self, at: usize) -> bool {
        !self.bits.is_empty() && get(&self.bits, at)
    }

    #[inline]
    pub fn has_any(&self, range: Range<usize>) -> bool {
        !self.bits.is_empty() && any(&self.bits, range)
    }

    #[inline]
    pub fn clear(&mut self, range: Range<usize>) {
        if !self.bits.is_empty() {
            set(&mut self.bits, range, false);
        }
    }

    /// The bitmap, which is made if there is none yet for these `length` bytes.
    pub fn bitmap(&mut self, length: usize) -> &mut [u8] {
        self.bits.resize(bitmap_size(length), 0);
        &mut self.bits
    }

    /// For bytes that were `old` long. Those that are added are initialised.
    pub fn resize(&mut self, old: usize, new: usize) {
        if !self.bits.is_empty() {
            set(self.bitmap(new), old.min(new)..new, false);
        }
    }

    /// Where the bytes from `start` on stop being all initialised, or all uninitialised.
    pub fn run_end(&self, start: usize, end: usize) -> usize {
        let flip = if self.has(start) { u8::MAX } else { 0 };
        let mut changes = parts(start..if self.bits.is_empty() { start } else { end })
            .map(|(index, mask)| (index, (self.bits[index] ^ flip) & mask));
        changes.find(|&(_, bits)| bits != 0).map_or(end, |(index, bits)| 8 * index + bits.trailing_zeros() as usize)
    }

    pub fn agrees_with(&self, other: &Shadow, range: Range<usize>) -> bool {
        let byte = |it: &Shadow, index: usize| it.bits.get(index).copied().unwrap_or(0);
        self.bits == other.bits
            || parts(range).all(|(index, mask)| (byte(self, index) ^ byte(other, index)) & mask == 0)
    }
}
