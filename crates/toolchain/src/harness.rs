//! Programs that lack a `main` of the usual kind: one C function, a fuzz target, or a task in the style of SV-COMP. This
//! chooses their harness, and edits them to suit it.

use crate::error::{At, Error, Result};
use crate::input::{Input, Kind};
use crate::sources::Sources;
use crate::textual_ir::TextualIr;
use crate::tools::{self, Tool};
use anabranch_drivers::types::Signature;
use anabranch_drivers::{CALLEE, Call, FUZZ_SET_UP, FUZZ_TARGET, Harness};
use std::fs;

/// In SV-COMP's tasks a call of one of these is the bug, whatever the function does.
const ERROR_FUNCTIONS: [&str; 2] = ["reach_error", "__VERIFIER_error"];
const ASSUMING_ABORT: &str = "assume_abort_if_not";
/// The name of the program's own `main`, once the harness has taken its place.
const OWN_MAIN: &str = "__anabranch_main";

/// A quick look at the files' bytes, which spares most programs textual IR. Bitcode has its names in plain bytes.
pub fn may_be_needed(sources: &Sources, inputs: &[Input]) -> bool {
    let names = || ERROR_FUNCTIONS.iter().chain(&[FUZZ_TARGET, ASSUMING_ABORT]);
    let has_name = |bytes: &[u8]| names().any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some());
    sources.function.is_some()
        || !sources.params.is_empty()
        || inputs.iter().all(|input| input.kind != Kind::Rust)
            && sources.files.keys().any(|path| fs::read(path).is_ok_and(|bytes| has_name(&bytes)))
}

pub fn fit(sources: &Sources, inputs: &[Input], modules: &mut [TextualIr]) -> Result<Harness> {
    let defines = |name| modules.iter().any(|ir| ir.definition(name).is_some());
    let mentions = |name| modules.iter().any(|ir| ir.text().contains(&format!(" @{name}(")));
    let abort_is_assumption = ERROR_FUNCTIONS.into_iter().chain([ASSUMING_ABORT]).any(mentions);
    let sets_up = defines(FUZZ_SET_UP);
    let name = match sources.function.as_deref() {
        None if defines(FUZZ_TARGET) && !(defines("main") && sources.params.is_empty()) => Some(FUZZ_TARGET),
        None if !sources.params.is_empty() => {
            return Err(Error::Harness(format!("--param needs --function, or a program with {FUZZ_TARGET}")));
        }
        name => name,
    };

    let mut call = None;
    if let Some(name) = name {
        let home = find(name, inputs, modules)?;
        let made = match name {
            FUZZ_TARGET => Call::of_fuzz_target(&sources.params, sets_up),
            _ => signature(&modules[home], name)?.and_then(|it| Call::of_function(name, it, &sources.params)),
        };
        call = Some(made.map_err(|why| Error::Harness(format!("cannot call `{name}`: {why}")))?);
        modules.iter_mut().for_each(|ir| ir.set_aside("main", OWN_MAIN));
        modules[home].export(if name == "main" { OWN_MAIN } else { name }, CALLEE);
    }
    // A definition that fails an assertion is a bug as it stands. The runtime's takes the place of any other.
    for ir in modules {
        for error in ERROR_FUNCTIONS.into_iter().filter(|&error| name != Some(error)) {
            let fails = |body: &str| body.contains("@__assert_fail(") || body.contains("@__anabranch_fail(");
            if ir.definition(error).is_some_and(|body| !fails(body)) {
                ir.replace(error, &format!("declare void @{error}()"));
            }
        }
    }
    Ok(Harness::new(call, abort_is_assumption))
}

/// Which textual IR defines the function. One that is not static wins.
fn find(name: &str, inputs: &[Input], modules: &[TextualIr]) -> Result<usize> {
    let definitions = modules.iter().enumerate().filter_map(|(at, ir)| Some((at, ir.definition(name)?)));
    let found = definitions.min_by_key(|(_, definition)| definition.starts_with("define internal"));
    found.map(|(at, _)| at).ok_or_else(|| {
        let hint = if inputs.iter().any(|input| input.kind == Kind::Cxx) {
            "a C++ function needs `extern \"C\"`, or a harness"
        } else {
            "check its spelling, and name the file that defines it"
        };
        Error::Harness(format!("the program defines no function `{name}`; {hint}"))
    })
}

/// The function's types as LLVM reads them, or what is in the way of calling it.
fn signature(module: &TextualIr, name: &str) -> Result<std::result::Result<Signature, String>> {
    let file = tempfile::NamedTempFile::new().at(std::env::temp_dir())?;
    module.write(file.path())?;
    let mut translator = Tool::Translator.command()?;
    let answer =
        tools::run_step("reading a function's types", translator.args(["--signature", name]).arg(file.path()))?;
    serde_json::from_slice(&answer.stdout).map_err(|error| Error::fault("reading a function's types", error))
}
