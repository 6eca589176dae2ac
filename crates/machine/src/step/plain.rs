//! The concrete instructions that need more than a frame's registers. The interpreter's fast path and compiled code
//! share them. `None` leaves an instruction to the general path.

use super::arithmetic::float_op;
use crate::Machine;
use crate::builtins::{Builtin, Hook};
use anabranch_ir::{CallSite, FuncId, Inst};
use anabranch_memory::Blank;
use anabranch_memory::address::{Window, function_at, return_address};

impl Builtin {
    /// Whether [`Machine::execute_plain`] may do a call of it.
    pub(crate) fn may_be_plain(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            Malloc
                | Calloc
                | Realloc
                | Free
                | Claim
                | Disclaim
                | AnnotateVector
                | Copy { .. }
                | Fill
                | GetThreadPointer
                | Assume
                | CheckRead
                | CheckOverlap
                | Pinned
                | Service(
                    anabranch_ir::Service::Resolve
                        | anabranch_ir::Service::GetFloatEnvironment
                        | anabranch_ir::Service::CheckQuotient
                )
                | Interpreter(Hook::Step | Hook::Meet)
        )
    }

    /// Whether it does nothing but return 0 if its arguments are concrete.
    pub(crate) fn is_idle(self) -> bool {
        matches!(self, Self::IsSymbolic | Self::Prefer)
    }
}

impl Machine<'_> {
    /// Returns the instruction's result. `operands` has at least those of the instruction. A call does not pass its edge.
    #[inline]
    pub(crate) fn execute_plain(&mut self, inst: &Inst, operands: &[u64]) -> Option<u64> {
        let program = self.image.program;
        match (*inst, operands) {
            (Inst::Allocate { local, .. }, &[count, ..]) => self.plain_local(local, count),
            (Inst::Scope { open, .. }, &[address, ..]) if !self.is_watching() => {
                self.set_plain_scope(address, open);
                Some(0)
            }
            (Inst::Call { callee, site, .. }, _) => self.plain_builtin(callee, &program.calls[site], operands),
            (Inst::CallIndirect { site, .. }, &[address, ref arguments @ ..]) => {
                self.plain_builtin(function_at(address, program.functions.len())?, &program.calls[site], arguments)
            }
            (Inst::Copy { may_overlap, .. }, &[to, from, length, ..]) => {
                self.plain_copy([to, from, length], may_overlap)
            }
            (Inst::Fill { .. }, &[to, byte, length, ..]) => self.space.fill_plain(to, byte as u8, length).map(|()| 0),
            (Inst::ThreadLocal { global, .. }, _) => {
                self.thread.copies.is_none().then(|| self.image.global_address(global))
            }
            (Inst::ReturnAddress { .. }, _) => Some(return_address(self.thread.stack.top.call)),
            (Inst::StackSave { .. }, _) => Some(self.stack_mark()),
            (Inst::StackRestore { .. }, &[mark, ..]) => {
                self.end_locals(mark as u32);
                Some(0)
            }
            (Inst::Scope { .. }, _) => None,
            (_, &[a, b, ..]) => {
                let op = float_op(inst).filter(|op| op.result_width().bits() <= 64)?;
                Some(op.apply(a.into(), if op.is_unary() { a } else { b }.into()) as u64)
            }
            _ => None,
        }
    }

    /// Returns the target.
    fn plain_copy(&mut self, [to, from, length]: [u64; 3], may_overlap: bool) -> Option<u64> {
        (may_overlap || to.abs_diff(from) >= length).then(|| self.space.copy_plain(to, from, length))?.map(|()| to)
    }

    /// The calls that programs make all the time.
    fn plain_builtin(&mut self, callee: FuncId, site: &CallSite, operands: &[u64]) -> Option<u64> {
        let results = &self.image.program.signatures[site.signature].results;
        let mask = match results[..] {
            [] => 0,
            [bits] => u64::try_from(bits.mask()).ok()?,
            _ => return None,
        };
        let nothing = |done: Option<()>| done.map(|()| 0);
        let result = match (self.image.builtins[callee]?, operands.get(..site.arguments.len())?) {
            (Builtin::Malloc, &[size]) => self.plain_malloc(size, None),
            (Builtin::Free, &[address]) => nothing(self.plain_free(address)),
            (Builtin::Interpreter(Hook::Step), &[pc, opcode, depth]) if !self.solver.mode.stops_at_script_steps => {
                Some(self.hooks.coverage.step_script(&mut self.solver.path.coverage, pc, opcode as u32, depth).into())
            }
            (Builtin::IsSymbolic, _) => Some(0),
            (Builtin::Service(service), &[argument]) => self.plain_service(service, argument),
            (Builtin::Calloc, &[count, size]) => self.plain_malloc(count.checked_mul(size)?, Some(Blank::Zeros)),
            (Builtin::Realloc, &[address, size]) => self.plain_realloc(address, size),
            (Builtin::Claim, &[a, b, c]) => nothing(self.plain_claim([a, b, c])),
            (Builtin::Disclaim, &[a, b, c, d]) => nothing(self.plain_disclaim([a, b, c, d])),
            (Builtin::AnnotateVector, &[a, b, _, d]) => nothing(self.plain_annotation([a, b, d])),
            (Builtin::Copy { may_overlap }, &[to, from, length]) => self.plain_copy([to, from, length], may_overlap),
            (Builtin::Fill, &[to, byte, length]) => self.space.fill_plain(to, byte as u8, length).map(|()| to),
            _ if !self.solver.has_model() => None,
            (Builtin::GetThreadPointer, _) => Some(self.thread.pointer),
            (Builtin::Prefer, _) | (Builtin::Assume, &[1..=u64::MAX]) => Some(0),
            (Builtin::Pinned, &[value]) => Some(value),
            (Builtin::Interpreter(Hook::Meet), &[value]) if !self.solver.mode.stops_at_script_steps => Some(value),
            (Builtin::CheckRead, &[address, length]) => {
                let object = self.space.object(Window::of(address))?;
                let start = address.checked_sub(object.base)?;
                object.allows(start..start.checked_add(length)?, false).then_some(0)
            }
            (Builtin::CheckOverlap, &[a, a_length, b, b_length]) => {
                (b.wrapping_sub(a) >= a_length && a.wrapping_sub(b) >= b_length).then_some(0)
            }
            _ => None,
        };
        result.map(|value| value & mask)
    }
}
