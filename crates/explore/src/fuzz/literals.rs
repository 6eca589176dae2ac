//! The words of a script's own source. An interpreter compares two texts only if their lengths agree, so its comparisons seldom
//! show a word that the input lacks.

use super::replacements::Word;

const LONGEST: usize = 24;
/// A word that the script compares something with is listed so many times.
const WEIGHT_OF_COMPARED: usize = 6;

/// A message or the path of a module would only waste runs.
fn could_be_input(word: &[u8]) -> bool {
    let is_message =
        word.windows(3).any(|it| it[0].is_ascii_alphabetic() && it[1] == b' ' && it[2].is_ascii_alphabetic());
    let is_module = word.len() > 3 && (word.starts_with(b"./") || word.starts_with(b"../"));
    (1..=LONGEST).contains(&word.len()) && !is_module && !(is_message && word.len() > 12)
}

/// The short texts that stand between quotes on one line.
pub fn words(source: &[u8]) -> Vec<Word> {
    let mut found = Vec::new();
    for line in source.split(|&byte| byte == b'\n') {
        let mut rest = line.iter().copied();
        while let Some(quote) = rest.find(|it| b"\"'`".contains(it)) {
            let before = line[..line.len() - rest.len() - 1].trim_ascii_end();
            let is_compared = ["==", "!=", "~=", "case"].iter().any(|it| before.ends_with(it.as_bytes()));
            let mut word = Word::new();
            while let Some(byte) = rest.next() {
                match byte {
                    _ if byte == quote => {
                        found.extend(could_be_input(&word).then_some((word, is_compared)));
                        break;
                    }
                    b'\\' => word.extend(rest.next().map(|it| match it {
                        b'n' => b'\n',
                        b'r' => b'\r',
                        b't' => b'\t',
                        other => other,
                    })),
                    _ => word.push(byte),
                }
            }
        }
    }
    found.sort_unstable();
    found.dedup();
    let weighed = |(word, is_compared)| std::iter::repeat_n(word, if is_compared { WEIGHT_OF_COMPARED } else { 1 });
    found.into_iter().flat_map(weighed).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_whole_literals() {
        let words = super::words(b"if (a === 'it\\'s') f(\"\\r\\n\", './module') // don't\nc = ''");
        let expected = [vec![&b"\r\n"[..]], vec![b"it's"; super::WEIGHT_OF_COMPARED]].concat();
        assert_eq!(words.iter().map(|it| &it[..]).collect::<Vec<_>>(), expected);
    }
}
