//! `anabranch exec`: one concrete run in the engine, on our own standard streams.

use super::grammar::Program;
use super::terminal::{complain, has_colour};
use crate::{Error, render::Renderer, session::Session};
use anabranch_explore::Ending;
use signal_hook::consts::SIGABRT;
use std::{fs::File, io, os::fd::AsFd};

/// A shell reports death by a signal as this plus the signal's number.
const SIGNALLED: u8 = 128;

pub fn exec(program: Program) -> Result<u8, Error> {
    let session = Session::prepare_for_exec(super::configure::program(program)?)?;
    let (mut stdin, mut stdout, mut stderr) = (direct(io::stdin())?, direct(io::stdout())?, direct(io::stderr())?);

    let ending = anabranch_explore::execute(session.target(), &mut stdin, &mut stdout, &mut stderr);
    match ending {
        Ok(Ending::Exit(code)) => Ok(code),
        Ok(Ending::Signal(signal)) => Ok(SIGNALLED | signal),
        Ok(Ending::Bug(bug)) => {
            let renderer =
                Renderer { run: Default::default(), folder: Default::default(), colour: has_colour(&stderr) };
            complain(&renderer.bug(&bug, None, 0));
            Ok(SIGNALLED | SIGABRT as u8)
        }
        Ok(Ending::Stuck(why)) => {
            complain(&format!("error: the engine cannot run the program any further: {why}"));
            Ok(super::FAULT)
        }
        Err(anabranch_runtime::Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            Ok(SIGNALLED | signal_hook::consts::SIGPIPE as u8)
        }
        Err(error) => Err(Error::explore(error)),
    }
}

/// The stream without Rust's buffer. The program's C library has its own, and a second one would reorder its output
/// and take input that it never asked for.
fn direct(stream: impl AsFd) -> Result<File, Error> {
    let descriptor = stream.as_fd().try_clone_to_owned();
    descriptor.map(File::from).map_err(|error| Error::input(format!("cannot use a standard stream: {error}")))
}
