//! How far each input of a batch is from meeting a query. It is zero exactly where the query holds, and for a comparison
//! it falls as the two sides come together.

use anabranch_expr::{BinaryOp, Expr, FloatOp, Format, Op, Predicate};
use rustc_hash::FxHashMap;

use super::tape::{LANES, Tape};
use crate::blast::tabulated_input;
use crate::query::Query;

/// Beyond this depth, a condition is only true or false.
const DEEPEST: u32 = 24;
/// What a condition that fails counts as, beside the binary digits of its gap.
const FAILURE: f64 = 16.0;
/// The gap of a condition that has none to measure.
const UNKNOWN_GAP: f64 = 1e6;

type Distances = [f64; LANES];

enum Goal<'q> {
    All([usize; 2]),
    Any([usize; 2]),
    /// A condition and the value that it should have, with its slot and, if it has a gap, those of its operands.
    Test(&'q Expr, bool, usize, Option<[usize; 2]>),
}

pub(super) struct Distance<'q> {
    /// Each after its parts.
    goals: Vec<Goal<'q>>,
    roots: Vec<usize>,
    values: Vec<Distances>,
}

impl<'q> Distance<'q> {
    pub fn new(query: &Query<'q>, tape: &Tape) -> Self {
        let (mut distance, mut known) =
            (Self { goals: Vec::new(), roots: Vec::new(), values: Vec::new() }, FxHashMap::default());
        distance.roots =
            query.constraints.iter().map(|it| distance.goal((it, true), DEEPEST, tape, &mut known)).collect();
        distance.values = vec![[0.0; LANES]; distance.goals.len()];
        distance
    }

    fn goal(
        &mut self,
        key: (&'q Expr, bool),
        depth: u32,
        tape: &Tape,
        known: &mut FxHashMap<(&'q Expr, bool), usize>,
    ) -> usize {
        if let Some(&goal) = known.get(&key) {
            return goal;
        }
        let (term, wanted) = key;
        let goal = match term.view() {
            _ if depth == 0 || tabulated_input(term).is_some() => Goal::Test(term, wanted, tape.place_of(term), None),
            (Op::Not, [a]) => return self.goal((a, !wanted), depth, tape, known),
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), [a, b]) => {
                let parts = [a, b].map(|part| self.goal((part, wanted), depth - 1, tape, known));
                if wanted == (op == BinaryOp::And) { Goal::All(parts) } else { Goal::Any(parts) }
            }
            (Op::Compare(_) | Op::Float(FloatOp::Compare { .. }), [a, b]) => {
                Goal::Test(term, wanted, tape.place_of(term), Some([a, b].map(|it| tape.place_of(it))))
            }
            _ => Goal::Test(term, wanted, tape.place_of(term), None),
        };
        self.goals.push(goal);
        known.insert(key, self.goals.len() - 1);
        self.goals.len() - 1
    }

    /// After the tape has been evaluated. Adds the work that it has taken.
    pub fn measure(&mut self, tape: &Tape, work: &mut u64) -> Distances {
        for (at, goal) in self.goals.iter().enumerate() {
            let values = &self.values;
            self.values[at] = match *goal {
                Goal::All([a, b]) => std::array::from_fn(|lane| values[a][lane] + values[b][lane]),
                Goal::Any([a, b]) => std::array::from_fn(|lane| values[a][lane].min(values[b][lane])),
                Goal::Test(term, wanted, place, operands) => std::array::from_fn(|lane| {
                    if tape.slots[place][lane] == u64::from(wanted) {
                        return 0.0;
                    }
                    *work += 1;
                    let sides = operands.map(|places| places.map(|place| tape.read(&term.operands()[0], place, lane)));
                    FAILURE + (1.0 + sides.map_or(UNKNOWN_GAP, |sides| gap(term, sides))).log2()
                }),
            };
        }
        *work += 3 * self.goals.len() as u64;
        std::array::from_fn(|lane| self.roots.iter().map(|&root| self.values[root][lane]).sum())
    }

    /// The places among the query's constraints of those that a lane fails.
    pub fn failing(&self, lane: usize) -> impl Iterator<Item = usize> {
        (0..self.roots.len()).filter(move |&at| self.values[self.roots[at]][lane] > 0.0)
    }
}

/// The place of a float among all of its format.
fn ordinal(format: Format, bits: u128) -> i128 {
    let magnitude = (bits & format.width().mask() >> 1) as i128;
    if bits & format.width().sign_bit() == 0 { magnitude } else { -magnitude }
}

/// How far a comparison is from having its other value.
fn gap(term: &Expr, [a, b]: [u128; 2]) -> f64 {
    use Predicate::*;
    let width = term.operands()[0].width();
    let ([x, y], limit) = ([a, b].map(|it| width.signed(it)), width.sign_bit() as f64);
    // An overflow is far off, so the ratio to it says more than the difference.
    let ratio = |result: f64, limit: f64| ((result.abs() + 1.0) / limit).max(limit / (result.abs() + 1.0));
    match term.op() {
        Op::Float(op) => match [a, b].map(|it| ordinal(op.format(), it)) {
            sides if sides.iter().any(|it| it.unsigned_abs() > op.format().infinity()) => width.mask() as f64,
            [x, y] => x.abs_diff(y) as f64,
        },
        Op::Compare(Eq | Ne) => x.abs_diff(y).min(a.abs_diff(b)) as f64,
        Op::Compare(Slt | Sle) => x.abs_diff(y) as f64,
        Op::Compare(UAddOverflows) => ratio(a as f64 + b as f64, 2.0 * limit),
        Op::Compare(UMulOverflows) => ratio(a as f64 * b as f64, 2.0 * limit),
        Op::Compare(SAddOverflows) => ratio(x as f64 + y as f64, limit),
        Op::Compare(SSubOverflows) => ratio(x as f64 - y as f64, limit),
        Op::Compare(SMulOverflows) => ratio(x as f64 * y as f64, limit),
        _ => a.abs_diff(b) as f64,
    }
}
