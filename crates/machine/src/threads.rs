//! What the kernel needs of a machine to run several threads and processes.

use crate::image::width;
use crate::stack::Stack;
use crate::{Machine, Process, Stop, Thread, Value};
use anabranch_expr::Width;
use anabranch_ir::{Bits, Body, FuncId, GlobalId};
use anabranch_memory::address::{PAGE, Region, STACKS, SizeClass, Window, scramble};
use anabranch_memory::{Bytes, Memory, Object, Origin};

impl<'a> Machine<'a> {
    pub(crate) fn defined(&mut self, pointer: &Value) -> Result<(FuncId, &'a Body), Stop> {
        let (function, program) = (self.callee(pointer)?, self.image.program);
        let body = program.functions[function].body.as_ref();
        let missing = || Stop::unsupported(format!("`{}` as a signal handler or a thread", self.image.name(function)));
        Ok((function, body.ok_or_else(missing)?))
    }

    /// Gives the function that a stack has just entered its arguments, of 64 bits each.
    pub(crate) fn pass_words(&self, stack: &mut Stack, words: &[Value]) {
        let program = self.image.program;
        let parameters = &program.signatures[program.functions[stack.top.function].signature].parameters;
        let words = words.iter().chain(std::iter::repeat(&Value::ZERO));
        for ((register, &bits), word) in stack.registers_mut().iter_mut().zip(parameters).zip(words) {
            *register = word.resize(Width::W64, width(bits));
        }
    }

    /// A thread that is about to call `function(argument)`, on a stack that grows down from `top`. Without a thread pointer
    /// it has the running one's thread-local variables. `id` keeps the addresses of its objects apart from those of others.
    pub fn new_thread(
        &mut self,
        (function, argument): (&Value, &Value),
        top: &Value,
        pointer: Option<u64>,
        id: u64,
    ) -> Result<Thread, Stop> {
        let top = self.solver.concretize(top)?;
        let room = self.space.object(Window::of(top)).and_then(|object| top.checked_sub(object.base));
        let (function, body) = self.defined(function)?;
        let mut stack = Stack::new(function, body);
        stack.top.context = scramble(id);
        stack.start = STACKS.end - ((1 + id % 2048) << 32);
        // The child of `posix_spawn` has a few pages, which the bound on its frames is too coarse for.
        stack.set_limit(room.filter(|_| pointer.is_some()).unwrap_or(self.thread.stack.limit()));
        self.pass_words(&mut stack, std::slice::from_ref(argument));
        let thread = Thread { stack, handlers: Vec::new(), suspended: Vec::new(), ..self.thread.clone() };
        Ok(match pointer {
            Some(pointer) => Thread { pointer, copies: Some(Vec::new()), ..thread },
            None => thread,
        })
    }

    /// The `int` at an address of the running process, if there is one.
    pub fn word_at(&self, address: u64) -> Option<u32> {
        self.peek(address, 4).map(|word| word as u32)
    }

    /// The object at an address, and the offset in it.
    pub fn object_at(&self, address: u64) -> Option<(Origin, u64)> {
        self.space.object(Window::of(address)).map(|object| (object.origin, address.wrapping_sub(object.base)))
    }

    pub fn thread(&self) -> &Thread {
        self.thread
    }

    pub fn thread_pointer(&self) -> u64 {
        self.thread.pointer
    }

    /// Whether the running process has a handler for any signal.
    pub fn catches_signals(&self) -> bool {
        self.space.caught_signals != 0
    }

    /// Whether all of the running program is machine code.
    pub fn runs_executable(&self) -> bool {
        self.image.program.executable().is_some()
    }

    pub fn runs_program_under_test(&self) -> bool {
        self.space.program == 0
    }

    /// For the first thread of a process, whose stack is as large as its limit says.
    pub fn set_stack_limit(&mut self, bytes: u64) {
        self.thread.stack.set_limit(bytes);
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
        self.tier = None;
        std::mem::swap(self.thread, other);
    }

    pub fn swap_memory(&mut self, other: &mut Memory) {
        self.space.swap(other);
        if self.space.program != other.program {
            // A machine is made for one program.
            (self.limit, self.tier) = (0, None);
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
        process.thread.signal_mask = self.thread.signal_mask;
        self.forget_memory();
        process.thread.participant = self.thread.participant.take();
        self.swap_thread(&mut process.thread);
        self.swap_memory(&mut process.memory);
        Some(())
    }

    /// The address of the running thread's copy of a global, which is made when it is first asked for.
    pub(crate) fn thread_local(&mut self, global: GlobalId) -> Result<u64, Stop> {
        let original = self.image.global_address(global);
        let Some(copies) = &self.thread.copies else { return Ok(original) };
        if let Some(&(_, address)) = copies.iter().find(|(id, _)| *id == global) {
            return Ok(address);
        }
        let Some(initial) = self.image.memory.object(Window::of(original)) else { return Ok(original) };
        let base = self.new_window(Region::Mapped, SizeClass::of(initial.size, PAGE), scramble(original))?.base(PAGE);
        self.space.insert(Object { base, ..initial.clone() });
        self.thread.copies.iter_mut().for_each(|copies| copies.push((global, base)));
        Ok(base)
    }
}
