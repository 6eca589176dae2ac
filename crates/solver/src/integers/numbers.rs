//! Integers that stand for bit-vectors. Each operation that a polynomial cannot express gets a new variable, with
//! inequalities that define it.

use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid, RemEuclid};
use rustc_hash::FxHashMap;

use super::formula::{Formula, Literal, TRUE};
use super::polynomial::{Interval, Polynomial, Variable, interval_product};

/// A factor with a higher degree or with more terms is replaced by a variable.
const FACTOR_DEGREE: usize = 2;
const FACTOR_TERMS: usize = 8;

#[derive(Clone)]
pub(super) struct Number {
    pub polynomial: Polynomial,
    pub range: Interval,
}

pub(super) struct Numbers {
    pub formula: Formula,
    /// The range of each variable.
    pub ranges: Vec<Interval>,
    /// The variables that are quotients by a constant. Most of them count how often a value has wrapped around.
    pub floors: FxHashMap<(Polynomial, IBig), Variable>,
    /// The two factors of each product.
    pub products: Vec<[Polynomial; 2]>,
    names: FxHashMap<Polynomial, Number>,
}

pub(super) fn power_of_two(exponent: u32) -> IBig {
    IBig::ONE << exponent as usize
}

impl Number {
    pub fn constant(value: impl Into<IBig>) -> Self {
        let value = value.into();
        Self { polynomial: Polynomial::constant(value.clone()), range: [value.clone(), value] }
    }

    pub fn add(&self, other: &Self) -> Self {
        let range = [0, 1].map(|end| &self.range[end] + &other.range[end]);
        Self { polynomial: &self.polynomial + &other.polynomial, range }
    }

    pub fn plus(&self, constant: impl Into<IBig>) -> Self {
        self.add(&Self::constant(constant))
    }

    pub fn sub(&self, other: &Self) -> Self {
        self.add(&other.scaled(-1))
    }

    pub fn scaled(&self, factor: impl Into<IBig>) -> Self {
        self.times(&Self::constant(factor))
    }

    fn times(&self, other: &Self) -> Self {
        Self { polynomial: &self.polynomial * &other.polynomial, range: interval_product(&self.range, &other.range) }
    }

    pub fn magnitude(&self) -> IBig {
        (&self.range[0]).abs().max((&self.range[1]).abs())
    }

    /// For a range that the definitions imply.
    fn within(self, [low, high]: Interval) -> Self {
        let [own_low, own_high] = self.range;
        Self { polynomial: self.polynomial, range: [own_low.max(low), own_high.min(high)] }
    }
}

impl Numbers {
    pub fn new() -> Self {
        let (ranges, floors, products, names) = Default::default();
        Self { formula: Formula::new(), ranges, floors, products, names }
    }

    pub fn variable(&mut self, range: Interval) -> Number {
        self.ranges.push(range.clone());
        Number { polynomial: Polynomial::monomial(&[self.ranges.len() as Variable - 1]), range }
    }

    pub fn at_most(&mut self, a: &Number, b: &Number) -> Literal {
        match b.sub(a) {
            gap if gap.range[0] >= IBig::ZERO => TRUE,
            gap if gap.range[1] < IBig::ZERO => -TRUE,
            gap => self.formula.not_negative(gap.polynomial),
        }
    }

    pub fn equal(&mut self, a: &Number, b: &Number) -> Literal {
        let both = [self.at_most(a, b), self.at_most(b, a)];
        self.formula.all(both)
    }

    pub fn is_within(&mut self, number: &Number, [low, high]: Interval) -> Literal {
        let both = [self.at_most(&Number::constant(low), number), self.at_most(number, &Number::constant(high))];
        self.formula.all(both)
    }

    /// Asserts a range.
    pub fn narrow(&mut self, number: Number, range: Interval) -> Number {
        let holds = self.is_within(&number, range.clone());
        self.formula.assert(holds);
        number.within(range)
    }

    /// The same number as a polynomial that is small enough to multiply.
    pub fn simple(&mut self, number: &Number) -> Number {
        if number.polynomial.degree() <= FACTOR_DEGREE && number.polynomial.terms().len() <= FACTOR_TERMS {
            return number.clone();
        }
        if !self.names.contains_key(&number.polynomial) {
            let name = self.variable(number.range.clone());
            let same = self.equal(&name, number);
            self.formula.assert(same);
            self.names.insert(number.polynomial.clone(), name);
        }
        self.names[&number.polynomial].clone()
    }

    pub fn multiply(&mut self, a: &Number, b: &Number) -> Number {
        if a.polynomial.degree().min(b.polynomial.degree()) == 0 {
            return a.times(b);
        }
        let (a, b) = (self.simple(a), self.simple(b));
        self.products.push([a.polynomial.clone(), b.polynomial.clone()]);
        a.times(&b)
    }

    /// The quotient by a positive constant, rounded down.
    pub fn floor(&mut self, number: &Number, divisor: &IBig) -> Number {
        let range = number.range.each_ref().map(|end| end.div_euclid(divisor));
        if range[0] == range[1] {
            return Number::constant(range[0].clone());
        }
        if number.polynomial.varying().iter().all(|term| (&term.1).rem_euclid(divisor).is_zero()) {
            return Number { polynomial: number.polynomial.divided(divisor), range };
        }
        // A quotient of a quotient is one by the product of their divisors.
        let is_inner = |&(_, &variable): &(_, &Variable)| number.polynomial == Polynomial::monomial(&[variable]);
        let key = match self.floors.iter().find(is_inner) {
            Some(((dividend, first), _)) => (dividend.clone(), first * divisor),
            None => (number.polynomial.clone(), divisor.clone()),
        };
        let variable = *self.floors.entry(key).or_insert_with(|| {
            self.ranges.push(range.clone());
            self.ranges.len() as Variable - 1
        });
        let quotient = Number { polynomial: Polynomial::monomial(&[variable]), range };
        self.narrow(number.sub(&quotient.scaled(divisor.clone())), [IBig::ZERO, divisor - 1]);
        quotient
    }

    /// The number in `low..low + modulus` that is congruent to this one.
    pub fn wrap(&mut self, number: &Number, low: IBig, modulus: &IBig) -> Number {
        let turns = self.floor(&number.plus(-&low), modulus);
        let high = &low + modulus - 1;
        number.sub(&turns.scaled(modulus.clone())).within([low, high])
    }

    /// The quotient, rounded towards zero, and the remainder. A divisor of zero leaves the dividend as the remainder,
    /// and allows any quotient in `by_zero`.
    pub fn divide(&mut self, a: &Number, b: &Number, by_zero: Interval) -> [Number; 2] {
        let zero = Number::constant(0);
        if a.range[0] >= IBig::ZERO && b.range[0] > IBig::ZERO && b.range[0] == b.range[1] {
            return [self.floor(a, &b.range[0]), self.wrap(a, IBig::ZERO, &b.range[0])];
        }
        let least_divisor = b.range[0].clone().max(-&b.range[1]).max(IBig::ONE);
        let (most, has_sign) = (a.magnitude() / least_divisor, a.range[0] < IBig::ZERO || b.range[0] < IBig::ZERO);
        let may_be_zero = b.range[0] <= IBig::ZERO && IBig::ZERO <= b.range[1];
        let [low, high] = if may_be_zero { by_zero } else { Interval::default() };
        let quotient = self.variable([low.min(if has_sign { -&most } else { IBig::ZERO }), high.max(most)]);
        let rest = a.sub(&self.multiply(&quotient, b));
        // Each pair is a condition and what follows from it. In each, the first number is at most the second.
        let (one, minus_one) = (zero.plus(1), zero.plus(-1));
        let laws = [
            ([&zero, a], [&zero, &rest]),
            ([a, &minus_one], [&rest, &zero]),
            ([&one, b], [&rest, &b.plus(-1)]),
            ([&one, b], [&one.sub(b), &rest]),
            ([b, &minus_one], [&rest, &minus_one.sub(b)]),
            ([b, &minus_one], [&b.plus(1), &rest]),
        ];
        for ([p, q], [r, s]) in laws {
            let (condition, consequence) = (self.at_most(p, q), self.at_most(r, s));
            self.formula.assert_if(condition, consequence);
        }
        let most = if may_be_zero { a.magnitude() } else { b.magnitude() - 1 };
        let signs = [a.range[0].clone().min(IBig::ZERO), a.range[1].clone().max(IBig::ZERO)];
        [quotient, rest.within([-&most, most]).within(signs)]
    }

    pub fn choose(&mut self, condition: Literal, a: Number, b: Number) -> Number {
        if condition.abs() == TRUE {
            return if condition == TRUE { a } else { b };
        }
        let chosen = self.variable([(&a.range[0]).min(&b.range[0]).clone(), (&a.range[1]).max(&b.range[1]).clone()]);
        for (condition, side) in [(condition, a), (-condition, b)] {
            let same = self.equal(&chosen, &side);
            self.formula.assert_if(condition, same);
        }
        chosen
    }
}
