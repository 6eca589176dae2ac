//! `anabranch.toml`, in which a project keeps its targets. Each of its keys is an option of `run`.

use crate::Error;
use std::ffi::OsString;
use std::{fs, path::Path};
use toml::{Table, Value};

pub const FILE: &str = "anabranch.toml";

pub struct Target {
    pub name: String,
    /// A command line, without the program's name.
    pub words: Vec<OsString>,
}

fn refuse(why: impl std::fmt::Display) -> Error {
    Error::input(format!("{FILE}: {why}"))
}

fn word(key: &str, value: &Value) -> Result<String, Error> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        _ => Err(refuse(format!("`{key}` has a {}; give a text or a whole number", value.type_str()))),
    }
}

fn words(key: &str, value: &Value) -> Result<Vec<String>, Error> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(|it| word(key, it)).collect()
}

/// The words for one key. A list repeats the option, unless the option takes several values and the list has just those.
fn option(key: &str, value: &Value, grammar: &clap::Command) -> Result<Vec<String>, Error> {
    let unknown = || refuse(format!("`{key}` is no option of `anabranch run`; `anabranch run --help` lists them"));
    let argument = grammar.get_arguments().find(|it| it.get_long() == Some(key)).ok_or_else(unknown)?;
    let takes_several = argument.get_num_args().is_some_and(|it| it.min_values() > 1);
    Ok(match value {
        Value::Boolean(is_on) if !argument.get_action().takes_values() => {
            Vec::from_iter(is_on.then(|| format!("--{key}")))
        }
        Value::Boolean(is_on) => vec![format!("--{key}={}", if *is_on { "on" } else { "off" })],
        Value::Array(all) if takes_several && !all.iter().any(Value::is_array) => {
            [vec![format!("--{key}")], words(key, value)?].concat()
        }
        Value::Array(all) => all.iter().map(|it| option(key, it, grammar)).collect::<Result<Vec<_>, _>>()?.concat(),
        _ => vec![format!("--{key}={}", word(key, value)?)],
    })
}

/// The options of the command line come last, and so win.
fn target(name: &str, tables: [&Table; 2], given: &[OsString], grammar: &clap::Command) -> Result<Target, Error> {
    let (mut options, mut arguments) = (Vec::new(), Vec::new());
    if tables.iter().filter_map(|it| it.get("inputs")).all(|it| it.as_array().is_some_and(Vec::is_empty)) {
        return Err(refuse(format!("the target `{name}` has no `inputs`; list its files there")));
    }
    for (key, value) in tables.into_iter().flatten() {
        match key.as_str() {
            "inputs" | "flags" => options.extend(words(key, value)?),
            "args" => arguments = words(key, value)?,
            _ => options.extend(option(key, value, grammar)?),
        }
    }
    if options.iter().any(|it| it.starts_with("--target")) {
        return Err(refuse("the compiler's --target is always x86-64; leave it out"));
    }
    let mut words = vec![OsString::from("run")];
    words.extend(options.into_iter().map(Into::into).chain(given.iter().cloned()));
    if given.iter().all(|it| it != "--") {
        words.extend(["--".to_owned()].into_iter().chain(arguments).map(Into::into));
    }
    Ok(Target { name: name.to_owned(), words })
}

/// Takes the values of an option out of a command line.
fn take(words: &mut Vec<OsString>, option: &str) -> Vec<OsString> {
    let (mut values, mut rest) = (Vec::new(), std::mem::take(words).into_iter());
    while let Some(word) = rest.next() {
        match word.to_str().and_then(|it| it.strip_prefix(option)) {
            Some("") => values.extend(rest.next()),
            Some(joined) if joined.starts_with('=') => values.push(joined[1..].into()),
            _ if word == "--" => words.extend([word].into_iter().chain(rest.by_ref())),
            _ => words.push(word),
        }
    }
    values
}

/// `given` are the words after `run`. If there are several targets, each has a folder of its name within that of `-o`.
pub fn targets(mut given: Vec<OsString>, grammar: &clap::Command) -> Result<Vec<Target>, Error> {
    let mut common: Table = fs::read_to_string(FILE).map_err(refuse)?.parse().map_err(refuse)?;
    let all = match common.remove("targets") {
        Some(Value::Table(all)) if !all.is_empty() => all,
        Some(_) => return Err(refuse("give each target a table, such as [targets.parser]")),
        None => Table::from_iter([("default".to_owned(), Table::new().into())]),
    };
    let (chosen, output) = (take(&mut given, "--target"), take(&mut given, "-o").pop());
    if let Some(name) = chosen.iter().find(|name| !all.contains_key(&*name.to_string_lossy())) {
        let known = all.keys().cloned().collect::<Vec<_>>().join(", ");
        return Err(refuse(format!("there is no target `{}`; choose from: {known}", name.display())));
    }
    let all: Vec<_> = all.iter().filter(|it| chosen.is_empty() || chosen.contains(&it.0.into())).collect();
    let one = |&(name, own): &(&String, &Value)| {
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
        let misfit = || refuse(format!("the target {name:?} must be a table, with a name of letters, digits, - and _"));
        let folder = output.as_ref().map(|it| if all.len() > 1 { Path::new(it).join(name).into() } else { it.clone() });
        let given: Vec<_> = folder.into_iter().flat_map(|it| ["-o".into(), it]).chain(given.iter().cloned()).collect();
        target(name, [&common, own.as_table().filter(|_| is_plain).ok_or_else(misfit)?], &given, grammar)
    };
    all.iter().map(one).collect()
}
