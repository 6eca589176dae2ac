//! Computes float operations. NaNs follow the rules written here, since neither Rust nor APFloat promises x86's.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::{Conversion, Direction, FloatOp, Format};
use crate::Width;

/// Evaluates `$body` with `$soft` naming the software type of `$format`.
macro_rules! with_type {
    ($format:expr, $soft:ident => $body:expr) => {
        with_type!($format, $soft => $body; Half Half, Single Single, Double Double, Extended X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $soft:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $format {
            $(Format::$variant => {
                type $soft = $type;
                $body
            })*
        }
    };
}

/// The result from the host's own arithmetic, unless it involves a NaN or needs more care.
macro_rules! native {
    ($op:expr, $a:expr, $b:expr, $float:ty) => {{
        let (x, y) = (<$float>::from_bits($a as _), <$float>::from_bits($b as _));
        let number = |value: $float| (!value.is_nan()).then(|| value.to_bits() as u128);
        match $op {
            FloatOp::Add(_) => number(x + y),
            FloatOp::Sub(_) => number(x - y),
            FloatOp::Mul(_) => number(x * y),
            FloatOp::Div(_) => number(x / y),
            FloatOp::Sqrt(_) => number(x.sqrt()),
            FloatOp::Floor(_) => number(x.floor()),
            FloatOp::Ceil(_) => number(x.ceil()),
            FloatOp::Trunc(_) => number(x.trunc()),
            FloatOp::Round(_) => number(x.round()),
            FloatOp::RoundEven(_) => number(x.round_ties_even()),
            FloatOp::Compare { orderings, .. } => Some(is_among(x.partial_cmp(&y), orderings)),
            FloatOp::Resize { to: Format::Single, .. } if !x.is_nan() => Some((x as f32).to_bits().into()),
            FloatOp::Resize { to: Format::Double, .. } if !x.is_nan() => Some((x as f64).to_bits().into()),
            FloatOp::ToInt { signed, to, .. } if (signed || x >= 0.0) && to.bits() <= 64 => {
                (x.abs() < to.sign_bit() as u64 as $float).then(|| x as i64 as u128 & to.mask())
            }
            FloatOp::FromInt { signed: true, from, .. } if from.bits() <= 64 => {
                number(from.signed($a) as i64 as $float)
            }
            FloatOp::FromInt { signed: false, from, .. } if from.bits() <= 64 => number($a as u64 as $float),
            _ => None,
        }
    }};
}

impl FloatOp {
    /// A unary operation ignores `b`.
    #[inline]
    pub fn apply(self, a: u128, b: u128) -> u128 {
        let quick = match self.format() {
            Format::Single => native!(self, a, b, f32),
            Format::Double => native!(self, a, b, f64),
            _ => None,
        };
        quick.unwrap_or_else(|| {
            self.undirected().0.apply_in_software(self.round(), a, if self.is_unary() { a } else { b })
        })
    }

    fn round(self) -> Round {
        match self.undirected().1 {
            None => Round::NearestTiesToEven,
            Some(Direction::Down) => Round::TowardNegative,
            Some(Direction::Up) => Round::TowardPositive,
            Some(Direction::Zero) => Round::TowardZero,
        }
    }

    #[inline(never)]
    fn apply_in_software(self, round: Round, a: u128, b: u128) -> u128 {
        let format = self.format();
        match self {
            FloatOp::FromInt { signed: true, from, .. } => {
                with_type!(format, F => F::from_i128_r(from.signed(a), round).value.to_bits())
            }
            FloatOp::FromInt { .. } => with_type!(format, F => F::from_u128_r(a, round).value.to_bits()),
            FloatOp::ToInt { signed, to, .. } => to_integer(format, a, Conversion::new(signed, format, to)) & to.mask(),
            FloatOp::Resize { from, to } if from == to => a,
            FloatOp::Resize { from, to } => resize(from, to, round, a),
            FloatOp::Compare { orderings, .. } if format.is_nan(a) || format.is_nan(b) => is_among(None, orderings),
            FloatOp::Compare { orderings, .. } => {
                is_among(with_type!(format, F => format.load::<F>(a).partial_cmp(&format.load(b))), orderings)
            }
            _ if format.is_nan(a) || format.is_nan(b) => self.propagate_nan(a, b),
            _ => with_type!(format, F => self.arithmetic::<F>(round, a, b)),
        }
    }

    fn arithmetic<F: Float>(self, round: Round, a: u128, b: u128) -> u128 {
        let format = self.format();
        let (x, y) = (format.load::<F>(a), format.load::<F>(b));
        let result = match self {
            FloatOp::Add(_) => x.add_r(y, round).value,
            FloatOp::Sub(_) => x.sub_r(y, round).value,
            FloatOp::Mul(_) => x.mul_r(y, round).value,
            FloatOp::Div(_) => x.div_r(y, round).value,
            FloatOp::Sqrt(_) => square_root(format, round, x),
            FloatOp::Floor(_) => x.round_to_integral(Round::TowardNegative).value,
            FloatOp::Ceil(_) => x.round_to_integral(Round::TowardPositive).value,
            FloatOp::Trunc(_) => x.round_to_integral(Round::TowardZero).value,
            FloatOp::Round(_) => x.round_to_integral(Round::NearestTiesToAway).value,
            _ => x.round_to_integral(Round::NearestTiesToEven).value,
        };
        if result.is_nan() { format.default_nan() } else { result.to_bits() }
    }

    /// Of two NaNs, SSE keeps the first. The x87 and libgcc keep the larger fraction, and differ on ties.
    fn propagate_nan(self, a: u128, b: u128) -> u128 {
        let format = self.format();
        if format.is_unsupported(a) || format.is_unsupported(b) {
            return format.default_nan();
        }
        let first = if format.is_nan(a) && format.is_nan(b) {
            match (format, (a & format.fraction_mask()).cmp(&(b & format.fraction_mask()))) {
                (Format::Extended, Ordering::Equal) => a < b,
                (Format::Quad, Ordering::Equal) => matches!(self, FloatOp::Add(_) | FloatOp::Mul(_)),
                (Format::Extended | Format::Quad, order) => order.is_gt(),
                _ => true,
            }
        } else {
            format.is_nan(a)
        };
        format.quiet_bit() | if first { a } else { b }
    }
}

impl Format {
    fn exponent_field(self, bits: u128) -> u128 {
        (bits & !self.width().sign_bit()) >> self.stored_bits()
    }

    /// The x87 refuses a number that has an exponent but no leading one.
    fn is_unsupported(self, bits: u128) -> bool {
        self == Format::Extended && self.exponent_field(bits) != 0 && bits >> 63 & 1 == 0
    }

    fn is_nan(self, bits: u128) -> bool {
        bits & !self.width().sign_bit() > self.infinity() || self.is_unsupported(bits)
    }

    fn load<F: Float>(self, bits: u128) -> F {
        // The x87 reads a denormal with a leading one as if its exponent were 1.
        let pseudo_denormal = self == Format::Extended && self.exponent_field(bits) == 0 && bits >> 63 & 1 == 1;
        F::from_bits(bits | u128::from(pseudo_denormal) << 64)
    }
}

#[inline]
fn is_among(order: Option<Ordering>, orderings: u8) -> u128 {
    let bit = match order {
        Some(Ordering::Equal) => FloatOp::EQUAL,
        Some(Ordering::Greater) => FloatOp::GREATER,
        Some(Ordering::Less) => FloatOp::LESS,
        None => FloatOp::UNORDERED,
    };
    (orderings & bit != 0).into()
}

fn resize(from: Format, to: Format, round: Round, a: u128) -> u128 {
    if from.is_unsupported(a) {
        return to.default_nan();
    }
    if from.is_nan(a) {
        let sign = if a & from.width().sign_bit() == 0 { 0 } else { to.width().sign_bit() };
        let payload = (a & from.fraction_mask()) << (128 - from.precision()) >> (128 - to.precision());
        return sign | to.infinity() | to.quiet_bit() | payload;
    }
    // Every value is exact as a quad, so this rounds once.
    let exact: Quad = with_type!(from, F => from.load::<F>(a).convert(&mut false).value);
    with_type!(to, F => FloatConvert::<F>::convert_r(exact, round, &mut false).value.to_bits())
}

fn to_integer(format: Format, a: u128, conversion: Conversion) -> u128 {
    let negative = a & format.width().sign_bit() != 0;
    let (limit, beyond) = match negative {
        true => (conversion.negative_limit, conversion.below),
        false => (conversion.positive_limit, conversion.above),
    };
    if format.is_nan(a) {
        return conversion.nan.unwrap_or(beyond);
    }
    let whole = with_type!(format, F => format.load::<F>(a).abs().to_u128(Width::W128.bits() as usize));
    if whole.status.contains(rustc_apfloat::Status::INVALID_OP) || whole.value > limit {
        beyond
    } else if negative {
        whole.value.wrapping_neg()
    } else {
        whole.value
    }
}

/// Digit by digit, to one bit more than the precision and a sticky bit.
fn square_root<F: Float>(format: Format, round: Round, x: F) -> F {
    if x.is_zero() || x.is_pos_infinity() {
        return x;
    }
    if x.is_negative() {
        return F::NAN;
    }
    let precision = format.precision() as i32;
    let exponent = x.ilogb();
    let significand = x.scalbn(-exponent).to_bits() & format.fraction_mask() | 1 << (precision - 1);
    // The top two bits of `digits` are the integer part of a number in [1, 4).
    let mut digits = significand << (127 - precision + (exponent & 1));
    let (mut root, mut rest) = (0u128, 0u128);
    for _ in 0..=precision {
        rest = rest << 2 | digits >> 126;
        digits <<= 2;
        let trial = root << 2 | 1;
        root <<= 1;
        if rest >= trial {
            rest -= trial;
            root |= 1;
        }
    }
    F::from_u128_r(root << 1 | u128::from(rest != 0), round).value.scalbn((exponent >> 1) - precision - 1)
}
