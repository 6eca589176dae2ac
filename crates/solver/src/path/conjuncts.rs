//! Splits a condition into parts that must all hold, so that each ties together as few bytes as it can.

use anabranch_expr::{BinaryOp, Expr, Op, Predicate};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

pub(crate) fn conjuncts(condition: &Expr) -> SmallVec<[Expr; 4]> {
    let mut parts = SmallVec::new();
    let mut pending: SmallVec<[Expr; 4]> = smallvec![condition.clone()];
    let mut seen = FxHashSet::default();
    while let Some(part) = pending.pop() {
        match halves(&part) {
            Some(halves) => pending.extend(halves.into_iter().rev().filter(|half| seen.insert(half.fingerprint()))),
            None => parts.push(part),
        }
    }
    parts
}

fn halves(condition: &Expr) -> Option<[Expr; 2]> {
    match condition.view() {
        _ if condition.single_input().is_some() => None,
        (Op::Binary(BinaryOp::And), [a, b]) => Some([a.clone(), b.clone()]),
        // !(a | b) = !a & !b
        (Op::Not, [inner]) => match inner.view() {
            (Op::Binary(BinaryOp::Or), [a, b]) => Some([a.not(), b.not()]),
            _ => None,
        },
        (Op::Compare(Predicate::Eq), [whole, value]) => match (whole.view(), value.as_constant()?) {
            // (high : low = c) = (low = c[..n]) & (high = c[n..])
            ((Op::Concat, [high, low]), c) => {
                Some([low.equals(&low.with_value(c)), high.equals(&high.with_value(c >> low.width().bits()))])
            }
            // (a | b = 0) = (a = 0) & (b = 0)
            ((Op::Binary(BinaryOp::Or), [a, b]), 0) => Some([a.equals(value), b.equals(value)]),
            _ => None,
        },
        _ => None,
    }
}
