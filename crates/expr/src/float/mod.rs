//! Float formats and operations, with the results that x86-64 code gives, bit for bit.

mod apply;

use serde::{Deserialize, Serialize};

use crate::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format {
    Half,
    Single,
    Double,
    /// The x87's 80 bits, which store the leading bit of the significand.
    Extended,
    Quad,
}

impl Format {
    pub const fn width(self) -> Width {
        Width::new(1 + self.exponent_bits() + self.stored_bits())
    }

    pub const fn exponent_bits(self) -> u32 {
        match self {
            Format::Half => 5,
            Format::Single => 8,
            Format::Double => 11,
            Format::Extended | Format::Quad => 15,
        }
    }

    /// The bits of the significand, with the leading one.
    pub const fn precision(self) -> u32 {
        match self {
            Format::Half => 11,
            Format::Single => 24,
            Format::Double => 53,
            Format::Extended => 64,
            Format::Quad => 113,
        }
    }

    /// The bits below the exponent.
    pub const fn stored_bits(self) -> u32 {
        if matches!(self, Format::Extended) { self.precision() } else { self.precision() - 1 }
    }

    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    /// The bits of the significand after the leading one.
    pub const fn fraction_mask(self) -> u128 {
        (1 << (self.precision() - 1)) - 1
    }

    pub const fn infinity(self) -> u128 {
        (self.width().mask() >> 1) & !self.fraction_mask()
    }

    pub const fn quiet_bit(self) -> u128 {
        1 << (self.precision() - 2)
    }

    /// What an invalid operation gives.
    pub const fn default_nan(self) -> u128 {
        self.width().sign_bit() | self.infinity() | self.quiet_bit()
    }
}

/// The rounding modes other than that to nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Direction {
    Down,
    Up,
    Zero,
}

/// An operation whose result depends on the rounding mode, without its [format](FloatOp::format).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Inexact {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Resize(Format),
    FromInt { signed: bool, from: Width },
}

/// Arithmetic rounds to nearest, ties to even, unless it is `Directed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatOp {
    Add(Format),
    Sub(Format),
    Mul(Format),
    Div(Format),
    Sqrt(Format),
    Floor(Format),
    Ceil(Format),
    Trunc(Format),
    /// To the nearest integer, ties away from zero.
    Round(Format),
    RoundEven(Format),
    /// True for the `orderings` that are set: 1 equal, 2 greater, 4 less, 8 unordered.
    Compare {
        format: Format,
        orderings: u8,
    },
    Resize {
        from: Format,
        to: Format,
    },
    ToInt {
        signed: bool,
        from: Format,
        to: Width,
    },
    FromInt {
        signed: bool,
        from: Width,
        to: Format,
    },
    Directed(Inexact, Format, Direction),
}

impl FloatOp {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;

    /// The same operation in another rounding mode, or `None` if its result is always exact.
    pub fn directed(self, direction: Direction) -> Option<Self> {
        let op = match self {
            Self::Add(_) => Inexact::Add,
            Self::Sub(_) => Inexact::Sub,
            Self::Mul(_) => Inexact::Mul,
            Self::Div(_) => Inexact::Div,
            Self::Sqrt(_) => Inexact::Sqrt,
            Self::Resize { from, to } if to.precision() < from.precision() => Inexact::Resize(to),
            Self::FromInt { signed, from, .. } => Inexact::FromInt { signed, from },
            _ => return None,
        };
        Some(Self::Directed(op, self.format(), direction))
    }

    /// The same operation as it rounds to nearest, and the direction that this one has.
    pub const fn undirected(self) -> (Self, Option<Direction>) {
        let Self::Directed(op, format, direction) = self else { return (self, None) };
        let op = match op {
            Inexact::Add => Self::Add(format),
            Inexact::Sub => Self::Sub(format),
            Inexact::Mul => Self::Mul(format),
            Inexact::Div => Self::Div(format),
            Inexact::Sqrt => Self::Sqrt(format),
            Inexact::Resize(to) => Self::Resize { from: format, to },
            Inexact::FromInt { signed, from } => Self::FromInt { signed, from, to: format },
        };
        (op, Some(direction))
    }

    /// The format of the operands or, when they are integers, of the result.
    pub const fn format(self) -> Format {
        use FloatOp::*;
        match self {
            Add(format) | Sub(format) | Mul(format) | Div(format) | Sqrt(format) => format,
            Floor(format) | Ceil(format) | Trunc(format) | Round(format) | RoundEven(format) => format,
            Compare { format, .. } | Resize { from: format, .. } => format,
            ToInt { from: format, .. } | FromInt { to: format, .. } | Directed(_, format, _) => format,
        }
    }

    pub const fn operand_width(self) -> Width {
        match self.undirected().0 {
            FloatOp::FromInt { from, .. } => from,
            _ => self.format().width(),
        }
    }

    pub const fn result_width(self) -> Width {
        match self.undirected().0 {
            FloatOp::Compare { .. } => Width::BOOL,
            FloatOp::Resize { to, .. } => to.width(),
            FloatOp::ToInt { to, .. } => to,
            _ => self.format().width(),
        }
    }

    pub const fn is_unary(self) -> bool {
        use FloatOp::*;
        !matches!(self.undirected().0, Add(_) | Sub(_) | Mul(_) | Div(_) | Compare { .. })
    }

    /// A number that no other operation has.
    pub(crate) fn code(self) -> u64 {
        use FloatOp::*;
        let (variant, detail) = match self {
            Directed(.., direction) => return self.undirected().0.code() | (1 + direction as u64) << 21,
            Add(_) => (0, 0),
            Sub(_) => (1, 0),
            Mul(_) => (2, 0),
            Div(_) => (3, 0),
            Sqrt(_) => (4, 0),
            Floor(_) => (5, 0),
            Ceil(_) => (6, 0),
            Trunc(_) => (7, 0),
            Round(_) => (8, 0),
            RoundEven(_) => (9, 0),
            Compare { orderings, .. } => (10, orderings as u64),
            Resize { to, .. } => (11, to as u64),
            ToInt { signed, to, .. } => (12 + signed as u64, to.bits() as u64),
            FromInt { signed, from, .. } => (14 + signed as u64, from.bits() as u64),
        };
        variant << 16 | detail << 8 | self.format() as u64
    }
}

/// How compiled code turns a float into an integer, also where C leaves it undefined.
/// Every result is then cut to the integer's width.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// The largest magnitude of a negative integer part that converts.
    pub negative_limit: u128,
    /// The largest positive integer part that converts.
    pub positive_limit: u128,
    /// The result past `negative_limit`.
    pub below: u128,
    /// The result past `positive_limit`.
    pub above: u128,
    /// The result for a NaN, or `None` if it counts as the infinity of its sign.
    pub nan: Option<u128>,
}

impl Conversion {
    pub fn new(signed: bool, from: Format, to: Width) -> Conversion {
        let needed = to.bits() + u32::from(!signed);
        if from == Format::Quad || to.bits() > 64 {
            // A library routine, which saturates.
            let width = Width::new(to.bits().next_power_of_two().max(32));
            let (low, high) = match signed || to < width {
                true => (width.sign_bit(), width.mask() >> 1),
                false => (0, width.mask()),
            };
            return Conversion { negative_limit: low, positive_limit: high, below: low, above: high, nan: None };
        }
        // A signed instruction, whose every failure is the least integer. `u64` takes two of them.
        let narrowest = if from == Format::Extended { 16 } else { 32 };
        let least = Width::new(needed.next_power_of_two().clamp(narrowest, 64)).sign_bit();
        let above = if needed > 64 && from == Format::Extended { 0 } else { least };
        Conversion {
            negative_limit: least,
            positive_limit: if needed > 64 { to.mask() } else { least - 1 },
            below: least,
            above,
            nan: Some(above),
        }
    }
}
