//! What a sanitizer wrote to stderr, clang's or ours: what it found, and where.

use anabranch_results::BugKind::{self, *};
use anabranch_toolchain::{
    error::Result,
    tools::{self, Tool},
};
use std::{fmt, path::Path};

/// Starts the line of stderr on which a harness gives the bytes of its function's result.
pub(crate) const RESULT: &str = "anabranch-result: ";

/// Where debug information puts code that is not the user's.
const LIBRARY_FOLDERS: [&str; 5] = ["/anabranch/", "/usr/include/", "/usr/lib/", "/rustc/", "/rust/deps/"];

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
    ("container-overflow", &[OutOfBounds]),
    ("-mismatch", &[MismatchedFree]),
    ("misaligned address", &[MisalignedAccess]),
    ("not a valid value", &[InvalidValue]),
    ("negative-size-param", &[OutOfBounds]),
    ("unknown-crash", &[OutOfBounds, NullDereference]),
    ("double-free", &[DoubleFree]),
    ("attempting free", &[InvalidFree]),
    ("bad-free", &[InvalidFree]),
    ("uninitialized", &[Uninitialized]),
    ("memory leaks", &[Leak]),
];

const SIGILL: i32 = 4;
const SIGTRAP: i32 = 5;
const SIGABRT: i32 = 6;
const SIGBUS: i32 = 7;
const SIGFPE: i32 = 8;
const SIGSEGV: i32 = 11;

/// The signals that sanitizers catch, by their names for them.
const SIGNALS: [(&str, i32); 5] =
    [("ILL", SIGILL), ("ABRT", SIGABRT), ("BUS", SIGBUS), ("FPE", SIGFPE), ("SEGV", SIGSEGV)];

/// The kinds of bug that can end a program with `signal`.
pub(crate) fn kinds_of_signal(signal: i32) -> &'static [BugKind] {
    match signal {
        // glibc aborts if it sees a damaged heap or canary.
        SIGABRT => &[Abort, Assertion, Panic, Exception, OutOfBounds, DoubleFree, InvalidFree],
        SIGTRAP => &[Abort],
        SIGFPE => &[DivisionByZero, SignedOverflow],
        // `__builtin_trap`, or a call into data.
        SIGILL => &[Abort, Unreachable, InvalidCall],
        SIGSEGV | SIGBUS => &[
            NullDereference,
            OutOfBounds,
            UseAfterFree,
            ReadOnlyWrite,
            InvalidCall,
            InvalidFree,
            StackOverflow,
            MisalignedAccess,
        ],
        _ => &[],
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: String,
    pub line: u32,
}

impl Place {
    /// From `file:line` or `file:line:column`.
    pub fn parse(text: &str) -> Option<Self> {
        let (rest, last) = text.rsplit_once(':')?;
        let with_column = rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
        let (file, line) = with_column.or_else(|| Some((rest, last.parse().ok()?)))?;
        let is_library = LIBRARY_FOLDERS.iter().any(|f| file.starts_with(f))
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
pub(crate) struct Report<'a> {
    /// Such as `heap-use-after-free`, without the addresses that follow it.
    pub finding: &'a str,
    /// The place that one of clang's checks names by itself.
    named: Option<Place>,
    /// The lines of each stack. A report of leaks has one for each leak.
    stacks: Vec<Vec<&'a str>>,
}

pub(crate) fn is_frame(line: &str) -> bool {
    line.starts_with(' ') && line.trim_start().starts_with('#')
}

/// The offset of a frame that is in the program itself, as the symbolizer takes it.
pub(crate) fn address(frame: &str, program: &Path) -> Option<String> {
    let (module, offset) = frame.split_once(" (")?.1.split_once("+0x")?;
    let offset = offset.split(')').next().filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    (Path::new(module) == program || module == "program").then(|| format!("0x{offset}"))
}

/// The bytes that the function under test has returned.
pub(crate) fn result(stderr: &str) -> Option<Vec<u8>> {
    hex::decode(stderr.lines().rev().find_map(|line| line.strip_prefix(RESULT))?).ok()
}

/// The precondition or the rule that our own hook has found broken.
pub(crate) fn violation(stderr: &str) -> Option<&str> {
    stderr.lines().rev().find_map(|line| line.strip_prefix("anabranch-violation: "))
}

/// The places of the two accesses of each race that ThreadSanitizer has reported. It goes on after each, since it knows
/// no fences and may have false ones.
pub(crate) fn races(stderr: &str, program: &Path) -> Result<Vec<Place>> {
    let mut found = Vec::new();
    for report in stderr.split("WARNING: ThreadSanitizer: ").skip(1) {
        let lines: Vec<_> = report.lines().collect();
        for frames in lines.chunk_by(|a, b| is_frame(a) == is_frame(b)).filter(|run| is_frame(run[0])).take(2) {
            found.extend(places(frames, program)?.into_iter().next());
        }
    }
    Ok(found)
}

/// Why a sanitizer could not do its work, if it says so.
pub(crate) fn breakdown(stderr: &str) -> Option<&str> {
    let signs = ["LeakSanitizer has encountered a fatal error", "FATAL: MemorySanitizer", "FATAL: ThreadSanitizer"];
    stderr.lines().find_map(|line| Some(&line[signs.iter().find_map(|sign| line.find(sign))?..]))
}

impl<'a> Report<'a> {
    /// The last report in `stderr`. What comes before it is the program's own.
    pub fn find(stderr: &'a str) -> Option<Self> {
        let lines: Vec<_> = stderr.lines().collect();
        let (index, finding, named) = lines.iter().enumerate().rev().find_map(|(index, line)| {
            if let Some((place, finding)) = line.split_once(": runtime error: ") {
                return Some((index, finding, Place::parse(place)));
            }
            let (_, finding) =
                line.split_once("==ERROR: ").or(line.split_once("==WARNING: "))?.1.split_once("Sanitizer: ")?;
            Some((index, finding.split(" on ").next()?.split(": ").next()?, None))
        })?;
        let runs = lines[index..].chunk_by(|a, b| is_frame(a) == is_frame(b));
        Some(Self { finding, named, stacks: runs.filter(|run| is_frame(run[0])).map(<[_]>::to_vec).collect() })
    }

    pub fn signal(&self) -> Option<i32> {
        SIGNALS.iter().find(|&&(name, _)| name == self.finding).map(|&(_, signal)| signal)
    }

    pub fn kinds(&self) -> &'static [BugKind] {
        let by_words = || FINDINGS.iter().find(|(words, _)| self.finding.contains(words)).map(|&(_, kinds)| kinds);
        self.signal().map(kinds_of_signal).or_else(by_words).unwrap_or_default()
    }

    /// The frames of the first stack that are in the user's own code, innermost first.
    pub fn places(self, program: &Path) -> Result<Vec<Place>> {
        let places = self.stacks.first().map(|frames| places(frames, program)).transpose()?.unwrap_or_default();
        Ok(if places.is_empty() { self.named.into_iter().collect() } else { places })
    }

    /// The innermost such frame of each stack.
    pub fn tops(self, program: &Path) -> Result<Vec<Place>> {
        let top = |frames: &Vec<_>| places(frames, program).map(|places| places.into_iter().next()).transpose();
        self.stacks.iter().filter_map(top).collect()
    }
}

fn places(frames: &[&str], program: &Path) -> Result<Vec<Place>> {
    let addresses: Vec<_> = frames.iter().filter_map(|frame| address(frame, program)).collect();
    // The user's own build may have symbolized its report: `#0 0x55 in main /src/a.c:3:5`.
    let spelled = frames.iter().filter_map(|frame| Place::parse(frame.split_once(" in ")?.1.split_once(' ')?.1));
    let mut places: Vec<_> = spelled.collect();
    if places.is_empty() && !addresses.is_empty() {
        let mut symbolizer = Tool::Symbolizer.command()?;
        symbolizer.args(["--functions=none", "--no-debuginfod", "--obj"]).arg(program).args(addresses);
        let output = tools::run_step("finding a failure's line", &mut symbolizer)?;
        places.extend(String::from_utf8_lossy(&output.stdout).lines().filter_map(Place::parse));
    }
    Ok(places)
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
