//! Values and calls as a Rust programmer would write them.

use crate::Entry;
use anabranch_results::{Composite, Form, Input, Value};

fn list(parts: &[Input]) -> String {
    parts.iter().map(|it| value(&it.value)).collect::<Vec<_>>().join(", ")
}

fn float(number: f64, ty: &str, text: String) -> String {
    let name = if number.is_nan() {
        "NAN"
    } else if number < 0.0 {
        "NEG_INFINITY"
    } else {
        "INFINITY"
    };
    if number.is_finite() { text } else { format!("{ty}::{name}") }
}

pub fn value(it: &Value) -> String {
    match it {
        Value::Bytes(bytes) => format!("{bytes:?}"),
        Value::Str(bytes) => format!("{:?}", String::from_utf8_lossy(bytes)),
        Value::Int { negative, magnitude } => format!("{}{magnitude}", if *negative { "-" } else { "" }),
        Value::Bool(truth) => truth.to_string(),
        &Value::Float(bits) => float(f64::from_bits(bits), "f64", format!("{:?}", f64::from_bits(bits))),
        &Value::Single(bits) => float(f32::from_bits(bits).into(), "f32", format!("{:?}", f32::from_bits(bits))),
        &Value::Char(code) => format!("{:?}", char::from_u32(code).unwrap_or_default()),
        Value::Null => "None".to_owned(),
        Value::Unknown => "_".to_owned(),
        Value::Composite(composite) => self::composite(composite),
    }
}

fn composite(Composite { form, of, parts }: &Composite) -> String {
    match (form, of.as_str(), &parts[..]) {
        (Form::Constant, ..) => of.clone(),
        (Form::Pointer, "&" | "&mut ", _) => format!("{of}{}", list(parts)),
        (Form::Pointer | Form::Call, ..) => format!("{of}({})", list(parts)),
        (Form::Record, ..) => {
            let fields: Vec<_> = parts.iter().map(|it| format!("{}: {}", it.name, value(&it.value))).collect();
            format!("{of} {{ {} }}", fields.join(", "))
        }
        (Form::Object, _, [first, rest @ ..]) => {
            // The name of a constructor's part is the call that unwraps its result.
            let made = value(&first.value) + &first.name;
            let calls: String = rest.iter().map(|it| format!("let _ = it.{}; ", value(&it.value))).collect();
            if calls.is_empty() { made } else { format!("{{ let mut it = {made}; {calls}it }}") }
        }
        (_, "tuple", [one]) => format!("({},)", value(&one.value)),
        (_, "tuple", _) => format!("({})", list(parts)),
        (_, "" | "vec!", [Input { value: Value::Bytes(bytes), .. }]) => format!("{of}{bytes:?}"),
        (_, "" | "vec!", _) => format!("{of}[{}]", list(parts)),
        _ => format!("{of}::from([{}])", list(parts)),
    }
}

/// The call, or else each value that a harness has asked for.
pub fn call(entry: &Entry, inputs: &[Input]) -> Vec<String> {
    if !entry.callee.is_empty() {
        return vec![format!("{}({})", entry.callee, list(inputs))];
    }
    let values = inputs
        .iter()
        .map(|it| format!("{} = {}", if it.name.is_empty() { "any()" } else { &it.name }, value(&it.value)));
    [format!("{}()", entry.name)].into_iter().chain(values).collect()
}
