//! The runs that still have decisions to flip. Each is little more than its input. Only the latest keep their
//! decisions, so memory stays flat.

use anabranch_expr::{Expr, Model};
use anabranch_machine::Decision;
use anabranch_pack::Pack;
use anabranch_persistent::List;
use anabranch_solver::{Budget, PathCondition};
use rustc_hash::{FxHashMap, FxHasher};
use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

/// The decisions that are kept, over all runs.
const KEPT: usize = 50_000; // Time at 1/4: 0.98 (worst 1.1); at 4x: 0.99 (worst 1.0); 2 runs.

#[derive(Clone, Pack)]
pub struct Run {
    pub initial: u32,
    pub model: Model,
    /// The decisions before this one belong to earlier runs.
    pub first_open: usize,
    /// What earlier runs took at choices among many values. This run and its descendants take none of it.
    pub excluded: List<Expr>,
    /// How many values were taken before, at its first open decision.
    earlier_values: u32,
    pub is_spare: bool,
    pub digest: u64,
    /// For the symbolic work after which it goes on concretely, and how many decisions it had made if it did.
    pub budget: Budget,
    pub horizon: Option<usize>,
    /// How many of its decisions are in a queue.
    pub entries: usize,
}

pub struct Recording {
    pub decisions: Vec<Decision>,
    pub sites: Vec<u64>,
    pub condition: PathCondition,
}

#[derive(Default)]
pub struct Runs {
    runs: FxHashMap<u32, Run>,
    next: u32,
    needed: usize,
    recordings: FxHashMap<u32, Rc<Recording>>,
    /// Oldest first. Some have ended.
    remembered: VecDeque<u32>,
    kept: usize,
}

/// Names the way that a run went.
pub fn digest(decisions: &[Decision]) -> u64 {
    let mut hasher = FxHasher::default();
    decisions.iter().for_each(|it| (it.site, it.side).hash(&mut hasher));
    hasher.finish()
}

impl Recording {
    pub fn new(decisions: Vec<Decision>, condition: PathCondition) -> Self {
        let site = |Decision { site: (pc, user_pc), .. }: &Decision| {
            u64::from(pc.as_u32()) << 32 | u64::from(user_pc.as_u32())
        };
        Self { sites: decisions.iter().map(site).collect(), decisions, condition }
    }
}

impl Run {
    pub fn first(initial: u32, model: Model, is_spare: bool) -> Self {
        Self {
            initial,
            model,
            first_open: 0,
            excluded: List::default(),
            earlier_values: 0,
            is_spare,
            digest: 0,
            budget: Budget::default(),
            horizon: None,
            entries: 0,
        }
    }

    /// How many values the decision at `index` has had, this run's included.
    pub fn values_tried(&self, index: usize) -> u32 {
        1 + if index == self.first_open { self.earlier_values } else { 0 }
    }

    /// The run that goes another way at the decision at `index`.
    pub fn child(&self, model: Model, index: usize, flipped: &Decision) -> Self {
        let mut child = Self { model, first_open: index, earlier_values: self.values_tried(index), ..self.clone() };
        child.excluded.push(flipped.taken.not());
        Self { horizon: None, ..child }
    }

    /// The same input again, for the decisions beyond its horizon.
    pub fn continuation(&self) -> Option<Self> {
        let (first_open, mut budget) = (self.horizon?, self.budget);
        budget.raise();
        let earlier_values = if first_open == self.first_open { self.earlier_values } else { 0 };
        Some(Self { first_open, budget, earlier_values, horizon: None, entries: 0, ..self.clone() })
    }

    /// After a child has run. If the flipped decision had only two sides, nothing is left to try there.
    pub fn advance_bound(&mut self, flipped: &Decision, decisions: &[Decision]) {
        if flipped.side.is_some() || decisions.get(self.first_open).is_some_and(|it| it.taken == flipped.taken.not()) {
            self.excluded.pop();
            (self.first_open, self.earlier_values) = (self.first_open + 1, 0);
        }
    }
}

impl Runs {
    pub fn open(&self) -> usize {
        self.runs.len()
    }

    /// Whether any is left that a complete exploration cannot do without.
    pub fn has_needed(&self) -> bool {
        self.needed > 0
    }

    /// The number that the next run will have, if it has entries.
    pub fn next_id(&self) -> u32 {
        self.next
    }

    pub fn add(&mut self, run: Run, recording: Recording) {
        if run.entries > 0 {
            let id = self.next;
            self.adopt(Run { digest: digest(&recording.decisions), ..run });
            self.remember(id, recording);
        }
    }

    /// Adds a run whose decisions are not at hand.
    pub fn adopt(&mut self, run: Run) {
        if run.entries > 0 {
            self.needed += usize::from(!run.is_spare);
            self.runs.insert(self.next, run);
            self.next = self.next.wrapping_add(1);
        }
    }

    pub fn has(&self, id: u32) -> bool {
        self.runs.contains_key(&id)
    }

    pub fn remove(&mut self, id: u32) {
        self.needed -= usize::from(self.runs.remove(&id).is_some_and(|run| !run.is_spare));
        self.forget(id);
    }

    pub fn recording(&self, id: u32) -> Option<Rc<Recording>> {
        self.recordings.get(&id).cloned()
    }

    pub fn remember(&mut self, id: u32, recording: Recording) -> Rc<Recording> {
        if self.remembered.len() > 2 * self.recordings.len() + 64 {
            self.remembered.retain(|id| self.recordings.contains_key(id));
        }
        while self.kept > KEPT
            && let Some(oldest) = self.remembered.pop_front()
        {
            self.forget(oldest);
        }
        self.kept += recording.decisions.len();
        self.remembered.push_back(id);
        self.recordings.entry(id).or_insert(Rc::new(recording)).clone()
    }

    fn forget(&mut self, id: u32) {
        self.kept -= self.recordings.remove(&id).map_or(0, |it| it.decisions.len());
    }

    /// One of a run's entries is done with.
    pub fn release(&mut self, id: u32) {
        self[id].entries -= 1;
        if self[id].entries == 0 {
            self.remove(id);
        }
    }
}

impl Index<u32> for Runs {
    type Output = Run;

    fn index(&self, id: u32) -> &Run {
        &self.runs[&id]
    }
}

impl IndexMut<u32> for Runs {
    fn index_mut(&mut self, id: u32) -> &mut Run {
        self.runs.get_mut(&id).expect("a run lasts while it has entries")
    }
}
