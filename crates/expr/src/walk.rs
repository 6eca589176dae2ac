//! Traversals that use no stack, however deep the expression.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{Expr, Op, work};

/// Each distinct node under `roots` once, operands first. It does not go below a node for which `descend` is false.
pub fn post_order<'a>(
    roots: impl IntoIterator<Item = &'a Expr>,
    mut descend: impl FnMut(&'a Expr) -> bool,
) -> impl Iterator<Item = &'a Expr> {
    let mut pending: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
    pending.reverse();
    let mut seen = FxHashSet::default();
    std::iter::from_fn(move || {
        loop {
            let (expr, expanded) = pending.pop()?;
            if expanded {
                return Some(expr);
            }
            if seen.insert(expr.fingerprint()) {
                work::spend(10);
                pending.push((expr, true));
                if descend(expr) {
                    pending.extend(expr.operands().iter().rev().map(|operand| (operand, false)));
                }
            }
        }
    })
}

impl Expr {
    /// Replaces each term for which `new` gives another of its width, and simplifies. It does not look below a term
    /// for which `descend` is false.
    pub fn replace(&self, descend: impl Fn(&Expr) -> bool, new: impl Fn(&Expr) -> Option<Expr>) -> Expr {
        let mut changed: FxHashMap<&Expr, Expr> = FxHashMap::default();
        for expr in post_order([self], descend) {
            if let Some(new) = new(expr) {
                changed.insert(expr, new);
            } else if expr.operands().iter().any(|operand| changed.contains_key(operand)) {
                let operands: SmallVec<[Expr; 3]> =
                    expr.operands().iter().map(|operand| changed.get(operand).unwrap_or(operand).clone()).collect();
                changed.insert(expr, expr.with_operands(&operands));
            }
        }
        changed.remove(self).unwrap_or_else(|| self.clone())
    }

    /// Replaces each input for which `value` gives one, and simplifies.
    pub fn substitute(&self, value: impl Fn(u32) -> Option<u8>) -> Expr {
        let affected =
            |expr: &Expr| expr.nearby_inputs().is_none_or(|mut inputs| inputs.any(|input| value(input).is_some()));
        if !affected(self) {
            return self.clone();
        }
        let whole = |expr: &Expr| expr.single_input().and_then(&value).filter(|_| expr.tree_size() <= 16);
        if let Some(byte) = whole(self) {
            return self.with_value(self.eval_tree(&|_| byte));
        }
        let mut changed: FxHashMap<&Expr, Expr> = FxHashMap::default();
        for expr in post_order([self], |expr| whole(expr).is_none() && affected(expr)) {
            if let Some(byte) = whole(expr) {
                changed.insert(expr, expr.with_value(expr.eval_tree(&|_| byte)));
            } else if expr.op() != Op::Constant && expr.operands().iter().any(|operand| changed.contains_key(operand)) {
                let operands: SmallVec<[Expr; 3]> =
                    expr.operands().iter().map(|operand| changed.get(operand).unwrap_or(operand).clone()).collect();
                changed.insert(expr, expr.with_operands(&operands));
            }
        }
        changed.remove(self).unwrap_or_else(|| self.clone())
    }
}
