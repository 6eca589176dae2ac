//! Compares what a test claims that its call leaves behind with what another run has left.
//!
//! Only the engine knows where a block ends and which bytes are initialised. So a claim may have parts that are unknown,
//! and what it has behind a pointer is the start of what a native run shows there.

use anabranch_results::{Form, Input, Value};

/// The name of the part that is a call's result.
pub const RESULT: &str = "return";

/// The first part that differs: its path, the claim, and the other run's value.
pub fn difference<'a>(path: &str, claimed: &'a [Input], found: &'a [Input]) -> Option<(String, &'a Value, &'a Value)> {
    claimed.iter().enumerate().find_map(|(at, claim)| {
        let place = match (path, claim.name.as_str()) {
            ("", name) => name.to_owned(),
            (_, "") if matches!(claim.value, Value::Bytes(_)) => path.to_owned(),
            (_, "") => format!("{path}[{at}]"),
            (_, name) => format!("{path}.{name}"),
        };
        let other = found.get(at).map_or(&Value::Unknown, |it| &it.value);
        let is_same = match (&claim.value, other) {
            (Value::Composite(a), Value::Composite(b))
                if a.form == b.form
                    && a.form != Form::Constant
                    && (a.form == Form::Pointer || a.parts.len() == b.parts.len()) =>
            {
                return difference(&place, &a.parts, &b.parts);
            }
            (Value::Unknown, _) => true,
            (Value::Bytes(a), Value::Bytes(b)) => b.starts_with(a),
            (&Value::Float(a), &Value::Float(b)) if f64::from_bits(a).is_nan() => f64::from_bits(b).is_nan(),
            (&Value::Single(a), &Value::Single(b)) if f32::from_bits(a).is_nan() => f32::from_bits(b).is_nan(),
            (a, b) => a == b,
        };
        (!is_same).then_some((place, &claim.value, other))
    })
}
