//! What lifted code needs of the machine: the way from an address to its function, and the rest of the processor.

mod interpreter;
mod transfers;

pub(crate) use interpreter::SingleInstructions;

use crate::{Bug, BugKind, Fixed, Machine, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_ir::{CallId, EdgeId, FuncId, MachineCode, Service};
use anabranch_memory::address::{PAGE, Region, SizeClass, Window, function_address, function_at, is_function};
use anabranch_memory::{Origin, Restriction, Usage, word};

/// The size of the stack that a call from bitcode or a signal's handler gets, and that of its guard.
const STACK: u64 = 8 << 20;
const GUARD: u64 = 64 * PAGE;
/// How many cycles `rdtsc` counts for each time that it is read.
const CYCLES_PER_READ: u64 = 1000;

impl<'a> Machine<'a> {
    fn machine_code(&self) -> Result<&'a MachineCode, Stop> {
        self.image
            .program
            .machine_code
            .as_ref()
            .ok_or_else(|| Stop::unsupported("a call of the engine's own functions for machine code"))
    }

    pub(crate) fn is_executable(&self, address: u64) -> bool {
        self.space.executable.iter().any(|pages| pages.contains(&address))
    }

    fn executable_condition(&self, address: &Expr) -> Expr {
        let holds = |pages: &std::ops::Range<u64>| address.sub(&word(pages.start)).ult(&word(pages.end - pages.start));
        self.space.executable.iter().fold(Expr::bool(false), |any, pages| any.or(&holds(pages)))
    }

    /// Whether a pointer that bitcode calls leads to machine code.
    pub(crate) fn is_machine_code(&mut self, pointer: &Value) -> Result<bool, Stop> {
        Ok(self.image.program.machine_code.is_some()
            && self.solver.decide(&self.executable_condition(&pointer.expr(Width::W64)))?)
    }

    pub(crate) fn call_machine_code(&mut self, pointer: Value, site: CallId, edge: EdgeId) -> Result<(), Stop> {
        let (program, site) = (self.image.program, &self.image.program.calls[site]);
        let adapter = self.machine_code()?.adapters.get(&site.signature).and_then(|it| it.inward);
        let Some((adapter, body)) = adapter.and_then(|it| Some((it, program.functions[it].body.as_ref()?))) else {
            return Err(Stop::unsupported("a call of machine code with variable arguments"));
        };
        self.reserve_stack(Usage::of_frame(body))?;
        let values: Vec<_> = site.arguments.iter().map(|it| self.value(it.value)).chain([pointer]).collect();
        self.pass(edge);
        self.thread.stack.push(adapter, body).1.iter_mut().zip(values).for_each(|(register, value)| *register = value);
        Ok(())
    }

    /// The lifted function for a call of an address, unless nothing may be executed there.
    fn function_for(&self, address: u64) -> Option<FuncId> {
        let (program, code) = (self.image.program, self.image.program.machine_code.as_ref()?);
        match (code.entries.get(&address), function_at(address, program.functions.len())) {
            (Some(entry), _) if !entry.is_inner => Some(entry.function),
            (_, Some(function)) => code.adapters.get(&program.functions[function].signature).map(|it| it.outward),
            _ => (self.is_executable(address) || address == MachineCode::OUTSIDE).then_some(code.interpreter),
        }
    }

    /// All targets that hold no code make one path, and each other makes its own.
    fn target(&mut self, pointer: &Value) -> Result<(u64, FuncId), Stop> {
        let (address, functions) = (pointer.expr(Width::W64), self.image.program.functions.len());
        let is_code = self.executable_condition(&address).or(&is_function(&address, functions));
        if address.as_constant().is_some() || self.solver.decide(&is_code)? {
            let address = self.solver.split(&address)?;
            if let Some(function) = self.function_for(address) {
                return Ok((address, function));
            }
        }
        Err(self.fail(&[address.ult(&word(PAGE))], |it| {
            let message = match it.solver.example(pointer) {
                0 => "jump or call through a null pointer".to_owned(),
                address if it.space.object(Window::of(address)).is_some() => "jump or call to data".to_owned(),
                address => format!("jump or call to {address:#x}, where there is no code"),
            };
            Bug::new(BugKind::InvalidCall, message)
        }))
    }

    /// For a concrete argument, if nothing about it needs the general path.
    pub(crate) fn plain_service(&self, service: Service, argument: u64) -> Option<u64> {
        match service {
            Service::Resolve => self.function_for(argument).map(function_address),
            Service::GetFloatEnvironment => self.thread.floats.value().as_concrete(),
            Service::CheckQuotient => (argument != 0).then_some(0),
            _ => None,
        }
    }

    pub(crate) fn serve(&mut self, service: Service, a: &Value, b: &Value) -> Result<Value, Stop> {
        let is_set = |value: &Value| value.expr(Width::W64).equals(&word(0)).not();
        match service {
            Service::GetFloatEnvironment => return Ok(self.thread.floats.value()),
            Service::SetFloatEnvironment => self.set_float_environment(a)?,
            Service::Identify => {
                self.rely_on(Fixed::Processor);
                if *a != Value::ZERO {
                    self.solver.path.fixed.insert(Fixed::Machine);
                }
            }
            Service::ReadTimestamp => {
                if *a != Value::ZERO {
                    self.rely_on(Fixed::Clock);
                }
                self.thread.timestamp += CYCLES_PER_READ;
                return Ok(self.thread.timestamp.into());
            }
            Service::CheckQuotient if !self.solver.decide(&is_set(a))? => {
                return Err(
                    self.fail(&[], |_| Bug::new(BugKind::SignedOverflow, "the quotient does not fit its register"))
                );
            }
            Service::CheckReturn if self.solver.decide(&is_set(a))? => {
                let target = b.expr(Width::W64);
                return Err(self.fail(&[word(1 << 48).ult(&target), target.ult(&word(PAGE))], |it| {
                    let bug = Bug::new(BugKind::OutOfBounds, "the function's return address was overwritten");
                    if it.is_executable(it.solver.example(b)) { bug.hidden("the new one leads to code") } else { bug }
                }));
            }
            Service::Resolve => return Ok(function_address(self.target(a)?.1).into()),
            Service::NewStack => return self.new_machine_stack().map(Value::from),
            Service::FreeStack => self.space.remove(Window::of(self.solver.example(a)), |_| None),
            Service::CheckQuotient | Service::CheckReturn | Service::Step => {}
        }
        Ok(Value::ZERO)
    }

    /// It lies below the other stacks, since glibc refuses a `longjmp` downwards.
    fn new_machine_stack(&mut self) -> Result<u64, Stop> {
        let start = self.new_window(Region::Heap, SizeClass::Medium, self.context())?.base(PAGE);
        self.map_at(start, GUARD + STACK);
        self.restrict(start..start + GUARD, Some(Restriction::Guard));
        self.space.object_mut(Window::of(start), 0..0).into_iter().for_each(|it| it.contents.is_segment = true);
        Ok(start + GUARD + STACK)
    }

    pub(crate) fn has_lifted_frame(&self) -> bool {
        let program = self.image.program;
        program.machine_code.is_some()
            && self.thread.stack.frames().any(|it| program.is_lifted(program.functions[it.0.function].signature))
    }

    /// No sanitizer sees into machine code.
    pub(crate) fn hide_in_machine_code(&self, bug: Bug) -> Bug {
        use BugKind::*;
        let is_silent =
            matches!(bug.kind, OutOfBounds | UseAfterFree | DoubleFree | InvalidFree | OverlappingCopy | Uninitialized);
        if is_silent && self.has_lifted_frame() {
            bug.hidden("nothing checks this in a native run of machine code")
        } else {
            bug
        }
    }

    /// Whether a read that goes past a heap block is one of the C library's, which looks for the end of a string.
    pub(crate) fn is_wide_read(&self, window: Window, count: &Expr) -> bool {
        let function = self.thread.stack.top.function;
        self.image.program.machine_code.as_ref().is_some_and(|it| it.wide_readers.contains(&function))
            && count.as_constant() == Some(8)
            && self.space.object(window).is_some_and(|it| matches!(it.origin, Origin::Heap(_)))
    }
}
