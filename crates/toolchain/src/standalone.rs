//! The calls with which a harness asks for inputs, for exported tests that link nothing of ours.

use crate::error::Result;
use crate::{Sources, files, guest};
use std::fs;
use std::path::Path;

/// Each interface: the start of its names, its definitions under `guest/`, and its header if it has one.
const INTERFACES: [(&str, &str, Option<&str>); 3] = [
    ("anabranch_", "api/anabranch.c", Some("anabranch.h")),
    ("klee_", "api/klee.c", Some("klee/klee.h")),
    ("__VERIFIER_", "api/svcomp.c", None),
];

fn text(path: &str) -> &'static str {
    guest::files(path).first().and_then(|file| file.contents_utf8()).unwrap_or_default()
}

/// The C that defines those that the program uses, if it uses any. The harness itself includes their headers, so those are
/// written into `folder`, unless it has them.
pub fn interface(sources: &Sources, folder: &Path) -> Result<Option<String>> {
    let mentions = |name: &str| {
        sources
            .files
            .keys()
            .any(|path| fs::read(path).is_ok_and(|it| memchr::memmem::find(&it, name.as_bytes()).is_some()))
    };
    let mut definitions = String::new();
    for (_, source, header) in INTERFACES.into_iter().filter(|(name, ..)| mentions(name)) {
        if let Some(header) = header.filter(|it| !folder.join(it).exists()) {
            files::write(&folder.join(header), text(&format!("include/{header}")))?;
        }
        definitions.extend(text(source).lines().skip(2).map(|line| format!("{line}\n")));
    }
    let start = "#ifdef __cplusplus\nextern \"C\" {\n#define _Bool bool\n#endif\n";
    Ok((!definitions.is_empty())
        .then(|| format!("{start}{}{definitions}#ifdef __cplusplus\n}}\n#endif\n", text("standalone.c"))))
}
