//! What the word-level stages need to know of a query: its terms in order, the numbers that its bytes make up, and how
//! large its circuit would be.

use anabranch_expr::{BinaryOp, Expr, FloatOp, Format, Op, Predicate, post_order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::blast::tabulated_input;
use crate::query::Query;

pub(crate) struct Shape<'q> {
    /// Each after its operands. A term that is best made as a table of one byte comes without them.
    pub terms: &'q [&'q Expr],
    /// Each input is in one word.
    pub words: Vec<Word>,
    /// For each input, its word and its place in that.
    places: FxHashMap<u32, (usize, usize)>,
    /// The terms that are a whole word.
    wholes: FxHashMap<&'q Expr, usize>,
}

/// Input bytes that the query reads as one number.
pub(crate) struct Word {
    /// The least significant comes first.
    pub inputs: SmallVec<[u32; 8]>,
    /// Where each is among the query's inputs.
    pub positions: SmallVec<[usize; 8]>,
    /// If the query uses it as a float.
    pub format: Option<Format>,
}

impl Word {
    pub fn term(&self) -> Expr {
        self.inputs[1..].iter().fold(Expr::input(self.inputs[0]), |low, &input| Expr::concat(&Expr::input(input), &low))
    }

    pub fn read(&self, assignment: &[u8]) -> u128 {
        self.positions.iter().rev().fold(0, |value, &at| value << 8 | u128::from(assignment[at]))
    }

    pub fn write(&self, value: u128, assignment: &mut [u8]) {
        self.positions.iter().zip(value.to_le_bytes()).for_each(|(&at, byte)| assignment[at] = byte);
    }
}

/// The inputs of a term that only joins them, the least significant first.
fn joined_inputs(term: &Expr) -> Option<SmallVec<[u32; 8]>> {
    match term.view() {
        (Op::Input(input), _) => Some(SmallVec::from_elem(input, 1)),
        (Op::Concat, [high, low]) => Some(joined_inputs(low)?.into_iter().chain(joined_inputs(high)?).collect()),
        _ => None,
    }
}

/// About how many gates a term has if it is a product, a quotient or a float operation. Other terms have few.
pub(crate) fn nonlinear_gates(term: &Expr) -> u64 {
    use {BinaryOp::*, Predicate::*};
    let unknown = |it: &Expr| u64::from(it.width().bits() - (it.known_zeros() | it.known_ones()).count_ones());
    let length = |it: &Expr| u64::from(128 - it.range().1.leading_zeros());
    match term.view() {
        _ if term.single_input().is_some() => 0,
        (Op::Binary(Mul) | Op::Compare(UMulOverflows | SMulOverflows), [a, b]) => {
            2 * unknown(a) * (unknown(b) + u64::from(b.known_ones().count_ones()))
        }
        (Op::Binary(UDiv | SDiv | URem | SRem), [a, b]) => 4 * length(a) * length(b),
        (Op::Float(op), _) => {
            let precision = u64::from(op.format().precision());
            match op {
                FloatOp::Mul(_) | FloatOp::Div(_) | FloatOp::Sqrt(_) => precision * (4 * precision + 40),
                FloatOp::Compare { .. } => 4 * precision,
                _ => 50 * precision,
            }
        }
        _ => 0,
    }
}

pub(crate) fn terms<'q>(query: &Query<'q>) -> Vec<&'q Expr> {
    post_order(query.constraints.iter().copied(), |term| tabulated_input(term).is_none()).collect()
}

impl<'q> Shape<'q> {
    pub fn new(query: &Query, terms: &'q [&'q Expr]) -> Self {
        let mut shape = Self { terms, words: Vec::new(), places: FxHashMap::default(), wholes: FxHashMap::default() };
        let mut joined: Vec<_> = shape.terms.iter().filter_map(|&it| Some((Some(it), joined_inputs(it)?))).collect();
        joined.sort_by_key(|(_, inputs)| std::cmp::Reverse(inputs.len()));
        joined.extend(query.inputs.iter().map(|&(input, _)| (None, SmallVec::from_elem(input, 1))));
        for (term, inputs) in joined {
            let is_free = |(at, input)| !shape.places.contains_key(input) && !inputs[..at].contains(input);
            if inputs.iter().enumerate().all(is_free) {
                let word = shape.words.len();
                shape.places.extend(inputs.iter().enumerate().map(|(at, &input)| (input, (word, at))));
                shape.wholes.extend(term.map(|term| (term, word)));
                let positions = inputs.iter().map(|&input| query.position(input)).collect();
                shape.words.push(Word { inputs, positions, format: None });
            }
        }
        for term in terms {
            if let (Op::Float(op), false) =
                (term.op(), matches!(term.op(), Op::Float(op) if matches!(op.undirected().0, FloatOp::FromInt { .. })))
            {
                let words = term.operands().iter().filter_map(|operand| shape.wholes.get(operand));
                words.for_each(|&word| shape.words[word].format = Some(op.format()));
            }
        }
        shape
    }

    pub fn place_of(&self, input: u32) -> Option<(usize, usize)> {
        self.places.get(&input).copied()
    }

    /// If a term is the lowest bits of a word without some of its lowest bytes: the word, and how many those are.
    pub fn suffix_of(&self, term: &Expr) -> Option<(usize, usize)> {
        match term.op() {
            Op::Input(input) => self.place_of(input),
            _ => Some((*self.wholes.get(term)?, 0)),
        }
    }
}
