//! The lines of the user's code, by names that do not depend on the build.

use crate::envelope;
use anabranch_ir::{FileId, Inst, Pc, PointId, Program};
use rustc_hash::FxHashSet;

pub fn line_name(file: &str, line: u32) -> u64 {
    envelope::name(file.bytes().chain(line.to_le_bytes()))
}

pub fn lines_total(program: &Program) -> u64 {
    let lines = program.points.values().filter(|point| point.user).flat_map(|point| &point.lines);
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
