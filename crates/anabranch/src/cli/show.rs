//! `anabranch show`: a finished run as `run` printed it, or one of its tests.

use super::terminal::{complain, has_colour, say};
use super::{SUCCESS, run::LONGEST_INPUT};
use crate::Error;
use crate::render::{Inputs, Renderer, count, own_word};
use anabranch_results::{Reader, Run, Summary, Test};
use std::{
    io,
    path::{Path, PathBuf},
};

/// Returns the sources that are no longer what the run explored.
pub fn warn_of_changes(run: &Run) -> Vec<PathBuf> {
    let changed: Vec<_> = Inputs::new(run).origin.iter().flat_map(|origin| origin.sources.changed_files()).collect();
    for file in &changed {
        let name = file.strip_prefix(&run.folder).unwrap_or(file).to_string_lossy().replace(char::is_control, "?");
        let what = if file.exists() { "has changed since the run" } else { "is gone" };
        complain(&format!("warning: {name} {what}; the numbers of its lines are those of the run"));
    }
    changed
}

pub fn show(folder: &Path, id: Option<u64>, stats: bool) -> Result<u8, Error> {
    let reader = Reader::open(folder).map_err(Error::input)?;
    let renderer = Renderer { run: reader.run().clone(), folder: folder.to_owned(), colour: has_colour(&io::stdout()) };
    warn_of_changes(reader.run());
    if let Some(id) = id {
        say(&renderer.test(&find_test(&reader, id)?));
        return Ok(SUCCESS);
    }

    let summary = reader.summary().map_err(Error::input)?;
    let command: Vec<_> = reader.run().command.iter().map(|word| own_word(word.as_bytes())).collect();
    say(&format!("$ {}\n", command.join(" ")));
    let mut so_far = Summary::default();
    for test in reader.tests().map_err(Error::input)? {
        let test = test.map_err(Error::input)?;
        so_far.tests += 1;
        if so_far.add_bug(&test).is_some() {
            let mut entries = summary.iter().chain([&so_far]).flat_map(|it| &it.bugs);
            let entry = entries.find(|entry| entry.test == test.id);
            entry.into_iter().for_each(|entry| say(&(renderer.finding(&test, entry, LONGEST_INPUT) + "\n")));
        }
    }
    match summary {
        Some(summary) if stats => say(&format!("{}\n\n{}", renderer.summary(&summary), renderer.statistics(&summary))),
        Some(summary) => say(&renderer.summary(&summary)),
        None => {
            let (bugs, tests) = (count(so_far.bugs.len() as u64, "bug"), count(so_far.tests, "test"));
            say(&format!("Incomplete: the run is still going on, or was killed. It has {bugs} and {tests} so far."));
            if reader.run().saves_states() {
                say(&format!("If it was killed, go on with: {}", renderer.resume_command()));
            }
        }
    }
    Ok(SUCCESS)
}

pub fn find_test(reader: &Reader, id: u64) -> Result<Test, Error> {
    if let Some(test) = reader.test(id).map_err(Error::input)? {
        return Ok(test);
    }
    let tests = count(reader.all_tests().map_err(Error::input)?.count() as u64, "test");
    Err(Error::input(format!("{} has no test {id}; it has {tests}, numbered from 1", reader.folder().display())))
}
