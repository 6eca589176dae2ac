//! States that run together in topological order, so that they meet where their paths join.
//!
//! The two sides of a fork start a merge group, and their descendants belong to it. When a search strategy chooses a state
//! of a merge group, the one that is furthest behind runs instead. Static merging is one group without bounds.

use anabranch_search::StateId;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use std::ops::Bound;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupId(usize);

struct Group<P> {
    /// Of the states at one position, the one that came first runs first. That takes them round a loop in step.
    waiting: BTreeMap<(P, u64), StateId>,
    /// The work that may still be done before the states that have waited all along leave.
    patience: u64,
    period: u64,
    /// When the period began, as the number of the next state to wait.
    since: u64,
}

/// `P` is a position in the order.
pub struct MergeGroups<P: Clone> {
    groups: Vec<Group<P>>,
    free: Vec<GroupId>,
    members: SecondaryMap<StateId, Option<(GroupId, P, u64)>>,
    next: u64,
}

impl<P: Clone> Default for MergeGroups<P> {
    fn default() -> Self {
        Self { groups: Vec::new(), free: Vec::new(), members: SecondaryMap::new(), next: 0 }
    }
}

impl<P: Clone + Ord> MergeGroups<P> {
    /// A group in which a state waits for `patience` units of work at first, and twice as long after each time.
    pub fn create(&mut self, patience: u64) -> GroupId {
        let group = Group { waiting: BTreeMap::new(), patience, period: patience, since: self.next };
        let id = self.free.pop().unwrap_or(GroupId(self.groups.len()));
        match self.groups.get_mut(id.0) {
            Some(slot) => *slot = group,
            None => self.groups.push(group),
        }
        id
    }

    pub fn of(&self, state: StateId) -> Option<GroupId> {
        self.members[state].as_ref().map(|&(group, ..)| group)
    }

    pub fn len(&self, group: GroupId) -> usize {
        self.groups[group.0].waiting.len()
    }

    pub fn add(&mut self, group: GroupId, state: StateId, position: P) {
        self.groups[group.0].waiting.insert((position.clone(), self.next), state);
        self.members[state] = Some((group, position, self.next));
        self.next += 1;
    }

    /// Takes a state out of its group, which lasts until it is dissolved.
    pub fn remove(&mut self, state: StateId) -> Option<(GroupId, P)> {
        let (group, position, number) = self.members[state].take()?;
        let key = (position, number);
        self.groups[group.0].waiting.remove(&key);
        Some((group, key.0))
    }

    pub fn earliest(&self, group: GroupId) -> Option<(StateId, &P)> {
        self.groups[group.0].waiting.first_key_value().map(|((position, _), &state)| (state, position))
    }

    /// The first position beyond this one at which a state waits.
    pub fn after(&self, group: GroupId, position: P) -> Option<&P> {
        let mut later = self.groups[group.0].waiting.range((Bound::Excluded((position, u64::MAX)), Bound::Unbounded));
        later.next().map(|((position, _), _)| position)
    }

    /// Leaves each of its states on its own.
    pub fn dissolve(&mut self, group: GroupId) {
        for state in std::mem::take(&mut self.groups[group.0].waiting).into_values() {
            self.members[state] = None;
        }
        self.free.push(group);
    }

    /// Counts work that was done in a group. States that have waited too long, as those behind a loop without end
    /// do, become a group of their own.
    pub fn age(&mut self, id: GroupId, work: u64) {
        let group = &mut self.groups[id.0];
        group.patience = group.patience.saturating_sub(work);
        if group.patience > 0 {
            return;
        }
        let (period, since) = (group.period, std::mem::replace(&mut group.since, self.next));
        let old: Vec<_> = group.waiting.extract_if(.., |&(_, number), _| number < since).collect();
        group.period = if old.is_empty() { period } else { period.saturating_mul(2) };
        group.patience = group.period;
        if !old.is_empty() {
            let apart = self.create(period);
            old.into_iter().for_each(|((position, _), state)| self.add(apart, state, position));
        }
    }
}
