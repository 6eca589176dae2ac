//! The command line: which command runs, and how its end becomes an exit status.

mod derive;
mod exec;
mod export;
mod grammar;
mod replay;
mod resume;
mod run;
mod show;
mod terminal;
mod values;
mod work;

use crate::{Error, error::Cause};
use clap::error::{ContextKind, ErrorKind};
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use grammar::{Cli, Command};
use std::{env, ffi::OsString, panic, process::ExitCode};
use terminal::{complain, say};

const SUCCESS: u8 = 0;
/// `run` found a bug, or `replay` a test that does not repeat.
const FOUND: u8 = 1;
const BAD_INPUT: u8 = 2;
const FAULT: u8 = 3;
const INCOMPLETE: u8 = 4;

pub fn main() -> ExitCode {
    let result = panic::catch_unwind(|| dispatch(env::args_os().collect()));
    ExitCode::from(result.unwrap_or_else(|payload| Err(Error::panic(payload))).unwrap_or_else(|error| {
        match error.cause() {
            Cause::Input | Cause::Outage => complain(&format!("error: {error}")),
            Cause::Compiler => complain(error.to_string().trim_end()),
            Cause::Fault => complain(&format!("error: a fault in Anabranch, not in your program: {error}")),
        }
        if error.is_fault() { FAULT } else { BAD_INPUT }
    }))
}

fn dispatch(words: Vec<OsString>) -> Result<u8, Error> {
    // The compiler's words are not ours to parse: `cc --version` and `cc --help` are its own.
    match words.get(1).and_then(|command| command.to_str()) {
        Some("cc") => return Ok(anabranch_toolchain::cc(&words[2..])),
        Some("c++") => return Ok(anabranch_toolchain::cxx(&words[2..])),
        _ => {}
    }
    let (command, matches) = match parse(words) {
        Ok(parsed) => parsed,
        Err(error) => return usage(&error),
    };
    match command {
        Command::Run(arguments) => run::run(*arguments, &matches),
        Command::Resume { folder, sitting } => resume::resume(&folder, sitting),
        Command::Work { set_up_length } => work::work(set_up_length),
        Command::Exec(program) => exec::exec(*program),
        Command::Show { folder, id, stats } => show::show(&folder, id, stats),
        Command::Replay { folder, id, binary } => replay::replay(&folder, id, binary.as_deref()),
        Command::Export { folder, format, output } => export::export(&folder, format, &output),
        Command::Derive { trace, output, max_conflicts } => derive::derive(&trace, &output, max_conflicts),
        Command::Cc { words } => Ok(anabranch_toolchain::cc(&words)),
        Command::Cxx { words } => Ok(anabranch_toolchain::cxx(&words)),
        Command::Source { name } => {
            say(&anabranch_toolchain::fetch_source(&name).map_err(Error::toolchain)?.display().to_string());
            Ok(SUCCESS)
        }
    }
}

/// The command, with where its words stood.
fn parse(mut words: Vec<OsString>) -> Result<(Command, ArgMatches), clap::Error> {
    // Compilers spell this one long option with one dash.
    for word in words.iter_mut().take_while(|word| *word != "--") {
        if let Some(standard) = word.to_str().and_then(|word| word.strip_prefix("-std=")) {
            *word = format!("--std={standard}").into();
        }
    }
    let mut all = Cli::command().try_get_matches_from(words)?;
    let command = Cli::from_arg_matches(&all)?.command;
    Ok((command, all.remove_subcommand().map_or(all, |(_, own)| own)))
}

/// Prints help, the version or a mistake of usage.
fn usage(error: &clap::Error) -> Result<u8, Error> {
    if let ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand = error.kind()
        && let Some(word) = error.get(ContextKind::InvalidArg).or(error.get(ContextKind::InvalidSubcommand))
        && grammar::NOT_AVAILABLE.contains(&word.to_string().as_str())
    {
        return Err(Error::input(format!("`{word}` is not available in this version; `--help` lists what is")));
    }
    // Nobody is left to tell if this fails.
    let _ = error.print();
    Ok(if error.use_stderr() { BAD_INPUT } else { SUCCESS })
}
