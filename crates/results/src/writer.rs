//! Claims a results folder and fills it, so that a run that is killed still leaves its tests.

use crate::{
    DETAILS_FILE, Details, Error, FORMAT, RUN_FILE, Run, SAVED_FOLDER, SUMMARY_FILE, Summary, TESTS_FILE, Test,
};
use serde::Serialize;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct Writer {
    folder: PathBuf,
    tests: File,
    line: Vec<u8>,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

impl Writer {
    /// Where numbered folders go when the user names none.
    pub const DEFAULT_PARENT: &str = "anabranch-out";

    /// Fails if `folder` holds anything. It claims nothing: use it to fail early, before slow work.
    pub fn check_free(folder: &Path) -> Result<(), Error> {
        match fs::read_dir(folder).map(|mut entries| entries.next()) {
            Ok(None) => Ok(()),
            Ok(Some(_)) => Err(Error::InUse(folder.to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Error::io("use as a results folder", folder)(error)),
        }
    }

    /// Claims `folder`, which must be new or empty.
    pub fn create(folder: &Path, run: &Run) -> Result<Self, Error> {
        Self::check_free(folder)?;
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        // Of two runs that both found the folder empty, only one creates this file.
        let tests = File::create_new(folder.join(TESTS_FILE)).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Error::InUse(folder.to_owned()),
            _ => Error::io("write in", folder)(error),
        })?;
        let writer = Self::hold(folder, tests)?;
        writer.store(RUN_FILE, run)?;
        Ok(writer)
    }

    /// The lock ends with the process, however that ends.
    fn hold(folder: &Path, tests: File) -> Result<Self, Error> {
        match tests.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Error::Held(folder.to_owned())),
            // A file system without locks is still good for a run.
            _ => Ok(Self { folder: folder.to_owned(), tests, line: Vec::new() }),
        }
    }

    /// Claims the folder of a run that has stopped, and cuts off a last test that is not whole.
    pub fn reopen(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(TESTS_FILE);
        let tests = File::options().read(true).append(true).open(&path).map_err(Error::io("write", &path))?;
        let writer = Self::hold(folder, tests)?;
        writer.trim().map_err(Error::io("write", &path)).map(|()| writer)
    }

    /// Removes a summary that cannot be read. A run that is resumed writes it again.
    pub fn discard_summary(&self) -> Result<(), Error> {
        let path = self.folder.join(crate::SUMMARY_FILE);
        fs::remove_file(&path).map_err(Error::io("remove", &path))
    }

    fn trim(&self) -> std::io::Result<()> {
        let (mut end, mut buffer) = (self.tests.metadata()?.len(), [0; 4096]);
        while end > 0 {
            let start = end.saturating_sub(buffer.len() as u64);
            let piece = &mut buffer[..(end - start) as usize];
            self.tests.read_exact_at(piece, start)?;
            match piece.iter().rposition(|&byte| byte == b'\n') {
                Some(last) => return self.tests.set_len(start + last as u64 + 1),
                None => end = start,
            }
        }
        self.tests.set_len(0)
    }

    /// Claims `parent/N`, with N above every number there.
    pub fn create_numbered(parent: &Path, run: &Run) -> Result<Self, Error> {
        fs::create_dir_all(parent).map_err(Error::io("create", parent))?;
        let entries = fs::read_dir(parent).map_err(Error::io("read", parent))?;
        let numbers = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
        let mut number = u64::from(numbers.max().unwrap_or(0));
        loop {
            number += 1;
            let folder = parent.join(number.to_string());
            match fs::create_dir(&folder) {
                Ok(()) => return Self::create(&folder, run),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(Error::io("create", &folder)(error)),
            }
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Appends a test in one write, with no buffer to lose.
    pub fn test(&mut self, test: &Test) -> Result<(), Error> {
        self.line.clear();
        let written = serde_json::to_writer(&mut self.line, test).map_err(Into::into).and_then(|()| {
            self.line.push(b'\n');
            self.tests.write_all(&self.line)
        });
        written.map_err(|error| Error::io("write", &self.folder.join(TESTS_FILE))(error))
    }

    pub fn flush(&self) -> Result<(), Error> {
        self.tests.sync_data().map_err(Error::io("write", &self.folder.join(TESTS_FILE)))
    }

    pub fn saved_folder(&self) -> PathBuf {
        self.folder.join(SAVED_FOLDER)
    }

    /// For a run that goes on. If the summary stays, the next one replaces it.
    pub fn withdraw_summary(&self) {
        [SUMMARY_FILE, DETAILS_FILE].into_iter().for_each(|name| drop(fs::remove_file(self.folder.join(name))));
    }

    pub fn details(&self, details: &Details) -> Result<(), Error> {
        self.store(DETAILS_FILE, details)
    }

    /// Takes away what was written, for a run that has turned out to be wrong input before its first test.
    pub fn discard(self) {
        // What cannot be removed does no harm.
        drop(fs::remove_dir_all(self.saved_folder()));
        [TESTS_FILE, RUN_FILE].into_iter().for_each(|name| drop(fs::remove_file(self.folder.join(name))));
        let parent = self.folder.parent().filter(|parent| *parent == Path::new(Self::DEFAULT_PARENT));
        [&*self.folder].into_iter().chain(parent).for_each(|folder| drop(fs::remove_dir(folder)));
    }

    /// Without a summary the run would count as killed, so the saved states go only after that.
    pub fn finish(self, summary: &Summary) -> Result<(), Error> {
        self.store(SUMMARY_FILE, summary)?;
        if !summary.resumable {
            drop(fs::remove_dir_all(self.saved_folder()));
        }
        Ok(())
    }

    /// The file appears whole or not at all.
    fn store<T: Serialize>(&self, name: &str, content: &T) -> Result<(), Error> {
        let (path, draft) = (self.folder.join(name), self.folder.join(format!(".{name}.new")));
        serde_json::to_string_pretty(&Versioned { format: FORMAT, content })
            .map_err(Into::into)
            .and_then(|text| fs::write(&draft, text + "\n"))
            .and_then(|()| fs::rename(&draft, &path))
            .map_err(Error::io("write", &path))
    }
}
