//! The fuzzer's feedback: how often one run has taken each side of the user's branches.
//!
//! Two things have counters although they are no edges. One is each outcome of a comparison whose result is a value, as
//! that of the last operand of `&&` is. The other is each case of a switch in which several cases share their code.
//! Coverage tools count both as branches.

use anabranch_ir::{EdgeId, Inst, Pc, Predicate, Program};
use cranelift_entity::{EntityRef, SecondaryMap};
use std::ops::Range;

/// The counters that the edges and the endings of a script share.
const FOR_SCRIPT: usize = 1 << 16;
const SCRIPT_ENDINGS: usize = 1 << 10;
/// A switch with more cases, as a range of them can make it, has no counter for each.
const MOST_CASES: usize = 256;
const NONE: u32 = u32::MAX;

pub struct HitCounters {
    of_edges: SecondaryMap<EdgeId, u32>,
    of_conditions: SecondaryMap<Pc, u32>,
    conditions: Range<usize>,
    /// The edges of the program. Later ones are a script's.
    edges: usize,
    /// They wrap around. Compiled code knows where they are, so they never move.
    counts: Box<[u8]>,
    /// The counters from here on were never incremented.
    used: usize,
}

impl HitCounters {
    pub fn new(program: &Program) -> Self {
        let (mut of_edges, mut of_conditions) = (SecondaryMap::with_default(NONE), SecondaryMap::with_default(NONE));
        let users = || program.functions.values().filter(|it| it.user).filter_map(|it| it.body).flat_map(|it| it.pcs());
        let mut next = 0;
        for pc in users() {
            let mut add = |edge: EdgeId| {
                if program.edges[edge].user && of_edges[edge] == NONE {
                    (of_edges[edge], next) = (next, next + 1);
                }
            };
            match program.code[pc] {
                Inst::Branch { edge, .. } | Inst::BranchIf { edge, .. } if program.is_compilers_check(edge) => {}
                Inst::Jump { .. } => {}
                Inst::Return { edge, .. } => add(edge),
                _ => program.branch_targets(pc, |successor| add(successor.edge)),
            }
        }
        let first_condition = next as usize;
        for pc in users()
            .filter(|&pc| program.code_locations[pc].is_some_and(|it| program.files[program.locations[it].file].user))
        {
            let outcomes = match program.code[pc] {
                Inst::Compare { predicate, .. } if is_comparison(predicate) => 2,
                Inst::Switch { table, .. } => {
                    let table = &program.switches[table];
                    let mut edges: Vec<_> =
                        table.cases.iter().map(|(_, it)| it.edge).chain([table.default.edge]).collect();
                    edges.sort_unstable();
                    let is_shared = edges.windows(2).any(|pair| pair[0] == pair[1]);
                    if is_shared && table.cases.len() <= MOST_CASES { table.cases.len() as u32 } else { continue }
                }
                _ => continue,
            };
            (of_conditions[pc], next) = (next, next + outcomes);
        }
        let (used, counts) = (next as usize, vec![0; (next as usize + FOR_SCRIPT).next_multiple_of(64)].into());
        Self { of_edges, of_conditions, conditions: first_condition..used, edges: program.edges.len(), counts, used }
    }

    #[inline]
    pub fn of_edge(&self, edge: EdgeId) -> Option<u32> {
        Some(self.of_edges[edge]).filter(|&counter| counter != NONE)
    }

    /// The first of the counters of a comparison or a switch.
    #[inline]
    pub fn of_condition(&self, pc: Pc) -> Option<u32> {
        Some(self.of_conditions[pc]).filter(|&counter| counter != NONE)
    }

    /// What every engine of a run calls the counter, if it is one of a condition. No edge has such a name.
    pub fn name_of_condition(&self, counter: usize) -> Option<u64> {
        self.conditions.contains(&counter).then_some(1 << 62 | counter as u64)
    }

    #[inline]
    pub fn increment(&mut self, counter: usize) {
        self.counts[counter] = self.counts[counter].wrapping_add(1);
    }

    fn increment_for_script(&mut self, index: usize) {
        let counter = self.conditions.end + index;
        self.used = self.used.max(counter + 1);
        self.increment(counter);
    }

    /// Returns whether the edge has a counter.
    #[inline]
    pub(crate) fn pass(&mut self, edge: EdgeId) -> bool {
        match (self.of_edge(edge), edge.index().checked_sub(self.edges)) {
            (Some(counter), _) => self.increment(counter as usize),
            (_, Some(index)) => self.increment_for_script(SCRIPT_ENDINGS + index % (FOR_SCRIPT - SCRIPT_ENDINGS)),
            _ => return false,
        }
        true
    }

    /// A script ends in the way that this hash names.
    pub fn note_ending(&mut self, hash: u64) {
        self.increment_for_script(hash as usize % SCRIPT_ENDINGS);
    }

    /// All that may not be 0. Their number is a multiple of 64.
    pub fn counts(&mut self) -> &mut [u8] {
        &mut self.counts[..self.used.next_multiple_of(64)]
    }
}

/// The other predicates ask about overflow, and only checks use them.
pub fn is_comparison(predicate: Predicate) -> bool {
    use Predicate::*;
    matches!(predicate, Eq | Ne | Ult | Ule | Slt | Sle)
}
