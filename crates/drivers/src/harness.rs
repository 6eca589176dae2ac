//! What was put around the user's code, and how the tests of such a program look to the user.

use crate::call::{Call, FUZZ_BYTES, FUZZ_TARGET};
use crate::parameters::{self, Argument, ArgumentKind};
use crate::{Param, notation, source, values};
use anabranch_results::{Input, Outcome, Test};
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
    /// Each length has been doubled so many times.
    pub fn bounds(&self, doublings: u32) -> Option<String> {
        let call = self.call.as_ref()?;
        let describe = |(at, argument): (usize, &Argument)| {
            let mut grown = argument.clone();
            if let ArgumentKind::Slice { most, .. } | ArgumentKind::Text { most, .. } = &mut grown.kind {
                *most = (*most << doublings).min(parameters::longest(&call.arguments, at));
            }
            format!("{}: {}", grown.name, grown.param())
        };
        let arguments: Vec<_> = call.arguments.iter().enumerate().map(describe).collect();
        Some(format!("{}({})", call.function, arguments.join(", ")))
    }

    /// How often its bounds can be doubled before none grows any more.
    pub fn most_doublings(&self) -> u32 {
        (0..).take_while(|&count| self.bounds(count) != self.bounds(count + 1)).count() as u32
    }

    /// Whether no argument of these typed inputs is longer than its bound.
    pub fn is_within_bounds(&self, inputs: &[Input]) -> bool {
        let Some((call, (_, contents))) =
            self.call.as_ref().and_then(|it| Some((it, values::raw(&it.arguments, inputs)?)))
        else {
            return true;
        };
        call.arguments
            .iter()
            .zip(contents)
            .all(|(it, bytes)| it.kind.most().is_none_or(|most| bytes.len() <= most * it.ty.size()))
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
        Some(Test { inputs: self.raw(&test.inputs)?, ..test.clone() })
    }

    /// The test's input that gives these bytes to the harness, or to the only buffer of its function.
    pub fn feed(&self, bytes: Vec<u8>) -> Input {
        Input::new(self.call.as_ref().and_then(|call| call.arguments.first()).map_or("", |it| &it.name), bytes)
    }

    /// Inputs as the harness reads them. `None` if they do not fit the parameters.
    pub fn raw(&self, inputs: &[Input]) -> Option<Vec<Input>> {
        self.call.as_ref().map_or(Some(inputs.to_vec()), |call| Some(values::raw(&call.arguments, inputs)?.0))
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
    pub fn call(&self, test: &Test) -> Option<(String, Vec<Input>)> {
        let call = self.call.as_ref()?;
        let (inputs, contents) = values::raw(&call.arguments, &test.inputs)?;
        let others = inputs.into_iter().filter(|input| input.name != values::RAW_NAME).collect();
        (contents.len() == call.arguments.len()).then(|| (notation::call(call, &contents), others))
    }
}
