//! Moves between general registers and memory, and the stack.

use super::flags::{CARRY, POSITIONS};
use super::*;
use crate::register_file::DIRECTION;
use iced_x86::Register;

/// The bits of RFLAGS that are always set in a program: a reserved one, and that for interrupts.
const SET_FLAGS: u64 = 0x202;
const DIRECTION_POSITION: u8 = 10;

impl<'b> Lifter<'b> {
    pub(super) fn movement(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.mnemonic() {
            // Code for low addresses moves one into the lower half of a register.
            Mov if let Some(address) = self.immediate_address().filter(|_| !self.is_memory(0)) => {
                self.set_register(self.instruction.op0_register(), address);
            }
            Mov | Movzx | Movnti => {
                let value = self.read(1).zext(self.width(0));
                self.write(0, value);
            }
            Movsx | Movsxd => {
                let value = self.read(1).sext(self.width(0));
                self.write(0, value);
            }
            Lea => self.write(0, self.effective_address(self.width(0))),
            Xchg => {
                let (a, b) = (self.read(0), self.read(1));
                self.write(0, b);
                self.write(1, a);
            }
            Bswap if self.width(0) >= 32 => {
                let value = self.read(0).unary(UnaryOp::SwapBytes);
                self.write(0, value);
            }
            Cmovo | Cmovno | Cmovb | Cmovae | Cmove | Cmovne | Cmovbe | Cmova | Cmovs | Cmovns | Cmovp | Cmovnp
            | Cmovl | Cmovge | Cmovle | Cmovg => {
                let value =
                    self.state.flags.condition(self.instruction.condition_code())?.select(self.read(1), self.read(0));
                self.write(0, value);
            }
            Seto | Setno | Setb | Setae | Sete | Setne | Setbe | Seta | Sets | Setns | Setp | Setnp | Setl | Setge
            | Setle | Setg => self.write(0, self.state.flags.condition(self.instruction.condition_code())?.zext(8)),
            Cbw => self.set(RAX, self.get(RAX, 8).sext(16)),
            Cwde => self.set(RAX, self.get(RAX, 16).sext(32)),
            Cdqe => self.set(RAX, self.get(RAX, 32).sext(64)),
            Cwd => self.fill_with_sign(16),
            Cdq => self.fill_with_sign(32),
            Cqo => self.fill_with_sign(64),
            Xlatb
                if self.instruction.memory_base() == Register::RBX
                    && self.instruction.segment_prefix() != Register::FS =>
            {
                self.set(RAX, (self.state.general[RBX] + self.get(RAX, 8).zext(64)).load(0, 8));
            }

            Push => {
                let value = self.read(0);
                self.push(value);
            }
            Pop => {
                let value = self.pop(self.width(0));
                self.write(0, value);
            }
            Leave if self.instruction.code() == iced_x86::Code::Leaveq => {
                self.state.set_general(RSP, self.state.general[RBP]);
                let saved = self.pop(64);
                self.set(RBP, saved);
            }
            Enter
                if self.instruction.code() == iced_x86::Code::Enterq_imm16_imm8
                    && self.instruction.immediate8_2nd() == 0 =>
            {
                self.push(self.state.general[RBP]);
                self.set(RBP, self.state.general[RSP]);
                self.set(RSP, self.state.general[RSP].offset(-i64::from(self.instruction.immediate16())));
            }

            Pushfq => {
                let direction = self.register_file().load(DIRECTION, 64) << u64::from(DIRECTION_POSITION);
                self.push(self.flags_word() | direction);
            }
            Popfq => {
                let word = self.pop(64);
                self.state.flags = Flags::of_values(POSITIONS.map(|position| Some(word.bit(position))));
                self.register_file().store(DIRECTION, word.bit(DIRECTION_POSITION).zext(64));
            }
            Lahf => self.set_register(Register::AH, self.flags_word().zext(8)),
            Sahf => {
                let (byte, flags) = (self.register(Register::AH), self.state.flags);
                self.state.flags = (0..5).fold(flags, |flags, flag| flags.with(flag, byte.bit(POSITIONS[flag])));
            }
            Clc | Stc => self.state.flags = self.state.flags.with(CARRY, self.code.int(1, self.mnemonic() == Stc)),
            Cmc => self.state.flags = self.state.flags.with(CARRY, !self.state.flags.get(CARRY)?),
            Cld | Std => self.register_file().store(DIRECTION, self.code.int(64, self.mnemonic() == Std)),
            _ => return None,
        }
        Some(())
    }

    fn fill_with_sign(&mut self, bits: u8) {
        let fill = self.get(RAX, bits).sar(u64::from(bits) - 1);
        self.set(RDX, fill);
        self.state.sign_fill = Some((self.state.general[RAX], fill));
    }

    fn flags_word(&self) -> Term<'b> {
        let known = (0..6).filter_map(|flag| Some(self.state.flags.get(flag)?.zext(64) << u64::from(POSITIONS[flag])));
        known.fold(self.code.word(SET_FLAGS), |word, bit| word | bit)
    }
}
