//! `--mode dart`, its traces, and concretization.

use crate::{COUNT, DIVIDE, Project};
use std::collections::BTreeSet;

/// Choices among many values, of a switch and of a length, beside a loop and an assumption: 4 * 3 * 4 paths.
const CHOICES: &str = r#"#include <anabranch.h>
#include <unistd.h>
int main(void) {
  char in[3];
  anabranch_symbolic(in);
  volatile int status = 0;
  switch (in[0]) { case 1: status = 1; break; case 2: case 3: status = 2; break; case 9: status = 3; }
  write(1, "abc", anabranch_range(0, 2, "length"));
  for (int i = 1; i < 3; i++)
    if (in[i] == 'x') status += 4 << i;
  return status;
}
"#;

/// To reach the second branch's other side, the solver must change `x`, of which `copy` has kept the old value.
const STALE: &str = r#"#include <klee/klee.h>
void abort(void); unsigned long __anabranch_concretize(unsigned long);
int main(void) {
  unsigned char x;
  klee_make_symbolic(&x, 1, "x");
  int copy = __anabranch_concretize(x);
  if (x == copy + 1) return 2;
  if (copy > 100) abort();
  return 0;
}
"#;

#[test]
fn every_order_finds_each_path_once() {
    let project = Project::new(CHOICES);
    let orders = ["--merge none", "--mode dart", "--mode dart --search dfs", "--mode dart --search generational"];
    for (folder, options) in orders.iter().enumerate() {
        project.anabranch(&format!("run main.c -o {folder} --tests all --require-complete {options}")).exits(0);
        let tests = project.tests(&folder.to_string());
        let distinct: BTreeSet<_> = tests.iter().map(|test| format!("{:?} {:?}", test.outcome, test.stdout)).collect();
        assert_eq!((tests.len(), distinct.len()), (48, 48), "{options}");
    }
    project.anabranch("replay 1").exits(0);
}

#[test]
fn a_new_run_takes_one_query() {
    let project = Project::new(&COUNT.replace("64", "6"));
    project.anabranch("run main.c -o out --mode dart --require-complete").exits(0);
    assert_eq!((project.summary("out").paths, project.summary("out").queries), (64, 63));
}

#[test]
#[ignore = "it is long, so `./x bench tests` runs it"]
fn a_run_whose_decisions_were_forgotten_is_repeated() {
    // Each run makes 8,000 decisions that cannot go another way, so few runs keep theirs at once.
    let source = "#include <anabranch.h>
        int main(void) {
          static unsigned char in[16000];
          anabranch_symbolic(in);
          volatile int count = 0;
          for (int i = 0; i < 5; i++) if (in[i] == 'x') count++;
          for (int i = 6; i < 16000; i += 2) if ((in[i] == 1) & (in[i + 1] == 2) & (in[i] == 3)) return 9;
          return count;
        }";
    let project = Project::new(source);
    project.anabranch("run main.c -o out --mode dart --search generational --require-complete").exits(0);
    assert_eq!(project.summary("out").paths, 32);
}

#[test]
fn unsound_concretization_diverges_and_recovers_by_a_restart() {
    let project = Project::new(STALE);
    project.anabranch("run main.c -o sound --mode dart").exits(0).says("concrete value, at main.c:6");
    assert_eq!(project.summary("sound").divergences, None);

    for (folder, mode) in [("dart", "--mode dart"), ("exe", "--merge none")] {
        let ended = project.anabranch(&format!("run main.c -o {folder} {mode} --concretize unsound --seed 2"));
        let summary = project.summary(folder);
        assert!(project.tests(folder).iter().all(|test| test.outcome != anabranch_results::Outcome::Exit(2)));
        assert!(!summary.complete);
        if folder == "dart" {
            ended.exits(1).says("took another path than predicted");
            assert_eq!(summary.bugs[0].line, 8);
        }
        project.anabranch(&format!("replay {folder}")).exits(0);
    }
}

#[test]
fn a_bug_that_only_an_unsound_path_has_is_not_reported() {
    let project = Project::new(&STALE.replace("return 2;", "abort();").replace("if (copy > 100) abort();", ""));
    project.anabranch("run main.c -o out --concretize unsound").exits(0);
    assert_eq!(project.summary("out").divergences, Some(1));
}

#[test]
fn never_drops_the_path() {
    let project = Project::new(STALE);
    project.anabranch("run main.c -o out --concretize never").exits(0).says("drops the path, at main.c:6");
    assert_eq!(project.summary("out").paths, 0);
}

#[test]
fn a_deep_expression_loses_only_its_own_inputs() {
    let source = "#include <anabranch.h>\nint main(void) {\n unsigned sum = anabranch_unsigned(\"a\");\n\
                  for (int i = 0; i < 500; i++) sum = sum * sum + i;\n return 1 / (anabranch_unsigned(\"b\") != sum);\n}";
    let project = Project::new(source);
    project
        .anabranch("run main.c -o out --max-expression-depth 100")
        .exits(1)
        .says("deeper than --max-expression-depth, at main.c:4");
    project.anabranch("replay out").exits(0);
}

#[test]
fn inputs_are_derived_from_a_trace_without_the_program() {
    let project = Project::new(DIVIDE);
    project.write("seed", [50, 0, 0, 0]);
    project.anabranch("run main.c -o first --mode dart --corpus seed --record-trace trace").exits(0).says("derive");
    assert_eq!(project.summary("first").paths, 1);
    project.anabranch("run main.c --mode dart --record-trace trace").exits(2).complains("trace exists");
    project.anabranch("derive trace -o inputs").exits(0).says("2 new inputs");
    project.anabranch("run main.c -o second --corpus inputs --keep-concrete 0-").exits(1);
    assert_eq!(project.summary("second").paths, 2);
}

#[test]
fn the_sample_traces_are_read_and_any_damage_is_refused() {
    [&include_bytes!("../samples/trace-1")[..], include_bytes!("../samples/trace-2")]
        .into_iter()
        .for_each(read_and_damage);
}

fn read_and_damage(sample: &[u8]) {
    let project = Project::new("");
    project.write("trace", sample);
    project.anabranch("derive trace -o inputs").exits(0).says("2 new inputs");
    let flipped = |at: usize| [&sample[..at], &[sample[at] ^ 4], &sample[at + 1..]].concat();
    for bytes in [Vec::new(), sample[..sample.len() - 1].to_vec(), flipped(3), flipped(17), flipped(30), flipped(70)] {
        project.write("trace", bytes);
        project.anabranch("derive trace -o others").exits(2).complains("error: trace ");
        assert!(!project.path("others").exists());
    }
}

#[test]
fn options_of_another_mode_are_refused() {
    let project = Project::new(DIVIDE);
    for options in
        ["--search generational", "--record-trace t", "--mode dart --search bfs", "--mode dart --merge static"]
    {
        project.anabranch(&format!("run main.c {options}")).exits(2).complains("--mode dart");
    }
}
