//! `export --format c` and `--format rust`: tests that build with the code under test, and with nothing of ours.

use super::export::compiled;
use crate::Error;
use anabranch_drivers::c::Export;
use anabranch_drivers::rust::{self, Crate, Subject};
use anabranch_results::{Reader, Test};
use anabranch_toolchain::files::way;
use anabranch_toolchain::{Sources, cxx, prepare, standalone};
use std::path::Path;

fn is_rust(input: &Path) -> bool {
    input.is_dir() || input.extension().is_some_and(|it| it == "rs" || it == "toml")
}

fn relative(sources: &Sources, home: &Path, path: &Path) -> String {
    let path = sources.folder.join(path);
    let way = way(home, &path.canonicalize().unwrap_or(path));
    way.strip_prefix(".").unwrap_or(&way).to_string_lossy().into_owned()
}

/// `home` is the folder of the file `output`.
pub fn in_c(reader: &Reader, tests: &[Test], home: &Path, output: &Path) -> Result<String, Error> {
    let (sources, run) = (compiled(reader, "c")?.sources, reader.run());
    if sources.inputs.iter().any(|it| is_rust(&sources.folder.join(it))) {
        return Err(Error::input("this run needs --format rust"));
    } else if tests.is_empty() {
        return Err(Error::input("the run has no test to export"));
    }
    let is_cxx = sources.inputs.iter().any(|it| cxx::is_source(it));
    let calls_functions = sources.harness.has_call() && !sources.harness.is_of_fuzz_target();
    let plan = calls_functions.then(|| prepare::plan(&sources)).transpose().map_err(Error::toolchain)?.flatten();
    let locate = |path: &str| relative(&sources, home, Path::new(path));
    let inputs: Vec<_> = sources.inputs.iter().map(|it| relative(&sources, home, it)).collect();
    let relocate =
        |flag: &String| flag.strip_prefix("-I").map_or(flag.clone(), |folder| format!("-I./{}", locate(folder)));
    let interface = standalone::interface(&sources, home).map_err(Error::toolchain)?;
    let export = Export {
        harness: &sources.harness,
        plan: plan.as_ref(),
        program: &run.name,
        environment: &run.environment,
        file: &output.file_name().unwrap_or_default().to_string_lossy(),
        inputs: &inputs,
        compiler_flags: &sources.compiler_flags.iter().map(relocate).collect::<Vec<_>>(),
        locate: &locate,
        interface,
        is_cxx,
    };
    export.text(tests).map_err(Error::input)
}

pub fn in_rust(reader: &Reader, tests: &[Test], home: &Path) -> Result<String, Error> {
    let sources = compiled(reader, "rust")?.sources;
    let input = sources.inputs.iter().map(|it| sources.folder.join(it)).find(|it| is_rust(it));
    let input = input.ok_or_else(|| Error::input("--format rust is for a run of Rust; use --format c"))?;
    let (path, is_file) = (relative(&sources, home, &input), input.extension().is_some_and(|it| it == "rs"));
    let manifest = if input.is_dir() { input.join("Cargo.toml") } else { input.clone() };
    let (root, library) = match is_file {
        true => (input, None),
        false => {
            anabranch_toolchain::rust_library(&sources.folder, &manifest, &sources.rust).map_err(Error::toolchain)?
        }
    };
    let source = Crate::scan(&root)
        .ok_or_else(|| Error::input(format!("{} cannot be read as Rust; restore it", root.display())))?;
    let subject =
        if is_file { Subject::File(&path) } else { library.as_deref().map_or(Subject::Inside, Subject::Library) };
    rust::export(&source, &sources.harness, subject, tests).map_err(Error::input)
}
