//! The command line: which command runs, and how its end becomes an exit status.

mod compiler_flags;
mod configure;
mod derive;
mod doctor;
mod exec;
mod export;
mod grammar;
mod klee;
mod manual;
mod output;
mod project;
mod replay;
mod report;
mod resume;
mod run;
mod show;
mod terminal;
mod unit_tests;
mod values;
mod work;

use crate::{Error, error::Cause};
use clap::{ArgMatches, CommandFactory, FromArgMatches, error::ErrorKind};
use grammar::{Cli, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, ffi::OsString, panic, path::Path, process::ExitCode};
use terminal::{complain, say};

const SUCCESS: u8 = 0;
/// `run` found a bug, or `replay` a test that does not repeat.
const FOUND: u8 = 1;
const BAD_INPUT: u8 = 2;
const FAULT: u8 = 3;
const INCOMPLETE: u8 = 4;

pub fn main() -> ExitCode {
    let result = panic::catch_unwind(|| dispatch(env::args_os().collect()));
    ExitCode::from(result.unwrap_or_else(|payload| Err(Error::panic(payload))).unwrap_or_else(report_error))
}

fn report_error(error: Error) -> u8 {
    match error.cause() {
        Cause::Input | Cause::Outage => complain(&format!("error: {error}")),
        Cause::Compiler => complain(error.to_string().trim_end()),
        Cause::Fault => complain(&format!("error: a fault in Anabranch, not in your program: {error}")),
    }
    if error.is_fault() { FAULT } else { BAD_INPUT }
}

/// Whether a command line that does not parse is a `run` of the project's targets.
fn is_for_project(words: &[OsString], error: &clap::Error) -> bool {
    let names_target = || words.iter().any(|it| it.to_string_lossy().split('=').next() == Some("--target"));
    let lacks_input = error.kind() == ErrorKind::MissingRequiredArgument && error.to_string().contains("\n  <INPUT>");
    words.get(1).is_some_and(|it| it == "run") && Path::new(project::FILE).exists() && (lacks_input || names_target())
}

/// Each target is a process of its own, so that one which fails leaves the others to run. The status is the gravest of theirs.
fn run_project(words: &[OsString]) -> Result<u8, Error> {
    let (mut grammar, mut statuses) = (Cli::command(), Vec::new());
    grammar.build();
    let program = env::current_exe().map_err(Error::fault)?;
    let targets = project::targets(words[2..].to_vec(), grammar.find_subcommand("run").unwrap_or(&grammar))?;
    // Ctrl-C reaches the running target too, which then writes its results.
    let is_interrupted = Arc::new(AtomicBool::new(false));
    terminal::catch_interrupts(is_interrupted.clone()).map_err(Error::fault)?;
    for project::Target { name, words } in targets.iter().take_while(|_| !is_interrupted.load(Ordering::Relaxed)) {
        if targets.len() > 1 {
            say(&format!("{}Target {name}\n", if statuses.is_empty() { "" } else { "\n" }));
        }
        let status = std::process::Command::new(&program).args(words).status().map_err(Error::fault)?;
        statuses.push(status.code().map_or(FAULT, |it| it as u8));
    }
    Ok([FAULT, BAD_INPUT, FOUND, INCOMPLETE].into_iter().find(|it| statuses.contains(it)).unwrap_or(SUCCESS))
}

fn dispatch(words: Vec<OsString>) -> Result<u8, Error> {
    // The compiler's words are not ours to parse: `cc --version` and `cc --help` are its own.
    match words.get(1).and_then(|command| command.to_str()) {
        Some("cc") => return Ok(anabranch_toolchain::cc(&words[2..])),
        Some("c++") => return Ok(anabranch_toolchain::cxx(&words[2..])),
        _ => {}
    }
    let (words, needless) = in_our_spelling(words)?;
    let (command, matches) = match parse(words.clone()) {
        Ok(parsed) => parsed,
        Err(error) if is_for_project(&words, &error) => return run_project(&words),
        Err(error) => return Ok(usage(&error)),
    };
    if matches!(&command, Command::Run(arguments) if !arguments.limits.quiet && !needless.is_empty()) {
        complain(&format!("note: these options of KLEE's have no effect here: {}", needless.join(" ")));
    }
    match command {
        Command::Run(arguments) => run::run(*arguments, &matches),
        Command::Resume { folder, limits } => resume::resume(&folder, limits),
        Command::Work { set_up_length } => work::work(set_up_length),
        Command::Exec(program) => exec::exec(*program),
        Command::Show { folder, id, stats } => show::show(&folder, id, stats),
        Command::Replay { folder, id, binary, counts } => {
            replay::replay(&folder, id, binary.as_deref(), counts.as_deref())
        }
        Command::Report { folder, output } => report::report(&folder, output.as_deref()),
        Command::Doctor => Ok(doctor::doctor()),
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Man { folder } => manual::man(&folder),
        Command::Export { folder, format, output, specification } => {
            export::export(&folder, format, &output, specification)
        }
        Command::Derive { trace, output, max_conflicts } => derive::derive(&trace, &output, max_conflicts),
        Command::Cc { words } => Ok(anabranch_toolchain::cc(&words)),
        Command::Cxx { words } => Ok(anabranch_toolchain::cxx(&words)),
        Command::Source { name } => {
            let others = anabranch_interpreters::LANGUAGES.map(|it| it.upstream()).concat();
            say(&anabranch_toolchain::fetch_source(&name, &others).map_err(Error::toolchain)?.display().to_string());
            Ok(SUCCESS)
        }
    }
}

/// Compilers spell `-std=` with one dash, and KLEE any option. Also returns those of KLEE's that were left out.
fn in_our_spelling(words: Vec<OsString>) -> Result<(Vec<OsString>, Vec<String>), Error> {
    let grammar = Cli::command();
    match words.get(1).filter(|&name| name == "run" || name == "exec").and_then(|name| grammar.find_subcommand(name)) {
        Some(command) => klee::translate(words, |name| command.get_arguments().any(|it| it.get_long() == Some(name)))
            .map(|(words, needless)| (compiler_flags::translate(words), needless)),
        None => Ok((words, Vec::new())),
    }
}

/// The command, with where its words stood.
fn parse(words: Vec<OsString>) -> Result<(Command, ArgMatches), clap::Error> {
    let mut all = Cli::command().try_get_matches_from(words)?;
    let command = Cli::from_arg_matches(&all)?.command;
    Ok((command, all.remove_subcommand().map_or(all, |(_, own)| own)))
}

/// Prints help, the version or a mistake of usage.
fn usage(error: &clap::Error) -> u8 {
    // Nobody is left to tell if this fails.
    let _ = error.print();
    if error.use_stderr() { BAD_INPUT } else { SUCCESS }
}
