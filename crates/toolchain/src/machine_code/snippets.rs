//! Compiles the functions that the translator makes of inline assembly and intrinsics.

use crate::error::{At, Error, Result};
use crate::tools::{self, Tool};
use crate::{files, flags};
use anabranch_ir::Snippet;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

#[derive(Default)]
pub struct Compiled {
    pub object: Option<Vec<u8>>,
    /// Each function that did not compile, with what it is.
    pub refused: Vec<(String, String)>,
}

/// `None` if clang refuses any of them.
fn object(snippets: &[&Snippet], scratch: &Path) -> Result<Option<Vec<u8>>> {
    let (source, object) = (scratch.join("snippets.ll"), scratch.join("snippets.o"));
    let declarations: BTreeSet<_> = snippets.iter().flat_map(|it| &it.declarations).collect();
    let lines: Vec<_> = snippets.iter().map(|it| &it.definition).chain(declarations).map(String::as_str).collect();
    files::write(&source, lines.join("\n"))?;
    let mut clang = Tool::Clang.command()?;
    clang.args(flags::TARGET_FLAGS).args([
        "-c",
        "-w",
        "-O1",
        "-fPIC",
        "-fno-crash-diagnostics",
        "-Xclang",
        "-disable-llvm-passes",
    ]);
    let succeeded = tools::output(clang.arg(source).arg("-o").arg(&object))?.status.success();
    succeeded.then(|| fs::read(&object).at(&object)).transpose()
}

/// Adds to those that compile together all of `more` that it can, by halves.
fn add<'s>(kept: &mut Vec<&'s Snippet>, more: &[&'s Snippet], compiled: &mut Compiled, scratch: &Path) -> Result<()> {
    match (object(&[kept, more].concat(), scratch)?, more) {
        (Some(object), _) => {
            compiled.object = Some(object);
            kept.extend(more);
        }
        (None, [] | [_]) => {
            compiled.refused.extend(more.iter().map(|it| (it.function.clone(), it.description.clone())))
        }
        (None, _) => more.chunks(more.len().div_ceil(2)).try_for_each(|half| add(kept, half, compiled, scratch))?,
    }
    Ok(())
}

/// `path` is where the translator writes them if the program has any.
pub fn compile(path: &Path, scratch: &Path) -> Result<Option<Compiled>> {
    let Ok(bytes) = fs::read(path) else { return Ok(None) };
    let snippets: Vec<Snippet> =
        serde_json::from_slice(&bytes).map_err(|error| Error::fault("reading the inline assembly", error))?;
    let mut compiled = Compiled::default();
    // The assembly outside any function is the last, and may have macros for the others.
    add(&mut Vec::new(), &snippets.iter().rev().collect::<Vec<_>>(), &mut compiled, scratch)?;
    Ok(Some(compiled))
}
