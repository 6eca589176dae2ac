//! The lines of the user's code, by names that do not depend on the build.

use crate::account::Account;
use crate::ledger::Known;
use crate::scripts::Places;
use crate::{Options, envelope};
use anabranch_ir::{FileId, Inst, Pc, PointId, Program};
use anabranch_results::{Line, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub fn line_name(file: &str, line: u32) -> u64 {
    envelope::name(file.bytes().chain(line.to_le_bytes()))
}

pub fn lines_total(program: &Program) -> u64 {
    let lines = program.points.values().filter(|point| point.user).flat_map(|point| &point.lines);
    names(program, lines.collect::<FxHashSet<_>>()).collect::<FxHashSet<_>>().len() as u64
}

/// Every line of the user's, with the first test that covers it.
pub fn files(program: &Program, options: &Options, account: &Account, known: &Known) -> Vec<SourceFile> {
    let reaches: FxHashMap<_, _> = known.lines.names.iter().zip(&known.reaches).collect();
    let file = |name: &str, folder: &str, lines: &BTreeSet<u32>| {
        let line = |&line: &u32| Line { line, reached: reaches.get(&line_name(name, line)).map(|&&reach| reach) };
        let shown = options.script.as_ref().map(|script| Places::new(script.folder.clone()).shown(name));
        let path = Path::new(folder).join(name).components().collect();
        SourceFile { name: shown.unwrap_or(name.to_owned()), path, lines: lines.iter().map(line).collect() }
    };
    let mut compiled: BTreeMap<&str, (&str, BTreeSet<u32>)> = BTreeMap::new();
    for &(file, line) in program.points.values().filter(|point| point.user).flat_map(|point| &point.lines) {
        let file = &program.files[file];
        compiled.entry(&file.name).or_insert((&file.folder, BTreeSet::new())).1.insert(line);
    }
    match options.script {
        Some(_) => account.files.iter().map(|(name, lines)| file(name, "", lines)).collect(),
        None => compiled.iter().map(|(name, (folder, lines))| file(name, folder, lines)).collect(),
    }
}

pub fn names<'p>(
    program: &'p Program,
    lines: impl IntoIterator<Item = &'p (FileId, u32)>,
) -> impl Iterator<Item = u64> {
    lines.into_iter().map(|&(file, line)| line_name(&program.files[file].name, line))
}

/// The part of a straight run that a path got through before it ended at `pc`.
pub fn lines_until(program: &Program, pc: Pc) -> Option<&[(FileId, u32)]> {
    let location = program.locations[program.code_locations[pc]?];
    let point = next_point(program, pc).map(|id| &program.points[id]).filter(|point| point.user)?;
    let last = point.lines.iter().position(|&line| line == (location.file, location.line))?;
    Some(&point.lines[..=last])
}

/// A point at the end of the straight run that `pc` is in.
fn next_point(program: &Program, pc: Pc) -> Option<PointId> {
    let rest = program.code.as_values_slice().get(pc.as_u32() as usize..)?;
    let end = rest
        .iter()
        .find(|inst| inst.is_terminator() || matches!(inst, Inst::Call { .. } | Inst::CallIndirect { .. }))?;
    match *end {
        Inst::Jump { point, .. }
        | Inst::Branch { point, .. }
        | Inst::BranchIf { point, .. }
        | Inst::Call { point, .. }
        | Inst::CallIndirect { point, .. }
        | Inst::Return { point, .. } => Some(point),
        Inst::Switch { table, .. } => Some(program.switches[table].default.point),
        _ => None,
    }
}
