//! Lua 5.4: where it and its modules are, and how it is started.

mod notation;
mod recipe;

use crate::language::Notation;
use crate::{Language, Script};
use anabranch_toolchain::error::{At, Result};
use anabranch_toolchain::tools;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

/// Where the system's and LuaRocks's packages are.
const FOLDERS: [&str; 2] = ["/usr/local/share/lua/5.4", "/usr/share/lua/5.4"];

pub struct Lua;

fn templates(folder: &Path) -> [PathBuf; 2] {
    [folder.join("?.lua"), folder.join("?/init.lua")]
}

/// The code that sets where modules are found. `own` are the folders of ours.
fn set_paths(script: &Script, own: &[&Path]) -> String {
    let list = |paths: Vec<PathBuf>| {
        Lua.bytes(&paths.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect::<Vec<_>>().join(&b';'))
    };
    let own = own.iter().map(|folder| folder.join("?.lua"));
    let sources = own.chain(templates(&script.root)).chain(script.libraries.clone()).collect();
    let compiled = [script.root.clone()].into_iter().chain(Lua.extension_folders()).map(|it| it.join("?.so"));
    format!("package.path, package.cpath = {}, {}", list(sources), list(compiled.collect()))
}

/// The arguments that run `set_up` and then the driver.
fn start(set_up: &str, driver: &Path) -> Vec<OsString> {
    vec!["-E".into(), "-e".into(), set_up.into(), driver.join("anabranch_driver.lua").into()]
}

impl Language for Lua {
    fn name(&self) -> &'static str {
        "lua"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["lua"]
    }

    fn trial(&self) -> &'static str {
        "function half(x) assert(x) end"
    }

    fn system_program(&self) -> Result<PathBuf> {
        let program = tools::on_path("lua5.4").ok_or_else(|| tools::not_installed("Lua 5.4", "lua5.4"))?;
        fs::canonicalize(&program).at(&program)
    }

    fn libraries(&self, _: &Path) -> Vec<PathBuf> {
        let listed = env::var("LUA_PATH_5_4").or_else(|_| env::var("LUA_PATH")).unwrap_or_default();
        let listed = listed.split(';').filter(|it| it.contains('?')).filter_map(|it| std::path::absolute(it).ok());
        listed.chain(FOLDERS.iter().flat_map(|folder| templates(folder.as_ref()))).collect()
    }

    fn extension_folders(&self) -> Vec<PathBuf> {
        let ask = |program| tools::output(Command::new(program).args(["-E", "-e", "io.write(package.cpath)"]));
        let answer = self.system_program().and_then(ask).map(|it| it.stdout).unwrap_or_default();
        let templates = String::from_utf8_lossy(&answer).into_owned();
        let folders = templates.split(';').filter_map(|it| it.strip_suffix("/?.so")).map(PathBuf::from);
        folders.filter(|folder| folder.is_absolute() && folder.is_dir()).collect()
    }

    fn plain_arguments(&self, script: &Script, driver: &Path) -> Vec<OsString> {
        vec!["-e".into(), set_paths(script, &[driver]).into(), script.file.clone().into()]
    }

    fn driver_arguments(&self, script: &Script, driver: &Path) -> Vec<OsString> {
        start(&set_paths(script, &[driver]), driver)
    }

    fn system_arguments(&self, script: &Script, folders: [&Path; 2], inputs: &str) -> Vec<OsString> {
        start(
            &format!("{}; require('_anabranch').inputs = dofile({inputs:?})", set_paths(script, &folders)),
            folders[0],
        )
    }
}
