//! CPython 3.11: where it and its modules are, and how it is started.

mod notation;
mod recipe;

use crate::language::Notation;
use crate::system::prefix_of;
use crate::{Language, Script};
use anabranch_toolchain::error::{At, Error, Result};
use anabranch_toolchain::tools;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Debian's, whose version is that of ours.
const SYSTEM_PYTHON: &str = "/usr/bin/python3.11";

pub struct Python;

/// One that is on `PATH` may be a script that chooses the real one.
fn find_program() -> Result<PathBuf> {
    let named = env::var_os("ANABRANCH_PYTHON").map(PathBuf::from);
    if named.is_none() && Path::new(SYSTEM_PYTHON).is_file() && Path::new("/usr/lib/python3.11/json").is_dir() {
        return Ok(SYSTEM_PYTHON.into());
    }
    let program = named.or_else(|| tools::on_path("python3.11"));
    let question = "import sys; assert sys.version_info[:2] == (3, 11); print(sys._base_executable, end='')";
    let answer = program.and_then(|program| tools::output(Command::new(program).args(["-I", "-c", question])).ok());
    answer.filter(|it| it.status.success()).map(|it| OsString::from_vec(it.stdout).into()).ok_or_else(|| {
        let hint = "run `sudo apt-get install python3.11`, or set ANABRANCH_PYTHON to its program".to_owned();
        Error::MissingTool { name: "Python 3.11".to_owned(), hint }
    })
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn library_of(program: &Path) -> PathBuf {
    prefix_of(program).join("lib/python3.11")
}

/// The arguments that run `set_up` and then the driver.
fn start(set_up: &str) -> Vec<OsString> {
    vec![
        "-S".into(),
        "-P".into(),
        "-c".into(),
        format!("{set_up}import anabranch_driver; anabranch_driver.main()").into(),
    ]
}

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn extension(&self) -> &'static str {
        "py"
    }

    fn system_program(&self) -> Result<PathBuf> {
        let program = find_program().and_then(|program| fs::canonicalize(&program).at(&program))?;
        if !library_of(&program).join("os.py").is_file() {
            let hint = "set ANABRANCH_PYTHON to the program of a whole installation of Python 3.11".to_owned();
            return Err(Error::MissingTool { name: format!("the library {}", library_of(&program).display()), hint });
        }
        Ok(program)
    }

    fn standard_library(&self) -> Result<Option<PathBuf>> {
        Ok(Some(library_of(&self.system_program()?)))
    }

    fn home(&self, file: &Path) -> (PathBuf, String) {
        let (mut names, mut root) = (vec![file.file_stem().unwrap_or_default()], file.parent().unwrap_or(file));
        while root.join("__init__.py").is_file()
            && let Some((name, above)) = root.file_name().zip(root.parent())
        {
            names.retain(|&name| name != "__init__");
            names.insert(0, name);
            root = above;
        }
        (root.to_owned(), names.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("."))
    }

    /// What `PYTHONPATH` names, and the active virtual environment.
    fn libraries(&self) -> Vec<PathBuf> {
        let mut folders: Vec<_> = env::split_paths(&env::var_os("PYTHONPATH").unwrap_or_default()).collect();
        let home = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().find_map(env::var_os);
        for site in
            home.iter().flat_map(|home| children(&Path::new(home).join("lib"))).map(|it| it.join("site-packages"))
        {
            // A package that is installed for editing leaves the path of its source here.
            let notes = children(&site).into_iter().filter(|path| path.extension().is_some_and(|it| it == "pth"));
            let notes: Vec<_> = notes.filter_map(|path| fs::read_to_string(path).ok()).collect();
            folders.push(site.clone());
            folders.extend(notes.iter().flat_map(|note| note.lines()).map(|line| site.join(line.trim())));
        }
        let mut known = Vec::new();
        for folder in folders.into_iter().filter_map(|it| fs::canonicalize(it).ok()).filter(|it| it.is_dir()) {
            if !known.contains(&folder) {
                known.push(folder);
            }
        }
        known
    }

    fn infers_parameters(&self) -> bool {
        true
    }

    fn has_property_tests(&self, source: &[u8]) -> bool {
        let source = String::from_utf8_lossy(source);
        let is_given = |line: &str| line.trim_start().starts_with('@') && line.contains("given(");
        source.contains("hypothesis") && source.lines().any(is_given)
    }

    fn fixed_part(&self) -> Option<&'static str> {
        Some("texts have the hashes of PYTHONHASHSEED=0")
    }

    fn plain_arguments(&self, script: &Script, _: &Path) -> Vec<OsString> {
        vec![script.file.clone().into()]
    }

    fn driver_arguments(&self, _: &Script, _: &Path) -> Vec<OsString> {
        start("")
    }

    fn system_arguments(&self, script: &Script, folders: [&Path; 2], inputs: &str) -> Vec<OsString> {
        let folders = script.libraries.iter().map(PathBuf::as_path).chain(folders);
        let set_up = format!(
            "import os, sys; del os.environ['PYTHONHASHSEED']; os.environ.pop('LC_CTYPE', 0); \
             sys.path += [{}]; import _anabranch; _anabranch.inputs += eval(open({inputs:?}).read()); ",
            folders.map(|it| self.text(&it.to_string_lossy())).collect::<Vec<_>>().join(", ")
        );
        [vec!["-B".into(), "-Xutf8".into()], start(&set_up)].concat()
    }

    fn system_environment(&self) -> &'static [&'static str] {
        &["PYTHONHASHSEED=0"]
    }
}
