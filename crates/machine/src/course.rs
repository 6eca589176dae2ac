//! How a machine is steered, for merging and for concolic execution: where it must stop, and what it may ask.

use crate::{Machine, Trace};
use anabranch_ir::graph::{Arrival, Graph, Rank};
use anabranch_ir::{FuncId, Inst, PointId};
use cranelift_entity::SecondaryMap;
use std::ops::Range;

#[derive(Default)]
pub struct Course {
    pub barrier: Option<Barrier>,
    pub manner: Manner,
    /// If there is one, the machine halts just after it has entered a function that may have a summary.
    pub demand: Option<Demands>,
    /// If there is one, it gets the addresses of each access to memory, and whether that was a write.
    pub accesses: Option<Vec<(Range<u64>, bool)>>,
    /// If there is one, the conflicts that a merged path's query may take before the path halts.
    pub allowance: Option<u64>,
    /// Whether that holds for any path, merged or not, and never takes one apart.
    pub postpones: bool,
    /// If there is one, the path never forks. It follows its model, and its decisions are noted here.
    pub trace: Option<Trace>,
    /// Whether the machine halts before a script's next instruction, and where an interpreter asks states to meet.
    pub gathers: bool,
    /// Why the last run paused, unless its time slice was over.
    pub halt: Option<Halt>,
}

/// A machine halts once it has left the frame at this depth, or has got to this rank in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    pub depth: u32,
    pub rank: Rank,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Manner {
    /// Both sides of a fork are known to be feasible.
    #[default]
    Asking,
    /// A branch forks without a question. A side is shown to be feasible only when it needs a model.
    Guessing,
    /// The same, but whatever needs the solver or a model halts the machine.
    Confined,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Demand {
    #[default]
    /// One of its first six.
    OnSymbolicArgument,
    Always,
    Never,
}

pub type Demands = SecondaryMap<FuncId, Demand>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// At the barrier or past it. The rank is that of a loop's end if the path has come round to its head.
    Arrived(Rank),
    /// Before the report of a script's next instruction.
    Gathered,
    /// Just after a call of `__anabranch_meet`.
    Met,
    /// In a function that is in demand, before its first instruction.
    Entered,
    /// Before an instruction that a confined machine cannot do.
    Blocked,
    /// Before an instruction at which the path would lose inputs, as it might not if it were no merger of others.
    Overburdened,
    /// Before an instruction whose query takes more than the allowance.
    Postponed,
}

impl<'a> Machine<'a> {
    /// The graph of the running function and the rank to halt at, if the barrier is in the top frame.
    pub(crate) fn near_barrier(&self) -> Option<(&'a Graph, Rank)> {
        let (stack, barrier) = (&self.thread.stack, self.oracle.course.barrier?);
        (stack.depth == barrier.depth).then(|| (self.image.graph(stack.top.function), barrier.rank))
    }

    pub(crate) fn is_past_barrier(&self) -> bool {
        let stack = &self.thread.stack;
        self.oracle.course.barrier.is_some_and(|barrier| stack.depth < barrier.depth)
            || self.near_barrier().is_some_and(|(graph, bound)| graph.rank(stack.pc) >= bound)
    }

    /// Halts if that is due after an instruction that took no edge, and that began at `depth`.
    pub(crate) fn heed_course(&mut self, depth: u32, was_past: bool) {
        let stack = &self.thread.stack;
        let in_demand = |demand: &Demands| match demand[stack.top.function] {
            Demand::OnSymbolicArgument => stack.registers().iter().take(6).any(|it| it.as_concrete().is_none()),
            demand => demand == Demand::Always,
        };
        if stack.depth > depth && self.oracle.course.demand.as_ref().is_some_and(in_demand) {
            self.oracle.course.halt = Some(Halt::Entered);
        } else if was_past || self.is_past_barrier() {
            self.oracle.course.halt = Some(Halt::Arrived(self.image.graph(stack.top.function).rank(stack.pc)));
        }
    }

    /// Halts if the edge that was just taken reaches the barrier.
    pub(crate) fn heed_edge(&mut self, point: PointId) {
        let (stack, Some(barrier)) = (&self.thread.stack, self.oracle.course.barrier) else { return };
        if stack.depth <= barrier.depth {
            let arrival = self.image.graph(stack.top.function).arrival(point);
            if stack.depth < barrier.depth || arrival.rank >= barrier.rank {
                self.arrive(arrival);
            }
        }
    }

    /// Does an edge's moves, so that all edges into a block halt at the same instruction.
    pub(crate) fn arrive(&mut self, arrival: Arrival) {
        while self.thread.stack.pc != arrival.pc {
            self.thread.stack.pc = match self.image.program.code[self.thread.stack.pc] {
                Inst::Move { dst, src } => {
                    self.set(dst, self.value(src));
                    self.thread.stack.pc.next()
                }
                Inst::Goto { to } => to,
                _ => break,
            };
        }
        self.oracle.course.halt = Some(Halt::Arrived(arrival.rank));
    }
}
