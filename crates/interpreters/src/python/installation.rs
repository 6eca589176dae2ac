//! The installations of CPython on this machine: the one that the user's environment asks for, and one of each of our versions.

use super::Python;
use crate::system::prefix_of;
use anabranch_toolchain::cache::{CacheArea, Key};
use anabranch_toolchain::error::{At, Error, Result};
use anabranch_toolchain::tools::{self, Tool};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

#[derive(Clone)]
pub struct Installation {
    pub program: PathBuf,
    /// 11 for Python 3.11.
    pub minor: u32,
    /// The folder of its standard library.
    pub library: PathBuf,
}

/// The folder of the active virtual or conda environment.
pub fn environment() -> Option<PathBuf> {
    ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().find_map(env::var_os).map(PathBuf::from)
}

/// That of `ANABRANCH_PYTHON`, or of the active environment, or else `python3`.
pub static USERS: LazyLock<Option<Installation>> = LazyLock::new(|| {
    if let Some(named) = env::var_os("ANABRANCH_PYTHON") {
        return Installation::ask(Path::new(&named));
    }
    let active = environment().and_then(|folder| Installation::of(&folder.join("bin/python3")));
    active.or_else(|| Installation::of(&tools::on_path("python3")?))
});

impl Installation {
    /// The path of a program usually tells all, and that is quicker than to ask.
    fn of(program: &Path) -> Option<Self> {
        let real = program.canonicalize().ok()?;
        let (name, mut start) = (real.file_name()?.to_str()?, [0; 4]);
        std::io::Read::read_exact(&mut fs::File::open(&real).ok()?, &mut start).ok()?;
        let library = prefix_of(&real).join("lib").join(name);
        match name.strip_prefix("python3.").and_then(|it| it.parse().ok()) {
            Some(minor) if start == *b"\x7fELF" && library.join("json").is_dir() => {
                Some(Self { program: real, minor, library })
            }
            _ => Self::ask(program),
        }
    }

    /// A program may be a script that chooses the real one.
    fn ask(program: &Path) -> Option<Self> {
        let question = "import os, sys; assert sys.implementation.name == 'cpython'; \
            print(sys.version_info[1], getattr(sys, '_base_executable', sys.executable), os.path.dirname(os.__file__), sep='\\0', end='')";
        let answer = tools::output(Command::new(program).args(["-I", "-S", "-c", question])).ok()?.stdout;
        let mut parts = answer.split(|&byte| byte == 0).map(OsStr::from_bytes);
        let minor = parts.next()?.to_str()?.parse().ok()?;
        let mut path = || Path::new(parts.next()?).canonicalize().ok();
        Some(Self { minor, program: path()?, library: path().filter(|it| it.join("json").is_dir())? })
    }
}

impl Python {
    /// One of exactly this version.
    pub(super) fn installed(&self) -> Option<Installation> {
        let name = format!("python3.{}", self.minor);
        let others = [Some(Path::new("/usr/bin").join(&name)), tools::on_path(&name)].into_iter().flatten();
        USERS.clone().into_iter().chain(others.filter_map(|it| Installation::of(&it))).find(|it| it.minor == self.minor)
    }

    /// Our interpreter reads the standard library of this one, which also freezes its modules. It is built if there is none.
    pub(super) fn stock(&self) -> Result<Installation> {
        if let Some(installed) = self.installed() {
            return Ok(installed);
        }
        let entry =
            CacheArea::STOCK_INTERPRETERS.entry(Key::default().bytes(self.source.sha256), |it| self.build_stock(it))?;
        Installation::of(&entry.join(format!("bin/python3.{}", self.minor)))
            .ok_or_else(|| Error::fault("building Python", "it does not start"))
    }

    fn build_stock(&self, prefix: &Path) -> Result<()> {
        let make = tools::on_path("make")
            .or_else(|| tools::beside_llvm("make"))
            .ok_or_else(|| tools::not_installed("make", "make"))?;
        eprintln!("Building the standard library of {}, which is not installed (only this once)", self.title);
        let tree = tempfile::tempdir_in(prefix).at(prefix)?;
        self.source.unpack(tree.path(), &[])?;
        fs::remove_dir_all(tree.path().join("Lib/test")).at(tree.path())?;
        let step = |command: &mut Command| {
            command
                .current_dir(&tree)
                .env("CC", Tool::Clang.path()?)
                .env("OPT", "-O0 -w -DNDEBUG")
                .env_remove("CFLAGS");
            tools::run_step("building Python", command.env_remove("PYTHONPATH").env_remove("PYTHONHOME")).map(drop)
        };
        let options = ["./configure", "--disable-test-modules", "--without-ensurepip", "--without-static-libpython"];
        step(Command::new("sh").args(options).arg("--prefix").arg(prefix).env("AR", Tool::Archiver.path()?))?;
        step(Command::new(&make).arg(format!("-j{}", std::thread::available_parallelism().map_or(1, usize::from))))?;
        step(Command::new(&make).args(["altinstall", "COMPILEALL_OPTS=-j0 -q"]))
    }
}
