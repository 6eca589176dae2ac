//! How CPython is built. Its own `configure` and `make` would take minutes more, and always find the same.

use super::Python;
use crate::language::Recipe;
use crate::{Language, build};
use anabranch_toolchain::files;
use anabranch_toolchain::{error::Result, tools, upstream};
use std::{
    path::{Path, PathBuf},
    process::Command,
};

/// Beside those of the file `modules`. A name that ends in a slash stands for the C files of that folder.
const CORE: [&str; 9] = [
    "Objects/",
    "Parser/",
    "Python/",
    "zlib/",
    "Modules/config.c",
    "Modules/gcmodule.c",
    "Modules/getbuildinfo.c",
    "Modules/getpath.c",
    "Modules/main.c",
];

/// The starts of the names of those that are for other systems, or are programs.
const UNWANTED: [&str; 7] = ["dup2", "dynload_", "emscripten", "frozenmain", "bench", "winconsole", "gz"];

const FLAGS: [&str; 19] = [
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
    "-DVERSION=\"3.11\"",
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

/// The name of each module, and its sources in `Modules/`.
fn modules() -> impl Iterator<Item = (&'static str, &'static str)> {
    build::file("python/modules").lines().filter_map(|line| line.split_once(' '))
}

fn system_python() -> Result<Command> {
    let mut python = Command::new(Python.system_program()?);
    python.args(["-I", "-B"]);
    Ok(python)
}

impl Recipe for Python {
    fn title(&self) -> &'static str {
        "Python 3.11"
    }

    fn pins(&self) -> Vec<&'static str> {
        vec![upstream::PYTHON.sha256, upstream::ZLIB.sha256]
    }

    fn lay_out(&self, tree: &Path) -> Result<()> {
        let mut python = system_python()?;
        let parts =
            ["Include", "Lib", "Makefile.pre.in", "Modules", "Objects", "Parser", "Programs", "Python", "Tools"];
        upstream::PYTHON.unpack(tree, &parts)?;
        upstream::ZLIB.unpack(&tree.join("zlib"), &["*.[ch]"])?;
        python.current_dir(tree).arg("-c").arg(build::file("python/freeze.py"));
        tools::run_step("freezing Python's modules", &mut python)?;
        ["Lib", "Tools"].into_iter().for_each(|part| drop(std::fs::remove_dir_all(tree.join(part))));

        let features = build::file("python/features").split_whitespace().map(|it| format!("#define HAVE_{it} 1\n"));
        files::write(&tree.join("ours/features_of_musl.h"), features.collect::<String>())?;
        let names = || modules().map(|(name, _)| name).chain(["_anabranch"]);
        let declarations: String = names().map(|name| format!("PyObject *PyInit_{name}(void);\n")).collect();
        let entries: String = names().map(|name| format!("{{\"{name}\", PyInit_{name}}},\n")).collect();
        let table = files::read_text(&tree.join("Modules/config.c.in"))?
            .replace("/* -- ADDMODULE MARKER 1 -- */", &declarations)
            .replace("/* -- ADDMODULE MARKER 2 -- */", &entries);
        files::write(&tree.join("Modules/config.c"), table)
    }

    fn sources(&self, tree: &Path) -> Result<Vec<PathBuf>> {
        let listed = modules().flat_map(|(_, sources)| sources.split(' ')).map(|source| format!("Modules/{source}"));
        let mut sources = Vec::new();
        for name in listed.chain(CORE.map(String::from)) {
            if !name.ends_with('/') {
                sources.push(name.into());
                continue;
            }
            let folder = tree.join(&name);
            let inside = files::files_under(&folder)?.into_iter().filter(|path| path.parent() == Some(&folder));
            let names = inside.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
            let is_wanted = |it: &String| it.ends_with(".c") && !UNWANTED.iter().any(|start| it.starts_with(start));
            sources.extend(names.filter(is_wanted).map(|file| Path::new(&name).join(file)));
        }
        Ok(sources)
    }

    fn flags(&self, source: &Path) -> Vec<String> {
        let is_module = source.starts_with("Modules") && !CORE.iter().any(|name| source == Path::new(name));
        let role = if is_module { "-DPy_BUILD_CORE_BUILTIN" } else { "-DPy_BUILD_CORE" };
        // The name means something else in expat.
        let prefix = source.ends_with("getpath.c").then_some("-DPREFIX=\"/usr\"");
        FLAGS.into_iter().chain([role]).chain(prefix).map(String::from).collect()
    }

    /// Compiling the driver in the engine would take longer than starting the interpreter.
    fn finish(&self, driver: &Path) -> Result<()> {
        let mut python = system_python()?;
        python.args(["-m", "compileall", "-q", "--invalidation-mode=unchecked-hash"]).arg(driver);
        tools::run_step("compiling Python's driver", &mut python).map(drop)
    }
}
