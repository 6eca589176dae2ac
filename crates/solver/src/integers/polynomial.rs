//! Polynomials and intervals over integers of any size.

use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::IBig;
use dashu_int::ops::{DivEuclid, Gcd};
use smallvec::SmallVec;

pub(super) type Variable = u32;
/// Its variables in order, each as often as its power. The monomial without any is 1.
pub(super) type Monomial = SmallVec<[Variable; 4]>;

/// Its terms are in the order of their monomials, and none is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Polynomial(Vec<(Monomial, IBig)>);

/// The least value and the greatest.
pub(super) type Interval = [IBig; 2];

pub(super) fn product(a: &[Variable], b: &[Variable]) -> Monomial {
    let mut all: Monomial = a.iter().chain(b).copied().collect();
    all.sort_unstable();
    all
}

pub(super) fn interval_product([a, b]: &Interval, [c, d]: &Interval) -> Interval {
    let mut corners = [a * c, a * d, b * c, b * d];
    corners.sort_unstable();
    let [least, _, _, greatest] = corners;
    [least, greatest]
}

/// It is positive, and 1 if all the numbers are zero.
pub(super) fn common_divisor<'a>(numbers: impl IntoIterator<Item = &'a IBig>) -> IBig {
    let mut divisor = IBig::ZERO;
    for number in numbers.into_iter().filter(|it| !it.is_zero()) {
        divisor = divisor.gcd(number).into();
        if divisor.is_one() {
            break;
        }
    }
    divisor.max(IBig::ONE)
}

impl FromIterator<(Monomial, IBig)> for Polynomial {
    fn from_iter<T: IntoIterator<Item = (Monomial, IBig)>>(terms: T) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|later, kept| {
            if later.0 == kept.0 {
                kept.1 += &later.1;
            }
            later.0 == kept.0
        });
        terms.retain(|term| !term.1.is_zero());
        Self(terms)
    }
}

impl Polynomial {
    pub fn constant(value: impl Into<IBig>) -> Self {
        [(Monomial::new(), value.into())].into_iter().collect()
    }

    pub fn monomial(variables: &[Variable]) -> Self {
        Self(vec![(variables.into(), IBig::ONE)])
    }

    pub fn terms(&self) -> &[(Monomial, IBig)] {
        &self.0
    }

    /// All but the constant term.
    pub fn varying(&self) -> &[(Monomial, IBig)] {
        &self.0[usize::from(self.0.first().is_some_and(|term| term.0.is_empty()))..]
    }

    pub fn offset(&self) -> IBig {
        self.0.first().filter(|term| term.0.is_empty()).map_or(IBig::ZERO, |term| term.1.clone())
    }

    pub fn degree(&self) -> usize {
        self.0.iter().map(|term| term.0.len()).max().unwrap_or(0)
    }

    pub fn plus(&self, constant: impl Into<IBig>) -> Self {
        self + &Self::constant(constant)
    }

    /// Each coefficient is rounded down. The divisor is positive.
    pub fn divided(&self, divisor: &IBig) -> Self {
        self.0.iter().map(|(monomial, factor)| (monomial.clone(), factor.div_euclid(divisor))).collect()
    }

    /// The polynomial with the least coefficients that is negative at the same integer points.
    pub fn tightened(self) -> Self {
        let divisor = common_divisor(self.varying().iter().map(|term| &term.1));
        if divisor.is_one() { self } else { self.divided(&divisor) }
    }

    /// What it multiplies a variable by.
    pub fn cofactor(&self, variable: Variable) -> Self {
        let divide = |(monomial, factor): &(Monomial, IBig)| {
            let (at, mut rest) = (monomial.iter().position(|&it| it == variable)?, monomial.clone());
            rest.remove(at);
            Some((rest, factor.clone()))
        };
        self.0.iter().filter_map(divide).collect()
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        self.0.iter().chain(&other.0).cloned().collect()
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        Polynomial(self.0.iter().map(|(monomial, factor)| (monomial.clone(), -factor)).collect())
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self + &-other
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        self.0.iter().flat_map(|(a, x)| other.0.iter().map(move |(b, y)| (product(a, b), x * y))).collect()
    }
}
