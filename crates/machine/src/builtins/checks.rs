//! The handlers that clang's checks call when they fail. Their data says where the check is, and of which types.

use crate::{Bug, BugKind, Machine, Outcome, Stop, Value};
use anabranch_expr::{Expr, Width, sign_extend};
use anabranch_ir::{Bits, Inst};
use anabranch_memory::word;

/// How many instructions may lie between a failed check of an index and the access that it guards.
const LOOK_AHEAD: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Overflow(char),
    Negation,
    Division,
    Shift,
    Index,
    Load,
    Unreachable,
    MissingReturn,
}

impl Check {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "add_overflow" => Self::Overflow('+'),
            "sub_overflow" => Self::Overflow('-'),
            "mul_overflow" => Self::Overflow('*'),
            "negate_overflow" => Self::Negation,
            "divrem_overflow" => Self::Division,
            "shift_out_of_bounds" => Self::Shift,
            "out_of_bounds" => Self::Index,
            "load_invalid_value" => Self::Load,
            "builtin_unreachable" => Self::Unreachable,
            "missing_return" => Self::MissingReturn,
            _ => return None,
        })
    }
}

/// A type as the check's data describes it.
struct Type {
    name: String,
    width: Width,
    signed: bool,
}

impl Machine<'_> {
    /// The data is a file's name, a line and a column, then the addresses of the operands' types.
    fn checked_type(&self, data: u64, index: u64) -> Type {
        let descriptor = self.peek(data.wrapping_add(16 + 8 * index), 8).unwrap_or(0) as u64;
        let info = self.peek(descriptor.wrapping_add(2), 2).unwrap_or(0) as u32;
        let name = self.text_at(descriptor.wrapping_add(4));
        let name = format!("`{}`", name.split('\'').nth(1).unwrap_or(&name));
        Type { name, width: Width::new(1 << (info >> 1).clamp(3, 7)), signed: info & 1 == 1 }
    }

    /// An operand is passed by value if it fits in a word, and by address if not.
    fn checked_operand(&mut self, handle: &Value, ty: &Type) -> Result<Value, Stop> {
        if ty.width.bits() <= 64 { Ok(handle.resize(Width::W64, ty.width)) } else { self.load(handle, Bits(128)) }
    }

    fn show(&self, value: &Value, ty: &Type) -> String {
        let bits = value.eval(&self.solver.path.model);
        if ty.signed { (sign_extend(bits, ty.width, Width::W128) as i128).to_string() } else { bits.to_string() }
    }

    /// Ends the path at the bug, or returns if that is accepted.
    pub(super) fn failed_check(&mut self, check: Check, data: &Value, a: &Value, b: &Value) -> Result<(), Stop> {
        let data = self.solver.concretize(data)?;
        let (first, second) =
            (self.checked_type(data, 0), self.checked_type(data, u64::from(check != Check::Division)));
        let (kind, operands) = match check {
            Check::Overflow(_) => (BugKind::SignedOverflow, [Some((a, &first)), Some((b, &first))]),
            Check::Negation => (BugKind::SignedOverflow, [Some((a, &first)), None]),
            Check::Division => {
                let divisor = self.checked_operand(b, &first)?.expr(first.width);
                let by_zero = self.solver.decide(&divisor.equals(&Expr::constant(first.width, 0)))?;
                (if by_zero { BugKind::DivisionByZero } else { BugKind::SignedOverflow }, [Some((a, &first)), None])
            }
            Check::Shift => (BugKind::InvalidShift, [Some((a, &first)), Some((b, &second))]),
            Check::Index => (BugKind::OutOfBounds, [Some((a, &second)), None]),
            Check::Load if self.is_restricted_input(a) => return Err(Outcome::Discarded.into()),
            Check::Load => (BugKind::InvalidValue, [Some((a, &first)), None]),
            Check::Unreachable | Check::MissingReturn => (BugKind::Unreachable, [None, None]),
        };
        if kind != BugKind::Unreachable && self.accepts(kind)? {
            return Ok(());
        }
        // The least wrong index is the easiest to understand.
        let index = a.expr(Width::W64);
        let length = first.name.split(['[', ']']).nth(1).and_then(|length| length.parse().ok());
        let soft_constraints = length
            .filter(|_| check == Check::Index)
            .map(|length| [index.equals(&word(length)), index.equals(&word(u64::MAX))]);
        self.solver.fix_input(soft_constraints.as_ref().map_or(&[], |soft_constraints| soft_constraints));

        let mut shown = [String::new(), String::new()];
        for (text, (handle, ty)) in shown.iter_mut().zip(operands.into_iter().flatten()) {
            let value = self.checked_operand(handle, ty)?;
            *text = self.show(&value, ty);
        }
        let ([a, b], ty) = (shown, &first.name);
        let message = match check {
            Check::Overflow(operator) => format!("{a} {operator} {b} does not fit in {ty}"),
            Check::Negation => format!("-({a}) does not fit in {ty}"),
            Check::Division if kind == BugKind::DivisionByZero => format!("{a} is divided by zero"),
            Check::Division => format!("{a} / -1 does not fit in {ty}"),
            Check::Shift if b.parse().is_ok_and(|count: u32| count < first.width.bits()) => match a.starts_with('-') {
                true => format!("the negative value {a} is shifted left"),
                false => format!("{a} << {b} does not fit in {ty}"),
            },
            Check::Shift => format!("shift by {b} of {ty}, which has {} bits", first.width.bits()),
            Check::Index => format!("index {a} is outside {ty}"),
            Check::Load => format!("{a} is no value of {ty}"),
            Check::Unreachable => "reached code that is marked unreachable".to_owned(),
            Check::MissingReturn => "reached the end of a function that must return a value".to_owned(),
        };
        let mut bug = Bug::new(kind, message);
        if check == Check::Index {
            bug = self.guarded_access(bug);
        }
        let [line, column] = [8, 12].map(|field| self.peek(data.wrapping_add(field), 4).unwrap_or(0) as u32);
        bug.position = (line != 0).then_some((line, column));
        Err(bug.into())
    }

    /// Runs on to the access that a failed check of an index guards, to tell which object it concerns. The path has
    /// ended, so only its place and its coverage need to be put back.
    fn guarded_access(&mut self, by_type: Bug) -> Bug {
        let (stack, untested) = (self.thread.stack.clone(), self.solver.path.coverage.untested.clone());
        self.finish_builtin(Value::ZERO, Bits::ADDRESS);
        let (mut array, mut found) = (None, None);
        for _ in 0..LOOK_AHEAD {
            let inst = self.image.program.code[self.thread.stack.pc];
            match inst {
                Inst::Index { base, .. } | Inst::Offset { base, .. } => {
                    array = array.or(self.value(base).as_concrete())
                }
                Inst::Call { .. } | Inst::CallIndirect { .. } | Inst::Return { .. } => break,
                _ => {}
            }
            match self.step() {
                Err(Stop::End(outcome)) => found = Some(*outcome),
                Ok(())
                    if array.is_none()
                        || !matches!(inst, Inst::Load { .. } | Inst::Store { .. } | Inst::Copy { .. }) =>
                {
                    continue;
                }
                _ => {}
            }
            break;
        }
        (self.thread.stack, self.solver.path.coverage.untested) = (stack, untested);
        match (found, array) {
            (Some(Outcome::Bug(bug)), _) if bug.kind == BugKind::OutOfBounds => Bug { hidden_because: None, ..bug },
            (_, Some(address)) => self.about_object(anabranch_memory::address::Window::of(address), by_type),
            _ => by_type,
        }
    }
}
