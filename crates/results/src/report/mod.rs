//! `report.html`: one page that holds its data, its style and its script, and asks nothing of the network.

use crate::export::Describe;
use crate::quote::{c_string, own_word};
use crate::{Details, Error, Reader, Summary, Test};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::PathBuf;
use std::{fs, io::Read};

/// The page has this many tests, and beyond them those that are the first of a bug or a line.
const MOST_TESTS: u64 = 200_000;
/// It has whole outputs up to so many bytes in all, and beyond that the start of each.
const ALL_OUTPUT: usize = 32 << 20;
const START_OF_OUTPUT: usize = 400;
const LONGEST_SOURCE: u64 = 16 << 20;

/// `changed` has the sources that are no longer what the run explored.
pub fn report(reader: &Reader, describe: Describe, changed: &[PathBuf]) -> Result<String, Error> {
    let (run, summary, mut details) = (reader.run(), reader.summary()?, reader.details()?.unwrap_or_default());
    let firsts = details.files.iter().flat_map(|file| &file.lines).filter_map(|line| Some(line.reached?.test));
    let firsts: HashSet<u64> = firsts.collect();
    let (mut seen, mut bugs, mut rows) = (Summary::default(), Vec::new(), Vec::new());
    let mut room = ALL_OUTPUT;
    for test in reader.tests()? {
        let test = test?;
        seen.tests += 1;
        let bug = seen.add_bug(&test);
        if let Some(bug) = bug {
            bugs.push(json!({"test": test.id, "bug": bug}));
            bug.stack.iter().filter_map(|it| it.file.as_deref()).for_each(|file| details.mention(file, run));
        }
        if seen.tests <= MOST_TESTS || bug.is_some() || firsts.contains(&test.id) {
            let longest = if test.stdout.len() <= room / 8 { test.stdout.len() } else { START_OF_OUTPUT };
            room = room.saturating_sub(longest);
            rows.push(row(&test, describe, longest));
        }
    }
    let command: Vec<_> = run.command.iter().map(|word| own_word(word.as_bytes())).collect();
    let data = json!({
        "name": run.name,
        "command": command.join(" "),
        "folder": own_word(reader.folder().as_os_str().as_encoded_bytes()),
        "version": run.version,
    "savesStates": run.saves_states(),
        "shortfalls": Summary::shortfalls(summary.as_ref()),
        "summary": summary,
        "testCount": seen.tests,
        "bugs": bugs,
        "tests": rows,
        "sources": sources(&details, changed),
        "details": details,
    });
    // Without a `<`, nothing in the data can end its element.
    let data = data.to_string().replace('<', "\\u003c");
    let (style, scripts) = (
        include_str!("style.css"),
        [include_str!("page.js"), include_str!("source.js"), include_str!("charts.js")].concat(),
    );
    Ok(format!(include_str!("page.html"), style = style, data = data, scripts = scripts))
}

fn row(test: &Test, describe: Describe, longest: usize) -> Value {
    let (shown, cut) = test.stdout.split_at(longest.min(test.stdout.len()));
    let output = if shown.is_empty() { String::new() } else { c_string(shown) };
    json!([
        test.id,
        u8::from(test.outcome.bug().is_some()),
        test.outcome.to_string(),
        describe(test).join("\n"),
        output,
        cut.len()
    ])
}

fn sources(details: &Details, changed: &[PathBuf]) -> Vec<Value> {
    let read = |path: &PathBuf| {
        let (file, mut bytes) = (fs::File::open(Some(path).filter(|it| it.is_file())?).ok()?, Vec::new());
        file.take(LONGEST_SOURCE).read_to_end(&mut bytes).ok()?;
        let is_text = !bytes.starts_with(b"\x7fELF");
        is_text.then(|| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    };
    details
        .files
        .iter()
        .map(|file| json!({"text": read(&file.path), "changed": changed.contains(&file.path)}))
        .collect()
}
