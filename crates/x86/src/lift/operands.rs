//! General registers, immediates and memory, as operands.

use super::*;
use crate::register_file::FS_BASE;
use iced_x86::{OpKind, Register};

/// An object lies further than this from the ends of its window, so an address this near to it names it too.
const NEAR: u64 = 4096;

fn is_high_byte(register: Register) -> bool {
    matches!(register, Register::AH | Register::CH | Register::DH | Register::BH)
}

impl<'b> Lifter<'b> {
    fn kinds(&self) -> impl Iterator<Item = (u32, OpKind)> {
        (0..self.instruction.op_count()).map(|index| (index, self.instruction.op_kind(index)))
    }

    fn registers(&self) -> impl Iterator<Item = Register> {
        self.kinds().filter(|it| it.1 == OpKind::Register).map(|it| self.instruction.op_register(it.0))
    }

    pub(super) fn has_memory(&self) -> bool {
        self.kinds().any(|it| it.1 == OpKind::Memory)
    }

    pub(super) fn has_vector(&self) -> bool {
        self.registers().any(|it| it.is_xmm() || it.is_mm())
    }

    pub(super) fn is_memory(&self, index: u32) -> bool {
        self.instruction.op_kind(index) == OpKind::Memory
    }

    /// Whether it names no segment, control or debug register, and does not go through GS.
    pub(super) fn has_plain_operands(&self) -> bool {
        self.registers().all(|it| it.is_gpr() || it.is_xmm() || it.is_mm() || it.is_st())
            && self.instruction.segment_prefix() != Register::GS
    }

    /// The fields of the instruction that name a symbol of the bitcode.
    pub(super) fn references(&self) -> impl Iterator<Item = (u64, Option<(Symbol, i64)>)> {
        let within = self.instruction.ip()..self.instruction.next_ip().max(self.instruction.ip());
        self.context.references.range(within).map(|(&field, &target)| (field, target))
    }

    /// What the immediate or the displacement names, if that is a symbol of the bitcode.
    fn reference(&self, of_immediate: bool, is_relative: bool) -> Option<Term<'b>> {
        let end = self.instruction.next_ip();
        let has_immediate = self.kinds().any(|it| matches!(it.1, OpKind::Immediate32 | OpKind::Immediate32to64));
        let has_long_immediate = self.kinds().any(|it| it.1 == OpKind::Immediate64);
        let is_immediate = |field| has_immediate && field + 4 == end || has_long_immediate;
        let (field, target) = self.references().find(|it| is_immediate(it.0) == of_immediate)?;
        let (symbol, addend) = target?;
        Some(self.code.constant(Constant::Address {
            symbol,
            offset: addend + if is_relative { (end - field) as i64 } else { 0 },
        }))
    }

    pub(super) fn immediate_address(&self) -> Option<Term<'b>> {
        self.reference(true, false)
    }

    pub(super) fn branch_target(&mut self) -> Term<'b> {
        match self.instruction.op0_kind() {
            OpKind::Register | OpKind::Memory => self.read(0).zext(64),
            _ => self.reference(false, true).unwrap_or_else(|| self.code.word(self.instruction.near_branch_target())),
        }
    }

    /// The low bits of a general register.
    pub(super) fn get(&self, number: usize, bits: u8) -> Term<'b> {
        self.state.low_parts[number].filter(|low| low.bits >= bits).unwrap_or(self.state.general[number]).zext(bits)
    }

    /// A value of 32 bits clears the upper half, and a narrower one leaves the rest.
    pub(super) fn set(&mut self, number: usize, value: Term<'b>) {
        if value.bits >= 32 {
            return self.state.set_general(number, value.zext(64));
        }
        self.state.general[number] = self.state.general[number] & u64::MAX << value.bits | value.zext(64);
        self.state.low_parts[number] = Some(value);
    }

    pub(super) fn register(&self, register: Register) -> Term<'b> {
        let number = register.full_register().number();
        if is_high_byte(register) {
            self.state.general[number].slice(8, 8)
        } else {
            self.get(number, 8 * register.size() as u8)
        }
    }

    pub(super) fn set_register(&mut self, register: Register, value: Term<'b>) {
        let number = register.full_register().number();
        match is_high_byte(register) {
            true => self.state.set_general(number, self.state.general[number] & !0xff00 | value.zext(64) << 8),
            false => self.set(number, value),
        }
    }

    /// The sum that the memory operand spells, in so many bits, without its segment.
    pub(super) fn effective_address(&self, bits: u8) -> Term<'b> {
        let instruction = &self.instruction;
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let is_short = base == Register::EIP || base.is_gpr32() || index.is_gpr32();
        let width = if is_short { bits.min(32) } else { bits };
        let part = |it: Register| it.is_gpr().then(|| self.get(it.full_register().number(), width));
        let scaled = part(index).map(|it| it << u64::from(instruction.memory_index_scale().ilog2()));
        let sum = part(base).into_iter().chain(scaled).reduce(|a, b| a + b);
        let displacement = instruction.memory_displacement64();
        let symbol = self.reference(false, instruction.is_ip_rel_memory_operand()).map(|it| it.zext(width));
        let address = match (sum, symbol) {
            (Some(sum), Some(symbol)) => sum + symbol,
            (None, Some(symbol)) => symbol,
            (Some(sum), None) if (base, index, width) == (Register::RSP, Register::None, 64) => {
                sum.offset(displacement as i64)
            }
            (Some(sum), None) => sum + displacement,
            (None, None) => self.code.int(width, displacement),
        };
        address.zext(bits)
    }

    pub(super) fn address(&mut self) -> Term<'b> {
        let instruction = self.instruction;
        let displacement = instruction.memory_displacement64() as i64;
        let is_near = displacement.unsigned_abs() < NEAR && instruction.memory_base().is_gpr64();
        let address = if is_near && self.references().next().is_none() {
            self.instruction.set_memory_displacement64(0);
            let sum = self.effective_address(64);
            self.instruction = instruction;
            if instruction.segment_prefix() == Register::FS {
                sum + displacement as u64
            } else {
                sum.offset(displacement)
            }
        } else {
            self.effective_address(64)
        };
        match instruction.segment_prefix() {
            Register::FS => self.register_file().load(FS_BASE, 64) + address,
            _ => address,
        }
    }

    /// That of a register or of memory. An immediate has the width of the first operand.
    pub(super) fn width(&self, index: u32) -> u8 {
        match self.instruction.op_kind(index) {
            OpKind::Register => (8 * self.instruction.op_register(index).size()) as u8,
            OpKind::Memory => (8 * self.instruction.memory_size().size()) as u8,
            _ if index > 0 => self.width(0).min(64),
            _ => 8 * self.instruction.stack_pointer_increment().unsigned_abs() as u8,
        }
    }

    pub(super) fn read(&mut self, index: u32) -> Term<'b> {
        let bits = self.width(index);
        match self.instruction.op_kind(index) {
            OpKind::Register => self.register(self.instruction.op_register(index)),
            OpKind::Memory => self.address().load(0, bits),
            _ => {
                self.immediate_address().unwrap_or_else(|| self.code.word(self.instruction.immediate(index))).zext(bits)
            }
        }
    }

    pub(super) fn write(&mut self, index: u32, value: Term<'b>) {
        if !self.is_memory(index) {
            return self.set_register(self.instruction.op_register(index), value);
        }
        self.address().store(0, value);
        let it = &self.instruction;
        if (it.memory_base(), it.memory_index(), it.memory_displacement64()) == (Register::RSP, Register::None, 0) {
            self.state.written_top = Some(self.state.general[RSP]);
        }
    }

    /// The last operand, which is a byte.
    pub(super) fn control_byte(&self) -> usize {
        self.instruction.immediate8().into()
    }

    pub fn push(&mut self, value: Term<'b>) {
        let top = self.state.general[RSP].offset(-i64::from(value.bits / 8));
        top.store(0, value);
        self.state.set_general(RSP, top);
        self.state.written_top = Some(top);
    }

    pub fn pop(&mut self, bits: u8) -> Term<'b> {
        let top = self.state.general[RSP];
        self.state.set_general(RSP, top.offset((bits / 8).into()));
        top.load(0, bits)
    }
}
