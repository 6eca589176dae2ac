//! Logic and shifts. Constant shifts and masks become slices, which show exactly the bytes that they use.

use crate::BinaryOp::{self, *};
use crate::{Expr, Op, UnaryOp, Width};

pub(super) fn logic(op: BinaryOp, a: &Expr, b: &Expr) -> Option<Expr> {
    let mask = a.width().mask();
    // x & x = x | x = x;  x ^ x = 0
    if a == b {
        return Some(if op == Xor { a.with_value(0) } else { a.clone() });
    }
    for (x, y) in [(a, b), (b, a)] {
        // x & ~x = 0;  x | ~x = x ^ ~x = ~0
        if matches!(y.view(), (Op::Not, [inner]) if inner == x) {
            return Some(a.with_value(if op == And { 0 } else { mask }));
        }
        let changes_nothing = match op {
            And => x.known_zeros() | y.known_ones() == mask,
            Or => x.known_ones() | y.known_zeros() == mask,
            _ => y.known_zeros() == mask,
        };
        if changes_nothing {
            return Some(x.clone());
        }
        // x & (x & z) = x & z;  x | (x | z) = x | z;  x ^ (x ^ z) = z
        if let Some(z) = y.beside(op, x) {
            return Some(if op == Xor { z.clone() } else { y.clone() });
        }
        // x & (x | z) = x | (x & z) = x
        if op != Xor && y.beside(if op == And { Or } else { And }, x).is_some() {
            return Some(x.clone());
        }
        // (high : 0) | zext(low) = high : low
        let split = x.known_zeros().trailing_ones();
        if op != And && is_concatenation(x) && y.op() == Op::ZeroExtend && split > 0 && y.range().1 >> split == 0 {
            let high = x.extract(split, Width::new(a.width().bits() - split));
            return Some(Expr::concat(&high, &y.extract(0, Width::new(split))));
        }
    }
    // flag(p) op flag(q) = flag(p op q), so that C's `(a < b) & (c < d)` is a conjunction that a path can split
    if a.width() != Width::BOOL && [a, b].iter().all(|x| x.range() == (0, 1)) {
        let [p, q] = [a, b].map(|x| x.extract(0, Width::BOOL));
        return Some(Expr::binary(op, &p, &q).zero_extend(a.width()));
    }
    let c = b.as_constant()?;
    // (x op d) op c = x op (d op c)
    if let Some((x, d)) = a.with_constant(op) {
        return Some(Expr::binary(op, x, &a.with_value(op.apply(a.width(), d, c))));
    }
    match op {
        // x ^ ~0 = ~x
        Xor if c == mask => Some(a.not()),
        // x & 0..01..10..0 = 0 : x[run] : 0
        And if c != 0 && (c >> c.trailing_zeros()).trailing_ones() == c.count_ones() => {
            let low = c.trailing_zeros();
            Some(append_zeros(&a.extract(low, Width::new(c.count_ones())), low).zero_extend(a.width()))
        }
        _ => None,
    }
}

fn is_concatenation(x: &Expr) -> bool {
    match x.view() {
        (Op::ZeroExtend, [inner]) => inner.op() == Op::Concat,
        (op, _) => op == Op::Concat,
    }
}

fn append_zeros(x: &Expr, count: u32) -> Expr {
    if count == 0 { x.clone() } else { Expr::concat(x, &Expr::constant(Width::new(count), 0)) }
}

pub(super) fn shift(op: BinaryOp, a: &Expr, b: &Expr) -> Option<Expr> {
    let width = a.width();
    if op == AShr && a.is_non_negative() {
        return Some(Expr::binary(LShr, a, b));
    }
    let limit = if op == AShr { width.bits() - 1 } else { width.bits() };
    let count = b.as_constant()?.min(limit.into()) as u32;
    if count == width.bits() {
        return Some(a.with_value(0));
    }
    let kept = Width::new(width.bits() - count);
    Some(match op {
        // x << k = x[..n-k] : 0
        Shl => append_zeros(&a.extract(0, kept), count),
        // x >> k = extend(x[k..])
        LShr => a.extract(count, kept).zero_extend(width),
        _ => a.extract(count, kept).sign_extend(width),
    })
}

pub(super) fn unary(op: UnaryOp, a: &Expr) -> Option<Expr> {
    let bits = a.width().bits();
    match (op, a.view()) {
        (UnaryOp::SwapBytes, _) if !bits.is_multiple_of(8) => Some(a.clone()),
        // swap(x) = x[0] : x[1] : ...
        (UnaryOp::SwapBytes, _) => {
            (0..bits / 8).rev().map(|byte| a.extract(byte * 8, Width::W8)).reduce(|low, high| Expr::concat(&high, &low))
        }
        // reverse(reverse(x)) = x
        (UnaryOp::ReverseBits, (Op::Unary(UnaryOp::ReverseBits), [x])) => Some(x.clone()),
        _ => None,
    }
}
