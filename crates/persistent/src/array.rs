//! A persistent array: a trie of fixed-size chunks.

use crate::Trie;
use anabranch_pack::{Damaged, Pack, Packer, Unpacker};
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
        &mut self.rest_of_chunk_mut(index)[0]
    }

    /// The elements from `index` to the end of its chunk. `None` stands for defaults.
    #[inline]
    pub fn rest_of_chunk(&self, index: u32) -> Option<&[T]> {
        self.0.get(index / CHUNK as u32).map(|chunk| &chunk[index as usize % CHUNK..])
    }

    #[inline]
    pub fn rest_of_chunk_mut(&mut self, index: u32) -> &mut [T] {
        let blank = || Arc::new(std::array::from_fn(|_| T::default()));
        &mut Arc::make_mut(self.0.get_or_insert_with(index / CHUNK as u32, blank))[index as usize % CHUNK..]
    }

    /// The elements of every chunk that was written, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let chunks = self.0.keys().into_iter().filter_map(|key| Some((key * CHUNK as u32, self.0.get(key)?)));
        chunks.flat_map(|(first, chunk)| chunk.iter().zip(0..).map(move |(element, at)| (first + at, element)))
    }
}

/// Chunks that arrays share are written once.
impl<T: Pack + 'static, const CHUNK: usize> Pack for Array<T, CHUNK> {
    fn pack(&self, packer: &mut Packer) {
        packer.put(&self.0);
    }

    fn unpack(unpacker: &mut Unpacker) -> Result<Self, Damaged> {
        unpacker.take().map(Self)
    }
}
