//! Known bits and ranges: what holds of an expression for every input.

use crate::{BinaryOp, Expr, Op, Predicate, UnaryOp, Width, work};

/// Bits that are always zero or always one, and inclusive bounds.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub zeros: u128,
    pub ones: u128,
    pub min: u128,
    pub max: u128,
    pub signed_min: i128,
    pub signed_max: i128,
}

/// The `count` lowest bits.
pub(crate) fn low_bits(count: u32) -> u128 {
    1u128.checked_shl(count).map_or(u128::MAX, |bit| bit - 1)
}

impl Facts {
    pub fn exactly(width: Width, value: u128) -> Facts {
        let signed = width.signed(value);
        Facts {
            zeros: !value & width.mask(),
            ones: value,
            min: value,
            max: value,
            signed_min: signed,
            signed_max: signed,
        }
    }

    pub fn truth(value: bool) -> Facts {
        Facts::exactly(Width::BOOL, value.into())
    }

    /// For a signed range that the width can hold.
    pub fn between(width: Width, low: i128, high: i128) -> Facts {
        Facts::anything(width).with_signed(width, Some((low, high))).tightened(width)
    }

    pub fn anything(width: Width) -> Facts {
        let (signed_min, signed_max) = width.signed_range();
        Facts { zeros: 0, ones: 0, min: 0, max: width.mask(), signed_min, signed_max }
    }

    /// `last` is the width of the last operand.
    pub fn derive(op: Op, width: Width, last: Width, operands: &[&Facts]) -> Facts {
        let any = Facts::anything(width);
        let facts = match (op, operands) {
            (Op::Not, [a]) => {
                let (min, max) = (!a.max & any.max, !a.min & any.max);
                Facts { zeros: a.ones, ones: a.zeros, min, max, signed_min: !a.signed_max, signed_max: !a.signed_min }
            }
            (Op::Binary(op), [a, b]) => binary(op, width, a, b),
            (Op::Unary(UnaryOp::CountOnes), [a]) => {
                let (min, max) = (a.ones.count_ones(), width.bits() - a.zeros.count_ones());
                Facts { min: min.into(), max: max.into(), ..any }
            }
            (Op::Unary(op @ UnaryOp::LeadingZeros), [a]) => {
                Facts { min: op.apply(width, a.max), max: op.apply(width, a.min), ..any }
            }
            (Op::Unary(op @ UnaryOp::TrailingZeros), [a]) => {
                Facts { min: a.zeros.trailing_ones().into(), max: op.apply(width, a.ones), ..any }
            }
            (Op::Compare(predicate), [a, b]) => a.decide(predicate, last, b).map_or(any, Facts::truth),
            (Op::Ite, [condition, a, _]) if condition.min == 1 => **a,
            (Op::Ite, [condition, _, b]) if condition.max == 0 => **b,
            (Op::Ite, [_, a, b]) => a.either(b),
            (Op::Concat, [high, low]) => {
                let shift = last.bits();
                Facts {
                    zeros: high.zeros << shift | low.zeros,
                    ones: high.ones << shift | low.ones,
                    min: high.min << shift | low.min,
                    max: high.max << shift | low.max,
                    signed_min: high.signed_min << shift | low.min as i128,
                    signed_max: high.signed_max << shift | low.max as i128,
                }
            }
            (Op::Extract { low }, [a]) => {
                let mut facts = Facts { zeros: a.zeros >> low & any.max, ones: a.ones >> low & any.max, ..any };
                let (min, max) = (a.min >> low, a.max >> low);
                if min & !any.max == max & !any.max {
                    (facts.min, facts.max) = (min & any.max, max & any.max);
                }
                facts.with_signed(width, Some((a.signed_min >> low, a.signed_max >> low)))
            }
            (Op::ZeroExtend, [a]) => {
                let added = any.max & !last.mask();
                Facts { zeros: a.zeros | added, ones: a.ones, min: a.min, max: a.max, ..any }
            }
            (Op::SignExtend, [a]) => {
                let extend = |bits| crate::sign_extend(bits, last, width);
                Facts { zeros: extend(a.zeros), ones: extend(a.ones), min: extend(a.min), max: extend(a.max), ..**a }
            }
            _ => any,
        };
        facts.tightened(width)
    }

    /// The result of a comparison between operands of `width`, if it is always the same.
    pub(crate) fn decide(&self, predicate: Predicate, width: Width, other: &Facts) -> Option<bool> {
        let (a, b) = (self, other);
        let (always, never) = match predicate {
            Predicate::Eq => (a.min == b.max && a.max == b.min, !a.meet(b).is_possible()),
            Predicate::Ult => (a.max < b.min, a.min >= b.max),
            Predicate::Slt => (a.signed_max < b.signed_min, a.signed_min >= b.signed_max),
            Predicate::UAddOverflows | Predicate::UMulOverflows => {
                (predicate.apply(width, a.min, b.min), !predicate.apply(width, a.max, b.max))
            }
            Predicate::SAddOverflows => (false, fits_signed(width, a.exact_signed(BinaryOp::Add, b))),
            Predicate::SSubOverflows => (false, fits_signed(width, a.exact_signed(BinaryOp::Sub, b))),
            Predicate::SMulOverflows => (false, fits_signed(width, a.exact_signed(BinaryOp::Mul, b))),
            Predicate::Ne | Predicate::Ule | Predicate::Sle => (false, false),
        };
        (always || never).then_some(always)
    }

    /// Both sets of facts at once.
    pub fn meet(&self, other: &Facts) -> Facts {
        Facts {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            signed_min: self.signed_min.max(other.signed_min),
            signed_max: self.signed_max.min(other.signed_max),
        }
    }

    /// False if the facts plainly contradict each other.
    pub fn is_possible(&self) -> bool {
        self.zeros & self.ones == 0 && self.min <= self.max && self.signed_min <= self.signed_max
    }

    fn either(&self, other: &Facts) -> Facts {
        Facts {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            signed_min: self.signed_min.min(other.signed_min),
            signed_max: self.signed_max.max(other.signed_max),
        }
    }

    /// Takes the bounds of an exact result as the signed range, if nothing in them wraps.
    fn with_signed(self, width: Width, exact: Option<(i128, i128)>) -> Facts {
        match exact {
            Some((signed_min, signed_max)) if fits_signed(width, exact) => Facts { signed_min, signed_max, ..self },
            _ => self,
        }
    }

    /// Lets the bits and the two ranges sharpen one another.
    fn tightened(mut self, width: Width) -> Facts {
        let (mask, sign) = (width.mask(), width.sign_bit());
        let possible = !self.zeros & mask;
        self.min = self.min.max(self.ones);
        self.max = self.max.min(possible);
        self.signed_min = self.signed_min.max(width.signed(self.ones | possible & sign));
        self.signed_max = self.signed_max.min(width.signed(possible & !sign | self.ones & sign));
        if (self.signed_min < 0) == (self.signed_max < 0) {
            self.min = self.min.max(self.signed_min as u128 & mask);
            self.max = self.max.min(self.signed_max as u128 & mask);
        }
        if (self.min ^ self.max) & sign == 0 {
            self.signed_min = self.signed_min.max(width.signed(self.min));
            self.signed_max = self.signed_max.min(width.signed(self.max));
        }
        let shared = mask & !low_bits(128 - (self.min ^ self.max).leading_zeros());
        self.ones |= self.min & shared;
        self.zeros |= !self.min & shared;
        self
    }

    /// The bounds of the exact signed result of `Add`, `Sub` or `Mul`, if 128 bits hold them.
    pub(crate) fn exact_signed(&self, op: BinaryOp, other: &Facts) -> Option<(i128, i128)> {
        let (a, b, c, d) = (self.signed_min, self.signed_max, other.signed_min, other.signed_max);
        match op {
            BinaryOp::Add => Some((a.checked_add(c)?, b.checked_add(d)?)),
            BinaryOp::Sub => Some((a.checked_sub(d)?, b.checked_sub(c)?)),
            _ => {
                let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                Some((corners.into_iter().min()?, corners.into_iter().max()?))
            }
        }
    }

    fn magnitude(&self) -> u128 {
        self.signed_min.unsigned_abs().max(self.signed_max.unsigned_abs())
    }
}

impl Expr {
    /// The facts of this expression when `given` tells more about some of its terms.
    /// It looks at no more than `fuel` nodes, which also bounds its recursion.
    pub fn facts_given(&self, given: &impl Fn(&Expr) -> Option<Facts>, fuel: &mut u32) -> Facts {
        if *fuel == 0 || self.op() == Op::Constant {
            return *self.facts();
        }
        *fuel -= 1;
        work::spend(6);
        let mut facts = given(self).map_or(*self.facts(), |more| more.meet(self.facts()));
        if let Some(last) = self.operands().last().filter(|_| facts.min != facts.max) {
            let mut operands = [facts; 3];
            for (slot, operand) in operands.iter_mut().zip(self.operands()) {
                *slot = operand.facts_given(given, fuel);
            }
            let operands = &operands.each_ref()[..self.operands().len()];
            facts = facts.meet(&Facts::derive(self.op(), self.width(), last.width(), operands));
        }
        // Contradictory givens prove anything, so they may as well prove nothing.
        Some(facts.tightened(self.width())).filter(Facts::is_possible).unwrap_or(*self.facts())
    }
}

pub(crate) fn fits_signed(width: Width, exact: Option<(i128, i128)>) -> bool {
    let (least, greatest) = width.signed_range();
    exact.is_some_and(|(min, max)| least <= min && max <= greatest)
}

/// The known zeros and ones of `a + b + carry`. A carry is known where the least and the greatest sum agree on it.
fn sum_bits(mask: u128, a: (u128, u128), b: (u128, u128), carry: u128) -> (u128, u128) {
    let greatest = (!a.0).wrapping_add(!b.0).wrapping_add(carry);
    let least = a.1.wrapping_add(b.1).wrapping_add(carry);
    let carry_known = !(greatest ^ a.0 ^ b.0) | (least ^ a.1 ^ b.1);
    let known = (a.0 | a.1) & (b.0 | b.1) & carry_known & mask;
    (!least & known, least & known)
}

fn binary(op: BinaryOp, width: Width, a: &Facts, b: &Facts) -> Facts {
    let mask = width.mask();
    let mut facts = Facts::anything(width);
    match op {
        BinaryOp::Add => {
            (facts.zeros, facts.ones) = sum_bits(mask, (a.zeros, a.ones), (b.zeros, b.ones), 0);
            let wraps = |x, y| Predicate::UAddOverflows.apply(width, x, y);
            if wraps(a.min, b.min) == wraps(a.max, b.max) {
                (facts.min, facts.max) = (op.apply(width, a.min, b.min), op.apply(width, a.max, b.max));
            }
            return facts.with_signed(width, a.exact_signed(op, b));
        }
        BinaryOp::Sub => {
            (facts.zeros, facts.ones) = sum_bits(mask, (a.zeros, a.ones), (b.ones, b.zeros), 1);
            if (a.min < b.max) == (a.max < b.min) {
                (facts.min, facts.max) = (op.apply(width, a.min, b.max), op.apply(width, a.max, b.min));
            }
            return facts.with_signed(width, a.exact_signed(op, b));
        }
        BinaryOp::Mul => {
            let known = low_bits(((a.zeros | a.ones) & (b.zeros | b.ones)).trailing_ones());
            let product = a.ones.wrapping_mul(b.ones);
            facts.ones = product & known;
            facts.zeros = (!product & known | low_bits(a.zeros.trailing_ones() + b.zeros.trailing_ones())) & mask;
            if !Predicate::UMulOverflows.apply(width, a.max, b.max) {
                (facts.min, facts.max) = (a.min * b.min, a.max * b.max);
            }
            return facts.with_signed(width, a.exact_signed(op, b));
        }
        BinaryOp::UDiv if b.min > 0 => (facts.min, facts.max) = (a.min / b.max, a.max / b.min),
        BinaryOp::UDiv => {}
        BinaryOp::URem => facts.max = if b.min > 0 { a.max.min(b.max - 1) } else { a.max },
        BinaryOp::SDiv if b.signed_min > 0 => {
            facts.signed_min = (a.signed_min / b.signed_min).min(a.signed_min / b.signed_max);
            facts.signed_max = (a.signed_max / b.signed_min).max(a.signed_max / b.signed_max);
        }
        BinaryOp::SDiv => {
            let bound = i128::try_from(a.magnitude().max(1)).ok();
            return facts.with_signed(width, bound.map(|bound| (-bound, bound)));
        }
        BinaryOp::SRem => {
            (facts.signed_min, facts.signed_max) = (a.signed_min.min(0), a.signed_max.max(0));
            if b.min > 0 {
                let bound = (b.magnitude() - 1) as i128;
                (facts.signed_min, facts.signed_max) = (facts.signed_min.max(-bound), facts.signed_max.min(bound));
            }
        }
        BinaryOp::And => (facts.zeros, facts.ones, facts.max) = (a.zeros | b.zeros, a.ones & b.ones, a.max.min(b.max)),
        BinaryOp::Or => (facts.zeros, facts.ones, facts.min) = (a.zeros & b.zeros, a.ones | b.ones, a.min.max(b.min)),
        BinaryOp::Xor => {
            facts.zeros = a.zeros & b.zeros | a.ones & b.ones;
            facts.ones = a.zeros & b.ones | a.ones & b.zeros;
        }
        BinaryOp::Shl => {
            facts.zeros = low_bits(a.zeros.trailing_ones() + b.min.min(128) as u32) & mask;
            if b.max < width.bits().into() && a.max <= mask >> b.max {
                (facts.min, facts.max) = (a.min << b.min, a.max << b.max);
            }
        }
        BinaryOp::LShr => (facts.min, facts.max) = (op.apply(width, a.min, b.max), op.apply(width, a.max, b.min)),
        BinaryOp::AShr => {
            let (least, most) = (b.min.min(127), b.max.min(127));
            facts.signed_min = (a.signed_min >> least).min(a.signed_min >> most);
            facts.signed_max = (a.signed_max >> least).max(a.signed_max >> most);
        }
    }
    facts
}
