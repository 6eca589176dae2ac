//! Constraints that bound a term by a constant. A loop adds one on each iteration, and only the last one matters.

use anabranch_expr::{Expr, Facts, Fingerprint, Op, Predicate};
use rustc_hash::FxHashMap;

/// Which term a constraint bounds, in which order, and from which side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Side {
    term: Fingerprint,
    signed: bool,
    upper: bool,
}

/// The side that `constraint` bounds, and a number that is larger the tighter the bound is.
fn as_bound(constraint: &Expr) -> Option<(Side, u128)> {
    let (atom, upper) = atom(constraint);
    let (Op::Compare(predicate @ (Predicate::Ult | Predicate::Slt)), [term, limit]) = atom.view() else { return None };
    let signed = predicate == Predicate::Slt;
    let position = limit.as_constant()? ^ if signed { term.width().sign_bit() } else { 0 };
    Some((Side { term: term.fingerprint(), signed, upper }, if upper { !position } else { position }))
}

/// Drops each bound that comes after a tighter one. Later constraints are the tighter, and so should come first.
pub(crate) fn keep_tightest(constraints: &mut Vec<&Expr>) {
    let mut tightest = FxHashMap::default();
    constraints.retain(|constraint| {
        as_bound(constraint).is_none_or(|(side, bound)| *tightest.entry(side).or_insert(bound) <= bound)
    });
}

/// Whether `new` makes `old` redundant.
pub(super) fn supersedes(new: &Expr, old: &Expr) -> bool {
    as_bound(new).zip(as_bound(old)).is_some_and(|(new, old)| new.0 == old.0 && new.1 >= old.1)
}

/// The condition without its negation, and whether it is asserted.
pub(crate) fn atom(constraint: &Expr) -> (&Expr, bool) {
    match constraint.view() {
        (Op::Not, [inner]) => (inner, false),
        _ => (constraint, true),
    }
}

/// A bound on a bare term that says the same as `constraint` wherever `facts` hold.
pub(super) fn as_plain_bound(constraint: &Expr, facts: impl Fn(&Expr) -> Facts) -> Option<Expr> {
    let (atom, holds) = atom(constraint);
    let (Op::Compare(predicate), [left, right]) = atom.view() else { return None };
    let (limit, width) = (right.as_constant()?, left.width());
    let (term, offset) = left.split_offset();
    let less = |predicate, limit: u128| Expr::compare(predicate, term, &term.with_value(limit));
    match predicate {
        // (x != min) = !(x < min + 1)
        Predicate::Eq if !holds && offset == 0 => {
            let facts = facts(term);
            if limit == facts.min && limit < facts.max {
                Some(less(Predicate::Ult, limit + 1).not())
            } else {
                (width.signed(limit) == facts.signed_min && facts.signed_min < facts.signed_max)
                    .then(|| less(Predicate::Slt, limit.wrapping_add(1)).not())
            }
        }
        // (x + k < c) = (x < c - k), if neither the sum nor the difference wraps
        Predicate::Slt if offset != 0 => {
            let facts = facts(term);
            let wraps = |end: i128| Predicate::SAddOverflows.apply(width, end as u128 & width.mask(), offset);
            let exact = !wraps(facts.signed_min)
                && !wraps(facts.signed_max)
                && !Predicate::SSubOverflows.apply(width, limit, offset);
            let bound = exact.then(|| less(Predicate::Slt, limit.wrapping_sub(offset)))?;
            Some(if holds { bound } else { bound.not() })
        }
        _ => None,
    }
}
