//! Changes to a script's text, letter by letter. A script runs a hundred times fewer inputs in a second than compiled code, so
//! each should be likely to mean something to a parser.

use super::fields::Fields;
use super::replacements::Word;
use fastrand::Rng;
use std::ops::Range;

/// One of each length in UTF-8 and UTF-16, and the spaces and marks that parsers treat apart.
const BEYOND_ASCII: [char; 8] = ['é', 'Ж', '€', '😀', '\u{a0}', '\u{2028}', '\u{2029}', '\u{feff}'];
const COMMON: &[u8] = b"0011129aAxf \n";
const SEPARATORS: [&str; 8] = ["\n", " ", ",", ";", "&", ".", "/", " - "];
const TOKENS: [&str; 8] = ["", "0", "0", "1", "2", "100", "a", "x"];

fn widened(letters: &[u8], width: usize) -> Vec<u8> {
    letters.iter().flat_map(|&it| u32::from(it).to_le_bytes().into_iter().take(width)).collect()
}

/// Something that the text could have. `others` are texts of the same width.
fn some_piece(rng: &mut Rng, width: usize, words: &[Word], others: [&[u8]; 2]) -> Option<Vec<u8>> {
    let widened = |letters: &[u8]| widened(letters, width);
    Some(match rng.u8(..16) {
        0..4 => widened(&[*rng.choice(words)?.iter().filter(|it| it.is_ascii_punctuation()).nth(rng.usize(..4))?]),
        4..6 => widened(&[Some(rng.u8(b'!'..=b'~')).filter(u8::is_ascii_punctuation)?]),
        6..8 => widened(&[*rng.choice(COMMON)?]),
        8..11 => widened(rng.choice(words)?),
        11..14 => others[rng.usize(..2)].to_vec(),
        _ => (width == 4).then(|| u32::from(BEYOND_ASCII[rng.usize(..BEYOND_ASCII.len())]).to_le_bytes().to_vec())?,
    })
}

/// Puts a word or a small number in the place of a token, which is all that lies between two signs or spaces.
fn replace_token(rng: &mut Rng, bytes: &mut Vec<u8>, width: usize, words: &[Word]) -> Option<()> {
    let is_sign =
        |at: &usize| matches!(bytes[at * width], b'\n' | b' '..=b'/' | b':'..=b'@' | b'['..=b'^' | b'{'..=b'~');
    let (length, at) = (bytes.len() / width, rng.usize(..=bytes.len() / width));
    let (start, end) =
        ((0..at).rfind(is_sign).map_or(0, |sign| sign + 1), (at..length).find(is_sign).unwrap_or(length));
    let token = if rng.bool() { rng.choice(words)? } else { rng.choice(TOKENS)?.as_bytes() };
    bytes.splice(start * width..end * width, widened(token, width));
    Some(())
}

/// Makes a list of the text and itself or another, with a separator that the script names or a common one.
fn append_item(rng: &mut Rng, bytes: &mut Vec<u8>, width: usize, words: &[Word], other: &[u8]) -> Option<()> {
    let separates = |word: &&Word| word.len() <= 3 && !word.iter().any(u8::is_ascii_alphanumeric);
    let named = rng.choice(words.iter().filter(separates).collect::<Vec<_>>()).filter(|_| rng.bool());
    let separator = named.map_or(rng.choice(SEPARATORS)?.as_bytes(), |word| word);
    *bytes = [&bytes[..], &widened(separator, width), if rng.bool() { bytes } else { other }].concat();
    Some(())
}

/// Programs limit how long a list is, and how deep a nest.
fn repeat_part(rng: &mut Rng, bytes: &mut Vec<u8>, width: usize) -> Option<()> {
    let start = rng.choice(0..bytes.len() / width)? * width;
    let end = bytes.len().min(start + [1, 1, 2, 3][rng.usize(..4)] * width);
    let more = bytes[start..end].repeat([4, 8, 24, 128][rng.usize(..4)]);
    bytes.splice(end..end, more);
    Some(())
}

/// Makes one change to a text whose letters have `width` bytes each.
pub fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>, width: usize, words: &[Word], other: &[u8]) {
    let done = match rng.u8(..32) {
        0..8 => replace_token(rng, bytes, width, words),
        8..12 => append_item(rng, bytes, width, words, other),
        12 => repeat_part(rng, bytes, width),
        _ => None,
    };
    if done.is_some() {
        return;
    }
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
/// A text is not cut into more parts than this.
const MOST_CUTS: usize = 12;

/// Cuts ever smaller parts out of each text of an input. A result that still takes the input's new edges takes its place.
#[derive(Default)]
pub struct Trimmer {
    field: usize,
    /// The letters of the last cut, and the length of the text that it was made in.
    last: Option<(Range<usize>, usize)>,
}

impl Trimmer {
    /// The next input to try. `fields` is the shortest so far.
    pub fn next(&mut self, fields: &Fields) -> Option<Fields> {
        loop {
            let field = fields.all.get(self.field)?;
            if let Some(width) = field.letter_width()
                && let Some(cut) = self.next_cut(field.bytes.len() / width)
            {
                let mut shorter = fields.clone();
                shorter.all[self.field].bytes.drain(cut.start * width..cut.end * width);
                return Some(shorter);
            }
            (self.field, self.last) = (self.field + 1, None);
        }
    }

    fn next_cut(&mut self, length: usize) -> Option<Range<usize>> {
        let (mut at, mut size) = match &self.last {
            None => (0, length.next_power_of_two() / 2),
            Some((cut, before)) => (if length < *before { cut.start } else { cut.end }, cut.len()),
        };
        while size >= length.div_ceil(MOST_CUTS).max(1) {
            if at < length && length - size.min(length - at) >= SHORT {
                self.last = Some((at..at + size, length));
                return Some(at..length.min(at + size));
            }
            (at, size) = if at < length { (at + size, size) } else { (0, size / 2) };
        }
        None
    }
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
    fn trimming_leaves_what_matters() {
        let (mut text, mut trimmer) = (b"qqqqqq[qqqqqqqqq]qq=qqqqqqqqqqq".to_vec(), Trimmer::default());
        while let Some(cut) = trimmer.next_cut(text.len()) {
            if text[cut.clone()].iter().all(|&it| it == b'q') {
                text.drain(cut);
            }
        }
        assert_eq!(text, b"[]=");
    }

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
