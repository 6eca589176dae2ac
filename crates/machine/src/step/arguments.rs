//! The strings that a process starts with. Each ends at its first NUL, wherever the input puts that.
//!
//! An access past that end is a bug. If it is accepted, it finds the next strings, as it does on Linux.

use crate::{Machine, Stop};
use anabranch_expr::{Expr, Width};
use anabranch_memory::address::Window;
use anabranch_memory::word;
use anabranch_memory::{Blank, Bytes, Contents, Limit, Offset};

/// How many zeros stand for what follows the last string.
const BEYOND: usize = 256;

fn is_nul(string: &Bytes, at: usize) -> Expr {
    string.read(at, 1).expr(Width::W8).equals(&Expr::constant(Width::W8, 0))
}

/// The condition that the string has at least `size` bytes with its terminator.
pub fn reaches(string: &Bytes, size: u64) -> Expr {
    if size > string.len() as u64 + 1 {
        return Expr::bool(false);
    }
    (1..size as usize).fold(Expr::bool(true), |all, next| all.and(&is_nul(string, next - 1).not()))
}

/// The string's size with its terminator.
pub fn size(string: &Bytes) -> Expr {
    let longest = word(string.len() as u64 + 1);
    (0..string.len()).rev().fold(longest, |later, at| Expr::ite(&is_nul(string, at), &word(at as u64 + 1), &later))
}

impl Machine<'_> {
    /// Forks over the lengths of a string and those after it, and puts them behind it.
    pub(super) fn extend_argument(&mut self, window: Window) -> Result<(), Stop> {
        let Some(object) = self.space.object(window) else { return Ok(()) };
        let Some(Limit::Argument { strings, index }) = &object.limit else { return Ok(()) };
        let own = self.solver.split(&size(&strings[*index]))?;
        let mut bytes = object.contents.slice(&Offset::Known(0), own);
        for string in &strings[index + 1..] {
            bytes.append(&string.slice(0..self.solver.split(&size(string))? as usize - 1));
            bytes.resize(bytes.len() + 1);
        }
        bytes.resize(bytes.len() + BEYOND);
        if let Some(object) = self.space.whole_object_mut(window) {
            (object.size, object.limit) = (bytes.len() as u64, None);
            object.contents = Contents::new(object.size, Blank::Zeros);
            object.contents.splice(&Offset::Known(0), &bytes);
        }
        Ok(())
    }
}
