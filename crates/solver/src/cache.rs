//! Earlier answers. They name terms by fingerprint, and so keep no expression alive.

use anabranch_expr::Fingerprint;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::query::{Assignment, Core, Query};

/// The cache is emptied when it holds about this many bytes.
const CAPACITY: usize = 16 << 20; // Time at 1/4: 0.98 (worst 1.2); at 4x: 0.97 (worst 1.1); 8 runs.
const CORES_PER_QUESTION: usize = 32; // Time at 1/4: 1.04 (worst 1.2); at 4x: 1.00 (worst 1.2); 7 runs.

#[derive(Default)]
pub(crate) struct Cache {
    solutions: FxHashMap<Fingerprint, Assignment>,
    /// Why each question has failed. A core answers on every path that contains it.
    cores: FxHashMap<Fingerprint, Vec<Core>>,
    size: usize,
}

impl Cache {
    pub fn solution(&self, query: Fingerprint) -> Option<&Assignment> {
        self.solutions.get(&query)
    }

    pub fn refutes(&self, query: &Query) -> bool {
        let Some(cores) = self.cores.get(&query.question) else { return false };
        let present: FxHashSet<_> = query.constraints.iter().map(|constraint| constraint.fingerprint()).collect();
        cores.iter().any(|core| {
            core.constraints.iter().all(|constraint| present.contains(constraint))
                && core.inputs.iter().all(|&(input, set)| (query.allowed(input) & !set).is_empty())
        })
    }

    pub fn add_solution(&mut self, query: Fingerprint, assignment: Assignment) {
        self.reserve(assignment.len());
        self.solutions.insert(query, assignment);
    }

    pub fn add_core(&mut self, question: Fingerprint, core: Core) {
        self.reserve(size_of_val(&core.constraints[..]) + size_of_val(&core.inputs[..]));
        let cores = self.cores.entry(question).or_default();
        cores.truncate(CORES_PER_QUESTION - 1);
        cores.insert(0, core);
    }

    fn reserve(&mut self, bytes: usize) {
        const OVERHEAD: usize = 128;
        if self.size > CAPACITY {
            *self = Cache::default();
        }
        self.size += bytes + OVERHEAD;
    }
}
