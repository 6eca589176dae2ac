//! `anabranch resume`: makes the run's plan again from its command line, and goes on in its results folder.

use super::grammar::{Command, Sitting};
use super::terminal::say;
use super::{in_our_spelling, parse, run};
use crate::Error;
use crate::render::{Renderer, count};
use crate::session::Earlier;
use anabranch_results::{Reader, Writer};
use anabranch_toolchain::Origin;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, ffi::OsString};

pub fn resume(folder: &Path, sitting: Sitting) -> Result<u8, Error> {
    let run = Reader::open(folder).map_err(Error::input)?.run().clone();
    let folder = &enter(Path::new(&run.folder), folder)?;
    let (writer, reader) = (Writer::reopen(folder).map_err(Error::input)?, Reader::open(folder).map_err(Error::input)?);
    let refuse = |why: &str| Error::input(format!("{} cannot be resumed: {why}", folder.display()));
    if run.resume.is_empty() {
        return Err(refuse("its states were not saved; start a new run"));
    }
    if let Some(summary) = reader.summary().map_err(Error::input)?.filter(|_| !writer.saved_folder().exists()) {
        let renderer = Renderer { run, folder: folder.clone(), colour: false };
        say(&format!("Nothing is left to explore.\n{}", renderer.summary(&summary)));
        return Ok(run::exit_status(&summary, sitting.require_complete));
    }
    let origin: Origin = serde_json::from_value(run.origin).map_err(|_| refuse("its run.json is damaged"))?;
    if let Some(file) = origin.changed_files().first() {
        return Err(refuse(&format!("{} has changed; restore it, or start a new run", file.display())));
    }
    let (words, _) = in_our_spelling(run.resume.into_iter().map(OsString::from_vec).collect())?;
    let Ok((Command::Run(mut arguments), matches)) = parse(words) else {
        return Err(refuse("its run.json is damaged"));
    };
    let before = arguments.sitting.clone();
    (arguments.sitting, arguments.output) = (sitting.after(before), None);

    let mut earlier = Earlier::new(writer);
    for test in reader.all_tests().map_err(Error::input)? {
        earlier.add(test.map_err(Error::input)?);
    }
    let sitting = arguments.sitting.clone();
    let session = run::plan(*arguments, &matches)?.prepare()?;
    if let Some(what) = origin.difference(&session.prepared.origin) {
        return Err(refuse(&format!("{what}; restore that, or start a new run")));
    }
    let (tests, bugs) = (count(earlier.so_far.tests, "test"), count(earlier.so_far.bugs.len() as u64, "bug"));
    if !sitting.quiet {
        say(&format!("Going on from {tests} and {bugs}\n"));
    }
    run::explore(&session, &sitting, Some(earlier))
}

/// Goes to the run's working folder, and returns what the results folder is called from there.
fn enter(home: &Path, folder: &Path) -> Result<PathBuf, Error> {
    let here = env::current_dir().unwrap_or_default();
    if here == home {
        return Ok(folder.to_owned());
    }
    let gone = |error| Error::input(format!("cannot go to {}, where the run was started: {error}", home.display()));
    env::set_current_dir(home).map_err(gone)?;
    Ok(here.join(folder))
}
