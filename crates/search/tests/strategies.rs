//! Drives each searcher over made-up trees of forks, as the executor would.

use Strategy::{Bfs, Coverage, Dfs, RandomPath, RandomState};
use anabranch_ir::{Body, Edge, EdgeId, Function, Inst, Pc, Program, SignatureId, TextId};
use anabranch_search::{Place, StateId, Strategy, TimeSlice, searcher};
use cranelift_entity::EntityRef;

const DEFAULT: &[Strategy] = &[];
const FAIR: [&[Strategy]; 6] = [DEFAULT, &[Bfs], &[RandomState], &[RandomPath], &[Coverage], &[Dfs, Coverage, Bfs]];

/// A state of a made-up program: where it stands, and one variable.
type Node = (usize, u64);

enum Step {
    Fork { parent: Node, child: Node },
    Spin,
    End,
}

#[derive(PartialEq, Debug)]
struct Trace {
    selected: Vec<Node>,
    ended: Vec<Node>,
    most_alive: usize,
}

fn place(pc: usize, depth: u32) -> Place {
    Place {
        deviations: 0,
        pc: Pc::new(pc),
        user_pc: Pc::new(pc),
        context: 0,
        function: anabranch_ir::FuncId::new(0),
        depth,
        script: None,
    }
}

fn drive(strategies: &[Strategy], seed: u64, slices: usize, step: impl Fn(Node) -> Step) -> Trace {
    let program = Program::default();
    let mut searcher = searcher(strategies, &program, seed);
    let (mut states, mut free) = (vec![Some(((0, 0), 0))], Vec::new());
    let (mut selected, mut ended) = (Vec::new(), Vec::new());
    searcher.add(StateId(0), None, place(0, 0));
    while selected.len() < slices
        && let Some(id) = searcher.select()
    {
        let (node, depth) = states[id.index()].expect("only live states are selected");
        selected.push(node);
        searcher.charge(id, &TimeSlice { work: 500, edges: &[], has_discovered: false });
        match step(node) {
            Step::Fork { parent, child } => {
                let new = free.pop().unwrap_or_else(|| {
                    states.push(None);
                    StateId::new(states.len() - 1)
                });
                (states[id.index()], states[new.index()]) = (Some((parent, depth + 1)), Some((child, depth + 1)));
                searcher.add(new, Some(id), place(child.0, depth + 1));
                searcher.update(id, place(parent.0, depth + 1));
            }
            Step::Spin => searcher.update(id, place(node.0, depth)),
            Step::End => {
                states[id.index()] = None;
                free.push(id);
                ended.push(node);
                searcher.remove(id);
            }
        }
    }
    Trace { selected, ended, most_alive: states.len() }
}

/// A full binary tree, with its nodes numbered level by level from 0.
fn tree(levels: u32) -> impl Fn(Node) -> Step {
    move |(_, n)| match n < (1 << levels) - 1 {
        true => Step::Fork { parent: (1, 2 * n + 1), child: (2, 2 * n + 2) },
        false => Step::End,
    }
}

#[test]
fn every_path_ends_once_and_the_seed_decides_the_order() {
    for strategies in FAIR.into_iter().chain([&[Dfs][..]]) {
        let trace = drive(strategies, 7, usize::MAX, tree(10));
        assert_eq!(trace, drive(strategies, 7, usize::MAX, tree(10)));
        assert_eq!(trace == drive(strategies, 8, usize::MAX, tree(10)), matches!(strategies, [Dfs | Bfs]));
        let mut leaves: Vec<_> = trace.ended.iter().map(|node| node.1).collect();
        leaves.sort_unstable();
        assert_eq!(leaves, (1023..2047).collect::<Vec<_>>(), "{strategies:?}");
    }
}

#[test]
fn dfs_and_bfs_keep_their_orders() {
    let order = |strategy| drive(&[strategy], 0, 99, tree(2)).selected.iter().map(|node| node.1).collect::<Vec<_>>();
    assert_eq!(order(Dfs), [0, 2, 6, 5, 1, 4, 3]);
    assert_eq!(order(Bfs), [0, 2, 1, 6, 5, 4, 3]);
}

#[test]
fn random_path_halves_the_chance_at_each_live_fork() {
    let program = Program::default();
    let mut searcher = searcher(&[RandomPath], &program, 0);
    for state in 0..5u32 {
        searcher.add(StateId(state), state.checked_sub(1).map(StateId), place(0, state));
    }
    searcher.remove(StateId(1));
    let mut counts = [0u32; 5];
    (0..8000).for_each(|_| counts[searcher.select().unwrap().index()] += 1);
    assert_eq!(counts.map(|count| (count + 500) / 1000), [4, 0, 2, 1, 1]);
}

#[test]
fn a_spinning_state_starves_nobody() {
    let step = |node: Node| if node.1 == 2 { Step::Spin } else { tree(8)(node) };
    for strategies in FAIR {
        assert_eq!(drive(strategies, 0, 5000, step).ended.len(), 128, "{strategies:?}");
    }
}

#[test]
fn the_default_takes_up_a_long_runner_that_forks_again() {
    let slices = std::cell::Cell::new(0);
    let step = |node: Node| match node.1 == 2 && slices.replace(slices.get() + 1) < 50 {
        true => Step::Spin,
        false => tree(10)(node),
    };
    assert_eq!(drive(DEFAULT, 0, usize::MAX, step).ended.len(), 1024);
}

#[test]
fn the_default_gets_past_loops_that_fork_without_end() {
    let step = |node| match node {
        (0, 64) => Step::End,
        (0, matched) => Step::Fork { parent: (0, matched + 1), child: (1, 0) },
        _ => Step::Fork { parent: (1, 0), child: (2, 0) },
    };
    for seed in 0..10 {
        assert_eq!(drive(DEFAULT, seed, 2000, step).ended, [(0, 64)]);
    }
}

#[test]
fn the_default_keeps_few_states_alive() {
    // They grow as the cube root of the time slices, where exploring alone would leave one for each time slice.
    let [few, more] = [125_000, 1_000_000].map(|slices| drive(DEFAULT, 0, slices, tree(40)).most_alive);
    assert!(more < 65_000 && more < 3 * few, "{few}, then {more}");
    for (parent, child) in [((0, 0), (0, 1)), ((0, 1), (0, 0))] {
        let endless_loop = |(_, leaves)| if leaves == 0 { Step::Fork { parent, child } } else { Step::End };
        assert!(drive(DEFAULT, 0, 100_000, endless_loop).most_alive < 1000);
    }
}

#[test]
fn coverage_favours_the_state_near_uncovered_code() {
    let mut program = Program::default();
    for _ in 0..2 {
        let edge = program.edges.push(Edge { user: true, ..Edge::default() });
        program.code.push(Inst::Return { first: 0, count: 0, edge });
    }
    let body = Some(Body { start: Pc::new(0), end: Pc::new(2), registers: 0, native_frame: 0 });
    program.functions.push(Function {
        name: TextId::new(0),
        signature: SignatureId::new(0),
        body,
        user: true,
        library: None,
        returns_float: false,
        exempt: Vec::new(),
    });
    let mut searcher = searcher(&[Coverage], &program, 0);
    (0..100).for_each(|state| searcher.add(StateId(state), None, place(usize::from(state > 0), 0)));
    searcher.covered(EdgeId::new(1));
    assert!((0..1000).filter(|_| searcher.select() == Some(StateId(0))).count() > 950);
}

/// The time slices that state 0 gets of 1,000, among 1,000 states, if each time slice costs what `work` says.
fn share_of_first(edges: &[EdgeId], place_of: impl Fn(u32) -> Place, work: impl Fn(StateId) -> u64) -> usize {
    let program = Program::default();
    let mut searcher = searcher(&[Coverage], &program, 0);
    (0..1000).for_each(|state| searcher.add(StateId(state), None, place_of(state)));
    searcher.charge(StateId(0), &TimeSlice { work: 1, edges, has_discovered: false });
    searcher.update(StateId(0), place_of(0));
    let slice = |_: &u32| {
        let state = searcher.select().unwrap();
        searcher.charge(state, &TimeSlice { work: work(state), edges: &[], has_discovered: false });
        state == StateId(0)
    };
    (0..1000).filter(slice).count()
}

#[test]
fn coverage_gives_a_rare_way_through_the_program_as_much_as_a_crowded_one() {
    let same_place = |state| place(0, state);
    assert!(share_of_first(&[], same_place, |_| 1000) < 10);
    assert!((400..600).contains(&share_of_first(&[EdgeId::new(0)], same_place, |_| 1000)));
}

#[test]
fn coverage_shares_out_work_and_not_time_slices() {
    let own_context = |state| Place { context: u32::from(state == 0), ..place(0, state) };
    assert!((400..600).contains(&share_of_first(&[], own_context, |_| 1000)));
    assert!(share_of_first(&[], own_context, |state| if state == StateId(0) { 100_000 } else { 1000 }) < 200);
}

#[test]
fn choices_by_chance_do_not_feed_an_expensive_state() {
    let program = Program::default();
    let mut searcher = searcher(DEFAULT, &program, 0);
    // State 0 has half of all random paths. Each time slice forks off a state that ends at once.
    let place_of = |state: StateId| place(state.index(), 1);
    for state in 0..200u32 {
        searcher.add(StateId(state), state.checked_sub(1).map(StateId), place_of(StateId(state)));
        let edges = &[EdgeId::new(state as usize)];
        searcher.charge(StateId(state), &TimeSlice { work: 1, edges, has_discovered: false });
        searcher.update(StateId(state), place_of(StateId(state)));
    }
    let (mut expensive, mut cheap) = (0, 0);
    for _ in 0..200_000 {
        let state = searcher.select().unwrap();
        let work = if state == StateId(0) { 5_000_000 } else { 1000 };
        *(if state == StateId(0) { &mut expensive } else { &mut cheap }) += work;
        searcher.charge(state, &TimeSlice { work, edges: &[], has_discovered: false });
        searcher.add(StateId(200), Some(state), place(200, 1));
        searcher.update(state, place_of(state));
        searcher.remove(StateId(200));
    }
    assert!(expensive < cheap, "{expensive} against {cheap}");
}
