//! The engine's kernel against Linux. Each program under `tests/system` prints what its calls give, and must print the
//! same when its tests are repeated in the sandbox.

use anabranch_results::{Outcome, Reader, Test};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Output};

fn anabranch(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_anabranch")).current_dir(folder).args(arguments).output().unwrap()
}

#[track_caller]
fn succeeds(folder: &Path, arguments: &[&str]) {
    let output = anabranch(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

fn build(folder: &Path, name: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/system").join(name).with_extension("c");
    succeeds(folder, &["cc", "-w", source.to_str().unwrap(), "-o", name]);
}

/// The tests of a run that has explored all its paths, after they were repeated.
fn repeated(folder: &Path, name: &str, options: &[&str]) -> Vec<Test> {
    build(folder, name);
    let run = ["run", name, "-o", "results", "--tests", "all", "--merge", "none"];
    succeeds(folder, &[&run, options].concat());
    let replay = String::from_utf8(anabranch(folder, &["replay", "results"]).stdout).unwrap();
    let reader = Reader::open(&folder.join("results")).unwrap();
    let summary = reader.summary().unwrap().unwrap();
    assert!(replay.contains(&format!("{0} of {0} test", summary.tests)), "{replay}");
    assert!(summary.incomplete_because.iter().all(|it| it.reason.name() == "thread-schedules"), "{summary:?}");
    reader.tests().unwrap().map(Result::unwrap).collect()
}

fn agrees_with_linux(name: &str) {
    let tests = repeated(tempfile::tempdir().unwrap().path(), name, &[]);
    assert!(matches!(&tests[..], [test] if test.outcome == Outcome::Exit(0) && test.stdout.len() > 100));
}

#[test]
fn the_machine() {
    agrees_with_linux("machine");
}

#[test]
fn names() {
    agrees_with_linux("names");
}

#[test]
fn data() {
    agrees_with_linux("data");
}

#[test]
fn streams() {
    agrees_with_linux("streams");
}

#[test]
fn processes() {
    let tests = repeated(tempfile::tempdir().unwrap().path(), "processes", &["--preemptions", "0"]);
    assert!(tests.iter().all(|test| test.outcome == Outcome::Exit(0) && test.stdout.len() > 100));
}

#[test]
fn symbolic_values_fork_only_over_failure() {
    let tests = repeated(tempfile::tempdir().unwrap().path(), "symbolic", &[]);
    let count = |status| tests.iter().filter(|test| test.outcome == Outcome::Exit(status)).count();
    assert_eq!([0, 1, 2, 3].map(count), [1, 3, 1, 1]);
}

#[test]
fn mounts_are_copies() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, far) = (scratch.path().join("project"), scratch.path().join("far"));
    fs::create_dir_all(folder.join("data/inner")).unwrap();
    fs::write(folder.join("data/inner/note"), "kept").unwrap();
    symlink("inner/note", folder.join("data/link")).unwrap();
    fs::write(&far, "far").unwrap();

    let path = far.to_str().unwrap();
    let options =
        ["--mount", "data", "--mount", "../far", "--mount", path, "--sym-files", "1", "2", "--", "../far", path];
    let tests = repeated(&folder, "mounts", &options);
    let printed = String::from_utf8_lossy(&tests[0].stdout);
    assert!(printed.contains("6b 65 70 74 (4)") && printed.contains("./data/moved"), "{printed}");
    assert_eq!(printed.matches("66 61 72 (3)").count(), 2, "{printed}");
    assert_eq!(fs::read(folder.join("data/link")).unwrap(), b"kept");
    assert!(far.exists() && !folder.join("data/new").exists());

    for (mount, words) in [("missing", "missing"), ("/", "mount a copy")] {
        let output = anabranch(&folder, &["run", "mounts", "--mount", mount]);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
}
