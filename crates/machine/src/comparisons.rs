//! The operands of the comparisons of one run. Where one operand is a part of the input, a fuzzer tries the other in its
//! place, as Redqueen does.

use anabranch_ir::{Bits, Pc};
use rustc_hash::FxHashSet;

/// A long run logs only its first different comparisons.
const MOST_NUMBERS: usize = 1 << 14;
const MOST_TEXTS: usize = 1 << 10;
const MOST_CASES: usize = 256;

#[derive(Default)]
pub struct Comparisons {
    /// Each with its size in bytes.
    pub numbers: FxHashSet<(u8, u64, u64)>,
    pub texts: FxHashSet<(Vec<u8>, Vec<u8>)>,
    /// The switches that were logged, each with a value.
    switches: FxHashSet<(Pc, u64)>,
}

impl Comparisons {
    #[inline]
    pub(crate) fn note_numbers(&mut self, bits: Bits, a: u64, b: u64) {
        if a != b && (8..=64).contains(&bits.0) && self.numbers.len() < MOST_NUMBERS {
            self.numbers.insert((bits.bytes() as u8, a, b));
        }
    }

    pub(crate) fn note_switch(&mut self, pc: Pc, bits: Bits, value: u64, cases: impl Iterator<Item = u64>) {
        if self.switches.len() < MOST_NUMBERS && self.switches.insert((pc, value)) {
            cases.take(MOST_CASES).for_each(|case| self.note_numbers(bits, value, case));
        }
    }

    pub(crate) fn note_texts(&mut self, a: Vec<u8>, b: Vec<u8>) {
        if a != b && self.texts.len() < MOST_TEXTS {
            self.texts.insert((a, b));
        }
    }
}
