//! The thread-local variables of objects and libraries. They follow the register file, of which each thread has its own copy.

use anabranch_x86::register_file::{SIZE, THREAD_BLOCK};
use std::ops::Range;

/// No variable is aligned to more than this.
pub const ALIGN: u64 = 64;

#[derive(Default)]
pub struct ThreadLocals {
    /// Where each first value lies in the image, and the offset in the register file to which it is copied.
    templates: Vec<(Range<u64>, u64)>,
    size: u64,
}

impl ThreadLocals {
    /// The size of the register file with all variables.
    pub fn end(&self) -> u64 {
        SIZE.next_multiple_of(ALIGN).saturating_add(self.size)
    }

    /// Where the next variables will lie, as an offset from the thread pointer.
    pub fn next(&self) -> u64 {
        self.end() - THREAD_BLOCK as u64
    }

    /// Makes room for `size` bytes that start with those of `template`, and returns their offset from the thread pointer.
    pub fn add(&mut self, template: Range<u64>, size: u64) -> u64 {
        let offset = self.next();
        self.templates.push((template, self.end()));
        self.size = self.size.saturating_add(size.checked_next_multiple_of(ALIGN).unwrap_or(u64::MAX));
        offset
    }

    pub fn templates(&self) -> &[(Range<u64>, u64)] {
        &self.templates
    }
}
