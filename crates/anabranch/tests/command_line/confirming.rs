//! `--confirm`, the bounds of a verdict, and `--suppress`.

use crate::{DIVIDE, Project};

/// The engine compiles against musl's headers, and a native run against glibc's.
const TWO_FACED: &str = "#include <assert.h>
#include <stdio.h>
#ifdef __GLIBC__
enum { IS_NATIVE = 1 };
#else
enum { IS_NATIVE = 0 };
#endif
int main(void) { BODY; }
";

#[test]
fn a_bug_says_whether_it_is_confirmed() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o on").exits(1).says("confirmed by a native run");
    assert!(project.summary("on").bugs[0].confirmed);
    project.anabranch("run main.c -o off --confirm off").exits(1);
    let bug = &project.summary("off").bugs[0];
    assert_eq!((bug.confirmed, bug.unconfirmed_because.as_deref()), (false, Some("--confirm is off")));
}

#[test]
fn a_bug_that_a_native_run_lacks_is_not_reported() {
    let project = Project::new(&TWO_FACED.replace("BODY", "assert(IS_NATIVE)"));
    let ended = project.anabranch("run main.c -o out --require-complete").exits(4).says("the native run exits with 0");
    assert!(!ended.stdout.contains("bug["), "{}", ended.stdout);
    let summary = project.summary("out");
    assert_eq!((summary.bugs.len(), summary.incomplete_because[0].reason.name().as_str()), (0, "model-mismatch"));
    assert_eq!((summary.refuted, project.tests("out").len()), (vec![1], 0));
    assert!(!project.anabranch("show out").exits(0).stdout.contains("bug["));
    project.anabranch("replay out 1").exits(1).says("does not repeat");
}

#[test]
fn a_test_that_a_native_run_contradicts_makes_the_run_incomplete() {
    let project = Project::new(&TWO_FACED.replace("BODY", "printf(\"%d\", IS_NATIVE)"));
    project.anabranch("run main.c -o out --require-complete").exits(4).says("on test 1, stdout differs at byte 0");
}

#[test]
fn the_clock_and_addresses_cause_no_mismatch() {
    let project = Project::new(
        "#include <stdio.h>\n#include <time.h>\nint main(int n, char **words) {\
        n > 1 ? printf(\"%ld\", time(0)) : printf(\"%p\", &n); }",
    );
    project.anabranch("run main.c -o out --sym-args 0 1 1 --tests all --require-complete").exits(0);
    let summary = project.summary("out");
    assert_eq!(summary.confirmed_tests, 1);
    assert_eq!(summary.bounds[0], "0 to 1 argument of up to 1 byte");
    let names = |part: &str| summary.bounds.iter().any(|bound| bound.starts_with(part));
    assert!(names("the clock") && !names("randomness") && !names("allocations"), "{:?}", summary.bounds);
}

#[test]
fn without_a_sandbox_the_run_says_so_once() {
    let project = Project::new(DIVIDE);
    let ended = project.shell(&format!("PATH=/nowhere {} run main.c -o out", env!("CARGO_BIN_EXE_anabranch"))).exits(1);
    assert_eq!(ended.stdout.matches("bwrap").count(), 1, "{}", ended.stdout);
    let summary = project.summary("out");
    assert!(summary.complete && summary.bugs[0].unconfirmed_because.as_ref().unwrap().contains("bwrap"));
}

#[test]
fn the_summary_lists_what_was_suppressed() {
    let project = Project::new("#include <stdlib.h>\nint main(void) {\n  int *p = malloc(4);\n  return *p ? 1 : 2;\n}");
    project.anabranch("run main.c -o plain").exits(1).says("bug[uninitialized]");
    let ended = project.anabranch("run main.c -o out --suppress uninitialized:main --suppress hang:main.c").exits(0);
    ended.says("Suppressed: uninitialized at main.c:4").complains("--suppress hang:main.c has met no bug");
    assert_eq!(project.summary("out").suppressed[0].by.to_string(), "uninitialized:main");
    project.anabranch("run main.c --suppress uninitialized").exits(2).complains("such as out-of-bounds:hash");
}

#[test]
fn the_members_of_a_whole_archive_are_explored() {
    let project = Project::new("int divisor = 1;\nint main(void) { return 1 / divisor; }");
    project.write(
        "plugin.c",
        "extern int divisor;\n__attribute__((constructor)) static void start(void) { divisor = 0; }",
    );
    project.anabranch("cc -c plugin.c").exits(0);
    project.shell("ar rcs libplugin.a plugin.o").exits(0);
    project.anabranch("cc main.c -L. -lplugin -o without").exits(0);
    project.anabranch("run without").exits(0);
    project.anabranch("cc main.c -L. -Wl,--whole-archive -lplugin -o with").exits(0);
    project.anabranch("run with").exits(1).says("confirmed by a native run");
    project.anabranch("cc main.c -Wl,-e,main").exits(1).complains("flag -e is not supported");
}
