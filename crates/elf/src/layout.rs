//! Links objects and shared libraries into one image, whose undefined symbols are those of a program in bitcode.

use crate::identify::{self, File, Form, dynamic, loaded};
use crate::{Error, Result};
use anabranch_ir::{Bits, References, Relocation, Symbol};
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfSymbol64, ProgramHeader};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget,
    SectionFlags, SectionIndex, elf,
};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

/// In MiB. Each address in the image must be within reach of 32 bits from each other.
const LARGEST: u64 = 1024;
/// The section that has an object's bitcode, if it has any.
const BITCODE: &str = ".llvm.lto";

const DT_RELR: u32 = 36;

/// An object or a shared library.
#[derive(Clone)]
pub struct Part {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// The parts of a file that have only machine code: the file itself, or the members of an archive.
pub fn members(Part { path, bytes }: &Part) -> Vec<Part> {
    let all: Vec<_> = match ArchiveFile::parse(&**bytes) {
        Ok(archive) => {
            let member = |it: object::read::archive::ArchiveMember| {
                let name = format!("{}({})", path.display(), String::from_utf8_lossy(it.name()));
                Some(Part { path: name.into(), bytes: it.data(&**bytes).ok()?.to_vec() })
            };
            archive.members().flatten().filter_map(member).collect()
        }
        Err(_) => vec![Part { path: path.clone(), bytes: bytes.clone() }],
    };
    all.into_iter()
        .filter(|it| File::parse(&*it.bytes).is_ok_and(|file| file.section_by_name(BITCODE).is_none()))
        .collect()
}

/// The symbols that other files can see, or that it needs of them.
pub(crate) fn public<'d, 'f>(file: &'f File<'d>) -> impl Iterator<Item = ElfSymbol64<'d, 'f, LE>> {
    let is_linked = loaded(file).next().is_some();
    (if is_linked { file.dynamic_symbols() } else { file.symbols() })
        .filter(|it| it.is_global() && it.name().is_ok_and(|it| !it.is_empty()))
}

pub fn exports(parts: &[Part], name: &str) -> bool {
    parts
        .iter()
        .filter_map(|it| File::parse(&*it.bytes).ok())
        .any(|file| public(&file).any(|it| !it.is_undefined() && it.name() == Ok(name)))
}

/// The symbols that the parts need and do not define.
pub fn imports(parts: &[Part]) -> Vec<String> {
    let files: Vec<_> = parts.iter().filter_map(|it| File::parse(&*it.bytes).ok()).collect();
    let mut is_needed = BTreeMap::new();
    for symbol in files.iter().flat_map(public).filter(|it| !it.is_undefined() || !it.is_weak()) {
        *is_needed.entry(symbol.name().unwrap_or_default()).or_insert(true) &= symbol.is_undefined();
    }
    is_needed.into_iter().filter(|it| it.1 && it.0 != "_GLOBAL_OFFSET_TABLE_").map(|it| it.0.to_owned()).collect()
}

/// What a symbol stands for.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Address(u64),
    Bitcode(Symbol),
    Missing,
}

/// Where one part lies. A shared library has no sections here, since it is placed as a whole.
pub(crate) struct Placement {
    pub start: u64,
    pub sections: BTreeMap<usize, (Range<u64>, bool)>,
}

#[derive(Default)]
pub(crate) struct Image {
    pub start: u64,
    pub bytes: Vec<u8>,
    pub placements: Vec<Placement>,
    pub definitions: BTreeMap<String, u64>,
    pub relocations: Vec<Relocation>,
    pub references: References,
    pub constructors: Vec<u64>,
}

impl Placement {
    pub fn address_of(&self, symbol: &ElfSymbol64<LE>) -> Option<u64> {
        match symbol.section_index() {
            _ if symbol.is_undefined() || symbol.elf_symbol().st_type() == elf::STT_TLS => None,
            Some(SectionIndex(index)) if !self.sections.is_empty() => {
                self.sections.get(&index)?.0.start.checked_add(symbol.address())
            }
            Some(_) => self.start.checked_add(symbol.address()),
            None => Some(symbol.address()).filter(|_| !symbol.is_common()),
        }
    }
}

/// Whether code has an address in 32 bits, and so must lie low.
pub(crate) fn needs_low_addresses(file: &File) -> bool {
    let mut relocations = file.sections().filter(|it| flags(it) & elf::SHF_ALLOC != 0).flat_map(|it| it.relocations());
    relocations.any(|it| matches!(it.1.flags(), RelocationFlags::Elf { r_type: elf::R_X86_64_32 | elf::R_X86_64_32S }))
}

fn flags<'d>(section: &impl ObjectSection<'d>) -> u32 {
    if let SectionFlags::Elf { sh_flags } = section.flags() { sh_flags as u32 } else { 0 }
}

impl Image {
    fn append(&mut self, bytes: &[u8], size: u64, align: u64) -> Result<Range<u64>> {
        let start = (self.bytes.len() as u64).next_multiple_of(align.clamp(1, 4096));
        let end = start
            .checked_add(size.max(bytes.len() as u64))
            .filter(|&end| end <= LARGEST << 20)
            .ok_or(Error::TooLarge(LARGEST))?;
        self.bytes.resize(start as usize, 0);
        self.bytes.extend(bytes);
        self.bytes.resize(end as usize, 0);
        Ok(self.start + start..self.start + end)
    }

    fn field(&mut self, address: u64, size: usize) -> Option<&mut [u8]> {
        self.bytes.get_mut(address.checked_sub(self.start)? as usize..)?.get_mut(..size)
    }

    fn place(&mut self, file: &File) -> Result<()> {
        let mut placement = Placement { start: self.append(&[], 0, 4096)?.start, sections: BTreeMap::new() };
        for segment in loaded(file) {
            let gap = (placement.start + segment.p_vaddr(LE)).saturating_sub(self.start + self.bytes.len() as u64);
            self.append(&[], gap, 1)?;
            self.append(segment.data(LE, file.data()).unwrap_or_default(), segment.p_memsz(LE), 1)?;
        }
        for section in file
            .sections()
            .filter(|it| loaded(file).next().is_none() && flags(it) & (elf::SHF_ALLOC | elf::SHF_TLS) == elf::SHF_ALLOC)
        {
            let is_code = flags(&section) & (elf::SHF_EXECINSTR | elf::SHF_WRITE) == elf::SHF_EXECINSTR;
            let addresses = self.append(section.data().unwrap_or_default(), section.size(), section.align())?;
            placement.sections.insert(section.index().0, (addresses, is_code));
        }
        for symbol in public(file) {
            let address = if symbol.is_common() {
                Some(self.append(&[], symbol.size(), 16)?.start)
            } else {
                placement.address_of(&symbol)
            };
            let name = symbol.name().unwrap_or_default();
            if let Some(address) = address
                .filter(|_| !self.definitions.contains_key(name) || !symbol.is_weak() && !placement.sections.is_empty())
            {
                self.definitions.insert(name.to_owned(), address);
            }
        }
        self.placements.push(placement);
        Ok(())
    }

    fn target(&self, part: usize, symbol: &ElfSymbol64<LE>, bitcode: &dyn Fn(&str) -> Option<Symbol>) -> Target {
        let name = symbol.name().unwrap_or_default();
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

    /// Returns what it cannot link, if anything.
    fn relocate_part(&mut self, part: usize, file: &File, bitcode: &dyn Fn(&str) -> Option<Symbol>) -> Option<String> {
        let (start, mut all) = (self.placements[part].start, Vec::new());
        if dynamic(file, DT_RELR).next().is_some() {
            return Some("packed relocations".into());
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
            if self.relocate(place, kind, target, relocation.addend()).is_none() {
                return Some(match r_type {
                    elf::R_X86_64_DTPMOD64..=elf::R_X86_64_TPOFF32 | elf::R_X86_64_TLSDESC => {
                        "thread-local variables".into()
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

    fn gather_constructors(&mut self, part: usize, file: &File) {
        let placement = &self.placements[part];
        let arrays = file.sections().filter(|it| it.name().is_ok_and(|it| it.starts_with(".init_array"))).map(|it| {
            let start = placement
                .sections
                .get(&it.index().0)
                .map_or(placement.start.wrapping_add(it.address()), |it| it.0.start);
            start..start.saturating_add(it.size())
        });
        let slots: Vec<_> = arrays.flat_map(|it| it.step_by(8).take(self.bytes.len())).collect();
        let words: Vec<_> = slots
            .into_iter()
            .filter_map(|slot| Some(u64::from_le_bytes(*self.field(slot, 8)?.first_chunk()?)))
            .collect();
        self.constructors.extend(words);
    }

    /// `bitcode` gives the symbol of the program that has a name.
    pub fn link(parts: &[Part], start: u64, bitcode: &dyn Fn(&str) -> Option<Symbol>) -> Result<Self> {
        let files = parts.iter().map(|it| identify::parse(&it.path, &it.bytes)).collect::<Result<Vec<_>>>()?;
        let mut image = Self { start, ..Self::default() };
        files.iter().try_for_each(|file| image.place(file))?;
        for (index, (part, file)) in parts.iter().zip(&files).enumerate().rev() {
            let is_program = identify::form(&part.path, &part.bytes)? == Form::Executable;
            if let Some(what) =
                is_program.then(|| "an entry point".to_owned()).or_else(|| image.relocate_part(index, file, bitcode))
            {
                return Err(Error::Unlinkable { path: part.path.clone(), what });
            }
            image.gather_constructors(index, file);
        }
        Ok(image)
    }
}
