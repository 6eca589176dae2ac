//! What the processor tells of itself, its control registers, and the instructions that change nothing.

use super::*;
use crate::register_file::{VECTORS, X87_CODES, X87_TOP};

/// What `cpuid` answers for each leaf, in EAX, EBX, ECX and EDX. It names exactly the features that the lifter has. The
/// vendor is AMD, since glibc asks a vendor that it does not know for no features at all.
const LEAVES: [(u64, [u64; 4]); 7] = [
    (0, [1, 0x6874_7541, 0x444d_4163, 0x6974_6e65]),
    // SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2 and POPCNT. The x87, RDTSC, CMPXCHG8B, CMOV, MMX, FXSR, SSE and SSE2.
    (
        1,
        [0x0010_0f00, 0x0001_0800, 1 | 1 << 9 | 1 << 13 | 3 << 19 | 1 << 23, 1 | 1 << 4 | 1 << 8 | 1 << 15 | 0xf << 23],
    ),
    (0x8000_0000, [0x8000_0008, 0, 0, 0]),
    // LAHF and LZCNT. SYSCALL and the 64-bit mode.
    (0x8000_0001, [0, 0, 1 | 1 << 5, 1 << 11 | 1 << 29]),
    // Caches of 32 KiB, 512 KiB and 8 MiB, with lines of 64 bytes.
    (0x8000_0005, [0, 0, 0x2008_0140, 0x2008_0140]),
    (0x8000_0006, [0, 0, 0x0200_6140, 0x0040_8140]),
    (0x8000_0008, [0x3030, 0, 0, 0]),
];
/// The parts of the float environment, each as its lowest bit and its width.
pub const MXCSR: (u8, u8) = (0, 16);
pub const CONTROL_WORD: (u8, u8) = (16, 16);
pub const X87_FLAGS: (u8, u8) = (32, 6);

impl<'b> Lifter<'b> {
    pub(super) fn processor(&mut self) -> Option<()> {
        use Mnemonic::*;
        let is_users = self.code.int(1, self.context.is_users);
        match self.mnemonic() {
            // Without a shadow stack, the instructions that read it do nothing.
            Nop | Reservednop | Pause | Endbr64 | Endbr32 | Rdsspd | Rdsspq | Lfence | Sfence | Emms | Wait | Fnop => {}
            Prefetchnta | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetch | Prefetchw => {}
            Clflush => _ = self.address().load(0, 8),
            Mfence => self.code.push(Inst::Fence { order: MemoryOrder::Sequential }),
            Cpuid => {
                self.code.ask(Service::Identify, is_users);
                let leaf = self.get(RAX, 32);
                for (index, number) in [RAX, RBX, RCX, RDX].into_iter().enumerate() {
                    let choose = |other, &(it, answer): &(u64, [u64; 4])| {
                        leaf.equals(it).select(leaf.like(answer[index]), other)
                    };
                    self.set(number, LEAVES.iter().fold(leaf.like(0), choose));
                }
            }
            Rdtsc => {
                let count = self.code.ask(Service::ReadTimestamp, is_users);
                self.set(RAX, count.zext(32));
                self.set(RDX, count.slice(32, 32));
            }
            Stmxcsr => self.write(0, self.environment(MXCSR).zext(32)),
            Ldmxcsr => {
                let value = self.read(0);
                self.set_environment(&[(MXCSR, value)]);
            }
            Fxsave | Fxsave64 => self.save_state(),
            Fxrstor | Fxrstor64 => self.restore_state(),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn environment(&self, (low, bits): (u8, u8)) -> Term<'b> {
        self.code.ask(Service::GetFloatEnvironment, self.code.word(0)).slice(low, bits)
    }

    pub(super) fn set_environment(&self, parts: &[((u8, u8), Term<'b>)]) {
        let replace = |all: Term<'b>, &((low, bits), value): &((u8, u8), Term<'b>)| {
            all & !(((1 << bits) - 1) << low) | value.zext(bits).zext(64) << u64::from(low)
        };
        self.code.ask(Service::SetFloatEnvironment, parts.iter().fold(self.environment((0, 64)), replace));
    }

    fn state_area(&mut self) -> Term<'b> {
        let area = self.address();
        self.code.push(Inst::CheckAlignment { faults: true, align: 16, address: area.operand });
        self.write_back();
        self.state.halves.clear();
        area
    }

    fn copy_vectors(&self, to: Term<'b>, from: Term<'b>) {
        let length = self.code.word(256).operand;
        self.code.push(Inst::Copy { may_overlap: true, to: to.operand, from: from.operand, length });
    }

    /// The tags of the x87 are not kept, so it says that all registers are empty.
    fn save_state(&mut self) {
        let (area, file) = (self.state_area(), self.register_file());
        area.store(0, self.status_word().concat(self.environment(CONTROL_WORD)).zext(64));
        area.store(24, self.environment(MXCSR).zext(64) | 0xffff << 32);
        (0..8).for_each(|index| area.store(32 + 16 * index as i64, self.st(index)));
        self.copy_vectors(area.offset(160), file.offset(VECTORS));
    }

    fn restore_state(&mut self) {
        let (area, file) = (self.state_area(), self.register_file());
        let status = area.load(2, 16);
        self.set_environment(&[(CONTROL_WORD, area.load(0, 16)), (X87_FLAGS, status), (MXCSR, area.load(24, 16))]);
        file.store(X87_TOP, status.slice(11, 3).zext(64));
        file.store(X87_CODES, status & 0x4700);
        (0..8).for_each(|index| self.set_st(index, area.load(32 + 16 * index as i64, 80)));
        self.copy_vectors(file.offset(VECTORS), area.offset(160));
    }
}
