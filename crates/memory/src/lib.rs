//! A process's memory: addresses, objects, the provenance of pointers, and which bytes are initialised. It asks the
//! solver nothing, and reports no bug.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

pub mod address;
mod bytes;
mod cache;
mod contents;
mod differences;
mod frame;
mod merging;
mod object;
mod objects;
mod pages;
mod shadow;
mod space;
pub mod uninit;
mod update;
mod value;
mod young;
mod zones;

pub use bytes::{Bytes, width_of};
pub use cache::{Cache, CacheEntry, SpaceStorage};
pub use contents::{Contents, Offset, Source};
pub use frame::{Frame, Usage};
pub use object::{Allocator, Form, Limit, Object, Origin};
pub use objects::{FreedObject, Memory};
pub use pages::Blank;
pub use space::Space;
pub use value::{Value, word};
pub use zones::{Restriction, Zones};
