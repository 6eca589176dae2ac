//! KLEE's `.ktest` files. Every number is a big-endian u32, and a string is its length and then its bytes.

use crate::{Input, Stimulus};
use std::collections::BTreeMap;

const MAGIC: &[u8] = b"KTEST";
const OLD_MAGIC: &[u8] = b"BOUT\n";
const VERSION: u32 = 3;
const STAT_SIZE: usize = 144;
const LONGEST_ARGUMENT: usize = 128 << 10;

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
        let is_argument = name.strip_prefix("arg").is_some_and(|it| it.len() >= 2 && it.parse::<u16>().is_ok());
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

/// How many of the arguments each group has. A group is as in [`crate::Run::arguments`].
fn divide(groups: &[Option<[usize; 3]>], args: &[Vec<u8>]) -> Option<Vec<usize>> {
    // For each number of arguments, one way for the groups so far to take them.
    let mut ways = BTreeMap::from([(0, Vec::new())]);
    for group in groups {
        let [least, most, length] = group.unwrap_or([1, 1, usize::MAX]);
        let longer = |(taken, counts): (usize, Vec<usize>)| {
            let fit = args[taken..].iter().take_while(|it| it.len() <= length).count();
            (least..=most.min(fit)).map(move |count| (taken + count, [&counts[..], &[count]].concat()))
        };
        ways = ways.into_iter().flat_map(longer).collect();
    }
    ways.remove(&args.len())
}

/// That of a plain file which its owner can read and write, on x86-64.
fn stat(size: usize) -> Vec<u8> {
    let mut stat = vec![0; STAT_SIZE];
    let (inode, links, mode, block_size) = ((8, 1), (16, 1), (24, 0o100644), (56, 4096));
    for (offset, value) in [inode, links, mode, (48, size as u32), block_size] {
        stat[offset..offset + 4].copy_from_slice(&u32::to_le_bytes(value));
    }
    stat
}

/// KLEE's replay reads the options in the header, and then expects the objects that they make. Arguments that do not
/// fit the groups are each taken as a `--sym-arg` of its own length.
pub fn write(program: &str, groups: &[Option<[usize; 3]>], stimulus: &Stimulus) -> Vec<u8> {
    let Stimulus { args, stdin, files, .. } = stimulus;
    let (mut words, mut objects) = (vec![program.as_bytes().to_vec()], Vec::<(String, Vec<u8>)>::new());
    let option = |text: String| text.split(' ').map(|word| word.as_bytes().to_vec()).collect::<Vec<_>>();
    let is_sound = |groups: &&[Option<[usize; 3]>]| groups.iter().flatten().all(|group| group[2] <= LONGEST_ARGUMENT);
    let shape: Vec<_> = match Some(groups).filter(is_sound).and_then(|groups| divide(groups, args)) {
        Some(counts) => groups.iter().copied().zip(counts).collect(),
        None => args.iter().map(|it| (Some([1, 1, it.len()]), 1)).collect(),
    };
    let (mut rest, mut number) = (args.iter(), 0);
    for (group, count) in shape {
        let Some([least, most, length]) = group else {
            words.extend(rest.next().cloned());
            continue;
        };
        words.extend(option(match (least, most) {
            (1, 1) => format!("--sym-arg {length}"),
            _ => format!("--sym-args {least} {most} {length}"),
        }));
        objects.extend((least < most).then(|| ("n_args".to_owned(), (count as u32).to_le_bytes().to_vec())));
        for argument in rest.by_ref().take(count) {
            objects.push((format!("arg{number:02}"), [&argument[..], &vec![0; length + 1 - argument.len()]].concat()));
            number += 1;
        }
    }
    words.extend(
        files.values().next().into_iter().flat_map(|it| option(format!("--sym-files {} {}", files.len(), it.len()))),
    );
    words.extend(
        Some(stdin).filter(|it| !it.is_empty()).into_iter().flat_map(|it| option(format!("--sym-stdin {}", it.len()))),
    );
    let files = files.iter().map(|(name, bytes)| (format!("{name}_data"), bytes));
    for (name, bytes) in files.chain(Some(("stdin".into(), stdin)).filter(|(_, it)| !it.is_empty())) {
        objects.extend([(name.clone(), bytes.clone()), (name + "_stat", stat(bytes.len()))]);
    }
    objects.extend(stimulus.inputs.iter().map(|input| (input.name.clone(), input.bytes().to_vec())));

    let count = |count: usize| (count as u32).to_be_bytes().to_vec();
    let text = |bytes: &[u8]| [&count(bytes.len()), bytes].concat();
    let words = [count(words.len()), words.iter().flat_map(|word| text(word)).collect()].concat();
    let head = [MAGIC.to_vec(), count(VERSION as usize), words, count(0), count(0)];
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
        let bytes = write("tool", &[Some([0, 2, 1]), Some([0, 3, 4])], &stimulus);
        assert_eq!(read(&bytes), Some(stimulus));
        assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_none()));
    }
}
