//! The engine's module inside a program built by `anabranch cc`: a section with a version, then the bitcode.

use crate::{
    error::{At, Error, Result},
    tools::{self, Tool},
};
use object::{Object, ObjectSection};
use std::{fs, path::Path};

const SECTION: &str = ".anabranch";

/// Changes whenever the section's layout does, or the hooks that a module may call.
const FORMAT: u32 = 2;

/// Copies `executable` to `output`, with the module in it. The module's file becomes the section's.
pub fn embed(executable: &Path, module: &Path, output: &Path) -> Result<()> {
    let section = [&FORMAT.to_le_bytes()[..], &fs::read(module).at(module)?].concat();
    fs::write(module, section).at(module)?;
    let mut copier = Tool::ObjectCopier.command()?;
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

/// What the user should know of a program that has an earlier C library in it. Usually empty.
pub fn warning(path: &Path, bytes: &[u8]) -> String {
    match section(path, bytes) {
        Ok((..FORMAT, _)) => {
            format!("warning: an earlier Anabranch built {}; build it again, to get all checks", path.display())
        }
        _ => String::new(),
    }
}
