//! Each engine numbers a script's instructions, lines and points as it meets them. A state that moves to another engine
//! comes with the chart of the one that it leaves, and gets the numbers of the new one.

use super::LineId;
use crate::{Path, Tally};
use anabranch_ir::PointId;
use anabranch_pack::{Damaged, packed};
use rustc_hash::FxHashMap;

/// All is in the order of its numbers, so an engine that knows nothing else gets the same numbers.
pub struct Chart {
    /// The lines, in runs of one file.
    lines: Vec<(String, Vec<u32>)>,
    /// The name, the opcode and the line of each, from number 1 on.
    instructions: Vec<(u64, u32, Option<LineId>)>,
    edges: Vec<(Option<PointId>, u32, u32)>,
}

packed!(Chart { lines, instructions, edges });

pub struct Translation {
    lines: Vec<LineId>,
    instructions: Vec<u32>,
    points: FxHashMap<PointId, PointId>,
}

impl Tally {
    pub fn chart(&self) -> Chart {
        let script = &self.script;
        let runs = script.lines.chunk_by(|a, b| a.0 == b.0);
        let sources = (0..).zip(&script.instructions);
        let edges = sources.flat_map(|(from, it)| it.successors.iter().map(move |to| (to.point, from, to.instruction)));
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable();
        Chart {
            lines: runs.map(|run| (run[0].0.clone(), run.iter().map(|&(_, number)| number).collect())).collect(),
            instructions: script.instructions.iter().skip(1).map(|it| (it.pc, it.opcode, it.line)).collect(),
            edges,
        }
    }

    /// Adds what another engine knows.
    pub fn learn(&mut self, chart: Chart) -> Result<Translation, Damaged> {
        let (mut lines, mut instructions, mut points) = (Vec::new(), vec![0], FxHashMap::default());
        for (file, numbers) in chart.lines {
            lines.extend(numbers.into_iter().map(|number| self.script.declare(file.clone(), number)));
        }
        for (pc, opcode, line) in chart.instructions {
            let (number, _) = self.script.number(pc, opcode);
            if let Some(line) = line {
                self.script.instructions[number as usize].line = Some(*lines.get(line.0 as usize).ok_or(Damaged)?);
            }
            instructions.push(number);
        }
        for (point, from, to) in chart.edges {
            let ends = instructions.get(from as usize).zip(instructions.get(to as usize).filter(|&&to| to > 0));
            let (&from, &to) = ends.ok_or(Damaged)?;
            points.extend(point.zip(self.connect(from, to).point));
        }
        Ok(Translation { lines, instructions, points })
    }
}

impl Translation {
    pub fn apply(&self, path: &mut Path) -> Result<(), Damaged> {
        let track = &mut path.track;
        for number in [&mut track.previous, &mut track.instruction] {
            *number = *self.instructions.get(*number as usize).ok_or(Damaged)?;
        }
        if let Some(line) = &mut track.line {
            *line = *self.lines.get(line.0 as usize).ok_or(Damaged)?;
        }
        path.untested.renumber(|point| self.points.get(&point).copied().unwrap_or(point));
        Ok(())
    }
}
