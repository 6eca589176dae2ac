//! All that differs between languages.

use crate::{LANGUAGES, Script};
use anabranch_results::{Test, Value};
use anabranch_toolchain::error::Result;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

/// How an interpreter is found and started. Its two supertraits say how it is built, and how its values are spelled.
pub trait Language: Recipe + Notation + Sync {
    /// Its folder under `guest/`, and its name in a results folder.
    fn name(&self) -> &'static str;

    fn extension(&self) -> &'static str;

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

    /// Where else modules are found, as the environment says.
    fn libraries(&self) -> Vec<PathBuf>;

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

    /// The digests of its tarballs.
    fn pins(&self) -> Vec<&'static str>;

    /// Unpacks the source, and writes what its own build would generate.
    fn lay_out(&self, tree: &Path) -> Result<()>;

    fn sources(&self, tree: &Path) -> Result<Vec<PathBuf>>;

    fn flags(&self, source: &Path) -> Vec<String>;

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
    pub fn of(path: &Path) -> Option<Self> {
        LANGUAGES.iter().position(|it| path.extension().is_some_and(|own| own == it.extension())).map(Self)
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
