//! The values that a float can have. Rounding never reverses an order, so an operation's results lie between those that
//! it has at the ends of its operands' ranges.

use anabranch_expr::{FloatOp, Format};

/// Both zeros count as one number. If `low` is above `high`, it has none.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
    pub has_nan: bool,
}

/// Whether a double holds each value of the format.
pub(super) fn is_supported(format: Format) -> bool {
    matches!(format, Format::Single | Format::Double)
}

pub(super) fn number(format: Format, bits: u128) -> f64 {
    if format == Format::Single { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

fn bits(format: Format, number: f64) -> u128 {
    if format == Format::Single { (number as f32).to_bits().into() } else { number.to_bits().into() }
}

impl Range {
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, has_nan: true };
    const NAN: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, has_nan: true };

    pub fn of(number: f64) -> Self {
        if number.is_nan() { Self::NAN } else { Self { low: number, high: number, has_nan: false } }
    }

    pub fn has_numbers(self) -> bool {
        self.low <= self.high
    }

    fn has_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    fn has_infinity(self) -> bool {
        self.low.is_infinite() || self.high.is_infinite()
    }

    pub fn union(self, other: Self) -> Self {
        match (self.has_numbers(), other.has_numbers(), self.has_nan || other.has_nan) {
            (false, _, has_nan) => Self { has_nan, ..other },
            (_, false, has_nan) => Self { has_nan, ..self },
            (.., has_nan) => Self { low: self.low.min(other.low), high: self.high.max(other.high), has_nan },
        }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high), has_nan: self.has_nan && other.has_nan }
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub fn absolute(self) -> Self {
        let positive = Self { low: 0.0, ..Self::ALL };
        self.intersection(positive).union(self.negated().intersection(positive))
    }

    /// The floats that have one of these orderings to a number.
    pub fn compared_to(format: Format, number: f64, orderings: u8) -> Self {
        let (below, above) = match format {
            Format::Single => ((number as f32).next_down().into(), (number as f32).next_up().into()),
            _ => (number.next_down(), number.next_up()),
        };
        let sides = [
            (FloatOp::LESS, f64::NEG_INFINITY, below),
            (FloatOp::EQUAL, number, number),
            (FloatOp::GREATER, above, f64::INFINITY),
        ];
        let sides = sides.into_iter().filter(|side| orderings & side.0 != 0);
        let none = Self { has_nan: orderings & FloatOp::UNORDERED != 0, ..Self::NAN };
        if number.is_nan() {
            Self::ALL
        } else {
            sides.fold(none, |all, (_, low, high)| all.union(Self { low, high, has_nan: false }))
        }
    }

    /// Those that a value of this range can have to one of the other.
    pub fn orderings(self, other: Self) -> u8 {
        let both = self.has_numbers() && other.has_numbers();
        let cases = [
            (FloatOp::LESS, both && self.low < other.high),
            (FloatOp::EQUAL, both && self.intersection(other).has_numbers()),
            (FloatOp::GREATER, both && self.high > other.low),
            (FloatOp::UNORDERED, self.has_nan || other.has_nan),
        ];
        cases.into_iter().filter(|case| case.1).map(|case| case.0).sum()
    }

    /// For an operation from floats to a float of this format. A unary one has its operand twice.
    pub fn apply(op: FloatOp, result: Format, a: Self, b: Self) -> Self {
        let has_nan = a.has_nan || b.has_nan;
        let ends = match op {
            _ if !a.has_numbers() || !b.has_numbers() => return Self::NAN,
            FloatOp::Div(_) if b.has_zero() => return Self::ALL,
            FloatOp::Mul(_) if a.has_zero() && b.has_infinity() || b.has_zero() && a.has_infinity() => {
                return Self::ALL;
            }
            FloatOp::Sqrt(_) if a.low < 0.0 => return Self { low: 0.0, ..Self::ALL },
            _ => [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)],
        };
        let ends = ends.map(|(a, b)| Self::of(number(result, op.apply(bits(op.format(), a), bits(op.format(), b)))));
        if ends.iter().any(|end| end.has_nan) {
            Self::ALL
        } else {
            ends.into_iter().fold(Self { has_nan, ..Self::NAN }, Self::union)
        }
    }

    /// Two smaller ranges that have all its values, unless it has only one.
    pub fn halves(self, format: Format) -> Option<[Self; 2]> {
        if self.has_nan {
            return self.has_numbers().then_some([Self { has_nan: false, ..self }, Self::NAN]);
        }
        let largest = number(format, format.infinity() - 1);
        let (low, high) = (self.low.max(-largest), self.high.min(largest));
        let middle = match () {
            _ if low < 0.0 && 0.0 < high => 0.0,
            // A range of many magnitudes is halved in their number.
            _ if high.max(-low) > 1e6 * (1.0 + low.max(-high)) => {
                (high.max(-low).sqrt() * (1.0 + low.max(-high)).sqrt()).copysign(low + high)
            }
            _ => low / 2.0 + high / 2.0,
        };
        let middle = number(format, bits(format, middle));
        (self.low < middle && middle < self.high)
            .then_some([Self { high: middle, ..self }, Self { low: middle, ..self }])
    }
}
