//! A set of byte values.

use std::ops::{BitAnd, BitOr, Not};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const EMPTY: ByteSet = ByteSet([0; 4]);
    pub const FULL: ByteSet = ByteSet([u64::MAX; 4]);

    pub fn from_fn(mut contains: impl FnMut(u8) -> bool) -> ByteSet {
        let mut words = [0; 4];
        for byte in 0..=u8::MAX {
            words[usize::from(byte / 64)] |= u64::from(contains(byte)) << (byte % 64);
        }
        ByteSet(words)
    }

    /// From `first` to `last`, inclusive.
    pub const fn span(first: u8, last: u8) -> ByteSet {
        let mut words = [0; 4];
        let mut byte = first as usize;
        while byte <= last as usize {
            words[byte / 64] |= 1 << (byte % 64);
            byte += 1;
        }
        ByteSet(words)
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn first(&self) -> Option<u8> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word as u8 * 64 + self.0[word].trailing_zeros() as u8)
    }

    #[inline]
    pub fn last(&self) -> Option<u8> {
        let word = self.0.iter().rposition(|&word| word != 0)?;
        Some(word as u8 * 64 + self.0[word].ilog2() as u8)
    }

    /// The member, if there is exactly one.
    #[inline]
    pub fn only(&self) -> Option<u8> {
        self.first().filter(|&first| self.last() == Some(first))
    }

    pub fn iter(&self) -> impl Iterator<Item = u8> + use<> {
        let mut rest = *self;
        std::iter::from_fn(move || {
            let byte = rest.first()?;
            rest.0[usize::from(byte / 64)] ^= 1 << (byte % 64);
            Some(byte)
        })
    }

    /// The members 0 to 127, and 128 to 255, one bit each.
    pub fn halves(&self) -> [u128; 2] {
        [0, 2].map(|word| u128::from(self.0[word + 1]) << 64 | u128::from(self.0[word]))
    }
}

impl BitAnd for ByteSet {
    type Output = ByteSet;

    #[inline]
    fn bitand(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for ByteSet {
    type Output = ByteSet;

    #[inline]
    fn bitor(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Not for ByteSet {
    type Output = ByteSet;

    #[inline]
    fn not(self) -> ByteSet {
        ByteSet(self.0.map(|word| !word))
    }
}
