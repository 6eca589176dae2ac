//! The instructions that only compute. A value of any width is a word, extended with zeros.

use super::Translator;
use anabranch_ir::{BinaryOp, Bits, FloatBinaryOp, FloatType, Inst, Operand, Orderings, Pc, Predicate, UnaryOp};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};

/// By the bits of [`Orderings`], without the two that are always false and always true.
const FLOAT_CONDITIONS: [FloatCC; 14] = [
    FloatCC::Equal,
    FloatCC::GreaterThan,
    FloatCC::GreaterThanOrEqual,
    FloatCC::LessThan,
    FloatCC::LessThanOrEqual,
    FloatCC::OrderedNotEqual,
    FloatCC::Ordered,
    FloatCC::Unordered,
    FloatCC::UnorderedOrEqual,
    FloatCC::UnorderedOrGreaterThan,
    FloatCC::UnorderedOrGreaterThanOrEqual,
    FloatCC::UnorderedOrLessThan,
    FloatCC::UnorderedOrLessThanOrEqual,
    FloatCC::NotEqual,
];

fn narrow(bits: Bits) -> Option<Bits> {
    (bits.0 <= 64).then_some(bits)
}

impl Translator<'_, '_> {
    /// Whether [`Self::compute`] is the one to try. The host executes the other instructions.
    pub(super) fn is_inline(&self, inst: Inst) -> bool {
        use Inst::*;
        match inst {
            FloatBinary { ty, .. } | FloatCompare { ty, orderings: Orderings(1..15), .. } => {
                matches!(ty, FloatType::Single | FloatType::Double)
            }
            _ => matches!(
                inst,
                Binary { .. }
                    | Compare { .. }
                    | Unary { .. }
                    | Resize { .. }
                    | Select { .. }
                    | Offset { .. }
                    | Index { .. }
            ),
        }
    }

    pub(super) fn compute(&mut self, pc: Pc) -> Option<Value> {
        Some(match self.program.code[pc] {
            Inst::Binary { op, bits, a, b, .. } => {
                let (a, b) = (self.read(a)?, self.read(b)?);
                self.binary(op, narrow(bits)?, a, b)
            }
            Inst::Compare { predicate, bits, a, b, .. } => {
                let holds = self.compare(predicate, bits, a, b)?;
                let holds = self.builder.ins().uextend(I64, holds);
                self.profile.condition(pc).into_iter().for_each(|counter| self.count(counter, Some(holds)));
                holds
            }
            Inst::Unary { op, bits, a, .. } => {
                let a = self.read(a)?;
                self.unary(op, narrow(bits)?, a)
            }
            Inst::Resize { signed, from, to, a, .. } => match (self.read(a)?, narrow(from)?, narrow(to)?) {
                (a, from, to) if !signed && from <= to => a,
                (a, from, to) => {
                    let extended = if from < to { self.signed(a, from) } else { a };
                    self.truncate(extended, to)
                }
            },
            Inst::Select { condition, a, b, .. } => {
                let (condition, a, b) = (self.read(condition)?, self.read(a)?, self.read(b)?);
                self.builder.ins().select(condition, a, b)
            }
            Inst::Offset { base, offset, .. } => {
                let offset = self.int(offset as u64);
                self.add_to_pointer(base, offset)?
            }
            Inst::Index { bits, base, index, scale, offset, .. } => {
                let index = self.read(index)?;
                let index = self.signed(index, narrow(bits)?);
                let scaled = match scale {
                    1 => index,
                    _ if scale.is_power_of_two() => self.builder.ins().ishl_imm_u(index, i64::from(scale.ilog2())),
                    _ => self.builder.ins().imul_imm_u(index, i64::from(scale)),
                };
                let sum = if offset == 0 { scaled } else { self.builder.ins().iadd_imm_s(scaled, i64::from(offset)) };
                self.add_to_pointer(base, sum)?
            }
            Inst::FloatBinary { op, ty, a, b, .. } => self.float_binary(op, ty, a, b)?,
            Inst::FloatCompare { orderings, ty, a, b, .. } => {
                let (a, b) = (self.float(a, ty)?, self.float(b, ty)?);
                let holds = self.builder.ins().fcmp(FLOAT_CONDITIONS[usize::from(orderings.0) - 1], a, b);
                self.builder.ins().uextend(I64, holds)
            }
            _ => return None,
        })
    }

    pub(super) fn truncate(&mut self, value: Value, bits: Bits) -> Value {
        match Type::int(bits.0.into()) {
            Some(I64) => value,
            Some(ty) => {
                let low = self.builder.ins().ireduce(ty, value);
                self.builder.ins().uextend(I64, low)
            }
            None => self.builder.ins().band_imm_u(value, bits.mask() as i64),
        }
    }

    /// The word with the same value in two's complement.
    fn signed(&mut self, value: Value, bits: Bits) -> Value {
        match Type::int(bits.0.into()) {
            Some(I64) => value,
            Some(ty) => {
                let low = self.builder.ins().ireduce(ty, value);
                self.builder.ins().sextend(I64, low)
            }
            None => {
                let top = self.typed(value, bits);
                self.builder.ins().sshr_imm_u(top, i64::from(64 - bits.0))
            }
        }
    }

    /// A value that orders and overflows as one of this width does: of a type with that width, or at the top of a word.
    fn typed(&mut self, value: Value, bits: Bits) -> Value {
        match Type::int(bits.0.into()) {
            Some(I64) => value,
            Some(ty) => self.builder.ins().ireduce(ty, value),
            None => self.builder.ins().ishl_imm_u(value, i64::from(64 - bits.0)),
        }
    }

    fn binary(&mut self, op: BinaryOp, bits: Bits, a: Value, mut b: Value) -> Value {
        use BinaryOp::*;
        let a = if matches!(op, SDiv | SRem | AShr) { self.signed(a, bits) } else { a };
        if matches!(op, UDiv | URem | SDiv | SRem) {
            self.exit_unless(b);
        }
        if matches!(op, SDiv | SRem) {
            b = self.signed(b, bits);
            let may_overflow = self.builder.ins().icmp_imm_s(IntCC::Equal, b, -1);
            self.exit_if(may_overflow);
        } else if matches!(op, Shl | LShr | AShr) && bits.0 <= 32 {
            b = self.builder.ins().band_imm_u(b, 31);
        }
        let ins = self.builder.ins();
        let result = match op {
            And => return ins.band(a, b),
            Or => return ins.bor(a, b),
            Xor => return ins.bxor(a, b),
            LShr => return ins.ushr(a, b),
            UMulHigh => return ins.umulhi(a, b),
            SMulHigh => return ins.smulhi(a, b),
            UDiv => return ins.udiv(a, b),
            URem => return ins.urem(a, b),
            Add => ins.iadd(a, b),
            Sub => ins.isub(a, b),
            Mul => ins.imul(a, b),
            SDiv => ins.sdiv(a, b),
            SRem => ins.srem(a, b),
            Shl => ins.ishl(a, b),
            AShr => ins.sshr(a, b),
        };
        self.truncate(result, bits)
    }

    /// The result has eight bits.
    pub(super) fn compare(&mut self, predicate: Predicate, bits: Bits, a: Operand, b: Operand) -> Option<Value> {
        use Predicate::*;
        let (bits, mut a, mut b) = (narrow(bits)?, self.read(a)?, self.read(b)?);
        if !matches!(predicate, Eq | Ne | Ult | Ule) {
            a = self.typed(a, bits);
            // Only one factor may be at the top of a word.
            b = match (predicate, Type::int(bits.0.into())) {
                (UMulOverflows, None) => b,
                (SMulOverflows, None) => self.signed(b, bits),
                _ => self.typed(b, bits),
            };
        }
        let ins = self.builder.ins();
        Some(match predicate {
            Eq => ins.icmp(IntCC::Equal, a, b),
            Ne => ins.icmp(IntCC::NotEqual, a, b),
            Ult => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Ule => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            Slt => ins.icmp(IntCC::SignedLessThan, a, b),
            Sle => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            UAddOverflows => ins.uadd_overflow(a, b).1,
            SAddOverflows => ins.sadd_overflow(a, b).1,
            SSubOverflows => ins.ssub_overflow(a, b).1,
            UMulOverflows => ins.umul_overflow(a, b).1,
            SMulOverflows => ins.smul_overflow(a, b).1,
        })
    }

    fn unary(&mut self, op: UnaryOp, bits: Bits, a: Value) -> Value {
        let (spare, ins) = (i64::from(64 - bits.0), self.builder.ins());
        let reversed = match op {
            UnaryOp::CountOnes => return ins.popcnt(a),
            UnaryOp::LeadingZeros => {
                let zeros = ins.clz(a);
                return self.builder.ins().iadd_imm_s(zeros, -spare);
            }
            UnaryOp::TrailingZeros => {
                let bounded = ins.bor_imm_u(a, !bits.mask() as i64);
                return self.builder.ins().ctz(bounded);
            }
            UnaryOp::SwapBytes if spare % 8 != 0 => return a,
            UnaryOp::SwapBytes => ins.bswap(a),
            UnaryOp::ReverseBits => ins.bitrev(a),
        };
        self.builder.ins().ushr_imm_u(reversed, spare)
    }

    fn float(&mut self, operand: Operand, ty: FloatType) -> Option<Value> {
        let word = self.read(operand)?;
        let (ty, bits) =
            if ty == FloatType::Double { (F64, word) } else { (F32, self.builder.ins().ireduce(I32, word)) };
        Some(self.builder.ins().bitcast(ty, MemFlagsData::new(), bits))
    }

    /// Cranelift does not promise which NaN an operation gives, so the interpreter makes those.
    fn float_binary(&mut self, op: FloatBinaryOp, ty: FloatType, a: Operand, b: Operand) -> Option<Value> {
        let (a, b) = (self.float(a, ty)?, self.float(b, ty)?);
        let result = match op {
            FloatBinaryOp::Add => self.builder.ins().fadd(a, b),
            FloatBinaryOp::Sub => self.builder.ins().fsub(a, b),
            FloatBinaryOp::Mul => self.builder.ins().fmul(a, b),
            FloatBinaryOp::Div => self.builder.ins().fdiv(a, b),
        };
        let is_nan = self.builder.ins().fcmp(FloatCC::Unordered, result, result);
        self.exit_if(is_nan);
        if ty == FloatType::Double {
            return Some(self.builder.ins().bitcast(I64, MemFlagsData::new(), result));
        }
        let bits = self.builder.ins().bitcast(I32, MemFlagsData::new(), result);
        Some(self.builder.ins().uextend(I64, bits))
    }
}
