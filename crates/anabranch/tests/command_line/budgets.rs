//! Runs that end early say why, and keep what they found.

use crate::{DIVIDE, ENDLESS, Ended, Project};
use std::process::{Child, Stdio};
use std::{fs, thread, time::Duration};

fn reasons(project: &Project) -> Vec<String> {
    let summary = project.summary("out");
    assert!(!summary.complete);
    summary.incomplete_because.into_iter().map(|incomplete| incomplete.reason.name()).collect()
}

/// A run that would never end, once it has written a test.
fn start_endless(project: &Project) -> Child {
    let mut command = project.command("run main.c -o out --max-time 10m");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !fs::read(project.path("out/tests.jsonl")).is_ok_and(|tests| tests.contains(&b'\n')) {
        assert_eq!(child.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(10));
    }
    child
}

#[test]
fn max_time_ends_an_endless_search() {
    let project = Project::new(ENDLESS);
    project.anabranch("run main.c -o out --max-time 300ms").exits(0).says("Incomplete").says("the time ran out");
    assert_eq!(reasons(&project), ["max-time"]);
    project.anabranch("run main.c --max-time 100ms --require-complete").exits(4);
}

#[test]
fn max_time_ends_a_hard_query() {
    let project = Project::new(
        r#"#include <anabranch.h>
        int main(void) {
          unsigned long a = anabranch_size("a"), b = anabranch_size("b");
          if ((unsigned __int128)a * b == (unsigned __int128)0xd1b54a32d192ed03 * 0xaef17502108ef2d9) return 1;
        }"#,
    );
    project.anabranch("run main.c -o out --max-time 300ms --max-conflicts 2000000000").exits(0);
    assert!(reasons(&project).contains(&"max-time".to_owned()));
    project.anabranch("run main.c --max-conflicts 10 --require-complete").exits(4).says("a query was too hard");
}

#[test]
fn stop_on_bug_stops() {
    let project = Project::new(&ENDLESS.replace("return count", "return 1 / (count - count)"));
    project.anabranch("run main.c -o out --stop-on-bug --require-complete").exits(1);
    assert_eq!(reasons(&project), ["stop-on-bug"]);
}

#[test]
fn an_interrupt_keeps_all_results() {
    for signal in ["INT", "TERM"] {
        let project = Project::new(ENDLESS);
        let child = start_endless(&project);
        project.shell(&format!("kill -{signal} {}", child.id())).exits(0);
        Ended::from(child.wait_with_output().unwrap()).exits(0).says("the run was interrupted");
        assert_eq!(reasons(&project), ["interrupted"]);
        assert_eq!(project.summary("out").tests, project.tests("out").len() as u64);
        project.anabranch("replay out").exits(0);
    }
}

#[test]
fn a_killed_run_can_be_shown_and_replayed() {
    let project = Project::new(ENDLESS);
    let mut child = start_endless(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    project.anabranch("show out").exits(0).says("or was killed");
    project.anabranch("replay out").exits(0);
}

#[test]
fn a_closed_stdout_loses_nothing() {
    let project = Project::new(DIVIDE);
    for (line, status) in [("run main.c -o out", 1), ("show out", 0), ("replay out", 0), ("--help", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ended::from(project.command(line).stdout(writer).output().unwrap()).exits(status).stderr, "");
    }
    assert!(project.summary("out").complete);
}

#[test]
fn something_unsupported_ends_only_its_path() {
    let project = Project::new(&DIVIDE.replace("if (x < 10)", r#"if (x == 3) __asm__ volatile("rdpmc"); if (x < 10)"#));
    project.anabranch("run main.c -o out").exits(1).says("division-by-zero").says("Incomplete");
    assert_eq!(reasons(&project), ["unsupported"]);
}
