//! Shared libraries that `anabranch cc` builds. Programs are static, so such a library holds its objects in sections, and a
//! program that is linked with it gets them all. Only an extension of Python has code of its own, since the system's
//! interpreter must load it.

mod order;

pub use order::expand;

use crate::error::{At, Result};
use crate::link::Item;
use crate::tools::{self, Tool};
use crate::{cache, files};
use object::{Object, ObjectSection, ReadCache};
use std::fs;
use std::path::{Path, PathBuf};

/// A section is named `.anabranch.1.own.whole.0.main`. The number is the version of this layout. `needed` stands for `own` if
/// the part comes from another library, and `lazy` for `whole` if it is an archive of which only what is used is linked.
const SECTION: &str = ".anabranch.1.";

/// An object or an archive of a library, in a file of its own.
pub struct Part {
    pub path: PathBuf,
    pub is_own: bool,
    pub is_whole: bool,
}

impl Part {
    /// The name of its section, as the part with this number.
    pub fn section(&self, index: usize) -> String {
        let (origin, extent) =
            (if self.is_own { "own" } else { "needed" }, if self.is_whole { "whole" } else { "lazy" });
        format!("{SECTION}{origin}.{extent}.{index}.{}", self.path.file_stem().unwrap_or_default().display())
    }

    pub fn items(&self) -> Vec<Item> {
        let around = |text: &str| self.is_whole.then(|| Item::Flag(text.into()));
        let items = [around("--whole-archive"), Some(Item::File(self.path.clone())), around("--no-whole-archive")];
        items.into_iter().flatten().collect()
    }
}

/// It reads only the names of the sections.
pub fn is_library(path: &Path) -> bool {
    let Ok(bytes) = fs::File::open(path).map(ReadCache::new) else { return false };
    let is_part = |name: &str| name.starts_with(SECTION);
    object::File::parse(&bytes).is_ok_and(|file| file.sections().any(|it| it.name().is_ok_and(is_part)))
}

/// Any other file has no parts. Equal parts get the same file in `scratch`.
pub fn parts(library: &Path, scratch: &Path) -> Result<Vec<Part>> {
    let bytes = if is_library(library) { fs::read(library).at(library)? } else { Vec::new() };
    let file = object::File::parse(&*bytes).ok();
    let sections = file.iter().flat_map(|file| file.sections());
    let named = sections.filter_map(|it| Some((it.name().ok()?.strip_prefix(SECTION)?, it.data().ok()?)));
    let part = |(name, bytes): (&str, &[u8])| {
        let stem = name.rsplit(['.', '/']).next().unwrap_or_default();
        let path = scratch.join(&cache::sha256(bytes)[..16]).join(format!("{stem}.o"));
        files::write(&path, bytes)?;
        Ok(Part { path, is_own: name.starts_with("own."), is_whole: name.split('.').nth(1) == Some("whole") })
    };
    named.map(part).collect()
}

/// Whether the archives after this item are linked whole, if it decides that.
fn sets_whole(item: &Item) -> Option<bool> {
    let Item::Flag(flag) = item else { return None };
    flag.to_str()?.strip_suffix("-whole-archive").map(|start| !start.ends_with("no"))
}

/// The parts of a library that is linked from these items, in the order in which their constructors run.
pub fn gather(items: &[Item], scratch: &Path) -> Result<Vec<Part>> {
    let needed = order::needed(items, scratch)?.into_iter().map(|part| Part { is_own: false, ..part });
    let (mut all, mut is_whole) = (Vec::from_iter(needed), false);
    for (index, item) in items.iter().enumerate() {
        match item {
            Item::Flag(_) => is_whole = sets_whole(item).unwrap_or(is_whole),
            Item::File(path) if is_library(path) => {}
            Item::File(path) => {
                let bytes = fs::read(path).at(path)?;
                let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(['=', '.'], "-");
                let copy = scratch.join(format!("part-{index}/{stem}.o"));
                if bytes.starts_with(b"!<thin>") {
                    // Meson's archives only name their members.
                    files::write(&copy, "!<arch>\n")?;
                    tools::run_on_input(Tool::Archiver.command()?.arg("qcsDL").arg(&copy).arg(path))?;
                } else {
                    files::write(&copy, &bytes)?;
                }
                all.push(Part { path: copy, is_own: true, is_whole: is_whole || !bytes.starts_with(b"!<") });
            }
        }
    }
    Ok(all)
}

/// The bitcode of some parts as one module, in which only what a shared library would export is external.
pub fn merge<'a>(parts: impl IntoIterator<Item = &'a Part>, output: &Path) -> Result<()> {
    let mut linker = Tool::Linker.command()?;
    linker.args(["-m", "elf_x86_64", "-shared", "--fat-lto-objects", "--lto-emit-llvm", "--lto-O0", "--threads=1"]);
    tools::run_on_input(linker.args(parts.into_iter().flat_map(Part::items)).arg("-o").arg(output)).map(drop)
}
