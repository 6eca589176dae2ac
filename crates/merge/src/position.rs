//! Where a state stands in the topological order of the whole program.

use anabranch_ir::graph::Rank;
use anabranch_machine::{Barrier, Image, Process};
use std::rc::Rc;

/// Deeper states have no position, and so do not merge. Finding one costs as much as the stack is deep.
pub(crate) const DEEPEST: u32 = 256;

/// A rank for each frame, from the outermost in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(Rc<[Rank]>);

impl Position {
    /// `arrival` is the rank in the top frame, if that is not the instruction's own.
    pub fn of(process: &Process, image: &Image, arrival: Option<Rank>) -> Option<Self> {
        if process.depth() > DEEPEST || !process.is_under_test() {
            return None;
        }
        let mut ranks: Rc<[Rank]> = std::iter::repeat_n(Rank(0), process.depth() as usize + 1).collect();
        let slots = Rc::get_mut(&mut ranks)?;
        for (slot, (function, pc)) in slots.iter_mut().rev().zip(process.backtrace()) {
            *slot = image.graph(function).rank(pc);
        }
        slots.last_mut().into_iter().zip(arrival).for_each(|(slot, rank)| *slot = rank);
        Some(Self(ranks))
    }

    /// Where a state that starts here must halt, so as not to run past one that waits at `later`.
    pub fn barrier_before(&self, later: &Position) -> Barrier {
        let shared = self.0.iter().zip(later.0.iter()).take_while(|(a, b)| a == b).count();
        let depth = shared.min(later.0.len() - 1);
        Barrier { depth: depth as u32, rank: later.0[depth] }
    }

    /// The same place, but after all that are not deferred.
    pub fn deferred(&self) -> Self {
        Self([Rank(u32::MAX)].iter().chain(self.0.iter()).copied().collect())
    }

    pub fn is_deferred(&self) -> bool {
        self.0[0] == Rank(u32::MAX)
    }
}
