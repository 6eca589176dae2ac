//! Turns a query into inequalities over integers.
//!
//! The *value* of a term is any integer with the same lowest bits. So sums and products need no wrapping until they are
//! compared or extended. A term that has no such meaning is a variable of which only the range is known, and that can
//! only add solutions.

use anabranch_expr::{BinaryOp, ByteSet, Expr, Op, Predicate, Width};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::{Literal, TRUE};
use super::numbers::{Number, Numbers, power_of_two};
use super::polynomial::{Interval, Polynomial, Variable};
use crate::query::Query;
use crate::shape::Shape;

/// The terms after so many are variables. That also bounds the recursion.
const MOST_TERMS: u32 = 400;
/// A choice among more constants is a table, whose cases are not worth telling apart.
const MOST_LEAVES: u8 = 16;
/// A byte's set with more runs of values counts as one run.
const MOST_RUNS: usize = 3;

struct Translator<'s> {
    numbers: Numbers,
    shape: &'s Shape<'s>,
    /// The terms whose value should be the signed one. A good guess saves cases, and a bad one is still right.
    signed: FxHashSet<&'s Expr>,
    values: FxHashMap<Expr, Number>,
    truths: FxHashMap<Expr, Literal>,
    divisions: FxHashMap<(Expr, Expr, bool), [Number; 2]>,
    /// The variable of each of the shape's words that is in use.
    words: Vec<Option<Variable>>,
    terms_left: u32,
}

/// The inequalities, and the variable of each word that they mention.
pub(super) fn translate(query: &Query, shape: &Shape) -> (Numbers, Vec<Option<Variable>>) {
    let (values, truths, divisions) = Default::default();
    let (numbers, signed, words) = (Numbers::new(), signed_terms(shape), vec![None; shape.words.len()]);
    let mut it = Translator { numbers, shape, signed, values, truths, divisions, words, terms_left: MOST_TERMS };
    for constraint in &query.constraints {
        if it.terms_left > 0 {
            let holds = it.truth(constraint);
            it.numbers.formula.assert(holds);
        }
    }
    for (input, set) in query.restricted() {
        if shape.place_of(input).is_some_and(|(word, _)| it.words[word].is_some()) {
            it.restrict(input, set);
        }
    }
    (it.numbers, it.words)
}

fn signed_terms<'s>(shape: &Shape<'s>) -> FxHashSet<&'s Expr> {
    use {BinaryOp::*, Predicate::*};
    let mut signed = FxHashSet::default();
    for &term in shape.terms.iter().rev() {
        let operands = term.operands();
        signed.extend(match term.op() {
            Op::Compare(Slt | SAddOverflows | SSubOverflows | SMulOverflows) | Op::Binary(SDiv | SRem) => operands,
            Op::SignExtend => operands,
            Op::Binary(Add | Sub | Mul) | Op::Not | Op::Ite | Op::Extract { .. } if signed.contains(term) => operands,
            Op::Concat if signed.contains(term) => &operands[..1],
            _ => &[],
        });
    }
    signed
}

fn range_of_type(width: Width, signed: bool) -> Interval {
    if signed { <[i128; 2]>::from(width.signed_range()).map(IBig::from) } else { [IBig::ZERO, width.mask().into()] }
}

fn range_of_term(term: &Expr, signed: bool) -> Interval {
    match signed {
        true => <[i128; 2]>::from(term.signed_range()).map(IBig::from),
        false => <[u128; 2]>::from(term.range()).map(IBig::from),
    }
}

impl Translator<'_> {
    fn restrict(&mut self, input: u32, set: ByteSet) {
        let members: Vec<u8> = set.iter().collect();
        let runs: Vec<_> = members.chunk_by(|&a, &b| a + 1 == b).collect();
        let runs = if runs.len() > MOST_RUNS { vec![&members[..]] } else { runs };
        let byte = self.exact(&Expr::input(input), false);
        let within = |run: &[u8]| self.numbers.is_within(&byte, [run[0].into(), run[run.len() - 1].into()]);
        let runs: Vec<_> = runs.into_iter().map(within).collect();
        let any = self.numbers.formula.any(runs);
        self.numbers.formula.assert(any);
    }

    /// Whether one more term may be translated.
    fn takes(&mut self, term: &Expr) -> bool {
        self.terms_left = self.terms_left.saturating_sub(1);
        self.terms_left > 0 && term.constant_leaves() <= MOST_LEAVES
    }

    fn truth(&mut self, term: &Expr) -> Literal {
        if let Some(&known) = self.truths.get(term) {
            return known;
        }
        let truth = match term.view() {
            (Op::Constant, _) => [-TRUE, TRUE][term.known_ones() as usize],
            _ if !self.takes(term) => self.is_odd(term, Self::unknown),
            (Op::Not, [a]) => -self.truth(a),
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), [a, b]) => {
                let (a, b, formula) = (self.truth(a), self.truth(b), &mut self.numbers.formula);
                match op {
                    BinaryOp::And => formula.all([a, b]),
                    BinaryOp::Or => formula.any([a, b]),
                    _ => formula.choose(a, -b, b),
                }
            }
            (Op::Ite, [condition, a, b]) => {
                let [condition, a, b] = [condition, a, b].map(|it| self.truth(it));
                self.numbers.formula.choose(condition, a, b)
            }
            (Op::Compare(predicate), [a, b]) => self.compare(predicate, a, b),
            _ => self.is_odd(term, Self::compute),
        };
        self.truths.insert(term.clone(), truth);
        truth
    }

    fn is_odd(&mut self, term: &Expr, value: fn(&mut Self, &Expr) -> Number) -> Literal {
        let value = value(self, term);
        let bit = self.numbers.wrap(&value, IBig::ZERO, &power_of_two(1));
        self.numbers.at_most(&Number::constant(1), &bit)
    }

    fn compare(&mut self, predicate: Predicate, a: &Expr, b: &Expr) -> Literal {
        use Predicate::*;
        let signed = match predicate {
            Eq | Ne => [a, b].into_iter().any(|it| it.as_constant().is_none() && self.signed.contains(it)),
            _ => matches!(predicate, Slt | Sle | SAddOverflows | SSubOverflows | SMulOverflows),
        };
        let (range, a, b) = (range_of_type(a.width(), signed), self.exact(a, signed), self.exact(b, signed));
        let result = match predicate {
            Eq => return self.numbers.equal(&a, &b),
            Ne => return -self.numbers.equal(&a, &b),
            Ult | Slt => return -self.numbers.at_most(&b, &a),
            Ule | Sle => return self.numbers.at_most(&a, &b),
            UAddOverflows | SAddOverflows => a.add(&b),
            SSubOverflows => a.sub(&b),
            UMulOverflows | SMulOverflows => self.numbers.multiply(&a, &b),
        };
        -self.numbers.is_within(&result, range)
    }

    /// The number that a term is, as a signed or an unsigned one.
    fn exact(&mut self, term: &Expr, signed: bool) -> Number {
        let value = self.value(term);
        self.reduce(term, &value, signed)
    }

    fn reduce(&mut self, term: &Expr, value: &Number, signed: bool) -> Number {
        let [low, _] = range_of_type(term.width(), signed);
        let wrapped = self.numbers.wrap(value, low, &power_of_two(term.width().bits()));
        self.numbers.narrow(wrapped, range_of_term(term, signed))
    }

    fn value(&mut self, term: &Expr) -> Number {
        if let Some(known) = self.values.get(term) {
            return known.clone();
        }
        let mut value = match term.op() {
            Op::Constant => return Number::constant(term.signed_range().0),
            _ if let Some((word, byte)) = self.shape.suffix_of(term) => self.suffix(word, byte),
            _ if term.width() == Width::BOOL => {
                let holds = self.truth(term);
                self.numbers.choose(holds, Number::constant(1), Number::constant(0))
            }
            _ if self.takes(term) => self.compute(term),
            _ => self.unknown(term),
        };
        // The coefficients of a hash would grow without end.
        if value.magnitude() > power_of_two(3 * term.width().bits().max(32)) {
            let reduced = self.reduce(term, &value, self.signed.contains(term));
            value = self.numbers.simple(&reduced);
        }
        self.values.insert(term.clone(), value.clone());
        value
    }

    /// A word without so many of its lowest bytes.
    fn suffix(&mut self, word: usize, bytes: usize) -> Number {
        let inputs = &self.shape.words[word].inputs;
        let signed = self.signed.contains(&Expr::input(inputs[inputs.len() - 1]));
        let range = range_of_type(Width::new(8 * inputs.len() as u32), signed);
        let variable = *self.words[word].get_or_insert_with(|| {
            self.numbers.variable(range.clone());
            self.numbers.ranges.len() as Variable - 1
        });
        self.numbers
            .floor(&Number { polynomial: Polynomial::monomial(&[variable]), range }, &power_of_two(8 * bytes as u32))
    }

    fn unknown(&mut self, term: &Expr) -> Number {
        self.numbers.variable(range_of_term(term, self.signed.contains(term)))
    }

    fn compute(&mut self, term: &Expr) -> Number {
        use BinaryOp::*;
        match term.view() {
            (Op::Not, [a]) => self.value(a).scaled(-1).plus(-1),
            (Op::Binary(Add), [a, b]) => self.value(a).add(&self.value(b)),
            (Op::Binary(Sub), [a, b]) => self.value(a).sub(&self.value(b)),
            (Op::Binary(Mul), [a, b]) => {
                let (a, b) = (self.value(a), self.value(b));
                self.numbers.multiply(&a, &b)
            }
            (Op::Binary(op @ (URem | SRem)), [a, b]) => self.divide(a, b, op == SRem)[1].clone(),
            (Op::Binary(op @ (UDiv | SDiv)), [a, b]) => self.quotient(a, b, op == SDiv),
            (Op::Binary(op @ (Shl | LShr)), [a, count]) if a.as_constant() != Some(1) => {
                let power = Expr::binary(Shl, &a.with_value(1), count);
                if op == Shl {
                    let (a, power) = (self.value(a), self.exact(&power, false));
                    return self.numbers.multiply(&a, &power);
                }
                let [quotient, _] = self.divide(a, &power, false);
                let is_too_far = self.truth(&power.equals(&a.with_value(0)));
                self.numbers.choose(is_too_far, Number::constant(0), quotient)
            }
            (Op::Binary(And), [a, b]) => {
                let both = self.numbers.variable(range_of_term(term, false));
                let [a, b] = [a, b].map(|it| self.exact(it, false));
                let least = a.add(&b).plus(-IBig::from(term.width().mask()));
                for (lower, upper) in [(&both, &a), (&both, &b), (&least, &both)] {
                    let holds = self.numbers.at_most(lower, upper);
                    self.numbers.formula.assert(holds);
                }
                both
            }
            // A bit of both operands is in their sum twice.
            (Op::Binary(op @ (Or | Xor)), [a, b]) => {
                let [both, a, b] = [&a.and(b), a, b].map(|it| self.exact(it, false));
                let result = a.add(&b).sub(&both.scaled(if op == Or { 1 } else { 2 }));
                self.numbers.narrow(result, range_of_term(term, false))
            }
            (Op::Ite, [condition, a, b]) => {
                let (condition, signed) = (self.truth(condition), self.signed.contains(term));
                let [a, b] =
                    [a, b].map(|it| if it.op() == Op::Constant { self.exact(it, signed) } else { self.value(it) });
                self.numbers.choose(condition, a, b)
            }
            (Op::Concat, [high, low]) => {
                self.value(high).scaled(power_of_two(low.width().bits())).add(&self.exact(low, false))
            }
            (Op::Extract { low }, [a]) => {
                let whole = self.value(a);
                self.numbers.floor(&whole, &power_of_two(low))
            }
            (op @ (Op::ZeroExtend | Op::SignExtend), [a]) => self.exact(a, op == Op::SignExtend),
            _ => self.unknown(term),
        }
    }

    fn divide(&mut self, a: &Expr, b: &Expr, signed: bool) -> [Number; 2] {
        let key = (a.clone(), b.clone(), signed);
        if !self.divisions.contains_key(&key) {
            let by_zero = if signed { [IBig::NEG_ONE, IBig::ONE] } else { range_of_type(a.width(), false) };
            let (a, b) = (self.exact(a, signed), self.exact(b, signed));
            self.divisions.insert(key.clone(), self.numbers.divide(&a, &b, by_zero));
        }
        self.divisions[&key].clone()
    }

    /// With the value that SMT-LIB gives to a division by zero.
    fn quotient(&mut self, a: &Expr, b: &Expr, signed: bool) -> Number {
        let [quotient, _] = self.divide(a, b, signed);
        let (dividend, divisor, zero) = (self.exact(a, signed), self.exact(b, signed), Number::constant(0));
        let (by_zero, is_negative) = (self.numbers.equal(&divisor, &zero), -self.numbers.at_most(&zero, &dividend));
        let all_ones = Number::constant(if signed { IBig::NEG_ONE } else { a.width().mask().into() });
        for (sign, value) in [(is_negative, Number::constant(1)), (-is_negative, all_ones)] {
            let (case, same) = (self.numbers.formula.all([by_zero, sign]), self.numbers.equal(&quotient, &value));
            self.numbers.formula.assert_if(case, same);
        }
        quotient
    }
}
