//! Between the bytes that `support.c` makes symbolic and the typed inputs of a test.
//!
//! The name of such bytes is their kind, then `(` for an argument, `=` for one that is passed by keyword or else `:`,
//! and the input's own name. A text is four bytes that say how much shorter it is than it may be, and room for it.
//! The nodes around them, which give values their shapes, have names that start in the same way.

use crate::Script;
use anabranch_drivers::nodes::{self, Node};
use anabranch_drivers::{Description, Param};
use anabranch_results::{Input, Passing, Test, Value};

/// The kinds that are texts, each with the bytes of a character.
pub const TEXTS: [(&str, usize); 4] = [("bytes", 1), ("argument", 1), ("str", 1), ("unicode", 4)];

fn text(bytes: &[u8], width: usize) -> Option<&[u8]> {
    let (spare, room) = bytes.split_first_chunk()?;
    room.get(..room.len().saturating_sub(u32::from_le_bytes(*spare) as usize * width))
}

fn typed(kind: &str, bytes: &[u8]) -> Option<Value> {
    Some(match kind {
        "int" => {
            let number = i64::from_le_bytes(bytes.try_into().ok()?);
            Value::Int { negative: number < 0, magnitude: number.unsigned_abs().into() }
        }
        "wide" => Value::integer(i128::from_le_bytes(bytes.try_into().ok()?)),
        "bool" => Value::Bool(bytes.first()? & 1 == 1),
        "float" => Value::Float(u64::from_le_bytes(bytes.try_into().ok()?)),
        "bytes" | "argument" => Value::Bytes(text(bytes, 1)?.to_vec()),
        "str" => Value::Str(text(bytes, 1)?.to_vec()),
        "unicode" => {
            let letters = text(bytes, 4)?.as_chunks().0.iter().map(|&code| char::from_u32(u32::from_le_bytes(code)));
            Value::Str(letters.collect::<Option<String>>()?.into_bytes())
        }
        _ => return None,
    })
}

/// The length and the room of a text, or the bytes of a number.
fn raw(param: Param, value: &Value) -> Option<Vec<Vec<u8>>> {
    let text = |bytes: &[u8], most: u32, width: usize| {
        let spare = (most as usize * width).checked_sub(bytes.len())?;
        Some(vec![((spare / width) as u32).to_le_bytes().to_vec(), [bytes, &vec![0; spare]].concat()])
    };
    match (param, value) {
        (Param::Int, &Value::Int { negative, magnitude }) => {
            let number = i64::try_from(i128::try_from(magnitude).ok()? * if negative { -1 } else { 1 }).ok()?;
            Some(vec![number.to_le_bytes().to_vec()])
        }
        (Param::Bool, &Value::Bool(truth)) => Some(vec![vec![truth.into()]]),
        (Param::Float, Value::Float(bits)) => Some(vec![bits.to_le_bytes().to_vec()]),
        (Param::Bytes(most), Value::Bytes(bytes) | Value::Str(bytes)) => text(bytes, most, 1),
        (Param::Str(most), Value::Bytes(bytes) | Value::Str(bytes)) if bytes.is_ascii() => text(bytes, most, 1),
        (Param::Unicode(most), Value::Bytes(bytes) | Value::Str(bytes)) => {
            let codes = str::from_utf8(bytes).ok()?.chars().flat_map(|letter| u32::from(letter).to_le_bytes());
            text(&codes.collect::<Vec<_>>(), most, 4)
        }
        _ => None,
    }
}

/// Whether a test is repeated from its choices. Otherwise each of its inputs is one plain value.
pub fn has_choices(test: &Test) -> bool {
    test.inputs.iter().any(|it| matches!(it.value, Value::Composite(_) | Value::Null))
}

/// Moves the first sign of each name to `passed`.
fn take_passing(inputs: &mut [Input]) {
    for input in inputs.iter_mut().filter(|it| it.name.starts_with(['(', '=', ':'])) {
        input.passed = match input.name.remove(0) {
            '(' => Some(Passing::ByPosition),
            '=' => Some(Passing::ByKeyword),
            _ => None,
        };
        if let Value::Composite(composite) = &mut input.value {
            take_passing(&mut composite.parts);
        }
    }
}

/// What a driver's report says that the call has left in its arguments.
pub fn observed(report: &[u8]) -> Vec<Input> {
    #[derive(serde::Deserialize)]
    struct Report {
        observed: Vec<Input>,
    }
    serde_json::from_slice(report).map(|it: Report| it.observed).unwrap_or_default()
}

impl Script {
    /// Turns a test as the engine made it into one of the script. `least` is the least number of symbolic arguments,
    /// which a script that never looked at them has not made.
    pub fn present(&self, mut test: Test, least: usize, report: Option<&[u8]>) -> Test {
        test.args.drain(..test.args.iter().position(|word| word == b"--").map_or(0, |end| end + 1));
        let (concrete, mut all) = (test.args.len(), Vec::new());
        for input in std::mem::take(&mut test.inputs) {
            if let Some(node) = Node::read(&input.name, input.bytes()) {
                let number = input.bytes().iter().rev().fold(0, |high, &byte| high << 8 | i128::from(byte));
                test.choices.extend((!input.bytes().is_empty()).then(|| Value::integer(number)));
                all.push(node);
                continue;
            }
            let Some((kind, name)) = input.name.find(['(', '=', ':']).map(|end| input.name.split_at(end)) else {
                continue;
            };
            match typed(kind, input.bytes()) {
                Some(Value::Bytes(argument)) if kind == "argument" => test.args.push(argument),
                Some(value) => {
                    test.choices.push(value.clone());
                    all.push(Node::Leaf(Input::of(name, value)));
                }
                None => {}
            }
        }
        test.inputs = nodes::values(all);
        take_passing(&mut test.inputs);
        if !has_choices(&test) || !self.language.repeats_choices() {
            test.choices.clear();
        }
        test.observed = report.map(observed).unwrap_or_default();
        test.args.resize(test.args.len().max(concrete + least), Vec::new());
        test
    }

    /// The bytes that give the function these arguments, if `--param` has named their types and they fit.
    pub fn encode(&self, inputs: &[Input]) -> Option<Vec<Input>> {
        let parts = Description::plain(&self.params)
            .ok()?
            .into_iter()
            .zip(inputs)
            .map(|(param, input)| raw(param, &input.value));
        let parts: Vec<_> = parts.collect::<Option<_>>().filter(|_| inputs.len() == self.params.len())?;
        Some(parts.concat().into_iter().map(|bytes| Input::new("", bytes)).collect())
    }

    pub fn has_params(&self) -> bool {
        !self.params.is_empty()
    }
}
