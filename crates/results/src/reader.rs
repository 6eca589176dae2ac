//! Reads a results folder, also one whose run is still going on or was killed.

use crate::relocation::Relocation;
use crate::{DETAILS_FILE, Details, Error, FORMAT, RUN_FILE, Run, SUMMARY_FILE, Summary, TESTS_FILE, Test};
use serde::{Deserialize, de::DeserializeOwned};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct Reader {
    folder: PathBuf,
    run: Run,
    relocation: Option<Relocation>,
}

impl Reader {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let mut run = load(&folder.join(RUN_FILE))?.ok_or_else(|| Error::NotResults(folder.to_owned()))?;
        let relocation = Relocation::find(&run, folder);
        relocation.iter().for_each(|it| it.run(&mut run));
        Ok(Self { folder: folder.to_owned(), run, relocation })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// `None` if the run has not ended, or was killed.
    pub fn summary(&self) -> Result<Option<Summary>, Error> {
        load(&self.folder.join(SUMMARY_FILE))
    }

    pub fn details(&self) -> Result<Option<Details>, Error> {
        let mut details = load(&self.folder.join(DETAILS_FILE))?;
        self.relocation.iter().zip(&mut details).for_each(|(it, details)| it.details(details));
        Ok(details)
    }

    /// The tests in their order, but for those of bugs that a native run has refuted.
    pub fn tests(&self) -> Result<impl Iterator<Item = Result<Test, Error>> + Send + use<>, Error> {
        let refuted = self.summary()?.map_or(Vec::new(), |summary| summary.refuted);
        Ok(self.all_tests()?.filter(move |test| !test.as_ref().is_ok_and(|test| refuted.contains(&test.id))))
    }

    /// They are read as they are asked for. A last line that was cut short is left out.
    pub fn all_tests(&self) -> Result<impl Iterator<Item = Result<Test, Error>> + Send + use<>, Error> {
        let path = self.folder.join(TESTS_FILE);
        let mut file = BufReader::new(File::open(&path).map_err(Error::io("read", &path))?);
        let (mut line, mut number) = (Vec::new(), 0u64);
        Ok(std::iter::from_fn(move || {
            line.clear();
            number += 1;
            if let Err(error) = file.read_until(b'\n', &mut line) {
                return Some(Err(Error::io("read", &path)(error)));
            }
            match serde_json::from_slice(&line) {
                Ok(test) => Some(Ok(test)),
                Err(_) if !line.ends_with(b"\n") => None,
                Err(_) => Some(Err(Error::Damaged { path: path.clone(), cause: format!("line {number} is no test") })),
            }
        })
        .fuse())
    }

    pub fn test(&self, id: u64) -> Result<Option<Test>, Error> {
        self.all_tests()?.find(|test| !matches!(test, Ok(test) if test.id != id)).transpose()
    }
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }

    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(error) => return Err(Error::io("read", path)(error)),
    };
    let damaged = |error: serde_json::Error| Error::Damaged { path: path.to_owned(), cause: error.to_string() };
    let Header { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(Error::TooNew { path: path.to_owned(), format });
    }
    serde_json::from_slice(&bytes).map(Some).map_err(damaged)
}
