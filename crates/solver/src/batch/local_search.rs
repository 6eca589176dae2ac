//! Looks for a model near the path's own. Each step tries a batch of small changes, and keeps the one that brings the
//! query nearest to holding. It can refute nothing.

use anabranch_expr::Op;
use fastrand::Rng;
use smallvec::SmallVec;

use super::distance::Distance;
use super::moves;
use super::tape::{LANES, Tape};
use crate::config::Stop;

use crate::query::{Assignment, Query};
use crate::shape::Shape;

/// The first batches try only small numbers.
const SMALL_BATCHES: u64 = 2;
/// After so many batches without a clear gain, and so many more for each word, the search starts somewhere else.
const PATIENCE: u64 = 24;
const PATIENCE_PER_WORD: u64 = 4;
const CLEAR_GAIN: f64 = 0.01;
const MOST_CONSTANTS: usize = 64;
/// The lanes of a batch that repeat the last gain with another step.
const REPEATS: usize = 10;
const WORK_PER_BATCH: u64 = 250;

/// A word and its new value.
type Change = (usize, u128);

pub(crate) struct LocalSearch<'q> {
    query: &'q Query<'q>,
    shape: &'q Shape<'q>,
    distance: Distance<'q>,
    rng: Rng,
    /// The words' values, and then the query's constants.
    values: Vec<u128>,
    score: f64,
    /// The words of each constraint once they were needed, and the constraints that fail now.
    words_of: Vec<Vec<usize>>,
    failing: Vec<usize>,
    /// The values of each input, once they were needed.
    members: Vec<Vec<u8>>,
    /// What the last gain has added to its words.
    last_steps: Vec<(usize, i128)>,
    batches: u64,
    last_gain: u64,
    pub work: u64,
}

impl<'q> LocalSearch<'q> {
    pub fn new(query: &'q Query<'q>, shape: &'q Shape<'q>, tape: &Tape, start: &[u8]) -> Self {
        let constants = shape.terms.iter().filter(|it| it.op() == Op::Constant).map(|it| it.signed_range().0 as u128);
        Self {
            query,
            shape,
            distance: Distance::new(query, tape),
            rng: Rng::with_seed(shape.terms.len() as u64),
            values: shape.words.iter().map(|word| word.read(start)).chain(constants.take(MOST_CONSTANTS)).collect(),
            score: f64::INFINITY,
            words_of: vec![Vec::new(); query.constraints.len()],
            failing: vec![0],
            members: vec![Vec::new(); query.inputs.len()],
            last_steps: Vec::new(),
            batches: 0,
            last_gain: 0,
            work: 0,
        }
    }

    /// Mostly one that a failing constraint has.
    fn choose_word(&mut self) -> usize {
        let (Some(&at), 1..) = (self.rng.choice(&self.failing), self.rng.u8(..8)) else {
            return self.rng.usize(..self.shape.words.len());
        };
        if self.words_of[at].is_empty() {
            let inputs = self.query.constraints[at].inputs();
            self.words_of[at] = inputs.into_iter().filter_map(|it| Some(self.shape.place_of(it)?.0)).collect();
        }
        self.rng.choice(&self.words_of[at]).copied().unwrap_or(0)
    }

    fn changes(&mut self, lane: usize, restarts: bool) -> SmallVec<[Change; 4]> {
        if lane < REPEATS && !self.last_steps.is_empty() && !restarts {
            let factor = (8.0 * self.rng.f64() - 5.0).exp2() * if self.rng.u8(..3) == 0 { -1.0 } else { 1.0 };
            let repeat = |&(word, step): &(usize, i128)| {
                (word, self.values[word].wrapping_add_signed((step as f64 * factor) as i128))
            };
            return self.last_steps.iter().map(repeat).collect();
        }
        let is_small = self.batches < SMALL_BATCHES;
        let count = if restarts { self.shape.words.len().min(16) * 2 } else { [1, 1, 1, 2, 2, 4][self.rng.usize(..6)] };
        let change = |_| {
            let (at, rng) = (self.choose_word(), &mut self.rng);
            let word = &self.shape.words[at];
            match is_small || restarts && rng.bool() {
                true => (at, moves::small(rng, word)),
                false => (at, moves::any(rng, word, self.values[at], &self.values)),
            }
        };
        (0..count).map(change).collect()
    }

    /// Goes on until its work has reached the limit.
    pub fn run(&mut self, tape: &mut Tape, work_limit: u64, stop: &Stop) -> Option<Assignment> {
        let (inputs, words) = (&self.query.inputs, &self.shape.words);
        while self.work < work_limit && !words.is_empty() && !self.query.constraints.is_empty() && !stop.is_due() {
            for (word, value) in words.iter().zip(&self.values) {
                word.positions
                    .iter()
                    .zip(value.to_le_bytes())
                    .for_each(|(&at, it)| tape.slots[at] = [it.into(); LANES]);
            }
            let restarts = self.batches - self.last_gain > PATIENCE + PATIENCE_PER_WORD * words.len() as u64;
            for lane in 0..LANES {
                for (word, value) in self.changes(lane, restarts) {
                    for (&at, byte) in words[word].positions.iter().zip(value.to_le_bytes()) {
                        let (set, members) = (inputs[at].1, &mut self.members[at]);
                        if members.is_empty() && !set.contains(byte) {
                            members.extend(set.iter());
                        }
                        tape.slots[at][lane] =
                            if set.contains(byte) { byte } else { members[usize::from(byte) % members.len()] }.into();
                    }
                }
            }
            self.batches += 1;
            self.work += WORK_PER_BATCH + tape.work + inputs.len() as u64;
            if let Some(lane) = tape.evaluate() {
                return Some(tape.inputs(inputs.len(), lane));
            }
            let scores = self.distance.measure(tape, &mut self.work);
            let best = (0..LANES).min_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
            if restarts || scores[best] < self.score - CLEAR_GAIN {
                self.last_gain = self.batches;
            }
            if restarts || scores[best] <= self.score {
                self.move_to(&tape.inputs(inputs.len(), best), scores[best] < self.score);
                (self.score, self.failing) = (scores[best], self.distance.failing(best).collect());
            }
        }
        None
    }

    fn move_to(&mut self, assignment: &[u8], is_gain: bool) {
        self.last_steps.clear();
        for (at, word) in self.shape.words.iter().enumerate() {
            let (new, spare) = (word.read(assignment), 128 - 8 * word.inputs.len() as u32);
            let step = (new.wrapping_sub(std::mem::replace(&mut self.values[at], new)) << spare) as i128 >> spare;
            self.last_steps.extend((is_gain && step != 0).then_some((at, step)));
        }
    }
}
