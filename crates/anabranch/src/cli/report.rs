//! `anabranch report`: a results folder as one web page.

use super::SUCCESS;
use super::terminal::say;
use crate::Error;
use crate::render::Inputs;
use anabranch_results::Reader;
use std::{fs, path::Path};

/// The page shows this many bytes of an input.
const LONGEST_INPUT: usize = 1000;

pub fn report(folder: &Path, output: Option<&Path>) -> Result<u8, Error> {
    let reader = Reader::open(folder).map_err(Error::input)?;
    if let Some(taken) = output.filter(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::input(format!("{} exists; name a new file", taken.display())));
    }
    let inputs = Inputs::new(reader.run());
    let changed = inputs.origin.iter().flat_map(|origin| origin.sources.changed_files()).collect::<Vec<_>>();
    let page = anabranch_results::report(&reader, &|test| inputs.with_world(test, LONGEST_INPUT), &changed);
    let (page, path) = (page.map_err(Error::input)?, output.map_or(folder.join("report.html"), Path::to_owned));
    // The folder may be someone else's, and the last report a link.
    drop(fs::remove_file(&path));
    fs::write(&path, page).map_err(|error| Error::input(format!("cannot write {}: {error}", path.display())))?;
    say(&format!("The report is in {}", path.display()));
    Ok(SUCCESS)
}
