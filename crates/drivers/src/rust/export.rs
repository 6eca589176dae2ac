//! A run's tests as one file of `#[test]` functions that needs only the code under test.

use super::notation::value;
use super::scan::Crate;
use crate::observed::RESULT;
use crate::{Entry, Harness};
use anabranch_results::{Form, Outcome, Test, Value};

pub enum Subject<'a> {
    /// A single file, by its path from the folder of the tests.
    File(&'a str),
    /// A library, by the name of its crate.
    Library(&'a str),
    /// The tests are to be a module of the crate.
    Inside,
}

const SPELLED: &str = r#"
/// Its `Debug` form, without the digits of addresses.
#[allow(dead_code)]
fn spelled(value: &impl core::fmt::Debug) -> String {
    let text = format!("{:?}", value);
    let mut parts = text.split("0x");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| all + "0x" + part.trim_start_matches(|it: char| it.is_ascii_hexdigit()))
}
"#;

/// An error says why the tests cannot be written.
pub fn export(source: &Crate, harness: &Harness, subject: Subject, tests: &[Test]) -> Result<String, String> {
    let entry_of =
        |test: &Test| harness.entries.iter().find(|it| test.function.as_ref().is_none_or(|name| *name == it.name));
    let called = source.functions.iter().filter(|function| harness.entries.iter().any(|it| it.name == function.name));
    let has_private = called.clone().any(|it| !it.is_public);
    let root = &source.files[&source.modules[0].file];
    let has_inner_attributes = root.lines().any(|line| ["//!", "#![", "/*!"].iter().any(|it| line.starts_with(it)));
    let (usage, start, home, sees_all) = match subject {
        Subject::File(path) if has_inner_attributes || source.files.len() > 1 => (
            "Build this file with `rustc --edition 2024 --test`",
            format!("#[path = {path:?}]\nmod code;\nuse code::*;\n"),
            "crate::code",
            false,
        ),
        Subject::File(path) => {
            ("Build this file with `rustc --edition 2024 --test`", format!("include!({path:?});\n"), "crate", true)
        }
        Subject::Library(name) if !has_private => {
            ("This file belongs in the package's folder `tests`", String::new(), name, false)
        }
        _ => ("Make this file a module of the crate's root, under `#[cfg(test)]`", String::new(), "crate", true),
    };
    let is_visible =
        |it: &&super::items::Module| it.is_public || sees_all && it.path.len() == 1 && !it.path[0].contains("test");
    let modules = source
        .modules
        .iter()
        .filter(is_visible)
        .map(|it| it.path.iter().fold(home.to_owned(), |all, name| format!("{all}::{name}")));
    let mut imports: String = modules.map(|path| format!("    use {path}::*;\n")).collect();
    imports += "    use std::{cmp, collections::*, convert::TryFrom, fmt::{self, Debug, Display}, rc::Rc, str::FromStr, sync::Arc};\n";
    let mut cases = String::new();
    for test in tests {
        let entry = entry_of(test).filter(|it| !it.callee.is_empty());
        cases += &case(
            entry
                .ok_or("--format rust is for a run of functions; `anabranch replay` repeats the tests of a harness")?,
            test,
        );
    }
    let body: String = format!("{SPELLED}{cases}")
        .lines()
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") })
        .collect();
    Ok(format!(
        "// Tests that Anabranch has written. {usage}.\n// The test of a bug is ignored, and fails under `--ignored` until the bug is fixed.\n\
         #![allow(unused, ambiguous_glob_imports)]\n{start}\nmod anabranch_tests {{\n{imports}{body}}}\n"
    ))
}

fn case(entry: &Entry, test: &Test) -> String {
    let (mut body, mut arguments) = (String::new(), Vec::new());
    for input in &test.inputs {
        let name = if input.name == "self" { "object" } else { &input.name };
        arguments.push(match &input.value {
            Value::Composite(it) if it.form == Form::Pointer && it.of == "&mut " && !it.parts.is_empty() => {
                body += &format!("    let mut {name} = {};\n", value(&it.parts[0].value));
                format!("&mut {name}")
            }
            other => value(other),
        });
    }
    let call = format!("{}({})", entry.callee, arguments.join(", "));
    let claim = |name: &str| {
        test.observed.iter().find(|it| it.name == name && it.value != Value::Unknown).map(|it| value(&it.value))
    };
    body += &claim(RESULT)
        .map_or(format!("    let _ = {call};\n"), |text| format!("    assert_eq!(spelled(&{call}), {text:?});\n"));
    for input in &test.inputs {
        let name = if input.name == "self" { "object" } else { &input.name };
        body.extend(claim(&input.name).map(|text| format!("    assert_eq!(spelled(&{name}), {text:?});\n")));
    }
    let why = match &test.outcome {
        Outcome::Bug(bug) => Some(format!("{} at {}:{}", bug.kind, bug.file, bug.line)),
        Outcome::Return(_) if test.depends_on.is_empty() => None,
        Outcome::Return(_) => Some("its result differs from run to run".to_owned()),
        _ => Some("it ends its process".to_owned()),
    };
    let (mark, kind) =
        (why.map(|why| format!("#[ignore = {why:?}]\n")), if test.outcome.bug().is_some() { "bug" } else { "test" });
    format!("\n#[test]\n{}fn {kind}_{}() {{\n{body}}}\n", mark.unwrap_or_default(), test.id)
}
