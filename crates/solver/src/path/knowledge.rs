//! What a path's constraints say about terms over several bytes: which conditions hold, and bounds on numbers.

use std::sync::Arc;

use anabranch_expr::{ByteSet, Expr, Facts, Fingerprint, Op, Predicate, Width};
use anabranch_persistent::Array;

use super::bounds::atom;

const BUCKETS: usize = 4096;

type Bucket = Option<Arc<[(Fingerprint, Facts)]>>;

/// A persistent hash table.
#[derive(Clone, Default)]
pub(crate) struct Knowledge(Array<Bucket, 8>);

impl Knowledge {
    pub fn about(&self, term: &Expr) -> Option<Facts> {
        let bucket = self.0.get(term.fingerprint().slot(BUCKETS) as u32)?.as_ref()?;
        bucket.iter().find(|(key, _)| *key == term.fingerprint()).map(|(_, facts)| *facts)
    }

    fn record(&mut self, term: &Expr, facts: Facts) {
        let facts = self.about(term).map_or(facts, |earlier| earlier.meet(&facts));
        let bucket = self.0.get_mut(term.fingerprint().slot(BUCKETS) as u32);
        let others = bucket.iter().flat_map(|entries| entries.iter()).filter(|(key, _)| *key != term.fingerprint());
        *bucket = Some(others.copied().chain([(term.fingerprint(), facts)]).collect());
    }

    /// Whether it is on record that `constraint` holds.
    pub fn has(&self, constraint: &Expr) -> bool {
        let (atom, holds) = atom(constraint);
        self.about(atom).is_some_and(|facts| facts.min == facts.max && facts.min == u128::from(holds))
    }

    pub fn learn(&mut self, constraint: &Expr) {
        let (atom, holds) = atom(constraint);
        self.record(atom, Facts::truth(holds));
        if let (Op::Compare(predicate), [term, bound]) = atom.view()
            && let Some(facts) = bound.as_constant().and_then(|bound| self.bound(predicate, holds, term, bound))
        {
            self.record(term, facts);
        }
    }

    fn bound(&self, predicate: Predicate, holds: bool, term: &Expr, bound: u128) -> Option<Facts> {
        let width = term.width();
        let mut facts = self.about(term).unwrap_or(*term.facts());
        match (predicate, holds) {
            (Predicate::Eq, true) => facts = Facts::exactly(width, bound),
            (Predicate::Eq, false) if bound == facts.min && bound < facts.max => facts.min = bound + 1,
            (Predicate::Eq, false) if bound == facts.max => facts.max = bound.checked_sub(1)?,
            (Predicate::Ult, true) => facts.max = bound.checked_sub(1)?,
            (Predicate::Ult, false) => facts.min = bound,
            (Predicate::Slt, true) => facts.signed_max = width.signed(bound).checked_sub(1)?,
            (Predicate::Slt, false) => facts.signed_min = width.signed(bound),
            _ => return None,
        }
        Some(facts)
    }
}

/// The bounds of a byte that is in `set`.
pub(super) fn of_set(set: ByteSet) -> Option<Facts> {
    const NEGATIVE: ByteSet = ByteSet::span(128, 255);
    let (min, max) = (set.first()?, set.last()?);
    Some(Facts {
        min: min.into(),
        max: max.into(),
        signed_min: ((set & NEGATIVE).first().unwrap_or(min) as i8).into(),
        signed_max: ((set & !NEGATIVE).last().unwrap_or(max) as i8).into(),
        ..Facts::anything(Width::W8)
    })
}
