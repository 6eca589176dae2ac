//! Sums, products and quotients. A sum keeps its one constant outermost.

use crate::BinaryOp::{self, *};
use crate::{Expr, Op, Width};

/// Rules that shorten a sum call each other, so they leave alone terms deep enough to chain them without end.
const CANCELLING_DEPTH: u32 = 128;

pub(super) fn add(a: &Expr, b: &Expr) -> Option<Expr> {
    if a.width() == Width::BOOL {
        return Some(a.xor(b));
    }
    let (x, c) = a.split_offset();
    if let Some(d) = b.as_constant() {
        // x + 0 = x;  (x + c) + d = x + (c + d)
        return match d {
            0 => Some(a.clone()),
            _ => (c != 0).then(|| x.add(&a.with_value(c.wrapping_add(d)))),
        };
    }
    if let collected @ Some(_) = collect(Add, a, b) {
        return collected;
    }
    // (x + c) + (y + d) = (x + y) + (c + d)
    let (y, d) = b.split_offset();
    if c != 0 || d != 0 {
        return Some(x.add(y).add(&a.with_value(c.wrapping_add(d))));
    }
    for (difference, other) in [(a, b), (b, a)] {
        match difference.as_binary(Sub) {
            // (x - y) + y = x
            Some((x, y)) if y == other => return Some(x.clone()),
            // (0 - y) + z = z - y
            Some((x, y)) if x.as_constant() == Some(0) && y.depth().max(other.depth()) < CANCELLING_DEPTH => {
                return Some(other.sub(y));
            }
            _ => {}
        }
    }
    // x + x = x << 1
    (a == b).then(|| Expr::binary(Shl, a, &a.with_value(1)))
}

/// Reads any term as `x * c`.
fn split_factor(term: &Expr) -> (&Expr, u128) {
    if let (Op::Concat, [high, zeros]) = term.view()
        && let (Op::Extract { low: 0 }, [x]) = high.view()
        && zeros.as_constant() == Some(0)
        && x.width() == term.width()
    {
        return (x, 1 << zeros.width().bits());
    }
    term.with_constant(Mul).unwrap_or((term, 1))
}

/// x * c + x * d = x * (c + d), and the same for a difference
fn collect(op: BinaryOp, a: &Expr, b: &Expr) -> Option<Expr> {
    let ((x, c), (y, d)) = (split_factor(a), split_factor(b));
    let factor = op.apply(a.width(), c, d);
    // The rule for a factor of -1 leads back to a difference.
    (x == y && a != b && factor != a.width().mask()).then(|| Expr::binary(Mul, x, &a.with_value(factor)))
}

/// The `k` of `1 << k`.
fn exponent(term: &Expr) -> Option<&Expr> {
    term.as_binary(Shl).filter(|(one, _)| one.as_constant() == Some(1)).map(|(_, k)| k)
}

pub(super) fn subtract(a: &Expr, b: &Expr) -> Option<Expr> {
    if a.width() == Width::BOOL || a == b {
        return Some(a.xor(b));
    }
    // x - c = x + -c
    if let Some(c) = b.as_constant() {
        return Some(a.add(&a.with_value(c.wrapping_neg())));
    }
    if let collected @ Some(_) = collect(Sub, a, b) {
        return collected;
    }
    // (x + c) - (y + d) = (x - y) + (c - d), where x may be 0
    let zero = a.with_value(0);
    let (x, c) = a.as_constant().map_or_else(|| a.split_offset(), |c| (&zero, c));
    let (y, d) = b.split_offset();
    if c != 0 || d != 0 {
        return Some(x.sub(y).add(&a.with_value(c.wrapping_sub(d))));
    }
    // (x + y) - x = y
    if let Some(y) = a.beside(Add, b) {
        return Some(y.clone());
    }
    // x - (x - y) = y
    if let Some((_, y)) = b.as_binary(Sub).filter(|(x, _)| *x == a) {
        return Some(y.clone());
    }

    if a.depth().max(b.depth()) >= CANCELLING_DEPTH {
        return None;
    }
    // x - (x + y) = 0 - y
    if let Some(y) = b.beside(Add, a) {
        return Some(zero.sub(y));
    }
    let (p, q) = a.as_binary(Add)?;
    [(p, q), (q, p)].into_iter().find_map(|(x, y)| {
        // (x + y) - (x + z) = y - z;  ((b + z) + y) - b = z + y
        b.beside(Add, x).map(|z| y.sub(z)).or_else(|| x.beside(Add, b).map(|z| z.add(y)))
    })
}

pub(super) fn multiply(a: &Expr, b: &Expr) -> Option<Expr> {
    if a.width() == Width::BOOL {
        return Some(a.and(b));
    }
    // x * (1 << k) = x << k
    if let Some((x, k)) = [(a, b), (b, a)]
        .into_iter()
        .find_map(|(x, y)| Some((x, exponent(y)?)))
        .filter(|(x, _)| x.as_constant().is_none())
    {
        return Some(Expr::binary(Shl, x, k));
    }
    let c = b.as_constant()?;
    // (x * d) * c = x * (d * c)
    if let Some((x, d)) = a.with_constant(Mul) {
        return Some(Expr::binary(Mul, x, &a.with_value(d.wrapping_mul(c))));
    }
    // x * 2^k = x << k
    if c.is_power_of_two() {
        return Some(Expr::binary(Shl, a, &a.with_value(c.trailing_zeros().into())));
    }
    // x * -1 = 0 - x
    (c == a.width().mask()).then(|| a.with_value(0).sub(a))
}

pub(super) fn divide(op: BinaryOp, a: &Expr, b: &Expr) -> Option<Expr> {
    let divisor = b.as_constant();
    match op {
        // Without signs, the signed operations are the unsigned ones.
        SDiv | SRem if a.is_non_negative() && b.is_non_negative() => {
            Some(Expr::binary(if op == SDiv { UDiv } else { URem }, a, b))
        }
        // x / 1 = x
        SDiv if divisor == Some(1) => Some(a.clone()),
        SDiv | SRem => None,
        // x % (1 << k) = x & ((1 << k) - 1);  x / (1 << k) = x >> k, unless the divisor is 0
        URem if exponent(b).is_some() => Some(a.and(&b.sub(&b.with_value(1)))),
        UDiv if let Some(k) = exponent(b) => Some(Expr::ite(
            &k.ult(&k.with_value(k.width().bits().into())),
            &Expr::binary(LShr, a, k),
            &a.with_value(u128::MAX),
        )),
        // x % y = x, if x < y
        URem if a.range().1 < b.range().0 => Some(a.clone()),
        // x % 2^k = x & (2^k - 1);  x / 2^k = x >> k
        _ => divisor.filter(|c| c.is_power_of_two()).map(|c| match op {
            URem => a.and(&a.with_value(c - 1)),
            _ => Expr::binary(LShr, a, &a.with_value(c.trailing_zeros().into())),
        }),
    }
}
