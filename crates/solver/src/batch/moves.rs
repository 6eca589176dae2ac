//! Other values for a word. Steps of every size let a search close in on a value, and round numbers make readable tests.

use anabranch_expr::{FloatOp, Format, Width};
use fastrand::Rng;

use crate::shape::Word;

/// A number of at most so many bits, in which each length is as likely as any other.
fn of_any_length(rng: &mut Rng, bits: u32) -> u128 {
    rng.u128(..) >> (128 - rng.u32(1..=bits))
}

fn either_sign(rng: &mut Rng, value: u128) -> u128 {
    if rng.bool() { value } else { value.wrapping_neg() }
}

fn float(format: Format, value: f64) -> u128 {
    FloatOp::Resize { from: Format::Double, to: format }.apply(value.to_bits().into(), 0)
}

/// A value near zero. Of a float, it is a whole number or a half.
pub(super) fn small(rng: &mut Rng, word: &Word) -> u128 {
    let size = of_any_length(rng, 7) as i128 * if rng.u8(..4) == 0 { -1 } else { 1 };
    word.format.map_or(size as u128, |format| float(format, size as f64 / [1.0, 1.0, 2.0][rng.usize(..3)]))
}

/// `others` are the query's constants and the values of its words.
pub(super) fn any(rng: &mut Rng, word: &Word, value: u128, others: &[u128]) -> u128 {
    let width = Width::new(8 * word.inputs.len() as u32);
    match (rng.u8(..16), word.format) {
        (0..6, _) => {
            let step = of_any_length(rng, width.bits());
            value.wrapping_add(either_sign(rng, step))
        }
        (6, _) => small(rng, word),
        (7 | 8, _) if let Some(other) = rng.choice(others) => other.wrapping_add(rng.i128(-1..=1) as u128),
        (9, _) => value ^ 1 << rng.u32(..width.bits()),
        (10, _) => rng.u128(..),
        (11, None) => value.wrapping_neg(),
        (12, None) => {
            let power = 1u128 << rng.u32(..width.bits());
            either_sign(rng, power).wrapping_add(rng.i128(-1..=1) as u128)
        }
        (13, None) => (width.signed(value) as f64 * (4.0 * rng.f64() - 2.0).exp2()) as i128 as u128,
        (_, None) => {
            let size = of_any_length(rng, width.bits());
            either_sign(rng, size)
        }
        (11, Some(_)) => value ^ width.sign_bit(),
        (12, Some(format)) => {
            let infinity = format.infinity();
            [0, 1, infinity - 1, infinity, format.default_nan()][rng.usize(..5)]
                ^ u128::from(rng.bool()) << (width.bits() - 1)
        }
        (13, Some(format)) => FloatOp::Mul(format).apply(value, float(format, (4.0 * rng.f64() - 2.0).exp2())),
        (_, Some(format)) => float(format, (2.0 * rng.f64() - 1.0) * 10f64.powi(rng.i32(-3..=9))),
    }
}
