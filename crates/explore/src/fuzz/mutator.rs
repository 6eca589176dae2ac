//! Random changes to a run of bytes.

use super::replacements::{Replacement, Word};
use fastrand::Rng;
use std::ops::Range;

/// Numbers at which programs often change their minds.
const INTERESTING: [i64; 24] = [
    0,
    1,
    2,
    3,
    4,
    8,
    16,
    24,
    32,
    64,
    100,
    127,
    128,
    255,
    256,
    1000,
    1024,
    4096,
    32767,
    65535,
    65536,
    0x7fff_ffff,
    -1,
    -128,
];

/// What mutations draw on beside chance.
pub struct Material<'m> {
    /// A field of another input.
    pub other: &'m [u8],
    /// The user's dictionary, and the words that comparisons have shown.
    pub dictionaries: [&'m [Word]; 2],
    pub replacements: &'m [Replacement],
}

/// A length from 1 to `most`, which is usually small.
fn some_length(rng: &mut Rng, most: usize) -> usize {
    let scale = [2, 4, 4, 8, 8, 16, 32, usize::MAX][rng.usize(..8)];
    rng.usize(1..=most.min(scale).max(1))
}

fn some_range(rng: &mut Rng, length: usize) -> Option<Range<usize>> {
    let count = (length > 0).then(|| some_length(rng, length))?;
    let start = rng.usize(..=length - count);
    Some(start..start + count)
}

fn some_byte(rng: &mut Rng, bytes: &[u8]) -> u8 {
    match rng.u8(..8) {
        0..3 => rng.u8(..),
        3..6 => rng.u8(b' '..=b'~'),
        6 if !bytes.is_empty() => bytes[rng.usize(..bytes.len())],
        _ => [0, 1, b'\n', b'\r', b'\t', b' ', b'0', 0x7f, 0x80, 0xff][rng.usize(..10)],
    }
}

/// Inserts the piece somewhere, or writes it over what is there, or puts it in the place of a part.
fn place(rng: &mut Rng, bytes: &mut Vec<u8>, piece: &[u8]) {
    let at = rng.usize(..=bytes.len());
    let replaced = match rng.u8(..8) {
        0..4 => 0,
        4..7 => piece.len(),
        _ => some_length(rng, 8),
    };
    bytes.splice(at..bytes.len().min(at + replaced), piece.iter().copied());
}

/// Changes a number of 1, 2, 4 or 8 bytes, in either order.
fn change_number(rng: &mut Rng, bytes: &mut [u8]) -> Option<()> {
    let (width, length) = ([1, 1, 2, 2, 4, 4, 4, 8][rng.usize(..8)], bytes.len());
    let (at, is_big_endian) = (rng.usize(..=length.checked_sub(width)?), rng.bool());
    let (number, mut word) = (&mut bytes[at..at + width], [0; 8]);
    if is_big_endian {
        number.reverse();
    }
    word[..width].copy_from_slice(number);
    let value = match rng.u8(..8) {
        0..4 => i64::from_le_bytes(word).wrapping_add(rng.i64(1..=16) * if rng.bool() { 1 } else { -1 }),
        4..6 => INTERESTING[rng.usize(..INTERESTING.len())],
        6 => rng.i64(0..=32),
        _ => [length, length - at, length - at - width][rng.usize(..3)] as i64,
    };
    number.copy_from_slice(&value.to_le_bytes()[..width]);
    if is_big_endian {
        number.reverse();
    }
    Some(())
}

/// Changes a number that is written in decimal digits.
fn change_decimal(rng: &mut Rng, bytes: &mut Vec<u8>) -> Option<()> {
    let from = some_range(rng, bytes.len())?.start;
    let start = from + bytes[from..].iter().position(u8::is_ascii_digit)?;
    let end = start + bytes[start..].iter().take(18).take_while(|it| it.is_ascii_digit()).count();
    let old: u64 = str::from_utf8(&bytes[start..end]).ok()?.parse().ok()?;
    let new = match rng.u8(..6) {
        0 => old + 1,
        1 => old.saturating_sub(1),
        2 => old / 2,
        3 => old * 2,
        4 => INTERESTING[rng.usize(..INTERESTING.len())].unsigned_abs(),
        _ => rng.u64(..) >> rng.u32(..64),
    };
    bytes.splice(start..end, new.to_string().into_bytes());
    Some(())
}

/// The bytes with each of their first decimal numbers at its extremes, as far as `longest` bytes have room. Chance would
/// seldom make a number overflow and leave the text around it whole.
pub fn extreme_numbers(bytes: &[u8], longest: usize) -> Vec<Vec<u8>> {
    const MOST_NUMBERS: usize = 4;
    let (mut start, mut numbers) = (0, Vec::new());
    for run in bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        numbers.extend(run[0].is_ascii_digit().then_some(start..start + run.len()));
        start += run.len();
    }
    let extremes = |number: Range<usize>| {
        let (before, after) = (&bytes[..number.start], &bytes[number.end..]);
        let with = |digit, most: usize, after: &[u8]| {
            let room = longest.saturating_sub(before.len() + after.len());
            [before, &vec![digit; room.min(most)], after].concat()
        };
        // In a short field, the last one makes room by keeping only the byte that ends the number.
        let end = if bytes.len() + 20 > longest { &after[..after.len().min(1)] } else { after };
        [with(b'0', 1, after), with(b'9', 10, after), with(b'9', 20, end)]
    };
    numbers.into_iter().take(MOST_NUMBERS).flat_map(extremes).collect()
}

/// `None` means that the chosen kind of change does not suit these bytes.
fn try_one(rng: &mut Rng, bytes: &mut Vec<u8>, material: &Material) -> Option<()> {
    let length = bytes.len();
    match rng.u8(..32) {
        0..3 => bytes[some_range(rng, length)?.start] ^= 1 << rng.u8(..8),
        3..6 => {
            let (at, byte) = (some_range(rng, length)?.start, some_byte(rng, bytes));
            bytes[at] = byte;
        }
        6..9 => {
            let (at, byte) = (rng.usize(..=length), some_byte(rng, bytes));
            bytes.insert(at, byte);
        }
        9..12 => drop(bytes.drain(some_range(rng, length)?)),
        12..15 => change_number(rng, bytes)?,
        15..17 => {
            let piece = bytes[some_range(rng, length)?].to_vec();
            place(rng, bytes, &piece);
        }
        17..20 => {
            let piece = &material.other[some_range(rng, material.other.len())?];
            place(rng, bytes, piece);
        }
        20 => {
            // Half the time at the same offset, since the fields of a binary format have fixed places.
            let cut = rng.usize(..=length);
            let from = if rng.bool() { cut.min(material.other.len()) } else { rng.usize(..=material.other.len()) };
            bytes.splice(cut.., material.other[from..].iter().copied());
        }
        21..24 => {
            let words = material.dictionaries[usize::from(material.dictionaries[0].is_empty() || rng.bool())];
            let word = rng.choice(words)?;
            place(rng, bytes, word);
        }
        24..27 => rng.choice(material.replacements)?.apply(bytes, rng).then_some(())?,
        27 => change_decimal(rng, bytes)?,
        28 => {
            let (byte, count) = (some_byte(rng, bytes), 1 + some_length(rng, 128));
            place(rng, bytes, &vec![byte; count]);
        }
        29 => {
            let (part, times) = (some_range(rng, length)?, 1 << rng.u32(..11).min(rng.u32(..11)));
            let piece = bytes[part.clone()].repeat(times.min(4096 / part.len()));
            bytes.splice(part.end..part.end, piece);
        }
        30 => bytes.truncate(some_range(rng, length)?.start),
        _ => {
            let piece: Vec<_> = (0..some_length(rng, 64)).map(|_| rng.u8(..)).collect();
            if rng.bool() { bytes.extend(piece) } else { place(rng, bytes, &piece) }
        }
    }
    Some(())
}

/// Makes one change. The bytes may then have any length.
pub fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>, material: &Material) {
    while try_one(rng, bytes, material).is_none() {}
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_grows_as_far_as_its_field_allows() {
        assert_eq!(super::extreme_numbers(b"a12b;", 8), [&b"a0b;"[..], b"a99999b;", b"a999999b"]);
    }
}
