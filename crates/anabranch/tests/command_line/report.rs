//! `report.html` in headless Chromium, with no network. `tests/browser.py` does the clicking.

use crate::{DIVIDE, ENDLESS, Project, UNRULY};
use std::fs;

fn browse(project: &Project, scenario: &str) {
    project.anabranch("report out").exits(0).says("out/report.html");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser.py");
    let offline = "bwrap --dev-bind / / --unshare-net --die-with-parent";
    project.consumer(&format!("{offline} python {script} {scenario} out/report.html")).exits(0);
}

#[test]
fn a_line_leads_to_a_test_that_reaches_it() {
    let project = Project::new(&DIVIDE.replace("  if (x < 10)", "  if (x > 200)\n    return 7;\n  if (x < 10)"));
    project.anabranch("run main.c -o out --merge none").exits(1);
    browse(&project, "divide");
}

#[test]
fn a_project_is_easy_to_find_ones_way_in() {
    let gap = "\n".repeat(200);
    let project = Project::new(&format!("#include <anabranch.h>\n#include <stdio.h>\nint other(int);\nint first(int x) {{\n  return x + 1;\n}}{gap}int never(void) {{ return 0; }}{gap}int main(void) {{
  int x = first(anabranch_range(0, 99, \"a_rather_long_name_for_an_input_that_does_not_fit_on_a_phone\"));
  if (x < 10) return printf(\"%900s\", \"LIMIT\") < 0;
  return 100 / (other(x) - 42) > 200;\n}}\n"));
    project.write("a.c", "int other(int x) { return x; }\n");
    project.anabranch("run main.c a.c -o out --merge none").exits(1);
    browse(&project, "project");
    project.shell("sed -i 1,9d main.c").exits(0);
    browse(&project, "changed");
}

#[test]
fn merges_and_hot_spots_are_shown() {
    let project = Project::new(ENDLESS);
    project.anabranch("run main.c -o out --max-time 500ms").exits(0);
    browse(&project, "endless");
}

#[test]
fn the_programs_bytes_stay_text() {
    let project = Project::new("");
    project.write("<img src=x>.c", UNRULY);
    project.anabranch("run '<img src=x>.c' -o out --sym-stdin 12").exits(1);
    browse(&project, "unruly");
}

#[test]
fn a_run_that_was_killed_has_a_report() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out").exits(1);
    project.shell("rm out/summary.json out/details.json").exits(0);
    browse(&project, "killed");
}

#[test]
fn a_hundred_thousand_tests_stay_usable() {
    let project = Project::new(DIVIDE);
    project.anabranch("run main.c -o out").exits(1);
    let path = project.path("out/tests.jsonl");
    let more = (project.summary("out").tests + 1..=100_000).map(|id| {
        let input = format!(r#"{{"name":"x","type":"int","value":1}}],"args":["{}"]"#, hex_of(&format!("n{id}n")));
        format!(r#"{{"id":{id},"inputs":[{input},"outcome":{{"bug":false,"kind":"exit","code":0}}}}"#) + "\n"
    });
    fs::write(&path, fs::read_to_string(&path).unwrap() + &more.collect::<String>()).unwrap();
    browse(&project, "large");
}

fn hex_of(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn the_details_of_a_script_name_its_lines() {
    let project = Project::new("");
    project.write("sign.lua", "function sign(x)\n  if x > 7 then\n    return 1\n  end\n  return 0\nend\n");
    project.anabranch("run sign.lua --function sign --param int -o out").exits(0);
    let details = anabranch_results::Reader::open(&project.path("out")).unwrap().details().unwrap().unwrap();
    let test = details.files[0].lines.iter().find(|it| it.line == 3).unwrap().reached.unwrap().test;
    project.anabranch(&format!("show out {test}")).says("returns 1");
    assert!(details.files[0].name == "sign.lua" && details.files[0].path.is_file());
    assert!(details.spots.iter().any(|spot| spot.line == 2 && spot.forks > 0));
}
