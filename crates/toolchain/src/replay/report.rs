//! What a sanitizer wrote to stderr, clang's or ours: what it found, and where.

use crate::{
    compile,
    error::Result,
    tools::{self, Tool},
};
use anabranch_results::BugKind::{self, *};
use std::{fmt, path::Path};

/// Words of a finding, and the kinds of bug that show natively as it. The first match counts. An access that is far
/// out of bounds can land on anything, and one through a wild pointer faults.
const FINDINGS: &[(&str, &[BugKind])] = &[
    ("division by zero", &[DivisionByZero]),
    ("shift", &[InvalidShift]),
    ("signed integer overflow", &[SignedOverflow]),
    ("cannot be represented", &[SignedOverflow]),
    ("out of bounds", &[OutOfBounds]),
    ("unreachable", &[Unreachable]),
    ("stack-overflow", &[StackOverflow]),
    ("param-overlap", &[OverlappingCopy, OutOfBounds]),
    ("use-after", &[UseAfterFree, OutOfBounds]),
    ("buffer-", &[OutOfBounds]),
    ("negative-size-param", &[OutOfBounds]),
    ("unknown-crash", &[OutOfBounds, NullDereference]),
    ("double-free", &[DoubleFree]),
    ("attempting free", &[InvalidFree]),
    ("bad-free", &[InvalidFree]),
];

const SIGILL: i32 = 4;
const SIGABRT: i32 = 6;
const SIGBUS: i32 = 7;
const SIGFPE: i32 = 8;
const SIGSEGV: i32 = 11;

/// The signals that sanitizers catch, by their names for them.
const SIGNALS: [(&str, i32); 5] =
    [("ILL", SIGILL), ("ABRT", SIGABRT), ("BUS", SIGBUS), ("FPE", SIGFPE), ("SEGV", SIGSEGV)];

/// The kinds of bug that can end a program with `signal`.
pub(super) fn kinds_of_signal(signal: i32) -> &'static [BugKind] {
    match signal {
        SIGABRT => &[Abort, Assertion],
        SIGFPE => &[DivisionByZero, SignedOverflow],
        // `__builtin_trap`, or a call into data.
        SIGILL => &[Abort, Unreachable, InvalidCall],
        SIGSEGV | SIGBUS => {
            &[NullDereference, OutOfBounds, UseAfterFree, ReadOnlyWrite, InvalidCall, InvalidFree, StackOverflow]
        }
        _ => &[],
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub file: String,
    pub line: u32,
}

impl Place {
    /// From `file:line` or `file:line:column`.
    fn parse(text: &str) -> Option<Self> {
        let (rest, last) = text.rsplit_once(':')?;
        let with_column = rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
        let (file, line) = with_column.or_else(|| Some((rest, last.parse().ok()?)))?;
        let is_library =
            [compile::HEADERS_IN_DEBUG_INFO, "/usr/include/", "/usr/lib/"].iter().any(|f| file.starts_with(f))
                || ["compiler-rt/", "libsanitizer/", "sysdeps/"].iter().any(|part| file.contains(part));
        (line != 0 && !is_library).then(|| Self { file: file.to_owned(), line })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Path::new(&self.file).file_name().unwrap_or_default().display(), self.line)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Report<'a> {
    /// Such as `heap-use-after-free`, without the addresses that follow it.
    pub finding: &'a str,
    /// The place that one of clang's checks names by itself.
    named: Option<Place>,
    /// The lines of the first stack.
    frames: Vec<&'a str>,
}

impl<'a> Report<'a> {
    /// The last report in `stderr`. What comes before it is the program's own.
    pub fn find(stderr: &'a str) -> Option<Self> {
        let lines: Vec<_> = stderr.lines().collect();
        let (index, finding, named) = lines.iter().enumerate().rev().find_map(|(index, line)| {
            if let Some((place, finding)) = line.split_once(": runtime error: ") {
                return Some((index, finding, Place::parse(place)));
            }
            let (_, finding) = line.split_once("==ERROR: ")?.1.split_once("Sanitizer: ")?;
            Some((index, finding.split(" on ").next()?.split(": ").next()?, None))
        })?;
        let is_frame = |line: &&str| line.trim_start().starts_with('#');
        let frames = lines[index..].iter().copied().skip_while(|line| !is_frame(line)).take_while(is_frame).collect();
        Some(Self { finding, named, frames })
    }

    pub fn signal(&self) -> Option<i32> {
        SIGNALS.iter().find(|&&(name, _)| name == self.finding).map(|&(_, signal)| signal)
    }

    pub fn kinds(&self) -> &'static [BugKind] {
        let by_words = || FINDINGS.iter().find(|(words, _)| self.finding.contains(words)).map(|&(_, kinds)| kinds);
        self.signal().map(kinds_of_signal).or_else(by_words).unwrap_or_default()
    }

    /// The frames in the user's own code, innermost first.
    pub fn places(self, program: &Path) -> Result<Vec<Place>> {
        let path = program.to_string_lossy();
        let address = |frame: &&'a str| {
            let (module, offset) = frame.split_once(" (")?.1.split_once("+0x")?;
            (module == path || module == "program").then_some(format!("0x{}", offset.split(')').next()?))
        };
        let addresses: Vec<_> = self.frames.iter().filter_map(address).collect();
        // The user's own build may have symbolized its report: `#0 0x55 in main /src/a.c:3:5`.
        let spelled =
            self.frames.iter().filter_map(|frame| Place::parse(frame.split_once(" in ")?.1.split_once(' ')?.1));
        let mut places: Vec<_> = spelled.collect();
        if places.is_empty() && !addresses.is_empty() {
            let mut symbolizer = Tool::Symbolizer.command()?;
            symbolizer.args(["--functions=none", "--no-debuginfod", "--obj"]).arg(program).args(addresses);
            let output = tools::run_step("finding a failure's line", &mut symbolizer)?;
            places.extend(String::from_utf8_lossy(&output.stdout).lines().filter_map(Place::parse));
        }
        if places.is_empty() {
            places.extend(self.named);
        }
        Ok(places)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbolized_report_gives_its_first_stack() {
        let stderr = "own words\n==7==ERROR: AddressSanitizer: attempting double-free on 0x50 in thread T0:\n    \
                      #0 0x1 in free (/bin/a+0x9)\n    #1 0x2 in main /my src/a.c:7:3\n\nfreed here:\n    \
                      #0 0x3 in main /my src/a.c:6:3\n";
        let report = Report::find(stderr).unwrap();
        assert_eq!(report.kinds(), [DoubleFree]);
        assert_eq!(report.places(Path::new("/bin/a")).unwrap(), [Place { file: "/my src/a.c".into(), line: 7 }]);
    }

    #[test]
    fn a_check_names_its_own_place() {
        let report =
            Report::find("a.c:3:9: runtime error: left shift of 1 by 31 places cannot be represented").unwrap();
        assert_eq!(report.kinds(), [InvalidShift]);
        assert_eq!(report.places(Path::new("a")).unwrap(), [Place { file: "a.c".into(), line: 3 }]);
    }
}
