//! Whether a process has come back to where it was, from which it can only do the same again.

use crate::process::Thread;
use crate::{Image, Process};
use anabranch_expr::Expr;
use anabranch_memory::uninit;

impl Thread {
    fn repeats(&self, earlier: &Thread, image: &Image) -> Expr {
        let (now, then) = (&self.stack, &earlier.stack);
        if (now.pc, now.depth, self.pointer, self.signal_mask)
            != (then.pc, then.depth, earlier.pointer, earlier.signal_mask)
            || !self.suspended.is_empty()
            || (&self.floats, self.timestamp) != (&earlier.floats, earlier.timestamp)
        {
            return Expr::bool(false);
        }
        let pairs = || now.all_registers().zip(then.all_registers());
        // A dead register may hold anything, such as the address of a block that is long freed.
        let top = (0..now.top.registers).rev().zip(pairs()).filter(|(_, (a, b))| a != b);
        let live = image.live_registers(now.top.function, now.pc, false);
        let top = top.filter(|&(register, _)| live[register as usize].is_some()).map(|(_, pair)| pair);
        let registers = Expr::all(top.chain(pairs().skip(now.top.registers as usize)).map(|(a, b)| a.equals(b)));
        if registers.as_constant() != Some(0) && now.frames().eq(then.frames()) { registers } else { Expr::bool(false) }
    }
}

impl Process {
    /// A condition on the inputs under which this process is just as `earlier` was.
    pub fn repeats(&self, earlier: &Process, image: &Image) -> Expr {
        let thread = self.thread.repeats(&earlier.thread, image);
        if thread.as_constant() == Some(0) {
            return thread;
        }
        uninit::as_zeros(&thread.and(&self.memory.equals(&earlier.memory)))
    }
}
