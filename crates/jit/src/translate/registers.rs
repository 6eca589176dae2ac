//! The registers of the frame, and checkpoints.

use super::{FLAGS, Translator};
use crate::analysis::Registers;
use anabranch_ir::{Operand, OperandKind, Pc, Reg};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_entity::EntityRef;

/// The most registers whose values are remembered although memory has them. The processor has few more to spare.
const MOST_CLEAN: usize = 6;

#[derive(Clone, Copy)]
struct Known {
    reg: Reg,
    value: Value,
    /// If it may be uninitialised.
    tag: Option<Value>,
    /// Whether its word in memory is out of date.
    is_dirty: bool,
}

/// What is known at one place of the translation.
#[derive(Clone)]
pub struct State {
    /// Oldest first.
    known: Vec<Known>,
    /// Those whose words in memory may have a tag.
    uninit: Registers,
    /// The instructions that were executed, and that the fuel does not show yet.
    pub instructions: u64,
    /// The last one, with what `instructions` was there.
    pub checkpoint: (Pc, u64),
    pub exit: Option<Block>,
}

impl State {
    pub fn at(pc: Pc, uninit: Registers) -> Self {
        Self { known: Vec::new(), uninit, instructions: 0, checkpoint: (pc, 0), exit: None }
    }
}

pub fn offset(index: usize) -> i32 {
    8 * index as i32
}

impl Translator<'_, '_> {
    pub(super) fn tag_offset(&self, reg: Reg) -> i32 {
        offset(self.analysis.body.registers as usize + reg.index())
    }

    pub(super) fn constant(&self, operand: Operand) -> Option<u64> {
        if let OperandKind::Const(constant) = operand.kind() { self.profile.constant(constant) } else { None }
    }

    fn remember(&mut self, known: Known) {
        let all = &mut self.state.known;
        all.retain(|it| it.reg != known.reg);
        if all.iter().filter(|it| !it.is_dirty).count() >= MOST_CLEAN
            && let Some(oldest) = all.iter().position(|it| !it.is_dirty)
        {
            all.remove(oldest);
        }
        all.push(known);
    }

    fn fetch(&mut self, reg: Reg) -> Known {
        let known = self.state.known.iter().find(|it| it.reg == reg).copied().unwrap_or_else(|| {
            let (value, place) =
                (self.builder.ins().load(I64, FLAGS, self.words, offset(reg.index())), self.tag_offset(reg));
            let tag = self.state.uninit.has(reg).then(|| self.builder.ins().load(I64, FLAGS, self.words, place));
            Known { reg, value, tag, is_dirty: false }
        });
        self.remember(known);
        known
    }

    /// The operand as a number. The code exits if it is uninitialised.
    pub(super) fn read(&mut self, operand: Operand) -> Option<Value> {
        let Some(reg) = operand.reg() else { return self.constant(operand).map(|value| self.int(value)) };
        let known = self.fetch(reg);
        if let Some(tag) = known.tag {
            self.exit_if(tag);
            self.remember(Known { tag: None, ..known });
            self.state.uninit.set(reg, false);
        }
        Some(known.value)
    }

    pub(super) fn write(&mut self, reg: Reg, value: Value) {
        self.remember(Known { reg, value, tag: None, is_dirty: true });
    }

    pub(super) fn copy(&mut self, dst: Reg, src: Operand) -> Option<()> {
        let (value, tag) = match src.reg().map(|src| self.fetch(src)) {
            Some(known) => (known.value, known.tag),
            None => (self.read(src)?, None),
        };
        self.remember(Known { reg: dst, value, tag, is_dirty: true });
        Some(())
    }

    pub(super) fn make_uninit(&mut self, reg: Reg, pc: Pc) {
        let (value, tag) = (self.int(0), self.profile.tracks_uninit().then(|| self.int(u64::from(pc.as_u32()) + 1)));
        self.remember(Known { reg, value, tag, is_dirty: true });
    }

    /// Brings the words of these registers up to date, and forgets all others. No exit may follow before the next
    /// checkpoint.
    pub(super) fn flush(&mut self, live: &Registers) {
        let mut all = std::mem::take(&mut self.state.known);
        all.retain(|it| live.has(it.reg));
        for known in all.iter_mut().filter(|it| it.is_dirty) {
            self.builder.ins().store(FLAGS, known.value, self.words, offset(known.reg.index()));
            if self.analysis.tagged.has(known.reg) {
                let (tag, place) = (known.tag.unwrap_or_else(|| self.int(0)), self.tag_offset(known.reg));
                self.builder.ins().store(FLAGS, tag, self.words, place);
            }
            self.state.uninit.set(known.reg, known.tag.is_some());
            known.is_dirty = false;
        }
        self.state.known = all;
    }

    /// After a flush. A call would have to keep the values in the processor's registers, and memory has them anyway.
    pub(super) fn forget_clean(&mut self) {
        self.state.known.retain(|it| it.is_dirty);
    }

    /// From here on, an exit resumes at `pc`.
    pub(super) fn checkpoint(&mut self, pc: Pc) {
        self.flush(self.analysis.live_before(pc));
        (self.state.checkpoint, self.state.exit) = ((pc, self.state.instructions), None);
    }

    /// Takes the instructions so far from the fuel. No exit may follow before the next checkpoint.
    pub(super) fn spend_fuel(&mut self) {
        if let used @ 1.. = std::mem::take(&mut self.state.instructions) {
            let fuel = self.builder.ins().get_pinned_reg(I64);
            let left = self.builder.ins().iadd_imm_s(fuel, -(used as i64));
            self.builder.ins().set_pinned_reg(left);
        }
    }
}
