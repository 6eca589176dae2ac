//! CPython: which version is taken, where its modules are, and how it is started.

mod installation;
mod notation;
mod recipe;

use crate::language::Notation;
use crate::{Language, Script, walk};
use anabranch_toolchain::error::{Error, Result};
use anabranch_toolchain::{shared, upstream::Source};
use installation::USERS;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// One version. Its patches and its own modules are in a folder under `guest/python/versions`.
pub struct Python {
    name: &'static str,
    title: &'static str,
    minor: u32,
    source: &'static Source,
}

pub static PYTHON_3_11: Python = Python {
    name: "python",
    title: "Python 3.11",
    minor: 11,
    source: &Source {
        name: "python3.11",
        release: "bookworm",
        url: "https://www.python.org/ftp/python/3.11.2/Python-3.11.2.tgz",
        sha256: "2411c74bda5bbcfcddaf4531f66d1adc73f247f529aee981b029513aefdbf849",
        repacked: None,
    },
};

pub static PYTHON_3_13: Python = Python {
    name: "python3.13",
    title: "Python 3.13",
    minor: 13,
    source: &Source {
        name: "python3.13",
        release: "trixie",
        url: "https://www.python.org/ftp/python/3.13.5/Python-3.13.5.tar.xz",
        sha256: "93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640",
        repacked: None,
    },
};

/// The driver runs on no Python before 3.10.
const OLDEST: u32 = 10;

/// Of two that are as near, the later one has all the syntax of the user's.
fn nearest(minor: u32) -> u32 {
    [&PYTHON_3_13, &PYTHON_3_11].map(|it| it.minor).into_iter().min_by_key(|it| it.abs_diff(minor)).unwrap_or(minor)
}

fn may_be_package(name: &str) -> bool {
    !name.starts_with("__") && name.chars().all(|it| it.is_alphanumeric() || it == '_')
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The arguments that run `set_up` and then the driver.
fn start(set_up: &str) -> Vec<OsString> {
    let code = format!(
        "import sys; sys.path[:] = filter(None, sys.path); {set_up}import anabranch_driver; anabranch_driver.main()"
    );
    vec!["-S".into(), "-c".into(), code.into()]
}

impl Language for Python {
    fn name(&self) -> &'static str {
        self.name
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    fn is_chosen(&self) -> bool {
        self.minor == USERS.as_ref().map_or(PYTHON_3_11.minor, |it| nearest(it.minor))
    }

    fn note(&self) -> String {
        let other = USERS.iter().filter(|it| it.minor != self.minor);
        other
            .map(|it| {
                let which = if it.minor >= OLDEST { "yours" } else { "that too, since yours is too old" };
                format!(
                    "note: your Python is 3.{}, so the script is explored on {}, and its tests are confirmed on {which}",
                    it.minor, self.title
                )
            })
            .collect()
    }

    fn trial(&self) -> &'static str {
        "def half(x): return 2 // x"
    }

    /// A run that was made in another environment is repeated on its own version, if that is there.
    fn system_program(&self) -> Result<PathBuf> {
        let users = USERS.clone().filter(|it| it.minor >= OLDEST);
        let found = users.clone().filter(|_| self.is_chosen());
        let is_misnamed = USERS.is_none() && env::var_os("ANABRANCH_PYTHON").is_some();
        let found = found.or_else(|| self.installed()).or(users).filter(|_| !is_misnamed);
        found.map(|it| it.program).ok_or_else(|| {
            let hint = "run `sudo apt-get install python3`, or set ANABRANCH_PYTHON to the program of a whole CPython"
                .to_owned();
            let name = if USERS.is_some() { format!("Python 3.{OLDEST} or later") } else { "Python".to_owned() };
            Error::MissingTool { name, hint }
        })
    }

    fn standard_library(&self) -> Result<Option<PathBuf>> {
        self.system_program().and_then(|_| self.stock()).map(|it| Some(it.library))
    }

    fn built_extensions(&self, script: &Script) -> Vec<PathBuf> {
        let files = walk::entries([vec![script.root.clone()], script.library_folders()].concat(), may_be_package);
        let fits = |name: &str| match name.split('.').collect::<Vec<_>>()[..] {
            [_, "so"] | [_, "abi3", "so"] => true,
            [_, tag, "so"] => tag.starts_with(&format!("cpython-3{}-", self.minor)),
            _ => false,
        };
        let named = files.iter().filter(|it| fits(&it.file_name().to_string_lossy())).map(|it| it.path());
        named.filter(|path| shared::is_library(path)).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// SQLite would make every run start later, so it is only there for code that names it.
    fn needs_optional(&self, places: &[PathBuf]) -> bool {
        let inside = walk::entries(places.to_vec(), may_be_package).into_iter().map(|it| it.path());
        let mut files = places.iter().cloned().chain(inside).filter(|it| it.extension().is_some_and(|it| it == "py"));
        files.any(|path| fs::read(path).is_ok_and(|it| String::from_utf8_lossy(&it).contains("sqlite3")))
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
    fn libraries(&self, _: &Path) -> Vec<PathBuf> {
        let mut folders: Vec<_> = env::split_paths(&env::var_os("PYTHONPATH").unwrap_or_default()).collect();
        let home = installation::environment();
        for site in home.iter().flat_map(|home| children(&home.join("lib"))).map(|it| it.join("site-packages")) {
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
            "import os; del os.environ['PYTHONHASHSEED']; os.environ.pop('LC_CTYPE', 0); \
             sys.path += [{}]; import _anabranch; _anabranch.inputs += eval(open({inputs:?}).read()); ",
            folders.map(|it| self.text(&it.to_string_lossy())).collect::<Vec<_>>().join(", ")
        );
        [vec!["-B".into(), "-Xutf8".into()], start(&set_up)].concat()
    }

    fn system_environment(&self) -> &'static [&'static str] {
        &["PYTHONHASHSEED=0"]
    }
}
