//! A persistent array over input numbers: a clone is one pointer, and a write copies one short path.

use std::sync::Arc;

const FANOUT_BITS: u32 = 3;
const FANOUT: usize = 1 << FANOUT_BITS;

/// Maps every `u32` to a `T`, at first the default. A leaf holds `LEAF` of them.
#[derive(Clone)]
pub struct Trie<T, const LEAF: usize> {
    root: Option<Arc<Node<T, LEAF>>>,
    /// The levels of branches above the leaves.
    height: u32,
}

#[derive(Clone)]
enum Node<T, const LEAF: usize> {
    Leaf([T; LEAF]),
    Branch([Option<Arc<Node<T, LEAF>>>; FANOUT]),
}

impl<T, const LEAF: usize> Default for Trie<T, LEAF> {
    fn default() -> Self {
        Trie { root: None, height: 0 }
    }
}

impl<T: Clone + Default, const LEAF: usize> Trie<T, LEAF> {
    /// `None` stands for the default, where nothing near `index` was ever written.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        let leaf = index as usize / LEAF;
        let mut shift = self.height * FANOUT_BITS;
        if leaf >> shift != 0 {
            return None;
        }
        let mut node = self.root.as_deref()?;
        loop {
            match node {
                Node::Leaf(values) => return Some(&values[index as usize % LEAF]),
                Node::Branch(children) => {
                    shift -= FANOUT_BITS;
                    node = children[(leaf >> shift) % FANOUT].as_deref()?;
                }
            }
        }
    }

    #[inline]
    pub fn get_mut(&mut self, index: u32) -> &mut T {
        let leaf = index as usize / LEAF;
        while leaf >> (self.height * FANOUT_BITS) != 0 {
            self.height += 1;
            if self.root.is_some() {
                // The old root becomes the first child.
                self.root = Some(Arc::new(Node::Branch(std::array::from_fn(|_| self.root.take()))));
            }
        }
        let mut shift = self.height * FANOUT_BITS;
        let mut slot = &mut self.root;
        loop {
            let node = slot.get_or_insert_with(|| match shift {
                0 => Arc::new(Node::Leaf(std::array::from_fn(|_| T::default()))),
                _ => Arc::new(Node::Branch(Default::default())),
            });
            match Arc::make_mut(node) {
                Node::Leaf(values) => return &mut values[index as usize % LEAF],
                Node::Branch(children) => {
                    shift -= FANOUT_BITS;
                    slot = &mut children[(leaf >> shift) % FANOUT];
                }
            }
        }
    }

    /// The entries of every leaf that was written, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let mut pending: Vec<_> = self.root.as_deref().map(|root| (0, root)).into_iter().collect();
        let leaves = std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    (number, Node::Leaf(values)) => return Some((number, values)),
                    (number, Node::Branch(children)) => pending.extend(
                        (0..FANOUT).rev().filter_map(|at| Some((number * FANOUT + at, children[at].as_deref()?))),
                    ),
                }
            }
        });
        leaves.flat_map(|(number, values)| (0..LEAF).map(move |at| ((number * LEAF + at) as u32, &values[at])))
    }
}
