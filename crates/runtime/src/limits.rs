//! What a run may use, and when it stops.

use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub max_time: Option<Duration>,
    pub stop_on_bug: bool,
    /// The number of workers.
    pub jobs: usize,
    /// The resident bytes beyond which states go to the disk.
    pub max_memory: Option<u64>,
    /// Whether the run writes checkpoints, so that it can be resumed.
    pub saves: bool,
    /// Without it, the runtime chooses the interval.
    pub save_every: Option<Duration>,
    /// Set from outside to stop the run.
    #[serde(skip)]
    pub interrupt: Arc<AtomicBool>,
}

/// When a worker must drop what it is doing.
#[derive(Clone, Default)]
pub struct Deadline {
    pub time: Option<Instant>,
    /// Set when the run ends for any reason.
    pub halt: Arc<AtomicBool>,
}

impl Deadline {
    pub fn is_due(&self) -> bool {
        self.halt.load(Ordering::Relaxed) || self.time.is_some_and(|time| Instant::now() >= time)
    }
}
