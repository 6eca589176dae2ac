//! What ties code to its source: files, locations, and the edges that coverage counts.

use crate::{Body, FileId, Inst, LocationId, Pc, Program, Reg, TextId};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// The path as the compiler was given it.
    pub name: String,
    /// The folder that `name` is relative to.
    pub folder: String,
    /// False for the headers and sources of system libraries.
    pub user: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    /// From 1, or 0 if it is unknown.
    pub column: u32,
    /// The source's name for the function around it. Empty at file scope.
    pub function: TextId,
    /// The call that this code was inlined at.
    pub inlined_at: Option<LocationId>,
}

/// One way out of a straight run of code, which ends at a call or at the end of its block. To pass an edge is to have
/// executed the whole run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Edge {
    /// How many instructions of the front end's module the run has.
    pub instructions: u32,
    /// Whether it counts as coverage of the user's code. The failing side of a compiler's check does not.
    pub user: bool,
    /// The user's lines that the run has code on, in the order of the code.
    pub lines: Vec<(FileId, u32)>,
}

/// From `pc` on, a register holds a variable of the source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub pc: Pc,
    pub register: Reg,
    pub name: TextId,
}

impl Program {
    /// The source's name for what a register holds just before `pc`. This is a search: keep it off hot paths.
    pub fn variable_in(&self, body: Body, pc: Pc, register: Reg) -> Option<&str> {
        let mut predecessors: FxHashMap<Pc, Vec<Pc>> = FxHashMap::default();
        body.pcs().for_each(|pc| self.successors(pc, |next| predecessors.entry(next).or_default().push(pc)));
        let (mut pending, mut seen) = (vec![(pc, register)], FxHashSet::default());
        while let Some((pc, register)) = pending.pop() {
            let here = self.bindings[self.bindings.partition_point(|it| it.pc < pc)..].iter();
            if let Some(binding) = here.take_while(|it| it.pc == pc).find(|it| it.register == register) {
                return Some(&self.texts[binding.name]);
            }
            for &earlier in predecessors.get(&pc).into_iter().flatten() {
                let mut source = Some(register);
                self.definitions(earlier, |defined| source = source.filter(|_| defined != register));
                if let (None, Inst::Move { src: a, .. } | Inst::Resize { a, .. }) = (source, self.code[earlier]) {
                    source = a.reg();
                }
                pending.extend(source.map(|source| (earlier, source)).filter(|&place| seen.insert(place)));
            }
        }
        None
    }
}
