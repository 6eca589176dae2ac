//! How the tests of a generated harness look to the user, and whether another run agrees with one.

use crate::flat::{self, values};
use crate::nodes::{self, Node};
use crate::observed::{self, RESULT};
use crate::{Harness, Notation, c, rust};
use anabranch_results::{Input, Outcome, Test, Value};

impl Notation {
    fn value(self, value: &Value) -> String {
        if self == Self::Rust { rust::notation::value(value) } else { c::notation::value(self, value) }
    }
}

impl Harness {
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
