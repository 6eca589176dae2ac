//! What `run` prints, and what `show` and `replay` make of its folder.

use crate::{DIVIDE, Project};
use anabranch_results::Outcome;
use std::fs;

#[test]
fn show_repeats_what_run_printed() {
    let project = Project::new(DIVIDE);
    let run = project.anabranch("run main.c").exits(1).says("1 bug found. Complete").says("input: x = 42");
    assert!(run.stderr.is_empty() && !run.stdout.contains('\x1b'));
    assert!(project.anabranch("show anabranch-out/1").exits(0).stdout.ends_with(&run.stdout));

    let small = project.tests("anabranch-out/1").into_iter().find(|test| !test.stdout.is_empty()).unwrap();
    let shown = project.anabranch(&format!("show anabranch-out/1 {}", small.id));
    shown.exits(0).says("exits with status 0").says(r#"stdout: "small\n""#);
}

#[test]
fn a_bug_on_many_paths_is_printed_once() {
    let project = Project::new(&DIVIDE.replace("return puts(\"small\") < 0", "x = 42"));
    for (line, status) in [("run main.c -o out --tests all --merge none", 1), ("show out", 0), ("replay out", 0)] {
        assert_eq!(project.anabranch(line).exits(status).stdout.matches("bug[").count(), 1);
    }
    assert_eq!(project.tests("out").iter().filter(|test| test.outcome.bug().is_some()).count(), 2);
}

#[test]
fn the_printed_replay_command_works_from_anywhere() {
    let project = Project::new(DIVIDE);
    let run = project.anabranch("run main.c -o 'my results'").exits(1);
    let line = run.stdout.lines().find_map(|line| line.trim().strip_prefix("= repeat it: anabranch ")).unwrap();
    project.anabranch(line).exits(0).says("repeats natively: the program has a bug[division-by-zero] at main.c:6");
    project
        .shell("cd 'my results' && \"$ANABRANCH\" replay . && \"$ANABRANCH\" show .")
        .exits(0)
        .says("100 / (x - 42)");
}

#[test]
fn replay_catches_each_kind_of_false_claim() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out").exits(1);
    let honest = fs::read_to_string(project.path("out/tests.jsonl")).unwrap();
    for (from, to) in [(r#""code":0"#, r#""code":5"#), ("736d616c6c", "6c61726765"), ("2a000000", "2b000000")] {
        assert!(honest.contains(from));
        project.write("out/tests.jsonl", honest.replace(from, to));
        project.anabranch("replay out").exits(1).says("does not repeat");
    }
}

#[test]
fn replay_notices_that_the_bug_was_fixed() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out").exits(1);
    project.write("main.c", DIVIDE.replace("x - 42", "x + 42"));
    project.anabranch("replay out").exits(1).complains("main.c has changed");
}

#[test]
fn replay_takes_the_users_own_build() {
    let project = Project::new("int main(int argc, char **argv) { if (argv[1][0] == 'q') return 3; }");
    project.write("other.c", "int main(void) {}");
    project.anabranch("run main.c --sym-arg 1 -o out").exits(0);
    assert!(project.tests("out").iter().any(|test| test.outcome == Outcome::Exit(3)));
    project.shell("cc main.c -o same && cc other.c -o other").exits(0);
    project.anabranch("replay out --binary same").exits(0);
    project.anabranch("replay out --binary other").exits(1);
    project.anabranch("replay out --binary absent").exits(2).complains("absent");

    project.write("beside.c", "int three(void) { return 3; }");
    project.write(
        "shared.c",
        "int three(void); int main(int argc, char **argv) { if (argv[1][0] == 'q') return three(); }",
    );
    project.shell("mkdir lib && cc -shared beside.c -o lib/libbeside.so").exits(0);
    project.shell("cc shared.c -Llib -lbeside -Wl,-rpath,'$ORIGIN/lib' -o shared").exits(0);
    project.anabranch("replay out --binary shared").exits(0);
}

#[test]
fn replay_keeps_the_counts_of_a_coverage_build() {
    let project =
        Project::new("int main(int argc, char **argv) {\n  if (argv[1][0] == 'q')\n    return 3;\n  return 0;\n}\n");
    project.anabranch("run main.c --sym-arg 1 -o out").exits(0);
    project.shell("gcc --coverage -c main.c && gcc --coverage main.o -o counting").exits(0);
    project.anabranch("replay out --binary counting --counts counts").exits(0);
    let ir = project.shell("cp $(find counts -name main.gcda) . && gcov --stdout main.c").exits(0);
    ir.says("2:    2:  if").says("1:    3:    return 3").says("1:    4:  return 0");
    project.anabranch("replay out --binary counting --counts counts").exits(2).complains("is not empty");
}

#[test]
fn a_test_has_a_failing_call_only_where_it_needs_one() {
    let project = Project::new(
        r#"#include <stdio.h>
        #include <stdlib.h>
        int main(void) {
          free(malloc(1));
          fputs("a warning", stderr);
          if (getchar() == 'x') return 1;
          if (!malloc(1)) return 2;
        }"#,
    );
    project.anabranch("run main.c -o out --sym-stdin 1 --max-fail 1 --search bfs").exits(0);
    let tests = project.tests("out");
    assert_eq!(tests.len(), 3);
    assert!(tests.iter().all(|test| test.world.failures.is_empty() != (test.outcome == Outcome::Exit(2))));
}
