//! A run goes on after whatever has stopped it.

use super::{TALLIES, assert_all_quarters, assert_all_tallies, bugs, quarters};
use crate::{DIVIDE, ENDLESS, Project};
use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::{fs, thread, time::Duration};

const FRONTIER: &str = "out/saved/frontier.json";

/// Starts a command, and returns once it has saved a new frontier, or has ended.
fn start_until_saved(project: &Project, line: &str) -> Child {
    let before = fs::read(project.path(FRONTIER)).ok();
    let mut child = project.command(line).stdout(Stdio::null()).spawn().unwrap();
    while fs::read(project.path(FRONTIER)).ok() == before && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(1));
    }
    child
}

/// Kills the run at random moments, some of them while it starts. Then it lets the run end.
fn kill_and_resume(project: &Project, arguments: &str, kills: u32) {
    let mut rng = fastrand::Rng::with_seed(7);
    for kill in 0..kills {
        let mut child = match kill {
            0 => start_until_saved(project, &format!("run {arguments} -o out --save-every 20ms")),
            _ if kill % 4 == 0 => project.command("resume out").stdout(Stdio::null()).spawn().unwrap(),
            _ => start_until_saved(project, &format!("resume out --jobs {}", rng.u32(1..4))),
        };
        thread::sleep(Duration::from_micros(rng.u64(0..40_000)));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(9), "the run had ended before kill {kill}");
    }
    let last = project.anabranch("resume out --save-every 1m").exits(1).says("Going on from");
    assert!(!last.stdout.contains("starts again"), "{}", last.stdout);
}

#[test]
fn twenty_kills_lose_and_repeat_nothing() {
    let project = quarters(6, 50_000);
    kill_and_resume(&project, "main.c --merge none --tests all", 20);
    assert_all_quarters(&project, "out", 6);
}

#[test]
#[ignore = "it is long, so `./x bench tests` runs it"]
fn a_merged_run_that_is_killed_finds_the_same_bugs() {
    let project = Project::new(&TALLIES.replace("200000", "1000000"));
    kill_and_resume(&project, "main.c", 20);
    assert_all_tallies(&project, "out");
    project.anabranch("replay out").exits(0);
}

#[test]
fn a_concolic_run_that_is_killed_loses_nothing() {
    let project = quarters(5, 100_000);
    kill_and_resume(&project, "main.c --mode dart --tests all", 6);
    assert_all_quarters(&project, "out", 5);
}

#[test]
fn a_script_that_is_killed_loses_nothing() {
    let project = Project::new("");
    let script = "function check(text)
      local code = 0
      for i = 1, #text do
        if text:byte(i) < 64 then code = code * 2 else code = code * 2 + 1 end
      end
      for _ = 1, 40000 do end
      assert(code ~= 77)
      return code
    end";
    project.write("bits.lua", script);
    let arguments = "bits.lua --function check --param bytes:7";
    project.anabranch(&format!("run {arguments} -o whole --jobs 1")).exits(1);
    kill_and_resume(&project, arguments, 6);
    let [whole, out] = ["whole", "out"].map(|folder| project.summary(folder));
    assert!(whole.complete && out.complete);
    assert_eq!((out.high_level_paths, out.tests, bugs(&out)), (whole.high_level_paths, whole.tests, bugs(&whole)));
    assert_eq!(out.coverage, whole.coverage);
    project.anabranch("replay out").exits(0);
}

#[test]
fn a_full_disk_loses_and_repeats_nothing() {
    let project = quarters(6, 2_000);
    // The disk has 4 MiB, and each turn frees some more of it.
    let turns = r#"
        head -c 4100K /dev/zero >disk/ballast
        truncate -s 4000K disk/ballast
        "$ANABRANCH" run main.c -o disk/out --merge none --tests all --save-every 20ms
        while [ $? = 2 ] && [ -s disk/ballast ]; do
          truncate -s -100K disk/ballast
          "$ANABRANCH" resume disk/out
        done
        cp -r disk/out out"#;
    project.write("turns.sh", turns);
    let ended =
        project.shell("mkdir disk && bwrap --dev-bind / / --size 4194304 --tmpfs $PWD/disk sh turns.sh").exits(0);
    assert!(ended.stderr.matches("anabranch resume disk/out").count() > 3, "{}", ended.stderr);
    ended.complains("error: cannot write disk/out/");
    assert_all_quarters(&project, "out", 6);
}

#[test]
fn budgets_stop_a_run_and_lose_nothing() {
    let project = quarters(5, 50_000);
    let line = "run main.c -o out --merge none --tests all --stop-on-bug";
    project.anabranch(line).exits(1).says("To go on: anabranch resume out");
    project.anabranch("resume out --max-time 50ms").exits(1);
    fs::create_dir(project.path("elsewhere")).unwrap();
    project.shell("cd elsewhere && $ANABRANCH resume ../out").exits(1).says("Complete");
    assert_all_quarters(&project, "out", 5);
    project.anabranch("resume out").exits(1).says("Nothing is left to explore");
    assert_all_quarters(&project, "out", 5);
}

#[test]
fn an_interrupted_run_goes_on() {
    let project = quarters(5, 100_000);
    let mut child = start_until_saved(&project, "run main.c -o out --merge none --tests all --save-every 20ms");
    project.shell(&format!("kill -INT {}", child.id())).exits(0);
    child.wait().unwrap();
    assert!(project.summary("out").resumable);
    project.anabranch("resume out").exits(1);
    assert_all_quarters(&project, "out", 5);
}

#[test]
fn damaged_states_are_explored_again() {
    for damage in ["truncate -s 9 out/saved/frontier.json", "truncate -s -1 out/saved/*.job", "rm out/saved/*.job"] {
        let project = quarters(4, 0);
        project.anabranch("run main.c -o out --merge none --tests all --stop-on-bug").exits(1);
        project.shell(damage).exits(0);
        project.anabranch("resume out").exits(1).says("the saved states are damaged");
        assert_all_quarters(&project, "out", 4);
    }
}

/// One whose states are of another build starts again.
#[test]
fn the_samples_of_saved_runs_go_on() {
    for version in [1, 2, 5] {
        let (project, sample) =
            (Project::new(""), format!("{}/tests/samples/saved-{version}", env!("CARGO_MANIFEST_DIR")));
        project.shell(&format!("cp -r {sample}/. . && sed -i \"s|/srv|$(pwd -P)|\" out/run.json")).exits(0);
        let before = project.tests("out");
        let resumed = project.anabranch("resume out").exits(1);
        assert!(!resumed.stdout.contains("damaged") && project.tests("out").starts_with(&before));
        assert_all_quarters(&project, "out", 3);
    }
}

#[test]
fn a_changed_program_is_refused() {
    let project = Project::new(&format!("#include \"limits.h\"\n{ENDLESS}"));
    project.write("limits.h", "");
    project.anabranch("run main.c -o out --max-time 100ms").exits(0);
    let files = || -> BTreeSet<_> {
        let listed = project.shell("find out -type f | xargs sha256sum").stdout;
        listed.lines().map(str::to_owned).collect()
    };
    let before = files();
    for file in ["main.c", "limits.h"] {
        let text = fs::read_to_string(project.path(file)).unwrap();
        project.write(file, format!("{text}\nint more;\n"));
        project.anabranch("resume out").exits(2).complains(&format!("{file} has changed"));
        project.write(file, text);
    }
    assert_eq!(files(), before);
    project.anabranch("resume out --max-time 100ms").exits(0).says("Going on");
}

#[test]
fn a_folder_that_another_run_holds_is_refused() {
    let project = Project::new(ENDLESS);
    let mut child = start_until_saved(&project, "run main.c -o out --max-time 10m --save-every 20ms");
    let refused = project.anabranch("resume out");
    child.kill().unwrap();
    child.wait().unwrap();
    refused.exits(2).complains("another run is working in out");
}

#[test]
fn what_was_not_saved_is_refused() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out --no-save --stop-on-bug").exits(1);
    project.anabranch("resume out").exits(2).complains("its states were not saved");
    project.anabranch("resume main.c").exits(2).complains("is not a results folder");
}
