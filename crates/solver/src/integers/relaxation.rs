//! One case as a linear problem, in which each monomial is an unknown of its own.
//!
//! Lemmas tie the monomials together again. Each is the product of two facts, since a product of numbers that are not
//! negative is not negative either. From `w <= q` and `0 <= h` that gives `w * h <= q * h`.

use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::bounds::{Bounds, Fact, Premises};
use super::polynomial::{Monomial, Polynomial, Variable, product};
use super::simplex::{self, Inequality, Outcome};

const MOST_UNKNOWNS: usize = 256;
const MOST_LINKS: usize = 16;
const MOST_LEMMAS: usize = 2048;
const WORK_PER_LEMMA: u64 = 120;

/// The monomials, with 1 first.
type Unknowns = IndexSet<Monomial, FxBuildHasher>;

/// A solution of the relaxation. Each value is a multiple of one over the scale.
pub(super) struct Point {
    unknowns: Unknowns,
    values: Vec<IBig>,
}

pub(super) enum Relaxed {
    Point(Point),
    Conflict(Premises),
    OutOfWork,
    TooLarge,
}

impl Point {
    pub fn scale(&self) -> &IBig {
        &self.values[0]
    }

    pub fn monomials(&self) -> impl Iterator<Item = &Monomial> {
        self.unknowns.iter().skip(1)
    }

    pub fn of_monomial(&self, monomial: &[Variable]) -> Option<&IBig> {
        Some(&self.values[self.unknowns.get_index_of(monomial)?])
    }

    pub fn of(&self, polynomial: &Polynomial) -> Option<IBig> {
        polynomial.terms().iter().map(|(monomial, factor)| Some(factor * self.of_monomial(monomial)?)).sum()
    }

    pub fn floor(&self, variable: Variable) -> Option<IBig> {
        Some(self.of_monomial(&[variable])?.div_euclid(self.scale()))
    }
}

fn add_with_divisors(unknowns: &mut Unknowns, monomial: &Monomial) {
    if unknowns.insert(monomial.clone()) {
        for at in 0..monomial.len() {
            add_with_divisors(unknowns, &product(&monomial[..at], &monomial[at + 1..]));
        }
    }
}

/// Where a fact compares variables, a product with one of them may be compared with others through the same product
/// with another: `v * n < m * n <= m * q`.
fn add_links(unknowns: &mut Unknowns, facts: &[Fact]) {
    let products: Vec<_> = unknowns.iter().filter(|it| it.len() > 1).cloned().collect();
    let is_factor = |term: &(Monomial, IBig)| term.0.len() == 1 && products.iter().any(|it| it.contains(&term.0[0]));
    let limit = MOST_UNKNOWNS.min(unknowns.len() + MOST_LINKS);
    for terms in
        facts.iter().map(|fact| fact.polynomial.varying()).filter(|it| it.len() <= 3 && it.iter().all(is_factor))
    {
        for monomial in &products {
            let compared = (0..monomial.len()).filter(|&at| terms.iter().any(|term| term.0[0] == monomial[at]));
            for rest in compared.map(|at| product(&monomial[..at], &monomial[at + 1..])) {
                if unknowns.len() < limit {
                    terms.iter().for_each(|(other, _)| add_with_divisors(unknowns, &product(&rest, other)));
                }
            }
        }
    }
}

/// Each unknown's bound that is nearer to zero, and then the others.
fn bounds_of(unknowns: &Unknowns, bounds: &Bounds) -> Vec<Fact> {
    let (mut near, mut far) = (Vec::new(), Vec::new());
    for monomial in unknowns {
        let range = bounds.range_of(monomial);
        let mut both = [0, 1].map(|end| {
            let (gap, mut premises) = (Polynomial::monomial(monomial).plus(-&range[end]), Premises::new());
            bounds.explain(monomial, end, &mut premises);
            Fact { polynomial: if end == 0 { gap } else { -&gap }, premises }
        });
        both.rotate_left(usize::from((&range[1]).abs() < (&range[0]).abs() / 2));
        let [first, second] = both;
        near.push(first);
        far.push(second);
    }
    near.extend(far);
    near
}

/// The products of two facts that need no new monomial.
fn lemmas(unknowns: &Unknowns, facts: &[Fact], work: &mut u64) -> Vec<Fact> {
    let in_products: FxHashSet<_> = unknowns.iter().filter(|it| it.len() > 1).flatten().collect();
    let is_factor = |monomial: &Monomial| monomial.iter().all(|it| in_products.contains(it));
    let is_useful =
        |fact: &&Fact| fact.polynomial.degree() > 0 && fact.polynomial.varying().iter().all(|it| is_factor(&it.0));
    let (factors, mut lemmas): (Vec<_>, _) = (facts.iter().filter(is_useful).collect(), Vec::new());
    for (index, first) in factors.iter().enumerate() {
        let fits =
            |other: &Monomial| first.polynomial.varying().iter().all(|it| unknowns.contains(&product(&it.0, other)));
        *work += 4 * index as u64;
        for second in factors[..=index].iter().filter(|it| it.polynomial.varying().iter().all(|it| fits(&it.0))) {
            if lemmas.len() < MOST_LEMMAS {
                *work += WORK_PER_LEMMA;
                let premises = &first.premises | &second.premises;
                lemmas.push(Fact { polynomial: &first.polynomial * &second.polynomial, premises });
            }
        }
    }
    lemmas
}

/// With `has_links` it has more monomials, and so more lemmas.
pub(super) fn solve(facts: &[Fact], bounds: &Bounds, has_links: bool, work: &mut u64, work_limit: u64) -> Relaxed {
    let mut unknowns = Unknowns::from_iter([Monomial::new()]);
    facts.iter().flat_map(|it| it.polynomial.varying()).for_each(|term| add_with_divisors(&mut unknowns, &term.0));
    if unknowns.len() > MOST_UNKNOWNS {
        return Relaxed::TooLarge;
    }
    if has_links {
        add_links(&mut unknowns, facts);
    }
    let mut all = bounds_of(&unknowns, bounds);
    all.extend_from_slice(facts);
    all.extend(lemmas(&unknowns, &all, work));
    *work += 40 * all.len() as u64;
    let linear = |fact: &Fact| -> Inequality {
        fact.polynomial
            .terms()
            .iter()
            .map(|(monomial, factor)| {
                (unknowns.get_index_of(monomial).expect("each monomial is an unknown"), factor.clone())
            })
            .collect()
    };
    match simplex::solve(unknowns.len(), &Vec::from_iter(all.iter().map(linear)), work, work_limit) {
        Outcome::Point(values) => Relaxed::Point(Point { unknowns, values }),
        Outcome::Conflict(places) => {
            Relaxed::Conflict(places.into_iter().fold(Premises::new(), |sum, at| &sum | &all[at].premises))
        }
        Outcome::OutOfWork => Relaxed::OutOfWork,
    }
}
