//! The stages that evaluate a query's terms on many inputs, with no circuit. A product then costs one instruction, where
//! its circuit has thousands of gates.

mod distance;
mod enumeration;
mod local_search;
mod moves;
mod tape;

pub(crate) use enumeration::Enumeration;
pub(crate) use local_search::LocalSearch;
pub(crate) use tape::{LANES, Tape};
