//! What an interpreter reports of the script that it runs: the high-level path of each state, and the high-level
//! control-flow graph of all. Nothing here knows a language.
//!
//! The high-level tree is implicit. A node is a hash of the instructions that lead to it.

mod snapshot;

pub use snapshot::{GraphSnapshot, Translation};

use crate::{CoverageMap, PathCoverage};
use anabranch_ir::EdgeId;
use anabranch_pack::Pack;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Where a path stands in the script.
#[derive(Clone, Copy, Default, Pack)]
pub struct HighLevelPc {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pack)]
pub enum Ending {
    New,
    /// Another state has ended this high-level path.
    Repeat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
pub struct LineId(u32);

/// An edge of the graph, when it is first taken.
#[derive(Clone, Copy, Debug)]
pub struct ScriptEdge {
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
    edge: Option<EdgeId>,
}

#[derive(Default)]
pub struct ScriptGraph {
    numbers: FxHashMap<u64, u32>,
    instructions: Vec<Instruction>,
    files: FxHashMap<String, FxHashMap<u32, LineId>>,
    lines: Vec<(String, u32)>,
    /// The edge of each edge.
    ends: FxHashMap<EdgeId, (u32, u32)>,
    /// By their names. One that has no edge yet was passed by a test of another engine.
    edges: FxHashMap<u64, Option<EdgeId>>,
    /// The edges that the executor has not taken yet.
    pub new_edges: Vec<ScriptEdge>,
    /// The nodes at which a path has ended and was accounted for.
    pub finished: FxHashSet<u64>,
    pub announcement: Option<String>,
    pub steps: u64,
    /// The first line of the outermost frame under test since this was cleared, with that frame's depth.
    pub outermost: Option<(u64, u32, LineId)>,
}

impl LineId {
    pub fn number(self) -> u32 {
        self.0
    }
}

impl HighLevelPc {
    pub fn extend(&mut self, pc: u64) {
        self.node = chain(self.node, pc);
    }
}

fn chain(hash: u64, next: u64) -> u64 {
    let product = u128::from(hash ^ next ^ 0x9e37_79b9_7f4a_7c15) * 0xd1b5_4a32_d192_ed03;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(hash.rotate_left(17))
}

impl ScriptGraph {
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    pub fn line(&self, line: LineId) -> (&str, u32) {
        let (file, number) = &self.lines[line.0 as usize];
        (file, *number)
    }

    pub fn line_of(&self, edge: EdgeId) -> Option<LineId> {
        self.instructions[self.ends.get(&edge)?.1 as usize].line
    }

    /// The files under test, each with its lines.
    pub fn files(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = u32>)> {
        self.files.iter().map(|(file, lines)| (&**file, lines.keys().copied()))
    }

    /// It is greater than the number of any edge.
    pub(crate) fn name_of(&self, edge: EdgeId) -> Option<u64> {
        let (from, to) = *self.ends.get(&edge)?;
        Some(chain(chain(0, self.instructions[from as usize].pc), self.instructions[to as usize].pc) | 1 << 63)
    }

    pub(crate) fn note_tested(&mut self, name: u64) -> Option<EdgeId> {
        *self.edges.entry(name).or_default()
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

    pub fn declare(&mut self, file: String, number: u32) -> LineId {
        *self.files.entry(file.clone()).or_default().entry(number).or_insert_with(|| {
            self.lines.push((file, number));
            LineId(self.lines.len() as u32 - 1)
        })
    }
}

impl CoverageMap {
    /// Notes a step, and returns whether its instruction is new.
    #[inline]
    pub fn step_script(&mut self, path: &mut PathCoverage, pc: u64, opcode: u32, depth: u64) -> bool {
        let from = path.hlpc.instruction;
        let successors = self.script.instructions.get(from as usize).map_or(&[][..], |it| &it.successors);
        let (next, is_new) = match successors.iter().find(|it| it.pc == pc) {
            Some(&next) => (next, false),
            None => {
                let (to, is_new) = self.script.number(pc, opcode);
                (self.connect(from, to), is_new)
            }
        };
        path.hlpc.extend(pc);
        (path.hlpc.previous, path.hlpc.instruction) = (from, next.instruction);
        self.script.steps += 1;
        if let Some(edge) = next.edge {
            self.pass_line(path, edge, depth);
        }
        is_new
    }

    fn pass_line(&mut self, path: &mut PathCoverage, edge: EdgeId, depth: u64) {
        self.pass(edge, path);
        let script = &mut self.script;
        path.hlpc.line = script.instructions[path.hlpc.instruction as usize].line;
        let here = path.hlpc.line.map(|line| (depth, script.line(line).1, line));
        script.outermost = script.outermost.into_iter().chain(here).min_by_key(|&(depth, number, _)| (depth, number));
    }

    /// The edge between two instructions, with an edge if it leads to a line.
    #[cold]
    fn connect(&mut self, from: u32, to: u32) -> Successor {
        let script = &mut self.script;
        let Instruction { pc, line, .. } = script.instructions[to as usize];
        let source = &mut script.instructions[from as usize];
        let at = source.successors.iter().position(|it| it.pc == pc).unwrap_or_else(|| {
            source.successors.push(Successor { pc, instruction: to, edge: None });
            script.new_edges.push(ScriptEdge { from, to, opcode: source.opcode, is_under_test: source.line.is_some() });
            source.successors.len() - 1
        });
        if line.is_some() && source.successors[at].edge.is_none() {
            let edge = self.add_edge();
            self.script.instructions[from as usize].successors[at].edge = Some(edge);
            self.script.ends.insert(edge, (from, to));
            if self.script.edges.insert(self.name_of(edge), Some(edge)).is_some() {
                self.mark_tested(edge);
            }
        }
        self.script.instructions[from as usize].successors[at]
    }

    /// Gives the instruction of the last step its line.
    pub fn locate(&mut self, path: &mut PathCoverage, file: String, number: u32) {
        let HighLevelPc { previous, instruction: instruction @ 1.., .. } = path.hlpc else { return };
        self.script.instructions[instruction as usize].line = Some(self.script.declare(file, number));
        if let Some(edge) = self.connect(previous, instruction).edge {
            self.pass_line(path, edge, u64::MAX);
        }
    }
}
