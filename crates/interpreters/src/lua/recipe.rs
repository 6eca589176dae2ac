//! How Lua is built.

use super::Lua;
use crate::language::Recipe;
use anabranch_toolchain::files;
use anabranch_toolchain::{error::Result, upstream};
use std::path::{Path, PathBuf};

impl Recipe for Lua {
    fn title(&self) -> &'static str {
        "Lua 5.4"
    }

    fn pins(&self) -> Vec<&'static str> {
        vec![upstream::LUA.sha256]
    }

    fn lay_out(&self, tree: &Path) -> Result<()> {
        upstream::LUA.unpack(tree, &["src"])
    }

    /// Our `main.c` includes `lua.c`.
    fn sources(&self, tree: &Path) -> Result<Vec<PathBuf>> {
        let files = files::files_under(tree)?.into_iter().filter_map(|it| Some(it.strip_prefix(tree).ok()?.to_owned()));
        let is_program = |path: &Path| path.ends_with("lua.c") || path.ends_with("luac.c");
        Ok(files.filter(|path| path.extension().is_some_and(|it| it == "c") && !is_program(path)).collect())
    }

    fn flags(&self, _: &Path) -> Vec<String> {
        ["-Isrc", "-D_GNU_SOURCE", "-DLUA_COMPAT_5_3", "-DLUA_USE_POSIX", "-DLUA_USE_JUMPTABLE=0"]
            .map(String::from)
            .into()
    }
}
