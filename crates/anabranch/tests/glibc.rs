//! Bitcode that was made against glibc's headers runs as it does natively, is explored, and replays.

use anabranch_results::{Reader, Summary};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::{TempDir, tempdir};

const PLAIN: &[&str] = &["-O0"];
const FORTIFIED: &[&str] = &["-O2", "-D_FORTIFY_SOURCE=2"];

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/glibc").join(name)
}

fn anabranch(verb: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_anabranch"));
    command.arg(verb);
    command
}

fn text(output: &Output) -> (Option<i32>, String, String) {
    let lossy = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code(), lossy(&output.stdout), lossy(&output.stderr))
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {:?}", text(&output));
}

/// Our own clang, and the oldest other one that is installed.
fn compilers() -> impl Iterator<Item = String> {
    let installed = |name: &String| Command::new(name).arg("--version").output().is_ok();
    (7..22).map(|version| format!("clang-{version}")).find(installed).into_iter().chain(["clang-22".to_owned()])
}

fn compile(clang: &str, flags: &[&str], name: &str, folder: &TempDir) -> PathBuf {
    let bitcode = folder.path().join("program.bc");
    succeed(Command::new(clang).args(flags).args(["-g", "-c", "-emit-llvm", "-o"]).arg(&bitcode).arg(source(name)));
    bitcode
}

fn runs_as_natively(input: &Path, folder: &TempDir) {
    let native = folder.path().join("native");
    succeed(Command::new("clang-22").arg(input).args(["-lm", "-o"]).arg(&native));
    let expected = text(&Command::new(native).current_dir(folder).output().unwrap());
    assert_eq!(expected.0, Some(3));
    assert_eq!(text(&anabranch("exec").arg(input).output().unwrap()), expected);
}

fn explore_and_replay(input: &Path, folder: &TempDir) -> Summary {
    let results = folder.path().join("results");
    let run = anabranch("run").arg(input).args(["--sym-stdin", "2", "--tests", "all", "-o"]).arg(&results).output();
    let summary: Summary = Reader::open(&results).unwrap().summary().unwrap().unwrap();
    assert!(summary.complete, "{:?}", text(&run.unwrap()));
    succeed(anabranch("replay").arg(results));
    summary
}

#[test]
fn bitcode_runs_as_natively() {
    for (clang, flags) in compilers().flat_map(|clang| [(clang.clone(), PLAIN), (clang, FORTIFIED)]) {
        let folder = tempdir().unwrap();
        runs_as_natively(&compile(&clang, flags, "library.c", &folder), &folder);
    }
}

#[test]
fn a_source_that_includes_glibcs_headers_runs_as_natively() {
    runs_as_natively(&source("library.c"), &tempdir().unwrap());
}

#[test]
fn an_overflow_is_found_and_replays() {
    for clang in compilers() {
        for (flags, kind) in [(PLAIN, "out-of-bounds"), (FORTIFIED, "abort")] {
            let folder = tempdir().unwrap();
            let summary = explore_and_replay(&compile(&clang, flags, "overflow.c", &folder), &folder);
            let bugs: Vec<_> = summary.bugs.iter().map(|bug| (bug.kind.name(), bug.line)).collect();
            assert_eq!(bugs, [(kind, 11)], "{clang} {flags:?}");
        }
    }
}

#[test]
fn typed_pointers_are_explored_and_replay() {
    let summary = explore_and_replay(&source("typed_pointers.ll"), &tempdir().unwrap());
    assert!(summary.bugs.is_empty() && summary.paths > 1);
}

#[test]
fn the_names_of_c23_read_binary_numbers() {
    assert_eq!(
        text(&anabranch("exec").arg(source("c23.c")).output().unwrap()),
        (Some(12), String::new(), String::new())
    );
}
