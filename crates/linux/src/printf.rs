//! `printf` of a symbolic number. The format and the value are logged and rendered for each test, so that a path
//! does not fork on digits.

use anabranch_expr::{Expr, Predicate};
use anabranch_machine::word;
use anabranch_pack::Pack;

const LEFT: u8 = 1;
const PLUS: u8 = 2;
const SPACE: u8 = 4;
const ALTERNATE: u8 = 8;
const ZEROS: u8 = 16;
/// The caller says that it does not use the length.
const LENGTH_UNUSED: u8 = 32;
/// The nodes of a number that are looked at to learn how large it can be.
const FACTS_FUEL: u32 = 16;
/// Wider fields are left to the C library.
const MAX_FIELD: i32 = 4096;

/// One conversion of `printf`, for a 64-bit integer or a double.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub struct NumberFormat {
    conversion: u8,
    flags: u8,
    width: usize,
    precision: Option<usize>,
}

impl NumberFormat {
    /// `None` for a conversion that the C library must do itself. A negative precision stands for none.
    pub fn new(conversion: u8, flags: u8, width: i32, precision: i32) -> Option<Self> {
        let fits = (0..=MAX_FIELD).contains(&width) && precision <= MAX_FIELD && b"diuoxXfFeEgG".contains(&conversion);
        fits.then(|| Self { conversion, flags, width: width as usize, precision: precision.try_into().ok() })
    }

    /// The length of the number's text, unless it is a float. Any value will do if the length is not `used`.
    pub fn length(self, number: &Expr, used: bool) -> Option<Expr> {
        match used && !self.has(LENGTH_UNUSED) {
            false => Some(word(0)),
            true => (!self.is_float()).then(|| self.integer_length(number)),
        }
    }

    fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    fn is_signed(self) -> bool {
        !b"uoxX".contains(&self.conversion)
    }

    fn is_float(self) -> bool {
        b"feg".contains(&self.conversion.to_ascii_lowercase())
    }

    fn radix(self) -> u64 {
        match self.conversion {
            b'o' => 8,
            b'x' | b'X' => 16,
            _ => 10,
        }
    }

    pub fn render(self, bits: u64) -> Vec<u8> {
        let negative = self.is_signed() && (bits as i64) < 0;
        let (digits, pads_with_zeros) = match f64::from_bits(bits).abs() {
            _ if !self.is_float() => {
                (self.integer(if negative { bits.wrapping_neg() } else { bits }), self.precision.is_none())
            }
            magnitude if magnitude.is_finite() => (self.float(magnitude), true),
            magnitude => (if magnitude.is_nan() { "nan" } else { "inf" }.to_owned(), false),
        };
        let prefix = match self.is_signed() {
            true if negative => "-",
            true if self.has(PLUS) => "+",
            true if self.has(SPACE) => " ",
            false if self.radix() == 16 && self.has(ALTERNATE) && bits != 0 => "0x",
            _ => "",
        };
        let missing = self.width.saturating_sub(prefix.len() + digits.len());
        let text = match () {
            () if self.has(LEFT) => format!("{prefix}{digits}{}", " ".repeat(missing)),
            () if self.has(ZEROS) && pads_with_zeros => format!("{prefix}{}{digits}", "0".repeat(missing)),
            () => format!("{}{prefix}{digits}", " ".repeat(missing)),
        };
        if self.conversion.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }.into_bytes()
    }

    fn integer(self, magnitude: u64) -> String {
        let digits = match self.radix() {
            _ if magnitude == 0 => String::new(),
            8 => format!("{magnitude:o}"),
            16 => format!("{magnitude:x}"),
            _ => magnitude.to_string(),
        };
        let least =
            self.precision.unwrap_or(1).max(digits.len() + usize::from(self.radix() == 8 && self.has(ALTERNATE)));
        format!("{digits:0>least$}")
    }

    fn float(self, magnitude: f64) -> String {
        let scientific = |decimals: usize| {
            let text = format!("{magnitude:.decimals$e}");
            let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (mantissa.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let (style, precision) = (self.conversion.to_ascii_lowercase(), self.precision.unwrap_or(6));
        let (mut digits, exponent) =
            match (style, scientific(if style == b'g' { precision.max(1) - 1 } else { precision })) {
                (b'f', _) => (format!("{magnitude:.precision$}"), None),
                (b'g', (_, exponent)) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    (format!("{magnitude:.0$}", (precision.max(1) as i32 - 1 - exponent) as usize), None)
                }
                (_, (mantissa, exponent)) => (mantissa, Some(exponent)),
            };
        if self.has(ALTERNATE) && !digits.contains('.') {
            digits.push('.');
        } else if !self.has(ALTERNATE) && style == b'g' && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        exponent.map_or(digits.clone(), |exponent| format!("{digits}e{exponent:+03}"))
    }

    /// The length of an integer's text. It changes only at the powers of the radix.
    fn integer_length(self, number: &Expr) -> Expr {
        let greatest = number.facts_given(&|_| None, &mut { FACTS_FUEL }).max;
        let by_magnitude = |magnitude: &Expr, sign: u64| {
            let length = |at: u64| word(self.render(at.wrapping_mul(sign)).len() as u64);
            let powers = std::iter::successors(Some(1u64), |power| power.checked_mul(self.radix()));
            let powers =
                powers.filter(|&power| u128::from(power) <= greatest && (!self.is_signed() || power < 1 << 63));
            powers.fold(length(0), |shorter, power| Expr::ite(&magnitude.ult(&word(power)), &shorter, &length(power)))
        };
        if !self.is_signed() || greatest < 1 << 63 {
            return by_magnitude(number, 1);
        }
        let negative = Expr::compare(Predicate::Slt, number, &word(0));
        Expr::ite(&negative, &by_magnitude(&word(0).sub(number), u64::MAX), &by_magnitude(number, 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use anabranch_expr::Model;
    use std::ffi::{CString, c_char, c_int};

    #[allow(unsafe_code)]
    fn native(format: NumberFormat, bits: u64) -> Vec<u8> {
        unsafe extern "C" {
            fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
        }
        let flags: String =
            "-+ #0".chars().enumerate().filter(|(bit, _)| format.has(1 << bit)).map(|(_, flag)| flag).collect();
        let text = CString::new(format!("%{flags}*.*l{}", format.conversion as char)).unwrap();
        let (width, precision) = (format.width as c_int, format.precision.map_or(-1, |precision| precision as c_int));
        let mut buffer = vec![0u8; 1024];
        let (start, size) = (buffer.as_mut_ptr().cast(), buffer.len());
        // SAFETY: the host's snprintf is the oracle. The buffer has the size given, and the arguments fit the format.
        let length = unsafe {
            match format.is_float() {
                true => snprintf(start, size, text.as_ptr(), width, precision, f64::from_bits(bits)),
                false => snprintf(start, size, text.as_ptr(), width, precision, bits),
            }
        };
        buffer.truncate(length as usize);
        buffer
    }

    #[test]
    fn texts_and_lengths_are_those_of_the_c_library() {
        let mut random = fastrand::Rng::with_seed(7);
        let number = (1..8).fold(Expr::input(0), |low, index| Expr::concat(&Expr::input(index), &low));
        for _ in 0..20_000 {
            let (conversion, precision) =
                (b"diuoxXfFeEgG"[random.usize(..12)], random.bool().then(|| random.usize(..20)));
            let format = NumberFormat { conversion, flags: random.u8(..32), width: random.usize(..24), precision };
            let bits = match random.u8(..4) {
                0 => (random.i64(..) >> random.u32(..64)) as u64,
                1 => (f64::from(random.i32(-9999..9999)) / 64.0).to_bits(),
                2 => [0, 1 << 63, u64::MAX, f64::INFINITY.to_bits(), 1e-5f64.to_bits(), 1e6f64.to_bits()]
                    [random.usize(..6)],
                _ => random.u64(..),
            };
            // glibc drops the zeros that `%#g` must keep when rounding carries into a new digit.
            if conversion.eq_ignore_ascii_case(&b'g')
                && format.has(ALTERNATE)
                && format.render(bits).windows(3).any(|it| it == b"1.0")
            {
                continue;
            }
            let expected = native(format, bits);
            assert_eq!(
                String::from_utf8(format.render(bits)),
                String::from_utf8(expected.clone()),
                "{format:?} {bits:#x}"
            );
            if !format.is_float() {
                let mut model = Model::default();
                (0..).zip(bits.to_le_bytes()).for_each(|(index, byte)| model.set(index, byte));
                assert_eq!(format.integer_length(&number).eval(&model), expected.len() as u128, "{format:?} {bits:#x}");
            }
        }
    }
}
