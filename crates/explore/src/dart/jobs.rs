//! Concolic work as jobs. A job holds inputs, and which of their decisions are open.

use super::runs::Run;
use crate::Error;
use crate::explorer::Explorer;
use crate::jobs::{Choice, Job, Label, Load, Side, damaged};
use anabranch_pack::packed;
use anabranch_search::Flip;
use std::collections::BTreeMap;

const LARGEST: usize = 4096;
const MOST_GIVEN: usize = 64;

#[derive(Clone)]
enum Item {
    Fresh(Run),
    Sequel(Run),
    /// With the queue, the score and the place of each decision that waits, and the places of the hard ones.
    Open(Run, Vec<(u64, u64, u32)>, Vec<u32>),
}

packed!(
    enum Item {
        Fresh(run),
        Sequel(run),
        Open(run, waiting, hard),
    }
);

impl Item {
    fn run(&self) -> &Run {
        let (Self::Fresh(run) | Self::Sequel(run) | Self::Open(run, ..)) = self;
        run
    }
}

impl super::Dart {
    pub fn load(&self) -> Load {
        let is_needed = self.runs.has_needed() || self.fresh.iter().chain(&self.sequels).any(|run| !run.is_spare);
        Load { states: self.runs.open() + self.fresh.len() + self.sequels.len(), is_needed }
    }

    /// All the work, each with its number if it is an open run.
    fn items(&self) -> Vec<(Option<u32>, Item)> {
        let mut open: BTreeMap<u32, (Vec<_>, Vec<_>)> = BTreeMap::new();
        self.flips
            .entries()
            .for_each(|(queue, score, it)| open.entry(it.run).or_default().0.push((queue, score, it.index)));
        self.hard.iter().for_each(|it| open.entry(it.run).or_default().1.push(it.index));
        let waiting = self.fresh.iter().cloned().map(Item::Fresh).chain(self.sequels.iter().cloned().map(Item::Sequel));
        let open =
            open.into_iter().map(|(id, (flips, hard))| (Some(id), Item::Open(self.runs[id].clone(), flips, hard)));
        waiting.map(|item| (None, item)).chain(open).collect()
    }

    fn add(&mut self, item: Item) {
        match item {
            Item::Fresh(run) => self.fresh.push_back(run),
            Item::Sequel(run) => self.sequels.push_back(run),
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
}

impl Explorer<'_> {
    pub(crate) fn export_runs(
        &mut self,
        choice: Choice,
        deliver: &mut dyn FnMut(Job) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(dart) = &mut self.dart else { return Ok(()) };
        let is_chosen = |&(at, _): &(usize, _)| match choice {
            Choice::Share => at % 2 == 1 && at < 2 * MOST_GIVEN,
            Choice::Surplus(count) => at < count,
            Choice::All(_) => true,
        };
        let (chosen, kept): (Vec<_>, Vec<_>) = dart.items().into_iter().enumerate().partition(is_chosen);
        if !matches!(choice, Choice::All(_)) {
            chosen.iter().filter_map(|(_, (id, _))| *id).for_each(|id| dart.runs.remove(id));
            dart.flips.retain(|flip| dart.runs.has(flip.run));
            dart.hard.retain(|flip| dart.runs.has(flip.run));
            (dart.fresh, dart.sequels) = Default::default();
            kept.into_iter().filter(|(_, (id, _))| id.is_none()).for_each(|(_, (_, item))| dart.add(item));
        }
        let items: Vec<_> = chosen.into_iter().map(|(_, (_, item))| item).collect();
        let pieces = if let Choice::All(pieces) = choice { pieces } else { 1 };
        for items in items.chunks(items.len().div_ceil(pieces).clamp(1, LARGEST)) {
            let load = Load { states: items.len(), is_needed: items.iter().any(|item| !item.run().is_spare) };
            let items = items.to_vec();
            self.publish_base();
            deliver(self.pack_job(Label { side: Side::Main, load }, |packer| packer.put(&items)))?;
        }
        Ok(())
    }

    pub(crate) fn import_runs(&mut self, job: &Job) -> Result<(), Error> {
        for item in self.unpack_job::<Vec<Item>>(job)? {
            self.starts.get(item.run().launch as usize).ok_or_else(damaged)?;
            self.dart.as_mut().ok_or_else(damaged)?.add(item);
        }
        Ok(())
    }
}
