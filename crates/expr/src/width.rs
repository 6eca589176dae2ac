//! The number of bits in a value.

use serde::{Deserialize, Serialize};

/// A number of bits, from 1 to 128.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub struct Width(u8);

impl TryFrom<u8> for Width {
    type Error = &'static str;

    fn try_from(bits: u8) -> Result<Width, Self::Error> {
        if (1..=128).contains(&bits) { Ok(Width(bits)) } else { Err("a width is from 1 to 128") }
    }
}

impl From<Width> for u8 {
    fn from(width: Width) -> u8 {
        width.0
    }
}

impl Width {
    pub const BOOL: Width = Width(1);
    pub const W8: Width = Width(8);
    pub const W16: Width = Width(16);
    pub const W32: Width = Width(32);
    pub const W64: Width = Width(64);
    pub const W128: Width = Width(128);

    /// The caller sees to it that `bits` is from 1 to 128.
    #[inline(always)]
    pub const fn new(bits: u32) -> Width {
        debug_assert!(bits >= 1 && bits <= 128);
        Width(bits as u8)
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.0 as u32
    }

    /// The largest unsigned value.
    #[inline(always)]
    pub const fn mask(self) -> u128 {
        u128::MAX.wrapping_shr(128u32.wrapping_sub(self.bits()))
    }

    #[inline(always)]
    pub const fn sign_bit(self) -> u128 {
        1u128.wrapping_shl(self.bits().wrapping_sub(1))
    }

    /// Reads `value` as two's complement.
    #[inline(always)]
    pub const fn signed(self, value: u128) -> i128 {
        let spare = 128u32.wrapping_sub(self.bits());
        (value.wrapping_shl(spare) as i128).wrapping_shr(spare)
    }

    /// The least and the greatest signed value.
    #[inline]
    pub const fn signed_range(self) -> (i128, i128) {
        let max = (self.mask() >> 1) as i128;
        (!max, max)
    }
}
