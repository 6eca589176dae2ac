//! Parsers for the values of options.

use super::grammar::{Check, Mode, Search};
use anabranch_explore::{Compilation, Concretization, Merge};
use anabranch_results::export::Specification;
use anabranch_search::Strategy;
use std::ops::Range;
use std::time::Duration;

/// Such as `30s`, `1.5 hours` or `1h30min`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let spelled = || humantime::parse_duration(&text.to_ascii_lowercase()).ok().map(|time| time.as_secs_f64());
    let seconds = text.trim().parse::<f64>().ok().or_else(spelled);
    // The bound keeps a deadline within the clock's range.
    seconds
        .filter(|seconds| *seconds > 0.0 && seconds.is_finite())
        .map(|seconds| Duration::from_secs_f64(seconds.min(u32::MAX.into())))
        .ok_or_else(|| "give a time above zero, such as 500ms, 30s, 5m or 1h".to_owned())
}

/// The same, or zero for no limit.
pub fn time_limit(text: &str) -> Result<Duration, String> {
    if text == "0" || humantime::parse_duration(text).is_ok_and(|it| it.is_zero()) {
        Ok(Duration::ZERO)
    } else {
        duration(text)
    }
}

pub fn specification(text: &str) -> Result<Specification, String> {
    choice(text, &[("branches", Specification::Branches), ("error", Specification::Error)])
}

/// A number with `K`, `M`, `G` or `T`, which are powers of 1024 however they are spelled. A bare number is MiB.
pub fn size(text: &str) -> Result<u64, String> {
    let upper = text.to_ascii_uppercase();
    let short =
        ["IB", "B"].iter().find_map(|end| upper.strip_suffix(end)).filter(|it| it.ends_with(char::is_alphabetic));
    let units = [("K", 10), ("M", 20), ("G", 30), ("T", 40), ("", 20)];
    let number = |unit| short.unwrap_or(&upper).strip_suffix(unit)?.trim_end().parse::<f64>().ok();
    let bytes = units.into_iter().find_map(|(unit, bits)| Some(number(unit)? * (1u64 << bits) as f64));
    let bytes = bytes.filter(|bytes| bytes.is_finite() && *bytes >= f64::from(1 << 20));
    bytes.map(|bytes| bytes as u64).ok_or_else(|| "give a size of 1M or more, such as 500M or 8G".to_owned())
}

/// One of `choices`.
fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value).ok_or_else(|| {
        let names = choices.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
        format!("choose from: {names}")
    })
}

pub fn strategy(text: &str) -> Result<Search, String> {
    let choices = [
        ("dfs", Search::States(Strategy::Dfs)),
        ("bfs", Search::States(Strategy::Bfs)),
        ("random-state", Search::States(Strategy::RandomState)),
        ("random-path", Search::States(Strategy::RandomPath)),
        ("coverage", Search::States(Strategy::Coverage)),
        ("cupa", Search::States(Strategy::Cupa)),
        ("cupa-coverage", Search::States(Strategy::CupaCoverage)),
        ("generational", Search::Generational),
    ];
    // The nearest to each of KLEE's weighted searches.
    let text = match text.strip_prefix("nurs:") {
        Some("covnew" | "md2u" | "icnt" | "cpicnt") => "coverage",
        Some("depth" | "rp") => "random-path",
        Some("qc") => "random-state",
        _ => text,
    };
    choice(text, &choices)
}

/// `7`, `0-15` or `100-`, with both ends included.
pub fn range(text: &str) -> Result<Range<usize>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let end =
        if last.is_empty() { Some(usize::MAX) } else { last.parse::<usize>().ok().map(|last| last.saturating_add(1)) };
    let range = first.parse().ok().zip(end).map(|(first, end)| first..end);
    range.filter(|it| !it.is_empty()).ok_or_else(|| "give offsets from 0, such as 7, 0-15 or 100-".to_owned())
}

pub fn merge(text: &str) -> Result<Merge, String> {
    let choices =
        [("auto", Merge::Auto), ("none", Merge::None), ("static", Merge::Static), ("dynamic", Merge::Dynamic)];
    choice(text, &choices)
}

pub fn check(text: &str) -> Result<Check, String> {
    if text == "alignment" {
        Ok(Check::Alignment)
    } else {
        text.parse().map(Check::Kind).map_err(|error| error.to_string())
    }
}

pub fn switch(text: &str) -> Result<bool, String> {
    choice(text, &[("on", true), ("off", false)])
}

pub fn mode(text: &str) -> Result<Mode, String> {
    choice(text, &[("exe", Mode::Exe), ("dart", Mode::Dart), ("bmc", Mode::Bmc), ("fuzz", Mode::Fuzz)])
}

pub fn jit(text: &str) -> Result<Compilation, String> {
    choice(text, &[("on", Compilation::WhenHot), ("off", Compilation::Never), ("always", Compilation::Always)])
}

pub fn concretize(text: &str) -> Result<Concretization, String> {
    use Concretization::*;
    choice(text, &[("sound", Sound), ("unsound", Unsound), ("never", Never)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_have_units() {
        let sizes = ["2048k", "200M", "200", "1.5 GiB", "2gb", "1T"].map(|text| size(text).unwrap() >> 20);
        assert_eq!(sizes, [2, 200, 200, 1536, 2048, 1 << 20]);
        for text in ["", "G", "0", "-1G", "nan", "inf", "500B", "1K", "3 cows"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_have_units() {
        let seconds = ["250ms", "30s", "1.5m", "2min", "1h", "7", "1h30min", "2 Minutes", "1 day"]
            .map(|text| duration(text).unwrap().as_secs_f64());
        assert_eq!(seconds, [0.25, 30.0, 90.0, 120.0, 3600.0, 7.0, 5400.0, 120.0, 86400.0]);
        assert!(std::time::Instant::now().checked_add(duration("1e300").unwrap()).is_some());
        for text in ["", "s", "0", "-1s", "nan", "infs", "3 cows"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
