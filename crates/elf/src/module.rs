//! One file of machine code at its address, with what it tells of its functions.

use crate::identify::{File, dynamic, loaded};
use crate::unwind;
use anabranch_ir::names::demangle;
use anabranch_x86::iced::Instruction;
use object::read::elf::ProgramHeader;
use object::{
    LittleEndian as LE, Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget, SymbolKind, elf,
};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct Segment<'d> {
    pub start: u64,
    pub bytes: &'d [u8],
    /// Whether it is executed and never written.
    pub is_code: bool,
}

/// A function, or a part that a compiler has split off one.
#[derive(Clone, Default)]
pub struct Extent {
    pub end: u64,
    pub landing_pads: Vec<u64>,
}

#[derive(Default)]
pub struct Module<'d> {
    pub name: String,
    /// An address is this much greater than the file has it.
    pub bias: u64,
    pub is_user: bool,
    /// Whether the C library or the loader is in it.
    pub has_libc: bool,
    /// A library of the system's reads them only to restore them.
    pub may_read_float_flags: bool,
    pub segments: Vec<Segment<'d>>,
    pub names: BTreeMap<u64, String>,
    /// By their starts.
    pub extents: BTreeMap<u64, Extent>,
    /// The words that the loader sets to an address in this module, and those that it sets to a symbol's.
    pub relocated: BTreeMap<u64, u64>,
    pub imported: BTreeMap<u64, String>,
    /// The code that its data or its headers point to.
    pub pointed_to: BTreeSet<u64>,
    /// The file, if it may have debug information.
    pub file: Option<&'d [u8]>,
}

impl Segment<'_> {
    pub fn addresses(&self) -> Range<u64> {
        self.start..self.start + self.bytes.len() as u64
    }
}

impl<'d> Module<'d> {
    /// Of a program or a shared library.
    pub fn linked(name: String, file: &File<'d>, bias: u64) -> Self {
        let segment = |it: &elf::ProgramHeader64<LE>| Segment {
            start: bias + it.p_vaddr(LE),
            bytes: it.data(LE, file.data()).unwrap_or_default(),
            is_code: it.p_flags(LE) & (elf::PF_X | elf::PF_W) == elf::PF_X,
        };
        let (segments, extents) = (loaded(file).map(segment).collect(), unwind::extents(file, bias));
        let mut module = Self { name, bias, segments, extents, file: Some(file.data()), ..Self::default() };
        for symbol in file
            .dynamic_symbols()
            .chain(file.symbols())
            .filter(|it| it.kind() == SymbolKind::Text && !it.is_undefined())
        {
            module.name_function(bias.wrapping_add(symbol.address()), symbol.size(), symbol.name().unwrap_or_default());
        }
        for (offset, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let slot = bias.wrapping_add(offset);
            match (relocation.target(), relocation.flags()) {
                (RelocationTarget::Symbol(index), _) => {
                    let name = file.dynamic_symbol_table().and_then(|it| it.symbol_by_index(index).ok()?.name().ok());
                    module.imported.extend(name.map(|name| (slot, name.to_owned())));
                }
                (_, RelocationFlags::Elf { r_type: elf::R_X86_64_RELATIVE | elf::R_X86_64_IRELATIVE }) => {
                    module.relocated.insert(slot, bias.wrapping_add_signed(relocation.addend()));
                }
                _ => {}
            }
        }
        let data = loaded(file).filter(|it| it.p_flags(LE) & elf::PF_W != 0 || bias == 0).filter_map(|it| {
            let bytes = it.data(LE, file.data()).ok()?.get(it.p_vaddr(LE).wrapping_neg() as usize % 8..)?;
            Some(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)))
        });
        let headers = [elf::DT_INIT, elf::DT_FINI].into_iter().flat_map(|tag| dynamic(file, tag)).chain([file.entry()]);
        let all =
            data.flatten().chain(headers).map(|it| bias.wrapping_add(it)).chain(module.relocated.values().copied());
        module.pointed_to = all.filter(|&it| module.is_code(it)).collect();
        module
    }

    /// Of a function's names, that with the fewest underscores is the one that a user knows.
    pub fn name_function(&mut self, start: u64, size: u64, name: &str) {
        let (name, rank) =
            (demangle(name).unwrap_or_else(|| name.to_owned()), |it: &str| (it.starts_with('_'), it.len()));
        if !name.is_empty() && self.names.get(&start).is_none_or(|known| rank(&name) < rank(known)) {
            self.names.insert(start, name);
        }
        if size > 0 && self.extent_at(start).is_none() {
            self.extents.insert(start, Extent { end: start.saturating_add(size), ..Extent::default() });
        }
    }

    fn segment_at(&self, address: u64) -> Option<&Segment<'d>> {
        self.segments.iter().find(|it| it.addresses().contains(&address))
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.segment_at(address).is_some_and(|it| it.is_code)
    }

    /// Up to the end of their segment.
    pub fn bytes_from(&self, address: u64) -> &'d [u8] {
        self.segment_at(address).map_or(&[], |it| &it.bytes[(address - it.start) as usize..])
    }

    pub fn instruction_at(&self, address: u64) -> Option<Instruction> {
        anabranch_x86::decode(self.bytes_from(address), address).filter(|it| !it.is_invalid() && self.is_code(address))
    }

    /// What a word holds once it is loaded, if it is an address in this module.
    pub fn pointer_at(&self, address: u64) -> Option<u64> {
        let stored = || Some(u64::from_le_bytes(*self.bytes_from(address).first_chunk()?));
        let stored = || stored().map(|it| if self.is_code(it) { it } else { it.wrapping_add(self.bias) });
        self.relocated.get(&address).copied().or_else(stored)
    }

    pub fn extent_at(&self, address: u64) -> Option<(u64, &Extent)> {
        self.extents.range(..=address).next_back().map(|(&start, it)| (start, it)).filter(|it| address < it.1.end)
    }

    pub fn is_start(&self, address: u64) -> bool {
        self.extents.contains_key(&address) || self.names.contains_key(&address) && self.extent_at(address).is_none()
    }

    /// Whether a pointer to this address may be one to a function.
    pub fn may_be_start(&self, address: u64) -> bool {
        self.is_code(address) && (self.is_start(address) || self.extent_at(address).is_none())
    }

    /// The name of the function at an address, if it has one.
    pub fn name_at(&self, address: u64) -> Option<&str> {
        let (start, name) = self.names.range(..=address).next_back()?;
        self.extent_at(address).map_or(self.extent_at(*start).is_none(), |it| it.0 <= *start).then_some(name)
    }
}
