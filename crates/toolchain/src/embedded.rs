//! The engine's module inside a program built by `anabranch cc`: a section with a version, then the bitcode.

use crate::{
    error::{At, Error, Result},
    tools::{self, Tool},
};
use object::{Object, ObjectSection};
use std::{fs, path::Path};

const SECTION: &str = ".anabranch";

/// Changes whenever the section's layout does, or the hooks that a module may call.
const FORMAT: u32 = 1;

/// Copies `executable` to `output`, with the module in it. The module's file becomes the section's.
pub(crate) fn embed(executable: &Path, module: &Path, output: &Path) -> Result<()> {
    let section = [&FORMAT.to_le_bytes()[..], &fs::read(module).at(module)?].concat();
    fs::write(module, section).at(module)?;
    let mut copier = Tool::ObjectCopier.command()?;
    copier.arg(format!("--add-section={SECTION}={}", module.display())).arg(executable).arg(output);
    tools::run_on_input(&mut copier).map(drop)
}

/// The module in `bytes`, which are those of the program at `path`.
pub(crate) fn module<'a>(path: &Path, bytes: &'a [u8]) -> Result<&'a [u8]> {
    let damaged = |_| Error::Damaged(path.to_owned());
    let file = object::File::parse(bytes).map_err(damaged)?;
    let section = file.section_by_name(SECTION).ok_or_else(|| Error::NoModule(path.to_owned()))?;
    let module = section.data().map_err(damaged)?.strip_prefix(&FORMAT.to_le_bytes());
    module.ok_or_else(|| Error::OtherVersion(path.to_owned()))
}
