//! Each reader accepts its stored sample, and survives seeded damage to it.

use anabranch_results::{Stimulus, ktest};
use std::fs;

fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{}/../crates/anabranch/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// What follows the line, the version and the checksum.
fn body(file: &[u8]) -> &[u8] {
    &file[file.iter().position(|&byte| byte == b'\n').unwrap() + 1 + 4 + 32..]
}

fn survives(read: fn(&[u8]) -> bool, whole: &[u8]) {
    assert!(read(whole));
    let mut rng = fastrand::Rng::with_seed(5);
    let mut damaged = || {
        let mut bytes = whole.to_vec();
        (0..rng.u8(1..4)).for_each(|_| bytes[rng.usize(..whole.len())] = rng.u8(..));
        bytes
    };
    assert!((0..500).filter(|_| !read(&damaged())).count() > 20);
}

#[test]
fn traces() {
    survives(anabranch_fuzz::trace, body(&sample("trace-1")));
    survives(anabranch_fuzz::trace, body(&sample("trace-2")));
}

#[test]
fn jobs() {
    survives(anabranch_fuzz::job, body(&sample("saved-5/out/saved/2.job")));
}

#[test]
fn results() {
    let files = ["run.json", "summary.json", "details.json", "tests.jsonl"];
    survives(anabranch_fuzz::results, &files.map(|name| sample(&format!("saved-1/out/{name}"))).join(&0));
}

#[test]
fn ktests() {
    let stimulus = Stimulus { args: vec![b"-x".to_vec()], stdin: b"in".to_vec(), ..Stimulus::default() };
    survives(anabranch_fuzz::ktest, &ktest::write("tool", &[], &stimulus));
}
