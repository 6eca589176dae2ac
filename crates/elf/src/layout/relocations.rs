//! Applies the relocations of one part to the image.

use super::*;
use crate::identify::dynamic;
use anabranch_ir::Bits;
use object::{ObjectSymbolTable, RelocationTarget};

const DT_RELRSZ: u32 = 35;
const DT_RELR: u32 = 36;

/// What a symbol stands for.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Address(u64),
    Bitcode(Symbol),
    /// An offset from the thread pointer.
    ThreadLocal(u64),
    Missing,
}

impl Image {
    fn target(&self, part: usize, symbol: &ElfSymbol64<LE>, bitcode: &dyn Fn(&str) -> Option<Symbol>) -> Target {
        let name = symbol.name().unwrap_or_default();
        let thread_local = self.thread_definitions.get(name).copied().filter(|_| symbol.is_global());
        if let Some(offset) = thread_local.or_else(|| self.placements[part].thread_offset_of(symbol)) {
            return Target::ThreadLocal(offset);
        }
        let shared = self.definitions.get(name).copied().filter(|_| symbol.is_global());
        let own = shared.or_else(|| self.placements[part].address_of(symbol)).map(Target::Address);
        let other = || bitcode(name).map(Target::Bitcode).or(symbol.is_weak().then_some(Target::Address(0)));
        own.or_else(|| other().filter(|_| symbol.is_undefined())).unwrap_or(Target::Missing)
    }

    fn set_word(&mut self, address: u64, target: Target, addend: i64) -> Option<()> {
        let value = if let Target::Address(it) = target { it.wrapping_add_signed(addend) } else { 0 };
        self.field(address, 8)?.copy_from_slice(&value.to_le_bytes());
        if let Target::Bitcode(symbol) = target {
            self.relocations.push(Relocation {
                offset: address - self.start,
                bits: Bits::ADDRESS,
                symbol,
                addend,
                relative_to: None,
            });
        }
        Some(())
    }

    /// `None` if it cannot be applied.
    fn relocate(&mut self, (address, is_code): (u64, bool), kind: u32, target: Target, addend: i64) -> Option<()> {
        let value = match (kind, target) {
            (elf::R_X86_64_NONE, _) => return Some(()),
            (
                elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX,
                Target::Address(_) | Target::Bitcode(_),
            ) => {
                let slot = self.append(&[], 8, 8).ok()?.start;
                self.set_word(slot, target, 0)?;
                slot.wrapping_sub(address)
            }
            (elf::R_X86_64_PC32 | elf::R_X86_64_PLT32, Target::Address(it)) if it != 0 || self.start < 1 << 31 => {
                it.wrapping_sub(address)
            }
            (elf::R_X86_64_32 | elf::R_X86_64_32S, Target::Address(it)) => it,
            (
                elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 | elf::R_X86_64_32 | elf::R_X86_64_32S | elf::R_X86_64_64,
                Target::Bitcode(symbol),
            ) if is_code => {
                self.references.insert(address, Some((symbol, addend)));
                return Some(());
            }
            (elf::R_X86_64_64, Target::Address(_) | Target::Bitcode(_)) => {
                return self.set_word(address, target, addend);
            }
            (elf::R_X86_64_GLOB_DAT | elf::R_X86_64_JUMP_SLOT, Target::Address(_) | Target::Bitcode(_)) => {
                return self.set_word(address, target, 0);
            }
            _ => return is_code.then(|| _ = self.references.insert(address, None)),
        };
        self.field(address, 4)?.copy_from_slice(&(value.wrapping_add_signed(addend) as u32).to_le_bytes());
        Some(())
    }

    /// Restates a relocation of a thread-local variable as a plain one. `own` is where the variables of its part start. The two words
    /// that `__tls_get_addr` takes add up to the offset from the thread pointer.
    fn restate_thread_local(&mut self, kind: u32, offset: u64, own: u64) -> Option<(u32, Target)> {
        let mut words = |words: &[u64]| {
            let bytes: Vec<_> = words.iter().flat_map(|it| it.to_le_bytes()).collect();
            Some((elf::R_X86_64_PC32, Target::Address(self.append(&bytes, 0, 8).ok()?.start)))
        };
        match kind {
            elf::R_X86_64_GOTTPOFF => words(&[offset]),
            elf::R_X86_64_TLSGD => words(&[offset, 0]),
            elf::R_X86_64_TLSLD => words(&[own, 0]),
            elf::R_X86_64_TPOFF32 => Some((elf::R_X86_64_32S, Target::Address(offset))),
            elf::R_X86_64_TPOFF64 => Some((elf::R_X86_64_64, Target::Address(offset))),
            elf::R_X86_64_DTPMOD64 => Some((elf::R_X86_64_64, Target::Address(own))),
            elf::R_X86_64_DTPOFF32 => Some((elf::R_X86_64_32S, Target::Address(offset.wrapping_sub(own)))),
            elf::R_X86_64_DTPOFF64 => Some((elf::R_X86_64_64, Target::Address(offset.wrapping_sub(own)))),
            _ => None,
        }
    }

    /// Adds `start` to each word that the table of packed relocations names. An even entry is an address, and an odd one has a bit for
    /// each of the 63 words that follow.
    fn relocate_packed(&mut self, file: &File, start: u64) -> Option<()> {
        let Some((table, size)) = dynamic(file, DT_RELR).zip(dynamic(file, DT_RELRSZ)).next() else { return Some(()) };
        let (table, mut next) = (self.field(start.checked_add(table)?, size as usize)?.to_vec(), start);
        for entry in table.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)) {
            let (first, bits, count) =
                if entry & 1 == 0 { (start.checked_add(entry)?, 1, 1) } else { (next, entry >> 1, 63) };
            for index in (0..count).filter(|it| bits >> it & 1 != 0) {
                let word = self.field(first.checked_add(8 * index)?, 8)?.first_chunk_mut()?;
                *word = u64::from_le_bytes(*word).wrapping_add(start).to_le_bytes();
            }
            next = first.checked_add(8 * count)?;
        }
        Some(())
    }

    /// Returns what it cannot link, if anything.
    pub(super) fn relocate_part(
        &mut self,
        part: usize,
        file: &File,
        bitcode: &dyn Fn(&str) -> Option<Symbol>,
    ) -> Option<String> {
        let (start, mut all) = (self.placements[part].start, Vec::new());
        if self.relocate_packed(file, start).is_none() {
            return Some("damaged relocations".into());
        }
        all.extend(
            file.dynamic_relocations()
                .into_iter()
                .flatten()
                .map(|(offset, it)| ((start.wrapping_add(offset), false), it)),
        );
        // Nothing unwinds machine code here, so its tables for that are left as they are.
        for section in file
            .sections()
            .filter(|it| !it.name().is_ok_and(|it| it.starts_with(".eh_frame") || it.starts_with(".gcc_except")))
        {
            let Some((addresses, is_code)) = self.placements[part].sections.get(&section.index().0) else { continue };
            all.extend(
                section.relocations().map(|(offset, it)| ((addresses.start.wrapping_add(offset), *is_code), it)),
            );
        }
        let symbols = if loaded(file).next().is_some() { file.dynamic_symbol_table() } else { file.symbol_table() };
        for (place, relocation) in all {
            let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
            let symbol = if let RelocationTarget::Symbol(index) = relocation.target() {
                symbols.and_then(|it| it.symbol_by_index(index).ok())
            } else {
                None
            };
            let (kind, target) = match r_type {
                elf::R_X86_64_RELATIVE => (elf::R_X86_64_64, Target::Address(start)),
                _ if symbol.is_some_and(|it| it.elf_symbol().st_type() == elf::STT_GNU_IFUNC) => {
                    (r_type, Target::Missing)
                }
                _ => (r_type, symbol.map_or(Target::Missing, |it| self.target(part, &it, bitcode))),
            };
            let own = self.placements[part].thread_start;
            let restated = match target {
                Target::ThreadLocal(offset) => self.restate_thread_local(kind, offset, own),
                Target::Missing if symbol.is_none() => self.restate_thread_local(kind, own, own),
                _ => None,
            };
            let (kind, target) = restated.unwrap_or((kind, target));
            if self.relocate(place, kind, target, relocation.addend()).is_none() {
                return Some(match r_type {
                    elf::R_X86_64_DTPMOD64..=elf::R_X86_64_TPOFF32 | elf::R_X86_64_TLSDESC => {
                        "a thread-local variable of the source, or a descriptor of one".into()
                    }
                    _ => format!(
                        "a relocation of type {r_type} for `{}`",
                        symbol.and_then(|it| it.name().ok()).unwrap_or_default()
                    ),
                });
            }
        }
        None
    }
}
