//! Runs of several functions, and sequences of calls.

use crate::Project;

const LIBRARY: &str = "#include <stdarg.h>
int sum(int count, ...) { return count; }
int halve(int x) { return 100 / x; }
int odd_letters(const char *a, const char *b, const char *c, const char *d) {
  volatile int count = 0;
  for (const char *all[] = {a, b, c, d}, **it = all; it < all + 4; it++)
    for (; **it; ++*it)
      for (int bit = 1; bit < 128; bit *= 2)
        if (**it & bit) putchar('0' + count++ % 7);
  return count;
}
static int hidden(void) { return 1; }
int one(void) { return hidden(); }
";

#[test]
fn the_functions_share_the_time_and_one_folder() {
    let project = Project::new(&format!("#include <stdio.h>\n{LIBRARY}"));
    project
        .anabranch("run main.c --all-functions --max-time 2s --merge none --jobs 1 -o out")
        .exits(1)
        .says("sum              0  not called: it takes variable arguments")
        .says("Called 3 of 4 functions.");
    let summary = project.summary("out");
    let verdicts: Vec<_> = summary.functions.iter().map(|it| (it.name.as_str(), it.complete, it.bugs.len())).collect();
    assert_eq!(verdicts, [("halve", true, 1), ("odd_letters", false, 0), ("one", true, 0), ("sum", false, 0)]);
    assert!(summary.resumable && !summary.complete);

    project.anabranch("resume out --max-time 1s").exits(1);
    let (resumed, tests) = (project.summary("out"), project.tests("out"));
    assert!(tests.iter().map(|test| test.id).eq(1..=resumed.tests));
    assert!(resumed.bugs == summary.bugs && resumed.functions[0] == summary.functions[0]);
    assert!(resumed.functions[1].seconds > summary.functions[1].seconds);
    project.anabranch("replay out").exits(0);
}

#[test]
fn a_sequence_of_calls_shows_what_no_single_call_does() {
    let project = Project::new(
        "#include <stdlib.h>
struct gate { int *key; int is_open; };
struct gate *gate_new(void) { return calloc(1, sizeof(struct gate)); }
struct gate *spare(int is_open) { struct gate *it = gate_new(); it->is_open = is_open; return it; }
void gate_unlock(struct gate *it) { it->key = malloc(sizeof *it->key), it->is_open = 1; }
void gate_lock(struct gate *it) { if (it->is_open) free(it->key); }
void gate_free(struct gate *it) { free(it); }
",
    );
    project.anabranch("run main.c --api 'gate_*' --calls 2").exits(0).says("Complete");
    project
        .anabranch("run main.c --api 'gate_*'")
        .exits(1)
        .says("struct gate *object = gate_new(); gate_unlock(object); gate_lock(object); gate_lock(object)");
    project.anabranch("run main.c --function gate_lock --calls 0 --constructor spare").exits(0).says("from spare)");
    project.anabranch("run main.c --api 'door_*'").exits(2).complains("no public function has a name like `door_*`");
}

#[test]
fn a_strategy_that_is_lacking_is_named() {
    let project = Project::new("");
    let tests = "from hypothesis import given, strategies as st\n\n@given(st.emails())\ndef test_mail(to): pass\n\n\
                 @given(st.booleans())\ndef test_flag(flag): pass\n";
    project.write("tests.py", tests);
    project
        .anabranch("run tests.py")
        .exits(0)
        .says("not called: it uses `emails` of Hypothesis, which Anabranch lacks");
}
