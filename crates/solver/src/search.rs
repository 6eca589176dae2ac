//! Shares a hard query's work among the stages that search. None of them is best for all queries, so they take turns in
//! rounds, and each round is several times as long as the last.

use std::cell::OnceCell;

use crate::cases::Cases;
use crate::config::Stop;
use crate::encoding::WORK_PER_CONFLICT;
use crate::query::{Query, Verdict};
use crate::sat::{CircuitSearch, Sat, WORK_TO_START};
use crate::shape;
use crate::simulation::{self, GATES_PER_WORK};
use crate::statistics::Stage;
use crate::words::WordSearch;

/// The conflicts and the rounds of simulation of the first rounds. After those, the conflicts go on growing.
const FIRST_ROUNDS: [(u64, u64); 4] = [(20, 128), (150, 1_024), (1_500, 8_192), (6_000, 16_384)];
const GROWTH: u64 = 3;
/// Random inputs take at most so many times the work of a round's conflicts. Products leave the SAT solver little to learn.
const NONLINEAR_SAMPLING: u64 = 8; // Time at other values: not measured.
const SAMPLING: u64 = 2; // Time at other values: not measured.
/// From which round on a circuit is swept, and in which it is tried without its hard terms.
const SWEEP_FROM: usize = 2;
const ABSTRACT_AT: usize = 3;
const ABSTRACT_CONFLICTS: u64 = 5_000; // Time at other values: unknown, since no measured run reads it.
/// From which round on a word's values are tried one by one. Each gets the conflicts of the rounds before that.
const CASES_FROM: usize = 2;
const CONFLICTS_PER_CASE: u64 = FIRST_ROUNDS[0].0 + FIRST_ROUNDS[1].0;
/// What a gate is taken to cost when that is weighed against trying all inputs.
const WORK_PER_CLAUSE: u64 = 125; // Time at 1/4: 0.96 (worst 1.0); at 4x: 1.06 (worst 1.3); 8 runs.
/// A term that is no product, quotient or float is taken to have so many gates.
const GATES_PER_TERM: u64 = 4;
/// With fewer gates for its products, quotients and floats, a query goes to its circuit at once.
const FEW_GATES: u64 = 1_500;
/// The most work before the circuit is made.
const MOST_BEFORE_CIRCUIT: u64 = 20_000_000;

/// What one query may take.
pub(crate) struct Limits {
    pub conflicts: u64,
    pub work: u64,
    pub stop: Stop,
}

struct Search<'q> {
    query: &'q Query<'q>,
    start: &'q [u8],
    limits: &'q Limits,
    words: WordSearch<'q>,
    circuit: Option<CircuitSearch<'q>>,
    cases: Option<Cases<'q>>,
    is_nonlinear: bool,
    other_work: u64,
}

/// Returns the work too. `start` is the path's model, moved into the query's sets.
pub(crate) fn search(sat: &mut Sat, query: &Query, start: &[u8], limits: &Limits) -> (Option<(Stage, Verdict)>, u64) {
    let (terms, shape) = (shape::terms(query), OnceCell::new());
    let words = WordSearch::new(query, start, &terms, &shape);
    let nonlinear: u64 = terms.iter().map(|term| shape::nonlinear_gates(term)).sum();
    let mut search = Search {
        query,
        start,
        limits,
        words,
        circuit: None,
        cases: None,
        is_nonlinear: nonlinear >= FEW_GATES,
        other_work: 0,
    };
    let found = search.run(sat, nonlinear, nonlinear + GATES_PER_TERM * terms.len() as u64);
    (found, search.work())
}

impl<'q> Search<'q> {
    fn work(&self) -> u64 {
        self.other_work + self.words.work + self.circuit.as_ref().map_or(0, |circuit| circuit.work)
    }

    fn left(&self) -> u64 {
        if self.limits.stop.is_due() { 0 } else { self.limits.work.saturating_sub(self.work()) }
    }

    /// Tries all inputs in the cheaper way, if that takes at most so much work.
    fn try_all(&mut self, worth: u64) -> Option<(Stage, Verdict)> {
        let (by_words, allowed, stop) = (self.words.work_of_all(), worth.min(self.left()), &self.limits.stop);
        match self.circuit.as_mut().filter(|circuit| circuit.work_of_all() <= by_words.min(allowed)) {
            Some(circuit) => Some((Stage::Simulation, circuit.try_all(self.start, stop)?)),
            None if by_words <= allowed => Some((Stage::Enumeration, self.words.enumerate(self.left(), stop)?)),
            None => None,
        }
    }

    /// Local search mostly succeeds at once or not at all, so it comes before and after the integers.
    fn on_words(&mut self, share: u64) -> Option<(Stage, Verdict)> {
        let allowed = |it: &Self, parts: u64| Some((share / 16 * parts).min(it.left())).filter(|&work| work > 0);
        let stop = &self.limits.stop;
        (self.words.search_locally(allowed(self, 1)?, stop))
            .or_else(|| self.words.refute_by_intervals(allowed(self, 4)?, stop))
            .or_else(|| self.words.enumerate(allowed(self, 2)?, stop).map(|verdict| (Stage::Enumeration, verdict)))
            .or_else(|| self.words.solve_in_integers(allowed(self, 10)?, stop))
            .or_else(|| self.words.search_locally(allowed(self, 3)?, stop))
    }

    fn run(&mut self, sat: &'q mut Sat, nonlinear: u64, gates: u64) -> Option<(Stage, Verdict)> {
        // With no conflicts allowed, the query is meant for the external solver.
        let mut conflicts_left = Some(self.limits.conflicts).filter(|&it| it > 0)?;
        // A large circuit is put off for about as long as making it would take.
        let before_circuit = (WORK_TO_START * nonlinear).min(MOST_BEFORE_CIRCUIT).min(self.left() / 2);
        let early = self.try_all(WORK_PER_CLAUSE * gates / 4);
        if let found @ Some(_) = early.or_else(|| self.is_nonlinear.then(|| self.on_words(before_circuit))?) {
            return found;
        }
        let stop = &self.limits.stop;
        self.circuit = CircuitSearch::new(sat, self.query, self.left(), &mut self.other_work, stop);
        let gates = self.circuit.as_ref().map_or(0, CircuitSearch::gates);
        let later =
            std::iter::successors(FIRST_ROUNDS.last().copied(), |last| Some((last.0.saturating_mul(GROWTH), 0)));
        for (round, (conflicts, simulated)) in FIRST_ROUNDS.into_iter().chain(later.skip(1)).enumerate() {
            let (conflicts, before) = (conflicts.min(conflicts_left), self.work());
            conflicts_left -= conflicts;
            let worth = if round == 0 { WORK_PER_CLAUSE * gates } else { conflicts.saturating_mul(WORK_PER_CONFLICT) };
            if let found @ Some(_) = self
                .try_all(worth)
                .or_else(|| (round >= CASES_FROM).then(|| self.by_cases(worth))?)
                .or_else(|| self.on_circuit(round, conflicts, simulated))
            {
                return found;
            }
            // The share of the words shrinks, since they have answered most of what they can by then.
            let share = if self.circuit.is_some() { (self.work() - before) / (round as u64).max(2) } else { worth / 8 };
            if let found @ Some(_) = (round > 0).then(|| self.on_words(share)).flatten() {
                return found;
            }
            let is_spent =
                self.left() < 2 * (WORK_PER_CONFLICT + gates) || self.circuit.is_none() && share > MOST_BEFORE_CIRCUIT;
            if conflicts_left == 0 || is_spent {
                break;
            }
        }
        None
    }

    /// A word whose cases keep being refuted will probably see the query through, so it has several times the round's work.
    fn by_cases(&mut self, worth: u64) -> Option<(Stage, Verdict)> {
        let (allowed, shape, stop) = (worth.saturating_mul(4).min(self.left()), self.words.shape(), &self.limits.stop);
        let (cases, first) = (self.cases.get_or_insert_with(|| Cases::new(self.query, shape)), anabranch_expr::work());
        let (mut sat, mut searched, mut found) = (Sat::default(), 0, None);
        while found.is_none()
            && !cases.is_exhausted()
            && anabranch_expr::work() - first + searched < allowed
            && !stop.is_due()
        {
            found = cases.step(self.start, &mut |query, start| {
                let (found, work) = search(
                    &mut sat,
                    query,
                    start,
                    &Limits { conflicts: CONFLICTS_PER_CASE, work: allowed, stop: stop.clone() },
                );
                searched += work;
                Some(found?.1)
            });
        }
        self.other_work += searched;
        Some((Stage::Cases, found?))
    }

    fn on_circuit(&mut self, round: usize, conflicts: u64, simulated: u64) -> Option<(Stage, Verdict)> {
        let (stop, gates) = (&self.limits.stop, self.circuit.as_ref()?.gates());
        let affordable = self.left() / (WORK_PER_CONFLICT + gates);
        if round == ABSTRACT_AT
            && let Some(core) =
                Sat::refute_abstractly(self.query, affordable.min(ABSTRACT_CONFLICTS), &mut self.other_work, stop)
        {
            return Some((Stage::Sat, Verdict::Unsat(core)));
        }
        if round >= SWEEP_FROM + usize::from(self.is_nonlinear) {
            let allowed = conflicts.saturating_mul(WORK_PER_CONFLICT + gates / 4).min(self.left() / 2);
            self.circuit.as_mut()?.sweep(allowed, stop);
        }
        let (left, circuit) = (self.left(), self.circuit.as_mut()?);
        if let Some(verdict) = circuit.solve(conflicts, left, stop) {
            return Some((if circuit.uses_sweep() { Stage::Sweeping } else { Stage::Sat }, verdict));
        }
        self.sample(conflicts, simulated)
    }

    /// Tries so many rounds of random inputs in the cheaper way.
    fn sample(&mut self, conflicts: u64, rounds: u64) -> Option<(Stage, Verdict)> {
        let share = if self.is_nonlinear { NONLINEAR_SAMPLING } else { SAMPLING };
        let allowed = self.left().min(conflicts.max(FIRST_ROUNDS[1].0).saturating_mul(share * WORK_PER_CONFLICT));
        let (circuit, stop) = (self.circuit.as_mut()?, &self.limits.stop);
        match self.words.work_of(simulation::LANES) {
            Some(work) if work < circuit.gates() / GATES_PER_WORK => {
                Some((Stage::Enumeration, self.words.enumerate(allowed, stop)?))
            }
            _ => Some((Stage::Simulation, Verdict::Sat(circuit.simulate(self.start, rounds, allowed, stop)?))),
        }
    }
}
