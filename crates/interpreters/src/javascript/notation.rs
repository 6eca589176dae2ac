//! JavaScript's literals, and tests for `node --test`.

use super::JavaScript;
use crate::language::Notation;
use crate::{Script, literals};
use anabranch_results::{BugKind, Composite, Form, Input, Outcome, Test, Value};

/// The driver cuts a longer result off, and marks that with three dots.
const LONGEST_RESULT: usize = 4096;

fn string(text: &str) -> String {
    let escape = |letter: char| literals::escape(letter.into(), |code| format!("\\u{{{code:x}}}"));
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// In a test, `script` gives what no plain literal does.
fn literal(value: &Value, is_in_test: bool) -> String {
    match *value {
        Value::Bytes(ref bytes) => format!("{}({bytes:?})", if is_in_test { "script.bytes" } else { "Buffer.from" }),
        Value::Str(ref bytes) => string(&String::from_utf8_lossy(bytes)),
        Value::Composite(ref it) => composite(it, is_in_test),
        Value::Null | Value::Unknown | Value::Single(_) | Value::Char(_) => "null".to_owned(),
        Value::Bool(truth) => truth.to_string(),
        Value::Int { negative, magnitude } => literals::integer(negative, magnitude),
        Value::Float(bits) => {
            literals::float(bits, |sign, is_nan| if is_nan { "NaN".into() } else { format!("{sign}Infinity") })
        }
    }
}

fn composite(Composite { form, of, parts }: &Composite, is_in_test: bool) -> String {
    let spell = |value: &Value| literal(value, is_in_test);
    let items = || literals::list(parts, |it| spell(&it.value));
    // Only a computed key can be `__proto__`.
    let field = |key: String, value| match key.starts_with('"') && key != "\"__proto__\"" {
        true => format!("{key}: {}", spell(value)),
        false => format!("[{key}]: {}", spell(value)),
    };
    let entry = |part| literals::pair(part);
    match (form, of.as_str()) {
        (Form::Constant, "<callback>") if is_in_test => "script.callback".into(),
        (Form::Constant, _) => serde_json::from_str::<String>(of).map_or(of.clone(), |it| string(&it)),
        (Form::Call, _) => match of.strip_prefix(':') {
            Some(title) if is_in_test => format!("new (script.find({}))({})", string(title), items()),
            title => format!("new {}({})", title.unwrap_or(of), items()),
        },
        (Form::Record, _) => {
            format!("{{{}}}", parts.iter().map(|it| field(string(&it.name), &it.value)).collect::<Vec<_>>().join(", "))
        }
        (Form::Map, "Object") => format!(
            "{{{}}}",
            parts.iter().map(entry).map(|[key, value]| field(spell(key), value)).collect::<Vec<_>>().join(", ")
        ),
        (_, "Set" | "Map") => format!("new {of}([{}])", items()),
        _ => format!("[{}]", items()),
    }
}

impl Notation for JavaScript {
    fn command(&self) -> &'static str {
        "node"
    }

    fn literal(&self, value: &Value) -> String {
        literal(value, true)
    }

    fn shown(&self, value: &Value) -> String {
        literal(value, false)
    }

    /// An object of the script's can only be made once that is loaded.
    fn inputs_file(&self, literals: &[String]) -> String {
        format!("[{}]", literals.iter().map(|it| format!("() => ({it})")).collect::<Vec<_>>().join(", "))
    }

    fn export_format(&self) -> &'static str {
        "node"
    }

    fn test_case(&self, script: &Script, test: &Test) -> String {
        let mut setting = script.setting(test, ["[", "]"], |key, value| format!("[{key}]: {value}"));
        setting.extend(
            test.inputs
                .iter()
                .any(|it: &Input| it.passed.is_some())
                .then(|| ("values", format!("[{}]", script.arguments(test)))),
        );
        let mut given: Vec<_> = test.function.iter().map(|name| format!("function: {}", string(name))).collect();
        given.extend(setting.iter().map(|(name, literal)| format!("{name}: (script) => ({literal})")));
        let printed = format!("  assert.deepEqual(ended.printed, {});\n", self.bytes(&test.stdout));
        let printed = if test.stdout.is_empty() { String::new() } else { printed };
        let is_normal = "  assert.equal(ended.text, undefined);\n";
        let (skip, body) = match &test.outcome {
            Outcome::Return(repr) if repr.encode_utf16().count() > LONGEST_RESULT => {
                (None, format!("{is_normal}{printed}"))
            }
            Outcome::Return(repr) => {
                (None, format!("{is_normal}  assert.equal(ended.result, {});\n{printed}", string(repr)))
            }
            Outcome::Exit(code) => (None, format!("{is_normal}  assert.equal(ended.status, {code});\n{printed}")),
            Outcome::Raise { exception, .. } => (
                None,
                format!(
                    "  assert.equal(ended.thrown, {});\n{printed}",
                    string(exception.as_deref().unwrap_or_default())
                ),
            ),
            Outcome::Idle | Outcome::Signal(_) => (Some("it does not end by itself".to_owned()), String::new()),
            Outcome::Bug(bug) => {
                let place = format!("{}:{}", bug.file, bug.line);
                given.push(format!("allow: [{}]", script.allowed()));
                let message = string(&format!("Bug at {place}: {}\n", bug.message));
                let skip = (bug.kind == BugKind::Hang).then(|| format!("it hangs at {place}"));
                (skip, format!("  assert.ok(!ended.thrown || ended.isAllowed, {message} + ended.text);\n"))
            }
        };
        given.extend(skip.map(|why| format!("skip: {}", string(&why))));
        let name = if test.outcome.bug().is_some() { "bug" } else { "test" };
        format!(
            "\ntest(\"{name} {}\", {{ {} }}, (ended, assert, script) => {{\n{body}}});\n",
            test.id,
            given.join(", ")
        )
    }
}
