//! Guesses where a computed jump goes, from the tables that compilers make for `switch` and for the addresses of labels.

use crate::module::Module;
use anabranch_x86::iced::{Instruction, Mnemonic, OpKind, Register};
use std::collections::BTreeSet;
use std::ops::Range;

/// How many instructions before a jump may have computed its target.
const WINDOW: usize = 8;
const MOST_ENTRIES: u64 = 4096;
/// How far a function is taken to go on after the jump, if nothing tells its end.
const REACH: u64 = 16 << 10;

/// The address that an instruction puts into a register or onto the stack, if it is a constant.
pub fn address_taken(instruction: &Instruction) -> Option<u64> {
    match (instruction.mnemonic(), instruction.op_kind(instruction.op_count().saturating_sub(1))) {
        (Mnemonic::Lea, _) if instruction.is_ip_rel_memory_operand() => Some(instruction.memory_displacement64()),
        (Mnemonic::Mov | Mnemonic::Push, OpKind::Immediate32 | OpKind::Immediate32to64) => {
            Some(instruction.immediate32().into())
        }
        _ => None,
    }
}

/// The instructions of a function, in the order of their addresses.
pub struct Sweep<'m> {
    module: &'m Module<'m>,
    pub addresses: Range<u64>,
    instructions: Vec<Instruction>,
    /// Every address that it takes. A table ends where the next of these lies.
    taken: BTreeSet<u64>,
}

impl<'m> Sweep<'m> {
    /// `entry` is that of the function which has the jump.
    pub fn around(module: &'m Module<'m>, entry: u64, jump: u64) -> Self {
        let addresses = module.extent_at(jump).map_or(entry.min(jump)..jump + REACH, |(start, it)| start..it.end);
        let first = module.instruction_at(addresses.start);
        let all = std::iter::successors(first, |last| module.instruction_at(last.next_ip()));
        let instructions: Vec<_> = all.take_while(|it| it.ip() < addresses.end).collect();
        let taken = instructions.iter().filter_map(|it| address_taken(it).or_else(|| absolute_table(it))).collect();
        Self { module, addresses, instructions, taken }
    }

    fn position(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, Instruction::ip).ok()
    }

    /// The constant that was last put into a register, in the order of the addresses.
    fn constant_in(&self, register: Register, before: usize) -> Option<u64> {
        let sets =
            |it: &&Instruction| it.op0_kind() == OpKind::Register && it.op0_register().full_register() == register;
        self.instructions[..before]
            .iter()
            .rev()
            .filter(sets)
            .find_map(address_taken)
            .filter(|&it| !self.module.bytes_from(it).is_empty())
    }

    /// The targets in this function, up to the first entry that leads to no code at all.
    fn entries(&self, table: u64, size: u64, target: impl Fn(u64) -> Option<u64>) -> Vec<u64> {
        let end = self.taken.range(table + 1..).next().map_or(u64::MAX, |&next| next).min(table + size * MOST_ENTRIES);
        let targets = (table..end).step_by(size as usize).map_while(target).take_while(|&it| self.module.is_code(it));
        targets.filter(|&it| self.position(it).is_some()).collect()
    }

    pub fn targets(&self, jump: u64) -> BTreeSet<u64> {
        let (Some(at), mut constants) = (self.position(jump), BTreeSet::new()) else { return BTreeSet::new() };
        let mut has_index = false;
        for (index, it) in self.instructions[..=at].iter().enumerate().rev().take(WINDOW) {
            let registers =
                [it.memory_base(), it.op0_register(), it.op1_register()].into_iter().filter(|it| it.is_gpr64());
            constants
                .extend(registers.filter_map(|register| self.constant_in(register, index)).chain(absolute_table(it)));
            has_index |= it.memory_index() != Register::None;
        }
        let (labels, tables): (Vec<u64>, Vec<u64>) =
            constants.into_iter().filter(|_| has_index).partition(|it| self.addresses.contains(it));
        let mut targets = BTreeSet::new();
        for table in tables {
            targets.extend(self.entries(table, 8, |entry| self.module.pointer_at(entry)));
            for base in labels.iter().chain([&table]) {
                let distance = |entry| Some(i32::from_le_bytes(*self.module.bytes_from(entry).first_chunk()?).into());
                targets.extend(self.entries(table, 4, |entry| Some(base.wrapping_add_signed(distance(entry)?))));
            }
        }
        // Threaded code keeps the addresses of its labels anywhere.
        let inner = self.addresses.start + 1..self.addresses.end.max(self.addresses.start + 1);
        let labels = self.module.pointed_to.range(inner.clone()).chain(self.taken.range(inner));
        if targets.is_empty() || !self.taken.range(self.addresses.clone()).all(|&it| it == self.addresses.start) {
            targets.extend(labels.filter(|&&it| self.position(it).is_some()));
        }
        targets
    }
}

fn absolute_table(instruction: &Instruction) -> Option<u64> {
    (instruction.memory_base() == Register::None && instruction.memory_index_scale() == 8)
        .then(|| instruction.memory_displacement64())
}
