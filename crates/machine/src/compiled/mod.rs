//! Goes from the interpreter to compiled code and back. The `jit` crate makes the code.

mod heat;
mod host;
mod profile;

pub use heat::Compilation;
pub(crate) use heat::Tier;

use crate::image::width;
use crate::step::assign;
use crate::{Machine, Value};
use anabranch_ir::Inst;
use anabranch_jit::{Exit, Word};
use anabranch_memory::address::scramble;
use anabranch_memory::uninit;
use cranelift_entity::EntityRef;
use host::Host;

/// The interpreter looks at the heat of a long loop after so many instructions.
const QUANTUM: u64 = 4096;

impl Machine<'_> {
    /// How many instructions the interpreter may run in this frame, or `None` if [`Self::run_compiled`] is due.
    #[inline(always)]
    pub(crate) fn interpreters_share(&self) -> Option<u64> {
        match &self.tier {
            Some(tier) => (!tier.is_due(self.thread.stack.top.function)).then_some(QUANTUM),
            None => Some(u64::MAX),
        }
    }

    #[inline(always)]
    pub(crate) fn note_interpreted(&mut self, instructions: u64) {
        self.tier.iter_mut().for_each(|tier| tier.warm(self.thread.stack.top.function, instructions));
    }

    /// Compiles the running function if it is hot, and runs its code if that has an entry here. Returns the
    /// interpreter's share afterwards, which is never 0, so that it does the instruction at which the code has exited.
    #[inline(never)]
    pub(crate) fn run_compiled(&mut self) -> u64 {
        let Some(tier) = self.tier.take() else { return QUANTUM };
        let function = self.thread.stack.top.function;
        self.compile_if_hot(tier, function);
        let share = self.enter(tier).unwrap_or(QUANTUM);
        self.tier = Some(tier);
        share
    }

    /// `None` means that there is no point in trying again soon.
    fn enter(&mut self, tier: &mut Tier) -> Option<u64> {
        let function = self.thread.stack.top.function;
        let (jit, heat) = tier.code_of(function)?;
        // An edge leads to its moves, and those lead to the head of the loop.
        while !jit.has_entry(function, self.thread.stack.pc) {
            self.thread.stack.pc = match self.image.program.code[self.thread.stack.pc] {
                Inst::Move { dst, src } => {
                    self.set(dst, self.value(src));
                    self.thread.stack.pc.next()
                }
                Inst::Goto { to } => to,
                _ => return Some(1),
            };
        }
        let (stack, fuel) = (&self.thread.stack, self.limit - self.counters.instructions);
        let (depth, activation) = (stack.depth, jit.activate(stack.top, stack.pc, stack.registers(), stack.limit()));
        let Some(activation) = activation else {
            heat.note_activation(0);
            return None;
        };
        let exit = activation.run(&mut Host { machine: self, depth }, fuel);
        self.space.settle();
        self.restore_frames(&exit, depth);
        self.counters.instructions += exit.instructions;
        self.counters.compiled_instructions += exit.instructions;
        heat.note_activation(exit.instructions);
        Some(1)
    }

    /// Puts the frames of compiled code on the stack. The first is there already, at this depth.
    fn restore_frames(&mut self, exit: &Exit, depth: u32) {
        let (program, stack, mut first, mut others) = (self.image.program, &mut self.thread.stack, 0, Vec::new());
        (stack.top, stack.depth) = (exit.frames[0], depth);
        for (index, &frame) in exit.frames.iter().enumerate() {
            let registers = if index == 0 { stack.registers_mut() } else { stack.push_frame(frame).1 };
            // A kept value is read from a register, so none is written before all are read.
            let mut numbers = smallvec::SmallVec::<[_; 32]>::new();
            first = exit.registers(program, (index, first), |reg, word| match word {
                Word::Concrete(value) => numbers.push((reg, value)),
                Word::Kept(source) => others.push((reg, registers[source.index()].clone())),
                Word::Uninit(pc) => {
                    let Inst::Uninit { bits, .. } = program.code[pc] else { return others.push((reg, Value::ZERO)) };
                    others.push((reg, uninit::value(scramble(pc.as_u32().into()), width(bits))));
                }
            });
            numbers.into_iter().for_each(|(reg, value)| assign(&mut registers[reg.index()], value));
            others.drain(..).for_each(|(reg, value)| registers[reg.index()] = value);
        }
        stack.pc = exit.pc;
    }
}
