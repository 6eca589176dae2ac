//! Values as a script would write them. All output is printable ASCII.

use super::{Language, Script};
use anabranch_results::{
    Input, Passing, Test, Value,
    quote::{is_printable, shell_word},
};

fn escape(code: u32, other: impl Fn(u32) -> String) -> String {
    match char::from_u32(code) {
        Some(letter @ ('"' | '\\')) => format!("\\{letter}"),
        Some('\n') => r"\n".to_owned(),
        Some('\r') => r"\r".to_owned(),
        Some('\t') => r"\t".to_owned(),
        Some(letter) if u8::try_from(code).is_ok_and(is_printable) => letter.to_string(),
        _ => other(code),
    }
}

fn python_escape(code: u32) -> String {
    escape(code, |code| match code {
        ..0x100 => format!("\\x{code:02x}"),
        0x100..0x1_0000 => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    })
}

pub fn python_string(text: &str) -> String {
    format!("\"{}\"", text.chars().map(|letter| python_escape(letter.into())).collect::<String>())
}

pub fn python_bytes(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.iter().map(|&byte| python_escape(byte.into())).collect::<String>())
}

pub fn lua_string(bytes: &[u8]) -> String {
    format!(
        "\"{}\"",
        bytes.iter().map(|&byte| escape(byte.into(), |code| format!("\\x{code:02x}"))).collect::<String>()
    )
}

impl Script {
    pub(super) fn literal(&self, value: &Value) -> String {
        let is_python = self.language == Language::Python;
        match *value {
            Value::Bytes(ref bytes) | Value::Str(ref bytes) if !is_python => lua_string(bytes),
            Value::Bytes(ref bytes) => python_bytes(bytes),
            Value::Str(ref bytes) => python_string(&String::from_utf8_lossy(bytes)),
            Value::Bool(truth) if is_python => if truth { "True" } else { "False" }.to_owned(),
            Value::Bool(truth) => truth.to_string(),
            Value::Int { negative: true, magnitude } if magnitude == 1 << 63 && !is_python => "math.mininteger".into(),
            Value::Int { negative, magnitude } => format!("{}{magnitude}", if negative { "-" } else { "" }),
            Value::Float(bits) => {
                let (float, sign) = (f64::from_bits(bits), if bits >> 63 == 1 { "-" } else { "" });
                match (float.is_finite(), float.is_nan(), is_python) {
                    (true, ..) => format!("{float:?}"),
                    (_, true, true) => format!("float(\"{sign}nan\")"),
                    (_, false, true) => format!("float(\"{sign}inf\")"),
                    (_, true, false) => format!("{sign}math.abs(0/0)"),
                    (_, false, false) => format!("{sign}math.huge"),
                }
            }
        }
    }

    /// The arguments of a test's call.
    pub(super) fn arguments(&self, test: &Test) -> String {
        let spell = |input: &Input| match input.passed? {
            Passing::ByPosition => Some(self.literal(&input.value)),
            Passing::ByKeyword => Some(format!("{}={}", input.name, self.literal(&input.value))),
        };
        test.inputs.iter().filter_map(spell).collect::<Vec<_>>().join(", ")
    }

    /// The test's call, and each of its other inputs with its name.
    pub fn describe(&self, test: &Test) -> Vec<String> {
        let call = self.function.iter().map(|function| format!("{function}({})", self.arguments(test)));
        let others = test.inputs.iter().filter(|input| input.passed.is_none());
        call.chain(others.map(|input| format!("{} = {}", input.name.escape_debug(), self.literal(&input.value))))
            .collect()
    }

    /// The command that runs the script from a folder.
    pub fn command(&self, folder: &str) -> String {
        let program = if self.language == Language::Python { "python3" } else { "lua" };
        let file = self.file.strip_prefix(folder).unwrap_or(&self.file);
        format!("{program} {}", shell_word(file.as_os_str().as_encoded_bytes()))
    }
}
