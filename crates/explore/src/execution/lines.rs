//! The lines of the user's code, by names that do not depend on the build.

use anabranch_ir::{EdgeId, FileId, Inst, Pc, Program};
use anabranch_runtime::header::stable_hash;
use rustc_hash::FxHashSet;

pub fn line_name(file: &str, line: u32) -> u64 {
    stable_hash(file.bytes().chain(line.to_le_bytes()))
}

/// In a binary without debug information, each block stands for a line.
pub fn are_blocks(program: &Program) -> bool {
    program.machine_code.as_ref().is_some_and(|it| it.executable.is_some() && !it.listings.is_empty())
}

pub fn lines_total(program: &Program) -> u64 {
    let lines = program.edges.values().filter(|edge| edge.user).flat_map(|edge| &edge.lines);
    names(program, lines.collect::<FxHashSet<_>>()).collect::<FxHashSet<_>>().len() as u64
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
    let edge = next_edge(program, pc).map(|id| &program.edges[id]).filter(|edge| edge.user)?;
    let last = edge.lines.iter().position(|&line| line == (location.file, location.line))?;
    Some(&edge.lines[..=last])
}

/// An edge at the end of the straight run that `pc` is in.
fn next_edge(program: &Program, pc: Pc) -> Option<EdgeId> {
    let rest = program.code.as_values_slice().get(pc.as_u32() as usize..)?;
    let end = rest
        .iter()
        .find(|inst| inst.is_terminator() || matches!(inst, Inst::Call { .. } | Inst::CallIndirect { .. }))?;
    match *end {
        Inst::Jump { edge, .. }
        | Inst::Branch { edge, .. }
        | Inst::BranchIf { edge, .. }
        | Inst::Call { edge, .. }
        | Inst::CallIndirect { edge, .. }
        | Inst::Return { edge, .. } => Some(edge),
        Inst::Switch { table, .. } => Some(program.switches[table].default.edge),
        _ => None,
    }
}
