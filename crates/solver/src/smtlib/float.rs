//! Float operations in SMT-LIB. Its theory has one NaN and no failed conversions, so those are spelled out on the bits.

use anabranch_expr::{Conversion, Direction, FloatOp, Format, Width};

use super::{Script, literal, slice};

/// The terms that describe one operand.
struct Operand<'a> {
    bits: &'a str,
    value: String,
    fraction: String,
    sign: String,
    nan: String,
    unsupported: String,
}

fn indices(format: Format) -> String {
    format!("{} {}", format.exponent_bits(), format.precision())
}

fn pattern(format: Format, bits: u128) -> String {
    literal(bits, format.width().bits())
}

impl Script {
    pub(super) fn float(&mut self, op: FloatOp, a: &str, b: &str) -> String {
        self.has_floats = true;
        let ((op, direction), format) = (op.undirected(), op.format());
        let mode = match direction {
            None => "RNE",
            Some(Direction::Down) => "RTN",
            Some(Direction::Up) => "RTP",
            Some(Direction::Zero) => "RTZ",
        };
        if let FloatOp::FromInt { signed, .. } = op {
            let convert = if signed { "to_fp" } else { "to_fp_unsigned" };
            return self.bits_of(format, &format!("((_ {convert} {}) {mode} {a})", indices(format)));
        }
        let (a, b) = (self.operand(format, a), self.operand(format, b));
        let (x, y) = (&a.value, &b.value);
        let value = match op {
            FloatOp::Compare { orderings, .. } => return compare(&a, &b, orderings),
            FloatOp::ToInt { signed, to, .. } => {
                return self.integer_part(format, &a, Conversion::new(signed, format, to), to);
            }
            FloatOp::Resize { to, .. } => return self.resize(format, to, mode, &a),
            FloatOp::Add(_) => format!("(fp.add {mode} {x} {y})"),
            FloatOp::Sub(_) => format!("(fp.sub {mode} {x} {y})"),
            FloatOp::Mul(_) => format!("(fp.mul {mode} {x} {y})"),
            FloatOp::Div(_) => format!("(fp.div {mode} {x} {y})"),
            FloatOp::Sqrt(_) => format!("(fp.sqrt {mode} {x})"),
            FloatOp::Floor(_) => format!("(fp.roundToIntegral RTN {x})"),
            FloatOp::Ceil(_) => format!("(fp.roundToIntegral RTP {x})"),
            FloatOp::Trunc(_) => format!("(fp.roundToIntegral RTZ {x})"),
            FloatOp::Round(_) => format!("(fp.roundToIntegral RNA {x})"),
            _ => format!("(fp.roundToIntegral RNE {x})"),
        };
        let number = self.bits_of(format, &value);
        let (p, q) = (&a.fraction, &b.fraction);
        let prefers_first = match (format, op) {
            (Format::Extended, _) => format!("(ite (= {p} {q}) (= {} #b0) (bvugt {p} {q}))", a.sign),
            (Format::Quad, FloatOp::Add(_) | FloatOp::Mul(_)) => format!("(bvuge {p} {q})"),
            (Format::Quad, _) => format!("(bvugt {p} {q})"),
            _ => "true".to_owned(),
        };
        let chosen = format!("(ite (and {} (or (not {}) {prefers_first})) {} {})", a.nan, b.nan, a.bits, b.bits);
        let quiet = pattern(format, format.quiet_bit());
        let result = format!("(ite (or {} {}) (bvor {chosen} {quiet}) {number})", a.nan, b.nan);
        format!("(ite (or {} {}) {} {result})", a.unsupported, b.unsupported, pattern(format, format.default_nan()))
    }

    fn define_float(&mut self, format: Format, term: &str) -> String {
        self.define_as(&format!("(_ FloatingPoint {})", indices(format)), term)
    }

    fn operand<'a>(&mut self, format: Format, bits: &'a str) -> Operand<'a> {
        let sign = slice(bits, format.width().bits() - 1, 1);
        let fraction = slice(bits, 0, format.precision() - 1);
        let mut field = slice(bits, format.stored_bits(), format.exponent_bits());
        let mut unsupported = "false".to_owned();
        if format == Format::Extended {
            let (leading, denormal) = (slice(bits, 63, 1), format!("(= {field} (_ bv0 15))"));
            unsupported = format!("(and (not {denormal}) (= {leading} #b0))");
            field = format!("(ite {denormal} ((_ zero_extend 14) {leading}) {field})");
        }
        let value = self.define_float(format, &format!("(fp {sign} {field} {fraction})"));
        Operand { bits, nan: format!("(or (fp.isNaN {value}) {unsupported})"), value, fraction, sign, unsupported }
    }

    /// The bits of a float term. The theory has no such function, so they are a new constant that converts back.
    fn bits_of(&mut self, format: Format, term: &str) -> String {
        let (value, name) = (self.define_float(format, term), self.fresh_name());
        self.line(format_args!("(declare-const {name} (_ BitVec {}))", format.exponent_bits() + format.precision()));
        self.line(format_args!("(assert (= ((_ to_fp {}) {name}) {value}))", indices(format)));
        let bits = match format {
            Format::Extended => {
                let leading = format!("(ite (= {} (_ bv0 15)) #b0 #b1)", slice(&name, 63, 15));
                format!("(concat {} (concat {leading} {}))", slice(&name, 63, 16), slice(&name, 0, 63))
            }
            _ => name,
        };
        format!("(ite (fp.isNaN {value}) {} {bits})", pattern(format, format.default_nan()))
    }

    fn resize(&mut self, from: Format, to: Format, mode: &str, a: &Operand) -> String {
        let number = self.bits_of(to, &format!("((_ to_fp {}) {mode} {})", indices(to), a.value));
        let kept = to.precision() - 1;
        let payload = slice(&format!("(concat {} {})", a.fraction, literal(0, kept)), from.precision() - 1, kept);
        let nan = format!("(concat {} ((_ zero_extend {}) {payload}))", a.sign, to.width().bits() - 1 - kept);
        let nan = format!("(bvor {nan} {})", pattern(to, to.infinity() | to.quiet_bit()));
        format!("(ite {} {} (ite {} {nan} {number}))", a.unsupported, pattern(to, to.default_nan()), a.nan)
    }

    fn integer_part(&mut self, format: Format, a: &Operand, conversion: Conversion, to: Width) -> String {
        let wide = |value: u128| literal(value, 128);
        let by_sign = |negative: &str, positive: &str| format!("(ite (= {} #b1) {negative} {positive})", a.sign);
        let whole = self.define(128, &format!("((_ fp.to_ubv 128) RTZ (fp.abs {}))", a.value));
        // 2^128, or infinity in a format that lacks it.
        let field = (format.bias() as u128 + 128).min((1 << format.exponent_bits()) - 1);
        let huge =
            format!("(fp #b0 {} {})", literal(field, format.exponent_bits()), literal(0, format.precision() - 1));
        let limit = by_sign(&wide(conversion.negative_limit), &wide(conversion.positive_limit));
        let fits = format!("(and (fp.lt (fp.abs {}) {huge}) (bvule {whole} {limit}))", a.value);
        let beyond = by_sign(&wide(conversion.below), &wide(conversion.above));
        let number = format!("(ite {fits} {} {beyond})", by_sign(&format!("(bvneg {whole})"), &whole));
        slice(&format!("(ite {} {} {number})", a.nan, conversion.nan.map_or(beyond, wide)), 0, to.bits())
    }
}

fn compare(a: &Operand, b: &Operand, orderings: u8) -> String {
    let [equal, greater, less, unordered] = [FloatOp::EQUAL, FloatOp::GREATER, FloatOp::LESS, FloatOp::UNORDERED]
        .map(|ordering| if orderings & ordering != 0 { "#b1" } else { "#b0" });
    let (x, y) = (&a.value, &b.value);
    let ordered = format!("(ite (fp.lt {x} {y}) {less} (ite (fp.gt {x} {y}) {greater} {equal}))");
    format!("(ite (or {} {}) {unordered} {ordered})", a.nan, b.nan)
}
