//! One input of a test: a symbolic object of a harness, or a parameter of the function under test.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    #[serde(flatten)]
    pub value: Value,
    /// How a script's function gets it, if it is one of its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed: Option<Passing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Passing {
    ByPosition,
    ByKeyword,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub enum Value {
    Bytes(Vec<u8>),
    /// Without a terminator.
    Str(Vec<u8>),
    /// The sign and the magnitude, which between them hold every signed and unsigned number of 128 bits.
    Int {
        negative: bool,
        magnitude: u128,
    },
    Bool(bool),
    /// The bits of a double.
    Float(u64),
    /// The bits of a float, inside a composite.
    Single(u32),
    Char(u32),
    Null,
    /// A part of what a function has left behind that cannot be read, or that differs from run to run.
    Unknown,
    Composite(Composite),
}

/// A value that has a name in its language, parts, or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Composite {
    pub form: Form,
    /// The name of the type, the constant or the function.
    pub of: String,
    /// Those that have only a position have an empty name.
    pub parts: Vec<Input>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Constant,
    List,
    /// Its parts are lists of a key and a value.
    Map,
    Record,
    Pointer,
    /// A call with its arguments.
    Call,
    /// An object that a library has made. Its parts are the call of a constructor, and the calls that have followed.
    Object,
}

impl Value {
    pub fn composite(form: Form, of: impl Into<String>, parts: Vec<Input>) -> Self {
        Self::Composite(Composite { form, of: of.into(), parts })
    }

    pub fn constant(name: impl Into<String>) -> Self {
        Self::composite(Form::Constant, name, Vec::new())
    }

    pub fn integer(number: i128) -> Self {
        Self::Int { negative: number < 0, magnitude: number.unsigned_abs() }
    }
}

impl Input {
    pub fn of(name: impl Into<String>, value: Value) -> Self {
        Self { name: name.into(), value, passed: None }
    }

    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), value: Value::Bytes(bytes.into()), passed: None }
    }

    /// Empty for a number, whose bytes depend on its parameter's type.
    pub fn bytes(&self) -> &[u8] {
        match &self.value {
            Value::Bytes(bytes) | Value::Str(bytes) => bytes,
            _ => &[],
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Stored {
    Bytes {
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
    Str {
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
    Int {
        value: Number,
    },
    Bool {
        value: bool,
    },
    Float {
        value: Number,
        /// Which NaN it is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        bits: Option<String>,
    },
    Single {
        value: Number,
        bits: String,
    },
    Char {
        value: u32,
    },
    Null,
    Unknown,
    Composite {
        form: Form,
        of: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        parts: Vec<Input>,
    },
}

/// What JSON's readers cannot take as a number is text: an integer beyond 64 bits, an infinity or a NaN.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Number {
    Plain(serde_json::Number),
    Text(String),
}

impl Number {
    fn of_float(float: f64) -> Self {
        serde_json::Number::from_f64(float).map_or_else(|| Self::Text(float.to_string().to_lowercase()), Self::Plain)
    }

    fn text(self) -> String {
        match self {
            Self::Plain(number) => number.to_string(),
            Self::Text(text) => text,
        }
    }
}

impl From<Value> for Stored {
    fn from(value: Value) -> Self {
        match value {
            Value::Bytes(hex) => Self::Bytes { hex },
            Value::Str(hex) => Self::Str { hex },
            Value::Bool(value) => Self::Bool { value },
            Value::Int { negative, magnitude } => {
                let text = format!("{}{magnitude}", if negative { "-" } else { "" });
                let plain = text.parse::<i64>().map(Into::into).or_else(|_| text.parse::<u64>().map(Into::into));
                Self::Int { value: plain.map_or(Number::Text(text), Number::Plain) }
            }
            Value::Float(bits) => {
                let float = f64::from_bits(bits);
                Self::Float { value: Number::of_float(float), bits: float.is_nan().then(|| format!("{bits:016x}")) }
            }
            Value::Single(bits) => {
                Self::Single { value: Number::of_float(f32::from_bits(bits).into()), bits: format!("{bits:08x}") }
            }
            Value::Char(value) => Self::Char { value },
            Value::Null => Self::Null,
            Value::Unknown => Self::Unknown,
            Value::Composite(Composite { form, of, parts }) => Self::Composite { form, of, parts },
        }
    }
}

impl TryFrom<Stored> for Value {
    type Error = Box<dyn std::error::Error>;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        Ok(match stored {
            Stored::Bytes { hex } => Self::Bytes(hex),
            Stored::Str { hex } => Self::Str(hex),
            Stored::Bool { value } => Self::Bool(value),
            Stored::Single { bits, .. } => Self::Single(u32::from_str_radix(&bits, 16)?),
            Stored::Char { value } => Self::Char(value),
            Stored::Null => Self::Null,
            Stored::Unknown => Self::Unknown,
            Stored::Composite { form, of, parts } => Self::composite(form, of, parts),
            Stored::Int { value } => {
                let text = value.text();
                let digits = text.strip_prefix('-');
                Self::Int { negative: digits.is_some(), magnitude: digits.unwrap_or(&text).parse()? }
            }
            Stored::Float { bits: Some(bits), .. } => Self::Float(u64::from_str_radix(&bits, 16)?),
            Stored::Float { value, bits: None } => Self::Float(value.text().parse::<f64>()?.to_bits()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_is_read_as_it_was_written() {
        let mixed = (1..2000_u64).map(|step| step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let edges = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, -f64::NAN, f64::MAX, 5e-324].map(f64::to_bits);
        let floats = mixed.chain(edges).map(Value::Float);
        let magnitudes = [1, 1 << 63, (1 << 63) + 1, u64::MAX.into(), 1 << 64, u128::MAX];
        let integers = magnitudes.map(|magnitude| [true, false].map(|negative| Value::Int { negative, magnitude }));
        let parts = [Value::Single(0x7fc0_0001), Value::Char(0xe9), Value::Null].map(|it| Input::of("", it));
        for value in floats.chain(integers.concat()).chain([Value::composite(Form::List, "tuple", parts.into())]) {
            let input = Input { name: "x".into(), value, passed: None };
            assert_eq!(serde_json::from_str::<Input>(&serde_json::to_string(&input).unwrap()).unwrap(), input);
        }
    }
}
