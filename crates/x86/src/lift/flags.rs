//! The six arithmetic flags. They are kept as the operation that set them, so that `cmp` and `jl` become one comparison.

use crate::Term;
use anabranch_ir::{Orderings, Predicate, UnaryOp};
use iced_x86::{ConditionCode, RflagsBits};

/// As the decoder names them, in the order of the constants below.
pub const FLAGS: [u32; 6] =
    [RflagsBits::CF, RflagsBits::PF, RflagsBits::AF, RflagsBits::ZF, RflagsBits::SF, RflagsBits::OF];
pub const CARRY: usize = 0;
pub const PARITY: usize = 1;
pub const ADJUST: usize = 2;
pub const ZERO: usize = 3;
pub const SIGN: usize = 4;
pub const OVERFLOW: usize = 5;
/// Where RFLAGS has each.
pub const POSITIONS: [u8; 6] = [0, 2, 4, 6, 7, 11];

#[derive(Clone, Copy)]
pub enum Operation<'b> {
    /// Each has its operands, the carry into it, and its result.
    Add(Term<'b>, Term<'b>, Option<Term<'b>>, Term<'b>),
    Subtract(Term<'b>, Term<'b>, Option<Term<'b>>, Term<'b>),
    /// A result that clears the carry and the overflow.
    Logic(Term<'b>),
    FloatCompare(Term<'b>, Term<'b>),
}

#[derive(Clone, Copy, Default)]
pub struct Flags<'b> {
    operation: Option<Operation<'b>>,
    /// Those that do not follow from the operation.
    values: [Option<Term<'b>>; 6],
}

/// The orderings of two floats for which a comparison sets a flag.
fn orderings(flag: usize) -> u8 {
    match flag {
        CARRY => Orderings::LESS | Orderings::UNORDERED,
        PARITY => Orderings::UNORDERED,
        ZERO => Orderings::EQUAL | Orderings::UNORDERED,
        _ => 0,
    }
}

impl<'b> Operation<'b> {
    fn flag(self, flag: usize) -> Term<'b> {
        use Operation::*;
        let result = match self {
            FloatCompare(a, _) if orderings(flag) == 0 => return a.code.int(1, false),
            FloatCompare(a, b) => return a.float_compare(orderings(flag), b),
            Add(.., result) | Subtract(.., result) | Logic(result) => result,
        };
        match (flag, self) {
            (ZERO, Subtract(a, b, None, _)) => a.equals(b),
            (ZERO, _) => result.equals(0),
            (SIGN, _) => result.is_negative(),
            (PARITY, _) => !result.zext(8).unary(UnaryOp::CountOnes).bit(0),
            (ADJUST, Add(a, b, ..) | Subtract(a, b, ..)) => (a ^ b ^ result).bit(4),
            (CARRY, Add(a, b, None, _)) => a.compare(Predicate::UAddOverflows, b),
            (CARRY, Add(a, _, Some(carry), _)) => result.below(a) | carry & result.equals(a),
            (CARRY, Subtract(a, b, None, _)) => a.below(b),
            (CARRY, Subtract(a, b, Some(borrow), _)) => a.below(b) | borrow & a.equals(b),
            (OVERFLOW, Add(a, b, None, _)) => a.compare(Predicate::SAddOverflows, b),
            (OVERFLOW, Add(a, b, ..)) => ((a ^ result) & (b ^ result)).is_negative(),
            (OVERFLOW, Subtract(a, b, None, _)) => a.compare(Predicate::SSubOverflows, b),
            (OVERFLOW, Subtract(a, b, ..)) => ((a ^ b) & (a ^ result)).is_negative(),
            _ => result.code.int(1, false),
        }
    }
}

impl<'b> Flags<'b> {
    pub fn of(operation: Operation<'b>) -> Self {
        Self { operation: Some(operation), values: [None; 6] }
    }

    pub fn of_values(values: [Option<Term<'b>>; 6]) -> Self {
        Self { operation: None, values }
    }

    /// A flag that was unknown counts as what the operation gives.
    pub fn with(mut self, flag: usize, value: impl Into<Option<Term<'b>>>) -> Self {
        self.values[flag] = value.into();
        self
    }

    pub fn are_known(&self, flags: u32) -> bool {
        self.operation.is_some() || (0..6).all(|index| flags & FLAGS[index] == 0 || self.values[index].is_some())
    }

    pub fn get(&self, flag: usize) -> Option<Term<'b>> {
        self.values[flag].or_else(|| Some(self.operation?.flag(flag)))
    }

    /// These, or the earlier ones where the condition holds.
    pub fn unless(self, condition: Term<'b>, earlier: Self) -> Self {
        match condition.as_int() {
            Some(0) => self,
            Some(_) => earlier,
            None => Self::of_values(std::array::from_fn(|flag| match (earlier.get(flag), self.get(flag)) {
                (Some(earlier), Some(later)) => Some(condition.select(earlier, later)),
                (earlier, later) => later.or(earlier),
            })),
        }
    }

    pub fn condition(&self, code: ConditionCode) -> Option<Term<'b>> {
        use ConditionCode as C;
        let operation = |flags: &[usize]| self.operation.filter(|_| flags.iter().all(|&it| self.values[it].is_none()));
        let opposite = |code| self.condition(code).map(|it| !it);
        Some(match code {
            C::o => self.get(OVERFLOW)?,
            C::b => self.get(CARRY)?,
            C::e => self.get(ZERO)?,
            C::s => self.get(SIGN)?,
            C::p => self.get(PARITY)?,
            C::be => match operation(&[CARRY, ZERO]) {
                Some(Operation::Subtract(a, b, None, _)) => a.compare(Predicate::Ule, b),
                Some(Operation::FloatCompare(a, b)) => a.float_compare(orderings(CARRY) | orderings(ZERO), b),
                _ => self.get(CARRY)? | self.get(ZERO)?,
            },
            C::l => match operation(&[SIGN, OVERFLOW]) {
                Some(Operation::Subtract(a, b, None, _)) => a.less(b),
                _ => self.get(SIGN)? ^ self.get(OVERFLOW)?,
            },
            C::le => match operation(&[SIGN, OVERFLOW, ZERO]) {
                Some(Operation::Subtract(a, b, None, _)) => a.compare(Predicate::Sle, b),
                Some(Operation::Logic(result)) => result.compare(Predicate::Sle, 0),
                _ => self.condition(C::l)? | self.get(ZERO)?,
            },
            C::no => opposite(C::o)?,
            C::ae => opposite(C::b)?,
            C::ne => opposite(C::e)?,
            C::ns => opposite(C::s)?,
            C::np => opposite(C::p)?,
            C::a => opposite(C::be)?,
            C::ge => opposite(C::l)?,
            C::g => opposite(C::le)?,
            _ => return None,
        })
    }
}
