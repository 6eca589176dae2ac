//! Floats: arithmetic, operations on their bits, and the intrinsics that stand for functions of the C library.

use super::*;
use crate::shape::float_bits;
use BinaryOp::{And, Or, Xor};

fn sign_bit(ty: FloatType) -> u128 {
    1 << (float_bits(ty).0 - 1)
}

/// The patterns of the least normal number, of infinity, and of the least quiet NaN.
fn landmarks(ty: FloatType) -> [u128; 3] {
    let fraction = match ty {
        FloatType::Half => 10,
        FloatType::Single => 23,
        FloatType::Double => 52,
        // The x87 stores the leading bit of the significand.
        FloatType::Extended => return [1 << 64, 0xffff << 63, 0x1ffff << 62],
        FloatType::Quad => 112,
    };
    [1 << fraction, sign_bit(ty) - (1 << fraction), sign_bit(ty) - (1 << (fraction - 1))]
}

fn rounding(name: &str) -> Option<FloatUnaryOp> {
    Some(match name {
        "sqrt" => FloatUnaryOp::Sqrt,
        "floor" => FloatUnaryOp::Floor,
        "ceil" => FloatUnaryOp::Ceil,
        "trunc" => FloatUnaryOp::Trunc,
        "round" | "lround" | "llround" => FloatUnaryOp::Round,
        "roundeven" => FloatUnaryOp::RoundEven,
        "rint" | "lrint" | "llrint" => FloatUnaryOp::Rint,
        "nearbyint" => FloatUnaryOp::NearbyInt,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn float_arithmetic(&mut self, inst: Value, op: FloatBinaryOp) -> Supported<Parts> {
        let ty = inst.ty().float()?;
        self.lanes(inst, |this, [a, b]| this.float_binary(op, ty, a, b))
    }

    pub(super) fn negate(&mut self, inst: Value) -> Supported<Parts> {
        let ty = inst.ty().float()?;
        self.lanes(inst, |this, [a]| this.b.binary_int(Xor, float_bits(ty), a, sign_bit(ty)))
    }

    pub(super) fn float_binary(&mut self, op: FloatBinaryOp, ty: FloatType, a: Operand, b: Operand) -> Operand {
        self.b.define(|dst| Inst::FloatBinary { op, ty, dst, a, b })
    }

    pub(super) fn float_compare(&mut self, orderings: u8, ty: FloatType, a: Operand, b: Operand) -> Operand {
        self.b.define(|dst| Inst::FloatCompare { orderings: Orderings(orderings), ty, dst, a, b })
    }

    pub(super) fn float_intrinsic(&mut self, call: Value, name: &str) -> Supported<Option<Parts>> {
        let Some(Ok(ty)) = call.arguments().next().map(|first| first.ty().float()) else { return Ok(None) };
        let bits = float_bits(ty);
        let parts = match name {
            _ if let Some(op) = rounding(name) => {
                let to = name.starts_with('l').then(|| call.ty().bits()).transpose()?;
                self.lanes(call, |this, [a]| {
                    let a = this.b.define(|dst| Inst::FloatUnary { op, ty, dst, a });
                    to.map_or(a, |to| this.b.define(|dst| Inst::FloatToInt { signed: true, from: ty, to, dst, a }))
                })
            }
            "fabs" => self.lanes(call, |this, [a]| this.magnitude(ty, a)),
            "copysign" => self.lanes(call, |this, [a, b]| this.copy_sign(ty, a, b)),
            "canonicalize" => self.lanes(call, |this, [a]| {
                let one = this.one(ty);
                this.float_binary(FloatBinaryOp::Mul, ty, a, one)
            }),
            "fmuladd" => self.lanes(call, |this, [a, b, c]| {
                let product = this.float_binary(FloatBinaryOp::Mul, ty, a, b);
                this.float_binary(FloatBinaryOp::Add, ty, product, c)
            }),
            "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
                self.lanes(call, |this, [a, b]| this.float_extreme(name, ty, a, b))
            }
            "is.fpclass" => {
                let classes = call.operand(1).small_int().unwrap_or(0);
                self.lanes(call, |this, [a]| this.in_classes(ty, a, classes))
            }
            "powi" => {
                let width = call.operand(1).ty().bits()?;
                self.lanes(call, |this, [a, exponent]| this.integer_power(ty, a, width, exponent))
            }
            "fptosi.sat" | "fptoui.sat" => {
                let to = call.ty().bits()?;
                self.lanes(call, |this, [a]| this.saturated(name == "fptosi.sat", ty, to, a))
            }
            "modf" => {
                let mut wholes = Vec::new();
                let fractions = self.lanes(call, |this, [a]| {
                    let whole = this.b.define(|dst| Inst::FloatUnary { op: FloatUnaryOp::Trunc, ty, dst, a });
                    wholes.push(whole);
                    let exact = this.float_compare(Orderings::EQUAL, ty, a, whole);
                    let (zero, rest) = (this.b.int(bits, 0), this.float_binary(FloatBinaryOp::Sub, ty, a, whole));
                    let fraction = this.b.select(bits, exact, zero, rest);
                    this.copy_sign(ty, fraction, a)
                })?;
                Ok([fractions, wholes].concat())
            }
            "frexp" => self.split_exponent(call, ty),
            "sincos" => Ok([self.math_function::<1>(call, "sin")?, self.math_function::<1>(call, "cos")?].concat()),
            "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "exp" | "exp2" | "exp10"
            | "log" | "log2" | "log10" => self.math_function::<1>(call, name),
            "pow" | "atan2" => self.math_function::<2>(call, name),
            "ldexp" if call.operand(1).ty().width()? == 32 => self.math_function::<2>(call, name),
            "fma" => self.math_function::<3>(call, name),
            _ => return Ok(None),
        };
        parts.map(Some)
    }

    /// What `#pragma STDC FENV_ACCESS` makes of an operation. The plain one follows the rounding mode and raises the flags too.
    pub(super) fn constrained(&mut self, call: Value, name: &str) -> Supported<Option<Parts>> {
        let (from, to) = (call.operand(0).ty(), call.ty());
        let parts = match name {
            "fadd" => self.float_arithmetic(call, FloatBinaryOp::Add),
            "fsub" => self.float_arithmetic(call, FloatBinaryOp::Sub),
            "fmul" => self.float_arithmetic(call, FloatBinaryOp::Mul),
            "fdiv" => self.float_arithmetic(call, FloatBinaryOp::Div),
            "frem" => self.math_function::<2>(call, "fmod"),
            "fpext" | "fptrunc" => {
                let (from, to) = (from.float()?, to.float()?);
                self.lanes(call, |this, [a]| this.float_resize(from, to, a))
            }
            "fptosi" | "fptoui" => {
                let (signed, from, to) = (name == "fptosi", from.float()?, to.bits()?);
                self.lanes(call, |this, [a]| this.b.define(|dst| Inst::FloatToInt { signed, from, to, dst, a }))
            }
            "sitofp" | "uitofp" => {
                let (signed, from, to) = (name == "sitofp", from.bits()?, to.float()?);
                self.lanes(call, |this, [a]| this.b.define(|dst| Inst::IntToFloat { signed, from, to, dst, a }))
            }
            "fcmp" | "fcmps" => {
                // In the order in which they are the numbers of their orderings.
                const PREDICATES: [&str; 14] =
                    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];
                let (text, ty) = (call.operand(2).to_string(), from.float()?);
                let Some(index) = PREDICATES.iter().position(|it| text.contains(it)) else { return Ok(None) };
                self.lanes(call, |this, [a, b]| this.float_compare(1 + index as u8, ty, a, b))
            }
            _ => return self.float_intrinsic(call, name),
        };
        parts.map(Some)
    }

    /// Calls a function for each lane of the first `N` operands. The first has the type of the result.
    pub(super) fn math_function<const N: usize>(&mut self, inst: Value, name: &str) -> Supported<Parts> {
        let ty = inst.operand(0).ty().float()?;
        let is_float = |index: u32| inst.operand(index).ty().float().is_ok();
        let (name, wide) = library_name(name, ty)?;
        self.lanes::<N>(inst, |this, operands| {
            let argument = |(index, value)| match is_float(index) {
                true => float_argument(wide, this.float_resize(ty, wide, value)),
                false => Argument { value, bits: Bits(32), passing: Passing::Integer },
            };
            let arguments = (0..).zip(operands).map(argument).collect();
            let result = this.call_library(&name, float_bits(wide), arguments);
            this.float_resize(wide, ty, result)
        })
    }

    fn split_exponent(&mut self, call: Value, ty: FloatType) -> Supported<Parts> {
        let ((name, wide), to) = (library_name("frexp", ty)?, call.ty().member(1).bits()?);
        let (mark, one) = (self.b.define(|dst| Inst::StackSave { dst }), self.b.int(Bits::ADDRESS, 1));
        let local = self.b.program.locals.push(Local::temporary(4, 4));
        let slot = self.b.define(|dst| Inst::Allocate { dst, local, count: one });
        let mut exponents = Vec::new();
        let fractions = self.lanes(call, |this, [a]| {
            // For an infinity or a NaN, the library leaves the exponent as it was.
            let zero = this.b.int(Bits(32), 0);
            this.b.store(Bits(32), zero, slot, 0);
            let a = float_argument(wide, this.float_resize(ty, wide, a));
            let place = Argument { value: slot, bits: Bits::ADDRESS, passing: Passing::Integer };
            let fraction = this.call_library(&name, float_bits(wide), vec![a, place]);
            let exponent = this.b.load(Bits(32), slot, 0);
            exponents.push(this.b.resize(true, Bits(32), to, exponent));
            this.float_resize(wide, ty, fraction)
        })?;
        self.b.push(Inst::StackRestore { mark });
        Ok([fractions, exponents].concat())
    }

    /// A NaN loses to a number, except in `minimum` and `maximum`. All but `minnum` and `maxnum` put -0 below +0.
    pub(super) fn float_extreme(&mut self, name: &str, ty: FloatType, a: Operand, b: Operand) -> Operand {
        let (bits, least) = (float_bits(ty), name.starts_with("min"));
        let wins = self.float_compare(if least { Orderings::LESS } else { Orderings::GREATER }, ty, b, a);
        let mut result = self.b.select(bits, wins, b, a);
        if name.contains("imum") {
            let equal = self.float_compare(Orderings::EQUAL, ty, a, b);
            let signed_zero = self.b.binary(if least { Or } else { And }, bits, a, b);
            result = self.b.select(bits, equal, signed_zero, result);
        }
        let suspect = if name.ends_with("num") { a } else { b };
        let is_nan = self.float_compare(Orderings::UNORDERED, ty, suspect, suspect);
        self.b.select(bits, is_nan, b, result)
    }

    /// From the lowest bit: signalling and quiet NaN, then -infinity, -normal, -subnormal, -0, and these reversed.
    fn in_classes(&mut self, ty: FloatType, a: Operand, classes: u64) -> Operand {
        let (bits, sign, [normal, infinity, quiet]) = (float_bits(ty), sign_bit(ty), landmarks(ty));
        let starts = [0, 1, normal, infinity, infinity + 1, quiet, sign];
        let has = |class_bits: [u8; 6]| class_bits.map(|bit| classes >> bit & 1 == 1);
        let (positive, negative) = (has([6, 7, 8, 9, 0, 1]), has([5, 4, 3, 2, 0, 1]));
        let sides = match positive == negative {
            true => vec![(self.magnitude(ty, a), 0, positive)],
            false => vec![(a, 0, positive), (a, sign, negative)],
        };
        let mut result = self.b.int(Bits::FLAG, 0);
        for (value, base, wanted) in sides {
            let mut first = 0;
            for run in wanted.chunk_by(|a, b| a == b) {
                let (start, end) = (starts[first], starts[first + run.len()]);
                first += run.len();
                if run[0] {
                    let distance = self.b.binary_int(BinaryOp::Sub, bits, value, base + start);
                    let inside = self.b.compare_int(Predicate::Ult, bits, distance, end - start);
                    result = self.b.binary(Or, Bits::FLAG, result, inside);
                }
            }
        }
        result
    }

    /// Squares and multiplies from the lowest bit up, as native code does, so that it rounds alike.
    fn integer_power(&mut self, ty: FloatType, mut a: Operand, width: Bits, exponent: Operand) -> Operand {
        let (bits, one, zero) = (float_bits(ty), self.one(ty), self.b.int(width, 0));
        let negative = self.b.compare(Predicate::Slt, width, exponent, zero);
        let negated = self.b.binary(BinaryOp::Sub, width, zero, exponent);
        let count = self.b.select(width, negative, negated, exponent);
        let mut result = one;
        for bit in 0..width.0 {
            let shifted = self.b.binary_int(BinaryOp::LShr, width, count, bit.into());
            let set = self.b.resize(false, width, Bits::FLAG, shifted);
            let product = self.float_binary(FloatBinaryOp::Mul, ty, result, a);
            result = self.b.select(bits, set, product, result);
            a = self.float_binary(FloatBinaryOp::Mul, ty, a, a);
        }
        let inverse = self.float_binary(FloatBinaryOp::Div, ty, one, result);
        self.b.select(bits, negative, inverse, result)
    }

    /// Converts to an integer, with the nearest one for a float that is out of range, and 0 for a NaN.
    fn saturated(&mut self, signed: bool, ty: FloatType, to: Bits, a: Operand) -> Operand {
        let magnitude = to.0 - u8::from(signed);
        let (bound, zero) = (power_of_two(ty, magnitude.into()), self.b.int(to, 0));
        let greatest = self.b.int(to, if signed { to.mask() >> 1 } else { to.mask() });
        let (least, lowest) = if signed { (self.b.not(to, greatest), bound | sign_bit(ty)) } else { (zero, 0) };
        let mut result = self.b.define(|dst| Inst::FloatToInt { signed, from: ty, to, dst, a });
        let limits = [
            (Orderings::GREATER | Orderings::EQUAL, bound, greatest),
            (Orderings::LESS | Orderings::EQUAL, lowest, least),
            (Orderings::UNORDERED, 0, zero),
        ];
        for (orderings, limit, value) in limits {
            let limit = self.b.int(float_bits(ty), limit);
            let beyond = self.float_compare(orderings, ty, a, limit);
            result = self.b.select(to, beyond, value, result);
        }
        result
    }

    fn magnitude(&mut self, ty: FloatType, a: Operand) -> Operand {
        self.b.binary_int(And, float_bits(ty), a, sign_bit(ty) - 1)
    }

    fn copy_sign(&mut self, ty: FloatType, a: Operand, b: Operand) -> Operand {
        let (magnitude, sign) = (self.magnitude(ty, a), self.b.binary_int(And, float_bits(ty), b, sign_bit(ty)));
        self.b.binary(Or, float_bits(ty), magnitude, sign)
    }

    fn float_resize(&mut self, from: FloatType, to: FloatType, a: Operand) -> Operand {
        if from == to { a } else { self.b.define(|dst| Inst::FloatResize { from, to, dst, a }) }
    }

    fn one(&mut self, ty: FloatType) -> Operand {
        self.b.int(float_bits(ty), power_of_two(ty, 0))
    }
}

/// The pattern of 2 to this power, or of infinity if the type has no such number.
fn power_of_two(ty: FloatType, exponent: u128) -> u128 {
    let [step, infinity, _] = landmarks(ty);
    let bias = infinity / step / 2;
    ((bias + exponent) * step + infinity % step).min(infinity)
}

/// The C library's name for a function on this type, and the type that it computes in.
fn library_name(name: &str, ty: FloatType) -> Supported<(String, FloatType)> {
    match ty {
        FloatType::Half | FloatType::Single => Ok((format!("{name}f"), FloatType::Single)),
        FloatType::Double => Ok((name.into(), ty)),
        FloatType::Extended => Ok((format!("{name}l"), ty)),
        FloatType::Quad => unsupported(format!("`{name}` of a 128-bit float")),
    }
}

fn float_argument(ty: FloatType, value: Operand) -> Argument {
    let bits = float_bits(ty);
    let passing = if ty == FloatType::Extended { Passing::Stack } else { Passing::Sse { size: bits.0 / 8 } };
    Argument { value, bits, passing }
}
