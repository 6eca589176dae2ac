//! Where a script's modules are on this machine.

use super::{Language, Script, literals};
use crate::error::{Error, Result};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// Where Debian's and LuaRocks's packages are.
const LUA_FOLDERS: [&str; 2] = ["/usr/local/share/lua/5.4", "/usr/share/lua/5.4"];
const LUA_EXTENSIONS: [&str; 3] = ["/usr/local/lib/lua/5.4", "/usr/lib/x86_64-linux-gnu/lua/5.4", "/usr/lib/lua/5.4"];

/// The folder that a script is imported from, and its name there.
pub fn home(language: Language, file: &Path) -> (PathBuf, String) {
    let mut names = vec![file.file_stem().unwrap_or_default()];
    let mut root = file.parent().unwrap_or(file);
    while language == Language::Python
        && root.join("__init__.py").is_file()
        && let Some((name, above)) = root.file_name().zip(root.parent())
    {
        names.retain(|&name| name != "__init__");
        names.insert(0, name);
        root = above;
    }
    (root.to_owned(), names.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("."))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn lua_templates(folder: &Path) -> [PathBuf; 2] {
    [folder.join("?.lua"), folder.join("?/init.lua")]
}

/// What the environment names, and the active virtual environment.
pub fn libraries(language: Language) -> Vec<PathBuf> {
    if language == Language::Lua {
        let listed = env::var("LUA_PATH_5_4").or_else(|_| env::var("LUA_PATH")).unwrap_or_default();
        let listed = listed.split(';').filter(|it| it.contains('?')).filter_map(|it| std::path::absolute(it).ok());
        return listed.chain(LUA_FOLDERS.iter().flat_map(|folder| lua_templates(folder.as_ref()))).collect();
    }
    let mut folders: Vec<_> = env::split_paths(&env::var_os("PYTHONPATH").unwrap_or_default()).collect();
    let home = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().find_map(env::var_os);
    for site in home.iter().flat_map(|home| children(&Path::new(home).join("lib"))).map(|it| it.join("site-packages")) {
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

/// Where compiled modules are. The interpreter cannot load them, but names the one that a script asks for.
pub fn extensions(language: Language) -> Vec<PathBuf> {
    let folders = LUA_EXTENSIONS.iter().map(PathBuf::from);
    folders.filter(|folder| language == Language::Lua && folder.is_dir()).collect()
}

impl Script {
    pub(super) fn library_folders(&self) -> Vec<PathBuf> {
        let is_plain = |path: &&Path| !path.as_os_str().as_encoded_bytes().contains(&b'?');
        let folders = self.libraries.iter().filter_map(|path| path.ancestors().find(is_plain));
        let mut folders: Vec<_> = folders.filter(|folder| folder.is_dir()).map(Path::to_owned).collect();
        folders.dedup();
        folders
    }

    /// Lua code that sets where modules are found. `own` are the folders of ours.
    pub(super) fn lua_paths(&self, own: &[&Path]) -> String {
        let list = |paths: Vec<PathBuf>| {
            let paths: Vec<_> = paths.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect();
            literals::lua_string(&paths.join(&b';'))
        };
        let own = own.iter().map(|folder| folder.join("?.lua"));
        let sources = own.chain(lua_templates(&self.root)).chain(self.libraries.clone()).collect();
        let compiled = [self.root.clone()].into_iter().chain(extensions(Language::Lua)).map(|it| it.join("?.so"));
        format!("package.path, package.cpath = {}, {}", list(sources), list(compiled.collect()))
    }

    /// The file and the folder of a module, as far as they exist, each with what ends the start of a path in it.
    pub(super) fn places_of(&self, module: &str, folders: &[PathBuf]) -> Result<Vec<(PathBuf, &'static str)>> {
        let places = |folder: &PathBuf| {
            let path = folder.join(module.replace('.', "/"));
            let file =
                Some(path.with_extension(self.language.extension())).filter(|it| it.is_file()).map(|it| (it, ""));
            file.into_iter().chain(path.is_dir().then_some((path, "/"))).collect::<Vec<_>>()
        };
        let found = [&self.root].into_iter().chain(folders).map(places).find(|it| !it.is_empty());
        found.ok_or_else(|| {
            Error::Harness(format!("--cover names `{module}`, which is no module that the script can find"))
        })
    }
}
