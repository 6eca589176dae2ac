//! What a solver may spend, and where else its queries go.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The most conflicts that the SAT solver may spend on one query.
    pub conflict_limit: Option<u64>,
    pub deadline: Option<Instant>,
    /// While this is set, searches stop as they do at the deadline.
    pub interrupt: Option<Arc<AtomicBool>>,
    /// A folder for an SMT-LIB file of each query that needs a circuit.
    pub dump_queries: Option<PathBuf>,
    /// The command line of an SMT solver for the queries that ours gives up on. The query's file is added to it.
    pub external: Option<Vec<String>>,
}

impl Config {
    pub(crate) fn stop(&self) -> Stop {
        Stop { deadline: self.deadline, interrupt: self.interrupt.clone() }
    }
}

/// The reasons to abandon a query at once.
#[derive(Clone, Default)]
pub(crate) struct Stop {
    deadline: Option<Instant>,
    interrupt: Option<Arc<AtomicBool>>,
}

impl Stop {
    pub fn is_due(&self) -> bool {
        self.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
