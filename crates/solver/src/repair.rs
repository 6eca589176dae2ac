//! Fixes a model that nearly fits: takes a constraint that fails, and works back from it to bytes that make it hold.
//!
//! This settles chains of comparisons between plain variables in a few steps, and with small values.

use anabranch_expr::{BinaryOp, Evaluator, Expr, Model, Op, Predicate, sign_extend};

use crate::guess::readable;
use crate::query::{Assignment, Query};

const STEPS: usize = 16; // Time at 1/4: 0.99 (worst 1.2); at 4x: 0.97 (worst 1.1); 10 runs.
/// Working back evaluates operands at every level, and recurses, so it is only for small constraints.
pub(crate) const LARGEST_CONSTRAINT: u16 = 128; // Time at 1/4: 0.99 (worst 1.2); at 4x: 1.06 (worst 2.2); 12 runs.

struct Repair<'q> {
    query: &'q Query<'q>,
    model: Model,
    /// The operands chosen so far. Changing one again would undo an earlier step.
    moved: Vec<&'q Expr>,
}

pub(crate) fn repair(query: &Query, own: &Model) -> Option<Assignment> {
    let mut repair = Repair { query, model: own.clone(), moved: Vec::new() };
    query.inputs.iter().zip(query.fit(own)).for_each(|(&(input, _), value)| repair.model.set(input, value));
    for _ in 0..STEPS {
        let mut evaluator = Evaluator::new(&repair.model);
        match query.constraints.iter().find(|constraint| !evaluator.holds(constraint)) {
            Some(failing) if failing.tree_size() <= LARGEST_CONSTRAINT => repair.force(failing, 1)?,
            Some(_) => return None,
            None => return Some(query.fit(&repair.model)),
        }
    }
    None
}

impl<'q> Repair<'q> {
    /// Tries to give `term` the value `wanted`. It may miss, since the outcome is evaluated anyway.
    fn force(&mut self, term: &'q Expr, wanted: u128) -> Option<()> {
        let wanted = wanted & term.width().mask();
        if term.eval(&self.model) == wanted {
            return Some(());
        }
        match term.view() {
            (Op::Input(input), _) => {
                self.query.allowed(input).contains(wanted as u8).then(|| self.model.set(input, wanted as u8))
            }
            (Op::Compare(_), _) if let Some((input, &set)) = term.byte_set() => {
                let value = readable(self.query.allowed(input) & if wanted == 1 { set } else { !set })?;
                self.model.set(input, value);
                Some(())
            }
            (Op::Not, [a]) => self.force(a, !wanted),
            (Op::Concat, [high, low]) => self.force(high, wanted >> low.width().bits()).and(self.force(low, wanted)),
            (Op::Extract { low }, [a]) => {
                self.force(a, a.eval(&self.model) & !(term.width().mask() << low) | wanted << low)
            }
            (Op::ZeroExtend, [a]) if wanted <= a.width().mask() => self.force(a, wanted),
            (Op::SignExtend, [a]) if sign_extend(wanted, a.width(), term.width()) == wanted => self.force(a, wanted),
            (Op::Ite, [condition, a, b]) => {
                let holds = condition.eval(&self.model) == 1;
                let (taken, other) = if holds { (a, b) } else { (b, a) };
                self.force(taken, wanted)
                    .or_else(|| self.force(condition, (!holds).into()).and(self.force(other, wanted)))
            }
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), [a, b]) if wanted == u128::from(op == BinaryOp::And) => {
                self.force(a, wanted).and(self.force(b, wanted))
            }
            (Op::Binary(op), [a, b]) => self.force_either(a, b, |is_left, own, other| {
                Some(match op {
                    BinaryOp::Add => wanted.wrapping_sub(other),
                    BinaryOp::Sub if is_left => wanted.wrapping_add(other),
                    BinaryOp::Sub => other.wrapping_sub(wanted),
                    BinaryOp::Xor => wanted ^ other,
                    BinaryOp::And => own & !other | wanted,
                    BinaryOp::Or => own & other | wanted & !other,
                    BinaryOp::Mul if wanted.checked_rem(other)? == 0 => wanted / other,
                    BinaryOp::UDiv | BinaryOp::SDiv if is_left => wanted.wrapping_mul(other),
                    BinaryOp::URem | BinaryOp::SRem if is_left => (own - own.checked_rem(other)?).wrapping_add(wanted),
                    _ => return None,
                })
            }),
            (Op::Compare(predicate), [a, b]) => self.force_either(a, b, |is_left, _, other| {
                // The nearest value that does it.
                let value = match (predicate, wanted) {
                    (Predicate::Ult | Predicate::Slt, 1) if is_left => other.wrapping_sub(1),
                    (Predicate::Ult | Predicate::Slt, 1) | (Predicate::Eq, 0) => other.wrapping_add(1),
                    _ => other,
                } & a.width().mask();
                let (x, y) = if is_left { (value, other) } else { (other, value) };
                (u128::from(predicate.apply(a.width(), x, y)) == wanted).then_some(value)
            }),
            _ => None,
        }
    }

    /// Forces one operand to `needed(is the left one, its value, the other's value)`.
    /// It prefers the one that was moved longest ago, and then the one with the newest input.
    fn force_either(
        &mut self,
        a: &'q Expr,
        b: &'q Expr,
        needed: impl Fn(bool, u128, u128) -> Option<u128>,
    ) -> Option<()> {
        let rank = |term: &Expr| {
            (
                self.moved.iter().rposition(|&moved| moved == term),
                std::cmp::Reverse(term.input_span().map(|span| span.1)),
            )
        };
        let mut sides = [(true, a, b), (false, b, a)];
        if rank(b) < rank(a) {
            sides.reverse();
        }
        sides.into_iter().filter(|side| side.1.as_constant().is_none()).find_map(|(is_left, term, other)| {
            self.force(term, needed(is_left, term.eval(&self.model), other.eval(&self.model))?)?;
            self.moved.push(term);
            Some(())
        })
    }
}
