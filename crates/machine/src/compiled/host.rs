//! What the machine does for compiled code while that runs.

use crate::{Hooks, Machine};
use anabranch_coverage::Mark;
use anabranch_ir::{EdgeId, Inst, Pc};
use anabranch_jit::{MOST_OPERANDS, STACK_MARGIN};
use anabranch_memory::{Frame, Usage};

pub struct Host<'m, 'a> {
    pub machine: &'m mut Machine<'a>,
    /// That of the first frame. The stack has none of the later ones.
    pub depth: u32,
}

impl Host<'_, '_> {
    /// Where the innermost function of the user's stands.
    fn user_pc(&mut self, frames: &[Frame], mut pc: Pc) -> Pc {
        let Machine { image, thread, .. } = &mut *self.machine;
        for frame in frames.iter().rev() {
            if image.program.functions[frame.function].user || !image.has_user_code {
                return pc;
            }
            pc = frame.call;
        }
        thread.stack.top = frames[0];
        thread.user_pc(image)
    }
}

impl anabranch_jit::Host for Host<'_, '_> {
    fn fill(&mut self, address: u64, size: u64, to_write: bool) {
        let space = &mut self.machine.space;
        _ = if to_write { space.fill::<true>(address, size) } else { space.fill::<false>(address, size) };
    }

    fn marks(&self) -> (&[Mark], u32) {
        self.machine.hooks.coverage.marks()
    }

    fn record(&mut self, edge: EdgeId) {
        self.machine.hooks.edge(edge, self.machine.solver.path);
    }

    fn set_scope(&mut self, address: u64, open: bool) {
        self.machine.set_plain_scope(address, open);
    }

    /// The stack shows the last frame as its top one meanwhile.
    fn execute(&mut self, frames: &mut [Frame], pc: Pc, operands: &[u64; MOST_OPERANDS]) -> Option<u64> {
        let program = self.machine.image.program;
        let inst = &program.code[pc];
        if matches!(inst, Inst::Copy { .. } | Inst::Fill { .. }) {
            return self.machine.execute_plain(inst, operands);
        }
        self.machine.thread.stack.pc = pc;
        let site = matches!(inst, Inst::Call { .. } | Inst::CallIndirect { .. }).then(|| self.user_pc(frames, pc));
        let (depth, machine) = (self.depth + frames.len() as u32 - 1, &mut *self.machine);
        let (frame, stack) = (frames.last_mut()?, &mut machine.thread.stack);
        (stack.top, stack.depth, machine.compiled_user_pc) = (*frame, depth, site);
        let result = match *inst {
            Inst::Return { .. } => {
                machine.end_locals(0);
                return Some(0);
            }
            Inst::Allocate { local, .. } => {
                let size = program.locals[local].size.saturating_mul(operands[0]).saturating_add(STACK_MARGIN.into());
                stack.has_room(Usage::of_object(size, size)).then(|| machine.young_local(local, operands[0]))?
            }
            _ => machine.execute_plain(inst, operands),
        };
        let top = &machine.thread.stack.top;
        (frame.locals, frame.usage, machine.compiled_user_pc) = (top.locals, top.usage, None);
        result
    }
}
