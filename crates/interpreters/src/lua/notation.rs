//! Lua's literals, and tests for busted.

use super::Lua;
use crate::language::Notation;
use crate::{Script, literals};
use anabranch_results::{BugKind, Composite, Form, Input, Outcome, Test, Value};

impl Notation for Lua {
    fn command(&self) -> &'static str {
        "lua"
    }

    fn literal(&self, value: &Value) -> String {
        match *value {
            Value::Bytes(ref bytes) | Value::Str(ref bytes) => {
                let letters = bytes.iter().map(|&byte| literals::escape(byte.into(), |code| format!("\\x{code:02x}")));
                format!("\"{}\"", letters.collect::<String>())
            }
            Value::Null | Value::Unknown | Value::Single(_) | Value::Char(_) => "nil".to_owned(),
            Value::Composite(Composite { form, ref of, ref parts }) => {
                let field = |part: &Input| match (form, literals::pair(part)) {
                    (Form::Record, _) => format!("[{}] = {}", self.text(&part.name), self.literal(&part.value)),
                    (Form::Map, [key, value]) => format!("[{}] = {}", self.literal(key), self.literal(value)),
                    _ if of == "set" => format!("[{}] = true", self.literal(&part.value)),
                    _ => self.literal(&part.value),
                };
                format!("{{{}}}", literals::list(parts, field))
            }
            Value::Bool(truth) => truth.to_string(),
            Value::Int { negative: true, magnitude } if magnitude == 1 << 63 => "math.mininteger".into(),
            Value::Int { negative, magnitude } => literals::integer(negative, magnitude),
            Value::Float(bits) => literals::float(bits, |sign, is_nan| {
                format!("{sign}{}", if is_nan { "math.abs(0/0)" } else { "math.huge" })
            }),
        }
    }

    fn inputs_file(&self, literals: &[String]) -> String {
        format!("return {{{}}}", literals.join(", "))
    }

    fn export_format(&self) -> &'static str {
        "busted"
    }

    fn test_case(&self, script: &Script, test: &Test) -> String {
        let setting: Vec<_> = script
            .setting(test, ["{", "}"], |key, value| format!("[{key}] = {value}"))
            .iter()
            .map(|(name, literal)| format!("{name} = {literal}"))
            .collect();
        let arguments = [format!("{{{}}}", setting.join(", ")), script.arguments(test)];
        let run = format!("run({})", arguments.join(", ").trim_end_matches([',', ' ']));
        let (mut title, mut kind) = (format!("test {}", test.id), "it");
        // Without `--allow`, an error is no bug only if that check is off.
        let allowed_or_any = if script.allow.is_empty() { self.text("") } else { script.allowed() };
        let claim = match &test.outcome {
            Outcome::Return(repr) => format!("assert.are.equal({}, outcome.returned)", self.text(repr)),
            Outcome::Exit(code) => format!("assert.are.equal({code}, outcome.status)"),
            Outcome::Raise { .. } => format!("assert.is_true(is_allowed(outcome.problem, {allowed_or_any}))"),
            Outcome::Signal(_) | Outcome::Idle => {
                (title, kind) = (format!("{title}, which kills its process"), "pending");
                "assert.is_nil(outcome.problem)".to_owned()
            }
            Outcome::Bug(bug) => {
                title = format!("{title}, a bug at {}:{}: {}", bug.file, bug.line, bug.message);
                kind = if bug.kind == BugKind::Hang { "pending" } else { kind };
                let allowed = if script.allow.is_empty() { String::new() } else { format!(", {}", script.allowed()) };
                format!("assert(not outcome.problem or is_allowed(outcome.problem{allowed}), outcome.problem)")
            }
        };
        let printed = match test.stdout.is_empty() {
            true => String::new(),
            false => format!("  assert.are.equal({}, outcome.printed)\n", self.bytes(&test.stdout)),
        };
        format!("\n{kind}({}, function()\n  local outcome = {run}\n  {claim}\n{printed}end)\n", self.text(&title))
    }
}
