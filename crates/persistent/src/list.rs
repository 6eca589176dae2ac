//! A persistent list that grows at its end, so that forked states share their past. Two lists can also be joined, so
//! that a merged state has both pasts.

use anabranch_pack::{Damaged, Node, Pack, Packer, Unpacker};
use rustc_hash::FxHashSet;
use triomphe::Arc;

pub struct List<T> {
    last: Option<Arc<Link<T>>>,
}

struct Link<T> {
    item: T,
    earlier: List<T>,
    /// The other list, if this link joins two.
    beside: List<T>,
}

impl<T> List<T> {
    pub fn push(&mut self, item: T) {
        self.join(item, Self::default());
    }

    /// Adds an item that comes after both this list and `beside`.
    pub fn join(&mut self, item: T, beside: Self) {
        let earlier = std::mem::take(self);
        self.last = Some(Arc::new(Link { item, earlier, beside }));
    }

    /// Makes [`Self::everything`] yield the other list's items too, some of them twice.
    pub fn unite(&mut self, other: &Self)
    where
        T: Clone,
    {
        if let Some(link) = other.last.as_ref().filter(|_| !self.is(other)) {
            self.join(link.item.clone(), other.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.last.is_none()
    }

    /// The newest item, and the list before it.
    #[inline]
    pub fn split_last(&self) -> Option<(&T, &Self)> {
        self.last.as_deref().map(|link| (&link.item, &link.earlier))
    }

    /// Whether one is a clone of the other.
    pub fn is(&self, other: &Self) -> bool {
        self.last.as_ref().map(Arc::as_ptr) == other.last.as_ref().map(Arc::as_ptr)
    }

    /// Whether the items are equal. What the lists share is not looked at.
    pub fn equals(&self, other: &Self) -> bool
    where
        T: PartialEq,
    {
        let (mut ours, mut theirs) = (self, other);
        while !ours.is(theirs) {
            match (&ours.last, &theirs.last) {
                (Some(a), Some(b)) if a.item == b.item => (ours, theirs) = (&a.earlier, &b.earlier),
                _ => return false,
            }
        }
        true
    }

    /// Without the lists that were joined to this one.
    pub fn newest_first(&self) -> impl Iterator<Item = &T> {
        self.route(|_| false)
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = &T> {
        self.newest_first().collect::<Vec<_>>().into_iter().rev()
    }

    /// Newest first. After an item for which `turns` is true it goes on in the list that was joined there.
    pub fn route(&self, mut turns: impl FnMut(&T) -> bool) -> impl Iterator<Item = &T> {
        let links = std::iter::successors(self.last.as_deref(), move |link| {
            if turns(&link.item) { &link.beside } else { &link.earlier }.last.as_deref()
        });
        links.map(|link| &link.item)
    }

    /// The items of this list, newest first, and then those of all that were joined to it.
    pub fn everything(&self) -> impl Iterator<Item = &T> {
        let (mut next, mut aside, mut seen) = (self, Vec::new(), FxHashSet::default());
        std::iter::from_fn(move || {
            loop {
                // Only what lies behind a join can be reached twice.
                let is_plain = aside.is_empty() && seen.is_empty();
                match next.last.as_ref().filter(|link| is_plain || seen.insert(Arc::as_ptr(link))) {
                    Some(link) => {
                        aside.extend(Some(&link.beside).filter(|list| !list.is_empty()));
                        next = &link.earlier;
                        return Some(&link.item);
                    }
                    None => next = aside.pop()?,
                }
            }
        })
    }

    /// Removes the newest item, and copies it if another list shares it.
    pub fn pop(&mut self) -> Option<T>
    where
        T: Clone,
    {
        let (item, earlier) = match Arc::try_unwrap(self.last.take()?) {
            Ok(Link { item, earlier, .. }) => (item, earlier),
            Err(shared) => (shared.item.clone(), shared.earlier.clone()),
        };
        *self = earlier;
        Some(item)
    }
}

/// What a list can pack. An item may leave out what follows from those before it.
pub trait Item: Sized + 'static {
    fn pack_item(&self, packer: &mut Packer);
    fn unpack_after(earlier: &List<Self>, unpacker: &mut Unpacker) -> Result<Self, Damaged>;
}

impl<T: Pack + 'static> Item for T {
    fn pack_item(&self, packer: &mut Packer) {
        packer.put(self);
    }

    fn unpack_after(_: &List<Self>, unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        unpacker.take()
    }
}

/// Only a list that is not empty is a node.
impl<T: Item> Node for List<T> {
    fn key(&self) -> u128 {
        self.last.as_ref().map_or(0, |link| Arc::as_ptr(link) as usize as u128)
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.last.iter().flat_map(|link| [&link.earlier, &link.beside]).filter(|list| !list.is_empty())
    }

    fn pack_own(&self, packer: &mut Packer) {
        if let Some(link) = &self.last {
            packer.put(&link.earlier.is_empty());
            link.item.pack_item(packer);
        }
    }

    fn unpack_own(children: &[Self], unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        let mut children = children.iter().cloned();
        let mut list = if unpacker.take()? { Self::default() } else { children.next().ok_or(Damaged)? };
        list.join(T::unpack_after(&list, unpacker)?, children.next().unwrap_or_default());
        Ok(list)
    }
}

impl<T: Item> Pack for List<T> {
    fn pack(&self, packer: &mut Packer) {
        packer.put(&self.is_empty());
        if !self.is_empty() {
            packer.graph(self);
        }
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        if unpacker.take()? { Ok(Self::default()) } else { unpacker.graph() }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { last: None }
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        Self { last: self.last.clone() }
    }
}

impl<T> Drop for List<T> {
    /// A loop, since a list can be far longer than the stack is deep.
    fn drop(&mut self) {
        let mut aside = Vec::new();
        while let Some(link) = self.last.take().or_else(|| aside.pop()) {
            if let Ok(mut link) = Arc::try_unwrap(link) {
                self.last = link.earlier.last.take();
                aside.extend(link.beside.last.take());
            }
        }
    }
}
