//! The engine's module inside a program built by `anabranch cc`: a section with a version, then the bitcode.

use crate::{
    error::{At, Error, Result},
    tools::{self, Tool},
};
use anabranch_elf::Part;
use object::{Object, ObjectSection};
use std::{fs, path::Path};

const SECTION: &str = ".anabranch";
/// Each object without bitcode has a section whose name is this, and then its own.
const PART: &str = ".anabranch.part.";

/// Changes whenever the section's layout does, or the hooks that a module may call.
const FORMAT: u32 = 2;

/// Copies `executable` to `output`, with the module in it. The module's file becomes the section's.
pub fn embed(executable: &Path, module: &Path, parts: &[Part], output: &Path) -> Result<()> {
    let section = [&FORMAT.to_le_bytes()[..], &fs::read(module).at(module)?].concat();
    fs::write(module, section).at(module)?;
    let mut copier = Tool::ObjectCopier.command()?;
    for (index, part) in parts.iter().enumerate() {
        let (file, name) = (
            module.with_extension(index.to_string()),
            part.path.file_name().unwrap_or_default().to_string_lossy().replace('=', "-"),
        );
        fs::write(&file, &part.bytes).at(&file)?;
        copier.arg(format!("--add-section={PART}{name}={}", file.display()));
    }
    copier.arg(format!("--add-section={SECTION}={}", module.display())).arg(executable).arg(output);
    tools::run_on_input(&mut copier).map(drop)
}

/// The version and the module in `bytes`, which are those of the program at `path`.
fn section<'a>(path: &Path, bytes: &'a [u8]) -> Result<(u32, &'a [u8])> {
    let damaged = |_| Error::Damaged(path.to_owned());
    let file = object::File::parse(bytes).map_err(damaged)?;
    let section = file.section_by_name(SECTION).ok_or_else(|| Error::NoModule(path.to_owned()))?;
    let parts =
        section.data().map_err(damaged)?.split_first_chunk().map(|(first, rest)| (u32::from_le_bytes(*first), rest));
    parts.filter(|(version, _)| (1..=FORMAT).contains(version)).ok_or_else(|| Error::OtherVersion(path.to_owned()))
}

pub fn module<'a>(path: &Path, bytes: &'a [u8]) -> Result<&'a [u8]> {
    section(path, bytes).map(|(_, module)| module)
}

/// The objects without bitcode that a program was linked with.
pub fn parts(bytes: &[u8]) -> Vec<Part> {
    let part = |it: object::Section| {
        Some(Part { path: it.name().ok()?.strip_prefix(PART)?.into(), bytes: it.data().ok()?.to_vec() })
    };
    object::File::parse(bytes).iter().flat_map(|file| file.sections()).filter_map(part).collect()
}

/// What the user should know of a program that has an earlier C library in it. Usually empty.
pub fn warning(path: &Path, bytes: &[u8]) -> String {
    match section(path, bytes) {
        Ok((..FORMAT, _)) => {
            format!("warning: an earlier Anabranch built {}; build it again, to get all checks", path.display())
        }
        _ => String::new(),
    }
}
