//! A few seeds of `./x bench differential`, and evidence that it notices an engine that is wrong.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{fs, ops::RangeInclusive};

const ENGINE: &str = env!("CARGO_BIN_EXE_anabranch");

/// The exit status and the messages.
fn compare(engine: &Path, seeds: RangeInclusive<u32>, options: &str) -> (Option<i32>, String) {
    let (bench, kept) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../bench/bench.py"), tempfile::tempdir().unwrap());
    let mut python = Command::new("python3");
    python.arg(bench).args(["differential", "--first", &seeds.start().to_string()]);
    python.args(["--count", &seeds.count().to_string(), "--engine"]).arg(engine).arg("--keep").arg(kept.path());
    python.arg("--").args(options.split_whitespace());
    let output = python.output().expect("python3 must be installed");
    (output.status.code(), String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned())
}

#[test]
fn exploration_agrees_with_all_native_runs() {
    let (status, messages) = compare(Path::new(ENGINE), 1..=8, "");
    assert_eq!(status, Some(0), "{messages}");
}

#[test]
fn merging_changes_no_verdict() {
    let kinds = [
        "--merge auto --tests new",
        "--merge static --qce off",
        "--merge dynamic",
        "--merge none --veritesting on",
        "--merge none --summaries on",
    ];
    for (first, options) in (1..).step_by(4).zip(kinds) {
        let (status, messages) = compare(Path::new(ENGINE), first..=first + 7, options);
        assert_eq!(status, Some(0), "{options}: {messages}");
    }
}

#[test]
fn concolic_runs_take_every_path_once() {
    let (status, messages) = compare(Path::new(ENGINE), 1..=8, "--mode dart");
    assert_eq!(status, Some(0), "{messages}");
}

#[test]
fn falsified_results_are_noticed() {
    // A program with bugs, whose number of paths is compared.
    const SEED: u32 = 8;
    let forgeries = [
        (r#"sed -i 's/"code": *[0-9]*/"code":300/' tests.jsonl"#, "wrong outcome"),
        (r#"sed -i 's/"stdout": *"/&00/' tests.jsonl"#, "wrong output"),
        (r#"sed -i 's/"line": *[0-9]*/"line":1/' tests.jsonl"#, "false bug"),
        (r#"sed -i 's/"line": *[0-9]*/"line":1/' summary.json"#, "missed bug"),
        (r#"sed -i '/"exit"/d' tests.jsonl"#, "missed block"),
        (r#"sed -i '0,/"exit"/{/"exit"/d}' tests.jsonl"#, "missed path"),
        (r#"sed -i '0,/"exit"/{/"exit"/p}' tests.jsonl"#, "too many paths"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (forgery, complaint) in forgeries {
        let engine = folder.path().join(complaint);
        fs::write(&engine, format!("#!/bin/sh\n'{ENGINE}' \"$@\"\nstatus=$?\ncd results\n{forgery}\nexit $status\n"))
            .unwrap();
        fs::set_permissions(&engine, fs::Permissions::from_mode(0o755)).unwrap();
        let (status, messages) = compare(&engine, SEED..=SEED, "");
        assert!(status == Some(1) && messages.contains(complaint), "expected `{complaint}`, and got\n{messages}");
    }
}
