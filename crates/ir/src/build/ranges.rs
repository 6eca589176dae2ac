//! Where each value of a draft is live, as ranges of positions in the order of the code.
//!
//! A step reads at one position and writes at the next. The work is linear in the size of the answer: each value is
//! followed backwards from its uses to its one definition.

use super::draft::*;
use crate::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::collections::BTreeMap;

/// Disjoint half-open ranges, as their ends by their starts.
#[derive(Clone, Default)]
pub(super) struct Ranges(BTreeMap<u32, u32>);

impl Ranges {
    pub fn start(&self) -> Option<u32> {
        self.0.keys().next().copied()
    }

    /// The end of the last range that meets `start..end`.
    pub fn meets(&self, start: u32, end: u32) -> Option<u32> {
        self.0.range(..end).next_back().map(|(_, &last)| last).filter(|&last| last > start)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|(&start, &end)| many.meets(start, end).is_some())
    }

    /// Adds ranges that do not overlap these.
    pub fn absorb(&mut self, mut other: Self) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        self.0.extend(other.0);
    }

    fn union_of(spans: &mut Vec<(u32, u32)>) -> Self {
        spans.sort_unstable();
        spans.dedup_by(|next, last| {
            let touches = next.0 <= last.1;
            if touches {
                last.1 = last.1.max(next.1);
            }
            touches
        });
        Self(spans.drain(..).collect())
    }
}

/// A value that was removed has no range.
pub(super) fn live_ranges(draft: &mut Draft) -> PrimaryMap<Reg, Ranges> {
    let mut extents = SecondaryMap::<BlockId, (u32, u32)>::new();
    let mut defined = SecondaryMap::<Reg, Option<(BlockId, u32)>>::new();
    let mut uses = Vec::new();
    let mut position = 0;
    for &id in &draft.order {
        let (block, start) = (&mut draft.blocks[id], position);
        block.parameters.iter().for_each(|&reg| defined[reg] = Some((id, start)));
        position += 1;
        for step in &mut block.steps {
            step.operands(|operand| uses.extend(operand.reg().map(|reg| (reg, id, position))));
            step.results().iter().for_each(|&reg| defined[reg] = Some((id, position + 1)));
            position += 2;
        }
        block.final_operands(|operand| uses.extend(operand.reg().map(|reg| (reg, id, position))));
        position += 1;
        extents[id] = (start, position);
    }
    uses.sort_unstable_by_key(|&(reg, ..)| reg);

    let incoming = draft.incoming();
    let mut uses = uses.into_iter().peekable();
    let mut entered_by = SecondaryMap::<BlockId, Option<Reg>>::new();
    let (mut spans, mut pending) = (Vec::new(), Vec::new());
    let ranges_of = |reg: Reg| {
        while let Some((_, block, position)) = uses.next_if(|&(used, ..)| used == reg) {
            pending.push((block, position + 1));
        }
        spans.extend(defined[reg].map(|(_, start)| (start, start + 1)));
        while let Some((block, end)) = pending.pop() {
            match defined[reg] {
                Some((home, start)) if home == block => spans.push((start, end)),
                _ => {
                    spans.push((extents[block].0, end));
                    if entered_by[block].replace(reg) != Some(reg) {
                        pending.extend(incoming[block].iter().map(|&(source, _)| (source, extents[source].1)));
                    }
                }
            }
        }
        Ranges::union_of(&mut spans)
    };
    draft.definitions.keys().map(ranges_of).collect()
}
