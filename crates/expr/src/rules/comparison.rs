//! Equality and order. A constant ends up on the right, against as narrow and bare a term as can be.
//!
//! These rules see only comparisons that the facts of their operands leave open.

use crate::BinaryOp::{Add, Mul, Sub, Xor};
use crate::facts::fits_signed;
use crate::{Expr, Op, Predicate, Width};

fn slt(a: &Expr, b: &Expr) -> Expr {
    Expr::compare(Predicate::Slt, a, b)
}

/// Two like extensions, cut back to the wider of their sources.
fn narrowed(a: &Expr, b: &Expr, extension: Op) -> Option<(Expr, Expr)> {
    (a.op() == extension && b.op() == extension).then(|| {
        let width = a.operands()[0].width().max(b.operands()[0].width());
        (a.extract(0, width), b.extract(0, width))
    })
}

pub(super) fn equal(a: &Expr, b: &Expr) -> Option<Expr> {
    if a == b {
        return Some(Expr::bool(true));
    }
    // For Booleans, (x = y) = !(x ^ y)
    if a.width() == Width::BOOL {
        return Some(a.xor(b).not());
    }
    if let Some(c) = b.as_constant() {
        return equal_to_constant(a, c);
    }
    // (x + c = y + d) = (x + (c - d) = y), which decides it if x is y
    let ((x, c), (y, d)) = (a.split_offset(), b.split_offset());
    if x == y || (c == d && c != 0) {
        return Some(if x == y { Expr::bool(c == d) } else { x.equals(y) });
    }
    // The same holds for the low bits of two sums, such as two places in a ring buffer.
    if let [(x, c), (y, d)] = [a, b].map(low_offset)
        && (x == y || c == d && c != 0 && x.depth().min(y.depth()) < 64)
    {
        return Some(if x == y { Expr::bool(c == d) } else { x.equals(&y) });
    }
    // (x : k = y : k) = (x = y)
    if let ((Op::Concat, [x, j]), (Op::Concat, [y, k])) = (a.view(), b.view())
        && j == k
        && j.as_constant().is_some()
    {
        return Some(x.equals(y));
    }
    // (extend(x) = extend(y)) = (x = y)
    narrowed(a, b, Op::ZeroExtend).or_else(|| narrowed(a, b, Op::SignExtend)).map(|(x, y)| x.equals(&y))
}

/// Reads a term as `x + c`, also if it is the low bits of such a sum.
fn low_offset(term: &Expr) -> (Expr, u128) {
    let whole = if term.op() == (Op::Extract { low: 0 }) { &term.operands()[0] } else { term };
    match whole.split_offset() {
        (_, 0) => (term.clone(), 0),
        (x, c) => (x.extract(0, term.width()), c & term.width().mask()),
    }
}

fn equal_to_constant(a: &Expr, c: u128) -> Option<Expr> {
    // (f(x) = c) = (x = f⁻¹(c)), in a loop because such chains have any length
    let (mut x, mut value) = (a, c);
    while let Some(step) = invert(x, value) {
        (x, value) = step;
    }
    if x != a {
        return Some(x.equals(&x.with_value(value)));
    }
    match a.view() {
        // The facts have shown that `c` survives these cuts.
        (Op::ZeroExtend | Op::SignExtend, [x]) => Some(x.equals(&x.with_value(c))),
        (Op::Concat, [x, low]) if low.as_constant().is_some() => Some(x.equals(&x.with_value(c >> low.width().bits()))),
        (Op::Concat, [high, x]) if high.as_constant().is_some() => Some(x.equals(&x.with_value(c))),
        // (x - y = 0) = (x ^ y = 0) = (x = y)
        (Op::Binary(Sub | Xor), [x, y]) if c == 0 => Some(x.equals(y)),
        // (ite(x = c, k, x) = c) = false, if k is not c
        (Op::Ite, [condition, k, x]) if k.as_constant().is_some_and(|k| k != c) && x.op() != Op::Ite => {
            (x.equals(&x.with_value(c)) == *condition).then(|| Expr::bool(false))
        }
        _ => None,
    }
}

/// If `term` is a bijection of one operand: that operand, and its value when `term` is `value`.
fn invert(term: &Expr, value: u128) -> Option<(&Expr, u128)> {
    Some(match term.view() {
        (Op::Not, [x]) => (x, !value),
        (Op::Binary(Add), [x, c]) => (x, value.wrapping_sub(c.as_constant()?)),
        (Op::Binary(Sub), [c, x]) => (x, c.as_constant()?.wrapping_sub(value)),
        (Op::Binary(Xor), [x, c]) => (x, value ^ c.as_constant()?),
        (Op::Binary(Mul), [x, c]) => {
            let odd = c.as_constant().filter(|c| c & 1 == 1)?;
            // Newton's method doubles the correct bits, and an odd number is its own inverse to three.
            let inverse = (0..6).fold(odd, |guess, _| guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess))));
            (x, value.wrapping_mul(inverse))
        }
        _ => return None,
    })
}

pub(super) fn unsigned_less(a: &Expr, b: &Expr) -> Option<Expr> {
    if a == b {
        return Some(Expr::bool(false));
    }
    // (c < x) = !(x < c + 1)
    if let Some(c) = a.as_constant() {
        return Some(b.ult(&b.with_value(c + 1)).not());
    }
    if let Some(c) = b.as_constant() {
        return unsigned_below(a, c);
    }
    // (x + c < y + c) = (x < y), if neither wraps
    let ((x, c), (y, d)) = (a.split_offset(), b.split_offset());
    let wraps = |x: &Expr, c| Predicate::UAddOverflows.apply(a.width(), x.range().1, c);
    if (x == y || (c == d && c != 0)) && !wraps(x, c) && !wraps(y, d) {
        return Some(if x == y { Expr::bool(c < d) } else { x.ult(y) });
    }
    // Both extensions keep the unsigned order.
    narrowed(a, b, Op::ZeroExtend).or_else(|| narrowed(a, b, Op::SignExtend)).map(|(x, y)| x.ult(&y))
}

/// `a < c`, where `c` is above the least value of `a` and not above the greatest.
fn unsigned_below(a: &Expr, c: u128) -> Option<Expr> {
    let width = a.width();
    let (min, max) = a.range();
    // Only an end of the range is on one side.
    if c == min + 1 || c == max {
        return Some(if c == max { a.equals(&a.with_value(max)).not() } else { a.equals(&a.with_value(min)) });
    }
    // (x < c), for a bound that `x` may be too narrow to hold
    let below = |x: &Expr, c: u128| if c > x.width().mask() { Expr::bool(true) } else { x.ult(&x.with_value(c)) };
    match a.view() {
        (Op::ZeroExtend, [x]) => Some(below(x, c)),
        // A bound in the gap between the two halves of sext(x) tests the sign.
        (Op::SignExtend, [x]) => {
            let fits = crate::sign_extend(c & x.width().mask(), x.width(), width) == c;
            Some(below(x, if fits { c & x.width().mask() } else { x.width().sign_bit() }))
        }
        // (x : y < c : 0) = (x < c)
        (Op::Concat, [x, low]) if c & low.width().mask() == 0 => Some(below(x, c >> low.width().bits())),
        // (x : k < c) = (x < ceil((c - k) / 2^n))
        (Op::Concat, _) => {
            let low = constant_end(a)?;
            let x = a.extract(low.width().bits(), Width::new(width.bits() - low.width().bits()));
            Some(below(&x, (c - low.known_ones()).div_ceil(1 << low.width().bits())))
        }
        // (x + k < c) = (x < c - k), if the sum always wraps or never does
        (Op::Binary(Add), [x, k]) => {
            let k = k.as_constant()?;
            let wraps = |end| Predicate::UAddOverflows.apply(width, end, k);
            (wraps(x.range().0) == wraps(x.range().1)).then(|| below(x, Sub.apply(width, c, k)))
        }
        // (x * k < c) = (x < ceil(c / k)), if the product never wraps
        (Op::Binary(Mul), [x, k]) if x.depth() < 64 => {
            let k = k.as_constant()?;
            (!Predicate::UMulOverflows.apply(width, x.range().1, k)).then(|| below(x, c.div_ceil(k)))
        }
        _ => None,
    }
}

/// The last part of a concatenation, if that is a constant.
fn constant_end(mut term: &Expr) -> Option<&Expr> {
    while let (Op::Concat, [_, low]) = term.view() {
        term = low;
    }
    term.as_constant().map(|_| term)
}

pub(super) fn signed_less(a: &Expr, b: &Expr) -> Option<Expr> {
    let ((a_min, a_max), (b_min, b_max)) = (a.signed_range(), b.signed_range());
    if a == b {
        return Some(Expr::bool(false));
    }
    // Within one sign, the two orders agree.
    if a_min.min(b_min) >= 0 || a_max.max(b_max) < 0 {
        return Some(a.ult(b));
    }
    // (c < x) = !(x < c + 1)
    if a.as_constant().is_some() {
        return Some(slt(b, &b.with_value((a_min + 1) as u128)).not());
    }
    if b.as_constant().is_none() {
        return narrowed(a, b, Op::SignExtend).map(|(x, y)| slt(&x, &y));
    }
    match a.view() {
        // The bound lies within the range of `a`, so it survives the cut.
        (Op::SignExtend, [x]) => Some(slt(x, &x.with_value(b_min as u128))),
        // (x : y < c : 0) = (x < c), so a test of the sign looks at one byte.
        (Op::Concat, [x, low]) if b_min as u128 & low.width().mask() == 0 => {
            Some(slt(x, &x.with_value((b_min >> low.width().bits()) as u128)))
        }
        // (x + k < c) = (x < c - k), if the sum never wraps
        (Op::Binary(Add), [x, k]) if fits_signed(a.width(), x.facts().exact_signed(Add, k.facts())) => {
            Some(slt(x, &x.with_value((b_min as u128).wrapping_sub(k.as_constant()?))))
        }
        _ => None,
    }
}
