//! What a test needs beside its input, for a reader.

use anabranch_results::quote::{c_string, shell_word};
use anabranch_results::{Step, World};
use std::time::{Duration, UNIX_EPOCH};

/// Of a longer schedule only the start and the end are shown.
const MOST_ROWS: usize = 24;

/// A table of who does what.
pub fn schedule(schedule: &[Step]) -> Vec<String> {
    let shown: Vec<_> = schedule.iter().filter(|step| step.action != "starts").collect();
    let width = shown.iter().map(|step| step.action.chars().count()).max().unwrap_or(0);
    let row = |step: &&Step| {
        let place = if step.file.is_empty() { String::new() } else { format!("{}:{}", step.file, step.line) };
        format!("thread {:<2} {:width$}  {place}", step.thread, step.action).trim_end().to_owned()
    };
    let mut rows: Vec<_> = shown.iter().map(row).collect();
    if rows.len() > MOST_ROWS {
        let left_out = MOST_ROWS / 4..rows.len() - 3 * MOST_ROWS / 4;
        rows.splice(left_out.clone(), [format!("({} more steps)", left_out.len())]);
    }
    rows
}

/// All but the schedule, each with its label.
pub fn describe(world: &World, longest: usize) -> Vec<String> {
    let text =
        |bytes: &[u8]| c_string(&bytes[..bytes.len().min(longest)]) + if bytes.len() > longest { "..." } else { "" };
    let mut facts =
        Vec::from_iter(world.env.iter().map(|(name, value)| format!("variable: {name}={}", shell_word(value))));
    facts.extend(world.clock.map(|second| {
        format!("clock: {}", humantime::format_rfc3339(UNIX_EPOCH + Duration::from_secs(second.into())))
    }));
    facts.extend((!world.random.is_empty()).then(|| format!("random bytes: {}", text(&world.random))));
    for peer in &world.sockets {
        let sizes: Vec<_> = peer.pieces.iter().map(u32::to_string).collect();
        let pieces = if sizes.len() > 1 { format!(", read in pieces of {}", sizes.join(", ")) } else { String::new() };
        facts.push(format!("peer sends: {}{pieces}", text(&peer.hex)));
    }
    facts.extend(world.failures.iter().map(|failure| format!("failure: {failure}")));
    facts
}
