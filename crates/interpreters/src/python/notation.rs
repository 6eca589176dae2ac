//! Python's literals, and tests for pytest.

use super::Python;
use crate::language::Notation;
use crate::{Script, literals};
use anabranch_results::{BugKind, Outcome, Test, Value};

fn escape(code: u32) -> String {
    literals::escape(code, |code| match code {
        ..0x100 => format!("\\x{code:02x}"),
        0x100..0x1_0000 => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    })
}

fn string(text: &str) -> String {
    format!("\"{}\"", text.chars().map(|letter| escape(letter.into())).collect::<String>())
}

impl Notation for Python {
    fn command(&self) -> &'static str {
        "python3"
    }

    fn literal(&self, value: &Value) -> String {
        match *value {
            Value::Bytes(ref bytes) => {
                format!("b\"{}\"", bytes.iter().map(|&it| escape(it.into())).collect::<String>())
            }
            Value::Str(ref bytes) => string(&String::from_utf8_lossy(bytes)),
            Value::Bool(truth) => if truth { "True" } else { "False" }.to_owned(),
            Value::Int { negative, magnitude } => literals::integer(negative, magnitude),
            Value::Float(bits) => {
                literals::float(bits, |sign, is_nan| format!("float(\"{sign}{}\")", if is_nan { "nan" } else { "inf" }))
            }
        }
    }

    fn inputs_file(&self, literals: &[String]) -> String {
        format!("[{}]", literals.join(", "))
    }

    fn export_format(&self) -> &'static str {
        "pytest"
    }

    fn test_case(&self, script: &Script, test: &Test) -> String {
        let setting: Vec<_> = script
            .setting(test, ["[", "]"], |key, value| format!("{key}: {value}"))
            .iter()
            .map(|(name, literal)| format!("{name}={literal}"))
            .collect();
        let given =
            if setting.is_empty() { String::new() } else { format!("    script.given({})\n", setting.join(", ")) };
        let call = format!("script.run({})", script.arguments(test));
        let printed = match test.stdout.is_empty() {
            true => String::new(),
            false => format!("    assert script.printed() == {}\n", self.bytes(&test.stdout)),
        };
        let (mark, body) = match &test.outcome {
            Outcome::Return(repr) => (None, format!("    assert spelled({call}) == {}\n{printed}", string(repr))),
            Outcome::Exit(code) => {
                (None, format!("    assert script.status({}) == {code}\n{printed}", script.arguments(test)))
            }
            Outcome::Raise { exception, .. } => {
                let name = string(exception.as_deref().unwrap_or_default());
                (None, format!("    with raises({name}):\n        {call}\n{printed}"))
            }
            Outcome::Signal(_) => (Some("it kills its process".to_owned()), format!("    {call}\n")),
            Outcome::Bug(bug) => {
                let place = format!("{}:{}", bug.file, bug.line);
                let comment = string(&format!("Bug at {place}: {}", bug.message));
                let mark = (bug.kind == BugKind::Hang).then(|| format!("it hangs at {place}"));
                (mark, format!("    {comment}\n    with allowing({}):\n        {call}\n", script.allowed()))
            }
        };
        let mark = mark.map_or(String::new(), |why| format!("@pytest.mark.skip({})\n", string(&why)));
        let name = if test.outcome.bug().is_some() { "bug_" } else { "" };
        format!("\n\n{mark}def test_{name}{}(script):\n{given}{body}", test.id)
    }
}
