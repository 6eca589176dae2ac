//! Products, quotients and floats as unknown functions, of which lemmas say only that equal operands give equal
//! results. A SAT solver takes exponential time to see that two multipliers agree, and a hash table with symbolic keys
//! asks just that.

use anabranch_expr::{BinaryOp, Expr, Op};
use rustc_hash::FxHashSet;

use super::{Bit, Blaster};

/// The most pairs of terms that get a lemma.
const PAIRS: usize = 256; // Time at other values: unknown, since no measured run reads it.

pub(super) fn is_hard(term: &Expr) -> bool {
    use BinaryOp::*;
    matches!(term.op(), Op::Binary(Mul | UDiv | SDiv | URem | SRem) | Op::Float(_))
}

impl Blaster {
    pub fn abstracting() -> Self {
        Self { abstracts: true, ..Self::default() }
    }

    /// Bits that are always true, about the hard terms of constraints that have been blasted.
    pub fn congruences(&mut self, constraints: &[&Expr]) -> Vec<Bit> {
        let (mut seen, mut pending, mut hard) = (FxHashSet::default(), constraints.to_vec(), Vec::new());
        while let Some(term) = pending.pop() {
            if term.single_input().is_none() && seen.insert(term.fingerprint()) {
                hard.extend(is_hard(term).then_some(term));
                pending.extend(term.operands());
            }
        }
        hard.truncate(PAIRS);
        let pairs = hard.iter().enumerate().flat_map(|(index, &a)| hard[..index].iter().map(move |&b| (a, b)));
        let alike = pairs.filter(|(a, b)| a.op() == b.op() && a.width() == b.width());
        alike.filter_map(|(a, b)| self.congruence(a, b)).take(PAIRS).collect()
    }

    fn congruence(&mut self, a: &Expr, b: &Expr) -> Option<Bit> {
        let mut same_operands = !Bit::FALSE;
        for (ours, theirs) in a.operands().iter().zip(b.operands()) {
            let same = self.same(ours, theirs).filter(|&same| same != Bit::FALSE)?;
            same_operands = self.circuit.and(same_operands, same);
        }
        let same_results = self.same(a, b)?;
        Some(!self.circuit.and(same_operands, !same_results))
    }

    fn same(&mut self, a: &Expr, b: &Expr) -> Option<Bit> {
        Some(self.circuit.equal(self.terms.get(&a.fingerprint())?, self.terms.get(&b.fingerprint())?))
    }
}
