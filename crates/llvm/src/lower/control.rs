//! The blocks of a function: their order, their phis, and the ways out of them.

use super::*;
use anabranch_ir::build::{BlockId, Target};
use rustc_hash::FxHashSet;

struct Node {
    id: BlockId,
    report: bool,
    predecessors: usize,
    /// Whether some edge into it is lowered after it.
    loops: bool,
    /// Whether it is a side of a check that is known not to be taken.
    dropped: bool,
    /// What each predecessor passes to each phi.
    incoming: FxHashMap<Block, Vec<Value>>,
    /// For each parameter, the operand that all the edges so far agree on.
    agreed: Option<Vec<Option<Operand>>>,
}

pub(super) struct Graph {
    entry: Block,
    nodes: FxHashMap<Block, Node>,
}

fn successors(block: Block) -> Vec<Block> {
    let cannot_land = block.terminator().is(Opcode::LLVMInvoke) && exceptions::pad_of(block.terminator()).is_none();
    block.successors().take(if cannot_land { 1 } else { usize::MAX }).collect()
}

fn only_reports(block: Block) -> bool {
    let reports = |inst: Value| inst.calls("__ubsan_handle_");
    let acts = |inst: Value| inst.is(Opcode::LLVMStore) || inst.is_call() && !reports(inst) && !inst.calls("llvm.");
    block.instructions().any(reports) && !block.instructions().any(acts)
}

/// A phi of a type without a shape has no parameters. Whatever uses it is unsupported.
fn shaped_phis(block: Block) -> impl Iterator<Item = (Value, Vec<Bits>)> {
    block.phis().filter_map(|phi| Some((phi, phi.ty().shape().ok()?)))
}

impl Graph {
    pub fn new(b: &mut Builder, function: Value) -> Self {
        let mut nodes = FxHashMap::default();
        for block in function.blocks() {
            let (id, report) = (b.block(), only_reports(block));
            if report {
                b.mark_report(id);
            }
            let mut incoming = FxHashMap::<Block, Vec<Value>>::default();
            for (index, (phi, _)) in shaped_phis(block).enumerate() {
                for (source, value) in phi.incoming() {
                    incoming.entry(source).or_default().resize(index + 1, value);
                }
            }
            let node = Node { id, report, predecessors: 0, loops: false, dropped: false, incoming, agreed: None };
            nodes.insert(block, node);
        }
        Self { entry: function.blocks().next().expect("a defined function has a block"), nodes }
    }

    /// The reachable blocks in reverse postorder, which puts each definition before its uses.
    pub fn order(&mut self) -> Vec<Block> {
        let (mut seen, mut finished) = (FxHashSet::from_iter([self.entry]), FxHashSet::default());
        let mut path = vec![(self.entry, successors(self.entry))];
        let mut order = Vec::new();
        while let Some((block, rest)) = path.last_mut() {
            let Some(next) = rest.pop() else {
                finished.insert(*block);
                order.push(*block);
                path.pop();
                continue;
            };
            self.node(next).predecessors += 1;
            if seen.insert(next) {
                path.push((next, successors(next)));
            } else if !finished.contains(&next) {
                self.node(next).loops = true;
            }
        }
        order.reverse();
        order
    }

    pub fn id(&self, block: Block) -> BlockId {
        self.nodes[&block].id
    }

    pub fn is_report(&self, block: Block) -> bool {
        self.nodes[&block].report
    }

    fn node(&mut self, block: Block) -> &mut Node {
        self.nodes.get_mut(&block).expect("every block of the function has a node")
    }

    /// Whether `side` is a detour on the way to `onward`, as a check's report or its second half is.
    fn is_detour(&self, side: Block, onward: Block) -> bool {
        self.nodes[&side].predecessors == 1 && side.successors().eq([onward])
    }
}

impl Lowering<'_> {
    /// Gives the block's phis their values, or says that the block is not needed.
    pub(super) fn enter(&mut self, block: Block) -> bool {
        let node = self.graph.node(block);
        let mut agreed = node.agreed.take().filter(|_| !node.loops).into_iter().flatten();
        for (phi, shape) in shaped_phis(block) {
            let parameters = shape.iter().map(|_| self.b.parameter(node.id));
            self.values.insert(phi, parameters.map(|own| agreed.next().flatten().unwrap_or(own)).collect());
        }
        if let Some(pad) = exceptions::landing_pad(block) {
            self.values
                .insert(pad, pad.ty().shape().into_iter().flatten().map(|_| self.b.parameter(node.id)).collect());
        }
        !node.dropped
    }

    pub(super) fn leave(&mut self, block: Block) -> Supported<()> {
        use Opcode::*;
        let (inst, mut blocks) = (block.terminator(), successors(block));
        let exit = match inst.opcode() {
            Some(LLVMRet) if inst.operand_count() == 0 => Exit::Return(Vec::new()),
            Some(LLVMRet) => Exit::Return(self.parts(inst.operand(0))?),
            Some(LLVMBr) if let Some(condition) = inst.condition() => self.branch(inst, condition, &mut blocks)?,
            Some(LLVMBr) => Exit::Jump,
            Some(LLVMInvoke) => {
                let landing = self.landing.take();
                let exit = if landing.is_some() { Exit::Landing } else { Exit::Jump };
                let targets = [self.target(block, blocks[0])?].into_iter().chain(landing).collect();
                self.b.exit(self.graph.id(block), exit, targets);
                return Ok(());
            }
            Some(LLVMResume) => self.resume(inst)?,
            Some(LLVMSwitch) => {
                let mut cases = Vec::new();
                for case in inst.cases() {
                    let case = self.scalar(case)?;
                    cases.extend(self.b.as_int(case));
                }
                return self.switch(block, inst.operand(0), Some(blocks[0]), cases.into_iter().zip(&blocks[1..]));
            }
            Some(LLVMIndirectBr) => {
                let mut seen = FxHashSet::default();
                blocks.retain(|&target| seen.insert(target));
                let cases: Vec<u128> = blocks.iter().map(|&target| self.unit.block_address(target).into()).collect();
                return self.switch(block, inst.operand(0), None, cases.into_iter().zip(&blocks));
            }
            Some(LLVMUnreachable) => Exit::Unreachable,
            Some(LLVMCallBr) => {
                let (results, value) = self.jumping_assembly(inst, blocks.len())?;
                self.values.insert(inst, results);
                Exit::Switch {
                    bits: Bits::ADDRESS,
                    value,
                    cases: (1..blocks.len()).map(|it| (it as u128, it)).collect(),
                }
            }
            _ => return unsupported("exceptions of another platform"),
        };
        let targets = blocks.into_iter().map(|target| self.target(block, target)).collect::<Supported<_>>()?;
        self.b.exit(self.graph.id(block), exit, targets);
        Ok(())
    }

    /// A branch of the source stays even if its condition is known. One that belongs to a compiler's check goes.
    fn branch(&mut self, inst: Value, condition: Value, blocks: &mut Vec<Block>) -> Supported<Exit> {
        let condition = self.scalar(condition)?;
        if let Some(known) = self.b.as_int(condition)
            && self.module.has_metadata(inst, "nosanitize")
        {
            let (taken, other) = if known == 1 { (blocks[0], blocks[1]) } else { (blocks[1], blocks[0]) };
            let other_is_detour = self.graph.is_detour(other, taken);
            if other_is_detour || self.graph.is_detour(taken, other) {
                self.graph.node(other).dropped |= other_is_detour;
                *blocks = vec![taken];
                return Ok(Exit::Jump);
            }
        }
        Ok(Exit::Branch(condition))
    }

    fn switch<'b>(
        &mut self,
        block: Block,
        value: Value,
        default: Option<Block>,
        cases: impl Iterator<Item = (u128, &'b Block)>,
    ) -> Supported<()> {
        let (bits, value) = (value.ty().bits()?, self.scalar(value)?);
        let mut indices = FxHashMap::from_iter(default.map(|default| (default, 0)));
        let mut targets = vec![match default {
            Some(default) => self.target(block, default)?,
            None => Target { block: self.b.block(), arguments: Vec::new() },
        }];
        let mut indexed = Vec::new();
        for (case, &to) in cases {
            let index = *indices.entry(to).or_insert(targets.len());
            if index == targets.len() {
                targets.push(self.target(block, to)?);
            }
            indexed.push((case, index));
        }
        let otherwise = targets[0].block;
        self.b.exit(self.graph.id(block), Exit::Switch { bits, value, cases: indexed }, targets);
        if default.is_none() {
            self.b.mark_report(otherwise);
            self.b.exit(otherwise, Exit::Unreachable, Vec::new());
        }
        Ok(())
    }

    pub(super) fn target(&mut self, from: Block, to: Block) -> Supported<Target> {
        let mut arguments = Vec::new();
        for value in self.graph.node(to).incoming.get(&from).cloned().unwrap_or_default() {
            arguments.extend(self.parts(value)?);
        }
        let node = self.graph.node(to);
        let agreed = node.agreed.get_or_insert_with(|| arguments.iter().copied().map(Some).collect());
        agreed.iter_mut().zip(&arguments).for_each(|(agreed, &new)| *agreed = agreed.filter(|&old| old == new));
        Ok(Target { block: node.id, arguments })
    }
}
