//! Exceptions. The guest looks for a handler among the clauses of the calls on the stack, and then has it unwound.

use crate::{Machine, Stop, Value};
use anabranch_expr::Width;
use anabranch_ir::{Bits, Landing};

/// Where an `_Unwind_Exception` has its two words for the unwinder: the handler's depth, and its selector.
const PRIVATE_WORDS: [u64; 2] = [16, 24];

/// The stack for what a thread runs after its last cleanup, such as the destructors of its thread-local variables.
const LAST_STACK_SIZE: u64 = 1 << 20;

impl<'a> Machine<'a> {
    /// The calls on the stack at which an exception can land, innermost first, each with the depth of its frame.
    fn landings(&self) -> impl Iterator<Item = (u64, &'a Landing)> {
        let (program, stack) = (self.image.program, &self.thread.stack);
        let depths = (0..=u64::from(stack.depth)).rev();
        depths.zip(stack.frames()).filter_map(|(depth, (_, pc))| Some((depth, program.landing(pc)?)))
    }

    /// The depth of the next frame that has clauses, whose address goes to `clauses`. The entry point has none, so 0
    /// says that there is no such frame.
    pub(super) fn next_handler(&mut self, below: &Value, clauses: &Value) -> Result<Value, Stop> {
        let below = self.solver.concretize(below)?;
        let mut deeper = self.landings().skip_while(|&(depth, _)| depth >= below);
        let found = deeper.find_map(|(depth, landing)| Some((depth, landing.catching.clauses?)));
        drop(deeper);
        let Some((depth, table)) = found else { return Ok(Value::ZERO) };
        self.store(clauses, Bits::ADDRESS, self.image.global_address(table).into())?;
        Ok(depth.into())
    }

    /// Runs the cleanups of a thread that ends early, as glibc does. The exception has no handler, and its selector is
    /// the function that ends the thread. Returns whether there is nothing to unwind.
    pub(super) fn unwind_thread(&mut self, exception: &Value, has_handlers: bool) -> Result<bool, Stop> {
        if self.landings().next().is_none() {
            return Ok(true);
        }
        if has_handlers || self.landings().any(|(_, landing)| landing.catching.clauses.is_some()) {
            return Err(Stop::unsupported(
                "a thread that exits or is cancelled inside a `try`, or with both destructors and C cleanup handlers to run",
            ));
        }
        self.unwind(exception).map(|()| false)
    }

    /// Leaves frames up to the next cleanup, which ends by calling this again, or else up to the handler.
    pub(super) fn unwind(&mut self, exception: &Value) -> Result<(), Stop> {
        let mut words = [0; 2];
        for (word, offset) in words.iter_mut().zip(PRIVATE_WORDS) {
            let saved = self.load(&exception.offset(&offset.into()), Bits::ADDRESS)?;
            *word = self.solver.concretize(&saved)?;
        }
        let [handler, selector] = words;
        let stop = self.landings().find(|&(depth, landing)| depth <= handler || landing.catching.cleanup);
        if handler == 0 && stop.is_none() {
            let last = self.new_stack(&selector.into(), LAST_STACK_SIZE, exception)?;
            self.change_stack(last);
            return Ok(());
        }
        let Some((depth, landing)) = stop.filter(|&(depth, _)| depth >= handler) else {
            return Err(Stop::unsupported("an exception whose handler has left the stack"));
        };

        if let Some((_, edge)) = self.current_call() {
            self.pass(edge);
        }
        while u64::from(self.thread.stack.depth) > depth {
            self.leave_frame();
        }
        let selector = if depth == handler { selector as u32 } else { 0 };
        self.set(landing.exception, exception.clone());
        self.set(landing.selector, Value::constant(Width::W32, selector.into()));
        self.thread.stack.pc = landing.to;
        Ok(())
    }
}
