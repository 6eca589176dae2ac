//! The rules for make in which a compiler lists what it has read.

use std::{ffi::OsString, mem, os::unix::ffi::OsStringExt, path::PathBuf};

/// The files after the target of a rule for make.
pub fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut word, mut rest) = (Vec::new(), Vec::new(), rule);
    loop {
        rest = match rest {
            [b'\\', byte @ (b' ' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                word.push(*byte);
                rest
            }
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => {
                words.push(mem::take(&mut word));
                rest
            }
            [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
            [] => break,
        };
    }
    words.into_iter().filter(|word| !word.is_empty()).skip(1).map(|word| OsString::from_vec(word).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_split_where_make_splits_it() {
        let files = prerequisites(b"_: a.c my\\ dir/b.h \\\n  $$c\\#.h\n");
        assert_eq!(files, ["a.c", "my dir/b.h", "$c#.h"].map(PathBuf::from));
    }
}
