//! A persistent array: a trie of fixed-size chunks.

use crate::Trie;
use triomphe::Arc;

/// Maps every `u32` to a `T`, at first the default. A write copies one chunk of `CHUNK` elements.
#[derive(Clone)]
pub struct Array<T, const CHUNK: usize>(Trie<Arc<[T; CHUNK]>>);

impl<T, const CHUNK: usize> Default for Array<T, CHUNK> {
    fn default() -> Self {
        Self(Trie::Empty)
    }
}

impl<T: Clone + Default, const CHUNK: usize> Array<T, CHUNK> {
    /// `None` stands for the default, where nothing in the chunk was ever written.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        self.0.get(index / CHUNK as u32).map(|chunk| &chunk[index as usize % CHUNK])
    }

    #[inline]
    pub fn get_mut(&mut self, index: u32) -> &mut T {
        let blank = || Arc::new(std::array::from_fn(|_| T::default()));
        &mut Arc::make_mut(self.0.get_or_insert_with(index / CHUNK as u32, blank))[index as usize % CHUNK]
    }

    /// The elements of every chunk that was written, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let chunks = self.0.keys().into_iter().filter_map(|key| Some((key * CHUNK as u32, self.0.get(key)?)));
        chunks.flat_map(|(first, chunk)| chunk.iter().zip(0..).map(move |(element, at)| (first + at, element)))
    }
}
