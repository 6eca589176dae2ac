//! How Lua is built.

use super::Lua;
use crate::language::Recipe;
use anabranch_toolchain::files;
use anabranch_toolchain::{error::Result, upstream::Source};
use std::path::{Path, PathBuf};

const LUA: Source = Source {
    name: "lua5.4",
    release: "bookworm",
    url: "https://www.lua.org/ftp/lua-5.4.4.tar.gz",
    sha256: "164c7849653b80ae67bec4b7473b884bf5cc8d2dca05653475ec2ed27b9ebf61",
    repacked: None,
};

impl Recipe for Lua {
    fn title(&self) -> &'static str {
        "Lua 5.4"
    }

    fn folder(&self) -> &'static str {
        "lua"
    }

    fn upstream(&self) -> Vec<&'static Source> {
        vec![&LUA]
    }

    fn lay_out(&self, tree: &Path) -> Result<()> {
        LUA.unpack(tree, &["src"])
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
