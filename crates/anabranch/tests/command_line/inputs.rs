//! The forms that a program can come in, and what it sees when it runs.

use crate::{DIVIDE, Project};
use std::collections::BTreeSet;

const CALLER: &str = r#"#include <anabranch.h>
#include <scale.h>
int main(void) { return scale(anabranch_range(0, 9, "x")) & 1; }
"#;

fn several_files() -> Project {
    let project = Project::new(CALLER);
    project.write("include/scale.h", "int scale(int);\n");
    project.write("lib/scale.c", "int scale(int x) {\n  return 100 / (x - POLE);\n}\n");
    project
}

#[test]
fn several_files_with_compiler_flags() {
    let project = several_files();
    for (number, level) in [(1, "-O0"), (2, "-O1"), (3, "-O2")] {
        let run = project.anabranch(&format!("run main.c lib/scale.c -I include -DPOLE=7 -std=c99 {level}"));
        run.exits(1).says("--> lib/scale.c:2:14 in scale").says("called from main at main.c:3").says("input: x = 7");
        project.anabranch(&format!("replay anabranch-out/{number}")).exits(0);
    }
    project.anabranch("run main.c lib/scale.c -Iinclude -D POLE=10 --require-complete").exits(0);
}

#[test]
fn bitcode_and_its_text() {
    let project = Project::new(DIVIDE);
    for (flag, file) in [("-c", "main.bc"), ("-S", "main.ll")] {
        project.anabranch(&format!("cc -g -emit-llvm {flag} main.c -o {file}")).exits(0);
        project.anabranch(&format!("run {file} -o {file}.out")).exits(1).says("main.c:6").says("x = 42");
        project.anabranch(&format!("replay {file}.out")).exits(0);
    }
}

#[test]
fn a_program_built_by_cc_runs_natively_and_in_the_engine() {
    let project = several_files();
    project.write("main.c", "int scale(int);\nint main(int argc, char **argv) { return scale(argv[1][0]); }\n");
    project.anabranch("cc -g -c lib/scale.c -DPOLE=55").exits(0);
    project.anabranch("cc -g main.c scale.o -o tool").exits(0);
    project.shell("./tool 9").exits(50);
    project.anabranch("exec tool -- 9").exits(50);
    project.anabranch("run tool --sym-arg 1 -o out").exits(1).says("input: ./tool 7");
    project.anabranch("replay out").exits(0);
    project.anabranch("cc --version").exits(0).says("clang");
}

#[test]
fn arguments_keep_their_order() {
    let project = Project::new(
        "#include <string.h>\nint main(int argc, char **argv) {
           int shape = 0;
           for (int i = 1; i < argc; i++) shape = shape * 4 + strlen(argv[i]);
           return shape;
         }",
    );
    let line = "run main.c -o out --merge none --tests all --sym-arg 1 --sym-args 0 1 2 --sym-arg 0 -- abc";
    project.anabranch(line).exits(0);
    let shapes: BTreeSet<Vec<_>> =
        project.tests("out").iter().map(|test| test.args.iter().map(Vec::len).collect()).collect();
    let expected =
        (0..=1).flat_map(|first| (0..=2).map(move |second| vec![3, first, second, 0]).chain([vec![3, first, 0]]));
    assert_eq!(shapes, expected.collect());
    project.anabranch("replay out").exits(0);
}

#[test]
fn the_program_sees_its_name_and_only_the_environment_given() {
    let project = Project::new(
        r#"#include <stdio.h>
        int main(int argc, char **argv, char **envp) {
          while (*argv) printf("[%s]", *argv++);
          while (*envp) printf("{%s}", *envp++);
        }"#,
    );
    let (options, expected) = ("--env A=1 --env 'B=x y' -- -std=x ''", "[main][-std=x][]{A=1}{B=x y}");
    assert_eq!(project.anabranch(&format!("exec main.c {options}")).exits(0).stdout, expected);
    project.anabranch(&format!("run main.c -o out {options}")).exits(0).says("Nothing was symbolic");
    assert_eq!(project.tests("out")[0].stdout, expected.as_bytes());
    project.anabranch("replay out").exits(0);
}

#[test]
fn exec_passes_on_the_streams_and_the_status() {
    let project = Project::new(
        r#"#include <stdio.h>
        int main(void) {
          int x;
          if (scanf("%d", &x) != 1) return 9;
          fputs("dividing\n", stderr);
          printf("%d", 100 / x);
          return 7;
        }"#,
    );
    let ended = project.shell("echo 4 | \"$ANABRANCH\" exec main.c").exits(7);
    assert_eq!((ended.stdout.as_str(), ended.stderr.as_str()), ("25", "dividing\n"));
    project.shell("echo 0 | \"$ANABRANCH\" exec main.c").exits(134).complains("bug[division-by-zero]");
}

#[test]
fn the_printed_command_line_triggers_the_bug() {
    let project = Project::new(
        r#"#include <stdio.h>
        #include <string.h>
        int main(int argc, char **argv) {
          if (strcmp(argv[1], "'\xff") || getchar() != '%' || getchar() != 0 || fgetc(fopen("A", "r")) != '\n') return 0;
          fputs("reached", stderr);
          return *(volatile int *)0;
        }"#,
    );
    let run = project.anabranch("run main.c --sym-arg 2 --sym-stdin 2 --sym-files 1 1").exits(1);
    project.write("repeat.sh", run.stdout.lines().find_map(|line| line.trim().strip_prefix("= input: ")).unwrap());
    project.shell("cc main.c -o main && ulimit -c 0 && bash repeat.sh").complains("reached");
}
