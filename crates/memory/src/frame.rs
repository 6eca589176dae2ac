//! A call's frame, without its registers. The interpreter and compiled code both make these.

use crate::address::{Window, scramble};
use anabranch_ir::{Body, FuncId, Pc};
use anabranch_pack::Pack;

/// What frames take of a native stack, in bytes. It depends on the compiler, so only bounds are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pack)]
#[repr(C)]
pub struct Usage {
    pub least: u32,
    pub most: u32,
}

impl Usage {
    /// An unoptimised frame also has slots for its temporaries, saved registers and padding.
    #[inline(always)]
    pub fn of_frame(body: &Body) -> Self {
        Self { least: body.native_frame, most: body.native_frame.saturating_add(16 + 8 * body.registers) }
    }

    #[inline(always)]
    pub fn of_object(least: u64, most: u64) -> Self {
        let [least, most] = [least, most.saturating_add(15) & !15].map(|it| u32::try_from(it).unwrap_or(u32::MAX));
        Self { least, most }
    }

    #[inline(always)]
    pub fn plus(self, more: Self) -> Self {
        Self { least: self.least.saturating_add(more.least), most: self.most.saturating_add(more.most) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pack)]
#[repr(C)]
pub struct Frame {
    pub function: FuncId,
    pub registers: u32,
    /// How many objects end with this frame.
    pub locals: u32,
    /// The object that holds a variadic function's extra arguments.
    pub extra_arguments: Window,
    /// Up to and with this frame.
    pub usage: Usage,
    /// The caller's call instruction.
    pub call: Pc,
    /// A hash of the last few calls, from which the addresses of new objects come.
    pub context: u32,
    /// Whether the frame is a signal handler's. Then `call` is the instruction that it interrupted.
    pub interrupts: bool,
}

impl Frame {
    /// A call shifts the context so far. That forgets old calls, so that recursion has a bounded number of contexts.
    pub const CONTEXT_SHIFT: u32 = 8;

    /// What a call adds to the context.
    #[inline(always)]
    pub fn context_of(call: Pc) -> u32 {
        scramble(call.as_u32().into())
    }

    /// The one at the bottom of a stack.
    #[inline(always)]
    pub fn first(function: FuncId, call: Pc, registers: u32) -> Self {
        let (usage, extra_arguments) = (Usage::default(), Window::NULL);
        Self { function, registers, locals: 0, extra_arguments, usage, call, context: 0, interrupts: false }
    }

    #[inline(always)]
    pub fn callee(&self, function: FuncId, body: &Body, call: Pc) -> Self {
        let context = self.context << Self::CONTEXT_SHIFT ^ Self::context_of(call);
        Self { usage: self.usage.plus(Usage::of_frame(body)), context, ..Self::first(function, call, body.registers) }
    }
}
