//! A persistent map from 32-bit keys: a trie over their lowest bits, copied on write.

use anabranch_pack::{Damaged, Pack, Packer, Unpacker};
use triomphe::Arc;

const STEP: u32 = 4;
const FAN: usize = 1 << STEP;

#[derive(Clone, Default)]
pub enum Trie<V> {
    #[default]
    Empty,
    Leaf(u32, V),
    Branch(Arc<[Trie<V>; FAN]>),
}

#[inline]
fn digit(key: u32, shift: u32) -> usize {
    key.wrapping_shr(shift) as usize % FAN
}

impl<V: Clone> Trie<V> {
    #[inline]
    pub fn get(&self, key: u32) -> Option<&V> {
        let (mut node, mut shift) = (self, 0);
        loop {
            match node {
                Self::Empty => return None,
                Self::Leaf(found, value) => return (*found == key).then_some(value),
                Self::Branch(children) => node = &children[digit(key, shift)],
            }
            shift += STEP;
        }
    }

    pub fn get_mut(&mut self, key: u32) -> Option<&mut V> {
        match self.slot(key).0 {
            Self::Leaf(found, value) if *found == key => Some(value),
            _ => None,
        }
    }

    pub fn get_or_insert_with(&mut self, key: u32, make: impl FnOnce() -> V) -> &mut V {
        let (mut node, mut shift) = self.slot(key);
        while let Self::Leaf(other, _) = *node
            && other != key
        {
            let mut children: [Self; FAN] = std::array::from_fn(|_| Self::Empty);
            children[digit(other, shift)] = std::mem::replace(node, Self::Empty);
            *node = Self::Branch(Arc::new(children));
            (node, shift) = node.descend(key, shift);
        }
        if let Self::Empty = node {
            *node = Self::Leaf(key, make());
        }
        match node {
            Self::Leaf(_, value) => value,
            _ => unreachable!("a descent ends at the key's leaf"),
        }
    }

    pub fn remove(&mut self, key: u32) -> Option<V> {
        self.remove_at(key, 0)
    }

    fn remove_at(&mut self, key: u32, shift: u32) -> Option<V> {
        match self {
            Self::Leaf(found, _) if *found == key => match std::mem::replace(self, Self::Empty) {
                Self::Leaf(_, value) => Some(value),
                _ => None,
            },
            Self::Branch(children) => {
                let children = Arc::make_mut(children);
                let child = &mut children[digit(key, shift)];
                let removed = child.remove_at(key, shift + STEP);
                // A lone leaf moves up. Otherwise each key that stays would sink as others come and go beside it.
                if !matches!(child, Self::Branch(_)) {
                    let mut rest = children.iter_mut().filter(|child| !matches!(child, Self::Empty));
                    match (rest.next(), rest.next()) {
                        (None, _) => *self = Self::Empty,
                        (Some(leaf @ Self::Leaf(..)), None) => *self = std::mem::replace(leaf, Self::Empty),
                        _ => {}
                    }
                }
                removed
            }
            _ => None,
        }
    }

    /// All keys, in ascending order.
    pub fn keys(&self) -> Vec<u32> {
        let (mut keys, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            match node {
                Self::Empty => {}
                Self::Leaf(key, _) => keys.push(*key),
                Self::Branch(children) => pending.extend(children.iter()),
            }
        }
        keys.sort_unstable();
        keys
    }

    /// Visits the keys of either map with their values, but for those in branches that the maps share.
    pub fn for_unshared<E>(
        &self,
        other: &Self,
        visit: &mut impl FnMut(u32, Option<&V>, Option<&V>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.for_unshared_at(other, 0, visit)
    }

    fn for_unshared_at<E>(
        &self,
        other: &Self,
        shift: u32,
        visit: &mut impl FnMut(u32, Option<&V>, Option<&V>) -> Result<(), E>,
    ) -> Result<(), E> {
        match (self, other) {
            (Self::Empty, Self::Empty) => Ok(()),
            (Self::Branch(a), Self::Branch(b)) if Arc::ptr_eq(a, b) => Ok(()),
            (Self::Leaf(key, a), Self::Leaf(found, b)) if key == found => visit(*key, Some(a), Some(b)),
            (Self::Leaf(key, a), Self::Empty) => visit(*key, Some(a), None),
            (Self::Empty, Self::Leaf(key, b)) => visit(*key, None, Some(b)),
            _ => (0..FAN).try_for_each(|at| match (self.child(at, shift), other.child(at, shift)) {
                (None, None) => Ok(()),
                (a, b) => a.unwrap_or(&Self::Empty).for_unshared_at(b.unwrap_or(&Self::Empty), shift + STEP, visit),
            }),
        }
    }

    /// What would lie below this node at a digit if it were a branch.
    fn child(&self, at: usize, shift: u32) -> Option<&Self> {
        match self {
            Self::Branch(children) => Some(&children[at]).filter(|child| !matches!(child, Self::Empty)),
            Self::Leaf(key, _) => (digit(*key, shift) == at).then_some(self),
            Self::Empty => None,
        }
    }

    fn slot(&mut self, key: u32) -> (&mut Self, u32) {
        self.descend(key, 0)
    }

    /// The leaf or the empty place where `key` belongs, with every branch above it made private.
    fn descend(&mut self, key: u32, mut shift: u32) -> (&mut Self, u32) {
        let mut node = self;
        while let Self::Branch(children) = node {
            node = &mut Arc::make_mut(children)[digit(key, shift)];
            shift += STEP;
        }
        (node, shift)
    }
}

impl<V: Pack + 'static> Pack for Trie<V> {
    fn pack(&self, packer: &mut Packer) {
        match self {
            Self::Empty => packer.number(0),
            Self::Leaf(key, value) => {
                packer.number(2 + u64::from(*key));
                packer.put(value);
            }
            Self::Branch(children) => {
                packer.number(1);
                packer.put(children);
            }
        }
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        Ok(match unpacker.number()? {
            0 => Self::Empty,
            1 => Self::Branch(unpacker.take()?),
            key => Self::Leaf((key - 2).try_into().map_err(|_| Damaged)?, unpacker.take()?),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn agrees_with_a_map_and_leaves_its_clones_alone() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut versions = vec![(Trie::Empty, BTreeMap::new())];
        for step in 0..20_000 {
            let index = random.usize(..versions.len());
            if step % 500 == 0 {
                versions.push(versions[index].clone());
            }
            let (trie, map) = &mut versions[index];
            let key = random.u32(..40).rotate_left(random.u32(..3) * 14);
            match random.u8(..3) {
                0 => assert_eq!(trie.remove(key), map.remove(&key)),
                1 => assert_eq!(*trie.get_or_insert_with(key, || step), *map.entry(key).or_insert(step)),
                _ => assert_eq!(trie.get_mut(key).map(std::mem::take), map.get_mut(&key).map(std::mem::take)),
            }
        }
        for (trie, map) in &versions {
            assert_eq!(trie.keys(), map.keys().copied().collect::<Vec<_>>());
            assert!(map.iter().all(|(key, value)| trie.get(*key) == Some(value)));
        }
    }
}
