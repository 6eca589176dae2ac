//! Collections whose clones share their parts, so that a fork costs the same however much a state holds.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod array;
mod list;
mod trie;

pub use array::Array;
pub use list::{Item, List};
pub use trie::Trie;
