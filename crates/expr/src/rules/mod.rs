//! The constructors, which simplify. Rules are grouped by operator, each under its law.
//!
//! A rule may look only at structure, and may recurse only where a width or a count of leaves bounds the depth.

mod arithmetic;
mod bitwise;
mod choice;
mod comparison;
mod overflow;
mod slices;
mod whole_floats;

use crate::{BinaryOp, Expr, FloatOp, Op, Predicate, UnaryOp, Width, choices, memo};

#[inline(always)]
fn memoized(op: Op, width: Width, operands: &[&Expr], rules: impl FnOnce() -> Option<Expr>) -> Expr {
    let result =
        memo::recall(op.fingerprint(width, operands), || rules().unwrap_or_else(|| Expr::node(op, width, operands)));
    choices::note(&result);
    result
}

/// Whether a commutative operation swaps its operands: a constant goes last, and the fingerprint orders the rest.
fn out_of_order(a: &Expr, b: &Expr) -> bool {
    (a.as_constant().is_some(), a.fingerprint()) > (b.as_constant().is_some(), b.fingerprint())
}

impl Expr {
    pub fn binary(op: BinaryOp, a: &Expr, b: &Expr) -> Expr {
        use BinaryOp::*;
        debug_assert_eq!(a.width(), b.width(), "{op:?}");
        let width = a.width();
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            return Expr::constant(width, op.apply(width, a, b));
        }
        let (a, b) = if matches!(op, Add | Mul | And | Or | Xor) && out_of_order(a, b) { (b, a) } else { (a, b) };
        memoized(Op::Binary(op), width, &[a, b], || {
            choice::distribute(a, b, matches!(op, And | Or | Xor), |a, b| Expr::binary(op, a, b)).or_else(|| match op {
                Add => arithmetic::add(a, b),
                Sub => arithmetic::subtract(a, b),
                Mul => arithmetic::multiply(a, b),
                UDiv | SDiv | URem | SRem => arithmetic::divide(op, a, b),
                And | Or | Xor => bitwise::logic(op, a, b),
                Shl | LShr | AShr => bitwise::shift(op, a, b),
            })
        })
    }

    pub fn compare(predicate: Predicate, a: &Expr, b: &Expr) -> Expr {
        use Predicate::*;
        debug_assert_eq!(a.width(), b.width(), "{predicate:?}");
        if let (Some(x), Some(y)) = (a.as_constant(), b.as_constant()) {
            return Expr::bool(predicate.apply(a.width(), x, y));
        }
        let commutes = !matches!(predicate, Ult | Ule | Slt | Sle | SSubOverflows);
        let (a, b) = if commutes && out_of_order(a, b) { (b, a) } else { (a, b) };
        memoized(Op::Compare(predicate), Width::BOOL, &[a, b], || {
            if let Some(result) = a.facts().decide(predicate, a.width(), b.facts()) {
                return Some(Expr::bool(result));
            }
            choice::distribute(a, b, true, |a, b| Expr::compare(predicate, a, b)).or_else(|| match predicate {
                Ne => Some(a.equals(b).not()),
                Ule => Some(b.ult(a).not()),
                Sle => Some(Expr::compare(Slt, b, a).not()),
                Eq => comparison::equal(a, b),
                Ult => comparison::unsigned_less(a, b),
                Slt => comparison::signed_less(a, b),
                _ => overflow::overflows(predicate, a, b),
            })
        })
    }

    pub fn unary(op: UnaryOp, a: &Expr) -> Expr {
        let width = a.width();
        if let Some(value) = a.as_constant() {
            return Expr::constant(width, op.apply(width, value));
        }
        memoized(Op::Unary(op), width, &[a], || {
            choice::map_leaves(a, &|leaf| Expr::unary(op, leaf)).or_else(|| bitwise::unary(op, a))
        })
    }

    /// A unary operation ignores `b`.
    pub fn float(op: FloatOp, a: &Expr, b: &Expr) -> Expr {
        let b = if op.is_unary() { a } else { b };
        debug_assert!(a.width() == op.operand_width() && b.width() == a.width(), "{op:?}");
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            return Expr::constant(op.result_width(), op.apply(a, b));
        }
        memoized(Op::Float(op), op.result_width(), &[a, b], || match op {
            FloatOp::Resize { from, to } if from == to => Some(a.clone()),
            FloatOp::Compare { orderings: all @ (0 | 15), .. } => Some(Expr::bool(all != 0)),
            // A comparison that accepts NaN is the negation of one that does not.
            FloatOp::Compare { format, orderings: orderings @ 8.. } => {
                Some(Expr::float(FloatOp::Compare { format, orderings: !orderings & 7 }, a, b).not())
            }
            _ if let Some(result) = whole_floats::apply(op, a, b) => Some(result),
            _ if op.is_unary() => choice::map_leaves(a, &|leaf| Expr::float(op, leaf, leaf)),
            _ => choice::distribute(a, b, false, |a, b| Expr::float(op, a, b)),
        })
    }

    pub fn ite(condition: &Expr, a: &Expr, b: &Expr) -> Expr {
        debug_assert!(condition.width() == Width::BOOL && a.width() == b.width());
        match condition.as_constant() {
            Some(0) => b.clone(),
            Some(_) => a.clone(),
            None if a == b => a.clone(),
            None => memoized(Op::Ite, a.width(), &[condition, a, b], || choice::ite(condition, a, b)),
        }
    }

    /// The two widths together must not pass 128.
    pub fn concat(high: &Expr, low: &Expr) -> Expr {
        let width = Width::new(high.width().bits() + low.width().bits());
        if let (Some(top), Some(bottom)) = (high.as_constant(), low.as_constant()) {
            return Expr::constant(width, top << low.width().bits() | bottom);
        }
        memoized(Op::Concat, width, &[high, low], || slices::concat(high, low, width))
    }

    /// The `width` bits from bit `low` up.
    pub fn extract(&self, low: u32, width: Width) -> Expr {
        debug_assert!(low + width.bits() <= self.width().bits());
        match self.as_constant() {
            _ if width == self.width() => self.clone(),
            Some(value) => Expr::constant(width, value >> low),
            None => memoized(Op::Extract { low }, width, &[self], || slices::extract(self, low, width)),
        }
    }

    pub fn zero_extend(&self, width: Width) -> Expr {
        debug_assert!(width >= self.width());
        match self.as_constant() {
            _ if width == self.width() => self.clone(),
            Some(value) => Expr::constant(width, value),
            None => memoized(Op::ZeroExtend, width, &[self], || slices::zero_extend(self, width)),
        }
    }

    pub fn sign_extend(&self, width: Width) -> Expr {
        debug_assert!(width >= self.width());
        match self.as_constant() {
            _ if width == self.width() => self.clone(),
            Some(value) => Expr::constant(width, crate::sign_extend(value, self.width(), width)),
            None => memoized(Op::SignExtend, width, &[self], || slices::sign_extend(self, width)),
        }
    }

    /// Flips every bit.
    pub fn not(&self) -> Expr {
        match self.view() {
            (Op::Constant, _) => self.with_value(!self.known_ones()),
            (Op::Not, [inner]) => inner.clone(),
            _ => memoized(Op::Not, self.width(), &[self], || choice::map_leaves(self, &Expr::not)),
        }
    }

    pub fn and(&self, other: &Expr) -> Expr {
        Expr::binary(BinaryOp::And, self, other)
    }

    pub fn or(&self, other: &Expr) -> Expr {
        Expr::binary(BinaryOp::Or, self, other)
    }

    pub fn xor(&self, other: &Expr) -> Expr {
        Expr::binary(BinaryOp::Xor, self, other)
    }

    pub fn add(&self, other: &Expr) -> Expr {
        Expr::binary(BinaryOp::Add, self, other)
    }

    pub fn sub(&self, other: &Expr) -> Expr {
        Expr::binary(BinaryOp::Sub, self, other)
    }

    pub fn equals(&self, other: &Expr) -> Expr {
        Expr::compare(Predicate::Eq, self, other)
    }

    pub fn ult(&self, other: &Expr) -> Expr {
        Expr::compare(Predicate::Ult, self, other)
    }

    pub fn ule(&self, other: &Expr) -> Expr {
        Expr::compare(Predicate::Ule, self, other)
    }

    /// The same operation on other operands of the same widths.
    pub fn with_operands(&self, operands: &[Expr]) -> Expr {
        match (self.op(), operands) {
            (Op::Not, [a]) => a.not(),
            (Op::Binary(op), [a, b]) => Expr::binary(op, a, b),
            (Op::Compare(predicate), [a, b]) => Expr::compare(predicate, a, b),
            (Op::Unary(op), [a]) => Expr::unary(op, a),
            (Op::Float(op), [a, b]) => Expr::float(op, a, b),
            (Op::Ite, [condition, a, b]) => Expr::ite(condition, a, b),
            (Op::Concat, [high, low]) => Expr::concat(high, low),
            (Op::Extract { low }, [a]) => a.extract(low, self.width()),
            (Op::ZeroExtend, [a]) => a.zero_extend(self.width()),
            (Op::SignExtend, [a]) => a.sign_extend(self.width()),
            _ => self.clone(),
        }
    }

    /// The conjunction. It takes no more parts after one that is false.
    pub fn all(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let mut all = Expr::bool(true);
        for part in parts {
            all = all.and(&part);
            if all.as_constant() == Some(0) {
                break;
            }
        }
        all
    }

    /// A constant of this expression's width.
    pub fn with_value(&self, value: u128) -> Expr {
        Expr::constant(self.width(), value)
    }

    /// The `x` and `c` of `x op c`.
    fn with_constant(&self, op: BinaryOp) -> Option<(&Expr, u128)> {
        let (x, c) = self.as_binary(op)?;
        Some((x, c.as_constant()?))
    }

    fn as_binary(&self, op: BinaryOp) -> Option<(&Expr, &Expr)> {
        match self.view() {
            (Op::Binary(found), [a, b]) if found == op => Some((a, b)),
            _ => None,
        }
    }

    /// The `y` of `x op y` or `y op x`.
    fn beside(&self, op: BinaryOp, x: &Expr) -> Option<&Expr> {
        let (a, b) = self.as_binary(op)?;
        if a == x { Some(b) } else { (b == x).then_some(a) }
    }

    /// Reads any expression as `x + c`.
    pub fn split_offset(&self) -> (&Expr, u128) {
        self.with_constant(BinaryOp::Add).unwrap_or((self, 0))
    }

    fn is_non_negative(&self) -> bool {
        self.signed_range().0 >= 0
    }
}
