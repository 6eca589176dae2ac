//! Which states go into a job, and how they are packed.

use super::frontier::Frontier;
use crate::context::WorkerContext;
use crate::execution::ExecutionState;
use anabranch_coverage::script::GraphSnapshot;
use anabranch_merge::{GroupId, MergeRecord};
use anabranch_runtime::{Choice, Error, Job, Label, Load};
use anabranch_search::StateId;
use std::cmp::Reverse;

/// The most states in a job. More would share more, and take more memory to pack.
const LARGEST: usize = 4096;
/// The most merge groups and lone states that another worker is given at once.
const MOST_GIVEN: usize = 64;

/// States that belong together: a merge group, or one state.
pub type Unit<T> = Vec<T>;

/// The units of each job.
pub fn choose(
    frontier: &Frontier,
    choice: Choice,
    group_of: impl Fn(StateId) -> Option<GroupId>,
) -> Vec<Vec<Unit<StateId>>> {
    let (states, mut ids) = (&frontier.states, frontier.states.ids());
    if let Choice::Surplus(count) = choice {
        ids.sort_by_cached_key(|&id| (states[id].is_seeded, Reverse(states[id].instructions_since_new_coverage)));
        ids.truncate(count);
    }
    ids.sort_by_cached_key(|&id| (group_of(id), id));
    let are_together = |&a: &StateId, &b: &StateId| group_of(a).is_some() && group_of(a) == group_of(b);
    let units_of = |ids: &[StateId]| ids.chunk_by(are_together).map(<[_]>::to_vec).collect::<Vec<_>>();
    let pieces = match choice {
        Choice::Share => 2,
        Choice::All(pieces @ 2..) => pieces,
        _ => return ids.chunks(LARGEST).map(units_of).collect(),
    };
    let mut units: Vec<_> = ids.chunk_by(are_together).collect();
    // A shallow state has much work below it.
    units.sort_by_cached_key(|unit| states[unit[0]].depth);
    let piece = |first: usize| units.iter().skip(first).step_by(pieces).copied();
    let pieces: Vec<Vec<StateId>> = match choice {
        Choice::Share if units.len() < 2 => Vec::new(),
        Choice::Share => vec![piece(0).take(MOST_GIVEN).flatten().copied().collect()],
        _ => (0..pieces).map(|first| piece(first).flatten().copied().collect()).collect(),
    };
    pieces.iter().flat_map(|ids| ids.chunks(2 * LARGEST)).map(units_of).collect()
}

/// `records` has one for each state in order, or none if the executor does not merge.
pub fn pack(
    frontier: &Frontier,
    context: &mut WorkerContext,
    units: &[Unit<StateId>],
    records: &Vec<MergeRecord>,
) -> Job {
    let states = || units.iter().flatten().map(|&id| &frontier.states[id]);
    let load = Load { states: states().count(), is_needed: states().any(|state| !state.is_spare) };
    let graph = context.runner.engine.hooks.coverage.snapshot();
    context.codec().pack(Label { executor: frontier.id, load }, |packer| {
        packer.put(&graph);
        packer.put(&units.len());
        for unit in units {
            packer.put(&unit.len());
            unit.iter().for_each(|&id| packer.put(&frontier.states[id]));
        }
        packer.put(records);
    })
}

pub fn unpack(
    frontier: &mut Frontier,
    context: &mut WorkerContext,
    bytes: &[u8],
) -> Result<(Vec<Unit<ExecutionState>>, Vec<MergeRecord>), Error> {
    let (graph, mut units, records): (GraphSnapshot, Vec<Unit<ExecutionState>>, _) = context.codec().unpack(bytes)?;
    let translation = context.runner.engine.hooks.coverage.learn(graph).map_err(|_| Error::damaged_job())?;
    for state in units.iter_mut().flatten() {
        context.initial.states.get(state.initial as usize).ok_or_else(Error::damaged_job)?;
        translation.apply(&mut state.state.path.coverage).map_err(|_| Error::damaged_job())?;
        // Its reasons for incompleteness so far are with another worker, so it must not become an origin.
        state.depth = state.depth.max(1);
    }
    frontier.tell_script_edges(context);
    Ok((units, records))
}
