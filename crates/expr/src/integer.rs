//! What each integer operation means. The interpreter, constant folding and evaluation all share it.
//!
//! Operands and results are zero-extended. Every operation is total, as in SMT-LIB.

use serde::{Deserialize, Serialize};

use crate::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
    UAddOverflows,
    SAddOverflows,
    SSubOverflows,
    UMulOverflows,
    SMulOverflows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    /// Reverses the bytes. At a width that is not whole bytes it changes nothing.
    SwapBytes,
    ReverseBits,
}

macro_rules! meanings {
    ($apply:ident, $sign_extend:ident, $unsigned:ty, $signed:ty) => {
        /// Widens `value`, which has `from` bits, to `to` bits with copies of its sign.
        #[inline(always)]
        pub fn $sign_extend(value: $unsigned, from: Width, to: Width) -> $unsigned {
            let spare = <$unsigned>::BITS.wrapping_sub(from.bits());
            let mask = <$unsigned>::MAX.wrapping_shr(<$unsigned>::BITS.wrapping_sub(to.bits()));
            (value.wrapping_shl(spare) as $signed).wrapping_shr(spare) as $unsigned & mask
        }

        impl BinaryOp {
            #[inline(always)]
            pub fn $apply(self, width: Width, a: $unsigned, b: $unsigned) -> $unsigned {
                let spare = <$unsigned>::BITS.wrapping_sub(width.bits());
                let mask = <$unsigned>::MAX.wrapping_shr(spare);
                let signed = |value: $unsigned| (value.wrapping_shl(spare) as $signed).wrapping_shr(spare);
                let shift_fits = b < width.bits() as $unsigned;
                mask & match self {
                    Self::Add => a.wrapping_add(b),
                    Self::Sub => a.wrapping_sub(b),
                    Self::Mul => a.wrapping_mul(b),
                    Self::UDiv => a.checked_div(b).unwrap_or(mask),
                    Self::URem => a.checked_rem(b).unwrap_or(a),
                    Self::SDiv => match signed(b) {
                        0 if signed(a) < 0 => 1,
                        0 => mask,
                        divisor => signed(a).wrapping_div(divisor) as $unsigned,
                    },
                    Self::SRem => match signed(b) {
                        0 => a,
                        divisor => signed(a).wrapping_rem(divisor) as $unsigned,
                    },
                    Self::And => a & b,
                    Self::Or => a | b,
                    Self::Xor => a ^ b,
                    Self::Shl if shift_fits => a.wrapping_shl(b as u32),
                    Self::LShr if shift_fits => a.wrapping_shr(b as u32),
                    Self::Shl | Self::LShr => 0,
                    Self::AShr => signed(a).wrapping_shr(if shift_fits { b as u32 } else { u32::MAX }) as $unsigned,
                }
            }
        }

        impl Predicate {
            #[inline(always)]
            pub fn $apply(self, width: Width, a: $unsigned, b: $unsigned) -> bool {
                // At the top of the word, a narrow value orders and overflows as the word does.
                let spare = <$unsigned>::BITS.wrapping_sub(width.bits());
                let (top_a, top_b) = (a.wrapping_shl(spare), b.wrapping_shl(spare));
                match self {
                    Self::Eq => a == b,
                    Self::Ne => a != b,
                    Self::Ult => a < b,
                    Self::Ule => a <= b,
                    Self::Slt => (top_a as $signed) < top_b as $signed,
                    Self::Sle => top_a as $signed <= top_b as $signed,
                    Self::UAddOverflows => top_a.overflowing_add(top_b).1,
                    Self::SAddOverflows => (top_a as $signed).overflowing_add(top_b as $signed).1,
                    Self::SSubOverflows => (top_a as $signed).overflowing_sub(top_b as $signed).1,
                    Self::UMulOverflows => top_a.overflowing_mul(b).1,
                    Self::SMulOverflows => (top_a as $signed).overflowing_mul((top_b as $signed).wrapping_shr(spare)).1,
                }
            }
        }

        impl UnaryOp {
            #[inline(always)]
            pub fn $apply(self, width: Width, a: $unsigned) -> $unsigned {
                let spare = <$unsigned>::BITS.wrapping_sub(width.bits());
                match self {
                    Self::CountOnes => a.count_ones() as $unsigned,
                    Self::LeadingZeros => a.leading_zeros().wrapping_sub(spare) as $unsigned,
                    Self::TrailingZeros => a.trailing_zeros().min(width.bits()) as $unsigned,
                    Self::SwapBytes if width.bits().is_multiple_of(8) => a.swap_bytes().wrapping_shr(spare),
                    Self::SwapBytes => a,
                    Self::ReverseBits => a.reverse_bits().wrapping_shr(spare),
                }
            }
        }
    };
}

meanings!(apply, sign_extend, u128, i128);
meanings!(apply64, sign_extend64, u64, i64);
