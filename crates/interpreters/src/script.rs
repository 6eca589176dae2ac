//! A script under test, as a results folder remembers it.

use crate::LanguageId;
use anabranch_drivers::Param;
use anabranch_results::quote::shell_word;
use anabranch_results::{Input, Passing, Test};
use anabranch_toolchain::error::{At, Error, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// The options that only scripts have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScriptOptions {
    pub allow: Vec<String>,
    /// Modules that count as code under test, beside the script and its neighbours.
    pub cover: Vec<String>,
    pub interpreter_opts: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    pub language: LanguageId,
    /// All paths are absolute.
    pub(crate) file: PathBuf,
    /// The folder of the script, or the one above its package, and the script's name from there.
    pub(crate) root: PathBuf,
    pub(crate) module: String,
    /// Where else modules are found: Python's folders, or Lua's templates.
    pub(crate) libraries: Vec<PathBuf>,
    pub(crate) function: Option<String>,
    pub(crate) params: Vec<Param>,
    pub(crate) allow: Vec<String>,
}

impl Script {
    pub(crate) fn new(input: &Path, function: Option<String>, params: Vec<Param>, allow: Vec<String>) -> Result<Self> {
        let language = LanguageId::of(input).ok_or_else(|| Error::UnknownInput(input.to_owned()))?;
        let is_for_c = |param: &&Param| {
            matches!(param, Param::Buffer(_) | Param::Length | Param::Object | Param::Null)
                || **param == Param::Auto && !language.infers_parameters()
        };
        if let Some(param) = params.iter().find(is_for_c) {
            let kinds = "int, bool, float, bytes:N, str:N or unicode:N";
            return Err(Error::Harness(format!("--param {param} is not for a script; choose from {kinds}")));
        }
        if function.is_none() && !params.is_empty() {
            return Err(Error::Harness("--param needs --function".into()));
        }
        let file = fs::canonicalize(input).at(input)?;
        let (root, module) = language.home(&file);
        Ok(Self { language, file, root, module, libraries: language.libraries(), function, params, allow })
    }

    pub fn has_call(&self) -> bool {
        self.function.is_some()
    }

    /// The folders that hold its libraries. A template counts up to its first wildcard.
    pub(crate) fn library_folders(&self) -> Vec<PathBuf> {
        let is_plain = |path: &&Path| !path.as_os_str().as_encoded_bytes().contains(&b'?');
        let folders = self.libraries.iter().filter_map(|path| path.ancestors().find(is_plain));
        let mut folders: Vec<_> = folders.filter(|folder| folder.is_dir()).map(Path::to_owned).collect();
        folders.dedup();
        folders
    }

    /// What a driver is told of the script. The script's own arguments follow.
    pub(crate) fn settings_for_driver(&self) -> Vec<OsString> {
        let paths = [("file=", &self.file), ("root=", &self.root)];
        let paths = paths.map(|(key, path)| OsString::from_iter([key.as_ref(), path.as_os_str()]));
        let mut words = vec![format!("module={}", self.module)];
        words.extend(self.function.iter().map(|name| format!("function={name}")));
        words.extend(self.params.iter().map(|param| format!("param={param}")));
        words.extend(self.allow.iter().map(|name| format!("allow={name}")));
        paths.into_iter().chain(words.into_iter().chain(["--".into()]).map(OsString::from)).collect()
    }

    /// The arguments of a test's call.
    pub(crate) fn arguments(&self, test: &Test) -> String {
        let spell = |input: &Input| match input.passed? {
            Passing::ByPosition => Some(self.language.literal(&input.value)),
            Passing::ByKeyword => Some(format!("{}={}", input.name, self.language.literal(&input.value))),
        };
        test.inputs.iter().filter_map(spell).collect::<Vec<_>>().join(", ")
    }

    /// The test's call, and each of its other inputs with its name.
    pub fn describe(&self, test: &Test) -> Vec<String> {
        let call = self.function.iter().map(|function| format!("{function}({})", self.arguments(test)));
        let others = test.inputs.iter().filter(|input| input.passed.is_none());
        call.chain(others.map(|it| format!("{} = {}", it.name.escape_debug(), self.language.literal(&it.value))))
            .collect()
    }

    /// The command that runs the script from a folder.
    pub fn command(&self, folder: &str) -> String {
        let file = self.file.strip_prefix(folder).unwrap_or(&self.file);
        format!("{} {}", self.language.command(), shell_word(file.as_os_str().as_encoded_bytes()))
    }
}
