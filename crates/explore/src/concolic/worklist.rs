//! The work that concolic execution has left: inputs to run, and decisions to negate. A job holds some of it.

use super::runs::{Run, Runs};
use anabranch_pack::Pack;
use anabranch_runtime::{Choice, Load};
use anabranch_search::{Flip, Flips, Order};
use std::collections::{BTreeMap, VecDeque};

/// The most items that another worker is given at once.
const MOST_GIVEN: usize = 64;

pub struct Worklist {
    pub flips: Flips,
    pub runs: Runs,
    /// The flips that were too hard at the first try.
    pub hard: Vec<Flip>,
    /// The runs that have decisions beyond their horizon, oldest first.
    pub continuations: VecDeque<Run>,
    /// The runs that no flip has led to, and that are still to be made.
    pub fresh: VecDeque<Run>,
}

#[derive(Clone, Pack)]
pub enum Item {
    Fresh(Run),
    Continuation(Run),
    /// With the queue, the score and the place of each decision that waits, and the places of the hard ones.
    Open(Run, Vec<(u64, u64, u32)>, Vec<u32>),
}

impl Item {
    pub fn run(&self) -> &Run {
        let (Self::Fresh(run) | Self::Continuation(run) | Self::Open(run, ..)) = self;
        run
    }
}

impl Worklist {
    pub fn new(order: Order, seed: u64) -> Self {
        let (runs, hard, continuations, fresh) = Default::default();
        Self { flips: Flips::new(order, seed), runs, hard, continuations, fresh }
    }

    pub fn load(&self) -> Load {
        let is_needed = self.runs.has_needed() || self.fresh.iter().chain(&self.continuations).any(|run| !run.is_spare);
        Load { states: self.runs.open() + self.fresh.len() + self.continuations.len(), is_needed }
    }

    pub fn add(&mut self, item: Item) {
        match item {
            Item::Fresh(run) => self.fresh.push_back(run),
            Item::Continuation(run) => self.continuations.push_back(run),
            Item::Open(mut run, waiting, hard) => {
                let id = self.runs.next_id();
                run.entries = waiting.len() + hard.len();
                self.runs.adopt(run);
                waiting
                    .into_iter()
                    .for_each(|(queue, score, index)| self.flips.push(queue, score, Flip { run: id, index }));
                self.hard.extend(hard.into_iter().map(|index| Flip { run: id, index }));
            }
        }
    }

    /// The chosen items. They leave the worklist, unless the choice is all.
    pub fn take(&mut self, choice: Choice) -> Vec<Item> {
        let is_chosen = |&(at, _): &(usize, _)| match choice {
            Choice::Share => at % 2 == 1 && at < 2 * MOST_GIVEN,
            Choice::Surplus(count) => at < count,
            Choice::All(_) => true,
        };
        let (chosen, kept): (Vec<_>, Vec<_>) = self.items().into_iter().enumerate().partition(is_chosen);
        if !matches!(choice, Choice::All(_)) {
            chosen.iter().filter_map(|(_, (id, _))| *id).for_each(|id| self.runs.remove(id));
            self.flips.retain(|flip| self.runs.has(flip.run));
            self.hard.retain(|flip| self.runs.has(flip.run));
            (self.fresh, self.continuations) = Default::default();
            kept.into_iter().filter(|(_, (id, _))| id.is_none()).for_each(|(_, (_, item))| self.add(item));
        }
        chosen.into_iter().map(|(_, (_, item))| item).collect()
    }

    /// All the work, each with its number if it is an open run.
    fn items(&self) -> Vec<(Option<u32>, Item)> {
        let mut open: BTreeMap<u32, (Vec<_>, Vec<_>)> = BTreeMap::new();
        self.flips
            .entries()
            .for_each(|(queue, score, it)| open.entry(it.run).or_default().0.push((queue, score, it.index)));
        self.hard.iter().for_each(|it| open.entry(it.run).or_default().1.push(it.index));
        let fresh = self.fresh.iter().cloned().map(Item::Fresh);
        let waiting = fresh.chain(self.continuations.iter().cloned().map(Item::Continuation));
        let open =
            open.into_iter().map(|(id, (flips, hard))| (Some(id), Item::Open(self.runs[id].clone(), flips, hard)));
        waiting.map(|item| (None, item)).chain(open).collect()
    }
}
