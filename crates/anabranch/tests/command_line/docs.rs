//! The commands in the manual.
//!
//! Each page's `console` blocks are run in order, beside a copy of `examples`. A line after a command must be in its
//! output, with `...` for any text, and an error fails. The commands of `sh` blocks need the reader's own files, so they
//! are only checked against the grammar.

use crate::Project;
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["docs", "docs/guides", "docs/reference", "docs/internals"].map(|it| Path::new(ROOT).join(it));
    let docs = folders.into_iter().flat_map(|it| fs::read_dir(it).unwrap()).map(|entry| entry.unwrap().path());
    let pages =
        docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([Path::new(ROOT).join("README.md")]);
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(kind)?.strip_prefix('\n'))
}

fn has_line(output: &str, pattern: &str) -> bool {
    let fits = |line: &str| pattern.split("...").try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some();
    output.lines().any(fits)
}

#[test]
fn each_transcript_is_what_happens() {
    let mut commands = 0;
    for (path, page) in pages() {
        let project = Project::new("");
        project.shell(&format!("cp -r {ROOT}/examples .")).exits(0);
        for step in blocks(&page, "console").flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ ")) {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let ended = project.shell(&format!("PATH=${{ANABRANCH%/*}}:$PATH; exec 2>&1; {command}"));
            let context = format!("{}: {command}\n{}", path.display(), ended.stdout);
            assert!(ended.status == Some(0) || ended.status == Some(1) && !expected.trim().is_empty(), "{context}");
            expected.lines().for_each(|line| assert!(has_line(&ended.stdout, line), "no `{line}` in {context}"));
            commands += 1;
        }
    }
    assert!(commands > 30);
}

#[test]
fn each_other_command_is_well_formed() {
    let project = Project::new("");
    for (path, page) in pages() {
        let lines = blocks(&page, "sh").chain(blocks(&page, "yaml")).flat_map(str::lines);
        for line in
            lines.map(|line| line.trim().trim_start_matches("- run: ")).filter_map(|it| it.strip_prefix("anabranch "))
        {
            let line = line.split(['#', '>', '|']).next().unwrap();
            let is_compiler = line.starts_with("cc ") || line.starts_with("c++ ");
            let complaint = project.anabranch(line).stderr;
            assert!(is_compiler || !complaint.contains("--help"), "{}: {line}\n{complaint}", path.display());
        }
    }
}

#[test]
fn each_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        kept.replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "")
    };
    for (path, page) in pages() {
        let prose: String = page.split("```").step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0)) {
            let (file, section) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_section = || {
                let text = fs::read_to_string(&file).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            let is_good = target.starts_with("https://") || file.exists() && (section.is_empty() || has_section());
            assert!(is_good, "{}: {target}", path.display());
        }
    }
}
