//! A path's constraints in order, as a list that shares its start with every relative.

use anabranch_expr::{Expr, Width};
use anabranch_pack::{Damaged, Packer, Unpacker};
use anabranch_persistent::List;

use super::Index;

/// One entry in this many keeps the index as it was before that entry.
const CHECKPOINT: usize = 8; // Time at 1/4: 1.02 (worst 1.2); at 4x: 1.01 (worst 1.3); 15 runs.

#[derive(Clone, Default)]
pub(super) struct History(pub List<Entry>);

pub(super) struct Entry {
    constraint: Expr,
    len: usize,
    checkpoint: Option<Box<Index>>,
}

impl History {
    pub fn len(&self) -> usize {
        self.0.split_last().map_or(0, |(entry, _)| entry.len)
    }

    /// `before` gives the index of the constraints so far.
    pub fn push(&mut self, constraint: Expr, before: impl FnOnce() -> Index) {
        self.0.push(self.next_entry(constraint, before));
    }

    fn next_entry(&self, constraint: Expr, before: impl FnOnce() -> Index) -> Entry {
        let earlier = self.len();
        let checkpoint = (earlier > 0 && earlier.is_multiple_of(CHECKPOINT)).then(|| Box::new(before()));
        Entry { constraint, len: earlier + 1, checkpoint }
    }

    /// The first `len` constraints, which must not be all, and their index.
    pub fn prefix(&self, len: usize) -> (History, Index) {
        let start = len / CHECKPOINT * CHECKPOINT;
        let checkpoint = self.0.newest_first().find(|entry| entry.len == start + 1);
        let mut index = checkpoint.and_then(|entry| entry.checkpoint.as_deref().cloned()).unwrap_or_default();
        let mut prefixes = std::iter::successors(Some(&self.0), |list| Some(list.split_last()?.1));
        let prefix = History(prefixes.nth(self.len() - len).cloned().unwrap_or_default());
        prefix.since(start).into_iter().for_each(|constraint| index.add(constraint));
        (prefix, index)
    }

    /// The index of all its constraints.
    pub fn index(&self) -> Index {
        let last = self.0.newest_first().find_map(|entry| Some((entry.len - 1, entry.checkpoint.as_deref()?.clone())));
        let (start, mut index) = last.unwrap_or_default();
        self.since(start).into_iter().for_each(|constraint| index.add(constraint));
        index
    }

    pub fn since(&self, skipped: usize) -> Vec<&Expr> {
        let newer = self.0.newest_first().take_while(|entry| entry.len > skipped);
        let mut constraints: Vec<_> = newer.map(|entry| &entry.constraint).collect();
        constraints.reverse();
        constraints
    }

    pub fn common_prefix(&self, other: &History) -> usize {
        let len = self.len().min(other.len());
        let [ours, theirs] = [self, other].map(|history| history.0.newest_first().skip(history.len() - len));
        ours.zip(theirs).find(|&(a, b)| std::ptr::eq(a, b)).map_or(0, |(entry, _)| entry.len)
    }
}

/// Only the constraint is packed. The rest follows from the entries before it.
impl anabranch_persistent::Item for Entry {
    fn pack_item(&self, packer: &mut Packer) {
        packer.put(&self.constraint);
    }

    fn unpack_after(earlier: &List<Self>, unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        let constraint = Some(unpacker.take::<Expr>()?).filter(|it| it.width() == Width::BOOL).ok_or(Damaged)?;
        let earlier = History(earlier.clone());
        Ok(earlier.next_entry(constraint, || earlier.index()))
    }
}
