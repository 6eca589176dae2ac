//! All that differs between languages.

use crate::{LANGUAGES, Script};
use anabranch_results::{Test, Value};
use anabranch_toolchain::{error::Result, upstream::Source};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

/// How an interpreter is found and started. Its two supertraits say how it is built, and how its values are spelled.
pub trait Language: Recipe + Notation + Sync {
    /// Its name in a results folder.
    fn name(&self) -> &'static str;

    /// Those of its files, the usual one first.
    fn extensions(&self) -> &'static [&'static str];

    /// Of the versions of one language, whether the user's environment asks for this one.
    fn is_chosen(&self) -> bool {
        true
    }

    /// What the user should know of that choice. Usually empty.
    fn note(&self) -> String {
        String::new()
    }

    /// A script whose function `half` has a bug for one of the truth values.
    fn trial(&self) -> &'static str;

    /// The system's interpreter, which tests are repeated on.
    fn system_program(&self) -> Result<PathBuf>;

    /// The folder of the system's standard library, if that is written in the language. Ours reads it too.
    fn standard_library(&self) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// The folder that a script is imported from, and its name there.
    fn home(&self, file: &Path) -> (PathBuf, String) {
        (file.parent().unwrap_or(file).to_owned(), file.file_stem().unwrap_or_default().to_string_lossy().into_owned())
    }

    /// Where else the modules of a script in this folder are found.
    fn libraries(&self, root: &Path) -> Vec<PathBuf>;

    /// The starts of the paths of a module that `--cover` names, if a folder has it.
    fn places(&self, folder: &Path, module: &str) -> Vec<PathBuf> {
        let path = folder.join(module.replace('.', "/"));
        [path.with_extension(self.extensions()[0]), path].into_iter().filter(|it| it.exists()).collect()
    }

    /// The extensions that `anabranch cc` has built, which the interpreter is linked with.
    fn built_extensions(&self, _script: &Script) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the code under test, in these files and folders, needs the sources of [`Recipe::lay_out_optional`].
    fn needs_optional(&self, _places: &[PathBuf]) -> bool {
        false
    }

    /// Whether a replay makes a test's values as the engine did, from its choices. Otherwise it gets them as literals.
    fn repeats_choices(&self) -> bool {
        true
    }

    /// By how many lines the system's interpreter may place a failure elsewhere in its statement.
    fn line_tolerance(&self) -> u32 {
        0
    }

    /// Where compiled modules are. The interpreter cannot load them, but names the one that a script asks for.
    fn extension_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the driver can tell a parameter's type by itself.
    fn infers_parameters(&self) -> bool {
        false
    }

    /// Whether a script has tests of properties, which are then run in place of the script.
    fn has_property_tests(&self, _source: &[u8]) -> bool {
        false
    }

    /// What the verdict says of a part of the language that is the same in every run, though it need not be.
    fn fixed_part(&self) -> Option<&'static str> {
        None
    }

    /// The interpreter's arguments that run the script as it stands. `driver` is the folder of the module `anabranch`.
    fn plain_arguments(&self, script: &Script, driver: &Path) -> Vec<OsString>;

    /// Those that run the driver in the engine.
    fn driver_arguments(&self, script: &Script, driver: &Path) -> Vec<OsString>;

    /// Those that run it on the system's interpreter. The second folder has what takes the engine's place, and `inputs`
    /// is the file of [`Notation::inputs_file`].
    fn system_arguments(&self, script: &Script, folders: [&Path; 2], inputs: &str) -> Vec<OsString>;

    /// The `NAME=VALUE` settings that the system's interpreter needs.
    fn system_environment(&self) -> &'static [&'static str] {
        &[]
    }
}

/// How an interpreter is built for the engine. Paths are relative to its source tree.
pub trait Recipe {
    /// With its version, such as "Lua 5.4".
    fn title(&self) -> &'static str;

    /// Its folder under `guest/`.
    fn folder(&self) -> &'static str;

    /// The one of the folders under `versions` there that is its own.
    fn version(&self) -> &'static str {
        ""
    }

    /// Its tarballs.
    fn upstream(&self) -> Vec<&'static Source>;

    /// Unpacks the source, and writes what its own build would generate.
    fn lay_out(&self, tree: &Path) -> Result<()>;

    fn sources(&self, tree: &Path) -> Result<Vec<PathBuf>>;

    fn flags(&self, source: &Path) -> Vec<String>;

    /// Unpacks a large part that few scripts need, and returns its sources.
    fn lay_out_optional(&self, _tree: &Path) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// Prepares the driver's folder.
    fn finish(&self, _driver: &Path) -> Result<()> {
        Ok(())
    }
}

/// How values and tests are spelled. All of it is printable ASCII.
pub trait Notation {
    /// What a user types to start the interpreter.
    fn command(&self) -> &'static str;

    /// As an exported test has it.
    fn literal(&self, value: &Value) -> String;

    /// As a message has it.
    fn shown(&self, value: &Value) -> String {
        self.literal(value)
    }

    /// A file whose value is the list of these literals.
    fn inputs_file(&self, literals: &[String]) -> String;

    /// The name of the format that its tests are exported in.
    fn export_format(&self) -> &'static str;

    /// One test in that format. That of a bug fails until the bug is fixed. One that would never end, or would end
    /// its runner, is skipped.
    fn test_case(&self, script: &Script, test: &Test) -> String;

    fn text(&self, text: &str) -> String {
        self.literal(&Value::Str(text.into()))
    }

    fn bytes(&self, bytes: &[u8]) -> String {
        self.literal(&Value::Bytes(bytes.to_vec()))
    }
}

/// One of [`LANGUAGES`], which is stored by its name.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LanguageId(usize);

impl LanguageId {
    fn candidates(path: &Path) -> impl Iterator<Item = Self> {
        let has_extension = |it: &Self| it.extensions().iter().any(|own| path.extension().is_some_and(|it| it == *own));
        (0..LANGUAGES.len()).map(Self).filter(has_extension)
    }

    pub fn is_script(path: &Path) -> bool {
        Self::candidates(path).next().is_some()
    }

    pub fn of(path: &Path) -> Option<Self> {
        Self::candidates(path).find(|it| it.is_chosen())
    }
}

impl std::ops::Deref for LanguageId {
    type Target = dyn Language;

    fn deref(&self) -> &Self::Target {
        LANGUAGES[self.0]
    }
}

impl TryFrom<String> for LanguageId {
    type Error = String;

    fn try_from(name: String) -> std::result::Result<Self, String> {
        LANGUAGES
            .iter()
            .position(|it| it.name() == name)
            .map(Self)
            .ok_or_else(|| format!("`{name}` is no known language"))
    }
}

impl From<LanguageId> for String {
    fn from(language: LanguageId) -> Self {
        language.name().to_owned()
    }
}

impl fmt::Debug for LanguageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
