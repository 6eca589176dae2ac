//! Assignments that are worth trying before any search.

use std::collections::VecDeque;

use anabranch_expr::{ByteSet, Model};

use crate::query::{Assignment, Query};

/// The member that reads best in a test: a letter, a digit, any other visible character, a space, or the least.
#[inline]
pub(crate) fn readable(set: ByteSet) -> Option<u8> {
    const PREFERRED: [ByteSet; 5] = [
        ByteSet::span(b'a', b'z'),
        ByteSet::span(b'A', b'Z'),
        ByteSet::span(b'0', b'9'),
        ByteSet::span(b'!', b'~'),
        ByteSet::span(b' ', b' '),
    ];
    PREFERRED.iter().find_map(|&class| (set & class).first()).or_else(|| set.first())
}

/// `value` if the set has it, and otherwise its most readable member.
pub(crate) fn nearest(set: ByteSet, value: u8) -> u8 {
    if set.contains(value) { value } else { readable(set).unwrap_or(value) }
}

/// The models that searches found lately. Neighbouring paths ask similar questions.
#[derive(Default)]
pub(crate) struct RecentModels(VecDeque<Model>);

impl RecentModels {
    const KEPT: usize = 4; // Time at 1/4: 1.09 (worst 1.4); at 4x: 0.95 (worst 1.1); 8 runs.

    pub fn add(&mut self, model: Model) {
        self.0.truncate(Self::KEPT - 1);
        self.0.push_front(model);
    }

    pub fn guesses(&self, query: &Query) -> Vec<Assignment> {
        self.0.iter().map(|model| query.fit(model)).collect()
    }
}
