//! Integers of more than 128 bits, as pieces of 128 from the low end. The last piece has what is left.

use super::*;
use crate::shape::{PIECE, pieces};
use BinaryOp::*;

const FULL: Bits = Bits(PIECE as u8);
const HALF: Bits = Bits(64);
const FLAG: Bits = Bits::FLAG;

/// Code for these grows with the square of the width.
const WIDEST_PRODUCT: u32 = 4096;
const WIDEST_QUOTIENT: u32 = 1024;

fn shape(width: u32) -> Vec<Bits> {
    pieces(width).collect()
}

impl Lowering<'_> {
    /// Applies an operation to each lane of the first `N` operands, which are integers of one width, wide or not.
    pub(super) fn wide_lanes<const N: usize>(
        &mut self,
        inst: Value,
        mut apply: impl FnMut(&mut Self, u32, [&[Operand]; N]) -> Supported<Parts>,
    ) -> Supported<Parts> {
        let width = inst.operand(0).ty().width()?;
        let count = width.div_ceil(PIECE) as usize;
        let operands = (0..N as u32).map(|index| self.parts(inst.operand(index))).collect::<Supported<Vec<_>>>()?;
        let mut result = Vec::new();
        for start in (0..operands[0].len()).step_by(count) {
            result.extend(apply(self, width, std::array::from_fn(|index| &operands[index][start..][..count]))?);
        }
        Ok(result)
    }

    pub(super) fn wide_resize(&mut self, signed: bool, from: u32, to: u32, a: &[Operand]) -> Parts {
        let (from, to) = (shape(from), shape(to));
        let fill = if signed && to.len() > from.len() { self.is_negative(&from, a) } else { self.b.int(FLAG, 0) };
        let piece = |(index, &bits): (usize, &Bits)| match from.get(index) {
            Some(&width) => self.b.resize(signed, width, bits, a[index]),
            None => self.b.resize(true, FLAG, bits, fill),
        };
        to.iter().enumerate().map(piece).collect()
    }

    /// The highest piece that differs decides, and only the last has a sign.
    pub(super) fn wide_compare(&mut self, predicate: Predicate, width: u32, a: &[Operand], b: &[Operand]) -> Operand {
        let unsigned = match predicate {
            Predicate::Slt => Predicate::Ult,
            Predicate::Sle => Predicate::Ule,
            other => other,
        };
        let mut answer = None;
        for (index, bits) in pieces(width).enumerate() {
            let here =
                self.b.compare(if index + 1 == a.len() { predicate } else { unsigned }, bits, a[index], b[index]);
            answer = Some(answer.map_or(here, |lower| {
                let same = self.b.compare(Predicate::Eq, bits, a[index], b[index]);
                self.b.select(FLAG, same, lower, here)
            }));
        }
        answer.expect("an integer has at least one bit")
    }

    pub(super) fn wide_binary(&mut self, op: BinaryOp, width: u32, a: &[Operand], b: &[Operand]) -> Supported<Parts> {
        Ok(match op {
            And | Or | Xor => {
                pieces(width).zip(a).zip(b).map(|((bits, &a), &b)| self.b.binary(op, bits, a, b)).collect()
            }
            Add | Sub => self.carry_chain(op, width, a, b),
            Shl | LShr | AShr => self.wide_shift(op, width, a, b[0]),
            Mul if width <= WIDEST_PRODUCT => self.wide_product(width, a, b),
            UDiv | URem | SDiv | SRem if width <= WIDEST_QUOTIENT => self.wide_division(op, width, a, b),
            _ => return unsupported(format!("multiplying or dividing integers of {width} bits")),
        })
    }

    pub(super) fn wide_intrinsic(&mut self, call: Value, name: &str, width: u32) -> Supported<Option<Parts>> {
        let signed = name.starts_with('s');
        let less = if signed { Predicate::Slt } else { Predicate::Ult };
        let parts = match name {
            "abs" => self.wide_lanes(call, |this, _, [a]| {
                let negative = this.is_negative(&shape(width), a);
                Ok(this.negated_if(negative, width, a))
            }),
            "smin" | "smax" | "umin" | "umax" => self.wide_lanes(call, |this, _, [a, b]| {
                let below = this.wide_compare(less, width, a, b);
                let (first, second) = if name.ends_with("min") { (a, b) } else { (b, a) };
                Ok(this.select_parts(&shape(width), below, first, second))
            }),
            "ctpop" | "ctlz" | "cttz" => self.wide_lanes(call, |this, _, [a]| Ok(this.wide_count(name, width, a))),
            "bswap" | "bitreverse" => self.wide_lanes(call, |this, _, [a]| {
                let op = if name == "bswap" { UnaryOp::SwapBytes } else { UnaryOp::ReverseBits };
                let (to, mut from) = (shape(width), shape(width));
                from.reverse();
                let turned = from.iter().zip(a.iter().rev());
                let turned: Parts =
                    turned.map(|(&bits, &a)| this.b.define(|dst| Inst::Unary { op, bits, dst, a })).collect();
                Ok(this.repack(&turned, &from, &to))
            }),
            // It overflows if the result at twice the width is not the extension of its own low half.
            _ if name.ends_with(".with.overflow") && call.operand(0).ty().members().is_none() => {
                let op = if name.contains("add") {
                    Add
                } else if name.contains("sub") {
                    Sub
                } else {
                    Mul
                };
                self.wide_lanes(call, |this, _, operands| {
                    let [a, b] = operands.map(|operand| this.wide_resize(signed, width, 2 * width, operand));
                    let exact = this.wide_binary(op, 2 * width, &a, &b)?;
                    let mut result = this.wide_resize(false, 2 * width, width, &exact);
                    let extended = this.wide_resize(signed, width, 2 * width, &result);
                    result.push(this.wide_compare(Predicate::Ne, 2 * width, &exact, &extended));
                    Ok(result)
                })
            }
            _ => return Ok(None),
        };
        parts.map(Some)
    }

    fn wide_count(&mut self, name: &str, width: u32, a: &[Operand]) -> Parts {
        let mut ordered: Vec<_> = pieces(width).zip(a.iter().copied()).collect();
        let op = match name {
            "ctpop" => UnaryOp::CountOnes,
            "ctlz" => UnaryOp::LeadingZeros,
            _ => UnaryOp::TrailingZeros,
        };
        if op == UnaryOp::TrailingZeros {
            ordered.reverse();
        }
        // A run of zeros goes on into the pieces that were counted before only if this piece is all zeros.
        let zero = self.b.int(FULL, 0);
        let mut total = zero;
        for (bits, a) in ordered {
            if op != UnaryOp::CountOnes {
                let empty = self.b.compare_int(Predicate::Eq, bits, a, 0);
                total = self.b.select(FULL, empty, total, zero);
            }
            let count = self.b.define(|dst| Inst::Unary { op, bits, dst, a });
            let count = self.b.resize(false, bits, FULL, count);
            total = self.b.binary(Add, FULL, total, count);
        }
        self.wide_resize(false, PIECE, width, &[total])
    }

    fn is_negative(&mut self, shape: &[Bits], a: &[Operand]) -> Operand {
        self.b.compare_int(Predicate::Slt, shape[shape.len() - 1], a[shape.len() - 1], 0)
    }

    fn negated_if(&mut self, condition: Operand, width: u32, a: &[Operand]) -> Parts {
        let zero: Parts = pieces(width).map(|bits| self.b.int(bits, 0)).collect();
        let negated = self.carry_chain(Sub, width, &zero, a);
        self.select_parts(&shape(width), condition, &negated, a)
    }

    fn carry_chain(&mut self, op: BinaryOp, width: u32, a: &[Operand], b: &[Operand]) -> Parts {
        let wraps = if op == Add { Predicate::UAddOverflows } else { Predicate::Ult };
        let mut carry = self.b.int(FLAG, 0);
        let piece = |((bits, &a), &b)| {
            let (partial, carried) = (self.b.binary(op, bits, a, b), self.b.resize(false, FLAG, bits, carry));
            let (first, second) = (self.b.compare(wraps, bits, a, b), self.b.compare(wraps, bits, partial, carried));
            carry = self.b.binary(Or, FLAG, first, second);
            self.b.binary(op, bits, partial, carried)
        };
        pieces(width).zip(a).zip(b).map(piece).collect()
    }

    /// Shifts by whole pieces, one bit of the count at a time, and then within the pieces.
    fn wide_shift(&mut self, op: BinaryOp, width: u32, a: &[Operand], count: Operand) -> Parts {
        let padded = width.next_multiple_of(PIECE);
        let mut all = self.wide_resize(op == AShr, width, padded, a);
        let fill =
            if op == AShr { self.b.binary_int(AShr, FULL, all[all.len() - 1], 127) } else { self.b.int(FULL, 0) };
        // In this order, bits always move towards the front.
        let (toward, back) = if op == Shl { (Shl, LShr) } else { (LShr, Shl) };
        if op == Shl {
            all.reverse();
        }
        let behind = |all: &[Operand], index: usize| all.get(index).copied().unwrap_or(fill);
        for stage in 0..all.len().next_power_of_two().ilog2() {
            let bit = self.b.binary_int(LShr, FULL, count, (PIECE.ilog2() + stage).into());
            let bit = self.b.resize(false, FULL, FLAG, bit);
            all = (0..all.len()).map(|i| self.b.select(FULL, bit, behind(&all, i + (1 << stage)), all[i])).collect();
        }
        let within = self.b.binary_int(And, FULL, count, 127);
        let rest = self.b.binary_int(Xor, FULL, within, 127);
        let piece = |index: usize| {
            // 128 - within is 1 + rest, and in two steps no count reaches 128.
            let incoming = self.b.binary_int(back, FULL, behind(&all, index + 1), 1);
            let (own, incoming) =
                (self.b.binary(toward, FULL, all[index], within), self.b.binary(back, FULL, incoming, rest));
            self.b.binary(Or, FULL, own, incoming)
        };
        let mut result: Parts = (0..all.len()).map(piece).collect();
        if op == Shl {
            result.reverse();
        }
        self.wide_resize(false, padded, width, &result)
    }

    /// Long multiplication in digits of 64 bits, whose products and carries fit a piece.
    fn wide_product(&mut self, width: u32, a: &[Operand], b: &[Operand]) -> Parts {
        let digits = vec![HALF; width.div_ceil(64) as usize];
        let [a, b] = [a, b].map(|operand| self.repack(operand, &shape(width), &digits));
        let mut result = vec![self.b.int(HALF, 0); digits.len()];
        for (row, &x) in a.iter().enumerate() {
            let mut carry = self.b.int(FULL, 0);
            for (digit, &y) in result[row..].iter_mut().zip(&b) {
                let [x, y, old] = [x, y, *digit].map(|digit| self.b.resize(false, HALF, FULL, digit));
                let product = self.b.binary(Mul, FULL, x, y);
                let sum = [old, carry].into_iter().fold(product, |sum, term| self.b.binary(Add, FULL, sum, term));
                (*digit, carry) = (self.b.resize(false, FULL, HALF, sum), self.b.binary_int(LShr, FULL, sum, 64));
            }
        }
        self.repack(&result, &digits, &shape(width))
    }

    /// Long division, a bit at a time.
    fn wide_division(&mut self, op: BinaryOp, width: u32, a: &[Operand], b: &[Operand]) -> Parts {
        let zero: Parts = pieces(width).map(|bits| self.b.int(bits, 0)).collect();
        // A narrow division by the same truth is there to trap if the divisor is zero.
        let nonzero = self.wide_compare(Predicate::Ne, width, b, &zero);
        let nonzero = self.b.resize(false, FLAG, HALF, nonzero);
        self.b.binary(UDiv, HALF, nonzero, nonzero);

        let signed = matches!(op, SDiv | SRem);
        let signs = [a, b].map(|x| if signed { self.is_negative(&shape(width), x) } else { self.b.int(FLAG, 0) });
        let (a, b) = (self.negated_if(signs[0], width, a), self.negated_if(signs[1], width, b));
        let flags = vec![FLAG; width as usize];
        let (mut digits, mut rest) = (self.repack(&a, &shape(width), &flags), zero);
        // The rest never exceeds the part of `a` that was brought down, so doubling it cannot overflow.
        for digit in digits.iter_mut().rev() {
            rest = self.carry_chain(Add, width, &rest, &rest);
            let brought = self.b.resize(false, FLAG, FULL, *digit);
            rest[0] = self.b.binary(Or, FULL, rest[0], brought);
            *digit = self.wide_compare(Predicate::Ule, width, &b, &rest);
            let reduced = self.carry_chain(Sub, width, &rest, &b);
            rest = self.select_parts(&shape(width), *digit, &reduced, &rest);
        }
        if matches!(op, URem | SRem) {
            return self.negated_if(signs[0], width, &rest);
        }
        let (quotient, negative) =
            (self.repack(&digits, &flags, &shape(width)), self.b.binary(Xor, FLAG, signs[0], signs[1]));
        self.negated_if(negative, width, &quotient)
    }
}
