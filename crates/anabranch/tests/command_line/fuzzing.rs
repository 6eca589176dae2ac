//! The fuzzer, alone and beside the other executors, and bounds that grow.

use crate::Project;
use anabranch_results::{Contributor, Summary};

/// The bug needs a word that is compared, a number, and a count that only hit counts lead to.
const PARSE: &str = r#"#include <stdlib.h>
#include <string.h>
static int parse(const char *text, size_t size) {
  unsigned number, stars = 0;
  if (size < 12 || memcmp(text, "HEAD", 4)) return 1;
  memcpy(&number, text + 4, 4);
  if (number != 0x51f3a7c9) return 2;
  for (size_t i = 8; i < size; i++) if (text[i] == '*') stars++;
  if (stars == 4) abort();
  return 0;
}
"#;
const TARGET: &str = "int LLVMFuzzerTestOneInput(const char *data, size_t size) { return parse(data, size); }";
const UNTIL_BUG: &str = "--stop-on-bug --max-time 5m --jobs 1";

fn bugs_by(summary: &Summary, name: Contributor) -> u64 {
    summary.executors.iter().filter(|it| it.name == name).map(|it| it.bugs).sum()
}

#[test]
fn it_mutates_each_kind_of_input() {
    let reading = |descriptor| {
        format!(
            "#include <fcntl.h>\n#include <unistd.h>\nint main(void) {{ char in[16]; return parse(in, read({descriptor}, in, 16)); }}"
        )
    };
    let programs = [
        (TARGET.to_owned(), ""),
        (reading("0"), "--sym-stdin 12"),
        (reading("open(\"B\", O_RDONLY)"), "--sym-files 2 12"),
        (
            "int main(int n, char **words) { return n == 3 && parse(words[2], strlen(words[2])); }".to_owned(),
            "--sym-args 0 2 14",
        ),
        (
            "#include <anabranch.h>\nint main(void) { char in[12]; anabranch_symbolic(in); return parse(in, 12); }"
                .to_owned(),
            "",
        ),
        (
            "int check(int mode, const char *text) { return mode == 77 && parse(text, strlen(text)); }".to_owned(),
            "--function check --param int --param bytes:14",
        ),
    ];
    for (main, options) in programs {
        let project = Project::new(&format!("{PARSE}{main}"));
        project.anabranch(&format!("run main.c -o out --mode fuzz {UNTIL_BUG} {options}")).exits(1).says("bug[abort]");
        let summary = project.summary("out");
        assert!(
            !summary.complete && summary.bugs[0].confirmed && bugs_by(&summary, Contributor::Fuzzer) == 1,
            "{main}"
        );
        project.anabranch("replay out").exits(0);
    }
}

#[test]
fn it_mutates_the_arguments_of_a_script() {
    let project = Project::new("");
    project.write("main.lua", "function check(s)\n  if #s == 5 and s:byte(2) == 35 then\n    if s:byte(4) == 64 then error('found') end\n  end\nend");
    project
        .anabranch(&format!("run main.lua --function check --param str:8 --mode fuzz {UNTIL_BUG}"))
        .exits(1)
        .says("found");
}

#[test]
fn it_keeps_to_assumptions_stated_bounds_and_valid_values() {
    let harness = "#include <anabranch.h>\n#include <assert.h>\nint main(void) {\n  _Bool flag; anabranch_symbolic(flag);\n  \
        int x = anabranch_int(\"x\"); anabranch_assume(x < 1000 && x > -5);\n  assert(x != 1000 && x != -5);\n  return flag ? x > 900 : 2;\n}";
    let long = "#include <assert.h>\nint LLVMFuzzerTestOneInput(const char *data, unsigned long size) { assert(size <= 20); return 0; }";
    for (source, options) in [(harness, ""), (long, "--param bytes:20")] {
        let project = Project::new(source);
        project.anabranch(&format!("run main.c -o out --mode fuzz --max-time 1s {options}")).exits(0);
        assert!(project.summary("out").executors.iter().any(|it| it.runs > 100));
    }
}

#[test]
fn a_dictionary_has_the_word_that_a_hash_hides() {
    let source = r#"#include <stdlib.h>
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  unsigned long hash = 0, wanted = 0;
  for (size_t i = 0; i < size; i++) hash = hash * 1000003 + data[i];
  for (const char *word = "ana\"branch"; *word; word++) wanted = wanted * 1000003 + *word;
  if (hash == wanted) abort();
  return 0;
}"#;
    let project = Project::new(source);
    project.write("words", "# A comment\r\nriver=\"ana\\\"\\x62ranch\"\r\n");
    project.anabranch(&format!("run main.c --mode fuzz --dict words {UNTIL_BUG}")).exits(1);
    project.anabranch("run main.c --mode exe --dict words").exits(2).complains("--dict is for the fuzzer");
    project.write("words", "\"good\"\nbad\n");
    project.anabranch("run main.c --dict words").exits(2).complains("line 2 of the dictionary words");
}

#[test]
fn one_seed_gives_the_same_tests_on_one_thread() {
    let project = Project::new(&format!("{PARSE}{TARGET}"));
    for folder in ["a", "b"] {
        project.anabranch(&format!("run main.c -o {folder} --mode fuzz --seed 5 --confirm off {UNTIL_BUG}")).exits(1);
    }
    assert_eq!(project.tests("a"), project.tests("b"));
}

#[test]
fn stdin_has_any_length_if_only_seeds_gave_it_one() {
    let project = Project::new(&format!(
        "{PARSE}#include <unistd.h>\nint main(void) {{ char in[64]; return parse(in, read(0, in, 64)); }}"
    ));
    project.write("seed", "HE");
    project.anabranch(&format!("run main.c -o out --mode fuzz --corpus seed {UNTIL_BUG}")).exits(1);
    project.anabranch("replay out").exits(0);
}

#[test]
fn it_goes_on_after_a_resume_and_on_other_threads() {
    let project = Project::new(&format!("{PARSE}{TARGET}").replace("abort()", "return 3"));
    project.anabranch("run main.c -o out --mode fuzz --max-time 1s --jobs 2").exits(0).says("To go on");
    let before = project.summary("out");
    project.anabranch("resume out --max-time 1s").exits(0);
    let (after, tests) = (project.summary("out"), project.tests("out"));
    let runs = |summary: &Summary| summary.executors.iter().map(|it| it.runs).sum::<u64>();
    assert!(runs(&after) > runs(&before) && after.coverage.lines >= before.coverage.lines);
    assert!(tests.iter().enumerate().all(|(at, test)| tests[..at].iter().all(|earlier| earlier.inputs != test.inputs)));
}

/// The proof never gets past the loop, and no mutation finds the product.
#[test]
fn the_concolic_executor_solves_what_the_fuzzer_reaches() {
    let source = r#"#include <stdlib.h>
#include <string.h>
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  unsigned word;
  if (size < 600) return 0;
  memcpy(&word, data + 500, 4);
  if (word * 2654435761u + 12345 == 0x13572468) abort();
  return 0;
}"#;
    let project = Project::new(&source.replace("unsigned word;", "unsigned word;\n  for (size_t i = 0; size < 600 && i < size; i += 1 + data[i] % 3) if (data[i] > 9) free(malloc(data[i]));"));
    project.anabranch(&format!("run main.c -o out {UNTIL_BUG}")).exits(1).says("Found first by");
    assert_eq!(bugs_by(&project.summary("out"), Contributor::Concolic), 1);
}

const BY_LENGTH: &str = "int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {\n  \
    if (size > 300 && data[300] == 'x')\n    return 2;\n  return size > 20;\n}";

#[test]
fn an_inferred_bound_grows_while_that_covers_new_code() {
    let project = Project::new(BY_LENGTH);
    project.anabranch("run main.c -o out --max-time 5m --jobs 1").exits(0).says("Complete");
    let summary = project.summary("out");
    assert_eq!(summary.coverage.lines, summary.coverage.lines_total);
    assert_eq!(
        (&*summary.bounds[0], summary.paths),
        ("one call of LLVMFuzzerTestOneInput(data: bytes:64, size: length)", 65)
    );
    project.anabranch("replay out").exits(0);
}

#[test]
fn it_stays_without_a_time_limit_or_when_the_verdict_is_required() {
    let project = Project::new(BY_LENGTH);
    for options in
        ["", "--max-time 5m --require-complete", "--max-time 5m --param bytes:16", "--max-time 5m --mode exe"]
    {
        project.anabranch(&format!("run main.c {options}")).exits(0).says("(data: bytes:16,").says("17 paths");
    }
}
