//! The counts in one function, found backwards. A loop counts as its body, repeated for its trip count.

use super::TRIPS;
use super::counts::Counts;
use super::transfer::Transfer;
use anabranch_ir::graph::{Graph, Loop};
use anabranch_ir::{BinaryOp, Constant, Inst, Operand, OperandKind, Pc};
use std::ops::Range;

/// The weight of the costlier side of a branch. The other has the rest, so what both lead to counts once.
const COSTLIER_SIDE: f32 = 0.8;
const MOST_TRIPS: f32 = 10_000.0;
/// Each level of loops doubles the passes. Loops that nest deeper count as one iteration.
const DEEPEST: usize = 4;
/// The cells that are tracked at each block.
const MOST_CELLS: usize = 128;

struct Analysis<'a> {
    transfer: Transfer<'a>,
    graph: &'a Graph,
    before: Vec<Counts>,
    after: Vec<Counts>,
    /// For each loop's head, the counts on the edges back to it.
    again: Vec<Counts>,
}

/// The counts at the entry, and after each block.
pub fn analyse(transfer: Transfer, graph: &Graph) -> (Counts, Vec<Counts>) {
    let none = vec![Counts::default(); graph.blocks.len()];
    let mut analysis = Analysis { transfer, graph, before: none.clone(), after: none.clone(), again: none };
    analysis.sweep(0..graph.blocks.len(), None, graph.blocks.len(), 0);
    (analysis.before.swap_remove(0), analysis.after)
}

impl Analysis<'_> {
    /// Goes back through the blocks of a loop, or of the function. What lies from the block `horizon` on, and the
    /// iterations of the loops around, count as nothing.
    fn sweep(&mut self, blocks: Range<usize>, within: Option<usize>, horizon: usize, depth: usize) {
        let (graph, mut end) = (self.graph, blocks.end);
        while end > blocks.start {
            let around = std::iter::successors(graph.blocks[end - 1].within, |&it| graph.loops[it].within);
            end = match around.take_while(|&it| Some(it) != within).last() {
                Some(inner) => self.sweep_loop(inner, horizon, depth + 1),
                None => self.block(end - 1, horizon),
            };
        }
    }

    /// Returns the loop's first block.
    fn sweep_loop(&mut self, index: usize, horizon: usize, depth: usize) -> usize {
        let (graph, turning) = (self.graph, &self.graph.loops[index]);
        let (head, blocks) = (turning.blocks.start, || turning.blocks.clone());
        let mut iteration = Counts::default();
        if depth <= DEEPEST {
            let outer: Vec<_> =
                graph.loops_around(head).map(|it| std::mem::take(&mut self.again[it.blocks.start])).collect();
            self.sweep(blocks(), Some(index), turning.blocks.end, depth);
            iteration = std::mem::take(&mut self.before[head]);
            graph.loops_around(head).zip(outer).for_each(|(it, counts)| self.again[it.blocks.start] = counts);
        }
        let exits = blocks().flat_map(|block| graph.blocks[block].successors.iter().map(move |&next| (block, next)));
        let exits =
            exits.filter(|(_, next)| !blocks().contains(next)).filter_map(|(from, to)| self.along(from, to, horizon));
        let rest = exits.fold(Counts::default(), |most, exit| most.zip(exit, f32::max));
        let trips = self.trips(turning);
        self.again[head] = iteration.zip(&rest, |iteration, rest| iteration * (trips - 1.0) + rest);
        self.sweep(blocks(), Some(index), horizon, depth);
        head
    }

    fn along(&self, from: usize, to: usize, horizon: usize) -> Option<&Counts> {
        if to <= from { Some(&self.again[to]) } else { (to < horizon).then(|| &self.before[to]) }
    }

    fn block(&mut self, index: usize, horizon: usize) -> usize {
        let (graph, block) = (self.graph, &self.graph.blocks[index]);
        let stays = |next: &usize| graph.loops_around(index).next().is_none_or(|it| it.blocks.contains(next));
        let is_choice = match self.transfer.program.code[block.last()] {
            Inst::Branch { edge, .. } | Inst::BranchIf { edge, .. } => !self.transfer.program.is_compilers_check(edge),
            _ => false,
        };
        let weight = if is_choice && block.successors.iter().all(stays) { COSTLIER_SIDE } else { 1.0 };
        let mut sides = block.successors.iter().filter_map(|&next| self.along(index, next, horizon));
        let first = sides.next().cloned().unwrap_or_default();
        let mut counts =
            sides.fold(first, |all, side| all.zip(side, |a, b| weight * a.max(b) + (1.0 - weight) * a.min(b)));
        self.after[index].clone_from(&counts);
        block.pcs().rev().for_each(|pc| self.transfer.step_back(pc, &mut counts));
        counts.trim(MOST_CELLS);
        self.before[index] = counts;
        index
    }

    /// The bound of an exit that compares a counter with a constant, as if the counter started from 0.
    fn trips(&self, turning: &Loop) -> f32 {
        let (program, blocks) = (self.transfer.program, &self.graph.blocks[turning.blocks.clone()]);
        let constant = |operand: Operand| match operand.kind() {
            OperandKind::Const(id) if let Constant::Int { value, .. } = program.constants[id] => Some(value as f32),
            _ => None,
        };
        let step_of = |counter: Operand| {
            blocks.iter().flat_map(|block| block.pcs()).find_map(|pc: Pc| match program.code[pc] {
                Inst::Binary { op: BinaryOp::Add, dst, a, b, .. } if [dst.into(), a] == [counter; 2] => constant(b),
                _ => None,
            })
        };
        let exits = blocks.iter().filter(|block| block.successors.iter().any(|next| !turning.blocks.contains(next)));
        let bounds = exits.filter_map(|block| match program.code[block.last()] {
            Inst::BranchIf { a, b, .. } if let Some(bound) = constant(b) => Some(bound / step_of(a)?),
            Inst::BranchIf { a, b, .. } => Some(constant(a)? / step_of(b)?),
            _ => None,
        });
        bounds.filter(|&trips| trips > 1.0).reduce(f32::min).unwrap_or(TRIPS).min(MOST_TRIPS)
    }
}
