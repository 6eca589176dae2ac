//! Circuits for float operations. They give the same bits as `FloatOp::apply`.

use anabranch_expr::{Conversion, Direction, FloatOp, Format};

use super::words::{Word, constant, not, resized, top, top_aligned};
use super::{Bit, Circuit};

/// Enough for the signed exponent of any exact product or quotient.
const EXPONENT_BITS: usize = 18;

/// A finite value. The top bit of the significand is worth `2^(exponent - bias)`.
struct Number {
    sign: Bit,
    exponent: Word,
    significand: Word,
}

struct Operand<'a> {
    bits: &'a [Bit],
    number: Number,
    zero: Bit,
    infinite: Bit,
    /// Also set when `unsupported` is.
    nan: Bit,
    /// An x87 value that has an exponent but no leading one.
    unsupported: Bit,
}

struct Builder<'c> {
    circuit: &'c mut Circuit,
    format: Format,
    direction: Option<Direction>,
}

fn exponent(value: i32) -> Word {
    constant(value as u128, EXPONENT_BITS)
}

pub(super) fn operation(circuit: &mut Circuit, op: FloatOp, a: &[Bit], b: &[Bit]) -> Word {
    let (op, direction) = op.undirected();
    let mut builder = Builder { circuit, format: op.format(), direction };
    if let FloatOp::FromInt { signed, .. } = op {
        let magnitude = if signed { builder.circuit.magnitude(a) } else { a.to_vec() };
        return builder.integer(if signed { top(a) } else { Bit::FALSE }, magnitude);
    }
    let (mut a, mut b) = (builder.unpack(a), builder.unpack(b));
    let result = match op {
        FloatOp::Compare { orderings, .. } => return vec![builder.compare(&a, &b, orderings)],
        FloatOp::ToInt { signed, from, to } => {
            return builder.integer_part(&a, Conversion::new(signed, from, to), to.bits() as usize);
        }
        FloatOp::Resize { to, .. } => return builder.resize(&mut a, to),
        FloatOp::Add(_) => builder.add(&a, &b),
        FloatOp::Sub(_) => {
            b.number.sign = !b.number.sign;
            builder.add(&a, &b)
        }
        FloatOp::Mul(_) => builder.multiply(&mut a, &mut b),
        FloatOp::Div(_) => builder.divide(&mut a, &mut b),
        FloatOp::Sqrt(_) => builder.square_root(&mut a),
        _ => builder.round_to_integer(op, &a),
    };
    builder.propagate_nan(op, &a, &b, &result)
}

impl Builder<'_> {
    fn precision(&self) -> usize {
        self.format.precision() as usize
    }

    fn pattern(&self, bits: u128) -> Word {
        constant(bits, self.format.width().bits() as usize)
    }

    fn unpack<'a>(&mut self, bits: &'a [Bit]) -> Operand<'a> {
        let fraction = &bits[..self.precision() - 1];
        let field = &bits[self.format.stored_bits() as usize..bits.len() - 1];
        let c = &mut *self.circuit;
        let (normal, special, has_fraction) = (c.any(field), c.all(field), c.any(fraction));
        let leading = if self.format == Format::Extended { bits[fraction.len()] } else { normal };
        let unsupported = c.and(normal, !leading);
        let proper_nan = c.and(special, has_fraction);
        // A denormal has the scale of exponent 1.
        let mut exponent = resized(field, EXPONENT_BITS, Bit::FALSE);
        exponent[0] = c.or(exponent[0], !normal);
        Operand {
            bits,
            number: Number { sign: top(bits), exponent, significand: [fraction, &[leading]].concat() },
            zero: c.and(!leading, !has_fraction),
            infinite: c.and(special, !has_fraction),
            nan: c.or(proper_nan, unsupported),
            unsupported,
        }
    }

    /// Moves the leading one, which is at most `reach` places down, to the top.
    fn normalize(&mut self, number: &mut Number, reach: usize) {
        let len = number.significand.len();
        let mut distance = exponent(0);
        for stage in (0..reach.checked_ilog2().map_or(0, |log| log as usize + 1)).rev() {
            let (kept, leaving) = number.significand.split_at(len - (1 << stage));
            distance[stage] = !self.circuit.any(leaving);
            number.significand = self.circuit.select(distance[stage], &top_aligned(kept, len), &number.significand);
        }
        number.exponent = self.circuit.subtract(&number.exponent, &distance);
    }

    /// Shifts right, and keeps in the lowest bit whether anything was lost.
    fn shift_sticky(&mut self, word: &[Bit], count: &[Bit]) -> Word {
        let (mut word, lost) = self.circuit.shift_right(word, count, Bit::FALSE);
        word[0] = self.circuit.or(word[0], lost);
        word
    }

    /// A normalized number as a float: the nearest, ties to even, or the next in the direction.
    fn round(&mut self, number: &Number) -> Word {
        let (precision, field_bits) = (self.precision(), self.format.exponent_bits() as usize);
        let mut significand = top_aligned(&number.significand, precision + 2);
        let cut = number.significand.len().saturating_sub(precision + 1);
        significand[0] = self.circuit.any(&number.significand[..cut]);

        let denormal = self.circuit.signed_less(&number.exponent, &exponent(1));
        let deficit = self.circuit.subtract(&exponent(1), &number.exponent);
        let count = self.circuit.select(denormal, &deficit, &exponent(0));
        let significand = self.shift_sticky(&significand, &count);

        // A carry out of the fraction steps the exponent, also from denormal to normal and on to infinity.
        let c = &mut *self.circuit;
        let field = c.select(top(&significand), &number.exponent[..field_bits], &constant(0, field_bits));
        let odd_or_more = c.or(significand[0], significand[2]);
        let away = self.direction.map(|it| match it {
            Direction::Down => number.sign,
            Direction::Up => !number.sign,
            Direction::Zero => Bit::FALSE,
        });
        let inexact = away.map(|_| c.or(significand[0], significand[1]));
        let up = c.and(inexact.unwrap_or(significand[1]), away.unwrap_or(odd_or_more));
        let mut bits = c.increment_if(up, &[&significand[2..precision + 1], &field].concat());
        if self.format == Format::Extended {
            let leading = c.any(&bits[precision - 1..]);
            bits.insert(precision - 1, leading);
        }
        let fits = c.signed_less(&number.exponent, &exponent((1 << field_bits) - 1));
        let overflows = c.and(!fits, top(&number.significand));
        bits.push(number.sign);
        let stays_finite = c.and(overflows, !away.unwrap_or(Bit::TRUE));
        let bits = self.override_with(overflows, self.format.infinity(), number.sign, &bits);
        let greatest = (self.format.width().mask() >> 1) - (1 << self.format.stored_bits());
        self.override_with(stays_finite, greatest, number.sign, &bits)
    }

    fn override_with(&mut self, condition: Bit, magnitude: u128, sign: Bit, otherwise: &[Bit]) -> Word {
        let mut special = self.pattern(magnitude);
        special[otherwise.len() - 1] = sign;
        self.circuit.select(condition, &special, otherwise)
    }

    fn nan_if(&mut self, invalid: Bit, otherwise: &[Bit]) -> Word {
        self.override_with(invalid, self.format.default_nan(), Bit::TRUE, otherwise)
    }

    fn propagate_nan(&mut self, op: FloatOp, a: &Operand, b: &Operand, otherwise: &[Bit]) -> Word {
        let fraction = ..self.precision() - 1;
        let c = &mut *self.circuit;
        let prefers_first = match (self.format, op) {
            (Format::Extended, _) => {
                let key = |x: &Operand| [&[!top(x.bits)], &x.bits[fraction]].concat();
                c.less(&key(b), &key(a))
            }
            (Format::Quad, FloatOp::Add(_) | FloatOp::Mul(_)) => !c.less(&a.bits[fraction], &b.bits[fraction]),
            (Format::Quad, _) => c.less(&b.bits[fraction], &a.bits[fraction]),
            _ => Bit::TRUE,
        };
        let wins = c.or(!b.nan, prefers_first);
        let first = c.and(a.nan, wins);
        let mut nan = c.select(first, a.bits, b.bits);
        nan[fraction.end - 1] = Bit::TRUE;
        let (either, unsupported) = (c.or(a.nan, b.nan), c.or(a.unsupported, b.unsupported));
        let result = c.select(either, &nan, otherwise);
        self.nan_if(unsupported, &result)
    }

    fn smaller_magnitude(&mut self, a: &Number, b: &Number) -> Bit {
        let key = |x: &Number| [&x.significand[..], &x.exponent].concat();
        self.circuit.less(&key(a), &key(b))
    }

    fn compare(&mut self, a: &Operand, b: &Operand, orderings: u8) -> Bit {
        let (x, y) = (&a.number, &b.number);
        let (smaller, larger) = (self.smaller_magnitude(x, y), self.smaller_magnitude(y, x));
        let c = &mut *self.circuit;
        let (unordered, zeros, opposite) = (c.or(a.nan, b.nan), c.and(a.zero, b.zero), c.xor(x.sign, y.sign));
        let [less, greater] = [(x.sign, smaller, larger), (y.sign, larger, smaller)].map(|(negative, inner, outer)| {
            let same_sign = c.choose(negative, outer, inner);
            let beyond = c.choose(opposite, negative, same_sign);
            c.and(beyond, !zeros)
        });
        let accepts = |ordering| Bit::from(orderings & ordering != 0);
        let not_less = c.choose(greater, accepts(FloatOp::GREATER), accepts(FloatOp::EQUAL));
        let ordered = c.choose(less, accepts(FloatOp::LESS), not_less);
        c.choose(unordered, accepts(FloatOp::UNORDERED), ordered)
    }

    fn add(&mut self, a: &Operand, b: &Operand) -> Word {
        let (x, y) = (&a.number, &b.number);
        let swap = self.smaller_magnitude(x, y);
        let [large, small] = [(x, y), (y, x)].map(|(kept, swapped)| Number {
            sign: self.circuit.choose(swap, swapped.sign, kept.sign),
            exponent: self.circuit.select(swap, &swapped.exponent, &kept.exponent),
            significand: self.circuit.select(swap, &swapped.significand, &kept.significand),
        });
        // A guard, a round and a sticky bit below, and room for a carry above.
        let len = self.precision() + 4;
        let widened = |x: &Number| resized(&top_aligned(&x.significand, len - 1), len, Bit::FALSE);
        let gap = self.circuit.subtract(&large.exponent, &small.exponent);
        let aligned = self.shift_sticky(&widened(&small), &gap[..self.format.exponent_bits() as usize]);

        let c = &mut *self.circuit;
        let opposite = c.xor(x.sign, y.sign);
        let addend: Word = aligned.iter().map(|&bit| c.xor(bit, opposite)).collect();
        let significand = c.add_with_carry(&widened(&large), &addend, opposite).0;
        let sign_of_zero =
            if self.direction == Some(Direction::Down) { c.or(x.sign, y.sign) } else { c.and(x.sign, y.sign) };
        let nonzero = c.any(&significand);
        let sign = c.choose(nonzero, large.sign, sign_of_zero);
        let mut sum = Number { sign, exponent: c.increment_if(Bit::TRUE, &large.exponent), significand };
        let (infinite, invalid) = (c.or(a.infinite, b.infinite), c.all(&[a.infinite, b.infinite, opposite]));
        self.normalize(&mut sum, len - 1);
        self.finish(&sum, infinite, invalid)
    }

    fn finish(&mut self, number: &Number, infinite: Bit, invalid: Bit) -> Word {
        let finite = self.round(number);
        let result = self.override_with(infinite, self.format.infinity(), number.sign, &finite);
        self.nan_if(invalid, &result)
    }

    fn multiply(&mut self, a: &mut Operand, b: &mut Operand) -> Word {
        let precision = self.precision();
        self.normalize(&mut a.number, precision - 1);
        self.normalize(&mut b.number, precision - 1);
        let (c, x, y) = (&mut *self.circuit, &a.number, &b.number);
        let widened = |x: &Number| resized(&x.significand, 2 * precision, Bit::FALSE);
        let exponents = c.add(&x.exponent, &y.exponent);
        let mut product = Number {
            sign: c.xor(x.sign, y.sign),
            exponent: c.add(&exponents, &exponent(1 - self.format.bias())),
            significand: c.multiply(&widened(x), &widened(y)),
        };
        let (infinite, zero) = (c.or(a.infinite, b.infinite), c.or(a.zero, b.zero));
        let invalid = c.and(infinite, zero);
        self.normalize(&mut product, 1);
        self.finish(&product, infinite, invalid)
    }

    fn divide(&mut self, a: &mut Operand, b: &mut Operand) -> Word {
        let precision = self.precision();
        self.normalize(&mut a.number, precision - 1);
        self.normalize(&mut b.number, precision - 1);
        let (c, x, y) = (&mut *self.circuit, &a.number, &b.number);
        // Half the dividend is less than the divisor, so the first digit is the units.
        let half = resized(&x.significand[1..], precision, Bit::FALSE);
        let (digits, rest) = c.long_division(half, &top_aligned(&x.significand[..1], precision + 2), &y.significand);
        let exponents = c.subtract(&x.exponent, &y.exponent);
        let mut quotient = Number {
            sign: c.xor(x.sign, y.sign),
            exponent: c.add(&exponents, &exponent(self.format.bias())),
            significand: [&[c.any(&rest)], &digits[..]].concat(),
        };
        let (zeros, infinities) = (c.and(a.zero, b.zero), c.and(a.infinite, b.infinite));
        let (infinite, invalid) = (c.or(a.infinite, b.zero), c.or(zeros, infinities));
        quotient.significand = c.select(b.infinite, &constant(0, precision + 3), &quotient.significand);
        self.normalize(&mut quotient, 1);
        self.finish(&quotient, infinite, invalid)
    }

    fn square_root(&mut self, a: &mut Operand) -> Word {
        let precision = self.precision();
        self.normalize(&mut a.number, precision - 1);
        let (c, x) = (&mut *self.circuit, &a.number);
        // Twice the bias is even, so this has the parity of the true exponent, and its half is biased.
        let doubled = c.add(&x.exponent, &exponent(self.format.bias()));
        let odd = top_aligned(&x.significand, 2 * precision + 2);
        let radicand = c.select(doubled[0], &odd, &resized(&odd[1..], odd.len(), Bit::FALSE));
        let (mut root, mut rest) = (Word::new(), Word::new());
        for pair in radicand.chunks(2).rev() {
            let len = root.len() + 3;
            rest = resized(&[pair, &rest].concat(), len, Bit::FALSE);
            let trial = resized(&[&[Bit::TRUE, Bit::FALSE], &root[..]].concat(), len, Bit::FALSE);
            let (difference, fits) = c.add_with_carry(&rest, &not(&trial), Bit::TRUE);
            rest = c.select(fits, &difference, &rest);
            root.insert(0, fits);
        }
        root.insert(0, c.any(&rest));
        let invalid = c.and(x.sign, !a.zero);
        let root =
            Number { sign: x.sign, exponent: resized(&doubled[1..], EXPONENT_BITS, Bit::FALSE), significand: root };
        self.finish(&root, a.infinite, invalid)
    }

    fn round_to_integer(&mut self, op: FloatOp, a: &Operand) -> Word {
        let (x, precision) = (&a.number, self.precision());
        let fraction_bits = self.circuit.subtract(&exponent(self.format.bias() + precision as i32 - 1), &x.exponent);
        let shifted = self.shift_sticky(&top_aligned(&x.significand, precision + 2), &fraction_bits);
        let (sticky, half, whole) = (shifted[0], shifted[1], &shifted[2..]);
        let c = &mut *self.circuit;
        let (inexact, odd_or_more) = (c.or(half, sticky), c.or(whole[0], sticky));
        let up = match op {
            FloatOp::Floor(_) => c.and(inexact, x.sign),
            FloatOp::Ceil(_) => c.and(inexact, !x.sign),
            FloatOp::Round(_) => half,
            FloatOp::RoundEven(_) => c.and(half, odd_or_more),
            _ => Bit::FALSE,
        };
        let magnitude = c.increment_if(up, whole);
        let rounded = self.integer(x.sign, magnitude);
        self.circuit.select(top(&fraction_bits), a.bits, &rounded)
    }

    fn integer(&mut self, sign: Bit, magnitude: Word) -> Word {
        let reach = magnitude.len() - 1;
        let mut number = Number { sign, exponent: exponent(self.format.bias() + reach as i32), significand: magnitude };
        self.normalize(&mut number, reach);
        self.round(&number)
    }

    fn integer_part(&mut self, a: &Operand, conversion: Conversion, result_len: usize) -> Word {
        let len = (conversion.negative_limit | conversion.positive_limit).ilog2() as usize + 1;
        let (c, x) = (&mut *self.circuit, &a.number);
        let count = c.subtract(&exponent(self.format.bias() + len as i32 - 1), &x.exponent);
        let whole = c.shift_right(&top_aligned(&x.significand, len), &count, Bit::FALSE).0;
        let limit =
            c.select(x.sign, &constant(conversion.negative_limit, len), &constant(conversion.positive_limit, len));
        let past_limit = c.less(&limit, &whole);
        let fails = c.any(&[past_limit, top(&count), a.infinite, a.nan]);
        let mut failure = c.select(x.sign, &constant(conversion.below, len), &constant(conversion.above, len));
        if let Some(value) = conversion.nan {
            failure = c.select(a.nan, &constant(value, len), &failure);
        }
        let value = c.negate_if(x.sign, &whole);
        c.select(fails, &failure[..result_len], &value[..result_len])
    }

    fn resize(mut self, a: &mut Operand, to: Format) -> Word {
        let (from, fraction) = (self.format, &a.bits[..self.precision() - 1]);
        self.normalize(&mut a.number, fraction.len());
        self.format = to;
        a.number.exponent = self.circuit.add(&a.number.exponent, &exponent(to.bias() - from.bias()));
        let number = self.finish(&a.number, a.infinite, Bit::FALSE);
        let payload = top_aligned(fraction, self.precision() - 1);
        let mut nan = self.pattern(to.default_nan());
        nan[..payload.len() - 1].copy_from_slice(&payload[..payload.len() - 1]);
        nan[number.len() - 1] = a.number.sign;
        let result = self.circuit.select(a.nan, &nan, &number);
        self.nan_if(a.unsupported, &result)
    }
}
