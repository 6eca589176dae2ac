//! What an interpreter reports of the script that it runs: the high-level path of each state, and the high-level
//! control-flow graph of all. Nothing here knows a language.
//!
//! The high-level tree is implicit. A node is a hash of the instructions that lead to it.

mod chart;

pub use chart::{Chart, Translation};

use crate::{Path, Tally};
use anabranch_ir::PointId;
use anabranch_pack::packed;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Where a path stands in the script.
#[derive(Clone, Copy, Default)]
pub struct Track {
    pub node: u64,
    /// The instruction that is being executed. Number 0 stands before the first.
    pub instruction: u32,
    /// The one before it.
    previous: u32,
    /// The last line of the code under test.
    pub line: Option<LineId>,
    /// Whether a concrete run may do something in another order, so that a test must come from one.
    pub is_inexact: bool,
    pub ending: Option<Ending>,
}

packed!(Track { node, instruction, previous, line, is_inexact, ending });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    New,
    /// Another state has ended this high-level path.
    Repeat,
}

packed!(
    enum Ending {
        New,
        Repeat,
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineId(u32);

packed!(LineId(inner));

/// An edge of the graph, when it is first taken.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    /// That of `from`, and whether it is under test.
    pub opcode: u32,
    pub is_under_test: bool,
}

#[derive(Default)]
struct Instruction {
    pc: u64,
    opcode: u32,
    line: Option<LineId>,
    successors: SmallVec<[Successor; 2]>,
}

#[derive(Clone, Copy)]
struct Successor {
    pc: u64,
    instruction: u32,
    /// An edge into the code under test counts for coverage.
    point: Option<PointId>,
}

#[derive(Default)]
pub struct Script {
    numbers: FxHashMap<u64, u32>,
    instructions: Vec<Instruction>,
    files: FxHashMap<String, FxHashMap<u32, LineId>>,
    lines: Vec<(String, u32)>,
    /// The edge of each point.
    edges: FxHashMap<PointId, (u32, u32)>,
    /// By their names. One that has no point yet was passed by a test of another engine.
    points: FxHashMap<u64, Option<PointId>>,
    /// The edges that the explorer has not taken yet.
    pub new_edges: Vec<Edge>,
    /// The nodes at which a path has ended and was accounted for.
    pub finished: FxHashSet<u64>,
    pub announcement: Option<String>,
    pub steps: u64,
    /// The first line of the outermost frame under test since this was cleared, with that frame's depth.
    pub outermost: Option<(u64, u32, LineId)>,
}

impl Track {
    pub fn extend(&mut self, pc: u64) {
        self.node = chain(self.node, pc);
    }
}

fn chain(hash: u64, next: u64) -> u64 {
    let product = u128::from(hash ^ next ^ 0x9e37_79b9_7f4a_7c15) * 0xd1b5_4a32_d192_ed03;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(hash.rotate_left(17))
}

impl Script {
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    pub fn line(&self, line: LineId) -> (&str, u32) {
        let (file, number) = &self.lines[line.0 as usize];
        (file, *number)
    }

    pub fn line_of(&self, point: PointId) -> Option<LineId> {
        self.instructions[self.edges.get(&point)?.1 as usize].line
    }

    /// The files under test, each with its lines.
    pub fn files(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = u32>)> {
        self.files.iter().map(|(file, lines)| (&**file, lines.keys().copied()))
    }

    /// It is greater than the number of any point.
    pub(crate) fn name_of(&self, point: PointId) -> Option<u64> {
        let (from, to) = *self.edges.get(&point)?;
        Some(chain(chain(0, self.instructions[from as usize].pc), self.instructions[to as usize].pc) | 1 << 63)
    }

    pub(crate) fn note_tested(&mut self, name: u64) -> Option<PointId> {
        *self.points.entry(name).or_default()
    }

    /// An instruction's number, and whether it is new.
    fn number(&mut self, pc: u64, opcode: u32) -> (u32, bool) {
        let count = self.instructions.len().max(1);
        let number = *self.numbers.entry(pc).or_insert(count as u32);
        self.instructions.resize_with(count.max(number as usize + 1), Instruction::default);
        let instruction = &mut self.instructions[number as usize];
        (instruction.pc, instruction.opcode) = (pc, opcode);
        (number, number as usize == count)
    }

    pub fn is_under_test(&self, file: &str) -> bool {
        self.files.contains_key(file)
    }

    pub(crate) fn declare(&mut self, file: String, number: u32) -> LineId {
        *self.files.entry(file.clone()).or_default().entry(number).or_insert_with(|| {
            self.lines.push((file, number));
            LineId(self.lines.len() as u32 - 1)
        })
    }
}

impl Tally {
    /// Notes a step, and returns whether its instruction is new.
    #[inline]
    pub(crate) fn step_script(&mut self, path: &mut Path, pc: u64, opcode: u32, depth: u64) -> bool {
        let from = path.track.instruction;
        let successors = self.script.instructions.get(from as usize).map_or(&[][..], |it| &it.successors);
        let (next, is_new) = match successors.iter().find(|it| it.pc == pc) {
            Some(&next) => (next, false),
            None => {
                let (to, is_new) = self.script.number(pc, opcode);
                (self.connect(from, to), is_new)
            }
        };
        path.track.extend(pc);
        (path.track.previous, path.track.instruction) = (from, next.instruction);
        self.script.steps += 1;
        if let Some(point) = next.point {
            self.pass_line(path, point, depth);
        }
        is_new
    }

    fn pass_line(&mut self, path: &mut Path, point: PointId, depth: u64) {
        self.pass(point, path);
        let script = &mut self.script;
        path.track.line = script.instructions[path.track.instruction as usize].line;
        let here = path.track.line.map(|line| (depth, script.line(line).1, line));
        script.outermost = script.outermost.into_iter().chain(here).min_by_key(|&(depth, number, _)| (depth, number));
    }

    /// The edge between two instructions, with a point if it leads to a line.
    #[cold]
    fn connect(&mut self, from: u32, to: u32) -> Successor {
        let script = &mut self.script;
        let Instruction { pc, line, .. } = script.instructions[to as usize];
        let source = &mut script.instructions[from as usize];
        let at = source.successors.iter().position(|it| it.pc == pc).unwrap_or_else(|| {
            source.successors.push(Successor { pc, instruction: to, point: None });
            script.new_edges.push(Edge { from, to, opcode: source.opcode, is_under_test: source.line.is_some() });
            source.successors.len() - 1
        });
        if line.is_some() && source.successors[at].point.is_none() {
            let point = self.add_point();
            self.script.instructions[from as usize].successors[at].point = Some(point);
            self.script.edges.insert(point, (from, to));
            if self.script.points.insert(self.name_of(point), Some(point)).is_some() {
                self.mark_tested(point);
            }
        }
        self.script.instructions[from as usize].successors[at]
    }

    /// Gives the instruction of the last step its line.
    pub(crate) fn locate(&mut self, path: &mut Path, file: String, number: u32) {
        let Track { previous, instruction: instruction @ 1.., .. } = path.track else { return };
        self.script.instructions[instruction as usize].line = Some(self.script.declare(file, number));
        if let Some(point) = self.connect(previous, instruction).point {
            self.pass_line(path, point, u64::MAX);
        }
    }
}
