//! `setjmp` and `longjmp`, and the contexts of `<ucontext.h>`. A `jmp_buf` names a frame and the call in it, and may hold a
//! mask of signals. A context also names its stack.

use crate::stack::Stack;
use crate::{Bug, BugKind, Machine, Request, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_ir::{Bits, Inst, Pc};
use anabranch_memory::address::scramble;

/// The five words of `__builtin_setjmp` are enough.
const WORDS: usize = 5;
/// Where a `ucontext_t` has its registers, and how far apart the stacks of contexts seem to be.
const REGISTERS: u64 = 40;
const COROUTINE_ROOM: u64 = 16 << 20;

impl Machine<'_> {
    pub(super) fn set_jump(&mut self, buffer: &Value, saves_mask: &Value) -> Result<(), Stop> {
        let saves_mask = !self.solver.decide(
            &saves_mask.resize(Width::W64, Width::W32).expr(Width::W32).equals(&Expr::constant(Width::W32, 0)),
        )?;
        let stack = &self.thread.stack;
        let words: [u64; WORDS] = [
            u64::from(stack.depth) << 32 | u64::from(stack.pc.as_u32()),
            u64::from(stack.top.context) << 32 | u64::from(stack.top.function.as_u32()),
            self.stack_mark(),
            saves_mask.into(),
            self.thread.signal_mask,
        ];
        self.write_bytes(buffer, &words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>().into())
    }

    pub(super) fn get_context(&mut self, context: &Value) -> Result<(), Stop> {
        let buffer = context.offset(&REGISTERS.into());
        self.check_write(&buffer, 8 * (WORDS as u64 + 1))?;
        self.set_jump(&buffer, &1.into())?;
        self.store(&buffer.offset(&(8 * WORDS as u64).into()), Bits::ADDRESS, self.thread.stack.start.into())
    }

    /// Goes on in a context that was saved, or else calls `function(context)` on a new stack of `size` bytes. The running stack is
    /// kept unless it `ends`.
    pub(super) fn set_context(
        &mut self,
        context: &Value,
        (function, size): (&Value, &Value),
        ends: &Value,
    ) -> Result<(), Stop> {
        let (size, ends) = (self.solver.concretize(size)?, *ends != Value::ZERO);
        let [words @ .., start] = self.saved_words::<{ WORDS + 1 }>(&context.offset(&REGISTERS.into()))?;
        let kept = self.thread.suspended.iter().position(|stack| stack.start == start);
        let other = match kept {
            _ if *function != Value::ZERO => Some(self.new_stack(function, size, context)?),
            Some(index) => Some(self.thread.suspended.remove(index)),
            None if start == self.thread.stack.start => None,
            None => return Err(Stop::unsupported("a switch to a context of another thread, or to one that has ended")),
        };
        if let Some(other) = other {
            let former = self.change_stack(other);
            self.thread.suspended.extend((!ends).then_some(former));
        }
        if *function == Value::ZERO { self.jump(words, Value::ZERO) } else { Ok(()) }
    }

    /// Another stack for the running thread, on which `function` is about to start.
    pub(super) fn new_stack(&mut self, function: &Value, size: u64, argument: &Value) -> Result<Stack, Stop> {
        let (function, body) = self.defined(function)?;
        let mut stack = Stack::new(function, body);
        let starts = self.thread.suspended.iter().chain([&self.thread.stack]).map(|it| it.start);
        stack.start = starts.min().unwrap_or(0) - COROUTINE_ROOM;
        stack.top.context = scramble(stack.start);
        stack.set_limit(size);
        self.pass_words(&mut stack, std::slice::from_ref(argument));
        Ok(stack)
    }

    /// Goes on with `other`, and returns the stack that it replaces.
    pub(super) fn change_stack(&mut self, other: Stack) -> Stack {
        if let Some((_, edge)) = self.current_call() {
            self.pass(edge);
        }
        self.note_effect();
        std::mem::replace(&mut self.thread.stack, other)
    }

    fn saved_words<const N: usize>(&mut self, buffer: &Value) -> Result<[u64; N], Stop> {
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            let saved = self.load(&buffer.offset(&Value::from(8 * index as u64)), Bits::ADDRESS)?;
            *word = self.solver.concretize(&saved)?;
        }
        Ok(words)
    }

    pub(super) fn long_jump(&mut self, buffer: &Value, value: &Value) -> Result<(), Stop> {
        let (words, value, zero) = (self.saved_words(buffer)?, value.expr(Width::W32), Expr::constant(Width::W32, 0));
        self.jump(words, Expr::ite(&value.equals(&zero), &Expr::constant(Width::W32, 1), &value).into())
    }

    fn jump(&mut self, words: [u64; WORDS], result: Value) -> Result<(), Stop> {
        let [place, frame, mark, has_mask, mask] = words;
        let (depth, call) = ((place >> 32) as u32, Pc::from_bits(place as u32));
        let (program, stack) = (self.image.program, &self.thread.stack);
        let target = stack.depth.checked_sub(depth).and_then(|above| stack.frames().nth(above as usize));
        let is_live = target.is_some_and(|(target, _)| {
            let holds_call =
                program.functions[target.function].body.is_some_and(|body| (body.start..body.end).contains(&call));
            frame == u64::from(target.context) << 32 | u64::from(target.function.as_u32()) && holds_call
        });
        if words == [0; WORDS] {
            return Err(
                self.fail(&[], |_| Bug::new(BugKind::InvalidCall, "longjmp to a buffer that setjmp never filled"))
            );
        }
        if !is_live || !matches!(program.code[call], Inst::Call { .. } | Inst::CallIndirect { .. }) {
            return Err(Stop::unsupported(
                "a longjmp to a function that has returned, where the machine decides what happens",
            ));
        }

        if let Some((_, edge)) = self.current_call() {
            self.pass(edge);
        }
        while self.thread.stack.depth > depth {
            self.leave_frame();
        }
        self.restore_stack(&mark.into())?;
        self.thread.stack.pc = call;
        self.deliver(&[(result, Bits(32))]);
        if has_mask == 0 || std::mem::replace(&mut self.thread.signal_mask, mask) == mask {
            return Ok(());
        }
        self.request = Some(Request::Resume);
        Err(Stop::Request)
    }
}
