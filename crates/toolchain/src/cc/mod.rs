//! `anabranch cc` and `anabranch c++`: compilers for existing builds, whose programs run natively and can also be explored.

mod arguments;
mod library;

use crate::{
    c_library::CLibrary,
    compile,
    cxx::with_headers,
    embedded,
    error::{At, Error, Result},
    exemptions,
    link::{self, Item},
    linker_flags, machine_code, makefile, shared, tools,
};
use arguments::{Arguments, Part};
use std::{env, ffi::OsString, path::Path, process::Command};

/// Acts as `cc` with these arguments, which leave out the program's name, and returns the exit status.
pub fn cc(arguments: &[OsString]) -> u8 {
    drive(arguments, false)
}

/// The same as `c++`, which takes a `.c` file for C++ too.
pub fn cxx(arguments: &[OsString]) -> u8 {
    drive(arguments, true)
}

fn drive(arguments: &[OsString], as_cxx: bool) -> u8 {
    match run(arguments, as_cxx) {
        Ok(()) => return 0,
        Err(Error::Rejected(message)) if message.is_empty() => {}
        Err(Error::Rejected(message)) => eprintln!("{message}"),
        Err(error) => eprintln!("anabranch {}: {error}", if as_cxx { "c++" } else { "cc" }),
    }
    1
}

fn run(words: &[OsString], as_cxx: bool) -> Result<()> {
    let arguments = Arguments::parse(words)?;
    let runtime = CLibrary::get()?;
    let clang = |flags: &[OsString]| {
        let mode = as_cxx.then(|| "--driver-mode=g++".into());
        let flags: Vec<OsString> = mode.into_iter().chain(flags.iter().cloned()).collect();
        clang(&runtime, &if as_cxx || arguments.has_cxx { with_headers(flags)? } else { flags })
    };
    let compile = |words: &[OsString]| {
        let marks = exemptions_in(&runtime, words, &clang)?;
        run_clang(clang(words)?.args(marks))
    };
    if !arguments.links {
        return if words.iter().any(|word| word == "-c") { compile(words) } else { run_clang(&mut clang(words)?) };
    }
    let scratch = tempfile::tempdir().at(env::temp_dir())?;
    let mut items = Vec::new();
    for (index, part) in arguments.parts.iter().enumerate() {
        items.push(match part {
            Part::Ready(item) => item.clone(),
            Part::Library(name) => Item::File(arguments.find_library(name)?),
            Part::Source(path, language) => {
                let object = scratch.path().join(format!("{index}.o"));
                let own = ["-c".into(), "-x".into(), language.clone(), path.into(), "-o".into(), object.clone().into()];
                compile(&[&arguments.flags[..], &own].concat())?;
                Item::File(object)
            }
        });
    }
    let output = arguments.output.as_deref().unwrap_or(Path::new("a.out"));
    let redirects = !linker_flags::redirections(&items)?.is_empty();
    if arguments.is_shared && redirects {
        return Err(Error::Rejected(
            "anabranch cc: --wrap and --defsym are not supported with -shared; give them to the program".into(),
        ));
    } else if arguments.is_shared {
        return library::link(&items, scratch.path(), output);
    }
    let items = shared::expand(&items, scratch.path())?;
    let native_items = [items.clone(), main_for_fuzz_target(&items, scratch.path(), &clang)?].concat();
    let (executable, module) = (scratch.path().join("executable"), scratch.path().join("module"));
    let (engine_items, parts) = machine_code::separate(&runtime, &items, &Default::default(), scratch.path())?;
    let warnings = tools::in_parallel(&[true, false], |&native| match native {
        true => link::executable(&runtime, &native_items, &executable),
        false if link::opens_libraries(&items) => {
            link::module_without_runtime(&engine_items, &module).map(|()| String::new())
        }
        false => link::module(&runtime, &engine_items, &module).map(|()| String::new()),
    })?;
    warnings.iter().filter(|it| !it.is_empty()).for_each(|it| eprintln!("{it}"));
    embedded::embed(&executable, &module, &parts, output)
}

/// If the items have a fuzz target, a `main` for it that is linked unless they have their own.
fn main_for_fuzz_target(
    items: &[Item],
    scratch: &Path,
    clang: &impl Fn(&[OsString]) -> Result<Command>,
) -> Result<Vec<Item>> {
    let names_target =
        |bytes: Vec<u8>| memchr::memmem::find(&bytes, anabranch_drivers::FUZZ_TARGET.as_bytes()).is_some();
    if !items.iter().any(|item| matches!(item, Item::File(path) if std::fs::read(path).is_ok_and(names_target))) {
        return Ok(Vec::new());
    }
    let (source, object) = (scratch.join("fuzz_main.c"), scratch.join("fuzz_main.o"));
    crate::files::write(&source, include_str!("fuzz_main.c"))?;
    tools::run_step("compiling main", clang(&[])?.args(["-c", "-xc"]).arg(source).arg("-o").arg(&object))?;
    Ok(vec![Item::Flag("--start-lib".into()), Item::File(object), Item::Flag("--end-lib".into())])
}

/// The flags that mark the functions with `no_sanitize`, for a compilation with these words.
fn exemptions_in(
    runtime: &CLibrary,
    words: &[OsString],
    clang: &(impl Fn(&[OsString]) -> Result<Command> + Sync),
) -> Result<Vec<String>> {
    let Some(words) = arguments::without_outputs(words)? else { return Ok(Vec::new()) };
    let rule = tools::output(clang(&words)?.args(["-M", "-MT", "_"]))?.stdout;
    let files = makefile::prerequisites(&rule).into_iter().filter(|file| !runtime.holds(file));
    exemptions::marks(files, || clang(&words))
}

/// Builds ask for `-O2` by habit, and an optimiser may remove a bug, so it is off unless the user insists.
fn clang(runtime: &CLibrary, flags: &[OsString]) -> Result<Command> {
    let mut clang = compile::clang_with_runtime(runtime, flags, &[])?;
    // Debian's headers of Python include others from the system's folders.
    if flags.iter().any(|flag| Path::new(flag.to_string_lossy().trim_start_matches("-I")).join("Python.h").is_file()) {
        clang.arg("-idirafter").arg(crate::installed::library_headers()?);
    }
    if env::var_os("ANABRANCH_CC_OPTIMIZE").is_none_or(|value| value != "1") {
        clang.arg("-O0");
    }
    Ok(clang)
}

/// clang has our standard streams, so it has said all that there is to say.
fn run_clang(clang: &mut Command) -> Result<()> {
    let status = clang.status().at(clang.get_program())?;
    if status.success() { Ok(()) } else { Err(Error::Rejected(String::new())) }
}
