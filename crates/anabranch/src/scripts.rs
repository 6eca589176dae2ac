//! Turns the options of a run into those of the interpreter that runs its script.

use crate::Error;
use anabranch_explore::{Argument, Options, Script, Strategy};
use anabranch_results::BugKind;
use anabranch_toolchain::Prepared;
use std::{env, os::unix::ffi::OsStringExt, path::PathBuf};

pub fn check_options(options: &Options, libraries: &[PathBuf]) -> Result<(), Error> {
    let merging = &options.merging;
    let unfit = [
        (merging.unwind.is_some(), "--mode bmc"),
        (merging.qce == Some(true), "--qce on"),
        (merging.veritesting == Some(true), "--veritesting on"),
        (merging.summaries == Some(true), "--summaries on"),
        (merging.scouts == Some(true), "--scouts on"),
        (!options.disabled.contains(&BugKind::Leak), "--check leak"),
        (!libraries.is_empty(), "--native"),
    ];
    match unfit.into_iter().find(|&(is_given, _)| is_given) {
        Some((_, option)) => Err(Error::input(format!("{option} is for compiled programs; leave it out for a script"))),
        None => Ok(()),
    }
}

/// The driver makes the symbolic arguments, so that the interpreter starts only once.
pub fn adapt(options: &mut Options, prepared: &Prepared, symbolic_arguments: &[[usize; 3]], is_plain: bool) {
    let Some((script, launch)) = prepared.origin.script.as_ref().zip(prepared.launch.as_ref()) else { return };
    let words = if is_plain { script.plain_words(launch) } else { script.driven_words(launch, symbolic_arguments) };
    options.arguments.retain(|argument| matches!(argument, Argument::Concrete(_)));
    options.arguments.splice(..0, words.into_iter().map(|word| Argument::Concrete(word.into_vec())));
    let folder = env::current_dir().and_then(|folder| folder.canonicalize()).unwrap_or_default();
    options.script = Some(Script { folder, views: launch.views.clone() });
    if options.search.is_empty() {
        options.search = vec![Strategy::Cupa, Strategy::CupaCoverage];
    }
}
