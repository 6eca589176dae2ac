//! Tries all values of the bits that a query looks at.

use anabranch_expr::{BinaryOp, Expr, Op};

use super::tape::{LANES, Tape};
use crate::blast::tabulated_input;
use crate::config::Stop;
use crate::query::{Query, Verdict};

/// For each input, one value for each combination of the bits that matter. The start's value comes first.
pub(crate) struct Enumeration(Vec<Vec<u8>>);

/// The bits of an input byte that a term with this operand looks at.
fn bits_used(term: &Expr) -> u8 {
    match term.view() {
        (Op::Extract { low }, _) => (term.width().mask() << low) as u8,
        (Op::Binary(BinaryOp::And), [_, mask]) => !mask.known_zeros() as u8,
        _ => u8::MAX,
    }
}

impl Enumeration {
    /// `None` if there are so many inputs that it is out of the question.
    pub fn new(query: &Query, terms: &[&Expr], start: &[u8]) -> Option<Self> {
        let mut masks = vec![0; query.inputs.len()];
        for term in terms {
            if let Some(input) = tabulated_input(term) {
                let values = term.tabulate();
                let matters =
                    |bit: &u8| (0..=u8::MAX).any(|it| values[usize::from(it)] != values[usize::from(it ^ bit)]);
                masks[query.position(input)] |= (0..8).map(|at| 1 << at).filter(matters).sum::<u8>();
                continue;
            }
            for (at, operand) in term.operands().iter().enumerate() {
                if let Op::Input(input) = operand.op() {
                    masks[query.position(input)] |= if at == 0 { bits_used(term) } else { u8::MAX };
                }
            }
        }
        let (mut choices, mut count) = (Vec::new(), 1u64);
        for ((&(_, set), mask), &start) in query.inputs.iter().zip(masks).zip(start) {
            let mut is_taken = [false; 256];
            let values = set.iter().filter(|&it| it >= start).chain(set.iter().filter(|&it| it < start));
            let values: Vec<_> =
                values.filter(|it| !std::mem::replace(&mut is_taken[usize::from(it & mask)], true)).collect();
            count = count.checked_mul(values.len() as u64).filter(|&count| count < 1 << 40)?;
            choices.push(values);
        }
        Some(Self(choices))
    }

    fn batches(&self) -> u64 {
        self.0.iter().map(|values| values.len() as u64).product::<u64>().div_ceil(LANES as u64)
    }

    /// The work of all of it, on a tape whose batches take so much.
    pub fn work(&self, work_per_batch: u64) -> u64 {
        self.batches().saturating_mul(work_per_batch + 4 * self.0.len() as u64 + 8)
    }

    /// `None` if it is time to stop.
    pub fn run(&self, query: &Query, tape: &mut Tape, work: &mut u64, stop: &Stop) -> Option<Verdict> {
        let (mut digits, per_batch) = (vec![0; self.0.len()], self.work(tape.work) / self.batches().max(1));
        for batch in 0..self.batches() {
            if batch % 64 == 63 && stop.is_due() {
                return None;
            }
            for lane in 0..LANES {
                // After the last input it starts again, which only fills up the batch.
                let mut carry = true;
                for ((slot, values), digit) in tape.slots.iter_mut().zip(&self.0).zip(&mut digits) {
                    slot[lane] = values[*digit].into();
                    *digit += usize::from(carry);
                    carry = *digit == values.len();
                    *digit = if carry { 0 } else { *digit };
                }
            }
            *work += per_batch;
            if let Some(lane) = tape.evaluate() {
                return Some(Verdict::Sat(tape.inputs(self.0.len(), lane)));
            }
        }
        Some(Verdict::Unsat(query.whole()))
    }
}
