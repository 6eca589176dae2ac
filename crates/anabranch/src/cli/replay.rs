//! `anabranch replay`: repeats tests on a native build, on all cores, and names those that do not repeat.

use super::terminal::{StatusLine, complain, say};
use super::{FOUND, SUCCESS, show::find_test};
use crate::Error;
use crate::render::{count, grouped};
use anabranch_replay::{Origin, Replayer, Verdict};
use anabranch_results::{Reader, Summary, Test};
use std::sync::{Mutex, PoisonError, mpsc};
use std::{num::NonZeroUsize, path::Path, thread};

/// At most this many tests that do not repeat are named.
const MOST_NAMED: u64 = 20;

pub fn replay(folder: &Path, id: Option<u64>, binary: Option<&Path>, counts: Option<&Path>) -> Result<u8, Error> {
    let reader = Reader::open(folder).map_err(Error::input)?;
    let chosen = id.map(|id| find_test(&reader, id)).transpose()?;
    let mut replayer = replayer(&reader, binary)?;
    if let Some(counts) = counts {
        replayer = replayer.with_counts(counts).map_err(Error::toolchain)?;
    }
    let all_agree = match chosen {
        Some(test) => {
            let (verdict, report) = replayer.replay_with_report(&test).map_err(Error::toolchain)?;
            if !report.is_empty() {
                say(&format!("{}\n", as_text(&report)));
            }
            say(&describe(&test, &verdict));
            !verdict.is_disagreement()
        }
        None => replay_all(&reader, &replayer)?,
    };
    Ok(if all_agree { SUCCESS } else { FOUND })
}

pub fn origin_of(reader: &Reader) -> Result<Origin, Error> {
    serde_json::from_value(reader.run().origin.clone()).map_err(|_| {
        Error::input(format!("{} does not say how to build its program; run that again", reader.folder().display()))
    })
}

fn replayer(reader: &Reader, binary: Option<&Path>) -> Result<Replayer, Error> {
    let origin = origin_of(reader)?;
    if binary.is_none() {
        for file in origin.sources.changed_files().iter().filter(|file| file.exists()) {
            complain(&format!(
                "warning: {} has changed since the run; the tests run on it as it is now",
                file.display()
            ));
        }
    }
    let replayer = Replayer::new(&origin, binary.map(Path::to_owned)).map_err(Error::toolchain)?;
    Ok(replayer.with_environment(reader.run().environment.clone()).with_mounts(reader.run().mounts.clone()))
}

/// What a native run has printed must not steer the terminal.
fn as_text(text: &str) -> String {
    text.replace(|it: char| it.is_control() && it != '\n' && it != '\t', "?")
}

fn describe(test: &Test, verdict: &Verdict) -> String {
    as_text(&match verdict {
        Verdict::Agrees => format!("test {} repeats natively: the program {}", test.id, test.outcome),
        Verdict::Disagrees(reason) | Verdict::FailsOtherwise(reason) => {
            format!("test {} does not repeat: {reason}", test.id)
        }
        Verdict::Unchecked(reason) => format!("test {} cannot be checked natively: {reason}", test.id),
    })
}

fn replay_all(reader: &Reader, replayer: &Replayer) -> Result<bool, Error> {
    let tests = Mutex::new(reader.all_tests().map_err(Error::input)?);
    let next = || tests.lock().unwrap_or_else(PoisonError::into_inner).next();
    let judge = |test: Result<Test, _>| {
        let test = test.map_err(Error::input)?;
        replayer.replay(&test).map(|verdict| (test, verdict)).map_err(Error::toolchain)
    };

    let status = StatusLine::new();
    let (mut total, mut failed, mut unchecked, mut repeated) = (0, 0, 0, Summary::default());
    thread::scope(|scope| {
        // An early return drops the receiver, which stops the workers.
        let (sender, verdicts) = mpsc::channel();
        let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        for sender in vec![sender; threads] {
            scope.spawn(move || std::iter::from_fn(next).try_for_each(|test| sender.send(judge(test)).ok()));
        }
        for result in verdicts {
            let (test, verdict) = result?;
            total += 1;
            failed += u64::from(verdict.is_disagreement());
            unchecked += u64::from(matches!(verdict, Verdict::Unchecked(_)));
            let named = if verdict == Verdict::Agrees {
                repeated.add_bug(&test).is_some()
            } else {
                (if verdict.is_disagreement() { failed } else { unchecked }) <= MOST_NAMED
            };
            if named {
                status.say(&describe(&test, &verdict));
            }
            status.set(|| format!("{} replayed", count(total, "test")));
        }
        Ok::<_, Error>(())
    })?;
    drop(status);
    let rest = if unchecked > 0 { format!(" {} cannot be checked.", grouped(unchecked)) } else { String::new() };
    say(&format!("{} of {} repeated natively.{rest}", grouped(total - failed - unchecked), count(total, "test")));
    Ok(failed == 0)
}
