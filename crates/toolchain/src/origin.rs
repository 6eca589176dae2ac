//! What a program was made from, kept with a run's results so that it can be built again for a replay.

use crate::{
    cache::{self, Key},
    compile,
    error::{At, Result},
    input::{Input, Kind},
    runtime::Runtime,
    tools,
};
use anabranch_results::BugKind;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, mem,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The working folder, which `inputs` and the paths in `compiler_flags` are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) compiler_flags: Vec<String>,
    pub(crate) disabled_checks: Vec<BugKind>,
    /// The SHA-256 of each input, and of each header of the user's that they include.
    pub(crate) files: BTreeMap<PathBuf, String>,
}

impl Origin {
    /// The program's `argv[0]`: the base name of the first input, without its extension.
    pub fn name(&self) -> String {
        self.inputs.first().and_then(|input| input.file_stem()).unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The files that are gone, or no longer what they were when the program was prepared.
    pub fn changed_files(&self) -> Vec<PathBuf> {
        let same = |path: &Path, digest: &str| fs::read(path).is_ok_and(|bytes| cache::sha256(&bytes) == digest);
        self.files.iter().filter(|(path, digest)| !same(path, digest)).map(|(path, _)| path.clone()).collect()
    }

    /// Fills `files` from what is on the disk now. The preprocessor is asked each time, because a new file can
    /// change which header an `#include` finds.
    pub(crate) fn record_files(&mut self, inputs: &[Input]) -> Result<()> {
        self.files = inputs.iter().map(|input| (input.path.clone(), cache::sha256(&input.bytes))).collect();
        let sources: Vec<_> = inputs.iter().filter(|input| input.kind == Kind::C).collect();
        if sources.is_empty() {
            return Ok(());
        }
        let runtime = Runtime::get()?;
        let rules = tools::in_parallel(&sources, |source| {
            let mut clang = compile::clang_for_engine(&runtime, &self.compiler_flags, &self.disabled_checks)?;
            tools::run_on_input(clang.current_dir(&self.folder).args(["-M", "-MT", "_", "--"]).arg(&source.name))
        })?;
        for header in rules.iter().flat_map(|rule| prerequisites(&rule.stdout)) {
            let path = self.folder.join(header);
            if !runtime.holds(&path) && !self.files.contains_key(&path) {
                let digest = cache::sha256(&fs::read(&path).at(&path)?);
                self.files.insert(path, digest);
            }
        }
        Ok(())
    }

    pub(crate) fn key(&self) -> Result<Key> {
        let key = Runtime::key()?.words([&self.folder]).words(&self.inputs).words(&self.compiler_flags);
        let key = key.words(self.disabled_checks.iter().map(|kind| kind.name()));
        Ok(key.words(self.files.keys()).words(self.files.values()).bytes(env!("CARGO_PKG_VERSION")))
    }
}

/// The files after the target of a rule for make.
fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut word, mut rest) = (Vec::new(), Vec::new(), rule);
    loop {
        rest = match rest {
            [b'\\', byte @ (b' ' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                word.push(*byte);
                rest
            }
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => {
                words.push(mem::take(&mut word));
                rest
            }
            [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
            [] => break,
        };
    }
    words.into_iter().filter(|word| !word.is_empty()).skip(1).map(|word| OsString::from_vec(word).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_split_where_make_splits_it() {
        let files = prerequisites(b"_: a.c my\\ dir/b.h \\\n  $$c\\#.h\n");
        assert_eq!(files, ["a.c", "my dir/b.h", "$c#.h"].map(PathBuf::from));
    }
}
