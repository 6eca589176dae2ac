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
}

impl Input {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), value: Value::Bytes(bytes.into()), passed: None }
    }

    /// Empty for a number, whose bytes depend on its parameter's type.
    pub fn bytes(&self) -> &[u8] {
        match &self.value {
            Value::Bytes(bytes) | Value::Str(bytes) => bytes,
            Value::Int { .. } | Value::Bool(_) | Value::Float(_) => &[],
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
}

/// What JSON's readers cannot take as a number is text: an integer beyond 64 bits, an infinity or a NaN.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Number {
    Plain(serde_json::Number),
    Text(String),
}

impl Number {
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
                let text = || Number::Text(float.to_string().to_lowercase());
                let value = serde_json::Number::from_f64(float).map_or_else(text, Number::Plain);
                Self::Float { value, bits: float.is_nan().then(|| format!("{bits:016x}")) }
            }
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
        for value in floats.chain(integers.concat()) {
            let input = Input { name: "x".into(), value, passed: None };
            assert_eq!(serde_json::from_str::<Input>(&serde_json::to_string(&input).unwrap()).unwrap(), input);
        }
    }
}
