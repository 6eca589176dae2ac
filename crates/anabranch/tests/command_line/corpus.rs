//! Starting from real inputs.

use crate::Project;
use anabranch_results::{Input, Stimulus, ktest};

/// The bug lies behind a hash of the first 12 bytes, which only a real input gets past.
const GUARDED: &str = r#"#include <stdlib.h>
static unsigned long hash(const unsigned char *bytes) {
  unsigned long sum = 1;
  for (int i = 0; i < 120; i++) sum = (sum ^ sum >> 29) * (sum | 1) + bytes[i % 12];
  return sum;
}
static int parse(const unsigned char *bytes, long size) {
  if (size < 21 || hash(bytes) != hash((const unsigned char *)"open sesame!")) return 1;
  if (bytes[20] == 'Z') abort();
  return 0;
}
"#;
const SEED: &str = "open sesame! and more";

fn reading(descriptor: &str) -> String {
    let main = format!("int main(void) {{ unsigned char in[64]; return parse(in, read({descriptor}, in, 64)); }}");
    format!("{GUARDED}#include <fcntl.h>\n#include <unistd.h>\n{main}")
}

#[test]
fn a_raw_file_feeds_each_kind_of_input_at_its_own_length() {
    let fuzz = "int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t size) { return parse(bytes, size); }";
    let harness = "#include <anabranch.h>\nint main(void) { unsigned char in[21]; anabranch_symbolic(in); return parse(in, 21); }";
    let programs = [
        (reading("0"), ""),
        (reading("open(\"A\", O_RDONLY)"), "--sym-files 1 2"),
        (format!("{GUARDED}{fuzz}"), ""),
        (format!("{GUARDED}{harness}"), ""),
    ];
    for (source, options) in programs {
        let project = Project::new(&source);
        project.write("corpus/seed", SEED);
        for mode in ["exe", "dart"] {
            let line =
                format!("run main.c -o {mode} --mode {mode} --corpus corpus --keep-concrete 0-9,10,11 {options}");
            project.anabranch(&format!("{line} --require-complete")).exits(1).says("open sesame! and morZ");
        }
        project.anabranch("replay dart").exits(0);
    }
}

#[test]
fn a_seed_leads_past_what_the_solver_cannot_invert() {
    let project = Project::new(&reading("0"));
    project.write("seed", SEED);
    for mode in ["exe", "dart"] {
        let line = format!("run main.c -o {mode} --mode {mode} --corpus seed --max-conflicts 20 --stop-on-bug");
        project.anabranch(&line).exits(1).says("open sesame! and morZ");
    }
}

#[test]
fn earlier_results_and_ktest_files_are_inputs() {
    let source =
        "#include <anabranch.h>\n#include <unistd.h>\nint main(int argc, char **argv) { char c = 0; read(0, &c, 1);
        return argc == 2 && argv[1][0] == 'a' && c == 's' && anabranch_char(\"x\") == 7 ? 42 : 0; }";
    let project = Project::new(source);
    let (args, inputs) = (vec![b"abc".to_vec()], vec![Input::new("x", [7])]);
    project.write(
        "one.ktest",
        ktest::write("main", &[], &Stimulus { args, inputs, stdin: b"s".to_vec(), ..Stimulus::default() }),
    );
    project.anabranch("run main.c -o first --mode dart --corpus one.ktest --record-trace trace").exits(0);
    project.anabranch("run main.c -o second --corpus first --require-complete").exits(0);
    for folder in ["first", "second"] {
        let test = &project.tests(folder)[0];
        assert_eq!((&test.outcome, &test.args[0][..]), (&anabranch_results::Outcome::Exit(42), &b"abc"[..]));
    }
}

#[test]
fn several_seeds_of_one_shape_leave_a_run_complete() {
    let project = Project::new(&reading("0").replace("size < 21 ||", "size < 21 || size ||"));
    ["aaa", "bbb", "cc"].iter().for_each(|seed| project.write(&format!("corpus/{seed}"), seed));
    for mode in ["exe", "dart"] {
        project.anabranch(&format!("run main.c -o {mode} --mode {mode} --corpus corpus --require-complete")).exits(0);
    }
}

#[test]
fn bad_files_are_named_and_skipped() {
    let project = Project::new(&reading("0"));
    project.write("corpus/good", SEED);
    project.write("corpus/empty", "");
    project.write("corpus/huge", vec![1; (1 << 20) + 1]);
    project.write("corpus/cut.ktest", "KTEST\0\0\0\x03\0\0");
    let ended = project.anabranch("run main.c --corpus corpus --keep-concrete 0-11").exits(1);
    let ended = ended.complains("corpus/empty is skipped: it is empty").complains("corpus/huge is skipped");
    ended.complains("corpus/cut.ktest is skipped");
    project.anabranch("run main.c --corpus absent").exits(2).complains("absent does not exist");
    project.anabranch("run main.c --corpus corpus --keep-concrete 9-3").exits(2).complains("such as");
}

#[test]
fn a_folder_of_klees_loses_only_its_logs() {
    let project = Project::new("#include <stdio.h>\nint main(void) { return getchar(); }");
    let stimulus = Stimulus { stdin: b"k".to_vec(), ..Stimulus::default() };
    project.write("corpus/test000001.ktest", ktest::write("main", &[], &stimulus));
    ["info", "run.stats", "test000001.ptr.err"].iter().for_each(|log| project.write(&format!("corpus/{log}"), "l"));
    project.write("corpus/own", "o");
    project.write("corpus/empty", "");
    let ended = project.anabranch("run main.c -o out --corpus corpus --keep-concrete 0-0 --tests all --quiet").exits(0);
    ended.complains("corpus/empty is skipped");
    let inputs: Vec<Vec<u8>> = project.tests("out").into_iter().map(|test| test.stdin).collect();
    assert!(inputs.contains(&b"k".to_vec()) && inputs.contains(&b"o".to_vec()) && !inputs.contains(&b"l".to_vec()));
}
