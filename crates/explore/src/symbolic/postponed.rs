//! The states whose queries have run out of their budgets. They wait behind all cheaper work, but not for ever.

use anabranch_search::StateId;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;

/// While there is other work, these states get one part in so many.
const SHARE: u64 = 5;

#[derive(Default)]
pub struct Postponed {
    /// By the work that the next try may take, and then by the work of the executor when it began to wait.
    waiting: BTreeSet<(u64, u64, StateId)>,
    keys: SecondaryMap<StateId, Option<(u64, u64)>>,
    /// The executor's work up to which the tries so far have had their share.
    paid_until: u64,
}

impl Postponed {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn add(&mut self, id: StateId, next_try: u64, now: u64) {
        if self.waiting.is_empty() {
            self.paid_until = self.paid_until.max(now);
        }
        self.waiting.insert((next_try, now, id));
        self.keys[id] = Some((next_try, now));
    }

    pub fn has(&self, id: StateId) -> bool {
        self.keys[id].is_some()
    }

    /// Returns whether it was waiting.
    pub fn remove(&mut self, id: StateId) -> bool {
        !self.waiting.is_empty()
            && self.keys[id].take().is_some_and(|(work, since)| self.waiting.remove(&(work, since, id)))
    }

    /// The cheapest, if nothing else can run or if the others have had their share beside it.
    pub fn due(&mut self, now: u64, has_other_work: bool) -> Option<StateId> {
        let &(next_try, _, id) = self.waiting.first()?;
        let due_at = self.paid_until.saturating_add(next_try.saturating_mul(SHARE));
        (!has_other_work || now >= due_at).then(|| {
            self.paid_until = due_at.min(now);
            id
        })
    }
}
