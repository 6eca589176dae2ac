//! A state: a process, the system around it, and the path that led there. It is a plain value that any thread can run.

use crate::Output;
use crate::attributes::Attributes;
use crate::calls::{Kernel, Tasks};
use crate::descriptors::Descriptors;
use crate::errno::Failure;
use crate::files::{Files, InodeId, Kind, Pipe, Time, name};

use anabranch_expr::Expr;
use anabranch_machine::{Bytes, Engine, Image, Outcome, Path, Process, Stop};
use anabranch_pack::Pack;
use triomphe::Arc;

#[derive(Clone, Pack)]
pub struct State {
    pub process: Process,
    pub path: Path,
    pub(crate) system: Arc<System>,
    pub output: Output,
}

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<State>();
};

/// All that the kernel keeps, but for the output. Few calls change it, so forks share it.
#[derive(Clone, Pack)]
pub struct System {
    pub files: Files,
    pub descriptors: Descriptors,
    pub attributes: Attributes,
    pub tasks: Tasks,
    /// Nanoseconds since the program started. Reading the clock and sleeping move it.
    pub elapsed: u64,
    /// The sum of the sleeps whose length is symbolic, which `elapsed` leaves out.
    pub symbolic_sleep: Time,
    pub stdin: InodeId,
    /// The files that need to hear of others or of the time: those of epoll, inotify and timerfd.
    pub watchers: Vec<InodeId>,
    /// Whether the host is the other end of the standard streams, and wants each write as it happens.
    pub interactive: bool,
}

/// Why a state stopped running.
#[expect(clippy::large_enum_variant, reason = "a box would cost each fork an allocation")]
pub enum Event {
    /// It took one side of a fork. [`State::fork`] makes the other from this path.
    Forked(Path),
    Paused,
    /// It waits for [`State::give_input`].
    NeedsInput,
    Ended(Box<Outcome>),
}

impl State {
    /// Runs until the next event, or for about `instructions`.
    pub fn run(&mut self, engine: &mut Engine, instructions: u32) -> Event {
        let was_alone = self.is_alone();
        if !was_alone {
            // Threads do not merge, and a summary would skip the accesses that are watched.
            (engine.mode.barrier, engine.mode.demand) = (None, None);
        }
        let mut machine = engine.machine(&mut self.process, &mut self.path, instructions);
        loop {
            let mut kernel = Kernel { machine: &mut machine, system: &mut self.system, output: &mut self.output };
            let stop = match kernel.advance() {
                Ok(()) if was_alone && !self.system.tasks.is_alone() => Stop::Pause,
                Ok(()) if !self.system.interactive && !machine.slice_is_over() => continue,
                Err(Failure::NeedsInput) => return Event::NeedsInput,
                Err(Failure::Stop(stop)) => stop,
                _ => Stop::Pause,
            };
            return match stop {
                Stop::Request | Stop::Pause => Event::Paused,
                Stop::Fork => machine.solver.sibling.take().map_or(Event::Paused, Event::Forked),
                Stop::End(outcome) => Event::Ended(outcome),
            };
        }
    }

    /// Says where the engine's other programs are, in their order. A relative path is from the working folder.
    pub fn offer_programs<'p>(&mut self, paths: impl Iterator<Item = &'p [u8]>) {
        let system = Arc::make_mut(&mut self.system);
        system.tasks.programs = Arc::new(paths.map(|path| (system.attributes.working_folder, name(path))).collect());
    }

    /// Whether nothing but the running thread can make anything happen.
    pub fn is_alone(&self) -> bool {
        self.system.tasks.is_alone()
    }

    /// A condition on the inputs under which this state is just as `earlier` was, but for what it has printed.
    pub fn repeats(&self, earlier: &State, image: &Image) -> Expr {
        let same_system = Arc::ptr_eq(&self.system, &earlier.system) && self.is_alone();
        // A loop that takes new input on each iteration may get another next time.
        if same_system && self.path.input_bytes() == earlier.path.input_bytes() {
            self.process.repeats(&earlier.process, image)
        } else {
            Expr::bool(false)
        }
    }

    pub fn fork(&mut self, path: Path) -> Self {
        Self { process: self.process.fork(), path, system: self.system.clone(), output: self.output.clone() }
    }

    fn stdin_mut(&mut self) -> Option<&mut Pipe> {
        let system = Arc::make_mut(&mut self.system);
        if let Kind::Pipe(pipe) = &mut system.files.get_mut(system.stdin).kind { Some(pipe) } else { None }
    }

    /// Takes the bytes of stdin away, so that the program's first use of it is [`Event::NeedsInput`]. Returns false, and
    /// changes nothing, if some were read already.
    pub fn withhold_stdin(&mut self) -> bool {
        self.stdin_mut()
            .filter(|pipe| pipe.consumed == 0)
            .map(|pipe| (pipe.data, pipe.fed_by_host) = (Arc::default(), true))
            .is_some()
    }

    /// All of stdin, after it was withheld.
    pub fn supply_stdin(&mut self, bytes: Bytes) {
        if let Some(pipe) = self.stdin_mut() {
            (pipe.data, pipe.fed_by_host) = (Arc::new(bytes), false);
        }
    }

    /// Hands over what the host read from its standard input. No bytes mean its end.
    pub fn give_input(&mut self, bytes: &[u8]) {
        if let Some(pipe) = self.stdin_mut() {
            (pipe.data, pipe.consumed) = (Arc::new(Bytes::from(bytes.to_vec())), 0);
            pipe.fed_by_host = !bytes.is_empty();
        }
    }
}
