//! Our C library beside the one that replays use: glibc under AddressSanitizer. Each program prints the same on both.

use anabranch_results::{Outcome, Test};
use anabranch_toolchain::{Replayer, Request, Verdict, cc, link_module};
use std::{path::Path, process::Command};

fn prints_the_same(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libc").join(name);
    let built = folder.path().join("built");
    assert_eq!(cc(&[source.clone().into(), "-o".into(), built.clone().into()]), 0);
    let ours = Command::new(&built).env_clear().output().unwrap();
    assert!(ours.status.success() && ours.stdout.len() > 10_000);

    let (inputs, args, stdin, files) = Default::default();
    let test = Test { id: 1, inputs, args, stdin, files, stdout: ours.stdout, outcome: Outcome::Exit(0) };
    // The second replay has our library under the sanitizer, which shows that it stays within its objects.
    for input in [source, built] {
        let request = Request { inputs: vec![input], ..Request::default() };
        let origin = link_module(&request, &folder.path().join("module.bc")).unwrap();
        assert_eq!(Replayer::new(&origin, None).unwrap().replay(&test).unwrap(), Verdict::Agrees);
    }
}

#[test]
fn numbers() {
    prints_the_same("numbers.c");
}

#[test]
fn strings() {
    prints_the_same("strings.c");
}

#[test]
fn options() {
    prints_the_same("options.c");
}

#[test]
fn choices() {
    prints_the_same("choices.c");
}
