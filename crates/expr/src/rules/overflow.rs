//! Overflow tests that ranges leave open. Against a constant they are plain comparisons.

use crate::{BinaryOp, Expr, Predicate};

pub(super) fn overflows(predicate: Predicate, a: &Expr, b: &Expr) -> Option<Expr> {
    match predicate {
        Predicate::SAddOverflows => signed(BinaryOp::Add, a, b),
        Predicate::SSubOverflows => signed(BinaryOp::Sub, a, b),
        Predicate::SMulOverflows => signed(BinaryOp::Mul, a, b),
        _ => unsigned(predicate, a, b),
    }
}

fn unsigned(predicate: Predicate, a: &Expr, b: &Expr) -> Option<Expr> {
    let width = a.width();
    // x + c overflows if x > MAX - c, and x * c if x > MAX / c.
    let c = b.as_constant()?;
    let largest = if predicate == Predicate::UAddOverflows { width.mask() - c } else { width.mask() / c };
    Some(a.with_value(largest).ult(a))
}

fn signed(op: BinaryOp, a: &Expr, b: &Expr) -> Option<Expr> {
    let width = a.width();
    if op == BinaryOp::Sub && a == b {
        return Some(Expr::bool(false));
    }
    // x op c overflows if x is outside an interval.
    let c = width.signed(b.as_constant()?);
    let (min, max) = width.signed_range();
    let (low, high) = match op {
        BinaryOp::Add if c < 0 => (min - c, max),
        BinaryOp::Add => (min, max - c),
        BinaryOp::Sub if c < 0 => (min, max + c),
        BinaryOp::Sub => (min + c, max),
        _ if c == -1 => (min + 1, max),
        _ if c < 0 => (max / c, min / c),
        _ => (min.checked_div(c)?, max / c),
    };
    let less = |a: &Expr, b: &Expr| Expr::compare(Predicate::Slt, a, b);
    Some(less(a, &a.with_value(low as u128)).or(&less(&a.with_value(high as u128), a)))
}
