//! What a program was made from, kept with a run's results so that it can be built again for a replay.

use crate::c_library::CLibrary;
use crate::cache::{self, Key};
use crate::error::{At, Error, Result};
use crate::input::{Input, Kind};
use crate::rust::{self, RustOptions};
use crate::{database, installed, machine_code, makefile::prerequisites, tools};
use anabranch_drivers::{Calling, Description, Harness, Wanted};
use anabranch_results::BugKind;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs,
    path::{Path, PathBuf},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources {
    /// The working folder, which `inputs` and the paths in `compiler_flags` are relative to.
    pub folder: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub compiler_flags: Vec<String>,
    pub disabled_checks: Vec<BugKind>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checks_alignment: bool,
    /// The kinds of bug that are suppressed somewhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suppressed: Vec<BugKind>,
    /// The SHA-256 of each input, and of each header of the user's that they include.
    pub files: BTreeMap<PathBuf, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub function: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub params: Vec<Description>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub calling: Calling,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rust: RustOptions,
    /// The name of a Cargo package's executable.
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: Option<String>,
    /// The shared libraries that a native build is linked with. Each is an absolute path, or a name to search for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub libraries: Vec<PathBuf>,
    /// It follows from all the rest, and is known once the program is compiled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub harness: Harness,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Sources {
    /// The program's `argv[0]`: the base name of the first input, without its extension.
    pub fn name(&self) -> String {
        let stem = self.inputs.first().and_then(|input| input.file_stem()).unwrap_or_default();
        self.executable.clone().unwrap_or_else(|| stem.to_string_lossy().into_owned())
    }

    pub fn wanted(&self) -> Wanted<'_> {
        Wanted { function: self.function.as_deref(), params: &self.params, calling: &self.calling }
    }

    /// As it was named, with its SHA-256.
    pub fn first_input(&self) -> Option<(PathBuf, &str)> {
        let name = self.inputs.first()?;
        Some((name.clone(), self.files.get(&self.folder.join(name))?))
    }

    /// Whether a file of the program is no longer what it was.
    pub fn has_changed(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|digest| !fs::read(path).is_ok_and(|bytes| cache::sha256(&bytes) == *digest))
    }

    /// The files that are gone, or no longer what they were when the program was prepared.
    pub fn changed_files(&self) -> Vec<PathBuf> {
        self.files.keys().filter(|path| self.has_changed(path)).cloned().collect()
    }

    /// What makes the program that is prepared now another than this one, as a phrase.
    pub fn difference(&self, now: &Self) -> Option<String> {
        let changed = now.files.iter().find(|&(path, digest)| self.files.get(path) != Some(digest));
        changed.map(|(path, _)| format!("{} is new to the program, or has changed", path.display()))
    }

    /// Reads the inputs, and fills `files` from what is on the disk now.
    pub fn read_inputs(&mut self) -> Result<Vec<Input>> {
        let mut inputs = Input::read_all(&self.folder, &self.inputs)?;
        self.files = inputs.iter().map(|input| (input.path.clone(), cache::sha256(&input.bytes))).collect();
        for database in self.inputs.clone().into_iter().filter(|it| it.ends_with(database::NAME)) {
            self.record(self.folder.join(database))?;
        }
        for library in inputs.iter().map(machine_code::libraries).collect::<Result<Vec<_>>>()?.concat() {
            self.files.insert(library.path, cache::sha256(&library.bytes));
        }
        if let Some(function) = self.function.as_ref().filter(|_| inputs.iter().all(|it| it.kind.is_machine_code())) {
            inputs.push(machine_code::caller(function, &self.params, &inputs)?);
        }
        match inputs.iter_mut().find(|input| input.kind == Kind::Rust) {
            Some(input) => {
                let compiled =
                    rust::compile(&self.folder, &input.name, &self.compiler_flags, &self.rust, self.wanted())?;
                input.calls = compiled.calls;
                (input.bytes, input.warnings, self.executable) = (compiled.bitcode, compiled.warnings, compiled.name);
                compiled.sources.into_iter().try_for_each(|source| self.record(source))?;
            }
            None if self.rust != RustOptions::default() => {
                return Err(Error::Rust(
                    "--edition, --bin, --example, --features and --cover need a Rust input".into(),
                ));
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
        let (runtime, links) = (CLibrary::get()?, installed::library_headers()?);
        let rules = tools::in_parallel(&sources, |source| {
            let mut clang = source.clang_for_engine(&runtime, &self.compiler_flags, &self.disabled_checks)?;
            tools::run_on_input(clang.current_dir(&self.folder).args(["-M", "-MT", "_", "--"]).arg(&source.name))
        })?;
        for header in rules.iter().flat_map(|rule| prerequisites(&rule.stdout)) {
            let path = self.folder.join(header);
            if path.starts_with(&links) {
                self.record(path.canonicalize().at(&path)?)?;
            } else if !runtime.holds(&path) {
                self.record(path)?;
            }
        }
        Ok(())
    }

    pub fn key(&self, inputs: &[Input]) -> Result<Key> {
        let key = CLibrary::key()?.words([&self.folder]).words(&self.inputs).words(&self.compiler_flags);
        let key =
            key.words(self.disabled_checks.iter().map(|kind| kind.name())).bytes([u8::from(self.checks_alignment)]);
        let key = key
            .words(&self.function)
            .words(self.params.iter().map(Description::to_string))
            .bytes(format!("{:?} {:?}", self.calling, self.harness.params()))
            .words(anabranch_drivers::TEMPLATES);
        // Cargo knows of more that decides a build than the user's files.
        let key =
            inputs.iter().filter(|input| input.kind == Kind::Rust).fold(key, |key, input| key.bytes(&input.bytes));
        Ok(key.words(self.files.keys()).words(self.files.values()).bytes(env!("CARGO_PKG_VERSION")))
    }
}
