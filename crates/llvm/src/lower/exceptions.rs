//! Invokes, landing pads and `resume`. A pad's clauses become a table that the guest's own unwinder reads.

use super::*;
use crate::api::{Form, Kind};
use anabranch_ir::build::Target;

const SELECTOR: Bits = Bits(32);
/// Clang's code asks only whether a filter's selector is negative.
const FILTER: u128 = u64::MAX as u128;

/// The block where an invoke lands, if what it calls can throw.
pub(super) fn pad_of(inst: Value) -> Option<Block> {
    let throws = || inst.callee().kind() != Kind::Assembly && !inst.callee().is_intrinsic();
    (inst.is(Opcode::LLVMInvoke) && throws()).then(|| inst.unwind_destination())
}

pub(super) fn landing_pad(block: Block) -> Option<Value> {
    block.instructions().find(|inst| !inst.is(Opcode::LLVMPHI)).filter(|inst| inst.is(Opcode::LLVMLandingPad))
}

impl Lowering<'_> {
    /// The edge from an invoke to its pad. Its values are worked out before the call, which may not return.
    pub(super) fn prepare_landing(&mut self, invoke: Value, block: Block) -> Supported<(Catching, Target)> {
        let pad = match landing_pad(block) {
            Some(pad) if pad.ty().shape()? == [Bits::ADDRESS, SELECTOR] => pad,
            _ => return unsupported("exceptions of another platform"),
        };
        let mut words = Vec::new();
        let number = |value: u128| Constant::Int { bits: Bits::ADDRESS, value };
        for clause in (0..pad.operand_count()).map(|index| pad.operand(index)) {
            if let Form::Array(_, count) = clause.ty().form() {
                words.extend([number(FILTER), number(count.into())]);
                for ty in (0..count).filter_map(|index| clause.member(index)) {
                    words.push(self.type_address(ty)?);
                }
            } else {
                let ty = self.type_address(clause)?;
                words.extend([number(self.unit.selector(ty).into()), ty]);
            }
        }
        let clauses = (!words.is_empty()).then(|| self.unit.table(self.b, [words, vec![number(0)]].concat()));
        Ok((Catching { cleanup: pad.is_cleanup(), clauses }, self.target(invoke.block(), block)?))
    }

    /// `llvm.eh.typeid.for`
    pub(super) fn selector_of(&mut self, ty: Value) -> Supported<Parts> {
        let ty = self.type_address(ty)?;
        Ok(vec![self.b.int(SELECTOR, self.unit.selector(ty).into())])
    }

    pub(super) fn resume(&mut self, inst: Value) -> Supported<Exit> {
        let Some(&value) = self.parts(inst.operand(0))?.first() else {
            return unsupported("exceptions of another platform");
        };
        let exception = Argument { value, bits: Bits::ADDRESS, passing: Passing::Integer };
        self.call_library("_Unwind_Resume", Bits::ADDRESS, vec![exception]);
        Ok(Exit::Unreachable)
    }

    fn type_address(&mut self, ty: Value) -> Supported<Constant> {
        let operand = self.scalar(ty)?;
        self.b.as_constant(operand).map_or_else(|| unsupported("a handler for a type that is no constant"), Ok)
    }
}
