//! Instructions that fold as they are built. No rule here removes a load, or a division that can trap.

use super::Builder;
use crate::*;

/// A constant address stays this close to its symbol. Further out, only the machine knows what an address means.
const NEAR: u64 = 1 << 24;

fn evaluate(op: BinaryOp, bits: Bits, a: u128, b: u128) -> Option<u128> {
    use BinaryOp::*;
    Some(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        UDiv => a.checked_div(b)?,
        URem => a.checked_rem(b)?,
        SDiv | SRem | UMulHigh | SMulHigh => return None,
        Shl | LShr | AShr if b >= bits.0.into() => return None,
        Shl => a << b,
        LShr => a >> b,
        AShr => (bits.signed(a) >> b) as u128,
    })
}

fn holds(predicate: Predicate, bits: Bits, a: u128, b: u128) -> bool {
    use Predicate::*;
    let (x, y) = (bits.signed(a), bits.signed(b));
    let unsigned = |exact: Option<u128>| exact.is_none_or(|value| value > bits.mask());
    let signed = |exact: Option<i128>| exact.is_none_or(|value| bits.signed(value as u128) != value);
    match predicate {
        Eq => a == b,
        Ne => a != b,
        Ult => a < b,
        Ule => a <= b,
        Slt => x < y,
        Sle => x <= y,
        UAddOverflows => unsigned(a.checked_add(b)),
        UMulOverflows => unsigned(a.checked_mul(b)),
        SAddOverflows => signed(x.checked_add(y)),
        SSubOverflows => signed(x.checked_sub(y)),
        SMulOverflows => signed(x.checked_mul(y)),
    }
}

impl Builder {
    pub fn binary(&mut self, op: BinaryOp, bits: Bits, a: Operand, b: Operand) -> Operand {
        use BinaryOp::*;
        let (x, y) = (self.as_int(a), self.as_int(b));
        if let Some(value) = x.zip(y).and_then(|(x, y)| evaluate(op, bits, x, y)) {
            return self.int(bits, value);
        }
        match (op, x, y) {
            (Add | Mul | And | Or | Xor, Some(_), None) => self.binary(op, bits, b, a),
            // a + 0 = a - 0 = a | 0 = a ^ 0 = a << 0 = a >> 0 = a * 1 = a
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul, _, Some(1)) => a,
            // a & 0 = a * 0 = 0
            (And | Mul, _, Some(0)) => b,
            // a & ~0 = a
            (And, _, Some(y)) if y == bits.mask() => a,
            // a | ~0 = ~0
            (Or, _, Some(y)) if y == bits.mask() => b,
            _ => self.define(|dst| Inst::Binary { op, bits, dst, a, b }),
        }
    }

    /// A `binary` whose second operand is a constant.
    pub fn binary_int(&mut self, op: BinaryOp, bits: Bits, a: Operand, b: u128) -> Operand {
        let b = self.int(bits, b);
        self.binary(op, bits, a, b)
    }

    pub fn not(&mut self, bits: Bits, a: Operand) -> Operand {
        self.binary_int(BinaryOp::Xor, bits, a, u128::MAX)
    }

    pub fn compare(&mut self, predicate: Predicate, bits: Bits, a: Operand, b: Operand) -> Operand {
        use Predicate::*;
        match (predicate, self.as_int(a), self.as_int(b)) {
            (_, Some(x), Some(y)) => self.int(Bits::FLAG, holds(predicate, bits, x, y).into()),
            (Ne, _, Some(0)) | (Eq, _, Some(1)) if bits == Bits::FLAG => a,
            (Eq, _, Some(0)) | (Ne, _, Some(1)) if bits == Bits::FLAG => self.not(bits, a),
            _ => self
                .compare_unextended(predicate, bits, a, b)
                .unwrap_or_else(|| self.define(|dst| Inst::Compare { predicate, bits, dst, a, b })),
        }
    }

    /// A `compare` whose second operand is a constant.
    pub fn compare_int(&mut self, predicate: Predicate, bits: Bits, a: Operand, b: u128) -> Operand {
        let b = self.int(bits, b);
        self.compare(predicate, bits, a, b)
    }

    /// sext(a) ? sext(b) = a ? b, and so for zext, under which a signed order becomes the unsigned one.
    fn compare_unextended(&mut self, predicate: Predicate, bits: Bits, a: Operand, b: Operand) -> Option<Operand> {
        use Predicate::*;
        let (signed, from, _) = self.extension(a).or_else(|| self.extension(b))?;
        let predicate = match predicate {
            Slt if !signed => Ult,
            Sle if !signed => Ule,
            Eq | Ne | Ult | Ule | Slt | Sle => predicate,
            _ => return None,
        };
        let mut narrow = |operand| match self.extension(operand) {
            Some((s, f, source)) => ((s, f) == (signed, from)).then_some(source),
            None => {
                let value = self.as_int(operand)?;
                let fits = if signed { from.signed(value) == bits.signed(value) } else { value <= from.mask() };
                fits.then(|| self.int(from, value))
            }
        };
        let (a, b) = (narrow(a)?, narrow(b)?);
        Some(self.compare(predicate, from, a, b))
    }

    fn extension(&self, operand: Operand) -> Option<(bool, Bits, Operand)> {
        match self.definition(operand)? {
            Inst::Resize { signed, from, to, a, .. } if from < to => Some((signed, from, a)),
            _ => None,
        }
    }

    pub fn resize(&mut self, signed: bool, from: Bits, to: Bits, a: Operand) -> Operand {
        if from == to {
            return a;
        }
        if let Some(value) = self.as_int(a) {
            return self.int(to, if signed { from.signed(value) as u128 } else { value });
        }
        match self.extension(a) {
            // A resize of an extension is one resize, but for zext(sext(a)).
            Some((first, narrow, source)) if to < from || signed || !first => self.resize(first, narrow, to, source),
            _ => self.define(|dst| Inst::Resize { signed: signed && from < to, from, to, dst, a }),
        }
    }

    pub fn select(&mut self, bits: Bits, condition: Operand, a: Operand, b: Operand) -> Operand {
        match self.as_int(condition) {
            Some(0) => b,
            Some(_) => a,
            None if a == b => a,
            None => self.define(|dst| Inst::Select { bits, dst, condition, a, b }),
        }
    }

    pub fn offset(&mut self, base: Operand, offset: i64) -> Operand {
        let (base, offset) = self.displaced(base, offset);
        let near = |start: i64| start.checked_add(offset).filter(|sum| sum.unsigned_abs() < NEAR);
        match self.as_constant(base) {
            _ if offset == 0 => base,
            Some(Constant::Address { symbol, offset: start }) if let Some(offset) = near(start) => {
                self.constant(Constant::Address { symbol, offset })
            }
            Some(Constant::Int { bits, value }) if let Some(sum) = near(value as i64) => self.int(bits, sum as u128),
            _ => self.define(|dst| Inst::Offset { dst, base, offset }),
        }
    }

    /// `base + index * scale + offset`, with a signed index of `bits`.
    pub fn index(&mut self, base: Operand, bits: Bits, index: Operand, scale: u64, offset: i64) -> Operand {
        if let Some(value) = self.as_int(index) {
            return self.offset(base, (bits.signed(value) as i64).wrapping_mul(scale as i64).wrapping_add(offset));
        }
        if let Some((true, from, source)) = self.extension(index) {
            return self.index(base, from, source, scale, offset);
        }
        let (base, offset) = self.displaced(base, offset);
        match (u32::try_from(scale), i32::try_from(offset)) {
            (Ok(0), _) => self.offset(base, offset),
            (Ok(scale), Ok(offset)) if bits <= Bits::ADDRESS => {
                self.define(|dst| Inst::Index { bits, dst, base, index, scale, offset })
            }
            _ => {
                let bytes = self.resize(true, bits, Bits::ADDRESS, index);
                let bytes = self.binary_int(BinaryOp::Mul, Bits::ADDRESS, bytes, scale.into());
                let index = self.binary_int(BinaryOp::Add, Bits::ADDRESS, bytes, offset as u128);
                self.define(|dst| Inst::Index { bits: Bits::ADDRESS, dst, base, index, scale: 1, offset: 0 })
            }
        }
    }

    pub fn load(&mut self, bits: Bits, address: Operand, offset: i64) -> Operand {
        let (address, offset) = self.access(address, offset);
        self.define(|dst| Inst::Load { bits, dst, address, offset })
    }

    pub fn store(&mut self, bits: Bits, value: Operand, address: Operand, offset: i64) {
        let (address, offset) = self.access(address, offset);
        self.push(Inst::Store { bits, value, address, offset });
    }

    fn access(&mut self, address: Operand, offset: i64) -> (Operand, i32) {
        let (base, offset) = self.displaced(address, offset);
        i32::try_from(offset).map_or_else(|_| (self.offset(base, offset), 0), |offset| (base, offset))
    }

    /// (base + a) + b = base + (a + b)
    fn displaced(&self, address: Operand, offset: i64) -> (Operand, i64) {
        match self.definition(address) {
            Some(Inst::Offset { base, offset: first, .. }) => (base, first.wrapping_add(offset)),
            _ => (address, offset),
        }
    }
}
