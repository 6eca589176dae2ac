//! One concrete run of a program, on the host's standard streams.

use crate::{Error, Options, launches, programs, stories};
use anabranch_ir::Program;
use anabranch_kernel::{Event, Launch, Stream};
use anabranch_machine::{BugKind, Outcome};
use anabranch_results::Bug;
use anabranch_solver::{Config, Solver};
use std::io::{ErrorKind, Read, Write};

const SLICE: u32 = 50_000_000;

#[derive(Clone, Debug)]
pub enum Ending {
    Exit(u8),
    Signal(u8),
    Bug(Bug),
    /// The run cannot go on, for this reason.
    Stuck(String),
}

/// Runs the program once. Whatever its harness makes symbolic is zero.
pub fn execute(
    program: &Program,
    options: &Options,
    stdin: &mut dyn Read,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> Result<Ending, Error> {
    let images = programs::images(program, options);
    let launch = Launch { interactive: true, ..launches::launches(options)?.swap_remove(0) };
    let (mut state, _) = programs::start(&images[0], options, &launch)?;
    state.path.follow_model();
    let mut engine = programs::engine(&images, options, false, Solver::new(Config::default()))?;
    let outcome = loop {
        let event = state.run(&mut engine, SLICE);
        for (stream, bytes) in std::mem::take(&mut state.output).render(&state.path.model) {
            let sink: &mut dyn Write = if stream == Stream::Stdout { stdout } else { stderr };
            sink.write_all(&bytes)?;
            sink.flush()?;
        }
        match event {
            Event::Ended(outcome) => break *outcome,
            Event::NeedsInput => {
                let mut buffer = vec![0; 1 << 16];
                match stdin.read(&mut buffer) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    count => state.give_input(&buffer[..count?]),
                }
            }
            Event::Paused | Event::Forked(_) => {}
        }
    };
    let program = engine.image_of(&state.process).program;
    let place = stories::whereabouts(program, &state.process).map_or(String::new(), |place| format!(", at {place}"));
    Ok(match outcome {
        Outcome::Exit(status) => Ending::Exit(status.eval(&state.path.model) as u8),
        Outcome::Signal(signal) => Ending::Signal(signal),
        Outcome::Bug(bug) if options.script.is_some() && bug.kind != BugKind::Abort => {
            let function = engine.image_of(&state.process).name(state.process.function());
            Ending::Stuck(format!("inside the interpreter's {function}, {}", bug.message))
        }
        Outcome::Bug(bug) => Ending::Bug(stories::tell(program, &state.process, bug)),
        Outcome::Leaks(mut bugs) => Ending::Bug(stories::tell(program, &state.process, bugs.swap_remove(0))),
        Outcome::SilentExit => Ending::Exit(0),
        Outcome::Discarded => Ending::Stuck(format!("an assumption is false{place}")),
        Outcome::Abandoned(gap) => Ending::Stuck(format!("{}{place}", gap.detail)),
        Outcome::Misuse(what) => return Err(Error::Input(what)),
        Outcome::Fault(what) => return Err(Error::Fault(what)),
    })
}
