//! One step of the general path, which can do any instruction on any values.

mod access;
mod arguments;
mod arithmetic;
mod bounds;
mod calls;
mod concrete;
mod control;
mod decode;
mod faults;
mod frames;
mod locals;
mod observe;
mod plain;
mod stray;
mod validity;
mod variadic;

pub(crate) use arithmetic::predicate_of;
pub(crate) use concrete::assign;
pub use control::leads_to;
pub use decode::DecodedFunction;
pub use faults::{bytes, name_of};

use crate::image::width;
use crate::{Bug, BugKind, Machine, Stop, Value};
use anabranch_expr::{self as expr, Expr, Width};
use anabranch_ir::{Bits, Inst, Operand};
use anabranch_memory::address::return_address;
use anabranch_memory::uninit;
use arithmetic::unary_of;

impl Machine<'_> {
    pub(crate) fn step(&mut self) -> Result<(), Stop> {
        self.execute(self.image.program.code[self.thread.stack.pc])
    }

    /// Executes an instruction as if it stood where the running frame does.
    pub(crate) fn execute(&mut self, inst: Inst) -> Result<(), Stop> {
        let program = self.image.program;
        let (dst, value) = match inst {
            Inst::Move { dst, src } => (dst, self.value(src)),
            Inst::Uninit { bits, dst } => (dst, self.uninit_register(0, bits)),
            Inst::Freeze { dst, a, .. } => (dst, self.value(a).map(uninit::as_zeros)),
            Inst::ReturnAddress { dst } => (dst, return_address(self.thread.stack.top.call).into()),
            Inst::Binary { op, bits, dst, a, b } => (dst, self.binary(op, bits, a, b)?),
            Inst::Compare { predicate, bits, dst, a, b } => {
                (dst, Expr::compare(predicate_of(predicate), &self.expr(a, bits), &self.expr(b, bits)).into())
            }
            Inst::Unary { op, bits, dst, a } => (dst, Expr::unary(unary_of(op), &self.expr(a, bits)).into()),
            Inst::Resize { signed: true, from, to, dst, a } if to > from => {
                (dst, self.expr(a, from).sign_extend(width(to)).into())
            }
            Inst::Resize { from, to, dst, a, .. } => (dst, self.value(a).resize(width(from), width(to))),
            Inst::Select { bits, dst, condition, a, b } => (
                dst,
                Value::select(&self.known(self.expr(condition, Bits(1))), &self.value(a), &self.value(b), width(bits)),
            ),

            ref inst @ (Inst::FloatBinary { dst, a, b, .. } | Inst::FloatCompare { dst, a, b, .. }) => {
                (dst, self.float(inst, a, b)?)
            }
            ref inst @ (Inst::FloatUnary { dst, a, .. }
            | Inst::FloatResize { dst, a, .. }
            | Inst::FloatToInt { dst, a, .. }
            | Inst::IntToFloat { dst, a, .. }) => (dst, self.float(inst, a, a)?),

            Inst::Offset { dst, base, offset } => (dst, self.pointer(base, offset)),
            Inst::Index { bits, dst, base, index, scale, offset } => {
                let index = self.expr(index, bits);
                let index = if bits.0 > 64 { index.extract(0, Width::W64) } else { index.sign_extend(Width::W64) };
                let [scale, offset] = [scale.into(), i64::from(offset) as u64].map(anabranch_memory::word);
                (dst, self.value(base).offset(&Expr::binary(expr::BinaryOp::Mul, &index, &scale).add(&offset).into()))
            }
            Inst::Load { bits, dst, address, offset } => (dst, self.load(&self.pointer(address, offset.into()), bits)?),
            Inst::ThreadLocal { dst, global } => (dst, self.thread_local(global)?.into()),
            Inst::Allocate { dst, local, count } => (dst, self.allocate_local(local, &self.value(count))?),
            Inst::StackSave { dst } => (dst, self.stack_mark().into()),

            Inst::Store { bits, value, address, offset } => {
                return self.then_next(|it| it.store(&it.pointer(address, offset.into()), bits, it.value(value)));
            }
            Inst::Copy { may_overlap, to, from, length } => {
                return self.then_next(|it| it.copy(&it.value(to), &it.value(from), &it.value(length), may_overlap));
            }
            Inst::Fill { to, byte, length } => {
                return self.then_next(|it| it.fill(&it.value(to), &it.value(byte), &it.value(length)));
            }
            Inst::Scope { open, address } => return self.then_next(|it| it.set_scope(&it.value(address), open)),
            Inst::StackRestore { mark } => return self.then_next(|it| it.restore_stack(&it.value(mark))),
            Inst::VaStart { list } => return self.then_next(|it| it.start_extra_arguments(&it.value(list))),

            Inst::BeginAtomic { access, order, size, address } => {
                return self.then_next(|it| it.request_atomic((access, order), size, &it.value(address)));
            }
            Inst::EndAtomic { failure, succeeded } => {
                return self.then_next(|it| it.end_atomic(failure, &it.value(succeeded)));
            }
            Inst::Fence { order } => {
                self.fence(order);
                return self.then_next(|_| Ok(()));
            }
            Inst::CheckAlignment { faults, align, address } => {
                return self.then_next(|it| it.check_alignment(&it.value(address), align, faults));
            }
            Inst::CheckValue { condition, what } => {
                return self.then_next(|it| it.check_value(&it.expr(condition, Bits(1)), &program.texts[what]));
            }
            Inst::CheckMember { terminated, size, member, to, length } => {
                let [member, to, length] = [member, to, length].map(|operand| self.value(operand));
                return self.then_next(|it| it.check_member((&member, size), &to, &length, terminated));
            }
            Inst::Goto { to } => {
                self.thread.stack.pc = to;
                return Ok(());
            }
            Inst::Jump { to, edge } => return self.branch(&Expr::bool(true), to, to, edge),
            Inst::Branch { condition, yes, no, edge } => {
                return self.branch(&self.expr(condition, Bits(1)), yes, no, edge);
            }
            Inst::BranchIf { predicate, bits, a, b, yes, no, edge } => {
                let condition = Expr::compare(predicate_of(predicate), &self.expr(a, bits), &self.expr(b, bits));
                return self.branch(&condition, yes, no, edge);
            }
            Inst::Switch { bits, value, table } => {
                let value = self.solver.initialized(&self.expr(value, bits), "a branch")?;
                return self.switch(&value, table);
            }
            Inst::Call { callee, site, edge } => return self.call(callee, site, edge),
            Inst::CallIndirect { callee, site, edge } => {
                let pointer = self.value(callee);
                if self.is_machine_code(&pointer)? {
                    return self.call_machine_code(pointer, site, edge);
                }
                let callee = self.callee(&pointer)?;
                return self.call(callee, site, edge);
            }
            Inst::Return { first, count, edge } => {
                return self.return_from_call(&program.returned[first as usize..][..count as usize], edge);
            }

            Inst::Unreachable => {
                return Err(
                    self.fail(&[], |_| Bug::new(BugKind::Unreachable, "reached code that is marked unreachable"))
                );
            }
            Inst::Trap => return Err(self.fail(&[], |_| Bug::new(BugKind::Abort, "the program traps"))),
            Inst::Unsupported { what } => return Err(Stop::unsupported(&program.texts[what])),
        };
        let is_too_deep = value.symbolic().is_some_and(|expr| expr.depth() > self.settings.max_depth);
        let value = if is_too_deep { self.solver.flatten(&value)? } else { value };
        self.set(dst, value);
        self.thread.stack.pc = self.thread.stack.pc.next();
        Ok(())
    }

    fn then_next(&mut self, effect: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        effect(self)?;
        self.thread.stack.pc = self.thread.stack.pc.next();
        Ok(())
    }

    fn pointer(&self, base: Operand, offset: i64) -> Value {
        self.value(base).offset(&Value::from(offset as u64))
    }

    /// The condition, or its value if the path plainly decides it.
    fn known(&self, condition: Expr) -> Expr {
        self.solver.path.condition.implies(&condition).map_or(condition, Expr::bool)
    }
}
