//! An assignment to the input bytes.

use std::fmt;

use anabranch_persistent::Array;

/// A value for every input byte, 0 unless set. Clones share their storage.
#[derive(Clone, Default)]
pub struct Model(Array<u8, 64>);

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
