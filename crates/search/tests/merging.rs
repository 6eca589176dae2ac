//! The orders of static and dynamic state merging.

use anabranch_search::{Cohorts, StateId, Trails};

#[test]
fn a_cohort_runs_by_position_and_then_by_arrival() {
    let mut cohorts = Cohorts::default();
    let cohort = cohorts.found(u64::MAX);
    for (state, position) in [(0, 7), (1, 3), (2, 9), (3, 3)] {
        cohorts.add(cohort, StateId(state), position);
    }
    assert_eq!(cohorts.after(cohort, 3), Some(&7));
    let order = std::iter::from_fn(|| {
        let (state, _) = cohorts.earliest(cohort)?;
        cohorts.remove(state).map(|_| state.0)
    });
    assert_eq!(order.collect::<Vec<_>>(), [1, 3, 0, 2]);
}

#[test]
fn a_state_that_waits_through_a_whole_period_leaves_its_cohort() {
    let (mut cohorts, busy, waiting) = (Cohorts::default(), StateId(0), StateId(1));
    let cohort = cohorts.found(100);
    cohorts.add(cohort, waiting, 9);
    for work in (10..=200).step_by(10) {
        cohorts.remove(busy);
        cohorts.add(cohort, busy, 1);
        cohorts.age(cohort, 10);
        assert_eq!(cohorts.of(waiting) == Some(cohort), work < 200);
    }
    assert_eq!(cohorts.of(busy), Some(cohort));
}

#[test]
fn a_state_is_behind_another_only_within_its_history() {
    let (mut trails, [ahead, behind, child]) = (Trails::default(), [0, 1, 2].map(StateId));
    assert!((1..=20).chain([20]).all(|key| !trails.stop(ahead, key)));
    assert_eq!([5, 15].map(|key| trails.stop(behind, key)), [false, true]);
    trails.fork(ahead, child);
    trails.remove(ahead);
    assert!(trails.stop(behind, 16));
    trails.remove(child);
    assert!(!trails.stop(behind, 17));
}
