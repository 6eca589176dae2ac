//! Calls and returns, also where caller and callee disagree about the types.

use crate::image::width;
use crate::{Bug, BugKind, Machine, Request, Stop, Value};
use anabranch_expr::Width;
use anabranch_ir::{Bits, CallId, CallSite, EdgeId, FuncId, Inst, Operand};

use anabranch_memory::Usage;
use anabranch_memory::address::{Window, function_at, is_function};
use smallvec::SmallVec;

impl<'a> Machine<'a> {
    pub(crate) fn callee(&mut self, pointer: &Value) -> Result<FuncId, Stop> {
        let functions = self.image.program.functions.len();
        let address = pointer.expr(Width::W64);
        // All addresses that are no function's make one path, and each function makes its own.
        if self.solver.decide(&is_function(&address, functions))?
            && let Some(function) = function_at(self.solver.split(&address)?, functions)
        {
            return Ok(function);
        }
        if self.may_be_foreign(pointer) {
            return Err(Stop::unsupported("a call through a pointer from a native library"));
        }
        if self.is_executable(self.solver.example(pointer)) {
            return Err(Stop::unsupported("a call of machine code that the program has generated"));
        }
        Err(self.fail(&[], |it| {
            let message = match it.solver.example(pointer) {
                0 => "call through a null pointer".to_owned(),
                address if it.space.object(Window::of(address)).is_some() => {
                    "call through a pointer to data".to_owned()
                }
                address => format!("call through the pointer {address:#x}, which is no function's"),
            };
            Bug::new(BugKind::InvalidCall, message)
        }))
    }

    pub(super) fn call(&mut self, callee: FuncId, site: CallId, edge: EdgeId) -> Result<(), Stop> {
        let program = self.image.program;
        let (function, site) = (&program.functions[callee], &program.calls[site]);
        let Some(body) = &function.body else {
            return match self.image.builtins[callee] {
                Some(builtin) => self.call_builtin(builtin, site),
                None => self.call_foreign(callee, site),
            };
        };
        if !self.thread.stack.has_room(Usage::of_frame(body)) && program.is_lifted(site.signature) {
            return self.call_without_frames(callee, site, edge);
        }
        self.reserve_stack(Usage::of_frame(body))?;
        let signature = &program.signatures[function.signature];
        let extra = match signature.variadic {
            true => Some(self.lay_out_extra_arguments(callee, &site.arguments)?),
            false => None,
        };
        let parameters = signature.parameters.iter().enumerate();
        let value = |(index, &bits)| match index < site.arguments.len() {
            true => self.argument(site, index, bits),
            false => self.uninit_register(index, bits),
        };
        let values: SmallVec<[Value; 8]> = parameters.map(value).collect();
        self.pass(edge);
        for (register, value) in self.thread.stack.push(callee, body).1.iter_mut().zip(values) {
            *register = value;
        }
        if let Some(extra) = extra {
            self.keep_extra_arguments(extra.window, &extra.bytes, &extra.zones);
        }
        Ok(())
    }

    /// An argument as a callee sees it that expects `bits`. One that was not passed is zero.
    pub(crate) fn argument(&self, site: &CallSite, index: usize, bits: Bits) -> Value {
        match site.arguments.get(index) {
            Some(argument) => self.value(argument.value).resize(width(argument.bits), width(bits)),
            None => Value::constant(width(bits), 0),
        }
    }

    pub(super) fn return_from_call(&mut self, operands: &[Operand], edge: EdgeId) -> Result<(), Stop> {
        if self.thread.stack.depth == 0 {
            return Err(Stop::unsupported("a return from the program's entry point"));
        }
        let program = self.image.program;
        let widths = &program.signatures[program.functions[self.thread.stack.top.function].signature].results;
        let mut results: SmallVec<[(Value, Bits); 2]> =
            operands.iter().map(|&it| self.value(it)).zip(widths.iter().copied()).collect();
        // The call of `exit` would find it too, but at no line of the user's.
        if let [(status, bits)] = &mut results[..]
            && status.symbolic().is_some_and(anabranch_memory::uninit::is_in)
            && self.image.name(self.thread.stack.top.function) == "main"
        {
            self.solver.initialized_value(&status.resize(width(*bits), Width::W8), "the exit status")?;
            *status = status.map(anabranch_memory::uninit::as_zeros);
        }
        if self.is_watching() {
            let locals: Vec<_> =
                self.thread.stack.all_locals().take(self.thread.stack.top.locals as usize).map(|it| it.0).collect();
            locals.into_iter().try_for_each(|window| self.watch_end(window))?;
        }
        self.pass(edge);
        let interrupts = self.thread.stack.top.interrupts;
        if interrupts {
            self.restore_signal_mask();
        }
        self.leave_frame();
        if interrupts {
            self.request = Some(Request::Resume);
            return Err(Stop::Request);
        }
        self.deliver(&results);
        Ok(())
    }

    /// Ends the running function, as if it had returned these values.
    pub fn skip_function(&mut self, results: &[Value]) {
        let program = self.image.program;
        let widths = &program.signatures[program.functions[self.thread.stack.top.function].signature].results;
        self.leave_frame();
        self.deliver(&results.iter().cloned().zip(widths.iter().copied()).collect::<Vec<_>>());
    }

    pub(crate) fn leave_frame(&mut self) {
        if self.thread.stack.top.interrupts {
            self.thread.handlers.pop();
        }
        self.end_locals(0);
        self.thread.stack.pop();
        if self.is_watching() {
            self.note_return();
        }
    }

    /// What a register holds that a mismatched call has not set.
    pub(super) fn uninit_register(&self, index: usize, bits: Bits) -> Value {
        match self.settings.tracks_uninit {
            true => anabranch_memory::uninit::value(self.context().wrapping_add(index as u32), width(bits)),
            false => Value::constant(width(bits), 0),
        }
    }

    /// Whether the running instruction is a system call.
    pub(super) fn is_in_kernel(&self) -> bool {
        let is_system_call = |callee| self.image.builtins[callee] == Some(crate::builtins::Builtin::SystemCall);
        matches!(self.image.program.code[self.thread.stack.pc], Inst::Call { callee, .. } if is_system_call(callee))
    }

    /// The call instruction that the top frame stands at.
    pub(crate) fn current_call(&self) -> Option<(&'a CallSite, EdgeId)> {
        let program = self.image.program;
        match program.code[self.thread.stack.pc] {
            Inst::Call { site, edge, .. } | Inst::CallIndirect { site, edge, .. } => Some((&program.calls[site], edge)),
            _ => None,
        }
    }

    /// Gives the current call its results, and goes on after it.
    pub(crate) fn deliver(&mut self, results: &[(Value, Bits)]) {
        if let Some((site, _)) = self.current_call() {
            let expected = &self.image.program.signatures[site.signature].results;
            for (index, (&register, &bits)) in site.results.iter().zip(expected).enumerate() {
                let given = results.get(index).map(|(value, given)| value.resize(width(*given), width(bits)));
                self.set(register, given.unwrap_or_else(|| self.uninit_register(index, bits)));
            }
        }
        self.thread.stack.pc = self.thread.stack.pc.next();
    }

    /// Ends the current call, of a function that the engine is.
    pub(crate) fn finish_builtin(&mut self, result: Value, bits: Bits) {
        if let Some((_, edge)) = self.current_call() {
            self.pass(edge);
        }
        self.thread.is_spared = false;
        self.deliver(&[(result, bits)]);
    }
}
