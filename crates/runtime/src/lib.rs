//! The threads of a run, the jobs that pass between them, the corpus, checkpoints and the cluster. It sees only
//! [`Executor`]s and bytes, and never a state.
//!
//! This crate is internal to Anabranch, and its API may change in any release.

mod checkpoint;
mod cluster;
mod coordinator;
mod corpus;
mod error;
mod executor;
pub mod header;
mod job;
mod journal;
mod limits;
mod memory;
mod pool;
mod reasons;
mod run;
mod shared;
mod statistics;
mod tree;
mod worker;

pub use cluster::{Answer, Cluster, RemoteJob, Report, serve};
pub use corpus::{Candidate, CorpusIndex, Observer, Progress, QueuedInput, Start};
pub use error::Error;
pub use executor::{Choice, Context, Deliver, Executor, Runtime, Started, Step, Workload, drop_in_background};
pub use job::{EXECUTORS, ExecutorId, Job, Label, Load, Loads};
pub use journal::{EarlierTest, Entry};
pub use limits::{Deadline, Limits};
pub use memory::available_memory;
pub use reasons::Reasons;
pub use run::{Finished, Host, run};
pub use statistics::Statistics;
pub use tree::ExecutionTree;
