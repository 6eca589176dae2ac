//! Rounding modes and the flags of floats, for the programs that use them. All others keep to the fast path, and raise no flag.
//!
//! The flag for a denormal operand, which C cannot ask for, is never raised.

use crate::{Image, Machine, Stop, Value};
use anabranch_expr::{Direction, Expr, FloatOp, Format, Width};
use anabranch_ir::{FloatUnaryOp, Inst, Program};
use anabranch_memory::{uninit, word};
use anabranch_pack::Pack;

/// All exceptions are masked, both units round to nearest, and the x87 has its full precision.
const DEFAULT_CONTROL: u64 = 0x037f_1f80;
/// The flags of SSE, and those of the x87.
const FLAGS: u64 = 0x3f << 32 | 0x3f;
const DENORMALS_ARE_ZERO: u64 = 1 << 6;
const FLUSH_TO_ZERO: u64 = 1 << 15;
const READERS: [&str; 4] = ["fetestexcept", "fegetexceptflag", "fegetenv", "feholdexcept"];

/// The two parts of the word of `Service::GetFloatEnvironment`.
#[derive(Clone, PartialEq, Pack)]
pub struct FloatEnvironment {
    control: u64,
    flags: Value,
}

impl Default for FloatEnvironment {
    fn default() -> Self {
        Self { control: DEFAULT_CONTROL, flags: Value::ZERO }
    }
}

impl FloatEnvironment {
    #[inline]
    pub fn is_plain(&self, image: &Image) -> bool {
        self.control == DEFAULT_CONTROL && !image.reads_float_flags
    }

    pub fn value(&self) -> Value {
        self.flags.expr(Width::W64).or(&word(self.control)).into()
    }
}

/// Whether the user's code may look at the flags.
pub fn reads_flags(program: &Program) -> bool {
    let functions = || program.functions.iter();
    let readers: Vec<_> =
        functions().filter(|it| READERS.contains(&&*program.texts[it.1.name])).map(|it| it.0).collect();
    let mut code =
        functions().filter(|it| it.1.user && !readers.is_empty()).filter_map(|it| it.1.body).flat_map(|it| it.pcs());
    program.machine_code.as_ref().is_some_and(|it| it.reads_float_flags)
        || code.any(|pc| matches!(program.code[pc], Inst::Call { callee, .. } if readers.contains(&callee)))
}

fn compare(format: Format, orderings: u8, a: &Expr, b: &Expr) -> Expr {
    Expr::float(FloatOp::Compare { format, orderings }, a, b)
}

fn exponent_is_below(format: Format, a: &Expr, limit: u128) -> Expr {
    let width = Width::new(format.exponent_bits());
    a.extract(format.stored_bits(), width).ult(&Expr::constant(width, limit))
}

fn magnitude_is(a: &Expr, pattern: u128) -> Expr {
    a.and(&Expr::constant(a.width(), a.width().mask() >> 1)).equals(&Expr::constant(a.width(), pattern))
}

/// A denormal becomes the zero of its sign.
fn flushed(format: Format, a: &Expr) -> Expr {
    Expr::ite(&exponent_is_below(format, a, 1), &a.and(&Expr::constant(a.width(), a.width().sign_bit())), a)
}

fn rounded(op: FloatOp, direction: Option<Direction>, a: &Expr, b: &Expr) -> Expr {
    Expr::float(direction.and_then(|it| op.directed(it)).unwrap_or(op), a, b)
}

fn result_format(op: FloatOp) -> Format {
    if let FloatOp::Resize { to, .. } = op { to } else { op.format() }
}

/// The conditions for an overflow, an underflow and an inexact result. The first two ask for the result in an unbounded range, which is
/// that of half or twice the operands.
fn rounding_flags(op: FloatOp, direction: Option<Direction>, [a, b]: &[Expr; 2], result: &Expr) -> [Expr; 3] {
    let (format, to) = (op.format(), result_format(op));
    let [down, up] = [Direction::Down, Direction::Up].map(|it| rounded(op, Some(it), a, b));
    let (inexact, no) = (compare(to, FloatOp::LESS, &down, &up), Expr::bool(false));
    if matches!(op, FloatOp::FromInt { .. } | FloatOp::Sqrt(_)) {
        return [no.clone(), no, inexact];
    }
    let half = FloatOp::Resize { from: Format::Double, to: format }.apply(0.5f64.to_bits().into(), 0);
    let halved = |it: &Expr| Expr::float(FloatOp::Mul(format), it, &Expr::constant(format.width(), half));
    let is_sum = matches!(op, FloatOp::Add(_) | FloatOp::Sub(_));
    let smaller = rounded(op, direction, &halved(a), &if is_sum { halved(b) } else { b.clone() });
    let larger = rounded(op, direction, &Expr::float(FloatOp::Add(format), a, a), b);
    let is_huge = magnitude_is(result, to.infinity())
        .or(&magnitude_is(&Expr::float(FloatOp::Add(to), &smaller, &smaller), to.infinity()));
    let is_tiny =
        exponent_is_below(to, result, 1).or(&exponent_is_below(to, result, 2).and(&exponent_is_below(to, &larger, 2)));
    [inexact.and(&is_huge), inexact.and(&is_tiny), inexact]
}

/// The flags that an operation raises, as the lowest six bits of a word.
fn raised(inst: &Inst, op: FloatOp, direction: Option<Direction>, operands: &[Expr; 2], result: &Expr) -> Expr {
    let ([a, b], format, no) = (operands, op.format(), Expr::bool(false));
    let is_nan = |format, it: &Expr| compare(format, FloatOp::UNORDERED, it, it);
    // The x87 takes a number without its leading one for a signalling NaN.
    let lacks_leading_one =
        |it: &Expr| if format == Format::Extended { it.extract(63, Width::BOOL).not() } else { no.clone() };
    let signals = |it: &Expr| {
        is_nan(format, it).and(&it.extract(format.precision() - 2, Width::BOOL).not().or(&lacks_leading_one(it)))
    };
    let differs = |a: &Expr, b: &Expr| compare(format, FloatOp::LESS | FloatOp::GREATER, a, b);
    let [mut invalid, mut by_zero, mut overflow, mut underflow, mut inexact] = [(); 5].map(|()| no.clone());
    match op {
        FloatOp::FromInt { .. } => {}
        FloatOp::Compare { orderings, .. }
            if (orderings & FloatOp::LESS == 0) != (orderings & FloatOp::GREATER == 0) =>
        {
            invalid = is_nan(format, a).or(&is_nan(format, b));
        }
        FloatOp::Compare { .. } => invalid = signals(a).or(&signals(b)),
        FloatOp::ToInt { signed, to, .. } => {
            let whole = Expr::float(FloatOp::Trunc(format), a, a);
            let back = Expr::float(FloatOp::FromInt { signed, from: to, to: format }, result, result);
            invalid = compare(format, FloatOp::EQUAL, &back, &whole).not();
            inexact = invalid.not().and(&differs(a, &whole));
        }
        _ => {
            let is_new_nan = is_nan(result_format(op), result).and(&is_nan(format, a).or(&is_nan(format, b)).not());
            invalid = signals(a).or(&signals(b)).or(&is_new_nan);
        }
    }
    if matches!(op, FloatOp::Div(_)) {
        by_zero = magnitude_is(b, 0)
            .and(&magnitude_is(result, format.infinity()))
            .and(&magnitude_is(a, format.infinity()).not());
    }
    if op.directed(Direction::Up).is_some() {
        [overflow, underflow, inexact] = rounding_flags(op, direction, operands, result);
    } else if matches!(inst, Inst::FloatUnary { op: FloatUnaryOp::Rint, .. }) {
        inexact = differs(a, result);
    }
    let bits = [no, by_zero, overflow, underflow, inexact].iter().fold(invalid, |low, high| Expr::concat(high, &low));
    uninit::as_zeros(&bits.zero_extend(Width::W64))
}

impl Machine<'_> {
    #[inline]
    pub(crate) fn has_plain_floats(&self) -> bool {
        self.thread.floats.is_plain(self.image)
    }

    pub(crate) fn set_float_environment(&mut self, value: &Value) -> Result<(), Stop> {
        const CONTROL: u64 = 0x1f3f_ffc0;
        /// The x87 always has this reserved bit set.
        const RESERVED: u64 = 0x40 << 16;
        let value = value.expr(Width::W64);
        let control = self.solver.split(&value.and(&word(CONTROL)))? | RESERVED;
        self.thread.floats = FloatEnvironment { control, flags: value.and(&word(FLAGS)).into() };
        if !self.has_plain_floats() {
            self.tier = None;
        }
        Ok(())
    }

    pub(crate) fn float_in_environment(
        &mut self,
        inst: &Inst,
        op: FloatOp,
        operands: [Expr; 2],
    ) -> Result<Value, Stop> {
        let (control, format) = (self.thread.floats.control, op.format());
        let is_x87 = format == Format::Extended || result_format(op) == Format::Extended;
        let (mode, masks) = if is_x87 { (control >> 26, control >> 16) } else { (control >> 13, control >> 7) };
        let direction = [None, Some(Direction::Down), Some(Direction::Up), Some(Direction::Zero)][mode as usize & 3];
        let (rounds, is_sse) = (op.directed(Direction::Up).is_some(), !is_x87 && format != Format::Quad);
        if is_x87 && rounds && control >> 24 & 3 != 3 && !matches!(op, FloatOp::Resize { .. } | FloatOp::FromInt { .. })
        {
            return Err(Stop::unsupported("arithmetic on the x87 with less than its full precision"));
        }
        let op = match (inst, direction) {
            (Inst::FloatUnary { op: FloatUnaryOp::Rint | FloatUnaryOp::NearbyInt, .. }, Some(direction)) => {
                [FloatOp::Floor, FloatOp::Ceil, FloatOp::Trunc][direction as usize](format)
            }
            _ => op,
        };
        let flushes_operands = is_sse && control & DENORMALS_ARE_ZERO != 0 && !matches!(op, FloatOp::FromInt { .. });
        let operands = operands.map(|it| if flushes_operands { flushed(format, &it) } else { it });
        let result = rounded(op, direction, &operands[0], &operands[1]);
        let flags = raised(inst, op, direction, &operands, &result);
        if !self.solver.decide(&flags.and(&word(!masks & 0x3f)).equals(&word(0)))? {
            return Err(Stop::unsupported("an exception of floats that the program has unmasked"));
        }
        let flags =
            if is_x87 { Expr::concat(&flags.extract(0, Width::W32), &Expr::constant(Width::W32, 0)) } else { flags };
        self.thread.floats.flags = self.thread.floats.flags.expr(Width::W64).or(&flags).into();
        Ok(if is_sse && rounds && control & FLUSH_TO_ZERO != 0 { flushed(result_format(op), &result) } else { result }
            .into())
    }
}
