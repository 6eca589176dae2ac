//! Every form of an instruction that the lifter's processor has, found by decoding all opcodes.

use anabranch_x86::iced::{Code, CpuidFeature, FlowControl, Instruction, Mnemonic, OpKind, Register};
use fastrand::Rng;
use std::collections::BTreeMap;

const FEATURES: [CpuidFeature; 27] = {
    use CpuidFeature::*;
    [
        INTEL8086,
        INTEL186,
        INTEL286,
        INTEL386,
        INTEL486,
        X64,
        FPU,
        FPU287,
        FPU387,
        CMOV,
        CX8,
        CMPXCHG16B,
        MMX,
        SSE,
        SSE2,
        SSE3,
        SSSE3,
        SSE4_1,
        SSE4_2,
        POPCNT,
        LZCNT,
        FXSR,
        TSC,
        CPUID,
        PAUSE,
        MULTIBYTENOP,
        CLFSH,
    ]
};

pub struct Form {
    pub bytes: Vec<u8>,
    pub instruction: Instruction,
}

impl Form {
    pub fn kinds(&self) -> impl Iterator<Item = OpKind> {
        (0..self.instruction.op_count()).map(|index| self.instruction.op_kind(index))
    }

    pub fn registers(&self) -> impl Iterator<Item = Register> {
        (0..).zip(self.kinds()).filter(|it| it.1 == OpKind::Register).map(|it| self.instruction.op_register(it.0))
    }

    pub fn has_memory(&self) -> bool {
        self.kinds().any(|it| it == OpKind::Memory)
    }

    /// Whether a program may have it, and can go on after it with its stack as it was.
    fn is_plain(&self) -> bool {
        let it = &self.instruction;
        let is_ours =
            it.cpuid_features().iter().all(|feature| FEATURES.contains(feature)) || it.mnemonic() == Mnemonic::Tzcnt;
        let is_usable = |it: Register| {
            it.is_gpr() && it.full_register() != Register::RSP
                || it.is_xmm()
                || it.is_mm()
                || it.is_st() && it != Register::ST7
        };
        is_ours
            // The decoder takes `rep xchg r8, rax` for a `pause`.
&& (it.mnemonic() != Mnemonic::Pause || self.bytes.len() == 2)
&& !it.is_invalid()
            && !it.is_privileged()
            && !it.is_stack_instruction()
            && it.flow_control() == FlowControl::Next
            && self.registers().all(is_usable)
            && (!self.has_memory()
                || matches!(it.memory_base(), Register::RSI | Register::R14) && it.memory_index() == Register::None)
    }
}

/// So many samples of each, with registers and again with memory. Memory is at 16 bytes from RSI or R14.
pub fn all(samples: usize) -> Vec<Form> {
    let (mut rng, mut found) = (Rng::with_seed(1), BTreeMap::<(Code, bool, bool), Vec<Form>>::new());
    let maps: [&[u8]; 4] = [&[], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]];
    let prefixes: [&[u8]; 5] = [&[], &[0x66], &[0xf2], &[0xf3], &[0x66, 0xf2]];
    for (prefix, map) in prefixes.into_iter().flat_map(|prefix| maps.map(|map| (prefix, map))) {
        for (opcode, modrm) in
            (0..=255).flat_map(|opcode| (0xc0..=0xff).chain((0x46..0x80).step_by(8)).map(move |it| (opcode, it)))
        {
            for rex in [&[][..], &[0x40 | rng.u8(..8)], &[0x48 | rng.u8(..8)]] {
                let mut bytes = [prefix, rex, map, &[opcode, modrm], &[0x10][..usize::from(modrm < 0xc0)]].concat();
                bytes.extend(
                    [if rng.bool() { rng.u8(..18) } else { rng.u8(..) }].into_iter().chain(rng.u64(..).to_le_bytes()),
                );
                let Some(instruction) = anabranch_x86::decode(&bytes, 0) else { continue };
                let is_prefix = map.is_empty()
                    && matches!(opcode, 0x0f | 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
                let repeats = instruction.has_rep_prefix() || instruction.has_repne_prefix();
                bytes.truncate(instruction.len());
                let form = Form { bytes, instruction };
                if form.is_plain() && !is_prefix && (!repeats || instruction.is_string_instruction()) {
                    found.entry((instruction.code(), form.has_memory(), repeats)).or_default().push(form);
                }
            }
        }
    }
    let choose = |mut forms: Vec<Form>| {
        rng.shuffle(&mut forms);
        // The last byte of a comparison of strings chooses among many operations.
        let count =
            if format!("{:?}", forms[0].instruction.mnemonic()).contains("str") { 8 * samples } else { samples };
        forms.into_iter().take(count)
    };
    found.into_values().flat_map(choose).collect()
}
