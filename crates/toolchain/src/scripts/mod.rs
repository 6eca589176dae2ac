//! Python and Lua. The program is the interpreter, and the script is one of the files that it reads.

mod build;
mod export;
mod folders;
mod inputs;
mod literals;
mod lua;
mod python;
mod stock;

pub(crate) use build::Interpreter;
pub(crate) use stock::Stock;

use crate::{
    Param,
    error::{At, Error, Result},
};
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    Lua,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        [Self::Python, Self::Lua].into_iter().find(|it| path.extension().is_some_and(|own| own == it.extension()))
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Python => "py",
            Self::Lua => "lua",
        }
    }

    /// Also its folder under `interpreters/`.
    fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::Lua => "lua",
        }
    }
}

/// The options that only scripts have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScriptOptions {
    pub allow: Vec<String>,
    /// Modules that count as code under test, beside the script and its neighbours.
    pub cover: Vec<String>,
    pub interpreter_opts: Option<bool>,
}

/// A script, and how it is run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    pub language: Language,
    /// All paths are absolute.
    file: PathBuf,
    /// The folder of the script, or the one above its package, and the script's name from there.
    root: PathBuf,
    module: String,
    /// Where else modules are found: Python's folders, or Lua's templates.
    libraries: Vec<PathBuf>,
    function: Option<String>,
    params: Vec<Param>,
    allow: Vec<String>,
}

/// How the engine starts an interpreter.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The script's own arguments come after these.
    words: Vec<OsString>,
    /// The host's folders that it reads.
    pub views: Vec<PathBuf>,
    driver: PathBuf,
}

impl Script {
    pub(crate) fn new(input: &Path, function: Option<String>, params: Vec<Param>, allow: Vec<String>) -> Result<Self> {
        let language = Language::of(input).ok_or_else(|| Error::UnknownInput(input.to_owned()))?;
        let is_for_c = |param: &&Param| {
            matches!(param, Param::Buffer(_) | Param::Length | Param::Object | Param::Null)
                || **param == Param::Auto && language == Language::Lua
        };
        if let Some(param) = params.iter().find(is_for_c) {
            let kinds = "int, bool, float, bytes:N, str:N or unicode:N";
            return Err(Error::Harness(format!("--param {param} is not for a script; choose from {kinds}")));
        }
        if function.is_none() && !params.is_empty() {
            return Err(Error::Harness("--param needs --function".into()));
        }
        let file = fs::canonicalize(input).at(input)?;
        let (root, module) = folders::home(language, &file);
        Ok(Self { language, file, root, module, libraries: folders::libraries(language), function, params, allow })
    }

    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    pub fn hash_bound(&self) -> Option<String> {
        (self.language == Language::Python).then(|| "texts have the hashes of PYTHONHASHSEED=0".to_owned())
    }

    pub fn has_call(&self) -> bool {
        self.function.is_some()
    }

    pub(crate) fn launch(&self, interpreter: &Interpreter, options: &ScriptOptions) -> Result<Launch> {
        let (driver, mut folders) = (interpreter.driver(), self.library_folders());
        if self.language == Language::Python {
            folders.insert(0, Stock::find(Language::Python)?.library);
        }
        folders.push(driver.clone());
        let word = |sign: &str, path: &Path, end: &str| [format!("--anabranch{sign}").into(), path.into(), end.into()];
        let mut words: Vec<[OsString; 3]> = folders.iter().map(|folder| word("=", folder, "")).collect();
        words.extend(folders.iter().map(|folder| word("-", folder, "/")));
        words.push(word("+", &self.root, if self.root == Path::new("/") { "" } else { "/" }));
        // A script that lies among the libraries is under test with its own package, and not with all of them.
        if folders.contains(&self.root) {
            words.push(word("-", &self.root, "/"));
            words.push(word("+", &self.root.join(self.module.split('.').next().unwrap_or_default()), "/"));
        }
        words.push(word("+", &self.file, ""));
        for module in &options.cover {
            words.extend(self.places_of(module, &folders)?.iter().map(|(path, end)| word("+", path, end)));
        }
        words.extend((options.interpreter_opts == Some(false)).then(|| word("!", Path::new(""), "")));
        folders.push(self.root.clone());
        folders.extend(folders::extensions(self.language));
        folders.sort();
        folders.dedup();
        Ok(Launch { words: words.into_iter().map(OsString::from_iter).collect(), views: folders, driver })
    }

    /// The interpreter's words for the script's own command line, as `exec` runs it.
    pub fn plain_words(&self, launch: &Launch) -> Vec<OsString> {
        let own = match self.language {
            Language::Python => vec![self.file.clone().into()],
            Language::Lua => vec!["-e".into(), self.lua_paths(&[&launch.driver]).into(), self.file.clone().into()],
        };
        [launch.words.clone(), own].concat()
    }

    /// Its words for the driver. Each group of symbolic arguments has its least and greatest number, and their length.
    pub fn driven_words(&self, launch: &Launch, groups: &[[usize; 3]]) -> Vec<OsString> {
        let start = match self.language {
            Language::Python => python::start("").to_vec(),
            Language::Lua => lua::start(&self.lua_paths(&[&launch.driver]), &launch.driver).to_vec(),
        };
        let groups = groups.iter().map(|[least, most, length]| format!("arguments={least},{most},{length}").into());
        [launch.words.clone(), start, groups.collect(), self.driver_words()].concat()
    }

    fn driver_words(&self) -> Vec<OsString> {
        let paths = [("file=", &self.file), ("root=", &self.root)];
        let paths = paths.map(|(key, path)| OsString::from_iter([key.as_ref(), path.as_os_str()]));
        let mut words = vec![format!("module={}", self.module)];
        words.extend(self.function.iter().map(|name| format!("function={name}")));
        words.extend(self.params.iter().map(|param| format!("param={param}")));
        words.extend(self.allow.iter().map(|name| format!("allow={name}")));
        paths.into_iter().chain(words.into_iter().chain(["--".into()]).map(OsString::from)).collect()
    }
}
