//! Values of the IR that know their width, with operators that emit instructions.

use anabranch_ir::build::Builder;
use anabranch_ir::*;
use std::cell::{RefCell, RefMut};
use std::ops;

/// The builder that terms emit into.
#[derive(Clone, Copy)]
pub struct Code<'b>(pub &'b RefCell<Builder>);

#[derive(Clone, Copy)]
pub struct Term<'b> {
    pub code: Code<'b>,
    pub operand: Operand,
    pub bits: u8,
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.operand == other.operand
    }
}

/// A term, or a number that takes the width of the other operand.
pub trait Second<'b>: Copy {
    fn beside(self, first: Term<'b>) -> Term<'b>;
}

impl<'b> Second<'b> for Term<'b> {
    fn beside(self, first: Term<'b>) -> Term<'b> {
        debug_assert_eq!(self.bits, first.bits);
        self
    }
}

impl<'b> Second<'b> for u64 {
    fn beside(self, first: Term<'b>) -> Term<'b> {
        first.like(self)
    }
}

impl<'b> Code<'b> {
    pub fn builder(self) -> RefMut<'b, Builder> {
        self.0.borrow_mut()
    }

    pub fn term(self, bits: u8, operand: Operand) -> Term<'b> {
        Term { code: self, operand, bits }
    }

    pub fn build(self, bits: u8, make: impl FnOnce(&mut Builder) -> Operand) -> Term<'b> {
        self.term(bits, make(&mut self.builder()))
    }

    pub fn define(self, bits: u8, make: impl FnOnce(Reg) -> Inst) -> Term<'b> {
        self.build(bits, |b| b.define(make))
    }

    pub fn int(self, bits: u8, value: impl Into<u128>) -> Term<'b> {
        self.build(bits, |b| b.int(Bits(bits), value.into()))
    }

    pub fn word(self, value: u64) -> Term<'b> {
        self.int(64, value)
    }

    pub fn constant(self, constant: Constant) -> Term<'b> {
        self.build(64, |b| b.constant(constant))
    }

    pub fn function(self, function: FuncId) -> Term<'b> {
        self.constant(Constant::Address { symbol: Symbol::Function(function), offset: 0 })
    }

    pub fn push(self, inst: Inst) {
        self.builder().push(inst);
    }

    /// Calls a function that takes and returns words.
    pub fn call(self, callee: Term<'b>, arguments: &[Term<'b>], results: usize) -> Vec<Term<'b>> {
        let word = |it: &Term| Argument { value: it.operand, bits: Bits::ADDRESS, passing: Passing::Integer };
        let mut b = self.builder();
        let signature = b.signature(Signature::of_words(arguments.len(), results));
        let results = b.call(callee.operand, signature, arguments.iter().map(word).collect());
        results.into_iter().map(|it| self.term(64, it)).collect()
    }

    /// Has the machine do something that no instruction of the IR does.
    pub fn ask(self, service: Service, argument: Term<'b>) -> Term<'b> {
        let function = self.builder().external(service.name(), Signature::of_words(1, 1));
        self.call(self.function(function), &[argument.zext(64)], 1)[0]
    }

    pub fn unsupported(self, what: &str) {
        let what = self.builder().text(what);
        self.push(Inst::Unsupported { what });
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl<'b, S: Second<'b>> ops::$trait<S> for Term<'b> {
            type Output = Self;

            fn $method(self, other: S) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! { Add add Add; Sub sub Sub; Mul mul Mul; BitAnd bitand And; BitOr bitor Or; BitXor bitxor Xor; Shl shl Shl; Shr shr LShr; }

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.code.build(self.bits, |b| b.not(Bits(self.bits), self.operand))
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}

impl<'b> Term<'b> {
    /// A number of the same width.
    pub fn like(self, value: u64) -> Self {
        self.code.int(self.bits, value)
    }

    pub fn as_int(self) -> Option<u128> {
        self.code.0.borrow().as_int(self.operand)
    }

    pub fn binary(self, op: BinaryOp, other: impl Second<'b>) -> Self {
        let other = other.beside(self);
        match op {
            BinaryOp::Xor | BinaryOp::Sub if other == self => self.like(0),
            BinaryOp::And | BinaryOp::Or if other == self => self,
            _ => self.code.build(self.bits, |b| b.binary(op, Bits(self.bits), self.operand, other.operand)),
        }
    }

    pub fn sar(self, count: impl Second<'b>) -> Self {
        self.binary(BinaryOp::AShr, count)
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.code.define(self.bits, |dst| Inst::Unary { op, bits: Bits(self.bits), dst, a: self.operand })
    }

    pub fn compare(self, predicate: Predicate, other: impl Second<'b>) -> Self {
        let other = other.beside(self);
        if other == self && matches!(predicate, Predicate::Eq | Predicate::Ult | Predicate::Slt) {
            return self.code.int(1, predicate == Predicate::Eq);
        }
        self.code.build(1, |b| b.compare(predicate, Bits(self.bits), self.operand, other.operand))
    }

    pub fn equals(self, other: impl Second<'b>) -> Self {
        self.compare(Predicate::Eq, other)
    }

    pub fn differs(self, other: impl Second<'b>) -> Self {
        self.compare(Predicate::Ne, other)
    }

    pub fn below(self, other: impl Second<'b>) -> Self {
        self.compare(Predicate::Ult, other)
    }

    /// As signed numbers.
    pub fn less(self, other: impl Second<'b>) -> Self {
        self.compare(Predicate::Slt, other)
    }

    pub fn is_negative(self) -> Self {
        self.less(0)
    }

    pub fn resize(self, signed: bool, bits: u8) -> Self {
        self.code.build(bits, |b| b.resize(signed, Bits(self.bits), Bits(bits), self.operand))
    }

    /// Truncates it, or extends it with zeros.
    pub fn zext(self, bits: u8) -> Self {
        self.resize(false, bits)
    }

    pub fn sext(self, bits: u8) -> Self {
        self.resize(true, bits)
    }

    pub fn slice(self, low: u8, bits: u8) -> Self {
        (self >> u64::from(low)).zext(bits)
    }

    pub fn bit(self, index: u8) -> Self {
        self.slice(index, 1)
    }

    /// This as the high part.
    pub fn concat(self, low: Self) -> Self {
        let bits = self.bits + low.bits;
        self.zext(bits) << u64::from(low.bits) | low.zext(bits)
    }

    /// For a condition.
    pub fn select(self, yes: Self, no: impl Second<'b>) -> Self {
        let no = no.beside(yes);
        self.code.build(yes.bits, |b| b.select(Bits(yes.bits), self.operand, yes.operand, no.operand))
    }

    /// For an address: pointer arithmetic, which later accesses fold.
    pub fn offset(self, offset: i64) -> Self {
        self.code.build(64, |b| b.offset(self.operand, offset))
    }

    pub fn load(self, offset: i64, bits: u8) -> Self {
        self.code.build(bits, |b| b.load(Bits(bits), self.operand, offset))
    }

    pub fn store(self, offset: i64, value: Self) {
        self.code.builder().store(Bits(value.bits), value.operand, self.operand, offset);
    }

    /// That of a float with as many bits.
    pub fn float_type(self) -> FloatType {
        float_type(self.bits)
    }

    pub fn float(self, op: FloatBinaryOp, other: Self) -> Self {
        let (ty, a, b) = (self.float_type(), self.operand, other.operand);
        self.code.define(self.bits, |dst| Inst::FloatBinary { op, ty, dst, a, b })
    }

    pub fn float_unary(self, op: FloatUnaryOp) -> Self {
        self.code.define(self.bits, |dst| Inst::FloatUnary { op, ty: self.float_type(), dst, a: self.operand })
    }

    pub fn float_compare(self, orderings: u8, other: Self) -> Self {
        let (ty, a, b) = (self.float_type(), self.operand, other.operand);
        self.code.define(1, |dst| Inst::FloatCompare { orderings: Orderings(orderings), ty, dst, a, b })
    }

    pub fn float_resize(self, bits: u8) -> Self {
        let (from, to, a) = (self.float_type(), float_type(bits), self.operand);
        if from == to { self } else { self.code.define(bits, |dst| Inst::FloatResize { from, to, dst, a }) }
    }

    /// Rounds towards zero.
    pub fn float_to_int(self, bits: u8) -> Self {
        let (from, to, a) = (self.float_type(), Bits(bits), self.operand);
        self.code.define(bits, |dst| Inst::FloatToInt { signed: true, from, to, dst, a })
    }

    /// Rounds in the current mode. A number that does not fit raises "invalid" alone, and so is made whole before it can raise "inexact".
    pub fn round_to_int(self, bits: u8) -> Self {
        let whole = self.float_unary(FloatUnaryOp::NearbyInt);
        let fits = whole.float_to_int(bits).int_to_float(self.bits).float_compare(Orderings::EQUAL, whole);
        fits.select(self, whole).float_unary(FloatUnaryOp::Rint).float_to_int(bits)
    }

    pub fn int_to_float(self, bits: u8) -> Self {
        let (from, to, a) = (Bits(self.bits), float_type(bits), self.operand);
        self.code.define(bits, |dst| Inst::IntToFloat { signed: true, from, to, dst, a })
    }
}

fn float_type(bits: u8) -> FloatType {
    match bits {
        32 => FloatType::Single,
        64 => FloatType::Double,
        _ => FloatType::Extended,
    }
}
