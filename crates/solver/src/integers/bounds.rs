//! Narrows the ranges of the variables by the inequalities of one case, and replaces those that have one value left.

use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid};
use fixedbitset::FixedBitSet;

use super::polynomial::{Interval, Monomial, Polynomial, Variable, interval_product};

/// Two inequalities can narrow each other by one in each round.
const ROUNDS: usize = 6;
const WORK_PER_TERM: u64 = 25;

/// The inequalities of a case from which something follows, by their places.
pub(super) type Premises = FixedBitSet;

/// A polynomial that is not negative.
#[derive(Clone)]
pub(super) struct Fact {
    pub polynomial: Polynomial,
    pub premises: Premises,
}

pub(super) struct Bounds {
    pub ranges: Vec<Interval>,
    premises: Vec<[Premises; 2]>,
}

impl Bounds {
    pub fn new(ranges: &[Interval]) -> Self {
        Self { ranges: ranges.to_vec(), premises: vec![Default::default(); ranges.len()] }
    }

    pub fn is_fixed(&self, variable: Variable) -> bool {
        let [low, high] = &self.ranges[variable as usize];
        low == high
    }

    pub fn range_of(&self, monomial: &[Variable]) -> Interval {
        let ranges = monomial.iter().map(|&variable| self.ranges[variable as usize].clone());
        let [low, high] = ranges.reduce(|a, b| interval_product(&a, &b)).unwrap_or([IBig::ONE, IBig::ONE]);
        [if is_square(monomial) { low.max(IBig::ZERO) } else { low }, high]
    }

    /// Adds what one end of a monomial's range follows from.
    pub fn explain(&self, monomial: &[Variable], end: usize, premises: &mut Premises) {
        let is_positive = || monomial.iter().all(|&variable| self.ranges[variable as usize][0] >= IBig::ZERO);
        let ends = if monomial.len() == 1 || end == 0 && is_positive() { end..end + 1 } else { 0..2 };
        for &variable in monomial {
            self.premises[variable as usize][ends.clone()].iter().for_each(|more| premises.union_with(more));
        }
    }

    pub fn substitute(&self, polynomial: &Polynomial, premises: &mut Premises) -> Option<Polynomial> {
        polynomial.terms().iter().flat_map(|term| &term.0).find(|&&variable| self.is_fixed(variable))?;
        let substitute = |(monomial, factor): &(Monomial, IBig)| {
            let (fixed, free): (Monomial, Monomial) =
                monomial.iter().copied().partition(|&variable| self.is_fixed(variable));
            fixed.iter().flat_map(|&it| &self.premises[it as usize]).for_each(|more| premises.union_with(more));
            (free, factor * &self.range_of(&fixed)[0])
        };
        Some(polynomial.terms().iter().map(substitute).collect())
    }

    /// Leaves the facts that the ranges do not imply. An error is the premises of a contradiction.
    pub fn propagate(&mut self, facts: &mut Vec<Fact>, work: &mut u64) -> Result<(), Premises> {
        for round in 1.. {
            let mut has_narrowed = false;
            for mut fact in std::mem::take(facts) {
                *work += WORK_PER_TERM * fact.polynomial.terms().len() as u64;
                if let Some(simpler) = self.substitute(&fact.polynomial, &mut fact.premises) {
                    fact.polynomial = simpler.tightened();
                }
                // The last round only substitutes.
                let Some(narrows) = self.narrow_by(&fact, round < ROUNDS)? else { continue };
                has_narrowed |= narrows;
                facts.push(fact);
            }
            if !has_narrowed {
                break;
            }
        }
        Ok(())
    }

    /// Whether the fact has narrowed a range, or `None` if the ranges imply it.
    fn narrow_by(&mut self, fact: &Fact, may_narrow: bool) -> Result<Option<bool>, Premises> {
        let terms = fact.polynomial.terms();
        // The end of its monomial's range at which a term is greatest.
        let best_end = |factor: &IBig| usize::from(*factor > IBig::ZERO);
        let (mut least, mut greatest, mut spans) = (IBig::ZERO, IBig::ZERO, Vec::with_capacity(terms.len()));
        for (monomial, factor) in terms {
            let range = self.range_of(monomial);
            let (worst, best) = (factor * &range[1 - best_end(factor)], factor * &range[best_end(factor)]);
            spans.push(&best - &worst);
            (least, greatest) = (least + worst, greatest + best);
        }
        let premises_without = |bounds: &Self, own: Option<usize>| {
            let mut premises = fact.premises.clone();
            for (_, (monomial, factor)) in terms.iter().enumerate().filter(|&(at, _)| Some(at) != own) {
                bounds.explain(monomial, best_end(factor), &mut premises);
            }
            premises
        };
        if least >= IBig::ZERO {
            return Ok(None);
        } else if greatest < IBig::ZERO {
            return Err(premises_without(self, None));
        }
        let mut has_narrowed = false;
        for (at, (monomial, factor)) in terms.iter().enumerate() {
            let (&[variable], true) = (&monomial[..], may_narrow && spans[at] > greatest) else { continue };
            // The variable can move only so far from its best end.
            let (variable, end, room) = (variable as usize, best_end(factor), (&greatest).div_euclid(factor.abs()));
            let best = &self.ranges[variable][end];
            let bound = if end == 1 { best - room } else { best + room };
            self.premises[variable][1 - end] = premises_without(self, Some(at));
            (self.ranges[variable][1 - end], has_narrowed) = (bound, true);
        }
        Ok(Some(has_narrowed))
    }
}

fn is_square(monomial: &[Variable]) -> bool {
    monomial.chunks(2).all(|pair| pair.len() == 2 && pair[0] == pair[1])
}
