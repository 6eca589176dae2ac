//! Exported tests pass on the code as it is, with the user's own tools, and fail when a result changes.

use crate::{DIVIDE, Project};

/// Exports the tests of a run, builds them with `build`, and runs them before and after an edit of the source.
fn holds(file: &str, source: &str, options: &str, build: &str, (old, new): (&str, &str)) -> Project {
    let project = Project::new("");
    project.write(file, source);
    project.anabranch(&format!("run {file} {options} --confirm off -o out"));
    project.anabranch(&format!("export out --format c -o test.{}", file.rsplit('.').next().unwrap())).exits(0);
    project.shell(&format!("{build} && ./a.out")).exits(0).says(" passed, 0 failed");
    assert!(source.contains(old));
    project.write(file, source.replace(old, new));
    project.shell(&format!("{build} && ./a.out")).exits(1).says(" fails: ");
    project
}

#[test]
fn a_test_has_what_was_written_through_a_pointer() {
    let source = "void scale(short x, int *out) { if (x > 9) *out = 2 * x; }\n";
    let project = holds("scale.c", source, "--function scale", "gcc -Wall -Werror test.c scale.c", ("2 * x", "3 * x"));
    project.anabranch("replay out").exits(1).says("the test claims that `out[0]` is");
    let source = format!("static {source}int main(void) {{ return 3; }}\n");
    holds("scale.c", &source, "--function scale", "gcc test.c scale.c", ("2 * x", "3 * x"));
}

#[test]
fn shapes_and_objects_are_spelled_in_c() {
    let records = include_str!("../../../../tests/programs/functions/records.c");
    let build = "gcc -fsanitize=address test.c code.c";
    holds("code.c", records, "--all-functions", build, ("= second->next;", "= second;"));
    let ring = include_str!("../../../../tests/programs/functions/constructors.c");
    holds("code.c", ring, "--api 'ring_*'", build, ("return 0;", "return 1;"));
    let callback =
        "int twice(int (*next)(void *), void *context) { return next(context) == 4 && next(context) == 5; }\n";
    holds("code.c", callback, "--function twice", build, ("== 5", "!= 5"));
}

#[test]
fn classes_and_containers_are_spelled_in_cxx() {
    let classes = include_str!("../../../../tests/programs/functions/classes.cpp");
    holds(
        "code.cpp",
        classes,
        "--all-functions -std=c++20",
        "g++ -std=c++20 test.cpp",
        ("pair[0] + pair[1]", "pair[0] + 300"),
    );
}

#[test]
fn harnesses_and_fuzz_targets_are_exported() {
    holds("code.c", DIVIDE, "", "gcc -I. code.c test.c", ("small", "tiny"));
    let target = "#include <stdio.h>\nint LLVMFuzzerTestOneInput(const char *data, size_t size) {\n\
                  if (size > 1 && *data == '?') puts(\"asked\");\nreturn 0;\n}\n";
    holds("code.c", target, "", "gcc code.c test.c", ("'?'", "'!'"));
}

#[test]
fn pytest_gets_objects_and_what_a_call_leaves_in_them() {
    let (project, source) = (Project::new(""), include_str!("../../../../tests/programs/functions/annotations.py"));
    project.write("shapes.py", source);
    project.anabranch("run shapes.py --all-functions --confirm off -o out").exits(1);
    project.anabranch("export out --format pytest -o test_shapes.py").exits(0);
    let pytest = "/usr/bin/python3 -B -m pytest -q -p no:cacheprovider -k 'not test_bug'";
    project.shell(pytest).exits(0);
    project.write("shapes.py", source.replace("flags[True] = (", "flags[True] = (7, "));
    project.shell(pytest).exits(1).says("left_in");
    project.anabranch("replay out").exits(1).says("the test claims that `flags` is");
}
