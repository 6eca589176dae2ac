//! The 128-bit structural hash that identifies an expression.

use std::hash::{Hash, Hasher};

/// Two expressions with one fingerprint are taken to be the same. Among 2^40 expressions, the chance that
/// any two collide is about 2^-49. That makes equality O(1), and lets a cache name a term without keeping it alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint(u64, u64);

impl Fingerprint {
    #[inline]
    pub const fn of(value: u128) -> Fingerprint {
        Fingerprint(value as u64, (value >> 64) as u64).mix()
    }

    /// Absorbs `next`. This one step is symmetric, so a sequence starts from `of` or `tagged`.
    #[inline]
    pub const fn then(self, next: Fingerprint) -> Fingerprint {
        Fingerprint(self.0 ^ next.0, self.1 ^ next.1).mix()
    }

    /// Marks a fingerprint with what is done to it.
    #[inline]
    pub(crate) const fn tagged(self, tag: u64) -> Fingerprint {
        Fingerprint(self.0 ^ tag, self.1).mix()
    }

    #[inline]
    pub const fn bits(self) -> u128 {
        (self.1 as u128) << 64 | self.0 as u128
    }

    /// Well-mixed bits, to pick a slot in a table.
    #[inline]
    pub const fn slot(self, slots: usize) -> usize {
        self.0 as usize % slots
    }

    /// Four Feistel rounds. Adding the input back makes them one-way, so that no constant can be aimed at a collision.
    #[inline]
    const fn mix(self) -> Fingerprint {
        const fn round(half: u64, key: u64, multiplier: u64) -> u64 {
            let product = (half ^ key) as u128 * multiplier as u128;
            product as u64 ^ (product >> 64) as u64
        }
        let Fingerprint(mut left, mut right) = self;
        right ^= round(left, 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15);
        left ^= round(right, 0x1319_8a2e_0370_7344, 0xbf58_476d_1ce4_e5b9);
        right ^= round(left, 0xa409_3822_299f_31d0, 0x94d0_49bb_1331_11eb);
        left ^= round(right, 0x082e_fa98_ec4e_6c89, 0xd6e8_feb8_6659_fd93);
        Fingerprint(left.wrapping_add(self.0), right.wrapping_add(self.1))
    }
}

impl Hash for Fingerprint {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}
