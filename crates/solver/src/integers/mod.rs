//! Decides a query by arithmetic on integers, with no circuit. A SAT solver needs exponential time to learn that a product
//! grows with its factors, or what a quotient has to do with one.
//!
//! A SAT solver picks one case of the query's Boolean structure at a time. Ranges and then the simplex method, with each
//! product as an unknown, look for a contradiction in it. Where they find none, the case is split further.

mod bounds;
mod formula;
mod numbers;
mod polynomial;
mod relaxation;
mod simplex;
mod splits;
#[cfg(test)]
mod tests;
mod translate;

use dashu_int::IBig;
use dashu_int::ops::RemEuclid;

use crate::config::Stop;
use crate::query::{Assignment, Query, Verdict};
use crate::shape::Shape;
use bounds::{Bounds, Fact, Premises};
use numbers::{Numbers, power_of_two};
use polynomial::Variable;
use relaxation::{Point, Relaxed};
use splits::Splitter;

const WORK_PER_NODE: u64 = 300;
const WORK_PER_CASE: u64 = 2_000;
/// The conflicts in which the SAT solver must find a case.
const MOST_CONFLICTS: i32 = 2_000;
/// The work that one case may take. It has some however little is left, since a case that is cut short was in vain.
const SHORTEST_CASE: u64 = 200_000;
const LONGEST_CASE: u64 = 10_000_000;

pub(crate) struct Integers<'q> {
    query: &'q Query<'q>,
    shape: &'q Shape<'q>,
    numbers: Numbers,
    /// The variable of each of the shape's words, if it has one.
    words: Vec<Option<Variable>>,
    /// Whether the cheaper relaxation has met a case that it cannot decide.
    has_links: bool,
    /// Whether more work would be of no use.
    has_given_up: bool,
    pub work: u64,
}

impl<'q> Integers<'q> {
    pub fn new(query: &'q Query<'q>, shape: &'q Shape<'q>) -> Self {
        let (numbers, words) = translate::translate(query, shape);
        Self {
            query,
            shape,
            work: WORK_PER_NODE * numbers.formula.len() as u64,
            numbers,
            words,
            has_links: false,
            has_given_up: false,
        }
    }

    /// Goes on until its work has reached the limit. A word that the inequalities leave free keeps its value in `start`.
    pub fn run(&mut self, start: &[u8], work_limit: u64, stop: &Stop) -> Option<Verdict> {
        while self.work < work_limit && !self.has_given_up && !stop.is_due() {
            self.work += WORK_PER_CASE + 10 * self.numbers.formula.len() as u64;
            let case = match self.numbers.formula.next_case(MOST_CONFLICTS) {
                Ok(Some(case)) => case,
                Ok(None) => return Some(Verdict::Unsat(self.query.whole())),
                Err(()) => {
                    self.has_given_up = true;
                    break;
                }
            };
            let (literals, polynomials): (Vec<_>, Vec<_>) = case.into_iter().unzip();
            let fact = |(at, polynomial)| Fact { polynomial, premises: Premises::from_iter([at]) };
            let (mut facts, mut bounds) =
                (polynomials.into_iter().enumerate().map(fact).collect(), Bounds::new(&self.numbers.ranges));
            let end_of_case = work_limit.clamp(self.work + SHORTEST_CASE, self.work + LONGEST_CASE);
            let relaxed = match bounds.propagate(&mut facts, &mut self.work) {
                Ok(()) => relaxation::solve(&facts, &bounds, self.has_links, &mut self.work, end_of_case),
                Err(premises) => Relaxed::Conflict(premises),
            };
            match relaxed {
                Relaxed::Conflict(premises) => self.numbers.formula.rule_out(premises.ones().map(|at| literals[at])),
                Relaxed::Point(point) => {
                    let assignment = self.assignment(&point, &bounds, start);
                    self.work += 8 * self.shape.terms.len() as u64;
                    if self.query.is_met_by(&assignment) {
                        return Some(Verdict::Sat(assignment));
                    }
                    let mut splitter =
                        Splitter { numbers: &mut self.numbers, facts: &facts, bounds: &bounds, point: &point };
                    if !splitter.split_signs(&mut self.work) {
                        self.has_given_up = std::mem::replace(&mut self.has_links, true) && !splitter.split_ranges();
                    }
                }
                Relaxed::OutOfWork => self.has_given_up = end_of_case < work_limit,
                Relaxed::TooLarge => self.has_given_up = true,
            }
        }
        None
    }

    fn assignment(&self, point: &Point, bounds: &Bounds, start: &[u8]) -> Assignment {
        let mut assignment = start.to_vec();
        for (word, variable) in self.shape.words.iter().zip(&self.words) {
            let Some(variable) = *variable else { continue };
            let [low, high] = bounds.ranges[variable as usize].clone();
            let value = point.floor(variable).unwrap_or_else(|| IBig::ZERO.max(low).min(high));
            word.write(value.rem_euclid(power_of_two(128)).try_into().unwrap_or(0), &mut assignment);
        }
        self.query.fit_assignment(&mut assignment);
        assignment
    }
}
