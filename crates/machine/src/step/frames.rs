//! The part of the fast path that makes and ends frames. Each method changes nothing if it returns `None`.

use super::concrete::{assign, read, replace};
use super::decode::{DecodedFunction, Op};

use crate::{Machine, Value};
use anabranch_ir::{EdgeId, FuncId, Inst, Operand, Reg, SignatureId};
use anabranch_memory::Usage;
use anabranch_memory::address::function_at;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(super) fn beyond_frame(&mut self) -> Option<()> {
        let (program, pc, mut operands) = (self.image.program, self.thread.stack.pc, Some(SmallVec::<[u64; 6]>::new()));
        program.operands(pc, |operand| {
            match (&mut operands, read(self.thread.stack.registers(), &self.image.constants, operand)) {
                (Some(operands), &Value::Concrete(value)) => operands.push(value),
                _ => operands = None,
            }
        });
        let result = self.execute_plain(&program.code[pc], &operands?)?;
        if let Some((_, edge)) = self.current_call() {
            self.pass(edge);
        }
        let stack = &mut self.thread.stack;
        match program.code[pc] {
            Inst::Call { site, .. } | Inst::CallIndirect { site, .. } => program.calls[site].results.first().copied(),
            inst => inst.dst(),
        }
        .into_iter()
        .for_each(|dst| assign(&mut stack.registers_mut()[dst.index()], result));
        stack.pc = pc.next();
        Some(())
    }

    /// The function that a register points to, if it has this signature.
    #[inline(always)]
    pub(super) fn plain_callee(&self, pointer: Reg, signature: SignatureId) -> Option<(FuncId, &'a DecodedFunction)> {
        let address = self.thread.stack.registers()[pointer.index()].as_concrete()?;
        let callee = function_at(address, self.image.program.functions.len())?;
        Some((callee, self.image.known_decoded(callee).filter(|decoded| decoded.signature == signature)?))
    }

    #[inline(always)]
    pub(super) fn plain_call(
        &mut self,
        callee: FuncId,
        decoded: &'a DecodedFunction,
        arguments: &[Operand],
        edge: EdgeId,
    ) -> Option<&'a DecodedFunction> {
        if !self.thread.stack.has_room(Usage::of_frame(&decoded.body)) {
            return None;
        }
        self.pass(edge);
        let (caller, parameters) = self.thread.stack.push(callee, &decoded.body);
        for (parameter, &argument) in parameters.iter_mut().zip(arguments) {
            match read(caller, &self.image.constants, argument) {
                &Value::Concrete(value) => assign(parameter, value),
                value => replace(parameter, value.clone()),
            }
        }
        Some(decoded)
    }

    /// A return of at most one value, to a caller that expects just that.
    #[inline(always)]
    pub(super) fn plain_return(
        &mut self,
        decoded: &DecodedFunction,
        value: Option<Operand>,
        edge: EdgeId,
    ) -> Option<&'a DecodedFunction> {
        let stack = &self.thread.stack;
        let caller = self.image.known_decoded(stack.plain_caller()?)?;
        let (Op::Call { signature, result, .. } | Op::CallIndirect { signature, result, .. }) =
            *caller.ops.get(caller.at(stack.top.call) as usize)?
        else {
            return None;
        };
        if signature != decoded.signature || self.space.is_watched() {
            return None;
        }
        let result = result.expand().zip(value.map(|it| read(stack.registers(), &self.image.constants, it).clone()));
        if result.as_ref().and_then(|(_, value)| value.symbolic()).is_some_and(anabranch_memory::uninit::is_in) {
            return None;
        }
        self.pass(edge);
        if self.thread.stack.top.locals > 0 {
            self.end_locals(0);
        }
        let stack = &mut self.thread.stack;
        stack.pop();
        stack.pc = stack.pc.next();
        match result {
            Some((dst, Value::Concrete(value))) => assign(&mut stack.registers_mut()[dst.index()], value),
            Some((dst, value)) => replace(&mut stack.registers_mut()[dst.index()], value),
            None => {}
        }
        Some(caller)
    }

    /// The same for several values, as a lifted function returns its registers.
    #[inline(never)]
    pub(super) fn plain_return_of_several(
        &mut self,
        decoded: &DecodedFunction,
        first: u32,
        edge: EdgeId,
    ) -> Option<&'a DecodedFunction> {
        let (program, stack) = (self.image.program, &self.thread.stack);
        let caller = self.image.known_decoded(stack.plain_caller()?)?;
        let (Inst::Call { site, .. } | Inst::CallIndirect { site, .. }) = program.code[stack.top.call] else {
            return None;
        };
        let site =
            Some(&program.calls[site]).filter(|it| it.signature == decoded.signature && !self.space.is_watched())?;
        self.pass(edge);
        if self.thread.stack.top.locals > 0 {
            self.end_locals(0);
        }
        let stack = &mut self.thread.stack;
        let (callers, own) = stack.last_two_frames();
        for (dst, &operand) in site.results.iter().zip(&program.returned[first as usize..]) {
            match read(own, &self.image.constants, operand) {
                &Value::Concrete(value) => assign(&mut callers[dst.index()], value),
                value => replace(&mut callers[dst.index()], value.clone()),
            }
        }
        stack.pop();
        stack.pc = stack.pc.next();
        Some(caller)
    }
}
