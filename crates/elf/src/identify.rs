//! What kind of binary file some bytes are.

use crate::{Error, Result};
use object::read::elf::{Dyn, ElfFile64, FileHeader, ProgramHeader};
use object::{Architecture, LittleEndian as LE, Object, elf};
use std::path::Path;

pub(crate) type File<'d> = ElfFile64<'d, LE>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Executable,
    SharedLibrary,
    Object,
}

/// What a file is, if its first bytes are those of a program for another system.
pub fn foreign_format(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [b'M', b'Z', ..] if bytes.contains(&0) => "a program for Windows",
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => "a program for macOS",
        [0xca, 0xfe, 0xba, 0xbe, ..] => "a class of Java or a program for macOS",
        [0, b'a', b's', b'm', ..] => "a module of WebAssembly",
        _ => return None,
    })
}

pub(crate) fn parse<'d>(path: &Path, bytes: &'d [u8]) -> Result<File<'d>> {
    let (damaged, foreign) =
        (|| Error::Damaged(path.into()), |what: &str| Error::Foreign { path: path.into(), what: what.into() });
    let processor = match object::File::parse(bytes).map_err(|_| damaged())?.architecture() {
        Architecture::X86_64 => None,
        Architecture::I386 | Architecture::X86_64_X32 => Some("32-bit x86".to_owned()),
        Architecture::Aarch64 => Some("64-bit ARM".to_owned()),
        Architecture::Arm => Some("32-bit ARM".to_owned()),
        Architecture::Unknown => Some("another processor".to_owned()),
        other => Some(format!("{other:?}")),
    };
    if let Some(processor) = processor {
        return Err(foreign(&format!("built for {processor}")));
    }
    let file = File::parse(bytes).map_err(|_| damaged())?;
    if !matches!(file.elf_header().e_ident().os_abi, elf::ELFOSABI_SYSV | elf::ELFOSABI_GNU) {
        return Err(foreign("built for another operating system"));
    }
    if file.elf_header().e_type(LE) == elf::ET_CORE {
        return Err(foreign("a core dump"));
    }
    let is_sound = |it: &elf::ProgramHeader64<LE>| {
        let end = it.p_vaddr(LE).checked_add(it.p_memsz(LE));
        it.data(LE, bytes).is_ok() && it.p_filesz(LE) <= it.p_memsz(LE) && end.is_some_and(|end| end < 1 << 47)
    };
    if loaded(&file).all(is_sound) { Ok(file) } else { Err(damaged()) }
}

pub(crate) fn loaded<'d>(file: &File<'d>) -> impl Iterator<Item = &'d elf::ProgramHeader64<LE>> + use<'d> {
    file.elf_program_headers().iter().filter(|it| it.p_type(LE) == elf::PT_LOAD)
}

/// The values of the dynamic section that have a tag.
pub(crate) fn dynamic<'d>(file: &File<'d>, tag: u32) -> impl Iterator<Item = u64> + use<'d> {
    let entries = file.elf_program_headers().iter().find_map(|it| it.dynamic(LE, file.data()).ok()?);
    entries.into_iter().flatten().filter(move |it| it.tag32(LE) == Some(tag)).map(|it| it.d_val(LE))
}

/// The same for those that are texts.
pub(crate) fn dynamic_texts(file: &File, tag: u32) -> Vec<String> {
    let text = |offset: u64| {
        let address = dynamic(file, elf::DT_STRTAB).next()?.checked_add(offset)?;
        let rest = loaded(file)
            .find_map(|it| it.data(LE, file.data()).ok()?.get(address.checked_sub(it.p_vaddr(LE))? as usize..))?;
        Some(std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_string_lossy().into_owned())
    };
    dynamic(file, tag).filter_map(text).collect()
}

pub(crate) fn loader(file: &File) -> Option<String> {
    let path = file.elf_program_headers().iter().find_map(|it| it.interpreter(LE, file.data()).ok()?)?;
    Some(String::from_utf8_lossy(path).into_owned())
}

/// For bytes that start as those of an ELF file do.
pub fn form(path: &Path, bytes: &[u8]) -> Result<Form> {
    let file = parse(path, bytes)?;
    let is_marked = dynamic(&file, elf::DT_FLAGS_1).any(|flags| flags & u64::from(elf::DF_1_PIE) != 0);
    let has_name = dynamic(&file, elf::DT_SONAME).next().is_some();
    Ok(match file.elf_header().e_type(LE) {
        elf::ET_REL => Form::Object,
        _ if loaded(&file).next().is_none() => return Err(Error::Damaged(path.into())),
        elf::ET_DYN if !is_marked && (has_name || loader(&file).is_none()) => Form::SharedLibrary,
        elf::ET_DYN | elf::ET_EXEC => Form::Executable,
        _ => return Err(Error::Damaged(path.into())),
    })
}
