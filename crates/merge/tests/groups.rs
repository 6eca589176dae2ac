//! The orders of static and dynamic state merging.

use anabranch_merge::{MergeGroups, MergeHistory};
use anabranch_search::StateId;

#[test]
fn a_group_runs_by_position_and_then_by_arrival() {
    let mut groups = MergeGroups::default();
    let group = groups.create(u64::MAX);
    for (state, position) in [(0, 7), (1, 3), (2, 9), (3, 3)] {
        groups.add(group, StateId(state), position);
    }
    assert_eq!(groups.after(group, 3), Some(&7));
    let order = std::iter::from_fn(|| {
        let (state, _) = groups.earliest(group)?;
        groups.remove(state).map(|_| state.0)
    });
    assert_eq!(order.collect::<Vec<_>>(), [1, 3, 0, 2]);
}

#[test]
fn a_state_that_waits_through_a_whole_period_leaves_its_group() {
    let (mut groups, busy, waiting) = (MergeGroups::default(), StateId(0), StateId(1));
    let group = groups.create(100);
    groups.add(group, waiting, 9);
    for work in (10..=200).step_by(10) {
        groups.remove(busy);
        groups.add(group, busy, 1);
        groups.age(group, 10);
        assert_eq!(groups.of(waiting) == Some(group), work < 200);
    }
    assert_eq!(groups.of(busy), Some(group));
}

#[test]
fn a_state_is_behind_another_only_within_its_history() {
    let (mut stops, [ahead, behind, child]) = (MergeHistory::default(), [0, 1, 2].map(StateId));
    assert!((1..=20).chain([20]).all(|key| !stops.stop(ahead, key)));
    assert_eq!([5, 15].map(|key| stops.stop(behind, key)), [false, true]);
    stops.fork(ahead, child);
    stops.remove(ahead);
    assert!(stops.stop(behind, 16));
    stops.remove(child);
    assert!(!stops.stop(behind, 17));
}
