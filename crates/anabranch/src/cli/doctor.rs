//! `anabranch doctor`: what is installed, what is missing, and the command that mends it.

use super::terminal::say;
use super::{FOUND, SUCCESS};
use crate::ray;
use anabranch_toolchain::Need;

pub fn doctor() -> u8 {
    let needs = anabranch_toolchain::needs().into_iter();
    let needs = needs.map(|Need { name, only_for, found }| (name, only_for, found.map_err(|error| error.to_string())));
    let (mut is_usable, mut lacking) = (true, Vec::new());
    for (name, only_for, found) in needs.chain([("Ray", Some("--cluster"), ray::installed())]) {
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
        false => "\nAnabranch cannot run until this is mended.".to_owned(),
        true if lacking.is_empty() => "\nEverything is in place.".to_owned(),
        true => format!("\nAll that is needed is in place, but for: {}.", lacking.join("; ")),
    });
    if is_usable { SUCCESS } else { FOUND }
}
