//! The stages that work on a query's terms, with no circuit. Each is set up when it first gets work.

use std::cell::OnceCell;

use anabranch_expr::{BinaryOp, Expr, Op};

use crate::batch::{Enumeration, LANES, LocalSearch, Tape};
use crate::config::Stop;
use crate::integers::Integers;
use crate::intervals::Intervals;
use crate::query::{Query, Verdict};
use crate::shape::{self, Shape};
use crate::statistics::Stage;

/// The work for each term of setting up a stage.
const WORK_PER_TERM: u64 = 15;

pub(crate) struct WordSearch<'q> {
    query: &'q Query<'q>,
    start: &'q [u8],
    terms: &'q [&'q Expr],
    shape: &'q OnceCell<Shape<'q>>,
    /// The work of a batch, if the query is small enough for a tape.
    work_per_batch: Option<u64>,
    tape: Option<Tape<'q>>,
    enumeration: Option<Enumeration>,
    local_search: Option<LocalSearch<'q>>,
    integers: Option<Integers<'q>>,
    intervals: Option<Intervals<'q>>,
    pub work: u64,
}

impl<'q> WordSearch<'q> {
    /// The stages borrow the query's shape, so the caller holds the place for it.
    pub fn new(query: &'q Query<'q>, start: &'q [u8], terms: &'q [&'q Expr], shape: &'q OnceCell<Shape<'q>>) -> Self {
        let (work_per_batch, (tape, local_search, integers, intervals)) = (Tape::work_of(terms), Default::default());
        let enumeration = work_per_batch.and_then(|_| Enumeration::new(query, terms, start));
        Self {
            query,
            start,
            terms,
            shape,
            work_per_batch,
            tape,
            enumeration,
            local_search,
            integers,
            intervals,
            work: 0,
        }
    }

    pub fn shape(&self) -> &'q Shape<'q> {
        self.shape.get_or_init(|| Shape::new(self.query, self.terms))
    }

    fn make_tape(&mut self) -> Option<()> {
        if self.tape.is_none() {
            self.tape = Some(Tape::new(self.query, self.terms, self.work_per_batch?));
            self.work += WORK_PER_TERM * self.terms.len() as u64;
        }
        Some(())
    }

    /// What [`Self::enumerate`] takes for so many inputs, if it can try them.
    pub fn work_of(&self, inputs: u64) -> Option<u64> {
        Some(self.enumeration.as_ref()?.work_per_batch(self.work_per_batch?) * inputs / LANES as u64)
    }

    /// What it takes to try all inputs that are left.
    pub fn work_of_all(&self) -> u64 {
        self.enumeration.as_ref().zip(self.work_per_batch).map_or(u64::MAX, |(it, per_batch)| it.work_left(per_batch))
    }

    pub fn enumerate(&mut self, allowed: u64, stop: &Stop) -> Option<Verdict> {
        self.enumeration.as_ref()?;
        self.make_tape()?;
        let limit = self.work.saturating_add(allowed);
        self.enumeration.as_mut()?.run(self.query, self.tape.as_mut()?, &mut self.work, limit, stop)
    }

    pub fn search_locally(&mut self, allowed: u64, stop: &Stop) -> Option<(Stage, Verdict)> {
        self.make_tape()?;
        let (shape, tape) = (self.shape(), self.tape.as_mut()?);
        let search = self.local_search.get_or_insert_with(|| LocalSearch::new(self.query, shape, tape, self.start));
        let before = search.work;
        let found = search.run(tape, before.saturating_add(allowed), stop);
        self.work += search.work - before;
        Some((Stage::LocalSearch, Verdict::Sat(found?)))
    }

    pub fn refute_by_intervals(&mut self, allowed: u64, stop: &Stop) -> Option<(Stage, Verdict)> {
        if self.intervals.is_none() && !self.terms.iter().any(|term| matches!(term.op(), Op::Float(_))) {
            return None;
        }
        let (shape, before) = (self.shape(), self.intervals.as_ref().map_or(0, |it| it.work));
        let intervals = self.intervals.get_or_insert_with(|| Intervals::new(self.query, shape));
        let is_refuted = intervals.run(intervals.work.saturating_add(allowed), stop);
        self.work += intervals.work - before;
        is_refuted.then(|| (Stage::Intervals, Verdict::Unsat(self.query.whole())))
    }

    pub fn solve_in_integers(&mut self, allowed: u64, stop: &Stop) -> Option<(Stage, Verdict)> {
        let is_arithmetic = |term: &&Expr| {
            shape::nonlinear_gates(term) > 0 && !matches!(term.op(), Op::Float(_))
                || matches!(term.op(), Op::Binary(BinaryOp::Add | BinaryOp::Sub))
        };
        if self.integers.is_none() && !self.terms.iter().any(is_arithmetic) {
            return None;
        }
        let (shape, before) = (self.shape(), self.integers.as_ref().map_or(0, |it| it.work));
        let integers = self.integers.get_or_insert_with(|| Integers::new(self.query, shape));
        let found = integers.run(self.start, before.saturating_add(allowed), stop);
        self.work += integers.work - before;
        Some((Stage::Integers, found?))
    }
}
