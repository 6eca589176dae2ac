//! Gives each value a register. A frame can grow, so nothing is spilled: the aims are few moves, then a small frame.

use super::Registers;
use super::draft::*;
use super::ranges::{Ranges, live_ranges};
use crate::*;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// How many registers a value tries before it takes a new one. The limit keeps allocation near linear.
const TRIES: usize = 64;

/// Renames every register of the draft, and returns the size of its frame.
pub(super) fn allocate(draft: &mut Draft, registers: Registers) -> u32 {
    let mut groups = Groups::new(live_ranges(draft));
    if registers == Registers::Shared {
        for (parameter, argument) in affinities(draft) {
            groups.coalesce(parameter, argument);
        }
    }

    // The parameters come first, and all are live at position 0, so they take the first registers in their order.
    let mut order: Vec<Reg> = groups.ranges.keys().filter(|&reg| groups.ranges[reg].start() > Some(0)).collect();
    order.sort_by_key(|&reg| groups.ranges[reg].start());
    let parameters: Vec<Reg> = draft.blocks[ENTRY].parameters.iter().map(|&reg| groups.leader(reg)).collect();
    let mut frame = Frame::default();
    let mut assigned = SecondaryMap::with_default(Reg::new(0));
    for leader in parameters.into_iter().chain(order) {
        assigned[leader] = frame.place(std::mem::take(&mut groups.ranges[leader]), registers);
    }

    let assigned: PrimaryMap<Reg, Reg> = draft.definitions.keys().map(|reg| assigned[groups.leader(reg)]).collect();
    let rename = |operand: &mut Operand| *operand = operand.reg().map_or(*operand, |reg| assigned[reg].into());
    for &id in &draft.order {
        let block = &mut draft.blocks[id];
        let mut define = |steps: usize, reg: &mut Reg| {
            block.bindings.extend(draft.names[*reg].map(|name| (steps, assigned[*reg], name)));
            *reg = assigned[*reg];
        };
        block.parameters.iter_mut().for_each(|reg| define(0, reg));
        for (index, step) in block.steps.iter_mut().enumerate() {
            step.operands(rename);
            step.results().iter_mut().for_each(|reg| define(index + 1, reg));
        }
        block.final_operands(rename);
    }
    frame.taken.len() as u32
}

/// The pairs that need a move unless they share a register, with those in the deepest loops first.
fn affinities(draft: &Draft) -> impl Iterator<Item = (Reg, Reg)> {
    let mut place = SecondaryMap::new();
    draft.order.iter().enumerate().for_each(|(index, &id)| place[id] = index);
    // A jump backwards is taken for a loop around all that lies between its two ends.
    let mut depth = vec![0i32; draft.order.len() + 1];
    for &id in draft.order.iter().filter(|&&id| !draft.blocks[id].report) {
        for target in draft.blocks[id].targets.iter().filter(|target| place[target.block] <= place[id]) {
            depth[place[target.block]] += 1;
            depth[place[id] + 1] -= 1;
        }
    }
    for index in 1..depth.len() {
        depth[index] += depth[index - 1];
    }

    let mut pairs = Vec::new();
    for &id in &draft.order {
        let block = &draft.blocks[id];
        for target in &block.targets {
            let weight = (!block.report, depth[place[id]].min(depth[place[target.block]]), block.targets.len() > 1);
            let passed = draft.blocks[target.block].parameters.iter().zip(&target.arguments);
            pairs.extend(passed.filter_map(|(&parameter, argument)| Some((weight, parameter, argument.reg()?))));
        }
    }
    pairs.sort_by_key(|&(weight, ..)| Reverse(weight));
    pairs.into_iter().map(|(_, parameter, argument)| (parameter, argument))
}

/// Sets of values that will share a register. A set's leader holds the ranges of all its members.
struct Groups {
    parents: PrimaryMap<Reg, Reg>,
    ranges: PrimaryMap<Reg, Ranges>,
    conflicts: FxHashSet<(Reg, Reg)>,
}

impl Groups {
    fn new(ranges: PrimaryMap<Reg, Ranges>) -> Self {
        Self { parents: ranges.keys().collect(), ranges, conflicts: FxHashSet::default() }
    }

    fn leader(&mut self, mut reg: Reg) -> Reg {
        while self.parents[reg] != reg {
            self.parents[reg] = self.parents[self.parents[reg]];
            reg = self.parents[reg];
        }
        reg
    }

    fn coalesce(&mut self, a: Reg, b: Reg) {
        let (a, b) = (self.leader(a), self.leader(b));
        let (a, b) = (a.min(b), a.max(b));
        if a == b || self.conflicts.contains(&(a, b)) {
            return;
        }
        if self.ranges[a].overlaps(&self.ranges[b]) {
            self.conflicts.insert((a, b));
        } else {
            let ranges = std::mem::take(&mut self.ranges[b]);
            self.ranges[a].absorb(ranges);
            self.parents[b] = a;
        }
    }
}

/// A linear scan that fills holes. Groups are placed in the order in which they start.
#[derive(Default)]
struct Frame {
    taken: PrimaryMap<Reg, Ranges>,
    candidates: BTreeSet<Reg>,
    /// Registers that are known to be taken up to a position.
    busy: BinaryHeap<Reverse<(u32, Reg)>>,
}

impl Frame {
    fn place(&mut self, ranges: Ranges, registers: Registers) -> Reg {
        let shared = if registers == Registers::Shared { self.find_room(&ranges) } else { None };
        let reg = shared.unwrap_or_else(|| self.taken.push(Ranges::default()));
        self.taken[reg].absorb(ranges);
        self.candidates.insert(reg);
        reg
    }

    fn find_room(&mut self, ranges: &Ranges) -> Option<Reg> {
        let start = ranges.start()?;
        while let Some(&Reverse((until, reg))) = self.busy.peek()
            && until <= start
        {
            self.busy.pop();
            self.candidates.insert(reg);
        }
        let (mut from, mut tries) = (Reg::new(0), 0);
        while tries < TRIES {
            let reg = *self.candidates.range(from..).next()?;
            if let Some(until) = self.taken[reg].meets(start, start + 1) {
                self.candidates.remove(&reg);
                self.busy.push(Reverse((until, reg)));
            } else if self.taken[reg].overlaps(ranges) {
                tries += 1;
            } else {
                return Some(reg);
            }
            from = Reg::new(reg.index() + 1);
        }
        None
    }
}
