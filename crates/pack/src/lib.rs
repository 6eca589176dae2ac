//! Values that share their parts, as bytes. What was shared is written once, and is shared again when it is read.
//!
//! One value can serve as the [`Base`] of others, which then take room only for the parts that they do not share with
//! it. Chains that are deeper than the stack are [`Node`]s.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod macros;
mod packer;
mod standard;
mod unpacker;

pub use anabranch_pack_derive::Pack;
pub use packer::Packer;
pub use unpacker::Unpacker;

use rustc_hash::FxHashMap;
use std::any::Any;

/// The bytes are not those of such a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged;

pub type Result<T> = std::result::Result<T, Damaged>;

/// Every value takes one byte at least, so that a damaged length cannot ask for much work.
pub trait Pack: Sized {
    fn pack(&self, packer: &mut Packer);
    fn unpack(unpacker: &mut Unpacker) -> Result<Self>;

    fn pack_all(items: &[Self], packer: &mut Packer) {
        items.iter().for_each(|item| item.pack(packer));
    }

    fn unpack_all(count: usize, unpacker: &mut Unpacker) -> Result<Vec<Self>> {
        let mut items = Vec::with_capacity(count.min(1 << 12));
        (0..count).try_for_each(|_| unpacker.take().map(|item| items.push(item))).map(|()| items)
    }
}

/// A handle on a node of an acyclic graph.
pub trait Node: Clone + 'static {
    /// The same for all handles on one node, and for no other value that is alive.
    fn key(&self) -> u128;
    fn children(&self) -> impl Iterator<Item = &Self>;
    /// All but the children.
    fn pack_own(&self, packer: &mut Packer);
    fn unpack_own(children: &[Self], unpacker: &mut Unpacker) -> Result<Self>;
}

/// The shared parts of a value, numbered alike where it was packed and wherever it is unpacked.
#[derive(Default)]
pub struct Base {
    numbers: FxHashMap<u128, usize>,
    /// They keep the keys from being used again.
    parts: Vec<Box<dyn Any>>,
}

pub fn to_bytes(value: &impl Pack) -> Vec<u8> {
    let mut packer = Packer::new(None);
    packer.put(value);
    packer.finish().0
}

pub fn from_bytes<T: Pack>(bytes: &[u8]) -> Result<T> {
    let mut unpacker = Unpacker::new(bytes, None);
    let value = unpacker.take()?;
    unpacker.finish().map(|_| value)
}
