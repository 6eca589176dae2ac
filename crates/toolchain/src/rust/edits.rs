//! The edits that lead std's panics and allocations to `guest/rust/engine.rs`.

use super::{Level, Rustc};
use crate::{
    error::{Error, Result},
    textual_ir::TextualIr,
};
use std::path::{Path, PathBuf};

/// The default allocator's functions, each with its result and its parameters.
const ALLOCATOR: [(&str, &str, &str); 4] = [
    ("alloc", "ptr", "i64 %size, i64 %align"),
    ("alloc_zeroed", "ptr", "i64 %size, i64 %align"),
    ("realloc", "ptr", "ptr %block, i64 %old, i64 %align, i64 %size"),
    ("dealloc", "void", "ptr %block, i64 %size, i64 %align"),
];

/// Edits `module`, and returns the bitcode that it then needs.
pub fn fit_for_engine(folder: &Path, flags: &[String], module: &Path) -> Result<PathBuf> {
    let mut ir = TextualIr::of_bitcode(module)?;
    redirect_panics(&mut ir)?;
    // An optimiser inlines some of the allocator's calls, and the rest would no longer match them.
    if Level::of(flags).is_none() {
        redirect_allocator(&mut ir);
    }
    note_hash_order(&mut ir);
    ir.assemble(&["-passes=always-inline,globaldce"], module)?;
    Ok(Rustc::find(folder)?.support()?.join("engine.bc"))
}

/// A function of `std::panicking`, under either of rustc's schemes for names.
fn in_panicking(ir: &TextualIr, function: &str) -> Option<String> {
    let is_it = |name: &&str| name.ends_with(function) || name.contains(&format!("{function}17h"));
    ir.functions().filter(|name| name.contains("3std9panicking")).find(is_it).map(str::to_owned)
}

/// A panic that nothing catches is reported where it begins. std's hook is left out: it formats the message for every
/// input, and brings in all the code that prints a backtrace.
fn redirect_panics(ir: &mut TextualIr) -> Result<()> {
    let entry = in_panicking(ir, "panic_with_hook");
    let entry =
        entry.ok_or_else(|| Error::Rust("std's code for panics is not in the program; it must use std".into()))?;
    let header = ir.definition(&entry).and_then(|definition| definition.lines().next()).unwrap_or_default();
    let parameters: Vec<_> = header.split('%').skip(1).filter_map(|rest| rest.split([',', ')']).next()).collect();
    let [data, table, _, can_unwind, ..] = parameters[..] else {
        return Err(Error::fault("reading std's code for panics", header));
    };
    ir.prepend(&entry, &format!("call void @__anabranch_rust_panic(ptr %{data}, ptr %{table}, i1 %{can_unwind})"));
    ir.append("declare void @__anabranch_rust_panic(ptr, ptr, i1)");
    if let Some(hook) = in_panicking(ir, "12default_hook") {
        ir.replace(&hook, &format!("define internal void @{hook}(ptr %information) {{\nret void\n}}"));
    }
    Ok(())
}

fn redirect_allocator(ir: &mut TextualIr) {
    for (function, result, parameters) in ALLOCATOR {
        let ending = format!("__rdl_{function}");
        let Some(name) = ir.functions().find(|name| name.ends_with(&ending)).map(str::to_owned) else { continue };
        let ours = format!("{result} @__anabranch_rust_{function}({parameters})");
        let body = if result == "void" {
            format!("call {ours}\nret void")
        } else {
            format!("%new = call {ours}\nret ptr %new")
        };
        ir.replace(&name, &format!("declare {ours}\ndefine internal {result} @{name}({parameters}) {{\n{body}\n}}"));
    }
}

/// The order of a `HashMap` or a `HashSet` differs from run to run, unless the program has its own hasher.
fn note_hash_order(ir: &mut TextualIr) {
    let iterates = |name: &&str| {
        let is_of_table = ["collections..hash..", "11collections4hash"].iter().any(|path| name.contains(path));
        is_of_table && name.contains("Iterator") && ["4next", "4fold"].iter().any(|method| name.contains(method))
    };
    if ir.functions().any(|name| name.contains("RandomState")) {
        for name in ir.functions().filter(iterates).map(str::to_owned).collect::<Vec<_>>() {
            ir.prepend(&name, "call void @__anabranch_rust_hash_order()");
        }
        ir.append("declare void @__anabranch_rust_hash_order()");
    }
}
