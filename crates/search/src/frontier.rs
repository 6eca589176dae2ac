//! How far each high-level instruction is from a branch of which only one side is known. Which opcodes are branches is
//! learned from the graph.

use crate::ScriptEdge;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The distance where no such branch is in reach.
const FAR: u8 = 100;
/// The commonest opcodes that make up this share of the instructions with two successors are taken to be branches.
/// The rest have a second one by an exception.
const SHARE: f32 = 0.9;
/// The distances are found again after one choice for each this many instructions.
const INSTRUCTIONS_PER_CHOICE: usize = 1024; // Time at 1/4: 0.94 (worst 1.0); at 4x: 0.97 (worst 1.0); 2 runs.

#[derive(Clone, Default)]
struct Instruction {
    opcode: u32,
    is_under_test: bool,
    successors: u32,
    predecessors: Vec<u32>,
}

#[derive(Default)]
pub struct Frontier {
    instructions: Vec<Instruction>,
    distances: Vec<u8>,
    /// The choices since the first edge that the distances do not know.
    stale_for: Option<usize>,
}

impl Frontier {
    pub fn add(&mut self, ScriptEdge { from, to, opcode, is_under_test }: ScriptEdge) {
        self.instructions.resize(self.instructions.len().max(from.max(to) as usize + 1), Instruction::default());
        let source = &mut self.instructions[from as usize];
        (source.opcode, source.is_under_test, source.successors) = (opcode, is_under_test, source.successors + 1);
        self.instructions[to as usize].predecessors.push(from);
        self.stale_for.get_or_insert(0);
    }

    /// At least 1.
    pub fn distance(&self, instruction: u32) -> u8 {
        self.distances.get(instruction as usize).copied().unwrap_or(1)
    }

    fn branching_opcodes(&self) -> Vec<u32> {
        let mut counts = FxHashMap::<u32, u32>::default();
        self.instructions
            .iter()
            .filter(|it| it.successors == 2)
            .for_each(|it| *counts.entry(it.opcode).or_default() += 1);
        let mut left = SHARE * counts.values().sum::<u32>() as f32;
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable_by_key(|&(opcode, count)| (std::cmp::Reverse(count), opcode));
        let is_needed = |&(_, count): &(u32, u32)| (left > 0.0, left -= count as f32).0;
        counts.into_iter().take_while(is_needed).map(|(opcode, _)| opcode).collect()
    }

    /// Comes before each choice.
    pub fn refresh(&mut self) {
        self.stale_for = self.stale_for.map(|choices| choices + 1);
        if self.stale_for.take_if(|choices| *choices * INSTRUCTIONS_PER_CHOICE >= self.instructions.len()).is_none() {
            return;
        }
        let branches = self.branching_opcodes();
        let is_open = |it: &Instruction| it.is_under_test && it.successors == 1 && branches.contains(&it.opcode);
        self.distances = self.instructions.iter().map(|it| if is_open(it) { 1 } else { FAR }).collect();
        let mut queue: VecDeque<usize> = (0..self.distances.len()).filter(|&at| self.distances[at] == 1).collect();
        while let Some(at) = queue.pop_front() {
            let further = self.distances[at] + 1;
            for &before in &self.instructions[at].predecessors {
                if further < self.distances[before as usize] {
                    self.distances[before as usize] = further;
                    queue.push_back(before as usize);
                }
            }
        }
    }
}
