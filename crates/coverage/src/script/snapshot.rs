//! Each engine numbers a script's instructions, lines and edges as it meets them. A state that moves to another engine
//! comes with the snapshot of the graph of the one that it leaves, and gets the numbers of the new one.

use super::LineId;
use crate::{CoverageMap, PathCoverage};
use anabranch_ir::EdgeId;
use anabranch_pack::{Damaged, Pack};
use rustc_hash::FxHashMap;

/// All is in the order of its numbers, so an engine that knows nothing else gets the same numbers.
#[derive(Pack)]
pub struct GraphSnapshot {
    /// The lines, in runs of one file.
    lines: Vec<(String, Vec<u32>)>,
    /// The name, the opcode and the line of each, from number 1 on.
    instructions: Vec<(u64, u32, Option<LineId>)>,
    ends: Vec<(Option<EdgeId>, u32, u32)>,
}

pub struct Translation {
    lines: Vec<LineId>,
    instructions: Vec<u32>,
    edges: FxHashMap<EdgeId, EdgeId>,
}

impl CoverageMap {
    pub fn snapshot(&self) -> GraphSnapshot {
        let script = &self.script;
        let runs = script.lines.chunk_by(|a, b| a.0 == b.0);
        let sources = (0..).zip(&script.instructions);
        let ends = sources.flat_map(|(from, it)| it.successors.iter().map(move |to| (to.edge, from, to.instruction)));
        let mut ends: Vec<_> = ends.collect();
        ends.sort_unstable();
        GraphSnapshot {
            lines: runs.map(|run| (run[0].0.clone(), run.iter().map(|&(_, number)| number).collect())).collect(),
            instructions: script.instructions.iter().skip(1).map(|it| (it.pc, it.opcode, it.line)).collect(),
            ends,
        }
    }

    /// Adds what another engine knows.
    pub fn learn(&mut self, snapshot: GraphSnapshot) -> Result<Translation, Damaged> {
        let (mut lines, mut instructions, mut edges) = (Vec::new(), vec![0], FxHashMap::default());
        for (file, numbers) in snapshot.lines {
            lines.extend(numbers.into_iter().map(|number| self.script.declare(file.clone(), number)));
        }
        for (pc, opcode, line) in snapshot.instructions {
            let (number, _) = self.script.number(pc, opcode);
            if let Some(line) = line {
                self.script.instructions[number as usize].line = Some(*lines.get(line.0 as usize).ok_or(Damaged)?);
            }
            instructions.push(number);
        }
        for (edge, from, to) in snapshot.ends {
            let ends = instructions.get(from as usize).zip(instructions.get(to as usize).filter(|&&to| to > 0));
            let (&from, &to) = ends.ok_or(Damaged)?;
            edges.extend(edge.zip(self.connect(from, to).edge));
        }
        Ok(Translation { lines, instructions, edges })
    }
}

impl Translation {
    pub fn apply(&self, path: &mut PathCoverage) -> Result<(), Damaged> {
        let hlpc = &mut path.hlpc;
        for number in [&mut hlpc.previous, &mut hlpc.instruction] {
            *number = *self.instructions.get(*number as usize).ok_or(Damaged)?;
        }
        if let Some(line) = &mut hlpc.line {
            *line = *self.lines.get(line.0 as usize).ok_or(Damaged)?;
        }
        path.untested.renumber(|edge| self.edges.get(&edge).copied().unwrap_or(edge));
        Ok(())
    }
}
