//! Reads a dictionary in the format of AFL and libFuzzer: one quoted word on each line, with an optional name before it.

use crate::Error;
use std::path::Path;

pub fn read(path: &Path) -> Result<Vec<Vec<u8>>, Error> {
    let text = std::fs::read(path)
        .map_err(|error| Error::input(format!("cannot read the dictionary {}: {error}", path.display())))?;
    parse(&text).map_err(|line| {
        let form = r#"each line is "word" or name="word", with \\, \" and \xNN as escapes"#;
        Error::input(format!("line {line} of the dictionary {} cannot be read; {form}", path.display()))
    })
}

/// An error is the number of a line.
fn parse(text: &[u8]) -> Result<Vec<Vec<u8>>, usize> {
    let lines =
        text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let entries = (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with(b"#"));
    entries.map(|(number, line)| word(line).ok_or(number)).filter(|word| word != &Ok(Vec::new())).collect()
}

fn word(line: &[u8]) -> Option<Vec<u8>> {
    let (mut rest, mut word) =
        (line[line.iter().position(|&byte| byte == b'"')? + 1..].strip_suffix(b"\"")?, Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return Some(word),
            [b'\\', escaped @ (b'\\' | b'"'), ..] => (escaped, 2),
            [b'\\', b'x', high, low, ..] => (hex::decode([high, low]).ok()?[0], 4),
            [b'\\', ..] => return None,
            [byte, ..] => (byte, 1),
        };
        word.push(byte);
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_have_names_levels_and_escapes() {
        let text = "\u{feff}# comment\r\n\"plain\"\r\n\r\n  kw_1@2 = \"a\\\"b\\\\\\x00\\xFf\" \n\"\"\n\"caf\u{e9}\"";
        assert_eq!(parse(text.as_bytes()), Ok(vec![b"plain".to_vec(), b"a\"b\\\0\xff".to_vec(), "café".into()]));
        for bad in ["word", "\"open", "\"", "\"\\n\"", "\"\\x4\"", "\"\\xzz\""] {
            assert_eq!(parse(format!("\"good\"\n{bad}").as_bytes()), Err(2), "{bad}");
        }
    }
}
