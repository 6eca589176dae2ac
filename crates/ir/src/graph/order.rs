//! A weak topological order: the strongly connected parts in order, and within each its head and then the same again.

use super::{Block, Loop, Rank};

/// Cycles that nest deeper, as those of a tangle of `goto`s do, count as no loops.
const DEEPEST: usize = 16;

struct Arranger<'a> {
    blocks: &'a [Block],
    /// The blocks in their new order, each with its loop.
    order: Vec<(usize, Option<usize>)>,
    loops: Vec<Loop>,
    predecessors: Vec<Vec<usize>>,
    /// Whether a block is among those being searched, and was not yet reached.
    open: Vec<bool>,
}

/// The first block is the entry, and stays the first.
pub(super) fn arrange(blocks: Vec<Block>) -> (Vec<Block>, Vec<Loop>) {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block.successors.iter().for_each(|&next| predecessors[next].push(index));
    }
    let open = vec![false; blocks.len()];
    let mut arranger = Arranger { blocks: &blocks, order: Vec::new(), loops: Vec::new(), predecessors, open };
    arranger.place(&(0..blocks.len()).collect::<Vec<_>>(), 0, None, 0);
    let Arranger { order, loops, .. } = arranger;

    let mut places = vec![0; blocks.len()];
    order.iter().enumerate().for_each(|(place, &(old, _))| places[old] = place);
    let moved = order.iter().map(|&(old, within)| {
        let successors = blocks[old].successors.iter().map(|&next| places[next]).collect();
        Block { successors, within, ..blocks[old] }
    });
    (moved.collect(), loops)
}

impl Arranger<'_> {
    /// Appends `members` to the order, as if no edge led to `head`.
    fn place(&mut self, members: &[usize], head: usize, within: Option<usize>, depth: usize) {
        let sorted = self.reverse_postorder(members, head);
        self.order.push((head, within));
        if depth == DEEPEST {
            return self.order.extend(sorted.iter().map(|&block| (block, within)));
        }
        for part in self.components(&sorted) {
            let first = part[0];
            if part.len() == 1 && !self.blocks[first].successors.contains(&first) {
                self.order.push((first, within));
                continue;
            }
            let (index, start) = (self.loops.len(), self.order.len());
            self.loops.push(Loop { blocks: start..start + part.len(), within, end: Rank(0) });
            self.place(&part, first, Some(index), depth + 1);
        }
    }

    /// All members but the head. Those that it does not lead to come first, since they may lead to the others.
    fn reverse_postorder(&mut self, members: &[usize], head: usize) -> Vec<usize> {
        members.iter().for_each(|&block| self.open[block] = true);
        let mut finished = Vec::with_capacity(members.len());
        for &root in std::iter::once(&head).chain(members) {
            if !std::mem::take(&mut self.open[root]) {
                continue;
            }
            // Successors are taken last first, so that the order follows that of the code where it can.
            let mut way = vec![(root, self.blocks[root].successors.iter().rev())];
            while let Some((block, rest)) = way.last_mut() {
                match rest.find(|&&next| std::mem::take(&mut self.open[next])) {
                    Some(&next) => way.push((next, self.blocks[next].successors.iter().rev())),
                    None => {
                        finished.push(*block);
                        way.pop();
                    }
                }
            }
        }
        finished.into_iter().rev().filter(|&block| block != head).collect()
    }

    /// The second pass of Kosaraju's algorithm. Each part starts with the block by which it was first entered.
    fn components(&mut self, sorted: &[usize]) -> Vec<Vec<usize>> {
        sorted.iter().for_each(|&block| self.open[block] = true);
        let mut parts = Vec::new();
        for &first in sorted {
            if std::mem::take(&mut self.open[first]) {
                let (mut part, mut done) = (vec![first], 0);
                while let Some(&block) = part.get(done) {
                    part.extend(self.predecessors[block].iter().filter(|&&it| std::mem::take(&mut self.open[it])));
                    done += 1;
                }
                parts.push(part);
            }
        }
        parts
    }
}
