//! The instructions that compute a value, which constant expressions share.

use super::*;
use crate::api::IntPredicate;
use crate::shape::PIECE;

/// The IR's predicate, and whether its operands change places.
fn predicate(predicate: IntPredicate) -> (Predicate, bool) {
    use IntPredicate::*;
    let ours = match predicate {
        LLVMIntEQ => Predicate::Eq,
        LLVMIntNE => Predicate::Ne,
        LLVMIntULT | LLVMIntUGT => Predicate::Ult,
        LLVMIntULE | LLVMIntUGE => Predicate::Ule,
        LLVMIntSLT | LLVMIntSGT => Predicate::Slt,
        LLVMIntSLE | LLVMIntSGE => Predicate::Sle,
    };
    (ours, matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE))
}

impl Lowering<'_> {
    pub(super) fn operation(&mut self, inst: Value) -> Supported<Parts> {
        use Opcode::*;
        let Some(opcode) = inst.opcode() else { return self.constant(inst) };
        match opcode {
            LLVMAdd => self.binary(inst, BinaryOp::Add),
            LLVMSub => self.binary(inst, BinaryOp::Sub),
            LLVMMul => self.binary(inst, BinaryOp::Mul),
            LLVMUDiv => self.binary(inst, BinaryOp::UDiv),
            LLVMSDiv => self.binary(inst, BinaryOp::SDiv),
            LLVMURem => self.binary(inst, BinaryOp::URem),
            LLVMSRem => self.binary(inst, BinaryOp::SRem),
            LLVMAnd => self.binary(inst, BinaryOp::And),
            LLVMOr => self.binary(inst, BinaryOp::Or),
            LLVMXor => self.binary(inst, BinaryOp::Xor),
            LLVMShl => self.binary(inst, BinaryOp::Shl),
            LLVMLShr => self.binary(inst, BinaryOp::LShr),
            LLVMAShr => self.binary(inst, BinaryOp::AShr),
            LLVMICmp => self.compare(inst),
            LLVMTrunc | LLVMZExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr => self.resize(inst, false),
            LLVMSExt => self.resize(inst, true),
            LLVMBitCast => {
                let parts = self.parts(inst.operand(0))?;
                Ok(self.repack(&parts, &inst.operand(0).ty().shape()?, &inst.ty().shape()?))
            }
            LLVMSelect => self.select(inst),
            LLVMFreeze if self.promotion.uninit.contains(&inst) => self.uninit(inst.ty()),
            LLVMFreeze => self.parts(inst.operand(0)).and_then(|parts| self.freeze(inst.ty(), parts)),

            LLVMFAdd => self.float_arithmetic(inst, FloatBinaryOp::Add),
            LLVMFSub => self.float_arithmetic(inst, FloatBinaryOp::Sub),
            LLVMFMul => self.float_arithmetic(inst, FloatBinaryOp::Mul),
            LLVMFDiv => self.float_arithmetic(inst, FloatBinaryOp::Div),
            LLVMFRem => self.math_function::<2>(inst, "fmod"),
            LLVMFNeg => self.negate(inst),
            LLVMFCmp => {
                let ty = inst.operand(0).ty().float()?;
                self.lanes(inst, |this, [a, b]| this.float_compare(inst.orderings().0, ty, a, b))
            }
            LLVMFPTrunc | LLVMFPExt => {
                let (from, to) = (inst.operand(0).ty().float()?, inst.ty().float()?);
                self.lanes(inst, |this, [a]| this.b.define(|dst| Inst::FloatResize { from, to, dst, a }))
            }
            LLVMFPToSI | LLVMFPToUI => {
                let (signed, from, to) = (opcode == LLVMFPToSI, inst.operand(0).ty().float()?, inst.ty().bits()?);
                self.lanes(inst, |this, [a]| this.b.define(|dst| Inst::FloatToInt { signed, from, to, dst, a }))
            }
            LLVMSIToFP | LLVMUIToFP => {
                let (signed, from, to) = (opcode == LLVMSIToFP, inst.operand(0).ty().bits()?, inst.ty().float()?);
                self.lanes(inst, |this, [a]| this.b.define(|dst| Inst::IntToFloat { signed, from, to, dst, a }))
            }

            LLVMAlloca => self.alloca(inst),
            LLVMGetElementPtr => self.element_address(inst),
            LLVMLoad => {
                let address = self.scalar(inst.operand(0))?;
                self.check_alignment(inst, inst.ty(), address);
                let parts = self.atomically(inst, (inst.ty(), address), |it| it.load(inst.ty(), address))?;
                self.check_loaded(inst, &parts)?;
                self.unless_exempt(inst.ty(), parts)
            }
            LLVMStore => {
                let (parts, address) = (self.parts(inst.operand(0))?, self.scalar(inst.operand(1))?);
                self.check_alignment(inst, inst.operand(0).ty(), address);
                let ty = inst.operand(0).ty();
                self.atomically(inst, (ty, address), |it| it.store(ty, &parts, address).map(|()| Vec::new()))
            }
            LLVMAtomicRMW => self.read_modify_write(inst),
            LLVMAtomicCmpXchg => self.compare_exchange(inst),
            LLVMFence => Ok(self.fence(inst)),

            LLVMExtractValue | LLVMInsertValue => self.member(inst),
            LLVMExtractElement => self.extract_lane(inst),
            LLVMInsertElement => self.insert_lane(inst),
            LLVMShuffleVector => self.shuffle(inst),
            LLVMCall | LLVMInvoke => self.call(inst),
            LLVMVAArg => unsupported("the `va_arg` instruction"),
            LLVMAddrSpaceCast => unsupported("a pointer into another address space"),
            _ => unsupported("unwinding the stack for an exception"),
        }
    }

    pub(super) fn uninit(&mut self, ty: Type) -> Supported<Parts> {
        if self.ignores_uninit {
            return self.zeros(ty);
        }
        Ok(ty.shape()?.into_iter().map(|bits| self.b.define(|dst| Inst::Uninit { bits, dst })).collect())
    }

    fn binary(&mut self, inst: Value, op: BinaryOp) -> Supported<Parts> {
        match inst.ty().width()? {
            width @ ..=PIECE => self.lanes(inst, |this, [a, b]| this.b.binary(op, Bits(width as u8), a, b)),
            _ => self.wide_lanes(inst, |this, width, [a, b]| this.wide_binary(op, width, a, b)),
        }
    }

    fn compare(&mut self, inst: Value) -> Supported<Parts> {
        let (predicate, swapped) = predicate(inst.int_predicate());
        self.wide_lanes(inst, |this, width, [a, b]| {
            let (a, b) = if swapped { (b, a) } else { (a, b) };
            Ok(vec![this.wide_compare(predicate, width, a, b)])
        })
    }

    fn resize(&mut self, inst: Value, signed: bool) -> Supported<Parts> {
        let to = inst.ty().width()?;
        self.wide_lanes(inst, |this, from, [a]| Ok(this.wide_resize(signed, from, to, a)))
    }

    fn select(&mut self, inst: Value) -> Supported<Parts> {
        let shape = inst.ty().shape()?;
        let conditions = self.parts(inst.operand(0))?;
        let (a, b) = (self.parts(inst.operand(1))?, self.parts(inst.operand(2))?);
        let condition = |part: usize| conditions[part * conditions.len() / shape.len()];
        Ok((0..shape.len()).map(|part| self.b.select(shape[part], condition(part), a[part], b[part])).collect())
    }

    /// `extractvalue` and `insertvalue`.
    fn member(&mut self, inst: Value) -> Supported<Parts> {
        let mut parts = self.parts(inst.operand(0))?;
        let (mut ty, mut start) = (inst.operand(0).ty(), 0);
        for index in inst.member_path() {
            for earlier in 0..index {
                start += ty.member(earlier.into()).shape()?.len();
            }
            ty = ty.member(index.into());
        }
        let range = start..start + ty.shape()?.len();
        if inst.is(Opcode::LLVMExtractValue) {
            return Ok(parts[range].to_vec());
        }
        parts[range].copy_from_slice(&self.parts(inst.operand(1))?);
        Ok(parts)
    }
}
