//! What the options of merging do, and what the summary says of it.

use crate::{COUNT, Project};
use anabranch_results::Summary;

/// The walk depends on `start` at every step, and only the last line on `seen`.
const WALK: &str = r#"#include <anabranch.h>
static unsigned char next[256];
static unsigned start = 3;
int main(void) {
  char in[21];
  anabranch_symbolic(in);
  for (unsigned i = 0; i < 256; i++) next[i] = i * 5 + 1;
  unsigned seen = 0, stride = 1;
  if (in[0] == 's') start = 9;
  if (in[20] == 's') stride = 2;
  for (int i = 1; i < 20; i++)
    if (in[i] == 'x') seen++;
  for (int i = 0; i < 500; i++) start = next[(start + stride) & 255];
  return seen + start;
}
"#;

fn counter(summary: &Summary, name: &str) -> u64 {
    summary.merging.iter().find(|counter| counter.name == name).map_or(0, |counter| counter.count)
}

#[test]
fn one_state_stands_for_all_paths() {
    let project = Project::new(COUNT);
    project.anabranch("run main.c -o out").exits(0).says("After 64 merges, it stands for 1.8e19 paths");
    let summary = project.summary("out");
    assert_eq!((summary.complete, summary.paths, summary.paths_estimate), (true, 1, 2f64.powi(64)));
}

#[test]
fn hot_variables_keep_states_apart_and_are_named() {
    let project = Project::new(WALK);
    project.anabranch("run main.c -o out --merge static").exits(0).says("`stride` in main").says("`start`");
    let summary = project.summary("out");
    assert_eq!((summary.paths, summary.hot_variables.len()), (4, 2));

    project.anabranch("run main.c -o all --merge static --qce off").exits(0);
    let summary = project.summary("all");
    assert_eq!((summary.paths, summary.hot_variables.len()), (1, 0));
}

#[test]
fn a_crowd_merges_in_spite_of_a_hot_variable() {
    let hash = "if (bytes[i] == 'x') count = count * 31u + i; else if (count & 4) count ^= 1;";
    let project = Project::new(&COUNT.replace("if (bytes[i] == 'x') count++;", hash).replace("64", "40"));
    project.anabranch("run main.c -o out --merge static --require-complete").exits(0).says("`count` in main");
}

#[test]
fn veritesting_asks_no_question_inside_a_region() {
    let project = Project::new(COUNT);
    project.anabranch("run main.c -o out --merge none --veritesting on --require-complete").exits(0);
    let summary = project.summary("out");
    assert_eq!((summary.paths, counter(&summary, "regions")), (1, 64));
    assert!(summary.queries < 4, "{}", summary.queries);
}

#[test]
fn a_summary_serves_every_call_on_every_path() {
    let source = r#"#include <anabranch.h>
static int sign(char c) { if (c < 0) return -1; if (c > 0) return 1; return 0; }
int main(void) {
  char in[10];
  anabranch_symbolic(in);
  int sum = 0;
  if (in[0] == 'a') sum = 100;
  for (int i = 1; i < 10; i++) sum += sign(in[i]);
  return sum;
}
"#;
    let project = Project::new(source);
    project.anabranch("run main.c -o out --merge none --summaries on --require-complete").exits(0);
    let summary = project.summary("out");
    assert_eq!((summary.paths, counter(&summary, "summaries-used")), (2, 18));
    assert_eq!(summary.coverage.lines, summary.coverage.lines_total);
    assert!(counter(&summary, "summaries-made") <= 2);
}

#[test]
fn a_summary_whose_merges_are_expensive_is_given_up() {
    // The bytes are all one, but a summary is for any. Then each pair doubles the diagram, which each iteration makes anew.
    let source = r#"#include <anabranch.h>
#define PAIR(at) ((in[at] < 0) & (in[at + 12] < 0))
#define FOUR(at) PAIR(at) | PAIR(at + 1) | PAIR(at + 2) | PAIR(at + 3)
static char in[25];
static unsigned count;
static void hits(char first) {
  _Bool any = FOUR(0) | FOUR(4) | FOUR(8);
  for (unsigned k = 1; k <= ITERATIONS; k++)
    if (any != ((unsigned char)in[24] < k)) count++;
}
int main(void) {
  char first = anabranch_char("in");
  for (int i = 0; i < 25; i++) in[i] = first;
  hits(first);
}
"#;
    let project = Project::new(source);
    for (iterations, made) in [(2, 1), (150, 0)] {
        let options = "--merge none --summaries on --require-complete";
        project.anabranch(&format!("run main.c -DITERATIONS={iterations} -o out{iterations} {options}")).exits(0);
        assert_eq!(counter(&project.summary(&format!("out{iterations}")), "summaries-made"), made);
    }
}

#[test]
fn bounded_model_checking_says_whether_the_bound_was_enough() {
    let project = Project::new(COUNT);
    project.anabranch("run main.c -o enough --mode bmc --unwind 65").exits(0).says("The bound was enough");
    assert!(project.summary("enough").complete);
    project.anabranch("run main.c -o short --mode bmc --unwind 64").exits(0).says("past --unwind 64, at main.c:6");
    assert_eq!(project.summary("short").incomplete_because[0].reason.name(), "unwind");

    let recursion = "#include <anabranch.h>\nint down(int n) { return n ? down(n - 1) : 0; }\n\
                     int main(void) { return down(anabranch_range(0, 4, \"n\")); }";
    project.write("main.c", recursion);
    project.anabranch("run main.c -o five --mode bmc --unwind 5 --require-complete").exits(0);
    project.anabranch("run main.c -o four --mode bmc --unwind 4 --require-complete").exits(4).says("a recursion");
}

#[test]
fn bounded_model_checking_asks_once_for_a_check_in_a_loop() {
    let source = COUNT.replace("count++;", "if (bytes[i] > bytes[0] && bytes[0] > 'x') __builtin_trap();");
    let project = Project::new(&source);
    project.anabranch("run main.c -o out --mode bmc --unwind 65 --require-complete").exits(0);
    assert!(project.summary("out").queries < 8, "{}", project.summary("out").queries);
}

#[test]
fn the_unmerged_executor_finds_what_lies_behind_a_part_that_does_not_merge() {
    // States with different inputs never merge, and static merging goes through them breadth first.
    let source = r#"#include <anabranch.h>
#include <stdlib.h>
int main(void) {
  for (int i = 0; i < 40; i++)
    if (anabranch_bool("which")) anabranch_char("one");
    else anabranch_char("another");
  abort();
}
"#;
    let project = Project::new(source);
    project.anabranch("run main.c -o out --stop-on-bug --merge static --scouts on").exits(1);
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let project = Project::new(COUNT);
    project.anabranch("run main.c --unwind 3").exits(2).complains("--mode bmc");
    project.anabranch("run main.c --mode bmc --merge none").exits(2).complains("leave --merge out");
    project.anabranch("run main.c --mode bmc --unwind 0").exits(2).complains("--unwind");
    project.anabranch("run main.c --qce yes").exits(2).complains("on, off");
}
