//! Which state runs next. States are opaque here: a searcher knows their ids, their ancestry and where they stand.
//!
//! The executor calls [`Searcher::select`] and runs that state until one of three things happens:
//!
//! | The state | The executor calls |
//! |---|---|
//! | forks | `add(child, Some(state), ..)` for each child, then `update(state, ..)` |
//! | uses up its time slice | `update(state, ..)` |
//! | ends | `remove(state)` |
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod balanced;

mod coverage;
mod cupa;
mod deviations;
mod distance;
mod flips;
mod frontier;
mod interleaved;
mod ordered;
mod random_path;
mod random_state;
mod work_share;

pub use flips::{Flip, Flips, Order};

use anabranch_ir::{EdgeId, FuncId, Pc, Program};
use cranelift_entity::entity_impl;
use cupa::{Classifier, Cupa};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// Names a live state. Ids are dense: the executor reuses those of states that have ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub u32);
entity_impl!(StateId, "state");

/// Where a state stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub pc: Pc,
    /// The position in the innermost frame of the user's code, or `pc` if there is no such frame.
    pub user_pc: Pc,
    pub function: FuncId,
    /// A hash of the last few calls.
    pub context: u32,
    /// The forks on its path so far.
    pub depth: u32,
    /// Its preemptions, failing calls and the like.
    pub deviations: u32,
    /// `None` unless the program is an interpreter.
    pub script: Option<ScriptPlace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScriptPlace {
    /// Names the high-level path so far.
    pub node: u64,
    pub instruction: u32,
}

pub struct TimeSlice<'a> {
    /// In units of about ten nanoseconds.
    pub work: u64,
    /// Those of the user's code that it has passed.
    pub edges: &'a [EdgeId],
    /// Whether it was the first to pass any of them.
    pub has_discovered: bool,
}

/// An edge between two high-level instructions, with the opcode of the first and whether that is under test.
#[derive(Clone, Copy, Debug)]
pub struct ScriptEdge {
    pub from: u32,
    pub to: u32,
    pub opcode: u32,
    pub is_under_test: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    /// The newest state. A state that runs on and on without a fork goes to the back.
    Dfs,
    /// The state that has waited longest.
    Bfs,
    RandomState,
    /// A random walk from the root of the tree of forks, which favours shallow states.
    RandomPath,
    /// States near uncovered code, on ways through the program that have had little time.
    Coverage,
    /// Alike for each node of the high-level tree, and within it for each place that forks.
    Cupa,
    /// By the high-level instruction's nearness to a branch with an unknown side, and within it the latest forks.
    CupaCoverage,
}

/// Every call takes at most logarithmic time, amortized, and the choices are a function of the calls and the seed.
pub trait Searcher {
    fn add(&mut self, state: StateId, parent: Option<StateId>, place: Place);
    fn update(&mut self, state: StateId, place: Place);
    fn remove(&mut self, state: StateId);
    /// `None` when no state is left. The selected state stays in the searcher.
    fn select(&mut self) -> Option<StateId>;
    /// Some state has passed `edge` for the first time.
    fn covered(&mut self, edge: EdgeId);
    /// Whether it wants [`TimeSlice::edges`].
    fn follows_edges(&self) -> bool {
        false
    }
    /// Comes after each time slice of a state, before what has become of it.
    fn charge(&mut self, _state: StateId, _slice: &TimeSlice) {}
    /// `state` becomes a part of `into`, and is about to be removed.
    fn merged(&mut self, _state: StateId, _into: StateId) {}
    /// Some state has taken this edge of a script for the first time.
    fn stepped(&mut self, _edge: ScriptEdge) {}
}

/// A searcher in which `strategies` take turns. With none it is the default, which mixes coverage, random paths and
/// depth-first search so that no state starves and few are alive at once.
pub fn searcher<'p>(strategies: &[Strategy], program: &'p Program, seed: u64) -> Box<dyn Searcher + 'p> {
    let mut rng = Rng::with_seed(seed);
    match strategies {
        [] => Box::new(deviations::FewDeviationsFirst::new(Box::new(balanced::Balanced::new(program, rng)))),
        [only] => only.searcher(program, rng),
        _ => Box::new(interleaved::Interleaved::new(strategies.iter().map(|s| s.searcher(program, rng.fork())))),
    }
}

impl Strategy {
    fn searcher(self, program: &Program, rng: Rng) -> Box<dyn Searcher + '_> {
        match self {
            Self::Dfs => Box::new(ordered::Dfs::default()),
            Self::Bfs => Box::new(ordered::Bfs::default()),
            Self::RandomState => Box::new(random_state::RandomState::new(rng)),
            Self::RandomPath => Box::new(random_path::RandomPath::new(rng)),
            Self::Coverage => Box::new(coverage::Coverage::new(program, rng)),
            Self::Cupa => Box::new(Cupa::new(&[Classifier::Node, Classifier::Function, Classifier::Site], rng)),
            Self::CupaCoverage => Box::new(Cupa::new(&[Classifier::Instruction, Classifier::Function], rng)),
        }
    }
}
