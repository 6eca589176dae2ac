//! How CPython is built. Its own `configure` and `make` would take minutes more, and always find the same.

use super::Python;
use crate::build;
use crate::language::Recipe;
use anabranch_toolchain::files;
use anabranch_toolchain::{error::Result, tools, upstream::Source};
use std::{
    path::{Path, PathBuf},
    process::Command,
};

const ZLIB: Source = Source {
    name: "zlib",
    release: "bookworm",
    url: "https://zlib.net/fossils/zlib-1.2.13.tar.gz",
    sha256: "b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30",
    repacked: Some("71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1"),
};

/// For its copy of SQLite 3.41 as one file. SQLite's own source would need Tcl to make that.
const FOSSIL: Source = Source {
    name: "fossil",
    release: "bookworm",
    url: "https://fossil-scm.org/home/tarball/version-2.21/fossil-src-2.21.tar.gz",
    sha256: "195faf0b20c101834a809979d0a9cdf04a0dcbae1fdabae792c9db900b73bda0",
    repacked: Some("be63439cc08bec72aeb8ed8c240ef9b3e7ce7916e786ef6c55491d86daf02c5b"),
};

/// Beside those of the files `modules`. A name that ends in a slash stands for the C files of that folder.
const CORE: [&str; 11] = [
    "Objects/",
    "Parser/",
    "Parser/lexer/",
    "Parser/tokenizer/",
    "Python/",
    "zlib/",
    "Modules/config.c",
    "Modules/gcmodule.c",
    "Modules/getbuildinfo.c",
    "Modules/getpath.c",
    "Modules/main.c",
];

/// The starts of the names of those that are for other systems, are programs, or are the input of a generator.
const UNWANTED: [&str; 9] =
    ["dup2", "dynload_", "emscripten", "frozenmain", "bench", "winconsole", "gz", "bytecodes", "optimizer_bytecodes"];

/// What Debian's SQLite has beyond the defaults, as far as programs commonly use it.
const SQLITE_FLAGS: [&str; 7] = [
    "-O1",
    "-DSQLITE_OMIT_LOAD_EXTENSION",
    "-DSQLITE_ENABLE_MATH_FUNCTIONS",
    "-DSQLITE_ENABLE_FTS4",
    "-DSQLITE_ENABLE_FTS5",
    "-DSQLITE_ENABLE_RTREE",
    "-DSQLITE_DEFAULT_LOOKASIDE=0,0",
];

const FLAGS: [&str; 22] = [
    "-I.",
    "-std=c11",
    "-IInclude",
    "-IInclude/internal",
    "-IModules/expat",
    "-IModules/_decimal/libmpdec",
    "-Izlib",
    "-DPLATFORM=\"linux\"",
    "-DMULTIARCH=\"x86_64-linux-gnu\"",
    "-DABIFLAGS=\"\"",
    "-DEXEC_PREFIX=\"/usr\"",
    "-DPY_HAVE_SERIALIZE_API",
    "-IModules/_hacl/include",
    "-Iextsrc",
    "-DVPATH=\"\"",
    "-DPLATLIBDIR=\"lib\"",
    "-DPYTHONPATH=\"\"",
    "-DUSE_ZLIB_CRC32",
    // The portable variants of libmpdec and expat.
    "-DCONFIG_64",
    "-DANSI",
    "-DHAVE_UINT128_T",
    "-DHAVE_EXPAT_CONFIG_H",
];

/// The sources that some names stand for.
fn expand(tree: &Path, names: impl Iterator<Item = String>) -> Vec<PathBuf> {
    let is_wanted = |it: &String| it.ends_with(".c") && !UNWANTED.iter().any(|start| it.starts_with(start));
    let each = |name: String| match name.ends_with('/') {
        true => {
            let files = std::fs::read_dir(tree.join(&name)).into_iter().flatten().flatten();
            let files = files.filter_map(|it| it.file_name().into_string().ok()).filter(is_wanted);
            files.map(|file| Path::new(&name).join(file)).collect()
        }
        false => vec![name.into()],
    };
    names.flat_map(each).collect()
}

impl Python {
    /// The name of each module, and its sources in `Modules/`.
    fn modules(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let own = build::file(&format!("python/versions/{}/modules", self.version()));
        build::file("python/modules").lines().chain(own.lines()).filter_map(|line| line.split_once(' '))
    }

    fn stock_command(&self) -> Result<Command> {
        let mut python = Command::new(self.stock()?.program);
        python.args(["-I", "-B"]);
        Ok(python)
    }
}

impl Recipe for Python {
    fn title(&self) -> &'static str {
        self.title
    }

    fn folder(&self) -> &'static str {
        "python"
    }

    fn version(&self) -> &'static str {
        self.title.trim_start_matches("Python ")
    }

    fn upstream(&self) -> Vec<&'static Source> {
        vec![self.source, &ZLIB, &FOSSIL]
    }

    fn lay_out(&self, tree: &Path) -> Result<()> {
        let mut python = self.stock_command()?;
        let parts =
            ["Include", "Lib", "Makefile.pre.in", "Modules", "Objects", "Parser", "Programs", "Python", "Tools"];
        self.source.unpack(tree, &parts)?;
        ZLIB.unpack(&tree.join("zlib"), &["*.[ch]"])?;
        python.current_dir(tree).arg("-c").arg(build::file("python/freeze.py"));
        tools::run_step("freezing Python's modules", &mut python)?;
        ["Lib", "Tools"].into_iter().for_each(|part| drop(std::fs::remove_dir_all(tree.join(part))));

        let features = build::file("python/features").split_whitespace().map(|it| format!("#define HAVE_{it} 1\n"));
        files::write(&tree.join("ours/features_of_musl.h"), features.collect::<String>())?;
        let names = || self.modules().map(|(name, _)| name).chain(["_anabranch"]);
        let declarations: String = names().map(|name| format!("PyObject *PyInit_{name}(void);\n")).collect();
        let entries: String = names().map(|name| format!("{{\"{name}\", PyInit_{name}}},\n")).collect();
        let table = files::read_text(&tree.join("Modules/config.c.in"))?
            .replace("/* -- ADDMODULE MARKER 1 -- */", &declarations)
            .replace("/* -- ADDMODULE MARKER 2 -- */", &entries);
        files::write(&tree.join("Modules/config.c"), table)
    }

    fn sources(&self, tree: &Path) -> Result<Vec<PathBuf>> {
        let listed =
            self.modules().flat_map(|(_, sources)| sources.split(' ')).map(|source| format!("Modules/{source}"));
        Ok(expand(tree, listed.chain(CORE.map(String::from))))
    }

    fn lay_out_optional(&self, tree: &Path) -> Result<Vec<PathBuf>> {
        FOSSIL.unpack(tree, &["extsrc/sqlite3.[ch]"])?;
        Ok(expand(tree, ["extsrc/sqlite3.c", "Modules/_sqlite/"].map(String::from).into_iter()))
    }

    fn flags(&self, source: &Path) -> Vec<String> {
        let is_module = source.starts_with("Modules") && !CORE.iter().any(|name| source == Path::new(name));
        let role = if is_module { "-DPy_BUILD_CORE_BUILTIN" } else { "-DPy_BUILD_CORE" };
        // The name means something else in expat.
        let prefix = source.ends_with("getpath.c").then_some("-DPREFIX=\"/usr\"");
        let of_sqlite = SQLITE_FLAGS.into_iter().filter(|_| source.starts_with("extsrc"));
        let flags = FLAGS.into_iter().chain([role]).chain(prefix).chain(of_sqlite).map(String::from);
        flags.chain([format!("-DVERSION=\"{}\"", self.version())]).collect()
    }

    /// Compiling the driver in the engine would take longer than starting the interpreter.
    fn finish(&self, driver: &Path) -> Result<()> {
        let mut python = self.stock_command()?;
        python.args(["-m", "compileall", "-q", "--invalidation-mode=unchecked-hash"]).arg(driver);
        tools::run_step("compiling Python's driver", &mut python).map(drop)
    }
}
