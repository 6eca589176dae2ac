//! SARIF 2.1.0: one result for each bug.

use super::Describe;
use crate::{Bug, Details, Frame, Run, Summary, Test};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// What relative paths start from: the run's working folder.
const ROOT: &str = "SRCROOT";

pub fn sarif(run: &Run, summary: Option<&Summary>, tests: &[Test], describe: Describe, details: &Details) -> String {
    let place = |file: &str, line: u32| {
        let path = details.locate(file, run);
        let artifact = match path.strip_prefix(&run.folder) {
            Ok(relative) => json!({"uri": uri(relative), "uriBaseId": ROOT}),
            Err(_) => json!({"uri": format!("file://{}", uri(&path))}),
        };
        json!({"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line.max(1)}}})
    };
    let frame = |frame: &Frame, message: &str| {
        let mut location = frame.file.as_ref().map_or(json!({}), |file| place(file, frame.line));
        location["message"] = text(message);
        location
    };
    // GitHub rejects a file in which any result has no location.
    let first_input = run.inputs().next().unwrap_or(&run.name);
    let result = |test: &Test, bug: &Bug| {
        let frames: Vec<_> = bug.stack.iter().map(|it| json!({"location": frame(it, &it.to_string())})).collect();
        let notes = bug.notes.iter().filter_map(|note| Some(frame(note.frame.as_ref()?, &note.message)));
        json!({
            "ruleId": bug.kind,
            "level": "error",
            "message": text(&format!("{}\nInput: {}", bug.message, describe(test).join(", "))),
            "locations": [if bug.file.is_empty() { place(first_input, 1) } else { place(&bug.file, bug.line) }],
            "relatedLocations": Vec::from_iter(notes),
            "stacks": [{"frames": frames}],
            "properties": {"test": test.id},
        })
    };
    let mut seen = Summary::default();
    let results: Vec<_> = tests.iter().filter_map(|test| Some(result(test, seen.add_bug(test)?))).collect();
    let kinds: BTreeSet<_> = seen.bugs.iter().map(|bug| bug.kind).collect();
    let rules = kinds.iter().map(|kind| json!({"id": kind, "shortDescription": text(&kind.name().replace('-', " "))}));
    let warning = Summary::shortfall(summary).map(|why| json!({"level": "warning", "message": text(&why)}));
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Anabranch", "version": run.version, "rules": Vec::from_iter(rules)}},
            "originalUriBaseIds": {ROOT: {"uri": format!("file://{}/", uri(Path::new(run.folder.trim_end_matches('/'))))}},
            "invocations": [{"executionSuccessful": summary.is_some(), "toolExecutionNotifications": Vec::from_iter(warning)}],
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

fn uri(path: &Path) -> String {
    utf8_percent_encode(&path.to_string_lossy(), RESERVED).to_string()
}

/// In SARIF's plain text, square brackets make a link and braces a placeholder.
fn text(message: &str) -> Value {
    json!({"text": message.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}
