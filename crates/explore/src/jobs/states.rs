//! Which states go into a job, and how those of a job join a worker's own.

use super::{Job, Label, Load, Side, damaged};
use crate::Error;
use crate::explorer::Explorer;
use crate::states::Live;
use anabranch_machine::script::Chart;
use anabranch_search::StateId;
use std::cmp::Reverse;

/// The most states in a job. More would share more, and take more memory to pack.
const LARGEST: usize = 4096;
/// The most cohorts and lone states that another worker is given at once.
const MOST_GIVEN: usize = 64;

/// Which of a worker's work is meant.
#[derive(Clone, Copy)]
pub enum Choice {
    /// Half of it, for another worker.
    Share,
    /// So many states, which are the least likely to be missed.
    Surplus(usize),
    /// All of it, in so many jobs at least.
    All(usize),
}

impl Explorer<'_> {
    pub(crate) fn load(&self, side: Side) -> Load {
        let states =
            if side == self.side() { Some(&self.states) } else { self.scouts.resting.as_ref().map(|it| &it.states) };
        match &self.dart {
            Some(dart) if side == Side::Main => dart.load(),
            _ => states.map_or(Load::default(), |it| Load { states: it.len(), is_needed: it.has_needed() }),
        }
    }

    /// Makes jobs of some of a side's work, and gives that work up unless it is all.
    pub(crate) fn export(
        &mut self,
        side: Side,
        choice: Choice,
        deliver: &mut dyn FnMut(Job) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.load(side).states == 0 {
            return Ok(());
        }
        if self.dart.is_some() {
            return self.export_runs(choice, deliver);
        }
        self.on_side(side, |this| {
            for ids in this.choose_states(choice) {
                this.publish_base();
                deliver(this.pack_states(&ids))?;
                if !matches!(choice, Choice::All(_)) {
                    ids.into_iter().for_each(|id| drop(this.retire(id)));
                }
            }
            Ok(())
        })
    }

    /// The states of each job, with those of one cohort next to each other.
    fn choose_states(&self, choice: Choice) -> Vec<Vec<StateId>> {
        let mut ids = self.states.ids();
        if let Choice::Surplus(count) = choice {
            ids.sort_by_cached_key(|&id| {
                (self.states[id].is_seeded, Reverse(self.states[id].steps_since_new_coverage))
            });
            ids.truncate(count);
        }
        ids.sort_by_cached_key(|&id| (self.merger.cohort_of(id), id));
        let mut units: Vec<_> = ids.chunk_by(|&a, &b| self.merger.are_together(a, b)).collect();
        let pieces = match choice {
            Choice::Share => 2,
            Choice::All(pieces @ 2..) => pieces,
            _ => return ids.chunks(LARGEST).map(<[_]>::to_vec).collect(),
        };
        // A shallow state has much work below it.
        units.sort_by_cached_key(|unit| self.states[unit[0]].depth);
        let piece = |first: usize| units.iter().skip(first).step_by(pieces).copied();
        let pieces: Vec<Vec<StateId>> = match choice {
            Choice::Share if units.len() < 2 => Vec::new(),
            Choice::Share => vec![piece(0).take(MOST_GIVEN).flatten().copied().collect()],
            _ => (0..pieces).map(|first| piece(first).flatten().copied().collect()).collect(),
        };
        pieces.iter().flat_map(|ids| ids.chunks(2 * LARGEST)).map(<[_]>::to_vec).collect()
    }

    fn pack_states(&self, ids: &[StateId]) -> Job {
        let load = Load { states: ids.len(), is_needed: ids.iter().any(|&id| !self.states[id].is_spare) };
        self.pack_job(Label { side: self.side(), load }, |packer| {
            let units: Vec<_> = ids.chunk_by(|&a, &b| self.merger.are_together(a, b)).collect();
            packer.put(&self.engine.tally.chart());
            packer.put(&units.len());
            for unit in units {
                packer.put(&unit.len());
                unit.iter().for_each(|&id| packer.put(&self.states[id]));
            }
        })
    }

    pub(crate) fn import(&mut self, job: &Job) -> Result<(), Error> {
        if self.dart.is_some() {
            return self.import_runs(job);
        }
        let (chart, mut units): (Chart, Vec<Vec<Live>>) = self.unpack_job(job)?;
        let translation = self.engine.tally.learn(chart).map_err(|_| damaged())?;
        for live in units.iter_mut().flatten() {
            self.starts.get(live.launch as usize).ok_or_else(damaged)?;
            translation.apply(&mut live.state.path).map_err(|_| damaged())?;
            // What it has left out so far is in another account, so it must not become an origin.
            live.depth = live.depth.max(1);
        }
        self.note_edges();
        self.on_side(job.label.side, |this| {
            for unit in units {
                let ids: Vec<_> = unit.into_iter().map(|live| this.admit(live)).collect();
                this.unite(&ids);
            }
        });
        Ok(())
    }
}
