//! A path's constraints in order, as a list that shares its start with every relative.

use std::sync::Arc;

use anabranch_expr::{Expr, Width};
use anabranch_pack::{Damaged, Node, Packer, Unpacker};

use super::Index;

/// One link in this many keeps the index as it was before that link.
const CHECKPOINT: usize = 8;

#[derive(Clone, Default)]
pub(super) struct History(Option<Arc<Link>>);

struct Link {
    constraint: Expr,
    earlier: History,
    len: usize,
    checkpoint: Option<Box<Index>>,
}

impl History {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.len)
    }

    /// `before` gives the index of the constraints so far.
    pub fn push(&mut self, constraint: Expr, before: impl FnOnce() -> Index) {
        let earlier = std::mem::take(self);
        let checkpoint = (earlier.len() > 0 && earlier.len().is_multiple_of(CHECKPOINT)).then(|| Box::new(before()));
        self.0 = Some(Arc::new(Link { constraint, len: earlier.len() + 1, earlier, checkpoint }));
    }

    /// The first `len` constraints, which must not be all, and their index.
    pub fn prefix(&self, len: usize) -> (History, Index) {
        let start = len / CHECKPOINT * CHECKPOINT;
        let link = |len: usize| self.newest_first().find(|link| link.len == len);
        let mut index = link(start + 1).and_then(|link| link.checkpoint.as_deref().cloned()).unwrap_or_default();
        let prefix = link(len + 1).map(|link| link.earlier.clone()).unwrap_or_default();
        prefix.since(start).into_iter().for_each(|constraint| index.add(constraint));
        (prefix, index)
    }

    /// The index of all its constraints.
    pub fn index(&self) -> Index {
        let last = self.newest_first().find_map(|link| Some((link.len - 1, link.checkpoint.as_deref()?.clone())));
        let (start, mut index) = last.unwrap_or_default();
        self.since(start).into_iter().for_each(|constraint| index.add(constraint));
        index
    }

    fn newest_first(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref())
    }

    pub fn since(&self, skipped: usize) -> Vec<&Expr> {
        let newer = self.newest_first().take_while(|link| link.len > skipped);
        let mut constraints: Vec<_> = newer.map(|link| &link.constraint).collect();
        constraints.reverse();
        constraints
    }

    pub fn common_prefix(&self, other: &History) -> usize {
        let len = self.len().min(other.len());
        let [ours, theirs] = [self, other].map(|history| history.newest_first().skip(history.len() - len));
        ours.zip(theirs).find(|&(a, b)| std::ptr::eq(a, b)).map_or(0, |(link, _)| link.len)
    }
}

/// Only one that is not empty is a node.
impl Node for History {
    fn key(&self) -> u128 {
        self.0.as_ref().map_or(0, |link| Arc::as_ptr(link) as usize as u128)
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.0.iter().map(|link| &link.earlier).filter(|earlier| earlier.len() > 0)
    }

    fn pack_own(&self, packer: &mut Packer) {
        self.0.iter().for_each(|link| packer.put(&link.constraint));
    }

    fn unpack_own(children: &[Self], unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        let constraint = Some(unpacker.take::<Expr>()?).filter(|it| it.width() == Width::BOOL).ok_or(Damaged)?;
        let earlier = children.first().cloned().unwrap_or_default();
        let mut history = earlier.clone();
        history.push(constraint, || earlier.index());
        Ok(history)
    }
}

impl Drop for Link {
    /// A loop, because the list can be longer than the stack is deep.
    fn drop(&mut self) {
        let mut next = self.earlier.0.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.earlier.0.take();
        }
    }
}
