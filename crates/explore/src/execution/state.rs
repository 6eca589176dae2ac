//! An execution state: the machine's state, with what every executor remembers of it.

use super::{HangDetector, OtherSeeds};
use anabranch_ir::Pc;
use anabranch_linux::State;
use anabranch_machine::{Image, Outcome};
use anabranch_pack::Pack;
use anabranch_search::{Place, ScriptPlace};
use anabranch_solver::Budget;

#[derive(Pack)]
pub struct ExecutionState {
    pub state: State,
    /// The number of the initial state that it comes from.
    pub initial: u32,
    /// The forks on its path.
    pub depth: u32,
    /// Its node in the execution tree.
    pub tree_node: u64,
    pub instructions: u64,
    pub instructions_since_new_coverage: u64,
    pub hangs: HangDetector,
    /// For the query that the state stands at.
    pub query_budget: Budget,
    /// Whether its model is a seed.
    pub is_seeded: bool,
    /// The other seeds that have come the same way.
    pub other_seeds: OtherSeeds,
    /// Whether the descendants of another initial state have all its inputs.
    pub is_spare: bool,
    /// How it has ended, if the run stopped before its tests were written.
    pub outcome: Option<Box<Outcome>>,
}

impl ExecutionState {
    pub fn new(state: State, initial: u32) -> Self {
        let (depth, tree_node, instructions, instructions_since_new_coverage, hangs) = Default::default();
        let (query_budget, is_seeded, other_seeds, is_spare, outcome) = Default::default();
        Self {
            state,
            initial,
            depth,
            tree_node,
            instructions,
            instructions_since_new_coverage,
            hangs,
            query_budget,
            is_seeded,
            other_seeds,
            is_spare,
            outcome,
        }
    }

    /// For a short run beside the exploration, in which no hang is looked for.
    pub fn unwatched(state: State, initial: u32) -> Self {
        Self { hangs: HangDetector::first_after(u64::MAX), ..Self::new(state, initial) }
    }

    /// The same record around another state of the machine.
    pub fn with(&self, state: State) -> Self {
        Self { state, hangs: self.hangs.clone(), other_seeds: self.other_seeds.clone(), outcome: None, ..*self }
    }

    pub fn copy(&mut self) -> Self {
        let state = self.state.fork(self.state.path.clone());
        self.with(state)
    }

    /// Counts a fork, and returns its other side.
    pub fn fork(&mut self, other: State) -> Self {
        (self.depth, self.query_budget) = (self.depth + 1, Budget::default());
        self.hangs.note_fork();
        let mut other = self.with(other);
        other.is_seeded = self.other_seeds.divide(&self.state.path, (&mut other.other_seeds, &mut other.state.path));
        other
    }

    /// The same state, which follows no seed.
    pub fn unseeded(self) -> Self {
        Self { is_seeded: false, other_seeds: OtherSeeds::default(), ..self }
    }

    /// After the states of the machine have merged.
    pub fn merge_from(&mut self, other: &Self) {
        self.depth = self.depth.min(other.depth);
        self.instructions = self.instructions.max(other.instructions);
        self.instructions_since_new_coverage =
            self.instructions_since_new_coverage.min(other.instructions_since_new_coverage);
        self.hangs.merge_from(&other.hangs);
    }

    /// Where it stands, for a searcher.
    pub fn place(&self, image: &Image) -> Place {
        let (process, hlpc, anywhere) = (&self.state.process, &self.state.path.coverage.hlpc, Pc::from_u32(0));
        let (pc, user_pc) =
            if process.is_under_test() { (process.pc(), process.user_pc(image)) } else { (anywhere, anywhere) };
        let script = (hlpc.instruction > 0).then_some(ScriptPlace { node: hlpc.node, instruction: hlpc.instruction });
        Place {
            pc,
            user_pc,
            context: process.context(),
            function: process.function(),
            depth: self.depth,
            deviations: self.state.path.deviations,
            script,
        }
    }
}
