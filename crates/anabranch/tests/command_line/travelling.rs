//! Results that are used later, elsewhere, or after damage.

use crate::{COUNT, DIVIDE, Project};

#[test]
fn results_follow_their_checkout() {
    let project = Project::new("");
    project.write("first/src/main.c", DIVIDE);
    project.write("first/sign.lua", "function sign(x) assert(x ~= 7) end\n");
    project.shell("cd first; $ANABRANCH run $PWD/src/main.c -o out --stop-on-bug --merge none").exits(1);
    project.shell("cd first; $ANABRANCH run sign.lua --function sign --param int").exits(1);
    project.shell("cp -r first clone && sed -i 's/x - 42/x - 142/' clone/src/main.c").exits(0);
    project.anabranch("replay clone/out").exits(1).complains("clone/src/main.c has changed");
    project.shell("mv first moved && cd moved && $ANABRANCH replay out && $ANABRANCH replay anabranch-out/1").exits(0);
    project.anabranch("show moved/out").exits(0).says("return 100 / (x - 42)");
    project.anabranch("resume moved/out").exits(1).says("Complete");
}

#[test]
fn a_source_that_has_changed_is_not_quoted() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out").exits(1);
    project.write("main.c", format!("\n{DIVIDE}"));
    let ended = project.anabranch("show out").exits(0).complains("main.c has changed").says("main.c:6");
    assert!(!ended.stdout.contains("small\") < 0"), "{}", ended.stdout);
    project.anabranch("report out").exits(0).complains("main.c has changed");
}

#[test]
fn a_damaged_summary_does_not_block_resuming() {
    let project = Project::new(COUNT);
    project.anabranch("run main.c -o out --merge none --max-time 100ms").exits(0);
    project.write("out/summary.json", "{\"format\": 1, \"comp");
    project.anabranch("resume out --max-time 100ms").exits(0).says("Going on from");
    assert!(project.summary("out").tests > 0);
}

#[test]
fn a_full_disk_leaves_no_part_of_a_file() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out").exits(1);
    let commands = "head -c 4096 /dev/zero >full/taken; $ANABRANCH report out -o full/page; $ANABRANCH export out --format ktest -o full/tests; \
        $ANABRANCH export out --format sarif -o full/bugs; find full -type f";
    let ended =
        project.shell(&format!("mkdir full; bwrap --dev-bind / / --size 4096 --tmpfs $PWD/full sh -c '{commands}'"));
    assert_eq!(
        (ended.stdout.as_str(), ended.stderr.matches("No space left").count()),
        ("full/taken\n", 3),
        "{}",
        ended.stderr
    );
}

#[test]
fn sarif_has_a_place_for_each_bug_and_no_placeholder() {
    let project = Project::new("#include <assert.h>\nint main(void) { assert(!\"{0}\"); }\n");
    project.shell("$ANABRANCH cc -S -emit-llvm main.c -o - | sed '/DICompileUnit/s/FullDebug/NoDebug/; s/,* !dbg ![0-9]*//; /#dbg_/d' >bare.ll").exits(0);
    project.anabranch("run bare.ll -o out").exits(1);
    project
        .shell("$ANABRANCH export out --format sarif -o bugs && cat bugs")
        .exits(0)
        .says("{{0}}")
        .says("\"uri\": \"bare.ll\"");
}

#[test]
fn a_suite_of_test_comp_says_what_it_covers() {
    let project = Project::new(
        "#include <assert.h>\n#include <math.h>\ndouble __VERIFIER_nondet_double(void);\nvoid reach_error(void);
        int main(void) { double x = __VERIFIER_nondet_double(); assert(x != 1);\n if (isnan(x) && signbit(x)) reach_error(); }",
    );
    project.anabranch("run main.c -o out").exits(1).says("2 bugs");
    project.anabranch("export out --format testcomp --specification error -o suite").exits(0);
    project.shell("cat suite/metadata.xml").says("@CALL(reach_error)");
    let errors = project.shell("grep -l coversError suite/* | xargs grep -h '<input'").stdout;
    assert_eq!(errors.trim(), "<input>-nan</input>");
}
