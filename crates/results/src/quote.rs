//! Bytes as they are written in C and in a shell. No output has a control character.

pub fn is_printable(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte)
}

/// Escapes as C, `printf` and the shell's `$'...'` all read it, but for the bytes that `special` spells.
fn escape(bytes: &[u8], special: impl Fn(u8, Option<u8>) -> Option<String>) -> String {
    let spell = |(at, &byte): (usize, &u8)| {
        let next = bytes.get(at + 1).copied();
        special(byte, next).unwrap_or_else(|| match byte {
            b'\\' => r"\\".to_owned(),
            b'\n' => r"\n".to_owned(),
            b'\r' => r"\r".to_owned(),
            b'\t' => r"\t".to_owned(),
            0 if !next.is_some_and(|next| next.is_ascii_digit()) => r"\0".to_owned(),
            _ if is_printable(byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        })
    };
    bytes.iter().enumerate().map(spell).collect()
}

/// A hex escape has no greatest length in C, so it is used only where no hex digit follows.
fn hex_escape(byte: u8, next: Option<u8>) -> Option<String> {
    let has_other_spelling = is_printable(byte) || b"\0\n\r\t".contains(&byte);
    (!has_other_spelling && !next.is_some_and(|next| next.is_ascii_hexdigit())).then(|| format!("\\x{byte:02x}"))
}

pub fn c_string(bytes: &[u8]) -> String {
    format!(
        "\"{}\"",
        escape(bytes, |byte, next| if byte == b'"' { Some("\\\"".into()) } else { hex_escape(byte, next) })
    )
}

/// One word of a command line, for bash or zsh.
pub fn shell_word(bytes: &[u8]) -> String {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+=%@:,./".contains(byte);
    if bytes.first().is_some_and(|&first| first != b'=') && bytes.iter().all(plain) {
        String::from_utf8_lossy(bytes).into_owned()
    } else if bytes.iter().all(|&byte| is_printable(byte) && byte != b'\'') {
        format!("'{}'", String::from_utf8_lossy(bytes))
    } else {
        format!(
            "$'{}'",
            escape(bytes, |byte, next| if byte == b'\'' { Some(r"\'".into()) } else { hex_escape(byte, next) })
        )
    }
}

/// The same for a word that the user has typed, whose letters stay letters.
pub fn own_word(bytes: &[u8]) -> String {
    let is_tame = |it: char| it.is_alphanumeric() || it != '\'' && u8::try_from(it).is_ok_and(is_printable);
    match std::str::from_utf8(bytes) {
        Ok(text) if !text.is_ascii() && text.chars().all(is_tame) => format!("'{text}'"),
        _ => shell_word(bytes),
    }
}

/// A command that writes the bytes, in any POSIX shell.
pub fn printf_command(bytes: &[u8]) -> String {
    let format = escape(bytes, |byte, _| match byte {
        b'%' => Some("%%".to_owned()),
        b'\'' => Some(r"\047".to_owned()),
        _ => None,
    });
    format!("printf {}'{format}'", if format.starts_with('-') { "-- " } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{fs, process::Command};

    /// Every byte, before each kind of byte that could be taken for a part of its escape.
    fn samples() -> Vec<Vec<u8>> {
        let before = |next: u8| (0..=255).flat_map(|byte| [byte, next]).collect();
        let short = ["", "-v", "a b", "it's", "$HOME", "~", "*", "100%d"].map(|text| text.as_bytes().to_vec());
        b"0 7 9 a g \\'".iter().map(|&next| before(next)).chain(short).collect()
    }

    fn output(command: &mut Command) -> Vec<u8> {
        command.output().unwrap().stdout
    }

    #[test]
    fn a_shell_reads_back_what_is_quoted() {
        for mut bytes in samples() {
            assert_eq!(output(Command::new("sh").args(["-c", &printf_command(&bytes)])), bytes);
            bytes.retain(|&byte| byte != 0);
            assert_eq!(output(Command::new("bash").args(["-c", &format!("printf %s {}", shell_word(&bytes))])), bytes);
        }
    }

    #[test]
    fn a_compiler_reads_back_what_is_quoted() {
        let (folder, bytes) = (tempfile::tempdir().unwrap(), samples().concat());
        let write = format!("fwrite({}, 1, {}, stdout);", c_string(&bytes), bytes.len());
        fs::write(folder.path().join("echo.c"), format!("#include <stdio.h>\nint main(void) {{ {write} }}")).unwrap();
        assert_eq!(output(Command::new("sh").args(["-c", "cc echo.c && ./a.out"]).current_dir(&folder)), bytes);
    }
}
