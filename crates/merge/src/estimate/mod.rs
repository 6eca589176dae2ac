//! Query count estimation: a static analysis of how many later queries depend on each register and memory cell.
//!
//! It goes bottom-up over the call graph. The counts at each function's entry are cached with the program, and those
//! inside a function follow from them when a state first stands there. A bad estimate costs time, never correctness.

mod counts;
mod function;
mod transfer;

pub use counts::{Cell, Count, Counts, Root};

use anabranch_ir::{FuncId, Inst, Pc, Program};
use anabranch_machine::Image;
use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use transfer::Transfer;

/// Changes whenever the analysis or its encoding does.
const VERSION: u32 = 3;
/// The iterations of a loop whose bound is not known, and the depth of a recursion.
const TRIPS: f32 = 10.0;
/// The cells that a function's callers hear of.
const ENTRY_CELLS: usize = 48;

/// The counts at the entry of each function that has a body.
#[derive(Default, Serialize, Deserialize)]
struct Entries {
    counts: Vec<Option<Counts>>,
    /// Each function's place in the order of the analysis, in which a callee comes first unless the call recurses.
    order: Vec<u32>,
}

pub struct Estimates {
    /// The folder in which the program is cached, if it is.
    folder: Option<PathBuf>,
    entries: Option<Entries>,
    after_blocks: FxHashMap<FuncId, Vec<Counts>>,
    at: FxHashMap<Pc, Rc<Counts>>,
}

fn callees(program: &Program, function: FuncId) -> impl Iterator<Item = FuncId> {
    program.functions[function].body.into_iter().flat_map(|body| body.pcs()).filter_map(|pc| match program.code[pc] {
        Inst::Call { callee, .. } => Some(callee),
        _ => None,
    })
}

/// The libraries of a binary are large, and are called through pointers. So they are left out, and count as unknown functions.
fn callees_first(program: &Program) -> Vec<FuncId> {
    let (mut order, mut seen) = (Vec::new(), EntitySet::new());
    for root in program.functions.keys().filter(|&it| program.executable().is_none() || program.functions[it].user) {
        let mut way: Vec<_> = seen.insert(root).then(|| (root, callees(program, root))).into_iter().collect();
        while let Some((function, rest)) = way.last_mut() {
            match rest.find(|&callee| seen.insert(callee)) {
                Some(callee) => way.push((callee, callees(program, callee))),
                None => {
                    order.push(*function);
                    way.pop();
                }
            }
        }
    }
    order
}

impl Entries {
    fn new(image: &Image) -> Self {
        let (program, functions) = (image.program, callees_first(image.program));
        let mut entries = Self { counts: vec![None; program.functions.len()], order: vec![0; program.functions.len()] };
        (0..).zip(&functions).for_each(|(place, function)| entries.order[function.index()] = place);
        // A function that recurses is analysed twice, and the first time the recursive calls are of unknown functions.
        let recurses = |function: FuncId| callees(program, function).any(|it| entries.is_recursive_call(function, it));
        let again: Vec<FuncId> = functions.iter().copied().filter(|&function| recurses(function)).collect();
        for function in functions.into_iter().chain(again).filter(|&it| program.functions[it].body.is_some()) {
            let (mut entry, _) =
                function::analyse(Transfer { program, entries: &entries, function }, image.graph(function));
            entry.trim(ENTRY_CELLS);
            entries.counts[function.index()] = Some(entry);
        }
        entries
    }

    /// A cache that cannot be read or written only costs the time of the analysis.
    fn cached(image: &Image, folder: &Path) -> Self {
        let path = folder.join(format!("estimates-{VERSION}"));
        let stored = std::fs::read(&path).ok().and_then(|bytes| postcard::from_bytes::<Self>(&bytes).ok());
        stored.filter(|it| it.fits(image.program)).unwrap_or_else(|| {
            let entries = Self::new(image);
            let store = || {
                let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
                file.write_all(&postcard::to_stdvec(&entries).ok()?).ok()?;
                file.persist(&path).ok()
            };
            store();
            entries
        })
    }

    fn fits(&self, program: &Program) -> bool {
        let mut roots = self.counts.iter().flatten().flat_map(Counts::iter).map(|((root, _), _)| root);
        [self.counts.len(), self.order.len()] == [program.functions.len(); 2]
            && roots.all(|root| !matches!(root, Root::Global(global) if !program.globals.is_valid(global)))
    }

    fn of(&self, function: FuncId) -> Option<&Counts> {
        self.counts[function.index()].as_ref()
    }

    fn is_recursive_call(&self, caller: FuncId, callee: FuncId) -> bool {
        self.order[callee.index()] >= self.order[caller.index()]
    }
}

impl Estimates {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, entries: None, after_blocks: FxHashMap::default(), at: FxHashMap::default() }
    }

    /// The counts just before an instruction, up to the function's return.
    pub fn at(&mut self, image: &Image, function: FuncId, pc: Pc) -> Rc<Counts> {
        let Self { folder, entries, after_blocks, at } = self;
        let counts = at.entry(pc).or_insert_with(|| {
            let entries = &*entries.get_or_insert_with(|| match folder {
                Some(folder) => Entries::cached(image, folder),
                None => Entries::new(image),
            });
            let (transfer, graph) = (|| Transfer { program: image.program, entries, function }, image.graph(function));
            let after = after_blocks.entry(function).or_insert_with(|| function::analyse(transfer(), graph).1);
            let mut counts = after[graph.block_at(pc)].clone();
            let later = graph.blocks[graph.block_at(pc)].pcs().rev().take_while(|&it| it >= pc);
            later.for_each(|it| transfer().step_back(it, &mut counts));
            counts.trim(usize::MAX);
            Rc::new(counts)
        });
        counts.clone()
    }
}
