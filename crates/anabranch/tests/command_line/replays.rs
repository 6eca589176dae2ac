//! Replay of the kinds of bug that need a build or a time limit of their own, and of programs with mounts.

use crate::Project;
use anabranch_results::Outcome;

const FAULTS: &str = r#"#include <anabranch.h>
#include <stdlib.h>
int main(void) {
  int which = anabranch_range(0, 3, "which"), *block = malloc(sizeof *block);
  if (which == 0) return 0;
  if (which == 1 && *block) return free(block), 1;
  while (which == 2) {}
  free(block);
}
"#;

fn test_of(project: &Project, folder: &str, kind: &str) -> u64 {
    project.summary(folder).bugs.iter().find(|bug| bug.kind.name() == kind).unwrap().test
}

#[test]
fn a_bug_repeats_until_it_is_fixed() {
    let project = Project::new(FAULTS);
    project.anabranch("run main.c --check leak,uninitialized -o out").exits(1);
    let replay = |kind| project.anabranch(&format!("replay out {}", test_of(&project, "out", kind)));
    replay("leak").exits(0).says("LeakSanitizer: detected memory leaks").says("in main at main.c:4");
    replay("uninitialized").exits(0).says("use-of-uninitialized-value").says("in main at main.c:6");
    replay("hang").exits(0);

    let fixed = FAULTS.replace("malloc(", "calloc(1, ").replace("return 0", "return free(block), 0");
    project.write("main.c", fixed.replace("while", "if"));
    for kind in ["leak", "uninitialized", "hang"] {
        replay(kind).exits(1).says("but the native run exits with 0");
    }
}

#[test]
fn what_no_sanitizer_can_check_is_said() {
    let project = Project::new(FAULTS);
    project.anabranch("cc main.c -o built").exits(0);
    project.anabranch("run built --check leak,uninitialized --no-check hang --max-instructions 100000 -o out").exits(1);
    let replay = project.anabranch("replay out").exits(0);
    replay.says("cannot be checked natively: LeakSanitizer").says("cannot be checked natively: MemorySanitizer");
}

#[test]
fn a_mounted_program_can_be_executed() {
    let project =
        Project::new("#include <unistd.h>\nint main(int argc, char **argv) { return execv(\"./other\", argv); }");
    project.write("other.c", "int main(int argc, char **argv) { if (argv[1][0] == 'k') return 7; }");
    project.anabranch("cc other.c -o other").exits(0);
    project.anabranch("exec main.c -- k").exits(255);
    project.anabranch("exec main.c --mount other -- k").exits(7);
    project.anabranch("run main.c --mount other --sym-arg 1 --tests all -o out").exits(0);
    assert!(project.tests("out").iter().any(|test| test.args == [b"k"] && test.outcome == Outcome::Exit(7)));
    project.anabranch("replay out").exits(0);
}

#[test]
fn a_program_that_an_earlier_release_built_is_explored_and_repeated() {
    let project = Project::new("");
    project.shell(&format!("cp {}/tests/samples/built-1/divide .", env!("CARGO_MANIFEST_DIR"))).exits(0);
    project.anabranch("run divide --sym-stdin 1 -o out").exits(1).complains("build it again");
    let summary = project.summary("out");
    assert!(summary.complete && summary.bugs[0].confirmed && summary.bugs[0].line == 6, "{summary:?}");
}
