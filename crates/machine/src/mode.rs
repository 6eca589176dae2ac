//! The execution mode of a machine: how it branches, what a query may cost, and where it must halt for merging.

use crate::brancher::{Brancher, Forking, Pinning, Tracing};
use crate::{Machine, Trace};
use anabranch_ir::graph::{Arrival, Graph, Rank};
use anabranch_ir::{EdgeId, FuncId, Inst};
use cranelift_entity::SecondaryMap;

pub struct ExecutionMode {
    pub barrier: Option<Barrier>,
    pub brancher: &'static dyn Brancher,
    /// If there is one, the machine halts just after it has entered a function that may have a summary.
    pub demand: Option<Demands>,
    /// If there is one, the conflicts that a merged path's query may take before the path halts.
    pub query_budget: Option<u64>,
    /// Whether that holds for any path, merged or not, and never unmerges one.
    pub postpones: bool,
    /// Where a tracing brancher notes its decisions.
    pub trace: Option<Trace>,
    /// Whether the machine halts before a script's next instruction, and where an interpreter asks states to meet.
    pub stops_at_script_steps: bool,
    /// Whether the machine halts before the program asks for its first symbolic bytes.
    pub stops_at_input: bool,
    /// Whether the path may merge with others, so that a fork over many values would cost more than it saves.
    pub may_merge: bool,
    /// Whether a generated harness reports what its function has returned and written. That takes a run of one input.
    pub observes: bool,
    /// Why the last run paused, unless its time slice was over.
    pub halt: Option<Halt>,
}

impl ExecutionMode {
    /// One that halts nowhere, and postpones no query.
    pub fn new(brancher: &'static dyn Brancher) -> Self {
        let (barrier, demand, query_budget, postpones, trace, stops_at_script_steps, halt) = Default::default();
        Self {
            barrier,
            brancher,
            demand,
            query_budget,
            postpones,
            trace,
            stops_at_script_steps,
            stops_at_input: false,
            may_merge: false,
            observes: false,
            halt,
        }
    }

    /// The same for a run that need not be exact.
    pub fn pinning(trace: Trace) -> Self {
        Self { trace: Some(trace), ..Self::new(&Pinning) }
    }

    pub fn tracing(trace: Trace) -> Self {
        Self { trace: Some(trace), ..Self::new(&Tracing) }
    }
}

impl Default for ExecutionMode {
    fn default() -> Self {
        Self::new(&Forking)
    }
}

/// A machine halts once it has left the frame at this depth, or has got to this rank in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    pub depth: u32,
    pub rank: Rank,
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
    ScriptStep,
    /// Before a call that makes symbolic bytes, or that prepares for one.
    Input,
    /// Just after a call of `__anabranch_meet`.
    MergeHint,
    /// In a function that is in demand, before its first instruction.
    Entered,
    /// Before an instruction for which a speculative brancher would need the solver.
    Blocked,
    /// Before an instruction at which the path would lose inputs, as it might not if it were no merger of others.
    NeedsUnmerging,
    /// Before an instruction whose query takes more than the budget.
    Postponed,
}

impl Halt {
    /// The rank at which the machine has arrived, if that may differ from its instruction's own.
    pub fn rank(self) -> Option<Rank> {
        if let Self::Arrived(rank) = self { Some(rank) } else { None }
    }
}

impl<'a> Machine<'a> {
    /// The graph of the running function and the rank to halt at, if the barrier is in the top frame.
    pub(crate) fn near_barrier(&self) -> Option<(&'a Graph, Rank)> {
        let (stack, barrier) = (&self.thread.stack, self.solver.mode.barrier?);
        (stack.depth == barrier.depth).then(|| (self.image.graph(stack.top.function), barrier.rank))
    }

    pub(crate) fn is_past_barrier(&self) -> bool {
        let stack = &self.thread.stack;
        self.solver.mode.barrier.is_some_and(|barrier| stack.depth < barrier.depth)
            || self.near_barrier().is_some_and(|(graph, bound)| graph.rank(stack.pc) >= bound)
    }

    /// Halts if that is due after an instruction that took no edge, and that began at `depth`.
    pub(crate) fn check_stops(&mut self, depth: u32, was_past: bool) {
        let stack = &self.thread.stack;
        let in_demand = |demand: &Demands| match demand[stack.top.function] {
            Demand::OnSymbolicArgument => stack.registers().iter().take(6).any(|it| it.as_concrete().is_none()),
            demand => demand == Demand::Always,
        };
        if stack.depth > depth && self.solver.mode.demand.as_ref().is_some_and(in_demand) {
            self.solver.mode.halt = Some(Halt::Entered);
        } else if was_past || self.is_past_barrier() {
            self.solver.mode.halt = Some(Halt::Arrived(self.image.graph(stack.top.function).rank(stack.pc)));
        }
    }

    /// Halts if the edge that was just taken reaches the barrier.
    pub(crate) fn check_barrier(&mut self, edge: EdgeId) {
        let (stack, Some(barrier)) = (&self.thread.stack, self.solver.mode.barrier) else { return };
        if stack.depth <= barrier.depth {
            let arrival = self.image.graph(stack.top.function).arrival(edge);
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
        self.solver.mode.halt = Some(Halt::Arrived(arrival.rank));
    }
}
