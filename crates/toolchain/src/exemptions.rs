//! The functions that `no_sanitize` exempts from AddressSanitizer or MemorySanitizer.
//!
//! clang says which they are only when it compiles for that sanitizer, and many programs add the attribute only then.

use crate::{error::Result, textual_ir::TextualIr, tools};
use std::{fs, path::Path, process::Command};

const SPELLINGS: [&str; 3] = ["no_sanitize", "no_address_safety_analysis", "disable_sanitizer_instrumentation"];

/// The flags that tell the translator of them. `clang` has its source, which is made of `files`.
pub fn marks(
    files: impl IntoIterator<Item: AsRef<Path>>,
    clang: impl Fn() -> Result<Command> + Sync,
) -> Result<Vec<String>> {
    let spells = |text: Vec<u8>| SPELLINGS.iter().any(|it| memchr::memmem::find(&text, it.as_bytes()).is_some());
    if !files.into_iter().any(|file| fs::read(file).is_ok_and(spells)) {
        return Ok(Vec::new());
    }
    let marks = tools::in_parallel(&["address", "memory"], |sanitizer| {
        let mut clang = clang()?;
        clang.arg(format!("-fsanitize={sanitizer}")).args(["-w", "-g0", "-fno-lto", "-S", "-emit-llvm", "-o-"]);
        // A source that fails to compile is reported when it is compiled in earnest.
        let ir = TextualIr::new(&tools::output(clang.args(["-Xclang", "-disable-llvm-passes"]))?.stdout);
        let exempt = ir.functions_without(&format!("sanitize_{sanitizer}")).join(",");
        Ok((!exempt.is_empty()).then(|| format!("anabranch-no-{sanitizer}={exempt}")))
    })?;
    let flags = |mark: String| ["-Xclang".into(), "-default-function-attr".into(), "-Xclang".into(), mark];
    Ok(marks.into_iter().flatten().flat_map(flags).collect())
}
