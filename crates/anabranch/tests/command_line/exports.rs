//! Each export, read by the tool that it is for.

use crate::{DIVIDE, Project, UNRULY};
use anabranch_results::{Outcome, Stimulus};
use serde_json::Value;
use std::fs;

#[test]
fn genhtml_reads_the_coverage() {
    let project = Project::new("");
    project.write("my src/één.c", DIVIDE.replace("  if (x < 10)", "  if (x > 200)\n    return 7;\n  if (x < 10)"));
    project.anabranch("run 'my src/één.c' -o out").exits(1);
    project.anabranch("export out --format lcov -o lines.info").exits(0);
    project.shell("genhtml lines.info -o html").exits(0).says("(5 of 6 lines)");
    assert!(fs::read_to_string(project.path("lines.info")).unwrap().contains("DA:5,1\nDA:6,0\nDA:7,1\n"));
}

#[test]
fn sarifs_tools_read_the_bugs() {
    let project = Project::new("");
    project.write("my src/main.c", UNRULY);
    project.anabranch("run 'my src/main.c' -o out --sym-stdin 12 --stop-on-bug").exits(1);
    project.anabranch("export out --format sarif -o bugs.sarif").exits(0);
    let validate = "import sarif_pydantic as it; it.Sarif.model_validate_json(open('bugs.sarif').read())";
    project.consumer(&format!("python -c \"{validate}\"")).exits(0);
    project.consumer("sarif csv bugs.sarif -o bugs.csv && cat bugs.csv").exits(0).says("Anabranch,error,assertion,");
    let log: Value = serde_json::from_slice(&fs::read(project.path("bugs.sarif")).unwrap()).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&"my%20src/main.c".into(), &10.into())
    );
    let warnings = log["runs"][0]["invocations"][0]["toolExecutionNotifications"].as_array().unwrap();
    assert_eq!(warnings.is_empty(), project.summary("out").complete);
}

#[test]
fn junitparser_reads_the_tests_and_the_verdict() {
    let project = Project::new(UNRULY);
    let read = "import junitparser, sys
for suite in junitparser.JUnitXml.fromfile(sys.argv[1]):
    results = [type(it).__name__ for case in suite for it in case.result]
    print(suite.tests, len(list(suite)), suite.failures, *results, [it.text for case in suite for it in case.result])";
    project.write("read.py", read);
    project.anabranch("run main.c -o out --sym-stdin 12").exits(1);
    let cases = project.summary("out").tests + 1;
    project.anabranch("export out --format junit -o whole.xml").exits(0);
    project.consumer("python read.py whole.xml").says(&format!("{cases} {cases} 1 Failure [")).says("</script>]]>");
    fs::remove_file(project.path("out/summary.json")).unwrap();
    project.anabranch("export out --format junit -o killed.xml").exits(0);
    project.consumer("python read.py killed.xml").says("1 Failure Skipped [");
}

#[test]
fn libfuzzer_runs_the_corpus() {
    let project = Project::new(
        "#include <stddef.h>
        int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
          if (size == 6 && *(const unsigned *)data * 2654435761u == 12345) return 1 / (data[5] - 'x') * 0;
          return 0;
        }",
    );
    project.anabranch("run main.c -o out").exits(1);
    project.anabranch("export out --format corpus -o seeds").exits(0);
    project.shell("clang-22 -g -fsanitize=fuzzer main.c -o fuzzer").exits(0);
    let fuzzed = project.shell("./fuzzer -runs=0 seeds").complains("main.c:3");
    assert_ne!(fuzzed.status, Some(0));
    project.shell("rm seeds/*-division-by-zero && ./fuzzer -runs=0 seeds").exits(0).complains("seed corpus: files");
}

#[test]
fn testcov_runs_the_test_suite() {
    let project = Project::new(
        r#"extern int __VERIFIER_nondet_int(void);
extern unsigned long __VERIFIER_nondet_ulong(void);
extern char __VERIFIER_nondet_char(void);
extern double __VERIFIER_nondet_double(void);
int main(void) {
  if (__VERIFIER_nondet_int() != -123456) return 1;
  if (__VERIFIER_nondet_ulong() != 18446744073709551610ul) return 2;
  if (__VERIFIER_nondet_char() != -7) return 3;
  if (__VERIFIER_nondet_double() != 0.1) return 4;
  return 5;
}
"#,
    );
    project.anabranch("run main.c -o out").exits(0);
    project.anabranch("export out --format testcomp -o suite.zip").exits(0);
    project.write("goal.prp", "COVER( init(main()), FQL(COVER EDGES(@CONDITIONEDGE)) )");
    let testcov =
        "testcov -64 --no-isolation --no-runexec --no-plots --use-gcov --goal goal.prp --test-suite suite.zip";
    project.consumer(&format!("{testcov} main.c")).exits(0).says("Coverage: 100.0%");
    project.anabranch("export out --format testcomp -o suite").exits(0);
    assert_eq!(fs::read_dir(project.path("suite")).unwrap().count(), 6);
}

/// The words in the header of a `.ktest` file, and the name and size of each object.
fn ktest_layout(bytes: &[u8]) -> (String, String) {
    fn number(rest: &mut &[u8]) -> usize {
        u32::from_be_bytes(rest.split_off(..4).unwrap().try_into().unwrap()) as usize
    }
    fn string(rest: &mut &[u8]) -> Vec<u8> {
        let length = number(rest);
        rest.split_off(..length).unwrap().to_vec()
    }
    let (rest, text) = (&mut bytes.strip_prefix(b"KTEST\0\0\0\x03").unwrap(), |it| String::from_utf8(it).unwrap());
    let words: Vec<_> = (0..number(rest)).map(|_| text(string(rest))).collect();
    assert_eq!([number(rest), number(rest)], [0, 0]);
    let objects: Vec<_> = (0..number(rest)).map(|_| format!("{}:{}", text(string(rest)), string(rest).len())).collect();
    assert!(rest.is_empty());
    (words.join(" "), objects.join(" "))
}

#[test]
fn ktest_files_have_klees_layout_and_are_read_back() {
    let project = Project::new(
        r#"#include <klee/klee.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
          int x = klee_int("x");
          if (argc != 5 || argv[2][0] != 'a' || !argv[4][0] || argv[4][1] != 'b') return 1;
          if (getchar() != 'c' || getc(fopen("B", "r")) != 'd') return 2;
          return 100 / (x ^ 77) > 200;
        }"#,
    );
    let bounds = "--sym-arg 2 --sym-args 0 2 3 --sym-files 2 4 --sym-stdin 5";
    project.anabranch(&format!("run main.c -o out {bounds} -- -v")).exits(1);
    project.anabranch("export out --format ktest -o klee").exits(0);
    let name = format!("klee/test{:06}", project.summary("out").bugs[0].test);
    let (words, objects) = ktest_layout(&fs::read(project.path(&format!("{name}.ktest"))).unwrap());
    assert_eq!(words, format!("main -v {bounds}"));
    let files = "A_data:4 A_data_stat:144 B_data:4 B_data_stat:144";
    assert_eq!(objects, format!("arg00:3 n_args:4 arg01:4 arg02:4 {files} stdin:5 stdin_stat:144 x:4"));
    assert!(project.path(&format!("{name}.division-by-zero.err")).exists());

    let again = project.anabranch(&format!("run main.c -o again --corpus klee {bounds} -- -v")).exits(1);
    assert_eq!(again.stderr, "");
    let runs = |folder| -> Vec<(Outcome, Stimulus)> {
        project.tests(folder).into_iter().map(|test| (test.outcome.clone(), test.into())).collect()
    };
    assert_eq!(runs("again"), runs("out"));
}

#[test]
fn an_export_overwrites_nothing_and_says_what_does_not_fit() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out --sym-stdin 1").exits(1);
    for format in ["lcov", "sarif", "junit"] {
        project.anabranch(&format!("export out --format {format} -o main.c")).exits(2).complains("main.c exists");
    }
    project.anabranch("export out --format ktest -o out").exits(2).complains("out is in use");
    project.anabranch("export out --format corpus -o new").exits(2).complains("use ktest");
    project.anabranch("export out --format testcomp -o new").exits(2).complains("__VERIFIER_nondet_");
    project.anabranch("export out --format pytest -o new").exits(2).complains("for a run of a script");
    assert!(!project.path("new").exists());
    assert_eq!(fs::read_to_string(project.path("main.c")).unwrap(), DIVIDE);
}
