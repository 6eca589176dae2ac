//! The stderr of a native run, for people: a sanitizer's frames get their functions and lines.

use crate::report;
use anabranch_toolchain::{
    error::Result,
    tools::{self, Tool},
};
use std::path::Path;

/// A transcript keeps this many lines of what the program itself wrote, and this many frames of each stack.
const MOST_LINES: usize = 20;
const MOST_FRAMES: usize = 24;

pub(crate) fn readable(stderr: &str, program: &Path) -> Result<String> {
    // A map of the shadow memory follows the summary.
    let lines = stderr.lines().take_while(|line| !line.starts_with("SUMMARY: "));
    let lines: Vec<_> = lines.filter(|line| !line.starts_with(report::RESULT) && !line.starts_with("=====")).collect();
    let start = lines.iter().position(|line| report::is_frame(line)).unwrap_or(lines.len()).saturating_sub(MOST_LINES);
    let mut shown = Vec::from_iter((start > 0).then(|| "...".to_owned()));
    for run in lines[start..].chunk_by(|a, b| report::is_frame(a) && report::is_frame(b)) {
        match report::is_frame(run[0]) {
            true => shown.extend(stack(run, program)?),
            false => shown.push(run[0].replace(|letter: char| letter.is_control() && letter != '\t', "?")),
        }
    }
    Ok(shown.join("\n").trim_matches('\n').to_owned())
}

fn stack(frames: &[&str], program: &Path) -> Result<Vec<String>> {
    let addresses: Vec<_> = frames.iter().filter_map(|frame| report::address(frame, program)).collect();
    if addresses.is_empty() {
        return Ok(frames.iter().take(MOST_FRAMES).map(|frame| frame.replace(char::is_control, "?")).collect());
    }
    let mut symbolizer = Tool::Symbolizer.command()?;
    symbolizer.args(["--functions=short", "--no-debuginfod", "--obj"]).arg(program).args(addresses);
    let output = tools::run_step("finding a failure's lines", &mut symbolizer)?;
    // Each frame, also an inlined one, is a line with its function and a line with its place.
    let text = String::from_utf8_lossy(&output.stdout);
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    let mut named: Vec<_> = lines.as_chunks().0.iter().map(|&[name, at]| (name, report::Place::parse(at))).collect();
    // Of the libraries' frames, only one that the user's code called says much.
    if named.iter().any(|(_, place)| place.is_some()) {
        let is_own: Vec<_> = named.iter().map(|(_, place)| place.is_some()).chain([false]).collect();
        let mut kept = is_own.windows(2).map(|pair| pair[0] || pair[1]);
        named.retain(|_| kept.next().unwrap_or(false));
    }
    let line =
        |(name, place): (_, Option<_>)| place.map_or(format!("    in {name}"), |at| format!("    in {name} at {at}"));
    Ok(named.into_iter().take(MOST_FRAMES).map(line).collect())
}
