//! Taking values apart and putting them together. A value stored as bytes and loaded again comes back whole.

use super::choice::{is_small_tree, map_leaves};
use crate::{Expr, Op, Width};

pub(super) fn extract(a: &Expr, low: u32, width: Width) -> Option<Expr> {
    let end = low + width.bits();
    match a.view() {
        // x[i..][j..] = x[i + j..]
        (Op::Extract { low: inner }, [x]) => Some(x.extract(inner + low, width)),
        // A slice of a concatenation is the concatenation of the slices.
        (Op::Concat, [top, bottom]) => {
            let seam = bottom.width().bits();
            Some(if end <= seam {
                bottom.extract(low, width)
            } else if low >= seam {
                top.extract(low - seam, width)
            } else {
                Expr::concat(&top.extract(0, Width::new(end - seam)), &bottom.extract(low, Width::new(seam - low)))
            })
        }
        // A slice of an extension is the extension of a slice.
        (Op::ZeroExtend, [x]) if low >= x.width().bits() => Some(Expr::constant(width, 0)),
        (op @ (Op::ZeroExtend | Op::SignExtend), [x]) => {
            let low = low.min(x.width().bits() - 1);
            let part = x.extract(low, Width::new(end.min(x.width().bits()) - low));
            Some(if op == Op::ZeroExtend { part.zero_extend(width) } else { part.sign_extend(width) })
        }
        _ => map_leaves(a, &|leaf| leaf.extract(low, width)),
    }
}

pub(super) fn concat(high: &Expr, low: &Expr, width: Width) -> Option<Expr> {
    if let Some(joined) = join(high, low, width) {
        return Some(joined);
    }
    match (high.view(), low.view()) {
        // 0 : x = zext(x)
        _ if high.as_constant() == Some(0) => Some(low.zero_extend(width)),
        // (x : y) : z = x : (y : z)
        ((Op::Concat, [x, y]), _) => Some(Expr::concat(x, &Expr::concat(y, low))),
        // extend(x) : y = extend(x : y)
        ((Op::ZeroExtend, [x]), _) => Some(Expr::concat(x, low).zero_extend(width)),
        ((Op::SignExtend, [x]), _) => Some(Expr::concat(x, low).sign_extend(width)),
        // x : (y : z) = (x y) : z, if x and y join
        (_, (Op::Concat, [y, z])) => {
            let joined = join(high, y, Width::new(high.width().bits() + y.width().bits()))?;
            (joined.op() != Op::Concat).then(|| Expr::concat(&joined, z))
        }
        _ => None,
    }
}

/// One term for two neighbours, if they are parts of one thing.
fn join(high: &Expr, low: &Expr, width: Width) -> Option<Expr> {
    let seam = low.width().bits();
    if let (Some(top), Some(bottom)) = (high.as_constant(), low.as_constant()) {
        return Some(Expr::constant(width, top << seam | bottom));
    }
    // x[j..k] : x[i..j] = x[i..k], also where one of the slices has folded to a constant.
    if let (Op::Extract { low: start }, [x]) = low.view()
        && start + width.bits() <= x.width().bits()
        && is_slice_of(high, x, start + seam)
    {
        return Some(x.extract(start, width));
    }
    if let (Op::Extract { low: start }, [x]) = high.view()
        && start >= seam
        && is_slice_of(low, x, start - seam)
    {
        return Some(x.extract(start - seam, width));
    }
    // sext(sign(x)) : x = sext(x)
    if high.signed_range() == (-1, 0) && low.extract(seam - 1, Width::BOOL).sign_extend(high.width()) == *high {
        return Some(low.sign_extend(width));
    }
    // ite(c, a, b) : ite(c, x, y) = ite(c, a : x, b : y)
    match (high.as_ite().filter(|_| is_small_tree(high)), low.as_ite().filter(|_| is_small_tree(low))) {
        (Some((c, a, b)), Some((d, x, y))) if c == d => Some(Expr::ite(c, &Expr::concat(a, x), &Expr::concat(b, y))),
        (Some(_), None) if low.as_constant().is_some() => map_leaves(high, &|leaf| Expr::concat(leaf, low)),
        (None, Some(_)) if high.as_constant().is_some() => map_leaves(low, &|leaf| Expr::concat(high, leaf)),
        _ => None,
    }
}

fn is_slice_of(part: &Expr, whole: &Expr, start: u32) -> bool {
    let mask = part.width().mask();
    match part.view() {
        (Op::Extract { low }, [x]) => low == start && x == whole,
        (Op::Constant, _) => {
            whole.known_ones() >> start & mask == part.known_ones()
                && whole.known_zeros() >> start & mask == part.known_zeros()
        }
        _ => false,
    }
}

pub(super) fn zero_extend(a: &Expr, width: Width) -> Option<Expr> {
    match a.view() {
        // zext(c) = ite(c, 1, 0)
        _ if a.width() == Width::BOOL => Some(Expr::ite(a, &Expr::constant(width, 1), &Expr::constant(width, 0))),
        // zext(zext(x)) = zext(x)
        (Op::ZeroExtend, [x]) => Some(x.zero_extend(width)),
        // zext(x[..k]) = x, if the cut lost only zeros
        (Op::Extract { low: 0 }, [x]) if x.width() == width && x.range().1 <= a.width().mask() => Some(x.clone()),
        _ => map_leaves(a, &|leaf| leaf.zero_extend(width)),
    }
}

pub(super) fn sign_extend(a: &Expr, width: Width) -> Option<Expr> {
    match a.view() {
        _ if a.is_non_negative() => Some(a.zero_extend(width)),
        // sext(c) = ite(c, -1, 0)
        _ if a.width() == Width::BOOL => {
            Some(Expr::ite(a, &Expr::constant(width, u128::MAX), &Expr::constant(width, 0)))
        }
        // sext(sext(x)) = sext(x)
        (Op::SignExtend, [x]) => Some(x.sign_extend(width)),
        // sext(x[..k]) = x, if the cut lost only copies of the sign
        (Op::Extract { low: 0 }, [x])
            if x.width() == width && crate::facts::fits_signed(a.width(), Some(x.signed_range())) =>
        {
            Some(x.clone())
        }
        _ => map_leaves(a, &|leaf| leaf.sign_extend(width)),
    }
}
