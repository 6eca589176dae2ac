//! What an interpreter reports of the script that it runs: the high-level path of each state, and the high-level
//! control-flow graph of all. Nothing here knows a language.
//!
//! The high-level tree is implicit. A node is a hash of the instructions that lead to it.

use crate::{Path, Tally};
use anabranch_ir::PointId;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Where a path stands in the script.
#[derive(Clone, Copy, Default)]
pub struct Track {
    pub node: u64,
    /// The instruction that is being executed. Number 0 stands before the first.
    pub instruction: u32,
    /// The last line of the code under test.
    pub line: Option<LineId>,
    /// Whether a concrete run may do something in another order, so that a test must come from one.
    pub is_inexact: bool,
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    New,
    /// Another state has ended this high-level path.
    Repeat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineId(u32);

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
    line_of_point: FxHashMap<PointId, LineId>,
    /// The edge of the last step, until the interpreter has had its chance to locate it.
    unlocated: Option<(u32, u64)>,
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
        let product = u128::from(self.node ^ pc ^ 0x9e37_79b9_7f4a_7c15) * 0xd1b5_4a32_d192_ed03;
        self.node = (product as u64 ^ (product >> 64) as u64).wrapping_add(self.node.rotate_left(17));
    }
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
        self.line_of_point.get(&point).copied()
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
            None => self.add_edge(from, pc, opcode),
        };
        path.track.extend(pc);
        path.track.instruction = next.instruction;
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

    #[cold]
    fn add_edge(&mut self, from: u32, pc: u64, opcode: u32) -> (Successor, bool) {
        let script = &mut self.script;
        let count = script.instructions.len().max(1);
        let to = *script.numbers.entry(pc).or_insert(count as u32);
        let is_new = to as usize == count;
        script.instructions.resize_with(count + usize::from(is_new), Instruction::default);
        script.instructions[to as usize].opcode = opcode;
        script.unlocated = is_new.then_some((from, pc));
        let point = script.instructions[to as usize].line.map(|line| self.add_line_point(line));
        let (next, source) = (Successor { pc, instruction: to, point }, &mut self.script.instructions[from as usize]);
        source.successors.push(next);
        self.script.new_edges.push(Edge { from, to, opcode: source.opcode, is_under_test: source.line.is_some() });
        (next, is_new)
    }

    fn add_line_point(&mut self, line: LineId) -> PointId {
        let point = self.add_point();
        self.script.line_of_point.insert(point, line);
        point
    }

    /// Gives the instruction of the last step its line.
    pub(crate) fn locate(&mut self, path: &mut Path, file: String, number: u32) {
        let Some((from, pc)) = self.script.unlocated.take() else { return };
        let line = self.script.declare(file, number);
        let point = self.add_line_point(line);
        self.script.instructions[path.track.instruction as usize].line = Some(line);
        let mut successors = self.script.instructions[from as usize].successors.iter_mut();
        successors.find(|it| it.pc == pc).into_iter().for_each(|it| it.point = Some(point));
        self.pass_line(path, point, u64::MAX);
    }
}
