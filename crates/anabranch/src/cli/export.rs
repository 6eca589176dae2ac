//! `anabranch export`: a run's tests in the format of another tool.

use super::grammar::Format;
use super::terminal::say;
use super::{SUCCESS, replay::origin_of};
use crate::{Error, render::count};
use anabranch_results::Reader;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

pub fn export(folder: &Path, format: Format, output: &Path) -> Result<u8, Error> {
    let reader = Reader::open(folder).map_err(Error::input)?;
    let name = match format {
        Format::Pytest => "pytest",
        Format::Busted => "busted",
    };
    let script = match origin_of(&reader)?.script {
        Some(script) if script.export_format() == name => script,
        Some(script) => return Err(Error::input(format!("this run needs --format {}", script.export_format()))),
        None => return Err(Error::input(format!("--format {name} is for a run of a script"))),
    };
    let tests: Vec<_> = reader.tests().and_then(Iterator::collect).map_err(Error::input)?;
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::AlreadyExists => Error::input(format!("{} exists; name a new file", output.display())),
        _ => Error::input(format!("cannot write {}: {error}", output.display())),
    };
    let home = output.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let home = fs::create_dir_all(home).and_then(|()| home.canonicalize()).map_err(failed)?;
    let text = script.export(&tests, &home);
    File::create_new(output).and_then(|mut file| file.write_all(text.as_bytes())).map_err(failed)?;
    say(&format!("{} in {}", count(tests.len() as u64, "test"), output.display()));
    Ok(SUCCESS)
}
