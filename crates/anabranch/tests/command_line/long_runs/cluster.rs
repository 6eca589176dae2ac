//! Ray, in a network that has only loopback. `./x test` installs it, and names it in `ANABRANCH_RAY_PYTHON`.

use super::{TALLIES, assert_all_quarters, assert_all_tallies, quarters};
use crate::{DIVIDE, Ended, Project};
use std::env;

const NODES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nodes.py");

/// Whatever the command has started ends with it.
fn isolated(project: &Project, line: &str) -> Ended {
    assert!(env::var_os("ANABRANCH_RAY_PYTHON").is_some(), "set ANABRANCH_RAY_PYTHON, or run `./x test`");
    project.shell(&format!("bwrap --dev-bind / / --unshare-net --unshare-pid --proc /proc --die-with-parent {line}"))
}

#[test]
fn a_private_cluster_finds_the_same() {
    let project = Project::new(TALLIES);
    isolated(&project, "$ANABRANCH run main.c -o out --cluster local --jobs 2").exits(1);
    assert_all_tallies(&project, "out");
    project.anabranch("replay out").exits(0);
}

#[test]
#[ignore = "it is long, so `./x bench tests` runs it"]
fn a_node_that_dies_loses_nothing() {
    let project = quarters(6, 50_000);
    let run = "$ANABRANCH run main.c -o out --merge none --tests all";
    isolated(&project, &format!("$ANABRANCH_RAY_PYTHON {NODES} lose out/tests.jsonl {run}")).exits(1).says("killed");
    assert_all_quarters(&project, "out", 6);
}

#[test]
#[ignore = "it is long, so `./x bench tests` runs it"]
fn a_run_moves_to_a_cluster_and_back() {
    let project = quarters(5, 150_000);
    project.anabranch("run main.c -o out --merge none --tests all --max-time 200ms").says("To go on");
    isolated(&project, "$ANABRANCH resume out --cluster local --jobs 2 --max-time 2s");
    project.anabranch("resume out").exits(1);
    assert_all_quarters(&project, "out", 5);
}

#[test]
#[ignore = "it is long, so `./x bench tests` runs it"]
fn an_empty_cluster_is_asked_to_grow_and_a_killed_engine_loses_nothing() {
    let project = quarters(6, 50_000);
    let run = "$ANABRANCH run main.c -o out --merge none --tests all";
    let ended = isolated(&project, &format!("$ANABRANCH_RAY_PYTHON {NODES} grow out/tests.jsonl {run}")).exits(1);
    ended.complains("no CPU yet").says("added node 2").says("killed an engine");
    assert_all_quarters(&project, "out", 6);
}

#[test]
fn a_missing_ray_is_named() {
    let project = Project::new(DIVIDE);
    let run = "$ANABRANCH run main.c -o out --cluster local";
    project.shell(&format!("ANABRANCH_RAY_PYTHON=absent {run}")).exits(2).complains("cannot start absent");
    project.shell("python3 -m venv --without-pip bare").exits(0);
    project.shell(&format!("ANABRANCH_RAY_PYTHON=bare/bin/python {run}")).exits(2).complains("pip install ray");
    assert!(!project.path("out").exists());
    project.anabranch("run main.c --cluster local --dump-queries q").exits(2).complains("needs this machine");
}
