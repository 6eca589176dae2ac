//! The top-level modules of these crates form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const LAYERED: [&str; 7] = ["anabranch", "drivers", "explore", "merge", "replay", "runtime", "toolchain"];

fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_none_or(|it| it != "rs") => String::new(),
        Err(_) => fs::read_to_string(path)
            .unwrap()
            .lines()
            .filter(|it| !it.trim().starts_with("//"))
            .collect::<Vec<_>>()
            .join(" "),
    }
}

/// The first name of each path in a use tree, such as `a` and `d` in `{a::{b, c}, d}`.
fn roots(tree: &str) -> Vec<&str> {
    let first = |path| str::trim_start(path).split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap();
    let Some(list) = tree.strip_prefix('{') else { return vec![first(tree)] };
    let (mut names, mut depth) = (vec![first(list)], 0);
    for (at, letter) in list.char_indices() {
        match letter {
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            ',' if depth == 0 => names.push(first(&list[at + 1..])),
            _ => {}
        }
    }
    names
}

/// The modules that are in a cycle, or that use one.
fn tangled(source: &Path) -> Vec<String> {
    let (mut homes, lib) = (BTreeMap::new(), code(&source.join("lib.rs")));
    for (module, names) in lib.split("pub use ").skip(1).filter_map(|it| it.split_once("::")) {
        // A function may have the name of a module.
        let is_no_module = |name: &&str| !lib.contains(&format!("mod {name};"));
        homes.extend(roots(names).into_iter().filter(is_no_module).map(|name| (name, module)));
    }
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()) {
        let (module, mut text) = (path.file_stem().unwrap().to_str().unwrap(), code(&path));
        if path.is_file() {
            text = text.split("#[cfg(test)]").next().unwrap().replace("super::", "crate::");
        }
        let used = text.split("crate::").skip(1).flat_map(roots).map(|name| *homes.get(name).unwrap_or(&name));
        uses.entry(module.to_owned()).or_default().extend(used.filter(|&it| it != module).map(str::to_owned));
    }
    while let Some(leaf) = uses.keys().find(|it| uses[*it].iter().all(|used| !uses.contains_key(used))).cloned() {
        uses.remove(&leaf);
    }
    uses.into_keys().collect()
}

#[test]
fn modules_form_layers() {
    let source = |name: &str| Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
    for name in LAYERED {
        assert_eq!(tangled(&source(name)), Vec::<String>::new(), "in {name}");
    }
    // Its files share the methods of one type, so this shows that a cycle is seen.
    assert!(!tangled(&source("machine")).is_empty());
}
