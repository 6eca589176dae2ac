//! Which cases to tell apart next, when the relaxation has a point that is no solution.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivEuclid, RemEuclid, UnsignedAbs};
use rustc_hash::FxHashSet;

use super::bounds::{Bounds, Fact, Premises};
use super::numbers::{Numbers, power_of_two};
use super::polynomial::{Monomial, Polynomial, Variable, product};
use super::relaxation::Point;

const WORK_PER_PAIR: u64 = 100;

pub(super) struct Splitter<'a> {
    pub numbers: &'a mut Numbers,
    pub facts: &'a [Fact],
    pub bounds: &'a Bounds,
    pub point: &'a Point,
}

impl Splitter<'_> {
    /// The variables whose values are in doubt, those with the smallest range first.
    fn suspects(&self) -> Vec<Variable> {
        let mut suspects: Vec<Variable> =
            self.point.monomials().filter(|it| self.is_wrong(it)).flatten().copied().collect();
        suspects.sort_by_cached_key(|&variable| (self.size_of(variable), variable));
        suspects.dedup();
        suspects
    }

    /// Splits on a sign or an order, of which there are only so many. Returns whether one was left.
    pub fn split_signs(&mut self, work: &mut u64) -> bool {
        let floors: FxHashSet<_> = self.numbers.floors.values().copied().collect();
        let (wraps, others): (Vec<_>, Vec<_>) = self.suspects().into_iter().partition(|it| floors.contains(it));
        let is_small = |it: &&Monomial| it.len() == 1 && self.size_of(it[0]) < IBig::from(4) && floors.contains(&it[0]);
        let small: Vec<_> = self.point.monomials().filter(is_small).map(|it| it[0]).collect();
        wraps.iter().any(|&variable| self.split_variable_at_zero(variable))
            || self.split_order(work)
            || !(wraps.is_empty() && others.is_empty())
                && small.into_iter().chain(others).any(|variable| self.split_variable_at_zero(variable))
            || wraps.into_iter().any(|variable| self.split_difference(variable))
    }

    /// Returns whether any variable is in doubt.
    pub fn split_ranges(&mut self) -> bool {
        self.suspects().into_iter().any(|variable| self.split_range(variable))
    }

    /// Two quotients that a fact subtracts may have to be equal, which no cut of one range would ever show.
    fn split_difference(&mut self, variable: Variable) -> bool {
        let own = Polynomial::monomial(&[variable]);
        self.facts.iter().any(|fact| {
            let (opposite, terms) = (-fact.polynomial.cofactor(variable).offset(), fact.polynomial.varying());
            let mut others = terms.iter().filter(|(other, factor)| other.len() == 1 && *factor == opposite);
            others.any(|(other, _)| self.split_sign(&own - &Polynomial::monomial(other)))
        })
    }

    fn size_of(&self, variable: Variable) -> IBig {
        let [low, high] = &self.bounds.ranges[variable as usize];
        high - low
    }

    /// Whether it is a variable with a fraction, or a product that does not have its factors' value.
    fn is_wrong(&self, monomial: &Monomial) -> bool {
        let (value, scale) = (|it| self.point.of_monomial(it).cloned().unwrap_or_default(), self.point.scale());
        match monomial.split_at(1) {
            (_, []) => !value(monomial).rem_euclid(scale).is_zero(),
            (first, rest) => value(first) * value(rest) != value(monomial) * scale,
        }
    }

    fn split_sign(&mut self, polynomial: Polynomial) -> bool {
        let formula = &mut self.numbers.formula;
        formula.split(polynomial.plus(-1)) | formula.split(polynomial)
    }

    fn split_variable_at_zero(&mut self, variable: Variable) -> bool {
        let [low, high] = &self.bounds.ranges[variable as usize];
        *low <= IBig::ZERO && IBig::ZERO <= *high && self.split_sign(Polynomial::monomial(&[variable]))
    }

    /// Products whose first factor's sign is worth knowing. Most are the difference of two that share the second.
    fn products(&self) -> Vec<[Polynomial; 2]> {
        let simplify = |it: &Polynomial| self.bounds.substitute(it, &mut Premises::new()).unwrap_or_else(|| it.clone());
        let mut known: Vec<_> = self.numbers.products.iter().map(|factors| factors.each_ref().map(simplify)).collect();
        known.extend(known.clone().into_iter().map(|[a, b]| [b, a]));
        let mut products = Vec::new();
        for fact in self.facts.iter().filter(|fact| fact.polynomial.degree() > 1) {
            let mut variables: Vec<_> = fact.polynomial.terms().iter().flat_map(|term| term.0.clone()).collect();
            variables.sort_unstable();
            variables.dedup();
            products
                .extend(variables.into_iter().map(|it| [fact.polynomial.cofactor(it), Polynomial::monomial(&[it])]));
        }
        for monomial in self.point.monomials().filter(|it| it.len() > 1) {
            for at in 0..monomial.len() {
                let rest = product(&monomial[..at], &monomial[at + 1..]);
                known.push([&rest[..], &monomial[at..=at]].map(Polynomial::monomial));
            }
        }
        for (index, [a, shared]) in known.iter().enumerate() {
            let others = known[..index].iter().filter(|[_, other]| other == shared);
            products.extend(others.map(|[b, _]| [a - b, shared.clone()]));
        }
        products.extend(known);
        products.retain(|factors| factors.iter().all(|it| it.degree() > 0));
        products
    }

    /// A product whose sign is wrong comes before one that is only too near to zero.
    fn split_order(&mut self, work: &mut u64) -> bool {
        let (point, products) = (self.point, self.products());
        *work += WORK_PER_PAIR * products.len() as u64;
        let rank = |[a, b]: &[Polynomial; 2]| {
            let (x, y, both) = (point.of(a)?, point.of(b)?, point.of(&(a * b))?);
            let (exact, is_small) = (&x * &y, (&both).unsigned_abs() < (&y).unsigned_abs());
            let has_wrong_sign = exact.signum() != both.signum();
            (has_wrong_sign || is_small && !both.is_zero()).then_some(!has_wrong_sign)
        };
        let mut wrong: Vec<_> = products.into_iter().filter_map(|factors| Some((rank(&factors)?, factors))).collect();
        wrong.sort_by_key(|&(rank, _)| rank);
        wrong.into_iter().any(|(_, [a, b])| self.split_sign(a) || self.split_sign(b))
    }

    /// A fraction is cut off. A wide range of a factor is halved in its number of digits, and a narrow one in its length.
    fn split_range(&mut self, variable: Variable) -> bool {
        let [low, high] = &self.bounds.ranges[variable as usize];
        let digits = [low, high].map(|end| end.unsigned_abs().bit_len() as u32);
        let is_factor = self.point.monomials().any(|it| it.len() > 1 && it.contains(&variable) && self.is_wrong(it));
        let last_below = match self.point.floor(variable) {
            Some(floor) if !is_factor => floor,
            _ if digits[0].abs_diff(digits[1]) > 2 && low.sign() == high.sign() => {
                low.sign() * power_of_two((digits[0] + digits[1]) / 2)
            }
            _ => (low + high).div_euclid(IBig::from(2)),
        };
        self.numbers.formula.split(Polynomial::monomial(&[variable]).plus(-last_below - 1))
    }
}
