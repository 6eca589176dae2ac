//! `anabranch doctor`: what is installed, what is missing, and the command that fixes it.

use super::terminal::say;
use super::{FOUND, SUCCESS};
use crate::ray;
use anabranch_interpreters::LANGUAGES;

pub fn doctor() -> u8 {
    let tools = anabranch_toolchain::prerequisites().into_iter().map(|it| (it.name, it.only_for, it.found));
    let languages = LANGUAGES.map(|it| (it.title(), it.title().split(' ').next(), it.system_program()));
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
    say(&match is_usable {
        false => "\nAnabranch cannot run until this is fixed.".to_owned(),
        true if lacking.is_empty() => "\nEverything is in place.".to_owned(),
        true => format!("\nAll that is needed is in place, but for: {}.", lacking.join("; ")),
    });
    if is_usable { SUCCESS } else { FOUND }
}
