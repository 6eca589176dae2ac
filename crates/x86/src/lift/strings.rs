//! `movs`, `stos`, `lods`, `scas` and `cmps`. One that repeats does a step, and then branches back to itself.

use super::flags::{Operation, ZERO};
use super::*;
use crate::register_file::DIRECTION;
use iced_x86::{OpKind, Register};

/// What an instruction reads and writes.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Move,
    Store,
    Load,
    Scan,
    Compare,
}

impl<'b> Lifter<'b> {
    pub(super) fn string(&mut self) -> Option<Flow<'b>> {
        use OpKind::{MemoryESRDI as Target, MemorySegRSI as Source};
        let (instruction, code) = (self.instruction, self.code);
        let is_accumulator = |index| instruction.op_register(index).full_register() == Register::RAX;
        let kind = match (instruction.op0_kind(), instruction.op1_kind()) {
            _ if instruction.segment_prefix() == Register::FS => return None,
            (Target, Source) => Kind::Move,
            (Source, Target) => Kind::Compare,
            (Target, OpKind::Register) if is_accumulator(1) => Kind::Store,
            (OpKind::Register, Source) if is_accumulator(0) => Kind::Load,
            (OpKind::Register, Target) => Kind::Scan,
            _ => return None,
        };
        let size = instruction.memory_size().size() as u64;
        let is_backward = self.register_file().load(DIRECTION, 64).differs(0);
        let step = is_backward.select(code.word(size.wrapping_neg()), size);
        if !instruction.has_rep_prefix() && !instruction.has_repne_prefix() {
            self.string_step(kind, 8 * size as u8);
            self.advance(kind, step);
            return Some(Flow::Next);
        }

        // Each side gives how many elements it has done, the accumulator, and the flags.
        let (count, compares) = (self.state.general[RCX], matches!(kind, Kind::Scan | Kind::Compare));
        let outcome = |this: &mut Self, done: Term<'b>| {
            let flags = (0..6).filter(|_| compares).map(|it| this.state.flags.get(it).unwrap_or(code.int(1, false)));
            [done, this.state.general[RAX]].into_iter().chain(flags).collect()
        };
        let one = |this: &mut Self| {
            this.string_step(kind, 8 * size as u8);
            outcome(this, code.word(1))
        };
        let some = |this: &mut Self| match this.may_do_all(kind, size, is_backward) {
            Some(may) => this.either(may, |it| outcome(it.do_all(kind, size), count), one),
            None => one(this),
        };
        let values = self.either(count.differs(0), some, |it| outcome(it, code.word(0)));
        self.advance(kind, values[0] * step);
        self.set(RCX, count - values[0]);
        self.set(RAX, values[1]);
        let mut condition = self.state.general[RCX].differs(0);
        if compares {
            self.state.flags = Flags::of_values(std::array::from_fn(|flag| Some(values[2 + flag])));
            condition = condition & values[2 + ZERO].equals(u64::from(instruction.has_repe_prefix()));
        }
        Some(Flow::Branch { condition, target: code.word(instruction.ip()) })
    }

    fn string_step(&mut self, kind: Kind, bits: u8) {
        let [source, target] = [RSI, RDI].map(|it| self.state.general[it]);
        let first = if matches!(kind, Kind::Store | Kind::Scan) { self.get(RAX, bits) } else { source.load(0, bits) };
        match kind {
            Kind::Move | Kind::Store => target.store(0, first),
            Kind::Load => self.set(RAX, first),
            Kind::Scan | Kind::Compare => {
                let second = target.load(0, bits);
                self.state.flags = Flags::of(Operation::Subtract(first, second, None, first - second));
            }
        }
    }

    fn advance(&mut self, kind: Kind, bytes: Term<'b>) {
        if !matches!(kind, Kind::Store | Kind::Scan) {
            self.set(RSI, self.state.general[RSI] + bytes);
        }
        if kind != Kind::Load {
            self.set(RDI, self.state.general[RDI] + bytes);
        }
    }

    /// The condition that one copy or one fill does the same as all steps.
    fn may_do_all(&self, kind: Kind, size: u64, is_backward: Term<'b>) -> Option<Term<'b>> {
        let ([source, target, count], value) =
            ([RSI, RDI, RCX].map(|it| self.state.general[it]), self.get(RAX, 8 * size as u8));
        let is_plain = match kind {
            Kind::Move => !(target - source).below(count * size),
            Kind::Store => value.equals(value.zext(8).zext(value.bits) * 0x0101_0101_0101_0101),
            _ => return None,
        };
        Some(is_plain & !is_backward & count.below(1 << 60))
    }

    fn do_all(&mut self, kind: Kind, size: u64) -> &mut Self {
        let ([from, to], length) =
            ([RSI, RDI].map(|it| self.state.general[it].operand), (self.state.general[RCX] * size).operand);
        self.code.push(match kind {
            Kind::Move => Inst::Copy { may_overlap: true, to, from, length },
            _ => Inst::Fill { to, byte: self.get(RAX, 8).operand, length },
        });
        self
    }
}
