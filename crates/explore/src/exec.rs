//! One concrete run of a program, on the host's standard streams.

use crate::execution::{ExecutionState, Runner, diagnostics};
use crate::initial::invocations;
use crate::options::Target;
use anabranch_linux::{Event, Invocation, State, Stream};
use anabranch_machine::{BugKind, Outcome};
use anabranch_results::Bug;
use anabranch_runtime::{Deadline, Error, Reasons};
use std::io::{self, ErrorKind, Read, Write};

/// No other state waits, and each time slice starts with a cold cache.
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
    target: Target,
    stdin: &mut dyn Read,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> Result<Ending, Error> {
    let images = target.images();
    let invocation = Invocation { interactive: true, ..invocations::invocations(target)?.swap_remove(0) };
    let mut state = ExecutionState::unwatched(invocations::start(target, &images[0], &invocation)?.0, 0);
    state.state.path.follow_model();
    let mut runner = Runner::new(target, &images, Deadline::default())?;
    (runner.engine.settings.unbuffered, runner.instruction_limit) = (false, u64::MAX);
    let mut exchange = |state: &mut State, event: &Event| -> io::Result<()> {
        for (stream, bytes) in std::mem::take(&mut state.output).render(&state.path.model) {
            let sink: &mut dyn Write = if stream == Stream::Stdout { stdout } else { stderr };
            sink.write_all(&bytes)?;
            sink.flush()?;
        }
        if let Event::NeedsInput = event {
            let mut buffer = vec![0; 1 << 16];
            match stdin.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                count => state.give_input(&buffer[..count?]),
            }
        }
        Ok(())
    };
    let (mut exchanged, mut reasons) = (Ok(()), Reasons::default());
    let outcome = runner.run_path(&mut state, SLICE, &mut reasons, |_, state, event| {
        exchanged = exchange(state, event);
        exchanged.is_ok()
    });
    exchanged?;
    let (State { process, path, .. }, outcome) =
        (&state.state, outcome.ok_or_else(|| Error::Fault("a run has no end".into()))?);
    let image = runner.engine.image_of(process);
    let place = diagnostics::whereabouts(image.program, process).map_or(String::new(), |place| format!(", at {place}"));
    Ok(match outcome {
        Outcome::Exit(status) => Ending::Exit(status.eval(&path.model) as u8),
        Outcome::Signal(signal) => Ending::Signal(signal),
        Outcome::Bug(bug) if runner.engine.settings.is_interpreter && bug.kind != BugKind::Abort => {
            Ending::Stuck(format!("inside the interpreter's {}, {}", image.name(process.function()), bug.message))
        }
        Outcome::Bug(bug) => Ending::Bug(diagnostics::describe(image.program, process, bug)),
        Outcome::Leaks(mut bugs) => Ending::Bug(diagnostics::describe(image.program, process, bugs.swap_remove(0))),
        Outcome::Idle => Ending::Stuck(format!("the program waits for a client, and none can come{place}")),
        Outcome::SilentExit => Ending::Exit(0),
        // An interpreter names what it lacks, and then discards the path.
        Outcome::Discarded => Ending::Stuck(
            (reasons.entries.pop().and_then(|it| it.detail).filter(|_| runner.engine.settings.is_interpreter))
                .unwrap_or_else(|| format!("an assumption is false{place}")),
        ),
        Outcome::Abandoned(why) => Ending::Stuck(format!("{}{place}", why.detail)),
        Outcome::Misuse(what) => return Err(Error::Input(what)),
        Outcome::Fault(what) => return Err(Error::Fault(what)),
    })
}
