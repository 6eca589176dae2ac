//! The part of the fast path that makes and ends frames and objects. Each method changes nothing if it returns `None`.

use super::concrete::{assign, read, replace};
use super::decode::{DecodedFunction, Op};
use crate::builtins::{Builtin, Hook};
use crate::stack::Usage;
use crate::{Machine, Value};
use anabranch_ir::{Bits, CallSite, EdgeId, FuncId, Inst, Operand, Reg, SignatureId};
use anabranch_memory::address::{Window, function_at};
use cranelift_entity::EntityRef;

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(super) fn beyond_frame(&mut self) -> Option<()> {
        let program = self.image.program;
        let known = |operand| read(self.thread.stack.registers(), &self.image.constants, operand).as_concrete();
        match program.code[self.thread.stack.pc] {
            Inst::Allocate { dst, local, count } => {
                let address = self.plain_local(local, known(count)?)?;
                self.set(dst, address.into());
                self.thread.stack.pc = self.thread.stack.pc.next();
                Some(())
            }
            Inst::Scope { open, address } => {
                let window = Window::of(known(address)?);
                self.space.set_scope(window, open, self.reopened_blank(window));
                self.thread.stack.pc = self.thread.stack.pc.next();
                Some(())
            }
            Inst::Call { callee, site, edge } => self.plain_builtin(callee, &program.calls[site], edge),
            _ => None,
        }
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

    /// The calls that programs make all the time.
    fn plain_builtin(&mut self, callee: FuncId, site: &CallSite, edge: EdgeId) -> Option<()> {
        let (registers, constants) = (self.thread.stack.registers(), &self.image.constants);
        let argument = |index: usize| read(registers, constants, site.arguments.get(index)?.value).as_concrete();
        let builtin = self.image.builtins[callee]?;
        if builtin == Builtin::Malloc && self.image.program.signatures[site.signature].results != [Bits::ADDRESS] {
            return None;
        }
        let result = match builtin {
            Builtin::Malloc => self.plain_malloc(argument(0)?)?,
            Builtin::Free => self.plain_free(argument(0)?).map(|()| 0)?,
            Builtin::IsSymbolic => argument(0).map(|_| 0)?,
            Builtin::Claim => self.plain_claim([argument(0)?, argument(1)?, argument(2)?]).map(|()| 0)?,
            Builtin::Disclaim => {
                self.plain_disclaim([argument(0)?, argument(1)?, argument(2)?, argument(3)?]).map(|()| 0)?
            }
            Builtin::AnnotateVector => self.plain_annotation([argument(0)?, argument(1)?, argument(3)?]).map(|()| 0)?,
            Builtin::Interpreter(Hook::Step) if !self.solver.mode.stops_at_script_steps => {
                let (pc, opcode, depth) = (argument(0)?, argument(1)?, argument(2)?);
                self.hooks.coverage.step_script(&mut self.solver.path.coverage, pc, opcode as u32, depth).into()
            }
            _ => return None,
        };
        self.pass(edge);
        let stack = &mut self.thread.stack;
        site.results.iter().for_each(|dst| assign(&mut stack.registers_mut()[dst.index()], result));
        stack.pc = stack.pc.next();
        Some(())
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
        if signature != decoded.signature {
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
}
