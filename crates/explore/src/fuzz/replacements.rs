//! From the comparisons of a run to changes of its input. Where the input holds one operand, the other may take its
//! place.

use super::fields::Fields;
use anabranch_machine::Comparisons;
use memchr::memmem;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub type Word = SmallVec<[u8; 16]>;

/// How many bytes of a text are looked for in the input.
const TEXT_PATTERN: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Replacement {
    pub old: Word,
    pub new: Word,
}

impl Replacement {
    /// Whether random changes would hardly find it.
    pub fn is_long(&self) -> bool {
        self.new.len() > 1
    }

    /// At one of the places that hold the old bytes.
    pub fn apply(&self, bytes: &mut Vec<u8>, rng: &mut fastrand::Rng) -> bool {
        let start = rng.usize(..=bytes.len());
        let later = memmem::find(&bytes[start..], &self.old).map(|at| start + at);
        later.or_else(|| memmem::find(bytes, &self.old)).map(|at| self.apply_at(bytes, at)).is_some()
    }

    pub fn apply_at(&self, bytes: &mut Vec<u8>, at: usize) {
        bytes.splice(at..bytes.len().min(at + self.new.len()), self.new.iter().copied());
    }
}

/// Whether a number of `size` bytes is one of `width` bytes that was extended.
fn fits(value: u64, size: usize, width: usize) -> bool {
    let (upper, all) = (value >> (8 * width - 1), u64::MAX >> (64 - 8 * size) >> (8 * width - 1));
    upper <= 1 || upper == all
}

/// Both orders of the fewest bytes that hold the two numbers.
fn of_numbers(size: usize, old: u64, new: u64, mut visit: impl FnMut(Replacement)) {
    let holds_both = |&width: &usize| width <= size && fits(old, size, width) && fits(new, size, width);
    if let Some(width) = [1, 2, 4, 8].into_iter().find(holds_both) {
        let [old, new] = [old, new].map(|it| Word::from_slice(&it.to_le_bytes()[..width]));
        if width > 1 {
            visit(Replacement { old: old.iter().rev().copied().collect(), new: new.iter().rev().copied().collect() });
        }
        visit(Replacement { old, new });
    }
}

/// Those whose old bytes the input has.
pub fn find(comparisons: &Comparisons, fields: &Fields) -> Vec<Replacement> {
    let (mut found, mut has_byte) = (FxHashSet::default(), [false; 256]);
    fields.all.iter().flat_map(|field| &field.bytes).for_each(|&byte| has_byte[usize::from(byte)] = true);
    let mut add = |it: Replacement| {
        let is_there = it.old.iter().all(|&byte| has_byte[usize::from(byte)])
            && (it.old.len() == 1 || fields.all.iter().any(|field| memmem::find(&field.bytes, &it.old).is_some()));
        if is_there && !it.old.is_empty() && !it.new.is_empty() && it.old != it.new {
            found.insert(it);
        }
    };
    for &(size, a, b) in &comparisons.numbers {
        [(a, b), (b, a)].into_iter().for_each(|(old, new)| of_numbers(size.into(), old, new, &mut add));
    }
    for (old, new) in comparisons.texts.iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        let until_nul = |text: &[u8], most| text.iter().copied().take_while(|&it| it != 0).take(most).collect::<Word>();
        add(Replacement { old: until_nul(old, TEXT_PATTERN), new: until_nul(new, usize::MAX) });
        // A signature may have zeros in it.
        add(Replacement { old: old.iter().copied().take(TEXT_PATTERN).collect(), new: Word::from_slice(new) });
    }
    found.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_replaced_in_its_fewest_bytes_and_in_both_orders() {
        let all = |size, old, new| {
            let mut all = Vec::new();
            of_numbers(size, old, new, |it| all.push((it.old.to_vec(), it.new.to_vec())));
            all
        };
        assert_eq!(all(4, 0xffff_ff80, 0x41), [(vec![0x80], vec![0x41])]);
        assert_eq!(all(8, 0x61, 0x1f8b), [(vec![0, 0x61], vec![0x1f, 0x8b]), (vec![0x61, 0], vec![0x8b, 0x1f])]);
        assert_eq!(all(8, u64::MAX / 3, 0)[0].0.len(), 8);
    }
}
