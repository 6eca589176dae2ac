//! A function while it is being built: blocks in SSA form, over as many registers as it has values.

use crate::*;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

pub(super) const ENTRY: BlockId = BlockId(0);

/// An edge, with a value for each parameter of the block that it leads to.
#[derive(Clone, Debug)]
pub struct Target {
    pub block: BlockId,
    pub arguments: Vec<Operand>,
}

/// How a block chooses among its targets.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump,
    /// To the first target if the operand is true, and otherwise to the second.
    Branch(Operand),
    BranchIf {
        predicate: Predicate,
        bits: Bits,
        a: Operand,
        b: Operand,
    },
    /// Each case has the index of its target. The first target is the default.
    Switch {
        bits: Bits,
        value: Operand,
        cases: Vec<(u128, usize)>,
    },
    /// To the first target when the block's last call returns, and to the second when an exception lands. That call
    /// must come from [`Builder::invoke`](super::Builder::invoke).
    Landing,
    Return(Vec<Operand>),
    #[default]
    Unreachable,
}

pub(super) struct DraftCall {
    pub callee: Operand,
    pub site: CallSite,
    /// With this, the site's last two results are the exception and its selector.
    pub catching: Option<Catching>,
    pub run: Edge,
}

pub(super) enum Action {
    Inst(Inst),
    Call(Box<DraftCall>),
}

pub(super) struct Step {
    pub action: Action,
    pub location: Option<LocationId>,
}

#[derive(Default)]
pub(super) struct Block {
    pub parameters: Vec<Reg>,
    pub steps: Vec<Step>,
    pub exit: Exit,
    pub targets: Vec<Target>,
    /// The run that ends at the exit.
    pub run: Edge,
    pub location: Option<LocationId>,
    pub report: bool,
    /// The variables that are in their registers after so many of its steps.
    pub bindings: Vec<(usize, Reg, TextId)>,
}

#[derive(Default)]
pub(super) struct Draft {
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The instruction that gives each value, or `None` for a parameter or a call's result.
    pub definitions: PrimaryMap<Reg, Option<Inst>>,
    /// The source's names for values.
    pub names: SecondaryMap<Reg, Option<TextId>>,
    /// The blocks that are kept, in the order of the code.
    pub order: Vec<BlockId>,
}

/// For each block, the edges into it, as a source and an index among the source's targets.
pub(super) type Incoming = SecondaryMap<BlockId, Vec<(BlockId, usize)>>;

impl Draft {
    pub fn incoming(&self) -> Incoming {
        let mut incoming = Incoming::with_capacity(self.blocks.len());
        for &source in &self.order {
            for (index, target) in self.blocks[source].targets.iter().enumerate() {
                incoming[target.block].push((source, index));
            }
        }
        incoming
    }
}

impl DraftCall {
    /// How many of the site's results the callee returns.
    pub fn returned(&self) -> usize {
        self.site.results.len() - if self.catching.is_some() { 2 } else { 0 }
    }
}

impl Step {
    pub fn operands(&mut self, mut visit: impl FnMut(&mut Operand)) {
        match &mut self.action {
            Action::Inst(inst) => inst.operands_mut(visit),
            Action::Call(call) => {
                visit(&mut call.callee);
                call.site.arguments.iter_mut().for_each(|argument| visit(&mut argument.value));
            }
        }
    }

    pub fn results(&mut self) -> &mut [Reg] {
        match &mut self.action {
            Action::Inst(inst) => inst.dst_mut().map(std::slice::from_mut).unwrap_or_default(),
            Action::Call(call) => &mut call.site.results,
        }
    }

    /// The result of a step that does nothing else.
    pub fn pure_result(&self) -> Option<Reg> {
        match self.action {
            Action::Inst(inst) if inst.is_pure() => inst.dst(),
            _ => None,
        }
    }
}

impl Exit {
    pub(super) fn operands(&mut self, visit: impl FnMut(&mut Operand)) {
        match self {
            Exit::Branch(a) | Exit::Switch { value: a, .. } => [a].into_iter().for_each(visit),
            Exit::BranchIf { a, b, .. } => [a, b].into_iter().for_each(visit),
            Exit::Return(values) => values.iter_mut().for_each(visit),
            Exit::Jump | Exit::Landing | Exit::Unreachable => {}
        }
    }
}

impl Block {
    /// Visits what the exit reads and what the edges pass on.
    pub fn final_operands(&mut self, mut visit: impl FnMut(&mut Operand)) {
        self.exit.operands(&mut visit);
        self.targets.iter_mut().flat_map(|target| &mut target.arguments).for_each(visit);
    }
}
