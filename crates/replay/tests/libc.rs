//! Our C library beside the one that replays use: glibc under AddressSanitizer. Each program prints the same on both.

use anabranch_replay::{Origin, Replayer, Verdict};
use anabranch_results::{Outcome, Test};
use anabranch_toolchain::{Request, cc, link_module};
use std::{path::Path, process::Command};

fn prints_the_same(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libc").join(name);
    let built = folder.path().join("built");
    assert_eq!(cc(&[source.clone().into(), "-o".into(), built.clone().into()]), 0);
    let ours = Command::new(&built).env_clear().output().unwrap();
    assert!(ours.status.success() && ours.stdout.len() > 10_000);

    let (inputs, args, stdin, files) = Default::default();
    let test =
        Test { id: 1, inputs, args, stdin, files, stdout: ours.stdout, outcome: Outcome::Exit(0), ..Test::default() };
    // The second replay has our library under the sanitizer, which shows that it stays within its objects.
    for input in [source, built] {
        let request = Request { inputs: vec![input], ..Request::default() };
        let origin = Origin {
            programs: Vec::new(),
            sources: link_module(&request, &folder.path().join("module.bc")).unwrap(),
            script: None,
        };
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

#[test]
fn printf_hands_symbolic_numbers_to_the_engine() {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/logged.c");
    let built = folder.path().join("built");
    let wraps = "-Wl,--wrap=__anabranch_unbuffered,--wrap=__anabranch_is_symbolic,--wrap=__anabranch_print_number";
    assert_eq!(cc(&["-w".into(), wraps.into(), source.into(), "-o".into(), built.clone().into()]), 0);
    let printed = String::from_utf8(Command::new(&built).output().unwrap().stdout).unwrap();
    let expected = [
        "a <1 d 0 0 -1 ffffffffffffffd6> b 7 c",
        "<1 x 24 8 -1 d6> <1 u 1 5 3 ffffffffffffffd6> <1 i 6 0 -1 ffffffffffffffd6>",
        "<1 f 0 0 2 c045000000000000> -42.0 -0x1.5p+5 *",
        "-42 -42",
        "<1 d 0 0 -1 ffffffffffffffd6>!",
        "-42!",
        "3 102",
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}
