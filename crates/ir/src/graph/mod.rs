//! A function's blocks and loops, in an order in which every path runs forwards but for the iterations of a loop.

mod live;
mod order;

pub use live::Liveness;

use crate::*;
use anabranch_pack::Pack;
use std::ops::Range;

/// A place in the order. A loop's blocks come before its end, where the edges back to its head arrive, and that comes
/// before its exits. No two functions share a rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack)]
pub struct Rank(pub u32);

pub struct Block {
    pub start: Pc,
    pub end: Pc,
    /// Indices of blocks, each once.
    pub successors: Vec<usize>,
    /// The index of the innermost loop around it.
    pub within: Option<usize>,
}

pub struct Loop {
    /// Its head comes first.
    pub blocks: Range<usize>,
    pub within: Option<usize>,
    pub end: Rank,
}

/// Where an edge leads, once its moves are done.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub pc: Pc,
    pub rank: Rank,
}

pub struct Graph {
    pub body: Body,
    pub blocks: Vec<Block>,
    /// An outer loop comes before those in it.
    pub loops: Vec<Loop>,
    /// For each instruction, its rank and its block.
    places: Vec<(Rank, u32)>,
    first_edge: u32,
    arrivals: Vec<Arrival>,
}

impl Block {
    pub fn pcs(&self) -> impl DoubleEndedIterator<Item = Pc> + use<> {
        (self.start.as_u32()..self.end.as_u32()).map(Pc::from_u32)
    }

    pub fn last(&self) -> Pc {
        Pc::from_u32(self.end.as_u32() - 1)
    }
}

impl Graph {
    pub fn new(program: &Program, body: Body) -> Self {
        let (blocks, is_join) = split(program, body);
        let (blocks, loops) = order::arrange(blocks);
        let places = vec![(Rank(0), 0); is_join.len()];
        let mut graph = Self { body, blocks, loops, places, first_edge: 0, arrivals: Vec::new() };
        graph.assign_ranks();
        graph.follow_edges(program, &is_join);
        graph
    }

    fn assign_ranks(&mut self) {
        let mut ranks = (2 * self.body.start.as_u32()..).map(Rank);
        for (index, block) in self.blocks.iter().enumerate() {
            for (pc, rank) in block.pcs().zip(&mut ranks) {
                self.places[offset(self.body, pc)] = (rank, index as u32);
            }
            let mut within = block.within;
            while let Some(ended) = within.map(|it| &mut self.loops[it]).filter(|it| it.blocks.end == index + 1) {
                (ended.end, within) = (ranks.next().unwrap_or(ended.end), ended.within);
            }
        }
    }

    fn follow_edges(&mut self, program: &Program, is_join: &[bool]) {
        let mut successors = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            program.branch_targets(block.last(), |successor| successors.push((index, successor)));
        }
        self.first_edge = successors.iter().map(|(_, successor)| successor.edge.as_u32()).min().unwrap_or(0);
        for (source, Successor { to: mut pc, edge }) in successors {
            while !is_join[offset(self.body, pc)] {
                match program.code[pc] {
                    Inst::Move { .. } => pc = pc.next(),
                    Inst::Goto { to } => pc = to,
                    _ => break,
                }
            }
            let target = self.block_at(pc);
            let iteration =
                self.loops_around(source).find(|it| it.blocks.start == target && self.blocks[target].start == pc);
            let arrival = Arrival { pc, rank: iteration.map_or(self.rank(pc), |it| it.end) };
            let index = (edge.as_u32() - self.first_edge) as usize;
            self.arrivals.resize(self.arrivals.len().max(index + 1), arrival);
            self.arrivals[index] = arrival;
        }
    }

    #[inline]
    pub fn rank(&self, pc: Pc) -> Rank {
        self.places[offset(self.body, pc)].0
    }

    pub fn block_at(&self, pc: Pc) -> usize {
        self.places[offset(self.body, pc)].1 as usize
    }

    /// For the edge of a jump, a branch or a switch of this function.
    #[inline]
    pub fn arrival(&self, edge: EdgeId) -> Arrival {
        self.arrivals[(edge.as_u32() - self.first_edge) as usize]
    }

    /// Innermost first.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = &Loop> {
        std::iter::successors(self.blocks[block].within, |&it| self.loops[it].within).map(|it| &self.loops[it])
    }
}

#[inline]
fn offset(body: Body, pc: Pc) -> usize {
    (pc.as_u32() - body.start.as_u32()) as usize
}

/// The blocks in the order of the code, and for each instruction whether several edges lead to it.
fn split(program: &Program, body: Body) -> (Vec<Block>, Vec<bool>) {
    let length = offset(body, body.end);
    let (mut incoming, mut leads) = (vec![0u32; length], vec![false; length + 1]);
    leads[0] = true;
    for pc in body.pcs() {
        let ends_block = program.code[pc].is_terminator() || program.landing(pc).is_some();
        leads[offset(body, pc) + 1] |= ends_block;
        program.successors(pc, |next| {
            incoming[offset(body, next)] += 1;
            leads[offset(body, next)] |= ends_block;
        });
    }
    let starts: Vec<Pc> = body.pcs().filter(|&pc| leads[offset(body, pc)]).collect();
    let blocks = starts.iter().enumerate().map(|(index, &start)| {
        let end = starts.get(index + 1).copied().unwrap_or(body.end);
        let mut block = Block { start, end, successors: Vec::new(), within: None };
        program.successors(block.last(), |next| block.successors.extend(starts.binary_search(&next)));
        block.successors.sort_unstable();
        block.successors.dedup();
        block
    });
    (blocks.collect(), incoming.into_iter().map(|count| count > 1).collect())
}
