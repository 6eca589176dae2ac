//! The command line with which the engine starts an interpreter.

use crate::{Script, ScriptOptions};
use anabranch_toolchain::error::{Error, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct InterpreterCommand {
    /// Our own options, which say where modules are and which of them are under test.
    words: Vec<OsString>,
    /// The host's folders that it reads.
    pub views: Vec<PathBuf>,
    /// The files and folders of the modules that `--cover` names.
    pub(crate) covered: Vec<PathBuf>,
    driver: PathBuf,
}

impl InterpreterCommand {
    pub(crate) fn new(script: &Script, driver: PathBuf, options: &ScriptOptions) -> Result<Self> {
        let (root, library) = (&script.root, script.language.standard_library()?);
        let mut folders: Vec<_> = library.into_iter().chain(script.library_folders()).chain([driver.clone()]).collect();
        let word = |sign: &str, path: &Path, end: &str| [format!("--anabranch{sign}").into(), path.into(), end.into()];
        let mut words: Vec<[OsString; 3]> = folders.iter().map(|folder| word("=", folder, "")).collect();
        words.extend(folders.iter().map(|folder| word("-", folder, "/")));
        words.push(word("+", root, if root == Path::new("/") { "" } else { "/" }));
        // A script that lies among the libraries is under test with its own package, and not with all of them.
        if folders.contains(root) {
            words.push(word("-", root, "/"));
            words.push(word("+", &root.join(script.module.split('.').next().unwrap_or_default()), "/"));
        }
        words.push(word("+", &script.file, ""));
        let covered: Vec<_> = options.cover.iter().map(|it| places_of(script, it, &folders)).collect::<Result<_>>()?;
        let covered = covered.concat();
        words.extend(covered.iter().map(|path| word("+", path, if path.is_dir() { "/" } else { "" })));
        words.extend((options.interpreter_opts == Some(false)).then(|| word("!", Path::new(""), "")));
        folders.push(root.clone());
        folders.extend(script.language.extension_folders());
        folders.sort();
        folders.dedup();
        Ok(Self { words: words.into_iter().map(OsString::from_iter).collect(), views: folders, covered, driver })
    }

    /// The arguments that run the script as `exec` does. The script's own come after them.
    pub fn plain(&self, script: &Script) -> Vec<OsString> {
        [self.words.clone(), script.language.plain_arguments(script, &self.driver)].concat()
    }

    /// Those that run the driver. Each group of symbolic arguments has its least and greatest number, and their length.
    pub fn driven(&self, script: &Script, groups: &[[usize; 3]]) -> Vec<OsString> {
        let groups = groups.iter().map(|[least, most, length]| format!("arguments={least},{most},{length}").into());
        let start = script.language.driver_arguments(script, &self.driver);
        [self.words.clone(), start, groups.collect(), script.settings_for_driver(None)].concat()
    }
}

/// The file and the folder of a module, as far as they exist.
fn places_of(script: &Script, module: &str, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let places = |folder: &PathBuf| script.language.places(folder, module);
    let found = [&script.root].into_iter().chain(folders).map(places).find(|it| !it.is_empty());
    found
        .ok_or_else(|| Error::Harness(format!("--cover names `{module}`, which is no module that the script can find")))
}
