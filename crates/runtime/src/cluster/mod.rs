//! Jobs on other machines. The head keeps the frontier and the corpus, and hands out one job at a time. A remote worker
//! runs it for a while, and reports what it has found and what is left. A job changes nothing until its report is
//! taken, so one that is lost can simply be run again.

mod head;
mod messages;
mod remote;

pub(crate) use head::lead;
pub use remote::{RemoteJob, Report, serve};

use std::time::Duration;

pub enum Answer {
    /// What [`serve`] has returned.
    Report(Vec<u8>),
    /// The job's process was killed, as it is when its machine runs out of memory.
    Killed,
}

/// What schedules, ships and retries. Its errors are messages for the user.
pub trait Cluster: Send {
    /// Comes first. Each call of [`serve`] gets these bytes.
    fn set_up(&mut self, set_up: &[u8]) -> Result<(), String>;
    /// How many jobs it wants at once, as of now. One that can grow wants more than it can run.
    fn slots(&self) -> usize;
    fn submit(&mut self, id: u64, request: &[u8]) -> Result<(), String>;
    /// What has become of some request, if one ends within this time.
    fn wait(&mut self, time: Duration) -> Result<Option<(u64, Answer)>, String>;
}
