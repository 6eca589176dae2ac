//! Bytes that nothing has written. When they are tracked they are symbolic bytes of their own, so copying them and
//! computing with them needs no further work, and a glance at an expression tells whether it mentions any.
//!
//! Which bits of a value they reach follows MemorySanitizer's rules, so that a report repeats natively. Where they
//! reach none, they count as zeros: they never enter a path condition.

use crate::address::{PAGE, Window};
use crate::image::width;
use crate::memory::{Bytes, Object, Offset};
use crate::{Bug, BugKind, Machine, Oracle, Path, Stop, Value};
use anabranch_expr::{BinaryOp, Expr, Op, Predicate, Width, post_order};
use anabranch_ir::Bits;
use rustc_hash::FxHashMap;

/// The number of the first symbolic byte that stands for unwritten ones.
pub const FIRST: u32 = Path::MAX_INPUT as u32;
/// How many different unwritten words there are. Two that happen to be the same compare equal without a report.
const WORDS: u32 = 251;
/// A larger object gets one logged write of a single unwritten byte.
const MAX_TILED: u64 = 16 << 20;

#[inline]
pub fn is_in(expr: &Expr) -> bool {
    expr.input_span().is_some_and(|(_, last)| last >= FIRST)
}

pub fn as_zeros(expr: &Expr) -> Expr {
    if is_in(expr) { expr.substitute(|input| (input >= FIRST).then_some(0)) } else { expr.clone() }
}

fn unwritten_word(key: u32) -> Expr {
    thread_local! {
        static ALL: Vec<Expr> = (0..WORDS).map(|word| {
            let byte = |index: u32| Expr::input(FIRST + 8 * word + index);
            (1..8).fold(byte(0), |low, index| Expr::concat(&byte(index), &low))
        }).collect();
    }
    ALL.with(|all| all[(key % WORDS) as usize].clone())
}

/// Marks all bytes of a new object as unwritten.
pub fn fill(object: &mut Object) {
    let (capacity, key) = (object.contents.capacity(), Window::of(object.base).0);
    if capacity > MAX_TILED {
        let (everything, byte) = (Offset::Known(capacity), Expr::input(FIRST + key % WORDS));
        return object.contents.fill_lazily(&everything, byte);
    }
    let length = capacity.min(PAGE) as usize;
    let mut pattern = Bytes::zeros(length.next_multiple_of(8));
    for start in (0..length).step_by(8) {
        pattern.write(start, 8, unwritten_word(key.wrapping_add(start as u32)).into());
    }
    pattern.resize(length);
    object.contents.tile(pattern);
}

/// The bits of a value that unwritten bytes reach, as a mask over the real inputs.
fn shadow(root: &Expr) -> Expr {
    let mut shadows: FxHashMap<&Expr, Expr> = FxHashMap::default();
    for expr in post_order([root], is_in).filter(|expr| is_in(expr)) {
        let masks: Vec<Expr> =
            expr.operands().iter().map(|it| shadows.get(it).cloned().unwrap_or_else(|| none(it.width()))).collect();
        shadows.insert(expr, propagate(expr, &masks));
    }
    shadows.remove(root).unwrap_or_else(|| none(root.width()))
}

fn none(width: Width) -> Expr {
    Expr::constant(width, 0)
}

fn any(mask: &Expr) -> Expr {
    mask.equals(&none(mask.width())).not()
}

fn propagate(expr: &Expr, masks: &[Expr]) -> Expr {
    use BinaryOp::*;
    let (width, value) = (expr.width(), |index: usize| as_zeros(&expr.operands()[index]));
    match (expr.op(), masks) {
        (Op::Input(_), _) => none(width).not(),
        (Op::Not, [a]) => a.clone(),
        (Op::Concat | Op::Extract { .. } | Op::ZeroExtend | Op::SignExtend, _) => expr.with_operands(masks),
        // A known 0 decides an `and`, and a known 1 an `or`.
        (Op::Binary(And), [a, b]) => a.and(b).or(&a.and(&value(1))).or(&b.and(&value(0))),
        (Op::Binary(Or), [a, b]) => a.and(b).or(&a.and(&value(1).not())).or(&b.and(&value(0).not())),
        (Op::Binary(op @ (Shl | LShr | AShr)), [a, b]) => Expr::binary(op, a, &value(1)).or(&any(b).sign_extend(width)),
        (Op::Binary(Add | Sub | Mul | Xor), [a, b]) => a.or(b),
        // Written bits that differ decide an equality.
        (Op::Compare(Predicate::Eq), [a, b]) => {
            any(&a.or(b)).and(&any(&value(0).xor(&value(1)).and(&a.or(b).not())).not())
        }
        (Op::Ite, [condition, a, b]) => {
            let either = a.or(b).or(&value(1).xor(&value(2)));
            Expr::ite(condition, &either, &Expr::ite(&value(0), a, b))
        }
        _ => masks.iter().fold(Expr::bool(false), |some, mask| some.or(&any(mask))).sign_extend(width),
    }
}

impl Oracle<'_> {
    /// The value for a use that must not depend on unwritten bytes. The inputs on which it does are a bug.
    #[inline]
    pub(crate) fn written(&mut self, expr: &Expr, usage: &str) -> Result<Expr, Stop> {
        if !is_in(expr) {
            return Ok(expr.clone());
        }
        if self.decide(&any(&shadow(expr)))? {
            self.need_model()?;
            self.settle(&[]);
            return Err(
                Bug::new(BugKind::Uninitialized, format!("{usage} depends on bytes that were never written")).into()
            );
        }
        Ok(as_zeros(expr))
    }

    #[inline]
    pub(crate) fn written_value(&mut self, value: &Value, usage: &str) -> Result<Value, Stop> {
        match value.symbolic() {
            Some(expr) if is_in(expr) => self.written(expr, usage).map(|_| value.map(as_zeros)),
            _ => Ok(value.clone()),
        }
    }
}

impl Machine<'_> {
    pub(crate) fn unwritten_register(&self, bits: Bits) -> Value {
        if !self.settings.tracks_unwritten() {
            return Value::constant(width(bits), 0);
        }
        let word = unwritten_word(self.context());
        Expr::concat(&word, &word).extract(0, width(bits)).into()
    }
}
