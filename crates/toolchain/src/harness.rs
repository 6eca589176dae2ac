//! Programs that lack a `main` of the usual kind: functions of C or C++, a fuzz target, or a task in the style of SV-COMP. This
//! chooses their harness, and edits them to suit it.

use crate::error::{At, Error, Result};
use crate::input::{Input, Kind};
use crate::sources::Sources;
use crate::textual_ir::TextualIr;
use crate::tools::{self, Tool};
use anabranch_drivers::c::{Plan, Program};
use anabranch_drivers::declarations::Declarations;
use anabranch_drivers::{CALLEE, Call, Description, FUZZ_SET_UP, FUZZ_TARGET, Harness, Wanted};
use std::{collections::BTreeMap, fs};

/// In SV-COMP's tasks a call of one of these is the bug, whatever the function does.
const ERROR_FUNCTIONS: [&str; 2] = ["reach_error", "__VERIFIER_error"];
const ASSUMING_ABORT: &str = "assume_abort_if_not";
/// The name of the program's own `main`, once the harness has taken its place.
pub const OWN_MAIN: &str = "__anabranch_main";

/// A quick look at the files' bytes, which spares most programs textual IR. Bitcode has its names in plain bytes.
pub fn may_be_needed(sources: &Sources, inputs: &[Input]) -> bool {
    let names = || ERROR_FUNCTIONS.iter().chain(&[FUZZ_TARGET, ASSUMING_ABORT]);
    let has_name = |bytes: &[u8]| names().any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some());
    if let Some(rust) = inputs.iter().find(|input| input.kind == Kind::Rust) {
        return rust.calls.is_none()
            && (!sources.params.is_empty() || memchr::memmem::find(&rust.bytes, FUZZ_TARGET.as_bytes()).is_some());
    }
    sources.wanted().has_calls()
        || !sources.params.is_empty()
        || sources.files.keys().any(|path| fs::read(path).is_ok_and(|bytes| has_name(&bytes)))
}

/// A harness, with what it takes to build it.
#[derive(Default)]
pub struct Fitted {
    pub harness: Harness,
    /// The C of its `main`.
    pub main: Option<String>,
    /// What is added to the end of a source in C++, by the number of the input.
    pub additions: BTreeMap<usize, String>,
    pub plan: Option<Plan>,
}

/// Refuses a harness that would read the tests of a run in another way than they were made.
pub fn check_fit(harness: &Harness, sources: &Sources) -> Result<()> {
    let changed = "the function under test, or its types, have changed since the run; run that again";
    if harness.fits_tests_of(&sources.harness) { Ok(()) } else { Err(Error::Harness(changed.into())) }
}

/// `whole` gives an input with the inline and static functions that nothing calls.
pub fn choose(
    sources: &Sources,
    inputs: &[Input],
    modules: &mut [TextualIr],
    whole: impl Fn(usize) -> Option<TextualIr>,
) -> Result<Fitted> {
    let defines = |name| modules.iter().any(|ir| ir.definition(name).is_some());
    let mentions = |name| modules.iter().any(|ir| ir.text().contains(&format!(" @{name}(")));
    let abort_is_assumption = ERROR_FUNCTIONS.into_iter().chain([ASSUMING_ABORT]).any(mentions);
    // The name of a Rust function has been used already.
    let has_calls = sources.wanted().has_calls() && inputs.iter().all(|input| input.kind != Kind::Rust);
    let is_fuzzed = match has_calls {
        true => sources.function.as_deref() == Some(FUZZ_TARGET),
        false => !(defines("main") && sources.params.is_empty()),
    };
    let mut fitted = if is_fuzzed && defines(FUZZ_TARGET) {
        let call =
            Description::plain(&sources.params).and_then(|params| Call::of_fuzz_target(&params, defines(FUZZ_SET_UP)));
        let harness =
            Harness::of_call(call.map_err(|why| Error::Harness(format!("cannot call `{FUZZ_TARGET}`: {why}")))?);
        modules
            .iter_mut()
            .filter(|ir| ir.definition(FUZZ_TARGET).is_some())
            .take(1)
            .for_each(|ir| ir.export(FUZZ_TARGET, CALLEE));
        Fitted { main: harness.source_for_fuzz_target(), harness, ..Fitted::default() }
    } else if has_calls {
        let plan = plan(sources, inputs, modules, whole)?;
        let Program { main, additions, aliases } = plan.program();
        for (unit, symbol, alias) in aliases {
            modules[unit].export(if symbol == "main" { OWN_MAIN } else { &symbol }, &alias);
        }
        Fitted { harness: plan.harness(), main: Some(main), additions, plan: Some(plan) }
    } else if !sources.params.is_empty() {
        return Err(Error::Harness(format!("--param needs --function, or a program with {FUZZ_TARGET}")));
    } else {
        Fitted::default()
    };
    fitted.harness.abort_is_assumption = abort_is_assumption;
    Ok(fitted)
}

/// Makes room for the harness in one input.
pub fn edit(sources: &Sources, harness: &Harness, ir: &mut TextualIr) {
    if harness.has_call() {
        ir.set_aside("main", OWN_MAIN);
    }
    // A definition that fails an assertion is a bug as it stands. The runtime's takes the place of any other.
    for error in ERROR_FUNCTIONS.into_iter().filter(|&error| sources.function.as_deref() != Some(error)) {
        let fails = |body: &str| body.contains("@__assert_fail(") || body.contains("@__anabranch_fail(");
        if ir.definition(error).is_some_and(|body| !fails(body)) {
            ir.replace(error, &format!("declare void @{error}()"));
        }
    }
}

fn plan(
    sources: &Sources,
    inputs: &[Input],
    modules: &mut [TextualIr],
    whole: impl Fn(usize) -> Option<TextualIr>,
) -> Result<Plan> {
    let (wanted, is_cxx) = (sources.wanted(), inputs.iter().map(|input| input.kind == Kind::Cxx).collect::<Vec<_>>());
    let name = wanted.function.unwrap_or_default();
    let read = |modules: &[TextualIr]| {
        let mut all = Declarations::default();
        for (unit, ir) in modules.iter().enumerate().filter(|it| !inputs[it.0].kind.is_machine_code()) {
            all.append(declarations(is_cxx[unit].then(|| whole(unit)).flatten().as_ref().unwrap_or(ir), name)?, unit);
        }
        Ok::<_, Error>(all)
    };
    for name in wanted.function.into_iter().chain(wanted.calling.constructors.iter().map(String::as_str)) {
        let mut sources = (0..modules.len()).filter(|&unit| inputs[unit].kind == Kind::C);
        if modules.iter().all(|ir| ir.definition(name).is_none())
            && let Some((unit, ir)) =
                sources.find_map(|unit| Some((unit, whole(unit).filter(|ir| ir.definition(name).is_some())?)))
        {
            modules[unit] = ir;
        }
    }
    let plan = Plan::new(read(modules)?, &is_cxx, wanted);
    // The tests of a stored run keep the arguments that they had, whatever would be inferred now.
    match sources
        .harness
        .params()
        .filter(|_| !plan.as_ref().is_ok_and(|it| it.harness().fits_tests_of(&sources.harness)))
    {
        Some(params) => {
            let params: Vec<_> = params.into_iter().map(Description::Plain).collect();
            Plan::new(read(modules)?, &is_cxx, Wanted { params: &params, ..wanted }).or(plan)
        }
        None => plan,
    }
    .map_err(Error::Harness)
}

/// The user's functions in a module as LLVM reads them, and the one with this symbol in any case.
fn declarations(module: &TextualIr, symbol: &str) -> Result<Declarations> {
    let file = tempfile::NamedTempFile::new().at(std::env::temp_dir())?;
    module.write(file.path())?;
    let (step, mut translator) = ("reading the functions' types", Tool::Translator.command()?);
    let answer = tools::run_step(step, translator.args(["--declarations", symbol]).arg(file.path()))?;
    serde_json::from_slice(&answer.stdout).map_err(|error| Error::fault(step, error))
}
