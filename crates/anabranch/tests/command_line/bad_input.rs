//! Bad input gets one clear sentence and exit status 2, and leaves nothing behind.

use crate::{DIVIDE, Project};
use std::fs;

#[track_caller]
fn refuses(project: &Project, line: &str, cause: &str) {
    let ended = project.anabranch(line).exits(2).complains(cause);
    assert_eq!((ended.stderr.lines().count(), ended.stdout.as_str()), (1, ""), "{}", ended.stderr);
    assert!(!project.path("anabranch-out").exists());
}

#[test]
fn a_compile_error_shows_the_compilers_message() {
    let project = Project::new("int main(void) { return missing; }");
    project.anabranch("run main.c").exits(2).complains("main.c:1:25: error: use of undeclared identifier 'missing'");
    assert!(!project.path("anabranch-out").exists());
}

#[test]
fn files_that_are_no_program() {
    let project = Project::new("int half(int x) { return x / 2; }");
    project.write("empty.c", "");
    project.write("notes.txt", "hello");
    project.write("noise.bc", "hello");
    project.anabranch("cc -c -emit-llvm main.c -o whole.bc").exits(0);
    let whole = fs::read(project.path("whole.bc")).unwrap();
    project.write("half.bc", &whole[..whole.len() / 2]);
    refuses(&project, "run absent.c", "absent.c does not exist");
    refuses(&project, "exec empty.c", "empty.c is empty");
    refuses(&project, "run notes.txt", "notes.txt is not a .c");
    refuses(&project, "run notes.txt", "scripts whose names end in .cjs, .js, .lua, .mjs, .py");
    refuses(&project, "run noise.bc", "noise.bc is");
    refuses(&project, "run half.bc", "half.bc is truncated");
    refuses(&project, "run main.c", "no `main`");
}

#[test]
fn a_results_folder_in_use_is_left_alone() {
    let project = Project::new(DIVIDE);
    project.write("out/mine", "keep");
    refuses(&project, "run main.c -o out", "out is in use");
    refuses(&project, "run main.c -o out/mine", "out/mine");
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 1);
}

#[test]
fn bounds_that_make_no_sense() {
    let project = Project::new(DIVIDE);
    refuses(&project, "run main.c --sym-args 3 2 1", "is 3, and can be at most 2");
    refuses(&project, "run main.c --sym-files 27 1", "at most 26");
    refuses(&project, "run main.c --sym-stdin 99999999999", "at most");
    refuses(&project, "run main.c --mount absent", "cannot be mounted");
    refuses(&project, "run main.c --env HOME", "NAME=VALUE");
    refuses(&project, "run main.c --external-solver ''", "needs a command");
    refuses(&project, "run main.c --external-solver ./absent", "`./absent` is not installed");
    refuses(&project, "run main.c --dump-queries main.c/queries", "needs a folder");
    project.anabranch("run main.c --max-time soon").exits(2).complains("such as");
    project.anabranch("run main.c --no-check overflow").exits(2).complains("signed-overflow");
    project.anabranch("run main.c --jobs 0").exits(2).complains("--jobs");
    project.anabranch("run main.c --max-memory much").exits(2).complains("such as");
    project.anabranch("run").exits(2).complains("INPUT");
}

#[test]
fn folders_that_are_no_results() {
    let project = Project::new(DIVIDE);
    refuses(&project, "show absent", "absent is not a results folder");
    refuses(&project, "replay main.c", "main.c is not a results folder");
    project.anabranch("run main.c -o out").exits(1);
    refuses(&project, "show out 99", "out has no test 99");
    refuses(&project, "replay out 99", "out has no test 99");
    project.write("out/run.json", r#"{"format": 999}"#);
    refuses(&project, "show out", "use a newer Anabranch");
}
