//! The link of a shared library.

use crate::error::{At, Result};
use crate::link::Item;
use crate::shared::{self, Part};
use crate::tools::{self, Tool};
use crate::{cache, extension, files};
use std::fs;
use std::path::Path;

pub fn link(items: &[Item], scratch: &Path, output: &Path) -> Result<()> {
    let (parts, shell) = (shared::gather(items, scratch)?, scratch.join("shell.so"));
    let (mut copier, mut contents) = (Tool::ObjectCopier.command()?, Vec::new());
    for (index, part @ Part { path, .. }) in parts.iter().enumerate() {
        copier.arg(format!("--add-section={}={}", part.section(index), path.display()));
        contents.extend(cache::sha256(&fs::read(path).at(path)?).into_bytes());
    }
    if extension::is_extension(&parts) {
        extension::link_natively(&parts, extension::Checks::Ignored, scratch, &shell)?;
    } else {
        let (empty, mut linker) = (scratch.join("empty.a"), Tool::Linker.command()?);
        files::write(&empty, "!<arch>\n")?;
        // Build systems read the library's name and its symbols, and link again when those change.
        linker.args(["-m", "elf_x86_64", "-shared", "-soname"]).arg(output.file_name().unwrap_or_default());
        linker.arg(format!("--defsym=__anabranch_{}=0", cache::sha256(&contents)));
        tools::run_on_input(linker.arg(&empty).arg("-o").arg(&shell))?;
    }
    tools::run_on_input(copier.arg(shell).arg(output)).map(drop)
}
