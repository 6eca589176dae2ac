//! Several threads, and little memory.

use super::{TALLIES, assert_all_quarters, assert_all_tallies, quarters};
use crate::Project;
use std::process::Stdio;
use std::{fs, thread, time::Duration};

#[test]
fn any_number_of_threads_finds_the_same() {
    let project = quarters(5, 5_000);
    for (number, how) in ["--merge none", "--merge none --search dfs", "--mode dart"].into_iter().enumerate() {
        for jobs in [1, 2, 7] {
            let folder = format!("out-{number}-{jobs}");
            project.anabranch(&format!("run main.c -o {folder} --tests all --jobs {jobs} {how}")).exits(1);
            assert_all_quarters(&project, &folder, 5);
            assert_eq!(project.summary(&folder).jobs.count > 0, jobs > 1);
        }
    }
}

#[test]
fn threads_merge() {
    let project = Project::new(TALLIES);
    for how in ["auto", "static", "dynamic"] {
        project.anabranch(&format!("run main.c -o {how} --jobs 3 --merge {how}")).exits(1);
        assert_all_tallies(&project, how);
        project.anabranch(&format!("replay {how}")).exits(0);
    }
}

#[test]
fn one_thread_writes_the_same_tests_whether_it_saves_or_not() {
    let project = Project::new(TALLIES);
    for (folder, saving) in [("saving", "--save-every 20ms"), ("plain", "--no-save")] {
        project.anabranch(&format!("run main.c -o {folder} --jobs 1 --seed 3 --tests all {saving}")).exits(1);
    }
    assert_eq!(project.tests("saving"), project.tests("plain"));
}

#[test]
fn states_wait_on_the_disk_when_memory_is_short() {
    let project = quarters(7, 0);
    let line = "run main.c -o out --tests all --merge none --search bfs --max-memory 16M --no-save";
    let mut child = project.command(line).stdout(Stdio::null()).spawn().unwrap();
    let mut has_spilled = false;
    while child.try_wait().unwrap().is_none() {
        has_spilled |= fs::read_dir(project.path("out/saved")).is_ok_and(|mut files| files.next().is_some());
        thread::sleep(Duration::from_millis(1));
    }
    assert!(has_spilled);
    assert_all_quarters(&project, "out", 7);
}
