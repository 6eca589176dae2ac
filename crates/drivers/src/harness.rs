//! What was put around the user's code, and how it reads the inputs of a test.

use crate::Param;
use crate::flat::{self, Call, FUZZ_BYTES, FUZZ_TARGET, values};
use anabranch_results::{Input, Test};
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

    pub(crate) fn entry_of(&self, test: &Test) -> usize {
        self.entries.iter().position(|entry| test.function.as_ref() == Some(&entry.name)).unwrap_or(0)
    }

    pub(crate) fn flat(&self, entry: usize) -> Option<&Call> {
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
}
