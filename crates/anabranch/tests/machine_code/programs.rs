//! Whole programs without source, and machine code beside bitcode.

use crate::exits;
use serde_json::Value;
use std::fs;
use std::path::Path;
use tempfile::{TempDir, tempdir};

fn built(command: &str) -> TempDir {
    let folder = tempdir().unwrap();
    exits(folder.path(), command, 0);
    folder
}

fn summary(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("out/summary.json")).unwrap()).unwrap()
}

/// Runs and replays. Returns the kinds of the bugs, sorted, and what the run printed.
fn bugs(folder: &Path, arguments: &str) -> (String, String) {
    let text = exits(folder, &format!("rm -rf out; anabranch run -o out {arguments}"), 1);
    exits(folder, "anabranch replay out", 0);
    let summary = summary(folder);
    let mut kinds: Vec<_> = summary["bugs"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect();
    kinds.sort_unstable();
    (kinds.join(" "), text)
}

#[test]
fn each_kind_of_bug_is_found_at_its_line() {
    let folder = built("gcc -O1 -g -fstack-protector-all $SOURCES/bugs.c -o program");
    let (kinds, text) = bugs(folder.path(), "program --sym-stdin 2");
    assert_eq!(kinds, "abort division-by-zero null-dereference out-of-bounds out-of-bounds use-after-free", "{text}");
    for said in ["bugs.c:26", "bugs.c:28", "canary", "Complete"] {
        assert!(text.contains(said), "{said}\n{text}");
    }
    exits(folder.path(), "anabranch show out && anabranch report out", 0);
}

#[test]
fn without_debug_information_a_place_is_an_instruction() {
    let folder = built("gcc -O2 -static -fno-stack-protector $SOURCES/bugs.c -o program");
    let (kinds, text) = bugs(folder.path(), "program --sym-stdin 2");
    assert_eq!(kinds.split(' ').count(), 6, "{text}");
    for said in ["idiv", "program+0x", "return address", "blocks"] {
        assert!(text.contains(said), "{said}\n{text}");
    }
    exits(folder.path(), "anabranch show out && anabranch report out", 0);
}

#[test]
fn generated_code_runs_as_it_is_now() {
    let folder = built("gcc -O2 -no-pie -s $SOURCES/generated.c -o program");
    assert_eq!(bugs(folder.path(), "program --sym-stdin 2").0, "abort");
    exits(
        folder.path(),
        "printf '!B' | anabranch exec program; test $? -gt 0 && printf '!!' | anabranch exec program",
        0,
    );
}

#[test]
fn an_exception_crosses_threads() {
    let folder = built("c++ -O2 $SOURCES/throws.cpp -o program");
    assert_eq!(bugs(folder.path(), "program --sym-stdin 1").0, "abort");
}

#[test]
fn a_program_of_rustc_is_explored() {
    let folder = built("rustc -O $SOURCES/aborts.rs -o program");
    assert_eq!(bugs(folder.path(), "program --sym-stdin 2").0, "abort");
}

#[test]
fn a_spawned_child_reports_its_error() {
    let folder = built("gcc -O2 -w $SOURCES/../exec/processes.c -o program");
    assert_eq!(exits(folder.path(), "anabranch exec program", 0), exits(folder.path(), "./program", 0));
}

#[test]
fn a_stopped_run_resumes() {
    let folder = built("gcc -O1 -g -fstack-protector-all $SOURCES/bugs.c -o program");
    exits(folder.path(), "anabranch run -o out program --sym-stdin 2 --stop-on-bug", 1);
    assert!(exits(folder.path(), "anabranch resume out", 1).contains("6 bugs"));
}

#[test]
fn bitcode_calls_a_library_without_any_and_is_called_back() {
    let folder = built(
        "gcc -O2 -fPIC -c -save-temps $SOURCES/library.c && ar rc lib.a library.o && gcc -shared library.o -o libit.so",
    );
    for library in ["library.o", "library.s", "lib.a", "libit.so"] {
        let (kinds, text) = bugs(folder.path(), &format!("$SOURCES/caller.c {library}"));
        assert!(text.contains("machine code has no check of what needs source"), "{text}");
        assert!(kinds == "assertion" && text.contains("Complete") && text.contains("99"), "{text}");
    }
    exits(folder.path(), "anabranch cc $SOURCES/caller.c library.o -o program", 0);
    assert_eq!(bugs(folder.path(), "program").0, "assertion");
    assert_eq!(bugs(folder.path(), "libit.so --function share --param int --param int").0, "division-by-zero");
}

#[test]
fn each_thread_has_its_own_variables_of_a_library() {
    let folder = built(
        "gcc -O2 -c $SOURCES/counter.c -o fixed.o && gcc -O2 -fPIC -c $SOURCES/counter.c && gcc -shared -Wl,-z,pack-relative-relocs counter.o -o libit.so",
    );
    for library in ["fixed.o", "counter.o", "libit.so"] {
        assert_eq!(
            exits(folder.path(), &format!("anabranch exec $SOURCES/counting.c {library}"), 0),
            "b8 c10 b8 d12\n"
        );
    }
}

#[test]
fn a_foreign_or_truncated_file_is_named() {
    let folder =
        built("head -c 2000 /bin/true >cut; printf '#!/bin/sh\\n' >script; (printf MZ; head -c 200 /dev/zero) >pe");
    let mut arm = fs::read("/bin/true").unwrap();
    arm[18] = 183;
    fs::write(folder.path().join("arm"), arm).unwrap();
    for (file, said) in [("cut", "truncated"), ("script", "script"), ("pe", "Windows"), ("arm", "ARM")] {
        let text = exits(folder.path(), &format!("anabranch run {file}"), 2);
        assert!(text.replacen(file, "", 1).contains(said), "{text}");
    }
}
