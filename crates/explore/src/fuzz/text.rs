//! Changes to a script's text, letter by letter. A script runs a hundred times fewer inputs in a second than compiled code, so
//! each should be likely to mean something to a parser.

use super::replacements::Word;
use fastrand::Rng;

/// One of each length in UTF-8 and UTF-16, and the spaces and marks that parsers treat apart.
const BEYOND_ASCII: [char; 8] = ['é', 'Ж', '€', '😀', '\u{a0}', '\u{2028}', '\u{2029}', '\u{feff}'];
const COMMON: &[u8] = b"0011129aAxf \n";

/// Something that the text could have. `others` are texts of the same width.
fn some_piece(rng: &mut Rng, width: usize, words: &[Word], others: [&[u8]; 2]) -> Option<Vec<u8>> {
    let widened =
        |letters: &[u8]| letters.iter().flat_map(|&it| u32::from(it).to_le_bytes().into_iter().take(width)).collect();
    Some(match rng.u8(..16) {
        0..4 => widened(&[*rng.choice(words)?.iter().filter(|it| it.is_ascii_punctuation()).nth(rng.usize(..4))?]),
        4..6 => widened(&[Some(rng.u8(b'!'..=b'~')).filter(u8::is_ascii_punctuation)?]),
        6..8 => widened(&[*rng.choice(COMMON)?]),
        8..11 => widened(rng.choice(words)?),
        11..14 => others[rng.usize(..2)].to_vec(),
        _ => (width == 4).then(|| u32::from(BEYOND_ASCII[rng.usize(..BEYOND_ASCII.len())]).to_le_bytes().to_vec())?,
    })
}

/// Makes one change to a text whose letters have `width` bytes each.
pub fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>, width: usize, words: &[Word], other: &[u8]) {
    let length = bytes.len() / width;
    let at = [0, length, rng.usize(..=length), rng.usize(..=length)][rng.usize(..4)];
    let end = length.min(at + [0, 0, 0, 0, 0, 1, 1, 3][rng.usize(..8)]);
    let mut piece = Vec::new();
    for _ in 0..[0, 1, 1, 1, 1, 2, 2, 3][rng.usize(..8)].max(usize::from(at == end)) {
        piece.extend(
            std::iter::repeat_with(|| some_piece(rng, width, words, [bytes, other]))
                .flatten()
                .next()
                .unwrap_or_default(),
        );
    }
    bytes.splice(at * width..end * width, piece);
}

/// A text of up to so many letters is short.
const SHORT: usize = 3;

/// Overlapping parts of a long text, the longest last. One that shows all that the text did takes its place.
pub fn parts(bytes: &[u8], width: usize) -> Vec<Vec<u8>> {
    let length = bytes.len() / width;
    let of_size = |size: usize| {
        (0..=length - size).step_by(size.div_ceil(2)).map(move |at| bytes[at * width..][..size * width].to_vec())
    };
    [length / 4, length / 2, length * 3 / 4].into_iter().filter(|&size| size >= SHORT).flat_map(of_size).collect()
}

/// A short text with each sign before it and after it. Chance would take long to try them all.
pub fn with_signs(bytes: &[u8], width: usize) -> Vec<Vec<u8>> {
    let signs = (0..128u8).filter(u8::is_ascii_punctuation).filter(|_| bytes.len() <= SHORT * width);
    let both = |sign: [u8; 4]| [[&sign[..width], bytes].concat(), [bytes, &sign[..width]].concat()];
    signs.flat_map(|it| both([it, 0, 0, 0])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_of_code_points_stays_one() {
        let (mut rng, words) = (Rng::with_seed(1), [Word::from_slice(b"a+b")]);
        let mutant = |_| {
            let mut bytes = b"x\0\0\0".to_vec();
            mutate(&mut rng, &mut bytes, 4, &words, b"y\0\0\0");
            bytes
                .chunks(4)
                .map(|it| char::from_u32(u32::from_le_bytes(it.try_into().unwrap())).unwrap())
                .collect::<String>()
        };
        let all: Vec<_> = (0..2000).map(mutant).collect();
        assert!(["+x", "xa+b", "xy", "€x", ""].iter().all(|it| all.contains(&it.to_string())));
    }
}
