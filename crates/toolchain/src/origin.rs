//! What a program was made from, kept with a run's results so that it can be built again for a replay.

use crate::{
    Harness, Param, RustOptions, Script,
    cache::{self, Key},
    error::{At, Error, Result},
    input::{Input, Kind},
    prepare::ForEngine,
    runtime::Runtime,
    tools,
    units::Target,
};
use anabranch_results::BugKind;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, btree_map::Entry},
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) checks_alignment: bool,
    /// The kinds of bug that are suppressed somewhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suppressed: Vec<BugKind>,
    /// The SHA-256 of each input, and of each header of the user's that they include.
    pub(crate) files: BTreeMap<PathBuf, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) function: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) params: Vec<Param>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rust: RustOptions,
    /// The name of a Cargo package's executable.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) executable: Option<String>,
    /// The shared libraries that a native build is linked with. Each is an absolute path, or a name to search for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub libraries: Vec<PathBuf>,
    /// It follows from all the rest, and is known once the program is compiled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub harness: Harness,
    #[serde(default, skip_serializing_if = "is_default")]
    pub script: Option<Script>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Origin {
    /// The program's `argv[0]`: the base name of the first input, without its extension.
    pub fn name(&self) -> String {
        let stem = self.inputs.first().and_then(|input| input.file_stem()).unwrap_or_default();
        self.executable.clone().unwrap_or_else(|| stem.to_string_lossy().into_owned())
    }

    /// As it was named, with its SHA-256.
    pub fn first_input(&self) -> Option<(PathBuf, &str)> {
        let name = self.inputs.first()?;
        Some((name.clone(), self.files.get(&self.folder.join(name))?))
    }

    /// The files that are gone, or no longer what they were when the program was prepared.
    pub fn changed_files(&self) -> Vec<PathBuf> {
        let same = |path: &Path, digest: &str| fs::read(path).is_ok_and(|bytes| cache::sha256(&bytes) == digest);
        self.files.iter().filter(|(path, digest)| !same(path, digest)).map(|(path, _)| path.clone()).collect()
    }

    /// What makes the program that is prepared now another than this one, as a phrase.
    pub fn difference(&self, now: &Self) -> Option<String> {
        match now.files.iter().find(|&(path, digest)| self.files.get(path) != Some(digest)) {
            Some((path, _)) => Some(format!("{} is new to the program, or has changed", path.display())),
            None => (self.script != now.script).then(|| "the script's modules are now searched elsewhere".to_owned()),
        }
    }

    /// Reads the inputs, and fills `files` from what is on the disk now.
    pub(crate) fn read_inputs(&mut self) -> Result<Vec<Input>> {
        let mut inputs = Input::read_all(&self.folder, &self.inputs)?;
        self.files = inputs.iter().map(|input| (input.path.clone(), cache::sha256(&input.bytes))).collect();
        match inputs.iter_mut().find(|input| input.kind == Kind::Rust) {
            Some(_) if self.function.is_some() => {
                let cure = "in Rust, call the function from `main` with values from `anabranch_harness`";
                return Err(Error::Rust(format!("--function is for C; {cure}")));
            }
            Some(input) => {
                let sources;
                (sources, self.executable) = input.compile_rust(self)?;
                sources.into_iter().try_for_each(|source| self.record(source))?;
            }
            None if self.rust != RustOptions::default() => {
                return Err(Error::Rust("--edition, --bin, --example and --features need a Rust input".into()));
            }
            None => {}
        }
        self.record_headers(&inputs).map(|()| inputs)
    }

    fn record(&mut self, path: PathBuf) -> Result<()> {
        if let Entry::Vacant(entry) = self.files.entry(path) {
            let digest = cache::sha256(&fs::read(entry.key()).at(entry.key())?);
            entry.insert(digest);
        }
        Ok(())
    }

    /// The preprocessor is asked each time, because a new file can change which header an `#include` finds.
    fn record_headers(&mut self, inputs: &[Input]) -> Result<()> {
        let is_preprocessed = |input: &Input| input.name.extension().is_some_and(|it| it == "i" || it == "ii");
        let sources: Vec<_> = inputs.iter().filter(|input| input.kind.is_source() && !is_preprocessed(input)).collect();
        if sources.is_empty() {
            return Ok(());
        }
        let runtime = Runtime::get()?;
        let rules = tools::in_parallel(&sources, |source| {
            let mut clang = ForEngine { origin: self, runtime: &runtime }.clang(source)?;
            tools::run_on_input(clang.current_dir(&self.folder).args(["-M", "-MT", "_", "--"]).arg(&source.name))
        })?;
        for header in rules.iter().flat_map(|rule| prerequisites(&rule.stdout)) {
            let path = self.folder.join(header);
            if !runtime.holds(&path) {
                self.record(path)?;
            }
        }
        Ok(())
    }

    pub(crate) fn key(&self, inputs: &[Input]) -> Result<Key> {
        let key = Runtime::key()?.words([&self.folder]).words(&self.inputs).words(&self.compiler_flags);
        let key =
            key.words(self.disabled_checks.iter().map(|kind| kind.name())).bytes([u8::from(self.checks_alignment)]);
        let key = key.words(&self.function).words(self.params.iter().map(Param::to_string));
        // Cargo knows of more that decides a build than the user's files.
        let key =
            inputs.iter().filter(|input| input.kind == Kind::Rust).fold(key, |key, input| key.bytes(&input.bytes));
        Ok(key.words(self.files.keys()).words(self.files.values()).bytes(env!("CARGO_PKG_VERSION")))
    }
}

/// The files after the target of a rule for make.
pub(crate) fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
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
