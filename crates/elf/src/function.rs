//! Lifts one function, block by block.

use crate::frame::{Frame, Runtime, to};
use crate::graph::{Block, Graph, linkage_slot};
use crate::module::Module;
use crate::places::Places;
use anabranch_ir::build::{BlockId, Exit, Target};
use anabranch_ir::{Bits, FuncId};
use anabranch_x86::{Flow, Lifter, State, Term};
use std::collections::BTreeMap;

/// What is done at the other end of an edge.
enum Work<'b> {
    Lift(u64),
    /// A jump out of the function.
    Leave(Term<'b>),
    /// The edge would need a flag that is not known.
    GiveUp,
}

pub struct FunctionLifter<'f, 'b> {
    pub runtime: Runtime<'b>,
    pub module: &'f Module<'f>,
    pub graph: &'f Graph,
    pub places: Option<&'f mut Places<'b>>,
    /// Gives the function for an address that is called.
    pub function_at: &'f mut dyn FnMut(u64) -> Option<FuncId>,
}

struct Writer<'f, 'b> {
    function: FunctionLifter<'f, 'b>,
    frame: Frame<'b>,
    lifter: Lifter<'b>,
    /// Each with whether an edge leads to it yet.
    blocks: BTreeMap<u64, (BlockId, bool)>,
    pending: Vec<(BlockId, State<'b>, Work<'b>)>,
}

impl<'b> FunctionLifter<'_, 'b> {
    /// Writes the function's blocks into the builder. `prologue` is called before its first instruction.
    pub fn lift(self, entry: u64, prologue: Option<FuncId>) {
        let (code, (frame, lifter)) = (self.runtime.code, self.runtime.begin());
        let blocks = self.graph.blocks.keys().map(|&start| (start, (code.builder().block(), false))).collect();
        let inner: Vec<u64> = self.graph.inner_entries.iter().copied().collect();
        let mut writer = Writer { function: self, frame, lifter, blocks, pending: Vec::new() };
        writer.locate(entry, false);
        prologue.into_iter().for_each(|it| _ = code.call(code.function(it), &[], 0));
        let first = writer.edge(code.word(entry), &[entry]);
        writer.switch(frame.entry, first, &inner);
        while let Some((block, state, work)) = writer.pending.pop() {
            (writer.lifter.block, writer.lifter.state) = (block, state);
            match work {
                Work::Lift(start) => writer.block(&writer.function.graph.blocks[&start]),
                Work::Leave(target) => writer.leave(target),
                Work::GiveUp => {
                    code.unsupported("a flag that has passed a call, a return or a computed jump");
                    writer.exit(Exit::Unreachable, Vec::new());
                }
            }
        }
    }
}

impl<'b> Writer<'_, 'b> {
    fn exit(&mut self, exit: Exit, targets: Vec<Target>) {
        self.function.runtime.code.builder().exit(self.lifter.block, exit, targets);
    }

    fn locate(&mut self, address: u64, starts_block: bool) {
        let b = &mut *self.function.runtime.code.builder();
        self.function.places.iter_mut().for_each(|it| it.locate(b, self.function.module, address, starts_block));
    }

    fn detour(&mut self, work: Work<'b>) -> Target {
        let block = self.function.runtime.code.builder().block();
        self.pending.push((block, self.lifter.state.clone(), work));
        to(block)
    }

    /// The edge to a target, which stays in the function if it is one of `successors`.
    fn edge(&mut self, target: Term<'b>, successors: &[u64]) -> Target {
        self.lifter.write_back();
        let start =
            target.as_int().map(|it| it as u64).filter(|it| successors.contains(it) && self.blocks.contains_key(it));
        let Some(start) = start else { return self.detour(Work::Leave(target)) };
        let (Block { predecessors, live_flags, .. }, (block, is_reached)) =
            (&self.function.graph.blocks[&start], self.blocks[&start]);
        if *predecessors == 1 {
            self.pending.push((block, self.lifter.state.clone(), Work::Lift(start)));
            return to(block);
        }
        let Some(arguments) = self.lifter.arguments(*live_flags) else { return self.detour(Work::GiveUp) };
        if !is_reached {
            self.pending.push((
                block,
                State::of_parameters(self.function.runtime.code, block, *live_flags),
                Work::Lift(start),
            ));
            self.blocks.insert(start, (block, true));
        }
        Target { block, arguments }
    }

    fn switch(&mut self, value: Term<'b>, default: Target, starts: &[u64]) {
        let cases = starts.iter().zip(1..).map(|(&start, index)| (start.into(), index)).collect();
        let edges = starts.iter().map(|&start| self.edge(value.like(start), &[start]));
        let targets = [default].into_iter().chain(edges).collect();
        self.exit(
            if starts.is_empty() {
                Exit::Jump
            } else {
                Exit::Switch { bits: Bits::ADDRESS, value: value.operand, cases }
            },
            targets,
        );
    }

    /// The target of a call or a tail call, past any stub, and its function if that is known.
    fn callee(&mut self, target: Term<'b>) -> (Option<FuncId>, Term<'b>) {
        let Some(address) = target.as_int().map(|it| it as u64) else { return (None, target) };
        match linkage_slot(self.function.module, address) {
            Some(slot) => (None, target.like(slot).load(0, 64)),
            None => ((self.function.function_at)(address), target),
        }
    }

    fn leave(&mut self, target: Term<'b>) {
        let (function, target) = self.callee(target);
        self.frame.tail_call(&mut self.lifter, function, target);
    }

    fn block(&mut self, block: &Block) {
        let (runtime, mut flow, mut next) = (self.function.runtime, Flow::Next, 0);
        for (index, instruction) in block.instructions.iter().enumerate() {
            self.locate(instruction.ip(), index == 0);
            runtime.code.builder().run.instructions += 1;
            (flow, next) = (self.lifter.instruction(instruction), instruction.next_ip());
            if matches!(flow, Flow::End) {
                break;
            }
        }
        let next = runtime.code.word(next);
        match flow {
            Flow::Next => {}
            Flow::SystemCall => runtime.system_call(&mut self.lifter, next),
            Flow::Call(target) => {
                let (function, target) = self.callee(target);
                runtime.call(&mut self.lifter, function, target, next);
                if block.successors.is_empty() {
                    return self.frame.tail_call(&mut self.lifter, Some(runtime.interpreter), next);
                }
            }
            Flow::Branch { condition, target } => {
                let targets = vec![self.edge(target, &block.successors), self.edge(next, &block.successors)];
                return self.exit(Exit::Branch(condition.operand), targets);
            }
            Flow::Jump(target) => {
                let (default, cases) = match target.as_int() {
                    Some(_) => (self.edge(target, &block.successors), &[][..]),
                    None => (self.edge(target, &[]), &block.successors[..]),
                };
                return self.switch(target, default, cases);
            }
            Flow::Return { target, slot, is_deliberate } => {
                return self.frame.return_to(&mut self.lifter, target, Some(slot).filter(|_| !is_deliberate));
            }
            Flow::End => return self.exit(Exit::Unreachable, Vec::new()),
        }
        let edge = self.edge(next, &block.successors);
        self.exit(Exit::Jump, vec![edge]);
    }
}
