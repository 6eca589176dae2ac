//! Tries all values of the bits that a query looks at.

use anabranch_expr::{BinaryOp, Expr, Op};

use dashu_int::ops::Gcd;

use super::tape::{LANES, Tape};
use crate::blast::tabulated_input;
use crate::config::Stop;
use crate::query::{Query, Verdict};

/// Up to so many inputs are tried in order, from the start on. More are tried in strides that spread over all of them, so
/// that a part of the work is a fair sample.
const IN_ORDER: u64 = 4096;

pub(crate) struct Enumeration {
    /// For each input, one value for each combination of the bits that matter. The start's value comes first.
    choices: Vec<Vec<u8>>,
    /// The next input as a place in each list of choices, and what is added to that for the one after it.
    digits: Vec<usize>,
    stride: Vec<usize>,
    batches_left: u64,
}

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
            count = count.checked_mul(values.len() as u64).filter(|count| (1..1 << 40).contains(count))?;
            choices.push(values);
        }
        // A stride that shares no factor with the count comes to each input once.
        let is_coprime = |stride: &u64| choices.iter().all(|it| it.len().gcd(*stride as usize) == 1);
        let mut stride = if count <= IN_ORDER { 1 } else { (count / 55 * 34..).find(is_coprime)? };
        let digit = |values: &Vec<u8>| {
            let (rest, digit) = (stride / values.len() as u64, stride % values.len() as u64);
            stride = rest;
            digit as usize
        };
        let stride = choices.iter().map(digit).collect();
        Some(Self { digits: vec![0; choices.len()], choices, stride, batches_left: count.div_ceil(LANES as u64) })
    }

    /// For a tape whose whole batches take so much. Most end about half way.
    pub fn work_per_batch(&self, whole: u64) -> u64 {
        whole / 2 + 5 * self.choices.len() as u64 + 8
    }

    pub fn work_left(&self, whole_batch: u64) -> u64 {
        self.batches_left.saturating_mul(self.work_per_batch(whole_batch))
    }

    /// Goes on until the work has reached the limit, or it is time to stop.
    pub fn run(
        &mut self,
        query: &Query,
        tape: &mut Tape,
        work: &mut u64,
        work_limit: u64,
        stop: &Stop,
    ) -> Option<Verdict> {
        while self.batches_left > 0 {
            if *work >= work_limit || self.batches_left % 64 == 63 && stop.is_due() {
                return None;
            }
            // After the last input it starts again, which only fills up the batch.
            let mut carries = [false; LANES];
            for ((slot, values), (digit, stride)) in
                tape.slots.iter_mut().zip(&self.choices).zip(self.digits.iter_mut().zip(&self.stride))
            {
                let mut at = *digit;
                for (lane, carry) in slot.iter_mut().zip(&mut carries) {
                    *lane = values[at].into();
                    at += stride + usize::from(*carry);
                    *carry = at >= values.len();
                    at -= values.len() & usize::from(*carry).wrapping_neg();
                }
                *digit = at;
            }
            (self.batches_left, *work) = (self.batches_left - 1, *work + self.work_per_batch(0));
            if let Some(lane) = tape.filter(work) {
                return Some(Verdict::Sat(tape.inputs(self.choices.len(), lane)));
            }
        }
        Some(Verdict::Unsat(query.whole()))
    }
}
