//! A state, and the Linux system calls on it. They are served from data that forks with the path, so the program
//! under test can neither see nor change the host.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod attributes;
mod calls;
mod contents;
mod descriptors;
mod errno;
mod files;
mod mappings;
mod merging;
mod output;
mod printf;
mod sockets;
mod special;
mod start;
mod state;
mod tree;
mod views;

pub use output::{Output, Stream};
pub use start::{Invocation, Layout, StartError, Text};
pub use state::{Event, State};
pub use tree::Tree;

/// The name of a system call.
pub fn call_name(number: u32) -> &'static str {
    syscalls::x86_64::Sysno::new(number as usize).map_or("", |call| call.name())
}
