//! Solves a query once for each value of a word that has few, such as a length, an index or the count of a shift. Much of
//! a query folds away once such a word is a constant.

use anabranch_expr::{ByteSet, Expr};

use crate::path::Knowledge;
use crate::query::{Query, Verdict};
use crate::shape::{Shape, Word};

const MOST_VALUES: u128 = 1024;
/// The words that are tried, those with the fewest values first.
const MOST_WORDS: usize = 3;

/// Asks about a simpler query. It may give up.
pub(crate) type Solve<'s> = &'s mut dyn FnMut(&Query, &[u8]) -> Option<Verdict>;

pub(crate) struct Cases<'q> {
    query: &'q Query<'q>,
    /// Each word with its values that are not yet refuted. The last is being tried.
    words: Vec<(&'q Word, Vec<u128>)>,
}

/// Those that its own bounds and its bytes' sets leave, if they are few.
fn values_of(word: &Word, query: &Query, knowledge: &Knowledge) -> Option<Vec<u128>> {
    let term = word.term();
    let facts = knowledge.about(&term).unwrap_or(*term.facts());
    let top = query.allowed(word.inputs[word.inputs.len() - 1]);
    // A test of the sign is a set of the highest byte.
    let least = if (top & ByteSet::span(128, 255)).is_empty() { facts.signed_min.max(0) } else { facts.signed_min };
    let ranges = [(facts.min, facts.max.checked_sub(facts.min)?), (least as u128, facts.signed_max.abs_diff(least))];
    let (first, span) = ranges.into_iter().min_by_key(|range| range.1).filter(|range| range.1 < MOST_VALUES)?;
    let is_allowed =
        |value: &u128| word.inputs.iter().zip(value.to_le_bytes()).all(|(&it, byte)| query.allowed(it).contains(byte));
    Some((0..=span).rev().map(|step| first.wrapping_add(step)).filter(is_allowed).collect())
}

impl<'q> Cases<'q> {
    pub fn new(query: &'q Query<'q>, shape: &'q Shape<'q>) -> Self {
        let mut knowledge = Knowledge::default();
        query.constraints.iter().for_each(|constraint| knowledge.learn(constraint));
        let few = |word| Some((word, values_of(word, query, &knowledge)?));
        let mut words: Vec<_> = shape.words.iter().filter_map(few).filter(|(_, values)| values.len() > 1).collect();
        // A byte with most of its values is data, and so is one among many, such as a digit. It decides little.
        words.retain(|(word, values)| word.inputs.len() > 1 || values.len() <= 64);
        if words.len() > MOST_WORDS {
            words.retain(|(word, _)| word.inputs.len() > 1);
        }
        words.sort_by_key(|(_, values)| values.len());
        words.truncate(MOST_WORDS);
        words.reverse();
        Self { query, words }
    }

    pub fn is_exhausted(&self) -> bool {
        self.words.is_empty()
    }

    /// Tries one value. A word is given up at its first case that stays open.
    pub fn step(&mut self, start: &[u8], solve: Solve) -> Option<Verdict> {
        let (word, values) = self.words.last_mut()?;
        let Some(value) = values.pop() else { return Some(Verdict::Unsat(self.query.whole())) };
        let (mut inputs, mut start) = (self.query.inputs.clone(), start.to_vec());
        word.write(value, &mut start);
        word.positions.iter().for_each(|&at| inputs[at].1 = ByteSet::span(start[at], start[at]));
        let fixed = |input| word.inputs.contains(&input).then(|| start[self.query.position(input)]);
        let simpler: Vec<_> = self.query.constraints.iter().map(|constraint| constraint.substitute(fixed)).collect();
        let (settled, constraints): (Vec<&Expr>, Vec<_>) = simpler.iter().partition(|it| it.as_constant().is_some());
        if settled.iter().any(|it| it.known_ones() == 0) {
            return None;
        }
        match solve(&Query { question: self.query.question, constraints, inputs }, &start) {
            found @ Some(Verdict::Sat(_)) => return found,
            Some(Verdict::Unsat(_)) => {}
            None => drop(self.words.pop()),
        }
        None
    }
}
