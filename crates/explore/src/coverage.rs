//! The lines of the user's code that the written tests reach.

use anabranch_ir::{FileId, Inst, Pc, PointId, Program};
use rustc_hash::FxHashSet;

pub struct Lines {
    reached: FxHashSet<(FileId, u32)>,
    total: u64,
}

impl Lines {
    pub fn new(program: &Program) -> Self {
        let all: FxHashSet<_> =
            program.points.values().filter(|point| point.user).flat_map(|point| &point.lines).collect();
        Self { reached: FxHashSet::default(), total: all.len() as u64 }
    }

    pub fn coverage(&self) -> anabranch_results::Coverage {
        anabranch_results::Coverage { lines: self.reached.len() as u64, lines_total: self.total }
    }

    pub fn add_point(&mut self, program: &Program, point: PointId) {
        self.reached.extend(&program.points[point].lines);
    }

    /// Adds the part of a straight run that a path got through before it ended at `pc`.
    pub fn add_until(&mut self, program: &Program, pc: Pc) {
        let Some(location) = program.code_locations[pc].map(|id| program.locations[id]) else { return };
        let Some(point) = next_point(program, pc).map(|id| &program.points[id]).filter(|point| point.user) else {
            return;
        };
        if let Some(last) = point.lines.iter().position(|&line| line == (location.file, location.line)) {
            self.reached.extend(&point.lines[..=last]);
        }
    }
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
