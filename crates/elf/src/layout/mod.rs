//! Links objects and shared libraries into one image, whose undefined symbols are those of a program in bitcode.

mod relocations;

use crate::identify::{self, File, Form, loaded};
use crate::thread_locals::ThreadLocals;
use crate::{Error, Result};
use anabranch_ir::{Global, References, Relocation, Symbol};
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfSymbol64, ProgramHeader};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, RelocationFlags, SectionFlags, SectionIndex, elf,
};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

/// In MiB. Each address in the image must be within reach of 32 bits from each other.
const LARGEST: u64 = 1024;
/// The section that has an object's bitcode, if it has any.
const BITCODE: &str = ".llvm.lto";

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

/// Where one part lies. A shared library has no sections here, since it is placed as a whole.
pub(crate) struct Placement {
    pub start: u64,
    pub sections: BTreeMap<usize, (Range<u64>, bool)>,
    /// The offsets from the thread pointer of all its thread-local variables, and of each section that has some.
    thread_start: u64,
    thread_sections: BTreeMap<usize, u64>,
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
    pub thread_locals: ThreadLocals,
    thread_definitions: BTreeMap<String, u64>,
}

impl Placement {
    fn thread_offset_of(&self, symbol: &ElfSymbol64<LE>) -> Option<u64> {
        let section = self.thread_sections.get(&symbol.section_index()?.0).copied();
        let start = section.or((symbol.elf_symbol().st_type() == elf::STT_TLS).then_some(self.thread_start))?;
        Some(start.wrapping_add(symbol.address()))
    }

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
        let (start, thread_start) = (self.append(&[], 0, 4096)?.start, self.thread_locals.next());
        let mut placement =
            Placement { start, sections: BTreeMap::new(), thread_start, thread_sections: BTreeMap::new() };
        for segment in file.elf_program_headers().iter().filter(|it| it.p_type(LE) == elf::PT_TLS) {
            let template = start.wrapping_add(segment.p_vaddr(LE));
            self.thread_locals.add(template..template.saturating_add(segment.p_filesz(LE)), segment.p_memsz(LE));
        }
        for segment in loaded(file) {
            let gap = (placement.start + segment.p_vaddr(LE)).saturating_sub(self.start + self.bytes.len() as u64);
            self.append(&[], gap, 1)?;
            self.append(segment.data(LE, file.data()).unwrap_or_default(), segment.p_memsz(LE), 1)?;
        }
        for section in file.sections().filter(|it| loaded(file).next().is_none() && flags(it) & elf::SHF_ALLOC != 0) {
            let is_code = flags(&section) & (elf::SHF_EXECINSTR | elf::SHF_WRITE) == elf::SHF_EXECINSTR;
            let addresses = self.append(section.data().unwrap_or_default(), section.size(), section.align())?;
            if flags(&section) & elf::SHF_TLS != 0 {
                placement
                    .thread_sections
                    .insert(section.index().0, self.thread_locals.add(addresses.clone(), section.size()));
            }
            placement.sections.insert(section.index().0, (addresses, is_code));
        }
        if self.thread_locals.end() > LARGEST << 20 {
            return Err(Error::TooLarge(LARGEST));
        }
        for symbol in public(file) {
            let address = if symbol.is_common() {
                Some(self.append(&[], symbol.size(), 16)?.start)
            } else {
                placement.address_of(&symbol)
            };
            let name = symbol.name().unwrap_or_default();
            if let Some(offset) = placement.thread_offset_of(&symbol) {
                self.thread_definitions.entry(name.to_owned()).or_insert(offset);
            }
            if let Some(address) = address
                .filter(|_| !self.definitions.contains_key(name) || !symbol.is_weak() && !placement.sections.is_empty())
            {
                self.definitions.insert(name.to_owned(), address);
            }
        }
        self.placements.push(placement);
        Ok(())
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

    /// Gives the register file the room and the first values of the thread-local variables.
    pub fn add_thread_locals(&self, file: &mut Global) {
        (file.size, file.align) = (self.thread_locals.end(), crate::thread_locals::ALIGN as _);
        for (template, to) in self.thread_locals.templates() {
            let offsets = template.start.wrapping_sub(self.start)..template.end.wrapping_sub(self.start);
            file.bytes.resize(*to as usize, 0);
            file.bytes.extend(self.bytes.get(offsets.start as usize..offsets.end as usize).unwrap_or_default());
            let inside = self.relocations.iter().filter(|it| offsets.contains(&it.offset));
            file.relocations.extend(inside.map(|it| Relocation { offset: it.offset - offsets.start + to, ..*it }));
        }
        file.bytes.truncate(file.size as usize);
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
