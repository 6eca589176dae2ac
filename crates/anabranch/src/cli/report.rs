//! `anabranch report`: a results folder as one web page.

use super::terminal::say;
use super::{SUCCESS, output::replace_file, show::warn_of_changes};
use crate::Error;
use crate::render::Inputs;
use anabranch_results::Reader;
use std::path::Path;

/// The page shows this many bytes of an input.
const LONGEST_INPUT: usize = 1000;

pub fn report(folder: &Path, output: Option<&Path>) -> Result<u8, Error> {
    let reader = Reader::open(folder).map_err(Error::input)?;
    if let Some(taken) = output.filter(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::input(format!("{} exists; name a new file", taken.display())));
    }
    let inputs = Inputs::new(reader.run());
    let changed = warn_of_changes(reader.run());
    let page = anabranch_results::report(&reader, &|test| inputs.with_world(test, LONGEST_INPUT), &changed);
    let (page, path) = (page.map_err(Error::input)?, output.map_or(folder.join("report.html"), Path::to_owned));
    replace_file(&path, page.as_bytes())?;
    say(&format!("The report is in {}", path.display()));
    Ok(SUCCESS)
}
