//! `setjmp` and `longjmp`. A `jmp_buf` names a frame and the call in it, and may hold a mask of signals.

use crate::{Bug, BugKind, Machine, Request, Stop, Value};
use anabranch_expr::{Expr, Width};
use anabranch_ir::{Bits, Inst, Pc};

/// The five words of `__builtin_setjmp` are enough.
const WORDS: usize = 5;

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

    pub(super) fn long_jump(&mut self, buffer: &Value, value: &Value) -> Result<(), Stop> {
        let mut words = [0; WORDS];
        for (index, word) in words.iter_mut().enumerate() {
            let saved = self.load(&buffer.offset(&Value::from(8 * index as u64)), Bits::ADDRESS)?;
            *word = self.solver.concretize(&saved)?;
        }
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
        let (value, zero) = (value.expr(Width::W32), Expr::constant(Width::W32, 0));
        self.deliver(&[(Expr::ite(&value.equals(&zero), &Expr::constant(Width::W32, 1), &value).into(), Bits(32))]);
        if has_mask == 0 || std::mem::replace(&mut self.thread.signal_mask, mask) == mask {
            return Ok(());
        }
        self.request = Some(Request::Resume);
        Err(Stop::Request)
    }
}
