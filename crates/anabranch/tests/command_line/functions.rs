//! `--function` and `--param`, and fuzz targets: the tests' types and results, and the refusals.

use crate::Project;
use anabranch_results::{Outcome, Value};
use std::fs;

const LIBRARY: &str = r#"#include <stdbool.h>
#include <stddef.h>
#include <string.h>
enum unit { MILE = 1, YARD = 1760 };
struct point { int x, y; };
struct node { struct node *next; };
int share(const char *name, signed char parts, bool on, enum unit unit, struct point *at, double x) {
  bool chosen = !strcmp(name, "a\n") & on & (unit == YARD) & (at->x == -3) & (at->y == 4) & (x == 0.5);
  return chosen ? 100 / (parts + 7) : 0;
}
static const char *sign(long n) { if (n < 0) return "minus"; return NULL; }
int first(const unsigned char *bytes) { return bytes[3]; }
int is_last(struct node *node) { return !node || !node->next; }
void copy(char *to, const char *from, size_t size) { strncpy(to, from, size); }
int main(void) { return sign(1) != NULL; }
"#;

fn results(project: &Project, folder: &str) -> Vec<String> {
    let repr = |outcome| if let Outcome::Return(repr) = outcome { Some(repr) } else { None };
    let mut all: Vec<_> = project.tests(folder).into_iter().filter_map(|test| repr(test.outcome)).collect();
    all.sort();
    all.dedup();
    all
}

#[test]
fn a_bug_shows_its_call_and_has_typed_inputs() {
    let project = Project::new(LIBRARY);
    project
        .anabranch("run main.c --function share -o out")
        .exits(1)
        .says("Testing share(name: bytes:8, parts: int, on: bool, unit: auto, at: object, x: float)")
        .says(r#"= input: share("a\n", -7, true, YARD, &(struct point){.x = -3, .y = 4}, 0.5)"#);
    let id = project.summary("out").bugs[0].test;
    let lines = fs::read_to_string(project.path("out/tests.jsonl")).unwrap();
    let test: serde_json::Value = serde_json::from_str(lines.lines().nth(id as usize - 1).unwrap()).unwrap();
    let inputs = serde_json::json!([
        {"name": "name", "type": "bytes", "hex": "610a"},
        {"name": "parts", "type": "int", "value": -7},
        {"name": "on", "type": "bool", "value": true},
        {"name": "unit", "type": "int", "value": 1760},
        {"name": "at.x", "type": "int", "value": -3},
        {"name": "at.y", "type": "int", "value": 4},
        {"name": "x", "type": "float", "value": 0.5},
    ]);
    assert_eq!((&test["inputs"], test["outcome"]["stack"].as_array().unwrap().len()), (&inputs, 1));
    project.anabranch("replay out").exits(0);
    project.anabranch(&format!("replay out {id}")).exits(0).says("division by zero").says("in share at main.c:9");
}

#[test]
fn a_replay_compares_the_result() {
    let project = Project::new(LIBRARY);
    project.anabranch("run main.c --function sign --tests all -o out").exits(0);
    assert_eq!(results(&project, "out"), ["NULL", "non-null"]);
    project.anabranch("replay out").exits(0);
    project.write("main.c", LIBRARY.replace("n < 0", "n >= 0"));
    project.anabranch("replay out").exits(1).says("claims the result NULL, but the native run returns non-null");
    project.write("main.c", LIBRARY.replace("long n", "int n"));
    project.anabranch("replay out").exits(2).complains("have changed since the run");
}

#[test]
fn params_say_what_cannot_be_inferred() {
    let project = Project::new(LIBRARY);
    let run = |options: &str| project.anabranch(&format!("run main.c {options}"));
    run("--function first").exits(2).complains("`bytes` points to an unknown number of bytes; say with --param");
    run("--function first --param buffer:4").exits(0);
    run("--function first --param buffer:3").exits(1);
    run("--function is_last --param null -o null").exits(0);
    assert_eq!(results(&project, "null"), ["1"]);
    run("--function copy").exits(2).complains("`to` may be a string, or have `size` bytes");
    run("--function copy --param bytes:2 --param str:1 --tests all -o copy").exits(0);
    let tests = project.tests("copy");
    assert!(tests.len() == 6 && tests.iter().all(|test| matches!(test.inputs[1].value, Value::Str(_))));
    project.anabranch("replay copy").exits(0);

    run("--function absent").exits(2).complains("defines no function `absent`");
    run("--function sign --param str:3").exits(2).complains("`n` cannot take `--param str:3`");
    run("--function sign --param int --param int").exits(2).complains("which makes 1");
    run("--function sign --param word").exits(2).complains("choose from: int");
    run("--function sign --param list[int]").exits(2).complains("is not for C or C++");
    run("--param int").exits(2).complains("--param needs --function");
}

#[test]
fn bitcode_and_built_programs_have_their_functions_called() {
    let project = Project::new(LIBRARY);
    project.shell("clang-22 -g -c -emit-llvm main.c -o debug.bc && clang-22 -c -emit-llvm main.c -o bare.bc").exits(0);
    project.anabranch("cc main.c -o built").exits(0);
    for input in ["debug.bc", "bare.bc", "built"] {
        project.anabranch(&format!("run {input} --function sign --tests all -o {input}.out")).exits(0);
        assert_eq!(results(&project, &format!("{input}.out")), ["NULL", "non-null"]);
        project.anabranch(&format!("replay {input}.out")).exits(0);
    }
    project.anabranch("run bare.bc --function first --param buffer:3").exits(1).says("= input: first(\"");
}

#[test]
fn harnesses_of_other_tools_work_as_bitcode() {
    let project = Project::new(include_str!("../../../../tests/programs/traditions/svcomp_silent.c"));
    project.write("fuzz.c", include_str!("../../../../tests/programs/traditions/fuzz_target.c"));
    project.shell("clang-22 -g -c -emit-llvm main.c fuzz.c").exits(0);
    for (options, lines) in [("main.bc", [15, 17]), ("fuzz.bc --param bytes:5", [16, 19])] {
        let folder = &options[..4];
        project.anabranch(&format!("run {options} -o {folder}")).exits(1);
        let mut found: Vec<_> = project.summary(folder).bugs.iter().map(|bug| bug.line).collect();
        found.sort_unstable();
        assert_eq!(found, lines);
        project.anabranch(&format!("replay {folder}")).exits(0);
    }
    assert!(project.tests("fuzz").iter().all(|test| test.inputs.len() == 1 && test.inputs[0].name == "data"));
    project.anabranch("run main.bc --check abort").exits(1).says("bug[abort]");
}
