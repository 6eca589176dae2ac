//! A script under test, as a results folder remembers it.

use crate::LanguageId;
use anabranch_drivers::{Calling, Description, Param, Wanted};
use anabranch_results::quote::shell_word;
use anabranch_results::{Test, Value};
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
    pub(crate) params: Vec<Description>,
    /// In a run of several functions, which they are: the `public` ones, or the tests with `given`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) all: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) depth: Option<usize>,
    pub(crate) allow: Vec<String>,
}

impl Script {
    pub(crate) fn new(input: &Path, Wanted { function, params, calling }: Wanted, allow: Vec<String>) -> Result<Self> {
        let (function, params) = (function.map(str::to_owned), params.to_vec());
        let language = LanguageId::of(input).ok_or_else(|| Error::UnknownInput(input.to_owned()))?;
        let is_for_c = |param: &&Param| {
            matches!(param, Param::Buffer(_) | Param::Length | Param::Object | Param::Null)
                || **param == Param::Auto && !language.infers_parameters()
        };
        if let Some(param) = params.iter().flat_map(Description::leaves).collect::<Vec<_>>().iter().find(is_for_c) {
            let kinds = "int, bool, float, bytes:N, str:N or unicode:N";
            return Err(Error::Harness(format!("--param {param} is not for a script; choose from {kinds}")));
        }
        if function.is_none() && !params.is_empty() {
            return Err(Error::Harness("--param needs --function".into()));
        }
        if params.iter().any(|it| matches!(it, Description::Nested { .. }) && it.leaves().contains(&Param::Auto)) {
            return Err(Error::Harness(
                "`auto` stands only for a whole parameter of a script; name the type of each part".into(),
            ));
        } else if !calling.api.is_empty() || !calling.constructors.is_empty() || calling.calls.is_some() {
            return Err(Error::Harness("--api, --calls and --constructor are for compiled programs".into()));
        } else if calling.all_functions && !language.infers_parameters() {
            return Err(Error::Harness(
                "--all-functions needs types, which this language lacks; use --function and --param".into(),
            ));
        }
        let file = fs::canonicalize(input).at(input)?;
        let has_tests = || function.is_none() && language.has_property_tests(&fs::read(&file).unwrap_or_default());
        let all = if calling.all_functions { Some("public".into()) } else { has_tests().then(|| "given".into()) };
        let (root, module) = language.home(&file);
        Ok(Self {
            language,
            file,
            libraries: language.libraries(&root),
            root,
            module,
            function,
            params,
            all,
            depth: calling.depth,
            allow,
        })
    }

    pub fn has_call(&self) -> bool {
        self.function.is_some() || self.has_several()
    }

    /// Whether its driver lists its functions, and calls the one that it is asked for.
    pub fn has_several(&self) -> bool {
        self.all.is_some()
    }

    /// The folders that hold its libraries. A template counts up to its first wildcard.
    pub(crate) fn library_folders(&self) -> Vec<PathBuf> {
        let is_plain = |path: &&Path| !path.as_os_str().as_encoded_bytes().contains(&b'?');
        let folders = self.libraries.iter().filter_map(|path| path.ancestors().find(is_plain));
        let mut folders: Vec<_> = folders.filter(|folder| folder.is_dir()).map(Path::to_owned).collect();
        folders.dedup();
        folders
    }

    /// What a driver is told of the script. With a test, it is to repeat that. The script's own arguments follow.
    pub fn settings_for_driver(&self, test: Option<&Test>) -> Vec<OsString> {
        let paths = [("file=", &self.file), ("root=", &self.root)];
        let paths = paths.map(|(key, path)| OsString::from_iter([key.as_ref(), path.as_os_str()]));
        let mut words = vec![format!("module={}", self.module)];
        words.extend(
            test.and_then(|it| it.function.as_ref()).or(self.function.as_ref()).map(|name| format!("function={name}")),
        );
        words.extend(self.all.iter().map(|which| format!("all={which}")));
        words.push(format!("depth={}", Calling { depth: self.depth, ..Calling::default() }.depth()));
        words.extend(test.map(|it| format!("passed={}", it.inputs.iter().filter(|it| it.passed.is_some()).count())));
        words.extend(test.filter(|it| !crate::inputs::has_choices(it)).map(|_| "recorded=arguments".to_owned()));
        words.extend(
            self.params.iter().flat_map(|it| [format!("param={}", it.in_prefix_order()), format!("bound={it}")]),
        );
        words.extend(self.allow.iter().map(|name| format!("allow={name}")));
        paths.into_iter().chain(words.into_iter().chain(["--".into()]).map(OsString::from)).collect()
    }

    /// The arguments of a test's call.
    pub(crate) fn arguments(&self, test: &Test) -> String {
        crate::literals::arguments(&test.inputs, &|value| self.language.literal(value))
    }

    /// The test's call, and each of its other inputs with its name.
    pub fn describe(&self, test: &Test) -> Vec<String> {
        let spell = |value: &Value| self.language.shown(value);
        let call = test.function.as_ref().or(self.function.as_ref()).into_iter().map(|function| {
            match (&test.inputs[..], function.rsplit_once('.')) {
                ([object, rest @ ..], Some((_, method))) if object.name == "self" => {
                    format!("{}.{method}({})", spell(&object.value), crate::literals::arguments(rest, &spell))
                }
                (all, _) => format!("{function}({})", crate::literals::arguments(all, &spell)),
            }
        });
        let others = test.inputs.iter().filter(|input| input.passed.is_none());
        call.chain(others.map(|it| format!("{} = {}", it.name.escape_debug(), spell(&it.value)))).collect()
    }

    /// The command that runs the script from a folder.
    pub fn command(&self, folder: &str) -> String {
        let file = self.file.strip_prefix(folder).unwrap_or(&self.file);
        format!("{} {}", self.language.command(), shell_word(file.as_os_str().as_encoded_bytes()))
    }
}
