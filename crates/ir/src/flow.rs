//! What each instruction reads and writes, and where control goes from it: the ground of every flow analysis.

use crate::*;

impl Operand {
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self.kind() {
            OperandKind::Reg(reg) => Some(reg),
            OperandKind::Const(_) => None,
        }
    }
}

impl Inst {
    /// Visits the operands that stand in the instruction itself. [`Program::operands`] adds those in side tables.
    pub fn operands_mut(&mut self, visit: impl FnMut(&mut Operand)) {
        use Inst::*;
        match self {
            Move { src: a, .. }
            | Unary { a, .. }
            | Freeze { a, .. }
            | CheckAlignment { address: a, .. }
            | BeginAtomic { address: a, .. }
            | EndAtomic { succeeded: a, .. }
            | CheckValue { condition: a, .. }
            | Resize { a, .. }
            | FloatUnary { a, .. }
            | FloatResize { a, .. }
            | FloatToInt { a, .. }
            | IntToFloat { a, .. }
            | Offset { base: a, .. }
            | Load { address: a, .. }
            | Allocate { count: a, .. }
            | Scope { address: a, .. }
            | StackRestore { mark: a }
            | VaStart { list: a }
            | Branch { condition: a, .. }
            | Switch { value: a, .. }
            | CallIndirect { callee: a, .. } => [a].into_iter().for_each(visit),
            Binary { a, b, .. }
            | Compare { a, b, .. }
            | FloatBinary { a, b, .. }
            | FloatCompare { a, b, .. }
            | Index { base: a, index: b, .. }
            | Store { value: a, address: b, .. }
            | BranchIf { a, b, .. } => [a, b].into_iter().for_each(visit),
            Select { condition: a, a: b, b: c, .. }
            | Copy { to: a, from: b, length: c, .. }
            | CheckMember { member: a, to: b, length: c, .. }
            | Fill { to: a, byte: b, length: c } => [a, b, c].into_iter().for_each(visit),
            Uninit { .. }
            | Fence { .. }
            | ThreadLocal { .. }
            | ReturnAddress { .. }
            | StackSave { .. }
            | Goto { .. }
            | Jump { .. }
            | Call { .. }
            | Return { .. }
            | Unreachable
            | Trap
            | Unsupported { .. } => {}
        }
    }

    /// The register that the instruction itself names as its result. [`Program::definitions`] adds those of a call.
    pub fn dst_mut(&mut self) -> Option<&mut Reg> {
        use Inst::*;
        match self {
            Move { dst, .. }
            | Uninit { dst, .. }
            | Freeze { dst, .. }
            | ReturnAddress { dst }
            | Binary { dst, .. }
            | Compare { dst, .. }
            | Unary { dst, .. }
            | Resize { dst, .. }
            | Select { dst, .. }
            | FloatBinary { dst, .. }
            | FloatUnary { dst, .. }
            | FloatCompare { dst, .. }
            | FloatResize { dst, .. }
            | FloatToInt { dst, .. }
            | IntToFloat { dst, .. }
            | Offset { dst, .. }
            | Index { dst, .. }
            | Load { dst, .. }
            | ThreadLocal { dst, .. }
            | Allocate { dst, .. }
            | StackSave { dst } => Some(dst),
            Store { .. }
            | Copy { .. }
            | Fill { .. }
            | Scope { .. }
            | StackRestore { .. }
            | VaStart { .. }
            | CheckAlignment { .. }
            | BeginAtomic { .. }
            | EndAtomic { .. }
            | Fence { .. }
            | CheckValue { .. }
            | CheckMember { .. }
            | Goto { .. }
            | Jump { .. }
            | Branch { .. }
            | BranchIf { .. }
            | Switch { .. }
            | Call { .. }
            | CallIndirect { .. }
            | Return { .. }
            | Unreachable
            | Trap
            | Unsupported { .. } => None,
        }
    }

    pub fn dst(mut self) -> Option<Reg> {
        self.dst_mut().copied()
    }

    /// Whether its result is all that it does. A load, a division or an allocation can be a bug, so none is pure.
    pub fn is_pure(self) -> bool {
        use BinaryOp::*;
        match self {
            Inst::Binary { op: UDiv | SDiv | URem | SRem, .. } | Inst::Load { .. } | Inst::Allocate { .. } => false,
            _ => self.dst().is_some(),
        }
    }

    /// Whether control never falls through to the next instruction.
    pub fn is_terminator(self) -> bool {
        use Inst::*;
        matches!(
            self,
            Goto { .. }
                | Jump { .. }
                | Branch { .. }
                | BranchIf { .. }
                | Switch { .. }
                | Return { .. }
                | Unreachable
                | Trap
                | Unsupported { .. }
        )
    }
}

impl Program {
    /// Visits all that the instruction at `pc` reads, with a call's arguments and a return's values.
    pub fn operands(&self, pc: Pc, mut visit: impl FnMut(Operand)) {
        let mut inst = self.code[pc];
        inst.operands_mut(|operand| visit(*operand));
        match inst {
            Inst::Call { site, .. } | Inst::CallIndirect { site, .. } => {
                self.calls[site].arguments.iter().for_each(|argument| visit(argument.value));
            }
            Inst::Return { first, count, .. } => {
                self.returned[first as usize..][..count as usize].iter().copied().for_each(visit);
            }
            _ => {}
        }
    }

    /// Visits the registers that the instruction at `pc` reads.
    pub fn uses(&self, pc: Pc, mut visit: impl FnMut(Reg)) {
        self.operands(pc, |operand| operand.reg().into_iter().for_each(&mut visit));
    }

    /// That of the instruction at `pc`, if it is a call that has one.
    pub fn landing(&self, pc: Pc) -> Option<&Landing> {
        match self.code[pc] {
            Inst::Call { site, .. } | Inst::CallIndirect { site, .. } => self.calls[site].landing.as_deref(),
            _ => None,
        }
    }

    /// Visits the registers that the instruction at `pc` writes. Those of a call's landing are read only from there,
    /// and its results only from the next instruction on.
    pub fn definitions(&self, pc: Pc, visit: impl FnMut(Reg)) {
        match self.code[pc] {
            Inst::Call { site, .. } | Inst::CallIndirect { site, .. } => {
                let landed = self.landing(pc).into_iter().flat_map(|landing| [landing.exception, landing.selector]);
                self.calls[site].results.iter().copied().chain(landed).for_each(visit);
            }
            inst => inst.dst().into_iter().for_each(visit),
        }
    }

    /// Visits the ways out of a jump, a branch or a switch. A switch may name one several times.
    pub fn branch_targets(&self, pc: Pc, mut visit: impl FnMut(Successor)) {
        match self.code[pc] {
            Inst::Jump { to, edge } => visit(Successor { to, edge }),
            Inst::Branch { yes, no, edge, .. } | Inst::BranchIf { yes, no, edge, .. } => {
                visit(Successor { to: yes, edge });
                visit(Successor { to: no, edge: edge.next() });
            }
            Inst::Switch { table, .. } => {
                self.switches[table].cases.iter().for_each(|&(_, successor)| visit(successor));
                visit(self.switches[table].default);
            }
            _ => {}
        }
    }

    /// Whether one side of the branch at `edge` only reports a failed check.
    pub fn is_compilers_check(&self, edge: EdgeId) -> bool {
        self.edges[edge].user != self.edges[edge.next()].user
    }

    /// Visits the instructions of the same function that can run next. A switch may name one several times.
    pub fn successors(&self, pc: Pc, mut visit: impl FnMut(Pc)) {
        match self.code[pc] {
            Inst::Goto { to } => visit(to),
            inst if inst.is_terminator() => self.branch_targets(pc, |successor| visit(successor.to)),
            _ => [pc.next()].into_iter().chain(self.landing(pc).map(|landing| landing.to)).for_each(visit),
        }
    }
}

impl Body {
    pub fn pcs(self) -> impl DoubleEndedIterator<Item = Pc> {
        (self.start.as_u32()..self.end.as_u32()).map(Pc::from_u32)
    }
}
