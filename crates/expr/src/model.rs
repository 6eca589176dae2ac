//! An assignment to the input bytes.

use std::fmt;
use std::ops::Range;

use anabranch_pack::Pack;
use anabranch_persistent::Array;

/// A value for every input byte, 0 unless set. Clones share their storage, in memory and when they are packed.
#[derive(Clone, Default, Pack)]
pub struct Model(Array<u8, CHUNK>);

const CHUNK: usize = 64;

impl Model {
    #[inline]
    pub fn byte(&self, index: u32) -> u8 {
        self.0.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn set(&mut self, index: u32, value: u8) {
        if self.byte(index) != value {
            *self.0.get_mut(index) = value;
        }
    }

    pub fn bytes(&self, indices: Range<u32>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(indices.len());
        while bytes.len() < indices.len() {
            let index = indices.start + bytes.len() as u32;
            let rest = self.0.rest_of_chunk(index).unwrap_or(&[0; CHUNK][index as usize % CHUNK..]);
            bytes.extend_from_slice(&rest[..rest.len().min(indices.len() - bytes.len())]);
        }
        bytes
    }

    pub fn set_bytes(&mut self, mut first: u32, mut values: &[u8]) {
        while !values.is_empty() {
            let rest = self.0.rest_of_chunk_mut(first);
            let count = rest.len().min(values.len());
            rest[..count].copy_from_slice(&values[..count]);
            (first, values) = (first + count as u32, &values[count..]);
        }
    }

    pub fn from_bytes(values: &[u8]) -> Self {
        let mut model = Self::default();
        model.set_bytes(0, values);
        model
    }

    /// The bytes that are not 0, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u8)> {
        self.0.iter().map(|(index, &value)| (index, value)).filter(|&(_, value)| value != 0)
    }
}

impl FromIterator<(u32, u8)> for Model {
    fn from_iter<I: IntoIterator<Item = (u32, u8)>>(values: I) -> Model {
        let mut model = Model::default();
        values.into_iter().for_each(|(index, value)| model.set(index, value));
        model
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Model) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Model {}

impl fmt::Debug for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}
