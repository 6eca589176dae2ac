//! KLEE's `.ktest` files. Every number is a big-endian u32, and a string is its length and then its bytes.

use crate::{Input, Stimulus};

const MAGIC: &[u8] = b"KTEST";
const OLD_MAGIC: &[u8] = b"BOUT\n";
const VERSION: u32 = 3;
const STAT_SIZE: usize = 144;

pub fn is_ktest(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(OLD_MAGIC)
}

fn number(rest: &mut &[u8]) -> Option<u32> {
    let bytes = rest.split_off(..4)?;
    Some(u32::from_be_bytes(bytes.try_into().ok()?))
}

fn string<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = number(rest)? as usize;
    rest.split_off(..length)
}

/// `None` if the file is damaged. The arguments are only the symbolic ones.
pub fn read(bytes: &[u8]) -> Option<Stimulus> {
    let rest = &mut bytes.get(MAGIC.len()..).filter(|_| is_ktest(bytes))?;
    let version = number(rest).filter(|version| (1..=VERSION).contains(version))?;
    (0..number(rest)?).try_for_each(|_| string(rest).map(drop))?;
    rest.split_off(..if version > 1 { 8 } else { 0 })?;
    let mut stimulus = Stimulus::default();
    for _ in 0..number(rest)? {
        let (name, bytes) = (String::from_utf8_lossy(string(rest)?).into_owned(), string(rest)?.to_vec());
        let is_argument = name.strip_prefix("arg").is_some_and(|it| it.len() == 2 && it.parse::<u8>().is_ok());
        match name.replace('-', "_").as_bytes() {
            _ if is_argument => stimulus.args.push(bytes.into_iter().take_while(|&byte| byte != 0).collect()),
            b"stdin" => stimulus.stdin = bytes,
            [file @ b'A'..=b'Z', b'_', b'd', b'a', b't', b'a'] => {
                _ = stimulus.files.insert(char::from(*file).into(), bytes)
            }
            [b'A'..=b'Z', rest @ ..] if rest == b"_data_stat" => {}
            b"n_args" | b"stdin_stat" | b"stdout" | b"stdout_stat" | b"model_version" => {}
            _ => stimulus.inputs.push(Input::new(name, bytes)),
        }
    }
    rest.is_empty().then_some(stimulus)
}

pub fn write(program: &str, stimulus: &Stimulus) -> Vec<u8> {
    let mut objects: Vec<(String, Vec<u8>)> = Vec::new();
    objects.extend(stimulus.args.iter().enumerate().map(|(at, it)| (format!("arg{at:02}"), [&it[..], &[0]].concat())));
    let files = stimulus.files.iter().map(|(name, bytes)| (format!("{name}_data"), bytes));
    for (name, bytes) in files.chain(Some(("stdin".into(), &stimulus.stdin)).filter(|(_, it)| !it.is_empty())) {
        objects.extend([(name.clone(), bytes.clone()), (name + "_stat", vec![0; STAT_SIZE])]);
    }
    objects.extend(stimulus.inputs.iter().map(|input| (input.name.clone(), input.bytes().to_vec())));

    let count = |count: usize| (count as u32).to_be_bytes().to_vec();
    let text = |bytes: &[u8]| [&count(bytes.len()), bytes].concat();
    let head = [MAGIC.to_vec(), count(VERSION as usize), count(1), text(program.as_bytes()), count(0), count(0)];
    let body = objects.iter().flat_map(|(name, bytes)| [text(name.as_bytes()), text(bytes)]);
    head.into_iter().chain([count(objects.len())]).chain(body).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_it_was_written_and_no_part_of_one_is() {
        let stimulus = Stimulus {
            args: vec![b"-x".to_vec(), Vec::new()],
            stdin: b"in".to_vec(),
            files: [("B".to_owned(), b"\0file".to_vec())].into(),
            inputs: vec![Input::new("argc", [1, 2, 3])],
        };
        let bytes = write("tool", &stimulus);
        assert_eq!(read(&bytes), Some(stimulus));
        assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_none()));
    }
}
