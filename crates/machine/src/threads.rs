//! What the kernel needs of a machine to run several threads and processes, and signal handlers.

use crate::address::{Region, Window, scramble};
use crate::image::{global_address, width};
use crate::memory::{Bytes, Memory, Object};
use crate::stack::Stack;
use crate::{Machine, Process, Stop, Thread, Value};
use anabranch_expr::Width;
use anabranch_ir::{Bits, Body, FuncId, GlobalId};

impl<'a> Machine<'a> {
    fn defined(&mut self, pointer: &Value) -> Result<(FuncId, &'a Body), Stop> {
        let (function, program) = (self.callee(pointer)?, self.image.program);
        let body = program.functions[function].body.as_ref();
        let missing = || Stop::unsupported(format!("`{}` as a signal handler or a thread", self.image.name(function)));
        Ok((function, body.ok_or_else(missing)?))
    }

    /// Gives the function that a stack has just entered its arguments, of 64 bits each.
    fn pass_words(&self, stack: &mut Stack, words: &[Value]) {
        let program = self.image.program;
        let parameters = &program.signatures[program.functions[stack.top.function].signature].parameters;
        let words = words.iter().chain(std::iter::repeat(&Value::ZERO));
        for ((register, &bits), word) in stack.registers_mut().iter_mut().zip(parameters).zip(words) {
            *register = word.resize(Width::W64, width(bits));
        }
    }

    /// A thread that is about to call `function(argument)`. Without a thread pointer it has the running one's
    /// thread-local variables. `id` keeps the addresses of its objects apart from those of other threads.
    pub fn new_thread(
        &mut self,
        function: &Value,
        argument: &Value,
        pointer: Option<u64>,
        id: u64,
    ) -> Result<Thread, Stop> {
        let (function, body) = self.defined(function)?;
        let mut stack = Stack::new(function, body);
        stack.top.context = scramble(id);
        self.pass_words(&mut stack, std::slice::from_ref(argument));
        Ok(match pointer {
            Some(pointer) => Thread { stack, pointer, copies: Some(Vec::new()) },
            None => Thread { stack, ..self.thread.clone() },
        })
    }

    /// A copy of the running thread, in which the call that made a request has returned 0.
    pub fn forked_thread(&mut self) -> Thread {
        let original = self.thread.clone();
        self.finish_builtin(Value::ZERO, Bits::ADDRESS);
        std::mem::replace(self.thread, original)
    }

    pub fn forked_memory(&mut self) -> Memory {
        self.space.share()
    }

    pub fn swap_thread(&mut self, other: &mut Thread) {
        std::mem::swap(self.thread, other);
    }

    pub fn swap_memory(&mut self, other: &mut Memory) {
        self.space.swap(other);
        if self.space.program != other.program {
            // A machine is made for one program.
            self.limit = 0;
        }
    }

    /// Starts one of the engine's programs, or else the running one again, as `execve` does. Nothing is changed if
    /// that cannot be done.
    pub fn restart(
        &mut self,
        program: Option<usize>,
        arguments: &[Bytes],
        environment: &[Bytes],
        auxiliary: &[(u64, u64)],
    ) -> Option<()> {
        let program = program.unwrap_or(self.space.program);
        let mut process = Process::new(self.images.get(program)?, arguments, environment, auxiliary)?;
        process.memory.program = program;
        self.swap_thread(&mut process.thread);
        self.swap_memory(&mut process.memory);
        Some(())
    }

    /// Calls `handler(signal, &information, &context)` before the next instruction. The context is all zeros.
    pub fn interrupt(&mut self, handler: u64, signal: u8, mut information: Bytes) -> Result<(), Stop> {
        const CONTEXT_SIZE: usize = 1024;
        let (function, body) = self.defined(&handler.into())?;
        if !self.thread.stack.has_room(CONTEXT_SIZE as u64) {
            return Err(self.stack_overflow(&[]));
        }
        self.thread.stack.push(function, body);
        self.thread.stack.top.interrupts = true;
        let context = information.len() as u64;
        information.resize(information.len() + CONTEXT_SIZE);
        let address = self.keep_extra_arguments(&information);
        let mut stack = self.thread.stack.clone();
        self.pass_words(&mut stack, &[u64::from(signal), address, address + context].map(Value::from));
        self.thread.stack = stack;
        Ok(())
    }

    /// How many signal handlers have begun on the running thread and not ended, by a return or by a jump.
    pub fn interruptions(&self) -> usize {
        self.thread.stack.frames().filter(|(frame, _)| frame.interrupts).count()
    }

    /// The address of the running thread's copy of a global, which is made when it is first asked for.
    pub(crate) fn thread_local(&mut self, global: GlobalId) -> u64 {
        let original = global_address(self.image.program, global);
        let Some(copies) = &self.thread.copies else { return original };
        if let Some(&(_, address)) = copies.iter().find(|(id, _)| *id == global) {
            return address;
        }
        let Some(initial) = self.image.memory.object(Window::of(original)) else { return original };
        let base = self.space.new_window(Region::Mapped, scramble(original)).base(crate::address::PAGE);
        self.space.insert(Object { base, ..initial.clone() });
        self.thread.copies.iter_mut().for_each(|copies| copies.push((global, base)));
        base
    }
}
