//! Evaluates all terms of a query on a batch of inputs. Each step is one short loop over the batch, so choosing the
//! operation costs little beside doing it, and nothing has to be compiled.

use std::ops::Range;
use std::rc::Rc;

use anabranch_expr::{BinaryOp, Expr, FloatOp, Format, Op, Predicate, sign_extend64};
use rustc_hash::FxHashMap;

use crate::blast::tabulated_input;
use crate::query::Query;

pub(crate) const LANES: usize = 32;
pub(super) type Lanes = [u64; LANES];

/// The work of one step on a batch: for most, and for those that go through a call for each lane.
const WORK_PER_STEP: u64 = 3;
const WORK_PER_SLOW_STEP: u64 = 20;
/// A query with more terms gets no tape.
const MOST_TERMS: usize = 200_000;

pub(crate) struct Tape<'q> {
    steps: Vec<Step<'q>>,
    /// The query's inputs come first, in their order. A term of more than 64 bits has its upper half in the next slot.
    pub(super) slots: Vec<Lanes>,
    places: FxHashMap<&'q Expr, usize>,
    /// The slot of each constraint, and how many steps lead to it.
    roots: Vec<(usize, usize)>,
    /// The work of one batch.
    pub(super) work: u64,
}

struct Step<'q> {
    term: &'q Expr,
    place: usize,
    operands: [usize; 3],
    kind: Kind,
}

enum Kind {
    Narrow,
    /// The term or an operand has more than 64 bits.
    Wide,
    Table(Rc<[u128; 256]>),
}

fn is_wide(term: &Expr) -> bool {
    term.width().bits() > 64
}

fn is_slow(term: &Expr) -> bool {
    use BinaryOp::*;
    matches!(term.op(), Op::Float(_) | Op::Unary(_) | Op::Binary(UDiv | SDiv | URem | SRem))
}

#[inline(always)]
fn zip(a: &Lanes, b: &Lanes, operation: impl Fn(u64, u64) -> u64) -> Lanes {
    std::array::from_fn(|lane| operation(a[lane], b[lane]))
}

/// Evaluates `$body` with `$op` bound to a constant for each of these values, so that each gets a loop of its own.
macro_rules! specialise {
    ($op:ident in [$($value:pat => $constant:expr),*] => $body:expr) => {
        match $op {
            $($value => {
                let $op = $constant;
                $body
            })*
            _ => $body,
        }
    };
}

impl<'q> Tape<'q> {
    /// The work of one batch, before there is a tape. `None` if the query is too large for one.
    pub fn work_of(terms: &[&Expr]) -> Option<u64> {
        let work = |term: &&Expr| match term.op() {
            Op::Constant | Op::Input(_) => 0,
            _ if is_slow(term) || is_wide(term) => WORK_PER_SLOW_STEP,
            _ => WORK_PER_STEP,
        };
        (terms.len() <= MOST_TERMS).then(|| terms.iter().map(work).sum())
    }

    pub fn new(query: &Query, terms: &[&'q Expr], work: u64) -> Self {
        let (steps, places, roots) = Default::default();
        let mut tape = Self { steps, slots: vec![[0; LANES]; query.inputs.len()], places, roots, work };
        for &term in terms {
            let place = match term.view() {
                (Op::Input(input), _) => query.position(input),
                (Op::ZeroExtend, [a]) if !is_wide(term) && tabulated_input(term).is_none() => tape.place_of(a),
                _ => tape.add(query, term),
            };
            tape.places.insert(term, place);
        }
        let root = |place| (place, tape.steps.partition_point(|step| step.place <= place));
        tape.roots = query.constraints.iter().map(|constraint| root(tape.place_of(constraint))).collect();
        tape
    }

    fn add(&mut self, query: &Query, term: &'q Expr) -> usize {
        let (place, value, mut operands) = (self.slots.len(), term.known_ones(), [0; 3]);
        self.slots.push([value as u64; LANES]);
        self.slots.extend(is_wide(term).then_some([(value >> 64) as u64; LANES]));
        let kind = match tabulated_input(term) {
            _ if term.op() == Op::Constant => return place,
            Some(input) => {
                operands[0] = query.position(input);
                Kind::Table(term.tabulate())
            }
            None => {
                operands.iter_mut().zip(term.operands()).for_each(|(place, operand)| *place = self.place_of(operand));
                if is_wide(term) || term.operands().iter().any(is_wide) { Kind::Wide } else { Kind::Narrow }
            }
        };
        self.steps.push(Step { term, place, operands, kind });
        place
    }

    pub(super) fn place_of(&self, term: &Expr) -> usize {
        self.places[term]
    }

    pub(super) fn read(&self, term: &Expr, place: usize, lane: usize) -> u128 {
        let high = if is_wide(term) { self.slots[place + 1][lane] } else { 0 };
        u128::from(high) << 64 | u128::from(self.slots[place][lane])
    }

    /// The first lane whose inputs meet all constraints. All terms have their values afterwards.
    pub(super) fn evaluate(&mut self) -> Option<usize> {
        self.run(0..self.steps.len());
        let all = self.roots.iter().fold([1; LANES], |all, &(root, _)| zip(&all, &self.slots[root], |a, b| a & b));
        all.iter().position(|&holds| holds == 1)
    }

    /// The same, but it stops once each lane has failed a constraint. Adds the work that it has taken.
    pub(super) fn filter(&mut self, work: &mut u64) -> Option<usize> {
        let (mut all, mut done) = ([1; LANES], 0);
        for at in 0..self.roots.len() {
            let (root, end) = self.roots[at];
            self.run(done..end.max(done));
            (all, done) = (zip(&all, &self.slots[root], |a, b| a & b), end.max(done));
            if all == [0; LANES] {
                break;
            }
        }
        *work += self.work * done as u64 / self.steps.len().max(1) as u64;
        all.iter().position(|&holds| holds == 1)
    }

    fn run(&mut self, steps: Range<usize>) {
        for step in &self.steps[steps] {
            if let Kind::Narrow = step.kind {
                self.slots[step.place] = narrow(step.term, step.operands.map(|place| &self.slots[place]));
                continue;
            }
            for lane in 0..LANES {
                let operand =
                    |at: usize| step.term.operands().get(at).map_or(0, |it| self.read(it, step.operands[at], lane));
                let value = match &step.kind {
                    Kind::Table(values) => values[self.slots[step.operands[0]][lane] as usize],
                    _ if step.term.op() == Op::Ite => operand(if operand(0) == 1 { 1 } else { 2 }),
                    _ => step.term.apply(operand(0), operand(1)),
                };
                self.slots[step.place][lane] = value as u64;
                if is_wide(step.term) {
                    self.slots[step.place + 1][lane] = (value >> 64) as u64;
                }
            }
        }
    }

    /// The values of the first so many slots in one lane.
    pub(super) fn inputs(&self, count: usize, lane: usize) -> Vec<u8> {
        self.slots[..count].iter().map(|lanes| lanes[lane] as u8).collect()
    }
}

fn narrow(term: &Expr, [a, b, c]: [&Lanes; 3]) -> Lanes {
    use {BinaryOp::*, Predicate::*};
    let (width, last) = (term.width(), term.operands()[term.operands().len() - 1].width());
    let mask = width.mask() as u64;
    match term.op() {
        Op::Binary(op) => specialise!(op in [Add => Add, Sub => Sub, Mul => Mul, And => And, Or => Or, Xor => Xor] =>
            zip(a, b, |a, b| op.apply64(width, a, b))),
        Op::Compare(predicate) => specialise!(predicate in [Eq => Eq, Ult => Ult, Slt => Slt] =>
            zip(a, b, |a, b| predicate.apply64(last, a, b).into())),
        Op::Float(op) => specialise!(op in [
            FloatOp::Add(Format::Double) => FloatOp::Add(Format::Double),
            FloatOp::Mul(Format::Double) => FloatOp::Mul(Format::Double)
        ] => zip(a, b, |a, b| op.apply(a.into(), b.into()) as u64)),
        Op::Ite => std::array::from_fn(|lane| b[lane] & a[lane].wrapping_neg() | c[lane] & a[lane].wrapping_sub(1)),
        Op::Not => a.map(|a| !a & mask),
        Op::Concat => zip(a, b, |a, b| a << last.bits() | b),
        Op::Extract { low } => a.map(|a| a >> low & mask),
        Op::SignExtend => a.map(|a| sign_extend64(a, last, width)),
        _ => a.map(|a| term.apply(a.into(), 0) as u64),
    }
}
