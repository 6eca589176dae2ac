//! Where the parts of shared libraries go in a static link, so that the program behaves as with the dynamic linker.

use super::{Part, is_library, parts, sets_whole};
use crate::error::Result;
use crate::link::Item;
use crate::symbols;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The parts of the libraries among the items, each once, in the order in which their constructors run: the last library first.
pub fn needed(items: &[Item], scratch: &Path) -> Result<Vec<Part>> {
    let (mut all, mut seen) = (Vec::new(), BTreeSet::new());
    for path in items.iter().rev().filter_map(Item::file) {
        all.extend(
            parts(path, scratch)?.into_iter().filter(|it| seen.insert((it.path.with_file_name(""), it.is_whole))),
        );
    }
    Ok(all)
}

/// Replaces each library by its parts, whose files go into `scratch`. They come before the program, since their constructors run
/// first. Only what interposes one of their symbols stays ahead of them, since the linker takes the first definition.
pub fn expand(items: &[Item], scratch: &Path) -> Result<Vec<Item>> {
    let is_shared = |item: &Item| item.file().is_some_and(is_library);
    let Some(first_library) = items.iter().position(is_shared) else { return Ok(items.to_vec()) };
    let parts = needed(items, scratch)?;
    // A name that two libraries define, or that one side hides, stands for two things. The linker then refuses the program.
    let (mut defined, mut is_ambiguous) = (BTreeMap::new(), false);
    for (name, is_exported) in parts.iter().flat_map(|it| symbols::strong(&it.path)) {
        is_ambiguous |= defined.insert(name, is_exported).is_some();
    }
    let mut own: Vec<_> = items.iter().filter(|it| !is_shared(it)).cloned().collect();
    let (mut ahead, mut interposes, mut is_whole, mut waits) = (0, false, false, false);
    for (index, item) in own.iter().enumerate() {
        is_whole = sets_whole(item).unwrap_or(is_whole);
        for (name, is_exported) in item.file().into_iter().flat_map(symbols::strong) {
            let Some(both_export) = defined.get(&name).map(|it| *it && is_exported) else { continue };
            (interposes, is_ambiguous) = (true, is_ambiguous || !both_export);
            waits |=
                index < first_library || is_whole || item.file().is_some_and(|it| it.extension() != Some("a".as_ref()));
        }
        if waits && !is_whole {
            (ahead, waits) = (index + 1, false);
        }
    }
    let allowance = (interposes && !is_ambiguous).then(|| Item::Flag("--allow-multiple-definition".into()));
    let ahead = if waits { own.len() } else { ahead };
    own.splice(ahead..ahead, parts.iter().flat_map(Part::items).chain(allowance));
    Ok(own)
}
