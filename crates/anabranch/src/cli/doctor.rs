//! `anabranch doctor`: what is installed, what is missing, and the command that fixes it.

use super::terminal::say;
use super::{FOUND, SUCCESS};
use crate::ray;
use anabranch_interpreters::{LANGUAGES, LanguageId};
use std::{env, fs, io, path::Path, process::Command};

/// For each compiled language, a file whose function `half` has a bug.
const TRIALS: [(&str, &str, &str); 3] = [
    ("C", "c", "int half(int x) { return 2 / x; }"),
    ("C++", "cpp", "int half(int x) { int *two = new int(2), copy = *two; delete two; return copy / x; }"),
    ("Rust", "rs", "pub fn half(x: u8) -> u8 { 2 / x }"),
];

/// Builds, explores and replays a file. The error is the last line of what went wrong.
fn try_out(file: &str, source: &str) -> Result<(), String> {
    let step = |folder: &Path, words: &[&str], status: u8| -> io::Result<()> {
        let ended = Command::new(env::current_exe()?).args(words).current_dir(folder).output()?;
        let said = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
        let cause = said.lines().find(|it| it.contains("error")).or(said.lines().last()).unwrap_or_default();
        if ended.status.code() == Some(status.into()) {
            Ok(())
        } else {
            Err(io::Error::other(format!("{}: {cause}", words[0])))
        }
    };
    let all = || {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join(file), source)?;
        let params: &[_] = if LanguageId::is_script(file.as_ref()) { &["--param", "bool"] } else { &[] };
        step(
            folder.path(),
            &[&["run", file, "--function", "half", "--confirm", "off", "-o", "out"], params].concat(),
            FOUND,
        )?;
        step(folder.path(), &["replay", "out"], SUCCESS)
    };
    all().map_err(|error| error.to_string())
}

pub fn doctor() -> u8 {
    let tools = anabranch_toolchain::prerequisites().into_iter().map(|it| (it.name, it.only_for, it.found));
    let chosen = || LANGUAGES.into_iter().filter(|it| it.is_chosen());
    let languages = chosen().map(|it| (it.title(), Some(it.title()), it.system_program()));
    let prerequisites =
        tools.chain(languages).map(|(name, only_for, found)| (name, only_for, found.map_err(|it| it.to_string())));
    let (mut is_usable, mut lacking) = (true, Vec::new());
    for (name, only_for, found) in prerequisites.chain([("Ray", Some("--cluster"), ray::installed())]) {
        match found {
            Ok(path) => say(&format!("ok       {name:17} {}", path.display())),
            Err(why) => {
                say(&format!("missing  {name:17} {why}"));
                is_usable &= only_for.is_some();
                lacking.extend(only_for.filter(|it| !lacking.contains(it)));
            }
        }
    }
    let has_all_for = |language: &str| is_usable && !lacking.iter().any(|it| it.ends_with(language) || *it == "replay");
    let trials = TRIALS.into_iter().chain(chosen().map(|it| (it.title(), it.extensions()[0], it.trial())));
    for (language, extension, source) in trials.filter(|it| has_all_for(it.0)).collect::<Vec<_>>() {
        match try_out(&format!("trial.{extension}"), source) {
            Ok(()) => say(&format!("ok       {language:17} a bug was found and replayed")),
            Err(why) => {
                say(&format!("fails    {language:17} {why}"));
                is_usable &= language != "C";
                lacking.push(language);
            }
        }
    }
    say(&match is_usable {
        false => "\nAnabranch cannot run until this is fixed.".to_owned(),
        true if lacking.is_empty() => "\nEverything is in place.".to_owned(),
        true => format!("\nAll that is needed is in place, but for: {}.", lacking.join("; ")),
    });
    if is_usable { SUCCESS } else { FOUND }
}
