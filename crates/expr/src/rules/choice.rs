//! If-then-else, and operations on small trees of them over constants.

use crate::{BinaryOp, Expr, Op, Width};

/// A larger tree is left whole: copying it for every operation costs more than it saves.
const MOST_LEAVES: u8 = 16; // Time at 1/4: 1.01 (worst 1.1); at 4x: 1.05 (worst 1.4); 15 runs.

pub(super) fn is_small_tree(x: &Expr) -> bool {
    (2..=MOST_LEAVES).contains(&x.constant_leaves())
}

/// f(ite(c, a, b)) = ite(c, f(a), f(b))
pub(super) fn map_leaves(tree: &Expr, f: &dyn Fn(&Expr) -> Expr) -> Option<Expr> {
    let (condition, a, b) = tree.as_ite().filter(|_| is_small_tree(tree))?;
    Some(Expr::ite(condition, &f(a), &f(b)))
}

/// Moves `f` to the leaves when its operands are a tree and a constant or, if `pairs`, two single choices.
pub(super) fn distribute(a: &Expr, b: &Expr, pairs: bool, f: impl Fn(&Expr, &Expr) -> Expr) -> Option<Expr> {
    match (a.constant_leaves(), b.constant_leaves()) {
        (_, 1) => map_leaves(a, &|leaf| f(leaf, b)),
        (1, _) => map_leaves(b, &|leaf| f(a, leaf)),
        (2, 2) if pairs => map_leaves(a, &|leaf| f(leaf, b)),
        _ => None,
    }
}

pub(super) fn ite(condition: &Expr, a: &Expr, b: &Expr) -> Option<Expr> {
    // ite(!c, a, b) = ite(c, b, a)
    if let (Op::Not, [inner]) = condition.view() {
        return Some(Expr::ite(inner, b, a));
    }
    // ite(c, ite(c, x, _), ite(c, _, y)) = ite(c, x, y)
    let x = a.as_ite().filter(|inner| inner.0 == condition).map(|inner| inner.1);
    let y = b.as_ite().filter(|inner| inner.0 == condition).map(|inner| inner.2);
    if x.is_some() || y.is_some() {
        return Some(Expr::ite(condition, x.unwrap_or(a), y.unwrap_or(b)));
    }
    if a.width() == Width::BOOL {
        // A choice with a constant side is a conjunction or a disjunction.
        return match (a.as_constant(), b.as_constant()) {
            (Some(0), _) => Some(condition.not().and(b)),
            (Some(_), _) => Some(condition.or(b)),
            (_, Some(0)) => Some(condition.and(a)),
            (_, Some(_)) => Some(condition.not().or(a)),
            _ => None,
        };
    }
    // ite(c, x + j, x + k) = x + ite(c, j, k), which turns a merged counter into a sum.
    let ((x, j), (y, k)) = (a.split_offset(), b.split_offset());
    if x == y {
        return Some(x.add(&Expr::ite(condition, &a.with_value(j), &a.with_value(k))));
    }
    // ite(c, x + z, x) = x + ite(c, z, 0)
    let shallow = |z: &&Expr| j == k && z.depth() < 64;
    let zero = || a.with_value(0);
    if let Some(z) = x.beside(BinaryOp::Add, y).filter(shallow) {
        return Some(b.add(&Expr::ite(condition, z, &zero())));
    }
    y.beside(BinaryOp::Add, x).filter(shallow).map(|z| a.add(&Expr::ite(condition, &zero(), z)))
}
