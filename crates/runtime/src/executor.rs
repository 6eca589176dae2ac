//! The seam between the runtime and the kinds of execution.

use crate::corpus::{Candidate, CorpusIndex};
use crate::error::Error;
use crate::job::{ExecutorId, Job, Label, Loads};
use crate::journal::EarlierTest;
use crate::limits::Deadline;
use crate::statistics::Statistics;
use anabranch_results::{Reason, Test};

/// One way of exploring, on one worker. It owns its states, its searcher and its reasons for incompleteness. `C` is
/// what all executors of the worker share.
pub trait Executor<C: Context> {
    /// Works for one time slice, of at most so many instructions if it can stop there. It must have work.
    fn step(&mut self, context: &mut C, instructions: u32) -> Result<Step, Error>;

    /// Starts to explore from an input.
    fn add_input(&mut self, context: &mut C, input: C::Input);

    /// The work that is left.
    fn loads(&self) -> Loads;

    /// Makes jobs of some of the work of `executor`, and gives that work up unless it is [`Choice::All`].
    fn export(&mut self, context: &mut C, executor: ExecutorId, choice: Choice, deliver: Deliver) -> Result<(), Error>;

    /// Adopts the work of a job.
    fn import(&mut self, context: &mut C, label: Label, bytes: &[u8]) -> Result<(), Error>;

    /// Adds its own figures, and its reasons for incompleteness.
    fn report(&self, context: &C, statistics: &mut Statistics);

    /// Writes what tests it can in a moment, after the run was stopped. Its jobs have been exported by then.
    fn wind_up(&mut self, _context: &mut C) -> Result<(), Error> {
        Ok(())
    }

    /// Lets portfolios on different workers even out their shares of time, through a sum that all of them see.
    fn balance(&mut self, _shared_work: &mut u64) {}

    /// Ends it without waiting for its memory to be freed.
    fn discard(self: Box<Self>) {}
}

pub type Deliver<'d> = &'d mut dyn FnMut(Job) -> Result<(), Error>;

/// What a step has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    /// As [`Context::work`] counts it.
    pub work: u64,
    /// The part of it in which the solver searched, as it must for a hard query.
    pub search_work: u64,
    /// The paths that have ended.
    pub paths: u64,
    /// If a query was postponed and holds up the whole executor, the work that it may take next time.
    pub postponed_work: Option<u64>,
    /// Whether the executor's states have spent much time waiting for each other.
    pub is_merging: bool,
    /// The most paths that one of its states has stood for.
    pub widest_state: f64,
    /// The whole run must stop, for this reason.
    pub stop: Option<Reason>,
}

/// Which of an executor's work is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// Half of it, for another worker.
    Share,
    /// So many states, which are the least likely to be missed.
    Surplus(usize),
    /// All of it, in so many jobs at least.
    All(usize),
}

/// What the executors of one worker share, such as the engine.
pub trait Context {
    type Input;

    /// The work so far, in units of about ten nanoseconds. Unlike the time, it is the same on every run.
    fn work(&self) -> u64;

    /// The paths that have ended, the instructions, and the lines under test that are known only at run time.
    fn progress(&self) -> (u64, u64, u64);

    /// Learns what the tests of other workers have covered.
    fn synchronize(&mut self);

    /// Calls [`Runtime::publish_base`], unless there is a base snapshot already.
    fn publish_base(&mut self);

    /// All that no single executor counts.
    fn statistics(&self) -> Statistics;

    /// Comes before [`Executor::wind_up`].
    fn begin_wind_up(&mut self) {}

    /// Ends it without waiting for its memory to be freed.
    fn discard(self)
    where
        Self: Sized,
    {
    }
}

/// What a worker's executors may ask of the run.
pub trait Runtime {
    /// The worker's number, from 0.
    fn worker(&self) -> usize;

    fn deadline(&self) -> Deadline;

    fn stops_on_bug(&self) -> bool;

    /// Offers a test to the corpus, which decides whether it is written.
    fn offer(&self, candidate: Candidate) -> Result<(), Error>;

    fn read_corpus(&self, read: &mut dyn FnMut(&CorpusIndex));

    /// The tests from before a resume whose paths may end again.
    fn earlier_tests(&self) -> &[EarlierTest];

    /// Tells the user what an interpreter says that it is testing.
    fn announce(&self, text: &str);

    /// Whether a test runs out of time natively.
    fn times_out(&self, test: &Test) -> bool;

    /// Must come before the first job is made.
    fn publish_base(&self, bytes: Vec<u8>);

    /// Whether this worker may start an executor on all inputs, which only one worker of a run does.
    fn claim(&self, executor: ExecutorId) -> bool;

    /// Whether the execution tree has room for so many more nodes. If so, they count as taken.
    fn reserve_tree_nodes(&self, count: usize) -> bool;
}

pub type Started<'w, C> = (C, Box<dyn Executor<C> + 'w>);

/// A program with its options, from which each worker makes its executors.
pub trait Workload: Sync {
    type Context<'w>: Context
    where
        Self: 'w;

    /// Without a base snapshot, the worker starts the program and has all the work. With one it has none.
    fn start<'w>(
        &'w self,
        runtime: &'w dyn Runtime,
        base: Option<&[u8]>,
    ) -> Result<Started<'w, Self::Context<'w>>, Error>;

    /// Names the program. A checkpoint's jobs mean nothing to any other.
    fn identity(&self) -> String;

    /// What the machines of a cluster need in order to make the same workload.
    fn encode(&self) -> Result<Vec<u8>, Error>;

    /// The lines under test, as far as they are known before the run.
    fn lines_total(&self) -> u64;
}

/// Millions of states or clauses take seconds to free, which a time limit does not allow for.
pub fn drop_in_background(value: impl Send + 'static) {
    drop(std::thread::Builder::new().spawn(move || drop(value)));
}
