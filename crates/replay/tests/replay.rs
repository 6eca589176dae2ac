//! Replay confirms true claims and refutes false ones, for sources and for programs built by `anabranch cc`.

use anabranch_replay::{Origin, Replayer, Verdict};
use anabranch_results::{Bug, BugKind, Input, Outcome, Test};
use anabranch_toolchain::{Request, cc, link_module};
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};
use tempfile::TempDir;

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

fn build(name: &str, folder: &TempDir) -> PathBuf {
    let program = folder.path().join(name).with_extension("");
    assert_eq!(cc(&["-w".into(), source(name).into(), "-o".into(), program.clone().into()]), 0);
    program
}

fn origin(input: PathBuf, disabled: &[BugKind]) -> Origin {
    let request = Request { inputs: vec![input], disabled_checks: disabled.to_vec(), ..Request::default() };
    Origin {
        programs: Vec::new(),
        sources: link_module(&request, &tempfile::tempdir().unwrap().path().join("module.bc")).unwrap(),
        script: None,
    }
}

/// The replayers of `world.c` as a source, and as a built program.
fn worlds(disabled: &[BugKind]) -> [Replayer; 2] {
    let folder = tempfile::tempdir().unwrap();
    [source("world.c"), build("world.c", &folder)].map(|input| Replayer::new(&origin(input, disabled), None).unwrap())
}

fn test(args: &[&str], input: Option<i32>, outcome: Outcome) -> Test {
    let inputs = input.map(|value| Input::new("input", value.to_le_bytes()));
    let (stdin, files, stdout) = Default::default();
    let args = args.iter().map(|&argument| argument.into()).collect();
    Test { id: 1, inputs: inputs.into_iter().collect(), args, stdin, files, stdout, outcome, ..Test::default() }
}

fn bug(kind: BugKind, file: &str, line: u32) -> Outcome {
    Outcome::Bug(Bug::new(kind, file.into(), line, String::new()))
}

#[track_caller]
fn agrees(replayer: &Replayer, test: &Test) {
    assert_eq!(replayer.replay(test).unwrap(), Verdict::Agrees, "{test:?}");
}

#[track_caller]
fn disagrees(replayer: &Replayer, test: &Test, words: &str) {
    let verdict = replayer.replay(test).unwrap();
    assert!(
        matches!(&verdict, Verdict::Disagrees(reason) | Verdict::FailsOtherwise(reason) if reason.contains(words)),
        "{verdict:?} on {test:?}"
    );
}

fn confirms_each_fault(input: PathBuf) {
    let replayer = Replayer::new(&origin(input, &[]), None).unwrap();
    let text = fs::read_to_string(source("faults.c")).unwrap();
    let marks: Vec<_> =
        (1..).zip(text.lines()).filter_map(|(line, text)| Some((line, text.split_once(" // ")?.1))).collect();
    assert!(marks.len() > 30);
    for (line, mark) in marks {
        let claim = |outcome| test(&[], Some(line as i32), outcome);
        if mark == "none" {
            agrees(&replayer, &claim(Outcome::Exit(0)));
            disagrees(&replayer, &claim(bug(BugKind::OutOfBounds, "faults.c", line)), "exits with 0");
            continue;
        }
        let kind = mark.parse().unwrap();
        agrees(&replayer, &claim(bug(kind, "faults.c", line)));
        disagrees(&replayer, &claim(bug(BugKind::Exception, "faults.c", line)), "the test claims exception");
        if !matches!(kind, BugKind::StackOverflow | BugKind::InvalidCall) {
            disagrees(&replayer, &claim(bug(kind, "faults.c", line + 1)), &format!("at faults.c:{line}"));
        }
    }
}

#[test]
fn each_kind_of_bug_is_confirmed_in_a_source() {
    confirms_each_fault(source("faults.c"));
}

#[test]
fn each_kind_of_bug_is_confirmed_in_a_built_program() {
    confirms_each_fault(build("faults.c", &tempfile::tempdir().unwrap()));
}

#[test]
fn a_program_gets_what_its_test_holds_and_nothing_else() {
    for replayer in worlds(&[]) {
        let replayer = replayer.with_environment(vec![b"K=v".into()]);
        let mut whole = test(&["", "--x y"], Some(5), Outcome::Exit(7));
        whole.stdin = b"in\0".into();
        whole.files.insert("A".into(), b"file".into());
        whole.stdout = b"5[world][][--x y]{K=v}in\0file".into();
        agrees(&replayer, &whole);

        disagrees(&replayer, &Test { outcome: Outcome::Exit(0), ..whole.clone() }, "exits with 7");
        disagrees(&replayer, &Test { stdin: b"out".into(), ..whole.clone() }, "stdout differs at byte 22");
        disagrees(&replayer, &test(&[], Some(10), Outcome::Exit(7)), "an assumption is false");
        disagrees(&replayer, &test(&[], None, Outcome::Exit(7)), "no value for digit");
        whole.files.insert("../B".into(), vec![]);
        disagrees(&replayer, &whole, "no name in the working folder");
    }
}

#[test]
fn a_replay_cannot_change_the_host() {
    let outside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let target = outside.path().join("created");
    for replayer in worlds(&[]) {
        agrees(&replayer, &test(&["create", "here"], None, Outcome::Exit(1)));
        agrees(&replayer, &test(&["create", target.to_str().unwrap()], None, Outcome::Exit(0)));
        agrees(&replayer, &test(&["pid"], None, Outcome::Exit(2)));
        assert!(!target.exists());
    }
}

#[test]
fn signals_and_hangs_are_told_from_exits() {
    for replayer in worlds(&[]) {
        agrees(&replayer, &test(&["signal"], None, Outcome::Signal(15)));
        disagrees(&replayer, &test(&["signal"], None, Outcome::Exit(128 + 15)), "dies of signal 15");
        let replayer = replayer.with_time_limit(Duration::from_millis(300));
        agrees(&replayer, &test(&["hang"], None, bug(BugKind::Hang, "world.c", 1)));
        disagrees(&replayer, &test(&["hang"], None, Outcome::Exit(0)), "time limit");
    }
}

#[test]
fn a_check_that_was_off_stays_off() {
    let tests = [test(&["overflow"], None, Outcome::Exit(1)), test(&["overlap"], None, Outcome::Exit(0))];
    for (strict, lax) in worlds(&[]).into_iter().zip(worlds(&[BugKind::SignedOverflow, BugKind::OverlappingCopy])) {
        for test in &tests {
            disagrees(&strict, test, "fails with");
            agrees(&lax, test);
        }
    }
}

#[test]
fn the_users_own_build_needs_no_sources() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("world.c");
    fs::copy(source("world.c"), &copy).unwrap();
    let origin = origin(copy.clone(), &[]);
    fs::remove_file(&copy).unwrap();
    assert_eq!(origin.sources.changed_files(), [copy]);
    assert!(Replayer::new(&origin, None).err().unwrap().to_string().ends_with("world.c does not exist"));

    let replayer = Replayer::new(&origin, Some(build("world.c", &folder))).unwrap();
    agrees(&replayer, &Test { stdout: b"3[world]".into(), ..test(&[], Some(3), Outcome::Exit(7)) });
}

#[test]
fn a_stored_origin_still_loads() {
    let text = fs::read_to_string(source("origin.json")).unwrap();
    let origin: Origin = serde_json::from_str(&text).unwrap();
    assert_eq!(origin.sources.name(), "parse");
    assert_eq!(serde_json::to_value(origin).unwrap(), serde_json::from_str::<serde_json::Value>(&text).unwrap());
}
