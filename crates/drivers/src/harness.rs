//! What was put around the user's code, and how the tests of such a program look to the user.

use crate::flat::{self, Call, FUZZ_BYTES, FUZZ_TARGET, values};
use crate::nodes::{self, Node};
use crate::observed::{self, RESULT};
use crate::{Param, c, rust};
use anabranch_results::{Input, Outcome, Test, Value};
use serde::{Deserialize, Serialize};

/// The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Harness {
    /// Its call, if it makes only one and that is flat.
    pub(crate) call: Option<Call>,
    /// Otherwise, the calls that it can make.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Refusal>,
    /// In SV-COMP's tasks `abort` ends a run that is of no interest.
    pub abort_is_assumption: bool,
}

/// A function, a test or a sequence of calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// No other entry has it.
    pub name: String,
    /// What a call is spelled with. It is empty for a sequence, or for a harness that makes its own inputs.
    pub callee: String,
    pub bounds: String,
    pub notation: Notation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flat: Option<Call>,
    /// Some input must make it panic. If none does, this other entry makes the test of that bug.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub must_panic: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notation {
    #[default]
    C,
    Cxx,
    Rust,
}

/// A function that cannot be called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub name: String,
    /// What is in the way, and how to get round it.
    pub why: String,
}

impl Notation {
    fn value(self, value: &Value) -> String {
        if self == Self::Rust { rust::notation::value(value) } else { c::notation::value(self, value) }
    }
}

impl Harness {
    pub fn of_call(call: Call) -> Self {
        Self { call: Some(call), ..Self::default() }
    }

    /// The C of its `main`, if it calls a fuzz target.
    pub fn source_for_fuzz_target(&self) -> Option<String> {
        self.call.as_ref().filter(|_| self.is_of_fuzz_target()).map(flat::source::of_fuzz_target)
    }

    pub fn is_of_fuzz_target(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.function == FUZZ_TARGET)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn fits_tests_of(&self, other: &Self) -> bool {
        self.call == other.call && self.entries == other.entries
    }

    /// The `--param` of each parameter of its only call, if that is flat.
    pub fn params(&self) -> Option<Vec<Param>> {
        self.call.as_ref().filter(|_| !self.is_of_fuzz_target()).map(Call::params)
    }

    /// Whether we supply the program's `main`.
    pub fn has_call(&self) -> bool {
        self.call.is_some() || !self.entries.is_empty()
    }

    /// Those of its entries, or that of its only call.
    pub fn names(&self) -> Vec<String> {
        self.call.iter().map(|it| it.function.clone()).chain(self.entries.iter().map(|it| it.name.clone())).collect()
    }

    fn entry_of(&self, test: &Test) -> usize {
        self.entries.iter().position(|entry| test.function.as_ref() == Some(&entry.name)).unwrap_or(0)
    }

    fn flat(&self, entry: usize) -> Option<&Call> {
        self.call.as_ref().or_else(|| self.entries.get(entry)?.flat.as_ref())
    }

    /// The function and what each parameter gets. Each length that can grow has been doubled so many times.
    pub fn bounds(&self, entry: usize, doublings: u32) -> Option<String> {
        self.flat(entry).map(|call| call.bounds(doublings)).or_else(|| Some(self.entries.get(entry)?.bounds.clone()))
    }

    /// How often its bounds can be doubled before none grows any more.
    pub fn most_doublings(&self, entry: usize) -> u32 {
        (0..).take_while(|&count| self.bounds(entry, count) != self.bounds(entry, count + 1)).count() as u32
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

    /// Turns a test as the engine made it into one of the function: typed inputs, and what the harness has reported.
    pub fn present(&self, mut test: Test, entry: usize, report: Option<&[u8]>) -> Test {
        test.function = self.entries.get(entry).map(|it| it.name.clone());
        if let Some(call) = self.flat(entry) {
            test.inputs = values::typed(&call.arguments, &test.inputs).unwrap_or(test.inputs);
        } else if self.has_call() {
            test.choices = test.inputs.iter().filter(|it| !it.bytes().is_empty()).map(|it| it.value.clone()).collect();
            let node = |input: Input| Node::read(&input.name, input.bytes()).unwrap_or(Node::Leaf(input));
            test.inputs = nodes::values(test.inputs.into_iter().map(node));
        }
        if let (Outcome::Exit(_), Some(report)) = (&test.outcome, report.filter(|_| self.has_call())) {
            test.outcome = Outcome::Return(self.repr(&test, report));
            test.observed = Self::observed(report);
        }
        test
    }

    /// A flat call's report starts with the bytes of its result, which have no name.
    fn observed(report: &[u8]) -> Vec<Input> {
        nodes::report(report).into_iter().filter(|part| !part.name.is_empty()).collect()
    }

    /// The result in a report, as its language spells it.
    pub fn repr(&self, test: &Test, report: &[u8]) -> String {
        let (entry, parts) = (self.entry_of(test), nodes::report(report));
        if let Some((result, first)) = self.flat(entry).and_then(|call| call.result.as_ref()).zip(parts.first()) {
            return flat::notation::expression(result, first.bytes());
        }
        let results = parts.iter().filter(|part| part.name == RESULT);
        results.map(|part| self.notation(test).value(&part.value)).collect::<Vec<_>>().join(", ")
    }

    fn notation(&self, test: &Test) -> Notation {
        self.entries.get(self.entry_of(test)).map_or(Notation::C, |entry| entry.notation)
    }

    /// How the report of another run differs from what a test that returns claims, as a sentence without its full stop.
    pub fn disagreement(&self, test: &Test, report: &[u8]) -> Option<String> {
        let repr = self.repr(test, report);
        if let Outcome::Return(claimed) = &test.outcome
            && self.flat(self.entry_of(test)).is_some()
            && *claimed != repr
        {
            return Some(format!("the test claims the result {claimed}, but the native run returns {repr}"));
        }
        let found = Self::observed(report);
        let (place, claimed, found) = observed::difference("", &test.observed, &found)?;
        let [claimed, found] = [claimed, found].map(|value| self.notation(test).value(value));
        Some(match place.as_str() {
            RESULT => format!("the test claims the result {claimed}, but the native run returns {found}"),
            _ => format!("the test claims that `{place}` is {claimed} after the call, but the native run has {found}"),
        })
    }

    /// Each argument that the call may have written through, with what it leads to afterwards.
    pub fn written(&self, test: &Test) -> Vec<String> {
        let arguments = test.observed.iter().filter(|part| part.name != RESULT);
        arguments.map(|part| format!("{} = {}", part.name, self.notation(test).value(&part.value))).collect()
    }

    /// The test with its inputs as the harness reads them. `None` if they do not fit the parameters.
    pub fn encode(&self, test: &Test) -> Option<Test> {
        let entry = self.entry_of(test);
        let mut inputs = match self.flat(entry) {
            Some(call) => values::raw(&call.arguments, &test.inputs)?.0,
            None if self.has_call() => test.choices.iter().map(|it| Input::of("choice", it.clone())).collect(),
            None => test.inputs.clone(),
        };
        if self.entries.len() > 1 {
            inputs.insert(0, Input::new("function", (entry as u32).to_le_bytes()));
        }
        Some(Test { inputs, ..test.clone() })
    }

    /// The test's input that gives these bytes to the harness, or to the only buffer of its function.
    pub fn feed(&self, bytes: Vec<u8>) -> Input {
        Input::new(self.call.as_ref().and_then(|call| call.arguments.first()).map_or("", |it| &it.name), bytes)
    }

    /// Typed inputs as the harness reads them. `None` if they do not fit the parameters, or if those are not flat.
    pub fn raw(&self, inputs: &[Input]) -> Option<Vec<Input>> {
        match &self.call {
            Some(call) => Some(values::raw(&call.arguments, inputs)?.0),
            None => self.entries.is_empty().then(|| inputs.to_vec()),
        }
    }

    /// The `--param` that lets a fuzz target take so many bytes, if its default does not.
    pub fn widened_for(&self, length: usize) -> Option<Param> {
        u32::try_from(length).ok().filter(|&length| self.is_of_fuzz_target() && length > FUZZ_BYTES).map(Param::Bytes)
    }

    /// The test's call as its language spells it, and the inputs that are plain bytes and no part of it.
    pub fn call(&self, test: &Test) -> Option<(Vec<String>, Vec<Input>)> {
        let Some(call) = self.flat(self.entry_of(test)) else {
            let entry = self.entries.get(self.entry_of(test))?;
            let describe = if entry.notation == Notation::Rust { rust::notation::call } else { c::notation::call };
            return Some((describe(entry, &test.inputs), Vec::new()));
        };
        let (inputs, contents) = values::raw(&call.arguments, &test.inputs)?;
        let others = inputs.into_iter().filter(|input| input.name != values::RAW_NAME).collect();
        (contents.len() == call.arguments.len()).then(|| (vec![flat::notation::call(call, &contents)], others))
    }
}
