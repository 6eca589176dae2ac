//! What the literals of all languages share.

use anabranch_results::quote::is_printable;
use anabranch_results::{Input, Passing, Value};

/// One character within double quotes. `other` spells those that have no short form.
pub fn escape(code: u32, other: impl Fn(u32) -> String) -> String {
    match char::from_u32(code) {
        Some(letter @ ('"' | '\\')) => format!("\\{letter}"),
        Some('\n') => r"\n".to_owned(),
        Some('\r') => r"\r".to_owned(),
        Some('\t') => r"\t".to_owned(),
        Some(letter) if u8::try_from(code).is_ok_and(is_printable) => letter.to_string(),
        _ => other(code),
    }
}

pub fn integer(negative: bool, magnitude: u128) -> String {
    format!("{}{magnitude}", if negative { "-" } else { "" })
}

/// `special` spells infinity and NaN. It gets the sign, and whether the value is NaN.
pub fn float(bits: u64, special: impl Fn(&str, bool) -> String) -> String {
    let (float, sign) = (f64::from_bits(bits), if bits >> 63 == 1 { "-" } else { "" });
    if float.is_finite() { format!("{float:?}") } else { special(sign, float.is_nan()) }
}

/// Those of the inputs that are passed, as they stand in a call.
pub fn arguments(inputs: &[Input], spell: &dyn Fn(&Value) -> String) -> String {
    let each = |input: &Input| match input.passed? {
        Passing::ByPosition => Some(spell(&input.value)),
        Passing::ByKeyword => Some(format!("{}={}", input.name, spell(&input.value))),
    };
    inputs.iter().filter_map(each).collect::<Vec<_>>().join(", ")
}

pub fn list(parts: &[Input], spell: impl Fn(&Input) -> String) -> String {
    parts.iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// The key and the value of a map's part.
pub fn pair(part: &Input) -> [&Value; 2] {
    let parts = if let Value::Composite(pair) = &part.value { &pair.parts[..] } else { &[] };
    [0, 1].map(|at| parts.get(at).map_or(&Value::Null, |it| &it.value))
}
