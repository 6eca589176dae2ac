//! Arithmetic instructions in terms of expressions' operations, which give them their meaning.

use crate::image::width;
use crate::{Bug, BugKind, Machine, Stop, Value};
use anabranch_expr::{BinaryOp, Expr, FloatOp, Format, Predicate, UnaryOp, Width};
use anabranch_ir::{self as ir, Bits, FloatBinaryOp, FloatType, FloatUnaryOp, Inst, Operand};

/// Defines a function that takes each variant of one enum to its namesake in another.
macro_rules! namesakes {
    ($function:ident: $from:ty => $to:ty { $($variant:ident)* }) => {
        #[inline(always)]
        pub fn $function(from: $from) -> $to {
            match from { $(<$from>::$variant => <$to>::$variant),* }
        }
    };
}

/// The upper half of a product has no namesake, and is worked out from the whole.
#[inline(always)]
fn binary_of(op: ir::BinaryOp) -> BinaryOp {
    use ir::BinaryOp::*;
    match op {
        Add => BinaryOp::Add,
        Sub => BinaryOp::Sub,
        Mul | UMulHigh | SMulHigh => BinaryOp::Mul,
        UDiv => BinaryOp::UDiv,
        SDiv => BinaryOp::SDiv,
        URem => BinaryOp::URem,
        SRem => BinaryOp::SRem,
        And => BinaryOp::And,
        Or => BinaryOp::Or,
        Xor => BinaryOp::Xor,
        Shl => BinaryOp::Shl,
        LShr => BinaryOp::LShr,
        AShr => BinaryOp::AShr,
    }
}

namesakes!(unary_of: ir::UnaryOp => UnaryOp { CountOnes LeadingZeros TrailingZeros SwapBytes ReverseBits });
namesakes!(float_format: FloatType => Format { Half Single Double Extended Quad });
namesakes!(predicate_of: ir::Predicate => Predicate {
    Eq Ne Ult Ule Slt Sle UAddOverflows SAddOverflows SSubOverflows UMulOverflows SMulOverflows
});

#[inline(always)]
fn float_binary(op: FloatBinaryOp, ty: FloatType) -> FloatOp {
    let format = float_format(ty);
    match op {
        FloatBinaryOp::Add => FloatOp::Add(format),
        FloatBinaryOp::Sub => FloatOp::Sub(format),
        FloatBinaryOp::Mul => FloatOp::Mul(format),
        FloatBinaryOp::Div => FloatOp::Div(format),
    }
}

fn float_unary(op: FloatUnaryOp, ty: FloatType) -> FloatOp {
    let format = float_format(ty);
    match op {
        FloatUnaryOp::Sqrt => FloatOp::Sqrt(format),
        FloatUnaryOp::Floor => FloatOp::Floor(format),
        FloatUnaryOp::Ceil => FloatOp::Ceil(format),
        FloatUnaryOp::Trunc => FloatOp::Trunc(format),
        FloatUnaryOp::Round => FloatOp::Round(format),
        FloatUnaryOp::RoundEven | FloatUnaryOp::Rint | FloatUnaryOp::NearbyInt => FloatOp::RoundEven(format),
    }
}

/// The operation of an instruction on floats, where they round to nearest.
#[inline(always)]
pub fn float_op(inst: &Inst) -> Option<FloatOp> {
    Some(match *inst {
        Inst::FloatBinary { op, ty, .. } => float_binary(op, ty),
        Inst::FloatUnary { op, ty, .. } => float_unary(op, ty),
        Inst::FloatCompare { orderings, ty, .. } => {
            FloatOp::Compare { format: float_format(ty), orderings: orderings.0 }
        }
        Inst::FloatResize { from, to, .. } => FloatOp::Resize { from: float_format(from), to: float_format(to) },
        Inst::FloatToInt { signed, from, to, .. } => FloatOp::ToInt { signed, from: float_format(from), to: width(to) },
        Inst::IntToFloat { signed, from, to, .. } => {
            FloatOp::FromInt { signed, from: width(from), to: float_format(to) }
        }
        _ => return None,
    })
}

/// The bits of a shift's count that x86-64 looks at.
#[inline(always)]
fn count_mask(bits: Bits) -> u64 {
    match bits.0 {
        ..=32 => 31,
        33..=64 => 63,
        _ => 127,
    }
}

/// The instruction on known operands, or `None` where it may trap.
#[inline(always)]
pub fn concrete_binary(op: ir::BinaryOp, bits: Bits, a: u64, b: u64) -> Option<u64> {
    use ir::BinaryOp::*;
    let width = width(bits);
    let b = match op {
        UDiv | URem | SDiv | SRem if b == 0 => return None,
        SDiv | SRem if b == width.mask() as u64 => return None,
        Shl | LShr | AShr => b & count_mask(bits),
        UMulHigh => return Some(((u128::from(a) * u128::from(b)) >> 64) as u64),
        SMulHigh => return Some(((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64),
        _ => b,
    };
    Some(binary_of(op).apply64(width, a, b))
}

impl Machine<'_> {
    pub(super) fn binary(&mut self, op: ir::BinaryOp, bits: Bits, a: Operand, b: Operand) -> Result<Value, Stop> {
        use ir::BinaryOp::*;
        let (a, mut b, width) = (self.expr(a, bits), self.expr(b, bits), width(bits));
        match op {
            UDiv | URem | SDiv | SRem => self.check_division(&a, &b, matches!(op, SDiv | SRem))?,
            Shl | LShr | AShr => b = b.and(&Expr::constant(width, u128::from(count_mask(bits)) & width.mask())),
            UMulHigh | SMulHigh => {
                let [a, b] = [a, b]
                    .map(|it| if op == SMulHigh { it.sign_extend(Width::W128) } else { it.zero_extend(Width::W128) });
                return Ok(Expr::binary(BinaryOp::Mul, &a, &b).extract(64, width).into());
            }
            _ => {}
        }
        Ok(Expr::binary(binary_of(op), &a, &b).into())
    }

    /// The processor's own checks. A compiler never moves a division out from under its guard, as it does a shift.
    fn check_division(&mut self, a: &Expr, b: &Expr, signed: bool) -> Result<(), Stop> {
        let width = a.width();
        if self.solver.decide(&b.equals(&Expr::constant(width, 0)))? {
            return Err(self.fail(&[], |_| Bug::new(BugKind::DivisionByZero, "division by zero")));
        }
        if signed {
            let least = a.equals(&Expr::constant(width, 1 << (width.bits() - 1)));
            if self.solver.decide(&least.and(&b.equals(&Expr::constant(width, width.mask()))))? {
                let message = format!("the least {}-bit integer is divided by -1", width.bits());
                return Err(self.fail(&[], |_| Bug::new(BugKind::SignedOverflow, message)));
            }
        }
        Ok(())
    }

    /// For an instruction on floats. One with a single operand has it as both.
    pub(super) fn float(&mut self, inst: &Inst, a: Operand, b: Operand) -> Result<Value, Stop> {
        let Some(op) = float_op(inst) else { unreachable!("the instruction is one on floats") };
        let (a, b, operands) = (self.value(a), self.value(b), op.operand_width());
        if !self.has_plain_floats() {
            return self.float_in_environment(inst, op, [a.expr(operands), b.expr(operands)]);
        }
        Ok(match (a.as_constant(), b.as_constant()) {
            (Some(a), Some(b)) => Value::constant(op.result_width(), op.apply(a, b)),
            _ => Expr::float(op, &a.expr(operands), &b.expr(operands)).into(),
        })
    }
}
