//! Compares a native run with what its test claims.

use crate::{
    report::{self, Place, Report},
    sandbox::Run,
};
use anabranch_drivers::Harness;
use anabranch_results::{Bug, BugKind, Outcome, Test};
use anabranch_toolchain::error::Result;
use std::{os::unix::process::ExitStatusExt, path::Path};

/// The exit statuses of `guest/harness/inputs.h`.
const FOUND_BUG: i32 = 124;
const MISFIT: i32 = 125;
/// That of a Rust program after a panic that has unwound.
const PANICKED: i32 = 101;
/// What `guest/rust/engine.rs` says of a panic that prints nothing.
const RESUMED: &str = "nothing catches a resumed panic";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    /// With the reason, as a sentence without its full stop.
    Disagrees(String),
    /// The test is that of a bug, and the native run fails too, but not as the test says.
    FailsOtherwise(String),
    /// No native build here can show what the test claims, for this reason.
    Unchecked(String),
}

impl Verdict {
    pub fn is_disagreement(&self) -> bool {
        matches!(self, Self::Disagrees(_) | Self::FailsOtherwise(_))
    }
}

/// How the native run ended.
enum Ending<'a> {
    Exit(i32),
    Signal(i32),
    Report(Report<'a>),
    /// The harness gave up on the test, for this reason.
    Misfit(&'a str),
    TimeOut,
}

impl<'a> Ending<'a> {
    /// A program may print what looks like a report, so one counts only with a sanitizer's exit status. That of the
    /// user's own build can be any, and counts if a bug is `expected`.
    fn of(run: &'a Run, expected: bool) -> Self {
        let Some(status) = run.status else { return Self::TimeOut };
        let misfit = run.stderr.lines().rev().find_map(|line| line.strip_prefix("anabranch: "));
        match (status.code(), misfit, Report::find(&run.stderr)) {
            (Some(MISFIT), Some(reason), _) => Self::Misfit(reason),
            (code, _, Some(report)) if expected || code == Some(FOUND_BUG) => Self::Report(report),
            (Some(code), ..) => Self::Exit(code),
            (None, ..) => Self::Signal(status.signal().unwrap_or_default()),
        }
    }
}

pub(crate) fn judge(test: &Test, run: &Run, program: &Path, harness: &Harness) -> Result<Verdict> {
    if let Some(words) = report::breakdown(&run.stderr).filter(|_| test.outcome.bug().is_some()) {
        return Ok(Verdict::Unchecked(format!("the sanitizer cannot run in the sandbox, and says: {words}")));
    }
    if let Some(bug) = test.outcome.bug().filter(|bug| bug.kind == BugKind::DataRace)
        && report::races(&run.stderr, program)?.iter().any(|place| is_at(bug, place))
    {
        return Ok(Verdict::Agrees);
    }
    let ending = Ending::of(run, test.outcome.bug().is_some());
    let reported = report::result(&run.stderr).filter(|_| harness.has_call());
    let returned = reported.as_ref().map(|report| harness.repr(test, report));
    if let (Outcome::Return(_), Ending::Exit(_), Some(report)) = (&test.outcome, &ending, &reported)
        && let Some(difference) = harness.disagreement(test, report)
    {
        return Ok(Verdict::Disagrees(difference));
    }
    let ends_as_claimed = match (&test.outcome, &ending) {
        (&Outcome::Exit(claimed), &Ending::Exit(code)) => code == i32::from(claimed) && returned.is_none(),
        (Outcome::Return(_), Ending::Exit(_)) => returned.is_some(),
        (&Outcome::Signal(claimed), &Ending::Signal(signal)) => signal == i32::from(claimed),
        (&Outcome::Signal(claimed), Ending::Report(report)) => report.signal() == Some(claimed.into()),
        (Outcome::Bug(bug), _) if report::violation(&run.stderr).is_some_and(|text| text == bug.message) => true,
        (Outcome::Bug(bug), Ending::Exit(PANICKED)) => bug.kind == BugKind::Panic && has_its_words(bug, &run.stderr),
        (Outcome::Idle, Ending::TimeOut) => true,
        (Outcome::Bug(bug), Ending::TimeOut) => bug.kind == BugKind::Hang,
        // A build without sanitizers tells no place.
        (Outcome::Bug(bug), &Ending::Signal(signal)) => {
            report::kinds_of_signal(signal).contains(&bug.kind) && has_its_words(bug, &run.stderr)
        }
        _ => false,
    };
    if ends_as_claimed {
        let difference = test.outcome.bug().is_none().then(|| difference(&test.stdout, &run.stdout)).flatten();
        return Ok(difference.map_or(Verdict::Agrees, Verdict::Disagrees));
    }
    let has_failed = matches!(ending, Ending::Signal(_) | Ending::Report(_))
        || matches!(ending, Ending::Exit(PANICKED)) && run.stderr.contains("panicked at");
    let native = match ending {
        Ending::Misfit(reason) => return Ok(Verdict::Disagrees(reason.to_owned())),
        Ending::Exit(code) => returned.map_or(format!("exits with {code}"), |repr| format!("returns {repr}")),
        Ending::Signal(signal) => format!("dies of signal {signal}"),
        Ending::TimeOut => "runs past the time limit".to_owned(),
        Ending::Report(report) => {
            let (finding, kinds) = (report.finding, report.kinds());
            let places = if kinds == [BugKind::Leak] { report.tops(program) } else { report.places(program) }?;
            // A second `fclose` reads the freed stream, but a sanitizer sees only the `free` inside the system's library.
            let fits =
                |kind| kinds.contains(&kind) || kind == BugKind::UseAfterFree && kinds.contains(&BugKind::DoubleFree);
            if test.outcome.bug().is_some_and(|bug| fits(bug.kind) && confirms(bug, &places, run)) {
                return Ok(Verdict::Agrees);
            }
            format!("fails with `{finding}`{}", places.first().map(|place| format!(" at {place}")).unwrap_or_default())
        }
    };
    let claim = match &test.outcome {
        Outcome::Exit(code) => format!("an exit with {code}"),
        Outcome::Signal(signal) => format!("death by signal {signal}"),
        Outcome::Idle => "a wait for another client".to_owned(),
        Outcome::Return(repr) => format!("the result {repr}"),
        Outcome::Raise { message, .. } => format!("the exception `{message}`"),
        Outcome::Bug(bug) if bug.file.is_empty() => bug.kind.to_string(),
        Outcome::Bug(bug) => format!("{} at {}:{}", bug.kind, bug.file, bug.line),
    };
    let account = format!("the test claims {claim}, but the native run {native}");
    Ok(if has_failed && test.outcome.bug().is_some() {
        Verdict::FailsOtherwise(account)
    } else {
        Verdict::Disagrees(account)
    })
}

/// Panics and uncaught exceptions end in `abort`, and differ in what they print before it.
fn has_its_words(bug: &Bug, stderr: &str) -> bool {
    match bug.kind {
        // An address differs from run to run, and the program may have a hook of its own that prints no message.
        BugKind::Panic if bug.message == RESUMED => true,
        BugKind::Panic => {
            let message = bug.message.split("0x").next().unwrap_or_default().trim_end_matches('\u{fffd}');
            !stderr.contains("panicked at") || stderr.replace('\0', " ").contains(message)
        }
        BugKind::Exception => ["uncaught exception", "after throwing"].iter().any(|words| stderr.contains(words)),
        _ => true,
    }
}

fn is_at(bug: &Bug, place: &Place) -> bool {
    bug.file.is_empty()
        || Path::new(&place.file).file_name() == Path::new(&bug.file).file_name() && place.line == bug.line
}

/// Whether a failure of the right sort, with these frames, is this very bug.
fn confirms(bug: &Bug, places: &[Place], run: &Run) -> bool {
    let in_file = |place: &Place| Path::new(&place.file).file_name() == Path::new(&bug.file).file_name();
    let at_line = |place: &Place| is_at(bug, place);
    match bug.kind {
        BugKind::Assertion if !run.stderr.contains("Assertion") => false,
        _ if !has_its_words(bug, &run.stderr) => false,
        _ if bug.file.is_empty() || bug.line == 0 || bug.instruction().is_some() => true,
        BugKind::Leak => places.iter().any(at_line),
        // A panic that cannot unwind aborts some frames further out.
        BugKind::Panic if run.stderr.contains(&format!("{}:{}:", bug.file, bug.line)) => true,
        // Which frame of a recursion is one too many depends on the frames' sizes.
        BugKind::StackOverflow => places.iter().any(in_file),
        // After a jump to nowhere, the caller has no frame that an unwinder could find.
        BugKind::InvalidCall if run.stderr.contains("<unknown module>") || places.is_empty() => true,
        _ => places.first().is_some_and(at_line),
    }
}

/// Addresses differ between the engine and a native run, and between two native runs.
fn without_addresses(mut text: &[u8]) -> Vec<u8> {
    const SHORTEST: usize = 6;
    let mut rest = Vec::new();
    while let Some(at) = memchr::memmem::find(text, b"0x") {
        let digits = text[at + 2..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        rest.extend(&text[..at + 2]);
        text = &text[at + 2 + if digits >= SHORTEST { digits } else { 0 }..];
    }
    [&rest, text].concat()
}

pub(crate) fn difference(claimed: &[u8], native: &[u8]) -> Option<String> {
    const CONTEXT: usize = 24;
    let same = claimed.iter().zip(native).take_while(|(a, b)| a == b).count();
    let excerpt = |bytes: &[u8]| {
        let (start, end) = (same.saturating_sub(CONTEXT), bytes.len().min(same + CONTEXT));
        let dots = |cut: bool| if cut { "..." } else { "" };
        format!("{}\"{}\"{}", dots(start > 0), bytes[start..end].escape_ascii(), dots(end < bytes.len()))
    };
    (claimed != native && without_addresses(claimed) != without_addresses(native)).then(|| {
        let (claimed, native) = (excerpt(claimed), excerpt(native));
        format!("stdout differs at byte {same}: the test claims {claimed}, but the native run prints {native}")
    })
}
