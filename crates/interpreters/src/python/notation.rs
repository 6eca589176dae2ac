//! Python's literals, and tests for pytest.

use super::Python;
use crate::language::Notation;
use crate::{Script, literals};
use anabranch_results::{BugKind, Composite, Form, Outcome, Passing, Test, Value};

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

/// `qualify` spells a name that a module has.
fn literal(value: &Value, qualify: &dyn Fn(&str, &str) -> String) -> String {
    match *value {
        Value::Bytes(ref bytes) => {
            format!("b\"{}\"", bytes.iter().map(|&it| escape(it.into())).collect::<String>())
        }
        Value::Str(ref bytes) => string(&String::from_utf8_lossy(bytes)),
        Value::Composite(ref it) => composite(it, qualify),
        Value::Null | Value::Unknown | Value::Single(_) | Value::Char(_) => "None".to_owned(),
        Value::Bool(truth) => if truth { "True" } else { "False" }.to_owned(),
        Value::Int { negative, magnitude } => literals::integer(negative, magnitude),
        Value::Float(bits) => {
            literals::float(bits, |sign, is_nan| format!("float(\"{sign}{}\")", if is_nan { "nan" } else { "inf" }))
        }
    }
}

fn composite(Composite { form, of, parts }: &Composite, qualify: &dyn Fn(&str, &str) -> String) -> String {
    let spell = |value: &Value| literal(value, qualify);
    let is_name = |text: &str| text.chars().all(|it| it.is_alphanumeric() || "._".contains(it));
    let name = of
        .split_once(':')
        .filter(|(module, _)| is_name(module))
        .map_or(of.clone(), |(module, name)| qualify(module, name));
    let items = || literals::list(parts, |it| spell(&it.value));
    match (form, of.as_str()) {
        (Form::Constant, _) => name,
        (Form::Call, _) if of.starts_with('<') => format!("{name}({})", items()),
        (Form::Call, _) => format!("{name}({})", literals::arguments(parts, &spell)),
        (Form::Record, _) => {
            format!("{{{}}}", literals::list(parts, |it| format!("{}: {}", string(&it.name), spell(&it.value))))
        }
        (Form::Map, _) => format!("{{{}}}", literals::list(parts, |it| literals::pair(it).map(spell).join(": "))),
        (_, "list") => format!("[{}]", items()),
        (_, "tuple") => format!("({}{})", items(), if parts.len() == 1 { "," } else { "" }),
        (_, "set") if !parts.is_empty() => format!("{{{}}}", items()),
        _ if parts.is_empty() => format!("{name}()"),
        _ => format!("{name}([{}])", items()),
    }
}

/// Whether a part of it is computed by the script, so that no literal gives it.
fn is_computed(value: &Value) -> bool {
    matches!(value, Value::Composite(it) if it.of.starts_with('<') || it.parts.iter().any(|it| is_computed(&it.value)))
}

impl Notation for Python {
    fn command(&self) -> &'static str {
        "python3"
    }

    fn literal(&self, value: &Value) -> String {
        literal(value, &|module, name| format!("script.module({}).{name}", string(module)))
    }

    fn shown(&self, value: &Value) -> String {
        literal(value, &|_, name| name.to_owned())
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
        let given =
            test.function.iter().map(|name| format!("    script.calls({})\n", string(name))).collect::<String>()
                + &given;
        if test.inputs.iter().any(|it| is_computed(&it.value)) {
            let why = string("no literal gives its arguments, so only `anabranch replay` repeats it");
            return format!("\n\n@pytest.mark.skip({why})\ndef test_{}():\n    pass\n", test.id);
        }
        let passed = [Passing::ByPosition, Passing::ByKeyword]
            .into_iter()
            .flat_map(|how| test.inputs.iter().filter(move |it| it.passed == Some(how)));
        let left = test.observed.iter().filter_map(|part| {
            let position = passed.clone().position(|it| it.name == part.name)?;
            let Value::Composite(text) = &part.value else { return None };
            Some(format!("    assert script.left_in({position}) == {}\n", string(&text.of)))
        });
        let left: String = left.collect();
        let call = format!("script.run({})", script.arguments(test));
        let printed = match test.stdout.is_empty() {
            true => String::new(),
            false => format!("    assert script.printed() == {}\n", self.bytes(&test.stdout)),
        };
        let (mark, body) = match &test.outcome {
            Outcome::Return(repr) => (None, format!("    assert spelled({call}) == {}\n{left}{printed}", string(repr))),
            Outcome::Exit(code) => {
                (None, format!("    assert script.status({}) == {code}\n{printed}", script.arguments(test)))
            }
            Outcome::Raise { exception, .. } => {
                let name = string(exception.as_deref().unwrap_or_default());
                (None, format!("    with raises({name}):\n        {call}\n{printed}"))
            }
            Outcome::Idle => (Some("it waits for a client for ever".to_owned()), format!("    {call}\n")),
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
