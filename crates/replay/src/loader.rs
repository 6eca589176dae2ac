//! What of the host a dynamic program needs in order to start.

use object::{
    Endianness, elf,
    read::elf::{Dyn, ElfFile64, ProgramHeader},
};
use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

const SYSTEM_LIBRARIES: [&str; 6] = ["/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/etc/ld.so.cache"];

/// The loader and the folders that it searches, or `None` for a static program. A script gets the system's programs.
/// No folder that would hide one of `own` is among them.
pub(crate) fn libraries(program: &Path, bytes: &[u8], own: &[&str]) -> Option<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = SYSTEM_LIBRARIES.map(PathBuf::from).into();
    let Ok(file) = ElfFile64::<Endianness>::parse(bytes) else {
        paths.extend(["/usr/bin", "/bin"].map(PathBuf::from));
        return Some(paths);
    };
    let loader =
        file.elf_program_headers().iter().find_map(|header| header.interpreter(file.endian(), bytes).ok()?)?;
    let origin = program.parent().unwrap_or(program).to_string_lossy();
    let folders =
        search_path(&file, bytes).unwrap_or_default().replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin);
    for path in folders.split(':').map(PathBuf::from).chain([OsStr::from_bytes(loader).into()]) {
        let hides = own.iter().any(|own| Path::new(own).starts_with(&path));
        if path.is_absolute() && !paths.iter().any(|shown| path.starts_with(shown)) && !hides {
            paths.push(path);
        }
    }
    Some(paths)
}

fn search_path(file: &ElfFile64<Endianness>, bytes: &[u8]) -> Option<String> {
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let (entries, index) = sections.dynamic(endian, bytes).ok()??;
    let entry = entries.iter().find(|entry| matches!(entry.tag32(endian), Some(elf::DT_RUNPATH | elf::DT_RPATH)))?;
    let text = entry.string(endian, sections.strings(endian, bytes, index).ok()?).ok()?;
    Some(String::from_utf8_lossy(text).into_owned())
}
