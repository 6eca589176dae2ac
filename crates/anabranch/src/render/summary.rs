//! The closing lines of a run: its verdict and its figures.

use super::Renderer;
use anabranch_results::{Contribution, HotVariable, Incomplete, Jobs, Spot, Summary};
use anstyle::AnsiColor;

/// The summary names at most this many reasons. `summary.json` has them all.
const MOST_REASONS: usize = 8;
const MOST_HOT_VARIABLES: usize = 5;
const MOST_HOT_SPOTS: usize = 3;

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// Such as "1 path" or "5,040 paths".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

fn reason(reason: &Incomplete) -> String {
    let states = if reason.states > 0 { format!(" ({})", count(reason.states, "state")) } else { String::new() };
    format!("  - {reason}{states}")
}

/// The lines that a user can simplify, or bound more tightly, to get further.
fn hot_spots(summary: &Summary) -> Vec<String> {
    let ranking = |title: &str, least: f64, cost: fn(&Spot) -> f64, spell: fn(f64) -> String| {
        let mut spots: Vec<_> = summary.hot_spots.iter().filter(|spot| cost(spot) >= least).collect();
        spots.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
        let name = |spot: &&Spot| format!("{} ({})", summary.coverage.place(&spot.file, spot.line), spell(cost(spot)));
        let names: Vec<_> = spots.iter().take(MOST_HOT_SPOTS).map(name).collect();
        (!names.is_empty()).then(|| format!("{title}: {}", names.join(", ")))
    };
    let forks = ranking("Forked most", 1.0, |spot| spot.forks as f64, |forks| grouped(forks as u64));
    let solver =
        ranking("Cost the solver most", 0.005, |spot| spot.solver_seconds, |seconds| format!("{seconds:.2} s"));
    forks.into_iter().chain(solver).collect()
}

/// What merging did, if it did anything.
fn merging(summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    if summary.merges > 0 && summary.paths > 0 && summary.high_level_paths.is_none() {
        let paths = match summary.paths_estimate {
            paths @ ..1e9 => count(paths as u64, "path"),
            paths => format!("{paths:.1e} paths"),
        };
        let verb = if summary.paths == 1 { "it stands" } else { "they stand" };
        lines.push(format!("After {}, {verb} for {paths} by an upper estimate", count(summary.merges, "merge")));
    }
    let name = |HotVariable { name, function, .. }: &HotVariable| {
        let name = if name.contains(' ') { name.clone() } else { format!("`{name}`") };
        function.as_ref().map_or(name.clone(), |function| format!("{name} in {function}"))
    };
    let hottest: Vec<String> = summary.hot_variables.iter().take(MOST_HOT_VARIABLES).map(name).collect();
    if !hottest.is_empty() {
        lines.push(format!("Hot variables, which kept states apart: {}", hottest.join(", ")));
    }
    lines
}

/// What each executor was the first to find, if more than symbolic execution has run.
fn contributions(summary: &Summary) -> Option<String> {
    let describe = |it: &Contribution| {
        let runs = (it.runs > 0).then(|| format!(" in {}", count(it.runs, "run")));
        let bugs = (it.bugs > 0).then(|| format!(" and {}", count(it.bugs, "bug")));
        format!(
            "{} {}{}{}",
            it.name,
            count(it.lines, summary.coverage.unit()),
            bugs.unwrap_or_default(),
            runs.unwrap_or_default()
        )
    };
    let all: Vec<_> = summary.executors.iter().map(describe).collect();
    (!all.is_empty()).then(|| format!("Found first by: {}", all.join(", ")))
}

impl Renderer {
    /// One line.
    pub fn verdict(&self, summary: &Summary) -> String {
        let paint = |colour: AnsiColor, text: &str| self.paint(colour.on_default().bold(), text);
        let bugs = match summary.bugs.len() {
            0 => paint(AnsiColor::Green, "No bug found."),
            bugs => paint(AnsiColor::Red, &format!("{} found.", count(bugs as u64, "bug"))),
        };
        match summary.complete {
            true => format!(
                "{bugs} {} every input within the bounds is accounted for.",
                paint(AnsiColor::Green, "Complete:")
            ),
            false => format!("{bugs} {} some inputs were left out.", paint(AnsiColor::Yellow, "Incomplete:")),
        }
    }

    pub fn summary(&self, summary: &Summary) -> String {
        let mut lines = Vec::new();
        // The table has the reasons of each function.
        let reasons = if summary.functions.is_empty() { &summary.incomplete_because[..] } else { &[] };
        lines.extend(reasons.iter().take(MOST_REASONS).map(reason));
        if let Some(more @ 1..) = reasons.len().checked_sub(MOST_REASONS) {
            lines.push(format!("  - and {more} more in summary.json"));
        }
        lines.extend((!summary.bounds.is_empty()).then(|| format!("Bounds: {}", summary.bounds.join("; "))));
        lines.extend(
            summary.suppressed.iter().map(|it| format!("Suppressed: {} at {}:{}", it.by.kind, it.file, it.line)),
        );
        if let Some(bound) = summary.unwind.filter(|_| summary.complete) {
            lines.push(format!("The bound was enough: no loop or recursion goes past --unwind {bound}."));
        }
        let paths = match summary.high_level_paths {
            Some(paths) => format!("{} ({} in the interpreter)", count(paths, "path"), grouped(summary.paths)),
            None => count(summary.paths, "path"),
        };
        let mut figures = format!("{paths} in {:.2} s", summary.seconds.explore);
        if summary.coverage.lines_total > 0 {
            let unit = summary.coverage.unit();
            let (lines, total) = (grouped(summary.coverage.lines), count(summary.coverage.lines_total, unit));
            figures += &format!(", {lines} of {total} covered");
        }
        let confirmed =
            Some(summary.confirmed_tests).filter(|&tests| tests > 0).map(|it| format!(", {it} repeated natively"));
        lines.push(format!(
            "{figures}, {} in {}{}",
            count(summary.tests, "test"),
            self.folder_word(),
            confirmed.unwrap_or_default()
        ));
        lines.extend(merging(summary));
        lines.extend(contributions(summary));
        lines
            .extend(summary.divergences.map(|runs| format!("{} took another path than predicted", count(runs, "run"))));
        if !summary.complete {
            lines.extend(hot_spots(summary));
        }
        lines.extend(summary.resumable.then(|| format!("To go on: {}", self.resume_command())));
        lines.push(format!("To see it all on one page: anabranch report {}", self.folder_word()));
        lines.iter().fold(super::functions::table(&summary.functions) + &self.verdict(summary), |text, line| {
            text + "\n" + &line.replace(char::is_control, "?")
        })
    }

    /// Where the time went, and what each stage of the solver answered.
    pub fn statistics(&self, summary: &Summary) -> String {
        let seconds = |name: &str, seconds: f64| (format!("seconds {name}"), format!("{seconds:.3}"));
        let mut rows = vec![
            seconds("preparing", summary.seconds.prepare),
            seconds("exploring", summary.seconds.explore),
            seconds("in the solver", summary.seconds.solver),
            ("instructions".to_owned(), grouped(summary.instructions)),
            ("  compiled".to_owned(), grouped(summary.compiled_instructions)),
            ("compilations".to_owned(), grouped(summary.compilations)),
            ("solver calls".to_owned(), grouped(summary.solver_calls)),
            ("queries".to_owned(), grouped(summary.queries)),
        ];
        rows.splice(2..2, summary.executors.iter().map(|it| (format!("  {}", it.name), format!("{:.3}", it.seconds))));
        rows.extend(summary.solver_stages.iter().map(|stage| (format!("  {}", stage.name), grouped(stage.count))));
        rows.push(("merges".to_owned(), grouped(summary.merges)));
        rows.extend(summary.merging.iter().map(|kind| (format!("  {}", kind.name), grouped(kind.count))));
        if let jobs @ Jobs { count: 1.., .. } = summary.jobs {
            let counts = [("jobs", jobs.count), ("  states", jobs.states), ("  bytes", jobs.bytes)];
            rows.extend(counts.map(|(name, count)| (name.to_owned(), grouped(count))));
            rows.push(seconds("moving jobs", jobs.seconds));
        }
        let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        rows.iter().map(|(name, value)| format!("{name:width$} {value:>15}")).collect::<Vec<_>>().join("\n")
    }
}
