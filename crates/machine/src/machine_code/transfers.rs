//! Keeps the frames in step with machine code that does not return in order, as `longjmp` and an unwinder do not.

use crate::{Machine, Stop, Value};
use anabranch_ir::{Bits, CallSite, EdgeId, Entry, FuncId, Inst, MachineCode, OperandKind, Pc};
use cranelift_entity::EntityRef;

impl Machine<'_> {
    /// The address that the call at `pc` goes on with, if it is one of lifted code and no tail call.
    fn return_address_of(&self, pc: Pc) -> Option<u64> {
        let program = self.image.program;
        let (Inst::Call { site, .. } | Inst::CallIndirect { site, .. }) = program.code[pc] else { return None };
        let site = Some(&program.calls[site]).filter(|site| program.is_lifted(site.signature))?;
        let OperandKind::Const(address) = site.arguments[MachineCode::EXPECTED_RETURN].value.kind() else {
            return None;
        };
        self.image.constants[address.index()].as_concrete().filter(|&address| address != MachineCode::NO_RETURN)
    }

    /// If a call is under way that returns to this address, ends the frames above it, and goes on there.
    pub(super) fn return_to(&mut self, address: u64, registers: &[Value]) -> bool {
        let callees = self.thread.stack.frames().take(self.thread.stack.depth as usize).map(|it| it.0);
        let found =
            { callees }.position(|frame| !frame.interrupts && self.return_address_of(frame.call) == Some(address));
        let Some(above) = found else { return false };
        (0..=above).for_each(|_| self.leave_frame());
        self.deliver(&registers.iter().map(|it| (it.clone(), Bits::ADDRESS)).collect::<Vec<_>>());
        true
    }

    /// Puts a lifted function in the place of the running one. One that is entered in its middle takes the place of its
    /// own last frame, if it has one.
    pub(super) fn enter_lifted(&mut self, entry: Entry, mut parameters: Vec<Value>) {
        let own = entry.is_inner.then(|| self.thread.stack.frames().position(|it| it.0.function == entry.function));
        if let Some(above) = own.flatten() {
            (0..above).for_each(|_| self.leave_frame());
            parameters[MachineCode::EXPECTED_RETURN] =
                self.return_address_of(self.thread.stack.top.call).unwrap_or(MachineCode::NO_RETURN).into();
        }
        self.leave_frame();
        self.push_lifted(entry.function, parameters);
    }

    fn push_lifted(&mut self, function: FuncId, parameters: Vec<Value>) {
        let Some(body) = &self.image.program.functions[function].body else { return };
        self.thread
            .stack
            .push(function, body)
            .1
            .iter_mut()
            .zip(parameters)
            .for_each(|(register, value)| *register = value);
    }

    /// A call for which there are too many frames, as after a long chain of tail calls. The real stack is in memory, so it
    /// drops the lifted ones. Their returns are then interpreted.
    pub(crate) fn call_without_frames(&mut self, callee: FuncId, site: &CallSite, edge: EdgeId) -> Result<(), Stop> {
        let mut parameters: Vec<_> = site.arguments.iter().map(|it| self.value(it.value)).collect();
        parameters[MachineCode::EXPECTED_RETURN] = MachineCode::NO_RETURN.into();
        self.pass(edge);
        let program = self.image.program;
        while program.is_lifted(program.functions[self.thread.stack.top.function].signature) {
            self.leave_frame();
        }
        self.push_lifted(callee, parameters);
        Ok(())
    }
}
