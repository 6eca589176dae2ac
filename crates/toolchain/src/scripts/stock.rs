//! The stock interpreters, which tests are repeated on.

use super::{Interpreter, Language, Script, literals, lua, python};
use crate::{
    error::{At, Error, Result},
    tools,
};
use anabranch_results::Test;
use std::{
    env,
    ffi::OsString,
    fs,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    process::Command,
};

/// Debian's, whose version is that of ours.
const SYSTEM_PYTHON: &str = "/usr/bin/python3.11";

pub(crate) struct Stock {
    pub program: PathBuf,
    /// Python's standard library. Ours reads it too, so that its fixes are in both.
    pub library: PathBuf,
    /// Where all its files are.
    pub prefix: PathBuf,
}

impl Stock {
    pub fn find(language: Language) -> Result<Self> {
        let program = match language {
            Language::Python => python_program()?,
            Language::Lua => tools::on_path("lua5.4").ok_or_else(|| tools::not_installed("Lua 5.4", "lua5.4"))?,
        };
        let program = fs::canonicalize(&program).at(&program)?;
        let prefix = program.ancestors().nth(2).unwrap_or(&program).to_owned();
        let library = prefix.join("lib/python3.11");
        if language == Language::Python && !library.join("os.py").is_file() {
            let cure = "set ANABRANCH_PYTHON to the program of a whole installation of Python 3.11".to_owned();
            return Err(Error::MissingTool { name: format!("the library {}", library.display()), cure });
        }
        Ok(Self { program, library, prefix })
    }
}

/// One that is on `PATH` may be a script that chooses the real one.
fn python_program() -> Result<PathBuf> {
    let named = env::var_os("ANABRANCH_PYTHON").map(PathBuf::from);
    if named.is_none() && Path::new(SYSTEM_PYTHON).is_file() && Path::new("/usr/lib/python3.11/json").is_dir() {
        return Ok(SYSTEM_PYTHON.into());
    }
    let program = named.or_else(|| tools::on_path("python3.11"));
    let question = "import sys; assert sys.version_info[:2] == (3, 11); print(sys._base_executable, end='')";
    let answer = program.and_then(|program| tools::output(Command::new(program).args(["-I", "-c", question])).ok());
    answer.filter(|it| it.status.success()).map(|it| OsString::from_vec(it.stdout).into()).ok_or_else(|| {
        let cure = "run `sudo apt-get install python3.11`, or set ANABRANCH_PYTHON to its program".to_owned();
        Error::MissingTool { name: "Python 3.11".to_owned(), cure }
    })
}

impl Script {
    /// The host's folders that a run on the stock interpreter reads.
    pub(crate) fn stock_views(&self, stock: &Stock, interpreter: &Interpreter) -> Vec<PathBuf> {
        let own = [stock.prefix.clone(), interpreter.driver(), interpreter.stand_in(), self.root.clone()];
        own.into_iter().chain(self.library_folders()).collect()
    }

    /// The stock interpreter's words for a test, before its own arguments. `inputs` is where it finds the file of
    /// [`Self::recorded_inputs`].
    pub(crate) fn stock_words(&self, interpreter: &Interpreter, inputs: &str) -> Vec<OsString> {
        let (driver, stand_in) = (interpreter.driver(), interpreter.stand_in());
        let start = match self.language {
            Language::Python => {
                let folders = self.libraries.iter().chain([&driver, &stand_in]);
                let folders: Vec<_> = folders.map(|it| literals::python_string(&it.to_string_lossy())).collect();
                let set_up = format!(
                    "import os, sys; del os.environ['PYTHONHASHSEED']; os.environ.pop('LC_CTYPE', 0); \
                     sys.path += [{}]; import _anabranch; _anabranch.inputs += eval(open({inputs:?}).read()); ",
                    folders.join(", ")
                );
                [&["-B".into(), "-Xutf8".into()], &python::start(&set_up)[..]].concat()
            }
            Language::Lua => {
                let set_up = format!(
                    "{}; require('_anabranch').inputs = dofile({inputs:?})",
                    self.lua_paths(&[&driver, &stand_in])
                );
                lua::start(&set_up, &driver).to_vec()
            }
        };
        [start, self.driver_words()].concat()
    }

    /// The test's inputs, as a list in the script's language.
    pub(crate) fn recorded_inputs(&self, test: &Test) -> String {
        let values: Vec<_> = test.inputs.iter().map(|input| self.literal(&input.value)).collect();
        match self.language {
            Language::Python => format!("[{}]", values.join(", ")),
            Language::Lua => format!("return {{{}}}", values.join(", ")),
        }
    }
}
