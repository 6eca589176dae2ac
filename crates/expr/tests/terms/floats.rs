//! Every float operation, and operands that are likely to be at its edges.

use anabranch_expr::{Direction, FloatOp, Format, Width};
use fastrand::Rng;

use super::awkward;

pub const FORMATS: [Format; 5] = [Format::Half, Format::Single, Format::Double, Format::Extended, Format::Quad];

pub fn operations(format: Format) -> Vec<FloatOp> {
    use FloatOp::*;
    let mut all: Vec<_> = [Add, Sub, Mul, Div, Sqrt, Floor, Ceil, Trunc, Round, RoundEven].map(|op| op(format)).into();
    all.extend([1, 2, 3, 4, 6, 7, 8, 13].map(|orderings| Compare { format, orderings }));
    all.extend(FORMATS.into_iter().filter(|&to| to != format).map(|to| Resize { from: format, to }));
    for width in [8, 16, 32, 64, 128].map(Width::new) {
        for signed in [false, true] {
            all.extend([ToInt { signed, from: format, to: width }, FromInt { signed, from: width, to: format }]);
        }
    }
    // One direction for each, so that the list does not grow fourfold.
    let directions = [Direction::Down, Direction::Up, Direction::Zero].into_iter().cycle().skip(format as usize);
    let directed = all
        .iter()
        .filter(|op| !matches!(op, FromInt { from, .. } if from.bits() != 64))
        .zip(directions)
        .filter_map(|(op, it)| op.directed(it));
    let directed: Vec<_> = directed.filter(|_| !matches!(format, Format::Half | Format::Quad)).collect();
    [all, directed].concat()
}

pub fn operands(rng: &mut Rng, op: FloatOp) -> (u128, u128) {
    if let FloatOp::FromInt { from, .. } = op.undirected().0 {
        let value = awkward(rng, from) ^ if rng.bool() { awkward(rng, from) } else { 0 };
        return (value, value);
    }
    let format = op.format();
    let (bias, precision, top) = (format.bias(), format.precision() as i32, 2 * format.bias() + 1);
    let other = FORMATS[rng.usize(..FORMATS.len())];
    let first = match rng.u8(..8) {
        0 => 0,
        1 => top,
        2 => rng.i32(..) % 3 + [0, top][rng.usize(..2)],
        3 => bias + rng.i32(-3..precision + 2),
        4 => bias + [7, 15, 31, 63, 127][rng.usize(..5)] + rng.i32(-1..3),
        5 => {
            bias + [other.bias(), -other.bias() - rng.i32(0..other.precision() as i32)][rng.usize(..2)] + rng.i32(-1..2)
        }
        _ => rng.i32(0..=top),
    };
    // Sums cancel when exponents are close. Products and quotients underflow or overflow at the other two.
    let nearby = [first, first, bias - first, bias + first, top + bias - first, rng.i32(0..=top), 0, top];
    let second =
        nearby[rng.usize(..nearby.len())] + if rng.bool() { 0 } else { rng.i32(-precision - 3..precision + 3) };
    let [a, b] = [first, second].map(|field| {
        let field = field.clamp(0, top) as u128;
        let fraction = if rng.u8(..5) == 0 { 0 } else { awkward(rng, Width::new(format.precision() - 1)) };
        let leading = format == Format::Extended && (field != 0) != (rng.u8(..20) == 0);
        let sign = if rng.bool() { format.width().sign_bit() } else { 0 };
        sign | field << format.stored_bits() | u128::from(leading) << 63 | fraction
    });
    match rng.u8(..16) {
        _ if op.is_unary() => (a, a),
        0 => (a, a),
        1 => (a, a ^ format.width().sign_bit()),
        _ => (a, b),
    }
}
