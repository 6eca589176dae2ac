//! Atomic and volatile accesses. One thread runs at a time, so each is plain loads and stores between two marks.

use super::*;
use crate::api::AtomicOp;

impl Lowering<'_> {
    /// Lowers an access with its marks. The C library gets none, since the engine knows its locks by their hooks.
    pub(super) fn atomically(
        &mut self,
        inst: Value,
        (ty, address): (Type, Operand),
        lower: impl FnOnce(&mut Self) -> Supported<Parts>,
    ) -> Supported<Parts> {
        let size = self.module.size_of(ty);
        let is_marked = |order: &MemoryOrder| match order {
            MemoryOrder::Volatile => self.user && size <= 8,
            _ => self.library != Some(Library::C),
        };
        let Some(order) = inst.memory_order().filter(is_marked) else { return lower(self) };
        let access = match inst.opcode() {
            Some(Opcode::LLVMLoad) => AtomicAccess::Load,
            Some(Opcode::LLVMStore) => AtomicAccess::Store,
            _ => AtomicAccess::Update,
        };
        self.b.push(Inst::BeginAtomic { access, order, size: size as u8, address });
        let parts = lower(self)?;
        let (failure, succeeded) = match parts[..] {
            [_, same] if inst.is(Opcode::LLVMAtomicCmpXchg) => (inst.failure_order(), same),
            _ => (order, self.b.int(Bits(1), 1)),
        };
        self.b.push(Inst::EndAtomic { failure, succeeded });
        Ok(parts)
    }

    pub(super) fn fence(&mut self, inst: Value) -> Parts {
        if self.library != Some(Library::C) && !inst.is_single_threaded() {
            inst.memory_order().into_iter().for_each(|order| self.b.push(Inst::Fence { order }));
        }
        Vec::new()
    }

    pub(super) fn compare_exchange(&mut self, inst: Value) -> Supported<Parts> {
        let bits = inst.operand(1).ty().bits()?;
        let address = self.scalar(inst.operand(0))?;
        let (expected, new) = (self.scalar(inst.operand(1))?, self.scalar(inst.operand(2))?);
        self.check_alignment(inst, inst.operand(1).ty(), address);
        self.atomically(inst, (inst.operand(1).ty(), address), |it| {
            let old = it.b.load(bits, address, 0);
            let same = it.b.compare(Predicate::Eq, bits, old, expected);
            let value = it.b.select(bits, same, new, old);
            it.b.store(bits, value, address, 0);
            Ok(vec![old, same])
        })
    }

    pub(super) fn read_modify_write(&mut self, inst: Value) -> Supported<Parts> {
        let (ty, address, operands) = (inst.ty(), self.scalar(inst.operand(0))?, self.parts(inst.operand(1))?);
        self.check_alignment(inst, ty, address);
        self.atomically(inst, (ty, address), |it| {
            let old = it.load(ty, address)?;
            let new = old.iter().zip(operands).map(|(&old, operand)| it.modified(inst.atomic_op(), ty, old, operand));
            let new = new.collect::<Supported<Parts>>()?;
            it.store(ty, &new, address).map(|()| old)
        })
    }

    fn modified(&mut self, op: AtomicOp, ty: Type, old: Operand, operand: Operand) -> Supported<Operand> {
        use AtomicOp::*;
        let bits = ty.bits()?;
        let name = match op {
            LLVMAtomicRMWBinOpXchg => return Ok(operand),
            LLVMAtomicRMWBinOpAdd => "add",
            LLVMAtomicRMWBinOpSub => "sub",
            LLVMAtomicRMWBinOpAnd => "and",
            LLVMAtomicRMWBinOpOr => "or",
            LLVMAtomicRMWBinOpXor => "xor",
            LLVMAtomicRMWBinOpMax => "smax",
            LLVMAtomicRMWBinOpMin => "smin",
            LLVMAtomicRMWBinOpUMax => "umax",
            LLVMAtomicRMWBinOpUMin => "umin",
            LLVMAtomicRMWBinOpUSubSat => "usub.sat",
            LLVMAtomicRMWBinOpFAdd => "fadd",
            LLVMAtomicRMWBinOpFSub => "fsub",
            LLVMAtomicRMWBinOpFMax => "fmax",
            LLVMAtomicRMWBinOpFMin => "fmin",
            LLVMAtomicRMWBinOpFMaximum => "fmaximum",
            LLVMAtomicRMWBinOpFMinimum => "fminimum",
            LLVMAtomicRMWBinOpNand => {
                let both = self.b.binary(BinaryOp::And, bits, old, operand);
                return Ok(self.b.not(bits, both));
            }
            LLVMAtomicRMWBinOpUIncWrap => {
                let (next, zero) = (self.b.binary_int(BinaryOp::Add, bits, old, 1), self.b.int(bits, 0));
                let below = self.b.compare(Predicate::Ult, bits, old, operand);
                return Ok(self.b.select(bits, below, next, zero));
            }
            LLVMAtomicRMWBinOpUDecWrap => {
                let previous = self.b.binary_int(BinaryOp::Sub, bits, old, 1);
                return self.combine("umin", ty, previous, operand);
            }
            LLVMAtomicRMWBinOpUSubCond => {
                let difference = self.b.binary(BinaryOp::Sub, bits, old, operand);
                return self.combine("umin", ty, difference, old);
            }
        };
        self.combine(name, ty, old, operand)
    }
}
