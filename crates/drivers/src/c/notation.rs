//! Values and calls with shapes, as a programmer of C or C++ would write them.

use super::show::PRIVATE;
use super::spelling::declaration;
use crate::{Entry, Notation};
use anabranch_results::quote::{c_string, is_printable};
use anabranch_results::{Composite, Form, Input, Value};

/// A statement, and whether it is a call of the sequence that is under test.
pub(super) type Statement = (String, bool);

/// Where the blocks behind pointers are put.
pub(super) trait Placement {
    /// A pointer to a copy of `value`, which is an initializer of the type `of`. `count` is that of an array's elements.
    fn pointer(&self, notation: Notation, of: &str, value: &str, count: Option<usize>) -> String;
    /// A pointer to so many bytes of a literal.
    fn bytes(&self, literal: &str, size: usize) -> String;
    /// A pointer that is only passed on.
    fn opaque(&self) -> &'static str;
}

/// As a message shows them.
struct InPlace;

impl Placement for InPlace {
    fn pointer(&self, notation: Notation, of: &str, value: &str, count: Option<usize>) -> String {
        match (count, value.starts_with('{')) {
            (Some(_), _) => format!("({of}){value}"),
            (None, true) if notation == Notation::Cxx => format!("&{of}{value}"),
            (None, true) => format!("&({of}){value}"),
            (None, false) => format!("&({of}){{{value}}}"),
        }
    }

    fn bytes(&self, literal: &str, _: usize) -> String {
        literal.to_owned()
    }

    fn opaque(&self) -> &'static str {
        "non-null"
    }
}

pub(super) struct Speller<'a> {
    notation: Notation,
    placement: &'a dyn Placement,
    /// What must come before the expression that is being spelled, and what ties its pointers afterwards.
    pub statements: Vec<Statement>,
    ties: Vec<String>,
    /// The records around the value, each as an expression.
    records: Vec<String>,
    /// The variable of the object that the calls are about, and whether it is a pointer.
    receiver: (String, bool),
    variables: Vec<String>,
}

pub fn value(notation: Notation, value: &Value) -> String {
    Speller::new(notation, &InPlace).expression(value, "")
}

/// The call, and each of the other inputs with its name.
pub fn call(entry: &Entry, inputs: &[Input]) -> Vec<String> {
    let mut speller = Speller::new(entry.notation, &InPlace);
    let (arguments, others) = split(entry, inputs);
    speller.run(entry, arguments, false);
    let statements: Vec<_> = speller.statements.iter().map(|(text, _)| typed(text, |_| "auto".to_owned())).collect();
    let others = others.iter().map(|it| format!("{} = {}", it.name, value(entry.notation, &it.value)));
    [statements.join("; ")].into_iter().chain(others).collect()
}

/// The arguments, and the results of callbacks that come after them.
pub(super) fn split<'a>(entry: &Entry, inputs: &'a [Input]) -> (&'a [Input], &'a [Input]) {
    let first = inputs.iter().position(|it| it.name.ends_with("()")).unwrap_or(inputs.len());
    inputs.split_at(if entry.callee.is_empty() { first.min(1) } else { first })
}

pub(super) fn member(record: &str, name: &str) -> String {
    match record.strip_suffix("[0]") {
        _ if name.is_empty() => record.to_owned(),
        Some(pointer) => format!("{pointer}->{name}"),
        None => format!("{record}.{name}"),
    }
}

fn float(number: f64, text: String) -> String {
    let name = if number.is_nan() {
        "NAN"
    } else if number < 0.0 {
        "-INFINITY"
    } else {
        "INFINITY"
    };
    if number.is_finite() { text } else { name.to_owned() }
}

/// Whether a pointer in it is set only once the value has its place.
fn is_tied(value: &Value) -> bool {
    let Value::Composite(it) = value else { return false };
    it.form == Form::Constant && it.of.starts_with(['^', '+'])
        || it.form != Form::Object && it.parts.iter().any(|it| is_tied(&it.value))
}

impl<'a> Speller<'a> {
    pub fn new(notation: Notation, placement: &'a dyn Placement) -> Self {
        let (statements, ties, records, receiver, variables) = Default::default();
        Self { notation, placement, statements, ties, records, receiver, variables }
    }

    /// Adds the statements of a test. Returns the expression of each argument, which is a variable if `names_all`.
    pub fn run(&mut self, entry: &Entry, arguments: &[Input], names_all: bool) -> Vec<String> {
        if let ([Input { value: Value::Composite(calls), .. }], "") = (arguments, entry.callee.as_str()) {
            self.object(calls, "object", true);
            return Vec::new();
        }
        let (call, arguments) = self.call(&entry.callee, arguments, names_all);
        self.statements.push((call, true));
        arguments
    }

    fn variable(&mut self, name: &str) -> String {
        let name = if name.is_empty() || name == "this" { "object" } else { name.trim_start_matches('&') };
        let names = (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name}{number}") });
        let name = names.into_iter().find(|it| !self.variables.contains(it) && it != "result").unwrap_or_default();
        self.variables.push(name.clone());
        name
    }

    fn call(&mut self, callee: &str, parts: &[Input], names_all: bool) -> (String, Vec<String>) {
        let (records, ties) = (std::mem::take(&mut self.records), std::mem::take(&mut self.ties));
        let mut arguments: Vec<String> = Vec::new();
        let end_of = |part: &Input| match &part.value {
            Value::Composite(it) if it.form == Form::Constant && it.of == "+" => it.parts.first().cloned(),
            _ => None,
        };
        for part in parts {
            let is_pointed_at = parts.iter().filter_map(end_of).any(|it| it.name == part.name);
            let is_place = match &part.value {
                Value::Composite(it) => !matches!(it.form, Form::Constant | Form::Object),
                value => matches!(value, Value::Bytes(_) | Value::Str(_)),
            };
            let argument = if let Some(end) = end_of(part) {
                let start = parts.iter().position(|it| it.name == end.name).and_then(|at| arguments.get(at));
                format!("{} + {}", start.unwrap_or(&end.name), self.expression(&end.value, ""))
            } else if part.name.starts_with('&')
                || is_pointed_at
                || is_tied(&part.value)
                || names_all
                    && (is_place
                        || self.notation == Notation::Cxx
                            && !matches!(&part.value, Value::Composite(it) if it.form == Form::Object))
            {
                let name = self.variable(&part.name);
                let value = self.expression(&part.value, &name);
                self.statements.push((format!("{AUTO}{}{AUTO} {name} = {value}", part.name), false));
                if part.name.starts_with('&') { format!("&{name}") } else { name }
            } else {
                self.named(&part.value, &part.name)
            };
            arguments.push(argument);
        }
        let own = std::mem::replace(&mut self.ties, ties);
        self.statements.extend(own.into_iter().map(|tie| (tie, false)));
        self.records = records;
        let mut segments = callee.rsplit("::");
        let call = match (parts.first(), &arguments[..], segments.next(), segments.next()) {
            (Some(first), [this, rest @ ..], Some(name), _) if first.name == "this" => {
                format!("{this}.{name}({})", rest.join(", "))
            }
            // A constructor is called by the name of its class.
            (.., Some(name), Some(class)) if class.split('<').next() == Some(name) => {
                format!("{}({})", &callee[..callee.len() - name.len() - 2], arguments.join(", "))
            }
            _ => format!("{callee}({})", arguments.join(", ")),
        };
        (call, arguments)
    }

    fn named(&mut self, value: &Value, name: &str) -> String {
        match value {
            Value::Composite(object) if object.form == Form::Object => self.object(object, name, false),
            _ => self.expression(value, ""),
        }
    }

    /// Adds the calls that make an object, and returns what it is passed as.
    fn object(&mut self, Composite { of, parts, .. }: &Composite, name: &str, is_tested: bool) -> String {
        let is_pointer = parts.first().is_some_and(|it| ["pointer", "stored"].contains(&it.name.as_str()));
        let name = self.variable(name);
        let declared = declaration(&if is_pointer { declaration(of, "*") } else { of.clone() }, &name);
        let (outer, mut passed) = (std::mem::replace(&mut self.receiver, (name.clone(), is_pointer)), name.clone());
        for part in parts {
            let Value::Composite(step @ Composite { form: Form::Call, .. }) = &part.value else {
                passed = self.expression(&part.value, "");
                continue;
            };
            let empty = if self.notation == Notation::Cxx { "{}" } else { "{0}" };
            let before = [("initialized", empty), ("stored", "NULL")].into_iter().find(|(kind, _)| *kind == part.name);
            self.statements.extend(before.map(|(_, value)| (format!("{declared} = {value}"), false)));
            let (call, _) = self.call(&step.of, &step.parts, false);
            self.statements.push(match part.name.as_str() {
                "pointer" | "value" => (format!("{declared} = {call}"), false),
                "moves" if is_pointer => (format!("{name} = {call}"), is_tested),
                kind => (call, is_tested && matches!(kind, "" | "moves")),
            });
        }
        self.receiver = outer;
        passed
    }

    /// `place` is the expression by which the value can be reached afterwards.
    pub fn expression(&mut self, value: &Value, place: &str) -> String {
        let text = self.initializer(value, place);
        match value {
            Value::Composite(it) if it.form == Form::Record && self.notation == Notation::Cxx => {
                format!("{}{text}", it.of)
            }
            Value::Composite(it) if it.form == Form::Record => format!("({}){text}", it.of),
            _ => text,
        }
    }

    fn list(&mut self, parts: &[Input], place: &str) -> String {
        let each = parts.iter().enumerate().map(|(at, it)| match self.notation {
            Notation::Cxx => self.expression(&it.value, &format!("{place}[{at}]")),
            _ => self.initializer(&it.value, &format!("{place}[{at}]")),
        });
        format!("{{{}}}", each.collect::<Vec<_>>().join(", "))
    }

    fn initializer(&mut self, value: &Value, place: &str) -> String {
        match value {
            Value::Bytes(bytes) => self.placement.bytes(&c_string(bytes), bytes.len()),
            Value::Str(bytes) => self.placement.bytes(&c_string(bytes), bytes.len() + 1),
            &Value::Int { negative, magnitude } => match (negative, u64::try_from(magnitude)) {
                (true, Ok(0x8000_0000_0000_0000)) => "INT64_MIN".to_owned(),
                (false, Ok(number @ 0x8000_0000_0000_0000..)) => format!("{number}u"),
                (true, Ok(..0x8000_0000_0000_0000)) | (false, Ok(_)) => {
                    format!("{}{magnitude}", if negative { "-" } else { "" })
                }
                _ => format!(
                    "{}((unsigned __int128){}u << 64 | {}u)",
                    if negative { "-" } else { "" },
                    magnitude >> 64,
                    magnitude as u64
                ),
            },
            Value::Bool(truth) => truth.to_string(),
            &Value::Float(bits) => float(f64::from_bits(bits), format!("{:?}", f64::from_bits(bits))),
            &Value::Single(bits) => float(f32::from_bits(bits).into(), format!("{:?}f", f32::from_bits(bits))),
            &Value::Char(code) if is_printable(code as u8) && !b"'\\".contains(&(code as u8)) => {
                format!("'{}'", char::from(code as u8))
            }
            Value::Char(code) => format!("'\\x{code:02x}'"),
            Value::Null => if self.notation == Notation::Cxx { "nullptr" } else { "NULL" }.to_owned(),
            Value::Unknown => "?".to_owned(),
            Value::Composite(composite) => self.composite(composite, place),
        }
    }

    fn composite(&mut self, composite @ Composite { form, of, parts }: &Composite, place: &str) -> String {
        let (notation, placement) = (self.notation, self.placement);
        match (form, &parts[..]) {
            (Form::Constant, _) => self.constant(composite, place),
            (Form::Object, _) => self.object(composite, "", false),
            (Form::Call, [text]) if text.bytes().contains(&0) => {
                format!("{of}({}, {})", c_string(text.bytes()), text.bytes().len())
            }
            (Form::Call, _) => format!("{of}({})", c_string(parts.first().map_or(&[], Input::bytes))),
            (Form::Record, []) if notation == Notation::C => "{0}".to_owned(),
            (Form::Record, _) => {
                self.records.push(place.to_owned());
                let each = parts.iter().map(|it| {
                    let name = it.name.trim_start_matches(PRIVATE);
                    let value = self.initializer(&it.value, &member(place, name));
                    match (name, notation) {
                        (_, Notation::Cxx) => value,
                        ("", _) => value.trim_start_matches('{').strip_suffix('}').unwrap_or(&value).to_owned(),
                        _ => format!(".{name} = {value}"),
                    }
                });
                let text = format!("{{{}}}", each.collect::<Vec<_>>().join(", "));
                self.records.pop();
                text
            }
            (Form::List, [Input { value: Value::Bytes(bytes), .. }]) if notation == Notation::Cxx => {
                format!("{{{}}}", bytes.iter().map(|byte| format!("'\\x{byte:02x}'")).collect::<Vec<_>>().join(", "))
            }
            (Form::List | Form::Pointer, [Input { value: Value::Bytes(bytes), .. }]) => {
                c_string(&bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)])
            }
            (Form::Pointer, []) => "non-null".to_owned(),
            (Form::Pointer, [one]) => {
                let inner = self.initializer(&one.value, &format!("{place}[0]"));
                placement.pointer(notation, of, &inner, None)
            }
            (Form::Pointer, _) => {
                let elements = self.list(parts, place);
                placement.pointer(notation, &format!("{of}[]"), &elements, Some(parts.len()))
            }
            _ if of.ends_with(']') => {
                let elements = if parts.is_empty() { "{0}".to_owned() } else { self.list(parts, place) };
                let room = of.rsplit('[').next().and_then(|it| it.trim_end_matches(']').parse().ok());
                let elements = if parts.is_empty() && room.is_none() { "{}" } else { &elements };
                placement.pointer(notation, of, elements, Some(room.unwrap_or(parts.len())))
            }
            _ if of.starts_with("std::span<") => {
                format!("{of}(*new std::vector<{of}::value_type>{})", self.list(parts, place))
            }
            _ => format!("{of}{}", self.list(parts, place)),
        }
    }

    fn constant(&mut self, Composite { of, parts, .. }: &Composite, place: &str) -> String {
        let (name, is_pointer) = &self.receiver;
        let record = |levels: usize| self.records.len().checked_sub(levels + 1).map_or("", |at| &self.records[at]);
        let target = match (of.as_str(), parts.first()) {
            ("this", _) if !is_pointer => return format!("&{name}"),
            ("*this", _) if *is_pointer => return format!("(*{name})"),
            ("this" | "*this", _) => return name.clone(),
            ("&this", _) => return format!("&{name}"),
            ("non-null", _) => return self.placement.opaque().to_owned(),
            ("+", Some(end)) => format!("{} + {}", member(record(0), &end.name), value(self.notation, &end.value)),
            _ if of.starts_with('^') => {
                record(of.len()).strip_suffix("[0]").map_or(format!("&{}", record(of.len())), str::to_owned)
            }
            _ => return of.clone(),
        };
        self.ties.push(format!("{place} = {target}"));
        self.initializer(&Value::Null, place)
    }
}

/// It stands on both sides of a parameter's name, in the place of that parameter's type.
pub(super) const AUTO: char = '\x1f';

/// A statement with the type of its variable, if it has one that is still to be named.
pub(super) fn typed(statement: &str, type_of: impl Fn(&str) -> String) -> String {
    match statement.strip_prefix(AUTO).and_then(|rest| rest.split_once(AUTO)) {
        Some((parameter, rest)) => declaration(&type_of(parameter), rest.trim_start()),
        None => statement.to_owned(),
    }
}
