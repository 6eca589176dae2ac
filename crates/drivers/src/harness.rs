//! What was put around the user's code, and how the tests of such a program look to the user.

use crate::call::{Call, FUZZ_BYTES, FUZZ_TARGET};
use crate::{Param, notation, source, values};
use anabranch_results::{Outcome, Test};
use serde::{Deserialize, Serialize};

/// The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Harness {
    call: Option<Call>,
    abort_is_assumption: bool,
}

impl Harness {
    pub fn new(call: Option<Call>, abort_is_assumption: bool) -> Self {
        Self { call, abort_is_assumption }
    }

    /// The C of its `main`, if it has one.
    pub fn source(&self) -> Option<String> {
        self.call.as_ref().map(source::generate)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn fits_tests_of(&self, other: &Self) -> bool {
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
    pub fn repr(&self, bytes: &[u8]) -> Option<String> {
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
