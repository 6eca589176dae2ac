//! The intrinsics on integers.

use super::*;
use crate::shape::PIECE;
use BinaryOp::*;

fn least(bits: Bits) -> u128 {
    1 << (bits.0 - 1)
}

impl Lowering<'_> {
    pub(super) fn integer_intrinsic(&mut self, call: Value, name: &str) -> Supported<Option<Parts>> {
        let Some(Ok(width)) = call.arguments().next().map(|first| first.ty().width()) else { return Ok(None) };
        if width > PIECE {
            return self.wide_intrinsic(call, name, width);
        }
        let bits = Bits(width as u8);
        let mut unary = |op| self.lanes(call, |this, [a]| this.b.define(|dst| Inst::Unary { op, bits, dst, a }));
        let parts = match name {
            "ctpop" => unary(UnaryOp::CountOnes),
            "ctlz" => unary(UnaryOp::LeadingZeros),
            "cttz" => unary(UnaryOp::TrailingZeros),
            "bswap" => unary(UnaryOp::SwapBytes),
            "bitreverse" => unary(UnaryOp::ReverseBits),
            "abs" => self.lanes(call, |this, [a]| {
                let (zero, negative) = (this.b.int(bits, 0), this.b.compare_int(Predicate::Slt, bits, a, 0));
                let negated = this.b.binary(Sub, bits, zero, a);
                this.b.select(bits, negative, negated, a)
            }),
            "smin" | "smax" | "umin" | "umax" => self.lanes(call, |this, [a, b]| this.extreme(name, bits, a, b)),
            "scmp" | "ucmp" => {
                let (less, to) = (if name == "scmp" { Predicate::Slt } else { Predicate::Ult }, call.ty().bits()?);
                self.lanes(call, |this, [a, b]| {
                    let (below, above) = (this.b.compare(less, bits, a, b), this.b.compare(less, bits, b, a));
                    let (minus_one, rest) = (this.b.int(to, u128::MAX), this.b.resize(false, Bits::FLAG, to, above));
                    this.b.select(to, below, minus_one, rest)
                })
            }
            "fshl" | "fshr" => self.lanes(call, |this, [a, b, count]| this.funnel(name == "fshl", bits, a, b, count)),
            "uadd.sat" | "usub.sat" | "ushl.sat" | "sadd.sat" | "ssub.sat" | "sshl.sat" => {
                self.lanes(call, |this, [a, b]| this.saturating(name, bits, a, b))
            }
            _ if name.ends_with(".with.overflow") => {
                let mut flags = Vec::new();
                let values = self.lanes(call, |this, [a, b]| {
                    let (value, overflows) = this.checked(name, bits, a, b);
                    flags.push(overflows);
                    value
                })?;
                Ok([values, flags].concat())
            }
            _ => return Ok(None),
        };
        parts.map(Some)
    }

    pub(super) fn extreme(&mut self, name: &str, bits: Bits, a: Operand, b: Operand) -> Operand {
        let less = self.b.compare(if name.starts_with('s') { Predicate::Slt } else { Predicate::Ult }, bits, a, b);
        if name.ends_with("min") { self.b.select(bits, less, a, b) } else { self.b.select(bits, less, b, a) }
    }

    /// The wrapped result of an operation such as `sadd`, and whether it overflows.
    fn checked(&mut self, name: &str, bits: Bits, a: Operand, b: Operand) -> (Operand, Operand) {
        let (op, predicate) = match &name[..4] {
            "uadd" => (Add, Predicate::UAddOverflows),
            "sadd" => (Add, Predicate::SAddOverflows),
            "usub" => (Sub, Predicate::Ult),
            "ssub" => (Sub, Predicate::SSubOverflows),
            "umul" => (Mul, Predicate::UMulOverflows),
            "smul" => (Mul, Predicate::SMulOverflows),
            shift => {
                let shifted = self.b.binary(Shl, bits, a, b);
                let back = self.b.binary(if shift == "sshl" { AShr } else { LShr }, bits, shifted, b);
                return (shifted, self.b.compare(Predicate::Ne, bits, back, a));
            }
        };
        let overflows = self.b.compare(predicate, bits, a, b);
        (self.b.binary(op, bits, a, b), overflows)
    }

    pub(super) fn saturating(&mut self, name: &str, bits: Bits, a: Operand, b: Operand) -> Operand {
        let (value, overflows) = self.checked(name, bits, a, b);
        let limit = if name.starts_with('s') {
            // A signed result overflows on the side where `a` lies.
            let sign = self.b.binary_int(AShr, bits, a, (bits.0 - 1).into());
            self.b.binary_int(Xor, bits, sign, least(bits) - 1)
        } else {
            self.b.int(bits, if name == "usub.sat" { 0 } else { u128::MAX })
        };
        self.b.select(bits, overflows, limit, value)
    }

    /// Shifts `a` and `b` as one number, and keeps the high half of a left shift or the low half of a right one.
    fn funnel(&mut self, left: bool, bits: Bits, a: Operand, b: Operand, count: Operand) -> Operand {
        let width = u128::from(bits.0);
        let count = match width.is_power_of_two() {
            true => self.b.binary_int(And, bits, count, width - 1),
            false => self.b.binary_int(URem, bits, count, width),
        };
        let whole = self.b.int(bits, width);
        let rest = self.b.binary(Sub, bits, whole, count);
        let (up, down, unshifted) = if left { (count, rest, a) } else { (rest, count, b) };
        let (high, low) = (self.b.binary(Shl, bits, a, up), self.b.binary(LShr, bits, b, down));
        let (joined, none) = (self.b.binary(Or, bits, high, low), self.b.compare_int(Predicate::Eq, bits, count, 0));
        self.b.select(bits, none, unshifted, joined)
    }
}
