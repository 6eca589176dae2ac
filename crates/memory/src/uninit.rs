//! Values that come from uninitialised memory. Such bytes are symbolic bytes of their own once they are read, so computing
//! with them needs no further work, and a glance at an expression tells whether it mentions any.
//!
//! Which bits of a value they reach follows MemorySanitizer's rules, so that a report repeats natively. Where they
//! reach none, they count as zeros: they never enter a path condition.

use crate::{Value, width_of};
use anabranch_expr::{BinaryOp, Expr, Fingerprint, Op, Predicate, UnaryOp, Width, post_order};
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};

/// The number of the first symbolic byte that stands for uninitialised ones.
pub const FIRST: u32 = 1 << 24;
/// How many different uninitialised words there are. Two that happen to have one name compare equal without a report.
const WORDS: u32 = 1 << 16;
/// The first that stands for what lies outside an object, where the program may read though nobody knows what is there.
const FIRST_OUTSIDE: u32 = FIRST + 8 * WORDS;
/// The most terms whose shadows are remembered.
const REMEMBERED: usize = 1 << 16;

#[inline]
pub fn is_in(expr: &Expr) -> bool {
    expr.input_span().is_some_and(|(_, last)| last >= FIRST)
}

/// Whether it mentions a byte outside an object.
pub fn is_outside(expr: &Expr) -> bool {
    expr.input_span().is_some_and(|(_, last)| last >= FIRST_OUTSIDE)
}

/// Whether it mentions any real input.
#[inline]
pub fn has_input(expr: &Expr) -> bool {
    expr.input_span().is_some_and(|(first, _)| first < FIRST)
}

/// From 1 to 16 uninitialised bytes, the first of which has this name.
pub fn bytes(name: u32, count: usize) -> Expr {
    thread_local!(static ALL: Vec<OnceCell<Expr>> = vec![OnceCell::new(); WORDS as usize]);
    let (number, skipped) = (name / 8 % WORDS, name % 8);
    let make = || {
        let byte = |index: u32| Expr::input(FIRST + 8 * number + index);
        (1..8).fold(byte(0), |low, index| Expr::concat(&byte(index), &low))
    };
    let taken = count.min(8 - skipped as usize);
    let low = ALL.with(|all| all[number as usize].get_or_init(make).extract(8 * skipped, width_of(taken)));
    if taken == count { low } else { Expr::concat(&bytes(name.wrapping_add(taken as u32), count - taken), &low) }
}

/// A value of any width that nothing was written to.
pub fn value(name: u32, width: Width) -> Value {
    bytes(name.wrapping_mul(16), width.bits().div_ceil(8) as usize).extract(0, width).into()
}

/// A byte outside an object.
pub fn outside(offset: u32) -> Value {
    Expr::input(FIRST_OUTSIDE + offset).into()
}

/// A term with zeros for its uninitialised bytes, and the mask of the bits that those reach. Both are over real inputs.
#[derive(Clone)]
pub struct Shadowed {
    pub zeroed: Expr,
    pub mask: Expr,
}

/// A merged state's terms grow on each iteration of a loop, so what was worked out for their parts is kept.
pub fn shadowed(root: &Expr) -> Shadowed {
    thread_local!(static KNOWN: RefCell<FxHashMap<Fingerprint, Shadowed>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if known.len() > REMEMBERED {
            known.clear();
        }
        let is_new = |expr: &Expr| is_in(expr) && !known.contains_key(&expr.fingerprint());
        let terms: Vec<&Expr> = post_order([root], is_new).filter(|expr| is_new(expr)).collect();
        let get = |known: &FxHashMap<Fingerprint, Shadowed>, expr: &Expr| {
            let plain = || Shadowed { zeroed: expr.clone(), mask: none(expr.width()) };
            known.get(&expr.fingerprint()).cloned().unwrap_or_else(plain)
        };
        for expr in terms {
            let (values, masks): (Vec<_>, Vec<_>) =
                expr.operands().iter().map(|it| get(known, it)).map(|it| (it.zeroed, it.mask)).unzip();
            let zeroed = if values.is_empty() { none(expr.width()) } else { expr.with_operands(&values) };
            known.insert(expr.fingerprint(), Shadowed { zeroed, mask: propagate(expr, &values, &masks) });
        }
        get(known, root)
    })
}

pub fn as_zeros(expr: &Expr) -> Expr {
    if is_in(expr) { shadowed(expr).zeroed } else { expr.clone() }
}

/// For a term without real inputs: its bits, and the mask of those that are uninitialised.
pub fn known_bits(expr: &Expr) -> (u128, u128) {
    let Shadowed { zeroed, mask } = shadowed(expr);
    (zeroed.as_constant().unwrap_or(0), mask.as_constant().unwrap_or(u128::MAX))
}

fn none(width: Width) -> Expr {
    Expr::constant(width, 0)
}

/// Whether any bit of a mask is set.
pub fn any(mask: &Expr) -> Expr {
    mask.equals(&none(mask.width())).not()
}

fn propagate(expr: &Expr, values: &[Expr], masks: &[Expr]) -> Expr {
    use BinaryOp::*;
    let width = expr.width();
    match (expr.op(), values, masks) {
        (Op::Input(_), ..) => none(width).not(),
        (Op::Not, _, [a]) => a.clone(),
        (Op::Concat | Op::Extract { .. } | Op::ZeroExtend | Op::SignExtend, ..) => expr.with_operands(masks),
        (Op::Unary(UnaryOp::SwapBytes | UnaryOp::ReverseBits), ..) => expr.with_operands(masks),
        // A count of zeros ends at the first 1, if that comes before any uninitialised bit.
        (Op::Unary(op @ (UnaryOp::LeadingZeros | UnaryOp::TrailingZeros)), [x], [a]) => {
            Expr::unary(op, a).ult(&Expr::unary(op, &x.and(&a.not()))).sign_extend(width)
        }
        // A known 0 decides an `and`, and a known 1 an `or`.
        (Op::Binary(And), [x, y], [a, b]) => a.and(b).or(&a.and(y)).or(&b.and(x)),
        (Op::Binary(Or), [x, y], [a, b]) => a.and(b).or(&a.and(&y.not())).or(&b.and(&x.not())),
        (Op::Binary(op @ (Shl | LShr | AShr)), [_, y], [a, b]) => Expr::binary(op, a, y).or(&any(b).sign_extend(width)),
        (Op::Binary(Mul), _, [a, _]) if let Some(factor) = expr.operands()[1].as_constant() => {
            Expr::binary(Mul, a, &Expr::constant(width, factor & factor.wrapping_neg()))
        }
        (Op::Binary(_), _, [a, b]) => a.or(b),
        // Initialised bits that differ decide an equality.
        (Op::Compare(Predicate::Eq), [x, y], [a, b]) => any(&a.or(b)).and(&any(&x.xor(y).and(&a.or(b).not())).not()),
        // An order is decided if it is the same for the least and the greatest values that the operands may have.
        (Op::Compare(order @ (Predicate::Ult | Predicate::Ule | Predicate::Slt | Predicate::Sle)), [x, y], [a, b]) => {
            let is_signed = matches!(order, Predicate::Slt | Predicate::Sle);
            let sign = Expr::constant(x.width(), u128::from(is_signed) << (x.width().bits() - 1));
            let least = |value: &Expr, mask: &Expr| value.and(&mask.not()).or(&mask.and(&sign));
            let greatest = |value: &Expr, mask: &Expr| least(value, mask).xor(mask);
            Expr::compare(order, &least(x, a), &greatest(y, b)).xor(&Expr::compare(
                order,
                &greatest(x, a),
                &least(y, b),
            ))
        }
        (Op::Ite, [choice, x, y], [condition, a, b]) => {
            Expr::ite(condition, &a.or(b).or(&x.xor(y)), &Expr::ite(choice, a, b))
        }
        _ => masks.iter().fold(Expr::bool(false), |some, mask| some.or(&any(mask))).sign_extend(width),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use anabranch_expr::Model;

    /// These rules are exact, so trying all values of the uninitialised bits is their oracle.
    #[test]
    fn a_comparison_or_a_count_is_uninitialised_just_if_it_can_change() {
        let mut random = fastrand::Rng::with_seed(5);
        let constant = |bits: u8| Expr::constant(Width::W8, bits.into());
        for _ in 0..400 {
            let mut operand = |name: u32| {
                let mask = random.u8(..) & random.u8(..) & random.u8(..);
                bytes(name, 1).and(&constant(mask)).or(&constant(random.u8(..) & !mask))
            };
            let (a, b) = (operand(0), operand(1));
            let orders = [Predicate::Eq, Predicate::Ult, Predicate::Sle, Predicate::Slt];
            let counts = [UnaryOp::LeadingZeros, UnaryOp::TrailingZeros].map(|op| Expr::unary(op, &a));
            for term in orders.map(|order| Expr::compare(order, &a, &b)).into_iter().chain(counts) {
                let on = |a: u8, b: u8| term.eval(&Model::from_iter([(FIRST, a), (FIRST + 1, b)]));
                let extremes = [0, 0x7f, 0x80, 0xff, a.known_ones() as u8, b.known_ones() as u8];
                let can_change =
                    (0..=255).any(|a| extremes.iter().any(|&b| on(a, b) != on(0, 0) || on(b, a) != on(0, 0)));
                assert_eq!(known_bits(&term).1 != 0, can_change, "{term:?}");
            }
        }
    }
}
