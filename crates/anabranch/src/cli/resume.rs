//! `anabranch resume`: reads a run's configuration back, and goes on in its results folder.

use super::grammar::{Command, LimitArguments};
use super::terminal::say;
use super::{configure, in_our_spelling, parse, run};
use crate::Error;
use crate::config::Config;
use crate::render::{Renderer, count};
use crate::session::Earlier;
use crate::suite::Suite;
use anabranch_drivers::Description;
use anabranch_replay::Origin;
use anabranch_results::{Reader, Run, Writer};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, ffi::OsString};

pub fn resume(folder: &Path, limits: LimitArguments) -> Result<u8, Error> {
    let run = Reader::open(folder).map_err(Error::input)?.run().clone();
    let folder = &enter(Path::new(&run.folder), folder)?;
    let (writer, reader) = (Writer::reopen(folder).map_err(Error::input)?, Reader::open(folder).map_err(Error::input)?);
    let refuse = |why: &str| Error::input(format!("{} cannot be resumed: {why}", folder.display()));
    if !run.saves_states() {
        return Err(refuse("its states were not saved; start a new run"));
    }
    if matches!(reader.summary(), Err(anabranch_results::Error::Damaged { .. })) {
        writer.discard_summary().map_err(Error::input)?;
    }
    if let Some(summary) = reader.summary().map_err(Error::input)?.filter(|_| !writer.saved_folder().exists()) {
        let renderer = Renderer { run, folder: folder.clone(), colour: false };
        say(&format!("Nothing is left to explore.\n{}", renderer.summary(&summary)));
        return Ok(run::exit_status(&summary, limits.require_complete));
    }
    let stored = serde_json::from_value::<Origin>(run.origin.clone()).ok().zip(stored_config(run));
    let (origin, mut config) = stored.ok_or_else(|| refuse("its run.json is damaged"))?;
    if let Some(file) = origin.sources.changed_files().first() {
        return Err(refuse(&format!("{} has changed; restore it, or start a new run", file.display())));
    }
    (config.limits, config.output) = (configure::limits(limits.clone()).after(&config.limits), None);

    let (earlier, mut suite) = (Earlier::of(writer)?, Suite::prepare(config.clone()));
    // The run keeps the arguments that it had, whatever would be inferred now.
    let fits = |suite: &Suite| suite.sessions[0].origin.sources.harness.fits_tests_of(&origin.sources.harness);
    if let Some(params) = origin.sources.harness.params().filter(|_| !suite.as_ref().is_ok_and(fits)) {
        config.request.params = params.into_iter().map(Description::Plain).collect();
        suite = Suite::prepare(config);
    }
    let mut suite = suite?;
    if let Some(what) = origin.difference(&suite.sessions[0].origin) {
        return Err(refuse(&format!("{what}; restore that, or start a new run")));
    }
    let (tests, bugs) = (count(earlier.so_far.tests, "test"), count(earlier.so_far.bugs.len() as u64, "bug"));
    if !limits.quiet {
        say(&format!("Going on from {tests} and {bugs}\n"));
    }
    run::explore(&mut suite, &limits, Some(earlier))
}

/// The first release stored no configuration, so its command line is migrated to one.
fn stored_config(run: Run) -> Option<Config> {
    if run.resume.is_empty() {
        return serde_json::from_value(run.config).ok();
    }
    let (words, _) = in_our_spelling(run.resume.into_iter().map(OsString::from_vec).collect()).ok()?;
    let (Command::Run(arguments), matches) = parse(words).ok()? else { return None };
    configure::run(*arguments, &matches).ok()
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
