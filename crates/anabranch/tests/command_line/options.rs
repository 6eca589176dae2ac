//! The options that steer a run, and the library's way to the same run.

use crate::{COUNT, DIVIDE, Project};
use std::fs;

fn with_32_paths() -> Project {
    Project::new(&COUNT.replace("64", "5"))
}

#[test]
fn every_search_explores_the_same_paths() {
    let project = with_32_paths();
    for search in ["dfs", "bfs", "random-state", "random-path", "coverage", "dfs --search coverage --search bfs"] {
        let line = format!("run main.c -o '{search}' --merge none --jobs 1 --require-complete --search {search}");
        project.anabranch(&line).exits(0);
        assert_eq!(project.summary(search).paths, 32);
    }
}

#[test]
fn the_seed_decides_the_run() {
    let project = with_32_paths();
    let [first, again, other] = [("a", 1), ("b", 1), ("c", 2)].map(|(folder, seed)| {
        project.anabranch(&format!("run main.c -o {folder} --merge none --jobs 1 --tests all --seed {seed}")).exits(0);
        project.tests(folder)
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn by_default_only_tests_that_cover_something_new_are_kept() {
    let project = with_32_paths();
    project.anabranch("run main.c -o new").exits(0);
    project.anabranch("run main.c -o all --merge none --tests all").exits(0);
    assert!(project.tests("new").len() <= 2);
    assert_eq!(project.tests("all").len(), 32);
    let coverage = project.summary("new").coverage;
    assert_eq!((coverage, coverage.lines), (project.summary("all").coverage, coverage.lines_total));
}

#[test]
fn checks_can_be_turned_off_and_on_again() {
    let project = Project::new(&DIVIDE.replace("100 / (x - 42)", "x * 50000000"));
    project.anabranch("run main.c").exits(1).says("bug[signed-overflow]");
    project.anabranch("run main.c -o off --no-check invalid-shift,signed-overflow --tests all").exits(0);
    project.anabranch("replay off").exits(0);
    project.anabranch("run main.c --no-check signed-overflow --check signed-overflow").exits(1);
}

#[test]
fn queries_can_be_dumped_or_passed_to_another_solver() {
    let project = Project::new(
        r#"#include <anabranch.h>
        int main(void) {
          unsigned a = anabranch_unsigned("a") & 0xfff, b = anabranch_unsigned("b") & 0xfff;
          anabranch_assert(a * b != 3001 * 4001);
        }"#,
    );
    project.anabranch("run main.c --dump-queries queries --stats").exits(1).says("solver calls");
    let query = fs::read_dir(project.path("queries")).unwrap().next().unwrap().unwrap().path();
    project.shell(&format!("z3 '{}'", query.display())).says("sat");
    project.anabranch("run main.c --max-conflicts 0 --require-complete").exits(4);
    project.anabranch("run main.c --max-conflicts 0 --external-solver 'z3 -smt2'").exits(1).says("Complete");
}

#[test]
fn the_library_makes_the_same_run() {
    let project = Project::new(DIVIDE);
    let report = anabranch::Exploration::new([project.path("main.c")]).output(project.path("out")).run().unwrap();
    let bugs: Vec<_> = report.bugs.iter().map(|bug| (bug.kind.as_str(), bug.line)).collect();
    assert_eq!((report.complete, bugs), (true, vec![("division-by-zero", 6)]));
    project.anabranch(&format!("replay out {}", report.bugs[0].test)).exits(0);
    let error = anabranch::Exploration::new([project.path("absent.c")]).run().unwrap_err();
    assert!(!error.is_fault() && error.to_string().contains("does not exist"));
}
