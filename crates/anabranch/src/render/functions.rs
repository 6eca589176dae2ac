//! The table of a run of several functions.

use super::count;
use anabranch_results::FunctionVerdict;

/// A longer name does not widen the column of all.
const WIDEST: usize = 60;

fn verdict(function: &FunctionVerdict) -> String {
    if let Some(why) = &function.refused {
        return format!("not called: {why}");
    }
    let mut reasons: Vec<_> = function.incomplete_because.iter().map(|it| it.reason.to_string()).collect();
    reasons.dedup();
    let extent = if function.complete { "complete".to_owned() } else { format!("incomplete: {}", reasons.join(", ")) };
    let tests: Vec<_> = function.bugs.iter().map(u64::to_string).collect();
    match tests.len() as u64 {
        0 => format!("no bug, {extent}"),
        bugs => format!("{} (test {}), {extent}", count(bugs, "bug"), tests.join(", ")),
    }
}

/// Each line ends with a line break, and an empty one follows.
pub fn table(functions: &[FunctionVerdict]) -> String {
    if functions.is_empty() {
        return String::new();
    }
    let width = functions.iter().map(|it| it.name.chars().count().min(WIDEST)).fold("Function".len(), usize::max);
    let row = |name: &str, tests: &str, verdict: &str| {
        format!("{name:width$}  {tests:>5}  {verdict}").replace(char::is_control, " ") + "\n"
    };
    let rows: String = functions.iter().map(|it| row(&it.name, &it.tests.to_string(), &verdict(it))).collect();
    let called = functions.iter().filter(|it| it.refused.is_none()).count();
    format!(
        "{}{rows}Called {called} of {}.\n\n",
        row("Function", "Tests", "Verdict"),
        count(functions.len() as u64, "function")
    )
}
