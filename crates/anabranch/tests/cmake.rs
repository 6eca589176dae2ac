//! CMake builds `tests/cmake`, a program with a static library in C and C++, through `anabranch cc` and `c++`.

use anabranch_results::{Reader, Summary};
use std::path::Path;
use std::process::Command;

const ANABRANCH: &str = env!("CARGO_BIN_EXE_anabranch");

fn stdout(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout}{stderr}");
    stdout
}

#[test]
fn a_project_runs_natively_and_its_bugs_are_found_and_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let in_folder = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(&folder).env("CC", format!("{ANABRANCH} cc")).env("CXX", format!("{ANABRANCH} c++"));
        command
    };
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cmake");
    stdout(in_folder("cmake".as_ref()).arg("-DCMAKE_BUILD_TYPE=Release").arg(project), 0);
    stdout(in_folder("cmake".as_ref()).args(["--build", "."]), 0);

    let program = folder.path().join("total");
    assert_eq!(stdout(in_folder(&program).arg("4"), 0), "25\n");
    assert_eq!(stdout(in_folder(&program).arg("19"), 1), "nine\n");

    stdout(in_folder(ANABRANCH.as_ref()).args(["run", "total", "--sym-arg", "2", "--tests", "all", "-o", "out"]), 1);
    let summary: Summary = Reader::open(&folder.path().join("out")).unwrap().summary().unwrap().unwrap();
    let mut bugs: Vec<_> = summary.bugs.iter().map(|bug| (bug.kind.name(), bug.line)).collect();
    bugs.sort();
    assert_eq!(bugs, [("division-by-zero", 16), ("exception", 9), ("out-of-bounds", 16)]);
    assert!(summary.complete && summary.bugs.iter().all(|bug| bug.file.ends_with("ledger.cpp")));
    stdout(in_folder(ANABRANCH.as_ref()).args(["replay", "out"]), 0);
}
