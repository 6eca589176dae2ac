//! One run of compiled code: from a frame of the interpreter's, through any calls, to an exit.
#![allow(unsafe_code)]

use crate::Jit;
use crate::abi::{Context, Host, STACK_MARGIN};
use crate::compiler::Compiled;
use anabranch_ir::{FuncId, Pc, Program, Reg};
use anabranch_memory::{Frame, Value};
use cranelift_entity::EntityRef;

/// The tag of a register that keeps the value which the interpreter had in some register of the first frame.
const KEPT: u64 = 1 << 32;

/// A frame whose registers have been handed over.
pub struct Activation<'j> {
    jit: &'j mut Jit,
    frame: Frame,
    entry: u64,
    stack_limit: u64,
}

/// What a register holds after an exit.
pub enum Word {
    Concrete(u64),
    /// The result of the `Uninit` instruction at this place.
    Uninit(Pc),
    /// What this register of the first frame held when the activation began.
    Kept(Reg),
}

pub struct Exit<'j> {
    jit: &'j Jit,
    /// The one that was entered, and then the calls that have not returned.
    pub frames: &'j [Frame],
    /// Where the last of them goes on.
    pub pc: Pc,
    pub instructions: u64,
}

impl Jit {
    fn code_of(&self, function: FuncId) -> Option<&Compiled> {
        self.compiled[function.index()].as_deref()
    }

    /// Whether compiled code can begin here: at the start of a compiled function, or at the head of a loop in it.
    #[inline]
    pub fn has_entry(&self, function: FuncId, pc: Pc) -> bool {
        self.code_of(function).is_some_and(|code| code.entries.binary_search_by_key(&pc, |it| it.pc).is_ok())
    }

    /// `None` if there is no entry, if a live register is symbolic, or if the stack is nearly full.
    pub fn activate(&mut self, frame: Frame, pc: Pc, registers: &[Value], stack_limit: u64) -> Option<Activation<'_>> {
        let Compiled { analysis, entries } = self.compiled[frame.function.index()].as_deref()?;
        let index = entries.binary_search_by_key(&pc, |it| it.pc).ok()?;
        if u64::from(frame.usage.most) + u64::from(STACK_MARGIN) > stack_limit || self.enter.is_null() {
            return None;
        }
        let (values, tags) = self.words.split_at_mut(registers.len());
        for reg in analysis.live_before(pc).iter() {
            (values[reg.index()], tags[reg.index()]) = match registers[reg.index()] {
                Value::Concrete(value) => (value, 0),
                _ if analysis.uninit[entries[index].block].has(reg) => (0, KEPT + u64::from(reg.as_u32())),
                _ => return None,
            };
        }
        Some(Activation { jit: self, frame, entry: index as u64 + 1, stack_limit })
    }
}

impl<'j> Activation<'j> {
    /// Runs for about so many instructions at most. The first frame never returns: it exits before that.
    pub fn run(self, host: &mut dyn Host, instructions: u64) -> Exit<'j> {
        let (jit, fuel) = (self.jit, instructions.min(1 << 62) as i64);
        (jit.context.frames[0], jit.context.fuel) = (self.frame, fuel);
        jit.context.most_usage = (self.stack_limit - u64::from(STACK_MARGIN)).min(1 << 31) as u32;
        let (context, code) = (&raw mut *jit.context, jit.callees[self.frame.function.index()].code);
        // SAFETY: `enter` is the entry stub, and `code` a compiled function with this entry. The words have room for
        // all frames. The host is borrowed throughout, and the context forgets it afterwards.
        let count = unsafe {
            let enter: extern "C" fn(*const u8, *mut u64, *mut Frame, u64) = std::mem::transmute(jit.enter);
            let frames = (&raw mut (*context).frames).cast::<Frame>();
            (*context).host = Some(std::mem::transmute::<*mut (dyn Host + '_), *mut (dyn Host + 'static)>(host));
            Context::look_up_marks(context);
            enter(code, jit.words.as_mut_ptr(), frames, self.entry);
            (*context).host = None;
            (*context).exit_frame.offset_from_unsigned(frames) + 1
        };
        let context = &*jit.context;
        let (pc, instructions) = (Pc::from_u32(context.exit_pc), (fuel - context.fuel) as u64);
        Exit { jit, frames: &context.frames[..count], pc, instructions }
    }
}

impl Exit<'_> {
    /// Visits the live registers of the frame at `index`, whose words start at `first`. Returns where those of the next
    /// frame start.
    #[inline]
    pub fn registers(
        &self,
        program: &Program,
        (index, first): (usize, usize),
        mut visit: impl FnMut(Reg, Word),
    ) -> usize {
        let frame = &self.frames[index];
        let Some(Compiled { analysis, .. }) = self.jit.code_of(frame.function) else { return first };
        let during = self.frames.get(index + 1).map(|callee| analysis.live_during(program, callee.call));
        let (values, tags) = self.jit.words[first..].split_at(frame.registers as usize);
        for reg in during.as_ref().unwrap_or_else(|| analysis.live_before(self.pc)).iter() {
            visit(
                reg,
                match if analysis.tagged.has(reg) { tags[reg.index()] } else { 0 } {
                    0 => Word::Concrete(values[reg.index()]),
                    tag @ KEPT.. => Word::Kept(Reg::from_u32((tag - KEPT) as u32)),
                    tag => Word::Uninit(Pc::from_u32(tag as u32 - 1)),
                },
            );
        }
        first + analysis.words()
    }
}
