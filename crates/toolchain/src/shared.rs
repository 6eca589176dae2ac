//! Shared libraries that `anabranch cc` builds. Programs are static, so such a library is an empty one that holds its objects in
//! sections, and a program that is linked with it gets them all.

use crate::error::{At, Result};
use crate::link::Item;
use crate::tools::{self, Tool};
use crate::{cache, files};
use object::{Object, ObjectSection};
use std::collections::BTreeSet;
use std::{fs, path::Path};

/// The starts of the sections' names: for an object or a whole archive, and for an archive of which only what is needed is linked.
/// The number is the version of this layout.
const WHOLE: &str = ".anabranch.1.whole.";
const LAZY: &str = ".anabranch.1.lazy.";

fn flag(text: &str) -> Item {
    Item::Flag(text.into())
}

/// Puts the objects of each such library in its place, once. `scratch` gets their files.
pub fn expand(items: &[Item], scratch: &Path) -> Result<Vec<Item>> {
    let (mut expanded, mut seen) = (Vec::new(), BTreeSet::new());
    for item in items {
        let bytes = if let Item::File(path) = item { fs::read(path).unwrap_or_default() } else { Vec::new() };
        let file = object::File::parse(&*bytes).ok();
        let sections = file.iter().flat_map(|file| file.sections());
        let own = |name: &str| name.starts_with(WHOLE) || name.starts_with(LAZY);
        let parts: Vec<_> =
            sections.filter_map(|it| Some((it.name().ok().filter(|it| own(it))?, it.data().ok()?))).collect();
        if parts.is_empty() {
            expanded.push(item.clone());
        }
        for (name, bytes) in parts {
            let (digest, is_whole) = (cache::sha256(bytes), name.starts_with(WHOLE));
            let path =
                scratch.join(&digest[..16]).join(format!("{}.o", name.rsplit(['.', '/']).next().unwrap_or_default()));
            if seen.insert((digest, is_whole)) {
                files::write(&path, bytes)?;
                let around = |text| is_whole.then(|| flag(text));
                expanded.extend(
                    [around("--whole-archive"), Some(Item::File(path)), around("--no-whole-archive")]
                        .into_iter()
                        .flatten(),
                );
            }
        }
    }
    Ok(expanded)
}

/// `items` are those that `expand` has returned.
pub fn link(items: &[Item], scratch: &Path, output: &Path) -> Result<()> {
    let (empty, shell) = (scratch.join("empty.a"), scratch.join("shell.so"));
    files::write(&empty, "!<arch>\n")?;
    // Build systems read the library's name and its symbols, and link again when those change.
    let mut linker = Tool::Linker.command()?;
    linker.args(["-m", "elf_x86_64", "-shared", "-soname"]).arg(output.file_name().unwrap_or_default());
    let (mut copier, mut is_whole, mut contents) = (Tool::ObjectCopier.command()?, false, Vec::new());
    for (index, item) in items.iter().enumerate() {
        match item {
            Item::Flag(flag) if flag.to_string_lossy().ends_with("-whole-archive") => {
                is_whole = !flag.to_string_lossy().contains("no-");
            }
            Item::Flag(_) => {}
            Item::File(path) => {
                let bytes = fs::read(path).at(path)?;
                let kind = if is_whole || !bytes.starts_with(b"!<") { WHOLE } else { LAZY };
                let (copy, stem) =
                    (scratch.join(format!("part-{index}")), path.file_stem().unwrap_or_default().to_string_lossy());
                if bytes.starts_with(b"!<thin>") {
                    // Meson's archives only name their members.
                    tools::run_on_input(Tool::Archiver.command()?.arg("qcsDL").arg(&copy).arg(path))?;
                } else {
                    files::write(&copy, &bytes)?;
                }
                copier.arg(format!("--add-section={kind}{index}.{}={}", stem.replace(['=', '.'], "-"), copy.display()));
                contents.extend(cache::sha256(&bytes).into_bytes());
            }
        }
    }
    linker.arg(format!("--defsym=__anabranch_{}=0", cache::sha256(&contents)));
    tools::run_on_input(linker.arg(&empty).arg("-o").arg(&shell))?;
    tools::run_on_input(copier.arg(shell).arg(output)).map(drop)
}
