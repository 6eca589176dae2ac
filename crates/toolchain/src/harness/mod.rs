//! Programs that lack a `main` of the usual kind: one C function, a fuzz target, or a task in the style of SV-COMP.

mod debug_info;
mod notation;
mod parameters;
mod source;
mod types;
mod values;

pub use parameters::Param;

use crate::{
    Origin,
    error::{Error, Result},
    input::{Input, Kind},
    listing::Listing,
};
use anabranch_results::{Outcome, Test};
use parameters::Argument;
use serde::{Deserialize, Serialize};
use std::fs;
use types::{Signature, Type};

const FUZZ_TARGET: &str = "LLVMFuzzerTestOneInput";
const FUZZ_SET_UP: &str = "LLVMFuzzerInitialize";
/// The greatest size of a fuzz target's input, unless `--param` sets it.
const FUZZ_BYTES: u32 = 16;

/// In SV-COMP's tasks a call of one of these is the bug, whatever the function does.
const ERROR_FUNCTIONS: [&str; 2] = ["reach_error", "__VERIFIER_error"];
const ASSUMING_ABORT: &str = "assume_abort_if_not";

/// The names of the function under test, and of the program's own `main`, once the harness has taken its place.
const CALLEE: &str = "__anabranch_function";
const OWN_MAIN: &str = "__anabranch_main";

/// What was put around the user's code. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Harness {
    call: Option<Call>,
    abort_is_assumption: bool,
}

/// The one call that the harness's `main` makes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Call {
    function: String,
    arguments: Vec<Argument>,
    /// `None` for a fuzz target, whose tests end with an exit.
    result: Option<Type>,
    /// Whether the program defines [`FUZZ_SET_UP`].
    sets_up: bool,
}

/// A quick look at the files' bytes, which spares most programs a listing. Bitcode has its names in plain bytes.
pub(crate) fn may_be_needed(origin: &Origin, inputs: &[Input]) -> bool {
    let names = || ERROR_FUNCTIONS.iter().chain(&[FUZZ_TARGET, ASSUMING_ABORT]);
    let has_name = |bytes: &[u8]| names().any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some());
    origin.function.is_some()
        || !origin.params.is_empty()
        || inputs.iter().all(|input| input.kind != Kind::Rust)
            && origin.files.keys().any(|path| fs::read(path).is_ok_and(|bytes| has_name(&bytes)))
}

impl Harness {
    /// Chooses the harness for the program in `listings`, and edits them to suit it.
    pub(crate) fn fit(origin: &Origin, inputs: &[Input], listings: &mut [Listing]) -> Result<Self> {
        let defines = |name| listings.iter().any(|listing| listing.definition(name).is_some());
        let mentions = |name| listings.iter().any(|listing| listing.text().contains(&format!(" @{name}(")));
        let abort_is_assumption = ERROR_FUNCTIONS.into_iter().chain([ASSUMING_ABORT]).any(mentions);
        let sets_up = defines(FUZZ_SET_UP);
        let name = match origin.function.as_deref() {
            None if defines(FUZZ_TARGET) && !(defines("main") && origin.params.is_empty()) => Some(FUZZ_TARGET),
            None if !origin.params.is_empty() => {
                return Err(Error::Harness(format!("--param needs --function, or a program with {FUZZ_TARGET}")));
            }
            name => name,
        };

        let mut call = None;
        if let Some(name) = name {
            let home = find(name, inputs, listings)?;
            call = Some(Call::new(name, &listings[home], &origin.params, sets_up)?);
            listings.iter_mut().for_each(|listing| listing.set_aside("main", OWN_MAIN));
            listings[home].export(if name == "main" { OWN_MAIN } else { name }, CALLEE);
        }
        // A definition that fails an assertion is a bug as it stands. The runtime's takes the place of any other.
        for listing in listings {
            for error in ERROR_FUNCTIONS.into_iter().filter(|&error| name != Some(error)) {
                let fails = |body: &str| body.contains("@__assert_fail(") || body.contains("@__anabranch_fail(");
                if listing.definition(error).is_some_and(|body| !fails(body)) {
                    listing.replace(error, &format!("declare void @{error}()"));
                }
            }
        }
        Ok(Self { call, abort_is_assumption })
    }

    pub(crate) fn source(&self) -> Option<String> {
        self.call.as_ref().map(source::generate)
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn fits_tests_of(&self, other: &Self) -> bool {
        self.call == other.call
    }

    /// Whether we supply the program's `main`.
    pub fn has_call(&self) -> bool {
        self.call.is_some()
    }

    /// In SV-COMP's tasks `abort` ends a run that is of no interest.
    pub fn abort_is_assumption(&self) -> bool {
        self.abort_is_assumption
    }

    /// The function and what each parameter gets, in the words of `--param`: `parse(text: bytes:8, flags: int)`.
    pub fn bounds(&self) -> Option<String> {
        let call = self.call.as_ref()?;
        let arguments: Vec<_> = call.arguments.iter().map(|it| format!("{}: {}", it.name, it.param())).collect();
        Some(format!("{}({})", call.function, arguments.join(", ")))
    }

    /// Turns a test as the engine made it into one of the function: typed inputs, and what it returned.
    pub fn present(&self, mut test: Test, result: Option<&[u8]>) -> Test {
        if let Some(call) = &self.call {
            test.inputs = values::typed(&call.arguments, &test.inputs).unwrap_or(test.inputs);
            if let (Outcome::Exit(_), Some(repr)) = (&test.outcome, result.and_then(|bytes| self.repr(bytes))) {
                test.outcome = Outcome::Return(repr);
            }
        }
        test
    }

    /// The test with its inputs as the harness reads them. `None` if they do not fit the parameters.
    pub fn encode(&self, test: &Test) -> Option<Test> {
        let Some(call) = &self.call else { return Some(test.clone()) };
        let (inputs, _) = values::raw(&call.arguments, &test.inputs)?;
        Some(Test { inputs, ..test.clone() })
    }

    /// The raw inputs that give these bytes to the harness, or to the only buffer of its function, if they fit.
    pub fn feed(&self, bytes: Vec<u8>) -> Option<Vec<anabranch_results::Input>> {
        let name = self.call.as_ref().and_then(|call| call.arguments.first()).map_or("", |it| &it.name);
        let inputs = vec![anabranch_results::Input::new(name, bytes)];
        self.call.as_ref().map_or(Some(inputs.clone()), |call| Some(values::raw(&call.arguments, &inputs)?.0))
    }

    /// The `--param` that lets a fuzz target take so many bytes, if its default does not.
    pub fn widened_for(&self, length: usize) -> Option<Param> {
        let is_fuzz_target = self.call.as_ref().is_some_and(|call| call.function == FUZZ_TARGET);
        u32::try_from(length).ok().filter(|&length| is_fuzz_target && length > FUZZ_BYTES).map(Param::Bytes)
    }

    /// The result that has these bytes, as C spells it.
    pub(crate) fn repr(&self, bytes: &[u8]) -> Option<String> {
        let result = self.call.as_ref()?.result.as_ref()?;
        (bytes.len() == result.size()).then(|| notation::expression(result, bytes))
    }

    /// The test's call as C spells it, and the inputs that are no part of it.
    pub fn call(&self, test: &Test) -> Option<(String, Vec<anabranch_results::Input>)> {
        let call = self.call.as_ref()?;
        let (inputs, contents) = values::raw(&call.arguments, &test.inputs)?;
        let others = inputs.into_iter().filter(|input| input.name != values::RAW_NAME).collect();
        (contents.len() == call.arguments.len()).then(|| (notation::call(call, &contents), others))
    }
}

/// Which listing defines the function. One that is not static wins.
fn find(name: &str, inputs: &[Input], listings: &[Listing]) -> Result<usize> {
    let definitions = listings.iter().enumerate().filter_map(|(at, listing)| Some((at, listing.definition(name)?)));
    let found = definitions.min_by_key(|(_, definition)| definition.starts_with("define internal"));
    found.map(|(at, _)| at).ok_or_else(|| {
        let cure = if inputs.iter().any(|input| input.kind == Kind::Cxx) {
            "a C++ function needs `extern \"C\"`, or a harness"
        } else {
            "check its spelling, and name the file that defines it"
        };
        Error::Harness(format!("the program defines no function `{name}`; {cure}"))
    })
}

impl Call {
    fn new(name: &str, listing: &Listing, params: &[Param], sets_up: bool) -> Result<Self> {
        let refuse = |why| Error::Harness(format!("cannot call `{name}`: {why}"));
        let function = name.to_owned();
        if name == FUZZ_TARGET {
            let bytes = match params {
                [] => Param::Bytes(FUZZ_BYTES),
                [bytes @ (Param::Bytes(_) | Param::Str(_))] | [bytes @ Param::Bytes(_), Param::Int | Param::Length] => {
                    *bytes
                }
                _ => return Err(refuse("a fuzz target takes one `--param bytes:N`".into())),
            };
            let parameters = Signature::of_fuzz_target().parameters;
            let arguments = parameters::arguments(&parameters, &[bytes, Param::Length]).map_err(refuse)?;
            return Ok(Self { function, arguments, result: None, sets_up });
        }
        let header = listing.definition(name).and_then(|definition| definition.lines().next());
        if header.is_some_and(|header| header.contains("...)")) {
            return Err(refuse("it takes variable arguments; write a harness that passes some".into()));
        }
        let Signature { parameters, result } = debug_info::signature(listing, name).map_err(refuse)?;
        if let Some(what) = result.obstacle(true) {
            return Err(refuse(format!("its result has {what}; write a harness")));
        }
        let arguments = parameters::arguments(&parameters, params).map_err(refuse)?;
        Ok(Self { function, arguments, result: Some(result), sets_up: false })
    }
}
