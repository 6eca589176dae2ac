//! States that run together in topological order, so that they meet where their paths join.
//!
//! The two sides of a fork start a cohort, and their descendants belong to it. When a search strategy chooses a state
//! of a cohort, the one that is furthest behind runs instead. Static merging is one cohort without bounds.

use crate::StateId;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use std::ops::Bound;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CohortId(usize);

struct Cohort<P> {
    /// Of the states at one position, the one that came first runs first. That takes them round a loop in step.
    waiting: BTreeMap<(P, u64), StateId>,
    /// The work that may still be done before the states that have waited all along leave.
    patience: u64,
    period: u64,
    /// When the period began, as the number of the next state to wait.
    since: u64,
}

/// `P` is a position in the order.
pub struct Cohorts<P: Clone> {
    cohorts: Vec<Cohort<P>>,
    free: Vec<CohortId>,
    members: SecondaryMap<StateId, Option<(CohortId, P, u64)>>,
    next: u64,
}

impl<P: Clone> Default for Cohorts<P> {
    fn default() -> Self {
        Self { cohorts: Vec::new(), free: Vec::new(), members: SecondaryMap::new(), next: 0 }
    }
}

impl<P: Clone + Ord> Cohorts<P> {
    /// A cohort in which a state waits for `patience` units of work at first, and twice as long after each time.
    pub fn found(&mut self, patience: u64) -> CohortId {
        let cohort = Cohort { waiting: BTreeMap::new(), patience, period: patience, since: self.next };
        let id = self.free.pop().unwrap_or(CohortId(self.cohorts.len()));
        match self.cohorts.get_mut(id.0) {
            Some(slot) => *slot = cohort,
            None => self.cohorts.push(cohort),
        }
        id
    }

    pub fn of(&self, state: StateId) -> Option<CohortId> {
        self.members[state].as_ref().map(|&(cohort, ..)| cohort)
    }

    pub fn len(&self, cohort: CohortId) -> usize {
        self.cohorts[cohort.0].waiting.len()
    }

    pub fn add(&mut self, cohort: CohortId, state: StateId, position: P) {
        self.cohorts[cohort.0].waiting.insert((position.clone(), self.next), state);
        self.members[state] = Some((cohort, position, self.next));
        self.next += 1;
    }

    /// Takes a state out of its cohort, which lasts until it is dissolved.
    pub fn remove(&mut self, state: StateId) -> Option<(CohortId, P)> {
        let (cohort, position, number) = self.members[state].take()?;
        let key = (position, number);
        self.cohorts[cohort.0].waiting.remove(&key);
        Some((cohort, key.0))
    }

    pub fn earliest(&self, cohort: CohortId) -> Option<(StateId, &P)> {
        self.cohorts[cohort.0].waiting.first_key_value().map(|((position, _), &state)| (state, position))
    }

    /// The first position beyond this one at which a state waits.
    pub fn after(&self, cohort: CohortId, position: P) -> Option<&P> {
        let mut later = self.cohorts[cohort.0].waiting.range((Bound::Excluded((position, u64::MAX)), Bound::Unbounded));
        later.next().map(|((position, _), _)| position)
    }

    /// Leaves each of its states on its own.
    pub fn dissolve(&mut self, cohort: CohortId) {
        for state in std::mem::take(&mut self.cohorts[cohort.0].waiting).into_values() {
            self.members[state] = None;
        }
        self.free.push(cohort);
    }

    /// Counts work that was done in a cohort. States that have waited too long, as those behind a loop without end
    /// do, become a cohort of their own.
    pub fn age(&mut self, id: CohortId, work: u64) {
        let cohort = &mut self.cohorts[id.0];
        cohort.patience = cohort.patience.saturating_sub(work);
        if cohort.patience > 0 {
            return;
        }
        let (period, since) = (cohort.period, std::mem::replace(&mut cohort.since, self.next));
        let old: Vec<_> = cohort.waiting.extract_if(.., |&(_, number), _| number < since).collect();
        cohort.period = if old.is_empty() { period } else { period.saturating_mul(2) };
        cohort.patience = cohort.period;
        if !old.is_empty() {
            let apart = self.found(period);
            old.into_iter().for_each(|((position, _), state)| self.add(apart, state, position));
        }
    }
}
