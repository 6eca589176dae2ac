//! A thread's side of signals: its mask, and the frames of its handlers. The kernel decides what is delivered.

use crate::{Bug, Machine, Stop, Value};
use anabranch_memory::Usage;
use anabranch_memory::{Bytes, Restriction};
use anabranch_pack::Pack;

/// The size of a `ucontext_t`.
const CONTEXT_SIZE: usize = 936;

/// A signal handler that is running.
#[derive(Clone, Pack)]
pub struct Handling {
    /// The mask that its return restores.
    mask: u64,
    /// The fault that it was called for. It is the program's bug if the handler does not recover.
    fault: Option<Box<Bug>>,
}

/// The call of a handler.
pub struct Interruption {
    pub handler: u64,
    pub signal: u8,
    /// A `siginfo_t`.
    pub information: Bytes,
    /// The mask while the handler runs, and after it has returned.
    pub masks: (u64, u64),
    pub fault: Option<Bug>,
}

impl Machine<'_> {
    pub fn signal_mask(&self) -> u64 {
        self.thread.signal_mask
    }

    pub fn set_signal_mask(&mut self, mask: u64) {
        self.thread.signal_mask = mask;
    }

    /// Says which signals the process has handlers for, each as the bit below its number.
    pub fn catch_signals(&mut self, signals: u64) {
        self.space.catch_signals(signals);
    }

    /// Calls `handler(signal, &information, &context)` before the next instruction.
    pub fn interrupt(&mut self, interruption: Interruption) -> Result<(), Stop> {
        let Interruption { handler, signal, mut information, masks: (during, after), fault } = interruption;
        let adapter = self
            .image
            .program
            .machine_code
            .as_ref()
            .filter(|_| self.is_executable(handler))
            .map(|it| it.signal_adapter);
        let (function, body) =
            self.defined(&adapter.map_or(handler, anabranch_memory::address::function_address).into())?;
        self.reserve_stack(Usage::of_frame(body))?;
        let context = information.len() as u64;
        information.resize(information.len() + CONTEXT_SIZE);
        let window = self.extra_arguments_window(&information)?;
        self.thread.stack.push(function, body);
        self.thread.stack.top.interrupts = true;
        let registers = context..context + CONTEXT_SIZE as u64;
        let address = self.keep_extra_arguments(window, &information, &[(registers, Restriction::Unmodelled)]);
        let mut stack = self.thread.stack.clone();
        self.pass_words(&mut stack, &[u64::from(signal), address, address + context, handler].map(Value::from));
        self.thread.stack = stack;
        self.thread.signal_mask = during;
        self.thread.handlers.push(Handling { mask: after, fault: fault.map(Box::new) });
        Ok(())
    }

    /// For a handler that is about to return.
    pub(crate) fn restore_signal_mask(&mut self) {
        self.thread.signal_mask = self.thread.handlers.last().map_or(self.thread.signal_mask, |it| it.mask);
    }

    /// Whether a signal handler is running on this thread.
    pub fn is_interrupted(&self) -> bool {
        !self.thread.handlers.is_empty()
    }

    /// The fault whose handler is still running, for a process that is about to end.
    pub fn unrecovered_fault(&mut self) -> Option<Stop> {
        let fault = self.thread.handlers.iter().find_map(|it| it.fault.clone())?;
        Some(self.fail(&[], |_| fault.hidden("the program's own handler takes the fault, and ends the program")))
    }
}
