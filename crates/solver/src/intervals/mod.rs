//! Refutes a query about floats by the ranges of its terms. Where those are too wide, the range of an input is halved, and
//! each half is tried. The circuit of one product has more gates than this takes steps for most bounds.

mod range;

use anabranch_expr::{BinaryOp, Expr, Facts, FloatOp, Format, Op};
use rustc_hash::FxHashMap;

use crate::config::Stop;
use crate::path::{Knowledge, atom};
use crate::query::Query;
use crate::shape::Shape;
use range::{Range, is_supported, number};

const WORK_PER_TERM: u64 = 12;
/// A case that is still open after so many halvings for each input probably has a model.
const MOST_HALVINGS: usize = 24;

#[derive(Clone, Copy)]
enum Value {
    Float(Format, Range),
    Bits(Facts),
}

/// What makes a term's value.
enum Source {
    /// The float input of this number, or its absolute value.
    Input(usize, bool),
    Operands(Vec<usize>),
}

struct Term<'q> {
    term: &'q Expr,
    source: Source,
    /// What the constraints say of it as bits, and as a float.
    known: Option<Facts>,
    limit: Option<(Format, Range)>,
}

pub(crate) struct Intervals<'q> {
    terms: Vec<Term<'q>>,
    formats: Vec<Format>,
    /// The cases that are still open: a range for each float input, and how often one was halved.
    cases: Vec<(Vec<Range>, usize)>,
    values: Vec<Value>,
    has_given_up: bool,
    pub work: u64,
}

/// The range that a constraint leaves to a float, if it compares one with a constant.
fn limit(constraint: &Expr) -> Option<(&Expr, Format, Range)> {
    let (comparison, holds) = atom(constraint);
    let (Op::Float(FloatOp::Compare { format, orderings }), [a, b]) = comparison.view() else { return None };
    let orderings = Some(if holds { orderings } else { !orderings & 15 }).filter(|_| is_supported(format))?;
    let mirrored = orderings & 9 | (orderings & FloatOp::LESS) >> 1 | (orderings & FloatOp::GREATER) << 1;
    let (term, bound, orderings) = if b.op() == Op::Constant { (a, b, orderings) } else { (b, a, mirrored) };
    Some((term, format, Range::compared_to(format, number(format, bound.as_constant()?), orderings)))
}

impl<'q> Intervals<'q> {
    pub fn new(query: &Query<'q>, shape: &Shape<'q>) -> Self {
        let (mut knowledge, mut limits) = (Knowledge::default(), FxHashMap::default());
        query.constraints.iter().for_each(|constraint| knowledge.learn(constraint));
        for (term, format, range) in query.constraints.iter().filter_map(|constraint| limit(constraint)) {
            let (_, known) = limits.entry(term).or_insert((format, Range::ALL));
            *known = known.intersection(range);
        }
        let (mut inputs, mut formats, mut whole) = (FxHashMap::default(), Vec::new(), Vec::new());
        for word in &shape.words {
            if let Some(format) = word.format.filter(|&it| is_supported(it)) {
                let term = word.term();
                whole.push(limits.get(&term).map_or(Range::ALL, |limit| limit.1));
                inputs.insert(term.and(&term.with_value(term.width().mask() >> 1)), (formats.len(), true));
                inputs.insert(term, (formats.len(), false));
                formats.push(format);
            }
        }
        let places: FxHashMap<_, _> = shape.terms.iter().copied().zip(0..).collect();
        let describe = |&term: &&'q Expr| {
            // A table comes without its operands.
            let operands = || {
                term.operands()
                    .iter()
                    .map(|it| places.get(it).copied().filter(|&at| at < places[term]))
                    .collect::<Option<_>>()
                    .unwrap_or_default()
            };
            let source = inputs.get(term).map_or_else(|| Source::Operands(operands()), |it| Source::Input(it.0, it.1));
            Term { term, source, known: knowledge.about(term), limit: limits.get(term).copied() }
        };
        let terms: Vec<_> = shape.terms.iter().map(describe).collect();
        let work = 4 * WORK_PER_TERM * terms.len() as u64;
        Self { terms, formats, cases: vec![(whole, 0)], values: Vec::new(), has_given_up: false, work }
    }

    /// Goes on until its work has reached the limit. Returns whether the query is refuted.
    pub fn run(&mut self, work_limit: u64, stop: &Stop) -> bool {
        while let Some((case, halvings)) =
            self.cases.pop_if(|_| self.work < work_limit && !self.has_given_up && !stop.is_due())
        {
            self.work += WORK_PER_TERM * self.terms.len() as u64;
            if !self.is_possible(&case) {
                continue;
            }
            let halve =
                |turn: usize| Some(turn % case.len()).and_then(|at| Some((at, case[at].halves(self.formats[at])?)));
            match (halvings..halvings + case.len()).find_map(halve).filter(|_| halvings < MOST_HALVINGS * case.len()) {
                Some((at, halves)) => self
                    .cases
                    .extend(halves.map(|half| ([&case[..at], &[half], &case[at + 1..]].concat(), halvings + 1))),
                None => self.has_given_up = true,
            }
        }
        self.cases.is_empty() && !self.has_given_up
    }

    fn is_possible(&mut self, case: &[Range]) -> bool {
        self.values.clear();
        for Term { term, source, known, limit } in &self.terms {
            let value = match *source {
                Source::Input(at, is_absolute) => {
                    Value::Float(self.formats[at], if is_absolute { case[at].absolute() } else { case[at] })
                }
                Source::Operands(ref places) => self.derive(term, places),
            };
            let value = match (limit, value) {
                (Some((format, limit)), _) => {
                    Value::Float(*format, as_float(term, value, *format).intersection(*limit))
                }
                (_, Value::Bits(facts)) => {
                    Value::Bits(known.iter().fold(facts.meet(term.facts()), |facts, more| facts.meet(more)))
                }
                _ => value,
            };
            match value {
                Value::Float(_, range) if !range.has_numbers() && !range.has_nan => return false,
                Value::Bits(facts) if !facts.is_possible() => return false,
                _ => self.values.push(value),
            }
        }
        true
    }

    fn derive(&self, term: &Expr, places: &[usize]) -> Value {
        let unknown = Value::Bits(*term.facts());
        let Some(last) = term.operands().last().filter(|_| !places.is_empty()) else { return unknown };
        let float = |at: usize, format| as_float(&term.operands()[at], self.values[places[at]], format);
        let facts = |at: usize| {
            if let Value::Bits(facts) = self.values[places[at]] { facts } else { *term.operands()[at].facts() }
        };
        let format = places
            .iter()
            .find_map(|&at| if let Value::Float(format, _) = self.values[at] { Some(format) } else { None });
        match (term.op(), format) {
            (Op::Float(op), _) if !is_supported(op.format()) || op.undirected().1.is_some() => unknown,
            (Op::Float(FloatOp::Compare { format, orderings }), _) => {
                match float(0, format).orderings(float(1, format)) {
                    possible if possible & orderings == 0 => Value::Bits(Facts::truth(false)),
                    possible if possible & !orderings == 0 => Value::Bits(Facts::truth(true)),
                    _ => unknown,
                }
            }
            (Op::Float(FloatOp::ToInt { signed, from, to }), _) => {
                let (Range { low, high, has_nan }, limit) = (float(0, from), to.sign_bit().min(1 << 63) as f64);
                let fits = !has_nan && low <= high && high < limit && low > if signed { -limit } else { -1.0 };
                if fits { Value::Bits(Facts::between(to, low as i128, high as i128)) } else { unknown }
            }
            (Op::Float(op @ FloatOp::FromInt { signed, from, to }), _) => {
                let Facts { min, max, signed_min, signed_max, .. } = facts(0);
                let ends = if signed { [signed_min as u128, signed_max as u128] } else { [min, max] };
                let [low, high] = ends.map(|end| number(to, op.apply(end & from.mask(), 0)));
                Value::Float(to, Range { low, high, has_nan: false })
            }
            (Op::Float(op), _) => {
                let result = if let FloatOp::Resize { to, .. } = op { to } else { op.format() };
                let [a, b] = [0, 1].map(|at| float(at, op.format()));
                let is_square = matches!(op, FloatOp::Mul(_)) && places[0] == places[1];
                let [a, b] = if is_square { [a.absolute(); 2] } else { [a, b] };
                if is_supported(result) { Value::Float(result, Range::apply(op, result, a, b)) } else { unknown }
            }
            (Op::Ite, Some(format)) => Value::Float(
                format,
                match facts(0) {
                    Facts { min: 1, .. } => float(1, format),
                    Facts { max: 0, .. } => float(2, format),
                    _ => float(1, format).union(float(2, format)),
                },
            ),
            (Op::Binary(BinaryOp::Xor), Some(format)) if last.as_constant() == Some(term.width().sign_bit()) => {
                Value::Float(format, float(0, format).negated())
            }
            (Op::ZeroExtend, _) if let Some(value) = self.absolute_value(term, places[0]) => value,
            (op, _) => {
                let operands = [0, 1, 2].map(|at| facts(at.min(places.len() - 1)));
                Value::Bits(Facts::derive(op, term.width(), last.width(), &operands.each_ref()[..places.len()]))
            }
        }
    }

    /// For an extension of the term at this place, if that is a float without its sign.
    fn absolute_value(&self, extension: &Expr, place: usize) -> Option<Value> {
        let Term { term: slice, source: Source::Operands(places), .. } = &self.terms[place] else { return None };
        let Value::Float(format, range) = self.values[*places.first()?] else { return None };
        let lacks_sign = slice.op() == (Op::Extract { low: 0 }) && slice.width().bits() + 1 == format.width().bits();
        (lacks_sign && extension.width() == format.width()).then(|| Value::Float(format, range.absolute()))
    }
}

fn as_float(term: &Expr, value: Value, format: Format) -> Range {
    match (value, term.as_constant()) {
        (Value::Float(_, range), _) => range,
        (_, Some(bits)) => Range::of(number(format, bits)),
        _ => Range::ALL,
    }
}
